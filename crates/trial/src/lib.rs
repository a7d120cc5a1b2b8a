//! Tests that cover every combination of a specification's rules.
//!
//! Each rule is first tested alone, on operands that meet their contracts and no more. Then come
//! the statements whose derivations cover the rules t-wise, shortest first. A test applies its
//! derivation's rules whether or not cheaper ones exist, and runs their code on the emulator, one
//! rule at a time, against the interpreter.

mod allocate;
mod choose;
mod derivation;
mod draw;
mod failure;
mod grow;
mod local;
mod operand;
mod plan;
mod pool;
mod production;
mod real;
mod report;
mod run;
mod sample;
mod shrink;
mod solve;
mod statements;
mod stored;
mod tally;
mod tuples;
mod values;
mod variant;

pub use failure::{Cover, CoveredNode, Failure, Tile, blamed};
pub use grammar::TooLarge;
pub use grow::Growth;
pub use real::{RealRuns, Tools};
pub use report::{Pair, Report, RuleReport, not_run};
pub use sample::Sample;
pub use statements::Statements;
pub use stored::Stored;
pub use variant::{Baseline, Catch, Variant};

use grammar::HOLE;
use production::Productions;
use rayon::prelude::*;
use spec::Spec;
use std::time::Instant;
use tally::Tally;

/// How many times each production is run alone.
const RUNS_ALONE: usize = 256;
/// How many times each statement is run, with new values and registers.
const RUNS_TOGETHER: usize = 4;

/// What to test.
#[derive(Clone, Debug)]
pub struct Options {
    /// The most rules in a statement.
    pub length: usize,
    /// Whether to cover paths and siblings, at any length, in place of the steps of each length.
    pub local: bool,
    /// How many rules a tuple has.
    pub strength: usize,
    /// Decides the statements, their values and their registers.
    pub seed: u64,
    /// When to stop.
    pub deadline: Option<Instant>,
    /// The indices of the rules whose tests to run; all, if there are none.
    pub rules: Vec<usize>,
    /// Which share of the tests to run, from 0, and of how many.
    pub shard: (usize, usize),
    /// The most statements to run. They are then those that cover the most weight.
    pub max: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            length: 6,
            local: false,
            strength: 2,
            seed: 0,
            deadline: None,
            rules: Vec::new(),
            shard: (0, 1),
            max: None,
        }
    }
}

impl Options {
    /// Whether the tests of the rule with this index are to be run.
    fn wants(&self, rule: usize) -> bool {
        self.rules.is_empty() || self.rules.contains(&rule)
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// The chosen tests, ready to run.
pub struct Tests<'a> {
    productions: Productions<'a>,
    options: &'a Options,
    /// Derivations, in preorder. Those of a production alone come first, with holes for operands.
    derivations: Vec<Vec<usize>>,
    alone: usize,
    choice: grammar::Choice,
    /// The indices of the derivations to run, in order.
    selected: Vec<usize>,
}

impl<'a> Tests<'a> {
    /// Chooses the tests of `spec`.
    pub fn choose(spec: &'a Spec, options: &'a Options) -> Result<Tests<'a>, TooLarge> {
        let productions = Productions::new(spec);
        // Half the time is kept for running what was chosen.
        let half = |end: Instant| end - end.saturating_duration_since(Instant::now()) / 2;
        let mut choice = productions.choose(options, options.deadline.map(half))?;
        let mut derivations: Vec<_> = productions.alone(0..productions.all.len()).collect();
        let alone = derivations.len();
        derivations.append(&mut choice.derivations);
        let tests =
            Tests { productions, options, derivations, alone, choice, selected: Vec::new() };
        Ok(Tests { selected: tests.select(), ..tests })
    }

    fn select(&self) -> Vec<usize> {
        let &Options { shard: (share, shares), max, .. } = self.options;
        let wanted =
            |index: &usize| self.derivations[*index].iter().any(|&step| self.is_wanted(step));
        let mut statements: Vec<_> = (self.alone..self.derivations.len()).filter(wanted).collect();
        if max.is_some() || self.productions.spec.has_weights() {
            statements = self.weightiest_first(&statements);
            statements.truncate(max.unwrap_or(usize::MAX));
        }
        (0..self.alone).filter(wanted).chain(statements).skip(share).step_by(shares).collect()
    }

    fn is_wanted(&self, step: usize) -> bool {
        step != HOLE && self.options.wants(self.productions.all[step].rule)
    }

    /// How many derivations [`Tests::run`] will run.
    pub fn derivation_count(&self) -> usize {
        self.selected.len()
    }

    /// What they were chosen by.
    pub fn options(&self) -> &Options {
        self.options
    }

    /// Whether the derivation at this place, among [`Tests::derivation_count`], is of one rule alone.
    pub fn is_alone(&self, position: usize) -> bool {
        self.selected[position] < self.alone
    }

    /// The statements chosen, as numbers to hash. Only a deadline makes them differ between shares.
    pub fn chosen(&self) -> &[Vec<usize>] {
        &self.derivations[self.alone..]
    }

    /// Runs the tests, in parallel. `done` is called as each derivation is finished.
    pub fn run(&self, done: &(dyn Fn() + Sync)) -> Report {
        let each = |mut tally: Tally, index: usize| {
            self.run_derivation(index, &mut tally);
            done();
            tally
        };
        let empty = || Tally::new(self.productions.spec.rules.len());
        self.report(
            self.selected
                .par_iter()
                .copied()
                .with_max_len(64)
                .fold(empty, each)
                .reduce(empty, Tally::merged),
        )
    }

    fn run_derivation(&self, index: usize, tally: &mut Tally) {
        if self.options.is_late() {
            return tally.late.push(index);
        }
        let (productions, derivation) = (&self.productions, &self.derivations[index]);
        let runs = productions.runs(derivation, self.options.seed, index < self.alone);
        let before = tally.runs;
        runs.for_each(|(test, outcome)| {
            tally.record(productions, (index, derivation), outcome, test)
        });
        if tally.runs > before { tally.ran.push(index) } else { tally.without_values.push(index) }
    }
}
