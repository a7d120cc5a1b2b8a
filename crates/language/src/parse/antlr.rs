//! The tree that ANTLR's parser builds for some tokens.
//!
//! Where a text has several, ANTLR takes at each decision the first choice with which the rest can
//! still be parsed. So the ends that each goal can reach are worked out first, and the tree is then
//! built from the top without backtracking. Left-recursive rules are rewritten as ANTLR rewrites
//! them: an operand, then a loop over the operators that bind at least so tightly.

use fixedbitset::FixedBitSet;
use grammar::HOLE;
use grammar::local::Placed;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Node;
use crate::lexer::END;
use crate::lower::{Bnf, Item, Role, Symbol};
use crate::neighbours::Neighbours;
use crate::syntax::{Associativity, Rule};

/// Parsing is given up below this depth, which a cycle of rules reaches.
const MAX_DEPTH: usize = 4 * grammar::local::MAX_DEPTH;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aim {
    /// A symbol, with the least precedence of its operators.
    Whole(usize, usize),
    /// What may follow an operand of a left-recursive rule, or a copy of a repetition's body.
    Rest(usize, usize),
}

/// One choice at a decision. Its items' symbols are goals.
struct Way {
    production: Option<usize>,
    items: Vec<Item>,
    /// Whether the last item is the rest of a loop, and no part of the production.
    loops: bool,
    /// The types that it can start with, unless it can be empty.
    first: Option<FixedBitSet>,
}

/// Both are ranks among the rule's alternatives; a higher one binds tighter.
#[derive(Clone, Copy, Default)]
struct Operator {
    /// Its own, if it has a left operand.
    rank: Option<usize>,
    /// The least of the operators in its right operand, if it has one.
    least: Option<usize>,
}

pub struct Parser<'a> {
    bnf: &'a Bnf,
    /// The types of each terminal.
    types: Vec<FixedBitSet>,
    of_symbol: Vec<Vec<usize>>,
    /// For each production, its part in a left-recursive rule.
    operators: Vec<Operator>,
    aims: Vec<Aim>,
    numbers: FxHashMap<Aim, usize>,
    goals: Vec<Vec<Way>>,
}

type Ends = SmallVec<[u32; 4]>;

fn operators(bnf: &Bnf, rules: &[Rule], of_symbol: &[Vec<usize>]) -> Vec<Operator> {
    let mut operators = vec![Operator::default(); bnf.items.len()];
    for (symbol, all) in of_symbol.iter().enumerate() {
        let Symbol::Rule(rule) = bnf.symbols[symbol] else { continue };
        let opens = |it: usize| match bnf.items[it][..] {
            [first, .., last] => [first, last].map(|end| end == Item::Symbol(symbol)),
            _ => [false; 2],
        };
        let is_left_recursive = all.iter().any(|&it| opens(it)[0]);
        for (&it, rank) in all.iter().rev().zip(1..).filter(|_| is_left_recursive) {
            let alternative = &rules[rule].alternatives[bnf.origins[it].alternative];
            let [left, right] = opens(it);
            let least =
                rank + usize::from(left && alternative.associativity == Associativity::Left);
            operators[it] = Operator { rank: left.then_some(rank), least: right.then_some(least) };
        }
    }
    operators
}

impl<'a> Parser<'a> {
    pub fn new(bnf: &'a Bnf, rules: &[Rule], neighbours: &Neighbours) -> Self {
        let mut of_symbol = vec![Vec::new(); bnf.symbols.len()];
        for (index, production) in bnf.grammar.productions.iter().enumerate() {
            of_symbol[production.left].push(index);
        }
        let (aims, numbers, goals) = Default::default();
        let (types, operators) = (neighbours.types.clone(), operators(bnf, rules, &of_symbol));
        let mut parser = Parser { bnf, types, of_symbol, operators, aims, numbers, goals };
        parser.goal(Aim::Whole(bnf.grammar.start, 0));
        while let Some(&aim) = parser.aims.get(parser.goals.len()) {
            let ways = parser.ways(aim, neighbours);
            parser.goals.push(ways);
        }
        parser
    }

    fn goal(&mut self, aim: Aim) -> Item {
        Item::Symbol(*self.numbers.entry(aim).or_insert_with(|| {
            self.aims.push(aim);
            self.aims.len() - 1
        }))
    }

    fn way(&mut self, production: usize, rest: Option<Aim>, sets: &Neighbours) -> Way {
        let Operator { rank, least } = self.operators[production];
        let own = &self.bnf.items[production][usize::from(rank.is_some())..];
        let mut first = FixedBitSet::new();
        let is_solid = !sets.add_first(own, &mut first);
        let as_goal = |item: &Item| match *item {
            Item::Symbol(symbol) => self.goal(Aim::Whole(symbol, 0)),
            terminal => terminal,
        };
        let mut items = own.iter().map(as_goal).collect_vec();
        if let (Some(least), Some(&Item::Symbol(operand))) = (least, own.last()) {
            items[own.len() - 1] = self.goal(Aim::Whole(operand, least));
        }
        items.extend(rest.map(|rest| self.goal(rest)));
        let first = is_solid.then_some(first);
        Way { production: Some(production), items, loops: rest.is_some(), first }
    }

    fn counted(&self, symbol: usize, count: usize) -> Option<usize> {
        self.of_symbol[symbol]
            .iter()
            .copied()
            .find(|&it| self.bnf.origins[it].role == Role::Count(count))
    }

    fn ways(&mut self, aim: Aim, sets: &Neighbours) -> Vec<Way> {
        let (Aim::Whole(symbol, least) | Aim::Rest(symbol, least)) = aim;
        let (is_rest, rest) = (matches!(aim, Aim::Rest(..)), Aim::Rest(symbol, least));
        let (bnf, all) = (self.bnf, self.of_symbol[symbol].clone());
        let stop = Way { production: None, items: Vec::new(), loops: false, first: None };
        match bnf.symbols[symbol] {
            Symbol::Repeat { is_bounded, greedy } => {
                let once = self.counted(symbol, 1);
                let body = once.map(|once| self.way(once, (!is_bounded).then_some(rest), sets));
                let stop = (is_rest || self.counted(symbol, 0).is_some()).then_some(stop);
                (if greedy { [body, stop] } else { [stop, body] }).into_iter().flatten().collect()
            }
            _ if all.iter().any(|&it| self.operators[it].rank.is_some()) => {
                let is_wanted = |&it: &usize| match self.operators[it].rank {
                    Some(rank) => is_rest && rank >= least,
                    None => !is_rest,
                };
                let wanted = (all.into_iter().filter(is_wanted))
                    .sorted_by_key(|&it| is_rest && self.operators[it].least.is_none());
                let ways = wanted.map(|it| self.way(it, Some(rest), sets));
                ways.chain(is_rest.then_some(stop)).collect()
            }
            _ => all.iter().map(|&it| self.way(it, None, sets)).collect(),
        }
    }

    /// Whether the subtree has an operand that binds less tightly than its operator.
    pub fn forbids(&self, subtree: &[usize]) -> bool {
        // For each place that waits for a step, the operator whose left or right operand it is.
        let mut places = vec![Operator::default()];
        subtree.iter().any(|&step| {
            let (Some(outer), true) = (places.pop(), step != HOLE) else { return false };
            let (own, count) =
                (self.operators[step], self.bnf.grammar.productions[step].right.len());
            places.extend((0..count).rev().map(|at| Operator {
                rank: own.rank.filter(|_| at == 0),
                least: own.least.filter(|_| at + 1 == count),
            }));
            outer.rank.zip(own.least).is_some_and(|(rank, least)| rank >= least)
                || own.rank.zip(outer.least).is_some_and(|(rank, least)| rank < least)
        })
    }

    /// The tree of these types, if they have one that ANTLR could find.
    pub fn parse(&self, types: &[usize]) -> Option<Vec<Placed>> {
        let types = types.iter().copied().filter(|&it| it != END).collect_vec();
        let ends = FxHashMap::with_capacity_and_hasher(32 * types.len(), Default::default());
        let mut run = Run { parser: self, types: &types, ends, depth: 0 };
        let (mut nodes, _) = run.build(0, 0, &[types.len() as u32])?;
        nodes.pop().map(Node::into_preorder)
    }

    /// Puts the nodes of a loop's rounds together as the grammar derives them.
    fn assemble(&self, symbol: usize, rounds: Vec<Node>) -> Option<Vec<Node>> {
        let shifted =
            |node: Node, by: usize| node.children.into_iter().map(move |it| (it.0 + by, it.1));
        let Symbol::Repeat { .. } = self.bnf.symbols[symbol] else {
            let whole = rounds.into_iter().reduce(|operand, round| Node {
                production: round.production,
                children: [(0, operand)].into_iter().chain(shifted(round, 1)).collect(),
            });
            return Some(vec![whole?]);
        };
        if rounds.is_empty() {
            return Some(vec![Node { production: self.counted(symbol, 0)?, children: Vec::new() }]);
        }
        if rounds.len() == 1 {
            return Some(rounds);
        }
        // Later rounds share the second one's places.
        let width = self.bnf.grammar.productions[rounds[0].production].right.len();
        let children =
            rounds.into_iter().enumerate().flat_map(|(at, it)| shifted(it, at.min(1) * width));
        Some(vec![Node { production: self.counted(symbol, 2)?, children: children.collect() }])
    }
}

struct Run<'a> {
    parser: &'a Parser<'a>,
    types: &'a [usize],
    ends: FxHashMap<(u32, u32), Ends>,
    depth: usize,
}

impl Run<'_> {
    fn kind(&self, at: u32) -> usize {
        self.types.get(at as usize).copied().unwrap_or(END)
    }

    fn can_start(&self, way: &Way, at: u32) -> bool {
        way.first.as_ref().is_none_or(|first| first.contains(self.kind(at)))
    }

    /// Where an item that starts at `at` can end.
    fn ends(&mut self, item: Item, at: u32) -> Ends {
        let goal = match item {
            Item::Symbol(goal) => goal,
            Item::Terminal(it) if self.parser.types[it].contains(self.kind(at)) => {
                return smallvec![at + u32::from(self.kind(at) != END)];
            }
            Item::Terminal(_) => return Ends::new(),
        };
        if let Some(known) = self.ends.get(&(goal as u32, at)) {
            return Ends::from_slice(known);
        }
        self.ends.insert((goal as u32, at), Ends::new());
        let mut all = Ends::new();
        self.depth += 1;
        for way in &self.parser.goals[goal] {
            if self.depth < MAX_DEPTH && self.can_start(way, at) {
                all.extend(way.items.iter().fold(smallvec![at], |from, &it| self.after(it, &from)));
            }
        }
        self.depth -= 1;
        all.sort_unstable();
        all.dedup();
        self.ends.insert((goal as u32, at), Ends::from_slice(&all));
        all
    }

    fn after(&mut self, item: Item, starts: &Ends) -> Ends {
        if let [only] = starts[..] {
            return self.ends(item, only);
        }
        let mut all: Ends = starts.iter().flat_map(|&at| self.ends(item, at)).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// For each item of the way, where it may end so that the way ends in `allowed`.
    fn plan(&mut self, way: &Way, at: u32, allowed: &[u32]) -> Option<SmallVec<[Ends; 4]>> {
        let mut places: SmallVec<[Ends; 4]> = smallvec![smallvec![at]];
        for (index, &item) in way.items.iter().enumerate() {
            let mut ends = self.after(item, &places[index]);
            // A round that takes no token would never be the last.
            ends.retain(|end| {
                !(way.loops && way.first.is_none() && self.is_round(way, index)) || *end > at
            });
            places.push(ends);
        }
        places[way.items.len()].retain(|end| allowed.contains(end));
        for (index, &item) in way.items.iter().enumerate().rev() {
            let (before, after) = places.split_at_mut(index + 1);
            before[index]
                .retain(|&mut it| self.ends(item, it).iter().any(|end| after[0].contains(end)));
        }
        (!places.remove(0).is_empty()).then_some(places)
    }

    /// Whether the item is the last of a repetition's body.
    fn is_round(&self, way: &Way, index: usize) -> bool {
        let is_body = |it: usize| self.parser.bnf.origins[it].role == Role::Count(1);
        index + 2 == way.items.len() && way.production.is_some_and(is_body)
    }

    /// The nodes of a goal that ends in `allowed`, and where it ends.
    fn build(&mut self, goal: usize, mut at: u32, allowed: &[u32]) -> Option<(Vec<Node>, u32)> {
        let parser = self.parser;
        let (way, places) = parser.goals[goal].iter().find_map(|way| {
            (self.depth < MAX_DEPTH && self.can_start(way, at)).then_some(())?;
            Some((way, self.plan(way, at, allowed)?))
        })?;
        let (mut children, mut later) = (Vec::new(), Vec::new());
        self.depth += 1;
        for (index, (&item, allowed)) in way.items.iter().zip(&places).enumerate() {
            let Item::Symbol(child) = item else {
                at = *self.ends(item, at).first()?;
                continue;
            };
            let nodes;
            (nodes, at) = self.build(child, at, allowed)?;
            let is_rest = way.loops && index + 1 == way.items.len();
            (if is_rest { &mut later } else { &mut children }).extend(nodes);
        }
        self.depth -= 1;
        let children = children.into_iter().enumerate().collect();
        let own = way.production.map(|production| Node { production, children });
        let rounds = own.into_iter().chain(later).collect();
        match parser.aims[goal] {
            Aim::Whole(symbol, _) => Some((parser.assemble(symbol, rounds)?, at)),
            Aim::Rest(..) => Some((rounds, at)),
        }
    }
}
