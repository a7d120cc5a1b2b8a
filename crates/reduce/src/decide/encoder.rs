//! Steps and conditions as the solver's terms, at widths where nothing wraps.

use crate::range::Range;
use crate::simplify::Simplifier;
use bits::{Binary, I256, Table, Term, Terms};
use itertools::Itertools;
use remopla::{Expr, Kind, Model, Op, Time, Var};

#[derive(Clone, Copy)]
enum Held {
    Scalar(Term),
    Array(Table),
}

pub struct Encoder<'a> {
    model: &'a Model,
    /// The model's variable for each of the question's.
    vars: &'a [Var],
    pub terms: Terms,
    /// What holds, if the steps so far have run.
    pub known: Vec<Term>,
    values: Vec<Held>,
    unknowns: u32,
}

impl<'a> Encoder<'a> {
    pub fn new(model: &'a Model, vars: &'a [Var]) -> Self {
        let (terms, known, values) = Default::default();
        Encoder { model, vars, terms, known, values, unknowns: 0 }
    }

    /// Gives the next variable an unknown value, in `range` if it is a scalar.
    pub fn declare(&mut self, range: Range) {
        let value = self.arbitrary(self.values.len());
        self.values.push(value);
        if let Held::Scalar(value) = value {
            let [low, high] =
                [range.low, range.high].map(|end| self.constant(self.terms.width(value), end));
            let outside =
                [(value, low), (high, value)].map(|(a, b)| self.terms.binary(Binary::Ult, a, b));
            self.known.extend(outside.map(|it| self.terms.not(it)));
        }
    }

    /// Assumes `conditions`, and makes the `writes` together. One without a value may store any.
    pub fn step(&mut self, conditions: &[Expr], writes: &[(Var, Option<Expr>)]) {
        let mut known = conditions.iter().map(|condition| self.truth(condition)).collect_vec();
        let stored = writes.iter().map(|(var, value)| self.store(*var, value.as_ref(), &mut known));
        for ((var, _), value) in writes.iter().zip(stored.collect_vec()) {
            self.values[var.index()] = value;
        }
        self.known.extend(known);
    }

    fn constant(&mut self, width: u32, value: i128) -> Term {
        self.terms.constant(width, I256::from(value).as_u256())
    }

    fn unknown(&mut self, width: u32) -> Term {
        self.unknowns += 1;
        self.terms.variable(&self.unknowns.to_string(), width)
    }

    fn arbitrary(&mut self, place: usize) -> Held {
        let variable = &self.model[self.vars[place]];
        let value = self.unknown(variable.width());
        if variable.cells.is_some() {
            Held::Array(Table(self.unknowns))
        } else {
            Held::Scalar(value)
        }
    }

    /// The value that a write leaves. That it fitted is added to `known`.
    fn store(&mut self, var: Var, value: Option<&Expr>, known: &mut Vec<Term>) -> Held {
        let variable = &self.model[self.vars[var.index()]];
        let is_bool = variable.kind == Kind::Bool;
        match value.map(|value| (value, (!is_bool).then(|| self.width(&[value])).flatten())) {
            Some((value, _)) if is_bool => Held::Scalar(self.truth(value)),
            Some((value, Some(width))) => {
                let wide = self.integer(value, width.max(variable.width() + 1), known);
                let stored = self.terms.resize(wide, variable.width(), false);
                let again = self.terms.resize(stored, self.terms.width(wide), false);
                known.push(self.terms.equal(wide, again));
                Held::Scalar(stored)
            }
            _ => self.arbitrary(var.index()),
        }
    }

    /// A width at which no part of these integers wraps, if the solver has one.
    fn width(&self, exprs: &[&Expr]) -> Option<u32> {
        let mut all = Range::only(0);
        for mut expr in exprs.iter().copied().cloned() {
            expr.rewrite(&mut |part| {
                if let Expr::Read(var, ..) = part {
                    *var = self.vars[var.index()];
                }
                all = all.hull(Simplifier::plain(self.model).value(part).1);
                if let Expr::Read(var, ..) = part {
                    all = all
                        .hull(Range::only(self.model[*var].cells.map_or(0, |it| it.high().into())));
                }
            });
        }
        (all != Range::ALL).then(|| all.signed_bits() + 1)
    }

    pub fn truth(&mut self, expr: &Expr) -> Term {
        let mut defined = Vec::new();
        let holds = match expr {
            Expr::Truth(value) => self.terms.truth(*value),
            Expr::Not(operand) => {
                let operand = self.truth(operand);
                self.terms.not(operand)
            }
            Expr::Binary(op, left, right) if op.is_logical() => {
                let (left, right) = (self.truth(left), self.truth(right));
                self.terms.binary(operator(*op), left, right)
            }
            Expr::Binary(op, left, right) => {
                let Some(width) = self.width(&[left, right]) else { return self.unknown(1) };
                let [left, right] =
                    [left, right].map(|side| self.integer(side, width, &mut defined));
                let (left, right) = if matches!(op, Op::Greater | Op::AtMost) {
                    (right, left)
                } else {
                    (left, right)
                };
                let positive = self.terms.binary(operator(*op), left, right);
                if matches!(op, Op::Less | Op::Greater | Op::Equal) {
                    positive
                } else {
                    self.terms.not(positive)
                }
            }
            Expr::Read(..) => {
                let Some(width) = self.width(&[expr]) else { return self.unknown(1) };
                let value = self.integer(expr, width, &mut defined);
                self.terms.resize(value, 1, false)
            }
            _ => self.unknown(1),
        };
        self.terms.all(defined.into_iter().chain([holds]))
    }

    fn integer(&mut self, expr: &Expr, width: u32, defined: &mut Vec<Term>) -> Term {
        let need_at_most = |encoder: &mut Self, small: Term, large: Term| {
            let exceeds = encoder.terms.binary(Binary::Slt, large, small);
            encoder.terms.not(exceeds)
        };
        match expr {
            Expr::Read(var, Time::Old, index) => {
                let variable = &self.model[self.vars[var.index()]];
                let value = match (self.values[var.index()], index.as_ref().zip(variable.cells)) {
                    (Held::Array(table), Some((index, cells))) => {
                        let index = self.integer(index, width, defined);
                        let [low, high] =
                            [cells.low, cells.high()].map(|end| self.constant(width, end.into()));
                        defined.extend([
                            need_at_most(self, low, index),
                            need_at_most(self, index, high),
                        ]);
                        let index =
                            self.terms.resize(index, cells.high().max(1).ilog2() + 1, false);
                        self.terms.lookup(table, index, variable.width())
                    }
                    (Held::Scalar(value), _) => value,
                    _ => unreachable!("an array has an index"),
                };
                self.terms.resize(value, width, false)
            }
            Expr::Binary(op, left, right) => {
                let [left, right] = [left, right].map(|side| self.integer(side, width, defined));
                let zero = self.constant(width, 0);
                if *op == Op::Divide {
                    let is_zero = self.terms.equal(right, zero);
                    defined.push(self.terms.not(is_zero));
                } else if matches!(op, Op::ShiftLeft | Op::ShiftRight) {
                    defined.push(need_at_most(self, zero, right));
                }
                self.terms.binary(operator(*op), left, right)
            }
            Expr::Number(value) => self.constant(width, *value),
            _ => unreachable!("quantifiers and new values are not encoded"),
        }
    }
}

/// The solver's operator. That of a comparison may need its operands exchanged, or negating.
fn operator(op: Op) -> Binary {
    match op {
        Op::Or | Op::BitOr => Binary::Or,
        Op::Xor | Op::BitXor => Binary::Xor,
        Op::And | Op::BitAnd => Binary::And,
        Op::Iff | Op::Equal | Op::Unequal => Binary::Eq,
        Op::Less | Op::AtMost | Op::AtLeast | Op::Greater => Binary::Slt,
        Op::ShiftLeft => Binary::Shl,
        Op::ShiftRight => Binary::AShr,
        Op::Add => Binary::Add,
        Op::Subtract => Binary::Sub,
        Op::Multiply => Binary::Mul,
        Op::Divide => Binary::SDiv,
    }
}
