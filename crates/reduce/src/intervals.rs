//! The range of each variable at each point, and the two reductions that use it.

use crate::flow::{self, Analysis};
use crate::graph::Graph;
use crate::liveness::Liveness;
use crate::map::Scoped;
use crate::range::Range;
use crate::simplify::{Simplifier, offset};
use itertools::Itertools;
use remopla::{Assign, Expr, Kind, Model, Op, Rule, Time, Var};

/// From which lap of a loop a growing range is widened to a power of two, and from which to all.
const WIDENING_LAPS: (u32, u32) = (2, 8);

/// The ranges that are less than their variables' widths allow. One covers all of an array.
pub type Ranges = Scoped<Range>;

struct Intervals<'a>(&'a Model);

pub fn analyse(model: &Model, graph: &Graph) -> Vec<Option<Ranges>> {
    flow::solve(model, graph, &Intervals(model))
}

impl Intervals<'_> {
    fn range(&self, state: &Ranges, expr: &Expr) -> Range {
        Simplifier::new(self.0, &|var| state.get(var)).value(expr).1
    }

    fn set(&self, state: &mut Ranges, var: Var, range: Range) {
        state.set(self.0, var, Some(range).filter(|range| *range != Range::of(&self.0[var])));
    }

    /// Narrows `state` to where `subject op other` may hold.
    fn restrict(&self, state: &mut Ranges, subject: &Expr, op: Op, other: Range) -> Option<()> {
        if let (base @ Expr::Read(var, Time::Old, None), added) = offset(subject) {
            let other = other.compute(Op::Subtract, Range::only(added));
            let range = self.range(state, base).satisfying(op, other)?;
            self.set(state, *var, range);
        }
        Some(())
    }

    /// The states in which the guard of `rule` may hold.
    fn guarded(&self, rule: &Rule, before: &Ranges) -> Option<Ranges> {
        let mut state = before.clone();
        for conjunct in &rule.guard {
            let simple = Simplifier::new(self.0, &|var| state.get(var)).truth(conjunct);
            match &simple {
                Expr::Truth(false) => return None,
                Expr::Binary(op, left, right) if op.is_comparison() => {
                    let ranges = [left, right].map(|side| self.range(&state, side));
                    self.restrict(&mut state, left, *op, ranges[1])?;
                    self.restrict(&mut state, right, op.mirrored(), ranges[0])?;
                }
                Expr::Not(operand) => {
                    self.restrict(&mut state, operand, Op::Equal, Range::only(0))?
                }
                other => self.restrict(&mut state, other, Op::Equal, Range::only(1))?,
            }
        }
        Some(state)
    }

    /// What `assign` may store, unless it blocks.
    fn stored(&self, assign: &Assign, state: &Ranges) -> Option<Range> {
        let all = Range::of(&self.0[assign.var]);
        assign.expr().map_or(Some(all), |value| self.range(state, value).meet(all))
    }
}

impl Analysis for Intervals<'_> {
    type State = Ranges;

    fn apply(&self, rule: &Rule, before: &Ranges) -> Option<(Ranges, Ranges)> {
        let state = self.guarded(rule, before)?;
        let mut after =
            if self.0.keeps_frame(rule) { state.clone() } else { state.without_locals() };
        let mut pushed = Ranges::default();
        for assign in &rule.assigns {
            let mut range = self.stored(assign, &state)?;
            if assign.index.is_some() {
                range = range.hull(after.get(assign.var).unwrap_or(Range::of(&self.0[assign.var])));
            }
            self.set(
                if assign.time == Time::New { &mut after } else { &mut pushed },
                assign.var,
                range,
            );
        }
        pushed.globals = after.globals.clone();
        Some((after, pushed))
    }

    fn resume(&self, waiting: &Ranges, exit: &Ranges, modified: Option<&[Var]>) -> Ranges {
        let mut state = waiting.clone();
        match modified {
            Some(vars) => {
                vars.iter().for_each(|&var| state.globals.set(var, exit.globals.get(var)))
            }
            None => state.globals = exit.globals.clone(),
        }
        state
    }

    fn join(&self, old: &Ranges, new: &Ranges, laps: u32) -> Option<Ranges> {
        let join = |var: Var, old: Range, new: Range| {
            let (all, mut range) = (Range::of(&self.0[var]), old.hull(new));
            if range.low < old.low && laps >= WIDENING_LAPS.0 {
                range.low = 0;
            }
            if range.high > old.high && laps >= WIDENING_LAPS.0 {
                let ones = (1 << (range.signed_bits() - 1)) - 1;
                range.high = if laps >= WIDENING_LAPS.1 { all.high } else { ones };
            }
            Some(range).filter(|range| *range != all)
        };
        let globals = old.globals.intersection(&new.globals, &join);
        Some(Ranges { globals, locals: old.locals.intersection(&new.locals, &join) })
            .filter(|it| !it.is(old))
    }
}

/// Simplifies each rule by the ranges that pass `uses`, and drops those that cannot run.
fn simplify(model: &mut Model, states: &[Option<Ranges>], uses: fn(&Range) -> bool) {
    let mut rules = std::mem::take(&mut model.rules);
    rules.retain_mut(|rule| {
        states[rule.from.index()].as_ref().is_some_and(|state| {
            Simplifier::new(model, &|var| state.get(var).filter(uses)).rule(rule)
        })
    });
    model.rules = rules;
}

pub fn fold(model: &mut Model) {
    let states = analyse(model, &Graph::new(model));
    simplify(model, &states, |range| range.value().is_some());
}

/// Gives each integer the least width that holds all that is ever stored in it. What did not fit
/// before does not fit now, so the same steps block.
pub fn narrow(model: &mut Model) {
    let states = analyse(model, &Graph::new(model));
    simplify(model, &states, |_| true);
    let (graph, intervals) = (Graph::new(model), Intervals(model));
    let is_arbitrary = Liveness::new(model, &graph, None).arbitrary();
    let all = model.variables.iter().zip(is_arbitrary);
    let mut highs = all
        .map(|(variable, is_arbitrary)| if is_arbitrary { variable.max().into() } else { 1 })
        .collect_vec();
    for rule in &model.rules {
        let state =
            states[rule.from.index()].as_ref().and_then(|state| intervals.guarded(rule, state));
        for assign in &rule.assigns {
            let stored = state.as_ref().and_then(|state| intervals.stored(assign, state));
            highs[assign.var.index()] =
                highs[assign.var.index()].max(stored.map_or(1, |range| range.high));
        }
    }
    for (variable, high) in model.variables.iter_mut().zip(highs) {
        if let Kind::Int(width) = &mut variable.kind {
            *width = i128::ilog2(high) + 1;
        }
    }
}
