//! Walks back from a goal, through the additions that the search remembered, one state at a time.

use crate::diagrams::{Bdd, Level, Outcome};
use crate::layout::Version::{self, Callee, Current, Entry, Next};
use crate::relation::{Case, Space};
use crate::search::{Cause, Role, Search};
use remopla::{
    MAX_TRACE_STEPS, MAX_TRACE_VALUES, Move, Run, Target, Valuation, Value, Var, Witness,
};
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// A value for every level.
type State = Vec<bool>;

struct Walker<'a> {
    search: &'a Search<'a>,
    space: Space<'a>,
    witness: Witness,
    /// The run for each member of a summary that has been needed.
    runs: FxHashMap<(usize, Vec<bool>), usize>,
    /// Those that are still to be walked: the run, the summary and the member.
    unwalked: Vec<(usize, usize, State)>,
    moves: usize,
    /// The cells of all valuations so far.
    values: Cell<usize>,
}

/// A witness for the states in the set `found`, unless it is too long.
pub fn extract(search: &Search, found: usize) -> Outcome<Option<Witness>> {
    let (space, runs) = (search.space, FxHashMap::default());
    let mut walker = Walker {
        search,
        space,
        witness: Witness::default(),
        runs,
        unwalked: Vec::new(),
        moves: 0,
        values: 0.into(),
    };
    let (mut set, mut state) = (found, some_member(&search.sets[found].additions[0].0));
    let (mut callee, mut popped) = (None, None);
    // First the frames that have not returned, from the goal back to the start.
    loop {
        let run = walker.new_run();
        let (cause, at_entry) = walker.walk(run, set, state, callee)?;
        walker.witness.runs[run].moves.extend(popped.take());
        let (model, context) = (space.model, search.sets[set].context);
        callee = Some(run).filter(|_| context >= model.start.len());
        walker.witness.roots.extend(callee.is_none().then_some(run));
        (set, state) = match cause {
            Some(&Cause::Call { waiting }) => {
                let interface = &search.interfaces[context];
                let passed = copies(&at_entry, Current, Callee, &interface.parameters);
                let known = passed.chain(copies(&at_entry, Current, Current, &interface.touched));
                (waiting, walker.earliest_in(waiting, &space.diagrams.assignment(known)?)?)
            }
            Some(&Cause::Rule { source, rule, ref case }) => {
                popped = Some(walker.use_of(rule, &at_entry, None));
                (source, walker.before(source, rule, case, &at_entry)?)
            }
            _ => {
                walker.witness.globals = walker.valuation(&model.globals, &at_entry);
                break;
            }
        };
    }
    walker.witness.roots.reverse();
    while let Some((run, summary, member)) = walker.unwalked.pop() {
        walker.walk(run, summary, member, None)?;
    }
    Ok(walker.has_room().then_some(walker.witness))
}

fn some_member(states: &Bdd) -> State {
    states.pick().expect("every state that was added has a cause")
}

/// The values that `bits` have in one version, as values for another.
fn copies<'a>(
    state: &'a [bool],
    from: Version,
    to: Version,
    bits: &'a [Level],
) -> impl Iterator<Item = (Level, bool)> + 'a {
    from.pairs(to, bits).map(|(from, to)| (to, state[from as usize]))
}

impl<'a> Walker<'a> {
    fn new_run(&mut self) -> usize {
        self.witness.runs.push(Run::default());
        self.witness.runs.len() - 1
    }

    fn valuation(&self, vars: &[Var], state: &[bool]) -> Valuation {
        vars.iter().map(|&var| (var, self.value(var, state))).collect()
    }

    fn value(&self, var: Var, state: &[bool]) -> Vec<u64> {
        self.values.update(|values| values + self.space.model[var].count());
        self.space.layout.value(self.space.model, var, state)
    }

    fn has_room(&self) -> bool {
        self.moves <= MAX_TRACE_STEPS && self.values.get() <= MAX_TRACE_VALUES
    }

    /// Why `state` was first added to `set`.
    fn cause(&self, set: usize, state: &[bool]) -> &'a Cause {
        let additions = &self.search.sets[set].additions;
        &additions[additions.partition_point(|(all, _)| !all.holds(state))].1
    }

    /// The first state added to `set` that is also in `wanted`.
    fn earliest_in(&self, set: usize, wanted: &Bdd) -> Outcome<State> {
        let additions = &self.search.sets[set].additions;
        let (mut low, mut high) = (0, additions.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            if additions[middle].0.and(wanted)?.is_empty() {
                low = middle + 1
            } else {
                high = middle
            }
        }
        Ok(some_member(&additions[low].0.and(wanted)?))
    }

    /// Fills in `run`, back from `state` to the frame's start. Gives how the frame came to be on
    /// top, and its state then. If `set` is of waiting states, `callee` is the run that they call.
    fn walk(
        &mut self,
        run: usize,
        mut set: usize,
        mut state: State,
        mut callee: Option<usize>,
    ) -> Outcome<(Option<&'a Cause>, State)> {
        let (model, sets) = (self.space.model, &self.search.sets);
        let mut moves = Vec::new();
        let context = sets[set].context;
        while self.has_room() {
            self.space.diagrams.step()?;
            match *self.cause(set, &state) {
                Cause::Rule { source, rule, ref case } if sets[source].context == context => {
                    if sets[set].role == Role::Summary {
                        state = self.at_return(context, &state);
                    }
                    moves.push(self.use_of(rule, &state, callee.take()));
                    (set, state) = (source, self.before(source, rule, case, &state)?);
                    self.moves += 1;
                }
                Cause::Return { waiting, summary } => {
                    state = self.before_return(waiting, summary, &state)?;
                    (set, callee) = (waiting.0, Some(self.run_for(summary.0, &state)));
                }
                ref cause => {
                    moves.reverse();
                    let locals = self
                        .valuation(model.locals(self.search.contexts.all[context].entry), &state);
                    self.witness.runs[run] = Run { locals, moves };
                    return Ok((Some(cause), state));
                }
            }
        }
        Ok((None, state))
    }

    fn use_of(&self, rule: usize, after: &[bool], callee: Option<usize>) -> Move {
        let model = self.space.model;
        let rule = &model.rules[rule];
        let choices = rule.assigns.iter().filter_map(|assign| match assign.value {
            Value::Any(choice) => Some((choice, self.value(assign.var, after))),
            Value::Is(_) => None,
        });
        let locals = self.valuation(model.new_locals(rule), after);
        Move { origin: rule.origin, choices: choices.collect(), locals, callee }
    }

    /// A state of `source` from which `case` leads to `after`.
    fn before(&self, source: usize, rule: usize, case: &Case, after: &[bool]) -> Outcome<State> {
        let (Space { model, layout, diagrams }, search) = (self.space, self.search);
        let to = model.rules[rule].to;
        let locals = to.next().map_or(&[][..], |next| model.locals(next));
        let bits = layout.all_bits(model.globals.iter().chain(locals).copied());
        let (written, mut kept): (Vec<_>, Vec<_>) =
            bits.iter().partition(|bit| case.written.contains(bit));
        kept.retain(|bit| !case.dropped.contains(bit));
        let remembered = &search.interfaces[search.sets[source].context].remembered;
        let passed = match to {
            Target::Call { entry, .. } => {
                &search.interfaces[search.contexts.by_entry[&entry]].parameters[..]
            }
            _ => &[],
        };
        let known = copies(after, Current, Next, &written)
            .chain(copies(after, Current, Current, &kept))
            .chain(copies(after, Entry, Entry, remembered))
            .chain(copies(after, Callee, Callee, passed));
        let wanted =
            case.parts.iter().try_fold(diagrams.assignment(known)?, |all, part| all.and(part))?;
        self.earliest_in(source, &wanted)
    }

    /// A member of a summary, as the state that its return left.
    fn at_return(&self, context: usize, member: &[bool]) -> State {
        let interface = &self.search.interfaces[context];
        let mut state = member.to_vec();
        for (level, value) in copies(member, Current, Entry, &interface.modified)
            .chain(copies(member, Next, Current, &interface.modified))
            .chain(copies(member, Callee, Entry, &interface.parameters))
        {
            state[level as usize] = value;
        }
        state
    }

    /// A waiting state that is also a member of the summary, and resumes as `after`.
    fn before_return(
        &self,
        waiting: (usize, usize),
        summary: (usize, usize),
        after: &[bool],
    ) -> Outcome<State> {
        let (Space { model, layout, diagrams }, search) = (self.space, self.search);
        let Role::Waiting { callee, resume } = search.sets[waiting.0].role else {
            unreachable!("only waiting states resume")
        };
        let modified = search.contexts.all[callee].modified(model);
        let kept = layout.all_bits(model.scope(resume).filter(|var| !modified.contains(var)));
        let known = copies(after, Current, Next, &search.interfaces[callee].modified)
            .chain(copies(after, Current, Current, &kept))
            .chain(copies(
                after,
                Entry,
                Entry,
                &search.interfaces[search.sets[waiting.0].context].remembered,
            ));
        let [waiting, summary] =
            [waiting, summary].map(|(set, count)| &search.sets[set].additions[count - 1].0);
        Ok(some_member(&diagrams.assignment(known)?.and(waiting)?.and(summary)?))
    }

    fn run_for(&mut self, summary: usize, member: &[bool]) -> usize {
        let interface = &self.search.interfaces[self.search.sets[summary].context];
        let levels = Current.levels(&interface.touched);
        let levels = levels
            .chain(Callee.levels(&interface.parameters))
            .chain(Next.levels(&interface.modified));
        let key = (summary, levels.map(|level| member[level as usize]).collect());
        self.runs.get(&key).copied().unwrap_or_else(|| {
            let run = self.new_run();
            self.runs.insert(key, run);
            self.unwalked.push((run, summary, member.to_vec()));
            run
        })
    }
}
