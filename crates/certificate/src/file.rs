//! All of an assembly file but its instructions: sections, symbols and data.

use crate::Check;
use crate::assembly::Lines;
use crate::fault::{Checked, fault, require};
use ir::{Object, Program};
use spec::Spec;
use std::borrow::Cow;

const ALIAS: &str = ".L.";

/// How instructions must refer to each object, and then to each procedure: by an alias, if the name
/// could be taken for a register.
pub(crate) fn symbols<'p>(spec: &Spec, program: &'p Program) -> Vec<Cow<'p, str>> {
    let objects = program.objects.iter().map(|object| &object.name);
    let names = objects.chain(program.procedures.iter().map(|procedure| &procedure.name));
    let symbol = |name: &'p String| match spec.machine.register_written(&name.to_ascii_lowercase())
    {
        Some(_) => format!("{ALIAS}{name}").into(),
        None => name.into(),
    };
    names.map(symbol).collect()
}

/// Gives the index and the code of each procedure that is defined.
pub(crate) fn check<'t>(check: &Check, text: &'t str) -> Checked<Vec<(usize, Lines<'t>)>> {
    let (spec, program) = (check.rules.spec, check.program);
    let (mut lines, mut procedures) = (Lines { text, at: 0 }, Vec::new());
    for name in check.symbols.iter().filter_map(|symbol| symbol.strip_prefix(ALIAS)) {
        lines.expect(&format!("\t.set {ALIAS}{name}, {name}\n"))?;
    }
    let least = spec.symbols.alignment;
    for (index, procedure) in program.procedures.iter().enumerate() {
        if procedure.is_external() {
            continue;
        }
        let name = &procedure.name;
        lines.expect("\n\t.text\n")?;
        symbol(&mut lines, name, least.max(spec.machine.code_alignment.into()), "function")?;
        let unended = || fault(text.len(), format!("expected `.size {name}, . - {name}`"));
        procedures.push((index, lines.until(".size").ok_or_else(unended)?));
        lines.expect(&format!("\t.size {name}, . - {name}\n"))?;
    }
    for object in &program.objects {
        let is_zero = object.initial.iter().all(|&byte| byte == 0);
        let is_bss = is_zero && lines.peek() == ".bss";
        lines.expect(if is_bss { "\n\t.bss\n" } else { "\n\t.data\n" })?;
        symbol(&mut lines, &object.name, least.max(object.alignment.into()), "object")?;
        data(&mut lines, object)?;
        lines.expect(&format!("\t.size {}, {}\n", object.name, object.size))?;
    }
    lines.expect("\n\t.section .note.GNU-stack, \"\", %progbits\n")?;
    lines.expect_end().map(|()| procedures)
}

/// A number in decimal. The assembler would read one with a leading 0 in octal.
fn decimal(word: &str) -> Option<u64> {
    let word = word.trim_matches([' ', '\t']);
    word.parse().ok().filter(|_| word == "0" || !word.starts_with(['0', '+']))
}

fn symbol(lines: &mut Lines, name: &str, alignment: u64, kind: &str) -> Checked {
    let stated = lines.operands_of(".balign").and_then(decimal);
    if !stated.is_some_and(|stated| stated.is_power_of_two() && stated >= alignment) {
        return Err(fault(lines.at, format!("expected `.balign {alignment}`")));
    }
    lines.skip();
    lines.expect(&format!("\t.globl {name}\n\t.type {name}, %{kind}\n{name}:\n"))
}

fn data(lines: &mut Lines, object: &Object) -> Checked {
    // An empty object still has an address of its own.
    let (mut left, mut initial) = (u64::from(object.size).max(1), object.initial.iter().copied());
    while left > 0 {
        let length = if let Some(row) = lines.operands_of(".byte") {
            let is_next = |word| decimal(word) == Some(initial.next().unwrap_or(0).into());
            row.split(',').map(is_next).try_fold(0, |count, is| is.then_some(count + 1))
        } else {
            let count = lines.operands_of(".zero").and_then(decimal).filter(|&count| count <= left);
            count.filter(|&count| initial.by_ref().take(count as usize).all(|byte| byte == 0))
        };
        let wrong = || fault(lines.at, format!("these are not the bytes of `{}`", object.name));
        let length = length.ok_or_else(wrong)?;
        require(length <= left, lines.at, "the object has fewer bytes than this")?;
        left -= length;
        lines.skip();
    }
    Ok(())
}
