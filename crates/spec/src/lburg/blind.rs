//! A stand-in for the machine, where an lburg file is read as a grammar alone.

use super::parse::File;
use itertools::Itertools;
use machine::Machine;
use source::Sources;

/// A machine with registers and no instructions. Its pointers have the size that most of the file's
/// uses of pointer operators name.
pub(super) fn machine(sources: &mut Sources, file: &File) -> Machine {
    let names = file.rules.iter().flat_map(|rule| rule.pattern.all()).map(|part| &part.name.text);
    let size = |name: &String| ["P2", "P4", "P8"].iter().position(|ending| name.ends_with(ending));
    let sizes =
        names.filter_map(size).counts().into_iter().max_by_key(|&(size, count)| (count, size));
    let width = 16 << sizes.map_or(1, |(size, _)| size);
    let registers = (0..16).map(|number| format!("r{number}")).join(", ");
    let text = format!(
        "pointers {width} endian little registers r: {} {{ {registers} }} class register = r",
        width.max(32)
    );
    let file = sources.add("<no machine>", &text);
    Machine::read(sources, file, "none").expect("the description is well formed")
}
