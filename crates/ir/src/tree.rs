//! Statements and expressions.

use crate::{Op, Place, Signature, Type, write_node};
use std::fmt;

/// A statement or an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tree {
    /// The operator.
    pub op: Op,
    /// Its suffix.
    pub ty: Type,
    /// A constant's number; or which variable, object, label or procedure is meant.
    pub number: i128,
    /// What stands under it.
    pub operands: Vec<Tree>,
}

impl Tree {
    /// A leaf.
    pub fn leaf(op: Op, ty: Type, number: i128) -> Tree {
        Tree { op, ty, number, operands: Vec::new() }
    }

    /// An operator over operands.
    pub fn node(op: Op, ty: Type, operands: impl Into<Vec<Tree>>) -> Tree {
        Tree { op, ty, number: 0, operands: operands.into() }
    }

    /// What it is to its parent. A statement is nothing.
    pub fn place(&self) -> Option<Place> {
        Place::of(self.op, self.ty)
    }

    /// The type of its value.
    pub fn value_type(&self) -> Type {
        self.place().map_or(self.ty, Place::ty)
    }

    /// The `Var` that it reads, if it is `Content` of one.
    pub fn variable_read(&self) -> Option<&Tree> {
        self.operands.first().filter(|first| self.op == Op::Content && first.op == Op::Var)
    }

    /// The `Var` that a statement changes, if any, and its other operands.
    pub fn split_assigned(&self) -> (Option<&Tree>, &[Tree]) {
        match &self.operands[..] {
            [first, rest @ ..] if first.op == Op::Var && self.op != Op::Content => {
                (Some(first), rest)
            }
            all => (None, all),
        }
    }

    /// Its operator with its operands' types, unless an operand is a statement.
    pub fn signature(&self) -> Option<Signature> {
        Some(Signature {
            op: self.op,
            ty: self.ty,
            operands: self.operands.iter().map(Tree::place).collect::<Option<_>>()?,
        })
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let number = self.number;
        match self.op {
            Op::Const => write!(out, "Const.{} {number}", self.ty),
            Op::Var => write!(out, "Var v{number}"),
            Op::ObjectAddr => write!(out, "ObjectAddr sym{number}"),
            Op::FrameAddr | Op::ParameterAddr => write!(out, "{} {number}", self.op),
            Op::Label => write!(out, "Label L{number}"),
            _ => write_node(out, self.op, self.ty, &self.operands),
        }
    }
}
