//! Which variables may be read before they are next written.

use crate::agenda::Agenda;
use crate::graph::Graph;
use crate::map::{Map, Scoped};
use crate::pins::Pins;
use crate::simplify::Simplifier;
use remopla::{Assign, Expr, Model, Point, Rule, Target, Time, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// After this many changes all variables are taken to be live at a point, which bounds the time.
const MAX_CHANGES: u32 = 60;

pub type Live = Scoped<()>;
/// Assignments that are known never to block, by rule and place in it.
pub type Harmless = FxHashSet<(usize, usize)>;

pub struct Liveness<'a> {
    model: &'a Model,
    graph: &'a Graph,
    /// At the points, then after each region's returns.
    live: Vec<Live>,
    /// If given, an assignment that is not needed reads only what decides whether it blocks.
    harmless: Option<&'a Harmless>,
}

impl<'a> Liveness<'a> {
    pub fn new(model: &'a Model, graph: &'a Graph, harmless: Option<&'a Harmless>) -> Self {
        let points = model.points.len();
        let mut liveness =
            Liveness { model, graph, live: vec![Live::default(); 2 * points], harmless };
        let (mut agenda, mut changes) = (Agenda::default(), vec![0; 2 * points]);
        let mut everything = FxHashMap::default();
        let schedule = |agenda: &mut Agenda, rule: usize| {
            agenda.add(!graph.ranks[model.rules[rule].from.index()], rule);
        };
        (0..model.rules.len()).for_each(|rule| schedule(&mut agenda, rule));
        let resumed_from = graph.resumed_from(model);
        // For each node, the rules that have looked at it since it last grew.
        let mut readers = vec![Vec::new(); 2 * points];
        while let Some(number) = agenda.take() {
            let rule = &model.rules[number];
            rule.points().skip(1).for_each(|point| readers[point.index()].push(number));
            if rule.to == Target::Return {
                readers[points + graph.region(rule.from)].push(number);
            }
            let mut grown = vec![(rule.from.index(), liveness.before(number))];
            while let Some((node, mut more)) = grown.pop() {
                let live = &mut liveness.live[node];
                if changes[node] == MAX_CHANGES {
                    let mut all = |frame: Option<remopla::Frame>| {
                        let vars = frame.map_or(&model.globals, |frame| &model[frame].locals);
                        everything.entry(frame).or_insert_with(|| set_of(vars)).clone()
                    };
                    more.globals = all(None);
                    more.locals =
                        model.points.get(node).map(|at| all(Some(at.frame))).unwrap_or_default();
                }
                let joined = Live {
                    globals: live.globals.union(&more.globals),
                    locals: live.locals.union(&more.locals),
                };
                if joined.is(live) {
                    continue;
                }
                *live = joined;
                // A point's many rules each add their part, which is no sign of slow progress.
                changes[node] += u32::from(
                    graph.leaving.get(node).is_none_or(|rules| rules.len() < 8)
                        && changes[node] <= MAX_CHANGES,
                );
                readers[node].drain(..).for_each(|rule| schedule(&mut agenda, rule));
                let regions = resumed_from.get(node).into_iter().flatten();
                grown.extend(regions.map(|region| (points + region, live.without_locals())));
            }
        }
        liveness
    }

    pub fn at(&self, point: Point) -> &Live {
        &self.live[point.index()]
    }

    /// The globals, and the locals of the moved frame, that are live just after `rule`.
    pub fn after(&self, rule: &Rule) -> Live {
        match rule.to {
            Target::Step(next) => self.at(next).clone(),
            Target::Call { entry, resume } => Live {
                globals: self.at(entry).globals.clone(),
                locals: self.at(resume).locals.clone(),
            },
            Target::Return => {
                self.live[self.model.points.len() + self.graph.region(rule.from)].clone()
            }
        }
    }

    /// Whether what `assign` stores may be read.
    fn is_read(&self, rule: &Rule, assign: &Assign) -> bool {
        match rule.to.entry().filter(|_| assign.time == Time::Callee) {
            Some(entry) => self.at(entry).get(assign.var).is_some(),
            None => self.after(rule).get(assign.var).is_some(),
        }
    }

    /// For each assignment of a rule that can go, the conditions that must take its place.
    pub fn replacements(&self, number: usize) -> Vec<Option<Vec<Expr>>> {
        let rule = &self.model.rules[number];
        let Some(harmless) = self.harmless else { return vec![None; rule.assigns.len()] };
        let pins = Pins::new(self.model, rule);
        let replacement = |(position, assign)| {
            if self.is_read(rule, assign) {
                return None;
            }
            let blocking = match harmless.contains(&(number, position)) {
                true => Vec::new(),
                false => Simplifier::plain(self.model).blocking(rule, assign),
            };
            (!pins.has(assign, &blocking)).then_some(blocking)
        };
        rule.assigns.iter().enumerate().map(replacement).collect()
    }

    fn before(&self, number: usize) -> Live {
        let (model, rule) = (self.model, &self.model.rules[number]);
        let keeps_frame = model.keeps_frame(rule);
        let mut live =
            if keeps_frame { self.after(rule) } else { self.after(rule).without_locals() };
        for assign in rule.assigns.iter().filter(|it| it.time == Time::New && it.index.is_none()) {
            live.set(model, assign.var, None);
        }
        let mut read = |var: Var, time| {
            // The new value of a cell that is not written is its old one.
            let is_kept = || {
                model.is_framed(rule, var)
                    && rule.write_to(var, time).is_none_or(|it| it.index.is_some())
            };
            if time == Time::Old || time == Time::New && is_kept() {
                live.set(model, var, Some(()));
            }
        };
        rule.guard.iter().for_each(|conjunct| conjunct.reads(&mut read));
        for (assign, replacement) in rule.assigns.iter().zip(self.replacements(number)) {
            match replacement {
                Some(conditions) => conditions.iter().for_each(|it| it.reads(&mut read)),
                None => assign.exprs().for_each(|it| it.reads(&mut read)),
            }
        }
        live
    }

    /// For each variable, whether it may be read while it has the arbitrary value that it starts
    /// with, or a guard speaks of its new value.
    pub fn arbitrary(&self) -> Vec<bool> {
        let model = self.model;
        let mut vars = self.at(model.start[0]).globals.keys(usize::MAX);
        vars.extend(model.start.iter().flat_map(|&start| self.at(start).locals.keys(usize::MAX)));
        let mut seen = FxHashSet::default();
        for rule in &model.rules {
            for (point, time) in
                [(model.moves_to(rule), Time::New), (rule.to.entry(), Time::Callee)]
            {
                let given = rule.assigns.iter().filter(|it| it.time == time).map(|it| it.var);
                let given: Vec<_> = given.collect();
                if let Some(point) = point.filter(|&point| seen.insert((point, given.clone()))) {
                    vars.extend(self.at(point).locals.keys_not_in(&set_of(&given), usize::MAX));
                }
            }
            for conjunct in &rule.guard {
                conjunct.reads(&mut |var, time| vars.extend((time != Time::Old).then_some(var)));
            }
        }
        let mut is_arbitrary = vec![false; model.variables.len()];
        vars.into_iter().for_each(|var| is_arbitrary[var.index()] = true);
        is_arbitrary
    }
}

fn set_of(vars: &[Var]) -> Map<()> {
    let mut set = Map::default();
    vars.iter().for_each(|&var| set.set(var, Some(())));
    set
}
