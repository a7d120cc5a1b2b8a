//! The local criterion: derivations of any depth that cover what is near each rule.
//!
//! With a strength of t, the tuples are
//!
//! - every production;
//! - every *path*: up to t - 1 uses of rules, each written inside the rule that the one before
//!   names, and then a production of the last rule or of a group in it (Tribble's k-paths);
//! - for every production, the productions of any t of its *siblings*, the symbols that it leaves.
//!
//! Each derivation is built around one missing tuple, in its shortest context, and takes in others
//! while they fit. A [`Judge`] may refuse it, or read its text as another tree; then the tuple is
//! tried in other contexts and with other subtrees.

mod build;
mod pack;
mod prune;
mod ruling;
mod select;
mod shortest;
mod tuples;

use std::time::Instant;

use crate::{Grammar, TooLarge};
pub use shortest::Shortest;

/// The most tuples.
pub const MAX_TUPLES: usize = 1 << 21;

/// The greatest cost of the shortest derivation that uses a production.
pub const MAX_COST: u64 = 1 << 16;

/// The greatest cost of those derivations together.
pub const MAX_TOTAL_COST: u64 = 1 << 24;

/// The greatest depth of one of them.
pub const MAX_DEPTH: usize = 1000;

/// What a production is to the grammar's author.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An alternative of a named rule.
    Rule,
    /// An alternative of a group inside a rule, or a count of a repetition.
    Group,
    /// A repetition's body, taken once. Its symbols are siblings of the repetition's siblings.
    Once,
}

/// What the criterion needs to know of a production besides its symbols.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// What it is.
    pub kind: Kind,
    /// How long its own terminals are.
    pub cost: u64,
    /// For each symbol that it leaves, a number for the place where that is written.
    pub sites: Vec<usize>,
}

impl Shape {
    /// Shapes for a grammar without groups, in which every production costs 1.
    pub fn plain(grammar: &Grammar) -> Vec<Shape> {
        let width = grammar.productions.iter().map(|it| it.right.len()).max().unwrap_or(0);
        let shape = |production: &crate::Production| Shape {
            kind: Kind::Rule,
            cost: 1,
            sites: (0..production.right.len()).map(|at| production.label * width + at).collect(),
        };
        grammar.productions.iter().map(shape).collect()
    }
}

/// A node of a tree that is kept as a list, parents first. The first node is the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    /// Its production.
    pub production: u32,
    /// Its parent's index.
    pub parent: u32,
    /// Which of the parent's symbols it derives. Several nodes may share a place.
    pub position: u32,
}

/// What becomes of a derivation's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// It is read as it was derived.
    AsMeant,
    /// The grammar may be ambiguous, and this is the tree that its parser builds. It is empty if
    /// the parser fails on a text that it should take.
    As(Vec<Placed>),
    /// It cannot be used.
    Refused,
}

/// Knows what the grammar alone does not.
pub trait Judge {
    /// Reads a derivation of the start symbol, given in preorder.
    fn read(&self, derivation: &[usize]) -> Reading;

    /// Whether nothing is ever read as a tree with this subtree, whatever fills its
    /// [`crate::HOLE`]s.
    fn rules_out(&self, _subtree: &[usize]) -> bool {
        false
    }

    /// Hears how many of all tuples have met a fate.
    fn advance(&self, _decided: usize, _all: usize) {}
}

impl<F: Fn(&[usize]) -> Reading> Judge for F {
    fn read(&self, derivation: &[usize]) -> Reading {
        self(derivation)
    }
}

/// What to cover, and how hard to try.
#[derive(Clone, Debug)]
pub struct Options {
    /// The number of productions in a path, and of siblings in a combination.
    pub strength: usize,
    /// Whether siblings are covered, or only paths.
    pub siblings: bool,
    /// The cost that a derivation may add to take in more tuples.
    pub room: u64,
    /// How many derivations are tried for a path. A production gets more.
    pub tries: usize,
    /// Decides between equally good choices.
    pub seed: u64,
    /// When to stop. The tuples that are left are undecided.
    pub deadline: Option<Instant>,
}

/// What became of a tuple, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// Every derivation tried was refused.
    Undecided,
    /// The judge ruled it out.
    Impossible,
    /// A chosen derivation holds it, but each one tried was read as a tree that does not.
    Shadowed,
    /// A chosen derivation is read as a tree that holds it.
    Covered,
}

/// A combination of productions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tuple {
    /// The productions of a smallest tree that holds it, from the root down.
    pub productions: Vec<usize>,
    /// What became of it.
    pub fate: Fate,
}

/// The chosen derivations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// Production indices in preorder, cheapest derivation first.
    pub derivations: Vec<Vec<usize>>,
    /// For each derivation, the indices of the tuples that it covers.
    pub holds: Vec<Vec<u32>>,
    /// Every tuple that some derivation of the grammar holds.
    pub tuples: Vec<Tuple>,
}

impl Choice {
    /// How many tuples have this fate.
    pub fn count(&self, fate: Fate) -> u64 {
        self.tuples.iter().filter(|tuple| tuple.fate == fate).count() as u64
    }
}

/// Chooses few, short derivations that hold every tuple.
pub fn choose(
    grammar: &Grammar,
    shapes: &[Shape],
    options: &Options,
    judge: &dyn Judge,
) -> Result<Choice, TooLarge> {
    let shortest = Shortest::new(grammar, shapes);
    shortest.check()?;
    let tuples = tuples::Tuples::new(&shortest, shapes, options)?;
    let found = select::select(&shortest, &tuples, options, judge);
    Ok(prune::prune(&shortest, &tuples, judge, found))
}
