//! Smaller sentences of the same grammar.

use grammar::local::Shortest;
use itertools::Itertools;

use crate::judge::Judge;
use crate::tree::{Part, Tree};
use crate::{Error, Sentences};

pub struct Shrinker<'a> {
    sentences: &'a Sentences<'a>,
    shortest: Shortest<'a>,
    judge: Judge<'a>,
}

/// Smaller is a shorter text, then fewer steps, fewer special forms and earlier alternatives.
fn size(tree: &Tree, text: &str) -> (usize, usize, usize, usize) {
    let (steps, forms) =
        (tree.subtrees(), tree.words().iter().filter(|it| it.form.is_some()).count());
    (text.len(), steps.len(), forms, steps.iter().map(|it| it.production).sum())
}

impl<'a> Shrinker<'a> {
    pub fn new(sentences: &'a Sentences<'a>) -> Result<Self, Error> {
        let Sentences { language, bnf, .. } = sentences;
        let (shortest, judge) =
            (Shortest::new(&bnf.grammar, &bnf.shapes), Judge::new(language, bnf, &|_| {})?);
        Ok(Shrinker { sentences, shortest, judge })
    }

    /// The sentences that one change makes smaller, smallest first.
    pub fn smaller(&self, tree: &Tree, text: &str) -> Vec<(Tree, String)> {
        let limit = size(tree, text);
        let lifted = tree.subtrees().into_iter().skip(1).map(|it| self.in_shortest_context(it));
        let spelt = lifted.chain(self.changes(tree)).filter_map(|it| {
            let (text, _) = self.judge.sentence(&it)?;
            Some((size(&it, &text), it, text)).filter(|it| it.0 < limit)
        });
        let sorted = spelt.sorted_by_key(|it| it.0).map(|(_, tree, text)| (tree, text));
        sorted.unique_by(|it| it.1.clone()).collect()
    }

    fn symbol(&self, tree: &Tree) -> usize {
        self.sentences.bnf.grammar.productions[tree.production].left
    }

    fn least(&self, symbol: usize) -> Tree {
        Tree::shortest(&self.sentences.bnf, &self.shortest, symbol)
    }

    fn in_shortest_context(&self, tree: &Tree) -> Tree {
        let mut tree = tree.clone();
        while let Some((production, position)) = self.shortest.above(self.symbol(&tree)) {
            let mut positions = 0..;
            tree = Tree::with(&self.sentences.bnf, production, |symbol| {
                if positions.next() == Some(position) { tree.clone() } else { self.least(symbol) }
            });
        }
        tree
    }

    /// The tree with one change at its root or below.
    fn changes(&self, tree: &Tree) -> Vec<Tree> {
        let (bnf, symbol) = (&self.sentences.bnf, self.symbol(tree));
        let mut all = vec![self.least(symbol)];
        all.extend(
            tree.subtrees().into_iter().skip(1).filter(|it| self.symbol(it) == symbol).cloned(),
        );
        // A cheaper production, over the first or the last children that fit it.
        let cheaper =
            self.shortest.productions(symbol).iter().take_while(|&&it| it != tree.production);
        for (&production, from_end) in cheaper.take(8).cartesian_product([false, true]) {
            let mut children = tree.children().collect_vec();
            if from_end {
                children.drain(
                    ..children
                        .len()
                        .saturating_sub(bnf.grammar.productions[production].right.len()),
                );
            }
            all.push(Tree::with(bnf, production, |symbol| {
                match children.iter().position(|it| self.symbol(it) == symbol) {
                    Some(at) => children.remove(at).clone(),
                    None => self.least(symbol),
                }
            }));
        }
        all.retain(|it| it != tree);
        for (index, part) in tree.parts.iter().enumerate() {
            let parts = match part {
                Part::Tree(child) => self.changes(child).into_iter().map(Part::Tree).collect(),
                Part::Word(word) if word.form.is_some() => {
                    vec![Part::Word(crate::tree::Word { form: None, ..*word })]
                }
                Part::Word(_) => Vec::new(),
            };
            all.extend(parts.into_iter().map(|part| {
                let mut changed = tree.clone();
                changed.parts[index] = part;
                changed
            }));
        }
        all
    }
}
