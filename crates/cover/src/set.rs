//! A set of tuples: those still open, or those covered.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::counting::{binomial, subsets};
use crate::space::{Layer, Space, Value, Values, extended};
use crate::words;

/// The most combinations of parameters that are compared by their number of tuples, in a layer.
const MAX_SCOPES: u64 = 2048;

/// Some parameters of a layer, as many as its strength, and how many of their tuples a set has.
pub struct Scope<'a> {
    pub layer: &'a Layer,
    pub parameters: Values,
    pub tuples: usize,
}

/// Each tuple is in the line of each of its stems.
#[derive(Clone)]
pub struct TupleSet<'a> {
    pub space: &'a Space,
    lines: Vec<u64>,
    /// For each value, the tuples that have it, each counted once for each of its other values.
    demand: Vec<u64>,
    len: u64,
}

/// The words of a row's bitset that are not 0, in order, each with its index. Where a parameter has many
/// values, they are few of all.
fn words_of(row: &[Value]) -> Vec<(usize, u64)> {
    let bits = row.iter().sorted_unstable().map(|it| (it / words::BITS, 1 << (it % words::BITS)));
    bits.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 | b.1)) } else { Err((a, b)) }).collect()
}

impl<'a> TupleSet<'a> {
    pub fn empty(space: &'a Space) -> Self {
        let lines = vec![0; space.stems * space.line];
        Self { space, lines, demand: vec![0; space.owners.len()], len: 0 }
    }

    /// All tuples that are made of the values in the bitset `alive`.
    pub fn full(space: &'a Space, alive: &[u64]) -> Self {
        let mut set = Self::empty(space);
        for layer in &space.layers {
            let mut copies = 0;
            space.each_stem(layer, &mut |stem| {
                if stem.iter().all(|&value| words::contains(alive, value)) {
                    let line = set.line_mut(layer, stem);
                    line.copy_from_slice(alive);
                    space.confine(layer, stem, line);
                    let own = stem.iter().flat_map(|&value| space.values_of(space.owners[value]));
                    own.for_each(|value| words::remove(line, value));
                    let count = words::count(line);
                    stem.iter().for_each(|&value| set.demand[value] += count);
                    copies += count;
                }
            });
            set.len += copies / layer.strength as u64;
        }
        set
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn demand(&self, value: Value) -> u64 {
        self.demand[value]
    }

    /// The values that complete `stem` to a tuple of the set.
    pub fn line(&self, layer: &Layer, stem: &[Value]) -> &[u64] {
        &self.lines[layer.stem(stem) * self.space.line..][..self.space.line]
    }

    fn line_mut(&mut self, layer: &Layer, stem: &[Value]) -> &mut [u64] {
        &mut self.lines[layer.stem(stem) * self.space.line..][..self.space.line]
    }

    pub fn contains(&self, layer: &Layer, tuple: &[Value]) -> bool {
        tuple
            .split_last()
            .is_some_and(|(&last, stem)| words::contains(self.line(layer, stem), last))
    }

    /// Adds or removes one tuple.
    pub fn set(&mut self, layer: &Layer, tuple: &[Value], is_member: bool) {
        if self.contains(layer, tuple) == is_member {
            return;
        }
        let change = if is_member { words::insert } else { words::remove };
        let sign = if is_member { 1 } else { -1 };
        let mut stem: Values = tuple[1..].into();
        for (place, &value) in tuple.iter().enumerate() {
            change(self.line_mut(layer, &stem), value);
            let demand = &mut self.demand[value];
            *demand = demand.wrapping_add_signed(sign * stem.len() as i64);
            if let Some(next) = stem.get_mut(place) {
                *next = value;
            }
        }
        self.len = self.len.wrapping_add_signed(sign);
    }

    /// Removes the tuples of a row, and counts those that were there.
    pub fn remove_row(&mut self, row: &[Value]) -> u64 {
        let (cells, before) = (words_of(row), self.len);
        for layer in &self.space.layers {
            let mut copies = 0;
            layer.stems_of(row, &mut |stem| {
                let (line, mut count) = (self.line_mut(layer, stem), 0);
                for &(index, cells) in &cells {
                    count += u64::from((line[index] & cells).count_ones());
                    line[index] &= !cells;
                }
                stem.iter().for_each(|&value| self.demand[value] -= count);
                copies += count;
            });
            self.len -= copies / layer.strength as u64;
        }
        before - self.len
    }

    /// Adds the tuples of a row, and counts those that were not there.
    pub fn insert_row(&mut self, row: &[Value]) -> u64 {
        let (space, before) = (self.space, self.len);
        let cells = space.bitset(row.iter().copied());
        let mut others = cells.clone();
        for layer in &space.layers {
            let mut copies = 0;
            layer.stems_of(row, &mut |stem| {
                others.copy_from_slice(&cells);
                space.confine(layer, stem, &mut others);
                stem.iter().for_each(|&value| words::remove(&mut others, value));
                let mut count = 0;
                for (word, others) in self.line_mut(layer, stem).iter_mut().zip(&others) {
                    count += u64::from((!*word & others).count_ones());
                    *word |= others;
                }
                stem.iter().for_each(|&value| self.demand[value] += count);
                copies += count;
            });
            self.len += copies / layer.strength as u64;
        }
        self.len - before
    }

    /// The weight of the set's tuples in a row, given each value's weight.
    pub fn weight_in(&self, row: &[Value], weight: impl Fn(Value) -> f64) -> f64 {
        let cells = words_of(row);
        let mut total = 0.0;
        for layer in &self.space.layers {
            layer.stems_of(row, &mut |stem| {
                let (line, start, mut sum) = (self.line(layer, stem), self.space.after(stem), 0.0);
                for &(index, cells) in &cells {
                    let last = words::ones_of(line[index] & cells & words::from_bit(start, index));
                    last.for_each(|bit| sum += weight(index * words::BITS + bit));
                }
                total += stem.iter().fold(sum, |product, &value| product * weight(value));
            });
        }
        total
    }

    /// Visits the stems that have `value` and otherwise only the ascending `others`, which are of
    /// other parameters, each with its line.
    pub fn lines_through(
        &self,
        value: Value,
        others: &[Value],
        mut visit: impl FnMut(&Layer, &[Value], &[u64]),
    ) {
        for layer in self.space.layers.iter().filter(|it| it.strength > 1 && it.has(value)) {
            let mut visit_stem = |rest: &[Value]| {
                if rest.iter().all(|&other| layer.has(other)) {
                    let stem = extended(rest, value);
                    visit(layer, &stem, self.line(layer, &stem));
                }
            };
            subsets(others, layer.strength - 2, &mut visit_stem);
        }
    }

    /// Visits the set's tuples over some parameters of a layer.
    pub fn each_in(
        &self,
        layer: &Layer,
        parameters: &[usize],
        mut visit: impl FnMut(&[Value], Value),
    ) {
        let Some((&last, others)) = parameters.split_last() else { return };
        let last = self.space.values_of(last);
        self.space.each_choice(others, &mut |stem| {
            let line = &self.line(layer, stem)[..last.end.div_ceil(words::BITS)];
            let values = words::ones_from(line, last.start).take_while(|&value| value < last.end);
            values.for_each(|value| visit(stem, value));
        });
    }

    /// Scopes of the parameters with the most values, the fullest first. No two tuples of one
    /// scope fit in one row.
    pub fn fullest_scopes(&self) -> Vec<Scope<'a>> {
        let mut scopes = Vec::new();
        for layer in &self.space.layers {
            let in_demand = |&at: &usize| {
                let values = self.space.values_of(at);
                Reverse((values.clone().filter(|&it| self.demand[it] > 0).count(), values.len()))
            };
            let counts = layer.strength..=layer.parameters.len();
            let count = counts.take_while(|&it| binomial(it, layer.strength) <= MAX_SCOPES).last();
            let widest = layer.parameters.iter().copied().sorted_by_cached_key(in_demand);
            let widest = widest.take(count.unwrap_or(0)).sorted().collect_vec();
            subsets(&widest, layer.strength, &mut |parameters| {
                let mut tuples = 0;
                self.each_in(layer, parameters, |_, _| tuples += 1);
                scopes.push(Scope { layer, parameters: parameters.into(), tuples });
            });
        }
        scopes.sort_by_key(|it| Reverse(it.tuples));
        scopes
    }

    /// No fewer rows can hold the set.
    pub fn lower_bound(&self) -> usize {
        let fullest = self.fullest_scopes().first().map_or(0, |it| it.tuples);
        fullest.max(usize::from(!self.is_empty()))
    }
}
