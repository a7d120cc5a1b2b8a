//! An assessment as a page: what each method catches, and every mutant.

use super::criteria::criteria;
use super::report::{Mutant, Report};
use super::text::{self, Table};
use crate::report::html::{self, Grade, Page, Section, Tally, prose, scrolling};
use itertools::Itertools;
use maud::{Markup, html};

pub fn page(report: &Report) -> String {
    let tally = Tally::new(report.mutants.iter().map(standing));
    let mut summary = text::summary(report);
    let page = Page {
        command: &report.run.command,
        input: &report.run.input,
        grade: report.status().into(),
        verdict: summary.pop().unwrap_or_default(),
        run: Some(&report.run),
    };
    let section = |id, title, count, body| Some(Section { id, title, count, body });
    let mutants = report.mutants.iter().sorted_by_key(|mutant| standing(mutant).0);
    let mutants = tally.list("mutants", html! { @for each in mutants { (mutant(each)) } });
    let sections = [
        html::findings(report.findings.iter()),
        section("methods", "Methods", None, methods(report)),
        section("kinds", "Kinds", None, table("Kinds of mutant", &text::kinds(report), &[])),
        section("criteria", "Criteria", None, compared(report)),
        section("mutants", "Mutants", Some(report.mutants.len()), mutants),
    ];
    page.render(html! { (tally.bar()) p { @for line in &summary { (prose(line)) br; } } }, sections)
}

fn standing(mutant: &Mutant) -> (Grade, &'static str) {
    match (mutant.is_faulty(), mutant.caught_by_tests) {
        (true, _) if mutant.is(prove::Verdict::Proved) => (Grade::Failed, "unsound"),
        (true, true) => (Grade::Passed, "caught"),
        (true, false) => (Grade::Remark, "survivor"),
        _ if mutant.is_undecided() => (Grade::Undecided, "undecided"),
        _ => (Grade::Passed, "harmless"),
    }
}

fn mutant(mutant: &Mutant) -> Markup {
    let name = html! { code { (mutant.rule) } ": " (prose(&mutant.change)) };
    let aside = html! { (mutant.kind) " · " (mutant.verdict) " · " span title=(mutant.file) { "line " (mutant.line) } };
    html::row(standing(mutant), name, aside, None)
}

fn methods(report: &Report) -> Markup {
    let faulty = report.faulty().count().max(1);
    let shares =
        text::in_pairs(report).map(|it| report.caught(it.setting)[0] as f64 / faulty as f64);
    html! {
        p.lead { "Each bar is the share of the faulty mutants that the method catches by itself." }
        (table("Methods", &text::methods(report), &shares.collect_vec()))
        @for line in text::untried(report) { p.lead { (prose(&line)) } }
    }
}

/// The rows that have one of `shares` get a bar.
fn table<const N: usize>(label: &str, Table { heads, rows }: &Table<N>, shares: &[f64]) -> Markup {
    let table = html! {
        table {
            thead { tr {
                @for (column, head) in heads.iter().enumerate() { th.figure[column > 0] scope="col" { (head) } }
            } }
            tbody {
                @for (index, row) in rows.iter().enumerate() {
                    tr {
                        th scope="row" {
                            (row[0])
                            @if let Some(share) = shares.get(index) {
                                svg.share aria-hidden="true" {
                                    rect width={ (format!("{:.1}", 100.0 * share)) "%" } height="100%" {}
                                }
                            }
                        }
                        @for cell in &row[1..] { td.figure { (cell) } }
                    }
                }
            }
        }
    };
    html! { div.table { (scrolling(label, table)) } }
}

fn compared(report: &Report) -> Markup {
    let table = html! {
        table {
            thead { tr { @for head in ["Criterion", "Proving", "Testing"] { th scope="col" { (head) } } } }
            tbody {
                @for criterion in criteria(report) {
                    tr {
                        th scope="row" { (criterion.name) }
                        td { (prose(&criterion.proving)) }
                        td { (prose(&criterion.testing)) }
                    }
                }
            }
        }
    };
    html! { div.table { (scrolling("Criteria", table)) } }
}
