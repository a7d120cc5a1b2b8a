//! The cheapest derivation of each symbol, and the cheapest way to reach it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{MAX_COST, MAX_DEPTH, MAX_TOTAL_COST, Placed, Shape};
use crate::{Grammar, TooLarge};

/// Costs are kept in these parts. Every step costs one, so cheapest derivations end.
pub(super) const PARTS: u64 = 16;

pub(super) const NEVER: u64 = u64::MAX;

/// Sums stop here, far above any limit and far below [`NEVER`].
const HUGE: u64 = 1 << 40;

/// A production, and one of the symbols that it leaves.
pub(super) type Use = (usize, usize);

/// A grammar's cheapest derivations and contexts.
pub struct Shortest<'a> {
    pub(super) grammar: &'a Grammar,
    /// For each symbol, its productions that some sentence uses, cheapest first.
    pub(super) productions: Vec<Vec<usize>>,
    /// For each symbol, where those leave it.
    pub(super) uses: Vec<Vec<Use>>,
    /// What each production costs more than its symbol's cheapest.
    pub(super) extra: Vec<u64>,
    /// The last step of each symbol's cheapest context.
    pub(super) above: Vec<Option<Use>>,
    sizes: Vec<u64>,
    own: Vec<u64>,
    greatest: u64,
    total: u64,
    deepest: usize,
}

impl<'a> Shortest<'a> {
    /// Works them out.
    pub fn new(grammar: &'a Grammar, shapes: &[Shape]) -> Self {
        let all = &grammar.productions;
        let mentioned = all.iter().flat_map(|it| it.right.iter().chain([&it.left]));
        let symbols = mentioned.fold(grammar.start, |most, &symbol| most.max(symbol)) + 1;
        let own: Vec<u64> = shapes.iter().map(|shape| shape.cost * PARTS + 1).collect();
        let mut uses = vec![Vec::new(); symbols];
        for (index, production) in all.iter().enumerate() {
            for (position, &symbol) in production.right.iter().enumerate() {
                uses[symbol].push((index, position));
            }
        }

        let (mut sizes, mut totals) = (vec![NEVER; symbols], own.clone());
        let mut waiting: Vec<usize> = all.iter().map(|it| it.right.len()).collect();
        let leaves = (0..all.len()).filter(|&at| waiting[at] == 0);
        let mut queue: BinaryHeap<_> = leaves.map(|at| Reverse((totals[at], at))).collect();
        let mut productions = vec![Vec::new(); symbols];
        let (mut extra, mut heights) = (vec![NEVER; all.len()], vec![0; symbols]);
        let height = |index: usize, heights: &[usize]| {
            1 + all[index].right.iter().map(|&it| heights[it]).max().unwrap_or(0)
        };
        while let Some(Reverse((total, index))) = queue.pop() {
            let symbol = all[index].left;
            productions[symbol].push(index);
            if sizes[symbol] == NEVER {
                (sizes[symbol], heights[symbol]) = (total, height(index, &heights));
                for &(user, _) in &uses[symbol] {
                    totals[user] = (totals[user] + total).min(HUGE);
                    waiting[user] -= 1;
                    if waiting[user] == 0 {
                        queue.push(Reverse((totals[user], user)));
                    }
                }
            }
            extra[index] = total - sizes[symbol];
        }

        let (mut above, mut reached) = (vec![None; symbols], vec![false; symbols]);
        let (mut greatest, mut total, mut deepest, mut depths) = (0, 0, 0, vec![0; symbols]);
        let mut queue = BinaryHeap::from([Reverse((0, grammar.start, None))]);
        while let Some(Reverse((distance, symbol, through))) = queue.pop() {
            if std::mem::replace(&mut reached[symbol], true) {
                continue;
            }
            above[symbol] = through;
            depths[symbol] = through.map_or(0, |(user, _): Use| depths[all[user].left] + 1);
            for &index in &productions[symbol] {
                deepest = deepest.max(depths[symbol] + height(index, &heights));
                let cost = sizes[grammar.start] + distance + extra[index];
                (greatest, total) = (greatest.max(cost), (total + cost).min(HUGE));
                for (position, &child) in all[index].right.iter().enumerate() {
                    queue.push(Reverse((distance + extra[index], child, Some((index, position)))));
                }
            }
        }
        for symbol in 0..symbols {
            uses[symbol].retain(|&(user, _)| extra[user] != NEVER && reached[all[user].left]);
            if !reached[symbol] {
                productions[symbol].clear();
            }
        }
        Self { grammar, productions, uses, extra, above, sizes, own, greatest, total, deepest }
    }

    /// Whether the symbol has a derivation.
    pub fn is_productive(&self, symbol: usize) -> bool {
        self.sizes.get(symbol).is_some_and(|&size| size != NEVER)
    }

    /// The symbol's productions that some derivation of the start symbol uses, cheapest first.
    pub fn productions(&self, symbol: usize) -> &[usize] {
        self.productions.get(symbol).map_or(&[], Vec::as_slice)
    }

    /// The production and position under which the symbol stands in its cheapest context.
    pub fn above(&self, symbol: usize) -> Option<(usize, usize)> {
        self.above[symbol]
    }

    /// Refuses a grammar in which some production has only huge derivations.
    pub fn check(&self) -> Result<(), TooLarge> {
        let limits = [
            (self.deepest > MAX_DEPTH, TooLarge::Depth),
            (self.greatest / PARTS > MAX_COST, TooLarge::Derivation),
            (self.total / PARTS > MAX_TOTAL_COST, TooLarge::Total),
        ];
        limits.into_iter().find(|it| it.0).map_or(Ok(()), |it| Err(it.1))
    }

    pub(super) fn cost(&self, tree: &[Placed]) -> u64 {
        tree.iter().map(|it| self.own[it.production as usize]).sum()
    }

    /// The symbol's productions that cost at most `room` more than its cheapest.
    pub(super) fn affordable(&self, symbol: usize, room: u64) -> &[usize] {
        let all = &self.productions[symbol];
        &all[..all.partition_point(|&it| self.extra[it] <= room)]
    }

    pub(super) fn left(&self, production: usize) -> usize {
        self.grammar.productions[production].left
    }

    pub(super) fn right(&self, production: usize) -> &'a [usize] {
        &self.grammar.productions[production].right
    }

    pub(super) fn label(&self, production: usize) -> u32 {
        self.grammar.productions[production].label as u32
    }
}
