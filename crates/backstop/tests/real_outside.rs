//! `test --run` and `--native`, with Debian's cross compilers and qemu.

mod common;

use common::*;
use serde_json::Value;
use std::path::Path;

fn for_real(path: &Path, machine: &str, more: &[&str]) -> (i32, Value) {
    let emulator = format!("qemu-{machine}");
    let how =
        if machine == std::env::consts::ARCH { vec!["--native"] } else { vec!["--run", &emulator] };
    json("test", path, &[&how, more].concat())
}

/// The messages about `rule` that real runs gave.
fn real_failures<'a>(report: &'a Value, rule: &str) -> Vec<&'a str> {
    let findings = list(report, "findings").iter().filter(|finding| finding["rule"] == rule);
    findings.map(|finding| text(finding, "message")).filter(|it| it.contains("for real")).collect()
}

#[test]
fn the_back_ends_pass_with_their_own_calls_and_returns() {
    // A rule that yields flags is run only inside a statement, which may have to be long.
    for (machine, length) in [("riscv64", "4"), ("x86_64", "6"), ("aarch64", "6")] {
        let (status, report) = for_real(Path::new(machine), machine, &["--length", length]);
        assert_eq!((status, list(&report, "findings")), (0, &[][..]), "{machine}");
        let count = |field: &str| report["tests"]["real"][field].as_u64().unwrap();
        assert!(
            count("run") > 10_000 && count("run") > 2 * count("left_out"),
            "{}",
            report["tests"]
        );
    }
}

#[test]
fn the_allocator_honours_every_constraint() {
    let path = case("real/constraints.burs");
    assert_eq!(json("prove", &path, &[]).0, 0);
    let (status, report) = for_real(&path, "riscv64", &["--length", "7"]);
    assert_eq!((status, list(&report, "findings")), (0, &[][..]));
    assert!(report["tests"]["real"]["run"] != 0 && report["tests"]["real"]["left_out"] == 0);
}

#[test]
fn each_failure_is_traced_to_its_rule() {
    let (status, report) = for_real(&case("real/faults.burs"), "x86_64", &["--length", "4"]);
    for rule in list(&report, "rules") {
        let (name, failures) = (text(rule, "name"), real_failures(&report, text(rule, "name")));
        match name.strip_prefix("fails_") {
            Some(how) => assert!(
                failures.len() == 1 && failures[0].split_once(": ").unwrap().1.contains(how),
                "{name}: {failures:?}"
            ),
            None => assert!(failures.is_empty() && rule["tests"] != 0, "{name}: {failures:?}"),
        }
    }
    assert_eq!(status, 1);
}

/// Proofs and the emulator both believe the description.
#[test]
fn a_rule_proved_against_a_wrong_description_fails() {
    let folder = tempfile::tempdir().unwrap();
    let described =
        std::fs::read_to_string(project("crates/machine/machines/riscv64.isa")).unwrap();
    let (right, wrong) = (r#"("negw", sext(-a[31:0]))"#, r#"("negw", -a)"#);
    assert!(described.contains(right));
    std::fs::write(folder.path().join("riscv64.isa"), described.replace(right, wrong)).unwrap();
    let path = folder.path().join("wrong.burs");
    let rules = "machine \"riscv64.isa\"  nonterminal reg: register for i64
        rule negate: Neg(a: reg) -> d: reg  emit \"negw {d}, {a}\"";
    std::fs::write(&path, rules).unwrap();

    assert_eq!((json("prove", &path, &[]).0, json("test", &path, &[]).0), (0, 0));
    let (status, report) = for_real(&path, "riscv64", &[]);
    assert_eq!((status, real_failures(&report, "negate").len()), (1, 1));
}

#[test]
fn a_tool_that_is_missing_or_wrong_is_no_pass() {
    for (options, words) in [
        (&["--run", "no-such-emulator"][..], "cannot find `no-such-emulator`"),
        (&["--run", "true"], "cannot run the tests' driver"),
        (&["--run", "qemu-riscv64", "--link", "false"], "cannot compile the tests' driver"),
        (&["--native"], "this processor is not riscv64"),
    ] {
        let run =
            backstop(["test", "riscv64", "--length", "1", "--rule", "and"].iter().chain(options));
        assert!(run.status == 2 && run.errors.contains(words), "{options:?}: {}", run.errors);
    }
}

#[test]
fn no_rule_is_blamed_for_a_compiler_that_breaks_down() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("cc.sh");
    let link = format!("sh '{}'", script.display());
    for (on_tests, status, words) in [
        ("echo No space left >&2; exit 1", 2, "No space left"),
        ("kill $$", 2, "was killed by SIGTERM"),
        // Nor does a compiler need options of its own.
        (":", 0, ""),
    ] {
        let text = format!("case \"$*\" in *alone*) {on_tests};; esac\nexec cc \"$@\"\n");
        std::fs::write(&script, text).unwrap();
        let narrow = ["--length", "1", "--rule", "copy", "--native", "--link", &link];
        let run = backstop(["test", std::env::consts::ARCH].iter().chain(&narrow));
        assert!(run.status == status && run.errors.contains(words), "{on_tests}: {}", run.errors);
    }
}

#[test]
fn a_wrong_abi_is_blamed_and_no_other_rule() {
    let folder = tempfile::tempdir().unwrap();
    let right = std::fs::read_to_string(project("specs/aarch64.burs")).unwrap();
    let unsaved = [" x21", " x27", " x28", " x29"].map(|register| (register, ""));
    let others = [("preserved: ", "preserved: x9 x10 "), ("x6 x7", "x7 x6")];
    for (old, new) in unsaved.into_iter().chain(others) {
        let (path, (before, abi)) =
            (folder.path().join("wrong.burs"), right.split_once("\nabi").unwrap());
        assert!(abi.contains(old));
        std::fs::write(&path, format!("{before}\nabi{}", abi.replacen(old, new, 1))).unwrap();
        let (status, report) = for_real(&path, "aarch64", &["--length", "1", "--rule", "abi"]);
        assert_eq!((status, list(&report, "findings").len()), (1, 1), "{old} as {new}");
        assert_eq!(real_failures(&report, "abi").len(), 1);
    }
}

#[test]
fn an_operand_that_is_destroyed_unawares_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let described = std::fs::read_to_string(project("crates/machine/machines/x86_64.isa")).unwrap();
    let lie = r#"instruction "xaddq {s: gpr}, {d: gpr}" { d = d + s }"#;
    std::fs::write(folder.path().join("x86_64.isa"), format!("{described}\n{lie}")).unwrap();
    let path = folder.path().join("wrong.burs");
    let rules = "machine \"x86_64.isa\"  nonterminal reg: register for i64
        rule add: Plus(a: reg, b: reg) -> d: reg  tie d a  apart a b  emit \"xaddq {b}, {d}\"";
    std::fs::write(&path, rules).unwrap();
    let (status, report) = for_real(&path, "x86_64", &[]);
    assert_eq!(
        (json("prove", &path, &[]).0, status, real_failures(&report, "add").len()),
        (0, 1, 1)
    );
}
