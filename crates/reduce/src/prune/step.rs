//! Runs one rule on one state. Each comparison that could go either way is a fork, and the rule is
//! run again for every way through its forks.

use super::state::{Shape, State};
use super::zone::Term;
use crate::liveness::Liveness;
use crate::range::Range;
use remopla::{Assign, Expr, Kind, Op, Rule, Target, Time, Var};
use std::rc::Rc;

/// The largest magnitude of a value. Sums of a few such cannot overflow.
const MAX_VALUE: i128 = 1 << 100;

/// The work that is left, in about the time that it takes to copy a cell.
pub struct Budget(pub usize);

impl Budget {
    pub fn spend(&mut self, work: usize) {
        self.0 = self.0.saturating_sub(work);
    }

    /// From then on, no result means anything.
    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

/// The way that was taken at each fork of a run.
#[derive(Default)]
pub struct Forks {
    ways: Vec<bool>,
    passed: usize,
}

impl Forks {
    fn choose(&mut self) -> bool {
        self.ways.extend((self.passed == self.ways.len()).then_some(true));
        self.passed += 1;
        self.ways[self.passed - 1]
    }

    /// Prepares the next run, if there is a way that none has taken.
    pub fn advance(&mut self) -> bool {
        self.passed = 0;
        while self.ways.pop_if(|way| !*way).is_some() {}
        self.ways.last_mut().map(|way| *way = false).is_some()
    }
}

pub enum Outcome {
    /// The first conjunct of the guard that does not hold.
    Refused(usize),
    /// An assignment blocks.
    Blocked,
    Ran(State),
}

/// A write that is still to happen: to which cell of which variable.
struct Write {
    var: Var,
    time: Time,
    cell: usize,
    value: Option<Term>,
}

pub struct Step<'a> {
    pub shape: &'a Shape<'a>,
    pub liveness: &'a Liveness<'a>,
    pub budget: &'a mut Budget,
    pub forks: &'a mut Forks,
    pub state: State,
    pub bound: Vec<i64>,
}

impl Step<'_> {
    /// Conditions on new values are taken to hold, and writes never to contradict each other.
    pub fn run(mut self, rule: &Rule) -> Outcome {
        let (shape, model) = (self.shape, self.shape.model);
        if let Some(at) = rule.guard.iter().position(|it| !it.is_primed() && !self.holds(it)) {
            return Outcome::Refused(at);
        }
        let mut writes = Vec::new();
        if rule.assigns.iter().any(|assign| self.assign(assign, &mut writes).is_none()) {
            return Outcome::Blocked;
        }
        let mut state = self.state;
        let write = |state: &mut State, time| {
            for write in writes.iter().filter(|write| write.time == time) {
                let first = state.cells_of(shape, write.var).start;
                state.cells[first + write.cell] = write.value;
            }
        };
        match rule.to.next() {
            Some(next) if model.keeps_frame(rule) => {
                state.stack.pop();
                state.stack.push(next);
            }
            next => {
                state.pop(shape);
                next.into_iter().for_each(|next| state.push(shape, next));
            }
        }
        write(&mut state, Time::New);
        if let Target::Call { entry, resume } = rule.to {
            state.keep_only(shape, model.locals(resume), self.liveness.at(resume));
            state.push(shape, entry);
            write(&mut state, Time::Callee);
        }
        Outcome::Ran(state)
    }

    /// Adds what `assign` writes to `writes`, unless it blocks.
    fn assign(&mut self, assign: &Assign, writes: &mut Vec<Write>) -> Option<()> {
        let (model, &Assign { var, time, .. }) = (self.shape.model, assign);
        let cells = match assign.index.as_ref().map(|index| self.cell(var, index)) {
            None => 0..model[var].count(),
            Some(Some(cell)) => cell..cell + 1,
            Some(None) if model[var].kind == Kind::Bool || assign.expr().is_none() => 0..0,
            Some(None) => return None,
        };
        for cell in cells {
            let value = match assign.expr().map(|value| (value, model.whole_array(value))) {
                None => None,
                Some((_, Some(array))) => {
                    self.state.cells[self.state.cells_of(self.shape, array).start + cell]
                }
                Some((value, _)) if model[var].kind == Kind::Bool => {
                    Some(Term::number(self.holds(value).into()))
                }
                Some((value, _)) => Some(self.integer(value)?),
            };
            let fits = value.is_none_or(|value| self.is_within(value, Range::of(&model[var])));
            self.budget.spend(1);
            (fits && !self.budget.is_spent()).then_some(())?;
            writes.push(Write { var, time, cell, value });
        }
        Some(())
    }

    fn assume(&mut self, left: Term, right: Term) {
        if self.state.zone.excess(left, right) > 0 && !self.budget.is_spent() {
            self.budget.spend(self.state.zone.unknowns().pow(2));
            Rc::make_mut(&mut self.state.zone).assume(left, right);
        }
    }

    fn is_at_most(&mut self, left: Term, right: Term) -> bool {
        let Range { low, high } = self.state.zone.difference(left, right);
        let holds = high <= 0 || low <= 0 && self.forks.choose();
        if holds {
            self.assume(left, right)
        } else {
            self.assume(right.plus(1), left)
        }
        holds
    }

    fn is_equal(&mut self, left: Term, right: Term) -> bool {
        self.is_at_most(left, right) && self.is_at_most(right, left)
    }

    fn is_within(&mut self, term: Term, Range { low, high }: Range) -> bool {
        self.is_at_most(Term::number(low), term) && self.is_at_most(term, Term::number(high))
    }

    /// Some value in `range`.
    fn unknown(&mut self, range: Range) -> Term {
        let is_small = range.low >= -MAX_VALUE && range.high <= MAX_VALUE;
        match range.value() {
            Some(value) if is_small => Term::number(value),
            _ if is_small && !self.budget.is_spent() => {
                let (zone, term) = self.state.zone.extended(range);
                self.budget.spend(zone.unknowns().pow(2));
                self.state.zone = zone.into();
                term
            }
            _ => {
                self.budget.spend(usize::MAX);
                Term::ZERO
            }
        }
    }

    /// Which cell of `array` an index names, if any. Each that it may name is a way of its own.
    fn cell(&mut self, array: Var, index: &Expr) -> Option<usize> {
        let (cells, index) = (self.shape.model[array].cells?, self.integer(index)?);
        let mut range = Range::new(cells.low.into(), cells.high().into());
        self.is_within(index, range).then_some(())?;
        range = range.meet(self.state.zone.range(index))?;
        while range.low < range.high {
            let middle = range.low.midpoint(range.high);
            match self.is_at_most(index, Term::number(middle)) {
                true => range.high = middle,
                false => range.low = middle + 1,
            }
        }
        cells.offset(range.low)
    }

    fn read(&mut self, var: Var, index: Option<&Expr>) -> Option<Term> {
        let cell = index.map_or(Some(0), |index| self.cell(var, index))?;
        let at = self.state.cells_of(self.shape, var).start + cell;
        let range = Range::of(&self.shape.model[var]);
        let term = self.state.cells[at].unwrap_or_else(|| self.unknown(range));
        self.state.cells[at] = Some(term);
        // Widening forgets the widths.
        self.assume(Term::ZERO, term);
        self.assume(term, Term::number(range.high));
        Some(self.state.zone.settled(term))
    }

    fn holds(&mut self, expr: &Expr) -> bool {
        self.budget.spend(1);
        match expr {
            Expr::Truth(value) => *value,
            Expr::Not(operand) => !self.holds(operand),
            Expr::Binary(Op::And, left, right) => self.holds(left) && self.holds(right),
            Expr::Binary(Op::Or, left, right) => self.holds(left) || self.holds(right),
            Expr::Binary(op @ (Op::Xor | Op::Iff), left, right) => {
                (self.holds(left) == self.holds(right)) == (*op == Op::Iff)
            }
            Expr::Binary(op, left, right) => {
                let Some((left, right)) = self.integer(left).zip(self.integer(right)) else {
                    return false;
                };
                match op {
                    Op::Less => !self.is_at_most(right, left),
                    Op::AtMost => self.is_at_most(left, right),
                    Op::AtLeast => self.is_at_most(right, left),
                    Op::Greater => !self.is_at_most(left, right),
                    _ => self.is_equal(left, right) == (*op == Op::Equal),
                }
            }
            Expr::Quantified(quantifier, body) => {
                let is_decisive = |value| {
                    self.bound.push(value);
                    let holds = self.holds(body);
                    self.bound.pop();
                    holds != quantifier.is_universal || self.budget.is_spent()
                };
                (quantifier.low..=quantifier.high).any(is_decisive) != quantifier.is_universal
            }
            read => self.integer(read).is_some_and(|value| !self.is_at_most(value, Term::ZERO)),
        }
    }

    /// The value, if it is defined.
    fn integer(&mut self, expr: &Expr) -> Option<Term> {
        self.budget.spend(1);
        match expr {
            Expr::Number(value) => Some(self.unknown(Range::only(*value))),
            Expr::Bound(out) => {
                Some(Term::number(self.bound[self.bound.len() - 1 - *out as usize].into()))
            }
            Expr::Read(var, _, index) => self.read(*var, index.as_deref()),
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.integer(left)?, self.integer(right)?);
                let is_defined = match op {
                    Op::Divide => !self.is_equal(right, Term::ZERO),
                    Op::ShiftLeft | Op::ShiftRight => self.is_at_most(Term::ZERO, right),
                    _ => true,
                };
                is_defined.then(|| self.compute(*op, left, right))
            }
            _ => unreachable!("the reader checks types"),
        }
    }

    fn compute(&mut self, op: Op, left: Term, right: Term) -> Term {
        let zone = &self.state.zone;
        let (lefts, rights) = (zone.range(left), zone.range(right));
        // Each operand from which the result differs by a known range, and that range.
        let (range, bases) = match op {
            Op::Add => (lefts.compute(op, rights), [Some((left, rights)), Some((right, lefts))]),
            Op::Subtract => {
                let negated = Range::new(-rights.high, -rights.low);
                (zone.difference(left, right), [Some((left, negated)), None])
            }
            _ => (lefts.compute(op, rights), [None; 2]),
        };
        let shifted = |(base, by): (Term, Range)| Some(base.plus(by.value()?));
        match bases.into_iter().flatten().find_map(shifted) {
            Some(term) if range.low >= -MAX_VALUE && range.high <= MAX_VALUE => term,
            _ => {
                let result = self.unknown(range);
                for (base, by) in bases.into_iter().flatten() {
                    self.assume(base.plus(by.low), result);
                    self.assume(result, base.plus(by.high));
                }
                result
            }
        }
    }
}
