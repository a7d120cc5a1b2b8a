//! Writing a certificate. Writing to a string cannot fail, so results are dropped.

use super::{Names, VERSION, instance_names, slot_name};
use crate::{Certificate, InstanceId, Job, Part, Start, Step};
use rustc_hash::FxHashMap;
use spec::{Purpose, Spec};
use std::fmt::Write;

/// The word that stands for an instance, and the names of its slots.
type Words = FxHashMap<InstanceId, (String, Vec<String>)>;

impl Certificate {
    /// Its text. It must have passed the check against `spec` and `program`.
    pub fn to_text(&self, spec: &Spec, program: &ir::Program) -> String {
        let mut text = format!("backstop certificate {VERSION}\nmachine {}\n\n", spec.machine.name);
        let words = self.declare(spec, &mut text);
        let defined = program.procedures.iter().filter(|procedure| !procedure.is_external());
        for (procedure, evidence) in defined.zip(&self.procedures) {
            let names = Names::of(procedure);
            let _ = writeln!(text, "\nprocedure {} frame {}", procedure.name, evidence.frame);
            for (name, offset) in names.objects.iter().zip(&evidence.objects) {
                let _ = writeln!(text, "object {name} at {offset}");
            }
            for (index, part) in evidence.parts.iter().enumerate() {
                let _ = match part.start {
                    Start::Entry => write!(text, "part {index} entry"),
                    Start::Block(block) => {
                        write!(text, "part {index} block {}", names.blocks[block])
                    }
                    Start::Edge(block) => write!(text, "part {index} edge {}", names.blocks[block]),
                };
                text.push_str(if part.is_written { "\n" } else { " omitted\n" });
                write_steps(&mut text, part, spec, &words, &names);
            }
        }
        text
    }

    /// Writes a `use` for each instance that it applies.
    fn declare(&self, spec: &Spec, text: &mut String) -> Words {
        let used = rustc_hash::FxHashSet::from_iter(self.instances());
        let mut used = Vec::from_iter(used);
        used.sort_unstable_by_key(|id| (id.rule, id.instance));
        let (mut words, mut counts) = (Words::default(), FxHashMap::<String, usize>::default());
        for ids in used.chunk_by(|one, other| one.rule == other.rule) {
            let rule = &spec.rules[ids[0].rule as usize];
            let names = instance_names(spec, rule);
            let stem = rule.name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            for &id in ids {
                let count = counts.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
                let (word, index) = (format!("{stem}.{count}"), id.instance as usize);
                let _ = writeln!(text, "use {word} {}: {}", rule.name, names[index]);
                words.insert(
                    id,
                    (word, rule.instances[index].registers.iter().map(slot_name).collect()),
                );
            }
        }
        words
    }
}

fn write_steps(text: &mut String, part: &Part, spec: &Spec, words: &Words, names: &Names) {
    for step in &part.steps {
        match step {
            Step::Tree(Job::Statement) => text.push_str(" statement"),
            Step::Tree(Job::Goto) => text.push_str(" goto"),
            Step::Tree(Job::Pass) => text.push_str(" pass"),
            Step::Tree(Job::Spare) => text.push_str(" spare"),
            Step::Tree(Job::Receive) => text.push_str(" receive"),
            Step::Tree(Job::Clear(variable)) => {
                text.extend([" clear ", &names.variables[*variable]])
            }
            Step::Unplaced(instance) => text.extend(["  ", &words[instance].0, " unplaced"]),
            Step::Placed { instance, registers, offset } => {
                let (word, slots) = &words[instance];
                text.extend(["  ", word]);
                for (slot, &register) in slots.iter().zip(registers) {
                    text.extend([
                        " ",
                        slot,
                        "=",
                        &spec.machine.registers[usize::from(register)].name,
                    ]);
                }
                if matches!(
                    spec.rules[instance.rule as usize].purpose,
                    Purpose::Spill | Purpose::Reload
                ) {
                    let _ = write!(text, " at {offset}");
                }
            }
        }
        text.push('\n');
    }
    for exit in &part.exits {
        let _ = writeln!(text, " exit {} distance {}", exit.part, exit.distance);
    }
}
