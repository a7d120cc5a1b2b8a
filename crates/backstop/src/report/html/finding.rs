//! A finding on a page: its message, its places in the source, and its notes.

use super::{Grade, Section, again, number, prose, scrolling};
use crate::report::finding::{Finding, Place, Severity};
use itertools::Itertools;
use maud::{Markup, html};
use std::collections::BTreeMap;
use std::ops::Range;

/// How many findings are open from the start.
const OPEN: usize = 3;
/// More warnings than this are folded into one line, after the other findings.
const MAX_WARNINGS: usize = 10;

/// The section of these findings, unless there are none.
pub fn findings<'a>(all: impl Iterator<Item = &'a Finding>) -> Option<Section> {
    section_of_findings(all.map(|each| (each, finding(each, None))))
}

/// The same, of findings that come with what to show of each. The N-th is `#finding-N`, from 0.
pub fn section_of_findings<'a>(
    all: impl Iterator<Item = (&'a Finding, Markup)>,
) -> Option<Section> {
    let all = all.enumerate().sorted_by_key(|(_, (it, _))| std::cmp::Reverse(it.severity));
    let (count, all) = (all.len(), all.collect_vec());
    let warnings = all.iter().filter(|(_, (it, _))| it.severity == Severity::Warning).count();
    let (listed, folded) =
        all.split_at(if warnings > MAX_WARNINGS { count - warnings } else { count });
    let list = |findings: &[(usize, (&Finding, Markup))], open: usize| {
        html! {
            ul.rows.findings {
                @for (place, (index, (finding, body))) in findings.iter().enumerate() {
                    li {
                        details id={ "finding-" (index) } open[place < open] {
                            summary.line { (summary(finding)) }
                            div.body { (body) }
                        }
                    }
                }
            }
        }
    };
    let body = html! {
        @if !listed.is_empty() { (list(listed, OPEN)) }
        @if !folded.is_empty() {
            details.folded open[listed.is_empty()] {
                summary { (number(warnings as u64)) " warnings" }
                (list(folded, 0))
            }
        }
    };
    (count > 0).then_some(Section { id: "findings", title: "Findings", count: Some(count), body })
}

/// A finding in one line.
pub fn summary(finding: &Finding) -> Markup {
    let (grade, word) = match finding.severity {
        Severity::Error => (Grade::Failed, "error"),
        Severity::Undecided => (Grade::Undecided, "undecided"),
        Severity::Warning => (Grade::Remark, "warning"),
    };
    html! {
        (grade.badge(word)) " "
        span.name { (prose(&finding.message)) } " "
        span.aside { (finding.kind) }
    }
}

/// The rest of a finding. Any `evidence` takes the place of its notes, which tell the same.
pub fn finding(finding: &Finding, evidence: Option<Markup>) -> Markup {
    html! {
        @for (file, places) in &finding.places.iter().chunk_by(|place| &place.file) {
            (marked(file, &places.collect_vec()))
        }
        @match evidence {
            Some(evidence) => (evidence),
            None => @for note in &finding.notes {
                @if note.contains('\n') { pre { (note) } } @else { p { (prose(note)) } }
            },
        }
        @if let Some(command) = &finding.command { (again(command)) }
    }
}

/// A line of a file.
#[derive(Default)]
struct Line<'a> {
    text: &'a str,
    /// The characters to underline.
    marks: Vec<Range<usize>>,
    /// Each with the character that it stands under.
    labels: Vec<(usize, &'a str)>,
}

/// `text`, which starts on the line `first` of `file`.
pub fn quoted(file: &str, first: usize, text: &str) -> Markup {
    listing(
        file,
        first,
        numbered(first, text).map(|(at, text)| (at, Line { text, ..Line::default() })).collect(),
    )
}

fn numbered(first: usize, text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split('\n').enumerate().map(move |(index, line)| (first.saturating_add(index), line))
}

/// The lines of `places`, which are in `file`, with those underlined.
fn marked(file: &str, places: &[&Place]) -> Markup {
    let mut lines = BTreeMap::<_, Line>::new();
    for place in places {
        for (number, text) in numbered(place.line, place.source.as_deref().unwrap_or("…")) {
            let line = lines.entry(number).or_insert(Line { text, ..Line::default() });
            let indent = text.chars().take_while(|it| it.is_whitespace()).count();
            let start = if number == place.line { place.column.saturating_sub(1) } else { indent };
            let is_last = number >= place.end_line || place.source.is_none();
            line.marks
                .push(start..if is_last { place.end_column.saturating_sub(1) } else { usize::MAX });
            line.labels.extend(
                Some((start, &*place.label)).filter(|(_, label)| is_last && !label.is_empty()),
            );
        }
    }
    listing(file, places[0].line, lines)
}

fn listing(file: &str, first: usize, lines: BTreeMap<usize, Line>) -> Markup {
    let follows_gap =
        |number: usize| lines.range(..number).next_back().is_some_and(|(at, _)| at + 1 < number);
    let table = html! {
        table {
            @for (&number, line) in &lines {
                tr.gap[follows_gap(number)] {
                    th scope="row" { (number) }
                    td {
                        (underlined(line))
                        @for &(column, label) in &line.labels {
                            @let before = line.text.chars().take(column);
                            @let indent: String = before.map(|it| if it == '\t' { it } else { ' ' }).collect();
                            div { (indent) span.label { (prose(label)) } }
                        }
                    }
                }
            }
        }
    };
    html! { figure.source { figcaption { (file) ":" (first) } (scrolling("Source", table)) } }
}

fn underlined(line: &Line) -> Markup {
    let is_marked = |index: &usize| line.marks.iter().any(|mark| mark.contains(index));
    let runs = line.text.chars().enumerate().chunk_by(|(index, _)| is_marked(index));
    html! {
        @for (is_marked, run) in &runs {
            @let text: String = run.map(|(_, character)| character).collect();
            @if is_marked { mark { (text) } } @else { (text) }
        }
    }
}
