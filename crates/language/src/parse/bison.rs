//! The tree that Bison's parser builds for some tokens.
//!
//! Precedence settles a conflict between a shift and a reduction where both have one. Of what is
//! left, a shift wins, and then the rule written first. Only the first kind of choice is the
//! author's wish, so only that forbids a tree.

use std::cmp::Ordering;

use fixedbitset::FixedBitSet;
use grammar::HOLE;
use grammar::local::Reading;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Node;
use super::lalr::{Automaton, Letter, MAX_ITEMS};
use crate::lexer::END;
use crate::lower::{self, Bnf, Role, Style, Symbol, Terminal};
use crate::syntax::{Associativity, Element};
use crate::{Error, Language};

/// The most actions without a token taken, for each rule. Only a cycle of rules needs more.
const PATIENCE: usize = 64;

pub struct Parser {
    /// The grammar as Bison sees it, with `error` and the actions inside alternatives.
    written: Bnf,
    automaton: Automaton,
    /// For each state, the tokens that it shifts.
    shifts: Vec<FixedBitSet>,
    /// For each symbol, the states that have a move over it.
    homes: Vec<Vec<usize>>,
    /// From the productions of the sentences to the written ones, and back.
    to_written: Vec<usize>,
    from_written: Vec<Option<usize>>,
    has_precedence: bool,
    is_lalr: bool,
}

impl Parser {
    pub fn new(language: &Language, bnf: &Bnf) -> Result<Parser, Error> {
        let (syntax, types) = (&language.syntax, &language.speller.lexer.types);
        let token = |element: &Element| match element {
            Element::Name(name, _) => Some((Terminal::Token(vec![*types.get(name)?]), 1)),
            _ => None,
        };
        let rules = lower::Rules::new(&syntax.rules);
        let written = lower::lower(&rules, language.start, Style::Written, &token);
        let mut automaton = Automaton::new(&written, types.len()).ok_or_else(|| {
            Error::Usage(format!("the grammar's LALR automaton has more than {MAX_ITEMS} items"))
        })?;

        let mut levels = vec![None; types.len()];
        for (name, &level) in &syntax.levels {
            types.get(name).into_iter().for_each(|&kind| levels[kind] = Some(level));
        }
        let level = |production: usize| {
            let origin =
                Some(&written.origins[production]).filter(|it| it.role == Role::Alternative);
            origin.and_then(|it| syntax.rules[it.rule].alternatives[it.alternative].precedence)
        };
        let (mut shifts, mut homes) = (Vec::new(), vec![Vec::new(); written.symbols.len()]);
        for (number, state) in automaton.states.iter_mut().enumerate() {
            let mut own = FixedBitSet::with_capacity(types.len());
            for &(letter, _) in &state.moves {
                match letter {
                    Letter::Token(kind) => own.insert(kind as usize),
                    Letter::Symbol(symbol) => homes[symbol as usize].push(number),
                }
            }
            state.reductions.sort_by_key(|it| written.origins[it.0].span.start);
            settle(&mut own, &mut state.reductions, level, &levels);
            shifts.push(own);
        }

        let places = |bnf: &Bnf| {
            let origins = bnf.origins.iter();
            origins.map(|it| (it.rule, it.alternative, it.group)).collect_vec()
        };
        let numbers = |bnf| places(bnf).into_iter().zip(0..).collect::<FxHashMap<_, usize>>();
        let (in_written, in_sentences) = (numbers(&written), numbers(bnf));
        Ok(Parser {
            to_written: places(bnf).iter().map(|it| in_written[it]).collect(),
            from_written: places(&written).iter().map(|it| in_sentences.get(it).copied()).collect(),
            has_precedence: !syntax.levels.is_empty(),
            is_lalr: syntax.is_lalr,
            written,
            automaton,
            shifts,
            homes,
        })
    }

    fn symbol(&self, production: usize) -> Letter {
        Letter::Symbol(self.written.grammar.productions[production].left as u32)
    }

    pub fn read(&self, types: &[usize]) -> Reading {
        let mut has_guessed = false;
        match self.parse(types, &mut has_guessed) {
            // A stronger parser than LALR does not have to guess there.
            _ if has_guessed && !self.is_lalr => Reading::AsMeant,
            Some(root) => Reading::As(root.into_preorder()),
            None if has_guessed => Reading::As(Vec::new()),
            None => Reading::Refused,
        }
    }

    fn parse(&self, types: &[usize], has_guessed: &mut bool) -> Option<Node> {
        let start = Letter::Symbol(self.written.grammar.start as u32);
        let whole = self.automaton.after(0, start)?;
        let (mut stack, mut at) = (vec![(0, None)], 0);
        for _ in 0..(types.len() + 1) * (PATIENCE + self.written.symbols.len()) {
            let (state, kind) = (stack.last()?.0, types.get(at).copied().unwrap_or(END));
            let all = self.automaton.states[state].reductions.iter();
            let mut reductions = all.filter(|it| it.1.contains(kind)).map(|it| it.0);
            let first = (!self.shifts[state].contains(kind)).then(|| reductions.next());
            *has_guessed |= reductions.next().is_some();
            let Some(production) = first else {
                if state == whole && kind == END {
                    return stack.pop()?.1;
                }
                stack.push((self.automaton.after(state, Letter::Token(kind as u32))?, None));
                at += 1;
                continue;
            };
            let production = production?;
            let rest = stack.len() - self.automaton.letters[production].len();
            let children = stack.drain(rest..).filter_map(|it| it.1).enumerate().collect();
            let node =
                self.from_written[production].map(|production| Node { production, children });
            stack.push((self.automaton.after(stack.last()?.0, self.symbol(production))?, node));
        }
        None
    }

    /// Whether precedence has taken from every state an action that the subtree needs.
    pub fn forbids(&self, subtree: &[usize]) -> bool {
        let symbol = self.written.grammar.productions[self.to_written[subtree[0]]].left;
        let is_stuck = |&state: &usize| {
            let mut steps = subtree[1..].iter().copied();
            self.follow(self.to_written[subtree[0]], &mut steps, state, None).is_none()
        };
        self.has_precedence && self.homes[symbol].iter().all(is_stuck)
    }

    /// The tokens that can follow a subtree, if it can be built in `state` when its first token, or
    /// the one after it if it is empty, is among `next`.
    fn follow(
        &self,
        production: usize,
        steps: &mut impl Iterator<Item = usize>,
        mut state: usize,
        mut next: Option<FixedBitSet>,
    ) -> Option<FixedBitSet> {
        for &letter in &self.automaton.letters[production] {
            next = match letter {
                Letter::Token(kind) => {
                    let has_it = |set: &FixedBitSet| set.contains(kind as usize);
                    (has_it(&self.shifts[state]) && next.as_ref().is_none_or(has_it))
                        .then_some(None)?
                }
                Letter::Symbol(symbol) => {
                    let is_rule = matches!(self.written.symbols[symbol as usize], Symbol::Rule(_));
                    match is_rule.then(|| steps.next()).flatten().filter(|&step| step != HOLE) {
                        Some(step) => {
                            Some(self.follow(self.to_written[step], steps, state, next)?)
                        }
                        None => None,
                    }
                }
            };
            state = self.automaton.after(state, letter)?;
        }
        let reductions = &self.automaton.states[state].reductions;
        let mut lookaheads = reductions.iter().find(|it| it.0 == production)?.1.clone();
        next.inspect(|next| lookaheads.intersect_with(next));
        (!lookaheads.is_clear()).then_some(lookaheads)
    }
}

/// Takes from a state the actions that lose by precedence.
fn settle(
    shifts: &mut FixedBitSet,
    reductions: &mut [(usize, FixedBitSet)],
    level: impl Fn(usize) -> Option<usize>,
    levels: &[Option<(usize, Associativity)>],
) {
    let mut errors = FixedBitSet::with_capacity(levels.len());
    for (production, lookaheads) in reductions.iter_mut() {
        let Some(own) = level(*production) else { continue };
        for kind in lookaheads.intersection(shifts).collect_vec() {
            let Some((other, associativity)) = levels[kind] else { continue };
            match (own.cmp(&other), associativity) {
                (Ordering::Equal, Associativity::Unstated) => {}
                (Ordering::Equal, Associativity::None) => {
                    shifts.remove(kind);
                    errors.insert(kind);
                }
                (Ordering::Less, _) | (Ordering::Equal, Associativity::Right) => {
                    lookaheads.remove(kind)
                }
                _ => shifts.remove(kind),
            }
        }
    }
    reductions.iter_mut().for_each(|(_, lookaheads)| lookaheads.difference_with(&errors));
}
