//! Reading assembly a line at a time. Blank lines, and how wide a space is, do not count.

use crate::fault::{Checked, fault};
use std::ops::Range;

const SPACES: [char; 2] = [' ', '\t'];
const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

/// The lines of `text` from the offset `at` on.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'a> {
    pub text: &'a str,
    pub at: usize,
}

pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(SPACES).filter(|word| !word.is_empty())
}

impl<'a> Lines<'a> {
    /// The next line that is not blank, without its margins. At the end it is empty.
    pub fn next_range(&self) -> Range<usize> {
        let rest = self.text[self.at..].trim_start_matches(BLANKS);
        let line = rest.split('\n').next().unwrap_or_default().trim_end_matches(BLANKS);
        let start = self.text.len() - rest.len();
        start..start + line.len()
    }

    pub fn peek(&self) -> &'a str {
        &self.text[self.next_range()]
    }

    pub fn skip(&mut self) {
        let end = self.next_range().end;
        self.at = self.text[end..].find('\n').map_or(self.text.len(), |length| end + length + 1);
    }

    /// What follows `directive` in the next line, if that starts with it.
    pub fn operands_of(&self, directive: &str) -> Option<&'a str> {
        let rest = self.peek().strip_prefix(directive).filter(|rest| rest.starts_with(SPACES))?;
        Some(rest.trim_start_matches(SPACES))
    }

    /// Reads the lines of `code`, each of which ends in a line feed.
    pub fn expect(&mut self, code: &str) -> Checked {
        if self.text.as_bytes()[self.at..].starts_with(code.as_bytes()) {
            self.at += code.len();
            return Ok(());
        }
        for line in code.lines().filter(|line| words(line).next().is_some()) {
            if !words(self.peek()).eq(words(line)) {
                return Err(fault(self.at, format!("expected `{}`", line.trim())));
            }
            self.skip();
        }
        Ok(())
    }

    /// Splits off all before the next line that starts with `directive`.
    pub fn until(&mut self, directive: &str) -> Option<Lines<'a>> {
        let (text, at) = (self.text, self.at);
        let margin = |(found, _)| text[..at + found].trim_end_matches(SPACES);
        let before =
            text[at..].match_indices(directive).map(margin).find(|it| it.ends_with('\n'))?;
        self.at = before.len();
        Some(Lines { text: before, at })
    }

    pub fn expect_end(&self) -> Checked {
        match self.peek() {
            "" => Ok(()),
            _ => Err(fault(
                self.at,
                "nothing in the program or the certificate accounts for this line",
            )),
        }
    }
}
