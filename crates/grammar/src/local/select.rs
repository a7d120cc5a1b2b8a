//! Builds derivations until every tuple has met its fate, then drops those that are not needed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::build::Draft;
use super::shortest::{PARTS, Shortest};
use super::tuples::{Class, Pattern, Tuples};
use super::{Choice, Fate, Judge, Options, Placed, Reading, Tuple};

/// How many waiting tuples are looked at for one node.
const LOOKS_PER_NODE: usize = 256;
/// How often a tuple is taken in without being covered before it has to wait for its own turn.
const MAX_LIFTS: u8 = 2;
/// How many times more tries a production gets than a path.
const PRODUCTION_EFFORT: usize = 16;
/// The same for a tuple that would otherwise be left undecided.
const UNDERIVED_EFFORT: usize = 4;
/// The tries for a tuple that has already been derived, where more are not worth their time.
const FEW_TRIES: usize = 6;
/// After this many times `Options::tries` in vain, every derived path gets only a few.
const PATIENCE: usize = 1024;
/// How many subtrees are remembered in which a production was read as meant.
const MAX_DONORS: usize = 12;
/// The most patterns that the judge is asked to rule out for one tuple.
const MAX_VARIANTS: usize = 256;

/// A derivation that the judge let through.
struct Candidate {
    tree: Vec<Placed>,
    meant: Vec<u32>,
    read: Vec<u32>,
}

/// The way from a symbol to the nearest one with a waiting tuple.
#[derive(Clone, Copy)]
struct Lead {
    cost: u64,
    production: usize,
    goal: usize,
}

struct Selection<'a> {
    shortest: &'a Shortest<'a>,
    tuples: &'a Tuples<'a>,
    options: &'a Options,
    judge: &'a dyn Judge,
    rng: Rng,
    fates: Vec<Fate>,
    lifts: Vec<u8>,
    /// For each production, the tuples that start with it and may be taken in.
    waiting: Vec<Vec<u32>>,
    leads: Vec<Option<Lead>>,
    leads_are_stale: bool,
    tries_in_vain: usize,
    kept: Vec<Candidate>,
    /// For each production, some kept trees that were read with it, and its node there.
    donors: Vec<Vec<(usize, usize)>>,
}

pub fn select(
    shortest: &Shortest,
    tuples: &Tuples,
    options: &Options,
    judge: &dyn Judge,
) -> Choice {
    let mut rng = Rng::with_seed(options.seed);
    let mut order = (0..tuples.entries.len()).collect_vec();
    rng.shuffle(&mut order);
    order.sort_by_key(|&tuple| tuples.entries[tuple].class);
    let mut waiting = vec![Vec::new(); shortest.extra.len()];
    for &tuple in &order {
        waiting[tuples.entries[tuple].patterns[0][0].production as usize].push(tuple as u32);
    }
    let mut selection = Selection {
        shortest,
        tuples,
        options,
        judge,
        rng,
        fates: vec![Fate::Undecided; order.len()],
        lifts: vec![0; order.len()],
        waiting,
        leads: Vec::new(),
        leads_are_stale: true,
        tries_in_vain: 0,
        kept: Vec::new(),
        donors: vec![Vec::new(); shortest.extra.len()],
    };
    for tuple in order {
        if options.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            break;
        }
        if selection.fates[tuple] != Fate::Covered {
            selection.pursue(tuple);
        }
    }
    selection.into_choice()
}

impl Selection<'_> {
    fn pursue(&mut self, tuple: usize) {
        if self.lifts[tuple] < MAX_LIFTS {
            self.lifts[tuple] = MAX_LIFTS;
            let tree = self.packed(tuple);
            if let Some(candidate) = self.judged(&tree)
                && candidate.read.iter().any(|&it| self.fates[it as usize] != Fate::Covered)
            {
                self.keep(candidate);
            }
        }
        if self.fates[tuple] == Fate::Undecided && self.is_ruled_out(tuple) {
            self.fates[tuple] = Fate::Impossible;
            return;
        }
        let (mut fallback, mut tried) = (None, FxHashSet::default());
        for attempt in 0.. {
            let is_derived = fallback.is_some() || self.fates[tuple] == Fate::Shadowed;
            if self.fates[tuple] == Fate::Covered || attempt >= self.tries(tuple, is_derived) {
                break;
            }
            let tree = self.varied(tuple, attempt);
            if !tried.insert(tree.iter().map(|it| it.production).collect_vec()) {
                continue;
            }
            match self.judged(&tree) {
                Some(candidate) if candidate.read.binary_search(&(tuple as u32)).is_ok() => {
                    self.keep(candidate)
                }
                other => {
                    self.tries_in_vain += 1;
                    fallback = fallback.or(other);
                }
            }
        }
        if let Some(candidate) = fallback.filter(|_| self.fates[tuple] == Fate::Undecided) {
            self.keep(candidate);
        }
    }

    fn tries(&self, tuple: usize, is_derived: bool) -> usize {
        let (entry, usual) = (&self.tuples.entries[tuple], self.options.tries);
        let has_hope = || {
            let alone = |it: &Placed| self.tuples.of_production(it.production as usize);
            self.tries_in_vain < usual * PATIENCE
                && entry.patterns[0].iter().all(|it| self.fates[alone(it)] == Fate::Covered)
        };
        match entry.class {
            Class::Production => usual * PRODUCTION_EFFORT,
            _ if !is_derived && has_hope() => usual * UNDERIVED_EFFORT,
            Class::Path if has_hope() => usual,
            _ => FEW_TRIES,
        }
    }

    fn judged(&self, tree: &[Placed]) -> Option<Candidate> {
        let derivation = tree.iter().map(|it| it.production as usize).collect_vec();
        let read = match self.judge.read(&derivation) {
            Reading::Refused => return None,
            Reading::As(other) if other != tree => Some(self.tuples.held_by(&other)),
            Reading::As(_) | Reading::AsMeant => None,
        };
        let meant = self.tuples.held_by(tree);
        Some(match read {
            Some(read) => Candidate { tree: tree.to_vec(), meant, read },
            None => Candidate { tree: tree.to_vec(), meant: Vec::new(), read: meant },
        })
    }

    fn keep(&mut self, candidate: Candidate) {
        for (held, fate) in [(&candidate.meant, Fate::Shadowed), (&candidate.read, Fate::Covered)] {
            for &tuple in held {
                self.fates[tuple as usize] = self.fates[tuple as usize].max(fate);
            }
        }
        for (node, place) in candidate.tree.iter().enumerate() {
            let production = place.production as usize;
            if self.donors[production].len() < MAX_DONORS
                && candidate
                    .read
                    .binary_search(&(self.tuples.of_production(production) as u32))
                    .is_ok()
            {
                self.donors[production].push((self.kept.len(), node));
            }
        }
        self.kept.push(candidate);
    }

    /// For each node of the pattern, the productions that it stands for.
    fn twins(&self, pattern: &Pattern) -> Vec<Vec<usize>> {
        let twins = |(index, place): (usize, &Placed)| match index == 0
            || pattern.iter().any(|it| it.parent as usize == index)
        {
            true => vec![place.production as usize],
            false => self.tuples.twins(place.production as usize),
        };
        pattern.iter().enumerate().map(twins).collect()
    }

    fn is_ruled_out(&self, tuple: usize) -> bool {
        let entry = &self.tuples.entries[tuple];
        let is_impossible = |place: &Placed| {
            self.fates[self.tuples.of_production(place.production as usize)] == Fate::Impossible
        };
        if entry.patterns[0].last().is_some_and(is_impossible) {
            return true;
        }
        let variants = entry.patterns.iter().flat_map(|pattern| {
            let all = self.twins(pattern).into_iter().multi_cartesian_product();
            all.map(|productions| with_productions(pattern, productions))
        });
        entry.exhaustive
            && variants.enumerate().all(|(index, pattern)| {
                index < MAX_VARIANTS
                    && self.judge.rules_out(&Draft::of(self.shortest, &pattern).with_holes())
            })
    }

    /// A tree for the tuple alone: first the cheapest, then ever freer ones.
    fn varied(&mut self, tuple: usize, attempt: usize) -> Vec<Placed> {
        let patterns = &self.tuples.entries[tuple].patterns;
        let pattern = &patterns[attempt % patterns.len()];
        if attempt == 0 {
            return Draft::around(self.shortest, pattern, 0, &mut self.rng).finish(|_, _| {});
        }
        if attempt % 2 == 1
            && let Some(grafted) = self.grafted(tuple, attempt / 2)
        {
            return Draft::around(self.shortest, &grafted, 0, &mut self.rng).finish(|_, _| {});
        }
        let (twins, rng) = (self.twins(pattern), &mut self.rng);
        let pattern = with_productions(pattern, twins.iter().map(|it| it[rng.usize(..it.len())]));
        let detours = rng.usize(..=attempt.min(4));
        let room = rng.u64(2..=(4 + 2 * attempt as u64).min(40)) * PARTS;
        Draft::around(self.shortest, &pattern, detours, rng).finish_at_random(room, rng)
    }

    /// A path whose last rule has a subtree from elsewhere. Where a production needs rare
    /// neighbours to be read as meant, they then have to be found only once.
    fn grafted(&self, tuple: usize, donor: usize) -> Option<Vec<Placed>> {
        let entry = Some(&self.tuples.entries[tuple]).filter(|it| it.class == Class::Path)?;
        let (pattern, last) = (&entry.patterns[0], entry.patterns[0].len() - 1);
        let &(row, node) = self.donors[pattern[last].production as usize].get(donor)?;
        let tree = &self.kept[row].tree;
        let stock = self.tuples.enclosing_rule(pattern, last);
        let root = self.tuples.enclosing_rule(tree, node);
        let mut grafted = pattern[..stock].to_vec();
        grafted.push(Placed { production: tree[root].production, ..pattern[stock] });
        let below = tree[root + 1..].iter().take_while(|it| it.parent as usize >= root);
        grafted.extend(
            below.map(|it| Placed { parent: it.parent - root as u32 + stock as u32, ..*it }),
        );
        Some(grafted)
    }

    /// A tree for the tuple that takes in waiting ones as far as there is room.
    fn packed(&mut self, tuple: usize) -> Vec<Placed> {
        if self.leads_are_stale {
            self.find_leads();
        }
        let (shortest, entries) = (self.shortest, &self.tuples.entries);
        let draft = Draft::around(shortest, &entries[tuple].patterns[0], 0, &mut self.rng);
        let mut room = self.options.room * PARTS;
        let mut lifted = Vec::new();
        let tree = draft.finish(|draft, node| {
            let symbol = draft.symbol(node);
            for &production in shortest.productions[symbol].iter().rev() {
                if shortest.extra[production] <= room && draft.production(node).is_none()
                    || draft.production(node) == Some(production)
                {
                    self.take_in(draft, node, production, &mut room, &mut lifted);
                }
            }
            if let (None, Some(lead)) = (draft.production(node), self.leads[symbol])
                && lead.goal != symbol
                && lead.cost <= room
                && self.cheapest_waiting(lead.goal).is_some()
            {
                room -= shortest.extra[lead.production];
                draft.expand(node, lead.production);
            }
        });
        for (production, tuple) in lifted {
            self.lifts[tuple as usize] = self.lifts[tuple as usize].saturating_add(1);
            self.waiting[production].push(tuple);
        }
        tree
    }

    fn is_waiting(&self, tuple: u32) -> bool {
        self.fates[tuple as usize] != Fate::Covered && self.lifts[tuple as usize] < MAX_LIFTS
    }

    fn take_in(
        &mut self,
        draft: &mut Draft,
        node: usize,
        production: usize,
        room: &mut u64,
        lifted: &mut Vec<(usize, u32)>,
    ) {
        let (mut index, mut looks) = (self.waiting[production].len(), 0);
        while index > 0 && looks < LOOKS_PER_NODE {
            index -= 1;
            let tuple = self.waiting[production][index];
            if self.is_waiting(tuple) {
                looks += 1;
                let pattern = &self.tuples.entries[tuple as usize].patterns[0];
                let Some(price) = draft.price(node, pattern).filter(|it| it <= room) else {
                    continue;
                };
                // Even what is free takes some room, or nothing would bound the tree.
                *room = room.saturating_sub(price.max(1));
                draft.impose(node, pattern);
                lifted.push((production, tuple));
            }
            self.waiting[production].swap_remove(index);
            self.leads_are_stale |= self.waiting[production].is_empty();
        }
    }

    /// About the least that a waiting tuple of the symbol costs.
    fn cheapest_waiting(&mut self, symbol: usize) -> Option<u64> {
        let shortest = self.shortest;
        shortest.productions[symbol].iter().find_map(|&production| {
            while let Some(&tuple) = self.waiting[production].last() {
                if self.is_waiting(tuple) {
                    let pattern = &self.tuples.entries[tuple as usize].patterns[0];
                    let extras = pattern.iter().map(|it| shortest.extra[it.production as usize]);
                    return Some(extras.sum());
                }
                self.waiting[production].pop();
                self.leads_are_stale |= self.waiting[production].is_empty();
            }
            None
        })
    }

    fn find_leads(&mut self) {
        let shortest = self.shortest;
        let mut queue = BinaryHeap::new();
        for symbol in 0..shortest.productions.len() {
            let cost = self.cheapest_waiting(symbol).filter(|_| self.options.room > 0);
            queue.extend(cost.map(|cost| Reverse((cost, symbol, 0, symbol))));
        }
        self.leads = vec![None; shortest.productions.len()];
        while let Some(Reverse((cost, symbol, production, goal))) = queue.pop() {
            if self.leads[symbol].is_some() || cost > self.options.room * PARTS {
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
        self.leads_are_stale = false;
    }

    fn into_choice(self) -> Choice {
        let Selection { shortest, tuples, fates, kept, .. } = self;
        let with_holds = |Candidate { tree, meant, mut read }| {
            read.extend(meant.into_iter().filter(|&it| fates[it as usize] == Fate::Shadowed));
            (tree.iter().map(|it| it.production as usize).collect(), read)
        };
        let mut rows: Vec<(Vec<usize>, Vec<u32>)> = kept.into_iter().map(with_holds).collect();
        rows.sort_by_cached_key(|(derivation, _)| Reverse(shortest.cost(derivation)));
        let mut holders = vec![0u32; fates.len()];
        rows.iter().flat_map(|(_, held)| held).for_each(|&it| holders[it as usize] += 1);
        rows.retain(|(_, held)| {
            let is_needed = held.iter().any(|&it| holders[it as usize] == 1);
            if !is_needed {
                held.iter().for_each(|&it| holders[it as usize] -= 1);
            }
            is_needed
        });
        let (derivations, holds) = rows.into_iter().rev().unzip();
        let tuples = tuples.entries.iter().zip(fates).map(|(entry, fate)| Tuple {
            productions: entry.patterns[0].iter().map(|it| it.production as usize).collect(),
            fate,
        });
        Choice { derivations, holds, tuples: tuples.collect() }
    }
}

fn with_productions(pattern: &Pattern, productions: impl IntoIterator<Item = usize>) -> Pattern {
    let with = |(place, it): (&Placed, usize)| Placed { production: it as u32, ..*place };
    pattern.iter().zip(productions).map(with).collect()
}
