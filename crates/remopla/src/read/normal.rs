//! Puts rules into the form that [`Rule`] and [`Assign`] describe.

use super::Parsed;
use super::tokens::Tokens;
use crate::{Assign, Cells, Choice, Expr, Model, Op, Point, Rule, Target, Time, Value};
use itertools::Itertools;
use rustc_hash::FxHashSet;

fn conjuncts(conditions: Vec<Expr>) -> Vec<Expr> {
    let mut parts = Vec::new();
    conditions.into_iter().for_each(|condition| condition.split(Op::And, &mut parts));
    parts.retain(|part| *part != Expr::Truth(true));
    parts
}

/// Normalises the rules of Remopla's statements, where what is primed loses its frame condition.
pub fn statements(model: &mut Model) {
    for number in 0..model.rules.len() {
        let mut rule = model.rules[number].clone();
        free_what_is_primed(model, &mut rule);
        if model.writes_local_and_leaves(&rule) {
            // The locals are written before their frame is left. A call stays with its arguments.
            let between = model.add_point(model[rule.from].frame, rule.line);
            let to = match &mut rule.to {
                Target::Call { resume, .. } => Target::Step(std::mem::replace(resume, between)),
                to => std::mem::replace(to, Target::Step(between)),
            };
            model.add_rule((between, to), Vec::new(), Vec::new(), rule.line);
            rule.assigns.iter().for_each(|assign| model[assign.var].is_result = false);
        }
        model.rules[number] = rule;
    }
}

/// Frees what `assign` writes, and gives what it demanded.
fn loosen(model: &Model, assign: &mut Assign) -> Option<Expr> {
    let constraint = assign.constraint(model);
    assign.value = Value::Any(Choice::NONE);
    constraint
}

fn free_what_is_primed(model: &Model, rule: &mut Rule) {
    let mut guard = std::mem::take(&mut rule.guard);
    for assign in &mut rule.assigns {
        if assign.exprs().any(Expr::is_primed) {
            guard.extend(loosen(model, assign));
        }
    }
    let mut assigns = std::mem::take(&mut rule.assigns);
    for condition in &guard {
        condition.visit(&mut |part| {
            if let Expr::Read(var, Time::New, index) = part {
                let index = index.as_deref().filter(|index| !index.has_bound()).cloned();
                assigns.push(Assign { index, ..Assign::any(*var) });
            }
        });
    }
    let order: Vec<_> = assigns.iter().map(|assign| (assign.var, assign.time)).unique().collect();
    let mut groups = assigns.into_iter().into_group_map_by(|assign| (assign.var, assign.time));
    for group in order.iter().filter_map(|key| groups.remove(key)) {
        rule.assigns.extend(combine(model, group, &mut guard));
    }
    rule.assigns.retain(|assign| assign.time == Time::New || assign.expr().is_some());
    rule.guard = conjuncts(guard);
}

/// Makes the writes to one variable into one, or into several that each have a plain index.
fn combine(model: &Model, mut group: Vec<Assign>, guard: &mut Vec<Expr>) -> Vec<Assign> {
    let indices: Option<Vec<_>> = group.iter().map(|assign| assign.index.clone()).collect();
    if group.len() == 1 && group[0].index.is_none() {
        return group;
    }
    if indices.as_ref().is_some_and(|indices| !indices.iter().any(Expr::is_primed)) {
        let computed = group.iter().filter(|assign| assign.expr().is_some());
        let computed: FxHashSet<_> = computed.map(|assign| assign.index.clone()).collect();
        group.retain(|assign| assign.expr().is_some() || !computed.contains(&assign.index));
        return group.into_iter().unique().collect();
    }
    let (var, time) = (group[0].var, group[0].time);
    guard.extend(group.iter_mut().filter_map(|assign| loosen(model, assign)));
    guard.extend(indices.map(|indices| model.frame_condition(var, indices)));
    vec![Assign { time, ..Assign::any(var) }]
}

/// Adds a rule that keeps nothing but what `conditions` do.
pub fn add_relation(
    model: &mut Model,
    tokens: &mut Tokens,
    ends: (Point, Target),
    conditions: Vec<Expr>,
    line: u32,
) -> Parsed<()> {
    let number = model.add_rule(ends, Vec::new(), Vec::new(), line);
    let mut rule = model.rules[number].clone();
    relation(model, &mut rule, conditions);
    model.rules[number] = rule;
    tokens.grow(model.rules[number].assigns.len())
}

/// Gives a rule without frame conditions its guard and assignments. Equations become assignments
/// and frame conditions are dropped, so that the checker need not build them.
fn relation(model: &Model, rule: &mut Rule, conditions: Vec<Expr>) {
    let (mut defined, mut guard) = (FxHashSet::default(), Vec::new());
    let (mut assigns, mut left) = (Vec::new(), conjuncts(conditions));
    left.reverse();
    while let Some(condition) = left.pop() {
        if let Expr::Quantified(quantifier, body) = &condition
            && quantifier.is_universal
            && matches!(**body, Expr::Binary(Op::And, ..))
        {
            let parts = conjuncts(vec![(**body).clone()]).into_iter().rev();
            left.extend(parts.map(|part| Expr::Quantified(*quantifier, Box::new(part))));
            continue;
        }
        match definition(model, rule, &condition) {
            Some(found) if defined.insert((found[0].var, found[0].time)) => assigns.extend(found),
            _ => guard.push(condition),
        }
    }
    rule.guard = guard;
    let is_framed = |var| model.is_framed(rule, var);
    assigns.retain(|assign| {
        let is_kept = assign.time == Time::New && assign.expr() == Some(&Expr::old(assign.var));
        !(is_kept && is_framed(assign.var)) || rule.constrains(assign.var, Time::New)
    });
    let free = model.scope(rule.from).filter(|&var| is_framed(var));
    let free = free.filter(|&var| rule.to == Target::Return || !model[var].is_result);
    assigns.extend(free.filter(|&var| !defined.contains(&(var, Time::New))).map(Assign::any));
    rule.assigns = assigns;
}

/// The writes to one variable that say what `condition` says.
fn definition(model: &Model, rule: &Rule, condition: &Expr) -> Option<Vec<Assign>> {
    let assign = |place: &Expr, value: &Expr| match *place {
        Expr::Read(var, time, None) if time != Time::Old && !value.is_primed() => {
            Some(vec![Assign { var, time, index: None, value: Value::Is(value.clone()) }])
        }
        _ => None,
    };
    match condition {
        Expr::Binary(Op::Equal | Op::Iff, left, right) => {
            assign(left, right).or_else(|| assign(right, left))
        }
        Expr::Not(place) => assign(place, &Expr::Truth(false)),
        Expr::Quantified(quantifier, body) => {
            let mut parts = Vec::new();
            (**body).clone().split(Op::Or, &mut parts);
            let array = parts.iter().find_map(|part| match part.operands().next()? {
                Expr::Read(array, Time::New, _) if *part == model.same_cell(*array) => Some(*array),
                _ => None,
            })?;
            let is_framed = model.is_framed(rule, array);
            (is_framed && model[array].cells.map(Cells::every) == Some(*quantifier))
                .then_some(())?;
            parts.retain(|part| *part != model.same_cell(array));
            if parts.is_empty() {
                return Some(vec![Assign::new(array, Value::Is(Expr::old(array)))]);
            }
            let freed = parts.into_iter().map(|part| match part {
                Expr::Binary(Op::Equal, cell, index)
                    if *cell == Expr::Bound(0) && !index.has_bound() && !index.is_primed() =>
                {
                    Some(Assign { index: Some(*index), ..Assign::any(array) })
                }
                _ => None,
            });
            freed.collect()
        }
        place => assign(place, &Expr::Truth(true)),
    }
}
