//! Statements for the local criterion: paths of nested rules, and sibling rules.

use crate::Tests;
use grammar::local::{self, Fate, Reading, Shape};
use grammar::{Choice, Grammar, TooLarge, Validity};

/// How many rules a statement may grow by to cover more than the tuple that it is built for.
const ROOM: u64 = 3;
/// How many statements are tried for a path.
const TRIES: usize = 16;

struct Judge<'a>(&'a dyn Fn(&[usize]) -> Validity);

impl local::Judge for Judge<'_> {
    fn read(&self, derivation: &[usize]) -> Reading {
        if self.0(derivation) == Validity::Valid { Reading::AsMeant } else { Reading::Refused }
    }

    fn rules_out(&self, subtree: &[usize]) -> bool {
        self.0(subtree) == Validity::Invalid
    }
}

/// The derivations with their counts, and the tuples, whose productions are renamed by `own`.
pub(crate) fn choose(
    grammar: &Grammar,
    own: &[usize],
    &grammar::Options { strength, seed, deadline, .. }: &grammar::Options,
    judge: &dyn Fn(&[usize]) -> Validity,
) -> Result<(Choice, Option<local::Choice>), TooLarge> {
    let options =
        local::Options { strength, siblings: true, room: ROOM, tries: TRIES, seed, deadline };
    let mut chosen = local::choose(grammar, &Shape::plain(grammar), &options, &Judge(judge))?;
    chosen.tuples.iter_mut().flat_map(|it| &mut it.productions).for_each(|it| *it = own[*it]);
    let choice = Choice {
        derivations: std::mem::take(&mut chosen.derivations),
        covered: chosen.count(Fate::Covered),
        impossible: chosen.count(Fate::Impossible),
        undecided: chosen.count(Fate::Undecided),
    };
    Ok((choice, Some(chosen)))
}

impl Tests<'_> {
    /// The tuples of a statement that have a wanted rule, with the product of their rules' weights.
    pub(crate) fn local_tuples(&self, index: usize) -> impl Iterator<Item = (u32, f64)> {
        let weight = |&step: &usize| {
            f64::from(self.productions.spec.rules[self.productions.all[step].rule].weight)
        };
        self.local.iter().flat_map(move |choice| {
            choice.holds[index - self.alone].iter().filter_map(move |&tuple| {
                let steps = &choice.tuples[tuple as usize].productions;
                let is_wanted = steps.iter().any(|&step| self.is_wanted(step));
                is_wanted.then(|| (tuple, steps.iter().map(weight).product()))
            })
        })
    }
}
