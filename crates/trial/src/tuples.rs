//! The tuples that statements hold, and their weights.
//!
//! These are counted afresh from the statements, not taken from the engine that chose them.

use crate::Tests;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A derivation's length, then each step with its label.
type Tuple = SmallVec<[u32; 5]>;

/// Some distinct tuples.
#[derive(Clone, Copy, Default)]
pub(crate) struct Coverage {
    pub count: u64,
    pub weight: f64,
}

impl Tests<'_> {
    /// The tuple at these steps and the product of its rules' weights, if it has a wanted rule.
    fn tuple(&self, derivation: &[usize], steps: &[usize]) -> Option<(Tuple, f64)> {
        let production = |step: usize| &self.productions.all[derivation[step]];
        let settings = steps.iter().flat_map(|&step| [step, production(step).label]);
        let tuple = std::iter::once(derivation.len()).chain(settings).map(|number| number as u32);
        let weight = steps
            .iter()
            .map(|&step| f64::from(self.productions.spec.rules[production(step).rule].weight));
        steps
            .iter()
            .any(|&step| self.is_wanted(derivation[step]))
            .then(|| (tuple.collect(), weight.product()))
    }

    fn steps(&self, length: usize) -> impl Iterator<Item = Vec<usize>> + use<> {
        (0..length).combinations(self.options.strength.min(length))
    }

    /// What the derivations with these indices hold between them.
    pub(crate) fn coverage(&self, indices: &[usize]) -> Coverage {
        if self.local.is_some() {
            let held = indices.iter().sorted().flat_map(|&index| self.local_tuples(index));
            let weights = held.unique_by(|it| it.0).map(|it| it.1).collect_vec();
            return Coverage { count: weights.len() as u64, weight: weights.iter().sum() };
        }
        let rows = indices.iter().sorted().map(|&index| &self.derivations[index]);
        let by_length = rows.into_group_map_by(|derivation| derivation.len());
        let lengths = by_length.iter().sorted_by_key(|(length, _)| **length);
        let columns =
            lengths.flat_map(|(&length, rows)| self.steps(length).map(move |steps| (steps, rows)));
        let each = |(steps, rows): (Vec<usize>, &Vec<&Vec<usize>>)| {
            let tuples: FxHashMap<_, _> =
                rows.iter().filter_map(|row| self.tuple(row, &steps)).collect();
            Coverage { count: tuples.len() as u64, weight: tuples.values().sum() }
        };
        // Added up in order, since floating-point sums depend on it.
        let parts: Vec<_> = columns.collect_vec().into_par_iter().map(each).collect();
        parts.into_iter().fold(Coverage::default(), |sum, part| Coverage {
            count: sum.count + part.count,
            weight: sum.weight + part.weight,
        })
    }

    /// The weight of each tuple that a chosen statement holds, and whether `report` covers it. They
    /// come in the same order in every share.
    pub fn held(&self, report: &crate::Report) -> Vec<(f64, bool)> {
        let ran: FxHashSet<_> = report.ran.iter().copied().collect();
        let rows = (self.alone..self.derivations.len()).map(|index| (index, ran.contains(&index)));
        if self.local.is_some() {
            return distinct(rows.flat_map(|(index, has_run)| {
                self.local_tuples(index).map(move |tuple| (tuple, has_run))
            }));
        }
        let by_length = rows.into_group_map_by(|&(index, _)| self.derivations[index].len());
        let lengths = by_length.iter().sorted_by_key(|(length, _)| **length);
        let columns =
            lengths.flat_map(|(&length, rows)| self.steps(length).map(move |steps| (steps, rows)));
        let column = |(steps, rows): (Vec<usize>, &Vec<(usize, bool)>)| {
            distinct(rows.iter().filter_map(|&(index, has_run)| {
                Some((self.tuple(&self.derivations[index], &steps)?, has_run))
            }))
        };
        columns.collect_vec().into_par_iter().flat_map_iter(column).collect()
    }

    /// These derivations, each adding the most weight to those before it.
    pub(crate) fn weightiest_first(&self, indices: &[usize]) -> Vec<usize> {
        let tuples = |row: usize| {
            let derivation = &self.derivations[indices[row]];
            self.steps(derivation.len()).filter_map(move |steps| self.tuple(derivation, &steps))
        };
        let ranking = match self.local {
            Some(_) => cover::order_by_weight(indices.len(), |row| self.local_tuples(indices[row])),
            None => cover::order_by_weight(indices.len(), tuples),
        };
        ranking.order.into_iter().map(|row| indices[row]).collect()
    }
}

/// Each tuple's weight once, in order, with whether any statement that holds it has run.
fn distinct<T: Ord>(tuples: impl Iterator<Item = ((T, f64), bool)>) -> Vec<(f64, bool)> {
    let mut held = BTreeMap::new();
    for ((tuple, weight), has_run) in tuples {
        held.entry(tuple).or_insert((weight, false)).1 |= has_run;
    }
    held.into_values().collect()
}
