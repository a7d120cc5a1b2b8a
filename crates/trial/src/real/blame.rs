//! What the real runs showed, and which rule each failure is laid to.

use super::bench::Job;
use crate::failure::failed_test;
use crate::{Report, Tests};
use itertools::Itertools;
use smallvec::SmallVec;
use source::{Diagnostic, Severity};
use spec::Rule;

/// How many tests were run for real.
#[derive(Clone, Copy, Debug, Default)]
pub struct RealRuns {
    /// Those that were run, or that the assembler refused.
    pub run: u64,
    /// Those of them that failed.
    pub failed: u64,
    /// Those left out: no values put their addresses in the driver's memory, their operands or
    /// results cannot be passed, a rule of theirs had failed already, or time ran out.
    pub left_out: u64,
}

pub(super) struct Failure {
    pub what: String,
    /// Its test, in words.
    pub about: String,
    pub job: Job,
}

pub(super) enum Outcome {
    Passed,
    Failed(Box<Failure>),
    /// It cannot be made a procedure that keeps to the driver's memory.
    Unplaced,
    /// Other tests had failed in a way that it would only repeat.
    GivenUp,
    Late,
}

pub(super) struct Run {
    /// The rules in it, the root's first.
    pub rules: SmallVec<[usize; 6]>,
    pub outcome: Outcome,
}

impl Tests<'_> {
    pub(super) fn report_real(&self, runs: &[Run], report: &mut Report) {
        let (spec, emulated) = (self.productions.spec, report.findings.len());
        let ran =
            runs.iter().filter(|run| matches!(run.outcome, Outcome::Passed | Outcome::Failed(_)));
        let failures = runs.iter().filter_map(|run| match &run.outcome {
            Outcome::Failed(failure) => Some((run, &**failure)),
            _ => None,
        });
        let (run, failed) = (ran.clone().count() as u64, failures.clone().count() as u64);
        let uses = ran.flat_map(|run| &run.rules).copied().counts();
        // The rule that fails the greatest share of its runs is the likeliest to be at fault.
        let in_failures = failures.clone().flat_map(|(run, _)| &run.rules).copied().counts();
        let doubt = |rule: &usize| (in_failures[rule] as u128 * (1 << 64)) / uses[rule] as u128;
        let suspect = |run: &Run| run.rules.iter().rev().copied().max_by_key(doubt).unwrap_or(0);
        let blamed = failures.map(|(run, failure)| (suspect(run), (run, failure))).into_group_map();
        for (rule, own) in blamed.iter().sorted_by_key(|(rule, _)| **rule) {
            report.rules[*rule].failures += own.len() as u64;
            report.rules[*rule].real_failures = own.len() as u64;
            report.findings.push(self.real_failure(&spec.rules[*rule], own[0], own.len()));
        }
        for (&rule, &count) in &uses {
            report.rules[rule].tests += count as u64;
            report.rules[rule].real_tests = count as u64;
        }

        let asked = runs.iter().flat_map(|run| &run.rules).copied().unique().sorted();
        let has_code = |rule: &Rule| {
            rule.instances.iter().flat_map(|each| &each.paths).any(|path| !path.lines.is_empty())
        };
        let missed = asked.filter(|rule| !uses.contains_key(rule)).map(|rule| &spec.rules[rule]);
        let is_late = runs.iter().any(|run| matches!(run.outcome, Outcome::Late));
        if is_late {
            let message = "time ran out before every test was run for real";
            report.findings.push(Diagnostic::new(
                Severity::Undecided,
                "untested",
                spec.span,
                message,
            ));
        } else if failed == 0 {
            let why = "none of its tests can be run for real";
            let is_whole = self.options.shard.1 == 1;
            let findings = if is_whole { &mut report.findings } else { &mut report.unconfirmed };
            findings.extend(
                missed.filter(|rule| has_code(rule)).map(|rule| rule.undecided("untested", why)),
            );
        }
        (report.run, report.failed) = (report.run + run, report.failed + failed);
        report.real_findings = report.findings.len() - emulated;
        report.real = Some(RealRuns { run, failed, left_out: runs.len() as u64 - run });
    }

    fn real_failure(
        &self,
        rule: &Rule,
        (run, failure): (&Run, &Failure),
        count: usize,
    ) -> Diagnostic {
        let Failure { what, about, job } = failure;
        let rules = run.rules.iter().map(|&rule| &self.productions.spec.rules[rule].name);
        let last = job.arguments.iter().rposition(|&argument| argument != 0).unwrap_or(0);
        let arguments = job.arguments[..=last].iter().map(|argument| format!("{argument:#x}"));
        let code = job.code.lines().map(|line| format!("\n  {}", line.replace('\t', "  ")));
        failed_test(rule, &format!("fails when run for real: {what}"))
            .note(format!("in {about}, by {}", rules.format(", ")))
            .note(format!(
                "as this procedure, given {}:{}",
                arguments.format(", "),
                code.format("")
            ))
            .note(crate::blamed(count as u64))
    }
}
