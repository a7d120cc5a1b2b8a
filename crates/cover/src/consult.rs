//! Builds and replaces rows by consulting an [`Oracle`].
//!
//! A row is first filled on the oracle's cheap filter alone, and checked once. Only if that fails
//! is it built again with a check after every setting. An oracle's rows, such as derivations,
//! seldom stay valid when one cell changes, so a move of the search replaces a whole row.

use fastrand::Rng;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::counting::subsets;
use crate::gains::{Gains, Offer};
use crate::generate::VISIT_STEPS;
use crate::greedy::{Builder, ValidRow};
use crate::search::{Mover, Search, Tally};
use crate::set::TupleSet;
use crate::space::{Layer, Space, Value, Values, extended};
use crate::{Completion, Effort, Oracle, Row, Setting};

/// How many unset parameters compete to be set next. A bound keeps wide rows cheap.
const CONTENDERS: usize = 4;

/// How many values are tried for a parameter before a known valid row's value is taken.
const ATTEMPTS: usize = 3;

/// What a move costs, in tuples visited, apart from its row's tuples and comparing all rows.
const MOVE_OVERHEAD: u64 = 20;

/// How many rows can be compared in the time of visiting a tuple.
const ROWS_PER_VISIT: u64 = 32;

/// Rates the values that a row in the making could take next.
trait Rater {
    fn choose(&mut self, value: Value);

    /// The best of the candidates, which are indices of the parameter's values.
    fn best(&mut self, parameter: usize, candidates: &FixedBitSet, rng: &mut Rng) -> Option<Offer>;
}

/// Rates by the number of open tuples.
struct ByCount<'a>(Gains, &'a TupleSet<'a>);

impl Rater for ByCount<'_> {
    fn choose(&mut self, value: Value) {
        self.0.choose(self.1, value);
    }

    fn best(&mut self, parameter: usize, candidates: &FixedBitSet, rng: &mut Rng) -> Option<Offer> {
        let first = self.1.space.values_of(parameter).start;
        self.0.best_of(parameter, candidates.ones().map(|it| first + it), self.1, rng)
    }
}

/// Rates by the weight of missing tuples.
struct ByWeight<'a> {
    tally: &'a Tally<'a>,
    is_chosen: Vec<bool>,
    gains: Vec<u64>,
}

impl Rater for ByWeight<'_> {
    fn choose(&mut self, value: Value) {
        self.is_chosen[value] = true;
        for tuple in self.tally.missing().iter().filter(|it| it.values.contains(&value)) {
            if let Ok(&last) = tuple.values.iter().filter(|&&it| !self.is_chosen[it]).exactly_one()
            {
                self.gains[last] += u64::from(tuple.weight);
            }
        }
    }

    fn best(&mut self, parameter: usize, candidates: &FixedBitSet, rng: &mut Rng) -> Option<Offer> {
        let first = self.tally.space().values_of(parameter).start;
        let values = candidates.ones().map(|it| first + it);
        let offers = values.map(|value| Offer { value, gain: self.gains[value] });
        offers.max_by_key(|it| (it.gain, rng.u32(..)))
    }
}

pub struct Consultant<'a, O> {
    space: &'a Space,
    oracle: &'a mut O,
    /// The row in the making, in the order in which it was set.
    settings: Vec<Setting>,
    /// The values that the oracle's filter last let through.
    candidates: FixedBitSet,
    /// Tuples for which the oracle has found a row, by their numbers.
    possible: FxHashSet<usize>,
    impossible: Vec<Values>,
}

impl<'a, O: Oracle> Consultant<'a, O> {
    /// The space has at most one layer.
    pub fn new(space: &'a Space, oracle: &'a mut O) -> Self {
        let candidates = FixedBitSet::with_capacity(space.sizes.iter().copied().max().unwrap_or(0));
        let (possible, impossible) = Default::default();
        Self { space, oracle, settings: Vec::new(), candidates, possible, impossible }
    }

    /// Every tuple that passes the oracle's cheap filter.
    pub fn candidates(&mut self) -> TupleSet<'a> {
        let mut set = TupleSet::empty(self.space);
        for layer in &self.space.layers {
            subsets(&layer.parameters, layer.strength, &mut |parameters| {
                self.insert_extensions(layer, parameters, &mut Values::new(), &mut set);
            });
        }
        set
    }

    fn insert_extensions(
        &mut self,
        layer: &Layer,
        parameters: &[usize],
        stem: &mut Values,
        set: &mut TupleSet,
    ) {
        let Some(&parameter) = parameters.get(stem.len()) else {
            return set.set(layer, stem, true);
        };
        self.start_with(stem);
        self.narrow(parameter);
        for value in self.candidates.clone().ones() {
            stem.push(self.space.value(Setting { parameter, value }));
            self.insert_extensions(layer, parameters, stem, set);
            stem.pop();
        }
    }

    /// How many of the tuples that the oracle called impossible are not in `covered`.
    pub fn impossible_outside(&self, covered: &TupleSet) -> u64 {
        let outside = |tuple: &&Values| !covered.contains(&self.space.layers[0], tuple);
        self.impossible.iter().filter(outside).count() as u64
    }

    /// The cost of one move in an array of so many rows.
    pub fn move_steps(&self, rows: usize) -> u64 {
        let scopes: u64 = self.space.layers.iter().map(Layer::tuples_per_row).sum();
        VISIT_STEPS * (MOVE_OVERHEAD + scopes + rows as u64 / ROWS_PER_VISIT)
    }

    fn start_with(&mut self, values: &[Value]) {
        self.settings.clear();
        self.settings.extend(values.iter().map(|&value| self.space.setting(value)));
    }

    /// The parameters that a tuple leaves unset, in random order.
    fn others(&self, tuple: &[Value], rng: &mut Rng) -> Vec<usize> {
        let is_unset = |&at: &usize| tuple.iter().all(|&value| self.space.owners[value] != at);
        let mut unset = (0..self.space.sizes.len()).filter(is_unset).collect_vec();
        rng.shuffle(&mut unset);
        unset
    }

    fn narrow(&mut self, parameter: usize) {
        self.candidates.clear();
        self.candidates.insert_range(..self.space.sizes[parameter]);
        self.oracle.narrow(&self.settings, parameter, &mut self.candidates);
    }

    fn accept(&self, row: Row<O::Witness>) -> ValidRow<O::Witness> {
        ValidRow { cells: self.space.import(&row.values), witness: row.witness }
    }

    fn complete_quickly(&mut self) -> Option<ValidRow<O::Witness>> {
        match self.oracle.complete(&self.settings, Effort::Quick) {
            Completion::Found(row) => Some(self.accept(row)),
            Completion::Impossible | Completion::Unknown => None,
        }
    }

    /// Sets the other parameters, best offer first, trusting the oracle's cheap filter.
    fn fill(
        &mut self,
        tuple: &[Value],
        rater: &mut impl Rater,
        rng: &mut Rng,
    ) -> Option<ValidRow<O::Witness>> {
        self.start_with(tuple);
        tuple.iter().for_each(|&value| rater.choose(value));
        let mut unset = self.others(tuple, rng);
        while !unset.is_empty() {
            let mut best: Option<(usize, Offer)> = None;
            for (place, &parameter) in unset.iter().enumerate().take(CONTENDERS) {
                self.narrow(parameter);
                let offer = rater.best(parameter, &self.candidates, rng)?;
                if best.is_none_or(|(_, best)| offer.gain > best.gain) {
                    best = Some((place, offer));
                }
            }
            let (place, offer) = best?;
            unset.swap_remove(place);
            self.settings.push(self.space.setting(offer.value));
            if !unset.is_empty() {
                rater.choose(offer.value);
            }
        }
        self.complete_quickly()
    }

    /// A row that completes the settings with a better value for a parameter than `known`.
    fn improve(
        &mut self,
        known: Value,
        gains: &mut Gains,
        open: &mut TupleSet,
        rng: &mut Rng,
    ) -> Option<ValidRow<O::Witness>> {
        let (layer, parameter) = (&self.space.layers[0], self.space.owners[known]);
        let first = self.space.values_of(parameter).start;
        self.narrow(parameter);
        for _ in 0..ATTEMPTS {
            let values = self.candidates.ones().map(|it| first + it);
            let offer = gains.best_of(parameter, values, open, rng);
            let value = offer.filter(|it| it.gain > 0 && it.value != known)?.value;
            self.settings.push(self.space.setting(value));
            let better = self.complete_quickly();
            self.settings.pop();
            if better.is_some() {
                return better;
            }
            // An impossible tuple would stay open, and lure row after row into the same failure.
            subsets(gains.chosen(), layer.strength - 1, &mut |stem| {
                let tuple = extended(stem, value);
                let is_doubtful =
                    open.contains(layer, &tuple) && !self.possible.contains(&layer.tuple(&tuple));
                if is_doubtful && self.decide(layer, &tuple).is_none() {
                    open.set(layer, &tuple, false);
                }
            });
            self.candidates.remove(value - first);
        }
        None
    }

    /// Finds any row with a tuple.
    fn decide(&mut self, layer: &Layer, tuple: &[Value]) -> Option<ValidRow<O::Witness>> {
        let settings = tuple.iter().map(|&value| self.space.setting(value)).collect_vec();
        match self.oracle.complete(&settings, Effort::Thorough) {
            Completion::Found(row) => {
                self.possible.insert(layer.tuple(tuple));
                return Some(self.accept(row));
            }
            Completion::Impossible => self.impossible.push(tuple.into()),
            Completion::Unknown => {}
        }
        None
    }
}

impl<O: Oracle> Builder for Consultant<'_, O> {
    type Witness = O::Witness;

    fn row_with(
        &mut self,
        layer: &Layer,
        tuple: &[Value],
        open: &mut TupleSet,
        rng: &mut Rng,
    ) -> Option<ValidRow<O::Witness>> {
        if let Some(row) = self.fill(tuple, &mut ByCount(Gains::new(open), open), rng) {
            return Some(row);
        }
        let mut row = self.decide(layer, tuple)?;
        let mut gains = Gains::new(open);
        self.start_with(tuple);
        tuple.iter().for_each(|&value| gains.choose(open, value));
        for parameter in self.others(tuple, rng) {
            row = self.improve(row.cells[parameter], &mut gains, open, rng).unwrap_or(row);
            self.settings.push(self.space.setting(row.cells[parameter]));
            gains.choose(open, row.cells[parameter]);
        }
        Some(row)
    }
}

impl<O: Oracle> Mover for Consultant<'_, O> {
    type Witness = O::Witness;

    /// Swaps the row that is missed least, sparing the newest, for one around a missing tuple.
    fn step(&mut self, search: &mut Search<O::Witness>, rng: &mut Rng) {
        let (rows, before) = (search.witnesses.len(), search.tally.steps());
        let missing = search.tally.missing();
        let tuple = missing[rng.usize(..missing.len())].values.clone();
        let row = search.least_missed(rows - 1, rng).unwrap_or(0);
        let old = search.swap_remove(row);

        let values = self.space.owners.len();
        let (is_chosen, gains) = (vec![false; values], vec![0; values]);
        let mut rater = ByWeight { tally: &search.tally, is_chosen, gains };
        for single in search.tally.missing().iter().filter(|it| it.values.len() == 1) {
            rater.gains[single.values[0]] = u64::from(single.weight);
        }
        let new = self.fill(&tuple, &mut rater, rng);
        search.push(new.unwrap_or(old));
        (0..search.tally.missing().len()).for_each(|index| search.tally.press(index, 1));
        let spent = search.tally.steps() - before;
        search.tally.spend(self.move_steps(rows).saturating_sub(spent) as usize);
    }
}
