//! Numbers values and tuples, with no table entry for each combination of parameters.
//!
//! The values of all parameters are numbered in one run. A *layer* is a set of parameters with a
//! strength; a *stem* is one of its tuples less one value; and a stem's *line* is a bitset of the
//! values that complete it. Sets of tuples are stored as lines, and so read a word at a time.

use std::ops::Range;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::counting::{add_factor, binomial, subsets};
use crate::{Group, Setting, words};

/// A value of some parameter, in the numbering of all parameters' values.
pub type Value = usize;

/// Values of different parameters, ascending.
pub type Values = SmallVec<[Value; 4]>;

/// Ascending `stem` with `value` in its place.
pub fn extended(stem: &[Value], value: Value) -> Values {
    let mut values = Values::new();
    let mut pending = Some(value);
    for &other in stem {
        if let Some(value) = pending.take_if(|it| *it < other) {
            values.push(value);
        }
        values.push(other);
    }
    values.extend(pending);
    values
}

/// One group's tuples.
pub struct Layer {
    pub strength: usize,
    /// Ascending.
    pub parameters: Vec<usize>,
    /// The same, as a bitset.
    pub members: Vec<u64>,
    /// The parameters' values, as a bitset.
    pub values: Vec<u64>,
    /// Earlier layers of the same strength, which own the tuples that this one shares with them.
    elders: Vec<usize>,
    /// What each value adds to a tuple's colexicographic rank, in each place.
    ranks: Vec<usize>,
    first_tuple: usize,
    first_stem: usize,
}

impl Layer {
    /// The number, among all layers' tuples, of these ascending values.
    pub fn tuple(&self, values: &[Value]) -> usize {
        self.first_tuple + self.rank(values)
    }

    /// The number, among all layers' stems, of these ascending values.
    pub fn stem(&self, values: &[Value]) -> usize {
        self.first_stem + self.rank(values)
    }

    fn rank(&self, values: &[Value]) -> usize {
        values.iter().enumerate().map(|(place, it)| self.ranks[it * self.strength + place]).sum()
    }

    pub fn has(&self, value: Value) -> bool {
        words::contains(&self.values, value)
    }

    /// The number of its tuples that a full row holds.
    pub fn tuples_per_row(&self) -> u64 {
        binomial(self.parameters.len(), self.strength)
    }

    /// Visits the stems that a full row holds.
    pub fn stems_of(&self, row: &[Value], visit: &mut impl FnMut(&[Value])) {
        let cells = self.parameters.iter().map(|&at| row[at]).collect_vec();
        subsets(&cells, self.strength - 1, visit);
    }
}

/// All tuples of one problem.
pub struct Space {
    pub sizes: Vec<usize>,
    /// The parameter of each value.
    pub owners: Vec<usize>,
    pub layers: Vec<Layer>,
    pub tuples: usize,
    pub stems: usize,
    /// The words in a line.
    pub line: usize,
    first_values: Vec<Value>,
}

impl Space {
    /// The groups must have passed [`check_size`](crate::limits::check_size).
    pub fn new(sizes: &[usize], groups: &[Group]) -> Self {
        let owners = (0..sizes.len()).flat_map(|at| std::iter::repeat_n(at, sizes[at]));
        let owners = owners.collect_vec();
        let first_values = (0..=sizes.len()).map(|at| owners.partition_point(|&it| it < at));
        let mut space = Self {
            sizes: sizes.to_vec(),
            first_values: first_values.collect(),
            line: owners.len().div_ceil(words::BITS),
            owners,
            layers: Vec::new(),
            tuples: 0,
            stems: 0,
        };
        if !sizes.contains(&0) {
            let groups = groups.iter().map(Group::normalised);
            groups.filter(|it| it.strength > 0).for_each(|it| space.add_layer(it));
        }
        space
    }

    fn add_layer(&mut self, Group { parameters, strength }: Group) {
        let mut ranks = vec![0; self.owners.len() * strength];
        let mut counts = vec![0; strength + 1];
        counts[0] = 1u64;
        for &parameter in &parameters {
            for (index, value) in self.values_of(parameter).enumerate() {
                for place in 0..strength {
                    // What saturates is in no tuple's rank, since the total is small.
                    let skipped = counts[place].saturating_mul(index as u64);
                    let rank = counts[place + 1].saturating_add(skipped);
                    ranks[value * strength + place] = rank as usize;
                }
            }
            add_factor(&mut counts, self.sizes[parameter] as u64);
        }
        let layer = Layer {
            strength,
            members: words::from_ones(self.sizes.len(), parameters.iter().copied()),
            values: self.bitset(parameters.iter().flat_map(|&at| self.values_of(at))),
            parameters,
            elders: self.layers.iter().positions(|it| it.strength == strength).collect(),
            ranks,
            first_tuple: self.tuples,
            first_stem: self.stems,
        };
        self.layers.push(layer);
        self.tuples += counts[strength] as usize;
        self.stems += counts[strength - 1] as usize;
    }

    pub fn values_of(&self, parameter: usize) -> Range<Value> {
        self.first_values[parameter]..self.first_values[parameter + 1]
    }

    pub fn value(&self, setting: Setting) -> Value {
        self.first_values[setting.parameter] + setting.value
    }

    pub fn setting(&self, value: Value) -> Setting {
        let parameter = self.owners[value];
        Setting { parameter, value: value - self.first_values[parameter] }
    }

    /// A row that numbers each parameter's values from 0, in this space's numbering.
    pub fn import(&self, row: &[usize]) -> Vec<Value> {
        row.iter().zip(&self.first_values).map(|(value, first)| first + value).collect()
    }

    /// The inverse of [`Self::import`].
    pub fn export(&self, row: &[Value]) -> Vec<usize> {
        row.iter().zip(&self.first_values).map(|(value, first)| value - first).collect()
    }

    pub fn bitset(&self, values: impl IntoIterator<Item = Value>) -> Vec<u64> {
        words::from_ones(self.owners.len(), values)
    }

    /// The first value that can follow `stem` in an ascending tuple.
    pub fn after(&self, stem: &[Value]) -> Value {
        stem.last().map_or(0, |&last| self.first_values[self.owners[last] + 1])
    }

    /// Visits every stem of a layer.
    pub fn each_stem(&self, layer: &Layer, visit: &mut impl FnMut(&[Value])) {
        subsets(&layer.parameters, layer.strength - 1, &mut |it| self.each_choice(it, visit));
    }

    /// Visits every combination of the parameters' values.
    pub fn each_choice(&self, parameters: &[usize], visit: &mut impl FnMut(&[Value])) {
        let mut values: Values = parameters.iter().map(|&at| self.first_values[at]).collect();
        loop {
            visit(&values);
            let has_advanced = values.iter_mut().zip(parameters).rev().any(|(value, &at)| {
                let range = self.values_of(at);
                *value = if *value + 1 == range.end { range.start } else { *value + 1 };
                *value != range.start
            });
            if !has_advanced {
                return;
            }
        }
    }

    /// Keeps those values in `line` that make a tuple of this layer, and of no earlier one, with
    /// the stem. The stem's own parameters are left to the caller.
    pub fn confine(&self, layer: &Layer, stem: &[Value], line: &mut [u64]) {
        line.iter_mut().zip(&layer.values).for_each(|(word, own)| *word &= own);
        for elder in layer.elders.iter().map(|&at| &self.layers[at]) {
            if stem.iter().all(|&value| elder.has(value)) {
                line.iter_mut().zip(&elder.values).for_each(|(word, taken)| *word &= !taken);
            }
        }
    }
}
