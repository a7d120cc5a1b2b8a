//! Which kind of statement can say what a rule says.

use super::graph::Graph;
use crate::{Assign, Expr, Frame, Kind, Model, Op, Rule, Target, Time, Var};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A guard, and a statement with a list of assignments.
    Assignments,
    /// `skip` with a primed condition.
    Relation,
    Raw,
}

/// What a primed place frees: a variable, and a cell unless it is all of it.
type Freed<'a> = (Var, Option<&'a Expr>);

fn freed(place: &Expr) -> Option<Freed<'_>> {
    match place {
        Expr::Read(var, Time::New, index) => {
            Some((*var, index.as_deref().filter(|it| !it.has_bound())))
        }
        _ => None,
    }
}

/// What the primes in `condition` free.
pub fn all_freed(condition: &Expr) -> Vec<Freed<'_>> {
    let mut all = Vec::new();
    condition.visit(&mut |part| all.extend(freed(part)));
    all
}

fn is_assignment(condition: &Expr) -> bool {
    match condition {
        Expr::Quantified(_, body) => is_assignment(body),
        Expr::Binary(Op::Equal | Op::Iff | Op::Unequal, place, _) => {
            freed(place).is_some() && all_freed(condition).len() == 1
        }
        _ => false,
    }
}

pub fn form(model: &Model, rule: &Rule) -> Form {
    let is_written = |(var, index): Freed| {
        let covers = |assign: &Assign| assign.index.is_none() || assign.index.as_ref() == index;
        rule.assigns.iter().any(|it| (it.var, it.time) == (var, Time::New) && covers(it))
    };
    let names_callee = |part: &Expr| matches!(part, Expr::Read(_, Time::Callee, _));
    let primed = || rule.guard.iter().filter(|condition| condition.is_primed());

    let is_plain = match rule.to {
        Target::Call { entry, .. } => {
            model[model[entry].frame].entry == Some(entry) && model.keeps_frame(rule)
        }
        Target::Step(_) => !model.writes_local_and_leaves(rule),
        Target::Return => model[rule.from].frame != Frame::TOP,
    };
    if !is_plain
        || primed().any(|condition| condition.contains(&names_callee))
        || !primed().flat_map(all_freed).all(is_written)
    {
        Form::Raw
    } else if primed().all(is_assignment) {
        Form::Assignments
    } else if rule.to.entry().is_none() && model.keeps_frame(rule) {
        Form::Relation
    } else {
        Form::Raw
    }
}

/// The result that `rule` does nothing but copy.
pub fn copied_result(model: &Model, rule: &Rule) -> Option<Var> {
    let [Assign { value: crate::Value::Is(Expr::Read(result, ..)), .. }] = rule.assigns[..] else {
        return None;
    };
    let is_plain = rule.guard.is_empty() && rule.to.entry().is_none() && model.keeps_frame(rule);
    (is_plain && model[result].is_result).then_some(result)
}

/// The result of each module that has one, if `return e` and `x = f()` can say all that the model
/// does with results. If not, they are written as ordinary globals.
pub fn results(model: &Model, graph: &Graph) -> Option<FxHashMap<Frame, Var>> {
    let mut types = FxHashMap::default();
    let mut declare =
        |frame, result| (*types.entry(frame).or_insert(result) == result).then_some(());

    let mut copies = vec![false; model.points.len()];
    for rule in &model.rules {
        let is_raw = graph.is_raw[rule.from.index()];
        if let Target::Call { entry, resume } = rule.to
            && let Some(result) = graph.sole_rule(resume).and_then(|it| copied_result(model, it))
        {
            (!is_raw && graph.is_private(resume) && model[resume].label.is_none()).then_some(())?;
            copies[resume.index()] = true;
            declare(model[entry].frame, result)?;
        }
        for assign in rule.assigns.iter().filter(|assign| model[assign.var].is_result) {
            (rule.to == Target::Return).then_some(())?;
            if assign.expr().is_some() {
                (!is_raw && rule.assigns.iter().all(|it| model[it.var].is_result)).then_some(())?;
                declare(model[rule.from].frame, assign.var)?;
            }
        }
    }
    let is_said = |rule: &Rule| {
        let result = types.get(&model[rule.from].frame).filter(|_| rule.to == Target::Return);
        let is_set =
            |&result| rule.write_to(result, Time::New).is_some_and(|it| it.expr().is_some());
        (result.is_none_or(is_set) || graph.is_raw[rule.from.index()])
            && (copies[rule.from.index()] || !model.reads_result(rule))
    };
    model.rules.iter().all(is_said).then_some(types)
}

/// A condition that always holds, and frees what `assign` writes.
pub fn mention(model: &Model, assign: &Assign) -> Expr {
    assign.of_each_cell(model, |index| {
        let new = Expr::read(assign.var, Time::New, index);
        // An index out of range makes any comparison false, so the one that always is, is negated.
        match model[assign.var].kind {
            Kind::Bool => Expr::binary(Op::Iff, new.clone(), new),
            Kind::Int(_) => Expr::binary(Op::Unequal, new.clone(), new).negated(),
        }
    })
}

/// The conditions that keep what `rule` does not write, which a raw rule must spell out.
pub fn frame_conditions(model: &Model, rule: &Rule, is_hidden: impl Fn(Var) -> bool) -> Vec<Expr> {
    let framed = model.scope(rule.from).filter(|&var| model.is_framed(rule, var));
    let condition = |var: Var| {
        let writes = rule.assigns.iter().filter(|it| (it.var, it.time) == (var, Time::New));
        let indices: Vec<_> = writes.map(|assign| assign.index.clone()).collect::<Option<_>>()?;
        Some(model.frame_condition(var, indices))
    };
    framed.filter(|&var| !is_hidden(var)).filter_map(condition).collect()
}
