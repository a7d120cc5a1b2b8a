//! Every file under `cases/` is a test, and says itself what must come of it.

mod common;

use common::*;
use std::path::Path;

/// A rule's name starts with its verdict.
#[test]
fn rules_get_their_verdicts() {
    for path in cases("verdicts") {
        assert_verdicts(&path, verdict_in_name);
    }
}

/// Only proofs find these faults, since no test draws a symbol beside `gp`.
#[test]
fn rules_must_outlast_the_linker() {
    let (_, report) = json("prove", &case("relaxed.burs"), &[]);
    assert_eq!(list(&report, "rules").len(), 10);
    for rule in list(&report, "rules") {
        assert_eq!(rule["verdict"], *verdict_in_name(rule), "{rule}");
    }
    let (_, report) = json("lint", &case("relaxed.burs"), &[]);
    assert!(list(&report, "findings").iter().all(|it| it["kind"] != "unstable-contract"));
}

/// The comment in a rule's cost is its verdict, unless that is `proved`.
#[test]
fn lburg_rules_get_their_verdicts() {
    for path in cases("lburg") {
        let source = std::fs::read_to_string(&path).unwrap();
        assert_verdicts(&path, |rule| {
            let line = source.lines().nth(rule["line"].as_u64().unwrap() as usize - 1).unwrap();
            line.split_once("/* ")
                .map_or("proved", |(_, comment)| comment.trim_end_matches(" */"))
                .to_owned()
        });
    }
}

/// Each `#~ KIND TEXT` is a finding on its line, and there are no others. Gives the exit status.
fn assert_findings(path: &Path) -> i32 {
    let (status, report) = json("lint", path, &[]);
    let mut findings = list(&report, "findings").to_vec();
    let mut missing = Vec::new();
    for (line, source) in (1..).zip(std::fs::read_to_string(path).unwrap().lines()) {
        for expected in
            source.split("#~").skip(1).map(|expected| expected.trim_end_matches("*/").trim())
        {
            let (kind, words) = expected.split_once(' ').unwrap_or((expected, ""));
            // The rendered finding quotes this line, and with it the words looked for.
            let says = |finding: &serde_json::Value| {
                text(finding, "rendered")
                    .lines()
                    .any(|shown| !shown.contains("#~") && shown.contains(words))
            };
            match findings.iter().position(|finding| {
                finding["line"] == line && finding["kind"] == kind && says(finding)
            }) {
                Some(found) => drop(findings.remove(found)),
                None => missing.push(format!("line {line}: {expected}")),
            }
        }
    }
    let unexpected: String = findings.iter().map(|finding| text(finding, "rendered")).collect();
    assert!(
        missing.is_empty() && unexpected.is_empty(),
        "{}: missing {missing:#?}, unexpected:\n{unexpected}",
        path.display()
    );
    status
}

#[test]
fn lint_finds_what_is_planted() {
    for path in cases("lint") {
        let source = std::fs::read_to_string(&path).unwrap();
        assert_eq!(
            assert_findings(&path),
            i32::from(source.contains("#~ gap") || source.contains("#~ live-flags"))
        );
    }
}

#[test]
fn bad_input_gets_all_its_errors_in_one_run() {
    for path in cases("errors") {
        assert_eq!(assert_findings(&path), 2);
    }
}

#[test]
fn tests_find_flags_that_are_overwritten_while_live() {
    let (status, report) = json("test", &case("lint/flags.burs"), &["--length", "9"]);
    let messages: Vec<_> =
        list(&report, "findings").iter().map(|finding| text(finding, "message")).collect();
    assert!(
        messages.iter().all(|message| message.contains("while an earlier operand relies on it")),
        "{messages:?}"
    );
    assert_eq!(status, 1);
}
