//! Goes on after an error, from the end of the statement or declaration that has it.

use super::lexer::Class;
use super::tokens::Tokens;
use super::{Format, Parsed};
use rustc_hash::FxHashSet;
use source::{Diagnostic, Diagnostics};

/// After this many items with errors, the rest of the file is not read.
pub const MAX_FAILURES: usize = 100;

/// The errors so far.
#[derive(Default)]
pub struct Errors<'a> {
    pub list: Diagnostics,
    /// How many items have had one.
    pub failures: usize,
    /// The names in those items. One may have been meant as a definition, so none is unknown.
    pub suspects: FxHashSet<&'a str>,
}

/// Where an item starts.
#[derive(Clone, Copy)]
pub struct Mark {
    position: usize,
    depth: usize,
}

/// The token that closes what `text` opens.
fn closer(format: Format, text: &str) -> Option<&'static str> {
    match (format, text) {
        (_, "if") if format != Format::Pds => Some("fi"),
        (Format::Remopla, "do") | (Format::Boolean, "while") => Some("od"),
        (Format::Remopla, "{") => Some("}"),
        (Format::Boolean, "begin") => Some("end"),
        _ => None,
    }
}

/// Words that cannot be in the middle of an item, but within what it opens.
fn boundaries(format: Format) -> &'static [&'static str] {
    match format {
        Format::Remopla => &["::", "module", "init"],
        Format::Pds => &["global", "local", "atoms"],
        Format::Boolean => &["else", "elsif", "void", "bool"],
    }
}

impl Tokens<'_> {
    pub fn mark(&self) -> Mark {
        Mark { position: self.position, depth: self.depth }
    }

    pub fn has_errors(&self) -> bool {
        self.errors.failures > 0 || !self.errors.list.is_empty()
    }

    /// Whether `name` is in an item that had an error.
    pub fn is_suspect(&self, name: &str) -> bool {
        self.errors.suspects.contains(name)
    }

    /// The value of `result`, or nothing once its error is recorded. An error that ends the
    /// reading is passed on.
    pub fn keep<T>(&mut self, result: Parsed<T>) -> Parsed<Option<T>> {
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(error) if error.kind == "limit" => return Err(error),
            Err(error) => error,
        };
        let span = error.span();
        self.errors.failures += 1;
        if self.errors.failures > MAX_FAILURES {
            let message = format!("there are over {MAX_FAILURES} errors, so the rest is not read");
            return Err(Diagnostic::limit(span, message).into());
        }
        let is_echo = self.peek().class == Class::Bad
            || error.kind == "unknown-name" && self.is_suspect(&self.text[span.start..span.end]);
        self.errors.list.extend((!is_echo).then_some(*error));
        Ok(None)
    }

    /// Like [`Tokens::keep`], and after an error moves past the item that starts at `mark`.
    pub fn recover<T>(&mut self, mark: Mark, result: Parsed<T>) -> Parsed<Option<T>> {
        let value = self.keep(result)?;
        if value.is_none() {
            (self.position, self.depth) = (mark.position, mark.depth);
            self.skip_item();
        }
        Ok(value)
    }

    /// Takes tokens up to the next of `stops`, or the end.
    pub fn skip_to(&mut self, stops: &[&str]) {
        while self.peek().class != Class::End && !stops.contains(&self.peek().text) {
            self.take();
        }
    }

    fn skip_item(&mut self) {
        let (first, start, mut open) = (self.peek(), self.position, Vec::new());
        loop {
            let token = self.peek();
            let is_closer = token.class == Class::Fixed
                && (["fi", "od", "end"].contains(&token.text)
                    || token.text == "}" && self.format == Format::Remopla);
            let closed = is_closer.then(|| open.iter().rposition(|&it| it == token.text)).flatten();
            let starts_another = boundaries(self.format).contains(&token.text)
                || self.is_name_before("<") && self.ahead(4).text == "-->"
                || first.text == "define" && token.line > first.line;
            let is_outside = is_closer && closed.is_none() || open.is_empty() && starts_another;
            if token.class == Class::End || self.position > start && is_outside {
                return;
            }
            self.take();
            self.errors.suspects.extend((token.class == Class::Name).then_some(token.text));
            open.truncate(closed.unwrap_or(open.len()));
            open.extend(closer(self.format, token.text));
            // The `}` of a type is followed by more of its declaration.
            let is_last = closed.is_some() && (token.text != "}" || first.text == "module");
            if open.is_empty() && (is_last || token.text == ";") {
                self.position += usize::from(is_last && self.is(";"));
                return;
            }
        }
    }
}
