//! `--emit-smt`: a file of SMT-LIB for each obligation.

use crate::{Refusal, destination, output};
use itertools::Itertools;
use prove::Proof;
use spec::Spec;
use std::path::Path;

/// Refuses a report that could take the place of a script that [`export`] writes into `folder`.
pub fn spare(report: &Path, folder: &Path) -> Result<(), Refusal> {
    let file = destination::resolve(report).unwrap_or_default();
    let is_beside =
        file.parent().is_some_and(|it| same_file::is_same_file(it, folder).unwrap_or(false));
    match is_beside && file.extension().is_some_and(|extension| extension == "smt2") {
        true => {
            Err(Refusal::Usage(format!("`{}` is a name that `--emit-smt` uses", report.display())))
        }
        false => Ok(()),
    }
}

/// Writes `RULE.N.smt2` for each rule's N-th obligation.
pub fn export(spec: &Spec, proofs: &[Proof], folder: &Path) -> Result<(), Refusal> {
    let stem = |rule: &spec::Rule| {
        rule.name
            .split(|next: char| !next.is_alphanumeric() && next != '_')
            .filter(|word| !word.is_empty())
            .join("-")
            .chars()
            .take(60)
            .collect::<String>()
    };
    // Some file systems ignore case.
    let uses = spec.rules.iter().map(|rule| stem(rule).to_lowercase()).counts();
    for proof in proofs {
        let stem = stem(&spec.rules[proof.rule]);
        let stem = if uses[&stem.to_lowercase()] > 1 {
            format!("{stem}~{}", proof.rule + 1)
        } else {
            stem
        };
        for (number, obligation) in (1..).zip(&proof.obligations) {
            output::write_file(&folder.join(format!("{stem}.{number}.smt2")), &obligation.script)?;
        }
    }
    Ok(())
}
