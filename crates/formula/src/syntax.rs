//! Expressions as they are written, with C's operators and precedence.

use crate::{IntBinary, Parser, Result, Token};
use bits::I256;
use source::{Diagnostic, Span};

/// How many rows the `for` clauses of one item may multiply to.
const MAX_ROWS: usize = 4096;

/// A name or a string, and where it stands.
#[derive(Clone, Debug)]
pub struct Name {
    /// The text.
    pub text: String,
    /// Where it stands.
    pub span: Span,
}

/// An expression, and where it stands.
#[derive(Clone, Debug)]
pub struct Expr {
    /// The expression.
    pub kind: ExprKind,
    /// Where it stands.
    pub span: Span,
}

/// The forms of an expression.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// `12`, `0xff` or `0b101`.
    Number(I256),
    /// `"text"`.
    Text(String),
    /// `name` or `operand.field`.
    Name(String),
    /// `-a`, `~a` or `!a`.
    Unary(char, Box<Expr>),
    /// `a + b` and its like.
    Binary(IntBinary, Box<[Expr; 2]>),
    /// `a ? b : c`.
    Choose(Box<[Expr; 3]>),
    /// `a[high:low]`; `a[bit]` has the bit twice.
    Slice(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// `name(a, b)`.
    Call(Name, Vec<Expr>),
}

impl Expr {
    /// Calls `visit` on this expression and on all under it, in the order written.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            ExprKind::Number(_) | ExprKind::Text(_) | ExprKind::Name(_) => {}
            ExprKind::Unary(_, operand) => operand.walk(visit),
            ExprKind::Binary(_, operands) => operands.iter().for_each(|it| it.walk(visit)),
            ExprKind::Choose(operands) => operands.iter().for_each(|it| it.walk(visit)),
            ExprKind::Slice(operand, high, low) => {
                [operand, high].into_iter().chain(low).for_each(|it| it.walk(visit))
            }
            ExprKind::Call(_, arguments) => arguments.iter().for_each(|it| it.walk(visit)),
        }
    }

    /// The name that it is, without any field.
    pub(crate) fn name(&self) -> Option<&str> {
        let ExprKind::Name(name) = &self.kind else { return None };
        name.split('.').next()
    }

    /// Calls `visit` on each name in it, but for those of functions and fields.
    pub fn names<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        self.walk(&mut |part| part.name().into_iter().for_each(&mut *visit));
    }
}

/// `let name = body` or `let name(parameters) = body`.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The name defined.
    pub name: Name,
    /// Its parameters.
    pub parameters: Vec<Name>,
    /// What it stands for.
    pub body: Expr,
}

/// `for a in x y` or `for (a, b) in (x, y) (z, w)`.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The names bound.
    pub names: Vec<Name>,
    /// One expression for each name, in each row.
    pub rows: Vec<Vec<Expr>>,
}

/// Every way of taking one row from each loop, as the expression that each name stands for.
pub fn rows(loops: &[Loop]) -> Result<Vec<Vec<(&str, &Expr)>>> {
    let mut product = vec![Vec::new()];
    for each in loops {
        if product.len() * each.rows.len() > MAX_ROWS {
            return Err(Diagnostic::limit(
                each.names[0].span,
                format!("`for` makes more than {MAX_ROWS} copies"),
            ));
        }
        let names = || each.names.iter().map(|name| name.text.as_str());
        let extend = |bound: &Vec<_>, row| bound.iter().copied().chain(names().zip(row)).collect();
        product = product
            .iter()
            .flat_map(|bound| each.rows.iter().map(move |row| extend(bound, row)))
            .collect();
    }
    Ok(product)
}

/// Binary operators, loosest first.
const LEVELS: [&[IntBinary]; 10] = {
    use IntBinary::*;
    [
        &[Either],
        &[Both],
        &[Or],
        &[Xor],
        &[And],
        &[Equal, NotEqual],
        &[Less, LessEqual, Greater, GreaterEqual],
        &[ShiftLeft, ShiftRight],
        &[Add, Subtract],
        &[Multiply, Divide, Remainder],
    ]
};

impl Parser<'_> {
    /// Takes an expression.
    pub fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let condition = parser.binary(0)?;
            if !parser.eat("?") {
                return Ok(condition);
            }
            let then = parser.expression()?;
            parser.expect(":")?;
            let otherwise = parser.expression()?;
            let span = condition.span.to(otherwise.span);
            Ok(Expr { kind: ExprKind::Choose(Box::new([condition, then, otherwise])), span })
        })
    }

    fn binary(&mut self, loosest: usize) -> Result<Expr> {
        let mut left = self.unary()?;
        let outer = self.depth;
        while let Some((level, op)) = self.operator().filter(|(level, _)| *level >= loosest) {
            self.advance();
            // A long chain is as deep a tree as nested brackets are.
            self.deepen()?;
            let right = self.binary(level + 1)?;
            left = Expr {
                span: left.span.to(right.span),
                kind: ExprKind::Binary(op, Box::new([left, right])),
            };
        }
        self.depth = outer;
        Ok(left)
    }

    fn operator(&self) -> Option<(usize, IntBinary)> {
        let found = |(level, ops): (usize, &&[IntBinary])| {
            Some((level, *ops.iter().find(|op| self.at(op.mark()))?))
        };
        LEVELS.iter().enumerate().find_map(found)
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.span();
        if let Some(mark) =
            ['-', '~', '!', '+'].into_iter().find(|mark| self.eat(&mark.to_string()))
        {
            let operand = self.nested(Self::unary)?;
            let kind =
                if mark == '+' { operand.kind } else { ExprKind::Unary(mark, Box::new(operand)) };
            return Ok(Expr { kind, span: self.since(start) });
        }
        let mut operand = self.primary()?;
        while self.eat("[") {
            self.deepen()?;
            let high = Box::new(self.binary(0)?);
            let low = if self.eat(":") { Some(Box::new(self.binary(0)?)) } else { None };
            self.expect("]")?;
            operand = Expr {
                kind: ExprKind::Slice(Box::new(operand), high, low),
                span: self.since(start),
            };
        }
        Ok(operand)
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.span();
        let kind = match self.kind() {
            Token::Number => ExprKind::Number(self.number()?),
            Token::String => ExprKind::Text(self.string("a string")?.text),
            Token::Name if !self.at_item() => {
                let name = self.name("a name")?;
                if self.at("(") {
                    ExprKind::Call(name, self.list("(", ")", Self::expression)?)
                } else if self.eat(".") {
                    ExprKind::Name(format!("{}.{}", name.text, self.name("a field")?.text))
                } else {
                    ExprKind::Name(name.text)
                }
            }
            _ if self.eat("(") => {
                let inner = self.expression()?;
                self.expect(")")?;
                inner.kind
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn number(&mut self) -> Result<I256> {
        let text = self.peek(0).replace('_', "").to_lowercase();
        let span = self.advance();
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0b", digits)) => (digits, 2),
            Some(_) if text.starts_with('0') => {
                let error = Diagnostic::syntax(span, "a leading zero could mean octal or decimal");
                return Err(error.note("leave it out, or write the number in hexadecimal"));
            }
            _ => (text.as_str(), 10),
        };
        I256::from_str_radix(digits, radix).map_err(|_| {
            Diagnostic::syntax(span, "this is not a number below 2^255")
                .note("write 42, 0x2a or 0b101010, with no suffix")
        })
    }

    /// Takes what follows `let`.
    pub fn definition(&mut self) -> Result<Definition> {
        let name = self.name("a name to define")?;
        let parameters = if self.at("(") {
            self.list("(", ")", |parser| parser.name("a parameter"))?
        } else {
            Vec::new()
        };
        self.expect("=")?;
        Ok(Definition { name, parameters, body: self.expression()? })
    }

    /// Takes what follows `for`.
    pub fn for_loop(&mut self) -> Result<Loop> {
        let several = self.at("(");
        let name = |parser: &mut Self| parser.name("a name to bind");
        let names = if several { self.list("(", ")", name)? } else { vec![name(self)?] };
        if names.is_empty() {
            return Err(self.expected("a name to bind"));
        }
        self.expect("in")?;
        let mut rows = Vec::new();
        loop {
            let start = self.span();
            let row = if several {
                self.list("(", ")", Self::expression)?
            } else {
                vec![self.signed_primary()?]
            };
            if row.len() != names.len() {
                return Err(Diagnostic::syntax(
                    self.since(start),
                    format!("each row needs {} entries", names.len()),
                ));
            }
            rows.push(row);
            let at_atom = self.at_plain_name()
                || self.at("-")
                || matches!(self.kind(), Token::Number | Token::String);
            if !(self.eat(",") || if several { self.at("(") } else { at_atom }) {
                return Ok(Loop { names, rows });
            }
        }
    }

    fn signed_primary(&mut self) -> Result<Expr> {
        if self.at("-") { self.unary() } else { self.primary() }
    }
}
