//! One word for how each rule fared in all the stages together.

use super::{Check, Entry, Rule};
use crate::report::finding::Severity;
use crate::report::html::Grade;
use itertools::Itertools;

pub struct Standing<'a> {
    pub rule: &'a Rule,
    pub grade: Grade,
    pub word: &'a str,
    /// The findings about it, gravest first.
    pub findings: Vec<&'a Entry>,
}

impl Check {
    pub(super) fn standings(&self) -> Vec<Standing<'_>> {
        let gravest_first =
            self.distinct().sorted_by_key(|it| std::cmp::Reverse(it.finding.severity));
        let mut by_rule = gravest_first.into_group_map_by(|entry| entry.finding.rule.as_ref());
        let standing = |rule| {
            let rule: &Rule = rule;
            let findings = by_rule.remove(&Some(&rule.name)).unwrap_or_default();
            let (grade, word) = self.grade(rule, &findings);
            Standing { rule, grade, word, findings }
        };
        self.rules.iter().map(standing).collect()
    }

    fn grade<'a>(&self, rule: &'a Rule, findings: &[&'a Entry]) -> (Grade, &'a str) {
        let gravest = findings.first().map(|it| (it.finding.severity, it.finding.kind.as_str()));
        let is_vacuous = findings.iter().any(|entry| entry.finding.kind == "vacuous");
        match (rule.verdict.as_deref(), gravest) {
            (Some("refuted"), _) => (Grade::Failed, "refuted"),
            (_, Some((Severity::Error, _))) => (Grade::Failed, "failed"),
            (_, Some((Severity::Undecided, kind))) => (Grade::Undecided, kind),
            _ if is_vacuous => (Grade::Remark, "vacuous"),
            // With `--cc`, a fault is laid to one of the rules that its tests were meant for.
            _ if rule.failures.is_some_and(|runs| runs > 0) => (Grade::Undecided, "suspect"),
            (Some("proved"), _) => (Grade::Passed, "proved"),
            (Some(verdict), _) => (Grade::Undecided, verdict),
            // Another shard proves it.
            (None, _) if self.obligations.is_some() => (Grade::Remark, "not judged"),
            (None, _) => match rule.tests {
                Some(0) => (Grade::Remark, "not run"),
                Some(_) => (Grade::Passed, "tested"),
                None => (Grade::Passed, "linted"),
            },
        }
    }
}
