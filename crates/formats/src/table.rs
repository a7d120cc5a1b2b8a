//! Rows as text.

use crate::suite::{Row, Spellings};
use crate::{Model, Number};
use itertools::Itertools;
use serde_json::json;
use std::borrow::Cow;
use std::collections::HashSet;

/// What stands for a result that the constraints do not settle.
pub const UNSETTLED: &str = "?";

/// An array with its values spelled out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// The parameters' names.
    pub header: Vec<String>,
    /// The rows.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// Spells `rows`, in which a result may be open. A value's names take turns, except that the
    /// first rows keep the names that they have in `seeds`.
    pub fn new(model: &Model, rows: &[Vec<Option<usize>>], seeds: &[&Row]) -> Self {
        let mut turns = model.parameters.iter().map(|it| vec![0; it.values.len()]).collect_vec();
        let spellings = model.parameters.iter().map(|it| Spellings::new(model, it)).collect_vec();
        let mut spell = |row: usize, parameter: usize, value: Option<usize>| {
            let Some(index) = value else { return UNSETTLED.to_owned() };
            let value = &model.parameters[parameter].values[index];
            let given = seeds.get(row).and_then(|seed| seed.cells[parameter]);
            // An alias that would be read back as another value is passed over.
            let is_own = |&alias: &usize| {
                let meant = spellings[parameter].find(model, &model.spell(value, alias));
                meant.is_some_and(|cell| cell.value == index)
            };
            let mut in_turn =
                (turns[parameter][index]..value.names.len()).chain(0..value.names.len());
            let alias = given.map(|cell| cell.alias).or_else(|| in_turn.find(is_own)).unwrap_or(0);
            turns[parameter][index] = alias + 1;
            model.spell(value, alias)
        };
        let rows = rows.iter().enumerate().map(|(row, values)| {
            values.iter().enumerate().map(|(column, &value)| spell(row, column, value)).collect()
        });
        Table { header: model.names().map(str::to_owned).collect(), rows: rows.collect() }
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }

    /// PICT's table: tabs between cells, and no quoting.
    pub fn tabbed(&self) -> String {
        self.lines().map(|cells| cells.join("\t") + "\n").collect()
    }

    /// CSV, with an apostrophe before each cell that [`looks_like_formula`].
    pub fn csv(&self) -> String {
        let marked = self.lines().flatten().filter(|cell| cell.starts_with('\''));
        let marked: HashSet<_> = marked.map(|cell| cell.to_lowercase()).collect();
        // Beside a name `'=1`, the name `=1` must not be read back as that one.
        let guard = |cell: &String| {
            let mut spaced = (0..).map(|spaces| format!("'{:spaces$}{cell}", ""));
            spaced.find(|it| !marked.contains(&it.to_lowercase())).unwrap_or_default()
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for cells in self.lines() {
            let guarded = cells.iter().map(|cell| match looks_like_formula(cell) {
                true => Cow::Owned(guard(cell).into_bytes()),
                false => Cow::Borrowed(cell.as_bytes()),
            });
            writer.write_record(guarded).expect("the rows are equally long, and go to memory");
        }
        let bytes = writer.into_inner().expect("memory takes every byte");
        String::from_utf8(bytes).expect("the cells are text")
    }

    /// PICT's JSON: a list of rows, each a list of `{"key": …, "value": …}`.
    pub fn pict_json(&self) -> String {
        let row = |row: &Vec<String>| {
            let cells = self.header.iter().zip(row);
            cells.map(|(key, value)| json!({ "key": key, "value": value })).collect_vec()
        };
        format!("{:#}\n", json!(self.rows.iter().map(row).collect_vec()))
    }
}

/// Whether a spreadsheet would run `cell` instead of showing it.
pub fn looks_like_formula(cell: &str) -> bool {
    let is_decimal =
        || cell.bytes().all(|it| b"0123456789+-.eE".contains(&it)) && Number::parse(cell).is_some();
    // In East Asian locales, spreadsheets take the full-width signs too.
    let rest = cell.trim_start().strip_prefix(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    rest.is_some_and(|rest| !rest.is_empty()) && !is_decimal()
}
