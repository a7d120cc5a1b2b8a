//! `--junit`, `--sarif` and `--html`, and where reports may go.
#![cfg(unix)]

mod common;
mod reports_support;
mod suite_support;

use common::{list, project, text};
use reports_support::*;
use serde_json::{Value, json};
use suite_support::Site;

fn site() -> Site {
    Site::with(&[("clean.burs", CLEAN), ("rules/faulty é.burs", &faulty()), ("model.txt", MODEL)])
}

const FAULTY: &str = "'./rules/../rules/faulty é.burs'";

fn sarif(site: &Site, name: &str) -> Value {
    serde_json::from_str::<Value>(&site.read(name)).unwrap()["runs"][0].take()
}

#[test]
fn junit_passes_only_what_is_decided() {
    let site = site();
    let cases = |line: &str| {
        run(&site, &format!("{line} --junit r.xml"));
        junit_cases(&site.read("r.xml"))
    };
    let assert_has = |cases: &[(String, String)], name: &str, outcome: &str| {
        let has = |case: &(String, String)| case.0.starts_with(name) && case.1 == outcome;
        assert!(cases.iter().any(has), "{name} {outcome}: {cases:?}");
    };
    let checked = cases(&format!("check {FAULTY} --length 4"));
    assert_has(&checked, "add", "pass");
    assert_has(&checked, "costly", "pass");
    assert_has(&checked, "subtract", "failure refuted");
    assert_has(&checked, "looping", "skipped skipped");
    assert_has(&checked, "completeness", "skipped completeness");
    assert_has(&checked, "no cover for", "failure gap");
    assert_has(&cases(&format!("test {FAULTY} --length 3")), "subtract", "failure failed");
    assert!(cases("check clean.burs --length 3").iter().all(|case| case.1 == "pass"));
    assert!(cases("test clean.burs --time 0").iter().all(|case| case.1.starts_with("skipped")));
    // Of nine rules, this shard proves three.
    let shard = cases("check clean.burs --length 3 --shard 1/3");
    assert_eq!(shard.iter().filter(|case| case.1 == "skipped not judged").count(), 6);
}

#[test]
fn sarif_has_each_finding_at_its_place() {
    let site = site();
    assert_eq!(run(&site, &format!("check {FAULTY} --length 3 --sarif r.sarif")).status, 1);
    let log = sarif(&site, "r.sarif");
    let of = |rule: &str| {
        let all = list(&log, "results").iter().filter(|it| it["properties"]["rule"] == rule);
        let [only] = all.collect::<Vec<_>>()[..] else { panic!("{rule}: {log:#}") };
        only
    };
    let kind = |rule| (text(of(rule), "ruleId"), text(of(rule), "level"));
    assert_eq!(
        ["subtract", "looping", "costly"].map(kind),
        [("wrong-rule", "error"), ("skipped", "warning"), ("dead-rule", "warning")]
    );
    assert_eq!(
        of("rare")["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "rules/faulty%20%C3%A9.burs", "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": 18, "startColumn": 1, "endLine": 18, "endColumn": 43 },
        })
    );
    assert_eq!(of("rare")["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 20);
    assert!(text(&of("rare")["message"], "text").contains("c = 2048"));
    let described = list(&log["tool"]["driver"], "rules");
    assert!(
        list(&log, "results")
            .iter()
            .all(|it| described.iter().any(|rule| rule["id"] == it["ruleId"]))
    );

    run(&site, "lint clean.burs --sarif r.sarif");
    assert_eq!(
        sarif(&site, "r.sarif")["results"]
            .as_array()
            .map(|all| all.iter().any(|it| it["level"] == "error")),
        Some(false)
    );
}

#[test]
fn a_page_has_the_evidence() {
    let site = site();
    run(&site, &format!("check {FAULTY} --length 4 --html r.html"));
    let page = site.read("r.html");
    let parts = ["<h1>", "failed: ", "Counterexample", "step 2", "Minus.i64", "temp t", "Heat map"];
    assert!(
        parts.iter().all(|part| page.contains(part)),
        "{:?}",
        parts.map(|it| page.contains(it))
    );
    assert!(!page.contains("://") && page.contains("default-src 'none'"));

    let plain = run(&site, "cover model.txt").output;
    assert_eq!(run(&site, "cover model.txt --html r.html").output, plain);
    let rows = plain.lines().count() - 1;
    assert!(site.read("r.html").contains(&format!("100% after {rows} rows")));
    site.write("some.txt", plain.lines().take(9).collect::<Vec<_>>().join("\n"));
    assert_eq!(run(&site, "cover model.txt --verify some.txt --html r.html").status, 1);
    assert!(site.read("r.html").contains("Missing tuples"));
}

#[test]
fn errors_in_the_input_replace_the_last_reports() {
    let site = site();
    let files = "--junit r.xml --sarif r.sarif --html r.html";
    assert_eq!(run(&site, &format!("lint clean.burs {files}")).status, 0);
    site.write("clean.burs", format!("{CLEAN}rule broken: Plus(\n"));
    assert_eq!(run(&site, &format!("lint clean.burs {files}")).status, 2);
    assert_eq!(junit_cases(&site.read("r.xml"))[0].1, "failure syntax");
    assert_eq!(sarif(&site, "r.sarif")["results"][0]["ruleId"], "syntax");
    assert!(site.read("r.html").contains("not checked"));
    // The error keeps these notes from being read.
    site.write("bad.isa", "(");
    site.write("rules.md", "%%\n");
    assert_eq!(
        run(&site, "lint rules.md --machine bad.isa --with model.txt --html model.txt").status,
        2
    );
    assert_eq!(site.read("model.txt"), MODEL);
}

#[test]
fn no_report_goes_over_an_input_or_another_report() {
    let site = site();
    add_suite(&site);
    site.write("s/d0/beside.h", "");
    site.write("top.burs", "include \"clean.burs\"\n");
    std::os::unix::fs::symlink("clean.burs", site.path("link")).unwrap();
    std::os::unix::fs::symlink("r", site.path("dangling")).unwrap();
    for option in ["-o", "--html", "--junit", "--sarif"] {
        assert_refused(&site, &format!("check top.burs {option} link"), "is an input");
    }
    for input in ["s/d0/t0.c", "s/d0/beside.h", "s/.backstop/journal-1.jsonl"] {
        assert_refused(&site, &format!("{RUN_SUITE} --filter d1 --html {input}"), "is an input");
    }
    assert_refused(&site, "cover model.txt --html ./model.txt", "is an input");
    assert_eq!([site.read("clean.burs"), site.read("model.txt")], [CLEAN, MODEL]);

    assert_refused(&site, "lint clean.burs --junit r --sarif rules/../r", "two reports");
    assert_refused(&site, "lint clean.burs -o dangling --html r", "two reports");
    assert_refused(&site, "cover model.txt -o r --html r", "two reports");
    assert_refused(&site, "prove clean.burs --emit-smt out --html out/add.1.smt2", "`--emit-smt`");
    assert!(!site.path("r").exists());
    let mut redirected = command(&site, "lint clean.burs --html r");
    redirected.stdout(std::fs::File::create(site.path("r")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(2));
    assert_eq!(run(&site, "lint clean.burs -o /dev/null --html /dev/null").status, 0);
}

#[test]
fn an_input_whose_name_is_not_utf_8_is_spared_too() {
    use std::os::unix::ffi::OsStrExt;
    let (site, name) = (site(), std::ffi::OsStr::from_bytes(b"\xff.burs"));
    // Some file systems have no such names.
    if std::fs::write(site.path("").join(name), CLEAN).is_ok() {
        let done = command(&site, "lint").args([name, "-o".as_ref(), name]).output().unwrap();
        assert!(String::from_utf8_lossy(&done.stderr).contains("is an input"));
    }
}

#[test]
fn a_place_that_cannot_be_written_is_refused_before_the_work() {
    let site = site();
    add_suite(&site);
    site.write("tool.sh", format!("touch {}", quoted(site.path("ran").to_str().unwrap())));
    let example = |path: &str| quoted(project(&format!("examples/{path}")).to_str().unwrap());
    let lines = [
        "prove clean.burs --solver 'sh tool.sh' -o".to_owned(),
        "prove clean.burs --solver 'sh tool.sh' --sarif".to_owned(),
        "suite run s --cc 'sh tool.sh' -o".to_owned(),
        "suite run s --cc 'sh tool.sh' --junit".to_owned(),
        "machine check riscv64 --cc 'sh tool.sh' -o".to_owned(),
        format!("grammar {} --run 'sh tool.sh' --json -o", example("grammars/version.abnf")),
        format!("model check {} --label none -o", example("remopla/countdown.rem")),
        "cover model.txt --time 1000 --html".to_owned(),
    ];
    for line in &lines {
        assert_refused(&site, &format!("{line} absent/r"), "its folder does not exist");
        assert_refused(&site, &format!("{line} rules"), "it is a folder");
    }
    assert_refused(&site, "test clean.burs --cc 'sh tool.sh' -o model.txt/kept", "cannot write");
    assert_refused(&site, &format!("{} {}", lines[0], "r".repeat(300)), "cannot write");
    assert_refused(&site, "suite expand absent.tt -o model.txt/out", "cannot write");
    assert!(!site.path("ran").exists());

    assert_eq!(run(&site, "prove clean.burs --emit-smt out -o out/report").status, 0);
    assert!(site.read("out/report").ends_with("ok\n") && site.path("out/add.1.smt2").exists());
}
