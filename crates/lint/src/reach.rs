//! Nonterminals that no statement uses, or that no tree yields.

use source::{Diagnostic, Severity};
use spec::{Rule, Spec};

pub(crate) fn find(spec: &Spec) -> Vec<Diagnostic> {
    let reachable = closure(spec, |rule, reached| {
        (rule.yields.is_empty() || rule.yields.iter().any(|&each| reached[each]))
            .then_some(&rule.uses)
    });
    let productive = closure(spec, |rule, productive| {
        let derives = |instance: &spec::Instance| {
            instance.operands.iter().all(|operand| productive[spec[operand.contract].nonterminal])
        };
        // A rule folded over several nonterminals needs only one instance's.
        (rule.uses.iter().all(|&each| productive[each])
            || (!rule.purpose.is_copy() && rule.instances.iter().any(derives)))
        .then_some(&rule.yields)
    });
    let mut findings = Vec::new();
    for (index, nonterminal) in spec.nonterminals.iter().enumerate() {
        let name = &nonterminal.name;
        let mut warn = |kind, message| {
            findings.push(Diagnostic::new(Severity::Warning, kind, nonterminal.span, message))
        };
        if !reachable[index] {
            warn(
                "unreachable",
                format!("`{name}` is unreachable: no cover of a statement uses it"),
            );
        }
        if !productive[index] {
            warn(
                "unproductive",
                format!("`{name}` derives nothing: no tree has a cover that yields it"),
            );
        }
    }
    findings
}

/// The least set of nonterminals that holds what each rule `adds` to it.
fn closure<'a>(
    spec: &'a Spec,
    adds: impl Fn(&'a Rule, &[bool]) -> Option<&'a Vec<usize>>,
) -> Vec<bool> {
    let mut set = vec![false; spec.nonterminals.len()];
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for rule in &spec.rules {
            for &nonterminal in adds(rule, &set).into_iter().flatten() {
                grew |= !std::mem::replace(&mut set[nonterminal], true);
            }
        }
    }
    set
}
