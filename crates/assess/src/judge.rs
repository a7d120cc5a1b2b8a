//! Proving and testing one mutant. Neither learns anything from the other.

use crate::{Assessment, Choosing, Mutant, Series};
use cpu_time::ThreadTime;
use prove::Verdict;
use source::{Diagnostic, Severity};
use spec::Spec;
use std::time::Duration;
use trial::{Catch, Variant};

/// The solver's effort on a query. It is less than a rule gets, since a mutant that is hard to
/// decide would take as long as a thousand others.
const CONFLICTS: u32 = 12_000;

/// How a mutant fared in some tests, which end at its first failure.
#[derive(Clone, Debug)]
pub struct Trial {
    /// That failure.
    pub failure: Option<Catch>,
    /// The processor time.
    pub time: Duration,
}

/// What became of a mutant.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The prover's verdict.
    pub verdict: Verdict,
    /// The processor time for that.
    pub proving: Duration,
    /// The tests of the rule alone.
    pub alone: Trial,
    /// For each series, a trial for each setting up to the first that catches the mutant. A mutant
    /// that is proved meets only the default tests.
    pub series: Vec<Vec<Trial>>,
    /// Whether `backstop test` fails on the mutated specification.
    pub is_caught_by_default: bool,
}

impl Outcome {
    /// The first failure in any test.
    pub fn failure(&self) -> Option<&Catch> {
        let mut trials = [&self.alone].into_iter().chain(self.series.iter().flatten());
        trials.find_map(|trial| trial.failure.as_ref())
    }

    /// The error, if the prover finds nothing wrong with `mutant` and a test does.
    pub fn alarm(&self, spec: &Spec, mutant: &Mutant) -> Option<Diagnostic> {
        let (name, failure) = (&spec.rules[mutant.rule].name, self.failure()?);
        let message = format!("a mutant of `{name}` is {}, yet fails a test", self.verdict.name());
        is_right(self.verdict).then(|| {
            Diagnostic::new(Severity::Error, "unsound", mutant.span, message)
                .in_rule(name)
                .here(&mutant.change)
                .note(format!("it fails on {}", failure.test))
                .note("this is a fault in Backstop's prover or in its tests; please report it")
        })
    }
}

fn is_right(verdict: Verdict) -> bool {
    verdict <= Verdict::Proved
}

fn timed(test: impl FnOnce() -> Option<Catch>) -> Trial {
    let start = ThreadTime::now();
    Trial { failure: test(), time: start.elapsed() }
}

impl Assessment<'_> {
    pub(crate) fn judge(&self, mutant: &Mutant) -> Outcome {
        let changed = self.mutator.instances(mutant);
        let start = ThreadTime::now();
        let verdict =
            prove::verdict(self.spec, changed.iter().map(|(_, instance)| instance), CONFLICTS);
        let proving = start.elapsed();
        // The instances that are left as they were have been proved.
        let is_part = changed.len() < self.spec.rules[mutant.rule].instances.len();
        let verdict = if is_part { verdict.max(Verdict::Proved) } else { verdict };
        self.test(&self.baseline.variant(mutant.rule, &changed), verdict, proving)
    }

    fn test(&self, variant: &Variant, verdict: Verdict, proving: Duration) -> Outcome {
        let usual = trial::Options::default();
        let is_usual = |series: &Series, length: usize| {
            (series.choosing, series.strength) == (Choosing::Covering, usual.strength)
                && length <= usual.length
        };
        let alone = timed(|| variant.first_failure_alone());
        let mut fails_usual_statements = false;
        let mut trials = |series: &Series| {
            let mut trials = Vec::new();
            for setting in &series.settings {
                let is_usual = is_usual(series, setting.length);
                if is_right(verdict) && !is_usual {
                    break;
                }
                let trial = timed(|| variant.first_failure_in(&setting.statements));
                let is_caught = trial.failure.is_some();
                trials.push(trial);
                if is_caught {
                    fails_usual_statements |= is_usual;
                    break;
                }
            }
            trials
        };
        let series = self.series.iter().map(&mut trials).collect();
        // Other conditions lead to other statements, so those of the original are only a hint.
        let is_caught_by_default = alone.failure.is_some()
            || fails_usual_statements && matches!(variant.first_failure_by_default(), Ok(Some(_)));
        Outcome { verdict, proving, alone, series, is_caught_by_default }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    const SPEC: &str = r#"machine riscv64
        nonterminal r: register for i64 holds r == value
        variables in r
        rule read:   Content(v: Var) -> r(v)
        rule minus:  Minus(a: r, b: r) -> d: r  emit "sub {d}, {a}, {b}"
        rule assign: Assign(v: Var, s: r)       emit "mv {v}, {s}""#;

    #[test]
    fn a_prover_that_passes_a_faulty_mutant_raises_the_alarm() {
        let mut sources = source::Sources::default();
        let file = sources.add("toy.burs", SPEC);
        let spec = Spec::read_burs(&mut sources, file, None).unwrap();
        let all = Assessment::new(&spec, &sources, &Options::default());
        let is_swap = |it: &&Mutant| it.change.starts_with("operands 2 and 3 swapped in `sub");
        let mutant = all.mutants.iter().map(|it| &it.1).find(is_swap).unwrap();
        let changed = all.mutator.instances(mutant);
        let variant = all.baseline.variant(mutant.rule, &changed);
        let alarm = |verdict| all.test(&variant, verdict, Duration::ZERO).alarm(&spec, mutant);

        assert_eq!((alarm(Verdict::Refuted), alarm(Verdict::Unknown)), (None, None));
        for verdict in [Verdict::Proved, Verdict::Vacuous] {
            let alarm = alarm(verdict).unwrap();
            assert_eq!((alarm.severity, alarm.rule.as_deref()), (Severity::Error, Some("minus")));
        }
        assert!(variant.first_failure_by_default().unwrap().is_some());
    }
}
