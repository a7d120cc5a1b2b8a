//! Existing rows, to start an array with or to measure: PICT's table, CSV, JSON or CASA's array.

mod records;

pub(crate) use records::Record;

use crate::table::UNSETTLED;
use crate::text::{File, Findings, error, fold, inside};
use crate::{Model, Parameter};
use itertools::Itertools;
use source::{Diagnostic, FileId, Sources, Span};
use std::collections::HashMap;

/// The most rows times parameters in a suite.
pub const MAX_CELLS: usize = 1 << 24;

/// A value, under one of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Its index among its parameter's values.
    pub value: usize,
    /// The index of the name.
    pub alias: usize,
}

/// A row of a suite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// For each parameter of the model, its value if the row gives one.
    pub cells: Vec<Option<Cell>>,
    /// Where it is.
    pub span: Span,
}

impl Row {
    /// The cells, without their spelling.
    pub fn values(&self) -> Vec<Option<usize>> {
        self.cells.iter().map(|cell| cell.map(|cell| cell.value)).collect()
    }
}

/// What a suite is read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The model may have changed since: unknown values are left open, and so are results.
    Seeds,
    /// A row with an unknown value is an error, and is left out.
    Verification,
}

/// The rows of a file.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    /// The rows that can be used.
    pub rows: Vec<Row>,
    /// The number of rows that cannot.
    pub rejected: usize,
    /// What does not fit the model.
    pub findings: Vec<Diagnostic>,
}

/// Reads a suite for `model`. Columns are matched by name, in any order.
pub fn read(
    sources: &Sources,
    file: FileId,
    model: &Model,
    purpose: Purpose,
) -> Result<Suite, Diagnostic> {
    let file = File::new(sources, file);
    file.check_encoding(file.lines())?;
    let mut suite = resolve(model, records::read(file, model)?, purpose)?;
    if suite.rows.is_empty() && suite.findings.is_empty() {
        suite.findings.push(crate::text::warning("no-rows", file.start(), "the file has no rows"));
    }
    Ok(suite)
}

/// `text`, and then what it may have been before a spreadsheet or a CSV writer saved it.
fn readings(text: &str) -> impl Iterator<Item = String> {
    let text = text.trim();
    let unquoted = inside(text, '"', '"').map(|inner| inner.trim().replace("\"\"", "\""));
    let unguarded = text.strip_prefix('\'').map(|rest| rest.trim_start().to_owned());
    std::iter::once(text.to_owned()).chain(unquoted).chain(unguarded)
}

fn column(model: &Model, heading: &str) -> Option<usize> {
    readings(heading).find_map(|name| model.find(&name))
}

/// Finds the header, and looks up the cells below it.
pub(crate) fn resolve(
    model: &Model,
    mut records: Vec<Record>,
    purpose: Purpose,
) -> Result<Suite, Diagnostic> {
    let Some(first) = records.first() else { return Ok(Suite::default()) };
    if records.len().saturating_mul(model.parameters.len()) > MAX_CELLS {
        let message = format!("the suite has more than {MAX_CELLS} cells, open ones included");
        return Err(Diagnostic::limit(first.span, message));
    }
    let spellings = model.parameters.iter().map(|it| Spellings::new(model, it)).collect();
    let mut resolver = Resolver { model, purpose, spellings, findings: Findings::default() };
    let (columns, skipped) = resolver.columns(&records)?;
    let mut suite = Suite::default();
    for record in records.drain(skipped..) {
        match resolver.row(&record, &columns) {
            Some(row) if row.cells.iter().all(Option::is_none) => {}
            Some(row) => suite.rows.push(row),
            None => suite.rejected += 1,
        }
    }
    suite.findings = resolver.findings.warnings;
    suite.findings.extend(resolver.findings.errors.into_sorted());
    Ok(suite)
}

struct Resolver<'a> {
    model: &'a Model,
    purpose: Purpose,
    spellings: Vec<Spellings>,
    findings: Findings,
}

impl Resolver<'_> {
    /// The parameter of each column, and the number of records before the first row.
    fn columns(&mut self, records: &[Record]) -> Result<(Vec<Option<usize>>, usize), Diagnostic> {
        let (model, first) = (self.model, &records[0]);
        let is_value = |(text, known): (&String, &Spellings)| {
            known.find(model, text).is_some() || is_open(text)
        };
        let is_row = first.cells.len() == self.spellings.len()
            && first.cells.iter().zip(&self.spellings).all(is_value);
        // A value may be spelled like a parameter; only the names themselves, all of them, are a header.
        if is_row && !first.cells.iter().all(|cell| model.names().contains(&cell.trim())) {
            return Ok(((0..first.cells.len()).map(Some).collect(), 0));
        }
        let Some(index) = records::header(model, records) else {
            let error = error("no-header", first.span, "no line names a parameter of the model")
                .note(
                    "the first line holds the names, with tabs, commas or semicolons between them",
                );
            if self.purpose == Purpose::Verification {
                return Err(error);
            }
            self.findings.tolerate(error, "the rows are ignored");
            return Ok((Vec::new(), records.len()));
        };
        if let Some(title) = records[..index].iter().find(|it| !it.cells[0].starts_with('#')) {
            let error = error("no-header", title.span, "this line comes before the header");
            self.findings.tolerate(error, "the lines before the header are ignored");
        }
        let header = &records[index];
        let columns = header.cells.iter().map(|heading| column(model, heading)).collect_vec();
        if let Some(&repeated) = columns.iter().flatten().duplicates().next() {
            let name = &model.parameters[repeated].name;
            return Err(
                Diagnostic::duplicate(header.span, "column", name).note("remove one of the two")
            );
        }
        for (heading, column) in header.cells.iter().map(|it| it.trim()).zip(&columns) {
            if column.is_none() && !heading.is_empty() {
                let error = self.findings.unknown(header.span, "parameter", heading, model.names());
                self.findings.tolerate(error, "the column is ignored");
            }
        }
        Ok((columns, index + 1))
    }

    fn row(&mut self, record: &Record, columns: &[Option<usize>]) -> Option<Row> {
        let (model, span) = (self.model, record.span);
        let mut cells = vec![None; model.parameters.len()];
        let mut misfits = Vec::new();
        for (text, parameter) in record.cells.iter().zip(columns) {
            let Some(parameter) = *parameter else { continue };
            let declared = &model.parameters[parameter];
            if declared.is_result && self.purpose == Purpose::Seeds {
                continue;
            }
            cells[parameter] = self.spellings[parameter].find(model, text);
            // A negative test must not count as a positive one.
            let is_marked =
                |text: &str| model.negative_prefix.is_some_and(|prefix| text.starts_with(prefix));
            if self.purpose == Purpose::Verification && is_marked(text.trim()) {
                cells[parameter].take_if(|cell| {
                    !is_marked(&model.spell(&declared.values[cell.value], cell.alias))
                });
            }
            if cells[parameter].is_none() && !is_open(text) {
                let what = format!("`{}` value", declared.name);
                let names = declared.values.iter().map(|value| value.name());
                misfits.push(self.findings.unknown(span, &what, text.trim(), names));
            }
        }
        if record.cells.iter().skip(columns.len()).any(|text| !text.trim().is_empty()) {
            misfits.push(error("invalid-row", span, "the row has more cells than the header"));
        }
        for misfit in &misfits {
            match self.purpose {
                Purpose::Seeds => {
                    self.findings.tolerate(misfit.clone(), "the rest of the row is kept")
                }
                Purpose::Verification => self.findings.errors.push(misfit.clone()),
            }
        }
        (misfits.is_empty() || self.purpose == Purpose::Seeds).then_some(Row { cells, span })
    }
}

/// Whether a cell that names no value leaves it open, as ACTS's `*` does.
fn is_open(text: &str) -> bool {
    ["", "*", UNSETTLED].contains(&text.trim())
}

/// The ways to write a parameter's values. Of values that share one, the first has it.
pub(crate) struct Spellings {
    exact: HashMap<String, Cell>,
    /// Without the negative prefix, and without regard to case where the model has none.
    loose: HashMap<String, Cell>,
}

impl Spellings {
    pub fn new(model: &Model, parameter: &Parameter) -> Self {
        let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
        let aliases = (parameter.values.iter().enumerate())
            .flat_map(|(value, it)| (0..it.names.len()).map(move |alias| Cell { value, alias }));
        for cell in aliases.sorted_by_key(|cell| cell.alias) {
            let value = &parameter.values[cell.value];
            exact.entry(model.spell(value, cell.alias)).or_insert(cell);
            loose.entry(loosen(model, &value.names[cell.alias])).or_insert(cell);
        }
        Spellings { exact, loose }
    }

    pub fn find(&self, model: &Model, text: &str) -> Option<Cell> {
        let found = readings(text).find_map(|text| {
            let bare = model.negative_prefix.and_then(|it| text.strip_prefix(it)).unwrap_or(&text);
            self.exact.get(&text).or_else(|| self.loose.get(&loosen(model, bare.trim())))
        });
        found.copied()
    }
}

/// Undoes what spreadsheets do to text: they write `TRUE` for `true`, and `10.0` or `1E+01` for
/// `10`. Other zeros count, since version 1.10 is not 1.1.
fn loosen(model: &Model, name: &str) -> String {
    let is_truth = ["true", "false"].iter().any(|it| name.eq_ignore_ascii_case(it));
    let is_reformatted =
        name.contains("E+") || name.contains("E-") || name.trim_end_matches('0').ends_with('.');
    match name.parse::<f64>() {
        Ok(number) if is_reformatted => number.to_string(),
        _ => fold(name, model.is_case_sensitive && !is_truth),
    }
}
