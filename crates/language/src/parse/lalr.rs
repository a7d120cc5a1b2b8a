//! A grammar's LALR(1) automaton, with all its conflicts.
//!
//! The LR(0) states come first. Then each move over a symbol gets the tokens that can follow it,
//! as DeRemer and Pennello define them, and a reduction gets those of the moves that it ends.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use grammar::local::Shortest;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lexer::END;
use crate::lower::{Bnf, Item};
use crate::neighbours::{Neighbours, spread};

/// The most items in all states together. PostgreSQL's grammar has under a million.
pub const MAX_ITEMS: usize = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Letter {
    Token(u32),
    Symbol(u32),
}

pub struct State {
    /// In the order of their letters.
    pub moves: Vec<(Letter, u32)>,
    /// Productions, each with its lookaheads.
    pub reductions: Vec<(usize, FixedBitSet)>,
}

pub struct Automaton {
    /// Each production's right-hand side.
    pub letters: Vec<Vec<Letter>>,
    /// The first is the start, and has a move over the start symbol.
    pub states: Vec<State>,
}

impl Automaton {
    /// Each terminal has to have one type. There is no automaton past [`MAX_ITEMS`].
    pub fn new(bnf: &Bnf, type_count: usize) -> Option<Automaton> {
        let sets = Neighbours::new(bnf, type_count);
        let letter = |item: &Item| match *item {
            Item::Symbol(it) => Letter::Symbol(it as u32),
            Item::Terminal(it) => Letter::Token(sets.types[it].minimum().unwrap_or(END) as u32),
        };
        let letters = bnf.items.iter().map(|all| all.iter().map(letter).collect()).collect();
        let mut automaton = Automaton { letters, states: Vec::new() };
        let useful = Shortest::new(&bnf.grammar, &bnf.shapes);
        automaton.add_states(bnf.grammar.start, &useful)?;
        automaton.add_lookaheads(bnf, &useful, &sets, type_count);
        Some(automaton)
    }

    pub fn after(&self, state: usize, letter: Letter) -> Option<usize> {
        let moves = &self.states[state].moves;
        moves.binary_search_by_key(&letter, |it| it.0).ok().map(|at| moves[at].1 as usize)
    }

    fn add_states(&mut self, start: usize, useful: &Shortest) -> Option<()> {
        // The text as a whole is a production of its own, so that its end is a move like any other.
        self.letters.push(vec![Letter::Symbol(start as u32), Letter::Token(END as u32)]);
        let mut kernels = vec![vec![(self.letters.len() - 1, 0)]];
        let (mut numbers, mut budget) = (FxHashMap::default(), MAX_ITEMS);
        while let Some(kernel) = kernels.get_mut(self.states.len()) {
            let (mut items, mut opened) = (std::mem::take(kernel), FxHashSet::default());
            let (mut moves, mut reductions) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
            while let Some((production, dot)) = items.pop() {
                budget = budget.checked_sub(1)?;
                let Some(&letter) = self.letters[production].get(dot) else {
                    reductions.push((production, FixedBitSet::new()));
                    continue;
                };
                moves.entry(letter).or_default().push((production, dot + 1));
                if let Letter::Symbol(symbol) = letter
                    && opened.insert(symbol)
                {
                    items.extend(useful.productions(symbol as usize).iter().map(|&it| (it, 0)));
                }
            }
            let number = |(letter, mut kernel): (Letter, Vec<_>)| {
                kernel.sort_unstable();
                let known = numbers.entry(kernel).or_insert_with_key(|kernel| {
                    kernels.push(kernel.clone());
                    kernels.len() as u32 - 1
                });
                (letter, *known)
            };
            reductions.retain(|it| it.0 + 1 < self.letters.len());
            self.states.push(State { moves: moves.into_iter().map(number).collect(), reductions });
        }
        Some(())
    }

    fn add_lookaheads(&mut self, bnf: &Bnf, useful: &Shortest, sets: &Neighbours, types: usize) {
        let over_symbols = self.states.iter().enumerate().flat_map(|(from, state)| {
            state.moves.iter().filter_map(move |(letter, _)| match *letter {
                Letter::Symbol(symbol) => Some((from, symbol as usize)),
                Letter::Token(_) => None,
            })
        });
        let gotos = over_symbols.collect_vec();
        let number = |state, symbol| gotos.partition_point(|&it| it < (state, symbol));
        let mut follows = vec![FixedBitSet::with_capacity(types); gotos.len()];
        follows[number(0, bnf.grammar.start)].insert(END);
        let (mut heirs, mut ends) = (vec![Vec::new(); gotos.len()], Vec::new());
        for (goto, &(from, symbol)) in gotos.iter().enumerate() {
            for &production in useful.productions(symbol) {
                let (mut state, items) = (from, &bnf.items[production]);
                for (dot, &letter) in self.letters[production].iter().enumerate() {
                    if let Item::Symbol(inner) = items[dot] {
                        let inner = number(state, inner);
                        if sets.add_first(&items[dot + 1..], &mut follows[inner]) {
                            heirs[goto].push(inner);
                        }
                    }
                    state = self.after(state, letter).expect("the state has this item");
                }
                ends.push((state, production, goto));
            }
        }
        spread(&mut follows, &heirs);
        for (state, production, goto) in ends {
            let own = self.states[state].reductions.iter_mut().filter(|it| it.0 == production);
            own.for_each(|(_, lookaheads)| lookaheads.union_with(&follows[goto]));
        }
    }
}
