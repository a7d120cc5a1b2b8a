//! Statements for the local criterion: paths of nested rules, and sibling rules.

use crate::production::Productions;
use grammar::local::{self, Fate, Reading, Shape};
use grammar::{Choice, Grammar, TooLarge, Validity};
use itertools::Itertools;
use smallvec::SmallVec;

/// How many rules a statement may grow by to cover more than the tuple that it is built for.
const ROOM: u64 = 3;
/// How many statements are tried for a path.
const TRIES: usize = 16;

struct Judge<'a>(&'a (dyn Fn(&[usize]) -> Validity + Sync));

impl local::Judge for Judge<'_> {
    fn read(&self, derivation: &[usize]) -> Reading {
        if self.0(derivation) == Validity::Valid { Reading::AsMeant } else { Reading::Refused }
    }

    fn rules_out(&self, subtree: &[usize]) -> bool {
        self.0(subtree) == Validity::Invalid
    }
}

/// The derivations with their counts.
pub(crate) fn choose(
    grammar: &Grammar,
    &grammar::Options { strength, seed, deadline, .. }: &grammar::Options,
    judge: &(dyn Fn(&[usize]) -> Validity + Sync),
) -> Result<Choice, TooLarge> {
    let options =
        local::Options { strength, siblings: true, room: ROOM, tries: TRIES, seed, deadline };
    let chosen = local::choose(grammar, &Shape::plain(grammar), &options, &Judge(judge))?;
    Ok(Choice {
        covered: chosen.count(Fate::Covered),
        impossible: chosen.count(Fate::Impossible),
        undecided: chosen.count(Fate::Undecided),
        derivations: chosen.derivations,
    })
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Path,
    Siblings,
}

/// Productions from the top down, each but the first with the operand that it derives.
type Members = SmallVec<[(usize, usize); 3]>;

impl Productions<'_> {
    /// Each path of up to `strength` rules, and each rule with `strength` of its operands' rules.
    pub fn local_tuples(&self, derivation: &[usize], strength: usize) -> Vec<(Kind, Members)> {
        let (mut tuples, mut stack) = (Vec::new(), vec![(derivation, 0, Members::new())]);
        let from = |top: usize, rest: &[_]| [(0, top)].iter().chain(rest).copied().collect();
        while let Some((subtree, position, mut path)) = stack.pop() {
            path.push((position, subtree[0]));
            path.drain(..path.len().saturating_sub(strength));
            let paths = (0..path.len()).map(|top| from(path[top].1, &path[top + 1..]));
            tuples.extend(paths.map(|members| (Kind::Path, members)));

            let operands = self.operands(subtree);
            let size = strength.min(operands.len());
            if size > 1 {
                let sets = operands.iter().map(|it| it[0]).enumerate().combinations(size);
                tuples.extend(sets.map(|set| (Kind::Siblings, from(subtree[0], &set))));
            }
            stack.extend(operands.into_iter().zip(0..).map(|(it, at)| (it, at, path.clone())));
        }
        tuples
    }
}
