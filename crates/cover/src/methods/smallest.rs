//! The default method: the best of several starts, shrunk by local search.

use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;

use super::{Task, seed_rows};
use crate::budget::Budget;
use crate::construct::{Shape, Sketch, symmetric};
use crate::formulas::{Editor, Row};
use crate::greedy;
use crate::search::{Goal, Tally, shrink};
use crate::space::{Layer, Space, Value};

/// The default effort, in steps: a base, and more for each tuple that each row holds.
const BASE_STEPS: u64 = 12_000_000;
const STEPS_PER_HELD_TUPLE: u64 = 6;
const MAX_STEPS: u64 = 10_000_000_000;

/// The share of the effort in which each start shows what it can become.
const TRIAL_SHARE: f64 = 0.1;

/// The share of the effort for the largest parameters alone, where a few stand out.
const CORE_SHARE: f64 = 0.25;

/// The steps without a smaller array after which a try on those parameters ends.
const CORE_PATIENCE: u64 = 1_000_000_000;

/// The share of the effort for symmetric arrays, where they apply.
const ORBIT_SHARE: f64 = 0.5;

pub fn improve(task: &mut Task, deadline: Option<Instant>, rng: &mut Rng) {
    let steps = if deadline.is_some() { u64::MAX } else { default_steps(task) };
    let budget = Budget { steps, patience: steps, deadline, stop: task.settings.stop };

    let shape = Shape::new(task.rules.space, |value| task.rules.is_alive(value));
    if let Some(shape) = shape.filter(|_| task.rows.len() > task.lower_bound) {
        try_constructions(task, &shape, budget, rng);
    }
    refine(task, task.rows.clone(), budget, rng);
    favour_weighty_values(task, rng);
}

fn try_constructions(task: &mut Task, shape: &Shape, budget: Budget, rng: &mut Rng) {
    let mut sketches = shape.sketches(task.rows.len(), rng);
    sketches.extend(shrink_core(task, shape, budget.share(CORE_SHARE), rng));
    let starts = sketches.iter().filter_map(|it| develop(task, it, budget, rng)).collect_vec();
    // Constraints and seeds have no symmetry.
    let is_symmetric =
        shape.suits_symmetry() && task.problem.constraints.is_empty() && task.pins.is_empty();
    if starts.is_empty() && !is_symmetric {
        return;
    }
    for rows in starts.into_iter().chain([task.rows.clone()]).sorted_by_key(Vec::len) {
        refine(task, rows, budget.share(TRIAL_SHARE), rng);
    }
    if is_symmetric
        && task.rows.len() > task.lower_bound
        && let Some(sketch) = symmetric(shape, task.rows.len(), budget.share(ORBIT_SHARE), rng)
        && let Some(rows) = develop(task, &sketch, budget, rng)
    {
        refine(task, rows, budget.share(TRIAL_SHARE), rng);
    }
}

/// A small array for the few largest parameters alone. They decide the size, and are slow to
/// rearrange once many small parameters depend on each of their cells.
fn shrink_core(task: &mut Task, shape: &Shape, budget: Budget, rng: &mut Rng) -> Option<Sketch> {
    let core = shape.core(task.rules.space).filter(|_| task.pins.is_empty())?;
    let space = Space::new(&task.rules.space.sizes, std::slice::from_ref(&core));
    let goal = Goal { pins: &[], lower_bound: task.lower_bound, report: &|_| () };
    let mut rows = task.rows.clone();
    // Where so small a search stalls is a matter of luck, so spare time goes into fresh tries.
    let each = Budget { patience: budget.patience.min(CORE_PATIENCE), ..budget };
    loop {
        let mut attempt = task.rows.clone();
        let mut editor = Editor::new(&mut task.rules, attempt.len());
        shrink(&space, &mut attempt, &goal, each, &mut editor, rng);
        rows = std::cmp::min_by_key(attempt, rows, Vec::len);
        if budget.deadline.is_none() || budget.is_cut_short() || rows.len() <= goal.lower_bound {
            break;
        }
    }
    let cells = |row: &Row| core.parameters.iter().map(|&at| row.cells[at]).collect();
    Some(rows.iter().map(cells).collect())
}

fn default_steps(task: &Task) -> u64 {
    let scopes = task.rules.space.layers.iter().map(Layer::tuples_per_row);
    let held = scopes.sum::<u64>().saturating_mul(task.rows.len() as u64);
    held.saturating_mul(STEPS_PER_HELD_TUPLE).saturating_add(BASE_STEPS).min(MAX_STEPS)
}

/// Makes a complete, valid array that is close to a sketch, unless it is too late or no use.
fn develop(task: &mut Task, sketch: &Sketch, budget: Budget, rng: &mut Rng) -> Option<Vec<Row>> {
    if task.rows.len() <= task.lower_bound || budget.is_cut_short() {
        return None;
    }
    let mut open = task.required.clone();
    let mut rows = seed_rows(&mut task.rules, &task.pins, &mut open, rng).ok()?;
    for wishes in sketch {
        let row = task.rules.fill(&[], wishes, &open, rng)?;
        open.remove_row(&row.cells);
        rows.push(row);
    }
    greedy::cover(&mut open, &mut rows, &mut task.rules, rng, |_, _| !budget.is_cut_short());
    let covered = greedy::drop_redundant(task.rules.space, &mut rows, task.pins.len());
    (covered.len() == task.required.len()).then_some(rows)
}

/// Shrinks an array, and keeps it if it is then the smallest.
fn refine(task: &mut Task, mut rows: Vec<Row>, budget: Budget, rng: &mut Rng) {
    if task.rows.len() <= task.lower_bound {
        return;
    }
    let (best, settings, state) = (task.rows.len(), task.settings, task.progress(0, 0));
    let report = |rows: usize| {
        if rows < best {
            settings.report(crate::Progress { rows: state.rows + rows, ..state });
        }
    };
    let goal = Goal { pins: &task.pins, lower_bound: task.lower_bound, report: &report };
    let space = task.rules.space;
    let mut editor = Editor::new(&mut task.rules, rows.len());
    shrink(space, &mut rows, &goal, budget, &mut editor, rng);
    if rows.len() < best {
        task.rows = rows;
    }
}

/// Redraws, by weight, the cells that coverage does not need.
fn favour_weighty_values(task: &mut Task, rng: &mut Rng) {
    let (space, weights) = (task.rules.space, task.weights);
    let is_weighted = |&at: &usize| !weights[space.values_of(at)].iter().all_equal();
    let weighted = (0..space.sizes.len()).filter(is_weighted).collect_vec();
    if weighted.is_empty() {
        return;
    }
    let steps = default_steps(task);
    let mut meter =
        Budget { steps, patience: steps, deadline: None, stop: task.settings.stop }.meter();
    let Some(mut tally) = Tally::new(space, task.rows.iter().map(|it| &it.cells[..]), &mut meter)
    else {
        return;
    };
    let mut changes = Vec::new();
    for (index, row) in task.rows.iter_mut().enumerate() {
        for &parameter in &weighted {
            let alive = space.values_of(parameter).filter(|&it| task.rules.is_alive(it));
            let mut forced = task.pins.get(index).cloned().unwrap_or_default();
            forced.extend(draw(&alive.collect_vec(), weights, rng));
            let losses = tally.losses(index);
            if losses[parameter] == 0
                && task.rules.plan(
                    &row.cells,
                    &mut row.witness,
                    &forced,
                    |at| losses[at],
                    &mut changes,
                )
                && changes.iter().all(|&value| space.owners[value] == parameter)
            {
                task.rules.commit(&mut row.witness);
                tally.write(index, &changes);
                row.cells.clone_from(&tally.rows()[index]);
            }
        }
    }
}

/// One of the values, each as likely as it is weighty.
fn draw(values: &[Value], weights: &[f64], rng: &mut Rng) -> Option<Value> {
    let mut left = rng.f64() * values.iter().map(|&value| weights[value]).sum::<f64>();
    values.iter().copied().find(|&value| {
        left -= weights[value];
        left < 0.0
    })
}
