//! Drops the rules that no path from the start uses, and those from which no path leads to a goal.

use crate::flow::{self, Analysis};
use crate::graph::Graph;
use remopla::{Model, Rule, Target, Var};

/// Knows nothing, so it finds just where control can go.
struct Control;

impl Analysis for Control {
    type State = ();

    fn apply(&self, _: &Rule, _: &()) -> Option<((), ())> {
        Some(((), ()))
    }

    fn resume(&self, _: &(), _: &(), _: Option<&[Var]>) {}

    fn join(&self, _: &(), _: &(), _: u32) -> Option<()> {
        None
    }
}

pub fn run(model: &mut Model, is_kept: &[bool], has_goals: bool) {
    let reached = flow::solve(model, &Graph::new(model), &Control);
    model.rules.retain(|rule| reached[rule.from.index()].is_some());
    if has_goals {
        let mut is_useful = useful_rules(model, is_kept).into_iter();
        model.rules.retain(|_| is_useful.next() == Some(true));
    }
    let mut is_named = is_kept.to_vec();
    model.named_points().for_each(|point| is_named[point.index()] = true);
    for (point, is_named) in model.points.iter_mut().zip(is_named) {
        point.label.take_if(|_| !is_named);
    }
}

/// For each rule, whether a goal may follow it.
fn useful_rules(model: &Model, is_goal: &[bool]) -> Vec<bool> {
    let graph = Graph::new(model);
    let mut is_useful = vec![false; model.rules.len()];
    let mut is_return_useful = vec![false; model.points.len()];
    // First without leaving the frame by a return, and so into calls. Then after returns, when a
    // call is of use only for the sake of where it resumes.
    let mut is_seen = vec![false; model.points.len()];
    let mut left: Vec<_> = (0..is_goal.len()).filter(|&point| is_goal[point]).collect();
    let mut after_returns = Vec::new();
    for enters_calls in [true, false] {
        while let Some(point) = left.pop() {
            if std::mem::replace(&mut is_seen[point], true) {
                continue;
            }
            let calls = graph.calling[point].iter().filter(|_| enters_calls);
            for &rule in graph.arriving[point].iter().chain(calls) {
                is_useful[rule] = true;
                left.push(model.rules[rule].from.index());
            }
            let callees =
                graph.arriving[point].iter().filter_map(|&rule| model.rules[rule].to.entry());
            let above = model.start.iter().rposition(|start| start.index() == point).unwrap_or(0);
            for region in
                callees.chain(model.start[..above].iter().copied()).map(|it| graph.region(it))
            {
                if !std::mem::replace(&mut is_return_useful[region], true) {
                    let sources =
                        graph.returns[region].iter().map(|&rule| model.rules[rule].from.index());
                    if enters_calls { &mut after_returns } else { &mut left }.extend(sources);
                }
            }
        }
        left.append(&mut after_returns);
    }
    for (rule, is_useful) in model.rules.iter().zip(&mut is_useful) {
        *is_useful |= rule.to == Target::Return && is_return_useful[graph.region(rule.from)];
    }
    is_useful
}
