//! The words of a machine's assembly, and which of them are easily taken for one another.

use fastrand::Rng;
use itertools::Itertools;
use machine::{Hole, Machine, is_word_character};
use spec::Piece;
use std::collections::BTreeSet;
use std::ops::Range;

/// The mnemonics, and the fixed words in operands, such as the names of shifts and relocations.
pub(crate) struct Vocabulary([BTreeSet<String>; 2]);

impl Vocabulary {
    pub fn of(machine: &Machine) -> Vocabulary {
        let (mut mnemonics, mut others) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = machine.described_forms().map(|form| (form, true)).collect_vec();
        let mut kinds = BTreeSet::new();
        while let Some((form, is_instruction)) = pending.pop() {
            let outline = machine.outline(form);
            let words = outline.between.iter().flat_map(|text| ranges(text).map(|at| &text[at]));
            let mut words = words.map(str::to_owned);
            if is_instruction {
                mnemonics.extend(words.next());
            }
            others.extend(words.filter(|word| machine.register_written(word).is_none()));
            for hole in outline.holes {
                if let Hole::Operand(kind) = hole
                    && kinds.insert(kind)
                {
                    pending.extend(machine.operand_forms(kind).map(|form| (form, false)));
                }
            }
        }
        Vocabulary([mnemonics, others])
    }

    /// The other words of the same sort as `word`, the most like it first.
    pub fn near(&self, word: &str, rng: &mut Rng) -> Vec<&str> {
        let word = word.to_ascii_lowercase();
        let sorts = self.0.iter().filter(|sort| sort.contains(&word));
        let mut others =
            sorts.flatten().filter(|other| **other != word).map(|it| &it[..]).collect_vec();
        rng.shuffle(&mut others);
        others.sort_by_cached_key(|other| strsim::osa_distance(&word, other));
        others
    }
}

/// Where the names and numbers in `text` are.
fn ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|next| !is_word_character(next) && next != '%');
    words.filter(|word| !word.is_empty()).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

/// Each word of a line that does not run on into a hole, with its piece and its place there.
pub(crate) fn words(pieces: &[Piece]) -> impl Iterator<Item = (&str, usize, Range<usize>)> {
    let texts = pieces.iter().enumerate().filter_map(|(index, piece)| match piece {
        Piece::Text(text) => Some((index, text)),
        _ => None,
    });
    texts.flat_map(move |(index, text)| {
        let is_whole = move |at: &Range<usize>| {
            (at.start > 0 || index == 0) && (at.end < text.len() || index + 1 == pieces.len())
        };
        ranges(text).filter(is_whole).map(move |at| (&text[at.clone()], index, at))
    })
}
