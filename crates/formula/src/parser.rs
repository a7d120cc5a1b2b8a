//! A cursor over tokens, for the recursive-descent readers built on it.

use crate::{Name, Result, Token};
use logos::Logos;
use source::{Diagnostic, Span};

/// How deep brackets, operators, patterns and blocks may nest.
pub const MAX_NESTING: usize = 200;

/// The words of a language that end a list of names.
#[derive(Clone, Copy, Default)]
pub struct Keywords {
    /// Those that start an item of a file.
    pub items: &'static [&'static str],
    /// Those that start a clause of an item.
    pub clauses: &'static [&'static str],
}

impl Keywords {
    fn all(self) -> impl Iterator<Item = &'static str> {
        self.items.iter().chain(self.clauses).copied().chain(["include"])
    }
}

/// A cursor over the tokens of some text.
pub struct Parser<'a> {
    text: &'a str,
    whole: Span,
    tokens: Vec<(Token, Span)>,
    position: usize,
    pub(crate) depth: usize,
    keywords: Keywords,
}

impl<'a> Parser<'a> {
    /// A cursor at the start of `text`, which stands at `span`.
    pub fn new(text: &'a str, span: Span, keywords: Keywords) -> Self {
        let mut tokens: Vec<_> = Token::lexer(text)
            .spanned()
            .map(|(token, range)| (token.unwrap_or(Token::Stray), span.part(range)))
            .collect();
        let end = text.trim_end().len();
        tokens.push((Token::End, span.part(end..end)));
        Parser { text, whole: span, tokens, position: 0, depth: 0, keywords }
    }

    fn token(&self, ahead: usize) -> (Token, Span) {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    /// The kind of the next token.
    pub fn kind(&self) -> Token {
        self.token(0).0
    }

    /// Where the next token is.
    pub fn span(&self) -> Span {
        self.token(0).1
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].1)
    }

    /// The text of the token `ahead` places after the next one.
    pub fn peek(&self, ahead: usize) -> &'a str {
        let span = self.token(ahead).1;
        &self.text[span.start - self.whole.start..span.end - self.whole.start]
    }

    /// Takes the next token.
    pub fn advance(&mut self) -> Span {
        let span = self.span();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    /// Whether the next token is `text`.
    pub fn at(&self, text: &str) -> bool {
        self.peek(0) == text
    }

    /// Whether the next token is a name other than a keyword.
    pub fn at_plain_name(&self) -> bool {
        self.kind() == Token::Name && !self.keywords.all().any(|keyword| self.at(keyword))
    }

    /// Whether only blanks stand before the next token on its line.
    fn at_line_start(&self) -> bool {
        let before = &self.text[..self.span().start - self.whole.start];
        matches!(before.trim_end_matches([' ', '\t']).chars().next_back(), None | Some('\n'))
    }

    /// Whether the next token starts a line with an item's first word.
    pub fn at_item(&self) -> bool {
        (self.at("include") || self.keywords.items.contains(&self.peek(0))) && self.at_line_start()
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    /// Takes the next token, which must be `text`.
    pub fn expect(&mut self, text: &str) -> Result<Span> {
        if self.at(text) { Ok(self.advance()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The error for finding the next token in place of `what`.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = self.peek(0);
        let error = |message| Diagnostic::syntax(self.span(), message);
        match self.kind() {
            Token::End => error(format!("expected {what}, but the text ends")),
            Token::OpenString => error("this string has no closing quote on its line".into()),
            Token::Stray if found.contains(['\u{fffd}', '\0']) => Diagnostic::encoding(self.span()),
            Token::Stray if found.contains(['“', '”', '\'', '‘', '’']) => {
                error(format!("expected {what}, found `{found}`"))
                    .note("strings stand between straight double quotes")
            }
            _ => {
                let shown: String = found.chars().take(40).collect();
                let error = error(format!("expected {what}, found `{shown}`"));
                match source::nearest(found, self.keywords.all()) {
                    _ if found == "/" => error.note("comments start with `#`"),
                    Some(near) if self.at_plain_name() => {
                        error.note(format!("did you mean `{near}`?"))
                    }
                    _ => error,
                }
            }
        }
    }

    /// Takes a name; `what` says what it is for.
    pub fn name(&mut self, what: &str) -> Result<Name> {
        if self.kind() != Token::Name {
            return Err(self.expected(what));
        }
        Ok(Name { text: self.peek(0).to_owned(), span: self.advance() })
    }

    /// Takes a name, or the digits of a number as one.
    pub fn name_or_number(&mut self, what: &str) -> Result<Name> {
        if self.kind() == Token::Number {
            return Ok(Name { text: self.peek(0).to_owned(), span: self.advance() });
        }
        self.name(what)
    }

    /// Takes one or more names, up to the next keyword. Commas between them are optional.
    pub fn names(&mut self, what: &str) -> Result<Vec<Name>> {
        let mut names = vec![self.name(what)?];
        while self.eat(",") || self.at_plain_name() {
            names.push(self.name(what)?);
        }
        Ok(names)
    }

    /// Takes a string, and gives the text between its quotes with escapes left in.
    pub(crate) fn raw_string(&mut self, what: &str) -> Result<Name> {
        if self.kind() != Token::String {
            return Err(self.expected(what));
        }
        let quoted = self.peek(0);
        let inside = 1..quoted.len() - 1;
        Ok(Name { text: quoted[inside.clone()].to_owned(), span: self.advance().part(inside) })
    }

    /// Takes a string.
    pub fn string(&mut self, what: &str) -> Result<Name> {
        let raw = self.raw_string(what)?;
        Ok(Name { text: crate::template::unescape(&raw.text, raw.span)?, span: raw.span })
    }

    /// Takes items separated by commas, between `open` and `close`.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.nested(&mut item)?);
            if !self.at(close) && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// Reads one level further in, within [`MAX_NESTING`].
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.depth;
        let result = self.deepen().and_then(|()| read(self));
        self.depth = outer;
        result
    }

    pub(crate) fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(Diagnostic::limit(
                self.span(),
                format!("this nests more than {MAX_NESTING} deep"),
            ));
        }
        Ok(())
    }
}
