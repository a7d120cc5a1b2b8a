//! Covers a problem: places its seeds, covers each of its parts, and joins their rows.

use fastrand::Rng;
use itertools::Itertools;

use crate::budget::share_of_time;
use crate::crowd::Crowd;
use crate::formulas::{Clauses, Explainer, Literal, Rules, Solver, holds};
use crate::methods::{Start, Task};
use crate::parts::{Part, part_of, split, value_weights};
use crate::space::Space;
use crate::{BrokenSeed, Error, Method, Problem, Progress, Setting, Settings, Solution, curve};

/// A seed that some valid row completes.
struct Seed {
    settings: Vec<Setting>,
    part: usize,
}

/// Finds few valid rows that cover every required tuple.
///
/// The rows with a negative value come after the others, unless they are seeds or the method puts
/// the weightiest rows first.
pub fn solve(problem: &Problem, settings: &Settings) -> Result<Solution, Error> {
    problem.check()?;
    // The other methods seek more than few rows, which copies would not give.
    if settings.method == Method::Search
        && let Some(crowd) = Crowd::find(problem)
    {
        return crowd.solve(problem, settings);
    }
    let (clauses, parts) = (Clauses::new(problem), split(problem));
    let (seeds, broken_seeds) = place_seeds(problem, &clauses, &parts, settings)?;
    let spaces = parts.iter().map(|it| Space::new(&problem.sizes, &it.groups)).collect_vec();
    let weights = value_weights(problem);
    let mut rng = Rng::with_seed(settings.seed);

    // Every part is complete before any is improved, so that a stop then still has an array.
    let mut tasks = Vec::new();
    let mut total = Progress { rows: 0, missing: 0, lower_bound: 0 };
    for (index, (part, space)) in parts.iter().zip(&spaces).enumerate() {
        let given = part.negative.map_or(clauses.all_positive, |it| clauses.literal(it));
        if let Some(rules) = Rules::new(space, &clauses, given, settings.stop) {
            let own = seeds.iter().filter(|seed| seed.part == index);
            let pins = own.map(|seed| seed.settings.iter().map(|&it| space.value(it)).collect());
            let start = Start { pins: pins.collect(), needs_row: part.is_tuple, others: total };
            let task =
                Task::new(problem, part.negative, rules, start, &weights, settings, &mut rng)?;
            total = task.progress(task.rows.len(), 0);
            tasks.push((index, task));
        }
        settings.check_stop()?;
    }
    settings.report(total);

    // The small parts go first: they soon reach their bounds, and leave their time to the others.
    let mut tuples_left: u64 = tasks.iter().map(|(_, task)| task.required.len()).sum();
    let required = tuples_left + tasks.iter().filter(|it| parts[it.0].is_tuple).count() as u64;
    for (_, task) in tasks.iter_mut().rev() {
        let share = task.required.len() as f64 / tuples_left.max(1) as f64;
        tuples_left -= task.required.len();
        let deadline = settings.deadline.map(|end| share_of_time(end, share));
        task.others = Progress {
            rows: total.rows - task.rows.len(),
            missing: 0,
            lower_bound: total.lower_bound - task.lower_bound,
        };
        task.improve(deadline, &mut rng)?;
        total = task.progress(task.rows.len(), 0);
    }

    let mut queues = parts.iter().map(|_| Vec::new().into_iter()).collect_vec();
    for (index, task) in tasks {
        let rows = task.rows.iter().map(|row| spaces[index].export(&row.cells));
        queues[index] = rows.collect_vec().into_iter();
    }
    let mut rows = seeds.iter().filter_map(|seed| queues[seed.part].next()).collect_vec();
    rows.extend(queues.into_iter().flatten());
    if parts.len() > 1 && matches!(settings.method, Method::Priority | Method::PrioritisedBdd) {
        rows = merge_by_weight(problem, rows, seeds.len());
    }
    Ok(Solution { rows, required, lower_bound: total.lower_bound, broken_seeds })
}

/// Gives each seed a part, the positive one if it can, or says what rules it out.
fn place_seeds(
    problem: &Problem,
    clauses: &Clauses,
    parts: &[Part],
    settings: &Settings,
) -> Result<(Vec<Seed>, Vec<BrokenSeed>), Error> {
    let mut solver = Solver::new(clauses, settings.stop);
    if solver.solve(&[], &[]).is_none() {
        settings.check_stop()?;
        return Err(Error::Contradictory(Explainer::new(problem).blame(&[])));
    }
    let (mut seeds, mut broken, mut explainer) = (Vec::new(), Vec::new(), None);
    for (seed, cells) in problem.seeds.iter().enumerate() {
        let setting =
            |(parameter, cell): (_, &Option<_>)| Some(Setting { parameter, value: (*cell)? });
        let given = cells.iter().enumerate().filter_map(setting).collect_vec();
        let firm: Vec<Literal> = given.iter().map(|&it| clauses.literal(it)).collect();
        let positive = solver.solve(&[&firm[..], &[clauses.all_positive]].concat(), &[]);
        let model = positive.or_else(|| solver.solve(&firm, &[]));
        settings.check_stop()?;
        if let Some(model) = model {
            let part = part_of(parts, |it| holds(&model, clauses.literal(it)));
            seeds.push(Seed { settings: given, part });
        } else {
            let explainer = explainer.get_or_insert_with(|| Explainer::new(problem));
            broken.push(BrokenSeed { seed, constraints: explainer.blame(&given) });
        }
    }
    Ok((seeds, broken))
}

/// Sorts the rows after the seeds by the weight that each adds within its part.
fn merge_by_weight(problem: &Problem, rows: Vec<Vec<usize>>, seeds: usize) -> Vec<Vec<usize>> {
    let mut rated = curve::gains(problem, &rows).into_iter().zip(rows).collect_vec();
    rated[seeds..].sort_by(|a, b| b.0.weight.total_cmp(&a.0.weight));
    rated.into_iter().map(|(_, row)| row).collect()
}
