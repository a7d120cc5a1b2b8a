//! What the runs of a compiler showed.

use crate::campaign::{Campaign, Cause};
use crate::judge::Symptom;
use crate::{Suite, print};
use itertools::Itertools;
use source::{Diagnostic, Severity};
use std::collections::HashSet;
use suite::{Error, Toolchain};

/// A program with more lines than this is not shown in a finding.
const MAX_SHOWN: usize = 40;

/// Failures that seem to have one cause.
#[derive(Clone, Debug)]
pub struct Fault {
    /// How the compiler goes wrong.
    pub symptom: Symptom,
    /// Whether the reference compiler goes wrong too, or alone: the test may then be at fault.
    pub is_disputed: bool,
    /// How many tests failed.
    pub count: usize,
    /// The indices of the rules that all of those were meant to use.
    pub rules: Vec<usize>,
    /// A C program that shows it.
    pub program: String,
}

/// What the runs of a compiler showed.
#[derive(Clone, Debug)]
pub struct Report {
    /// The counts and the findings. Coverage is what was intended: C cannot make a compiler choose a
    /// rule. A rule's failures are the failed tests that were meant to use it.
    pub tests: trial::Report,
    /// The faults, each with its finding at the same index.
    pub faults: Vec<Fault>,
    /// How many tests were not run: C cannot say them, or they would only stop a program again.
    pub left_out: usize,
}

impl Suite<'_> {
    pub(crate) fn report(
        &self,
        campaign: &Campaign,
        reference: Option<&Campaign>,
    ) -> Result<Report, Error> {
        let positions = campaign.judged.iter().filter_map(|&index| self.origins[index].position);
        let mut tests = self.tests.coverage_of(positions.unique());
        let failed = campaign.causes.iter().flat_map(|cause| &cause.failed);
        // Every share runs the controls, and the first one counts those that pass.
        let (share, shares) = self.tests.options().shard;
        let has_failed: HashSet<_> = failed.clone().collect();
        let counts = |index: &&usize| {
            share == 0 || self.origins[**index].position.is_some() || has_failed.contains(index)
        };
        tests.run = campaign.judged.iter().filter(counts).count() as u64;
        tests.failed = has_failed.len() as u64;
        let rules = |index: &usize| &self.origins[*index].rules;
        campaign.judged.iter().flat_map(rules).for_each(|&rule| tests.rules[rule].tests += 1);
        failed.flat_map(rules).for_each(|&rule| tests.rules[rule].failures += 1);

        let mut found = Vec::new();
        for cause in &campaign.causes {
            let doubt = reference
                .map(|other| other.judge.alone(&cause.shapes[0], true))
                .transpose()?
                .flatten();
            found.push(self.fault(
                cause,
                self.toolchain,
                doubt.map(|_| "the reference fails on it too"),
            ));
        }
        for other in reference.iter() {
            for cause in &other.causes {
                if campaign.judge.alone(&cause.shapes[0], true)?.is_none() {
                    found.push(self.fault(
                        cause,
                        other.judge.toolchain,
                        Some("this is the reference"),
                    ));
                }
            }
        }
        let faults;
        (faults, tests.findings) = found.into_iter().unzip();
        let waiting = campaign.waiting.len().max(reference.map_or(0, |other| other.waiting.len()));
        if waiting > 0 || tests.run == 0 {
            let message = match waiting {
                0 => "none of the tests can be written in this compiler's C".into(),
                _ => format!(
                    "{waiting} tests were not run: time ran out, or too many stopped their programs"
                ),
            };
            let is_sure = waiting > 0 || shares == 1;
            let findings = if is_sure { &mut tests.findings } else { &mut tests.unconfirmed };
            findings.push(Diagnostic::new(
                Severity::Undecided,
                "untested",
                self.spec.span,
                message,
            ));
        }
        Ok(Report {
            tests,
            faults,
            left_out: self.unsaid + self.cases.len() - campaign.judged.len(),
        })
    }

    /// `doubt` says why the compiler may not be to blame.
    fn fault(
        &self,
        cause: &Cause,
        toolchain: &Toolchain,
        doubt: Option<&str>,
    ) -> (Fault, Diagnostic) {
        let Cause { failure, failed, set_aside, .. } = cause;
        let uses = failed.iter().flat_map(|&index| &self.origins[index].rules).copied().counts();
        let uses = uses
            .into_iter()
            .sorted_by_key(|&(rule, count)| (std::cmp::Reverse(count), rule))
            .collect_vec();
        let rules = uses
            .iter()
            .filter(|(_, count)| *count == failed.len())
            .map(|(rule, _)| *rule)
            .collect_vec();
        let name = |rule: usize| &self.spec.rules[rule].name;
        let shared = match &rules[..] {
            [] if uses.is_empty() => "a comparison that must be false is true".into(),
            [] => {
                let most =
                    uses.iter().take(3).map(|&(rule, count)| format!("`{}` ({count})", name(rule)));
                format!("they share no rule; most were meant for {}", most.format(", "))
            }
            _ => format!(
                "meant for {}",
                rules.iter().map(|&rule| format!("`{}`", name(rule))).format(", ")
            ),
        };
        let what = match failure.symptom {
            Symptom::WrongValue => "gets a wrong value from",
            Symptom::ProgramCrash => "makes a program that crashes of",
            Symptom::ProgramHang => "makes a program that hangs of",
            Symptom::CompilerFailure => "crashes on, or refuses,",
            Symptom::CompilerHang => "hangs on",
        };
        let subject = match cause.is_shrunk {
            true => format!("`{}`", print::statement(&self.target, &cause.shapes[0])),
            false => format!("a file of {} lines", failure.program.lines().count()),
        };
        let message = format!("`{}` {what} {subject}", toolchain.compiler);
        let (severity, kind) =
            doubt.map_or((Severity::Error, "failed-test"), |_| (Severity::Undecided, "disputed"));
        let span = uses.first().map_or(self.spec.span, |&(rule, _)| self.spec.rules[rule].span);
        let mut finding = Diagnostic::new(severity, kind, span, message);
        finding.rule = rules.first().map(|&rule| name(rule).clone());
        let program = match failure.program.lines().count() {
            ..=MAX_SHOWN => failure.program.lines().map(|line| format!("\n  {line}")).join(""),
            lines => format!(" {lines} lines, which `-o DIR` keeps"),
        };
        let notes = [
            doubt.map(|doubt| format!("{doubt}, so the test may be at fault")),
            Some(format!("{}; {shared}", failing(failed.len() as u64))),
            (!set_aside.is_empty())
                .then(|| format!("{} more of its shape were not run", set_aside.len())),
            (!cause.is_shrunk).then(|| {
                "they are not shrunk: they fail only beside others, or came too late".into()
            }),
            Some(failure.detail.clone()).filter(|detail| !detail.is_empty()),
            Some(format!("the program, which should print only `@OK@`:{program}")),
        ];
        finding.notes.extend(notes.into_iter().flatten());
        let fault = Fault {
            symptom: failure.symptom,
            is_disputed: doubt.is_some(),
            count: failed.len(),
            rules,
            program: failure.program.to_string(),
        };
        (fault, finding)
    }
}

/// How a fault's finding says how many tests show it.
pub fn failing(tests: u64) -> String {
    format!("{tests} {} in this way", if tests == 1 { "test fails" } else { "tests fail" })
}
