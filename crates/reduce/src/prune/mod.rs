//! Decides the direction of flow: drops the rules that never run, and the conditions that never
//! fail, such as the tests of null pointers and of indices that translators write.
//!
//! Unlike the other analyses, this one tells calls apart and knows each cell of an array. It runs
//! the model on states that stand for many configurations: a whole stack, and for each cell a
//! constant, or an unknown with bounds on its difference from every other. Where paths meet, states
//! with the same stack and the same constants are joined. If all states are found within a budget
//! that is linear in the model, they cover every reachable configuration. If not, nothing changes.

mod state;
mod step;
mod zone;

use crate::graph::Graph;
use crate::liveness::Liveness;
use itertools::Itertools;
use remopla::{Model, Point};
use rustc_hash::FxHashMap;
use state::{MAX_UNKNOWNS, Shape, State};
use std::collections::BTreeSet;
use std::rc::Rc;
use step::{Budget, Forks, Outcome, Step};

/// The budget of any model, and what each rule adds.
const BUDGET: (usize, usize) = (1 << 20, 200);
/// What running a rule or meeting other paths costs, apart from the size of the state.
const STEP_COST: usize = 30;
/// The deepest stack. Recursion that goes further seldom ends within the budget.
const MAX_DEPTH: usize = 40;
/// The most cells in a state.
const MAX_CELLS: usize = 4096;
/// The most sets of constants that are kept apart for one stack.
const MAX_VARIANTS: usize = 32;
/// How often a state at the head of a loop may grow before it is widened.
const LAPS_IN_FULL: u32 = 2;

pub fn run(model: &mut Model) {
    let Some(records) = explore(model) else { return };
    let mut records = records.into_iter();
    model.rules.retain_mut(|rule| {
        let Record { has_run, refusing } = records.next().unwrap_or_default();
        let mut places = 0..;
        rule.guard
            .retain(|it| places.next().is_some_and(|at| refusing.contains(&at) || it.is_primed()));
        has_run
    });
}

/// What was seen of one rule.
#[derive(Clone, Default)]
struct Record {
    has_run: bool,
    /// The conjuncts of its guard that were the first to fail. Together they refuse what all do.
    refusing: BTreeSet<usize>,
}

/// The states that were joined where paths meet.
struct Variant {
    state: State,
    growths: u32,
}

/// The variants of one stack, by their constants. Those past the limit are filed under none.
type Variants = FxHashMap<Vec<(usize, i128)>, usize>;

struct Explorer<'a> {
    shape: &'a Shape<'a>,
    graph: &'a Graph,
    liveness: &'a Liveness<'a>,
    budget: Budget,
    records: Vec<Record>,
    /// For each point, whether paths may meet there, and whether one may have come round a loop.
    is_meeting: Vec<bool>,
    is_loop_head: Vec<bool>,
    variants: Vec<Variant>,
    by_stack: FxHashMap<Vec<Point>, Variants>,
    /// States that are on their way to a meeting.
    moving: Vec<State>,
    /// The variants that have grown, those of earlier stacks first.
    agenda: BTreeSet<(Vec<u32>, usize)>,
}

/// A record for each rule, unless a limit is exceeded.
fn explore(model: &Model) -> Option<Vec<Record>> {
    let (shape, graph) = (Shape::new(model), Graph::new(model));
    let budget = Budget(BUDGET.0 + BUDGET.1 * model.rules.len());
    (shape.initial_cells() <= MAX_CELLS).then_some(())?;
    let mut is_loop_head = vec![false; model.points.len()];
    let mut is_meeting = graph.arriving.iter().map(|rules| rules.len() > 1).collect_vec();
    for rule in &model.rules {
        let Some(next) = rule.to.next().map(Point::index) else { continue };
        is_loop_head[next] |= graph.ranks[next] <= graph.ranks[rule.from.index()];
        is_meeting[next] |= is_loop_head[next] || rule.to.entry().is_some();
    }
    let mut explorer = Explorer {
        shape: &shape,
        graph: &graph,
        liveness: &Liveness::new(model, &graph, None),
        budget,
        records: vec![Record::default(); model.rules.len()],
        is_meeting,
        is_loop_head,
        variants: Vec::new(),
        by_stack: FxHashMap::default(),
        moving: vec![State::initial(&shape)],
        agenda: BTreeSet::new(),
    };
    while let Some(state) = explorer.next_state() {
        (state.stack.len() <= MAX_DEPTH).then_some(())?;
        for &rule in &graph.leaving[state.top().index()] {
            explorer.follow(rule, &state)?;
        }
    }
    Some(explorer.records)
}

impl Explorer<'_> {
    fn next_state(&mut self) -> Option<State> {
        self.moving.pop().or_else(|| Some(self.variants[self.agenda.pop_first()?.1].state.clone()))
    }

    /// Runs a rule in every way that it can go from `state`, unless a limit is exceeded.
    fn follow(&mut self, number: usize, state: &State) -> Option<()> {
        let Explorer { shape, liveness, .. } = *self;
        let (rule, mut forks) = (&shape.model.rules[number], Forks::default());
        let pushed = rule.points().skip(1).map(|point| shape.frame(point)).sum::<usize>();
        (state.cells.len() + pushed <= MAX_CELLS).then_some(())?;
        loop {
            self.budget.spend(STEP_COST + state.cells.len() + pushed);
            let (budget, state) = (&mut self.budget, state.clone());
            let step =
                Step { shape, liveness, budget, forks: &mut forks, state, bound: Vec::new() };
            match step.run(rule) {
                _ if self.budget.is_spent() => return None,
                Outcome::Refused(conjunct) => drop(self.records[number].refusing.insert(conjunct)),
                Outcome::Blocked => {}
                Outcome::Ran(state) => {
                    self.records[number].has_run = true;
                    self.arrive(state);
                }
            }
            if !forks.advance() {
                return Some(());
            }
        }
    }

    fn arrive(&mut self, mut state: State) {
        let Some(&point) = state.stack.last() else { return };
        let is_meeting = self.is_meeting[point.index()];
        if !is_meeting && state.zone.unknowns() <= MAX_UNKNOWNS + 1 {
            return self.moving.push(state);
        }
        let (model, live) = (self.shape.model, self.liveness.at(point));
        self.budget.spend(STEP_COST + state.cells.len() + state.zone.unknowns().pow(2));
        state.keep_only(self.shape, &model.globals, live);
        state.keep_only(self.shape, model.locals(point), live);
        // This drops the unknowns that no cell has any more.
        let state = state.join(&state);
        if !is_meeting {
            self.moving.push(state);
        } else if let Some(variant) = self.meet(state) {
            // A callee comes just before the point at which its caller resumes.
            let stack = &self.variants[variant].state.stack;
            let mut position =
                stack.iter().map(|it| 2 * self.graph.ranks[it.index()]).collect_vec();
            position[stack.len() - 1] += 1;
            self.agenda.insert((position, variant));
        }
    }

    /// Adds `state` to its variant, and gives that if it has grown.
    fn meet(&mut self, state: State) -> Option<usize> {
        let (variants, count) =
            (self.by_stack.entry(state.stack.clone()).or_default(), self.variants.len());
        let mut constants = state.constants();
        if variants.len() >= MAX_VARIANTS && !variants.contains_key(&constants) {
            constants.clear();
        }
        let number = *variants.entry(constants).or_insert(count);
        let Some(Variant { state: old, growths }) = self.variants.get_mut(number) else {
            self.variants.push(Variant { state, growths: 0 });
            return Some(number);
        };
        let mut joined = old.join(&state);
        (joined != *old).then_some(())?;
        *growths += 1;
        if *growths > LAPS_IN_FULL
            && self.is_loop_head[state.top().index()]
            && joined.cells == old.cells
        {
            self.budget.spend(joined.zone.unknowns().pow(3));
            Rc::make_mut(&mut joined.zone).widen(&old.zone);
        }
        *old = joined;
        Some(number)
    }
}
