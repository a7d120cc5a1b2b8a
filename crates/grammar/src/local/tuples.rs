//! The tuples of a grammar, and those of a tree.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::shortest::Shortest;
use super::{Kind, MAX_TUPLES, Options, Placed, Shape};
use crate::TooLarge;

/// A path is `PATH`, a label and the sites above it, nearest first. Siblings are `SIBLINGS`, a
/// label, and for each sibling its position and its [`Value`].
type Key = SmallVec<[u32; 10]>;
const PATH: u32 = 0;
const SIBLINGS: u32 = 1;

/// A sibling's label; then, for a body taken once, a position in it from 1 and the label there.
type Value = [u32; 3];

/// A production, and for a body taken once a position in it and the production there.
type Setting = (usize, Option<(usize, usize)>);

/// A smallest tree that holds a tuple. Each leaf stands for all its twins.
pub type Pattern = SmallVec<[Placed; 3]>;

/// The most patterns kept for one tuple.
const MAX_PATTERNS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Production,
    Path,
    Siblings,
}

pub struct Entry {
    pub class: Class,
    pub patterns: SmallVec<[Pattern; 1]>,
    /// Whether every tree that holds the tuple holds one of the patterns.
    pub exhaustive: bool,
}

pub struct Tuples<'a> {
    shortest: &'a Shortest<'a>,
    shapes: &'a [Shape],
    strength: usize,
    has_siblings: bool,
    /// For each symbol, one production of each label.
    distinct: Vec<Vec<usize>>,
    /// For each production, the positions that take part as siblings.
    varied: Vec<Vec<usize>>,
    numbers: FxHashMap<Key, u32>,
    pub entries: Vec<Entry>,
}

fn placed(production: usize, parent: usize, position: usize) -> Placed {
    Placed { production: production as u32, parent: parent as u32, position: position as u32 }
}

/// Of a body that is repeated many times, the first two copies are enough.
fn early_positions(shape: &Shape) -> impl Iterator<Item = usize> {
    let mut copies = FxHashMap::default();
    (0..shape.sites.len()).filter(move |&at| {
        *copies.entry(shape.sites[at]).and_modify(|count| *count += 1).or_insert(1) <= 2
    })
}

impl<'a> Tuples<'a> {
    pub fn new(
        shortest: &'a Shortest<'a>,
        shapes: &'a [Shape],
        options: &Options,
    ) -> Result<Self, TooLarge> {
        let distinct: Vec<Vec<usize>> = (shortest.productions.iter())
            .map(|all| all.iter().copied().unique_by(|&it| shortest.label(it)).collect())
            .collect();
        let varied = |(production, shape): (usize, &Shape)| {
            let right = shortest.right(production);
            early_positions(shape).filter(|&at| distinct[right[at]].len() > 1).collect()
        };
        let mut tuples = Tuples {
            shortest,
            shapes,
            strength: options.strength,
            has_siblings: options.siblings && options.strength > 1,
            varied: shapes.iter().enumerate().map(varied).collect(),
            distinct,
            numbers: FxHashMap::default(),
            entries: Vec::new(),
        };
        for &production in shortest.productions.iter().flatten() {
            let root: Pattern = smallvec![placed(production, 0, 0)];
            let key = smallvec![PATH, shortest.label(production)];
            tuples.add(key, Class::Production, root.clone(), true)?;
            tuples.add_paths_below(&root, &[], true)?;
            tuples.add_siblings(production)?;
        }
        Ok(tuples)
    }

    /// The productions that count as the same.
    pub fn twins(&self, production: usize) -> Vec<usize> {
        let (symbol, label) = (self.shortest.left(production), self.shortest.label(production));
        let all = &self.shortest.productions[symbol];
        if all.len() == self.distinct[symbol].len() {
            return vec![production];
        }
        all.iter().copied().filter(|&it| self.shortest.label(it) == label).collect()
    }

    /// The tuple that is this production alone.
    pub fn of_production(&self, production: usize) -> usize {
        self.numbers[&[PATH, self.shortest.label(production)][..]] as usize
    }

    /// The nearest node, from `node` upwards, that is an alternative of a named rule.
    pub fn enclosing_rule(&self, tree: &[Placed], mut node: usize) -> usize {
        while node != 0 && self.shapes[tree[node].production as usize].kind != Kind::Rule {
            node = tree[node].parent as usize;
        }
        node
    }

    fn is_rule(&self, symbol: usize) -> bool {
        self.distinct[symbol].first().is_some_and(|&it| self.shapes[it].kind == Kind::Rule)
    }

    fn add(
        &mut self,
        key: Key,
        class: Class,
        pattern: Pattern,
        exhaustive: bool,
    ) -> Result<(), TooLarge> {
        let number = *self.numbers.entry(key).or_insert(self.entries.len() as u32) as usize;
        if number == MAX_TUPLES {
            return Err(TooLarge::LocalTuples);
        }
        if number == self.entries.len() {
            self.entries.push(Entry { class, patterns: SmallVec::new(), exhaustive: true });
        }
        let entry = &mut self.entries[number];
        entry.exhaustive &= exhaustive && entry.patterns.len() < MAX_PATTERNS;
        if entry.patterns.len() < MAX_PATTERNS {
            entry.patterns.push(pattern);
        }
        Ok(())
    }

    /// Adds the paths that go on through a rule that the pattern's last production uses.
    fn add_paths_below(
        &mut self,
        pattern: &Pattern,
        sites: &[u32],
        exhaustive: bool,
    ) -> Result<(), TooLarge> {
        if sites.len() + 1 >= self.strength {
            return Ok(());
        }
        let production = pattern[pattern.len() - 1].production as usize;
        for position in early_positions(&self.shapes[production]) {
            if self.is_rule(self.shortest.right(production)[position]) {
                let sites = [&[self.shapes[production].sites[position] as u32], sites].concat();
                let seen = &mut FxHashSet::default();
                self.add_paths_into(pattern, position, &sites, exhaustive, seen)?;
            }
        }
        Ok(())
    }

    /// Adds the paths to the productions of one symbol, and of the groups in them.
    fn add_paths_into(
        &mut self,
        above: &Pattern,
        position: usize,
        sites: &[u32],
        exhaustive: bool,
        seen: &mut FxHashSet<(usize, usize)>,
    ) -> Result<(), TooLarge> {
        let (shortest, parent) = (self.shortest, above.len() - 1);
        let symbol = shortest.right(above[parent].production as usize)[position];
        let has_twins = self.distinct[symbol].len() < shortest.productions[symbol].len();
        for &production in &shortest.productions[symbol] {
            let mut pattern = above.clone();
            pattern.push(placed(production, parent, position));
            if !has_twins || self.distinct[symbol].contains(&production) {
                let key = [PATH, shortest.label(production)].into_iter().chain(sites.to_vec());
                self.add(key.collect(), Class::Path, pattern.clone(), exhaustive)?;
            }
            // Groups inside a repetition's body are entered through only some of its copies.
            let is_body = self.shapes[production].kind == Kind::Once;
            let exhaustive = exhaustive && !(is_body && self.distinct[symbol].len() > 2);
            self.add_paths_below(&pattern, sites, exhaustive)?;
            for position in early_positions(&self.shapes[production]) {
                let child = shortest.right(production)[position];
                if !self.is_rule(child) && seen.insert((production, position)) {
                    self.add_paths_into(&pattern, position, sites, exhaustive, seen)?;
                }
            }
        }
        Ok(())
    }

    /// The sets of positions whose productions are combined.
    fn sibling_sets(&self, production: usize) -> impl Iterator<Item = Vec<usize>> + use<> {
        let varied = &self.varied[production];
        let is_a_path = matches!(varied[..], [only] if self.shapes[production].kind == Kind::Rule
            && self.is_rule(self.shortest.right(production)[only]));
        let wanted = self.has_siblings && !varied.is_empty() && !is_a_path;
        let sets = wanted.then(|| {
            let size = self.strength.min(varied.len());
            varied.clone().into_iter().combinations(size)
        });
        sets.into_iter().flatten()
    }

    /// The positions in a production that its own siblings are combined with.
    fn seen_through(&self, production: usize) -> &[usize] {
        if self.shapes[production].kind == Kind::Once { &self.varied[production] } else { &[] }
    }

    fn settings(&self, symbol: usize) -> Vec<Setting> {
        let mut settings = Vec::new();
        for &production in &self.distinct[symbol] {
            if self.seen_through(production).is_empty() {
                settings.push((production, None));
            }
            for &at in self.seen_through(production) {
                let inner = &self.distinct[self.shortest.right(production)[at]];
                settings.extend(inner.iter().map(|&inner| (production, Some((at, inner)))));
            }
        }
        settings
    }

    fn value(&self, (production, inner): Setting) -> Value {
        let label = |production| self.shortest.label(production);
        let (at, inner) = inner.map_or((0, 0), |(at, inner)| (at as u32 + 1, label(inner)));
        [label(production), at, inner]
    }

    fn sibling_key(&self, production: usize, positions: &[usize], settings: &[Setting]) -> Key {
        let mut key: Key = smallvec![SIBLINGS, self.shortest.label(production)];
        for (&position, &setting) in positions.iter().zip(settings) {
            key.push(position as u32);
            key.extend(self.value(setting));
        }
        key
    }

    fn add_siblings(&mut self, production: usize) -> Result<(), TooLarge> {
        let right = self.shortest.right(production);
        for positions in self.sibling_sets(production) {
            let choices = positions.iter().map(|&at| self.settings(right[at])).collect_vec();
            for settings in choices.into_iter().multi_cartesian_product() {
                let mut pattern: Pattern = smallvec![placed(production, 0, 0)];
                for (&position, &(child, inner)) in positions.iter().zip(&settings) {
                    pattern.push(placed(child, 0, position));
                    let parent = pattern.len() - 1;
                    pattern.extend(inner.map(|(at, inner)| placed(inner, parent, at)));
                }
                let key = self.sibling_key(production, &positions, &settings);
                self.add(key, Class::Siblings, pattern, true)?;
            }
        }
        Ok(())
    }

    /// The numbers of the tuples that a tree holds, ascending.
    pub fn held_by(&self, tree: &[Placed]) -> Vec<u32> {
        let production = |node: usize| tree[node].production as usize;
        let mut first_child = vec![0];
        for node in 0..tree.len() {
            first_child.push(first_child[node] + self.shortest.right(production(node)).len());
        }
        let mut children = vec![0; first_child[tree.len()]];
        for (node, place) in tree.iter().enumerate().skip(1).rev() {
            children[first_child[place.parent as usize] + place.position as usize] = node;
        }
        let child = |node: usize, at: usize| children[first_child[node] + at];
        let settings = |node: usize| -> SmallVec<[Setting; 2]> {
            let inner = |&at| (production(node), Some((at, production(child(node, at)))));
            match self.seen_through(production(node)) {
                [] => smallvec![(production(node), None)],
                positions => positions.iter().map(inner).collect(),
            }
        };

        let mut held = Vec::new();
        for node in 0..tree.len() {
            let mut key: Key = smallvec![PATH, self.shortest.label(production(node))];
            held.extend(self.numbers.get(&key));
            let mut at = node;
            while at != 0 && key.len() <= self.strength {
                let parent = tree[at].parent as usize;
                if self.shapes[production(at)].kind == Kind::Rule {
                    let sites = &self.shapes[production(parent)].sites;
                    key.push(sites[tree[at].position as usize] as u32);
                    held.extend(self.numbers.get(&key));
                }
                at = parent;
            }
            for positions in self.sibling_sets(production(node)) {
                let choices = positions.iter().map(|&at| settings(child(node, at)));
                for settings in choices.multi_cartesian_product() {
                    let key = self.sibling_key(production(node), &positions, &settings);
                    held.extend(self.numbers.get(&key));
                }
            }
        }
        held.sort_unstable();
        held.dedup();
        held
    }
}
