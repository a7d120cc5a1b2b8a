//! One test in C's own terms, and what C says that it gives.
//!
//! Nothing here knows the IR's meaning, so the two check each other, and a test can be changed
//! freely while it is shrunk.

use crate::types::{CType, Target};
use ir::Op;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expression {
    /// A constant of a type that is not narrow.
    Constant(CType, i128),
    /// The operand with this index.
    Operand(usize),
    Cast(CType, Box<Expression>),
    /// The conversion that a `return` or an assignment makes. It stands only at the root.
    Implied(CType, Box<Expression>),
    /// One of C's operators, by the name of the IR's.
    Operator(Op, Vec<Expression>),
}

/// What the address of an operand in memory starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Parameter,
    GlobalArray,
    LocalArray,
    GlobalPointer,
}

/// Where an operand is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Parameter,
    Local,
    Global,
    /// At a base plus offsets in bytes. The base is whatever makes that the operand's place.
    Memory(Base, Vec<Expression>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operand {
    pub ty: CType,
    pub value: i128,
    pub home: Home,
}

/// What is done with the expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Statement {
    Return,
    Branch,
    /// It initialises a static variable.
    Initialise,
    /// It is assigned to this operand, which has its type; if `compound`, as by `+=` where it can be.
    Assign {
        operand: usize,
        compound: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    /// An offset uses only operands before its own. Some may be unused.
    pub operands: Vec<Operand>,
    pub statement: Statement,
    pub expression: Expression,
    /// In a control, the bits by which the value that it is compared with is wrong. The comparison
    /// must then fail, or no other test could.
    pub spoilt: i128,
}

/// A type, and a value of it.
pub(crate) type Value = (CType, i128);

impl Expression {
    pub fn cast(self, ty: CType) -> Expression {
        Expression::Cast(ty, Box::new(self))
    }

    /// `number` as a constant of `ty`.
    pub fn constant(target: &Target, (ty, number): Value) -> Expression {
        let constant = Expression::Constant(target.promoted(ty), number);
        if ty.is_narrow() { constant.cast(ty) } else { constant }
    }

    pub fn inner(&self) -> &[Expression] {
        match self {
            Expression::Constant(..) | Expression::Operand(_) => &[],
            Expression::Cast(_, inner) | Expression::Implied(_, inner) => {
                std::slice::from_ref(inner)
            }
            Expression::Operator(_, operands) => operands,
        }
    }

    fn inner_mut(&mut self) -> &mut [Expression] {
        match self {
            Expression::Constant(..) | Expression::Operand(_) => &mut [],
            Expression::Cast(_, inner) | Expression::Implied(_, inner) => {
                std::slice::from_mut(inner)
            }
            Expression::Operator(_, operands) => operands,
        }
    }

    /// It and all under it, each before its own operands.
    pub fn parts(&self) -> Vec<&Expression> {
        let (mut parts, mut pending) = (Vec::new(), vec![self]);
        while let Some(part) = pending.pop() {
            parts.push(part);
            pending.extend(part.inner().iter().rev());
        }
        parts
    }

    /// The same, with `new` as the part that has this index among [`Expression::parts`].
    pub fn with(&self, mut index: usize, new: Expression) -> Expression {
        let mut whole = self.clone();
        let mut pending = vec![&mut whole];
        while let Some(part) = pending.pop() {
            if index == 0 {
                *part = new;
                break;
            }
            index -= 1;
            pending.extend(part.inner_mut().iter_mut().rev());
        }
        whole
    }

    pub fn is_constant(&self) -> bool {
        !matches!(self, Expression::Operand(_)) && self.inner().iter().all(Expression::is_constant)
    }

    /// Its value, unless C leaves it undefined.
    ///
    /// Where C leaves a choice to the compiler, this makes the one that all make: integers are in two's
    /// complement, a conversion wraps, `>>` keeps the sign, and `/` rounds toward zero.
    pub fn value(&self, target: &Target, operands: &[Operand]) -> Option<Value> {
        let (op, first, last) = match self {
            Expression::Constant(ty, number) => return Some((*ty, *number)),
            Expression::Operand(index) => {
                return Some((operands[*index].ty, operands[*index].value));
            }
            Expression::Cast(ty, inner) | Expression::Implied(ty, inner) => {
                return Some((*ty, ty.wrap(inner.value(target, operands)?.1)));
            }
            Expression::Operator(op, inner) => {
                let first = inner[0].value(target, operands)?;
                (*op, first, inner.get(1).map_or(Some(first), |last| last.value(target, operands))?)
            }
        };
        let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight);
        let ty = if is_shift { target.promoted(first.0) } else { target.common(first.0, last.0) };
        let (a, b) = (ty.wrap(first.1), if is_shift { last.1 } else { ty.wrap(last.1) });
        let exact = match op {
            _ if is_shift && !(0..ty.width.into()).contains(&b) => return None,
            Op::ShiftLeft if a < 0 => return None,
            Op::Div | Op::Rem if b == 0 || !ty.holds(a / b) => return None,
            Op::Neg => -a,
            Op::Not => !a,
            Op::Plus => a + b,
            Op::Minus => a - b,
            Op::Mult => a.wrapping_mul(b),
            Op::Div => a / b,
            Op::Rem => a % b,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::ShiftLeft => a << b,
            Op::ShiftRight => a >> b,
            Op::Equal => return Some((target.int, (a == b).into())),
            Op::NotEqual => return Some((target.int, (a != b).into())),
            Op::Less => return Some((target.int, (a < b).into())),
            Op::LessEqual => return Some((target.int, (a <= b).into())),
            Op::Greater => return Some((target.int, (a > b).into())),
            Op::GreaterEqual => return Some((target.int, (a >= b).into())),
            _ => unreachable!("C has no operator {op}"),
        };
        (!ty.is_signed || ty.holds(exact)).then(|| (ty, ty.wrap(exact)))
    }
}

impl Case {
    /// A test that returns a parameter, and is a control if `spoilt` is not 0.
    pub fn least(ty: CType, spoilt: i128) -> Case {
        let operands = vec![Operand { ty, value: 1, home: Home::Parameter }];
        Case { operands, statement: Statement::Return, expression: Expression::Operand(0), spoilt }
    }

    /// The indices of the operands that it uses, in order.
    pub fn used(&self) -> Vec<usize> {
        let mut is_used = vec![false; self.operands.len()];
        let mark = |expression: &Expression, is_used: &mut [bool]| {
            for part in expression.parts() {
                if let Expression::Operand(index) = part {
                    is_used[*index] = true;
                }
            }
        };
        mark(&self.expression, &mut is_used);
        if let Statement::Assign { operand, .. } = self.statement {
            is_used[operand] = true;
        }
        for index in (0..is_used.len()).rev() {
            if is_used[index] {
                self.operands[index].offsets().iter().for_each(|offset| mark(offset, &mut is_used));
            }
        }
        (0..is_used.len()).filter(|&index| is_used[index]).collect()
    }

    /// Its expression, and the offsets of the operands that it uses.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let offsets = self.used().into_iter().flat_map(|index| self.operands[index].offsets());
        std::iter::once(&self.expression).chain(offsets)
    }

    /// What its function returns, if it is valid C and all of it is defined.
    pub fn result(&self, target: &Target) -> Option<Value> {
        let is_implied = |part: &&Expression| matches!(part, Expression::Implied(..));
        let mut values =
            self.expressions().map(|expression| expression.value(target, &self.operands));
        let (ty, value) = values.next()??;
        let is_valid = match self.statement {
            Statement::Return => true,
            Statement::Branch => !is_implied(&&self.expression),
            Statement::Initialise => self.expression.is_constant(),
            Statement::Assign { operand, .. } => self.operands[operand].ty == ty,
        };
        let is_valid = is_valid && (self.spoilt == 0 || ty.wrap(self.spoilt) != 0);
        let mut inner = self.expressions().flat_map(Expression::parts).skip(1);
        (is_valid && values.all(|value| value.is_some()) && !inner.any(|part| is_implied(&part)))
            .then(|| match self.statement {
                Statement::Branch => (target.int, (value != 0).into()),
                _ => (ty, value),
            })
    }
}

impl Operand {
    pub fn offsets(&self) -> &[Expression] {
        if let Home::Memory(_, offsets) = &self.home { offsets } else { &[] }
    }
}
