//! A whole program as C, with plain loads, stores and operators.
//!
//! What may wrap is computed without a sign, addresses are added and compared as integers, and
//! every type may alias every other. So the C is defined wherever the program is.

use crate::names::{distinct, is_symbol};
use crate::{Layout, Names, Object, Op, Procedure, Program, Tree, Type};
use rustc_hash::FxHashSet;
use std::fmt::{self, Formatter};

const BYTES_PER_LINE: usize = 24;

impl Program {
    /// A checked program as a C file with the same symbols.
    ///
    /// It is for GCC and Clang, with `-std=c11 -fno-builtin`, on a target with this `layout` and
    /// an `int` of 32 bits.
    pub fn to_c(&self, layout: Layout) -> String {
        let symbols = (self.objects.iter().map(|object| &object.name))
            .chain(self.procedures.iter().map(|procedure| &procedure.name));
        let symbols = symbols.zip(0..).map(|(name, index)| (name.as_str(), 'g', index));
        let mut objects = distinct(symbols, &is_free);
        let procedures = objects.split_off(self.objects.len());
        File { program: self, layout, objects, procedures }.to_string()
    }
}

/// Whether neither C nor the types below have a use for `name`.
fn is_free(name: &str) -> bool {
    is_symbol(name) && !name.starts_with('_') && name != "uptr" && Type::named(name).is_none()
}

struct File<'a> {
    program: &'a Program,
    layout: Layout,
    objects: Vec<String>,
    procedures: Vec<String>,
}

/// What gives something called `name` in C the symbol `symbol`.
fn renaming(name: &str, symbol: &str) -> String {
    if name == symbol { String::new() } else { format!(" __asm__(\"{symbol}\")") }
}

fn array(name: &str, object: &Object) -> String {
    format!("_Alignas({}) unsigned char {name}[{}]", object.alignment, object.size.max(1))
}

fn heading(name: &str, procedure: &Procedure, parameters: &[String]) -> String {
    let result = procedure.result.map_or("void", Type::name);
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    format!("{result} {name}({parameters})")
}

impl fmt::Display for File<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for ty in Type::ALL {
            let sign = if ty.is_signed() { "" } else { "U" };
            let base = match ty {
                Type::Ptr => "void *".into(),
                _ => format!("__{sign}INT{}_TYPE__ ", ty.width(self.layout)),
            };
            writeln!(out, "typedef {base}__attribute__((__may_alias__)) {ty};")?;
        }
        writeln!(out, "typedef __UINTPTR_TYPE__ uptr;")?;
        let bytes = Type::Ptr.bytes(self.layout);
        writeln!(out, "_Static_assert(sizeof(int) == 4 && sizeof(ptr) == {bytes}, \"target\");\n")?;
        for (name, object) in self.objects.iter().zip(&self.program.objects) {
            write!(out, "{}{}", array(name, object), renaming(name, &object.name))?;
            out.write_str(if object.initial.is_empty() { "" } else { " =" })?;
            for line in object.initial.chunks(BYTES_PER_LINE) {
                out.write_str("\n  \"")?;
                line.iter().try_for_each(|&byte| match byte {
                    b' '..=b'~' if !br#""\?"#.contains(&byte) => write!(out, "{}", byte as char),
                    _ => write!(out, "\\{byte:03o}"),
                })?;
                out.write_str("\"")?;
            }
            writeln!(out, ";")?;
        }
        let procedures = || self.procedures.iter().zip(&self.program.procedures);
        for (name, procedure) in procedures() {
            let types = Vec::from_iter(procedure.parameter_types().iter().map(Type::to_string));
            let renaming = renaming(name, &procedure.name);
            writeln!(out, "{}{renaming};", heading(name, procedure, &types))?;
        }
        let globals: FxHashSet<&str> =
            self.objects.iter().chain(&self.procedures).map(String::as_str).collect();
        for (name, procedure) in procedures().filter(|(_, procedure)| !procedure.is_external()) {
            let usable = |name: &str| is_free(name) && !globals.contains(name);
            let names = Names::keeping(self.program, procedure, usable);
            Function { file: self, names, out }.write(name, procedure)?;
        }
        Ok(())
    }
}

/// Which variables may be read before they are assigned: those that some block reads first,
/// unless the entry has assigned them.
fn read_early(procedure: &Procedure) -> Vec<bool> {
    fn reads(tree: &Tree, found: &mut impl FnMut(usize)) {
        match tree.variable_read() {
            Some(variable) => found(variable.number as usize),
            None => tree.operands.iter().for_each(|operand| reads(operand, found)),
        }
    }
    let mut early = vec![false; procedure.variables.len()];
    let mut assigned_in = vec![None; early.len()];
    for (index, block) in procedure.blocks.iter().enumerate() {
        for statement in &block.statements {
            reads(statement, &mut |variable| {
                early[variable] |= ![Some(0), Some(index)].contains(&assigned_in[variable]);
            });
            if let (Some(variable), _) = statement.split_assigned() {
                let place = &mut assigned_in[variable.number as usize];
                *place = Some(if *place == Some(0) { 0 } else { index });
            }
        }
    }
    early
}

/// The conditional and the plain `goto` that end block `index`, without those that fall through.
fn jumps(last: &Tree, index: usize) -> [Option<usize>; 2] {
    let away = |label: &Tree| Some(label.number as usize).filter(|&target| target != index + 1);
    match (last.op, &last.operands[..]) {
        (Op::If, [_, yes, no]) if away(yes).is_none() => [Some(no.number as usize), None],
        (Op::If, [_, yes, no]) => [away(yes), away(no)],
        (Op::Goto, [target]) => [None, away(target)],
        _ => [None; 2],
    }
}

impl Op {
    /// The operator of C that computes it. It must be arithmetic, a comparison or `AddrPlus`.
    pub fn c_mark(self) -> &'static str {
        match self {
            Op::Plus | Op::AddrPlus => "+",
            Op::Minus | Op::Neg => "-",
            Op::Not => "~",
            Op::Mult => "*",
            Op::Div => "/",
            Op::Rem => "%",
            Op::And => "&",
            Op::Or => "|",
            Op::Xor => "^",
            Op::ShiftLeft => "<<",
            Op::ShiftRight => ">>",
            Op::Equal => "==",
            Op::NotEqual => "!=",
            Op::Less => "<",
            Op::LessEqual => "<=",
            Op::Greater => ">",
            Op::GreaterEqual => ">=",
            _ => unreachable!("{self} does more than compute"),
        }
    }
}

/// What a C expression must give of a tree.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    /// Its value, in its own type or the one that C promotes that to.
    Value,
    /// Its bits, as the low ones of an unsigned type that C does not promote.
    Bits,
}

struct Function<'a, 'f> {
    file: &'a File<'a>,
    names: Names<'a>,
    out: &'a mut Formatter<'f>,
}

impl Function<'_, '_> {
    fn write(&mut self, name: &str, procedure: &Procedure) -> fmt::Result {
        let variables = self.names.variables.iter().zip(&procedure.variables);
        let variables = Vec::from_iter(variables.map(|(name, ty)| format!("{ty} {name}")));
        writeln!(
            self.out,
            "\n{} {{",
            heading(name, procedure, &variables[..procedure.parameters])
        )?;
        for (variable, early) in
            variables.iter().zip(read_early(procedure)).skip(procedure.parameters)
        {
            writeln!(self.out, "  {variable}{};", if early { " = 0" } else { "" })?;
        }
        for (name, object) in self.names.frame.iter().zip(&procedure.frame) {
            writeln!(self.out, "  {};", array(name, object))?;
        }
        let lasts = procedure.blocks.iter().filter_map(|block| block.statements.last()).zip(0..);
        let targets: FxHashSet<usize> =
            lasts.flat_map(|(last, index)| jumps(last, index)).flatten().collect();
        for (index, block) in procedure.blocks.iter().enumerate() {
            if targets.contains(&index) {
                writeln!(self.out, "{}:", self.names.labels[index])?;
            }
            block.statements.iter().try_for_each(|statement| self.statement(statement, index))?;
        }
        writeln!(self.out, "}}")
    }

    fn statement(&mut self, statement: &Tree, block: usize) -> fmt::Result {
        let (assigned, operands) = statement.split_assigned();
        if matches!(statement.op, Op::BeginProcedure | Op::EndProcedure | Op::If | Op::Goto) {
            let [conditional, plain] = jumps(statement, block);
            if let Some(target) = conditional {
                let negated = operands[1].number as usize == block + 1;
                self.out.write_str(if negated { "  if (!" } else { "  if (" })?;
                self.expression(&operands[0], Want::Value, negated)?;
                writeln!(self.out, ") goto {};", self.names.labels[target])?;
            }
            return plain
                .map_or(Ok(()), |to| writeln!(self.out, "  goto {};", self.names.labels[to]));
        }
        self.out.write_str("  ")?;
        if let Some(variable) = assigned {
            write!(self.out, "{} = ", self.names.variables[variable.number as usize])?;
        }
        match (statement.op, operands) {
            (Op::Call, _) => {
                write!(self.out, "{}(", self.file.procedures[statement.number as usize])?
            }
            (Op::Return, []) => self.out.write_str("return")?,
            (Op::Return, _) => self.out.write_str("return ")?,
            (_, [address, value]) => {
                self.memory(statement.ty, address)?;
                self.out.write_str(" = ")?;
                self.expression(value, Want::Value, false)?;
                return writeln!(self.out, ";");
            }
            _ => {}
        }
        for (index, operand) in operands.iter().enumerate() {
            self.out.write_str(if index == 0 { "" } else { ", " })?;
            self.expression(operand, Want::Value, false)?;
        }
        writeln!(self.out, "{};", if statement.op == Op::Call { ")" } else { "" })
    }

    fn memory(&mut self, ty: Type, address: &Tree) -> fmt::Result {
        write!(self.out, "*({ty} *)")?;
        let want = if address.op == Op::AddrPlus { Want::Bits } else { Want::Value };
        self.expression(address, want, true)
    }

    /// The type that holds the `Bits` of `ty`.
    fn carrier(&self, ty: Type) -> &'static str {
        match ty {
            Type::Ptr => "uptr",
            _ if ty.width(self.file.layout) > 32 => "u64",
            _ => "u32",
        }
    }

    /// `tight` says that it stands under another operator.
    fn expression(&mut self, tree: &Tree, want: Want, tight: bool) -> fmt::Result {
        let ty = tree.value_type();
        let gives = match tree.op {
            Op::Const => return self.constant(tree, want),
            Op::Neg | Op::Not | Op::Plus | Op::Minus | Op::Mult | Op::ShiftLeft | Op::AddrPlus => {
                Want::Bits
            }
            Op::And | Op::Or | Op::Xor => want,
            _ => Want::Value,
        };
        let cast = gives != want && ty.name() != self.carrier(ty);
        if cast {
            write!(
                self.out,
                "({})",
                if want == Want::Bits { self.carrier(ty) } else { ty.name() }
            )?;
        }
        let index = tree.number as usize;
        match (tree.op, &tree.operands[..]) {
            (Op::ObjectAddr, _) => self.out.write_str(&self.file.objects[index]),
            (Op::FrameAddr, _) => self.out.write_str(&self.names.frame[index]),
            (Op::Content, [variable]) if variable.op == Op::Var => {
                self.out.write_str(&self.names.variables[variable.number as usize])
            }
            (Op::Content, [address]) => self.memory(ty, address),
            (Op::Convert, [operand]) => {
                let via = if ty == Type::Ptr && operand.value_type() != ty { "(uptr)" } else { "" };
                write!(self.out, "({ty}){via}")?;
                self.expression(operand, number_of(operand), true)
            }
            (op, operands) => {
                let wrap = cast || tight;
                self.out.write_str(if wrap { "(" } else { "" })?;
                let each = if op.is_comparison() { number_of(&operands[0]) } else { gives };
                if let [left, _] = operands {
                    self.expression(left, each, true)?;
                    write!(self.out, " {} ", op.c_mark())?;
                } else {
                    self.out.write_str(op.c_mark())?;
                }
                let last = if op == Op::ShiftLeft { Want::Value } else { each };
                self.expression(&operands[operands.len() - 1], last, true)?;
                self.out.write_str(if wrap { ")" } else { "" })
            }
        }
    }

    fn constant(&mut self, tree: &Tree, want: Want) -> fmt::Result {
        let (ty, layout) = (tree.ty, self.file.layout);
        let (width, number) = (ty.width(layout), tree.number);
        let long = if width > 32 { "ll" } else { "" };
        match want {
            Want::Value if ty == Type::Ptr => write!(self.out, "(ptr){number}u{long}"),
            Want::Value if width >= 32 && ty.is_signed() && number == ty.range(layout).0 => {
                write!(self.out, "({}{long} - 1)", number + 1)
            }
            Want::Value if width < 32 || ty.is_signed() => write!(self.out, "{number}{long}"),
            _ if number < 0 => write!(self.out, "({number}u{long})"),
            _ => write!(self.out, "{number}u{long}"),
        }
    }
}

/// What gives the number that `tree` denotes. For an address, that is its bits.
fn number_of(tree: &Tree) -> Want {
    if tree.value_type() == Type::Ptr { Want::Bits } else { Want::Value }
}
