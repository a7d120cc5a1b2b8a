//! The tokens of GNU assembly.

use crate::Atom;

/// Marks the name of a number that is not known yet. No rule's own text can hold it.
pub const UNKNOWN_MARK: char = '\u{1}';

/// Ends an instruction group, on a machine that has them.
pub(crate) const STOP: &str = ";;";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A mnemonic, a register, a symbol or a relocation.
    Word,
    /// A number or a local label.
    Digits,
    Mark,
    /// The `-` that the unknown number with this index starts with, if it is negative.
    Sign(usize),
    /// The digits of that number, which always follow its sign.
    Magnitude(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

/// Whether `character` would fuse with a name or a number written beside it.
pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | UNKNOWN_MARK)
}

/// Whether `word` is `pattern` in any letter case, where `#` is a number and `*` is any text.
pub(crate) fn matches_pattern(pattern: &[u8], mut word: &[u8]) -> bool {
    for (index, wanted) in pattern.iter().enumerate() {
        let length = match wanted {
            b'*' => {
                let rest = &pattern[index + 1..];
                return (0..=word.len())
                    .rev()
                    .any(|skipped| matches_pattern(rest, &word[skipped..]));
            }
            b'#' => word.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            _ => usize::from(word.first().is_some_and(|byte| byte.eq_ignore_ascii_case(wanted))),
        };
        if length == 0 {
            return false;
        }
        word = &word[length..];
    }
    word.is_empty()
}

pub(crate) fn is_one_word(text: &str) -> bool {
    let mut tokens = Vec::new();
    tokenize(text, &mut tokens);
    matches!(tokens[..], [Token { kind: Kind::Word, text: word }] if word == text)
}

pub(crate) fn tokenize<'a>(text: &'a str, tokens: &mut Vec<Token<'a>>) {
    let mut rest = text.trim_ascii_start();
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let word =
            || 1 + after.find(|character| !is_word_character(character)).unwrap_or(after.len());
        let (kind, length) = match first {
            '0'..='9' => (Kind::Digits, word()),
            '%' if after.starts_with(|next: char| next.is_ascii_alphabetic()) => {
                (Kind::Word, word())
            }
            '<' | '>' | ';' if after.starts_with(first) => (Kind::Mark, 2),
            _ if is_word_character(first) => (Kind::Word, word()),
            _ => (Kind::Mark, first.len_utf8()),
        };
        tokens.push(Token { kind, text: &rest[..length] });
        rest = rest[length..].trim_ascii_start();
    }
}

/// Makes two tokens of each unknown number from `start` on, since a form may spell either.
pub(crate) fn split_unknowns(
    tokens: &mut Vec<Token>,
    start: usize,
    atom: &dyn Fn(&str) -> Option<Atom>,
) {
    for position in (start..tokens.len()).rev() {
        if let Token { kind: Kind::Word, text } = tokens[position]
            && let Some(Atom::Number(index)) = atom(text)
        {
            tokens[position].kind = Kind::Magnitude(index);
            tokens.insert(position, Token { kind: Kind::Sign(index), text });
        }
    }
}
