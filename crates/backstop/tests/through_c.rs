//! `test --cc`, with the host's compiler and with faults planted in it.
#![cfg(unix)]

mod common;

use common::*;
use serde_json::Value;
use std::path::Path;

const RULES: &str = r#"machine riscv64
    nonterminal reg: register for i8 u8 i32 u32 i64 ptr
    variables in reg
    rule read: Content(v: Var) -> reg(v)
    rule assign: Assign(v: Var, s: reg)
    rule load: Content(p: reg) -> d: reg
    rule store: Assign(p: reg, s: reg)
    rule offset: AddrPlus(p: reg, i: reg) -> d: reg
    rule field: Content(AddrPlus(p: reg, c: Const)) -> d: reg  when 0 < c && c < 16
    rule convert: Convert.i8(a: reg) -> d: reg
    rule add: Plus(a: reg, b: reg) -> d: reg
    rule shift: ShiftRight(a: reg, b: reg) -> d: reg
    rule remainder: Rem(a: reg, b: reg) -> d: reg"#;

struct Site(tempfile::TempDir);

impl Site {
    fn new() -> Site {
        let site = Site(tempfile::tempdir().unwrap());
        std::fs::write(site.path("rules.burs"), RULES).unwrap();
        site
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// A compiler that runs `script` on its source file, `$1`, before it compiles that.
    fn compiler(&self, name: &str, script: &str) -> String {
        let text =
            format!("cp \"$1\" \"$3.c\"; set -- \"$3.c\" -o \"$3\"\n{script}\nexec cc -w \"$@\"");
        std::fs::write(self.path(name), text).unwrap();
        format!("sh {}", self.path(name))
    }

    fn test(&self, compiler: &str, more: &[&str]) -> (i32, Value) {
        json(
            "test",
            Path::new(&self.path("rules.burs")),
            &[&["--length", "5", "--cc", compiler], more].concat(),
        )
    }
}

/// The one fault in `report`, which must be small and be laid to `rule`.
fn assert_one_fault(report: &Value, symptom: &str, rule: &str, statement: &str) {
    let [fault] = list(report, "faults") else { panic!("{:#}", report["faults"]) };
    let program = text(fault, "program");
    assert!(program.lines().count() <= 15 && program.contains(statement), "{program}");
    assert_eq!((text(fault, "symptom"), &fault["count"]), (symptom, &report["tests"]["failed"]));
    assert!(list(fault, "rules").contains(&rule.into()), "{fault:#}");
}

#[test]
fn shards_go_to_the_json_files_named_and_merge_into_the_whole_run() {
    let site = Site::new();
    let run = |line: &str| backstop_in(site.0.path(), line.split(' '));
    let test = "test rules.burs --length 3 --cc cc --json";
    for share in 1..=4 {
        assert_eq!(run(&format!("{test} --shard {share}/4 -o {share}.json")).status, 0);
    }
    assert_eq!(run("merge 1.json 2.json 3.json 4.json --json").output, run(test).output);
    let refused = run(&format!("{test} -o rules.burs"));
    assert!(refused.status == 2 && refused.errors.contains("a folder is needed"));
}

#[test]
fn the_kept_tests_are_c89_and_pass_as_a_suite() {
    let site = Site::new();
    let strict = "cc -std=c89 -pedantic-errors -Wno-long-long -Wno-overflow";
    let (status, report) = site.test(strict, &["-o", &site.path("kept")]);
    assert_eq!(
        (status, &report["tests"]["coverage"]),
        (0, &"intended".into()),
        "{:#}",
        report["findings"]
    );
    assert!(report["tests"]["run"].as_u64().unwrap() > 2000 && report["tests"]["left_out"] == 0);

    let files = files_below(site.path("kept/tests").as_ref());
    let program: String = files.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    for style in [" s = ", "(char *)", "(signed char)"] {
        assert!(program.contains(style) && !program.contains('#'), "{style}");
    }
    assert_eq!(backstop(["suite", "run", &site.path("kept"), "--cc", "cc -w"]).status, 0);
}

#[test]
fn a_wrong_value_is_shrunk_and_reported_once() {
    let site = Site::new();
    let wrong = site.compiler("wrong", r#"sed -i.old 's/ % / \/ /g; s/ %= / \/= /g' "$1""#);
    let (status, report) = site.test(&wrong, &["-o", &site.path("kept")]);
    assert_one_fault(&report, "wrong-value", "remainder", "% ");
    assert!(status == 1 && report["tests"]["failed"].as_u64().unwrap() > 50);
    let kept = std::fs::read_to_string(site.path("kept/faults/0001.c")).unwrap();
    assert_eq!(kept, text(&report["faults"][0], "program"));

    // With a reference that errs alike, nobody is blamed; and a reference that errs alone is named.
    assert_eq!(site.test(&wrong, &["--reference", "cc -w", "--rule", "remainder"]).0, 1);
    for compiler in [&wrong, "cc -w"] {
        let (status, report) = site.test(compiler, &["--reference", &wrong, "--rule", "remainder"]);
        assert_eq!((status, &report["findings"][0]["kind"]), (3, &"disputed".into()));
    }
}

#[test]
fn a_crash_is_shrunk_and_hides_no_other_test() {
    let site = Site::new();
    let crashes = site.compiler("crashes", r#"grep -q '>>' "$1" && kill -KILL $$"#);
    let exits =
        site.compiler("exits", r#"sed -i.old '/>>/s/) { /) { void exit(int); exit(3); /' "$1""#);
    for (compiler, symptom) in [(crashes, "compiler-failure"), (exits, "program-crash")] {
        let (status, report) = site.test(&compiler, &[]);
        assert_one_fault(&report, symptom, "shift", " >> ");
        let add = list(&report, "rules").iter().find(|rule| rule["name"] == "add").unwrap();
        assert!(
            status == 1 && add["tests"].as_u64().unwrap() > 200 && report["tests"]["left_out"] != 0
        );
    }
}

#[test]
fn a_hang_is_shrunk() {
    let site = Site::new();
    let hangs = site.compiler("hangs", r#"grep -q '>>' "$1" && sleep 600"#);
    let (status, report) = site.test(&hangs, &["--rule", "shift"]);
    assert_one_fault(&report, "compiler-hang", "shift", ">>");
    assert_eq!(status, 1);
}

#[test]
fn an_lburg_file_needs_no_machine() {
    let run = backstop([
        "test",
        case("lburg/named.md").to_str().unwrap(),
        "--cc",
        "cc -w",
        "--length",
        "4",
    ]);
    assert!(run.status == 0 && run.output.contains("intended"), "{}{}", run.output, run.errors);
}

#[test]
fn a_compiler_that_cannot_be_used_is_no_pass() {
    let site = Site::new();
    for (compiler, more, words) in [
        ("no-such-compiler", &[][..], "cannot start"),
        ("false", &[], "types' sizes"),
        ("cc -w", &["--run", "false"], "no test can be run"),
        ("cc -w", &["--reference", "cc -w -Dlong=int"], "other type sizes"),
    ] {
        let (status, report) = site.test(compiler, more);
        assert!(status == 2 && text(&report["findings"][0], "message").contains(words), "{report}");
    }
}

#[test]
fn a_compiler_whose_checks_cannot_fail_is_no_pass() {
    let site = Site::new();
    let blind = site.compiler("blind", r#"sed -i.old 's/^  return test.*/  return 1;/' "$1""#);
    let (status, report) = site.test(&blind, &["--rule", "convert"]);
    assert!(status == 1 && text(&report["faults"][0], "program").contains("report(!check1())"));
}
