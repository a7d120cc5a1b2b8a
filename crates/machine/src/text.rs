//! What assembly text shows before it is parsed: its statements, registers and mnemonics.

use crate::mnemonic::Mnemonic;
use crate::tokens::{STOP, Token, is_one_word, matches_pattern, tokenize};
use crate::{Machine, RegisterSet, UNKNOWN_MARK, is_word_character};

/// Whether `text` has what GNU as reads as a directive, though it looks like a comment: `# 1 "file"`.
pub(crate) fn has_line_marker(text: &str) -> bool {
    text.split('#').skip(1).map(str::trim_ascii_start).any(|after| {
        after.starts_with(|first: char| first.is_ascii_digit() || first == UNKNOWN_MARK)
            && after.trim_start_matches(is_word_character).trim_ascii_start().starts_with('"')
    })
}

impl Machine {
    /// The registers that assembly text spells out.
    pub fn registers_in(&self, text: &str) -> RegisterSet {
        let mut tokens = Vec::new();
        self.statements(text).for_each(|statement| tokenize(statement, &mut tokens));
        tokens
            .into_iter()
            .filter_map(|Token { text, .. }| Some(self.register_written(text)?.0))
            .collect()
    }

    /// The registers that the instructions in `text` may use without their being written there.
    pub fn registers_implied_by(&self, text: &str) -> RegisterSet {
        let mut tokens = Vec::new();
        self.statements(text).for_each(|statement| tokenize(statement, &mut tokens));
        self.named_by(tokens.iter().map(|token| self.forms_of(token.text)))
    }

    /// What is wrong with `text`, if it starts with a whole word that is no instruction's mnemonic.
    pub fn unknown_mnemonic_in(&self, text: &str) -> Option<String> {
        let word = self.statements(text).next()?.split_whitespace().next()?;
        let is_mnemonic = is_one_word(word) && !word.starts_with('.');
        (is_mnemonic && self.forms_of(word).is_empty() && !self.is_undescribed(word))
            .then(|| self.no_such_instruction(word))
    }

    pub(crate) fn is_undescribed(&self, word: &str) -> bool {
        self.undescribed.iter().any(|known| matches_pattern(known.as_bytes(), word.as_bytes()))
    }

    pub(crate) fn no_such_instruction(&self, mnemonic: &str) -> String {
        let near = source::nearest(mnemonic, self.mnemonics.keys().map(String::as_str));
        let hint = near.map_or(String::new(), |near| format!("; did you mean `{near}`?"));
        format!("{} has no instruction `{mnemonic}`{hint}", self.name)
    }

    /// How many instructions `text` holds.
    pub fn count_instructions(&self, text: &str) -> usize {
        self.statements(text)
            .filter(|statement| !statement.is_empty() && !statement.ends_with(':'))
            .filter(|statement| *statement != STOP)
            .count()
    }

    pub(crate) fn mnemonic(&self, word: &str) -> Option<&Mnemonic> {
        self.mnemonics.get(word).or_else(|| self.mnemonics.get(&word.to_ascii_lowercase()))
    }

    pub(crate) fn forms_of(&self, word: &str) -> &[usize] {
        self.mnemonic(word).map_or(&[], |mnemonic| &mnemonic.forms)
    }

    /// The statements in `text`, without comments.
    pub(crate) fn statements<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let code = |line: &'a str| {
            line.find(self.comment.as_str()).map_or(line, |comment| &line[..comment])
        };
        let has_stops = self.has_groups;
        let split = move |line: &'a str| {
            let mut rest = Some(line);
            std::iter::from_fn(move || {
                let text = rest?;
                let (length, skipped) = match text.find(';') {
                    None => return rest.take(),
                    Some(at) if !(has_stops && text[at..].starts_with(STOP)) => (at, 1),
                    Some(0) => (STOP.len(), 0),
                    Some(at) => (at, 0),
                };
                rest = Some(&text[length + skipped..]);
                Some(&text[..length])
            })
        };
        // GNU as takes a line that starts with `#` for a comment on every machine.
        let lines = text.lines().filter(|line| !line.trim_ascii_start().starts_with('#'));
        lines.map(code).flat_map(split).map(str::trim_ascii)
    }
}
