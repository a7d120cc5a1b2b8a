//! Symbolic reachability in pushdown models.
//!
//! The search is post*: for each entry of a module it grows, as decision diagrams, the pairs of a
//! state at the entry and a state reached from it. Those that return form the entry's summary,
//! which stands for calls of any depth.

mod builder;
mod contexts;
mod diagrams;
mod equalities;
mod layout;
mod relation;
mod search;
mod witness;
mod words;

pub use equalities::Class;

use layout::Layout;
use remopla::{Model, Point, Witness};
use rustc_hash::FxHashSet;
use search::{History, Search};
use std::sync::atomic::AtomicU64;
use std::time::Instant;

const STACK_BYTES_PER_LEVEL: usize = 512;

/// When to give up, and how far the work has come.
#[derive(Debug)]
pub struct Effort {
    /// About the most memory for decision diagrams, in bytes.
    pub memory: u64,
    /// When to stop. It is looked at between operations on diagrams, not within one.
    pub deadline: Option<Instant>,
    /// The steps of the search so far.
    pub steps: AtomicU64,
    /// About how many nodes the diagrams have now.
    pub nodes: AtomicU64,
}

impl Default for Effort {
    fn default() -> Self {
        Effort { memory: 4 << 30, deadline: None, steps: 0.into(), nodes: 0.into() }
    }
}

/// The limit that ended a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    /// [`Effort::deadline`].
    Time,
    /// [`Effort::memory`].
    Memory,
}

/// Whether a point can be on top of the stack.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// No goal can.
    Unreachable,
    /// One can. There is no witness if it would be longer than a trace may be.
    Reachable(Option<Witness>),
}

/// The stack that a thread needs to search `model`: an operation recurses once for each level.
pub fn stack_bytes(model: &Model) -> usize {
    (4 * model.bits() as usize).min(layout::MAX_LEVELS) * STACK_BYTES_PER_LEVEL
}

/// Decides whether any of `goals` is reachable.
pub fn check(model: &Model, goals: &[Point], effort: &Effort) -> Result<Verdict, Exhausted> {
    let is_goal: FxHashSet<_> = goals.iter().collect();
    if !model.forward_order().iter().any(|point| is_goal.contains(point)) {
        return Ok(Verdict::Unreachable);
    }
    let layout = Layout::new(model)?;
    diagrams::with_diagrams(layout.levels, effort, |diagrams| {
        let mut search = Search::new(model, &layout, diagrams, History::WhileSmall, true)?;
        let Some(mut found) = search.run(goals)? else { return Ok(Verdict::Unreachable) };
        if search.history == History::Dropped {
            drop(search);
            search = Search::new(model, &layout, diagrams, History::Kept, true)?;
            found = search.run(goals)?.expect("the same search finds the same goal");
        }
        Ok(Verdict::Reachable(witness::extract(&search, found)?))
    })
}

/// For each point, the scalars that are equal or constant in all of its reachable states; or
/// nothing, if it has none.
pub fn equalities(model: &Model, effort: &Effort) -> Result<Vec<Option<Vec<Class>>>, Exhausted> {
    let layout = Layout::new(model)?;
    diagrams::with_diagrams(layout.levels, effort, |diagrams| {
        let mut search = Search::new(model, &layout, diagrams, History::Dropped, false)?;
        search.run(&[])?;
        equalities::of_every_point(&search)
    })
}
