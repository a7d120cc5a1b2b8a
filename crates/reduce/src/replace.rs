//! Phase II: replaces each use of a variable by a constant, or by an equal variable that stays.

use crate::cover::{self, Covering, Use};
use crate::equalities::{Equalities, Facts};
use crate::graph::Graph;
use crate::liveness::{Harmless, Liveness};
use crate::pins::Pins;
use crate::range::Range;
use crate::simplify::Simplifier;
use itertools::Itertools;
use pushdown::{Effort, Exhausted};
use remopla::{Expr, Kind, Model, Time, Var};

/// Also gives the assignments that cannot block, which a wider stand-in would hide from phase III.
pub fn run(
    model: &mut Model,
    exact: Option<&Effort>,
    steps: u32,
) -> Result<(Covering, Harmless), Exhausted> {
    let facts = match exact {
        Some(effort) => {
            let classes = pushdown::equalities(model, effort)?.into_iter();
            classes.map(|classes| classes.map(|classes| Facts::exact(model, classes))).collect()
        }
        None => {
            let graph = Graph::new(model);
            let liveness = Liveness::new(model, &graph, None);
            crate::flow::solve(model, &graph, &Equalities { model, liveness: &liveness })
        }
    };
    // Where no state arrives, every variable equals every constant.
    model.rules.retain(|rule| facts[rule.from.index()].is_some());
    let facts = facts.into_iter().map(Option::unwrap_or_default).collect_vec();
    let (uses, harmless) = uses(model, &facts);
    let weights = model.variables.iter().map(|variable| variable.bits()).collect_vec();
    let (stays, covering) = cover::solve(&weights, uses, steps);
    let variables = &model.variables;
    for rule in &mut model.rules {
        let facts = &facts[rule.from.index()];
        let mut replace = |part: &mut Expr| {
            let Expr::Read(var, Time::Old, None) = *part else { return };
            *part = match facts.value(var).and_then(Range::value) {
                Some(value) if variables[var.index()].kind == Kind::Bool => Expr::Truth(value == 1),
                Some(value) => Expr::Number(value),
                None => Expr::old(
                    facts.equals(var).into_iter().find(|it| stays[it.index()]).unwrap_or(var),
                ),
            };
        };
        rule.exprs_mut().for_each(|expr| expr.rewrite(&mut replace));
    }
    Ok((covering, harmless))
}

fn uses(model: &Model, facts: &[Facts]) -> (Vec<Use>, Harmless) {
    let (mut uses, mut harmless) = (Vec::new(), Harmless::default());
    for (number, rule) in model.rules.iter().enumerate() {
        let facts = &facts[rule.from.index()];
        let mut add = |expr: &Expr, given: Option<Var>| {
            expr.reads(&mut |var, time| {
                if time == Time::Old && facts.value(var).is_none() {
                    let options = facts.equals(var).into_iter().map(Var::index).sorted().collect();
                    uses.push(Use { given: given.map(Var::index), options });
                }
            })
        };
        let narrowest = |var| {
            facts.equals(var).into_iter().map(|it| Range::of(&model[it])).min_by_key(|it| it.high)
        };
        let known = |var| facts.value(var).or_else(|| narrowest(var));
        let (pins, mut pinned) = (Pins::new(model, rule), Vec::new());
        rule.guard.iter().for_each(|conjunct| add(conjunct, None));
        for (position, assign) in rule.assigns.iter().enumerate() {
            let blocking = Simplifier::new(model, &known).blocking(rule, assign);
            blocking.iter().for_each(|condition| add(condition, None));
            assign.exprs().for_each(|expr| add(expr, Some(assign.var)));
            harmless.extend(blocking.is_empty().then_some((number, position)));
            pinned.extend(pins.has(assign, &blocking).then_some(assign.var));
        }
        uses.extend(pinned.into_iter().map(|var| Use { given: None, options: vec![var.index()] }));
    }
    (uses, harmless)
}
