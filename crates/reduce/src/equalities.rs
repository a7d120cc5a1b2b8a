//! Phase I: which scalars are equal, to each other or to a constant, at each point.

use crate::flow::Analysis;
use crate::liveness::Liveness;
use crate::range::Range;
use crate::simplify::Simplifier;
use remopla::{Expr, Kind, Model, Op, Point, Rule, Time, Var};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most variables of which something is known at one point. The oldest facts go first.
const MAX_FACTS: usize = 128;

/// A value. Variables with the same one are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id {
    Truth(bool),
    Number(u64),
    Unknown(u32),
}

/// Variables and their values, the longest held first.
#[derive(Clone, Default, PartialEq)]
pub struct Facts(Rc<Vec<(Var, Id)>>);

fn constant(model: &Model, var: Var, value: u64) -> Id {
    if model[var].kind == Kind::Bool { Id::Truth(value == 1) } else { Id::Number(value) }
}

fn id_of(facts: &[(Var, Id)], var: Var) -> Option<Id> {
    facts.iter().find(|(known, _)| *known == var).map(|&(_, id)| id)
}

fn value_of(facts: &[(Var, Id)], var: Var) -> Option<Range> {
    match id_of(facts, var)? {
        Id::Truth(value) => Some(Range::only(value.into())),
        Id::Number(value) => Some(Range::only(value.into())),
        Id::Unknown(_) => None,
    }
}

impl Facts {
    /// Drops unknown values that only one variable has, and numbers the others in order.
    fn new(mut facts: Vec<(Var, Id)>) -> Facts {
        let mut holders: FxHashMap<u32, (usize, Option<u32>)> = FxHashMap::default();
        for (_, id) in &facts {
            if let Id::Unknown(id) = id {
                holders.entry(*id).or_default().0 += 1;
            }
        }
        let mut numbers = 0..;
        facts.retain_mut(|(_, id)| {
            let Id::Unknown(id) = id else { return true };
            let (count, number) = holders.entry(*id).or_default();
            if *count > 1 && number.is_none() {
                *number = numbers.next();
            }
            number.inspect(|number| *id = *number).is_some()
        });
        Facts(Rc::new(facts))
    }

    pub fn exact(model: &Model, classes: Vec<pushdown::Class>) -> Facts {
        let facts = (0..).zip(classes).flat_map(|(number, class)| {
            let id =
                class.value.map_or(Id::Unknown(number), |it| constant(model, class.vars[0], it));
            let is_nameable = move |var: &Var| class.value.is_some() || !model[*var].is_result;
            class.vars.into_iter().filter(is_nameable).map(move |var| (var, id))
        });
        Facts::new(facts.collect())
    }

    /// The constant that `var` is.
    pub fn value(&self, var: Var) -> Option<Range> {
        value_of(&self.0, var)
    }

    /// The variables equal to `var`, itself among them, the longest held first.
    pub fn equals(&self, var: Var) -> Vec<Var> {
        match id_of(&self.0, var) {
            Some(id) => {
                self.0.iter().filter(|(_, other)| *other == id).map(|&(var, _)| var).collect()
            }
            None => vec![var],
        }
    }
}

/// Facts that are being changed.
struct Draft {
    facts: Vec<(Var, Id)>,
    unused: u32,
}

impl Draft {
    fn of(facts: &Facts) -> Draft {
        Draft { facts: facts.0.to_vec(), unused: u32::MAX }
    }

    fn unknown(&mut self) -> Id {
        self.unused -= 1;
        Id::Unknown(self.unused)
    }

    /// The value of a constant or a scalar.
    fn id(&mut self, model: &Model, expr: &Expr) -> Option<Id> {
        match *expr {
            Expr::Truth(value) => Some(Id::Truth(value)),
            Expr::Number(value) => u64::try_from(value).ok().map(Id::Number),
            Expr::Read(var, Time::Old, None) if !model[var].is_result => id_of(&self.facts, var)
                .or_else(|| {
                    let id = self.unknown();
                    self.facts.push((var, id));
                    Some(id)
                }),
            _ => None,
        }
    }

    fn assume(&mut self, model: &Model, conjunct: &Expr) {
        let ids = match conjunct {
            Expr::Binary(Op::Equal | Op::Iff, left, right) => {
                [self.id(model, left), self.id(model, right)]
            }
            Expr::Not(operand) => [self.id(model, operand), Some(Id::Truth(false))],
            other => [self.id(model, other), Some(Id::Truth(true))],
        };
        if let [Some(old @ Id::Unknown(_)), Some(new)] | [Some(new), Some(old @ Id::Unknown(_))] =
            ids
        {
            self.facts.iter_mut().filter(|(_, id)| *id == old).for_each(|(_, id)| *id = new);
        }
    }
}

pub struct Equalities<'a> {
    pub model: &'a Model,
    pub liveness: &'a Liveness<'a>,
}

impl Analysis for Equalities<'_> {
    type State = Facts;

    fn apply(&self, rule: &Rule, before: &Facts) -> Option<(Facts, Facts)> {
        let (model, mut draft) = (self.model, Draft::of(before));
        for conjunct in &rule.guard {
            match Simplifier::new(model, &|var| before.value(var)).truth(conjunct) {
                Expr::Truth(false) => return None,
                conjunct => draft.assume(model, &conjunct),
            }
        }
        let (mut written, mut computed) = (Vec::new(), FxHashMap::default());
        for assign in
            rule.assigns.iter().filter(|assign| model[assign.var].cells.is_none()).take(MAX_FACTS)
        {
            let Some(mut value) = assign.expr().cloned() else { continue };
            // With each variable standing for its first equal, equal values look alike.
            value.rewrite(&mut |part| {
                if let Expr::Read(var, _, None) = part {
                    let id = id_of(&draft.facts, *var).filter(|id| matches!(id, Id::Unknown(_)));
                    *var = draft
                        .facts
                        .iter()
                        .find(|(_, other)| Some(*other) == id)
                        .map_or(*var, |it| it.0);
                }
            });
            let (value, range) =
                Simplifier::new(model, &|var| value_of(&draft.facts, var)).value(&value);
            range.meet(Range::of(&model[assign.var]))?;
            let id = draft.id(model, &value);
            let id =
                id.unwrap_or_else(|| *computed.entry(value).or_insert_with(|| draft.unknown()));
            if !model[assign.var].is_result || !matches!(id, Id::Unknown(_)) {
                written.push((assign.time, (assign.var, id)));
            }
        }

        let mut after = draft.facts;
        after.retain(|&(var, _)| {
            model.is_framed(rule, var) && rule.write_to(var, Time::New).is_none()
        });
        let at =
            |wanted| written.iter().filter(move |(time, _)| *time == wanted).map(|&(_, fact)| fact);
        after.extend(at(Time::New));
        let globals = after.iter().copied().filter(|&(var, _)| model.is_global(var));
        let pushed = rule.to.entry().map(|_| Facts::new(globals.chain(at(Time::Callee)).collect()));
        Some((Facts::new(after), pushed.unwrap_or_default()))
    }

    fn resume(&self, waiting: &Facts, exit: &Facts, modified: Option<&[Var]>) -> Facts {
        let is_modified =
            |var| self.model.is_global(var) && modified.is_none_or(|it| it.contains(&var));
        let mut draft = Draft::of(waiting);
        draft.facts.retain(|&(var, _)| !is_modified(var));
        let mut ids = FxHashMap::default();
        for &(var, id) in
            exit.0.iter().filter(|(var, id)| !is_modified(*var) && matches!(id, Id::Unknown(_)))
        {
            ids.extend(draft.id(self.model, &Expr::old(var)).map(|own| (id, own)));
        }
        for &(var, id) in exit.0.iter().filter(|(var, _)| is_modified(*var)) {
            let id = match id {
                Id::Unknown(_) => *ids.entry(id).or_insert_with(|| draft.unknown()),
                constant => constant,
            };
            draft.facts.push((var, id));
        }
        Facts::new(draft.facts)
    }

    fn join(&self, old: &Facts, new: &Facts, _: u32) -> Option<Facts> {
        if old == new {
            return None;
        }
        let (theirs, mut pairs): (FxHashMap<_, _>, _) =
            (new.0.iter().copied().collect(), FxHashMap::default());
        let joined = old.0.iter().filter_map(|&(var, own)| {
            let (theirs, count) = (*theirs.get(&var)?, pairs.len() as u32);
            if own == theirs && !matches!(own, Id::Unknown(_)) {
                return Some((var, own));
            }
            (!self.model[var].is_result)
                .then(|| (var, Id::Unknown(*pairs.entry((own, theirs)).or_insert(count))))
        });
        Some(Facts::new(joined.collect())).filter(|joined| joined != old)
    }

    fn trim(&self, state: Facts, point: Point) -> Facts {
        let is_live = |var| self.liveness.at(point).get(var).is_some();
        let wanted: Vec<_> =
            state.0.iter().filter(|(var, _)| is_live(*var)).map(|&(_, id)| id).collect();
        // A dead variable may stand in for a live one. One that is constant so far may not stay so.
        let is_useful = |(_, id): &(Var, Id)| wanted.contains(id);
        let mut facts: Vec<_> = state.0.iter().copied().filter(is_useful).collect();
        facts.drain(..facts.len().saturating_sub(MAX_FACTS));
        if facts.len() == state.0.len() { state } else { Facts::new(facts) }
    }
}
