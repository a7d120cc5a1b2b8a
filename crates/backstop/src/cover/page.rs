//! `--html`: what goes on the page of an array, or of a suite that was measured.

use super::generate::Array;
use super::measure::Measure;
use super::options::Job;
use super::report::{self, Warnings};
use super::{Cause, Failure};
use crate::output;
use crate::report::cover::Array as Page;
use crate::terminal::count;
use cover::Coverage;
use formats::Model;
use formats::table::Table;

pub fn array(
    job: &Job,
    strength: usize,
    (Array { problem, solution, .. }, table, curve): (&Array, &Table, &[Coverage]),
    warnings: &Warnings,
) -> Result<(), Failure> {
    let [rows, least] =
        [table.rows.len(), solution.lower_bound].map(|rows| count(rows as u64, "row"));
    write(job, || Page {
        model: job.model,
        passes: true,
        verdict: format!("{} covered by {rows}", count(solution.required, "tuple")),
        facts: vec![
            ("parameters", table.header.len().to_string()),
            ("strength", strength.to_string()),
            ("lower bound", least),
            ("method", format!("{}, with the seed {}", job.options.method.name(), job.seed)),
        ],
        tuples: solution.required,
        curve,
        is_weighted: !problem.weights.is_empty(),
        table: Some(table),
        missing: (Vec::new(), 0),
        findings: warnings.with(&[]),
    })
}

pub fn measure(
    job: &Job,
    model: &Model,
    strength: usize,
    measure: &Measure,
    warnings: &Warnings,
) -> Result<(), Failure> {
    let suite = job.options.verify.iter().map(|path| ("suite", path.display().to_string()));
    let verdict = match (measure.required - measure.covered, measure.invalid) {
        (0, 0) => "ok: every tuple is covered".to_owned(),
        (0, invalid) => format!("failed: {}", count(invalid as u64, "invalid row")),
        (missing, _) => format!("failed: {}", count(missing, "missing tuple")),
    };
    write(job, || Page {
        model: job.model,
        passes: measure.passes(),
        verdict,
        facts: suite.chain([("coverage", report::verdict(strength, measure))]).collect(),
        tuples: measure.required,
        curve: measure.curve.as_deref().unwrap_or_default(),
        is_weighted: false,
        table: None,
        missing: (report::missing(model, measure).collect(), measure.required - measure.covered),
        findings: warnings.with(&measure.findings),
    })
}

fn write<'a>(job: &Job, page: impl FnOnce() -> Page<'a>) -> Result<(), Failure> {
    let Some(path) = &job.options.html else { return Ok(()) };
    output::write_file(path, &page().page()).map_err(|refusal| Cause::Generation.refusal(refusal))
}
