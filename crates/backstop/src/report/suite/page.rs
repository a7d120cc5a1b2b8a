//! The results as a page: the verdict, how each folder fared, and every test, gravest first.

use super::{Suite, Test, text, title};
use crate::report::Results;
use crate::report::html::{self, Grade, Page, Section, Tally, number, scrolling};
use crate::terminal::count;
use itertools::Itertools;
use maud::{Markup, html};
use std::collections::BTreeMap;
use suite::Verdict;

/// How many tests' logs the page holds. Those of the others are named.
const MAX_LOGS: usize = 300;

const NOT_RUN: (Grade, &str) = (Grade::Undecided, "not run");

pub fn page(suite: &Suite) -> String {
    let is_compile_only = suite.option_sets.iter().any(|totals| totals.set.compile_only);
    let standing = |test: &Test| match (test.result, test.expected_failure) {
        (Verdict::Pass, false) => {
            (Grade::Passed, if is_compile_only { "compiled" } else { "passed" })
        }
        (Verdict::Pass, true) => (Grade::Remark, "passed unexpectedly"),
        (_, true) => (Grade::Remark, "failed as expected"),
        (Verdict::Fail, _) => (Grade::Failed, "failed"),
        (Verdict::Timeout, _) => (Grade::Failed, "timed out"),
        (Verdict::CompileError, _) => (Grade::Failed, "did not compile"),
    };
    let tally =
        Tally::new(suite.tests.iter().map(standing).chain(suite.not_run.iter().map(|_| NOT_RUN)));
    let row = |standing, name: &str, options: &str, body| {
        html::row(standing, html! { code { (name) } }, html! { (options) }, body)
    };
    let tests = suite.tests.iter().sorted_by_key(|test| (standing(test).0, !test.warned));
    let rows = html! {
        @for test in &suite.not_run { (row(NOT_RUN, &test.name, &test.options, None)) }
        @for (place, test) in tests.enumerate() {
            (row(standing(test), &test.name, &test.options, details(test, place < MAX_LOGS)))
        }
    };
    let all = suite.tests.len() + suite.not_run.len();
    let tests =
        Section { id: "tests", title: "Tests", count: Some(all), body: tally.list("tests", rows) };
    let sets = suite.option_sets.iter().map(|it| (title(&it.set.options), text::outcome(it)));
    let page = Page {
        command: &suite.run.command,
        input: &suite.run.input,
        grade: suite.status().into(),
        verdict: verdict(suite, count(all as u64, "test")),
        run: Some(&suite.run),
    };
    page.render(html! { (tally.bar()) (html::facts(sets)) }, [folders(suite), Some(tests)])
}

fn verdict(suite: &Suite, all: String) -> String {
    match (suite.tests.iter().filter(|test| test.is_error()).count(), suite.not_run.len()) {
        (0, 0) => format!("ok: {all}"),
        (0, waiting) => format!("undecided: {} of {all} not run", number(waiting as u64)),
        (errors, _) => format!("failed: {} of {all}", number(errors as u64)),
    }
}

fn details(test: &Test, has_room: bool) -> Option<Markup> {
    let log = test.log.as_ref()?;
    Some(html! {
        p { (html::prose(test.reason.as_deref().unwrap_or("the compiler warned"))) }
        @if let Some(output) = test.output.as_ref().filter(|_| has_room) { pre { (output) } }
        p.again { span { "Log" } code { (log) } }
        @if let Some(command) = &test.command { (html::again(command)) }
    })
}

/// The folders that have errors, with how many under each option set.
fn folders(suite: &Suite) -> Option<Section> {
    let mut folders = BTreeMap::<_, BTreeMap<_, (u64, u64)>>::new();
    for test in &suite.tests {
        let first = test.name.split(' ').next().unwrap_or_default();
        let folder = first.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let (errors, all) = folders.entry(folder).or_default().entry(&test.options).or_default();
        (*errors, *all) = (*errors + u64::from(test.is_error()), *all + 1);
    }
    let has_several = folders.len() > 1;
    folders.retain(|_, sets| sets.values().any(|(errors, _)| *errors > 0));
    let sets = suite.option_sets.iter().map(|totals| &totals.set.options);
    let table = html! {
        table {
            thead { tr {
                th scope="col" { "Folder" }
                @for options in sets.clone() { th.figure scope="col" { (title(options)) } }
            } }
            tbody {
                @for (folder, counts) in &folders {
                    tr {
                        th scope="row" { code { (folder) } }
                        @for (errors, all) in sets.clone().map(|it| counts.get(it).copied().unwrap_or_default()) {
                            @let words = format!("{} of {}", number(errors), number(all));
                            td.figure { @if errors > 0 { (Grade::Failed.badge(&words)) } @else { (words) } }
                        }
                    }
                }
            }
        }
    };
    let body = html! { div.table { (scrolling("Failures by folder", table)) } };
    let section =
        Section { id: "folders", title: "Failing folders", count: Some(folders.len()), body };
    (has_several && !folders.is_empty()).then_some(section)
}
