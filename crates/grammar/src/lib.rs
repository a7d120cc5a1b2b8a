//! Derivations of a context-free grammar that cover its rules t-wise.
//!
//! A leftmost derivation is its productions in preorder. Those of one length are the rows of a
//! covering problem whose parameters are the steps and whose values are the productions' labels.
//! [`choose`] solves that problem for each length, without enumerating derivations:
//!
//! 1. The [`Table`] counts the derivations of each symbol and length.
//! 2. A *forest* lays the table's cells out over the steps of one length. Fixing a step's label
//!    prunes it, and what remains says exactly which labels the other steps can have.
//! 3. The covering engine picks rows of labels; productions for them are drawn from the forest.
//! 4. A judge may reject a derivation. The smallest subtree at fault is remembered, and a search
//!    over valid subtrees finds another derivation or shows that there is none.
//!
//! [`local`] has a second criterion, for grammars that nest too deep for this one.
//!
//! ```
//! use backstop_grammar::{Grammar, Options, Production, Validity, choose};
//!
//! // statement: expr;  expr: expr '/' expr | '0' | 'x'
//! let rules = [(0, vec![1]), (1, vec![1, 1]), (1, vec![]), (1, vec![])];
//! let productions = rules.into_iter().enumerate();
//! let grammar = Grammar {
//!     start: 0,
//!     productions: productions
//!         .map(|(label, (left, right))| Production { left, right, label })
//!         .collect(),
//! };
//! let options = Options { length: 4, strength: 2, seed: 0, deadline: None };
//! let choice = choose(&grammar, &options, &|derivation| match derivation {
//!     [.., 1, _, 2] => Validity::Invalid,
//!     _ => Validity::Valid,
//! })?;
//! assert_eq!(choice.derivations.len(), 4);
//! assert_eq!((choice.covered, choice.impossible, choice.undecided), (11, 4, 0));
//! # Ok::<(), backstop_grammar::TooLarge>(())
//! ```

mod forest;
mod limits;
pub mod local;
mod oracle;
mod search;
mod table;
mod verdicts;

use std::time::Instant;

use fastrand::Rng;
use rayon::prelude::*;

use forest::Forest;
pub use limits::{MAX_EDGES, MAX_LENGTH, MAX_SYMBOLS, MAX_TUPLES, TooLarge};
use oracle::Derivations;
pub use table::Table;
use verdicts::Verdicts;

/// A production without its terminals. Symbols are numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Production {
    /// The symbol that it rewrites.
    pub left: usize,
    /// The nonterminals that it leaves, from left to right.
    pub right: Vec<usize>,
    /// What it counts as in the coverage. Productions may share a label.
    pub label: usize,
}

/// A context-free grammar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grammar {
    /// The symbol whose derivations are chosen.
    pub start: usize,
    /// Derivations name these by index.
    pub productions: Vec<Production>,
}

/// A judge's opinion of a derivation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validity {
    /// It can be used.
    Valid,
    /// Neither it nor any derivation that has it as a subtree can be used.
    Invalid,
    /// The judge gave up.
    Unknown,
}

/// What to cover.
#[derive(Clone, Debug)]
pub struct Options {
    /// The greatest number of steps in a derivation.
    pub length: usize,
    /// The number of steps in a tuple. A shorter derivation is one tuple.
    pub strength: usize,
    /// Decides between equally good choices, and between productions with one label.
    pub seed: u64,
    /// When to stop choosing. The tuples are still counted, and those left are undecided.
    pub deadline: Option<Instant>,
}

/// The chosen derivations. A tuple is a length, `strength` steps and a label for each; one that no
/// derivation of the grammar holds is counted nowhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// Production indices in preorder, shortest derivation first. Each was judged valid.
    pub derivations: Vec<Vec<usize>>,
    /// Tuples that these derivations hold.
    pub covered: u64,
    /// Tuples that only invalid derivations hold.
    pub impossible: u64,
    /// Tuples on which the judge or the search gave up, or that the deadline cut off.
    pub undecided: u64,
}

/// Stands for a whole subtree, any derivation of its symbol, in [`choose_with_holes`].
pub const HOLE: usize = usize::MAX;

type Judge<'a> = &'a (dyn Fn(&[usize]) -> Validity + Sync);
/// A cheap judge that may miss a valid derivation, but passes no other.
pub type Glance<'a> = &'a (dyn Fn(&[usize]) -> bool + Sync);

/// Chooses few valid derivations that hold every tuple that any valid derivation holds.
///
/// The judge is asked about complete derivations of any symbol. If it is a pure function and there
/// is no deadline, the choice is the same on any number of threads.
///
/// A tuple is impossible only once the judge has rejected a subtree of each derivation that holds
/// it. Where that takes thousands of rejections, as for `x / 0` with a large `x`, the tuple is left
/// undecided; [`choose_with_holes`] decides it.
pub fn choose(
    grammar: &Grammar,
    options: &Options,
    judge: &(dyn Fn(&[usize]) -> Validity + Sync),
) -> Result<Choice, TooLarge> {
    choose_by(grammar, options, || Verdicts::new(grammar, judge, false, None))
}

/// Like [`choose`], for a judge that also understands derivations in which proper subtrees are
/// replaced by [`HOLE`]. It may call one invalid only if every way to fill the holes is; any other
/// answer about one is always safe.
///
/// One verdict on `HOLE / 0` then does the work of one on `x / 0` for every subtree `x`, of which
/// there are exponentially many.
///
/// With a `glance`, `judge` is spared the derivations for which another will do.
pub fn choose_with_holes(
    grammar: &Grammar,
    options: &Options,
    judge: &(dyn Fn(&[usize]) -> Validity + Sync),
    glance: Option<Glance>,
) -> Result<Choice, TooLarge> {
    choose_by(grammar, options, || Verdicts::new(grammar, judge, true, glance))
}

fn choose_by<'a>(
    grammar: &'a Grammar,
    options: &Options,
    new_verdicts: impl Fn() -> Verdicts<'a> + Sync,
) -> Result<Choice, TooLarge> {
    let table = Table::new(grammar, options.length)?;
    let forests = forests_within_limits(&table, grammar.start, options)?;

    // Lengths share no verdicts: what one had learnt from another would depend on timing.
    let cover_length = |forest: &Forest| {
        let mut rng = Rng::with_seed(options.seed ^ (forest.length() as u64).rotate_right(8));
        let engine = cover::Options {
            seed: rng.u64(..),
            deadline: options.deadline,
            ..cover::Options::new(options.strength)
        };
        let mut oracle = Derivations::new(grammar, forest, new_verdicts(), rng, options.deadline);
        cover::generate(&forest.sizes(), &engine, &mut oracle)
    };
    let arrays = forests.par_iter().with_max_len(1).map(cover_length);

    let mut choice = Choice::default();
    for array in arrays.collect::<Result<Vec<_>, _>>()?.into_iter().rev() {
        let derivations = array.rows.into_iter().map(|row| row.witness);
        choice.derivations.extend(derivations);
        choice.covered += array.covered;
        choice.impossible += array.impossible;
        choice.undecided += array.undecided;
    }
    Ok(choice)
}

/// A forest for each length that has derivations. The longest comes first: it is the likeliest to
/// be refused, and takes the most time.
fn forests_within_limits<'a>(
    table: &'a Table,
    start: usize,
    options: &Options,
) -> Result<Vec<Forest<'a>>, TooLarge> {
    let mut forests = Vec::new();
    let (mut edges, mut tuples) = (0, 0);
    for length in (1..=options.length).rev() {
        if table.count(start, length) == 0 {
            continue;
        }
        let forest = Forest::new(table, start, length, MAX_EDGES - edges)?;
        edges += forest.edges.len();
        tuples += cover::tuple_count(&forest.sizes(), options.strength)?;
        if tuples > MAX_TUPLES {
            return Err(TooLarge::Tuples);
        }
        forests.push(forest);
    }
    Ok(forests)
}
