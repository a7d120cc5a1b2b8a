//! What the command prints.

use super::generate::Array;
use super::measure::Measure;
use super::options::{Job, Layout};
use super::{Cause, Failure, explain, page, write};
use crate::report::Finding;
use crate::terminal::{count, percentage};
use crate::{json, output};
use cover::{Coverage, Problem, Setting};
use formats::Model;
use formats::table::{Table, looks_like_formula};
use indicatif::HumanCount;
use itertools::Itertools;
use serde_json::{Value, json};
use source::{Diagnostic, Severity, Sources};
use std::collections::HashSet;
use std::io;

/// The most findings at a time, and the most missing tuples, that are shown as text.
const MAX_SHOWN: usize = 100;

/// The most findings in JSON.
const MAX_IN_JSON: usize = 10_000;

/// The warnings so far. They are shown at once, since a long search may follow.
pub struct Warnings<'a> {
    sources: &'a Sources,
    list: Vec<Diagnostic>,
}

impl<'a> Warnings<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Warnings { sources, list: Vec::new() }
    }

    pub fn show(&mut self, warnings: Vec<Diagnostic>) {
        output::tell(&self.render(&warnings, output::wants_colour(&io::stderr())));
        self.list.extend(warnings);
    }

    fn render(&self, findings: &[Diagnostic], colour: bool) -> String {
        let shown = findings.iter().take(MAX_SHOWN).map(|it| it.render(self.sources, colour));
        shown.chain(not_shown(findings.len() as u64, "more finding")).collect()
    }

    /// These and `others`, for a report.
    pub fn with(&self, others: &[Diagnostic]) -> Vec<Finding> {
        let all = self.list.iter().chain(others).take(MAX_IN_JSON);
        all.map(|it| Finding::new(it, self.sources)).collect()
    }
}

fn not_shown(total: u64, noun: &str) -> Option<String> {
    let hidden = total.checked_sub(MAX_SHOWN as u64).filter(|&hidden| hidden > 0)?;
    Some(format!("not shown: {}; see `--json`\n", count(hidden, noun)))
}

/// The model as it was understood.
pub fn summary(model: &Model, problem: &Problem) -> String {
    let parameters = model.parameters.iter().map(|parameter| {
        let values = parameter.values.iter().map(|it| format!("{:?}", model.spell(it, 0)));
        format!("{}: {}\n", parameter.name, values.format(", "))
    });
    let groups = problem.groups.iter().map(|group| {
        let names = group.parameters.iter().map(|&at| &model.parameters[at].name);
        format!("{{ {} }} @ {}\n", names.format(", "), group.strength)
    });
    let constraints = count(model.constraints.len() as u64, "constraint");
    let totals = format!("{constraints}, {}\n", count(model.seeds.len() as u64, "seed row"));
    parameters.chain(groups).chain([totals]).collect()
}

/// Writes the rows, their statistics, or both.
pub fn array(
    job: &Job,
    model: &Model,
    strength: usize,
    array: &Array,
    warnings: &mut Warnings,
) -> Result<(), Failure> {
    let solution = &array.solution;
    let broken: HashSet<_> = solution.broken_seeds.iter().map(|it| it.seed).collect();
    let seeds = model.seeds.iter().enumerate().filter(|(index, _)| !broken.contains(index));
    let table = Table::new(model, &array.settled, &seeds.map(|(_, seed)| seed).collect_vec());
    let curve = job.wants_curve().then(|| cover::coverage_curve(&array.problem, &solution.rows));
    let curve = curve.transpose().map_err(|error| explain::failure(model, error))?;
    let shown = curve.as_deref().filter(|_| job.options.stats);
    let written = rows(job, model, strength, (array, &table, shown), warnings);
    written.and(page::array(job, strength, (array, &table, &curve.unwrap_or_default()), warnings))
}

fn rows(
    job: &Job,
    model: &Model,
    strength: usize,
    (array, table, curve): (&Array, &Table, Option<&[Coverage]>),
    warnings: &mut Warnings,
) -> Result<(), Failure> {
    let solution = &array.solution;
    if job.common.json {
        let object = json!({
            "parameters": table.header,
            "rows": table.rows,
            "strength": strength,
            "seed": job.seed,
            "method": job.options.method.name(),
            "tuples": solution.required,
            "covered": solution.required,
            "lower_bound": solution.lower_bound,
            "impossible_values": settings_json(model, &array.impossible),
            "findings": warnings.with(&[]),
        });
        return write(job.common, &json::text(with_curve(object, curve)));
    }
    let wants_statistics = job.options.stats || job.switches.wants_statistics;
    if !wants_statistics || job.common.output.is_some() {
        warnings.show(Vec::from_iter(layout_warning(model, job.layout)));
        let text = match job.layout {
            Layout::Table => table.tabbed(),
            Layout::Csv => table.csv(),
            Layout::PictJson => table.pict_json(),
        };
        write(job.common, &text)?;
    }
    if wants_statistics {
        output::print(&statistics(job, array, curve))
            .map_err(|it| Cause::Generation.refusal(it))?;
    }
    Ok(())
}

/// Says so if the layout cannot show some name as it is.
fn layout_warning(model: &Model, layout: Layout) -> Option<Diagnostic> {
    let (is_affected, message, hint): (fn(&str) -> bool, _, _) = match layout {
        Layout::Table => (
            |name| name.contains('\t'),
            "a tab in a name shifts the table's columns",
            "`--format csv` and `--json` keep it in its cell",
        ),
        Layout::Csv => (
            looks_like_formula,
            "names that a spreadsheet would run as formulas get an apostrophe in CSV",
            "`--format table` and `--json` leave them as they are",
        ),
        Layout::PictJson => return None,
    };
    let span = model.parameters.iter().find_map(|parameter| {
        let value = parameter.values.iter().find(|value| {
            (0..value.names.len()).any(|alias| is_affected(&model.spell(value, alias)))
        });
        is_affected(&parameter.name).then_some(parameter.span).or(value.map(|value| value.span))
    })?;
    Some(Diagnostic::new(Severity::Warning, "layout", span, message).note(hint))
}

/// The lines of PICT's `/s`, which scripts read, and then those of `--stats`.
fn statistics(job: &Job, array: &Array, curve: Option<&[Coverage]>) -> String {
    let (solution, seconds) = (&array.solution, job.start.elapsed().as_secs());
    let mut text = format!("Combinations:   {}\n", solution.required);
    if job.switches.is_approximate {
        text += &format!("Covered:        {} (100%)\n", solution.required);
    }
    text += &format!("Generated tests:{}\n", solution.rows.len());
    text += &format!(
        "Generation time:{}:{:02}:{:02}\n",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    );
    if let Some(curve) = curve {
        text += &format!("Lower bound:    {}\n\n", solution.lower_bound);
        text += &curve_text(curve, solution.required, !array.problem.weights.is_empty());
    }
    text
}

fn curve_text(curve: &[Coverage], required: u64, is_weighted: bool) -> String {
    let total_weight = curve.last().map_or(0.0, |last| last.weight);
    let line = |rows: &str, tuples: &str, share: &str, weight: &str| {
        let weight = if is_weighted { weight } else { "" };
        format!("{rows:>6} {tuples:>12} {share:>8} {weight:>8}").trim_end().to_owned() + "\n"
    };
    let points = curve.iter().zip(1usize..).map(|(point, rows)| {
        let share = percentage(point.tuples as f64, required as f64);
        line(
            &rows.to_string(),
            &point.tuples.to_string(),
            &share,
            &percentage(point.weight, total_weight),
        )
    });
    std::iter::once(line("Rows", "Tuples", "Coverage", "Weight")).chain(points).collect()
}

fn with_curve(mut object: Value, curve: Option<&[Coverage]>) -> Value {
    if let Some(curve) = curve {
        let point = |it: &Coverage| json!({ "tuples": it.tuples, "weight": it.weight });
        object["curve"] = curve.iter().map(point).collect();
    }
    object
}

fn settings_json(model: &Model, settings: &[Setting]) -> Value {
    let describe = |setting: &Setting| {
        let parameter = &model.parameters[setting.parameter];
        let value = model.spell(&parameter.values[setting.value], 0);
        json!({ "parameter": parameter.name, "value": value })
    };
    settings.iter().map(describe).collect()
}

/// What `--verify` found.
pub fn measure(
    job: &Job,
    model: &Model,
    strength: usize,
    measure: &Measure,
    warnings: &Warnings,
) -> String {
    let curve = measure.curve.as_deref().filter(|_| job.options.stats);
    if job.common.json {
        let object = json!({
            "passed": measure.passes(),
            "strength": strength,
            "row_count": measure.rows,
            "invalid_rows": measure.invalid,
            "partial_rows": measure.partial,
            "tuples": measure.required,
            "covered": measure.covered,
            "missing": measure.missing.iter().map(|tuple| settings_json(model, tuple)).collect_vec(),
            "findings": warnings.with(&measure.findings),
        });
        return json::text(with_curve(object, curve));
    }
    let mut text = warnings.render(&measure.findings, output::colours_results(job.common));
    text.extend(missing(model, measure).take(MAX_SHOWN).map(|tuple| format!("missing: {tuple}\n")));
    text.extend(not_shown(measure.required - measure.covered, "more missing tuple"));
    text.extend(curve.map(|curve| curve_text(curve, measure.required, false)));
    text + &verdict(strength, measure) + "\n"
}

/// The tuples that a suite lacks, in words.
pub fn missing(model: &Model, measure: &Measure) -> impl Iterator<Item = String> {
    let tuple =
        |tuple: &Vec<Setting>| tuple.iter().map(|&it| explain::setting(model, it)).join(", ");
    measure.missing.iter().map(tuple)
}

pub fn verdict(strength: usize, measure: &Measure) -> String {
    let remarks = [(measure.invalid, "invalid"), (measure.partial, "with open cells")];
    let remarks = remarks.iter().filter(|(rows, _)| *rows > 0);
    format!(
        "{}{}: {}{} of {} covered at strength {strength} ({})",
        count(measure.rows as u64, "row"),
        remarks.map(|(rows, remark)| format!(", {rows} {remark}")).join(""),
        if measure.is_underestimate { "at least " } else { "" },
        HumanCount(measure.covered),
        count(measure.required, "tuple"),
        percentage(measure.covered as f64, measure.required as f64),
    )
}
