//! Running the engine, where the user can watch and interrupt it.

use super::options::Job;
use super::{Failure, explain, submodels};
use crate::progress::with_status;
use crate::terminal::count;
use cover::{Error, Formula, Problem, Progress, Setting, Settings, Solution};
use formats::Model;
use itertools::Itertools;
use std::collections::HashSet;

/// A problem and its solution.
pub struct Array {
    pub problem: Problem,
    pub solution: Solution,
    /// The rows, without the results that the constraints leave open.
    pub settled: Vec<Vec<Option<usize>>>,
    /// The values that no valid row has.
    pub impossible: Vec<Setting>,
}

pub fn array(
    job: &Job,
    model: &Model,
    problem: Problem,
    strength: usize,
) -> Result<Array, Failure> {
    let results = model.parameters.iter().positions(|parameter| parameter.is_result).collect_vec();
    let fail = |error| explain::failure(model, error);
    check_positive_row(&problem).map_err(fail)?;
    let mut solution = watched(job, |settings| match model.submodels.is_empty() {
        true => cover::solve(&problem, settings),
        false => submodels::solve(model, &problem, strength, settings),
    })
    .map_err(fail)?;
    let mut impossible = absent_values(&problem, &solution.rows);
    // Only a result, or a value that needs a negative one beside it, can be possible and yet in no
    // required tuple.
    if !(impossible.is_empty() || results.is_empty() && problem.negatives.is_empty()) {
        let dead: HashSet<_> = cover::dead_settings(&problem).map_err(fail)?.into_iter().collect();
        let left_out = impossible.extract_if(.., |value| !dead.contains(value));
        let seeds = left_out
            .filter(|value| !results.contains(&value.parameter))
            .map(|value| row_with(&problem, value));
        let seeds = seeds.collect_vec();
        let wanted = seeds.len();
        solution
            .rows
            .extend(complete(&problem, seeds).map_err(fail)?.rows.into_iter().take(wanted));
    }
    let settled = settle(&problem, &results, &solution.rows).map_err(fail)?;
    Ok(Array { problem, solution, settled, impossible })
}

/// Runs `work` under a status line. The first Ctrl-C stops it, and any later one the program.
fn watched<T>(job: &Job, work: impl FnOnce(&Settings) -> T) -> T {
    let patience = process::Patience::begin();
    with_status(|say| {
        let show = say.map(|say| move |progress| say(status(progress)));
        work(&Settings {
            method: job.options.method,
            seed: job.seed,
            deadline: job.deadline,
            stop: Some(patience.flag()),
            progress: show.as_ref().map(|show| show as _),
        })
    })
}

fn status(progress: Progress) -> String {
    let rows = count(progress.rows as u64, "row");
    match progress.missing {
        0 => format!("{rows}, at least {} needed; Ctrl-C prints them", progress.lower_bound),
        missing => format!("{rows}, {} to go", count(missing, "tuple")),
    }
}

/// The partial row that has only this value.
pub fn row_with(problem: &Problem, setting: Setting) -> Vec<Option<usize>> {
    let mut row = vec![None; problem.sizes.len()];
    row[setting.parameter] = Some(setting.value);
    row
}

/// Completes partial rows, or tells which constraints each one breaks.
pub fn complete(problem: &Problem, seeds: Vec<Vec<Option<usize>>>) -> Result<Solution, Error> {
    cover::solve(&Problem { groups: Vec::new(), seeds, ..problem.clone() }, &Settings::default())
}

/// Constraints that force a negative value into every row leave nothing else tested.
fn check_positive_row(problem: &Problem) -> Result<(), Error> {
    if problem.negatives.is_empty() {
        return Ok(());
    }
    let mut positive = problem.clone();
    let absent = problem.negatives.iter().map(|it| !Formula::is(it.parameter, it.value));
    positive.constraints.push(Formula::And(absent.collect()));
    complete(&positive, Vec::new()).map(drop)
}

fn settle(
    problem: &Problem,
    results: &[usize],
    rows: &[Vec<usize>],
) -> Result<Vec<Vec<Option<usize>>>, Error> {
    let mut settled =
        rows.iter().map(|row| row.iter().copied().map(Some).collect_vec()).collect_vec();
    if results.is_empty() {
        return Ok(settled);
    }
    let mut question = Problem { groups: Vec::new(), seeds: Vec::new(), ..problem.clone() };
    for (row, cells) in rows.iter().zip(&mut settled) {
        let inputs = row.iter().enumerate().filter(|(parameter, _)| !results.contains(parameter));
        let inputs = inputs.map(|(parameter, &value)| Formula::is(parameter, value));
        question.constraints.push(Formula::And(inputs.collect()));
        let excluded = cover::dead_settings(&question)?.into_iter().counts_by(|it| it.parameter);
        question.constraints.pop();
        for &result in results {
            let left = problem.sizes[result] - excluded.get(&result).unwrap_or(&0);
            cells[result] = cells[result].filter(|_| left == 1);
        }
    }
    Ok(settled)
}

fn absent_values(problem: &Problem, rows: &[Vec<usize>]) -> Vec<Setting> {
    let absent = |(parameter, &size): (usize, &usize)| {
        let mut is_absent = vec![true; size];
        rows.iter().for_each(|row| is_absent[row[parameter]] = false);
        is_absent.into_iter().positions(|it| it).map(move |value| Setting { parameter, value })
    };
    problem.sizes.iter().enumerate().flat_map(absent).collect()
}
