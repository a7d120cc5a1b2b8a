//! Expressions and assignments as text.

use super::names::Names;
use crate::{Expr, Op, Quantifier, Time};

fn symbol(op: Op) -> (&'static str, u8) {
    match op {
        Op::Or => ("||", 1),
        Op::Xor => ("^^", 2),
        Op::And => ("&&", 3),
        Op::Iff => ("<=>", 4),
        Op::Less => ("<", 5),
        Op::AtMost => ("<=", 5),
        Op::Equal => ("==", 5),
        Op::Unequal => ("!=", 5),
        Op::AtLeast => (">=", 5),
        Op::Greater => (">", 5),
        Op::BitOr => ("|", 6),
        Op::BitXor => ("^", 6),
        Op::BitAnd => ("&", 6),
        Op::ShiftLeft => ("<<", 6),
        Op::ShiftRight => (">>", 6),
        Op::Add => ("+", 7),
        Op::Subtract => ("-", 7),
        Op::Multiply => ("*", 8),
        Op::Divide => ("/", 8),
    }
}

/// Whether an operand needs parentheses, or reads better with them.
fn is_enclosed(operand: &Expr, outer: Op, is_right: bool) -> bool {
    let Expr::Binary(inner, ..) = operand else { return matches!(operand, Expr::Quantified(..)) };
    let (inside, outside) = (symbol(*inner).1, symbol(outer).1);
    match outer {
        _ if *inner == outer && !is_right => false,
        Op::And | Op::Or => inner.is_logical() && *inner != outer,
        Op::Xor | Op::Iff => true,
        _ => inside == 6 || outside == 6 || inside < outside || inside == outside && is_right,
    }
}

impl Names<'_> {
    /// An assignment that demands `constraint`, which has the shape of one.
    pub fn assignment(&self, constraint: &Expr, depth: u32) -> String {
        let plain = |expr| self.text(expr, depth, [""; 2]);
        match constraint {
            Expr::Quantified(quantifier, body) => {
                format!(
                    "{} {}",
                    self.quantifier(quantifier, depth),
                    self.assignment(body, depth + 1)
                )
            }
            Expr::Binary(Op::Unequal, place, value) => {
                format!("{} != {}", plain(place), plain(value))
            }
            Expr::Binary(_, place, value) => format!("{} = {}", plain(place), plain(value)),
            place => format!("{} = undef", plain(place)),
        }
    }

    fn quantifier(&self, quantifier: &Quantifier, depth: u32) -> String {
        let [low, high] = [quantifier.low, quantifier.high].map(|end| number(end.into()));
        let letter = if quantifier.is_universal { 'A' } else { 'E' };
        format!("{letter} {} ({low},{high})", self.bound(depth))
    }

    pub fn expression(&self, expr: &Expr) -> String {
        self.text(expr, 0, ["'"; 2])
    }

    /// `expr` in a raw rule that pushes a frame.
    pub fn pushing(&self, expr: &Expr) -> String {
        self.text(expr, 0, ["'", "''"])
    }

    /// `primes` mark new values: first any, then those of the moved frame's locals.
    fn text(&self, expr: &Expr, depth: u32, primes: [&str; 2]) -> String {
        let part = |expr, depth, is_enclosed| match is_enclosed {
            true => format!("({})", self.text(expr, depth, primes)),
            false => self.text(expr, depth, primes),
        };
        match expr {
            Expr::Truth(value) => value.to_string(),
            Expr::Number(value) => number(*value),
            Expr::Bound(out) => self.bound(depth - 1 - out),
            Expr::Read(var, time, index) => {
                let prime = match time {
                    Time::Old => "",
                    Time::New if !self.model.is_global(*var) => primes[1],
                    _ => primes[0],
                };
                let index = index.as_ref().map(|index| format!("[{}]", part(index, depth, false)));
                format!("{}{prime}{}", self.variable(*var), index.unwrap_or_default())
            }
            Expr::Not(operand) => {
                format!("!{}", part(operand, depth, !matches!(**operand, Expr::Read(..))))
            }
            Expr::Quantified(quantifier, body) => {
                format!("{} {}", self.quantifier(quantifier, depth), part(body, depth + 1, true))
            }
            Expr::Binary(op, left, right) => {
                let mut text = part(left, depth, is_enclosed(left, *op, false));
                let right = part(right, depth, is_enclosed(right, *op, true));
                text.extend([" ", symbol(*op).0, " ", &right]);
                text
            }
        }
    }
}

fn number(value: i128) -> String {
    match value {
        0.. => value.to_string(),
        i128::MIN => format!("(0 - {} - 1)", i128::MAX),
        _ => format!("(0 - {})", -value),
    }
}
