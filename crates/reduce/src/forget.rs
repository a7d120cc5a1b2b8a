//! Sets a variable to `undef` where it dies, so that states which differ only in it are one.

use crate::graph::Graph;
use crate::liveness::Liveness;
use itertools::Itertools;
use remopla::{Assign, Model, Rule, Time, Var};

/// The most globals, and the most locals, forgotten by one rule.
const MAX_FORGOTTEN: usize = 32;

pub fn run(model: &mut Model) {
    let graph = Graph::new(model);
    let liveness = Liveness::new(model, &graph, None);
    let dying = |rule: &Rule| -> Vec<Var> {
        let goes_on = rule.points().skip(1).any(|point| !graph.leaving[point.index()].is_empty());
        // A `return`, an `x = f()` and a primed condition have no room for more assignments.
        if !goes_on || rule.is_primed() || model.reads_result(rule) {
            return Vec::new();
        }
        let (before, after) = (liveness.at(rule.from), liveness.after(rule));
        let mut vars = before.globals.keys_not_in(&after.globals, MAX_FORGOTTEN);
        if model.keeps_frame(rule) {
            vars.extend(before.locals.keys_not_in(&after.locals, MAX_FORGOTTEN));
        }
        vars.retain(|&var| !model[var].is_result && rule.write_to(var, Time::New).is_none());
        vars
    };
    let forgotten = model.rules.iter().map(dying).collect_vec();
    for (rule, vars) in model.rules.iter_mut().zip(forgotten) {
        rule.assigns.extend(vars.into_iter().map(Assign::any));
    }
}
