//! One use of one rule, run on the emulator and judged against the interpreter.
//!
//! This is the design's obligations over numbers. It shares no code with the prover's terms, so it
//! confirms each counterexample independently, and it is the oracle for each step of a test.

mod contract;
mod expect;
mod explain;
mod judge;
mod linkage;

pub use contract::Held;
pub use expect::Expected;
pub use explain::{Counterexample, Executed, Witness};
pub use judge::{Cause, Failure, Ran, Verdict};

use bits::I256;
use formula::Undefined;
use source::Span;
use spec::{Instance, Spec};

/// An instance, with its numbers and its registers chosen.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The specification.
    pub spec: &'a Spec,
    /// The instance.
    pub instance: &'a Instance,
    /// The number in each slot.
    pub numbers: &'a [I256],
    /// The register in each slot.
    pub registers: &'a [usize],
}

impl Step<'_> {
    /// Whether the rule's conditions hold. One that is false excuses one that is undefined.
    pub fn applies(&self) -> Result<bool, (Span, Undefined)> {
        let mut undefined = None;
        for condition in &self.instance.conditions {
            match condition.holds.value(self.numbers, &[]) {
                Ok(I256::ZERO) => return Ok(false),
                Ok(_) => {}
                Err(why) => undefined = undefined.or(Some((condition.span, why))),
            }
        }
        undefined.map_or(Ok(true), Err)
    }
}
