//! A run's results as text, JSON and JUnit, each option set apart.

use super::expected::ExpectedFailures;
use super::setup::OptionSet;
use crate::terminal::count;
use crate::{Status, json, junit};
use indicatif::HumanCount;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;
use std::time::Duration;
use suite::{Journal, Record, Test, Verdict};

/// The results under one option set.
pub struct Section<'a> {
    pub set: &'a OptionSet,
    /// Only an interrupt leaves a test without a record.
    pub results: Vec<(&'a Test, Option<Record>)>,
    /// How many records come from an earlier run.
    pub resumed: usize,
    pub sizes_checked: bool,
}

impl<'a> Section<'a> {
    pub fn waiting(&self) -> Vec<&'a Test> {
        self.results.iter().filter(|(_, record)| record.is_none()).map(|(test, _)| *test).collect()
    }

    fn done(&self) -> impl Iterator<Item = (&Test, &Record)> {
        self.results.iter().filter_map(|(test, record)| Some((*test, record.as_ref()?)))
    }

    /// What follows a test's name, here and in a list of expected failures.
    fn suffix(&self) -> String {
        if self.set.name.is_empty() { String::new() } else { format!(" [{}]", self.set.name) }
    }

    fn title(&self) -> &str {
        if self.set.name.is_empty() { "no options" } else { &self.set.name }
    }
}

pub struct Report<'a> {
    pub sections: Vec<Section<'a>>,
    pub journal: &'a Journal,
    pub expected: &'a ExpectedFailures,
}

#[derive(Serialize)]
struct Totals<'a> {
    options: &'a str,
    tests: usize,
    pass: usize,
    fail: usize,
    timeout: usize,
    compile_error: usize,
    not_run: usize,
    expected_failures: usize,
    unexpected_passes: usize,
    warned: usize,
    resumed: usize,
    compile_only: bool,
    sizes_checked: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    result: Verdict,
    options: &'a str,
    expected_failure: bool,
    warned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
}

impl Report<'_> {
    pub fn status(&self) -> Status {
        let is_error =
            |(_, it): (_, &Record)| it.verdict != Verdict::Pass && !self.expected.has(it);
        if self.sections.iter().flat_map(Section::done).any(is_error) {
            Status::Errors
        } else if self.is_complete() {
            Status::Well
        } else {
            Status::Undecided
        }
    }

    fn is_complete(&self) -> bool {
        self.sections.iter().all(|section| section.waiting().is_empty())
    }

    fn totals<'s>(&self, section: &'s Section) -> Totals<'s> {
        let tally =
            |test: &dyn Fn(&Record) -> bool| section.done().filter(|(_, it)| test(it)).count();
        let with = |verdict| tally(&|record| record.verdict == verdict);
        Totals {
            options: &section.set.name,
            tests: section.results.len(),
            pass: with(Verdict::Pass),
            fail: with(Verdict::Fail),
            timeout: with(Verdict::Timeout),
            compile_error: with(Verdict::CompileError),
            not_run: section.waiting().len(),
            expected_failures: tally(&|it| it.verdict != Verdict::Pass && self.expected.has(it)),
            unexpected_passes: tally(&|it| it.verdict == Verdict::Pass && self.expected.has(it)),
            warned: tally(&|record| record.warned),
            resumed: section.resumed,
            compile_only: section.set.toolchain.compile_only,
            sizes_checked: section.sizes_checked,
        }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for section in &self.sections {
            for (test, record) in section.done() {
                let name = format!("{}{}", test.name, section.suffix());
                match (&record.reason, self.expected.has(record)) {
                    (None, true) => text += &format!("unexpected pass: {name}\n"),
                    (Some(reason), false) => {
                        text += &format!(
                            "{}: {name}\n  {reason}\n  log: {}\n  again: {}\n",
                            record.verdict.name(),
                            self.journal.log(record).display(),
                            section.set.toolchain.command_line(test)
                        );
                    }
                    _ => {}
                }
            }
        }
        let gap = if text.is_empty() { "" } else { "\n" };
        text + gap + &self.sections.iter().map(|section| self.summary(section)).join("")
    }

    fn summary(&self, section: &Section) -> String {
        let totals = self.totals(section);
        let list = |parts: &[(usize, &str)]| {
            let parts = parts.iter().filter(|(number, _)| *number > 0);
            parts.map(|&(number, what)| format!("{} {what}", HumanCount(number as u64))).join(", ")
        };
        let verdicts = list(&[
            (totals.pass, if totals.compile_only { "compiled" } else { "passed" }),
            (totals.fail, "failed"),
            (totals.timeout, "timed out"),
            (totals.compile_error, "did not compile"),
            (totals.not_run, "not run"),
        ]);
        let remarks = list(&[
            (totals.expected_failures, "expected to fail"),
            (totals.unexpected_passes, "passed unexpectedly"),
            (totals.warned, "with warnings"),
            (totals.resumed, "from the last run"),
        ]);
        let verdicts = if verdicts.is_empty() { verdicts } else { format!(": {verdicts}") };
        let remarks = if remarks.is_empty() { remarks } else { format!(" ({remarks})") };
        format!("{}{}{verdicts}{remarks}\n", count(totals.tests as u64, "test"), section.suffix())
    }

    pub fn json(&self) -> String {
        let mut tests = Vec::new();
        for section in &self.sections {
            tests.extend(section.done().map(|(test, record)| Entry {
                name: &test.name,
                result: record.verdict,
                options: &record.options,
                expected_failure: self.expected.has(record),
                warned: record.warned,
                reason: record.reason.as_deref(),
                log: record.has_log().then(|| self.journal.log(record).display().to_string()),
                command: record.reason.as_ref().map(|_| section.set.toolchain.command_line(test)),
            }));
        }
        let totals = self.sections.iter().map(|section| self.totals(section)).collect_vec();
        json::text(json!({ "tests": tests, "option_sets": totals, "complete": self.is_complete() }))
    }

    pub fn junit(&self) -> String {
        let group = |section: &Section| {
            let case = |(test, record): &(&Test, Option<Record>)| junit::Case {
                name: test.name.clone(),
                class: section.title().to_owned(),
                time: record.as_ref().and_then(|it| Duration::try_from_secs_f64(it.seconds).ok()),
                fault: self.fault(record.as_ref()),
            };
            (section.title().to_owned(), section.results.iter().map(case).collect())
        };
        junit::report("backstop suite", self.sections.iter().map(group))
    }

    fn fault(&self, record: Option<&Record>) -> Option<junit::Fault> {
        let Some(record) = record else {
            let (message, details) = ("the run was interrupted".to_owned(), String::new());
            return Some(junit::Fault { is_excused: true, kind: "not-run", message, details });
        };
        Some(junit::Fault {
            message: record.reason.clone()?,
            is_excused: self.expected.has(record),
            kind: record.verdict.name(),
            details: std::fs::read_to_string(self.journal.log(record)).unwrap_or_default(),
        })
    }
}
