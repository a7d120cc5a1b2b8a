//! The results as text for people: the findings, gravest last, and then a line for each stage.

use super::{Check, Entry, Lint, Real, Solver, Tests};
use crate::Status;
use crate::report::finding::Severity;
use crate::report::{Finding, Results};
use crate::terminal::{count, percentage};
use indicatif::HumanCount;
use itertools::Itertools;
use std::collections::HashMap;

/// How the last note of an error starts.
pub const AGAIN: &str = "to see it again: ";

pub fn report(check: &Check) -> String {
    let (skipped, others): (Vec<_>, Vec<_>) =
        check.distinct().partition(|entry| entry.finding.kind == "skipped");
    let mut text = skipped_rules(skipped.into_iter().map(|entry| &entry.finding));
    let failures: HashMap<_, _> =
        check.rules.iter().filter_map(|rule| Some((&rule.name, rule.failures?))).collect();
    for entry in others.into_iter().sorted_by_key(|entry| entry.finding.severity) {
        let Entry { finding, coloured, .. } = entry;
        let shown = coloured.as_deref().unwrap_or(finding.text());
        let refuted = finding.rule.as_ref().filter(|_| finding.kind == "wrong-rule");
        text += &match refuted.and_then(|name| failures.get(name)) {
            Some(&runs @ 1..) => {
                with_note(shown, &format!("it also fails {}", count(runs, "test run")))
            }
            _ => shown.to_owned(),
        };
    }
    for (stage, summary) in stages(check) {
        text += &format!("{stage:7}{}\n", summary.replace('\n', "\n       "));
    }
    text + &verdict(check) + "\n"
}

/// A rendered error, with `note` before its last one.
fn with_note(error: &str, note: &str) -> String {
    let Some(last) = error.rfind(AGAIN) else { return error.to_owned() };
    let margin = &error[error[..last].rfind('\n').unwrap_or(0)..last];
    format!("{}{note}{margin}{}", &error[..last], &error[last..])
}

/// One entry for each reason, since an lburg file has dozens of rules for each.
fn skipped_rules<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    let group = |finding: &'a Finding| {
        let reason = finding.message.split_once(" is skipped: ").map_or("", |(_, reason)| reason);
        (reason, finding.file.as_deref().unwrap_or_default())
    };
    let findings = findings.sorted_by_key(|it| (group(it), it.line)).chunk_by(|it| group(it));
    let entry = |((reason, file), findings): ((&str, &str), Vec<&Finding>)| {
        let lines = findings.iter().filter_map(|finding| finding.line).map(|line| (line, line));
        let runs = lines.coalesce(|run, next| {
            if next.0 - run.1 <= 1 { Ok((run.0, next.1)) } else { Err((run, next)) }
        });
        let run = |(first, last): (usize, usize)| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let subject = match findings[..] {
            [only] => format!("`{}` is skipped:", only.rule.as_deref().unwrap_or_default()),
            _ => format!("{} are skipped, each because", count(findings.len() as u64, "rule")),
        };
        format!("note[skipped]: {subject} {reason}\n  --> {file}:{}\n\n", runs.map(run).join(", "))
    };
    findings.into_iter().map(|(key, findings)| entry((key, findings.collect()))).collect()
}

/// The name and the summary of each stage that was run.
pub fn stages(check: &Check) -> impl Iterator<Item = (&'static str, String)> {
    let stages = [
        ("lint", check.lint.as_ref().map(lint)),
        ("prove", check.obligations.map(|obligations| proofs(check, obligations))),
        ("solver", check.solver.as_ref().map(solver)),
        ("keep", check.keep.as_ref().map(crate::keep::Kept::summary)),
        ("test", check.tests.as_ref().map(tests)),
    ];
    stages.into_iter().filter_map(|(stage, summary)| Some((stage, summary?)))
}

pub fn completeness(lint: &Lint) -> &'static str {
    match lint.complete {
        Some(true) => "complete: every defined statement has a cover",
        Some(false) => "not complete",
        None => "completeness is undecided",
    }
}

fn lint(lint: &Lint) -> String {
    let unnamed = (!lint.unnamed_operators.is_empty())
        .then(|| format!("\nnever named, so not required: {}", lint.unnamed_operators.join(" ")));
    completeness(lint).to_owned() + &unnamed.unwrap_or_default()
}

fn proofs(check: &Check, obligations: u64) -> String {
    let counts = check.rules.iter().filter_map(|rule| rule.verdict.as_deref()).counts();
    let verdicts = ["proved", "refuted", "vacuous", "unknown", "skipped"]
        .iter()
        .filter_map(|verdict| {
            Some(format!("{} {verdict}", HumanCount(*counts.get(verdict)? as u64)))
        })
        .join(", ");
    match counts.values().sum::<usize>() as u64 {
        0 => "no rules".into(),
        rules => {
            format!("{}, {}: {verdicts}", count(rules, "rule"), count(obligations, "obligation"))
        }
    }
}

fn solver(&Solver { agreed, disagreed, undecided }: &Solver) -> String {
    format!(
        "agrees on {}, disagrees on {disagreed}; {undecided} undecided by it or by ours",
        count(agreed, "obligation")
    )
}

fn tests(tests: &Tests) -> String {
    let runs = format!(
        "{} of each rule alone and of {}: {} failed",
        count(tests.run, if tests.coverage.is_some() { "C test" } else { "run" }),
        count(tests.statements, "statement"),
        HumanCount(tests.failed)
    );
    let coverage = format!(
        "{} of {} {}, at strength {} {}",
        HumanCount(tests.covered),
        count(tests.tuples, "tuple"),
        tests.coverage.as_deref().unwrap_or("covered"),
        tests.strength,
        tests.length.map_or("locally".to_owned(), |length| format!("up to length {length}"))
    );
    let impossible = (tests.impossible > 0)
        .then(|| format!("; no valid tree holds {} more", HumanCount(tests.impossible)));
    let weight = (tests.weighted && tests.weight > 0.0).then(|| {
        format!(
            "\n{} of the weight covered",
            percentage(tests.weight_covered, tests.weight).replace(".0%", "%")
        )
    });
    let real = tests.real.as_ref().map(|&Real { run, failed, left_out }| {
        let [run, failed, left_out] = [run, failed, left_out].map(HumanCount);
        format!("\n{run} of the runs were for real: {failed} failed; {left_out} more were left out")
    });
    let left_out = tests.left_out.map(|more| format!("; {} more were left out", HumanCount(more)));
    format!(
        "{runs}{}\n{coverage}{}{}",
        real.or(left_out).unwrap_or_default(),
        impossible.unwrap_or_default(),
        weight.unwrap_or_default()
    )
}

pub fn verdict(check: &Check) -> String {
    // A rule that is both refuted and fails tests is one error.
    let distinct = check.findings.iter().map(|entry| &entry.finding).unique_by(|finding| {
        let is_one = finding.kind == "wrong-rule" || check.follows(finding);
        (&finding.file, finding.start(), if is_one { "" } else { finding.message.as_str() })
    });
    let counts = distinct.map(|finding| finding.severity).counts();
    let of = |severity| counts.get(&severity).map(|&number| number as u64);
    let parts = [
        of(Severity::Error).map(|number| count(number, "error")),
        of(Severity::Undecided).map(|number| format!("{} undecided", HumanCount(number))),
        of(Severity::Warning).map(|number| count(number, "warning")),
    ];
    let word = match check.status() {
        Status::Well => "ok",
        Status::Undecided => "undecided",
        Status::Errors | Status::Unusable => "failed",
    };
    let parts = parts.into_iter().flatten().join(", ");
    if parts.is_empty() { word.to_owned() } else { format!("{word}: {parts}") }
}
