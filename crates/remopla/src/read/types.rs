//! Types, with their widths and dimensions.

use super::lexer::Token;
use super::lists::Lists;
use super::parser::{Parser, Symbol};
use super::{MAX_CELLS, MAX_INDEX, Parsed};
use crate::{Cells, Frame, Kind};
use source::Diagnostic;

const MAX_WIDTH: i128 = 64;
const MAX_FIELDS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int(u32),
    /// With its number of members.
    Enum(usize),
    Struct(usize),
}

impl Type {
    pub fn kind(self) -> Kind {
        match self {
            Type::Int(width) => Kind::Int(width),
            Type::Enum(members) => Kind::Int(members.next_power_of_two().ilog2().max(1)),
            Type::Bool | Type::Struct(_) => Kind::Bool,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Shape {
    pub element: Type,
    pub dimensions: Vec<Cells>,
}

impl<'a> Parser<'a> {
    pub fn checked_width(&self, width: i128, first: Token) -> Parsed<u32> {
        if (1..=MAX_WIDTH).contains(&width) {
            return Ok(width as u32);
        }
        let message = format!("a width is from 1 to {MAX_WIDTH} bits, and this is {width}");
        Err(Diagnostic::limit(self.tokens.since(first), message).into())
    }

    pub fn is_at_type(&self) -> bool {
        let is_signed = ["signed", "unsigned"].iter().any(|word| self.tokens.is(word));
        ["bool", "int", "enum", "struct"].iter().any(|word| self.tokens.is(word))
            || is_signed && self.tokens.ahead(1).text == "int"
    }

    /// A type. An `int` has no width yet.
    pub fn base_type(&mut self) -> Parsed<Type> {
        let first = self.tokens.peek();
        if !self.is_at_type() {
            return Err(self.tokens.expected("a type"));
        }
        self.tokens.eat("unsigned");
        let keyword = self.tokens.take().text;
        match keyword {
            "bool" => return Ok(Type::Bool),
            "int" => return Ok(Type::Int(0)),
            "signed" => {
                return Err(
                    Diagnostic::mistyped(first.span, "`signed int` is not supported").into()
                );
            }
            _ => {}
        }
        let name = if self.tokens.is("{") { None } else { Some(self.tokens.name()?) };
        if let Some(name) = name.filter(|_| !self.tokens.is("{")) {
            return self.types.get(&(keyword, name.text)).copied().ok_or_else(|| {
                let known = self.types.keys().map(|&(_, name)| name);
                Diagnostic::unknown(name.span, keyword, name.text, known).into()
            });
        }
        if self.frame != Frame::TOP {
            return Err(
                Diagnostic::syntax(first.span, "a type cannot be defined in a module").into()
            );
        }
        self.tokens.expect("{")?;
        self.tokens.enter()?;
        let defined = if keyword == "enum" { self.members()? } else { self.fields()? };
        self.tokens.leave();
        self.tokens.expect("}")?;
        match name.filter(|name| self.types.insert((keyword, name.text), defined).is_some()) {
            Some(name) => Err(Diagnostic::duplicate(name.span, keyword, name.text).into()),
            None => Ok(defined),
        }
    }

    fn members(&mut self) -> Parsed<Type> {
        let members = self.list(|parser| parser.tokens.name())?;
        for (code, &member) in (0..).zip(&members) {
            self.define(Frame::TOP, member, Symbol::Constant(code))?;
        }
        Ok(Type::Enum(members.len()))
    }

    fn fields(&mut self) -> Parsed<Type> {
        let mut fields: Vec<(&str, Shape)> = Vec::new();
        while fields.is_empty() || !self.tokens.is("}") {
            let base = self.base_type()?;
            for (name, shape) in self.list(|parser| parser.declarator(base))? {
                if matches!(base, Type::Struct(_)) {
                    return Err(
                        Diagnostic::mistyped(name.span, "a struct cannot hold a struct").into()
                    );
                }
                if fields.iter().any(|(field, _)| *field == name.text) {
                    return Err(Diagnostic::duplicate(name.span, "field", name.text).into());
                }
                fields.push((name.text, shape));
                self.tokens.within(fields.len(), MAX_FIELDS, "fields in one struct")?;
            }
            self.tokens.expect(";")?;
        }
        self.structures.push(fields);
        Ok(Type::Struct(self.structures.len() - 1))
    }

    pub fn declarator(&mut self, base: Type) -> Parsed<(Token<'a>, Shape)> {
        let name = self.tokens.name()?;
        Ok((name, self.shape(base, name)?))
    }

    /// The dimensions and the width that follow `first`.
    pub fn shape(&mut self, base: Type, first: Token) -> Parsed<Shape> {
        let (mut dimensions, mut cells) = (Vec::new(), 1);
        while dimensions.len() < 2 && self.tokens.eat("[") {
            let number = self.constant()?;
            let (low, high) = match self.tokens.eat(",") {
                true => (number, self.constant()?),
                false => (0, number.saturating_sub(1)),
            };
            self.tokens.expect("]")?;
            let span = self.tokens.since(first);
            if low < 0 || high < low {
                let message = "an array needs at least one cell, and no index below 0";
                return Err(Diagnostic::mistyped(span, message).into());
            }
            if high > MAX_INDEX || cells * (high - low + 1) > MAX_CELLS {
                let message =
                    format!("an array has at most {MAX_CELLS} cells, with 32-bit indices");
                return Err(Diagnostic::limit(span, message).into());
            }
            cells *= high - low + 1;
            dimensions.push(Cells { low: low as i64, count: (high - low + 1) as usize });
        }
        let mut width = self.default_width;
        if self.tokens.eat("(") {
            let written = self.constant()?;
            self.tokens.expect(")")?;
            width = Some(self.checked_width(written, first)?);
        }
        let element = match base {
            Type::Int(_) => Type::Int(width.ok_or_else(|| {
                Diagnostic::mistyped(first.span, "this `int` has no width")
                    .note("write one, as in `int x(8)`, or start with `define DEFAULT_INT_BITS 8`")
            })?),
            Type::Struct(id)
                if !dimensions.is_empty()
                    && self.structures[id]
                        .iter()
                        .any(|(_, field)| !field.dimensions.is_empty()) =>
            {
                let message = "an array of structs cannot have a field that is an array";
                return Err(Diagnostic::mistyped(first.span, message).into());
            }
            other => other,
        };
        if let Type::Struct(id) = element {
            // Each field becomes a variable with a name of its own.
            let names = self.structures[id].iter().map(|(field, _)| first.text.len() + field.len());
            self.tokens.grow(names.map(|length| 4 + length / 64).sum())?;
        }
        Ok(Shape { element, dimensions })
    }
}
