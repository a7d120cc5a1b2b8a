//! Forward analyses. They are interprocedural, and do not tell one call of a module from another.

use crate::agenda::Agenda;
use crate::graph::Graph;
use remopla::{Model, Point, Rule, Target, Var};

/// After this many visits a point is given no facts at all, which bounds the time.
const MAX_VISITS: u32 = 60;

/// What is known of the states at a point. The default knows nothing.
pub trait Analysis {
    type State: Clone + Default;

    /// Unless the rule cannot run: the state after it, and that of the frame which it pushes.
    fn apply(&self, rule: &Rule, before: &Self::State) -> Option<(Self::State, Self::State)>;

    /// The state after a call that changes no globals but `modified`, if those are given.
    fn resume(
        &self,
        waiting: &Self::State,
        exit: &Self::State,
        modified: Option<&[Var]>,
    ) -> Self::State;

    /// What holds of both, unless that is `old`. `laps` counts the visits, if `new` closes a loop.
    fn join(&self, old: &Self::State, new: &Self::State, laps: u32) -> Option<Self::State>;

    /// Drops what is of no use at `point`.
    fn trim(&self, state: Self::State, _point: Point) -> Self::State {
        state
    }
}

struct Solver<'a, A: Analysis> {
    analysis: &'a A,
    /// Those of the points, then those after each region's returns.
    states: Vec<Option<A::State>>,
    visits: Vec<u32>,
    ranks: Vec<u32>,
    agenda: Agenda,
}

/// For each point that may be reached, what holds there.
pub fn solve<A: Analysis>(model: &Model, graph: &Graph, analysis: &A) -> Vec<Option<A::State>> {
    let points = model.points.len();
    let last_return = |returns: &Vec<usize>| {
        returns.iter().map(|&rule| graph.ranks[model.rules[rule].from.index()]).max().unwrap_or(0)
    };
    let ranks = graph.ranks.iter().copied().chain(graph.returns.iter().map(last_return)).collect();
    let (states, visits) = (vec![None; 2 * points], vec![0; 2 * points]);
    let mut solver = Solver { analysis, states, visits, ranks, agenda: Agenda::default() };
    let (modified, mut waiting) = (graph.modified(model), vec![None; model.rules.len()]);
    solver.arrive(model.start[0].index(), model.start[0].index(), A::State::default());
    while let Some(node) = solver.agenda.take() {
        solver.visits[node] += 1;
        let state = solver.states[node].clone().unwrap_or_default();
        let mut calls = Vec::new();
        if let Some(region) = node.checked_sub(points) {
            calls.clone_from(&graph.callers[region]);
            for below in graph.uncovered(model, region) {
                solver.arrive(
                    node,
                    below.index(),
                    analysis.resume(&A::State::default(), &state, None),
                );
            }
        }
        for &number in graph.leaving.get(node).into_iter().flatten() {
            let rule = &model.rules[number];
            let Some((after, pushed)) = analysis.apply(rule, &state) else { continue };
            match rule.to {
                Target::Step(next) => solver.arrive(node, next.index(), after),
                Target::Return => solver.arrive(node, points + graph.region(rule.from), after),
                Target::Call { entry, .. } => {
                    solver.arrive(node, entry.index(), pushed);
                    waiting[number] = Some(after);
                    calls.push(number);
                }
            }
        }
        for call in calls {
            if let Target::Call { entry, resume } = model.rules[call].to
                && let (Some(waiting), Some(exit)) =
                    (&waiting[call], &solver.states[points + graph.region(entry)])
            {
                let state =
                    analysis.resume(waiting, exit, modified[graph.region(entry)].as_deref());
                solver.arrive(node, resume.index(), state);
            }
        }
    }
    solver.states.truncate(points);
    solver.states
}

impl<A: Analysis> Solver<'_, A> {
    fn arrive(&mut self, from: usize, node: usize, mut state: A::State) {
        if self.visits[node] >= MAX_VISITS {
            state = A::State::default();
        } else if node < self.states.len() / 2 {
            state = self.analysis.trim(state, Point(node as u32));
        }
        let closes_loop = (self.ranks[from], from) >= (self.ranks[node], node);
        let changed = match &self.states[node] {
            Some(old) => {
                self.analysis.join(old, &state, if closes_loop { self.visits[node] } else { 0 })
            }
            None => Some(state),
        };
        if changed.is_some() {
            self.states[node] = changed;
            self.agenda.add(self.ranks[node], node);
        }
    }
}
