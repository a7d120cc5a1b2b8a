//! Changes to one line of a rule's code.

use crate::Kind;
use crate::numbers::shown;
use crate::words::{Vocabulary, words};
use fastrand::Rng;
use formula::{Int, IntBinary};
use itertools::Itertools;
use machine::Machine;
use spec::{Instance, Piece, Spelling};
use std::ops::Range;

/// How many other words are put in the place of each.
const NEAR_MISSES: usize = 3;

/// Something in a line that could have been written otherwise.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Word(String),
    /// A number that is computed.
    Computed(Int),
    /// The operands at these two places.
    Operands(usize, usize),
    /// The registers in this spelling.
    Spelling(usize),
    Whole,
}

#[derive(Clone)]
pub(crate) enum Edit {
    Word(String, String),
    Literal(u64, u64),
    Computed(Int, i8),
    Swap(usize, usize),
    Respell(usize, usize),
    Drop,
}

pub(crate) fn sites(pieces: &[Piece]) -> Vec<Site> {
    let words = words(pieces).map(|(word, ..)| Site::Word(word.to_owned()));
    let holes = pieces.iter().filter_map(|piece| match piece {
        Piece::Number(int) => Some(Site::Computed(int.clone())),
        Piece::Register(_, Spelling::Name(spelling)) => Some(Site::Spelling(*spelling)),
        _ => None,
    });
    let pairs = (0..operands(&letters(pieces)).len()).tuple_combinations();
    let swaps = pairs.map(|(first, second)| Site::Operands(first, second));
    words.chain(holes).chain(swaps).chain([Site::Whole]).collect()
}

impl Site {
    /// Its edits, the likeliest first, and how many of them are wanted.
    pub fn edits(&self, machine: &Machine, known: &Vocabulary, seed: u64) -> (Vec<Edit>, usize) {
        match self {
            Site::Word(word) => match word.parse::<u64>() {
                Ok(number) => {
                    let near = [number.checked_add(1), number.checked_sub(1)].into_iter();
                    (near.flatten().map(|new| Edit::Literal(number, new)).collect(), 1)
                }
                Err(_) => {
                    let near = known.near(word, &mut Rng::with_seed(seed)).into_iter();
                    (near.map(|new| Edit::Word(word.clone(), new.into())).collect(), NEAR_MISSES)
                }
            },
            Site::Computed(int) => ([1, -1].map(|by| Edit::Computed(int.clone(), by)).into(), 1),
            &Site::Operands(first, second) => (vec![Edit::Swap(first, second)], 1),
            &Site::Spelling(old) => {
                let others = (0..machine.spelling_count()).filter(|&new| new != old);
                (others.map(|new| Edit::Respell(old, new)).collect(), 1)
            }
            Site::Whole => (vec![Edit::Drop], 1),
        }
    }
}

impl Edit {
    pub fn kind(&self) -> Kind {
        match self {
            Edit::Word(..) => Kind::NearMiss,
            Edit::Literal(..) | Edit::Computed(..) => Kind::Number,
            Edit::Swap(..) => Kind::Swap,
            Edit::Respell(..) => Kind::Width,
            Edit::Drop => Kind::Instruction,
        }
    }

    /// What it does to `line`, which is as the source has it, of `instance`.
    pub fn describe(&self, line: &str, instance: &Instance, machine: &Machine) -> String {
        let register = |spelling: &usize| match machine.modifier(*spelling) {
            "" => "whole registers".to_owned(),
            modifier => format!("`:{modifier}`"),
        };
        match self {
            Edit::Word(old, new) => format!("`{new}` for `{old}` in `{line}`"),
            Edit::Literal(old, new) => format!("{new} for {old} in `{line}`"),
            Edit::Computed(int, by) => {
                let way = if *by > 0 { "more" } else { "less" };
                format!("one {way} than `{}` in `{line}`", shown(int, instance))
            }
            Edit::Swap(first, second) => {
                format!("operands {} and {} swapped in `{line}`", first + 1, second + 1)
            }
            Edit::Respell(old, new) => {
                format!("{} for {} in `{line}`", register(new), register(old))
            }
            Edit::Drop => format!("without `{line}`"),
        }
    }

    /// The line so edited, if that changes it. No pieces are no line.
    pub fn apply(&self, pieces: &[Piece], machine: &Machine) -> Option<Vec<Piece>> {
        let replace = |new: &dyn Fn(&Piece) -> Option<Piece>| {
            pieces.iter().map(|piece| new(piece).unwrap_or_else(|| piece.clone())).collect()
        };
        let edited = match self {
            Edit::Word(old, new) => with_word(pieces, old, new)?,
            Edit::Literal(old, new) => with_word(pieces, &old.to_string(), &new.to_string())?,
            Edit::Computed(int, by) => replace(&|piece| {
                matches!(piece, Piece::Number(own) if own == int)
                    .then(|| Piece::Number(int.clone().binary(IntBinary::Add, Int::literal(*by))))
            }),
            &Edit::Swap(first, second) => {
                let letters = letters(pieces);
                let operands = operands(&letters);
                let (a, b) = (operands.get(first)?.clone(), operands.get(second)?.clone());
                let parts = [0..a.start, b.clone(), a.end..b.start, a, b.end..letters.len()];
                spec::joined(parts.into_iter().flat_map(|part| letters[part].to_vec()))
            }
            // Two spellings may be one in all but name.
            &Edit::Respell(old, new) => {
                let any = machine.allocatable.first()?;
                replace(&|piece| match *piece {
                    Piece::Register(slot, Spelling::Name(own))
                        if own == old && machine.spell(any, old) != machine.spell(any, new) =>
                    {
                        Some(Piece::Register(slot, Spelling::Name(new)))
                    }
                    _ => None,
                })
            }
            Edit::Drop => Vec::new(),
        };
        (edited != pieces).then_some(edited)
    }
}

fn with_word(pieces: &[Piece], old: &str, new: &str) -> Option<Vec<Piece>> {
    let (_, index, place) = words(pieces).find(|(word, ..)| *word == old)?;
    let mut edited = pieces.to_vec();
    if let Piece::Text(text) = &mut edited[index] {
        text.replace_range(place, new);
    }
    Some(edited)
}

/// The same line, with a piece for each character of its text.
fn letters(pieces: &[Piece]) -> Vec<Piece> {
    let split = |piece: &Piece| match piece {
        Piece::Text(text) => text.chars().map(|letter| Piece::Text(letter.into())).collect(),
        hole => vec![hole.clone()],
    };
    pieces.iter().flat_map(split).collect()
}

/// Where each operand of the line's first instruction is. Commas and `=` part them.
fn operands(letters: &[Piece]) -> Vec<Range<usize>> {
    let (mut found, mut open, mut depth) = (Vec::new(), None::<Range<usize>>, 0);
    let mut after_space = false;
    for (index, letter) in letters.iter().enumerate() {
        let letter = if let Piece::Text(text) = letter { &text[..] } else { "" };
        match (letter, depth) {
            (";" | "\n", _) => break,
            ("," | "=", 0) => found.extend(open.take()),
            (" " | "\t", 0) => after_space = true,
            _ => {
                depth += i32::from(matches!(letter, "(" | "["));
                depth -= i32::from(matches!(letter, ")" | "]"));
                // Whatever stands apart before the first operand is the mnemonic, or a prefix.
                let is_new = std::mem::take(&mut after_space) && found.is_empty();
                open = Some(open.filter(|_| !is_new).map_or(index, |open| open.start)..index + 1);
            }
        }
    }
    found.extend(open);
    found
}
