//! A whole program as text that reads back to the same program, with only the suffixes it needs.

use crate::{Names, Object, Op, Procedure, Program, Tree, Type};
use std::fmt::{self, Formatter};

const BYTES_PER_LINE: usize = 24;

/// The program must have passed [`Program::check`].
impl fmt::Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for object in &self.objects {
            write_object(out, "object", &object.name, object)?;
        }
        for (index, procedure) in self.procedures.iter().enumerate() {
            if index + self.objects.len() > 0 {
                writeln!(out)?;
            }
            write_procedure(out, procedure, &Names::new(self, procedure))?;
        }
        Ok(())
    }
}

fn write_object(out: &mut Formatter, keyword: &str, name: &str, object: &Object) -> fmt::Result {
    write!(out, "{keyword} {name}: u8[{}]", object.size)?;
    if object.alignment > 1 {
        write!(out, " align {}", object.alignment)?;
    }
    if object.initial.len() > BYTES_PER_LINE {
        writeln!(out, " = [")?;
        for line in object.initial.chunks(BYTES_PER_LINE) {
            writeln!(out, "  \"{}\",", line.escape_ascii())?;
        }
        write!(out, "]")?;
    } else if !object.initial.is_empty() {
        write!(out, " = \"{}\"", object.initial.escape_ascii())?;
    }
    writeln!(out)
}

fn write_procedure(out: &mut Formatter, procedure: &Procedure, names: &Names) -> fmt::Result {
    let mut variables =
        names.variables.iter().zip(&procedure.variables).map(|(name, ty)| format!("{name}: {ty}"));
    let parameters = Vec::from_iter(variables.by_ref().take(procedure.parameters)).join(", ");
    let keyword = if procedure.is_external() { "external" } else { "procedure" };
    write!(out, "{keyword} {}({parameters})", procedure.name)?;
    if let Some(result) = procedure.result {
        write!(out, " -> {result}")?;
    }
    let Some((_exit, blocks)) = procedure.blocks.split_last() else { return writeln!(out) };
    writeln!(out, " {{")?;
    variables.try_for_each(|variable| writeln!(out, "  var {variable}"))?;
    for (name, object) in names.frame.iter().zip(&procedure.frame) {
        write_object(out, "  frame", name, object)?;
    }
    for (index, block) in blocks.iter().enumerate() {
        if index > 0 {
            writeln!(out, "{}:", names.labels[index])?;
        }
        for tree in &block.statements[usize::from(index == 0)..] {
            writeln!(out, "  {}", Short { names, tree, implied: false })?;
        }
    }
    writeln!(out, "}}")
}

/// A tree in the short forms.
#[derive(Clone, Copy)]
struct Short<'a> {
    names: &'a Names<'a>,
    tree: &'a Tree,
    /// Whether its place says what type it has.
    implied: bool,
}

impl Short<'_> {
    /// The name that `tree` refers to, unless alone it would read as an operator.
    fn bare(&self, tree: &Tree) -> Option<&str> {
        self.names.of(tree).filter(|name| Op::named(name).is_none())
    }

    fn write_operands(&self, out: &mut Formatter, operands: &[Tree]) -> fmt::Result {
        let implied = self.tree.op != Op::Convert;
        out.write_str("(")?;
        for (index, tree) in operands.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { ", " })?;
            // Alone in this place, a variable's name could mean the variable itself.
            if (self.tree.op, self.tree.ty, index) == (Op::Assign, Type::Ptr, 0)
                && tree.variable_read().is_some()
            {
                out.write_str(&self.names.tree(tree))?;
            } else {
                fmt::Display::fmt(&Short { tree, implied, ..*self }, out)?;
            }
        }
        out.write_str(")")
    }
}

impl fmt::Display for Short<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Short { names, tree, implied } = *self;
        let (assigned, operands) = tree.split_assigned();
        if let Some(variable) = assigned {
            write!(out, "{} = ", names.variables[variable.number as usize])?;
            if tree.op == Op::Assign {
                return Short { tree: &operands[0], implied: true, ..*self }.fmt(out);
            }
        }
        let bare = match tree.op {
            Op::Const if implied => return write!(out, "{}", tree.number),
            Op::Content if tree.variable_read().is_some() => self.bare(&operands[0]),
            Op::FrameAddr | Op::Label => self.bare(tree),
            _ => None,
        };
        if let Some(name) = bare {
            return out.write_str(name);
        }
        match tree.op {
            Op::Call => write!(out, "Call {}", names.of(tree).unwrap_or_default())?,
            _ if operands.is_empty() => return out.write_str(&names.node(tree)),
            op if op == Op::Return || (implied && op.is_arithmetic()) => write!(out, "{op}")?,
            _ => out.write_str(&names.node(tree))?,
        }
        self.write_operands(out, operands)
    }
}
