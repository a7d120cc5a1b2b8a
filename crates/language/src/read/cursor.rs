//! A place in a file, and what the readers share.

use source::{Diagnostic, Span};

/// The deepest that groups may nest.
pub const MAX_NESTING: usize = 100;

/// The greatest least count of a repetition.
pub const MAX_COUNT: usize = 4096;

pub type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a str,
    whole: Span,
    pub at: usize,
    /// Where the last thing read ends, without the blanks after it.
    end: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, whole: Span) -> Self {
        Cursor { text, whole, at: 0, end: 0, depth: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let taken = &self.rest()[..bytes];
        self.at += bytes;
        if bytes > 0 {
            self.end = self.at;
        }
        taken
    }

    pub fn bump(&mut self) -> Option<char> {
        self.peek().inspect(|next| _ = self.advance(next.len_utf8()))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest().starts_with(text) && !self.advance(text.len()).is_empty()
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest().find(|next| !wanted(next)).unwrap_or(self.rest().len()))
    }

    /// Passes over characters that belong to nothing.
    pub fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        self.at += self.rest().find(|next| !wanted(next)).unwrap_or(self.rest().len());
    }

    pub fn skip_line(&mut self) {
        self.skip_while(|next| next != '\n');
    }

    /// Passes over white space and C's comments.
    pub fn skip_blanks(&mut self) {
        loop {
            self.skip_while(char::is_whitespace);
            if self.rest().starts_with("//") {
                self.skip_line();
            } else if let Some(end) = self.rest().strip_prefix("/*").and_then(|it| it.find("*/")) {
                self.at += end + 4;
            } else {
                return;
            }
        }
    }

    /// Takes `text` if it comes next after blanks.
    pub fn accept(&mut self, text: &str) -> bool {
        self.skip_blanks();
        self.eat(text)
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// From `start` to the end of the last thing read.
    pub fn since(&self, start: usize) -> Span {
        self.whole.part(start..self.end.max(start))
    }

    pub fn text_of(&self, span: Span) -> &'a str {
        &self.text[span.start - self.whole.start..span.end - self.whole.start]
    }

    pub fn here(&self) -> Span {
        self.whole.part(self.at..self.at + self.peek().map_or(0, char::len_utf8))
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.peek() {
            None => "the end of the file".to_owned(),
            Some(char::REPLACEMENT_CHARACTER) => return Diagnostic::encoding(self.here()),
            Some('\n') => "the end of the line".to_owned(),
            Some('/') if self.rest().starts_with("/*") => "a comment that never ends".to_owned(),
            Some(next) if next.is_ascii_graphic() => format!("`{next}`"),
            Some(next) => format!("`{}` (U+{:04X})", next.escape_debug(), next as u32),
        };
        Diagnostic::syntax(self.here(), format!("expected {what}, found {found}"))
    }

    /// Refuses what was read since `start` if some of its bytes could not be decoded.
    pub fn check_decoded(&self, start: usize) -> Parsed<()> {
        let lost = self.text[start..self.at].find(char::REPLACEMENT_CHARACTER);
        lost.map_or(Ok(()), |at| {
            Err(Diagnostic::encoding(Cursor { at: start + at, ..*self }.here()))
        })
    }

    pub fn unclosed(&self, start: usize, what: &str) -> Diagnostic {
        Diagnostic::syntax(self.whole.part(start..start + 1), format!("this {what} never ends"))
    }

    pub fn enter(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("groups can nest at most {MAX_NESTING} deep");
            return Err(Diagnostic::limit(self.here(), message));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Passes over code of some target language between brackets, the first of which comes next.
    pub fn skip_code(&mut self, open: char, close: char) -> Parsed<()> {
        let (start, mut depth) = (self.at, 0);
        loop {
            self.skip_blanks();
            match self.bump() {
                None => return Err(self.unclosed(start, "block")),
                Some('/') if self.peek() == Some('*') => {
                    return Err(self.unclosed(self.at - 1, "comment"));
                }
                Some('\\') => _ = self.bump(),
                Some(quote @ ('"' | '\'')) => self.skip_quoted(quote),
                Some(next) if next == open => depth += 1,
                Some(next) if next == close && depth == 1 => return Ok(()),
                Some(next) if next == close => depth -= 1,
                Some(_) => {}
            }
        }
    }

    /// A quote that its line does not close is an apostrophe or a lifetime, and opens nothing.
    fn skip_quoted(&mut self, quote: char) {
        let mut ahead = self.clone();
        while let Some(next) = ahead.bump().filter(|&next| next != '\n') {
            if next == '\\' {
                ahead.bump();
            } else if next == quote {
                *self = ahead;
                return;
            }
        }
    }

    /// A number of at most `digits` digits.
    pub fn number(&mut self, radix: u32, digits: usize) -> Parsed<u32> {
        let length = self.rest().chars().take(digits).take_while(|it| it.is_digit(radix)).count();
        let number = u32::from_str_radix(&self.rest()[..length], radix);
        let number = number.map_err(|_| self.expected("a number of at most 32 bits"))?;
        self.advance(length);
        Ok(number)
    }

    /// A string with C's escapes, whose quote comes next.
    pub fn c_string(&mut self) -> Parsed<String> {
        let (start, quote, mut text) = (self.at, self.bump(), String::new());
        loop {
            let code = match self.bump() {
                None | Some('\n') => return Err(self.unclosed(start, "string")),
                next if next == quote => return self.check_decoded(start).map(|()| text),
                Some('\\') if self.peek().is_some_and(|it| it.is_digit(8)) => self.number(8, 3)?,
                Some('\\') => match self.bump().unwrap_or('\\') {
                    'x' => self.number(16, 2)?,
                    'u' => self.number(16, 4)?,
                    'U' => self.number(16, 8)?,
                    other => control(other).unwrap_or(other) as u32,
                },
                Some(next) => next as u32,
            };
            text.push(self.character(code, start)?);
        }
    }

    pub fn character(&self, code: u32, start: usize) -> Parsed<char> {
        let error = || Diagnostic::syntax(self.since(start), format!("U+{code:X} is no character"));
        char::from_u32(code).ok_or_else(error)
    }
}

/// What a letter means after a backslash.
pub fn control(letter: char) -> Option<char> {
    "abtnvfr".find(letter).map(|index| char::from(7 + index as u8))
}
