//! Instructions that the machine does not have.

use itertools::Itertools;
use source::{Diagnostic, Severity};
use spec::Spec;

pub(crate) fn find(spec: &Spec) -> Vec<Diagnostic> {
    let finding = |rule: &spec::Rule| {
        // A condition on types alone, as in `when T.bits < 64`, rules out whole instances.
        let may_apply = |instance: &&spec::Instance| {
            instance.conditions.iter().all(|each| each.holds.known().is_none_or(|known| known != 0))
        };
        let paths = rule.instances.iter().filter(may_apply).flat_map(|instance| &instance.paths);
        let lines = paths.flat_map(|path| &path.lines);
        let mut lines = lines.map(|line| (line.span, line.outline())).unique();
        let (span, cause) = lines
            .find_map(|(span, text)| Some((span, spec.machine.unknown_mnemonic_in(&text)?)))?;
        let finding = Diagnostic::new(Severity::Error, "unknown-instruction", rule.span, cause);
        Some(finding.also(span, "emitted here").in_rule(&rule.name))
    };
    spec.rules.iter().filter(|rule| rule.is_judged()).filter_map(finding).collect()
}
