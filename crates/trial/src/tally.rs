//! Counting runs, in a way that does not depend on how they were shared among threads.

use crate::plan::Test;
use crate::production::Productions;
use crate::run::Outcome;

#[derive(Clone, Default)]
pub(crate) struct RuleTally {
    /// The runs that used the rule.
    pub tests: u64,
    /// The failed runs blamed on it.
    pub failures: u64,
    /// The first of those.
    pub first: Option<Box<Test>>,
}

/// Derivations are named by their indices.
#[derive(Default)]
pub(crate) struct Tally {
    pub rules: Vec<RuleTally>,
    pub runs: u64,
    pub ran: Vec<usize>,
    pub without_values: Vec<usize>,
    /// Those that the deadline cut off.
    pub late: Vec<usize>,
    /// Each failed run's derivation, with the rule to blame.
    pub blamed: Vec<(usize, usize)>,
}

impl Tally {
    pub fn new(rules: usize) -> Tally {
        Tally { rules: vec![RuleTally::default(); rules], ..Tally::default() }
    }

    pub fn record(
        &mut self,
        productions: &Productions,
        (index, derivation): (usize, &[usize]),
        outcome: Outcome,
        test: Test,
    ) {
        match outcome {
            Outcome::Void => return,
            Outcome::Passed => {}
            Outcome::Failed(culprit, ..) => {
                let culprit = productions.all[culprit].rule;
                self.blamed.push((index, culprit));
                let tally = &mut self.rules[culprit];
                tally.failures += 1;
                tally.first.get_or_insert_with(|| Box::new(test));
            }
        }
        self.runs += 1;
        productions.rules(derivation).into_iter().for_each(|rule| self.rules[rule].tests += 1);
    }

    /// This tally followed by a `later` one.
    pub fn merged(mut self, later: Tally) -> Tally {
        for (own, other) in self.rules.iter_mut().zip(later.rules) {
            *own = RuleTally {
                tests: own.tests + other.tests,
                failures: own.failures + other.failures,
                first: own.first.take().or(other.first),
            };
        }
        self.runs += later.runs;
        self.ran.extend(later.ran);
        self.without_values.extend(later.without_values);
        self.late.extend(later.late);
        self.blamed.extend(later.blamed);
        self
    }
}
