//! Expressions whose values do not depend on addresses.

use super::{Builder, pick};
use crate::{Op, Tree, Type};

const BINARY: [Op; 10] = [
    Op::Plus,
    Op::Minus,
    Op::Mult,
    Op::Div,
    Op::Rem,
    Op::And,
    Op::Or,
    Op::Xor,
    Op::ShiftLeft,
    Op::ShiftRight,
];

pub(super) const COMPARISONS: [Op; 6] =
    [Op::Equal, Op::NotEqual, Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual];

impl Builder<'_> {
    /// A constant, most often at an edge of some kind of immediate.
    pub(super) fn edge(&mut self, ty: Type) -> Tree {
        let width = ty.width(self.layout);
        let random = &mut *self.random;
        let bits = match random.u8(..10) {
            0..=2 => random.i64(-2..10) as u64,
            3 | 4 => (1u64 << random.u32(..width)).wrapping_add_signed(random.i64(-1..=1)),
            5 => (1u64 << pick(random, &[7, 8, 11, 12, 15, 16, 31, 32, 63])) - random.u64(..2),
            6 => random.u64(..1 << 12) << pick(random, &[0, 12, 16, 32, 48]),
            7 => (u64::MAX >> random.u32(..64)).rotate_left(random.u32(..64)),
            _ => random.u64(..),
        };
        let bits = if random.u8(..4) == 0 { bits.wrapping_neg() } else { bits };
        self.constant(ty, bits)
    }

    fn leaf(&mut self, ty: Type) -> Tree {
        let variables = &self.numbers[ty as usize];
        if variables.is_empty() || self.random.u8(..4) == 0 {
            return self.edge(ty);
        }
        let variable = pick(self.random, variables);
        self.read(variable)
    }

    /// An expression of `ty`, with about `depth` levels of operators at most.
    pub(super) fn value(&mut self, ty: Type, depth: u32) -> Tree {
        if depth == 0 || self.one_in(8) {
            return self.leaf(ty);
        }
        match self.random.u8(..20) {
            0..=2 => Tree::node(Op::Content, ty, [self.address(ty, depth - 1)]),
            3..=5 => {
                let from = self.any_type();
                Tree::node(Op::Convert, ty, [self.value(from, depth - 1)])
            }
            6 if ty != Type::Ptr => super::convert(ty, self.comparison(depth - 1)),
            7 if self.one_in(3) => super::convert(ty, self.fact_about_addresses(depth - 1)),
            _ if ty == Type::Ptr => {
                let operands = [ty, self.offset_type()].map(|ty| self.value(ty, depth - 1));
                Tree::node(Op::AddrPlus, ty, operands)
            }
            7 | 8 => {
                let op = pick(self.random, &[Op::Neg, Op::Not]);
                Tree::node(op, ty, [self.value(ty, depth - 1)])
            }
            9 => {
                let (inner, count) = (self.leaf(ty), self.random.u32(1..ty.width(self.layout)));
                let left = self.with(Op::ShiftLeft, inner.clone(), count);
                let right = self.with(Op::ShiftRight, inner, ty.width(self.layout) - count);
                Tree::node(Op::Or, ty, [left, right])
            }
            _ => {
                let left = self.value(ty, depth - 1);
                self.combine(left, depth - 1)
            }
        }
    }

    /// Some operator over the integer `left` and an operand for which it is defined.
    pub(super) fn combine(&mut self, left: Tree, depth: u32) -> Tree {
        let ty = left.value_type();
        // What loses no bits comes more often, so that values do not wither to 0.
        let choices = if self.one_in(4) { &[Op::Plus, Op::Minus, Op::Xor][..] } else { &BINARY };
        let op = pick(self.random, choices);
        let right = match op {
            Op::Div | Op::Rem => self.divisor(ty, depth),
            Op::ShiftLeft | Op::ShiftRight => self.count(ty, depth),
            _ if self.one_in(4) => self.edge(ty),
            _ => self.value(ty, depth),
        };
        if right.op == Op::Const && right.number == -1 && matches!(op, Op::Div | Op::Rem) {
            return Tree::node(op, ty, [self.with(Op::Or, left, 1), right]);
        }
        Tree::node(op, ty, [left, right])
    }

    /// Never 0, and -1 only as a constant.
    fn divisor(&mut self, ty: Type, depth: u32) -> Tree {
        if self.random.bool() {
            let constant = self.edge(ty);
            return if constant.number == 0 { self.constant(ty, 7) } else { constant };
        }
        let mut value = self.value(ty, depth);
        if self.random.bool() {
            let count = self.random.u32(..ty.width(self.layout));
            value = self.with(Op::ShiftRight, value, count);
        }
        let divisor = match ty.is_signed() {
            true => self.with(Op::Or, self.with(Op::And, value, -3), 4),
            false => self.with(Op::Or, value, 1),
        };
        self.settle(divisor)
    }

    fn count(&mut self, ty: Type, depth: u32) -> Tree {
        let width = ty.width(self.layout);
        if self.random.bool() {
            let any = self.random.u32(..width);
            let count = pick(self.random, &[0, 1, 2, 3, width - 1, any, any, any]);
            return self.constant(ty, count);
        }
        let value = self.value(ty, depth);
        self.settle(self.with(Op::And, value, width - 1))
    }

    /// An `i32` of 0 or 1.
    pub(super) fn comparison(&mut self, depth: u32) -> Tree {
        let (op, ty) = (pick(self.random, &COMPARISONS), self.any_type());
        // Random values are seldom equal or next to each other, where `<` and `<=` differ.
        if self.one_in(5) {
            let (bound, step) = (self.edge(ty), pick(self.random, &[-1, 0, 0, 1]));
            let near = self.keep_if(true, self.constant(ty, bound.number + step));
            return Tree::node(op, ty, [near, bound]);
        }
        let left = self.value(ty, depth);
        let right = match self.random.u8(..8) {
            0 => self.settle(left.clone()),
            1 => self.constant(ty, 0),
            2 | 3 => self.edge(ty),
            _ => self.value(ty, depth),
        };
        Tree::node(op, ty, if self.one_in(4) { [right, left] } else { [left, right] })
    }
}
