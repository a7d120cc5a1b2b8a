//! Merges stuttering steps: those between which no kept label can tell that time has passed.
//! A step is joined to the next, arms that differ only in their guards become one, and a call of
//! a module that does nothing but return becomes a step.

use crate::graph::Graph;
use crate::simplify::Simplifier;
use itertools::Itertools;
use remopla::{Assign, Expr, Join, Lineage, Model, Point, Rule, Target, Time};

/// The most parts of expressions in a merged rule.
const MAX_SIZE: usize = 120;
/// The most in a rule that is copied into several others.
const MAX_COPIED_SIZE: usize = 40;
/// The most rules on the busier side of a point that is merged away.
const MAX_FAN: usize = 16;

/// Puts each value in place of the reads of its variable. Fails where a write has no such value.
fn substitute(model: &Model, rule: &mut Rule, writes: &[&Assign]) -> Option<()> {
    let mut outcome = Some(());
    for expr in rule.exprs_mut() {
        expr.rewrite(&mut |part| {
            let Expr::Read(var, ..) = *part else { return };
            if let Some(write) = writes.iter().find(|write| write.var == var) {
                match write.expr().filter(|_| model[var].cells.is_none()) {
                    Some(value) => *part = value.clone(),
                    None => outcome = None,
                }
            }
        });
    }
    outcome
}

/// One rule for the step `first` and then `second`, if there can be one. Its origin is not set.
fn compose(model: &Model, first: &Rule, second: &Rule) -> Option<Rule> {
    let is_idle = |rule: &Rule| rule.guard.is_empty() && rule.assigns.is_empty();
    model.keeps_frame(first).then_some(())?;
    if is_idle(first) {
        return Some(Rule { from: first.from, ..second.clone() });
    } else if is_idle(second) && second.to.entry().is_none() && model.keeps_frame(second) {
        return Some(Rule { to: second.to, ..first.clone() });
    } else if first.is_primed() || second.is_primed() || model.reads_result(first) {
        return None;
    }
    (first.size() + second.size() <= 2 * MAX_SIZE).then_some(())?;
    let mut rule = Rule { from: first.from, ..second.clone() };
    substitute(model, &mut rule, &first.assigns.iter().collect_vec())?;
    let (mut guard, mut assigns) = (first.guard.clone(), Vec::new());
    for assign in &first.assigns {
        let is_lost = !model.is_framed(second, assign.var);
        match second.write_to(assign.var, Time::New) {
            Some(later) if later.index.is_some() => return None,
            // A `return` has no room for other assignments.
            None if !is_lost && second.to == Target::Return => return None,
            None if !is_lost => assigns.push(assign.clone()),
            _ => guard.extend(Simplifier::plain(model).blocking(first, assign)),
        }
    }
    rule.guard.splice(0..0, guard);
    rule.assigns.splice(0..0, assigns);
    if !Simplifier::plain(model).rule(&mut rule) {
        (rule.guard, rule.assigns) = (vec![Expr::Truth(false)], Vec::new());
    }
    (rule.size() <= MAX_SIZE).then_some(rule)
}

/// The guard under which one of two holds, if that is no larger than both.
fn either(model: &Model, first: &[Expr], second: &[Expr]) -> Vec<Expr> {
    let (mut common, own): (Vec<_>, Vec<_>) =
        first.iter().cloned().partition(|it| second.contains(it));
    let theirs = second.iter().filter(|it| !common.contains(it)).cloned().collect_vec();
    let (own, theirs) = (Expr::all(own), Expr::all(theirs));
    let mut simplifier = Simplifier::plain(model);
    if simplifier.truth(&own.clone().negated()) != simplifier.truth(&theirs) {
        common.push(simplifier.truth(&Expr::any([own, theirs])));
        common.retain(|conjunct| *conjunct != Expr::Truth(true));
    }
    common
}

struct Merger<'a> {
    model: &'a Model,
    lineage: &'a mut Lineage,
    rules: Vec<Option<Rule>>,
    /// These also list rules that are gone.
    leaving: Vec<Vec<usize>>,
    arriving: Vec<Vec<usize>>,
    is_fixed: Vec<bool>,
    is_kept: &'a [bool],
    removed: Vec<Point>,
}

pub fn run(model: &mut Model, lineage: &mut Lineage, is_kept: &[bool]) {
    let Graph { leaving, arriving, calling, order, .. } = Graph::new(model);
    let mut is_fixed = is_kept
        .iter()
        .zip(calling)
        .map(|(&is_kept, calls)| is_kept || !calls.is_empty())
        .collect_vec();
    for point in
        model.modules.iter().filter_map(|module| module.entry).chain(model.start.iter().copied())
    {
        is_fixed[point.index()] = true;
    }
    let rules = std::mem::take(&mut model.rules).into_iter().map(Some).collect();
    let mut merger =
        Merger { model, lineage, rules, leaving, arriving, is_fixed, is_kept, removed: Vec::new() };
    order.iter().for_each(|&point| merger.bypass(point, 1));
    for &point in order.iter().rev() {
        merger.inline(point);
        merger.unite(point);
        merger.bypass(point, MAX_FAN);
    }
    let Merger { rules, removed, .. } = merger;
    model.rules = rules.into_iter().flatten().collect();
    removed.into_iter().for_each(|point| model[point].label = None);
}

impl Merger<'_> {
    fn rule(&self, number: usize) -> &Rule {
        self.rules[number].as_ref().expect("the lists were just cleared of rules that are gone")
    }

    fn leaving(&mut self, point: Point) -> Vec<usize> {
        self.leaving[point.index()].retain(|&rule| self.rules[rule].is_some());
        self.leaving[point.index()].clone()
    }

    fn arriving(&mut self, point: Point) -> Vec<usize> {
        self.arriving[point.index()].retain(|&rule| self.rules[rule].is_some());
        self.arriving[point.index()].clone()
    }

    fn replace(&mut self, old: impl IntoIterator<Item = usize>, new: Vec<Rule>) {
        old.into_iter().for_each(|rule| self.rules[rule] = None);
        for rule in new.into_iter().filter(|rule| !rule.guard.contains(&Expr::Truth(false))) {
            self.leaving[rule.from.index()].push(self.rules.len());
            rule.to
                .next()
                .into_iter()
                .for_each(|next| self.arriving[next.index()].push(self.rules.len()));
            self.rules.push(Some(rule));
        }
    }

    /// Joins each step to `point` with each rule from it, if at most `fan` rules come of that.
    fn bypass(&mut self, point: Point, fan: usize) {
        if self.is_fixed[point.index()] {
            return;
        }
        let (ins, outs) = (self.arriving(point), self.leaving(point));
        let is_light = |&rule: &usize| {
            self.rule(rule).size() <= MAX_COPIED_SIZE && self.rule(rule).to.entry().is_none()
        };
        let is_worthwhile = match (&ins[..], &outs[..]) {
            ([_], [_]) => true,
            ([copied], many) | (many, [copied]) => {
                (1..=fan).contains(&many.len()) && is_light(copied)
            }
            _ => false,
        };
        let is_step = |&rule: &usize| {
            self.rule(rule).to == Target::Step(point) && self.rule(rule).from != point
        };
        if !is_worthwhile || !ins.iter().all(is_step) {
            return;
        }
        let pairs = ins
            .iter()
            .cartesian_product(&outs)
            .map(|(&first, &second)| (self.rule(first), self.rule(second)));
        let composed = pairs.map(|(first, second)| {
            Some((compose(self.model, first, second)?, Join::Then(first.origin, second.origin)))
        });
        let Some(composed) = composed.collect::<Option<Vec<_>>>() else { return };
        let composed = composed
            .into_iter()
            .map(|(rule, join)| Rule { origin: self.lineage.join(join), ..rule })
            .collect();
        self.replace(ins.into_iter().chain(outs), composed);
        self.removed.push(point);
    }

    /// Makes one rule of those from `point` that differ only in their guards, and drops any that
    /// stay there and change nothing.
    fn unite(&mut self, point: Point) {
        let leaving = self.leaving(point);
        let is_plain = |rule: &Rule| {
            rule.to.entry().is_none()
                && !rule.is_primed()
                && rule.assigns.iter().all(|it| it.expr().is_some())
        };
        let key = |&rule: &usize| (self.rule(rule).to, self.rule(rule).assigns.clone());
        let plain = leaving.into_iter().filter(|&rule| is_plain(self.rule(rule)));
        let groups = plain.map(|rule| (key(&rule), rule)).sorted().chunk_by(|(key, _)| key.clone());
        let groups = groups
            .into_iter()
            .map(|(key, group)| (key, group.map(|it| it.1).collect_vec()))
            .collect_vec();
        for ((to, assigns), group) in groups {
            if to == Target::Step(point) && assigns.is_empty() {
                self.replace(group, Vec::new());
            } else if group.len() > 1
                && group.iter().map(|&rule| self.rule(rule).size()).sum::<usize>() <= MAX_SIZE
            {
                let mut united = self.rule(group[0]).clone();
                for &other in &group[1..] {
                    united.guard = either(self.model, &united.guard, &self.rule(other).guard);
                    united.origin =
                        self.lineage.join(Join::Either(united.origin, self.rule(other).origin));
                }
                self.replace(group, vec![united]);
            }
        }
    }

    fn inline(&mut self, point: Point) {
        for number in self.leaving(point) {
            let call = self.rule(number).clone();
            let Target::Call { entry, resume } = call.to else { continue };
            if self.is_kept[entry.index()] || self.leaving[entry.index()].len() > 4 * MAX_FAN {
                continue;
            }
            let (body, after) = (self.leaving(entry), self.leaving(resume));
            let is_private = !self.is_fixed[resume.index()] && self.arriving(resume) == [number];
            let copy = after.iter().copied().find(|&rule| self.model.reads_result(self.rule(rule)));
            if body.is_empty()
                || body.len() > 4
                || copy.is_some() && !(is_private && after.len() == 1)
            {
                continue;
            }
            let steps = body
                .iter()
                .map(|&rule| self.inlined(&call, self.rule(rule), copy.map(|it| self.rule(it))));
            let Some(mut steps) = steps.collect::<Option<Vec<_>>>() else { continue };
            for (step, &rule) in steps.iter_mut().zip(&body) {
                let rest = [Some(rule), copy]
                    .into_iter()
                    .flatten()
                    .map(|it| self.rule(it).origin)
                    .collect_vec();
                step.origin = rest
                    .into_iter()
                    .fold(call.origin, |all, next| self.lineage.join(Join::Then(all, next)));
            }
            self.replace([number].into_iter().chain(copy), steps);
            self.removed.extend(copy.map(|_| resume));
        }
    }

    /// One step for `call`, the return `body`, and the rule that reads its result.
    fn inlined(&self, call: &Rule, body: &Rule, copy: Option<&Rule>) -> Option<Rule> {
        let model = self.model;
        let mut is_closed = true;
        let mut check = |var, _| {
            is_closed &= model.is_global(var) || call.write_to(var, Time::Callee).is_some()
        };
        body.exprs().for_each(|expr| expr.reads(&mut check));
        let is_simple = body.to == Target::Return
            && model.keeps_frame(call)
            && !(call.is_primed() || body.is_primed() || model.reads_result(call))
            && body.size() <= MAX_COPIED_SIZE
            && call.assigns.iter().all(|assign| assign.time == Time::Callee)
            && body
                .assigns
                .iter()
                .all(|assign| model[assign.var].is_result && assign.expr().is_some())
            && copy.is_none_or(|copy| {
                copy.to.entry().is_none() && model.keeps_frame(copy) && !copy.is_primed()
            });
        (is_closed && is_simple).then_some(())?;
        let mut returned = body.clone();
        substitute(model, &mut returned, &call.assigns.iter().collect_vec())?;
        let skip = Rule {
            to: Target::Step(call.to.next()?),
            guard: Vec::new(),
            assigns: Vec::new(),
            ..call.clone()
        };
        let mut step = Rule { from: call.from, ..copy.unwrap_or(&skip).clone() };
        substitute(model, &mut step, &returned.assigns.iter().collect_vec())?;
        for rule in [&returned, call] {
            let blocking = rule
                .assigns
                .iter()
                .flat_map(|assign| Simplifier::plain(model).blocking(rule, assign));
            step.guard.splice(0..0, rule.guard.iter().cloned().chain(blocking));
        }
        (!model.reads_result(&step) && Simplifier::plain(model).rule(&mut step)).then_some(step)
    }
}
