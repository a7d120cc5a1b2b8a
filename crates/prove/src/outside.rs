//! A second opinion on each obligation, from a solver that the user names.

use crate::{Obligation, Proof, Verdict};
use process::Command;
use rayon::prelude::*;
use source::{Diagnostic, Severity};
use spec::Spec;
use std::io;
use std::time::Duration;

/// How an outside solver's answers compare with ours.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Obligations that both decided alike.
    pub agreed: usize,
    /// Obligations that they decided differently.
    pub disagreed: usize,
    /// Obligations that one of them did not decide.
    pub undecided: usize,
    /// What to tell the user.
    pub findings: Vec<Diagnostic>,
}

enum Reply {
    Decided(bool),
    GaveUp,
    /// It printed this, which is no answer.
    Failed(String),
}

fn ask(solver: &Command, obligation: &Obligation, limit: Duration) -> io::Result<Reply> {
    let folder = process::Scratch::new()?;
    let path = folder.path().join("obligation.smt2");
    std::fs::write(&path, &obligation.script)?;
    let finished = solver.run(path, limit)?;
    Ok(match finished.output.lines().map(str::trim).find(|line| !matches!(*line, "" | "success")) {
        Some("sat") => Reply::Decided(true),
        Some("unsat") => Reply::Decided(false),
        Some("unknown" | "timeout") => Reply::GaveUp,
        _ if finished.status.is_none() => Reply::GaveUp,
        other => Reply::Failed(
            other
                .or(finished.errors.lines().next())
                .unwrap_or("nothing")
                .chars()
                .take(200)
                .collect(),
        ),
    })
}

/// Has `solver` decide the obligations kept in `proofs`, each within `limit`.
///
/// A rule that it disagrees on is no longer proved. `done` is called for each obligation.
pub fn compare(
    spec: &Spec,
    proofs: &mut [Proof],
    solver: &Command,
    limit: Duration,
    done: &(dyn Fn() + Sync),
) -> io::Result<Comparison> {
    let replies = |proof: &Proof| {
        proof
            .obligations
            .par_iter()
            .map(|obligation| ask(solver, obligation, limit).inspect(|_| done()))
            .collect()
    };
    let replies =
        proofs.par_iter().with_max_len(1).map(replies).collect::<io::Result<Vec<Vec<Reply>>>>()?;
    let mut comparison = Comparison::default();
    for (proof, replies) in proofs.iter_mut().zip(replies) {
        let (rule, program) = (&spec.rules[proof.rule], solver.program());
        let mut worst = None;
        for (number, (obligation, reply)) in (1..).zip(proof.obligations.iter().zip(replies)) {
            let (count, severity, what) = match (obligation.satisfiable, reply) {
                (Some(ours), Reply::Decided(theirs)) if ours != theirs => {
                    let theirs = if theirs { "sat" } else { "unsat" };
                    (
                        &mut comparison.disagreed,
                        Severity::Error,
                        format!("disagrees with the embedded solver: it answers `{theirs}` to"),
                    )
                }
                (ours, Reply::Decided(_)) => {
                    *if ours.is_some() {
                        &mut comparison.agreed
                    } else {
                        &mut comparison.undecided
                    } += 1;
                    continue;
                }
                (_, Reply::GaveUp) => {
                    (&mut comparison.undecided, Severity::Warning, "ran out of time on".into())
                }
                (_, Reply::Failed(text)) => (
                    &mut comparison.undecided,
                    Severity::Undecided,
                    format!("printed `{text}` in place of an answer to"),
                ),
            };
            *count += 1;
            if worst.as_ref().is_none_or(|(known, _)| severity > *known) {
                worst = Some((
                    severity,
                    format!("`{program}` {what} obligation {number} of `{}`", rule.name),
                ));
            }
        }
        let Some((severity, message)) = worst else { continue };
        let kind =
            if severity == Severity::Error { "solver-disagreement" } else { "solver-undecided" };
        if severity == Severity::Error && proof.verdict < Verdict::Unknown {
            (proof.verdict, proof.reason) =
                (Verdict::Unknown, Some("two solvers disagree on it".into()));
        }
        comparison
            .findings
            .push(Diagnostic::new(severity, kind, rule.span, message).in_rule(&rule.name));
    }
    Ok(comparison)
}
