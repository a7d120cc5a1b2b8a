//! Derivations: productions in preorder, with a hole for each operand that is simply given.

use crate::production::{Productions, mixed};
use grammar::HOLE;
use smallvec::SmallVec;
use std::ops::Range;

/// Whether every operand of its first step is given.
pub(crate) fn is_alone(derivation: &[usize]) -> bool {
    derivation[1..].iter().all(|&step| step == HOLE)
}

impl Productions<'_> {
    /// The production with this index, and a hole for each operand.
    pub fn with_holes(&self, index: usize) -> Vec<usize> {
        let holes = self.all[index].instance.operands.iter().map(|_| HOLE);
        std::iter::once(index).chain(holes).collect()
    }

    /// That, for each of these productions that can be tested.
    pub fn alone(&self, among: Range<usize>) -> impl Iterator<Item = Vec<usize>> {
        let is_testable = |&index: &usize| {
            let production = &self.all[index];
            self.spec.rules[production.rule].is_judged() && production.unsupported.is_none()
        };
        among.filter(is_testable).map(|index| self.with_holes(index))
    }

    /// The index of each rule that it uses, once, the root's first.
    pub fn rules(&self, derivation: &[usize]) -> SmallVec<[usize; 6]> {
        let mut rules = SmallVec::new();
        for &step in derivation.iter().filter(|&&step| step != HOLE) {
            if !rules.contains(&self.all[step].rule) {
                rules.push(self.all[step].rule);
            }
        }
        rules
    }

    /// The derivation of each operand of the derivation's first step.
    pub fn operands<'d>(&self, derivation: &'d [usize]) -> SmallVec<[&'d [usize]; 4]> {
        let arity =
            |step: usize| if step == HOLE { 0 } else { self.all[step].instance.operands.len() };
        let mut rest = &derivation[1..];
        let next = |_| {
            let (mut open, mut length) = (1, 0);
            while open > 0 {
                open = open + arity(rest[length]) - 1;
                length += 1;
            }
            rest.split_off(..length).unwrap_or_default()
        };
        (0..arity(derivation[0])).map(next).collect()
    }

    /// A seed that depends only on what it is for, so that neither threads, filters nor other rules
    /// change a test.
    pub fn seed_for(&self, seed: u64, derivation: &[usize], attempt: usize) -> u64 {
        let keys = derivation.iter().map(|&step| self.all.get(step).map_or(0, |it| it.key));
        mixed(seed, keys.chain([attempt as u64]))
    }
}
