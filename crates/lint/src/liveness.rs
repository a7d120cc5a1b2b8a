//! Flags that could be live across a rule that clobbers them.
//!
//! The allocator looks after the registers that it chooses. Any other state that a contract relies
//! on must survive, unaided, from the rule that yields it to the rule that uses it.

use ir::Op;
use itertools::Itertools;
use machine::RegisterSet;
use source::{Diagnostic, Severity};
use spec::{ContractId, Instance, Rule, Spec};
use std::collections::BTreeMap;

pub(crate) fn find(spec: &Spec) -> Vec<Diagnostic> {
    let clobbered = clobbered(spec);
    let mut findings = Vec::new();
    for (rule, instance) in spec.covering_instances() {
        for (earlier, later) in instance.operands.iter().tuple_combinations() {
            let hazard = relies_on(spec, earlier.contract).iter().find_map(|register| {
                Some((register, *clobbered[later.contract.0].get(&register)?))
            });
            if let Some((register, culprit)) = hazard {
                let when = format!("`{}` is live while `{}` is computed", earlier.name, later.name);
                let finding = finding(spec, &spec.rules[culprit], register, earlier.contract)
                    .also(spec.rules[rule].span, when);
                findings.push(finding.note("operands are computed from left to right"));
            }
        }
    }
    let operands = spec
        .covering_instances()
        .flat_map(|(_, instance)| &instance.operands)
        .map(|operand| operand.contract)
        .unique()
        .collect_vec();
    let variables = spec
        .covering_instances()
        .flat_map(|(_, instance)| &instance.variables)
        .map(|variable| variable.home.contract)
        .unique()
        .collect_vec();
    for rule in &spec.rules {
        let clobbers = rule
            .instances
            .iter()
            .fold(RegisterSet::default(), |all, instance| all | lost_in(spec, instance));
        let around_moves = operands
            .iter()
            .filter(|_| rule.purpose.is_copy())
            .map(|&live| (live, relies_on(spec, live), "the allocator may put a copy anywhere"));
        let always = variables.iter().map(|&live| {
            (live, spec[live].named_registers(&spec.machine), "variables are always live")
        });
        for (live, state, why) in around_moves.chain(always) {
            findings.extend(
                (state & clobbers)
                    .first()
                    .map(|register| finding(spec, rule, register, live).note(why)),
            );
        }
    }
    findings
        .into_iter()
        .unique_by(|finding| finding.labels.iter().map(|label| label.span).collect_vec())
        .collect()
}

/// What it clobbers, and if it is a call, all that the procedure called need not give back.
fn lost_in(spec: &Spec, instance: &Instance) -> RegisterSet {
    let Some(abi) = spec.abi.as_ref().filter(|_| instance.linkage() == Some(Op::Call)) else {
        return instance.clobbers;
    };
    let registers = spec.machine.registers.iter().positions(|register| register.fixed.is_none());
    registers.collect::<RegisterSet>() - abi.preserved
}

fn finding(spec: &Spec, culprit: &Rule, register: usize, live: ContractId) -> Diagnostic {
    let (register, nonterminal) =
        (&spec.machine.registers[register].name, &spec.nonterminals[spec[live].nonterminal].name);
    let message =
        format!("`{}` may clobber `{register}` while a `{nonterminal}` relies on it", culprit.name);
    Diagnostic::new(Severity::Error, "live-flags", culprit.span, message).in_rule(&culprit.name)
}

/// The state that a contract relies on and that the allocator does not look after.
fn relies_on(spec: &Spec, id: ContractId) -> RegisterSet {
    let contract = &spec[id];
    let all = contract
        .registers
        .iter()
        .fold(contract.named_registers(&spec.machine), |all, field| all | field.class);
    (all - spec.allocatable)
        .iter()
        .filter(|&register| spec.machine.registers[register].fixed.is_none())
        .collect()
}

/// For each contract, the registers that computing it may clobber, each with a rule that does.
fn clobbered(spec: &Spec) -> Vec<BTreeMap<usize, usize>> {
    let mut clobbered = vec![BTreeMap::new(); spec.contracts.len()];
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for (rule, instance) in spec.covering_instances() {
            let Some(result) = &instance.result else { continue };
            let own =
                (instance.clobbers - spec.allocatable).iter().map(|register| (register, rule));
            let inner =
                instance.operands.iter().flat_map(|operand| clobbered[operand.contract.0].clone());
            for (register, culprit) in own.chain(inner).collect_vec() {
                clobbered[result.contract.0].entry(register).or_insert_with(|| {
                    grew = true;
                    culprit
                });
            }
        }
    }
    clobbered
}
