//! The whole of a check: reduce, search, and replay on the original.

use crate::{Options, Pass, reduce};
use pushdown::{Effort, Exhausted, Verdict};
use remopla::{Model, Point, ReplayError, Step};

/// Whether a goal can be on top of the stack.
#[derive(Clone, Debug)]
pub enum Answer {
    /// None can.
    Unreachable,
    /// One can, by this trace of the original model. There is none if it is too long.
    Reachable(Option<Vec<Step>>),
}

/// Why there is no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecided {
    /// A limit was reached.
    Exhausted(Exhausted),
    /// The path that was found fails in the original model, at this line. That is a bug.
    Unreplayable(u32),
}

/// Decides whether any of `goals` is reachable, after the reductions `passes`.
pub fn check(
    model: &Model,
    goals: &[Point],
    passes: &[Pass],
    effort: &Effort,
) -> Result<Answer, Undecided> {
    let options =
        Options { passes: passes.to_vec(), goals: Some(goals.to_vec()), ..Options::default() };
    let reduced = reduce(model, &options).map_err(Undecided::Exhausted)?;
    let witness =
        match pushdown::check(&reduced.model, goals, effort).map_err(Undecided::Exhausted)? {
            Verdict::Unreachable => return Ok(Answer::Unreachable),
            Verdict::Reachable(witness) => witness,
        };
    match witness.map(|witness| remopla::replay(model, &reduced.lineage, &witness, goals)) {
        Some(Ok(trace)) => Ok(Answer::Reachable(Some(trace))),
        Some(Err(ReplayError::Blocked(line))) => Err(Undecided::Unreplayable(line)),
        Some(Err(ReplayError::TooLong)) | None => Ok(Answer::Reachable(None)),
    }
}
