//! Settles conditions with the solver. It is told the variables' ranges, and what the steps that
//! must come just before have tested and assigned.

use crate::graph::Graph;
use crate::intervals::{self, Ranges};
use crate::range::Range;
use crate::simplify::Simplifier;
use bits::{Answer, Binary, I256, Limits, Table, Term, Terms};
use itertools::Itertools;
use remopla::{Expr, Model, Op, Point, Rule, Target, Time, Var};
use rustc_hash::FxHashMap;

/// How many steps back the solver is told of.
const MAX_PATH: usize = 6;
/// The most parts of expressions in a rule that it is told of.
const MAX_SIZE: usize = 200;
/// The conflicts that one question may take, and the questions that may go unanswered.
const MAX_CONFLICTS: u32 = 300;
const MAX_UNANSWERED: usize = 20;
/// The most different questions for one model.
const MAX_QUESTIONS: usize = 5000;

/// The conditions and the writes of one step. A write to an array has no value.
type Step = (Vec<Expr>, Vec<(Var, Option<Expr>)>);

/// What a condition depends on, with the variables numbered in order of appearance.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    /// For each variable: one like it, and its range at the path's start.
    vars: Vec<(remopla::Kind, Option<remopla::Cells>, i128, i128)>,
    path: Vec<Step>,
    guard: Vec<Expr>,
}

pub fn run(model: &mut Model) {
    let graph = Graph::new(model);
    let states = intervals::analyse(model, &graph);
    let (mut answers, mut unanswered) = (FxHashMap::default(), 0);
    let mut needed = |rule: &Rule| -> Option<Vec<bool>> {
        let Some((question, vars)) = question(model, &graph, &states, rule) else {
            return Some(Vec::new());
        };
        if !answers.contains_key(&question)
            && (answers.len() >= MAX_QUESTIONS || unanswered >= MAX_UNANSWERED)
        {
            return Some(Vec::new());
        }
        answers
            .entry(question)
            .or_insert_with_key(|it| answer(model, it, &vars, &mut unanswered))
            .clone()
    };
    let mut outcomes = model.rules.iter().map(&mut needed).collect_vec().into_iter();
    model.rules.retain_mut(|rule| {
        let Some(is_needed) = outcomes.next().flatten() else { return false };
        let mut is_needed = is_needed.into_iter();
        rule.guard.retain(|conjunct| conjunct.is_primed() || is_needed.next() != Some(false));
        true
    });
}

/// The steps that every path to `point` ends with, the last first.
fn path<'a>(model: &'a Model, graph: &Graph, point: Point) -> Vec<&'a Rule> {
    let before = |point: Point| {
        let rule = &model.rules[*graph.arriving[point.index()].iter().exactly_one().ok()?];
        let is_only_way = graph.calling[point.index()].is_empty() && !model.start.contains(&point);
        (is_only_way && rule.to == Target::Step(point) && model.keeps_frame(rule) && is_small(rule))
            .then_some(rule)
    };
    std::iter::successors(before(point), |rule| before(rule.from)).take(MAX_PATH).collect()
}

fn is_small(rule: &Rule) -> bool {
    rule.assigns.len() + rule.exprs().map(Expr::size).sum::<usize>() <= MAX_SIZE
}

/// The question about `rule`, and its variables. There is none where intervals can tell as much.
fn question(
    model: &Model,
    graph: &Graph,
    states: &[Option<Ranges>],
    rule: &Rule,
) -> Option<(Question, Vec<Var>)> {
    let plain = |rule: &Rule| rule.guard.iter().filter(|it| !it.is_primed()).cloned().collect_vec();
    let mut guard = Some(plain(rule)).filter(|guard| !guard.is_empty() && is_small(rule))?;
    let (mut vars, mut reads) = (Vec::new(), 0);
    let mut number = |vars: &mut Vec<Var>, expr: &mut Expr| {
        expr.rewrite(&mut |part| {
            if let Expr::Read(var, ..) = part {
                vars.extend((!vars.contains(var)).then_some(*var));
                *var = Var(vars.iter().position(|it| it == var).unwrap_or(0) as u32);
                reads += 1;
            }
        })
    };
    guard.iter_mut().for_each(|conjunct| number(&mut vars, conjunct));
    let (mut steps, mut first) = (Vec::new(), rule.from);
    for earlier in path(model, graph, rule.from) {
        let places = earlier
            .assigns
            .iter()
            .filter_map(|it| Some((vars.iter().position(|&var| var == it.var)?, it)));
        let writes = places.map(|(at, it)| {
            (Var(at as u32), it.expr().filter(|_| model[it.var].cells.is_none()).cloned())
        });
        let mut writes = writes.collect_vec();
        writes
            .iter_mut()
            .filter_map(|(_, value)| value.as_mut())
            .for_each(|value| number(&mut vars, value));
        let mut conditions = plain(earlier);
        conditions.retain(|it| {
            it.contains(&|part| matches!(part, Expr::Read(var, ..) if vars.contains(var)))
        });
        conditions.iter_mut().for_each(|condition| number(&mut vars, condition));
        steps.push((conditions, writes));
        first = earlier.from;
    }
    steps.retain(|(conditions, writes)| !conditions.is_empty() || !writes.is_empty());
    steps.reverse();
    let is_linear = |part: &Expr| !matches!(part, Expr::Binary(op, ..) if op.is_arithmetic() && !matches!(op, Op::Add | Op::Subtract));
    let values = steps.iter().flat_map(|(conditions, writes)| {
        conditions.iter().chain(writes.iter().filter_map(|it| it.1.as_ref()))
    });
    if reads == vars.len()
        && !guard.iter().chain(values).any(|expr| expr.contains(&|part| !is_linear(part)))
    {
        return None;
    }
    let state = states[first.index()].as_ref()?;
    let shape = |&var: &Var| {
        let Range { low, high } = state.get(var).unwrap_or(Range::of(&model[var]));
        (model[var].kind, model[var].cells, low, high)
    };
    Some((Question { vars: vars.iter().map(shape).collect(), path: steps, guard }, vars))
}

/// Unless the guard cannot hold: for each conjunct, whether the others fail to imply it.
fn answer(
    model: &Model,
    question: &Question,
    vars: &[Var],
    unanswered: &mut usize,
) -> Option<Vec<bool>> {
    let mut encoder =
        Encoder { model, vars, terms: Terms::default(), values: Vec::new(), unknowns: 0 };
    let mut known = Vec::new();
    for (place, &(_, cells, low, high)) in question.vars.iter().enumerate() {
        let value = encoder.arbitrary(place);
        encoder.values.push(value);
        if let (Held::Scalar(value), None) = (value, cells) {
            let [low, high] =
                [low, high].map(|end| encoder.constant(encoder.terms.width(value), end));
            let outside =
                [(value, low), (high, value)].map(|(a, b)| encoder.terms.binary(Binary::Ult, a, b));
            known.extend(outside.map(|it| encoder.terms.not(it)));
        }
    }
    for (conditions, writes) in &question.path {
        known.extend(conditions.iter().map(|condition| encoder.truth(condition)));
        let stored = writes
            .iter()
            .map(|(var, value)| encoder.store(*var, value.as_ref(), &mut known))
            .collect_vec();
        writes.iter().zip(stored).for_each(|((var, _), value)| encoder.values[var.index()] = value);
    }
    let guard = question.guard.iter().map(|conjunct| encoder.truth(conjunct)).collect_vec();
    let denials = guard.iter().map(|&conjunct| encoder.terms.not(conjunct)).collect_vec();
    let mut is_impossible = |more: Vec<Term>| {
        let limits = Limits { conflicts: MAX_CONFLICTS, deadline: None };
        let answer = bits::solve(&encoder.terms, &[&known[..], &more].concat(), limits);
        *unanswered += usize::from(matches!(answer, Answer::Unknown));
        matches!(answer, Answer::Unsat)
    };
    if is_impossible(guard.clone()) {
        return None;
    }
    let mut is_needed = vec![true; guard.len()];
    for at in (0..guard.len()).rev() {
        let others = (0..guard.len())
            .filter(|&other| other != at && is_needed[other])
            .map(|other| guard[other]);
        is_needed[at] = !is_impossible(others.chain([denials[at]]).collect());
    }
    Some(is_needed)
}

#[derive(Clone, Copy)]
enum Held {
    Scalar(Term),
    Array(Table),
}

struct Encoder<'a> {
    model: &'a Model,
    /// The model's variable for each of the question's.
    vars: &'a [Var],
    terms: Terms,
    values: Vec<Held>,
    unknowns: u32,
}

impl Encoder<'_> {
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
        let is_bool = variable.kind == remopla::Kind::Bool;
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

    fn truth(&mut self, expr: &Expr) -> Term {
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
