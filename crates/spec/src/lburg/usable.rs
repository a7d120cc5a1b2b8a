//! The numbers that a fragment's users can assemble.

use crate::code::outline;
use crate::infer::extremes;
use crate::{Contract, ContractId, Instance, Meaning, NumberKind, NumberSlot, Spec};
use bits::{Answer, I256, Limits, Term, Terms};
use formula::{Int, IntEncoder};
use itertools::Itertools;
use machine::Execution;

/// Narrows each shape that is a number alone to the values that some user can assemble.
///
/// The fragment that yields any other is then to blame, once, and its users are not.
pub(super) fn keep_what_assembles(spec: &mut Spec) {
    let is_number = |contract: &Contract| {
        contract.meaning == Meaning::Text
            && contract.registers.is_empty()
            && matches!(contract.numbers[..], [NumberSlot { kind: NumberKind::Field, .. }])
    };
    let mut narrowed = Vec::new();
    for (_, shapes) in &spec
        .contracts
        .iter()
        .enumerate()
        .filter(|(_, contract)| is_number(contract))
        .sorted_by_key(|(_, contract)| key(contract))
        .chunk_by(|(_, contract)| key(contract))
    {
        // The types of one text share their users' verdict, so that an unused type is not narrowed to nothing.
        let ids: Vec<_> = shapes.map(|(index, _)| ContractId(index)).collect();
        if let Some((low, high)) = usable_range(spec, &ids) {
            narrowed
                .extend(ids.into_iter().filter(|&id| is_used(spec, id)).map(|id| (id, low, high)));
        }
    }
    for (id, low, high) in narrowed {
        let contract = &mut spec.contracts[id.0];
        contract.when = Int::Number(0).between(low, high).and(contract.when.clone());
    }
}

fn key(contract: &Contract) -> (usize, String) {
    (contract.nonterminal, outline(contract.text.as_deref().unwrap_or_default()))
}

fn is_used(spec: &Spec, id: ContractId) -> bool {
    spec.covering_instances()
        .any(|(_, instance)| instance.operands.iter().any(|operand| operand.contract == id))
}

/// Bounds on the numbers of `shapes` that their users assemble, unless some user takes them all.
fn usable_range(spec: &Spec, shapes: &[ContractId]) -> Option<(I256, I256)> {
    let mut range: Option<(I256, I256)> = None;
    for (rule, instance) in spec.covering_instances() {
        for operand in instance.operands.iter().filter(|operand| shapes.contains(&operand.contract))
        {
            if !spec.rules[rule].is_judged() {
                return None;
            }
            let terms = &mut Terms::default();
            let numbers = instance.unknown_numbers(spec, terms, "");
            let Some(assembles) = assembles(spec, terms, instance, &numbers) else { continue };
            let facts = [instance.premises_hold(spec, terms, &numbers).ok()?, assembles];
            let number = numbers[operand.slot(0)];
            if let Some((low, high)) = range {
                let inside = number.within(terms, low, high);
                let query = [&facts[..], &[terms.not(inside)]].concat();
                if matches!(bits::solve(terms, &query, Limits::default()), Answer::Unsat) {
                    continue;
                }
            }
            if let Some((low, high)) = extremes(terms, &facts, number) {
                range = Some(
                    range.map_or((low, high), |(least, most)| (least.min(low), most.max(high))),
                );
            }
        }
    }
    range
}

/// Whether the instance's code, or the operand that it yields, assembles; unless it never does.
fn assembles(
    spec: &Spec,
    terms: &mut Terms,
    instance: &Instance,
    numbers: &[formula::IntTerm],
) -> Option<Term> {
    let machine = &spec.machine;
    let registers: Vec<_> =
        instance.registers.iter().filter_map(|slot| slot.class.first()).collect();
    let mut unknowns = Vec::new();
    let lines = instance
        .paths
        .last()?
        .lines
        .iter()
        .map(|line| crate::render_unknown(&line.pieces, machine, &registers, &mut unknowns));
    let lines: Vec<_> = lines.collect();
    let in_code = unknowns.len();
    let yielded =
        instance.result.as_ref().filter(|result| spec[result.contract].means_its_text()).map(
            |result| {
                let fields: Vec<_> = result.registers.iter().map(|&slot| registers[slot]).collect();
                let text = crate::render_unknown(
                    spec[result.contract].text.as_deref().unwrap_or_default(),
                    machine,
                    &fields,
                    &mut unknowns,
                );
                unknowns[in_code..]
                    .iter_mut()
                    .for_each(|int| *int = int.substitute(&|field| result.numbers[field].clone()));
                text
            },
        );
    let mut encoder = IntEncoder::new(terms, numbers, &registers);
    let values = unknowns.iter().map(|int| encoder.value(int).ok()).collect::<Option<Vec<_>>>()?;
    let values: Vec<_> = values.into_iter().map(|value| value.term).collect();
    let state = machine
        .registers
        .iter()
        .map(|register| terms.variable(&register.name, register.width))
        .collect();
    let mut execution = Execution::new(machine, state);
    if let Some(text) = yielded {
        return Some(
            execution
                .operand(machine, terms, &machine.operand(&text, &crate::unknown_atom)?, &values)
                .0,
        );
    }
    let code = machine.assemble(lines.iter().map(String::as_str), &crate::unknown_atom).ok()?;
    execution.run(machine, terms, &code, &values);
    Some(terms.all(execution.assembles))
}
