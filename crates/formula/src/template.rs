//! Strings with holes, as in `"addi {d}, {a:w}, {c + 1}"`.

use crate::{Expr, Name, Parser, Result, Token};
use source::{Diagnostic, Span};

/// A string with holes.
#[derive(Clone, Debug)]
pub struct Template {
    /// Its text and holes, in order.
    pub parts: Vec<Part>,
    /// The text between its quotes.
    pub span: Span,
}

/// A stretch of a [`Template`].
#[derive(Clone, Debug)]
pub enum Part {
    /// Text that stands for itself.
    Text(String),
    /// `{expression}`, with a name after each colon that follows it.
    Hole(Expr, Vec<Name>),
}

impl Parser<'_> {
    /// Takes a string with holes. `{{` and `}}` are braces.
    pub fn template(&mut self, what: &str) -> Result<Template> {
        let Name { text: raw, span } = self.raw_string(what)?;
        let mut parts = Vec::new();
        let mut position = 0;
        while position < raw.len() {
            let rest = &raw[position..];
            let stretch = |length| span.part(position..position + length);
            let (part, length) = if rest.starts_with("{{") || rest.starts_with("}}") {
                (Part::Text(rest[..1].to_owned()), 2)
            } else if let Some(inside) = rest.strip_prefix('{') {
                let open = || {
                    Diagnostic::syntax(stretch(1), "this `{` is never closed")
                        .note("write `{{` for a brace")
                };
                let close = inside
                    .find(['{', '}'])
                    .map(|at| at + 1)
                    .filter(|&at| rest[at..].starts_with('}'))
                    .ok_or_else(open)?;
                (hole(&rest[1..close], stretch(close).part(1..close))?, close + 1)
            } else if rest.starts_with('}') {
                return Err(Diagnostic::syntax(stretch(1), "this `}` closes nothing")
                    .note("write `}}` for a brace"));
            } else {
                let length = rest.find(['{', '}']).unwrap_or(rest.len());
                (Part::Text(unescape(&rest[..length], stretch(length))?), length)
            };
            parts.push(part);
            position += length;
        }
        Ok(Template { parts, span })
    }
}

fn hole(text: &str, span: Span) -> Result<Part> {
    if let Some(at) = text.find('#') {
        return Err(Diagnostic::syntax(span.part(at..at + 1), "`#` cannot stand between braces"));
    }
    let mut parser = Parser::new(text, span, Default::default());
    let expression = parser.expression()?;
    let mut modifiers = Vec::new();
    while parser.eat(":") {
        modifiers.push(parser.name_or_number("a modifier")?);
    }
    match parser.kind() {
        Token::End => Ok(Part::Hole(expression, modifiers)),
        _ => Err(parser.expected("`}`")),
    }
}

pub(crate) fn unescape(raw: &str, span: Span) -> Result<String> {
    let mut text = String::with_capacity(raw.len());
    let mut characters = raw.chars();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => match characters.next() {
                Some('n') => '\n',
                Some('t') => '\t',
                Some(plain @ ('"' | '\\')) => plain,
                _ => return Err(Diagnostic::syntax(span, r#"the escapes are \n, \t, \" and \\"#)),
            },
            _ if character.is_control() && character != '\t' => {
                return Err(Diagnostic::syntax(span, "this string holds a control character"));
            }
            _ => character,
        });
    }
    Ok(text)
}
