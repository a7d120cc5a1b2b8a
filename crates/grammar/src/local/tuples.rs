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

/// As many nodes as any pattern has.
const ALL: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Production,
    Path,
    Siblings,
}

pub struct Entry {
    pub class: Class,
    pub patterns: SmallVec<[Pattern; 1]>,
    /// Every tree that holds the tuple holds the first so many nodes of one of the patterns.
    pub certain: usize,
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
    /// For each production, the tuple that is it alone.
    alone: Vec<u32>,
    pub entries: Vec<Entry>,
}

fn placed(production: usize, parent: usize, position: usize) -> Placed {
    Placed { production: production as u32, parent: parent as u32, position: position as u32 }
}

pub fn with_productions(pattern: &[Placed], all: impl IntoIterator<Item = usize>) -> Pattern {
    let with = |(place, it): (&Placed, usize)| Placed { production: it as u32, ..*place };
    pattern.iter().zip(all).map(with).collect()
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
            alone: vec![0; shapes.len()],
            entries: Vec::new(),
        };
        for &production in shortest.productions.iter().flatten() {
            let root: Pattern = smallvec![placed(production, 0, 0)];
            let key = smallvec![PATH, shortest.label(production)];
            tuples.alone[production] = tuples.add(key, Class::Production, root.clone(), ALL)?;
            tuples.add_paths_below(&root, &[], ALL)?;
            tuples.add_siblings(production)?;
        }
        Ok(tuples)
    }

    /// For each node of the pattern, the productions that it stands for.
    pub fn twins(&self, pattern: &[Placed]) -> Vec<Vec<usize>> {
        let twins = |(index, place): (usize, &Placed)| {
            let production = place.production as usize;
            let (symbol, label) = (self.shortest.left(production), self.shortest.label(production));
            let all = &self.shortest.productions[symbol];
            if all.len() == self.distinct[symbol].len()
                || pattern.iter().any(|it| it.parent as usize == index)
            {
                return vec![production];
            }
            all.iter().copied().filter(|&it| self.shortest.label(it) == label).collect()
        };
        pattern.iter().enumerate().map(twins).collect()
    }

    /// The tuple that is this production alone.
    pub fn of_production(&self, production: usize) -> usize {
        self.alone[production] as usize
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
        certain: usize,
    ) -> Result<u32, TooLarge> {
        let number = *self.numbers.entry(key).or_insert(self.entries.len() as u32) as usize;
        if number == MAX_TUPLES {
            return Err(TooLarge::LocalTuples);
        }
        if number == self.entries.len() {
            self.entries.push(Entry { class, patterns: SmallVec::new(), certain: ALL });
        }
        let entry = &mut self.entries[number];
        if entry.patterns.len() < MAX_PATTERNS {
            entry.certain = entry.certain.min(certain);
            entry.patterns.push(pattern);
        } else {
            entry.certain = 0;
        }
        Ok(number as u32)
    }

    /// Adds the paths that go on through a rule that the pattern's last production uses.
    fn add_paths_below(
        &mut self,
        pattern: &Pattern,
        sites: &[u32],
        certain: usize,
    ) -> Result<(), TooLarge> {
        if sites.len() + 1 >= self.strength {
            return Ok(());
        }
        let production = pattern[pattern.len() - 1].production as usize;
        for position in early_positions(&self.shapes[production]) {
            if self.is_rule(self.shortest.right(production)[position]) {
                let sites = [&[self.shapes[production].sites[position] as u32], sites].concat();
                let seen = &mut FxHashSet::default();
                self.add_paths_into(pattern, position, &sites, certain, seen)?;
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
        certain: usize,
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
                self.add(key.collect(), Class::Path, pattern.clone(), certain)?;
            }
            // Groups inside a repetition's body are entered through only some of its copies.
            let is_body = self.shapes[production].kind == Kind::Once;
            let is_one_of_several = is_body && self.distinct[symbol].len() > 2;
            let certain = if is_one_of_several { certain.min(above.len()) } else { certain };
            self.add_paths_below(&pattern, sites, certain)?;
            for position in early_positions(&self.shapes[production]) {
                let child = shortest.right(production)[position];
                if !self.is_rule(child) && seen.insert((production, position)) {
                    self.add_paths_into(&pattern, position, sites, certain, seen)?;
                }
            }
        }
        Ok(())
    }

    /// How many of the production's varied positions are combined.
    fn sibling_count(&self, production: usize) -> usize {
        let varied = &self.varied[production];
        let is_a_path = matches!(varied[..], [only] if self.shapes[production].kind == Kind::Rule
            && self.is_rule(self.shortest.right(production)[only]));
        if self.has_siblings && !is_a_path { self.strength.min(varied.len()) } else { 0 }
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

    fn push_setting(&self, key: &mut Key, position: usize, setting: Setting) {
        key.push(position as u32);
        key.extend_from_slice(&self.value(setting));
    }

    fn add_siblings(&mut self, production: usize) -> Result<(), TooLarge> {
        let right = self.shortest.right(production);
        let count = self.sibling_count(production);
        let sets = self.varied[production].clone().into_iter().combinations(count);
        for positions in sets.filter(|_| count > 0) {
            let choices = positions.iter().map(|&at| self.settings(right[at])).collect_vec();
            for settings in choices.into_iter().multi_cartesian_product() {
                let mut pattern: Pattern = smallvec![placed(production, 0, 0)];
                let mut key: Key = smallvec![SIBLINGS, self.shortest.label(production)];
                for (&position, &(child, inner)) in positions.iter().zip(&settings) {
                    self.push_setting(&mut key, position, (child, inner));
                    pattern.push(placed(child, 0, position));
                    let parent = pattern.len() - 1;
                    pattern.extend(inner.map(|(at, inner)| placed(inner, parent, at)));
                }
                self.add(key, Class::Siblings, pattern, ALL)?;
            }
        }
        Ok(())
    }

    /// The numbers of the tuples that a tree holds, ascending.
    pub fn held_by(&self, tree: &[Placed]) -> Vec<u32> {
        let mut held = Vec::with_capacity(3 * tree.len());
        self.visit(tree, |tuple, _| held.push(tuple));
        held.sort_unstable();
        held.dedup();
        held
    }

    /// Calls `found` wherever the tree holds a tuple, with the tuple's lowest nodes.
    pub fn visit(&self, tree: &[Placed], mut found: impl FnMut(u32, &[usize])) {
        self.visit_paths(tree, |tuple, node| found(tuple, &[node]));
        let (walk, mut key, mut nodes) = (Walk::new(self, tree), Key::new(), Vec::new());
        for node in 0..tree.len() {
            let production = walk.production(node);
            if let count @ 1.. = self.sibling_count(production) {
                key.clear();
                key.extend_from_slice(&[SIBLINGS, self.shortest.label(production)]);
                let positions = &self.varied[production];
                walk.siblings(node, positions, count, (&mut key, &mut nodes), &mut found);
            }
        }
    }

    /// The same for productions and paths alone, which a pattern can hold too.
    pub fn visit_paths(&self, tree: &[Placed], mut found: impl FnMut(u32, usize)) {
        let (shape, mut key) = (|at: usize| &self.shapes[tree[at].production as usize], Key::new());
        for (node, place) in tree.iter().enumerate() {
            let (production, mut at) = (place.production as usize, node);
            found(self.alone[production], node);
            key.clear();
            key.extend_from_slice(&[PATH, self.shortest.label(production)]);
            while at != 0 && key.len() <= self.strength {
                let parent = tree[at].parent as usize;
                if shape(at).kind == Kind::Rule {
                    key.push(shape(parent).sites[tree[at].position as usize] as u32);
                    self.numbers.get(&key[..]).into_iter().for_each(|&it| found(it, node));
                }
                at = parent;
            }
        }
    }
}

/// A tree in which children can be looked up.
struct Walk<'a> {
    tuples: &'a Tuples<'a>,
    tree: &'a [Placed],
    first_child: Vec<usize>,
    children: Vec<usize>,
}

impl<'a> Walk<'a> {
    fn new(tuples: &'a Tuples, tree: &'a [Placed]) -> Self {
        let mut first_child = Vec::with_capacity(tree.len());
        let mut children = Vec::with_capacity(tree.len());
        for place in tree {
            first_child.push(children.len());
            children.extend(tuples.shortest.right(place.production as usize).iter().map(|_| 0));
        }
        for (node, place) in tree.iter().enumerate().skip(1).rev() {
            children[first_child[place.parent as usize] + place.position as usize] = node;
        }
        Walk { tuples, tree, first_child, children }
    }

    fn production(&self, node: usize) -> usize {
        self.tree[node].production as usize
    }

    fn child(&self, node: usize, position: usize) -> usize {
        self.children[self.first_child[node] + position]
    }

    /// Completes a key with the children at `count` more of these positions, in every way.
    fn siblings(
        &self,
        node: usize,
        positions: &[usize],
        count: usize,
        (key, nodes): (&mut Key, &mut Vec<usize>),
        found: &mut impl FnMut(u32, &[usize]),
    ) {
        if count == 0 {
            return self.tuples.numbers.get(&key[..]).into_iter().for_each(|&it| found(it, nodes));
        }
        let length = key.len();
        for (index, &position) in positions[..=positions.len() - count].iter().enumerate() {
            let child = self.child(node, position);
            let inner = self.tuples.seen_through(self.production(child));
            for at in inner.iter().copied().map(Some).pad_using(1, |_| None) {
                let lowest = at.map_or(child, |at| self.child(child, at));
                let setting = (self.production(child), at.map(|at| (at, self.production(lowest))));
                self.tuples.push_setting(key, position, setting);
                nodes.push(lowest);
                self.siblings(node, &positions[index + 1..], count - 1, (key, nodes), found);
                nodes.pop();
                key.truncate(length);
            }
        }
    }
}
