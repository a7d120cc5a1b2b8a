//! Deciding one instance: every case of it, each distinct query once.

use crate::assignments::{MAX_ASSIGNMENTS, assignments};
use crate::obligation::{Query, Start, Unknowns};
use crate::{Obligation, Verdict, counterexample, splice};
use bits::{Answer, Limits, Terms};
use formula::TooWide;
use machine::RegisterSet;
use replay::Witness;
use rustc_hash::FxHashSet;
use spec::{Instance, Spec};
use std::time::Instant;

/// A verdict, with what backs it.
pub(crate) enum Outcome {
    Vacuous,
    Proved,
    Skipped(String),
    Unknown(String),
    Refuted(Box<Witness>),
}

impl Outcome {
    pub fn verdict(&self) -> Verdict {
        match self {
            Outcome::Vacuous => Verdict::Vacuous,
            Outcome::Proved => Verdict::Proved,
            Outcome::Skipped(_) => Verdict::Skipped,
            Outcome::Unknown(_) => Verdict::Unknown,
            Outcome::Refuted(_) => Verdict::Refuted,
        }
    }

    pub fn out_of_time() -> Outcome {
        Outcome::Unknown("the solver ran out of time".into())
    }

    fn worsen(&mut self, other: Outcome) {
        if other.verdict() > self.verdict() {
            *self = other;
        }
    }
}

impl From<TooWide> for Outcome {
    fn from(too_wide: TooWide) -> Outcome {
        Outcome::Skipped(too_wide.to_string())
    }
}

/// Decides the instances of one rule.
pub(crate) struct Prover<'a> {
    pub spec: &'a Spec,
    pub limits: Limits,
    pub export: bool,
    /// Whether a counterexample is made small.
    pub shrinks: bool,
    pub obligations: Vec<Obligation>,
    pub queries: usize,
}

impl Prover<'_> {
    pub fn instance(&mut self, instance: &Instance) -> Outcome {
        let spelled = instance.spelled_registers(self.spec);
        let mut worst = Outcome::Vacuous;
        match splice::split(self.spec, instance, self.limits) {
            Ok(parts) => parts.iter().for_each(|part| {
                worst.worsen(self.cases(part, spelled).unwrap_or_else(|outcome| outcome))
            }),
            Err(outcome) => worst = outcome,
        }
        worst
    }

    fn cases(&mut self, instance: &Instance, spelled: RegisterSet) -> Result<Outcome, Outcome> {
        let too_many = || {
            Outcome::Unknown(format!(
                "its registers can coincide in more than {MAX_ASSIGNMENTS} ways"
            ))
        };
        let assignments = assignments(self.spec, instance, spelled).ok_or_else(too_many)?;
        let terms = &mut Terms::default();
        let unknowns = Unknowns::new(self.spec, instance, terms)?;
        let (mut worst, mut asked) = (Outcome::Vacuous, FxHashSet::default());
        for registers in &assignments {
            if self.limits.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                worst.worsen(Outcome::out_of_time());
                break;
            }
            let start = unknowns.start(terms, registers)?;
            let mut queries = vec![start.compile_time(terms)?];
            for path in &instance.paths {
                match start.path(terms, path) {
                    Ok(query) => queries.push(query),
                    Err(outcome) => worst.worsen(outcome),
                }
            }
            for query in queries {
                let is_trivial =
                    query.assertions.iter().any(|&assertion| terms.known(assertion).is_some());
                if !is_trivial && asked.insert(query.assertions.clone()) {
                    let shrink = self.shrinks && worst.verdict() != Verdict::Refuted;
                    let outcome = self.decide(terms, &start, &query, shrink);
                    worst.worsen(outcome);
                }
                if worst.verdict() == Verdict::Refuted && !self.export {
                    return Ok(worst);
                }
            }
            if worst.verdict() == Verdict::Vacuous {
                let applies = [&start.assumed[..], &[unknowns.applies]].concat();
                worst.worsen(match bits::solve(terms, &applies, self.limits) {
                    Answer::Sat(_) => Outcome::Proved,
                    Answer::Unsat => Outcome::Vacuous,
                    Answer::Unknown => Outcome::out_of_time(),
                });
            }
        }
        Ok(worst)
    }

    /// A query with no model says nothing against the rule, which is `Vacuous`, the least verdict.
    fn decide(&mut self, terms: &mut Terms, start: &Start, query: &Query, shrink: bool) -> Outcome {
        self.queries += 1;
        let answer = bits::solve(terms, &query.assertions, self.limits);
        if self.export {
            let satisfiable =
                (!matches!(answer, Answer::Unknown)).then_some(matches!(answer, Answer::Sat(_)));
            let title = start
                .unknowns
                .instance
                .describe(self.spec)
                .replace(|next: char| !next.is_ascii_graphic(), " ");
            self.obligations.push(Obligation {
                script: format!("; {title}\n{}", bits::smt_lib(terms, &query.assertions)),
                satisfiable,
            });
        }
        match answer {
            Answer::Unsat => Outcome::Vacuous,
            Answer::Unknown => {
                // The rule's other cases tend to be as hard; only a quick refutation is worth waiting for.
                self.limits.conflicts =
                    self.limits.conflicts.min(Limits::default().conflicts / 100);
                Outcome::out_of_time()
            }
            Answer::Sat(model) => {
                let smaller = shrink
                    .then(|| counterexample::smaller(terms, start, query, self.limits))
                    .flatten();
                match smaller
                    .iter()
                    .chain([&model])
                    .find_map(|model| counterexample::replay(terms, start, query, model))
                {
                    Some(witness) => Outcome::Refuted(Box::new(witness)),
                    None => Outcome::Unknown(
                        "the solver's counterexample did not fail on the emulator".into(),
                    ),
                }
            }
        }
    }
}
