//! Derivations with their terminals.

use grammar::HOLE;
use grammar::local::Shortest;

use crate::lower::{Bnf, Item, Terminal};

#[derive(Clone, PartialEq, Eq)]
pub struct Tree {
    /// Its production, or [`HOLE`].
    pub production: usize,
    /// One for each of the production's items.
    pub parts: Vec<Part>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Part {
    Tree(Tree),
    Word(Word),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Word {
    pub terminal: usize,
    /// Its text, unless the plainest that fits will do.
    pub form: Option<String>,
}

impl Tree {
    /// The tree of a derivation in preorder.
    pub fn new(bnf: &Bnf, derivation: &[usize]) -> Tree {
        fn next(bnf: &Bnf, steps: &mut std::slice::Iter<usize>) -> Tree {
            match steps.next() {
                None | Some(&HOLE) => Tree { production: HOLE, parts: Vec::new() },
                Some(&production) => Tree::with(bnf, production, |_| next(bnf, steps)),
            }
        }
        next(bnf, &mut derivation.iter())
    }

    /// A production over the subtrees that `child` gives for its symbols.
    pub fn with(bnf: &Bnf, production: usize, mut child: impl FnMut(usize) -> Tree) -> Tree {
        let part = |item: &Item| match *item {
            Item::Symbol(symbol) => Part::Tree(child(symbol)),
            Item::Terminal(terminal) => Part::Word(Word { terminal, form: None }),
        };
        Tree { production, parts: bnf.items[production].iter().map(part).collect() }
    }

    pub fn shortest(bnf: &Bnf, shortest: &Shortest, symbol: usize) -> Tree {
        Tree::with(bnf, shortest.productions(symbol)[0], |it| Tree::shortest(bnf, shortest, it))
    }

    pub fn children(&self) -> impl Iterator<Item = &Tree> {
        self.parts.iter().filter_map(|part| match part {
            Part::Tree(tree) => Some(tree),
            Part::Word(_) => None,
        })
    }

    /// Itself and all below it, in preorder.
    pub fn subtrees(&self) -> Vec<&Tree> {
        let (mut all, mut stack) = (Vec::new(), vec![self]);
        while let Some(tree) = stack.pop() {
            all.push(tree);
            let first = stack.len();
            stack.extend(tree.children());
            stack[first..].reverse();
        }
        all
    }

    pub fn words(&self) -> Vec<&Word> {
        fn collect<'a>(tree: &'a Tree, words: &mut Vec<&'a Word>) {
            for part in &tree.parts {
                match part {
                    Part::Tree(tree) => collect(tree, words),
                    Part::Word(word) => words.push(word),
                }
            }
        }
        let mut words = Vec::new();
        collect(self, &mut words);
        words
    }

    pub fn words_mut(&mut self) -> Vec<&mut Word> {
        let words = self.parts.iter_mut().flat_map(|part| match part {
            Part::Tree(tree) => tree.words_mut(),
            Part::Word(word) => vec![word],
        });
        words.collect()
    }

    /// Its text, in a grammar without tokens.
    pub fn plain_text(&self, bnf: &Bnf) -> String {
        let texts = self.words().into_iter().map(|word| match &bnf.terminals[word.terminal] {
            Terminal::Text(texts) => word.form.as_ref().unwrap_or(&texts[0]).as_str(),
            Terminal::Token(_) => "",
        });
        texts.collect()
    }
}
