//! `backstop machine check` with the real assemblers, this processor and qemu.

mod common;

use common::{backstop, backstop_in, list, text};
use serde_json::Value;

fn check(arguments: &[&str]) -> (i32, Value) {
    let run = backstop(["machine", "check", "--json"].iter().chain(arguments));
    (run.status, serde_json::from_str(&run.output).unwrap_or_else(|_| panic!("{}", run.errors)))
}

#[test]
fn the_machines_that_can_run_agree_with_the_real_ones() {
    for name in ["riscv32", "riscv64", "x86_64", "i386", "aarch64"] {
        let (status, report) = check(&[name]);
        assert_eq!(status, 0, "{name}: {:#}", report["findings"]);
        let forms = list(&report, "forms");
        assert!(forms.len() > 100 && report["assembler"]["refused"].as_u64() > Some(1000));
        assert!(forms.iter().all(|form| form["states"].as_u64() >= Some(1000)), "{name}");
    }
}

#[test]
fn itanium_agrees_with_its_assembler_and_is_still_undecided() {
    let (status, report) = check(&["itanium"]);
    assert_eq!((status, list(&report, "findings")), (3, &[][..]));
    assert!(text(&report, "unchecked").contains("meaning of itanium is unchecked"));
}

#[test]
fn a_file_of_ones_own_is_checked_with_the_tools_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.isa");
    let description = "include \"aarch64.isa\"\n\
        instruction \"yield\" { x0 = x0 << 1 }\n";
    std::fs::write(&path, description).unwrap();
    let tools = ["--cc", "aarch64-linux-gnu-gcc", "--run", "qemu-aarch64"];
    let arguments =
        [&[path.to_str().unwrap(), "--instruction", "yield", "--instruction", "cmp"], &tools[..]]
            .concat();
    let (status, report) = check(&arguments);
    let [finding] = list(&report, "findings") else { panic!("{report:#}") };
    assert_eq!((status, text(finding, "kind"), &finding["line"]), (1, "wrong-meaning", &2.into()));
    assert!(text(finding, "rendered").contains("x0: expected 0x2, actual 0x1"));
    assert_eq!(check(&[&arguments[..], &["--jobs", "1"]].concat()).1, report);
}

#[test]
fn paths_among_a_tools_words_are_taken_from_the_current_folder() {
    let folder = tempfile::tempdir().unwrap();
    for (script, tool) in [("cc.sh", "aarch64-linux-gnu-gcc"), ("run.sh", "qemu-aarch64")] {
        std::fs::write(folder.path().join(script), format!("exec {tool} \"$@\"\n")).unwrap();
    }
    let line = ["machine", "check", "aarch64", "--instruction", "nop"];
    let tools = ["--cc", "sh cc.sh", "--run", "sh run.sh"];
    let run = backstop_in(folder.path(), line.into_iter().chain(tools));
    assert_eq!(run.status, 0, "{}", run.errors);
}

#[test]
fn a_runner_that_runs_nothing_is_no_pass() {
    for runner in ["true", "false", "qemu-riscv64"] {
        let run =
            backstop(["machine", "check", "aarch64", "--instruction", "nop", "--run", runner]);
        assert_eq!(run.status, 2, "{}", run.output);
        assert!(run.errors.contains(runner), "{}", run.errors);
    }
}
