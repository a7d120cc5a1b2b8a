//! Expressions over truth values and mathematical integers.
//!
//! An integer expression is undefined after a division by zero, a negative shift count or an index
//! out of range. The smallest comparison or read of a `bool` array around it is then false.

use crate::Var;
use dashu_int::IBig;

/// A larger shift count acts as this one.
pub const MAX_SHIFT: u32 = 1024;

/// Which of a variable's values a rule speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Time {
    /// Before the rule.
    Old,
    /// After it: a global, or a local of the frame in which the rule's `next` point lies.
    New,
    /// A local of the frame that a call pushes.
    Callee,
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Op {
    Or,
    Xor,
    And,
    Iff,
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Op {
    /// Whether it takes truth values.
    pub fn is_logical(self) -> bool {
        self <= Op::Iff
    }

    /// Whether it takes integers and gives a truth value.
    pub fn is_comparison(self) -> bool {
        (Op::Less..=Op::Greater).contains(&self)
    }

    /// Whether it gives an integer.
    pub fn is_arithmetic(self) -> bool {
        self >= Op::BitOr
    }

    /// The comparison that holds of defined operands where this one does not.
    pub fn opposite(self) -> Option<Op> {
        Some(match self {
            Op::Less => Op::AtLeast,
            Op::AtMost => Op::Greater,
            Op::Equal => Op::Unequal,
            Op::Unequal => Op::Equal,
            Op::AtLeast => Op::Less,
            Op::Greater => Op::AtMost,
            _ => return None,
        })
    }

    /// The comparison that says the same with its operands exchanged.
    pub fn mirrored(self) -> Op {
        match self {
            Op::Less => Op::Greater,
            Op::AtMost => Op::AtLeast,
            Op::AtLeast => Op::AtMost,
            Op::Greater => Op::Less,
            other => other,
        }
    }

    /// The result, if it is defined. Truth values are 0 and 1.
    pub fn apply(self, left: IBig, right: IBig) -> Option<IBig> {
        let count = || usize::try_from(right.clone().min(MAX_SHIFT.into())).ok();
        Some(match self {
            Op::Or | Op::BitOr => left | right,
            Op::Xor | Op::BitXor => left ^ right,
            Op::And | Op::BitAnd => left & right,
            Op::Less => (left < right).into(),
            Op::AtMost => (left <= right).into(),
            Op::Iff | Op::Equal => (left == right).into(),
            Op::Unequal => (left != right).into(),
            Op::AtLeast => (left >= right).into(),
            Op::Greater => (left > right).into(),
            Op::ShiftLeft => left << count()?,
            Op::ShiftRight => left >> count()?,
            Op::Add => left + right,
            Op::Subtract => left - right,
            Op::Multiply => left * right,
            Op::Divide if right.is_zero() => return None,
            Op::Divide => left / right,
        })
    }

    /// The same, if the result is also small.
    pub fn fold(self, left: i128, right: i128) -> Option<i128> {
        i128::try_from(self.apply(left.into(), right.into())?).ok()
    }
}

/// `A` or `E`, with its inclusive range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Quantifier {
    /// Whether every instance must hold, or only one.
    pub is_universal: bool,
    /// The first value.
    pub low: i64,
    /// The last value.
    pub high: i64,
}

/// An expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Expr {
    /// `true` or `false`.
    Truth(bool),
    /// An integer.
    Number(i128),
    /// A variable, or the cell at an index. An array stands without an index only as the whole
    /// value that is assigned to another.
    Read(Var, Time, Option<Box<Expr>>),
    /// The variable of the quantifier that many quantifiers further out.
    Bound(u32),
    /// Negation.
    Not(Box<Expr>),
    /// An operator and its operands.
    Binary(Op, Box<Expr>, Box<Expr>),
    /// A quantifier and its body.
    Quantified(Quantifier, Box<Expr>),
}

impl Expr {
    /// `left op right`.
    pub fn binary(op: Op, left: Expr, right: Expr) -> Expr {
        Expr::Binary(op, Box::new(left), Box::new(right))
    }

    /// A variable's value before the rule.
    pub fn old(var: Var) -> Expr {
        Expr::Read(var, Time::Old, None)
    }

    /// A variable, or one of its cells.
    pub fn read(var: Var, time: Time, index: Option<Expr>) -> Expr {
        Expr::Read(var, time, index.map(Box::new))
    }

    /// The opposite truth value.
    pub fn negated(self) -> Expr {
        match self {
            Expr::Truth(value) => Expr::Truth(!value),
            Expr::Not(operand) => *operand,
            other => Expr::Not(Box::new(other)),
        }
    }

    /// Whether all of `parts` hold.
    pub fn all(parts: impl IntoIterator<Item = Expr>) -> Expr {
        Self::balanced(Op::And, parts).unwrap_or(Expr::Truth(true))
    }

    /// Whether any of `parts` holds.
    pub fn any(parts: impl IntoIterator<Item = Expr>) -> Expr {
        Self::balanced(Op::Or, parts).unwrap_or(Expr::Truth(false))
    }

    fn balanced(op: Op, parts: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        itertools::Itertools::tree_reduce(parts.into_iter(), |left, right| {
            Expr::binary(op, left, right)
        })
    }

    /// Adds the operands of a chain of `op` to `parts`.
    pub fn split(self, op: Op, parts: &mut Vec<Expr>) {
        match self {
            Expr::Binary(found, left, right) if found == op => {
                left.split(op, parts);
                right.split(op, parts);
            }
            other => parts.push(other),
        }
    }

    /// What it is directly made of.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let operands = match self {
            Expr::Read(_, _, Some(only)) | Expr::Not(only) | Expr::Quantified(_, only) => {
                [Some(&**only), None]
            }
            Expr::Binary(_, left, right) => [Some(&**left), Some(&**right)],
            _ => [None, None],
        };
        operands.into_iter().flatten()
    }

    /// Visits every part, each before its operands.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        self.operands().for_each(|operand| operand.visit(visitor));
    }

    /// Lets `change` alter every part, each after its operands.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        match self {
            Expr::Read(_, _, Some(only)) | Expr::Not(only) | Expr::Quantified(_, only) => {
                only.rewrite(change)
            }
            Expr::Binary(_, left, right) => {
                left.rewrite(change);
                right.rewrite(change);
            }
            _ => {}
        }
        change(self);
    }

    /// Visits every read of a variable.
    pub fn reads(&self, visitor: &mut impl FnMut(Var, Time)) {
        self.visit(&mut |part| {
            if let Expr::Read(var, time, _) = part {
                visitor(*var, *time);
            }
        });
    }

    /// Whether any part passes `test`.
    pub fn contains(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands().any(|operand| operand.contains(test))
    }

    /// Whether it speaks of a value after the rule.
    pub fn is_primed(&self) -> bool {
        self.contains(&|part| matches!(part, Expr::Read(_, Time::New | Time::Callee, _)))
    }

    /// Whether it has a quantified variable.
    pub fn has_bound(&self) -> bool {
        self.contains(&|part| matches!(part, Expr::Bound(_)))
    }

    /// Whether it reads a cell of an array.
    pub fn has_cell(&self) -> bool {
        self.contains(&|part| matches!(part, Expr::Read(_, _, Some(_))))
    }

    /// How many parts it has.
    pub fn size(&self) -> usize {
        1 + self.operands().map(Expr::size).sum::<usize>()
    }
}
