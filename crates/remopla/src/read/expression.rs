//! Expressions of Remopla and `.pds`. Types guide the parse: a comparison takes two whole integer
//! expressions, and is itself an operand of `!`, of a quantifier and of the logical operators.

use super::lexer::{Class, Token};
use super::lists::Lists;
use super::parser::{Object, Parser, Symbol};
use super::{Format, MAX_CELLS, MAX_INDEX, Parsed};
use crate::{Expr, Op, Quantifier, Time, Var};
use source::{Diagnostic, Span};

/// A variable, a cell, a whole array, or a struct as its fields.
pub struct Place {
    pub structure: Option<usize>,
    pub vars: Vec<Var>,
    pub index: Option<Expr>,
    pub time: Time,
    pub span: Span,
}

impl Place {
    pub fn whole(object: &Object, time: Time, span: Span) -> Place {
        Place { structure: object.structure, vars: object.vars.clone(), index: None, time, span }
    }
}

/// A logical operator, and how tightly it binds.
fn logical(format: Format, text: &str) -> Option<(Op, u8)> {
    Some(match (format, text) {
        (Format::Pds, "==" | "<=>") => (Op::Iff, 1),
        (Format::Remopla, "||") => (Op::Or, 1),
        (Format::Pds, "^") | (Format::Remopla, "^^") => (Op::Xor, 2),
        (Format::Pds, "|") => (Op::Or, 3),
        (Format::Remopla, "&&") => (Op::And, 3),
        (Format::Pds, "&") => (Op::And, 4),
        (Format::Remopla, "==" | "<=>") => (Op::Iff, 4),
        _ => return None,
    })
}

fn arithmetic(format: Format, text: &str) -> Option<(Op, u8)> {
    Some(match (format, text) {
        (Format::Remopla, "|") => (Op::BitOr, 1),
        (Format::Remopla, "^") => (Op::BitXor, 2),
        (Format::Remopla, "&") => (Op::BitAnd, 3),
        (Format::Remopla, "<<") => (Op::ShiftLeft, 4),
        (Format::Remopla, ">>") => (Op::ShiftRight, 4),
        (_, "+") => (Op::Add, 5),
        (_, "-") => (Op::Subtract, 5),
        (_, "*") => (Op::Multiply, 6),
        (_, "/") => (Op::Divide, 6),
        (Format::Pds, "<<") => (Op::ShiftLeft, 7),
        _ => return None,
    })
}

fn comparison(format: Format, text: &str) -> Option<Op> {
    Some(match (format, text) {
        (_, "<") => Op::Less,
        (_, "<=") => Op::AtMost,
        (_, "==") | (Format::Pds, "=") => Op::Equal,
        (_, "!=") => Op::Unequal,
        (_, ">=") => Op::AtLeast,
        (_, ">") => Op::Greater,
        _ => return None,
    })
}

fn value_of(expr: &Expr) -> Option<i128> {
    match expr {
        Expr::Number(value) => Some(*value),
        Expr::Binary(op, left, right) => op.fold(value_of(left)?, value_of(right)?),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// A whole expression, which must be a truth value or must not.
    pub fn expression(&mut self, is_truth: bool) -> Parsed<Expr> {
        self.tokens.start_expression();
        self.typed(is_truth, |parser| parser.logical(0))
    }

    pub fn constant(&mut self) -> Parsed<i128> {
        let first = self.tokens.peek();
        // The bounds of a quantifier are inside an expression, whose count goes on after them.
        let operators = std::mem::take(&mut self.tokens.operators);
        let value = value_of(&self.integer(0)?);
        self.tokens.operators = operators;
        value.ok_or_else(|| {
            Diagnostic::mistyped(self.tokens.since(first), "expected a constant")
                .note("it may not read a variable, divide by zero or need over 127 bits")
                .into()
        })
    }

    fn typed(
        &mut self,
        is_truth: bool,
        read: impl FnOnce(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let first = self.tokens.peek();
        let expr = read(self)?;
        self.check_type(&expr, is_truth, first)?;
        Ok(expr)
    }

    fn check_type(&self, expr: &Expr, is_truth: bool, first: Token) -> Parsed<()> {
        if self.model.is_truth(expr) == is_truth {
            return Ok(());
        }
        let (wanted, found) = if is_truth { ("a bool", "an int") } else { ("an int", "a bool") };
        let message = format!("expected {wanted}, found {found}");
        Err(Diagnostic::mistyped(self.tokens.since(first), message)
            .note("bools and ints never convert")
            .into())
    }

    fn logical(&mut self, loosest: u8) -> Parsed<Expr> {
        let (first, operators) = (self.tokens.peek(), self.tokens.operators);
        let mut left = self.operand()?;
        while let Some((op, binding)) = logical(self.tokens.format, self.tokens.peek().text)
            && binding > loosest
        {
            self.check_type(&left, true, first)?;
            let symbol = self.tokens.peek().text;
            let operand = |parser: &mut Self| parser.typed(true, |parser| parser.logical(binding));
            left = if matches!(op, Op::And | Op::Or) {
                self.chain((left, operators), op, |text| text == symbol, operand)?
            } else {
                self.tokens.operator()?;
                Expr::binary(op, left, operand(self)?)
            };
        }
        if self.tokens.is("!=") && self.model.is_truth(&left) {
            let error = Diagnostic::mistyped(self.tokens.peek().span, "bools have no `!=`");
            return Err(error.note("write `!(a == b)`").into());
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        self.tokens.enter()?;
        let operand = if self.tokens.eat("!") {
            self.typed(true, Self::operand)?.negated()
        } else if let Some(quantifier) = self.quantifier()? {
            let body = self.typed(true, |parser| match parser.tokens.format {
                Format::Pds => parser.logical(0),
                _ => parser.operand(),
            })?;
            self.bound.pop();
            Expr::Quantified(quantifier, Box::new(body))
        } else {
            let primary = self.primary()?;
            if self.model.is_truth(&primary) { primary } else { self.compared(primary)? }
        };
        self.tokens.leave();
        Ok(operand)
    }

    fn compared(&mut self, primary: Expr) -> Parsed<Expr> {
        let left = self.continued(primary, 0)?;
        let Some(op) = comparison(self.tokens.format, self.tokens.peek().text) else {
            return Ok(left);
        };
        self.tokens.operator()?;
        Ok(Expr::binary(op, left, self.integer(0)?))
    }

    /// A quantifier, if one comes next. The caller pops its variable from `bound`.
    pub fn quantifier(&mut self) -> Parsed<Option<Quantifier>> {
        let first = self.tokens.peek();
        if !self.tokens.eat("A") && !self.tokens.eat("E") {
            return Ok(None);
        }
        let name = self.tokens.name()?;
        self.tokens.expect("(")?;
        let low = self.constant()?;
        self.tokens.expect(",")?;
        let high = self.constant()?;
        self.tokens.expect(")")?;
        let span = self.tokens.since(first);
        if low > high && self.tokens.format == Format::Remopla {
            return Err(Diagnostic::mistyped(span, "this range is empty").into());
        }
        let count = high.saturating_sub(low).saturating_add(1).max(1);
        let instances = self.bound.iter().fold(count, |all, (_, count)| all.saturating_mul(*count));
        if instances > MAX_CELLS || [low, high].iter().any(|end| end.saturating_abs() > MAX_INDEX) {
            let message = format!("quantifiers have at most {MAX_CELLS} instances, of 32 bits");
            return Err(Diagnostic::limit(span, message).into());
        }
        self.bound.push((name.text, count));
        Ok(Some(Quantifier { is_universal: first.text == "A", low: low as i64, high: high as i64 }))
    }

    fn integer(&mut self, loosest: u8) -> Parsed<Expr> {
        let primary = self.typed(false, Self::primary)?;
        self.continued(primary, loosest)
    }

    fn continued(&mut self, mut left: Expr, loosest: u8) -> Parsed<Expr> {
        while let Some((op, binding)) = arithmetic(self.tokens.format, self.tokens.peek().text)
            && binding > loosest
        {
            self.tokens.operator()?;
            left = Expr::binary(op, left, self.integer(binding)?);
        }
        Ok(left)
    }

    fn enclosed(&mut self, close: &str) -> Parsed<Expr> {
        self.tokens.enter()?;
        self.tokens.take();
        let inner = self.logical(0)?;
        self.tokens.expect(close)?;
        self.tokens.leave();
        Ok(inner)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let token = self.tokens.peek();
        let simple = match (token.class, token.text) {
            (Class::Fixed, "(") => return self.enclosed(")"),
            (Class::Fixed, "{") if self.tokens.format == Format::Pds => return self.enclosed("}"),
            (Class::Fixed, "true" | "false") => Expr::Truth(token.text == "true"),
            (Class::Fixed, "-") => {
                let error = self.tokens.expected("an expression");
                return Err(error.note("there is no unary minus; write `0 - x`").into());
            }
            (Class::Number, text) => Expr::Number(
                text.parse().map_err(|_| Diagnostic::limit(token.span, "this is over 127 bits"))?,
            ),
            (Class::Name, name) => {
                let bound = self.bound.iter().rev().position(|(bound, _)| *bound == name);
                match (bound, self.scopes[0].get(name)) {
                    (Some(out), _) => Expr::Bound(out as u32),
                    (None, Some(&Symbol::Constant(value))) => Expr::Number(value),
                    (None, _) => return self.place().and_then(|place| self.scalar(&place)),
                }
            }
            _ => return Err(self.tokens.expected("an expression")),
        };
        self.tokens.take();
        Ok(simple)
    }

    pub fn is_compound(&self, place: &Place) -> bool {
        place.structure.is_some()
            || place.index.is_none() && self.model[place.vars[0]].cells.is_some()
    }

    pub fn scalar(&self, place: &Place) -> Parsed<Expr> {
        if self.is_compound(place) {
            let error = Diagnostic::mistyped(place.span, "expected one value");
            return Err(error.note("name a cell of an array, or a field of a struct").into());
        }
        Ok(Expr::read(place.vars[0], place.time, place.index.clone()))
    }

    /// The primes and the indices after a name.
    fn suffixes(&mut self, primes: &mut usize, indices: &mut Vec<Expr>) -> Parsed<()> {
        while self.tokens.eat("'") {
            *primes += 1;
        }
        while self.tokens.is("[") {
            indices.push(self.typed(false, |parser| parser.enclosed("]"))?);
        }
        Ok(())
    }

    pub fn place(&mut self) -> Parsed<Place> {
        let (name, mut primes, mut indices) = (self.tokens.name()?, 0, Vec::new());
        self.suffixes(&mut primes, &mut indices)?;
        let field = if self.tokens.eat(".") { Some(self.tokens.name()?) } else { None };
        self.suffixes(&mut primes, &mut indices)?;
        let span = self.tokens.since(name);
        let too_many = || Diagnostic::syntax(span, "too many primes for this place");
        let &(frame, time) = self.primes.get(primes).ok_or_else(too_many)?;
        let Some(Symbol::Object(object)) = self.symbol(frame, name.text) else {
            let scopes = [frame.index(), 0].map(|frame| &self.scopes[frame]);
            let known = scopes.into_iter().flatten().filter(|it| matches!(it.1, Symbol::Object(_)));
            let known = known.map(|(name, _)| *name).chain(self.tokens.keywords());
            return Err(Diagnostic::unknown(name.span, "variable", name.text, known).into());
        };
        let mut place = Place::whole(object, time, span);
        match primes {
            1 if self.model.is_global(place.vars[0]) => place.time = Time::New,
            2 if self.model.is_global(place.vars[0]) => return Err(too_many().into()),
            _ => {}
        }
        if let Some(field) = field {
            let fields = place.structure.take().map_or(&[][..], |id| &self.structures[id]);
            let names = || fields.iter().map(|(name, _)| *name);
            let position = names().position(|name| name == field.text);
            let unknown = || Diagnostic::unknown(field.span, "field", field.text, names());
            place.vars = vec![place.vars[position.ok_or_else(unknown)?]];
        }
        place.index = self.flat_index(&place, indices)?;
        self.tokens.grow(place.vars.len() * (1 + place.index.as_ref().map_or(0, Expr::size)))?;
        Ok(place)
    }

    fn flat_index(&self, place: &Place, mut indices: Vec<Expr>) -> Parsed<Option<Expr>> {
        let dimensions = |var: &Var| &self.shapes[var.index()].dimensions[..];
        let Some(last) = indices.pop() else { return Ok(None) };
        if place.vars.iter().any(|var| dimensions(var).len() != indices.len() + 1) {
            let message = "the number of indices is not the one declared";
            return Err(Diagnostic::mistyped(place.span, message).into());
        }
        let (Some(row), [rows, columns]) = (indices.pop(), dimensions(&place.vars[0])) else {
            return Ok(Some(last));
        };
        let from = |index, low: i64| match low {
            0 => index,
            _ => Expr::binary(Op::Subtract, index, Expr::Number(low.into())),
        };
        let row = Expr::binary(Op::Multiply, from(row, rows.low), Expr::Number(columns.count as _));
        Ok(Some(Expr::binary(Op::Add, row, from(last, columns.low))))
    }
}
