//! The page of `cover`: how coverage grows row by row, the rows, and what a suite lacks.

use super::Finding;
use super::html::{self, Grade, Page, Section, number, scrolling};
use crate::terminal::{count, percentage};
use cover::Coverage;
use formats::table::Table;
use itertools::Itertools;
use maud::{Markup, html};

/// The most cells of an array, and the most missing tuples, that a page shows.
const MAX_CELLS: usize = 100_000;
const MAX_MISSING: usize = 1000;
/// About the most points that a curve is drawn through.
const MAX_POINTS: usize = 1000;
/// The percentages that the page names the rows for.
const MILESTONES: [u64; 5] = [50, 80, 90, 99, 100];

/// An array that was made, or a suite that was measured.
pub struct Array<'a> {
    pub model: &'a std::path::Path,
    pub passes: bool,
    pub verdict: String,
    pub facts: Vec<(&'static str, String)>,
    pub tuples: u64,
    pub curve: &'a [Coverage],
    pub is_weighted: bool,
    pub table: Option<&'a Table>,
    /// The first of the missing tuples, and how many there are.
    pub missing: (Vec<String>, u64),
    pub findings: Vec<Finding>,
}

impl Array<'_> {
    pub fn page(&self) -> String {
        let page = Page {
            command: "cover",
            input: &self.model.to_string_lossy(),
            grade: if self.passes { Grade::Passed } else { Grade::Failed },
            verdict: self.verdict.clone(),
            run: None,
        };
        let sections =
            [self.coverage(), html::findings(self.findings.iter()), self.missing(), self.rows()];
        page.render(html::facts(self.facts.clone()), sections)
    }

    fn coverage(&self) -> Option<Section> {
        let weight = self.curve.last()?.weight;
        let reached = MILESTONES.iter().filter_map(|&percent| {
            let wanted = (u128::from(self.tuples) * u128::from(percent)).div_ceil(100);
            let rows = self.curve.iter().position(|point| u128::from(point.tuples) >= wanted)? + 1;
            Some(format!("{percent}% after {}", count(rows as u64, "row")))
        });
        let reached = reached.collect_vec().join(", ");
        let tuples = self.points(|point| point.tuples as f64 / self.tuples.max(1) as f64);
        let (rows, step) = (self.curve.len(), tick(self.curve.len()));
        let body = html! {
            p.lead {
                "The share of the tuples that the first rows cover"
                @if reached.is_empty() { "." } @else { ": " (reached) "." }
                @if self.is_weighted { " The dashed line is the share of the weight." }
            }
            figure.curve {
                svg role="img" aria-label={ "The coverage curve. " (reached) } {
                    @for percent in (0..=100).step_by(25) {
                        @let y = format!("{}%", 100 - percent);
                        line x2="100%" y1=(y) y2=(y) {}
                        text x="-8" y=(y) dy="4" text-anchor="end" { (percent) "%" }
                    }
                    @for row in (0..=rows).step_by(step) {
                        @let x = format!("{:.2}%", 100.0 * row as f64 / rows as f64);
                        text x=(x) y="100%" dy="18" text-anchor="middle" { (number(row as u64)) }
                    }
                    text x="50%" y="100%" dy="36" text-anchor="middle" { "rows" }
                    svg viewBox={ "0 0 " (rows) " 100" } preserveAspectRatio="none" {
                        path d={ "M" (tuples) "V100z" } {}
                        polyline points=(tuples) {}
                        @if self.is_weighted && weight > 0.0 {
                            polyline.weight points=(self.points(|point| point.weight / weight)) {}
                        }
                    }
                }
            }
        };
        Some(Section { id: "coverage", title: "Coverage", count: None, body })
    }

    /// The curve of a `share`, with rows across and percent down.
    fn points(&self, share: impl Fn(&Coverage) -> f64) -> String {
        let (rows, step) = (self.curve.len(), self.curve.len().div_ceil(MAX_POINTS));
        let drawn = self.curve.iter().zip(1..).filter(|(_, row)| row % step == 0 || *row == rows);
        let points =
            drawn.map(|(point, row)| format!(" {row},{:.2}", 100.0 - 100.0 * share(point)));
        format!("0,100{}", points.format(""))
    }

    fn missing(&self) -> Option<Section> {
        let (listed, all) = &self.missing;
        let shown = &listed[..listed.len().min(MAX_MISSING)];
        let body = html! {
            (shortened(shown.len(), *all as usize))
            pre { (shown.join("\n")) }
        };
        (*all > 0).then_some(Section {
            id: "missing",
            title: "Missing tuples",
            count: Some(*all as usize),
            body,
        })
    }

    fn rows(&self) -> Option<Section> {
        let Table { header, rows } = self.table?;
        let shown = rows.len().min(MAX_CELLS.div_ceil(header.len().max(1)));
        let table: Markup = html! {
            table {
                thead { tr {
                    th.figure scope="col" { "Row" }
                    th.figure scope="col" { "Covered" }
                    @for name in header { th scope="col" { (name) } }
                } }
                tbody {
                    @for (index, (row, point)) in rows[..shown].iter().zip(self.curve).enumerate() {
                        tr {
                            th.figure.count scope="row" { (index + 1) }
                            td.figure.count { (percentage(point.tuples as f64, self.tuples as f64)) }
                            @for cell in row { td { (cell) } }
                        }
                    }
                }
            }
        };
        let body =
            html! { (shortened(shown, rows.len())) div.table.long { (scrolling("Rows", table)) } };
        Some(Section { id: "rows", title: "Rows", count: Some(rows.len()), body })
    }
}

fn shortened(shown: usize, all: usize) -> Markup {
    html! { @if shown < all { p.lead { "These are the first " (number(shown as u64)) "." } } }
}

/// A round distance between the marks of an axis that goes up to `most`.
fn tick(most: usize) -> usize {
    let round = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
    round.into_iter().find(|step| most / step <= 6).unwrap_or(most)
}
