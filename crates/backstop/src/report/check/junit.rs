//! The results as JUnit cases: one for each rule, and those about the whole specification.

use super::standing::Standing;
use super::{Check, text};
use crate::report::Finding;
use crate::report::finding::Severity;
use crate::report::html::Grade;
use crate::report::junit::{self, Case, Fault};
use std::collections::HashSet;

pub fn report(check: &Check) -> String {
    let rules = check.standings().into_iter().map(rule).collect();
    let groups = [("rules".to_owned(), rules), ("specification".to_owned(), whole(check))];
    let groups = groups.into_iter().filter(|(_, cases): &(_, Vec<_>)| !cases.is_empty());
    junit::report(&format!("backstop {}", check.run.command), groups)
}

fn rule(Standing { rule, grade, word, findings }: Standing) -> Case {
    let message = findings.first().map(|entry| entry.finding.message.clone());
    let fault = (grade != Grade::Passed).then(|| Fault {
        is_excused: grade != Grade::Failed,
        kind: word.to_owned(),
        message: message.unwrap_or_else(|| format!("`{}` is {word}", rule.name)),
        details: findings.iter().map(|entry| entry.finding.text()).collect(),
    });
    let place = Some((rule.file.clone(), rule.line));
    Case { name: rule.name.clone(), class: rule.file.clone(), time: None, place, fault }
}

/// Completeness, and each error or open question that is about none of the rules listed.
fn whole(check: &Check) -> Vec<Case> {
    let class = &check.run.input;
    let completeness = check.lint.as_ref().map(|lint| Case {
        name: "completeness".to_owned(),
        class: class.clone(),
        // A gap that is an error is a case of its own.
        fault: (lint.complete != Some(true)).then(|| Fault {
            is_excused: true,
            kind: "completeness".to_owned(),
            message: text::completeness(lint).to_owned(),
            details: String::new(),
        }),
        ..Case::default()
    });
    let listed: HashSet<_> = check.rules.iter().map(|rule| &rule.name).collect();
    let is_apart = |finding: &&Finding| {
        finding.severity > Severity::Warning
            && finding.rule.as_ref().is_none_or(|name| !listed.contains(name))
    };
    let findings = check.distinct().map(|entry| &entry.finding).filter(is_apart);
    completeness.into_iter().chain(findings.map(|finding| Case::of(finding, class))).collect()
}
