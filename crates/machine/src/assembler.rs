//! Parsing GNU assembly against a description.
//!
//! Parsing settles which forms a line could be. Whether its numbers are in range is a question of
//! values, which the emulator or the solver answers.

use crate::Machine;
use crate::line::Line;
use crate::model::{Hole, Role};
use crate::text::has_line_marker;
use crate::tokens::{Token, split_unknowns, tokenize};
use formula::Bits;
use smallvec::SmallVec;

/// The most instructions parsed together.
const MAX_INSTRUCTIONS: usize = 256;
/// The most tokens in one, which bounds how deep its expressions nest.
const MAX_TOKENS: usize = 200;

/// What a name in assembly text stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atom {
    /// A symbol or a label with this address.
    Address(u64),
    /// An unknown number, by its index.
    Number(usize),
    /// A symbol or a label whose address is the unknown number with this index.
    Symbol(usize),
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Register(usize),
    /// A number or an address, and what it needs to have a value.
    Value(Bits, Vec<Bits>),
    /// A local label, by the index of the instruction after it.
    Local(usize),
    Operand(Box<Reading>),
}

/// One way of reading some text: a form, and what fills its holes.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub form: usize,
    /// Where it stands among its statement's tokens.
    pub position: usize,
    pub arguments: SmallVec<[Argument; 3]>,
    /// What must be true for unknown numbers to be printed as the form spells them.
    pub requires: Vec<Bits>,
    /// Excused readings of the same text, which the assembler would take first.
    pub unless: Vec<Reading>,
    /// What must be 1 for an instruction to run.
    pub prefix: Option<Box<Argument>>,
    /// Why it cannot be judged, if it cannot.
    pub unsupported: Option<String>,
}

/// A parsed instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// The index of the line that it stands in.
    pub line: usize,
    /// The assembler takes the first whose numbers are in range.
    pub(crate) readings: Vec<Reading>,
}

/// Parsed straight-line code, whose local jumps all go forward.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The instructions.
    pub instructions: Vec<Instruction>,
    /// The outside labels that it defines, each with the index of the instruction after it.
    pub labels: Vec<(Atom, usize)>,
}

/// Text that denotes a value by itself: a number, a symbol, a register or an address.
#[derive(Clone, Debug)]
pub struct Operand {
    pub(crate) readings: Vec<Argument>,
    /// The width of its value.
    pub width: u32,
}

/// Why text was not parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssemblyError {
    /// The index of the line at fault.
    pub line: usize,
    /// The cause.
    pub message: String,
    /// Whether the text is wrong; if not, it is only beyond what can be judged.
    pub malformed: bool,
}

impl Machine {
    /// Parses `lines`. `atom` says what the names in them stand for.
    pub fn assemble<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a str>,
        atom: &dyn Fn(&str) -> Option<Atom>,
    ) -> Result<Assembly, AssemblyError> {
        self.parse(lines, atom, false)
    }

    pub(crate) fn parse<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a str>,
        atom: &dyn Fn(&str) -> Option<Atom>,
        lenient: bool,
    ) -> Result<Assembly, AssemblyError> {
        let mut assembly = Assembly::default();
        let (mut tokens, mut statements, mut locals) =
            (Vec::with_capacity(32), Vec::new(), Vec::new());
        for (line, text) in lines.into_iter().enumerate() {
            if has_line_marker(text) {
                let message =
                    "the assembler takes `#`, a number and a string for a directive".into();
                return Err(AssemblyError { line, message, malformed: false });
            }
            for statement in self.statements(text) {
                let mut start = tokens.len();
                tokenize(statement, &mut tokens);
                while let [label, Token { text: ":", .. }, ..] = tokens[start..] {
                    match atom(label.text) {
                        _ if label.text.bytes().all(|byte| byte.is_ascii_digit()) => {
                            // GNU as compares labels as numbers, so each must have one spelling.
                            if !label
                                .text
                                .parse::<i32>()
                                .is_ok_and(|it| it.to_string() == label.text)
                            {
                                let message = format!(
                                    "the label `{}` has a leading zero, or is too large",
                                    label.text
                                );
                                return Err(AssemblyError { line, message, malformed: false });
                            }
                            locals.push((label.text, statements.len()))
                        }
                        Some(atom) => assembly.labels.push((atom, statements.len())),
                        None => {
                            let message = format!(
                                "each use would define `{}` again; write `1:` and `1f`",
                                label.text
                            );
                            return Err(AssemblyError { line, message, malformed: true });
                        }
                    }
                    start += 2;
                }
                if statements.len() >= MAX_INSTRUCTIONS || tokens.len() - start > MAX_TOKENS {
                    let message = format!(
                        "it has more than {MAX_INSTRUCTIONS} instructions, or one of more than {MAX_TOKENS} tokens"
                    );
                    return Err(AssemblyError { line, message, malformed: false });
                }
                if start < tokens.len() {
                    split_unknowns(&mut tokens, start, atom);
                    statements.push((line, start..tokens.len()));
                }
            }
        }
        // A directive may give later lines a meaning, so they are not called wrong after one.
        let mut unsupported = None;
        for (index, (line, range)) in statements.into_iter().enumerate() {
            let (tokens, locals) = (&tokens[range], &locals[..]);
            let statement =
                Line { machine: self, tokens, atom, locals, index, lenient, tries: 0.into() };
            match statement.readings() {
                Ok(readings) => assembly.instructions.push(Instruction { line, readings }),
                Err((message, true)) if unsupported.is_none() => {
                    return Err(AssemblyError { line, message, malformed: true });
                }
                Err((message, _)) => {
                    unsupported =
                        unsupported.or(Some(AssemblyError { line, message, malformed: false }))
                }
            }
        }
        unsupported.map_or(Ok(assembly), Err)
    }

    /// Parses `text` as an operand that denotes a value by itself.
    pub fn operand(&self, text: &str, atom: &dyn Fn(&str) -> Option<Atom>) -> Option<Operand> {
        let mut tokens = Vec::new();
        tokenize(text, &mut tokens);
        split_unknowns(&mut tokens, 0, atom);
        let line = Line {
            machine: self,
            tokens: &tokens,
            atom,
            locals: &[],
            index: 0,
            lenient: false,
            tries: 0.into(),
        };
        let whole = |holes: &mut dyn Iterator<Item = Hole>, width| {
            let mut readings = Vec::new();
            for hole in holes {
                line.fill(hole, 0, &mut |argument, end, unsupported| {
                    if end == tokens.len() && unsupported.is_none() {
                        readings.push(argument);
                    }
                });
            }
            (!readings.is_empty()).then_some(Operand { readings, width })
        };
        let single = |hole, width| whole(&mut std::iter::once(hole), width);
        let kinds = |role| self.operands.iter().enumerate().filter(move |(_, it)| it.role == role);
        let pointer_width = self.layout.pointer_width;
        single(Hole::Number, 64)
            .or_else(|| single(Hole::Symbol { far: false }, pointer_width))
            .or_else(|| {
                let (register, spelling) = self.register_written(text.trim())?;
                let class = crate::RegisterSet::only(register);
                single(Hole::Register { class, spelling }, self.registers[register].width)
            })
            .or_else(|| {
                // An address is good if an access of any size takes it.
                let holes = &mut kinds(Role::Address).map(|(index, _)| Hole::Operand(index));
                whole(holes, pointer_width)
            })
            .or_else(|| {
                // The first kind that fits may take only some values of an unknown number.
                let mut fitting = kinds(Role::Immediate)
                    .filter_map(|(index, it)| single(Hole::Operand(index), it.width));
                let Operand { mut readings, width } = fitting.next()?;
                readings.extend(fitting.filter(|it| it.width >= width).flat_map(|it| it.readings));
                Some(Operand { readings, width })
            })
            .filter(|_| !line.gave_up())
    }
}

impl Assembly {
    /// The index of the first instruction that can jump.
    pub fn first_branch(&self, machine: &Machine) -> Option<usize> {
        let can_jump = |reading: &Reading| machine.forms[reading.form].meaning.jumps(&|_| true);
        self.instructions.iter().position(|instruction| instruction.readings.iter().any(can_jump))
    }
}
