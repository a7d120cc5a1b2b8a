//! A parameter with very many values that nothing tells apart.
//!
//! Building one row takes time in proportion to all the values, so such a parameter would cost the
//! square of its size. Only some of the alike values are covered, and each of the others gets a copy
//! of the rows of one of those.

use itertools::Itertools;

use crate::limits::check_cells;
use crate::{Error, Formula, Problem, Setting, Settings, Solution, curve};

/// More alike values than this are a crowd.
const MAX_ALIKE: usize = 1000;

/// How many of a crowd are covered. The more, the likelier that one has few rows.
const KEPT: usize = 256;

pub struct Crowd {
    parameter: usize,
    /// The alike values, ascending.
    values: Vec<usize>,
}

impl Crowd {
    /// The largest one, if there is any.
    pub fn find(problem: &Problem) -> Option<Crowd> {
        let is_covered = |parameter: &usize| {
            problem.groups.iter().any(|it| it.strength > 0 && it.parameters.contains(parameter))
        };
        let large = problem.sizes.iter().positions(|&size| size > MAX_ALIKE).filter(is_covered);
        let crowds = large.map(|parameter| Crowd { parameter, values: alike(problem, parameter) });
        crowds.max_by_key(|crowd| crowd.values.len()).filter(|it| it.values.len() > MAX_ALIKE)
    }

    pub fn solve(&self, problem: &Problem, settings: &Settings) -> Result<Solution, Error> {
        let (parameter, (kept, left_out)) = (self.parameter, self.values.split_at(KEPT));
        let values = 0..problem.sizes[parameter];
        let remaining = values.filter(|it| left_out.binary_search(it).is_err()).collect_vec();
        let smaller = narrowed(problem, parameter, &remaining);
        let mut solution = crate::solve(&smaller, &Settings { progress: None, ..*settings })?;
        solution.rows.iter_mut().for_each(|row| row[parameter] = remaining[row[parameter]]);

        let by_value = solution.rows.iter().cloned().into_group_map_by(|row| row[parameter]);
        // Values that no valid row has need no rows.
        let Some(model) = kept.iter().filter_map(|it| by_value.get(it)).min_by_key(|it| it.len())
        else {
            return Ok(solution);
        };
        check_cells(solution.rows.len() + left_out.len() * model.len(), problem.sizes.len())?;
        for &value in left_out {
            let start = solution.rows.len();
            solution.rows.extend_from_slice(model);
            solution.rows[start..].iter_mut().for_each(|row| row[parameter] = value);
        }
        let is_negative =
            |row: &Vec<usize>| problem.negatives.iter().any(|it| row[it.parameter] == it.value);
        solution.rows[problem.seeds.len() - solution.broken_seeds.len()..]
            .sort_by_cached_key(is_negative);
        solution.required = curve::gains(problem, &solution.rows).iter().map(|it| it.tuples).sum();
        let positive = model.iter().filter(|row| !is_negative(row)).collect_vec();
        let least = self.values.len() * least_rows(problem, parameter, &positive);
        solution.lower_bound = solution.lower_bound.max(least);
        Ok(solution)
    }
}

/// The fewest rows that one value of `parameter` needs, given some valid rows that have it.
fn least_rows(problem: &Problem, parameter: usize, rows: &[&Vec<usize>]) -> usize {
    let groups = problem.groups.iter().map(|group| group.normalised());
    let groups = groups.filter(|group| group.strength > 0 && group.parameters.contains(&parameter));
    let partners = groups.flat_map(|group| {
        group.parameters.into_iter().filter(|&it| it != parameter).combinations(group.strength - 1)
    });
    let settings = |partners: Vec<usize>| {
        rows.iter().unique_by(|row| partners.iter().map(|&it| row[it]).collect_vec()).count()
    };
    partners.map(settings).max().unwrap_or(0)
}

/// The most values of `parameter` that are positive, weigh the same, are in no seed and no table,
/// and are in the same sets.
fn alike(problem: &Problem, parameter: usize) -> Vec<usize> {
    let values = 0..problem.sizes[parameter];
    let mut marks = values.map(|it| vec![problem.weight(parameter, it).to_bits()]).collect_vec();
    let mut singled_out = problem.seeds.iter().filter_map(|seed| seed[parameter]).collect_vec();
    singled_out
        .extend(problem.negatives.iter().filter(|it| it.parameter == parameter).map(|it| it.value));
    for (mark, formula) in (0..).zip(problem.atoms()) {
        match formula {
            Formula::In { parameter: own, values } if *own == parameter => {
                values.iter().for_each(|&value| marks[value].push(mark));
            }
            Formula::Table { parameters, rows } => {
                let columns = parameters.iter().positions(|&it| it == parameter);
                singled_out.extend(columns.flat_map(|at| rows.iter().map(move |row| row[at])));
            }
            _ => {}
        }
    }
    singled_out.into_iter().for_each(|value| marks[value].clear());
    let kinds =
        (0..marks.len()).filter(|&it| !marks[it].is_empty()).into_group_map_by(|&it| &marks[it]);
    kinds.into_values().max_by_key(|values| (values.len(), values[0])).unwrap_or_default()
}

/// The problem in which `parameter` has only the `remaining` values, numbered afresh.
fn narrowed(problem: &Problem, parameter: usize, remaining: &[usize]) -> Problem {
    let renumber =
        |value: &mut usize| remaining.binary_search(value).map(|new| *value = new).is_ok();
    let mut problem = problem.clone();
    problem.sizes[parameter] = remaining.len();
    if parameter < problem.weights.len() {
        problem.weights[parameter] =
            remaining.iter().map(|&it| problem.weight(parameter, it)).collect();
    }
    let seeds = problem.seeds.iter_mut().filter_map(|seed| seed[parameter].as_mut());
    let negatives = problem.negatives.iter_mut().filter(|it| it.parameter == parameter);
    seeds.chain(negatives.map(|Setting { value, .. }| value)).for_each(|value| _ = renumber(value));
    let mut waiting = problem.constraints.iter_mut().collect_vec();
    while let Some(formula) = waiting.pop() {
        match formula {
            Formula::In { parameter: own, values } => {
                if *own == parameter {
                    values.retain_mut(renumber);
                }
            }
            Formula::Table { parameters, rows } => {
                for at in parameters.iter().positions(|&it| it == parameter) {
                    rows.iter_mut().for_each(|row| _ = renumber(&mut row[at]));
                }
            }
            Formula::Not(operand) => waiting.push(operand),
            Formula::And(operands) | Formula::Or(operands) => waiting.extend(operands),
            Formula::Constant(_) => {}
        }
    }
    problem
}
