//! Symbolic pushdown models: read from Remopla, `.pds` and Boolean programs, written as Remopla,
//! measured, and run along a witness.

mod expr;
mod model;
mod read;
mod replay;
mod rule;
mod size;
mod witness;
mod write;

pub use expr::{Expr, MAX_SHIFT, Op, Quantifier, Time};
pub use model::{Cells, Frame, Kind, Location, Model, Module, Point, Var, Variable};
pub use read::{Format, read};
pub use replay::{MAX_TRACE_STEPS, MAX_TRACE_VALUES, ReplayError, Step, replay};
pub use rule::{Assign, Choice, Rule, Target, Value};
pub use size::Size;
pub use witness::{Join, Lineage, Move, Origin, Run, Valuation, Witness};
pub use write::{names_in_traces, write};
