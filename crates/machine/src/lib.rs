//! Machine descriptions, with the assembly parser and the emulator that they drive.
//!
//! No instruction's meaning is written here: a machine is an `.isa` file. [`Machine::assemble`]
//! parses assembly against it, [`Processor`] runs that on numbers, and [`Execution`] on terms.

mod aliasing;
mod arithmetic;
mod assembler;
mod bodies;
mod build;
mod effects;
mod emulator;
mod forms;
mod group;
mod line;
mod mnemonic;
mod model;
mod outline;
mod registers;
mod settings;
mod statements;
mod symbolic;
mod syntax;
mod text;
mod tokens;

pub use assembler::{Assembly, AssemblyError, Atom, Instruction, Operand};
pub use emulator::{Access, Exit, Fault, Memory, Processor, Trace};
pub use model::{Hole, Machine, Register};
pub use outline::Outline;
pub use registers::{Classes, MAX_REGISTERS, RegisterSet};
pub use symbolic::{Execution, MEMORY, SymbolicAccess, SymbolicMemory};
pub use syntax::ClassSyntax;
pub use tokens::{UNKNOWN_MARK, is_word_character};

use source::{Diagnostic, Sources};
use std::path::Path;

/// The files of the built-in descriptions: each machine's own, and those that machines share.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Why a machine could not be loaded.
#[derive(Debug)]
pub enum LoadError {
    /// No built-in machine has this name.
    Unknown,
    /// Its file could not be read.
    Unreadable(std::io::Error),
    /// Its description has these errors.
    Invalid(Vec<Diagnostic>),
}

/// The names of the built-in machines: the descriptions that no other includes.
pub fn built_in() -> impl Iterator<Item = &'static str> {
    let included =
        |file: &str| FILES.iter().any(|(_, text)| text.contains(&format!("include \"{file}\"")));
    FILES
        .iter()
        .filter(move |(file, _)| !included(file))
        .filter_map(|(file, _)| file.strip_suffix(".isa"))
}

impl Machine {
    /// Loads a built-in machine, or a description whose path ends in `.isa`.
    pub fn load(sources: &mut Sources, name: &Path) -> Result<Machine, LoadError> {
        let file = if name.extension().is_some_and(|extension| extension == "isa") {
            sources.read(name).map_err(LoadError::Unreadable)?
        } else {
            let wanted = built_in()
                .find(|known| name == Path::new(known))
                .map(|known| format!("{known}.isa"));
            let (file, text) = FILES
                .iter()
                .find(|(file, _)| Some(*file) == wanted.as_deref())
                .ok_or(LoadError::Unknown)?;
            sources.add(&format!("<{file}>"), text)
        };
        let name = name.file_stem().unwrap_or_default().to_string_lossy();
        Machine::read(sources, file, &name).map_err(LoadError::Invalid)
    }
}
