//! Constants, types, variables and the heads of modules.

use super::parser::{Object, Parser, Symbol};
use super::tokens::{Class, Token};
use super::{Format, MAX_CELLS, Parsed};
use crate::{Cells, Frame, Kind, Variable};
use source::Diagnostic;

const MAX_WIDTH: i128 = 64;
const MAX_FIELDS: usize = 4096;
/// The largest array index and bound of a quantifier.
pub const MAX_INDEX: i128 = u32::MAX as i128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int(u32),
    /// With its number of members.
    Enum(usize),
    Struct(usize),
}

impl Type {
    fn kind(self) -> Kind {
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

#[derive(Clone)]
pub struct Signature<'a> {
    pub name: Token<'a>,
    pub frame: Frame,
    pub parameters: Vec<(Shape, Object)>,
    pub result: Option<(Shape, Object)>,
}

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

    fn checked_width(&self, width: i128, first: Token) -> Parsed<u32> {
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
    fn base_type(&mut self) -> Parsed<Type> {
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

    fn declarator(&mut self, base: Type) -> Parsed<(Token<'a>, Shape)> {
        let name = self.tokens.name()?;
        Ok((name, self.shape(base, name)?))
    }

    /// The dimensions and the width that follow `first`.
    fn shape(&mut self, base: Type, first: Token) -> Parsed<Shape> {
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

    /// One declaration, of variables or only of a type. Gives `frame` its locals.
    pub fn variables(&mut self, frame: Frame) -> Parsed<()> {
        let base = self.base_type()?;
        if !(matches!(base, Type::Enum(_) | Type::Struct(_)) && self.tokens.is(";")) {
            self.list(|parser| {
                let (name, shape) = parser.declarator(base)?;
                let object = parser.object(name.text, &shape, frame);
                parser.define(frame, name, Symbol::Object(object))
            })?;
        }
        self.tokens.expect(";")
    }

    fn object(&mut self, name: &str, shape: &Shape, frame: Frame) -> Object {
        if let Type::Struct(id) = shape.element {
            let mut vars = Vec::new();
            for (field, mut part) in self.structures[id].clone() {
                part.dimensions.extend(&shape.dimensions);
                vars.extend(self.object(&format!("{name}_{field}"), &part, frame).vars);
            }
            return Object { structure: Some(id), vars };
        }
        let cells = match shape.dimensions[..] {
            [rows, columns] => Some(Cells { low: 0, count: rows.count * columns.count }),
            _ => shape.dimensions.first().copied(),
        };
        self.shapes.push(shape.clone());
        let frame = Some(frame).filter(|&frame| frame != Frame::TOP);
        let kind = shape.element.kind();
        let variable = Variable { name: name.to_owned(), kind, cells, frame, is_result: false };
        Object { structure: None, vars: vec![self.model.declare(variable)] }
    }

    /// The hidden global for results of `shape`. Integers share one, as wide as the widest.
    fn result(&mut self, shape: &Shape) -> Object {
        let is_integer = |shape: &Shape| matches!(shape.element, Type::Int(_) | Type::Enum(_));
        let mut key = shape.clone();
        let name = match (shape.element, shape.dimensions.is_empty()) {
            (Type::Struct(_), _) => "ret",
            (Type::Bool, true) => "bret",
            (Type::Bool, false) => "brets",
            (_, is_scalar) => {
                key.element = Type::Int(1);
                if is_scalar { "iret" } else { "irets" }
            }
        };
        let known = self.results.iter().find(|(known, _)| *known == key);
        let object = known.map(|(_, object)| object.clone()).unwrap_or_else(|| {
            let object = self.object(name, &key, Frame::TOP);
            self.model[object.vars[0]].is_result = name == "iret" || name == "bret";
            self.results.push((key, object.clone()));
            object
        });
        if let Kind::Int(width) = shape.element.kind() {
            let alike = self.results.iter().filter(|(other, _)| {
                is_integer(other) && other.dimensions.is_empty() == shape.dimensions.is_empty()
            });
            let vars: Vec<_> = alike.map(|(_, object)| object.vars[0]).collect();
            let widest = vars.iter().map(|&var| self.model[var].width()).fold(width, u32::max);
            vars.into_iter().for_each(|var| self.model[var].kind = Kind::Int(widest));
        }
        object
    }

    /// The head of a module, from after `module`. Its parameters get the names given here.
    pub fn head(&mut self) -> Parsed<Signature<'a>> {
        let first = self.tokens.peek();
        let result = match self.tokens.eat("void") {
            true => None,
            false => Some(self.base_type().and_then(|base| self.shape(base, first))?),
        };
        let name = self.tokens.name()?;
        self.tokens.expect("(")?;
        let parameter = |parser: &mut Self| parser.base_type().and_then(|it| parser.declarator(it));
        let declared = if self.tokens.is(")") { Vec::new() } else { self.list(parameter)? };
        self.tokens.expect(")")?;
        let signature = self.signatures.get(name.text).cloned().unwrap_or_else(|| {
            let frame = self.add_frame(name.text);
            let mut object = |(name, shape): &(Token, Shape)| self.object(name.text, shape, frame);
            let parameters = declared.iter().map(|it| (it.1.clone(), object(it))).collect();
            let result = result.as_ref().map(|shape| (shape.clone(), self.result(shape)));
            Signature { name, frame, parameters, result }
        });
        if signature.result.as_ref().map(|(shape, _)| shape) != result.as_ref()
            || !signature.parameters.iter().map(|it| &it.0).eq(declared.iter().map(|it| &it.1))
        {
            let message = format!("`{}` was declared with other types", name.text);
            let error = Diagnostic::mistyped(name.span, message);
            return Err(error.also(signature.name.span, "here").into());
        }
        if self.tokens.is("{") {
            self.scopes[signature.frame.index()].clear();
            for ((name, _), (_, object)) in declared.iter().zip(&signature.parameters) {
                self.define(signature.frame, *name, Symbol::Object(object.clone()))?;
                if object.structure.is_none() {
                    self.model[object.vars[0]].name = name.text.to_owned();
                }
            }
        }
        self.signatures.insert(name.text, signature.clone());
        Ok(Signature { name, ..signature })
    }

    fn declaration(&mut self) -> Parsed<()> {
        if self.tokens.eat("module") {
            self.head()?;
            let hint = "`init NAME;` comes before the first module's body";
            self.tokens.expect(";").map_err(|error| error.note(hint).into())
        } else if self.tokens.eat("shared") || self.is_at_type() {
            self.variables(Frame::TOP)
        } else {
            Err(self.tokens.expected("a declaration or `init`"))
        }
    }

    /// The declarations of variables that come next.
    pub fn locals(&mut self, frame: Frame) -> Parsed<()> {
        while self.is_at_type() {
            self.attempt(|parser| parser.variables(frame))?;
        }
        Ok(())
    }

    /// All that comes before the statements of a Remopla model. Gives the initial stack.
    pub fn preamble(&mut self) -> Parsed<Vec<Token<'a>>> {
        // Without an `init`, every statement would be a wrong declaration.
        let has_init = self.tokens.has(&["init"]);
        while !self.tokens.eat("init") {
            match has_init && self.tokens.peek().class != Class::End {
                true => drop(self.attempt(Self::declaration)?),
                false => self.declaration()?,
            }
        }
        let mut start = vec![self.tokens.name()?];
        while self.tokens.peek().class == Class::Name {
            start.push(self.tokens.take());
        }
        self.tokens.expect(";")?;
        Ok(start)
    }
}
