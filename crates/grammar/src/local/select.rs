//! Builds derivations until every tuple has met its fate.

use std::ops::Range;
use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::build::Draft;
use super::pack::Packer;
use super::ruling::Rulings;
use super::shortest::{PARTS, Shortest};
use super::tuples::{Class, Tuples, with_productions};
use super::{Fate, Judge, Options, Placed, Reading};

/// The tries that every tuple gets.
const FEW_TRIES: usize = 6;
/// How many times more tries than `Options::tries` a production gets.
const PRODUCTION_EFFORT: usize = 16;
/// The same for a tuple that would otherwise be left undecided.
const UNDERIVED_EFFORT: usize = 4;
/// How many times `Options::tries` may be spent in vain on each kind of hard tuple.
const PATIENCE: usize = 128;
/// How many subtrees are remembered in which a production was read as meant.
const MAX_DONORS: usize = 12;

/// A derivation that the judge let through.
pub struct Candidate {
    pub tree: Vec<Placed>,
    /// The tuples that it holds, if it is read as another tree.
    pub meant: Vec<u32>,
    /// The tuples of the tree that it is read as.
    pub read: Vec<u32>,
}

impl Candidate {
    pub fn judged(tree: Vec<Placed>, tuples: &Tuples, judge: &dyn Judge) -> Option<Candidate> {
        let derivation = tree.iter().map(|it| it.production as usize).collect_vec();
        let (meant, read) = match judge.read(&derivation) {
            Reading::Refused => return None,
            Reading::As(other) if other != tree => (tuples.held_by(&tree), tuples.held_by(&other)),
            Reading::As(_) | Reading::AsMeant => (Vec::new(), tuples.held_by(&tree)),
        };
        Some(Candidate { tree, meant, read })
    }

    fn covers(&self, tuple: usize) -> bool {
        self.read.binary_search(&(tuple as u32)).is_ok()
    }
}

struct Selection<'a> {
    shortest: &'a Shortest<'a>,
    tuples: &'a Tuples<'a>,
    options: &'a Options,
    judge: &'a dyn Judge,
    rulings: Rulings<'a>,
    packer: Packer<'a>,
    rng: Rng,
    fates: Vec<Fate>,
    /// How many tuples have a fate.
    decided: usize,
    kept: Vec<Candidate>,
    /// For each production, some kept trees that were read with it, and its node there.
    donors: Vec<Vec<(usize, usize)>>,
}

/// The derivations found, of which some may be spare, and each tuple's fate.
pub fn select(
    shortest: &Shortest,
    tuples: &Tuples,
    options: &Options,
    judge: &dyn Judge,
) -> (Vec<Candidate>, Vec<Fate>) {
    let mut rng = Rng::with_seed(options.seed);
    let mut order = (0..tuples.entries.len()).collect_vec();
    rng.shuffle(&mut order);
    order.sort_by_key(|&tuple| tuples.entries[tuple].class);
    let mut selection = Selection {
        shortest,
        tuples,
        options,
        judge,
        rulings: Rulings::new(shortest, tuples, judge),
        packer: Packer::new(shortest, tuples, &order, options.room * PARTS),
        rng,
        fates: vec![Fate::Undecided; order.len()],
        decided: 0,
        kept: Vec::new(),
        donors: vec![Vec::new(); shortest.extra.len()],
    };
    let in_time = |_: &_| options.deadline.is_none_or(|deadline| Instant::now() < deadline);
    order.iter().take_while(in_time).for_each(|&tuple| selection.screen(tuple));
    // Each class is pursued to the end, since the next learns from it what to try.
    for order in order.chunk_by(|&a, &b| tuples.entries[a].class == tuples.entries[b].class) {
        order.iter().take_while(in_time).for_each(|&tuple| selection.set_aside_if_hopeless(tuple));
        order.iter().take_while(in_time).for_each(|&tuple| selection.pursue(tuple));
        let [underived, shadowed] = match tuples.entries[order[0]].class {
            Class::Production => [PRODUCTION_EFFORT; 2],
            Class::Path | Class::Siblings => [UNDERIVED_EFFORT, 1],
        };
        selection.persist(order, Fate::Undecided, underived * options.tries);
        selection.persist(order, Fate::Shadowed, shadowed * options.tries);
    }
    (selection.kept, selection.fates)
}

impl Selection<'_> {
    fn settle(&mut self, tuple: usize, fate: Fate) {
        if self.fates[tuple] == Fate::Undecided {
            self.decided += 1;
        }
        self.fates[tuple] = self.fates[tuple].max(fate);
        if fate != Fate::Shadowed {
            self.packer.retire(tuple);
        }
    }

    fn is_open(&self, tuple: usize) -> bool {
        matches!(self.fates[tuple], Fate::Undecided | Fate::Shadowed)
    }

    /// Keeps a tuple that would spoil a tree out of those built for others.
    fn screen(&mut self, tuple: usize) {
        if self.rulings.has_dead_edge(&self.tuples.entries[tuple].patterns[0]) {
            self.packer.retire(tuple);
            if self.rulings.rule_out(tuple) {
                self.settle(tuple, Fate::Impossible);
            }
        }
    }

    fn set_aside_if_hopeless(&mut self, tuple: usize) {
        if self.has_part(tuple, Fate::Undecided) {
            self.packer.retire(tuple);
        }
    }

    fn is_of_use(&self, Candidate { meant, read, .. }: &Candidate) -> bool {
        read.iter().any(|&it| self.fates[it as usize] != Fate::Covered)
            || !read.is_empty()
                && meant.iter().any(|&it| self.fates[it as usize] == Fate::Undecided)
    }

    fn pursue(&mut self, tuple: usize) {
        let packed = self.packer.retire(tuple).then(|| self.packer.around(tuple, &mut self.rng));
        if let Some(candidate) = packed.and_then(|it| self.judged(it))
            && self.is_of_use(&candidate)
        {
            self.keep(candidate);
        }
        if self.fates[tuple] == Fate::Undecided && self.rulings.rule_out(tuple) {
            self.settle(tuple, Fate::Impossible);
        }
        self.vary(tuple, 0..FEW_TRIES);
        self.judge.advance(self.decided, self.fates.len());
    }

    /// Gives the tuples with this fate ever more tries, up to `most`, in rounds, so that hopeless
    /// ones cannot use up the patience before the others have had their turn.
    fn persist(&mut self, order: &[usize], fate: Fate, most: usize) {
        let (mut first, mut patience) = (FEW_TRIES, self.options.tries * PATIENCE);
        while first < most {
            let last = (2 * first).min(most);
            for &tuple in order {
                if patience == 0 || self.options.deadline.is_some_and(|it| Instant::now() >= it) {
                    return;
                }
                if self.fates[tuple] == fate && !self.has_part(tuple, fate) {
                    let tried = self.vary(tuple, first..last);
                    if self.fates[tuple] == fate {
                        patience = patience.saturating_sub(tried);
                    }
                }
            }
            first = last;
        }
    }

    /// Whether a tuple inside this one, of an earlier class, has the fate. There is then little
    /// hope of a better one.
    fn has_part(&self, tuple: usize, fate: Fate) -> bool {
        let (entries, mut has_part) = (&self.tuples.entries, false);
        self.tuples.visit_paths(&entries[tuple].patterns[0], |part, _| {
            has_part |= entries[part as usize].class < entries[tuple].class
                && self.fates[part as usize] == fate;
        });
        has_part
    }

    /// Tries trees for the tuple alone until one covers it, and says how many.
    fn vary(&mut self, tuple: usize, attempts: Range<usize>) -> usize {
        let (mut fallback, mut tried) = (None::<Candidate>, FxHashSet::default());
        for attempt in attempts {
            let is_derived = self.fates[tuple] == Fate::Shadowed
                || fallback.as_ref().is_some_and(|it| !it.read.is_empty());
            let best = if is_derived { Fate::Shadowed } else { Fate::Undecided };
            if !self.is_open(tuple) || (attempt > 0 || is_derived) && self.has_part(tuple, best) {
                break;
            }
            let tree = self.varied(tuple, attempt);
            if !tried.insert(tree.iter().map(|it| it.production).collect_vec()) {
                continue;
            }
            match self.judged(tree) {
                Some(candidate) if candidate.covers(tuple) => self.keep(candidate),
                // One that is read as no tree at all is the last resort.
                Some(other) if fallback.as_ref().is_none_or(|it| it.read.is_empty()) => {
                    fallback = fallback.filter(|_| other.read.is_empty()).or(Some(other));
                }
                _ => {}
            }
        }
        if let Some(candidate) = fallback.filter(|_| self.fates[tuple] == Fate::Undecided) {
            self.keep(candidate);
        }
        tried.len()
    }

    fn judged(&self, tree: Vec<Placed>) -> Option<Candidate> {
        Candidate::judged(tree, self.tuples, self.judge)
    }

    fn keep(&mut self, candidate: Candidate) {
        for &tuple in &candidate.meant {
            if self.fates[tuple as usize] == Fate::Undecided {
                self.settle(tuple as usize, Fate::Shadowed);
            }
        }
        candidate.read.iter().for_each(|&tuple| self.settle(tuple as usize, Fate::Covered));
        for (node, place) in candidate.tree.iter().enumerate() {
            let production = place.production as usize;
            if self.donors[production].len() < MAX_DONORS
                && candidate.covers(self.tuples.of_production(production))
            {
                self.donors[production].push((self.kept.len(), node));
            }
        }
        self.kept.push(candidate);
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
        let (twins, rng) = (self.tuples.twins(pattern), &mut self.rng);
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
}
