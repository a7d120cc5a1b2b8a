//! Proofs of instruction-selection rules against a machine description.
//!
//! Each instance of a rule is split into cases: one for each path through its code and each way
//! that its registers can coincide. A case is one query to the solver, and every model found is
//! replayed on the emulator before the rule is called wrong.

mod assignments;
mod contract;
mod counterexample;
mod instance;
mod linkage;
mod obligation;
mod outside;
mod splice;

pub use outside::{Comparison, compare};

use bits::Limits;
use instance::{Outcome, Prover};
use rayon::prelude::*;
use source::Diagnostic;
use spec::{Instance, Spec};
use std::time::{Duration, Instant};

/// What became of a rule, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Verdict {
    /// No defined tree meets its conditions and contracts.
    Vacuous,
    /// It meets every obligation.
    Proved,
    /// It cannot be judged.
    Skipped,
    /// The solver ran out of time.
    Unknown,
    /// It has a counterexample, which has been replayed.
    Refuted,
}

impl Verdict {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        ["vacuous", "proved", "skipped", "unknown", "refuted"][self as usize]
    }
}

/// How hard to try, and what to keep.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The time for each rule. Without it, effort is counted in the solver's conflicts.
    pub time: Option<Duration>,
    /// Whether to keep each obligation as SMT-LIB.
    pub export: bool,
}

/// One query, as an outside solver would be given it. It is satisfiable if the rule is wrong.
#[derive(Clone, Debug)]
pub struct Obligation {
    /// The SMT-LIB script, unsimplified.
    pub script: String,
    /// Whether the embedded solver found it satisfiable, if it found out.
    pub satisfiable: Option<bool>,
}

/// The verdict on one rule.
#[derive(Clone, Debug)]
pub struct Proof {
    /// The rule's index.
    pub rule: usize,
    /// The worst verdict of its instances.
    pub verdict: Verdict,
    /// Why it is skipped or unknown.
    pub reason: Option<String>,
    /// What to tell the user, unless it is proved.
    pub finding: Option<Diagnostic>,
    /// What refutes it.
    pub counterexample: Option<replay::Counterexample>,
    /// How many queries it took.
    pub queries: usize,
    /// Those queries, if they were asked for.
    pub obligations: Vec<Obligation>,
}

/// Judges the rules with these indices, in parallel. `done` is called as each is finished.
pub fn prove(
    spec: &Spec,
    rules: &[usize],
    options: Options,
    done: &(dyn Fn() + Sync),
) -> Vec<Proof> {
    let each = |&index: &usize| {
        let proof = prove_rule(spec, index, options);
        done();
        proof
    };
    rules.par_iter().with_max_len(1).map(each).collect()
}

/// The verdict on a rule with these instances, which need not be among those of `spec`. Each query
/// may take so many `conflicts`.
pub fn verdict<'a>(
    spec: &Spec,
    instances: impl IntoIterator<Item = &'a Instance>,
    conflicts: u32,
) -> Verdict {
    let (limits, obligations) = (Limits { conflicts, deadline: None }, Vec::new());
    let mut prover =
        Prover { spec, limits, export: false, shrinks: false, obligations, queries: 0 };
    let mut worst = Verdict::Vacuous;
    for instance in instances {
        worst = worst.max(prover.instance(instance).verdict());
        if worst == Verdict::Refuted {
            break;
        }
    }
    worst
}

fn prove_rule(spec: &Spec, index: usize, options: Options) -> Proof {
    let rule = &spec.rules[index];
    let limits = match options.time {
        Some(time) => Limits { conflicts: u32::MAX, deadline: Instant::now().checked_add(time) },
        None => Limits::default(),
    };
    let (export, obligations) = (options.export, Vec::new());
    let mut prover = Prover { spec, limits, export, shrinks: true, obligations, queries: 0 };
    let mut worst =
        rule.caveat().map_or(Outcome::Vacuous, |reason| Outcome::Skipped(reason.to_owned()));
    let mut culprit = None;
    for instance in rule.instances.iter().filter(|_| rule.is_judged()) {
        let outcome = prover.instance(instance);
        if outcome.verdict() > worst.verdict() {
            (worst, culprit) = (outcome, Some(instance));
        }
        if worst.verdict() == Verdict::Refuted && !options.export {
            break;
        }
    }
    let (verdict, Prover { obligations, queries, .. }) = (worst.verdict(), prover);
    let counterexample = match (&worst, culprit) {
        (Outcome::Refuted(witness), Some(instance)) => Some(witness.counterexample(spec, instance)),
        _ => None,
    };
    let (reason, finding) =
        match (worst, culprit) {
            (Outcome::Refuted(witness), Some(instance)) => {
                (None, Some(witness.finding("wrong-rule", spec, rule, instance)))
            }
            (Outcome::Skipped(reason) | Outcome::Unknown(reason), _) => {
                let finding = rule.undecided(verdict.name(), &reason);
                (
                    Some(reason),
                    Some(finding.here(culprit.map_or(String::new(), |instance| {
                        format!("as {}", instance.describe(spec))
                    }))),
                )
            }
            (Outcome::Vacuous, _) => (None, Some(rule.never_applies())),
            _ => (None, None),
        };
    Proof { rule: index, verdict, reason, finding, counterexample, queries, obligations }
}
