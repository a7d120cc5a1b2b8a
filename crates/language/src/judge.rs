//! What the lexer and the parser make of a derivation.

use fixedbitset::FixedBitSet;
use grammar::local::{self, Reading};
use grammar::{HOLE, Validity};
use itertools::Itertools;

use crate::lexer::END;
use crate::lower::{Bnf, Item, Terminal};
use crate::neighbours::Neighbours;
use crate::parse::Parser;
use crate::spell::Lexeme;
use crate::syntax::Format;
use crate::tree::{Part, Tree};
use crate::{Error, Language, Listener, Progress};

impl Language {
    /// A tree's text and its tokens' types, if it has a text that lexes back.
    pub(crate) fn spell(&self, bnf: &Bnf, tree: &Tree) -> Option<(String, Vec<usize>)> {
        if self.syntax.format == Format::Abnf {
            return Some((tree.plain_text(bnf), Vec::new()));
        }
        let wanted = tree.words().into_iter().map(|word| match &bnf.terminals[word.terminal] {
            Terminal::Token(types) => (&types[..], word.form.as_deref()),
            Terminal::Text(_) => (&[][..], None),
        });
        self.speller.spell(&wanted.collect_vec())
    }
}

pub struct Judge<'a> {
    language: &'a Language,
    bnf: &'a Bnf,
    neighbours: Neighbours,
    parser: Option<Parser<'a>>,
    listener: Listener<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(
        language: &'a Language,
        bnf: &'a Bnf,
        listener: Listener<'a>,
    ) -> Result<Self, Error> {
        let neighbours = Neighbours::new(bnf, language.speller.forms.len());
        let parser = Parser::new(language, bnf, &neighbours)?;
        Ok(Judge { language, bnf, neighbours, parser, listener })
    }

    /// A tree's text and what the parser makes of it, unless it is no sentence.
    pub fn sentence(&self, tree: &Tree) -> Option<(String, Reading)> {
        let (text, types) = self.language.spell(self.bnf, tree)?;
        let reading = self.parser.as_ref().map_or(Reading::AsMeant, |parser| parser.read(&types));
        (reading != Reading::Refused).then_some((text, reading))
    }

    /// For the thesis' criterion, which asks about derivations of any symbol.
    pub fn validity(&self, derivation: &[usize]) -> Validity {
        let is_whole = self.bnf.grammar.productions[derivation[0]].left == self.bnf.grammar.start
            && !derivation.contains(&HOLE);
        if self.is_forbidden(derivation) {
            return Validity::Invalid;
        }
        let tree = Tree::new(self.bnf, derivation);
        match is_whole && self.sentence(&tree).is_some() {
            true => Validity::Valid,
            false if self.always_fuses(&tree) => Validity::Invalid,
            false if is_whole => Validity::Unknown,
            false => Validity::Valid,
        }
    }

    fn is_forbidden(&self, subtree: &[usize]) -> bool {
        self.parser.as_ref().is_some_and(|parser| parser.forbids(subtree))
    }

    fn lexemes(&self, types: &'a FixedBitSet) -> impl Iterator<Item = Lexeme> {
        types.ones().flat_map(|kind| self.language.speller.lexemes(kind))
    }

    fn can_follow(&self, last: &[Lexeme], next: Lexeme) -> bool {
        last.iter().any(|&last| self.language.speller.can_meet(last, next))
    }

    /// Whether, in every text with this subtree, some two tokens cannot be kept apart.
    fn always_fuses(&self, subtree: &Tree) -> bool {
        if self.language.syntax.format == Format::Abnf {
            return false;
        }
        let (sets, symbol) =
            (&self.neighbours, self.bnf.grammar.productions[subtree.production].left);
        let mut last = self.lexemes(&sets.back.opposite[symbol]).collect();
        let mut is_free = sets.back.opposite[symbol].contains(END);
        self.pass(subtree, &mut last, &mut is_free);
        let mut next = self.lexemes(&sets.front.opposite[symbol]);
        !is_free && !next.any(|it| self.can_follow(&last, it))
    }

    /// Narrows `last`, the tokens that the text so far can end with, to those after the tree.
    /// `is_free` holds while the tree may still be at the start of the text.
    fn pass(&self, tree: &Tree, last: &mut Vec<Lexeme>, is_free: &mut bool) {
        let sets = &self.neighbours;
        for (&item, part) in self.bnf.items[tree.production].iter().zip(&tree.parts) {
            if let Part::Tree(child) = part
                && child.production != HOLE
            {
                self.pass(child, last, is_free);
                continue;
            }
            let (front, is_nullable) = sets.at(&sets.front.inside, item);
            let mut fitting =
                self.lexemes(front).filter(|&it| *is_free || self.can_follow(last, it));
            let ends = match item {
                Item::Terminal(_) => fitting.collect(),
                Item::Symbol(it) if fitting.next().is_some() => {
                    self.lexemes(&sets.back.inside[it]).collect()
                }
                Item::Symbol(_) => Vec::new(),
            };
            if is_nullable {
                last.extend(ends);
            } else {
                (*last, *is_free) = (ends, false);
            }
        }
    }
}

impl local::Judge for Judge<'_> {
    fn read(&self, derivation: &[usize]) -> Reading {
        self.sentence(&Tree::new(self.bnf, derivation)).map_or(Reading::Refused, |it| it.1)
    }

    fn rules_out(&self, subtree: &[usize]) -> bool {
        self.is_forbidden(subtree) || self.always_fuses(&Tree::new(self.bnf, subtree))
    }

    fn advance(&self, decided: usize, all: usize) {
        (self.listener)(Progress::Choosing(decided, all));
    }
}
