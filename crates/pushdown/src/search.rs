//! The saturation itself.

use crate::Exhausted;
use crate::contexts::Contexts;
use crate::diagrams::{Bdd, Diagrams, Level, Outcome, Renaming};
use crate::layout::{Layout, Version};
use crate::relation::{Case, Relation, Space};
use remopla::{Model, Point, Target};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::rc::Rc;

/// The live nodes, and the additions, past which a history is dropped if it may be.
const MAX_SMALL_HISTORY: usize = 1 << 21;

/// Finishing a loop first hands its states on in one batch. But one that never ends must not keep
/// the search from what follows it, so each sweep over the points turns back only so often.
const MAX_TURNS_BACK: u32 = 200;

/// Whether every addition to a set is remembered, as a witness needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    WhileSmall,
    Kept,
    Dropped,
}

/// What the members of a set are. Each but a summary has the entry values of its context too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// States at a point.
    At(Point),
    /// States just after a call's push, with the arguments at the callee's levels.
    Waiting { callee: usize, resume: Point },
    /// Globals and arguments before a call, and the modified globals after it as next values.
    Summary,
}

/// Why states were added to a set.
pub enum Cause {
    Start,
    Rule {
        source: usize,
        rule: usize,
        case: Rc<Case>,
    },
    Call {
        waiting: usize,
    },
    /// Each set is named with the number of additions that it had.
    Return {
        waiting: (usize, usize),
        summary: (usize, usize),
    },
}

pub struct Set {
    pub context: usize,
    pub role: Role,
    pub all: Bdd,
    /// The members whose consequences have not been drawn.
    fresh: Bdd,
    /// The others, and how many additions brought them.
    settled: (Bdd, usize),
    /// The whole set after each addition.
    pub additions: Vec<(Bdd, Cause)>,
}

/// How states pass into and out of the frames of one context.
pub struct Interface {
    /// The bits whose entry values are remembered: modified globals, and parameters.
    pub remembered: Vec<Level>,
    pub parameters: Vec<Level>,
    pub touched: Vec<Level>,
    pub modified: Vec<Level>,
    /// All that a callee does not need of a waiting state.
    private: Bdd,
    arrive: Renaming,
    unchanged: Bdd,
    summarise: [Renaming; 2],
    /// What a waiting state and a summary must agree on, and then lose.
    joined: Bdd,
    resume: Renaming,
}

pub struct Search<'a> {
    pub space: Space<'a>,
    pub contexts: Contexts,
    pub history: History,
    pub sets: Vec<Set>,
    pub interfaces: Vec<Interface>,
    numbers: FxHashMap<(usize, Role), usize>,
    /// For each context, the sets that wait for it.
    callers: Vec<Vec<usize>>,
    relations: Vec<Option<Relation<'a>>>,
    /// The sets with fresh members, each after its rank.
    agenda: BTreeSet<(u32, usize)>,
    summary_ranks: Vec<u32>,
    goals: FxHashSet<Point>,
    found: Option<usize>,
    additions: usize,
}

impl<'a> Search<'a> {
    /// With `forgets`, a callee's states say nothing of the globals that it does not touch.
    pub fn new(
        model: &'a Model,
        layout: &'a Layout,
        diagrams: &'a Diagrams<'a>,
        history: History,
        forgets: bool,
    ) -> Outcome<Self> {
        let (space, contexts) = (Space { model, layout, diagrams }, Contexts::new(model));
        let count = contexts.all.len();
        let mut search = Search {
            space,
            contexts,
            history,
            sets: Vec::new(),
            interfaces: Vec::new(),
            numbers: FxHashMap::default(),
            callers: vec![Vec::new(); count],
            relations: model.rules.iter().map(|_| None).collect(),
            agenda: BTreeSet::new(),
            summary_ranks: vec![0; count],
            goals: FxHashSet::default(),
            found: None,
            additions: 0,
        };
        let everything = diagrams.cube(0..layout.levels as Level)?;
        for context in 0..count {
            diagrams.step()?;
            search.interfaces.push(search.interface(context, forgets, &everything)?);
        }
        Ok(search)
    }

    fn interface(&self, number: usize, forgets: bool, everything: &Bdd) -> Outcome<Interface> {
        use Version::{Callee, Current, Entry, Next};
        let (Space { model, layout, diagrams }, context) = (self.space, &self.contexts.all[number]);
        let is_summarised = context.can_return && number >= model.start.len();
        let written = if is_summarised { context.modified(model) } else { Vec::new() };
        let inputs = layout.all_bits(written.iter().copied().filter(|&var| !model[var].is_result));
        let (modified, parameters) =
            (layout.all_bits(written), layout.all_bits(context.parameters.clone()));
        let touched = layout.all_bits(match forgets {
            true => context.touched(model),
            false => model.globals.iter().copied().filter(|&var| !model[var].is_result).collect(),
        });
        let remembered =
            if is_summarised { [&inputs[..], &parameters].concat() } else { Vec::new() };
        let needed = diagrams.cube(Current.levels(&touched).chain(Callee.levels(&parameters)))?;
        Ok(Interface {
            private: everything.exists(&needed)?,
            arrive: diagrams.renaming(Callee.pairs(Current, &parameters))?,
            unchanged: diagrams.agreement(Entry.pairs(Current, &remembered))?,
            summarise: [
                diagrams.renaming(Current.pairs(Next, &modified))?,
                diagrams.renaming(
                    Entry.pairs(Current, &inputs).chain(Entry.pairs(Callee, &parameters)),
                )?,
            ],
            joined: diagrams.cube(Current.levels(&modified).chain(Callee.levels(&parameters)))?,
            resume: diagrams.renaming(Next.pairs(Current, &modified))?,
            remembered,
            parameters,
            touched,
            modified,
        })
    }

    /// Grows the sets until one at a goal has a member, and gives that set.
    pub fn run(&mut self, goals: &[Point]) -> Outcome<Option<usize>> {
        let Space { model, diagrams, .. } = self.space;
        self.goals.extend(goals);
        self.add(0, Role::At(model.start[0]), diagrams.constant(true), Cause::Start)?;
        let (mut last, mut turns) = ((0, 0), 0);
        while let Some(&first) = self.agenda.first().filter(|_| self.found.is_none()) {
            let goes_back = first <= last && turns < MAX_TURNS_BACK;
            let onward = self.agenda.range((last.0, last.1 + 1)..).next().filter(|_| !goes_back);
            turns = if goes_back { turns + 1 } else { onward.map_or(0, |_| turns) };
            last = *onward.unwrap_or(&first);
            self.agenda.remove(&last);
            self.mind_memory(diagrams.step()?)?;
            self.advance(last.1)?;
        }
        Ok(self.found)
    }

    fn mind_memory(&mut self, live: Option<usize>) -> Outcome<()> {
        let has_room = self.space.diagrams.has_room_for(self.additions * size_of::<(Bdd, Cause)>());
        let is_large = live.unwrap_or(0).max(self.additions) > MAX_SMALL_HISTORY;
        match self.history {
            History::WhileSmall if is_large || !has_room => {
                self.history = History::Dropped;
                self.sets.iter_mut().for_each(|set| set.additions = Vec::new());
            }
            History::Kept if !has_room => return Err(Exhausted::Memory),
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, context: usize, role: Role) -> usize {
        *self.numbers.entry((context, role)).or_insert_with(|| {
            if let Role::Waiting { callee, .. } = role {
                self.callers[callee].push(self.sets.len());
            }
            let none = || self.space.diagrams.constant(false);
            let additions = Vec::new();
            self.sets.push(Set {
                context,
                role,
                all: none(),
                fresh: none(),
                settled: (none(), 0),
                additions,
            });
            self.sets.len() - 1
        })
    }

    fn add(&mut self, context: usize, role: Role, states: Bdd, cause: Cause) -> Outcome<usize> {
        let number = self.set(context, role);
        let set = &mut self.sets[number];
        let new = states.without(&set.all)?;
        if new.is_empty() {
            return Ok(number);
        }
        (set.all, set.fresh) = (set.all.or(&new)?, set.fresh.or(&new)?);
        if self.history != History::Dropped {
            set.additions.push((set.all.clone(), cause));
            self.additions += 1;
        }
        match role {
            Role::At(point) => {
                self.found = self.found.or(self.goals.contains(&point).then_some(number));
                self.agenda.insert((self.contexts.ranks[point.index()], number));
            }
            Role::Summary => drop(self.agenda.insert((self.summary_ranks[context], number))),
            Role::Waiting { .. } => self.advance(number)?,
        }
        Ok(number)
    }

    /// Draws the consequences of a set's fresh members.
    fn advance(&mut self, number: usize) -> Outcome<()> {
        let set = &mut self.sets[number];
        let fresh = std::mem::replace(&mut set.fresh, self.space.diagrams.constant(false));
        set.settled = (set.all.clone(), set.additions.len());
        let context = set.context;
        match set.role {
            Role::At(point) => {
                for rule in self.contexts.leaving[point.index()].clone() {
                    self.apply(number, rule, &fresh)?;
                }
            }
            Role::Waiting { callee, .. } => {
                let interface = &self.interfaces[callee];
                let inputs = interface.arrive.apply(&fresh.exists(&interface.private)?)?;
                let (entry, states) =
                    (self.contexts.all[callee].entry, inputs.and(&interface.unchanged)?);
                self.add(callee, Role::At(entry), states, Cause::Call { waiting: number })?;
                let summary = self.set(callee, Role::Summary);
                self.resume((number, fresh), (summary, self.sets[summary].settled.0.clone()))?;
            }
            Role::Summary => {
                for waiting in self.callers[context].clone() {
                    self.resume(
                        (waiting, self.sets[waiting].settled.0.clone()),
                        (number, fresh.clone()),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn resume(&mut self, waiting: (usize, Bdd), summary: (usize, Bdd)) -> Outcome<()> {
        let Set { context, role: Role::Waiting { callee, resume }, .. } = self.sets[waiting.0]
        else {
            unreachable!("only waiting states resume")
        };
        let interface = &self.interfaces[callee];
        let states =
            interface.resume.apply(&waiting.1.and_exists(&summary.1, &interface.joined)?)?;
        let [waiting, summary] = [waiting.0, summary.0].map(|set| (set, self.sets[set].settled.1));
        self.add(context, Role::At(resume), states, Cause::Return { waiting, summary }).map(drop)
    }

    fn apply(&mut self, source: usize, number: usize, states: &Bdd) -> Outcome<()> {
        let model = self.space.model;
        let (rule, context) = (&model.rules[number], self.sets[source].context);
        let is_root = context < model.start.len();
        let (context, role) = match rule.to {
            Target::Step(next) => (context, Role::At(next)),
            Target::Call { entry, resume } => {
                (context, Role::Waiting { callee: self.contexts.by_entry[&entry], resume })
            }
            Target::Return if !is_root => (context, Role::Summary),
            Target::Return => match model.start.get(context + 1) {
                Some(&below) => (context + 1, Role::At(below)),
                None => return Ok(()),
            },
        };
        let relation = match &mut self.relations[number] {
            Some(relation) => relation,
            none => none.insert(Relation::new(
                self.space,
                rule,
                self.contexts.is_resumed[rule.from.index()],
            )?),
        };
        for (case, mut image) in relation.images(states)? {
            if role == Role::Summary {
                let [outputs, inputs] = &self.interfaces[context].summarise;
                image = inputs.apply(&outputs.apply(&image)?)?;
                let rank = &mut self.summary_ranks[context];
                *rank = self.contexts.ranks[rule.from.index()].max(*rank);
            }
            self.add(context, role, image, Cause::Rule { source, rule: number, case })?;
        }
        Ok(())
    }
}
