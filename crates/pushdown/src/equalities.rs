//! The equalities that hold in every reachable state of a point.

use crate::diagrams::{Bdd, Outcome};
use crate::layout::Version;
use crate::relation::Space;
use crate::search::{Role, Search};
use itertools::Itertools;
use remopla::{Kind, Var};

/// Scalars of one kind that always have the same value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// The variables.
    pub vars: Vec<Var>,
    /// Their value, if it is always the same.
    pub value: Option<u64>,
}

pub fn of_every_point(search: &Search) -> Outcome<Vec<Option<Vec<Class>>>> {
    let Space { model, diagrams, .. } = search.space;
    let mut reached = vec![Vec::new(); model.points.len()];
    for set in search.sets.iter().filter(|set| !set.all.is_empty()) {
        if let Role::At(point) = set.role {
            reached[point.index()].push(&set.all);
        }
    }
    let classes = |(id, sets): (u32, Vec<&Bdd>)| {
        diagrams.step()?;
        let scalars = model.scope(remopla::Point(id)).filter(|&var| model[var].cells.is_none());
        (!sets.is_empty()).then(|| classes(search.space, &sets, scalars.collect())).transpose()
    };
    (0..).zip(reached).map(classes).collect()
}

/// Guesses the classes from one state, and splits them by each state that refutes one.
fn classes(space: Space, sets: &[&Bdd], scalars: Vec<Var>) -> Outcome<Vec<Class>> {
    let Space { model, layout, .. } = space;
    let split = |vars: Vec<Var>, state: &[bool], is_constant: &dyn Fn(u64) -> bool| {
        let key = |&var: &Var| (model[var].kind == Kind::Bool, layout.value(model, var, state)[0]);
        let groups = vars.into_iter().sorted_by_key(key).chunk_by(key);
        let class = |((_, value), vars)| Class {
            vars: Vec::from_iter(vars),
            value: is_constant(value).then_some(value),
        };
        groups
            .into_iter()
            .map(class)
            .filter(|it| it.value.is_some() || it.vars.len() > 1)
            .collect_vec()
    };
    let mut guesses = split(scalars, &sets[0].pick().unwrap_or_default(), &|_| true);
    let mut proved = Vec::new();
    while let Some(class) = guesses.pop() {
        match refutation(space, sets, &class)? {
            Some(state) => guesses.extend(split(class.vars, &state, &|it| class.value == Some(it))),
            None => proved.push(class),
        }
    }
    Ok(proved)
}

fn refutation(space: Space, sets: &[&Bdd], class: &Class) -> Outcome<Option<Vec<bool>>> {
    let Space { model, layout, diagrams } = space;
    let bit = |var, at: u32| match layout.bits(var).get(at as usize) {
        Some(&bit) => diagrams.level(Version::Current.of(bit)),
        None => diagrams.constant(false),
    };
    let width = class.vars.iter().map(|&var| model[var].width()).max().unwrap_or(0);
    for ((&var, at), states) in
        class.vars.iter().cartesian_product(0..width).cartesian_product(sets)
    {
        let wanted =
            class.value.map_or(bit(class.vars[0], at), |it| diagrams.constant(it >> at & 1 == 1));
        if let Some(state) = states.and(&bit(var, at).xor(&wanted)?)?.pick() {
            return Ok(Some(state));
        }
    }
    Ok(None)
}
