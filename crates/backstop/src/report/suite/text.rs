//! The results as text: each test that needs a look, and then a line for each option set.

use super::{Suite, Test, Totals};
use crate::terminal::count;
use indicatif::HumanCount;
use itertools::Itertools;
use suite::Verdict;

pub fn report(suite: &Suite) -> String {
    let text: String = suite.tests.iter().filter_map(entry).collect();
    let gap = if text.is_empty() { "" } else { "\n" };
    let line = |totals: &Totals| {
        let tests = count(totals.tests as u64, "test");
        let outcome = Some(outcome(totals)).filter(|it| !it.is_empty());
        let outcome = outcome.map_or(String::new(), |it| format!(": {it}"));
        format!("{tests}{}{outcome}\n", suffix(&totals.set.options))
    };
    text + gap + &suite.option_sets.iter().map(line).join("")
}

/// What follows a test's name, here and in a list of expected failures.
fn suffix(options: &str) -> String {
    if options.is_empty() { String::new() } else { format!(" [{options}]") }
}

fn entry(test: &Test) -> Option<String> {
    let name = format!("{}{}", test.name, suffix(&test.options));
    let [reason, log, command] =
        [&test.reason, &test.log, &test.command].map(|it| it.as_deref().unwrap_or_default());
    match (test.result, test.expected_failure) {
        (Verdict::Pass, true) => Some(format!("unexpected pass: {name}\n")),
        (Verdict::Pass, false) | (_, true) => None,
        (result, false) => Some(format!(
            "{}: {name}\n  {reason}\n  log: {log}\n  again: {command}\n",
            result.name()
        )),
    }
}

/// How the tests of one option set came out.
pub fn outcome(totals: &Totals) -> String {
    let list = |parts: &[(usize, &str)]| {
        let parts = parts.iter().filter(|(number, _)| *number > 0);
        parts.map(|&(number, what)| format!("{} {what}", HumanCount(number as u64))).join(", ")
    };
    let verdicts = list(&[
        (totals.pass, if totals.set.compile_only { "compiled" } else { "passed" }),
        (totals.fail, "failed"),
        (totals.timeout, "timed out"),
        (totals.compile_error, "did not compile"),
        (totals.not_run, "not run"),
    ]);
    let remarks = list(&[
        (totals.expected_failures, "expected to fail"),
        (totals.unexpected_passes, "passed unexpectedly"),
        (totals.warned, "with warnings"),
        (totals.set.resumed as usize, "from the last run"),
    ]);
    if remarks.is_empty() { verdicts } else { format!("{verdicts} ({remarks})") }
}
