//! Typed expression trees in control-flow graphs, with their text, type checker and interpreter.
//!
//! What each operator means is written twice, on purpose: over numbers in [`apply`],
//! and over solver terms in [`encode`]. Tests use one and proofs the other.

mod c;
mod check;
mod encode;
mod interpret;
mod meaning;
mod names;
mod operator;
mod print;
mod program;
pub mod random;
mod run;
mod text;
mod tree;
mod types;

pub use check::TypeError;
pub use encode::{aligned, encode};
pub use interpret::{Flow, World, evaluate, execute};
pub use meaning::{Undefined, apply};
pub use names::Names;
pub use operator::{Op, Place, Signature, write_node};
pub use program::{Block, MAX_FRAME_ALIGNMENT, Object, Procedure, Program};
pub use run::{Interpreter, Stop};
pub use text::{Listing, MAX_DEPTH, MAX_ERRORS, MAX_OBJECT_BYTES, MAX_PROGRAM_BYTES};
pub use tree::Tree;
pub use types::{Layout, Type};
