//! Settles conditions with the solver. It is told the variables' ranges, and what the steps that
//! must come just before have tested and assigned.

mod encoder;

use crate::graph::Graph;
use crate::intervals::{self, Ranges};
use crate::range::Range;

use bits::{Answer, Limits, Term};
use encoder::Encoder;
use itertools::Itertools;
use remopla::{Expr, Model, Op, Point, Rule, Target, Var};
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
    rule.size() <= MAX_SIZE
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
    let mut encoder = Encoder::new(model, vars);
    for &(.., low, high) in &question.vars {
        encoder.declare(Range { low, high });
    }
    for (conditions, writes) in &question.path {
        encoder.step(conditions, writes);
    }
    let guard = question.guard.iter().map(|conjunct| encoder.truth(conjunct)).collect_vec();
    let denials = guard.iter().map(|&conjunct| encoder.terms.not(conjunct)).collect_vec();
    let mut is_impossible = |more: Vec<Term>| {
        let limits = Limits { conflicts: MAX_CONFLICTS, deadline: None };
        let answer = bits::solve(&encoder.terms, &[&encoder.known[..], &more].concat(), limits);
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
