//! A path to a label, as the choices made along it, and what ties a reduced model to its original.

use crate::{Choice, Model, Var};

/// Values of variables, cell by cell. Any value will do for a variable that is left out.
pub type Valuation = Vec<(Var, Vec<u64>)>;

/// Rules of the model as it was read: one by its number or, past those, a [`Join`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin(pub u32);

/// Two origins that a reduction made into one rule.
#[derive(Clone, Copy, Debug)]
pub enum Join {
    /// One after the other.
    Then(Origin, Origin),
    /// Whichever can run.
    Either(Origin, Origin),
}

/// How a reduced model descends from the one that was read.
#[derive(Clone, Debug)]
pub struct Lineage {
    rules: usize,
    joins: Vec<Join>,
    /// For each original variable, the one that now holds its value.
    pub holders: Vec<Var>,
}

impl Lineage {
    /// That of `model` itself.
    pub fn of(model: &Model) -> Lineage {
        let holders = (0..model.variables.len() as u32).map(Var).collect();
        Lineage { rules: model.rules.len(), joins: Vec::new(), holders }
    }

    /// The origin of a joined rule.
    pub fn join(&mut self, join: Join) -> Origin {
        self.joins.push(join);
        Origin((self.rules + self.joins.len() - 1) as u32)
    }

    pub(crate) fn parts(&self, origin: Origin) -> Option<Join> {
        (origin.0 as usize).checked_sub(self.rules).map(|index| self.joins[index])
    }
}

/// One use of a rule.
#[derive(Clone, Debug)]
pub struct Move {
    /// The rule.
    pub origin: Origin,
    /// The new value of each variable that it assigns `undef`.
    pub choices: Vec<(Choice, Vec<u64>)>,
    /// The locals of the module that it moves the frame to, if that is another.
    pub locals: Valuation,
    /// The number of the run that it calls.
    pub callee: Option<usize>,
}

/// What one frame does, until it is popped or the label is reached.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Its locals at first.
    pub locals: Valuation,
    /// Its moves, in order.
    pub moves: Vec<Move>,
}

/// A path to a label. Calls that do the same share a run, so it may be far smaller than the path.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// The globals at first.
    pub globals: Valuation,
    /// The run of each frame of the initial stack that gets to the top.
    pub roots: Vec<usize>,
    /// Every run.
    pub runs: Vec<Run>,
}
