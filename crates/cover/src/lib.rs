//! Covering arrays under constraints.
//!
//! A *row* gives each parameter a value, and a *tuple* gives values to a few of them. A covering
//! array is a small set of valid rows that holds every tuple that any valid row holds.
//!
//! [`solve`] takes constraints as formulas, with mixed strength, seeds, negative values and
//! weights; [`verify`] checks its answer, or anyone's, independently. [`generate`] takes
//! constraints that only an [`Oracle`] knows. Both build rows greedily and then remove rows by
//! local search, and differ only in how a row is kept valid. Effort is counted in steps, so the
//! array depends on the problem and the seed alone, unless a deadline is set.
//!
//! ```
//! use backstop_cover::{Formula, Problem, Settings, solve, verify};
//!
//! let mut problem = Problem::new(vec![3, 3, 2], 2);
//! problem.constraints.push(Formula::is(0, 2).implies(Formula::is(2, 0)));
//! let solution = solve(&problem, &Settings::default())?;
//! assert_eq!((solution.rows.len(), solution.required), (9, 20));
//! assert!(verify(&problem, &solution.rows).passes());
//! # Ok::<(), backstop_cover::Error>(())
//! ```

mod budget;
mod construct;
mod consult;
mod counting;
mod crowd;
mod curve;
mod formulas;
mod gains;
mod generate;
mod greedy;
mod job;
mod limits;
mod methods;
mod oracle;
mod order;
mod parts;
mod problem;
mod search;
mod set;
mod solve;
mod space;
mod verify;
mod words;

pub use curve::{Coverage, coverage_curve};
pub use formulas::{dead_settings, dead_values};
pub use generate::{Array, Options, generate};
pub use job::{BrokenSeed, DeadValue, Error, Method, Progress, Settings, Solution};
pub use limits::{MAX_CELLS, MAX_GROUPS, MAX_TUPLES, TooLarge, tuple_count};
pub use oracle::{Completion, Effort, Oracle, Row, Setting};
pub use order::{Ranking, order_by_weight};
pub use problem::{Formula, Group, Problem};
pub use solve::solve;
pub use verify::{Fault, InvalidRow, MAX_LISTED, Verdict, verify};
