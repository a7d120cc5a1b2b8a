//! Phase III: removes assignments that nothing reads, and then the variables that nothing names.
//! Whatever could block in such an assignment stays, as a condition.

use crate::graph::Graph;
use crate::liveness::{Harmless, Liveness};
use crate::pins::is_enum_range;
use itertools::Itertools;
use remopla::{Model, Time};

pub fn run(model: &mut Model, harmless: &Harmless) {
    let graph = Graph::new(model);
    let liveness = Liveness::new(model, &graph, Some(harmless));
    let replacements = (0..model.rules.len()).map(|rule| liveness.replacements(rule)).collect_vec();
    let mut is_named = vec![false; model.variables.len()];
    for (rule, replacements) in model.rules.iter_mut().zip(replacements) {
        for (assign, replacement) in std::mem::take(&mut rule.assigns).into_iter().zip(replacements)
        {
            let Some(conditions) = replacement else {
                rule.assigns.push(assign);
                continue;
            };
            if assign.time == Time::New && assign.expr().is_none() {
                rule.guard.retain(|conjunct| !is_enum_range(conjunct, assign.var));
            }
            for condition in conditions {
                rule.guard.extend((!rule.guard.contains(&condition)).then_some(condition));
            }
        }
        rule.assigns.iter().for_each(|assign| is_named[assign.var.index()] = true);
        rule.exprs().for_each(|expr| expr.reads(&mut |var, _| is_named[var.index()] = true));
    }
    model.retain_variables(|var| is_named[var.index()]);
}
