//! Numbers and lists as text for people.

use indicatif::HumanCount;
use machine::Machine;

/// `1 rule`, `1,200 rules`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Rounded down, so that only all is 100%.
pub fn percentage(part: f64, whole: f64) -> String {
    let share = if whole > 0.0 { part / whole } else { 1.0 };
    format!("{:.1}%", (share * 1000.0).floor() / 10.0)
}

pub fn machines(machines: &[Machine]) -> String {
    let line = |machine: &Machine| {
        let forms = count(machine.instruction_forms().count() as u64, "instruction form");
        format!("{:10} {}-bit pointers, {forms}\n", machine.name, machine.layout.pointer_width)
    };
    machines.iter().map(line).collect()
}
