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
        match self.options.local {
            true => vec![Part::Local],
            // A stored statement may be longer than was asked for.
            false if length > self.options.length => Vec::new(),
            false => steps.map(|steps| Part::Steps(length, steps)).collect(),
        }
    }

    /// The same, for each of these lengths.
    fn parts_of(&self, lengths: impl Iterator<Item = usize>) -> FxHashMap<usize, Vec<Part>> {
        lengths.unique().map(|length| (length, self.parts(length))).collect()
    }

    /// The tuple of these places and productions, with the product of its rules' weights if it has
    /// a wanted rule.
    fn tuple(
        &self,
        kind: usize,
        members: impl Iterator<Item = (usize, usize)> + Clone,
    ) -> (Tuple, Option<f64>) {
        let (all, rules) = (&self.productions.all, &self.productions.spec.rules);
        let settings = members.clone().flat_map(|(place, step)| [place, all[step].label]);
        let tuple = std::iter::once(kind).chain(settings).map(|number| number as u32);
        let mut steps = members.map(|(_, step)| step);
        let weight = steps.clone().map(|step| f64::from(rules[all[step].rule].weight));
        (tuple.collect(), steps.any(|step| self.is_wanted(step)).then(|| weight.product()))
    }

    /// The derivation's distinct tuples in one part.
    fn all_tuples(
        &self,
        part: &Part,
        derivation: &[usize],
    ) -> impl Iterator<Item = (Tuple, Option<f64>)> {
        match part {
            Part::Steps(length, steps) => {
                let members = steps.iter().map(|&step| (step, derivation[step]));
                Either::Left(std::iter::once(self.tuple(*length, members)))
            }
            Part::Local => {
                let all = self.productions.local_tuples(derivation, self.options.strength);
                let all = all.into_iter();
                let all =
                    all.map(|(kind, members)| self.tuple(kind as usize, members.iter().copied()));
                Either::Right(all.unique_by(|(tuple, _)| tuple.clone()))
            }
        }
    }

    /// Those of them that have a wanted rule.
    fn tuples(&self, part: &Part, derivation: &[usize]) -> impl Iterator<Item = (Tuple, f64)> {
        self.all_tuples(part, derivation).filter_map(|(tuple, weight)| Some((tuple, weight?)))
    }

    /// Of the chosen statements, enough to hold what the `kept` ones do not, and none to spare;
    /// and how many tuples those hold that no chosen one does.
    pub(crate) fn needed_beside(&self, kept: &[&[usize]]) -> (Vec<Vec<usize>>, u64) {
        let chosen = &self.derivations[self.alone..];
        let parts =
            self.parts_of(kept.iter().map(|it| it.len()).chain(chosen.iter().map(Vec::len)));
        let tuples = |derivation: &[usize]| {
            let own = parts[&derivation.len()].iter();
            own.flat_map(|part| self.all_tuples(part, derivation)).map(|it| it.0).collect_vec()
        };
        let mut holders = FxHashMap::<Tuple, usize>::default();
        chosen.iter().flat_map(|it| tuples(it)).for_each(|it| *holders.entry(it).or_default() += 1);
        let (of_chosen, held): (_, FxHashSet<_>) =
            (holders.len(), kept.iter().flat_map(|it| tuples(it)).collect());
        holders.retain(|tuple, _| !held.contains(tuple));
        let beyond = held.len() + holders.len() - of_chosen;

        let new = |index: usize| tuples(&chosen[index]).into_iter().filter(|it| !held.contains(it));
        // Those that add least are the first to be spared.
        let mut order = (0..chosen.len()).collect_vec();
        order.sort_by_cached_key(|&index| new(index).count());
        order.retain(|&index| {
            let is_needed = new(index).any(|tuple| holders[&tuple] == 1);
            if !is_needed {
                new(index).for_each(|tuple| *holders.entry(tuple).or_default() -= 1);
            }
            is_needed
        });
        (order.into_iter().sorted().map(|index| chosen[index].clone()).collect(), beyond as u64)
    }

    /// What `each` makes of every part's tuples, given with the derivations, among those with these
    /// indices, that hold them. The order does not depend on the threads.
    fn by_part<T: Send>(
        &self,
        indices: impl Iterator<Item = usize>,
        each: impl Fn(&mut dyn Iterator<Item = ((Tuple, f64), usize)>) -> T + Sync,
    ) -> Vec<T> {
        let by_length = indices.sorted().into_group_map_by(|&index| self.derivations[index].len());
        let mut by_part = BTreeMap::<_, Vec<_>>::new();
        for (&length, rows) in by_length.iter().sorted_by_key(|(length, _)| **length) {
            self.parts(length).into_iter().for_each(|it| by_part.entry(it).or_default().push(rows));
        }
        let of_part = |(part, rows): (&Part, &Vec<&Vec<usize>>)| {
            each(&mut rows.iter().copied().flatten().flat_map(|&index| {
                self.tuples(part, &self.derivations[index]).map(move |tuple| (tuple, index))
            }))
        };
        by_part.par_iter().map(of_part).collect()
    }

    /// What the derivations with these indices hold between them.
    pub(crate) fn coverage(&self, indices: &[usize]) -> Coverage {
        let parts = self.by_part(indices.iter().copied(), |tuples| {
            let tuples: FxHashMap<_, _> = tuples.map(|(tuple, _)| tuple).collect();
            Coverage { count: tuples.len() as u64, weight: tuples.values().sum() }
        });
        // Added up in order, since floating-point sums depend on it.
        parts.into_iter().fold(Coverage::default(), |sum, part| Coverage {
            count: sum.count + part.count,
            weight: sum.weight + part.weight,
        })
    }

    /// The weight of each tuple that a chosen statement holds, and whether `report` covers it. They
    /// come in the same order in every share.
    pub fn held(&self, report: &crate::Report) -> Vec<(f64, bool)> {
        let ran: FxHashSet<_> = report.ran.iter().copied().collect();
        let parts = self.by_part(self.alone..self.derivations.len(), |tuples| {
            distinct(tuples.map(|(tuple, index)| (tuple, ran.contains(&index))))
        });
        parts.concat()
    }

    /// These derivations, each adding the most weight to those before it.
    pub(crate) fn weightiest_first(&self, indices: &[usize]) -> Vec<usize> {
        let derivation = |row: usize| &self.derivations[indices[row]];
        let parts = self.parts_of((0..indices.len()).map(|row| derivation(row).len()));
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
