//! The tuples that statements hold, and their weights.
//!
//! These are counted afresh from the statements, not taken from the engine that chose them.

use crate::Tests;
use itertools::{Either, Itertools};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A number for its kind, then each rule's place and label.
type Tuple = SmallVec<[u32; 5]>;

/// Tuples that are counted together. No tuple is in two parts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// Those at these steps of the derivations of one length.
    Steps(usize, Vec<usize>),
    /// Paths and siblings.
    Local,
}

/// Some distinct tuples.
#[derive(Clone, Copy, Default)]
pub(crate) struct Coverage {
    pub count: u64,
    pub weight: f64,
}

impl Tests<'_> {
    /// The parts in which a derivation of this length has tuples.
    fn parts(&self, length: usize) -> Vec<Part> {
        let steps = (0..length).combinations(self.options.strength.min(length));
        match self.local {
            Some(_) => vec![Part::Local],
            None => steps.map(|steps| Part::Steps(length, steps)).collect(),
        }
    }

    /// The tuple of these places and productions, and the product of its rules' weights, if it has
    /// a wanted rule.
    fn tuple(
        &self,
        kind: usize,
        members: impl Iterator<Item = (usize, usize)> + Clone,
    ) -> Option<(Tuple, f64)> {
        let (all, rules) = (&self.productions.all, &self.productions.spec.rules);
        let settings = members.clone().flat_map(|(place, step)| [place, all[step].label]);
        let tuple = std::iter::once(kind).chain(settings).map(|number| number as u32);
        let mut steps = members.map(|(_, step)| step);
        let weight = steps.clone().map(|step| f64::from(rules[all[step].rule].weight));
        steps.any(|step| self.is_wanted(step)).then(|| (tuple.collect(), weight.product()))
    }

    /// The derivation's distinct tuples in one part.
    fn tuples(&self, part: &Part, derivation: &[usize]) -> impl Iterator<Item = (Tuple, f64)> {
        match part {
            Part::Steps(length, steps) => {
                let members = steps.iter().map(|&step| (step, derivation[step]));
                Either::Left(self.tuple(*length, members).into_iter())
            }
            Part::Local => {
                let all = self.productions.local_tuples(derivation, self.options.strength);
                let all = all.into_iter().filter_map(|(kind, members)| {
                    self.tuple(kind as usize, members.iter().copied())
                });
                Either::Right(all.unique_by(|(tuple, _)| tuple.clone()))
            }
        }
    }

    /// What the derivations with these indices hold between them.
    pub(crate) fn coverage(&self, indices: &[usize]) -> Coverage {
        let rows = indices.iter().sorted().map(|&index| &self.derivations[index]);
        let by_length = rows.into_group_map_by(|derivation| derivation.len());
        let mut by_part = BTreeMap::<_, Vec<_>>::new();
        for (&length, rows) in by_length.iter().sorted_by_key(|(length, _)| **length) {
            self.parts(length).into_iter().for_each(|it| by_part.entry(it).or_default().push(rows));
        }
        let each = |(part, rows): (&Part, &Vec<&Vec<&Vec<usize>>>)| {
            let tuples: FxHashMap<_, _> =
                rows.iter().copied().flatten().flat_map(|row| self.tuples(part, row)).collect();
            Coverage { count: tuples.len() as u64, weight: tuples.values().sum() }
        };
        // Added up in order, since floating-point sums depend on it.
        let parts: Vec<_> = by_part.par_iter().map(each).collect();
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
        let derivation = |row: usize| &self.derivations[indices[row]];
        let lengths = (0..indices.len()).map(|row| derivation(row).len()).unique();
        let parts: FxHashMap<_, _> = lengths.map(|length| (length, self.parts(length))).collect();
        let tuples = |row: usize| {
            let own = parts[&derivation(row).len()].iter();
            own.flat_map(move |part| self.tuples(part, derivation(row)))
        };
        let ranking = cover::order_by_weight(indices.len(), tuples);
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
