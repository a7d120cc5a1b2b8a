//! What things are called.

use crate::{Op, Procedure, Program, Tree, Type};
use rustc_hash::FxHashSet;
use std::fmt;

/// Those of C23 and GNU C that no rule of C reserves otherwise.
const C_KEYWORDS: &[&str] = &[
    "alignas",
    "alignof",
    "asm",
    "auto",
    "bool",
    "break",
    "case",
    "char",
    "const",
    "constexpr",
    "continue",
    "default",
    "do",
    "double",
    "else",
    "enum",
    "extern",
    "false",
    "float",
    "for",
    "goto",
    "if",
    "inline",
    "int",
    "long",
    "nullptr",
    "register",
    "restrict",
    "return",
    "short",
    "signed",
    "sizeof",
    "static",
    "static_assert",
    "struct",
    "switch",
    "thread_local",
    "true",
    "typedef",
    "typeof",
    "typeof_unqual",
    "union",
    "unsigned",
    "void",
    "volatile",
    "while",
];

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether C can refer to something called `name`.
pub(crate) fn is_symbol(name: &str) -> bool {
    is_identifier(name) && C_KEYWORDS.binary_search(&name).is_err()
}

/// `given`, with each name that is not `usable` or is repeated replaced by a new one.
pub(crate) fn distinct<'a>(
    given: impl Iterator<Item = (&'a str, char, usize)> + Clone,
    usable: &impl Fn(&str) -> bool,
) -> Vec<String> {
    let taken: FxHashSet<&str> = given.clone().map(|(name, ..)| name).collect();
    let mut seen = FxHashSet::default();
    let choose = |(name, letter, index): (&'a str, char, usize)| {
        if !name.is_empty() && usable(name) && seen.insert(name) {
            return name.to_owned();
        }
        let mut fresh = format!("{letter}{index}");
        while taken.contains(fresh.as_str()) || !usable(&fresh) {
            fresh.push('_');
        }
        fresh
    };
    given.map(choose).collect()
}

/// The names that one procedure's trees are printed with: its own, or made up where it has none.
pub struct Names<'a> {
    program: &'a Program,
    pub(crate) variables: Vec<String>,
    pub(crate) frame: Vec<String>,
    pub(crate) labels: Vec<String>,
}

impl<'a> Names<'a> {
    /// The names of `procedure`, which is part of the checked `program`.
    pub fn new(program: &'a Program, procedure: &Procedure) -> Self {
        Names::keeping(program, procedure, |_| true)
    }

    /// As `new`, but with only such local names as are `usable`.
    pub(crate) fn keeping(
        program: &'a Program,
        procedure: &Procedure,
        usable: impl Fn(&str) -> bool,
    ) -> Self {
        let variables = (0..procedure.variables.len()).map(|index| {
            (procedure.variable_names.get(index).map_or("", String::as_str), 'v', index)
        });
        let frame = procedure.frame.iter().zip(0..).map(|(it, index)| (&*it.name, 'f', index));
        let labels = procedure.blocks.iter().zip(0..).map(|(it, index)| (&*it.name, 'L', index));
        let mut variables = distinct(variables.chain(frame), &usable);
        let frame = variables.split_off(procedure.variables.len());
        Names { program, variables, frame, labels: distinct(labels, &usable) }
    }

    /// What a `Var`, an `ObjectAddr`, a `FrameAddr`, a `Label` or a `Call` refers to.
    pub fn of(&self, tree: &Tree) -> Option<&str> {
        let index = usize::try_from(tree.number).ok()?;
        let name = match tree.op {
            Op::Var => self.variables.get(index),
            Op::FrameAddr => self.frame.get(index),
            Op::Label => self.labels.get(index),
            Op::ObjectAddr => self.program.objects.get(index).map(|object| &object.name),
            Op::Call => self.program.procedures.get(index).map(|callee| &callee.name),
            _ => None,
        };
        name.map(String::as_str)
    }

    /// A node without its operands, such as `Plus.i32`, `Const.i32 4` or `Var a`.
    pub fn node(&self, tree: &Tree) -> String {
        Printed { names: self, tree, whole: false }.to_string()
    }

    /// A tree in full, such as `Neg.i32(Content.i32(Var a))`.
    pub fn tree(&self, tree: &Tree) -> String {
        Printed { names: self, tree, whole: true }.to_string()
    }
}

struct Printed<'a> {
    names: &'a Names<'a>,
    tree: &'a Tree,
    whole: bool,
}

/// The type of the value that a node computes, moves or compares, where that is worth writing.
fn suffix(tree: &Tree) -> Option<Type> {
    let written = match tree.op {
        Op::Var | Op::BeginProcedure | Op::EndProcedure => false,
        Op::Call => tree.split_assigned().0.is_some(),
        Op::Return => !tree.operands.is_empty(),
        op => op.has_suffix(),
    };
    written.then_some(tree.ty)
}

impl fmt::Display for Printed<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tree = self.tree;
        out.write_str(tree.op.name())?;
        if let Some(ty) = suffix(tree) {
            write!(out, ".{ty}")?;
        }
        if let Some(name) = self.names.of(tree) {
            write!(out, " {name}")?;
        } else if tree.op == Op::Const {
            write!(out, " {}", tree.number)?;
        }
        if !self.whole || (tree.operands.is_empty() && tree.op != Op::Call) {
            return Ok(());
        }
        out.write_str("(")?;
        for (index, tree) in tree.operands.iter().enumerate() {
            write!(out, "{}{}", if index == 0 { "" } else { ", " }, Printed { tree, ..*self })?;
        }
        out.write_str(")")
    }
}
