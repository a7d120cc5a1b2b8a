//! Maps from variables that share what they have in common, so that a fact at every point of a
//! large model costs only as much as it differs from its neighbour's.

use remopla::{Model, Var};
use std::rc::Rc;

enum Node<V> {
    Leaf(Var, V),
    /// By one bit of the key, the lowest at the root.
    Branch([Map<V>; 2]),
}

pub struct Map<V>(Option<Rc<Node<V>>>);

impl<V> Clone for Map<V> {
    fn clone(&self) -> Self {
        Map(self.0.clone())
    }
}

impl<V> Default for Map<V> {
    fn default() -> Self {
        Map(None)
    }
}

fn side(key: Var, depth: u32) -> usize {
    (key.0 >> depth & 1) as usize
}

impl<V: Copy + PartialEq> Map<V> {
    /// Whether both are one map. Every operation gives back a map that it does not change.
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn get(&self, key: Var) -> Option<V> {
        let (mut map, mut depth) = (self, 0);
        loop {
            match map.0.as_deref()? {
                Node::Leaf(found, value) => return (*found == key).then_some(*value),
                Node::Branch(halves) => map = &halves[side(key, depth)],
            }
            depth += 1;
        }
    }

    pub fn set(&mut self, key: Var, value: Option<V>) {
        if self.get(key) != value {
            *self = self.with(key, value, 0);
        }
    }

    fn with(&self, key: Var, value: Option<V>, depth: u32) -> Self {
        match self.0.as_deref() {
            Some(node) if !matches!(node, Node::Leaf(found, _) if *found == key) => {
                let mut halves = self.halves(depth);
                halves[side(key, depth)] = halves[side(key, depth)].with(key, value, depth + 1);
                Self::branch(halves)
            }
            _ => Map(value.map(|value| Rc::new(Node::Leaf(key, value)))),
        }
    }

    fn halves(&self, depth: u32) -> [Self; 2] {
        let mut halves = [Map(None), Map(None)];
        match self.0.as_deref() {
            Some(Node::Branch(own)) => halves.clone_from(own),
            Some(Node::Leaf(key, _)) => halves[side(*key, depth)] = self.clone(),
            None => {}
        }
        halves
    }

    fn branch(halves: [Self; 2]) -> Self {
        match [halves[0].0.as_deref(), halves[1].0.as_deref()] {
            [None | Some(Node::Leaf(..)), None] => halves[0].clone(),
            [None, Some(Node::Leaf(..))] => halves[1].clone(),
            _ => Map(Some(Rc::new(Node::Branch(halves)))),
        }
    }

    /// The keys of either.
    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, 0, true, &|_, own, _| Some(own))
    }

    /// The keys of both, with what `join` makes of their values. It must keep equal ones.
    pub fn intersection(&self, other: &Self, join: &impl Fn(Var, V, V) -> Option<V>) -> Self {
        self.combine(other, 0, false, join)
    }

    fn combine(
        &self,
        other: &Self,
        depth: u32,
        is_union: bool,
        join: &impl Fn(Var, V, V) -> Option<V>,
    ) -> Self {
        match (self.0.as_deref(), other.0.as_deref()) {
            _ if self.is(other) => self.clone(),
            (None, _) | (_, None) if !is_union => Map(None),
            (None, _) => other.clone(),
            (_, None) => self.clone(),
            (Some(&Node::Leaf(key, own)), Some(&Node::Leaf(found, theirs))) if key == found => {
                let mut joined = self.clone();
                joined.set(key, join(key, own, theirs));
                joined
            }
            _ => {
                let (own, theirs) = (self.halves(depth), other.halves(depth));
                let joined =
                    [0, 1].map(|side| own[side].combine(&theirs[side], depth + 1, is_union, join));
                let is_all_of =
                    |halves: &[Self; 2]| joined[0].is(&halves[0]) && joined[1].is(&halves[1]);
                match (is_all_of(&own), is_all_of(&theirs)) {
                    (true, _) => self.clone(),
                    (_, true) => other.clone(),
                    _ => Self::branch(joined),
                }
            }
        }
    }

    /// Up to `limit` of the keys that `other` lacks.
    pub fn keys_not_in(&self, other: &Self, limit: usize) -> Vec<Var> {
        let (mut keys, mut left) = (Vec::new(), vec![(self.clone(), other.clone(), 0)]);
        while let Some((own, theirs, depth)) = left.pop().filter(|_| keys.len() < limit) {
            match own.0.as_deref().filter(|_| !own.is(&theirs)) {
                Some(Node::Leaf(key, _)) => keys.extend(other.get(*key).is_none().then_some(*key)),
                Some(Node::Branch(halves)) => {
                    let halves = halves.iter().cloned().zip(theirs.halves(depth));
                    left.extend(halves.map(|(own, theirs)| (own, theirs, depth + 1)));
                }
                None => {}
            }
        }
        keys.sort_unstable();
        keys
    }

    /// Up to `limit` of the keys.
    pub fn keys(&self, limit: usize) -> Vec<Var> {
        self.keys_not_in(&Map(None), limit)
    }
}

/// A map whose globals and locals can go separate ways.
#[derive(Clone)]
pub struct Scoped<V> {
    pub globals: Map<V>,
    pub locals: Map<V>,
}

impl<V> Default for Scoped<V> {
    fn default() -> Self {
        Scoped { globals: Map(None), locals: Map(None) }
    }
}

impl<V: Copy + PartialEq> Scoped<V> {
    pub fn is(&self, other: &Self) -> bool {
        self.globals.is(&other.globals) && self.locals.is(&other.locals)
    }

    pub fn get(&self, var: Var) -> Option<V> {
        self.locals.get(var).or_else(|| self.globals.get(var))
    }

    pub fn set(&mut self, model: &Model, var: Var, value: Option<V>) {
        if model.is_global(var) { &mut self.globals } else { &mut self.locals }.set(var, value);
    }

    pub fn without_locals(&self) -> Self {
        Scoped { globals: self.globals.clone(), locals: Map(None) }
    }
}
