//! The assembly that a rule emits, and turning it into text.

use crate::NumberKind;
use bits::I256;
use formula::{Int, Undefined};
use machine::{Atom, Machine, UNKNOWN_MARK};
use source::Span;
use std::fmt::Write;

/// How a register is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// By name, in the machine's spelling with this index.
    Name(usize),
    /// By number, as lcc does for some targets.
    Number,
}

/// A stretch of assembly text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// This text.
    Text(String),
    /// The register in this slot.
    Register(usize, Spelling),
    /// This number, in decimal.
    Number(Int),
    /// The name of the symbol or label in this slot.
    Name(usize, NumberKind),
}

impl Piece {
    /// The same piece over other slots.
    pub(crate) fn moved(
        &self,
        register: impl Fn(usize) -> usize,
        number: impl Fn(usize) -> usize,
    ) -> Piece {
        match self {
            Piece::Text(_) => self.clone(),
            Piece::Register(slot, spelling) => Piece::Register(register(*slot), *spelling),
            Piece::Number(int) => Piece::Number(int.replace(&|part| match *part {
                Int::Number(slot) => Some(Int::Number(number(slot))),
                Int::SameRegister(a, b) => Some(Int::SameRegister(register(a), register(b))),
                _ => None,
            })),
            Piece::Name(slot, kind) => Piece::Name(number(*slot), *kind),
        }
    }
}

/// Joins neighbouring text, so that equal lines have equal pieces.
pub fn joined(pieces: impl IntoIterator<Item = Piece>) -> Vec<Piece> {
    let mut joined = Vec::new();
    for piece in pieces {
        let piece = match piece {
            Piece::Number(Int::Literal(number)) => Piece::Text(number.to_string()),
            other => other,
        };
        match (joined.last_mut(), piece) {
            (_, Piece::Text(text)) if text.is_empty() => {}
            (Some(Piece::Text(before)), Piece::Text(text)) => before.push_str(&text),
            (_, piece) => joined.push(piece),
        }
    }
    joined
}

/// The text of `pieces`, with `?` for each hole.
pub(crate) fn outline(pieces: &[Piece]) -> String {
    pieces.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "?" }).collect()
}

/// One string of an `emit`.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its text and holes.
    pub pieces: Vec<Piece>,
    /// Where it is written.
    pub span: Span,
}

impl Line {
    /// Its text, with `?` for each hole.
    pub fn outline(&self) -> String {
        outline(&self.pieces)
    }
}

/// One way through the conditions of an `emit`.
#[derive(Clone, Debug)]
pub struct Path {
    /// When it is the one emitted.
    pub taken: Int,
    /// Each condition passed, and which way; the same in every instance of a rule.
    pub turns: Vec<(Span, bool)>,
    /// What it emits.
    pub lines: Vec<Line>,
}

impl Path {
    pub(crate) fn always(lines: Vec<Line>) -> Path {
        Path { taken: Int::TRUE, turns: Vec::new(), lines }
    }

    /// Whether it is taken or not according to which registers are chosen.
    pub fn depends_on_registers(&self) -> bool {
        !self.taken.register_pairs().is_empty()
    }
}

/// Writes `register` as assembly.
pub fn write_register(text: &mut String, machine: &Machine, register: usize, spelling: Spelling) {
    match spelling {
        // No form takes the mark, so a register that lacks the spelling does not assemble.
        Spelling::Name(index) => text.push_str(machine.spell(register, index).unwrap_or("?")),
        Spelling::Number => text.push_str(&machine.registers[register].number.to_string()),
    }
}

/// Adds `pieces` to `text`, given every register and number. `name` writes each register, symbol
/// and label.
pub fn write_pieces(
    text: &mut String,
    pieces: &[Piece],
    (registers, numbers): (&[usize], &[I256]),
    name: &mut impl FnMut(&mut String, &Piece),
) -> Result<(), Undefined> {
    for piece in pieces {
        match piece {
            Piece::Text(literal) => text.push_str(literal),
            Piece::Number(int) => {
                // Writing to a string cannot fail.
                let _ = write!(text, "{}", int.value(numbers, registers)?);
            }
            Piece::Register(..) | Piece::Name(..) => name(text, piece),
        }
    }
    Ok(())
}

/// The text of `pieces`, given every register and number. Names spell out their address.
pub fn render(
    pieces: &[Piece],
    machine: &Machine,
    registers: &[usize],
    numbers: &[I256],
) -> Result<String, Undefined> {
    let mut text = String::with_capacity(32);
    let name = &mut |text: &mut String, piece: &Piece| match *piece {
        Piece::Register(slot, spelling) => write_register(text, machine, registers[slot], spelling),
        Piece::Name(slot, kind) => {
            let prefix = if kind == NumberKind::Label { ".L" } else { "sym" };
            let _ = write!(text, "{prefix}{}", numbers[slot].as_u64());
        }
        Piece::Text(_) | Piece::Number(_) => {}
    };
    write_pieces(&mut text, pieces, (registers, numbers), name).map(|()| text)
}

/// What a name written by [`render`] stands for.
pub fn address_atom(word: &str) -> Option<Atom> {
    word.strip_prefix(".L").or_else(|| word.strip_prefix("sym"))?.parse().ok().map(Atom::Address)
}

/// The text of `pieces`, given every register. Each number is added to `unknowns`, and written as
/// a name for its index there.
pub fn render_unknown(
    pieces: &[Piece],
    machine: &Machine,
    registers: &[usize],
    unknowns: &mut Vec<Int>,
) -> String {
    let mut text = String::new();
    for piece in pieces {
        let (letter, int) = match piece {
            Piece::Text(literal) => {
                text.push_str(literal);
                continue;
            }
            Piece::Register(slot, spelling) => {
                write_register(&mut text, machine, registers[*slot], *spelling);
                continue;
            }
            Piece::Number(int) => ('n', int.clone()),
            Piece::Name(slot, _) => ('s', Int::Number(*slot)),
        };
        text.push_str(&format!("{UNKNOWN_MARK}{letter}{}{UNKNOWN_MARK}", unknowns.len()));
        unknowns.push(int);
    }
    text
}

/// What a name written by [`render_unknown`] stands for.
pub fn unknown_atom(word: &str) -> Option<Atom> {
    match word.strip_prefix(UNKNOWN_MARK)?.strip_suffix(UNKNOWN_MARK)?.split_at_checked(1)? {
        ("n", index) => index.parse().ok().map(Atom::Number),
        (_, index) => index.parse().ok().map(Atom::Symbol),
    }
}
