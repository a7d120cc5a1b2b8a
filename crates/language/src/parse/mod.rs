//! The trees that a notation's own parsers build.
//!
//! Most real grammars are ambiguous. ANTLR and Bison each have rules that pick one tree for a text,
//! and a sentence tests only the alternatives of that tree. ABNF has no such rules.

mod antlr;
mod bison;
mod lalr;

use grammar::local::{Placed, Reading};

use crate::lower::{Bnf, Style};
use crate::neighbours::Neighbours;
use crate::syntax::Format;
use crate::{Error, Language};

pub enum Parser<'a> {
    Antlr(antlr::Parser<'a>),
    Bison(Box<bison::Parser>),
}

impl<'a> Parser<'a> {
    pub fn new(
        language: &Language,
        bnf: &'a Bnf,
        neighbours: &Neighbours,
    ) -> Result<Option<Self>, Error> {
        Ok(match language.syntax.format {
            Format::Abnf => None,
            // ANTLR refuses no derivation, and the thesis' criterion counts them all.
            Format::Antlr if bnf.style == Style::Steps => None,
            Format::Bison => Some(Parser::Bison(bison::Parser::new(language, bnf)?.into())),
            Format::Antlr => {
                Some(Parser::Antlr(antlr::Parser::new(bnf, &language.syntax.rules, neighbours)))
            }
        })
    }

    /// What it makes of tokens that the grammar derives.
    pub fn read(&self, types: &[usize]) -> Reading {
        match self {
            Parser::Antlr(parser) => parser.parse(types).map_or(Reading::AsMeant, Reading::As),
            Parser::Bison(parser) => parser.read(types),
        }
    }

    /// Whether the precedence that the grammar declares forbids this subtree, which may have holes.
    pub fn forbids(&self, subtree: &[usize]) -> bool {
        match self {
            Parser::Antlr(parser) => parser.forbids(subtree),
            Parser::Bison(parser) => parser.forbids(subtree),
        }
    }
}

struct Node {
    production: usize,
    /// Each with its position.
    children: Vec<(usize, Node)>,
}

impl Node {
    fn into_preorder(self) -> Vec<Placed> {
        let (mut tree, mut stack) = (Vec::new(), vec![(0, (0, self))]);
        while let Some((parent, (position, node))) = stack.pop() {
            stack.extend(node.children.into_iter().rev().map(|child| (tree.len() as u32, child)));
            let (production, position) = (node.production as u32, position as u32);
            tree.push(Placed { production, parent, position });
        }
        tree
    }
}
