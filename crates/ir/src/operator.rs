//! The operators, and the types at which each exists.

use crate::{Layout, Type};
use std::fmt;

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident $arity:literal)*) => {
        /// An operator of the IR.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(missing_docs)]
        pub enum Op { $($(#[$doc])* $name),* }

        impl Op {
            /// Every operator.
            pub const ALL: &[Op] = &[$(Op::$name),*];

            /// How it is written.
            pub fn name(self) -> &'static str {
                match self { $(Op::$name => stringify!($name)),* }
            }

            /// The operator written `name`.
            pub fn named(name: &str) -> Option<Op> {
                match name { $(stringify!($name) => Some(Op::$name),)* _ => None }
            }

            /// How many operands it takes. Those of `Call` and `Return` depend on the procedure.
            pub fn arity(self) -> usize {
                match self { $(Op::$name => $arity),* }
            }
        }
    };
}

operators! {
    Const 0
    /// A variable held in a register. It stands only directly under `Content` or `Assign`.
    Var 0
    /// The address of an object that has a symbol.
    ObjectAddr 0
    /// The address of an object in the procedure's frame.
    FrameAddr 0
    /// The address of a parameter in the frame. Only lcc's trees have it.
    ParameterAddr 0
    Label 0
    Content 1 Convert 1 Neg 1 Not 1
    Plus 2 Minus 2 Mult 2 Div 2 Rem 2 And 2 Or 2 Xor 2 ShiftLeft 2 ShiftRight 2 AddrPlus 2
    Equal 2 NotEqual 2 Less 2 LessEqual 2 Greater 2 GreaterEqual 2
    Assign 2 If 3 Goto 1 Call 0 Return 0 BeginProcedure 0 EndProcedure 0
    /// Evaluates its operand and drops the value. Only lcc's trees have it.
    Discard 1
    /// Puts its label here. Only lcc's trees have it.
    DefineLabel 1
}

impl Op {
    /// Whether it is a statement.
    pub fn is_statement(self) -> bool {
        self >= Op::Assign
    }

    /// Whether it compares two values.
    pub fn is_comparison(self) -> bool {
        (Op::Equal..=Op::GreaterEqual).contains(&self)
    }

    /// Whether it computes an integer from integers of the same type.
    pub fn is_arithmetic(self) -> bool {
        (Op::Neg..=Op::ShiftRight).contains(&self)
    }

    /// Whether it enters or leaves a procedure.
    pub fn is_linkage(self) -> bool {
        (Op::Call..=Op::EndProcedure).contains(&self)
    }

    /// Whether this use is among its [`signatures`](Op::signatures), without listing them.
    pub fn admits(self, layout: Layout, ty: Type, operands: &[Place]) -> bool {
        use Place::{Label, Value, Variable};
        let same = Value(ty);
        let is_address = |place| place == Variable(ty) || place == Value(Type::Ptr);
        match (self, operands) {
            (Op::Const, []) | (Op::Convert, [Value(_)]) => true,
            (Op::ObjectAddr | Op::FrameAddr, []) | (Op::Goto, [Label]) => ty == Type::Ptr,
            (Op::Content, &[address]) => is_address(address),
            (Op::Assign, &[address, value]) => is_address(address) && value == same,
            (Op::AddrPlus, &[Value(Type::Ptr), Value(offset)]) => {
                ty == Type::Ptr && Some(offset) == Type::integer(layout.pointer_width, true)
            }
            (Op::If, [Value(Type::I32), Label, Label]) => ty == Type::I32,
            _ => {
                (self.is_comparison() || (self.is_arithmetic() && ty != Type::Ptr))
                    && operands.len() == self.arity()
                    && operands.iter().all(|&operand| operand == same)
            }
        }
    }

    /// Every well-typed use of it in an expression, an assignment or a branch.
    pub fn signatures(self, layout: Layout) -> Vec<Signature> {
        use Place::{Label, Value, Variable};
        let pointer = Value(Type::Ptr);
        let operands = |ty: Type| -> Vec<Vec<Place>> {
            let same = Value(ty);
            match self {
                Op::Const => vec![vec![]],
                Op::ObjectAddr | Op::FrameAddr if ty == Type::Ptr => vec![vec![]],
                Op::Content => vec![vec![Variable(ty)], vec![pointer]],
                Op::Assign => vec![vec![Variable(ty), same], vec![pointer, same]],
                Op::Convert => Type::ALL.map(|from| vec![Value(from)]).into(),
                Op::AddrPlus if ty == Type::Ptr => Vec::from_iter(
                    Type::integer(layout.pointer_width, true)
                        .map(|offset| vec![pointer, Value(offset)]),
                ),
                Op::If if ty == Type::I32 => vec![vec![same, Label, Label]],
                Op::Goto if ty == Type::Ptr => vec![vec![Label]],
                _ if self.is_comparison() => vec![vec![same, same]],
                _ if ty != Type::Ptr && self.is_arithmetic() => {
                    vec![vec![same; self.arity()]]
                }
                _ => vec![],
            }
        };
        let at =
            |ty| operands(ty).into_iter().map(move |operands| Signature { op: self, ty, operands });
        Type::ALL.into_iter().flat_map(at).collect()
    }
}

impl fmt::Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// What may stand as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    /// An expression of this type.
    Value(Type),
    /// A `Var` of this type.
    Variable(Type),
    /// A `Label`.
    Label,
}

impl Place {
    /// What a node with this operator and suffix is to its parent. A statement is nothing.
    pub fn of(op: Op, suffix: Type) -> Option<Place> {
        match op {
            Op::Var => Some(Place::Variable(suffix)),
            Op::Label => Some(Place::Label),
            _ if op.is_statement() => None,
            _ if op.is_comparison() => Some(Place::Value(Type::I32)),
            _ => Some(Place::Value(suffix)),
        }
    }

    /// The type of what stands there. A label is an address.
    pub fn ty(self) -> Type {
        match self {
            Place::Value(ty) | Place::Variable(ty) => ty,
            Place::Label => Type::Ptr,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Value(ty) => write!(out, "{ty}"),
            Place::Variable(ty) => write!(out, "Var.{ty}"),
            Place::Label => write!(out, "Label"),
        }
    }
}

/// An operator at one type, with its operands' types.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signature {
    /// The operator.
    pub op: Op,
    /// Its suffix.
    pub ty: Type,
    /// What stands under it.
    pub operands: Vec<Place>,
}

impl Signature {
    /// What it is to its parent. A statement is nothing.
    pub fn result(&self) -> Option<Place> {
        Place::of(self.op, self.ty)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_node(out, self.op, self.ty, &self.operands)
    }
}

impl Op {
    /// Whether its type is worth writing.
    pub fn has_suffix(self) -> bool {
        !((Op::ObjectAddr..=Op::Label).contains(&self)
            || matches!(self, Op::AddrPlus | Op::If | Op::Goto | Op::DefineLabel))
    }
}

/// Writes `Op.type(operands)`.
pub fn write_node(
    out: &mut impl fmt::Write,
    op: Op,
    ty: Type,
    operands: &[impl fmt::Display],
) -> fmt::Result {
    write!(out, "{op}")?;
    if op.has_suffix() {
        write!(out, ".{ty}")?;
    }
    for (index, operand) in operands.iter().enumerate() {
        write!(out, "{}{operand}", if index == 0 { "(" } else { ", " })?;
    }
    out.write_str(if operands.is_empty() { "" } else { ")" })
}
