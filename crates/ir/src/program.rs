//! Whole programs: objects, and procedures as control-flow graphs.

use crate::{Tree, Type};

/// The greatest alignment of an object in a frame: what the C ABIs promise of the stack.
pub const MAX_FRAME_ALIGNMENT: u32 = 16;

/// A stretch of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// Its symbol. In a frame it is only for people, and may be empty.
    pub name: String,
    /// What its address is a multiple of: a power of two.
    pub alignment: u32,
    /// Its size, in bytes.
    pub size: u32,
    /// Its first bytes. The rest start as 0. In a frame there are none, and no byte has a value
    /// until it is written.
    pub initial: Vec<u8>,
}

impl Default for Object {
    fn default() -> Object {
        Object { name: String::new(), alignment: 1, size: 0, initial: Vec::new() }
    }
}

/// Statements that run in order. The last, and no other, says where control goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// Its label, which is only for people. It may be empty, as the entry's and the exit's are.
    pub name: String,
    /// The statements.
    pub statements: Vec<Tree>,
}

/// A control-flow graph.
///
/// The first block starts with `BeginProcedure`, and the last holds `EndProcedure` alone. A `Label`
/// is a block's index. A `Call` has its callee's index as its number; its operands are the `Var`
/// that takes the result, if there is one, and then the arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Procedure {
    /// Its symbol.
    pub name: String,
    /// What each `Var` is called, which is only for people. It may be empty.
    pub variable_names: Vec<String>,
    /// The type of each `Var`. The parameters come first; the others start as 0.
    pub variables: Vec<Type>,
    /// How many parameters it takes.
    pub parameters: usize,
    /// What it returns.
    pub result: Option<Type>,
    /// What each `FrameAddr` points at.
    pub frame: Vec<Object>,
    /// The graph's nodes. An external procedure has none.
    pub blocks: Vec<Block>,
}

impl Procedure {
    /// Whether it is defined elsewhere, as in C.
    pub fn is_external(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The types of its parameters.
    pub fn parameter_types(&self) -> &[Type] {
        &self.variables[..self.parameters]
    }
}

/// A whole program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// What each `ObjectAddr` points at.
    pub objects: Vec<Object>,
    /// The procedures.
    pub procedures: Vec<Procedure>,
}

impl Program {
    /// The index of the procedure called `name`.
    pub fn procedure_named(&self, name: &str) -> Option<usize> {
        self.procedures.iter().position(|procedure| procedure.name == name)
    }

    /// How many statements it has, with `BeginProcedure` and `EndProcedure`.
    pub fn statement_count(&self) -> usize {
        let blocks = self.procedures.iter().flat_map(|procedure| &procedure.blocks);
        blocks.map(|block| block.statements.len()).sum()
    }
}
