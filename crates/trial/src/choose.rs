//! Which statements are tests, and which runs each test has.

use crate::plan::Test;
use crate::production::Productions;
use crate::run::Outcome;
use crate::{Options, RUNS_ALONE, RUNS_TOGETHER, local};
use grammar::{Choice, HOLE, TooLarge, Validity};
use std::time::Instant;

impl Productions<'_> {
    /// Whether chance finds values for `derivation`.
    pub fn is_valid_at_a_glance(&self, derivation: &[usize], seed: u64) -> bool {
        self.draw(derivation, self.seed_for(seed, derivation, 0), None).is_some()
    }

    pub fn validity(&self, derivation: &[usize], seed: u64) -> Validity {
        match self.is_valid_at_a_glance(derivation, seed) {
            true => Validity::Valid,
            false => self.solve(derivation, 0).err().unwrap_or(Validity::Valid),
        }
    }

    /// Statements that hold every tuple, or as many as there is time for before `deadline`.
    pub fn choose(&self, options: &Options, deadline: Option<Instant>) -> Result<Choice, TooLarge> {
        let &Options { length, strength, seed, .. } = options;
        let (grammar, in_grammar) = self.grammar();
        let own = |derivation: &[usize]| -> Vec<usize> {
            let own = |&step: &usize| if step == HOLE { HOLE } else { in_grammar[step] };
            derivation.iter().map(own).collect()
        };
        let glance = |derivation: &[usize]| self.is_valid_at_a_glance(&own(derivation), seed);
        let judge = |derivation: &[usize]| self.validity(&own(derivation), seed);
        let wanted = grammar::Options { length, strength, seed, deadline };
        let mut choice = match options.local {
            true => local::choose(&grammar, &wanted, &judge)?,
            false => grammar::choose_with_holes(&grammar, &wanted, &judge, Some(&glance))?,
        };
        choice.derivations.iter_mut().for_each(|derivation| *derivation = own(derivation));
        Ok(choice)
    }

    /// Runs `derivation` with one set of values after another. No outcome is void.
    pub fn runs(
        &self,
        derivation: &[usize],
        seed: u64,
        is_alone: bool,
    ) -> impl Iterator<Item = (Test, Outcome)> {
        let (runs, mut has_run) = (if is_alone { RUNS_ALONE } else { RUNS_TOGETHER }, false);
        // The last try is the solver's, for a tree that chance does not make defined.
        (0..=runs).filter_map(move |attempt| {
            let seed = self.seed_for(seed, derivation, attempt);
            let test = match attempt == runs {
                true if has_run => None,
                true => self.solve(derivation, seed).ok().flatten(),
                false if !has_run && attempt >= RUNS_TOGETHER * 4 => None,
                false => self.draw(
                    derivation,
                    seed,
                    (is_alone && attempt % 2 == 1).then_some(attempt / 2),
                ),
            }?;
            let outcome = Some(self.run(&test)).filter(|it| !matches!(it, Outcome::Void))?;
            has_run = true;
            Some((test, outcome))
        })
    }
}
