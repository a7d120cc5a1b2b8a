//! `backstop merge`: shards, joined, are the whole run.
#![cfg(unix)]

mod common;
mod reports_support;
mod suite_support;

use common::{case, list, text};
use reports_support::*;
use serde_json::Value;
use suite_support::Site;

#[test]
fn four_shards_of_a_specification_are_the_whole_run() {
    let site = Site::with(&[("clean.burs", CLEAN), ("faulty.burs", &faulty())]);
    let clean = assert_equal(&site, "check clean.burs", ALL, 0);
    assert!(clean["tests"]["covered"].as_u64().unwrap() > 100);
    let faulty = assert_equal(&site, "check faulty.burs --length 5 --seed 7", ALL, 1);
    assert!(faulty["tests"]["failed"].as_u64().unwrap() > 100);
    assert_equal(&site, "prove faulty.burs --rule looping --rule add", ALL, 3);
    assert_equal(&site, "test faulty.burs --local --rule add", ALL, 1);
    let some = assert_equal(&site, "test clean.burs --max 9", ALL, 0);
    assert!(some["tests"]["weight_covered"].as_f64() < some["tests"]["weight"].as_f64());
    site.write("solver.sh", "echo unsat");
    assert_equal(&site, "prove faulty.burs --solver 'sh solver.sh'", ALL, 1);
}

#[test]
fn four_shards_of_many_kinds_of_fault_are_the_whole_run() {
    let site = Site::with(&[]);
    let path = |name: &str| quoted(case(name).to_str().unwrap());
    assert_equal(&site, &format!("check {} --length 3", path("verdicts/language.burs")), ALL, 1);
    assert_equal(&site, &format!("check {} --length 9", path("lint/flags.burs")), ALL, 1);
    let lburg = format!("check {} --machine riscv32 --length 4", path("lburg/named.md"));
    assert_equal(&site, &lburg, ALL, 1);
}

#[test]
fn four_shards_through_a_c_compiler_are_the_whole_run() {
    let site = Site::with(&[("clean.burs", CLEAN)]);
    assert_equal(&site, "test clean.burs --length 3 --rule negate --cc 'cc -w'", ALL, 0);
    // Each shard finds this compiler's fault for itself.
    site.write(
        "wrong.sh",
        r#"sed 's/ + / | /g; s/ += / |= /g' "$1" > "$3.c"; exec cc -w "$3.c" -o "$3""#,
    );
    let all = shards(&site, "test clean.burs --length 4 --rule add --cc 'sh wrong.sh'");
    let merged = run(&site, &format!("merge {all} --json"));
    let report: Value = serde_json::from_str(&merged.output).unwrap();
    let (faults, findings) = (list(&report, "faults"), list(&report, "findings"));
    assert!(merged.status == 1 && faults.len() == findings.len());
    let counts = faults.iter().map(|fault| fault["count"].as_u64().unwrap());
    assert_eq!(report["tests"]["failed"], counts.sum::<u64>());
    assert!(text(&findings[0], "rendered").contains(&format!("{} tests fail", faults[0]["count"])));
}

#[test]
fn four_shards_of_a_suite_are_the_whole_run() {
    let site = Site::with(&[]);
    add_suite(&site);
    let line = format!("{RUN_SUITE} --expected-failures known.txt");
    let whole = assert_equal(&site, &line, &[], 1);
    assert_eq!(whole["tests"].as_array().unwrap().len(), 22);
    // These two have times and logs, which differ from run to run.
    run(&site, &format!("{line} --junit whole.xml"));
    std::fs::remove_dir_all(site.path("s")).unwrap();
    run(&site, "merge 1.json 2.json 3.json 4.json --junit merged.xml --html merged.html");
    assert_eq!(junit_cases(&site.read("whole.xml")), junit_cases(&site.read("merged.xml")));
    assert!(site.read("merged.html").contains("#error =1+1"));
    assert_refused(&site, "merge 1.json 2.json 3.json 4.json --sarif x", "`--sarif`");
}

#[test]
fn four_shards_of_an_assessment_are_the_whole_run_but_for_the_times() {
    let site = Site::with(&[("faulty.burs", &faulty())]);
    let line = "assess faulty.burs --length 4 --strength 2";
    let [whole, merged] = [line, &format!("merge {}", shards(&site, line))].map(|line| {
        let run = run(&site, &format!("{line} --json --html r.html"));
        let mut report: Value = serde_json::from_str(&run.output).unwrap();
        for method in report["methods"].as_array_mut().unwrap() {
            (method["seconds"], method["choosing_seconds"]) = (Value::Null, Value::Null);
        }
        (run.status, report, site.read("r.html").matches("data-word").count())
    });
    assert!(whole.0 == 1 && whole.2 > 10 && whole.2 == list(&whole.1, "mutants").len());
    assert_eq!(whole, merged);
}

#[test]
fn shards_that_ran_out_of_time_stay_undecided() {
    let site = Site::with(&[("clean.burs", CLEAN)]);
    let all = shards(&site, "test clean.burs");
    run(&site, "test clean.burs --shard 2/4 --time 0 --json -o 2.json");
    let merged = run(&site, &format!("merge {all}"));
    assert!(merged.status == 3 && merged.output.contains("coverage is not"), "{}", merged.output);
}

#[test]
fn a_missing_repeated_or_foreign_shard_is_refused() {
    let site = Site::with(&[("a.burs", CLEAN), ("copy/b.burs", CLEAN)]);
    site.write("other.burs", CLEAN.replace("cost 9", "cost 8"));
    shards(&site, "test a.burs --length 3");
    assert_refused(&site, "merge 1.json 2.json 4.json", "shard 3/4 is missing");
    assert_refused(&site, "merge 2.json", "shards 1/4, 3/4, 4/4 are missing");
    assert_refused(&site, "merge 1.json 2.json 3.json 4.json 2.json", "shard 2/4 is repeated");
    assert_refused(&site, "merge 1.json 2.json 3.json 4.json -o 4.json", "is an input");
    let foreign = [
        ("test other.burs --length 3 --shard 4/4", "their inputs differ"),
        (
            "test a.burs --length 3 --shard 4/4 --seed 1",
            "it has `--seed 1`, and the other has `--seed 0`",
        ),
        ("test a.burs --length 4 --shard 4/4", "`--length 4`"),
        ("test a.burs --length 3 --shard 4/4 --rule add", "the other has no `--rule`"),
        ("check a.burs --length 3 --shard 4/4", "`backstop check`"),
        ("test a.burs --length 3 --shard 4/5", "one of 5 shards"),
        ("test a.burs --length 3", "a whole run"),
        ("test absent.burs --shard 4/4", "cannot read `absent.burs`"),
        ("machine list", "it has no `run`"),
    ];
    for (line, words) in foreign {
        site.write("x.json", run(&site, &format!("{line} --json")).output);
        assert_refused(&site, "merge 1.json 2.json 3.json x.json", words);
    }
    site.write("x.json", site.read("4.json").replace("\"format\": 1", "\"format\": 2"));
    assert_refused(&site, "merge 1.json 2.json 3.json x.json", "format 2");
    // Another machine has the same input under another name.
    run(&site, "test copy/b.burs --length 3 --shard 4/4 --json -o x.json");
    assert_eq!(run(&site, "merge 1.json 2.json 3.json x.json").status, 0);

    add_suite(&site);
    shards(&site, RUN_SUITE);
    site.write("s/d0/t0.c", "echo @OK@ @OK@\n");
    run(&site, &format!("{RUN_SUITE} --shard 4/4 --json -o 4.json"));
    assert_refused(&site, "merge 1.json 2.json 3.json 4.json", "their inputs differ");
}

#[test]
fn shards_are_read_however_they_were_saved() {
    let site = Site::with(&[("faulty.burs", &faulty())]);
    let merge = format!("merge {}", shards(&site, "prove faulty.burs"));
    let wanted = run(&site, &merge).output;
    let marked = |name: &str| format!("\u{feff}{}", site.read(name).replace('\n', "\r\n"));
    site.write("1.json", marked("1.json"));
    site.write(
        "2.json",
        marked("2.json").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(run(&site, &merge).output, wanted);

    let text = site.read("3.json");
    let nested = "[".repeat(200_000);
    let deep = text.replacen(
        "\"stage\"",
        &format!("\"x\": {nested}{}, \"stage\"", "]".repeat(200_000)),
        1,
    );
    for damaged in ["", "proved\n", &nested, &deep, &text[..text.find("\"rules\"").unwrap()]] {
        site.write("3.json", damaged);
        assert_refused(&site, &merge, "3.json:");
    }
}

/// Each place in `value` that holds no further ones.
fn leaves(value: &Value, path: String) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, it)| leaves(it, format!("{path}/{key}"))).collect()
        }
        Value::Array(items) if !items.is_empty() => {
            let first = items.iter().take(3).enumerate();
            first
                .flat_map(|(index, it)| leaves(it, format!("{path}/{index}")))
                .chain([path.clone()])
                .collect()
        }
        _ => vec![path],
    }
}

#[test]
fn damaged_shards_cause_no_panic() {
    let site = Site::with(&[("faulty.burs", &faulty())]);
    add_suite(&site);
    let rounds = std::env::var("MANGLE_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    for line in ["test faulty.burs --length 3", "assess faulty.burs --length 3", RUN_SUITE] {
        let junit = if line.starts_with("assess") { "" } else { "--junit x.xml" };
        let merge = format!("merge {} --html x.html {junit}", shards(&site, line));
        let sound = [1, 2, 3, 4].map(|index| site.read(&format!("{index}.json")));
        for _ in 0..rounds {
            let index = rng.usize(..4);
            let mut shard: Value = serde_json::from_str(&sound[index]).unwrap();
            for path in rng.choose_multiple(leaves(&shard, String::new()), 12) {
                let Some(value) = shard.pointer_mut(&path).filter(|_| !path.starts_with("/run"))
                else {
                    continue;
                };
                *value = match value {
                    Value::Number(_) => [0, 1, 999, u64::MAX][rng.usize(..4)].into(),
                    Value::String(_) => ["", "é", MARKUP][rng.usize(..3)].into(),
                    Value::Array(_) => Value::Array(Vec::new()),
                    _ => continue,
                };
            }
            site.write(&format!("{}.json", index + 1), shard.to_string());
            run(&site, &merge);
            site.write(&format!("{}.json", index + 1), &sound[index]);
        }
    }
}

#[test]
fn a_verdict_without_its_finding_is_refused() {
    let site = Site::with(&[("clean.burs", CLEAN)]);
    let whole = run(&site, "prove clean.burs --json").output;
    for verdict in ["\"refuted\"", "\"unknown\"", "\"Proved\""] {
        site.write("whole.json", whole.replacen("\"proved\"", verdict, 1));
        let merged = run(&site, "merge whole.json");
        assert!(merged.status == 2 && merged.errors.contains("damaged"), "{}", merged.errors);
    }
}
