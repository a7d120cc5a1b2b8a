//! Simplifies expressions and rules, given the ranges of the old values, and says when an
//! assignment blocks.

use crate::range::Range;
use itertools::Itertools;
use remopla::{Assign, Expr, Kind, Model, Op, Rule, Time, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Simplifier<'a> {
    model: &'a Model,
    known: &'a dyn Fn(Var) -> Option<Range>,
    bound: Vec<Range>,
    /// What must hold for the integers simplified since the last comparison to be defined.
    needs: Vec<Expr>,
}

impl<'a> Simplifier<'a> {
    pub fn new(model: &'a Model, known: &'a dyn Fn(Var) -> Option<Range>) -> Self {
        Simplifier { model, known, bound: Vec::new(), needs: Vec::new() }
    }

    /// One that knows only the widths.
    pub fn plain(model: &'a Model) -> Self {
        Simplifier::new(model, &|_| None)
    }

    /// Any expression, and the range of its value. Truth values are 0 and 1.
    pub fn value(&mut self, expr: &Expr) -> (Expr, Range) {
        if let Some(array) = self.model.whole_array(expr) {
            return (expr.clone(), self.range_of(array, Time::Old));
        } else if !self.model.is_truth(expr) {
            let integer = self.integer(expr);
            self.needs.clear();
            return integer;
        }
        match self.truth(expr) {
            Expr::Truth(value) => (Expr::Truth(value), Range::only(value.into())),
            other => (other, Range::new(0, 1)),
        }
    }

    fn range_of(&self, var: Var, time: Time) -> Range {
        (time == Time::Old)
            .then(|| (self.known)(var))
            .flatten()
            .unwrap_or(Range::of(&self.model[var]))
    }

    fn need(&mut self, (expr, range): &(Expr, Range), op: Op, limit: i128) {
        match range.compare(op, Range::only(limit)) {
            Some(true) => {}
            Some(false) => self.needs.push(Expr::Truth(false)),
            None => self.needs.push(comparison(op, expr.clone(), Expr::Number(limit))),
        }
    }

    fn index(&mut self, array: Var, index: &Expr) -> Expr {
        let index = self.integer(index);
        if let Some(cells) = self.model[array].cells {
            self.need(&index, Op::AtLeast, cells.low.into());
            self.need(&index, Op::AtMost, cells.high().into());
        }
        index.0
    }

    fn integer(&mut self, expr: &Expr) -> (Expr, Range) {
        let mark = self.needs.len();
        let (simple, range) = match expr {
            Expr::Number(value) => (expr.clone(), Range::only(*value)),
            Expr::Bound(out) => (expr.clone(), self.bound[self.bound.len() - 1 - *out as usize]),
            Expr::Read(var, time, index) => {
                let index = index.as_ref().map(|index| self.index(*var, index));
                (Expr::read(*var, *time, index), self.range_of(*var, *time))
            }
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.integer(left), self.integer(right));
                match op {
                    Op::Divide => self.need(&right, Op::Unequal, 0),
                    Op::ShiftLeft | Op::ShiftRight => self.need(&right, Op::AtLeast, 0),
                    _ => {}
                }
                let cancels = matches!(op, Op::Subtract | Op::BitXor) && left.0 == right.0;
                let range = if cancels { Range::only(0) } else { left.1.compute(*op, right.1) };
                (arithmetic(*op, left.0, right.0), range)
            }
            _ => unreachable!("the reader checks types"),
        };
        // An index keeps its quantified variable, which decides what a primed cell frees.
        match range
            .value()
            .filter(|_| self.needs.len() == mark && (self.bound.is_empty() || !expr.has_bound()))
        {
            Some(value) => (Expr::Number(value), range),
            None => (simple, range),
        }
    }

    /// A comparison or a read, which is false unless it is defined, and whether it always is.
    fn atom(&mut self, expr: &Expr) -> (Expr, bool) {
        let mark = self.needs.len();
        let (simple, outcome) = match expr {
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.integer(left), self.integer(right));
                let same = || (left.0 == right.0).then(|| op.fold(0, 0) == Some(1));
                let outcome = left.1.compare(*op, right.1).or_else(same);
                (comparison(*op, left.0, right.0), outcome)
            }
            Expr::Read(var, time, index) => {
                let index = index.as_ref().map(|index| self.index(*var, index));
                (
                    Expr::read(*var, *time, index),
                    self.range_of(*var, *time).value().map(|it| it == 1),
                )
            }
            _ => unreachable!("the reader checks types"),
        };
        let needs = self.needs.split_off(mark);
        let is_total = needs.is_empty();
        match outcome {
            _ if needs.contains(&Expr::Truth(false)) => (Expr::Truth(false), true),
            Some(true) => (Expr::all(needs), false),
            Some(false) => (Expr::Truth(false), true),
            None => (simple, is_total),
        }
    }

    pub fn truth(&mut self, expr: &Expr) -> Expr {
        match expr {
            Expr::Truth(_) => expr.clone(),
            Expr::Not(operand) => match **operand {
                Expr::Binary(op, ..) if op.is_comparison() => match self.atom(operand) {
                    (Expr::Binary(op, left, right), true) if !operand.is_primed() => {
                        Expr::Binary(op.opposite().unwrap_or(op), left, right)
                    }
                    (atom, _) => atom.negated(),
                },
                _ => self.truth(operand).negated(),
            },
            Expr::Binary(op, left, right) if op.is_logical() => {
                logic(*op, self.truth(left), self.truth(right))
            }
            Expr::Quantified(quantifier, _) if quantifier.low > quantifier.high => {
                Expr::Truth(quantifier.is_universal)
            }
            Expr::Quantified(quantifier, body) => {
                self.bound.push(Range::new(quantifier.low.into(), quantifier.high.into()));
                let body = self.truth(body);
                self.bound.pop();
                if matches!(body, Expr::Truth(_)) {
                    body
                } else {
                    Expr::Quantified(*quantifier, Box::new(body))
                }
            }
            _ => self.atom(expr).0,
        }
    }

    /// The conditions, on old values, under which `assign` does not block `rule`.
    pub fn blocking(&mut self, rule: &Rule, assign: &Assign) -> Vec<Expr> {
        let (Some(value), variable) = (assign.expr(), &self.model[assign.var]) else {
            return Vec::new();
        };
        let max = i128::from(variable.max());
        if let Some((array, cells)) = self.model.whole_array(value).zip(variable.cells) {
            let cell = Expr::read(array, Time::Old, Some(Expr::Bound(0)));
            let fits = Box::new(Expr::binary(Op::AtMost, cell, Expr::Number(max)));
            let may_overflow = self.range_of(array, Time::Old).high > max;
            return Vec::from_iter(may_overflow.then(|| Expr::Quantified(cells.every(), fits)));
        }
        if let Some(index) = &assign.index {
            self.index(assign.var, index);
        }
        if variable.kind != Kind::Bool {
            let value = self.integer(value);
            self.need(&value, Op::AtLeast, 0);
            self.need(&value, Op::AtMost, max);
        }
        let mut conditions = std::mem::take(&mut self.needs);
        if variable.kind == Kind::Bool && !conditions.is_empty() {
            // A cell out of range accepts `false`.
            conditions =
                vec![self.truth(&Expr::any([Expr::all(conditions), value.clone().negated()]))];
        }
        let earlier = rule
            .assigns
            .iter()
            .take_while(|&other| assign.index.is_some() && !std::ptr::eq(other, assign));
        for other in earlier.filter(|other| other.var == assign.var) {
            if let (Some(own), Some(theirs), Some(stored)) =
                (&assign.index, &other.index, other.expr())
                && !matches!((own, theirs), (Expr::Number(a), Expr::Number(b)) if a != b)
            {
                let apart = Expr::binary(Op::Equal, own.clone(), theirs.clone()).negated();
                let agree = Expr::binary(variable.equality(), value.clone(), stored.clone());
                conditions.push(self.truth(&Expr::any([apart, agree])));
            }
        }
        conditions.retain(|condition| *condition != Expr::Truth(true));
        conditions
    }

    /// Simplifies all of `rule`. Gives whether it may still run.
    pub fn rule(&mut self, rule: &mut Rule) -> bool {
        let mut conjuncts = Vec::new();
        rule.guard
            .iter()
            .for_each(|condition| self.truth(condition).split(Op::And, &mut conjuncts));
        let Some(guard) = strongest(conjuncts) else { return false };
        rule.guard = guard;
        for assign in &mut rule.assigns {
            assign.index = assign.index.as_ref().map(|index| self.value(index).0);
            if let Value::Is(value) = &mut assign.value {
                *value = self.value(value).0;
            }
        }
        let is_idle = |assign: &Assign| {
            (assign.time, assign.expr()) == (Time::New, Some(&Expr::old(assign.var)))
                && self.model.is_framed(rule, assign.var)
                && !rule.constrains(assign.var, Time::New)
        };
        let idle =
            rule.assigns.iter().filter(|assign| is_idle(assign)).map(|it| it.var).collect_vec();
        rule.assigns.retain(|assign| assign.time != Time::New || !idle.contains(&assign.var));
        rule.assigns.iter().all(|assign| !self.blocking(rule, assign).contains(&Expr::Truth(false)))
    }
}

/// An expression as another plus a constant.
pub fn offset(expr: &Expr) -> (&Expr, i128) {
    match expr {
        Expr::Binary(op @ (Op::Add | Op::Subtract), left, right) => match **right {
            Expr::Number(value) if i64::try_from(value).is_ok() => {
                (left, if *op == Op::Add { value } else { -value })
            }
            _ => (expr, 0),
        },
        _ => (expr, 0),
    }
}

fn arithmetic(op: Op, left: Expr, right: Expr) -> Expr {
    use Op::*;
    match (op, &left, &right) {
        (Add | Subtract | BitOr | BitXor | ShiftLeft | ShiftRight, _, Expr::Number(0))
        | (Multiply | Divide, _, Expr::Number(1)) => left,
        (Add | BitOr | BitXor, Expr::Number(0), _) | (Multiply, Expr::Number(1), _) => right,
        (Add | Subtract, _, &Expr::Number(value))
            if offset(&left).1 != 0 && i64::try_from(value).is_ok() =>
        {
            let (base, first) = offset(&left);
            let sum = if op == Add { first + value } else { first - value };
            arithmetic(if sum < 0 { Subtract } else { Add }, base.clone(), Expr::Number(sum.abs()))
        }
        _ => Expr::binary(op, left, right),
    }
}

/// A comparison, with any constant alone on its right.
fn comparison(op: Op, left: Expr, right: Expr) -> Expr {
    match (&left, &right) {
        (_, &Expr::Number(limit)) => match (offset(&left), limit.checked_sub(offset(&left).1)) {
            ((base, added), Some(limit)) if added != 0 => {
                Expr::binary(op, base.clone(), Expr::Number(limit))
            }
            _ => Expr::binary(op, left, right),
        },
        (Expr::Number(_), _) => comparison(op.mirrored(), right, left),
        _ => Expr::binary(op, left, right),
    }
}

fn logic(op: Op, left: Expr, right: Expr) -> Expr {
    match (op, left, right) {
        // This has the shape of an assignment, and is written as one.
        (Op::Iff, place @ Expr::Read(_, Time::New, _), value) => Expr::binary(op, place, value),
        (_, Expr::Truth(known), other) | (_, other, Expr::Truth(known)) => match (op, known) {
            (Op::And, false) | (Op::Or, true) => Expr::Truth(known),
            (Op::Xor, true) | (Op::Iff, false) => other.negated(),
            _ => other,
        },
        (Op::And | Op::Or, left, right) if left == right => left,
        (_, left, right) if left == right => Expr::Truth(op == Op::Iff),
        (_, left, right) => Expr::binary(op, left, right),
    }
}

/// The conjuncts that no other one implies at a glance, unless two contradict each other.
fn strongest(mut conjuncts: Vec<Expr>) -> Option<Vec<Expr>> {
    conjuncts.retain(|conjunct| *conjunct != Expr::Truth(true));
    if conjuncts.contains(&Expr::Truth(false)) {
        return None;
    } else if conjuncts.len() < 2 {
        return Some(conjuncts);
    }
    let all: FxHashSet<_> = conjuncts.iter().collect();
    if conjuncts.iter().any(|conjunct| matches!(conjunct, Expr::Not(it) if all.contains(&**it))) {
        return None;
    }
    let mut bounds: FxHashMap<&Expr, Range> = FxHashMap::default();
    for (subject, own) in conjuncts.iter().filter_map(bound) {
        let all = bounds.entry(subject).or_insert(own);
        *all = all.meet(own)?;
    }
    let is_tight = |(subject, own): (&Expr, Range)| {
        let all = bounds[subject];
        own.low == all.low && own.low != i128::MIN || own.high == all.high && own.high != i128::MAX
    };
    Some(conjuncts.iter().filter(|it| bound(it).is_none_or(is_tight)).unique().cloned().collect())
}

/// What a comparison with a small constant says of its other side.
fn bound(conjunct: &Expr) -> Option<(&Expr, Range)> {
    match conjunct {
        Expr::Binary(op, subject, limit) if op.is_comparison() && *op != Op::Unequal => {
            match **limit {
                Expr::Number(limit) if limit.unsigned_abs() < 1 << 100 => {
                    Some((subject, Range::ALL.satisfying(*op, Range::only(limit))?))
                }
                _ => None,
            }
        }
        _ => None,
    }
}
