//! Trees that grow from a pattern outwards.

use fastrand::Rng;
use smallvec::SmallVec;

use super::Placed;
use super::shortest::Shortest;
use crate::HOLE;

struct Node {
    symbol: usize,
    /// Its production, and the index of its first child.
    expansion: Option<(usize, usize)>,
}

/// A tree in which some symbols have no production yet. Node 0 is the root.
pub struct Draft<'a> {
    shortest: &'a Shortest<'a>,
    nodes: Vec<Node>,
}

impl<'a> Draft<'a> {
    /// The pattern alone.
    pub fn of(shortest: &'a Shortest<'a>, pattern: &[Placed]) -> Self {
        let symbol = shortest.left(pattern[0].production as usize);
        let mut draft = Draft { shortest, nodes: vec![Node { symbol, expansion: None }] };
        draft.impose(0, pattern);
        draft
    }

    /// The pattern under `detours` random parents, and those in their cheapest context.
    pub fn around(
        shortest: &'a Shortest<'a>,
        pattern: &[Placed],
        detours: usize,
        rng: &mut Rng,
    ) -> Self {
        let mut symbol = shortest.left(pattern[0].production as usize);
        let (mut route, mut detours) = (Vec::new(), detours);
        loop {
            let uses = &shortest.uses[symbol];
            let step = match detours > 0 && !uses.is_empty() {
                true => {
                    // A step without a choice is no detour, unless it leads round the start.
                    detours -= usize::from(uses.len() > 1 || symbol == shortest.grammar.start);
                    Some(uses[rng.usize(..uses.len())])
                }
                false => shortest.above[symbol],
            };
            let Some((production, position)) = step else { break };
            route.push((production, position));
            symbol = shortest.left(production);
        }
        let mut draft = Draft { shortest, nodes: vec![Node { symbol, expansion: None }] };
        let node = route.iter().rev().fold(0, |node, &(it, at)| draft.expand(node, it) + at);
        draft.impose(node, pattern);
        draft
    }

    pub fn symbol(&self, node: usize) -> usize {
        self.nodes[node].symbol
    }

    pub fn production(&self, node: usize) -> Option<usize> {
        self.nodes[node].expansion.map(|(production, _)| production)
    }

    pub fn has_open_child(&self, node: usize) -> bool {
        self.nodes[node].expansion.is_some_and(|(production, first)| {
            let children = &self.nodes[first..first + self.shortest.right(production).len()];
            children.iter().any(|it| it.expansion.is_none())
        })
    }

    /// Gives an open node a production. Returns the index of the node's first child.
    pub fn expand(&mut self, node: usize, production: usize) -> usize {
        if let Some((_, first)) = self.nodes[node].expansion {
            return first;
        }
        let first = self.nodes.len();
        self.nodes[node].expansion = Some((production, first));
        let children = self.shortest.right(production).iter();
        self.nodes.extend(children.map(|&symbol| Node { symbol, expansion: None }));
        first
    }

    /// What it would cost to have the pattern at `node`, if nothing there contradicts it and that
    /// is at most `room`.
    pub fn price(&self, node: usize, pattern: &[Placed], room: u64) -> Option<u64> {
        let mut firsts: SmallVec<[Option<usize>; 8]> = SmallVec::new();
        let mut price = 0;
        for (index, place) in pattern.iter().enumerate() {
            let at = match index {
                0 => Some(node),
                _ => firsts[place.parent as usize].map(|first| first + place.position as usize),
            };
            let expansion = at.and_then(|at| self.nodes[at].expansion);
            match expansion {
                Some((production, _)) if production != place.production as usize => return None,
                Some(_) => {}
                None => price += self.shortest.extra[place.production as usize],
            }
            firsts.push(expansion.map(|(_, first)| first));
        }
        (price <= room).then_some(price)
    }

    pub fn impose(&mut self, node: usize, pattern: &[Placed]) {
        let mut firsts: SmallVec<[usize; 8]> = SmallVec::new();
        for (index, place) in pattern.iter().enumerate() {
            let at = match index {
                0 => node,
                _ => firsts[place.parent as usize] + place.position as usize,
            };
            firsts.push(self.expand(at, place.production as usize));
        }
    }

    /// Visits the nodes in preorder. One that `visit` leaves open gets its cheapest production.
    pub fn finish(mut self, mut visit: impl FnMut(&mut Self, usize)) -> Vec<Placed> {
        let mut tree = Vec::new();
        let mut stack = vec![(0, 0, 0)];
        while let Some((node, parent, position)) = stack.pop() {
            visit(&mut self, node);
            let cheapest = self.shortest.productions[self.symbol(node)][0];
            let production = self.production(node).unwrap_or(cheapest);
            let first = self.expand(node, production);
            let positions = (0..self.shortest.right(production).len()).rev();
            stack.extend(positions.map(|at| (first + at, tree.len() as u32, at as u32)));
            tree.push(Placed { production: production as u32, parent, position });
        }
        tree
    }

    /// Finishes it with some random productions, which together cost at most `room` more.
    pub fn finish_at_random(self, mut room: u64, rng: &mut Rng) -> Vec<Placed> {
        let (shortest, chance) = (self.shortest, rng.f32() * 0.7);
        self.finish(|draft, node| {
            if draft.production(node).is_none() && rng.f32() < chance {
                let all = shortest.affordable(draft.symbol(node), room);
                let production = all[rng.usize(..all.len())];
                room -= shortest.extra[production];
                draft.expand(node, production);
            }
        })
    }

    /// Its productions in preorder, with a [`HOLE`] for each open node.
    pub fn with_holes(&self) -> Vec<usize> {
        let (mut steps, mut stack) = (Vec::new(), vec![0]);
        while let Some(node) = stack.pop() {
            steps.push(self.production(node).unwrap_or(HOLE));
            if let Some((production, first)) = self.nodes[node].expansion {
                stack.extend((first..first + self.shortest.right(production).len()).rev());
            }
        }
        steps
    }
}
