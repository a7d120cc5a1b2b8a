//! The thesis' methods on binary decision diagrams (section 6.2).
//!
//! The first phase takes rows that share no tuple with earlier ones, by removing all others from
//! the diagram; here it also ends when the diagram grows too large. The second builds a few
//! candidates, each by narrowing the diagram to one open tuple after another, and takes the best.
//! The prioritised form has only the second phase, and tries the weightiest tuples first.
//!
//! The thesis leaves ties open. They are broken at random: in a fixed order, the tuples of the
//! first parameter would decide every row.

use std::cmp::Reverse;

use biodivine_lib_bdd::Bdd;
use fastrand::Rng;

use super::diagram::{Diagrams, having};
use super::{Draft, Task};
use crate::Error;
use crate::counting::subsets;
use crate::formulas::Row;
use crate::set::TupleSet;
use crate::space::{Layer, Space, Value, Values, extended};

/// The thesis' `n`, for which it gives no value: the most candidates for one row.
const CANDIDATES: usize = 5;

/// Every open tuple is listed, and the lists are gone through for every candidate.
const MAX_LISTED: u64 = 2_000_000;

pub fn cover(task: &mut Task, mut draft: Draft, rng: &mut Rng) -> Result<Vec<Row>, Error> {
    let (diagrams, valid) = prepare(task)?;
    let mut rows = draft.rows.iter();
    let mut fresh =
        rows.try_fold(valid.clone(), |fresh, row| diagrams.disjoint_from(fresh, &row.cells));
    while let Some(cells) = fresh.as_ref().and_then(|it| diagrams.any_row(it)) {
        fresh = fresh.and_then(|it| diagrams.disjoint_from(it, &cells));
        draft.push(&cells, task)?;
    }

    let mut lists = list_tuples(&draft.open, rng);
    while drop_covered(&mut lists, &draft.open) {
        rng.shuffle(&mut lists);
        lists.sort_by_key(|it| Reverse(it.tuples.len()));
        let candidates = (0..CANDIDATES.min(lists[0].tuples.len())).filter_map(|index| {
            let mut candidate = Candidate::new(draft.open.space, &valid);
            for list in &lists {
                list.from(index).find(|tuple| candidate.take(tuple));
            }
            diagrams.any_row(&candidate.rows)
        });
        let best = best(candidates, &draft.open, |_| 1.0);
        draft.push(&best, task)?;
    }
    Ok(draft.rows)
}

pub fn cover_prioritised(
    task: &mut Task,
    mut draft: Draft,
    rng: &mut Rng,
) -> Result<Vec<Row>, Error> {
    let (diagrams, valid) = prepare(task)?;
    let weights = task.weights;
    let weight = |tuple: &Values| tuple.iter().map(|&value| weights[value]).product::<f64>();
    let weight_of_all =
        |lists: &[List]| lists.iter().flat_map(|it| &it.tuples).map(weight).sum::<f64>();
    let total = weight_of_all(&list_tuples(&task.required, rng)).max(f64::MIN_POSITIVE);

    let mut lists = list_tuples(&draft.open, rng);
    for list in &mut lists {
        list.tuples.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    }
    while drop_covered(&mut lists, &draft.open) {
        rng.shuffle(&mut lists);
        lists.sort_by(|a, b| weight(&b.tuples[0]).total_cmp(&weight(&a.tuples[0])));
        let threshold = weight_of_all(&lists) / total;
        let candidates = (0..CANDIDATES.min(lists[0].tuples.len())).filter_map(|index| {
            let mut candidate = Candidate::new(draft.open.space, &valid);
            let (mut sum, mut count) = (0.0, 0.0);
            for list in &lists {
                // A light tuple waits, since it could stand in the way of a weightier one.
                let is_weighty =
                    weight(&list.tuples[index % list.tuples.len()]) * count >= sum * threshold;
                if is_weighty && let Some(tuple) = list.from(index).find(|it| candidate.take(it)) {
                    sum += weight(tuple);
                    count += 1.0;
                }
            }
            diagrams.any_row(&candidate.rows)
        });
        let best = best(candidates, &draft.open, |value| weights[value]);
        draft.push(&best, task)?;
    }
    Ok(draft.rows)
}

fn prepare<'a>(task: &Task<'a>) -> Result<(Diagrams<'a>, Bdd), Error> {
    if task.required.len() > MAX_LISTED {
        return Err(Error::Unsuited(format!("the BDD methods take at most {MAX_LISTED} tuples")));
    }
    let diagrams = Diagrams::new(task.rules.space)?;
    let valid = diagrams.valid_rows(task.problem, task.negative)?;
    Ok((diagrams, valid))
}

fn best(
    candidates: impl Iterator<Item = Vec<Value>>,
    open: &TupleSet,
    weight: impl Fn(Value) -> f64,
) -> Vec<Value> {
    let rated = candidates.map(|cells| (open.weight_in(&cells, &weight), cells));
    rated.max_by(|a, b| a.0.total_cmp(&b.0)).expect("an open tuple has a valid row").1
}

/// The open tuples of some parameters.
struct List<'a> {
    layer: &'a Layer,
    tuples: Vec<Values>,
}

impl List<'_> {
    /// All tuples, starting at one and wrapping around.
    fn from(&self, index: usize) -> impl Iterator<Item = &Values> {
        let (before, after) = self.tuples.split_at(index % self.tuples.len());
        after.iter().chain(before)
    }
}

fn list_tuples<'a>(set: &TupleSet<'a>, rng: &mut Rng) -> Vec<List<'a>> {
    let mut lists = Vec::new();
    for layer in &set.space.layers {
        subsets(&layer.parameters, layer.strength, &mut |parameters| {
            let mut tuples = Vec::new();
            set.each_in(layer, parameters, |stem, last| tuples.push(extended(stem, last)));
            rng.shuffle(&mut tuples);
            lists.push(List { layer, tuples });
        });
    }
    lists
}

/// Drops the tuples that are no longer open, and says whether any are left.
fn drop_covered(lists: &mut Vec<List>, open: &TupleSet) -> bool {
    lists.retain_mut(|list| {
        list.tuples.retain(|tuple| open.contains(list.layer, tuple));
        !list.tuples.is_empty()
    });
    !lists.is_empty()
}

/// The valid rows that have the tuples taken so far.
struct Candidate<'a> {
    space: &'a Space,
    rows: Bdd,
    is_taken: Vec<bool>,
    /// Values that none of the rows has. Knowing them spares most operations on the diagram.
    is_excluded: Vec<bool>,
}

impl<'a> Candidate<'a> {
    fn new(space: &'a Space, valid: &Bdd) -> Self {
        let unmarked = vec![false; space.owners.len()];
        Self { space, rows: valid.clone(), is_taken: unmarked.clone(), is_excluded: unmarked }
    }

    /// Narrows the rows to those with the tuple, unless none has it.
    fn take(&mut self, tuple: &[Value]) -> bool {
        if tuple.iter().any(|&value| self.is_excluded[value]) {
            return false;
        }
        let new: Values = tuple.iter().copied().filter(|&value| !self.is_taken[value]).collect();
        if new.is_empty() {
            return true;
        }
        let narrowed = having(&self.rows, new.iter().copied());
        if narrowed.is_false() {
            self.is_excluded[new[0]] = new.len() == 1;
            return false;
        }
        self.rows = narrowed;
        for value in new {
            self.is_excluded[self.space.values_of(self.space.owners[value])].fill(true);
            (self.is_taken[value], self.is_excluded[value]) = (true, false);
        }
        true
    }
}
