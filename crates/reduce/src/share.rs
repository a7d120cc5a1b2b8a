//! Lets variables of one scope share a variable if they are never live together.

use crate::graph::Graph;
use crate::liveness::Liveness;

use crate::simplify::Simplifier;
use itertools::Itertools;
use remopla::{Expr, Kind, Lineage, Model, Time, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// A variable written while more than this many are live is not shared, which bounds the time.
const MAX_LIVE: usize = 64;

/// What keeps a variable apart from others.
#[derive(Clone, Default)]
struct Ties {
    conflicts: FxHashSet<Var>,
    /// Those that it is copied to or from. Sharing with one saves the copy.
    copies: Vec<Var>,
    is_alone: bool,
    /// Whether it may hold a value that no assignment stored, so that it cannot be widened.
    is_rigid: bool,
    /// Whether the value that it starts with may be read.
    is_arbitrary: bool,
}

fn ties(model: &Model) -> Vec<Ties> {
    let graph = Graph::new(model);
    let liveness = Liveness::new(model, &graph, None);
    let all = model.variables.iter().zip(liveness.arbitrary());
    let all = all.map(|(variable, is_arbitrary)| Ties {
        is_alone: variable.is_result,
        is_rigid: is_arbitrary,
        is_arbitrary,
        ..Ties::default()
    });
    let mut ties = all.collect_vec();
    for rule in &model.rules {
        for conjunct in &rule.guard {
            conjunct.reads(&mut |var, time| ties[var.index()].is_alone |= time != Time::Old);
        }
        let (after, reads_result) = (liveness.after(rule), model.reads_result(rule));
        for assign in &rule.assigns {
            let (var, frame) = (assign.var, model[assign.var].frame);
            let live = match (rule.to.entry().filter(|_| assign.time == Time::Callee), frame) {
                (Some(entry), _) => &liveness.at(entry).locals,
                (None, Some(_)) => &after.locals,
                (None, None) => &after.globals,
            };
            let mut others = live.keys(MAX_LIVE + 1);
            let own = &mut ties[var.index()];
            own.is_rigid |= assign.expr().is_none() || reads_result;
            own.is_alone |= others.len() > MAX_LIVE || rule.assigns.len() > MAX_LIVE;
            if own.is_alone {
                continue;
            }
            if let Some(&Expr::Read(source, _, None)) =
                assign.expr().filter(|_| assign.index.is_none())
                && (assign.time, model[source].frame) == (Time::New, frame)
            {
                others.retain(|&other| other != source);
                ties[var.index()].copies.push(source);
                ties[source.index()].copies.push(var);
            }
            others.extend(rule.assigns.iter().filter(|it| it.time == assign.time).map(|it| it.var));
            for other in others.into_iter().filter(|&other| other != var) {
                ties[var.index()].conflicts.insert(other);
                ties[other.index()].conflicts.insert(var);
            }
        }
    }
    ties
}

/// For each variable, the one that will hold its value.
fn holders(model: &Model, ties: &[Ties]) -> Vec<Var> {
    let mut holders = (0..ties.len() as u32).map(Var).collect_vec();
    let (mut has_arbitrary, mut is_holder) = (vec![false; ties.len()], vec![false; ties.len()]);
    let mut by_shape: FxHashMap<_, Vec<Var>> = FxHashMap::default();
    let shape = |var: Var| (model[var].frame, model[var].kind == Kind::Bool, model[var].cells);
    let vars = model.declared().filter(|var| !ties[var.index()].is_alone);
    for var in vars.sorted_by_key(|&var| std::cmp::Reverse(model[var].width())) {
        let own = &ties[var.index()];
        let taken: FxHashSet<_> =
            own.conflicts.iter().map(|other| holders[other.index()]).collect();
        let fits = |holder: &Var| {
            is_holder[holder.index()]
                && shape(*holder) == shape(var)
                && !taken.contains(holder)
                && !(own.is_arbitrary && has_arbitrary[holder.index()])
                && !(own.is_rigid && model[*holder].width() != model[var].width())
        };
        let alike = by_shape.entry(shape(var)).or_default();
        let preferred = own.copies.iter().map(|other| holders[other.index()]);
        let holder =
            preferred.chain(alike.iter().copied().take(2 * MAX_LIVE)).find(fits).unwrap_or(var);
        alike.extend((holder == var).then_some(var));
        (holders[var.index()], is_holder[holder.index()]) = (holder, true);
        has_arbitrary[holder.index()] |= own.is_arbitrary;
    }
    holders
}

pub fn run(model: &mut Model, lineage: &mut Lineage) {
    let holders = holders(model, &ties(model));
    let holder = |var: Var| holders[var.index()];
    let mut rules = std::mem::take(&mut model.rules);
    rules.retain_mut(|rule| {
        let mut is_changed = false;
        // A value that did not fit must still block in a wider variable.
        let widened =
            rule.assigns.iter().filter(|it| model[holder(it.var)].width() != model[it.var].width());
        let conditions = widened
            .flat_map(|assign| Simplifier::plain(model).blocking(rule, assign))
            .collect_vec();
        rule.guard.extend(conditions);
        let mut rename = |var: &mut Var| is_changed |= std::mem::replace(var, holder(*var)) != *var;
        rule.assigns.iter_mut().for_each(|assign| rename(&mut assign.var));
        for expr in rule.exprs_mut() {
            expr.rewrite(&mut |part| {
                if let Expr::Read(var, ..) = part {
                    rename(var);
                }
            });
        }
        !is_changed || Simplifier::plain(model).rule(rule)
    });
    model.rules = rules;
    model.retain_variables(|var| holder(var) == var);
    lineage.holders.iter_mut().for_each(|var| *var = holder(*var));
}
