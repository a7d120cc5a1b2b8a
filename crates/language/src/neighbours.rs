//! The tokens that can stand at the ends of each symbol, and next to it.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use grammar::local::{Shape, Shortest};
use itertools::Itertools;

use crate::lexer::END;
use crate::lower::{Bnf, Item, Terminal};

/// The sets for one side of the symbols.
#[derive(Default)]
pub struct Side {
    /// The types that each symbol can have at this end.
    pub inside: Vec<FixedBitSet>,
    /// The types that can stand beyond its other end. [`END`] stands for the text's start too.
    pub opposite: Vec<FixedBitSet>,
}

#[derive(Default)]
pub struct Neighbours {
    pub nullable: Vec<bool>,
    /// The types of each terminal.
    pub types: Vec<FixedBitSet>,
    /// First tokens, and those that follow.
    pub front: Side,
    /// Last tokens, and those that precede.
    pub back: Side,
}

/// Adds each set to those of its heirs, until none grows.
pub fn spread(sets: &mut [FixedBitSet], heirs: &[Vec<usize>]) {
    let (mut queue, mut is_queued) = (VecDeque::from_iter(0..sets.len()), vec![true; sets.len()]);
    while let Some(from) = queue.pop_front() {
        is_queued[from] = false;
        for &to in &heirs[from] {
            if let Ok([more, set]) = sets.get_disjoint_mut([from, to])
                && !more.is_subset(set)
            {
                set.union_with(more);
                if !std::mem::replace(&mut is_queued[to], true) {
                    queue.push_back(to);
                }
            }
        }
    }
}

/// The symbols that have a derivation once every production with a terminal is gone.
fn nullable(bnf: &Bnf) -> Vec<bool> {
    let is_bare = |items: &[Item]| items.iter().all(|it| matches!(it, Item::Symbol(_)));
    let bare = bnf.grammar.productions.iter().zip(&bnf.items).filter(|it| is_bare(it.1));
    let productions = bare.map(|it| it.0.clone()).collect();
    let grammar = grammar::Grammar { productions, ..bnf.grammar };
    let shortest = Shortest::new(&grammar, &Shape::plain(&grammar));
    (0..bnf.symbols.len()).map(|symbol| shortest.is_productive(symbol)).collect()
}

impl Neighbours {
    pub fn new(bnf: &Bnf, type_count: usize) -> Neighbours {
        let empty = FixedBitSet::with_capacity(type_count);
        let types = bnf.terminals.iter().map(|terminal| {
            let mut set = empty.clone();
            if let Terminal::Token(types) = terminal {
                set.extend(types.iter().copied());
            }
            set
        });
        let sets =
            Neighbours { types: types.collect(), nullable: nullable(bnf), ..Self::default() };
        let [front, back] = [false, true].map(|is_back| sets.side(bnf, is_back, &empty));
        Neighbours { front, back, ..sets }
    }

    /// The types that an item can have at one end, and whether it can be empty.
    pub fn at<'a>(&'a self, inside: &'a [FixedBitSet], item: Item) -> (&'a FixedBitSet, bool) {
        match item {
            Item::Symbol(it) => (&inside[it], self.nullable[it]),
            Item::Terminal(it) => (&self.types[it], false),
        }
    }

    /// Adds the types that the items can start with, and says whether they can all be empty.
    pub fn add_first(&self, items: &[Item], first: &mut FixedBitSet) -> bool {
        items.iter().all(|&item| {
            let (types, is_nullable) = self.at(&self.front.inside, item);
            first.union_with(types);
            is_nullable
        })
    }

    fn side(&self, bnf: &Bnf, is_back: bool, empty: &FixedBitSet) -> Side {
        let inwards = |items: &Vec<Item>| match is_back {
            true => items.iter().copied().rev().collect_vec(),
            false => items.clone(),
        };
        let lefts = bnf.grammar.productions.iter().map(|it| it.left);
        let productions = lefts.zip(bnf.items.iter().map(inwards)).collect_vec();
        let blank =
            || (vec![empty.clone(); bnf.symbols.len()], vec![Vec::new(); bnf.symbols.len()]);

        let (mut inside, mut heirs) = blank();
        for (left, items) in &productions {
            let is_nullable =
                |item: &&Item| matches!(**item, Item::Symbol(it) if self.nullable[it]);
            for &item in items.iter().take_while_inclusive(is_nullable) {
                match item {
                    Item::Symbol(it) => heirs[it].push(*left),
                    Item::Terminal(it) => inside[*left].union_with(&self.types[it]),
                }
            }
        }
        spread(&mut inside, &heirs);

        let (mut opposite, mut heirs) = blank();
        opposite[bnf.grammar.start].insert(END);
        for (left, items) in &productions {
            let (mut beyond, mut is_last) = (empty.clone(), true);
            for &item in items.iter().rev() {
                if let Item::Symbol(it) = item {
                    opposite[it].union_with(&beyond);
                    heirs[*left].extend(is_last.then_some(it));
                }
                let (types, is_nullable) = self.at(&inside, item);
                if is_nullable {
                    beyond.union_with(types)
                } else {
                    beyond.clone_from(types)
                }
                is_last &= is_nullable;
            }
        }
        spread(&mut opposite, &heirs);
        Side { inside, opposite }
    }
}
