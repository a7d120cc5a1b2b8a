//! Run-time expressions over bit-vectors, and their values.

use crate::{Domain, Int};
use bits::{Binary, Unary};
use std::sync::Arc;

/// The widest run-time value.
pub const MAX_BITS: u32 = 128;

/// Something that a run-time expression reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// An instruction's operand or a nonterminal's register field, by its index.
    Input(usize),
    /// A register of the machine, by its index.
    Register(usize),
    /// The IR value that a contract is about.
    Value,
    /// The address of this instruction.
    Pc,
    /// The address of the next instruction.
    NextPc,
    /// Any bits at all. Uses are unrelated if they differ in their number, or in where their form
    /// stands in a statement, which is 0 until that is known.
    Undefined(u32, usize),
}

/// A run-time expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bits {
    /// Its width, in bits.
    pub width: u32,
    /// What it computes.
    pub kind: BitsKind,
}

/// The forms of a run-time expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BitsKind {
    /// These bits.
    Constant(u128),
    /// The low bits of a compile-time number.
    Number(Int),
    /// Something read.
    Leaf(Leaf),
    /// The memory at this address.
    Load(Arc<Bits>),
    /// An operator and its operand.
    Unary(Unary, Arc<Bits>),
    /// An operator and its operands.
    Binary(Binary, Arc<[Bits; 2]>),
    /// `a ? b : c`.
    Choose(Arc<[Bits; 3]>),
    /// The operand's bits from this position up.
    Extract(Arc<Bits>, u32),
    /// The operand widened, by its sign if the flag is set.
    Extend(Arc<Bits>, bool),
}

/// What an expression reads, in the domain `D`.
pub trait Inputs<D: Domain> {
    /// The value of `leaf`.
    fn leaf(&mut self, domain: &mut D, leaf: Leaf, width: u32) -> D::Word;
    /// The low bits of `int`.
    fn number(&mut self, domain: &mut D, int: &Int, width: u32) -> D::Word;
    /// `bytes` bytes of memory, read only where `guard` is 1.
    fn load(&mut self, domain: &mut D, address: D::Word, bytes: u32, guard: D::Word) -> D::Word;
}

impl Bits {
    /// The value of `leaf`.
    pub fn leaf(leaf: Leaf, width: u32) -> Bits {
        Bits { width, kind: BitsKind::Leaf(leaf) }
    }

    /// The low bits of `int`.
    pub fn number(int: Int, width: u32) -> Bits {
        let kind = match int.known() {
            Some(value) => BitsKind::Constant(crate::low_bits(value.as_u128(), width)),
            None => BitsKind::Number(int),
        };
        Bits { width, kind }
    }

    /// `op self`.
    pub fn unary(self, op: Unary) -> Bits {
        Bits { width: self.width, kind: BitsKind::Unary(op, Arc::new(self)) }
    }

    /// `self op right`.
    pub fn binary(self, op: Binary, right: Bits) -> Bits {
        Bits {
            width: op.width(self.width, right.width),
            kind: BitsKind::Binary(op, Arc::new([self, right])),
        }
    }

    /// `width` bits of `self`, from bit `low` up.
    pub fn extract(self, low: u32, width: u32) -> Bits {
        if width == self.width {
            self
        } else {
            Bits { width, kind: BitsKind::Extract(Arc::new(self), low) }
        }
    }

    /// `self` cut or extended to `width` bits.
    pub fn resize(self, width: u32, signed: bool) -> Bits {
        if width <= self.width {
            return self.extract(0, width);
        }
        Bits { width, kind: BitsKind::Extend(Arc::new(self), signed) }
    }

    /// The expressions directly under this one.
    pub fn operands(&self) -> &[Bits] {
        match &self.kind {
            BitsKind::Constant(_) | BitsKind::Number(_) | BitsKind::Leaf(_) => &[],
            BitsKind::Load(operand)
            | BitsKind::Unary(_, operand)
            | BitsKind::Extract(operand, _)
            | BitsKind::Extend(operand, _) => std::slice::from_ref(operand),
            BitsKind::Binary(_, operands) => &operands[..],
            BitsKind::Choose(operands) => &operands[..],
        }
    }

    /// Calls `visit` on this expression and on all under it.
    pub fn walk(&self, visit: &mut impl FnMut(&Bits)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.walk(visit));
    }

    /// Whether this expression or one under it is `wanted`.
    pub fn contains(&self, wanted: &impl Fn(&BitsKind) -> bool) -> bool {
        wanted(&self.kind) || self.operands().iter().any(|operand| operand.contains(wanted))
    }

    /// Adds the machine registers that it reads to `found`.
    pub fn registers(&self, found: &mut impl Extend<usize>) {
        self.walk(&mut |bits| {
            if let BitsKind::Leaf(Leaf::Register(register)) = bits.kind {
                found.extend([register]);
            }
        });
    }

    /// Its value. Memory is read only where `guard` is 1.
    pub fn value<D: Domain>(
        &self,
        domain: &mut D,
        inputs: &mut impl Inputs<D>,
        guard: D::Word,
    ) -> D::Word {
        match &self.kind {
            BitsKind::Constant(value) => domain.constant(self.width, *value),
            BitsKind::Number(int) => inputs.number(domain, int, self.width),
            BitsKind::Leaf(leaf) => inputs.leaf(domain, *leaf, self.width),
            BitsKind::Load(address) => {
                let address = address.value(domain, inputs, guard);
                inputs.load(domain, address, self.width / 8, guard)
            }
            BitsKind::Unary(op, operand) => {
                let operand = operand.value(domain, inputs, guard);
                domain.unary(*op, self.width, operand)
            }
            BitsKind::Binary(op, operands) => {
                let left = operands[0].value(domain, inputs, guard);
                let right = operands[1].value(domain, inputs, guard);
                domain.binary(*op, operands[1].width, left, right)
            }
            BitsKind::Choose(operands) => {
                let condition = operands[0].value(domain, inputs, guard);
                if let Some(known) = domain.known(condition) {
                    return operands[if known != 0 { 1 } else { 2 }].value(domain, inputs, guard);
                }
                let [then, otherwise] = [(1, true), (2, false)].map(|(index, wanted)| {
                    let guard = domain.narrow(guard, condition, wanted);
                    operands[index].value(domain, inputs, guard)
                });
                domain.choose(condition, then, otherwise)
            }
            BitsKind::Extract(operand, low) => {
                let operand = operand.value(domain, inputs, guard);
                domain.extract(operand, *low, self.width)
            }
            BitsKind::Extend(operand, signed) => {
                let value = operand.value(domain, inputs, guard);
                domain.resize(value, operand.width, self.width, *signed)
            }
        }
    }
}
