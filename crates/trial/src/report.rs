//! What the tests showed.

use crate::tally::Tally;
use crate::{Failure, Tests};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Severity};

/// How one rule fared.
#[derive(Clone, Debug, Default)]
pub struct RuleReport {
    /// The runs that used it.
    pub tests: u64,
    /// The failed runs that are blamed on it.
    pub failures: u64,
    /// How many of its `tests` were for real.
    pub real_tests: u64,
    /// How many of its `failures` were.
    pub real_failures: u64,
}

/// What the tests showed.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How each rule fared.
    pub rules: Vec<RuleReport>,
    /// A shrunk failure for each rule to blame, and all that could not be tested.
    pub findings: Vec<Diagnostic>,
    /// How many statements were run, each several times.
    pub statements: u64,
    /// How many runs there were, of statements and of rules alone.
    pub run: u64,
    /// How many runs failed.
    pub failed: u64,
    /// The tuples of rules that a valid tree can hold, or that were not shown otherwise.
    pub tuples: u64,
    /// The tuples that the statements run hold.
    pub covered: u64,
    /// The weight of all valid tuples. Each weighs the product of its rules' weights.
    pub weight: f64,
    /// The weight of those covered.
    pub weight_covered: f64,
    /// The tuples that no valid tree holds, in the whole specification.
    pub impossible: u64,
    /// The runs on a real machine, if there were any. They count among the others too.
    pub real: Option<crate::RealRuns>,
    /// What the first of the `findings` tell of, one for each.
    pub failures: Vec<Failure>,
    /// How many of the last `findings` come from the runs for real.
    pub real_findings: usize,
    /// Of a share: findings that hold unless another share runs what this one could not.
    pub unconfirmed: Vec<Diagnostic>,
    /// How many statements were not run.
    pub not_run: u64,
    /// The indices of the statements' derivations.
    pub ran: Vec<usize>,
    /// The index of each statement that failed, with each rule that was blamed for it.
    pub blamed: Vec<(usize, usize)>,
}

/// How two rules fared together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    /// The statements run that have both.
    pub statements: u64,
    /// Those of them with a failure that is blamed on the first.
    pub failed: u64,
}

impl Tests<'_> {
    pub(crate) fn report(&self, tally: Tally) -> Report {
        let spec = self.productions.spec;
        let statements = |indices: &[usize]| {
            indices.iter().copied().filter(|&index| index >= self.alone).collect_vec()
        };
        let failure = |(rule, own): (usize, &crate::tally::RuleTally)| {
            let test = *own.first.clone()?;
            let (first, _) = tally.blamed.iter().find(|(_, blamed)| *blamed == rule)?;
            let place = self.selected.iter().position(|index| index == first)?;
            let (share, shares) = self.options.shard;
            Some(self.productions.failure(rule, test, own.failures, place * shares + share))
        };
        let (mut findings, failures): (Vec<_>, _) =
            tally.rules.par_iter().enumerate().filter_map(failure).unzip();
        findings.extend(self.untested_rules(&tally));
        let left = (statements(&tally.late).len() + statements(&tally.without_values).len()) as u64;
        if self.choice.undecided > 0 || left > 0 {
            let message = format!(
                "coverage is not complete: {} tuples got no statement, {}",
                self.choice.undecided,
                not_run(left)
            );
            let is_timed = self.options.deadline.is_some();
            let why = if is_timed {
                "time ran out, or no values were found for them"
            } else {
                "no values were found for them, nor shown not to exist"
            };
            findings.push(
                Diagnostic::new(Severity::Undecided, "untested", spec.span, message).note(why),
            );
        }
        Report {
            rules: tally
                .rules
                .iter()
                .map(|rule| RuleReport {
                    tests: rule.tests,
                    failures: rule.failures,
                    ..RuleReport::default()
                })
                .collect(),
            findings,
            failures,
            not_run: left,
            blamed: tally.blamed.iter().copied().filter(|it| it.0 >= self.alone).unique().collect(),
            run: tally.runs,
            failed: tally.rules.iter().map(|rule| rule.failures).sum(),
            ..self.covered_by(&statements(&tally.ran))
        }
    }

    /// A report of nothing but what the statements with these indices cover.
    pub(crate) fn covered_by(&self, statements: &[usize]) -> Report {
        let chosen = self.coverage(&(self.alone..self.derivations.len()).collect_vec());
        let covered = self.coverage(statements);
        Report {
            statements: statements.len() as u64,
            ran: statements.to_vec(),
            tuples: chosen.count + self.choice.undecided,
            covered: covered.count,
            weight: chosen.weight,
            weight_covered: covered.weight,
            impossible: self.choice.impossible,
            ..Report::default()
        }
    }

    fn untested_rules(&self, tally: &Tally) -> Vec<Diagnostic> {
        let (spec, all) = (self.productions.spec, &self.productions.all);
        let by_rule = all.iter().into_group_map_by(|production| production.rule);
        let alone = |indices: &[usize]| {
            indices
                .iter()
                .filter(|&&index| index < self.alone)
                .map(|&index| all[self.derivations[index][0]].rule)
                .collect::<FxHashSet<_>>()
        };
        let (late, without_values) = (alone(&tally.late), alone(&tally.without_values));
        let wanted = spec.rules.iter().enumerate().filter(|(index, _)| self.options.wants(*index));
        let finding = |(index, rule): (usize, &spec::Rule)| {
            let unsupported = by_rule
                .get(&index)
                .into_iter()
                .flatten()
                .find_map(|production| production.unsupported.as_deref());
            match rule.caveat().or(unsupported) {
                Some(reason) => Some(rule.undecided("skipped", reason)),
                None if late.contains(&index) => Some(rule.undecided("untested", "time ran out")),
                None if without_values.contains(&index) => Some(rule.undecided(
                    "untested",
                    "no operands were found that meet its contracts and conditions",
                )),
                None => (!by_rule.contains_key(&index)).then(|| rule.never_applies()),
            }
        };
        wanted.filter_map(finding).collect()
    }

    /// Each two rules, in both orders, that meet in a statement of `report`. A rule meets itself.
    pub fn pairs(&self, report: &Report) -> FxHashMap<(usize, usize), Pair> {
        let rules = |index: usize| self.productions.rules(&self.derivations[index]);
        let mut pairs = FxHashMap::<_, Pair>::default();
        for rules in report.ran.iter().map(|&index| rules(index)) {
            for (&first, &second) in rules.iter().cartesian_product(&rules) {
                pairs.entry((first, second)).or_default().statements += 1;
            }
        }
        for &(index, culprit) in &report.blamed {
            for other in rules(index) {
                pairs.entry((culprit, other)).or_default().failed += 1;
            }
        }
        pairs
    }
}

/// How the finding that coverage is not complete ends.
pub fn not_run(statements: u64) -> String {
    format!("and {statements} statements were not run")
}
