//! How procedures call one another.

use crate::{ContractId, Instance};
use ir::{Layout, Op, Type};
use machine::RegisterSet;
use source::Span;
use std::collections::BTreeMap;

/// A calling convention. The frame's register is its stack pointer, and the stack grows down.
///
/// Arguments past those in registers lie on the stack, each as wide as a register, the first lowest.
#[derive(Clone, Debug)]
pub struct Abi {
    /// Where it is declared.
    pub span: Span,
    /// All of it in the source.
    pub extent: Span,
    /// The stack pointer.
    pub stack: usize,
    /// What the stack pointer is a multiple of before a call.
    pub alignment: u64,
    /// The registers of the first arguments.
    pub arguments: Vec<usize>,
    /// The register of the result.
    pub result: usize,
    /// The registers that a call leaves as they were.
    pub preserved: RegisterSet,
    /// The register in which a call leaves its return address. Without one, it is pushed.
    pub link: Option<usize>,
    /// The contract that an argument or a result of each type meets when it is handed over.
    pub passed: BTreeMap<Type, ContractId>,
    /// The contract that it may be taken to meet when it arrives.
    pub received: BTreeMap<Type, ContractId>,
}

impl Abi {
    /// How many bytes a call pushes.
    pub fn pushed(&self, layout: Layout) -> u32 {
        if self.link.is_some() { 0 } else { Type::Ptr.bytes(layout) }
    }
}

impl Instance {
    /// `Call`, `BeginProcedure` or `EndProcedure`, if it is for one of them.
    ///
    /// Its one number is then the procedure called, or the size of the frame.
    pub fn linkage(&self) -> Option<Op> {
        self.operator().filter(|op| op.is_linkage())
    }
}
