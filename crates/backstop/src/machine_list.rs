//! `backstop machine list`.

use crate::arguments::Common;
use crate::terminal::count;
use crate::{Refusal, Status, json, load, output};
use itertools::Itertools;
use machine::Machine;
use serde_json::json;
use source::Sources;

pub fn run(sources: &mut Sources, common: &Common) -> Result<Status, Refusal> {
    let machines: Vec<Machine> =
        machine::built_in().map(|name| load::machine(sources, name.as_ref())).try_collect()?;
    let text = if common.json { as_json(&machines) } else { as_text(&machines) };
    output::write(common, &text).map(|()| Status::Well)
}

fn as_text(machines: &[Machine]) -> String {
    let line = |machine: &Machine| {
        let forms = count(machine.instruction_forms().count() as u64, "instruction form");
        format!("{:10} {}-bit pointers, {forms}\n", machine.name, machine.layout.pointer_width)
    };
    machines.iter().map(line).collect()
}

fn as_json(machines: &[Machine]) -> String {
    let describe = |machine: &Machine| {
        let (bits, forms) = (machine.layout.pointer_width, machine.instruction_forms().count());
        json!({ "name": machine.name, "pointer_bits": bits, "forms": forms })
    };
    json::text(json!({ "machines": machines.iter().map(describe).collect_vec() }))
}
