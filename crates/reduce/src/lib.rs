//! Shrinks pushdown models, keeping what is reachable.
//!
//! Variable elimination follows Richter and Zimmermann, "Variablenelimination für symbolische
//! Modelle" (2009): find equal variables, replace uses so that few stay, and remove the rest.

mod agenda;
mod check;
mod cover;
mod decide;
mod equalities;
mod flow;
mod forget;
mod graph;
mod intervals;
mod liveness;
mod map;
mod merge;
mod pins;
mod prune;
mod range;
mod remove;
mod replace;
mod share;
mod simplify;
mod slice;

pub use check::{Answer, Undecided, check};
pub use cover::Covering;

use pushdown::{Effort, Exhausted};
use remopla::{Lineage, Model, Point, Size};

/// The most times that the reductions are repeated while they find more.
const MAX_ROUNDS: usize = 5;

/// The parts of rules in a model so large that a round must gain an eighth to earn another.
const LARGE_WEIGHT: usize = 10_000;

/// One reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Drops what cannot be reached, and what cannot reach a chosen label.
    Slice,
    /// Drops rules that never run, and conditions that never fail.
    Prune,
    /// Phases I and II: replaces each use by an equal variable or a constant.
    Replace,
    /// Phase III: removes what is never read.
    Remove,
    /// Propagates and folds constants.
    Fold,
    /// Joins steps between which nothing can be observed.
    Merge,
    /// Narrows variables, and settles conditions, by intervals.
    Narrow,
    /// Settles conditions with the solver.
    Decide,
    /// Lets variables that are never live together share one.
    Share,
    /// Sets a variable to `undef` where it dies.
    Forget,
}

impl Pass {
    /// All of them.
    pub const ALL: [Pass; 10] = {
        use Pass::*;
        [Slice, Prune, Replace, Remove, Fold, Merge, Narrow, Decide, Share, Forget]
    };

    /// Its name in options and reports.
    pub fn name(self) -> &'static str {
        match self {
            Pass::Slice => "slice",
            Pass::Prune => "prune",
            Pass::Replace => "replace",
            Pass::Remove => "remove",
            Pass::Fold => "fold",
            Pass::Merge => "merge",
            Pass::Narrow => "narrow",
            Pass::Decide => "decide",
            Pass::Share => "share",
            Pass::Forget => "forget",
        }
    }
}

/// What to do.
#[derive(Clone, Debug)]
pub struct Options<'a> {
    /// The reductions that run.
    pub passes: Vec<Pass>,
    /// The only points whose reachability matters. Without them, every label's does.
    pub goals: Option<Vec<Point>>,
    /// If given, the equalities are first taken from the reachable states, with this effort.
    pub exact: Option<&'a Effort>,
    /// What the solver may spend on each covering problem before greedy answers are taken.
    pub steps: u32,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options { passes: Pass::ALL.to_vec(), goals: None, exact: None, steps: 200_000 }
    }
}

/// One run of one reduction.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The reduction.
    pub pass: Pass,
    /// The model's size before it.
    pub before: Size,
    /// And after it.
    pub after: Size,
}

/// A reduced model.
#[derive(Clone, Debug)]
pub struct Reduced {
    /// The model. Its points have the numbers that they had.
    pub model: Model,
    /// How to follow its paths in the original.
    pub lineage: Lineage,
    /// Each reduction's first run, and every later one that changed the size.
    pub stages: Vec<Stage>,
    /// How the variables to keep were chosen, if they were.
    pub covering: Option<Covering>,
}

/// Reduces `model`. Only [`Options::exact`] can exhaust anything.
pub fn reduce(model: &Model, options: &Options) -> Result<Reduced, Exhausted> {
    let mut is_kept: Vec<_> =
        model.points.iter().map(|at| at.label.is_some() && options.goals.is_none()).collect();
    options.goals.iter().flatten().for_each(|goal| is_kept[goal.index()] = true);
    let result = Reduced {
        model: model.clone(),
        lineage: Lineage::of(model),
        stages: Vec::new(),
        covering: None,
    };
    let mut reducer =
        Reducer { options, is_kept, size: Size::of(model), harmless: Default::default(), result };
    reducer.run(&[Pass::Slice, Pass::Prune])?;
    for round in 0..MAX_ROUNDS {
        let before = reducer.measure();
        reducer.run(&[
            Pass::Slice,
            Pass::Replace,
            Pass::Remove,
            Pass::Fold,
            Pass::Merge,
            Pass::Narrow,
        ])?;
        if round == 0 {
            reducer.run(&[Pass::Remove, Pass::Decide])?;
        }
        let after = reducer.measure();
        let is_slow = after.1 > LARGE_WEIGHT && before.1.saturating_sub(after.1) < after.1 / 8;
        if after == before || is_slow {
            break;
        }
    }
    reducer.run(&[Pass::Remove, Pass::Share, Pass::Merge, Pass::Forget])?;
    Ok(reducer.result)
}

struct Reducer<'a> {
    options: &'a Options<'a>,
    is_kept: Vec<bool>,
    size: Size,
    /// What the last pass proved for the next.
    harmless: liveness::Harmless,
    result: Reduced,
}

impl Reducer<'_> {
    /// Something that a round which finds more will change.
    fn measure(&self) -> (Size, usize) {
        (self.size.clone(), self.result.model.rules.iter().map(|rule| 1 + rule.size()).sum())
    }

    fn run(&mut self, passes: &[Pass]) -> Result<(), Exhausted> {
        for &pass in passes.iter().filter(|pass| self.options.passes.contains(pass)) {
            let Reduced { model, lineage, stages, covering } = &mut self.result;
            let is_first = stages.iter().all(|stage| stage.pass != pass);
            let harmless = std::mem::take(&mut self.harmless);
            match pass {
                Pass::Slice => slice::run(model, &self.is_kept, self.options.goals.is_some()),
                Pass::Prune => prune::run(model),
                Pass::Replace => {
                    let exact = self.options.exact.filter(|_| is_first);
                    let found;
                    (found, self.harmless) = replace::run(model, exact, self.options.steps)?;
                    *covering = Some(found).max(*covering);
                }
                Pass::Remove => remove::run(model, &harmless),
                Pass::Fold => intervals::fold(model),
                Pass::Merge => merge::run(model, lineage, &self.is_kept),
                Pass::Narrow => intervals::narrow(model),
                Pass::Decide => decide::run(model),
                Pass::Share => share::run(model, lineage),
                Pass::Forget => forget::run(model),
            }
            let before = std::mem::replace(&mut self.size, Size::of(model));
            if is_first || before != self.size {
                stages.push(Stage { pass, before, after: self.size.clone() });
            }
        }
        Ok(())
    }
}
