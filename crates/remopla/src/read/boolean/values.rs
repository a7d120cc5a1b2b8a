//! The expressions and right sides of Boolean programs.

use super::Reader;
use crate::read::Parsed;
use crate::read::lexer::Class;
use crate::read::lists::Lists;
use crate::{Assign, Expr, Op, Time, Value, Var};
use source::Diagnostic;

/// A right side: an expression, or `schoose[yes, no]`. A `*` is `schoose[F, F]`.
pub enum Chosen {
    Is(Expr),
    Between(Expr, Expr),
}

fn operator(text: &str) -> Option<(Op, u8)> {
    Some(match text {
        "=>" => (Op::Or, 1),
        "|" | "||" => (Op::Or, 2),
        "^" => (Op::Xor, 3),
        "&" | "&&" => (Op::And, 4),
        "=" => (Op::Iff, 5),
        "!=" => (Op::Xor, 5),
        _ => return None,
    })
}

impl Reader<'_> {
    pub fn variable(&mut self) -> Parsed<Var> {
        let name = self.tokens.name()?;
        self.locals.get(name.text).or(self.globals.get(name.text)).copied().ok_or_else(|| {
            let known = self
                .locals
                .keys()
                .chain(self.globals.keys())
                .copied()
                .chain(self.tokens.keywords());
            Diagnostic::unknown(name.span, "variable", name.text, known).into()
        })
    }

    /// A condition in parentheses. A `*` gives none.
    pub fn decider(&mut self) -> Parsed<Option<Expr>> {
        self.tokens.expect("(")?;
        let is_free = self.tokens.eat("*") || self.tokens.eat("?");
        let condition = if is_free { None } else { Some(self.expression()?) };
        self.tokens.expect(")")?;
        Ok(condition)
    }

    pub fn chosen(&mut self) -> Parsed<Chosen> {
        if self.tokens.eat("*") || self.tokens.eat("?") {
            return Ok(Chosen::Between(Expr::Truth(false), Expr::Truth(false)));
        } else if !self.tokens.eat("schoose") {
            return Ok(Chosen::Is(self.expression()?));
        }
        self.tokens.expect("[")?;
        let yes = self.expression()?;
        self.tokens.expect(",")?;
        let no = self.expression()?;
        self.tokens.expect("]")?;
        Ok(Chosen::Between(yes, no))
    }

    pub fn expression(&mut self) -> Parsed<Expr> {
        self.tokens.start_expression();
        self.binary(0)
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Expr> {
        let operators = self.tokens.operators;
        let mut left = self.operand()?;
        while let Some((op, binding)) = operator(self.tokens.peek().text)
            && binding > loosest
        {
            let implies = self.tokens.is("=>");
            left = if matches!(op, Op::And | Op::Or) && !implies {
                let is_symbol = |text: &str| operator(text) == Some((op, binding));
                self.chain((left, operators), op, is_symbol, |reader| reader.binary(binding))?
            } else {
                self.tokens.operator()?;
                Expr::binary(op, if implies { left.negated() } else { left }, self.binary(binding)?)
            };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        self.tokens.enter()?;
        let token = self.tokens.peek();
        let operand = match token.text {
            "T" | "1" | "F" | "0" => Expr::Truth(["T", "1"].contains(&self.tokens.take().text)),
            _ if self.tokens.eat("!") || self.tokens.eat("~") => self.operand()?.negated(),
            _ if self.may_prime && self.tokens.eat("'") => {
                Expr::read(self.variable()?, Time::New, None)
            }
            _ if self.tokens.eat("(") => {
                let inner = self.binary(0)?;
                self.tokens.expect(")")?;
                inner
            }
            _ if token.class == Class::Name => Expr::old(self.variable()?),
            _ => return Err(self.tokens.expected("a Boolean expression")),
        };
        self.tokens.leave();
        Ok(operand)
    }
}

/// The guard and the writes that give `targets` their `values`.
pub fn assign(targets: &[Var], time: Time, values: Vec<Chosen>) -> (Vec<Expr>, Vec<Assign>) {
    let (mut guard, mut assigns) = (Vec::new(), Vec::new());
    for (&var, value) in targets.iter().zip(values) {
        let mut assign = Assign { time, ..Assign::any(var) };
        match value {
            Chosen::Is(value) => assign.value = Value::Is(value),
            Chosen::Between(Expr::Truth(false), Expr::Truth(false)) => {}
            Chosen::Between(yes, no) => {
                let new = Expr::read(var, time, None);
                guard.push(Expr::any([yes.clone().negated(), new.clone()]));
                guard.push(Expr::any([yes, no.negated(), new.negated()]));
            }
        }
        assigns.push(assign);
    }
    (guard, assigns)
}
