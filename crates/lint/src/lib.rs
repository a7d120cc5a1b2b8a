//! Gaps, dead rules and other faults of a rule specification as a whole.

mod copies;
mod cycles;
mod dead;
mod gaps;
mod label;
mod liveness;
mod mnemonics;
mod overlap;
mod reach;

pub use copies::unstable_contracts;

use ir::Op;
use label::Patterns;
use source::Diagnostic;
use spec::{Dialect, Spec};

/// What lint found.
#[derive(Clone, Debug)]
pub struct Report {
    /// The findings.
    pub findings: Vec<Diagnostic>,
    /// Whether every defined statement has a cover, if that was decided.
    pub complete: Option<bool>,
    /// The operators that the specification never names, and so need not cover.
    pub unnamed: Vec<Op>,
}

/// Checks `spec` as a grammar. What its rules' code does is not looked at.
pub fn lint(spec: &Spec) -> Report {
    let patterns = &Patterns::new(spec);
    let ((mut findings, mut complete), (dead, overlaps)) =
        rayon::join(|| gaps::find(patterns), || (dead::find(patterns), overlap::find(patterns)));
    if spec.dialect == Dialect::Lburg && spec.language.is_empty() {
        let message = "gaps are not looked for: none of the operators is one of lcc's";
        findings.push(Diagnostic::new(
            source::Severity::Warning,
            "completeness",
            spec.span,
            message,
        ));
        complete = None;
    }
    // With an `abi`, calls and returns are among the statements that need a cover.
    if let Some(Err(gaps)) = spec.abi.as_ref().map(|_| codegen::Generator::new(spec)) {
        findings.extend(gaps);
        complete = Some(false);
    }
    findings.extend(
        [
            mnemonics::find(spec),
            liveness::find(spec),
            unstable_contracts(spec),
            reach::find(spec),
            cycles::find(spec),
            dead,
            overlaps,
        ]
        .concat(),
    );
    let exists = |op: &Op| op.is_linkage() || !op.signatures(spec.layout()).is_empty();
    let is_named = |op: &Op| {
        spec.dialect == Dialect::Lburg && *op == Op::AddrPlus
            || op.is_linkage() && spec.abi.is_some()
            || spec.language.iter().any(|signature| signature.op == *op)
    };
    Report {
        findings,
        complete,
        unnamed: Op::ALL.iter().copied().filter(|op| exists(op) && !is_named(op)).collect(),
    }
}
