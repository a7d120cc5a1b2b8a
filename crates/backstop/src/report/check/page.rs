//! The results as a page: the verdict, the findings with their evidence, the rules and their pairs.

use super::evidence::Counterexample;
use super::standing::Standing;
use super::{Check, Entry, heat, text, tree};
use crate::report::Results;
use crate::report::html::{self, Grade, Page, Section, Tally, prose, scrolling};
use crate::terminal::count;
use itertools::Itertools;
use maud::{Markup, html};
use std::collections::HashMap;

pub fn page(check: &Check) -> String {
    let standings = check.standings();
    let tally = Tally::new(standings.iter().map(|standing| (standing.grade, standing.word)));
    let facts = [("machine", check.machine.clone())].into_iter().chain(text::stages(check));
    let page = Page {
        command: &check.run.command,
        input: &check.run.input,
        grade: check.status().into(),
        verdict: text::verdict(check),
        run: Some(&check.run),
    };
    let shown =
        check.distinct().sorted_by_key(|entry| entry.counterexample.is_none()).collect_vec();
    let numbers: HashMap<_, _> = shown.iter().copied().map(std::ptr::from_ref).zip(0..).collect();
    let rows = html! { @for standing in &standings { (rule(standing, &numbers)) } };
    let rules = Section {
        id: "rules",
        title: "Rules",
        count: Some(standings.len()),
        body: tally.list("rules", rows),
    };
    let pairs = check.detail.as_ref().and_then(heat::section);
    page.render(
        html! { (tally.bar()) (html::facts(facts)) },
        [findings(check, &shown), Some(rules), pairs],
    )
}

fn findings(check: &Check, shown: &[&Entry]) -> Option<Section> {
    let with_trees = check.findings.iter().filter(|entry| entry.tree.is_some());
    let failed_tests: HashMap<_, _> =
        with_trees.map(|entry| (&entry.finding.rule, entry)).collect();
    let body = |entry: &Entry| {
        let refutes = entry.finding.kind == "wrong-rule";
        let test =
            failed_tests.get(&entry.finding.rule).filter(|_| refutes).copied().unwrap_or(entry);
        let evidence = html! {
            @if let Some(counterexample) = &entry.counterexample {
                h3 { "Counterexample" }
                (trace(counterexample))
            }
            @if let Some(tree) = &test.tree {
                h3 { "Smallest failing test" }
                (tree::figure(tree))
                @if let Some(runs) = test.runs { p { (trial::blamed(runs)) "." } }
            }
        };
        html::finding(&entry.finding, Some(evidence).filter(|it| !it.0.is_empty()))
    };
    html::section_of_findings(shown.iter().map(|entry| (&entry.finding, body(entry))))
}

/// The inputs, each instruction with what it wrote, and what came of it.
fn trace(Counterexample { given, code, outcome }: &Counterexample) -> Markup {
    let table = html! {
        table {
            @if !given.is_empty() {
                tbody { tr {
                    th scope="row" { "given" }
                    td colspan="2" { @for line in given { div { (prose(line)) } } }
                } }
            }
            @if !code.is_empty() {
                tbody {
                    @for (index, instruction) in code.iter().enumerate() {
                        tr.failed[instruction.at_fault] {
                            th scope="row" { "step " (index + 1) }
                            td.instruction { (instruction.text) }
                            td.writes {
                                (instruction.writes.join(", "))
                                @if instruction.at_fault { " " b { "✕ goes wrong here" } }
                            }
                        }
                    }
                }
            }
            tbody {
                @for (word, text) in outcome {
                    @let grade = if word == "expected" { Grade::Passed } else { Grade::Failed };
                    tr.(grade.class()) { th scope="row" { (word) } td colspan="2" { (prose(text)) } }
                }
            }
        }
    };
    html! { div.trace { (scrolling("Counterexample", table)) } }
}

/// `numbers` has the number that each finding can be linked to by.
fn rule(standing: &Standing, numbers: &HashMap<*const Entry, usize>) -> Markup {
    let Standing { rule, grade, word, findings } = standing;
    let runs = rule.tests.map(|runs| match rule.failures {
        Some(failed @ 1..) => format!("{} of {} failed", html::number(failed), count(runs, "run")),
        _ => count(runs, "run"),
    });
    let warnings = findings.iter().map(|entry| &entry.finding.kind);
    let warnings = warnings.filter(|_| *grade == Grade::Passed).unique().cloned();
    let aside = warnings.chain(runs).join(" · ");
    let body = html! {
        (html::quoted(&rule.file, rule.line, &rule.source))
        @for &entry in findings {
            a.line href={ "#finding-" (numbers[&std::ptr::from_ref(entry)]) } { (html::summary(&entry.finding)) }
        }
    };
    html::row((*grade, word), html! { code { (rule.name) } }, html! { (aside) }, Some(body))
}
