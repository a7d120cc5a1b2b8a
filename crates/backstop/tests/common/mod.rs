//! Running the binary.

#![allow(dead_code)]

use serde_json::Value;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Run {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

pub const BACKSTOP: &str = env!("CARGO_BIN_EXE_backstop");

pub fn backstop<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Run {
    backstop_in(Path::new("."), arguments)
}

pub fn backstop_in<S: AsRef<OsStr>>(folder: &Path, arguments: impl IntoIterator<Item = S>) -> Run {
    finish(Command::new(BACKSTOP).args(arguments).current_dir(folder))
}

/// The cap is on address space, which only Linux enforces.
pub fn backstop_within_4_gb(folder: &Path, arguments: impl Iterator<Item = String>) -> Run {
    if !cfg!(target_os = "linux") {
        return backstop_in(folder, arguments);
    }
    let capped = ["-c", r#"ulimit -v 4000000; exec "$0" "$@" --jobs 2"#, BACKSTOP];
    finish(Command::new("sh").args(capped).args(arguments).current_dir(folder))
}

fn finish(command: &mut Command) -> Run {
    let done = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let run = Run {
        status: done.status.code().unwrap_or(i32::MAX),
        output: text(done.stdout),
        errors: text(done.stderr),
    };
    assert!(run.status <= 3, "{command:?}: {}", run.errors);
    run
}

/// The exit status and the JSON of `backstop COMMAND PATH MORE… --json`. An lburg file is for RV32.
pub fn json(command: &str, path: &Path, more: &[&str]) -> (i32, Value) {
    let machine = if path.extension().is_some_and(|extension| extension == "md") {
        &["--machine", "riscv32"][..]
    } else {
        &[]
    };
    let run =
        backstop([command, path.to_str().unwrap(), "--json"].iter().chain(machine).chain(more));
    (run.status, serde_json::from_str(&run.output).unwrap_or_else(|_| panic!("{}", run.errors)))
}

pub fn list<'a>(report: &'a Value, field: &str) -> &'a [Value] {
    report[field].as_array().unwrap()
}

pub fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap()
}

/// A path from the root of the workspace.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn case(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(path)
}

/// Every file in a folder of cases.
pub fn cases(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(case(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

/// Every file at or below `path` that is not hidden.
pub fn files_below(path: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(path).into_iter().flatten().map(Result::unwrap);
    let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let below = shown.flat_map(|entry| files_below(&entry.path()));
    below.chain(path.is_file().then(|| path.to_owned())).collect()
}

/// Checks that proofs alone, and tests alone, give each rule the verdict that `expected` says.
pub fn assert_verdicts(path: &Path, expected: impl Fn(&Value) -> String) {
    let ((_, proved), (_, tested)) =
        (json("prove", path, &[]), json("test", path, &["--length", "4"]));
    let mut wrong = Vec::new();
    for (rule, tests) in list(&proved, "rules").iter().zip(list(&tested, "rules")) {
        let (name, wanted) = (text(rule, "name"), expected(rule));
        let has = |report, kind: &str| {
            list(report, "findings")
                .iter()
                .any(|finding| finding["kind"] == kind && finding["rule"] == name)
        };
        let tests_agree = match wanted.as_str() {
            "refuted" => {
                tests["failures"] != 0 && has(&tested, "failed-test") && has(&proved, "wrong-rule")
            }
            "proved" => tests["failures"] == 0 && tests["tests"] != 0,
            other => tests["failures"] == 0 && has(&tested, other),
        };
        if rule["verdict"] != *wanted || !tests_agree {
            wrong.push(format!("{name} should be {wanted}: {rule} {tests}"));
        }
    }
    let errors: Vec<_> = list(&proved, "findings")
        .iter()
        .filter(|finding| finding["severity"] == "error" && finding["kind"] != "wrong-rule")
        .collect();
    assert!(
        wrong.is_empty() && errors.is_empty(),
        "{}:\n{}\n{errors:#?}",
        path.display(),
        wrong.join("\n")
    );
}

/// The verdict that a rule's name starts with. That of an `abi`, which has no name, is `proved`.
pub fn verdict_in_name(rule: &Value) -> String {
    match text(rule, "name").split('_').next().unwrap() {
        "abi" => "proved".into(),
        verdict => verdict.into(),
    }
}
