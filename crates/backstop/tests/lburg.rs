//! lburg files with notes, and without a machine.

mod common;

use common::*;
use serde_json::Value;

fn with_notes(command: &str, notes: &str) -> (Run, Value) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.burs");
    std::fs::write(&path, notes).unwrap();
    let rules = case("notes/rules.md");
    let run =
        backstop([command, rules.to_str().unwrap(), "--with", path.to_str().unwrap(), "--json"]);
    let report = serde_json::from_str(&run.output).unwrap();
    (run, report)
}

fn notes() -> String {
    std::fs::read_to_string(case("notes/notes.burs")).unwrap()
}

#[test]
fn with_notes_proofs_and_tests_give_each_rule_its_verdict() {
    let source = std::fs::read_to_string(case("notes/rules.md")).unwrap();
    for rule in list(&with_notes("check", &notes()).1, "rules") {
        let line = source.lines().nth(rule["line"].as_u64().unwrap() as usize - 1).unwrap();
        let wanted =
            line.split_once("/* ").map_or("proved", |(_, rest)| rest.trim_end_matches(" */"));
        assert!(
            rule["verdict"] == wanted && (rule["failures"] != 0) == (wanted == "refuted"),
            "{rule}"
        );
    }
}

#[test]
fn a_conversion_to_eight_bytes_of_another_kind_widens_from_four() {
    let folder = tempfile::tempdir().unwrap();
    let rules = r#"%term CVIU8=8326 CVUI8=8373 CVUP8=8375
%%
stmt: reg ""
reg: CVIU8(reg) "mv %c,%0\n"
reg: CVUI8(reg) "mv %c,%0\n"
reg: CVUP8(reg) "mv %c,%0\n"
reg: CVIU8(reg) "sext.w %c,%0\n""#;
    std::fs::write(folder.path().join("a.md"), rules).unwrap();
    let run = backstop_in(folder.path(), "prove a.md --machine riscv64 --json".split(' '));
    let report: Value = serde_json::from_str(&run.output).unwrap();
    let verdicts: Vec<_> = list(&report, "rules").iter().map(|it| text(it, "verdict")).collect();
    assert_eq!(verdicts, ["proved", "refuted", "refuted", "refuted", "proved"]);
}

#[test]
fn each_note_is_needed() {
    let notes = notes();
    let proved = |notes: &str| {
        list(&with_notes("prove", notes).1, "rules")
            .iter()
            .filter(|it| it["verdict"] == "proved")
            .count()
    };
    let all = proved(&notes);
    for line in
        notes.lines().skip(1).filter(|line| !line.contains("LOADI1") && !line.contains("never"))
    {
        assert!(
            line.is_empty() || line.starts_with('#') || proved(&notes.replace(line, "")) < all,
            "{line}"
        );
    }
}

#[test]
fn a_slip_in_the_notes_is_named() {
    for (line, words) in [
        (r#"note "reg: DIVU4(reg,reg)" clobbers dx"#, "did you mean `reg: DIVI4(reg,reg)`"),
        (r#"note "reg: DIVI4(*" pin kid7 in dx"#, "kid7"),
        (r#"note "reg: DIVI4(*" emit "nop""#, "only a `#` rule"),
        (r#"note "reg: DIVI4(*" tie kid0 kid1"#, "no choice of registers"),
        (r#"note "addr: reg" only pointer"#, "unknown type"),
        (r#"objects at "%F""#, "objects are at"),
        ("registers for i64", "cannot be given a value of `i64`"),
        ("registers for i16 as q", "modifier"),
        ("rule r: Neg(a: reg) -> d: reg", "such as `note`"),
    ] {
        let (run, _) = with_notes("lint", &format!("{}\nreserve bp\nlet n = 1\n{line}", notes()));
        assert!(run.status == 2 && run.errors.contains(words), "{line}: {}", run.errors);
    }
}

fn lint(name: &str, text: &str) -> (i32, Value) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    let run = backstop(["lint", folder.path().join(name).to_str().unwrap(), "--json"]);
    (run.status, serde_json::from_str(&run.output).unwrap())
}

fn kinds(report: &Value) -> Vec<&str> {
    list(report, "findings").iter().map(|finding| text(finding, "kind")).collect()
}

#[test]
fn gaps_are_found_without_a_machine() {
    let rules = "%term CNSTI4=1 CNSTP4=2 ASGNI4=3 NEGI4=4\n%%\nstmt: ASGNI4(reg,reg) \"st\\n\"\nreg: CNSTP4 \"la\\n\"\n\
        reg: NEGI4(reg) \"# neg\\n\"\nreg: CNSTI4 \"li\\n\"";
    let (whole, gapped) = (lint("a.md", rules), lint("a.md", &format!("{rules} range(a, 0, 9)")));
    assert_eq!((whole.0, &whole.1["complete"], kinds(&whole.1)), (0, &true.into(), vec![]));
    assert_eq!(
        (gapped.0, &gapped.1["complete"], kinds(&gapped.1)),
        (0, &false.into(), vec!["gap"])
    );
}

#[test]
fn an_iburg_grammar_with_operators_of_its_own_is_never_called_complete() {
    let rules = "%term SET=1 NUM=2 NEGI=3\n%%\ntop: SET(val) = 1 (2);\nval: NUM = 2;\nlost: NEGI(val,val) = 3 (1) ;\n";
    let (status, report) =
        lint("a.brg", &rules.replace(" NEGI=3", " PAIR=3").replace("NEGI", "PAIR"));
    assert_eq!(
        (status, &report["complete"], kinds(&report)),
        (0, &Value::Null, vec!["completeness", "unreachable"])
    );
    assert_eq!(lint("a.brg", rules).0, 0);
    assert_eq!(lint("a.brg", &rules.replace("= 2;", "= 2")).0, 2);
}
