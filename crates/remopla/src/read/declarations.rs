//! Variables and the heads of modules.

use super::Parsed;
use super::lexer::{Class, Token};
use super::lists::Lists;
use super::parser::{Object, Parser, Symbol};
use super::types::{Shape, Type};
use crate::{Cells, Frame, Kind, Variable};
use source::Diagnostic;

#[derive(Clone)]
pub struct Signature<'a> {
    pub name: Token<'a>,
    pub frame: Frame,
    pub parameters: Vec<(Shape, Object)>,
    pub result: Option<(Shape, Object)>,
}

impl<'a> Parser<'a> {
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
        let variable =
            Variable { cells, ..Variable::scalar(name.to_owned(), shape.element.kind(), frame) };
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
        let declared =
            self.parenthesised(|parser| parser.base_type().and_then(|it| parser.declarator(it)))?;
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
