//! A certificate as text, which `docs/verify.md` describes. It names things as their users wrote
//! them, so that it outlives changes to the specification's other rules, and to Backstop.

mod read;
mod write;

use rustc_hash::{FxHashMap, FxHashSet};
use spec::{RegisterSlot, Rule, Spec};

/// The version of the text that is written. Every earlier one is read.
pub const VERSION: u32 = 1;

/// What tells each of a rule's instances from the others: its pattern with every type, and its
/// place among those that have the same.
fn instance_names(spec: &Spec, rule: &Rule) -> Vec<String> {
    let mut counts = FxHashMap::<String, usize>::default();
    let name = |instance: &spec::Instance| {
        // A choice is any string, and the pattern must stay on its line.
        let pattern = instance.describe(spec).replace(char::is_whitespace, " ");
        match *counts.entry(pattern.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => pattern,
            count => format!("{pattern} [{count}]"),
        }
    };
    rule.instances.iter().map(name).collect()
}

fn slot_name(slot: &RegisterSlot) -> String {
    slot.name.split_whitespace().collect()
}

/// What a procedure's objects, variables and blocks are called.
#[derive(Default)]
struct Names {
    objects: Vec<String>,
    variables: Vec<String>,
    blocks: Vec<String>,
}

impl Names {
    fn of(procedure: &ir::Procedure) -> Names {
        let variable = |index| procedure.variable_names.get(index).map_or("", String::as_str);
        Names {
            objects: distinct(procedure.frame.iter().map(|object| &*object.name)),
            variables: distinct((0..procedure.variables.len()).map(variable)),
            blocks: distinct(procedure.blocks.iter().map(|block| &*block.name)),
        }
    }
}

/// `names`, with `@` and its index in place of each that is empty or taken.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = FxHashSet::from_iter([""]);
    let name = |(index, name): (usize, &'a str)| {
        if taken.insert(name) { name.to_owned() } else { format!("@{index}") }
    };
    names.enumerate().map(name).collect()
}
