//! Rule specifications, read from `.burs` and lburg files into one checked model.
//!
//! The model is unfolded. A [`Contract`] is a nonterminal at one type in one shape, and an
//! [`Instance`] is a rule at one choice of types and of its operands' contracts. Everything that
//! judges rules works on instances, and so reads the same constraints.

mod abi;
mod assignment;
mod burs;
mod code;
mod contract;
mod infer;
mod instance;
mod lburg;
mod model;
mod symbolic;

pub use abi::Abi;
pub use code::{
    Line, Path, Piece, Spelling, address_atom, joined, render, render_unknown, unknown_atom,
    write_pieces, write_register,
};
pub use contract::{Contract, ContractId, Meaning, NumberKind, NumberSlot, RegisterSlot, Role};
pub use infer::few_values;
pub use instance::{Condition, Instance, Node, Use, Variable};
pub use model::{Dialect, Nonterminal, Purpose, Range, Rule, Spec, Standing, offset_type};
pub use symbolic::{TreeTerms, all_hold, frame_base};

use source::{Diagnostic, FileId, Sources};

/// The most instances that one rule may unfold to.
pub const MAX_INSTANCES: usize = 10_000;

/// The most nodes in a pattern.
const MAX_PATTERN_NODES: usize = 64;

impl Spec {
    /// Reads a `.burs` file. `machine` serves where the file names none.
    pub fn read_burs(
        sources: &mut Sources,
        file: FileId,
        machine: Option<machine::Machine>,
    ) -> Result<Spec, Vec<Diagnostic>> {
        burs::read(sources, file, machine)
    }

    /// Reads an lburg or iburg file, whose templates are assembly for `machine`, with any `notes` on
    /// it. Those may name the machine.
    ///
    /// With neither, it is read as a grammar alone: its rules have no code, and so can be linted and
    /// give trees, but a proof or an emulator's test of them would mean nothing.
    pub fn read_lburg(
        sources: &mut Sources,
        file: FileId,
        machine: Option<machine::Machine>,
        notes: Option<FileId>,
    ) -> Result<Spec, Vec<Diagnostic>> {
        match notes {
            Some(notes) => burs::notes::read(sources, (file, notes), machine),
            None => lburg::read(sources, file, machine),
        }
    }
}
