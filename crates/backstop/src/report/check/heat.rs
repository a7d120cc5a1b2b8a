//! A heat map of how often each two rules met in a statement, and a table of those that failed.

use super::Detail;
use crate::report::html::{Section, number, scrolling};
use itertools::Itertools;
use maud::{Markup, html};
use std::collections::{HashMap, HashSet};

/// The least number of statements in each shade, with its words.
const BANDS: [(u64, &str); 5] =
    [(1, "1–3"), (4, "4–15"), (16, "16–63"), (64, "64–255"), (256, "256 or more")];
const FAILED: &str = "a failure is blamed on the row's rule";

/// In pixels: the least and the greatest side of a cell, the side that a small map grows to, and
/// the width of a character.
const CELL: [usize; 2] = [14, 32];
const SIDE: usize = 480;
const CHARACTER: usize = 7;
/// Longer names are cut short beside the map.
const MAX_LABEL: usize = 28;
/// With more rules than this, the map is first shown small, without names.
const MAX_LABELLED: usize = 48;
/// How many of a rule's partners the table names.
const PARTNERS: usize = 3;

struct Cell {
    row: usize,
    column: usize,
    statements: u64,
    failed: u64,
}

pub fn section(Detail { names, pairs, .. }: &Detail) -> Option<Section> {
    let met = pairs.iter().map(|pair| pair.0).filter(|&rule| rule < names.len());
    let met = met.sorted().dedup().collect_vec();
    let places: HashMap<_, _> = met.iter().copied().zip(0..).collect();
    let cell = |&(first, second, statements, failed): &(usize, usize, u64, u64)| {
        Some(Cell { row: *places.get(&first)?, column: *places.get(&second)?, statements, failed })
    };
    let cells = pairs.iter().filter_map(cell).collect_vec();
    let labels = met.iter().map(|&rule| names[rule].as_str()).collect_vec();
    let count = cells.iter().filter(|cell| cell.row < cell.column).count();
    let body = html! {
        p.lead {
            "Each cell counts the statements run that have both rules. The rules are in the order of \
             the specification, down and across."
            @if met.len() < names.len() {
                " Left out are those in no statement: " (number((names.len() - met.len()) as u64)) "."
            }
        }
        (figure(&labels, &cells))
        (failures(&labels, &cells))
    };
    (!cells.is_empty()).then_some(Section { id: "pairs", title: "Pairs", count: Some(count), body })
}

fn figure(names: &[&str], cells: &[Cell]) -> Markup {
    let (size, is_large) = (names.len(), names.len() > MAX_LABELLED);
    let cell = (SIDE / size.max(1)).clamp(CELL[0], CELL[1]);
    let cut = |name: &str| match name.char_indices().nth(MAX_LABEL) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    };
    let longest = names.iter().map(|name| cut(name).chars().count()).max().unwrap_or(0);
    let (margin, blamed) =
        (longest * CHARACTER + cell, cells.iter().filter(|cell| cell.failed > 0));
    let blamed: HashSet<_> = blamed.map(|cell| cell.row).collect();
    let side = margin + size * cell + cell;
    let map = html! {
        svg.map role="img" aria-label="Heat map of the pairs of rules" width=(side) height=(side) {
            @for (index, name) in names.iter().enumerate() {
                @let along = margin + index * cell + cell / 2 + 4;
                text.row.failed[blamed.contains(&index)] x=(margin - 4) y=(along) {
                    title { (name) } (cut(name))
                }
                text transform={ "translate(" (along) " " (margin - 4) ") rotate(-90)" } { (cut(name)) }
            }
            g transform={ "translate(" (margin) " " (margin) ") scale(" (cell) ")" } { (grid(size, cells)) }
        }
    };
    let overview = html! {
        svg.overview role="img" aria-label="Heat map of the pairs of rules" viewBox={ "0 0 " (size) " " (size) } {
            (grid(size, cells))
        }
    };
    let swatch = |class: &str| html! { rect class=(class) width="1" height="1" {} };
    let key = |swatch: Markup, words: &str| html! { li { svg viewBox="0 0 1 1" aria-hidden="true" { (swatch) } (words) } };
    html! {
        figure.heat {
            ul.key {
                (key(swatch("none"), "none"))
                @for (band, (_, words)) in BANDS.iter().enumerate() { (key(swatch(&format!("band-{band}")), words)) }
                (key(html! { (swatch("hot")) path.cross d=(cross(0, 0)) {} }, FAILED))
            }
            @if is_large { input #names type="checkbox"; label for="names" { " Enlarge, with names" } }
            (scrolling("Heat map", html! { @if is_large { (overview) } (map) }))
            p.readout hidden { "Point at a cell to name its rules." }
        }
    }
}

/// The cells, each one unit wide. There is one path for each shade, however many rules there are.
fn grid(size: usize, cells: &[Cell]) -> Markup {
    let band = |cell: &Cell| BANDS.iter().rposition(|(least, _)| cell.statements >= *least);
    let shade = |wanted| cells.iter().filter(move |cell| band(cell) == Some(wanted));
    let failed = || cells.iter().filter(|cell| cell.failed > 0);
    html! {
        g.cells {
            rect.none width=(size) height=(size) data-band="no statement" {}
            @for (band, (_, words)) in BANDS.iter().enumerate() {
                path class={ "band-" (band) } d=(outline(shade(band))) data-band={ (words) " statements" } {}
            }
            path.hot d=(outline(failed())) data-band=(FAILED) {}
            path.cross d=(failed().map(|cell| cross(cell.row, cell.column)).join("")) {}
        }
    }
}

/// A path around `cells`, with one rectangle for those that stand side by side.
fn outline<'a>(cells: impl Iterator<Item = &'a Cell>) -> String {
    let runs = cells.map(|cell| (cell.row, cell.column, 1)).coalesce(|run, next| {
        let is_next = (run.0, run.1 + run.2) == (next.0, next.1);
        if is_next { Ok((run.0, run.1, run.2 + 1)) } else { Err((run, next)) }
    });
    runs.map(|(row, column, width)| format!("M{column} {row}h{width}v1h-{width}z")).collect()
}

fn cross(row: usize, column: usize) -> String {
    format!("M{column}.25 {row}.25l.5.5m0-.5l-.5.5")
}

/// For each rule that is blamed, the rules beside which it fails the greatest share of statements.
fn failures(names: &[&str], cells: &[Cell]) -> Markup {
    let rows = cells.iter().filter(|cell| cell.failed > 0).chunk_by(|cell| cell.row);
    let share = |cell: &Cell| html! { (number(cell.failed)) " of " (number(cell.statements)) };
    // A pair that met only once or twice says little.
    let weight = |cell: &Cell| cell.failed as f64 / (cell.statements as f64 + 2.0);
    let rows = html! {
        @for (row, cells) in &rows {
            @let (own, others): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.column == row);
            @let worst = others.into_iter().sorted_by(|a, b| weight(b).total_cmp(&weight(a)));
            tr {
                th scope="row" { code { (names[row]) } }
                td.figure { @for cell in own { (share(cell)) } }
                td {
                    @for cell in worst.take(PARTNERS) {
                        span.partner { code { (names[cell.column]) } " " span.count { (share(cell)) } } " "
                    }
                }
            }
        }
    };
    let table = html! {
        table {
            thead { tr {
                th scope="col" { "Rule" }
                th.figure scope="col" { "Statements failed" }
                th scope="col" { "Most often beside" }
            } }
            tbody { (rows) }
        }
    };
    html! {
        @if !rows.0.is_empty() {
            h3 { "Where the failures are" }
            div.table { (scrolling("Failing pairs", table)) }
        }
    }
}
