//! What the lexer and the parser make of a derivation.

use fixedbitset::FixedBitSet;
use grammar::local::{self, Reading};
use grammar::{HOLE, Validity};
use itertools::Itertools;

use crate::Language;
use crate::lexer::END;
use crate::lower::{Bnf, Item, Role, Terminal};
use crate::neighbours::Neighbours;
use crate::parser::Parser;
use crate::syntax::{Associativity, Format};
use crate::tree::{Part, Tree};

impl Language {
    /// A tree's text and its tokens' types, if it has a text that the parser takes.
    pub(crate) fn spell(&self, bnf: &Bnf, tree: &Tree) -> Option<(String, Vec<usize>)> {
        if self.syntax.format == Format::Abnf {
            return Some((tree.plain_text(bnf), Vec::new()));
        }
        let wanted = tree.words().into_iter().map(|word| match &bnf.terminals[word.terminal] {
            Terminal::Token(types) => (&types[..], word.form.as_deref()),
            Terminal::Text(_) => (&[][..], None),
        });
        self.speller.spell(&wanted.collect_vec()).filter(|_| !self.chains_operators(bnf, tree))
    }

    /// Whether two operators meet that Bison's `%nonassoc` keeps apart.
    fn chains_operators(&self, bnf: &Bnf, tree: &Tree) -> bool {
        let chains = |tree: &Tree| self.follow_operators(bnf, tree, &mut Vec::new()).is_none();
        self.syntax.format == Format::Bison && tree.subtrees().into_iter().any(chains)
    }

    /// Shifts and reduces the operators outside all brackets. `open` has the levels of those that
    /// wait for the end of their right operand.
    fn follow_operators(&self, bnf: &Bnf, tree: &Tree, open: &mut Vec<usize>) -> Option<()> {
        let Some(origin) = bnf.origins.get(tree.production) else { return Some(()) };
        let alternative = &self.syntax.rules[origin.rule].alternatives[origin.alternative];
        let Some(level) = alternative.precedence.filter(|_| origin.role == Role::Alternative)
        else {
            return Some(());
        };
        let itself = Item::Symbol(bnf.grammar.productions[tree.production].left);
        let operand = |at: usize| match tree.parts.get(at) {
            Some(Part::Tree(it)) if bnf.items[tree.production][at] == itself => Some(it),
            _ => None,
        };
        if let Some(left) = operand(0) {
            self.follow_operators(bnf, left, open)?;
            while open.pop_if(|&mut it| it > level).is_some() {}
            match alternative.associativity {
                Associativity::None if open.last() == Some(&level) => return None,
                Associativity::Left => while open.pop_if(|&mut it| it == level).is_some() {},
                _ => {}
            }
        }
        if let Some(right) = operand(tree.parts.len().max(2) - 1) {
            open.push(level);
            self.follow_operators(bnf, right, open)?;
        }
        Some(())
    }
}

pub struct Judge<'a> {
    pub language: &'a Language,
    pub bnf: &'a Bnf,
    pub neighbours: &'a Neighbours,
    pub parser: Option<Parser<'a>>,
}

impl Judge<'_> {
    /// For the thesis' criterion, which asks about derivations of any symbol.
    pub fn validity(&self, derivation: &[usize]) -> Validity {
        let is_sentence = self.bnf.grammar.productions[derivation[0]].left
            == self.bnf.grammar.start
            && !derivation.contains(&HOLE);
        if is_sentence && self.language.spell(self.bnf, &Tree::new(self.bnf, derivation)).is_some()
        {
            return Validity::Valid;
        }
        match (local::Judge::rules_out(self, derivation), is_sentence) {
            (true, _) => Validity::Invalid,
            (false, true) => Validity::Unknown,
            (false, false) => Validity::Valid,
        }
    }

    fn meet(&self, left: &FixedBitSet, right: &FixedBitSet) -> bool {
        let speller = &self.language.speller;
        left.ones().any(|left| right.ones().any(|right| speller.can_meet(left, right)))
    }

    /// Narrows `last`, the types that the text so far can end with, to those after the tree.
    /// `is_free` holds while the tree may still be at the start of the text.
    fn pass(&self, tree: &Tree, last: &mut FixedBitSet, is_free: &mut bool) {
        let sets = self.neighbours;
        for (item, part) in self.bnf.items[tree.production].iter().zip(&tree.parts) {
            let (front, back, is_nullable) = match (*item, part) {
                (_, Part::Tree(child)) if child.production != HOLE => {
                    self.pass(child, last, is_free);
                    continue;
                }
                (Item::Symbol(it), _) => {
                    (&sets.front.inside[it], &sets.back.inside[it], sets.nullable[it])
                }
                (Item::Terminal(it), _) => (&sets.types[it], &sets.types[it], false),
            };
            let fits = *is_free || self.meet(last, front);
            if !is_nullable {
                last.clear();
                *is_free = false;
            }
            if fits {
                last.union_with(back);
            }
        }
    }
}

impl local::Judge for Judge<'_> {
    fn read(&self, derivation: &[usize]) -> Reading {
        let Some((_, types)) = self.language.spell(self.bnf, &Tree::new(self.bnf, derivation))
        else {
            return Reading::Refused;
        };
        let read = self.parser.as_ref().and_then(|parser| parser.parse(&types));
        read.map_or(Reading::AsMeant, Reading::As)
    }

    fn rules_out(&self, subtree: &[usize]) -> bool {
        if self.language.syntax.format == Format::Abnf {
            return false;
        }
        let (tree, symbol) =
            (Tree::new(self.bnf, subtree), self.bnf.grammar.productions[subtree[0]].left);
        let mut last = self.neighbours.back.opposite[symbol].clone();
        let mut is_free = last.contains(END);
        self.pass(&tree, &mut last, &mut is_free);
        !is_free && !self.meet(&last, &self.neighbours.front.opposite[symbol])
            || self.language.chains_operators(self.bnf, &tree)
    }
}
