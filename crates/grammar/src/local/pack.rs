//! Trees that take in as many waiting tuples as there is room for.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use fastrand::Rng;

use super::Placed;
use super::build::Draft;
use super::shortest::Shortest;
use super::tuples::Tuples;

/// How many waiting tuples are looked at in vain for one node.
const LOOKS_PER_NODE: usize = 256;
/// How often a tuple is taken in without being covered before it has to wait for its own turn.
const MAX_LIFTS: u8 = 2;
/// The leads are worked out again once one in so many symbols has run out of waiting tuples.
const STALE_SHARE: usize = 256;

/// The way from a symbol to the nearest one with a waiting tuple.
#[derive(Clone, Copy)]
struct Lead {
    cost: u64,
    production: usize,
    goal: usize,
}

/// A tuple's place in the order.
type Rank = u32;

pub struct Packer<'a> {
    shortest: &'a Shortest<'a>,
    tuples: &'a Tuples<'a>,
    order: &'a [usize],
    room: u64,
    /// For each tuple, its rank, and how much more often it may be taken in.
    ranks: Vec<Rank>,
    lifts: Vec<u8>,
    /// The waiting tuples that start with each production.
    by_production: Vec<BTreeSet<Rank>>,
    /// Those that start with a production of each symbol, with their price.
    by_symbol: Vec<BTreeSet<(u64, Rank)>>,
    /// For each production, whether one of its tuples reaches below its children.
    is_deep: Vec<bool>,
    leads: Vec<Option<Lead>>,
    exhausted: usize,
}

impl<'a> Packer<'a> {
    /// Of equals, the last of `order` is taken in first.
    pub fn new(shortest: &'a Shortest, tuples: &'a Tuples, order: &'a [usize], room: u64) -> Self {
        let mut packer = Packer {
            shortest,
            tuples,
            order,
            room,
            ranks: vec![0; order.len()],
            lifts: vec![MAX_LIFTS; order.len()],
            by_production: vec![BTreeSet::new(); shortest.extra.len()],
            by_symbol: vec![BTreeSet::new(); shortest.productions.len()],
            is_deep: vec![false; shortest.extra.len()],
            leads: Vec::new(),
            exhausted: 0,
        };
        for (&tuple, rank) in order.iter().zip(0..) {
            let pattern = packer.pattern(tuple);
            packer.is_deep[pattern[0].production as usize] |=
                pattern.iter().any(|it| it.parent > 0);
            packer.ranks[tuple] = rank;
            packer.set_waiting(tuple, true);
        }
        packer.find_leads();
        packer
    }

    fn pattern(&self, tuple: usize) -> &'a [Placed] {
        &self.tuples.entries[tuple].patterns[0]
    }

    fn set_waiting(&mut self, tuple: usize, waits: bool) {
        let (pattern, rank) = (self.pattern(tuple), self.ranks[tuple]);
        let price = pattern.iter().map(|it| self.shortest.extra[it.production as usize]).sum();
        let production = pattern[0].production as usize;
        let of_symbol = &mut self.by_symbol[self.shortest.left(production)];
        if waits {
            self.by_production[production].insert(rank);
            of_symbol.insert((price, rank));
        } else if self.by_production[production].remove(&rank) {
            of_symbol.remove(&(price, rank));
            self.exhausted += usize::from(of_symbol.is_empty());
        }
    }

    /// Takes the tuple into no more trees, and says whether it was waiting.
    pub fn retire(&mut self, tuple: usize) -> bool {
        let was_waiting = std::mem::take(&mut self.lifts[tuple]) > 0;
        if was_waiting {
            self.set_waiting(tuple, false);
        }
        was_waiting
    }

    /// A tree around the tuple.
    pub fn around(&mut self, tuple: usize, rng: &mut Rng) -> Vec<Placed> {
        if self.exhausted > self.by_symbol.len() / STALE_SHARE {
            self.find_leads();
        }
        let (shortest, mut room, mut lifted) = (self.shortest, self.room, Vec::new());
        let tree = Draft::around(shortest, self.pattern(tuple), 0, rng).finish(|draft, node| {
            let mut below = Rank::MAX;
            while let Some((price, tuple)) = self.fitting(draft, node, room, &mut below) {
                // Even what is free takes some room, or nothing would bound the tree.
                room -= price.max(1);
                draft.impose(node, self.pattern(tuple));
                self.set_waiting(tuple, false);
                lifted.push(tuple);
            }
            if let (None, Some(lead)) = (draft.production(node), self.leads[draft.symbol(node)])
                && lead.goal != draft.symbol(node)
                && lead.cost <= room
                && !self.by_symbol[lead.goal].is_empty()
            {
                room -= shortest.extra[lead.production];
                draft.expand(node, lead.production);
            }
        });
        for tuple in lifted {
            self.lifts[tuple] -= 1;
            self.set_waiting(tuple, self.lifts[tuple] > 0);
        }
        tree
    }

    /// A waiting tuple that fits at the node, and its price. An open node takes the dearest; the
    /// search at another goes on `below` the rank at which it stopped.
    fn fitting(
        &self,
        draft: &Draft,
        node: usize,
        room: u64,
        below: &mut Rank,
    ) -> Option<(u64, usize)> {
        if room == 0 {
            return None;
        }
        let Some(production) = draft.production(node) else {
            let mut affordable = self.by_symbol[draft.symbol(node)].range(..=(room, Rank::MAX));
            return affordable.next_back().map(|&(price, rank)| (price, self.order[rank as usize]));
        };
        let looks = match self.is_deep[production] || draft.has_open_child(node) {
            true => LOOKS_PER_NODE,
            false => 0,
        };
        self.by_production[production].range(..*below).rev().take(looks).find_map(|&rank| {
            *below = rank;
            let tuple = self.order[rank as usize];
            Some((draft.price(node, self.pattern(tuple), room)?, tuple))
        })
    }

    fn find_leads(&mut self) {
        let shortest = self.shortest;
        let cheapest = self.by_symbol.iter().enumerate().filter(|_| self.room > 0);
        let mut queue: BinaryHeap<_> = cheapest
            .filter_map(|(symbol, all)| Some(Reverse((all.first()?.0, symbol, 0, symbol))))
            .collect();
        self.leads = vec![None; shortest.productions.len()];
        while let Some(Reverse((cost, symbol, production, goal))) = queue.pop() {
            if self.leads[symbol].is_some() || cost > self.room {
                continue;
            }
            self.leads[symbol] = Some(Lead { cost, production, goal });
            for &(user, _) in &shortest.uses[symbol] {
                let left = shortest.left(user);
                if self.leads[left].is_none() {
                    queue.push(Reverse((cost + shortest.extra[user], left, user, goal)));
                }
            }
        }
        self.exhausted = 0;
    }
}
