//! What a nonterminal promises.

use crate::{Piece, Range, Spelling, render_unknown, unknown_atom};
use bits::{Binary, I256};
use formula::{Bits, Int, Leaf};
use ir::{Layout, Type};
use machine::{Machine, Operand, RegisterSet};
use source::Span;

/// A contract's index in its specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ContractId(pub usize);

/// What a rule does with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It holds an operand or a variable, and must keep it.
    Input,
    /// It takes the result, or is the variable assigned.
    Output,
    /// It is scratch, and shares with nothing.
    Temp,
    /// The rule names it, to pass it on in its result.
    Named,
}

/// A register that the allocator chooses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterSlot {
    /// What the source calls it.
    pub name: String,
    /// The registers that it may be, all of one width.
    pub class: RegisterSet,
    /// What is done with it.
    pub role: Role,
}

/// What sort of number a slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberKind {
    /// A value of this type.
    Value(Type),
    /// Any number from -2^64 to 2^64 - 1.
    Field,
    /// The address of a symbol.
    Symbol,
    /// The address of a label.
    Label,
}

impl NumberKind {
    /// The values that it can hold.
    pub fn range(self, layout: Layout) -> Range {
        match self {
            NumberKind::Value(ty) => Range::of(ty, layout),
            NumberKind::Field => {
                Range { low: -I256::ONE << 64, high: u64::MAX.into(), alignment: 1 }
            }
            NumberKind::Symbol | NumberKind::Label => Range::of(Type::Ptr, layout),
        }
    }
}

/// A number that is known when a program is compiled or linked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NumberSlot {
    /// What the source calls it.
    pub name: String,
    /// What it holds.
    pub kind: NumberKind,
}

/// How a contract's fields stand for a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Its one number is the value.
    Constant,
    /// This is true. Its inputs are the register fields.
    Holds(Bits),
    /// The value is in memory at this address, and whoever uses it may read it.
    At(Bits),
    /// Its text is an operand that the machine accepts, whose low bits are the value.
    Text,
    /// Its text is an address that the machine accepts, and the value is in memory there.
    AtText,
}

/// A nonterminal at one type, in one shape.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The nonterminal's index.
    pub nonterminal: usize,
    /// The nonterminal's name, with the shape's if it has several.
    pub name: String,
    /// The type of the value.
    pub ty: Type,
    /// Its register fields.
    pub registers: Vec<RegisterSlot>,
    /// Its number fields.
    pub numbers: Vec<NumberSlot>,
    /// What is true of the numbers.
    pub when: Int,
    /// Whether `when` is inferred from the rules that produce it.
    pub inferred: bool,
    /// How the fields stand for the value.
    pub meaning: Meaning,
    /// How it is spliced into assembly, if it can be.
    pub text: Option<Vec<Piece>>,
    /// Where it is stated.
    pub span: Span,
}

impl Contract {
    /// A value in one register of `class`, of which `holds` is true.
    pub(crate) fn register(
        nonterminal: usize,
        name: &str,
        ty: Type,
        class: RegisterSet,
        holds: Bits,
        span: Span,
    ) -> Contract {
        Contract {
            nonterminal,
            name: name.to_owned(),
            ty,
            registers: vec![RegisterSlot { name: String::new(), class, role: Role::Input }],
            numbers: Vec::new(),
            when: Int::TRUE,
            inferred: false,
            meaning: Meaning::Holds(holds),
            text: Some(vec![Piece::Register(0, Spelling::Name(0))]),
            span,
        }
    }

    /// `low(register) == value`.
    pub(crate) fn low_bits_hold(register_width: u32, value_width: u32) -> Bits {
        let low = Bits::leaf(Leaf::Input(0), register_width).extract(0, value_width);
        low.binary(Binary::Eq, Bits::leaf(Leaf::Value, value_width))
    }

    /// Whether the value is still in memory.
    pub fn is_in_memory(&self) -> bool {
        matches!(self.meaning, Meaning::At(_) | Meaning::AtText)
    }

    /// Whether it means what the machine takes its text for.
    pub fn means_its_text(&self) -> bool {
        matches!(self.meaning, Meaning::Text | Meaning::AtText)
    }

    /// The width of what its text denotes: the value, or its address if it is in memory.
    pub fn denoted_width(&self, layout: Layout) -> u32 {
        if self.is_in_memory() { Type::Ptr } else { self.ty }.width(layout)
    }

    /// Its text with `registers` in its fields, if that is an operand of the machine and wide
    /// enough. Its numbers are added to `unknowns`, as by [`render_unknown`].
    pub fn operand(
        &self,
        machine: &Machine,
        registers: &[usize],
        unknowns: &mut Vec<Int>,
    ) -> Option<Operand> {
        let pieces = self.text.as_deref().unwrap_or_default();
        let text = render_unknown(pieces, machine, registers, unknowns);
        let operand = machine.operand(&text, &unknown_atom)?;
        (operand.width >= self.denoted_width(machine.layout)).then_some(operand)
    }

    /// Whether its text is such an operand, with the first register of each field's class.
    pub(crate) fn denotes(&self, machine: &Machine) -> bool {
        let registers: Vec<_> =
            self.registers.iter().filter_map(|field| field.class.first()).collect();
        self.operand(machine, &registers, &mut Vec::new()).is_some()
    }

    /// The registers, other than its fields, that it depends on.
    pub fn named_registers(&self, machine: &Machine) -> RegisterSet {
        let mut named = RegisterSet::default();
        if let Meaning::Holds(bits) | Meaning::At(bits) = &self.meaning {
            bits.registers(&mut named);
        }
        let pieces = self.text.as_deref().unwrap_or_default();
        named | machine.registers_in(&crate::code::outline(pieces))
    }
}
