//! The `define`s of a file, and those of the command line.

use super::lexer::Token;
use super::parser::{Parser, Symbol};
use super::{Format, Parsed};
use crate::Frame;
use source::Diagnostic;

pub fn unknown_define(name: &str, own: &[&str], at: Token) -> Box<Diagnostic> {
    Diagnostic::unknown(at.span, "constant", name, own.iter().copied())
        .here("`-D` gives it, but the file neither defines nor uses it")
        .into()
}

impl<'a> Parser<'a> {
    pub fn defines(&mut self, given: &'a [(String, i128)]) -> Parsed<()> {
        let (first, mut own) = (self.tokens.peek(), Vec::new());
        for (name, value) in given.iter().filter(|it| !self.tokens.has(&["define", &it.0])) {
            if name == "DEFAULT_INT_BITS" {
                self.default_width = Some(self.checked_width(*value, first)?);
                own.push(name.as_str());
            } else {
                self.scopes[0].insert(name, Symbol::Constant(*value));
            }
        }
        while self.tokens.is("define") {
            self.attempt(|parser| parser.definition(given, &mut own))?;
        }
        let is_unused = |name: &&str| !own.contains(name) && !self.tokens.has(&[name]);
        match given.iter().map(|(name, _)| name.as_str()).find(is_unused) {
            Some(name) => Err(unknown_define(name, &own, first)),
            None => Ok(()),
        }
    }

    /// One `define`. Adds its name to `own`.
    fn definition(&mut self, given: &[(String, i128)], own: &mut Vec<&'a str>) -> Parsed<()> {
        self.tokens.take();
        let is_default =
            ["DEFAULT_INT_BITS", "DEFAULT_SIGNED_INT_BITS"].map(|it| self.tokens.is(it));
        let name =
            if is_default.contains(&true) { self.tokens.take() } else { self.tokens.name()? };
        own.push(name.text);
        let written = self.constant()?;
        let given = given.iter().rev().find(|(given, _)| given == name.text);
        let value = given.map_or(written, |&(_, value)| value);
        // As in Moped 1, the first definition in a `.pds` file wins.
        let is_ignored =
            self.tokens.format == Format::Pds && self.scopes[0].contains_key(name.text);
        match is_default {
            [true, _] => self.default_width = Some(self.checked_width(value, name)?),
            [_, false] if !is_ignored => self.define(Frame::TOP, name, Symbol::Constant(value))?,
            _ => {}
        }
        Ok(())
    }
}
