//! What the readers share: lists with commas, and chains of "and" or "or".

use super::Parsed;
use super::tokens::Tokens;
use crate::{Expr, Op};

pub trait Lists<'a>: Sized {
    fn tokens(&mut self) -> &mut Tokens<'a>;

    /// One or more of what `item` reads, with commas between.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.tokens().eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, which may be empty.
    fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.tokens().expect("(")?;
        let items = if self.tokens().is(")") { Vec::new() } else { self.list(item)? };
        self.tokens().expect(")")?;
        Ok(items)
    }

    /// `first`, and each `operand` that follows a symbol for `op`. The result is balanced, so only
    /// its deepest operand adds to the `operators` that were counted before `first`.
    fn chain(
        &mut self,
        (first, operators): (Expr, usize),
        op: Op,
        is_symbol: impl Fn(&str) -> bool,
        operand: impl Fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let mut parts = vec![first];
        while is_symbol(self.tokens().peek().text) {
            self.tokens().take();
            let deepest = std::mem::replace(&mut self.tokens().operators, operators);
            parts.push(operand(self)?);
            self.tokens().operators = self.tokens().operators.max(deepest);
        }
        Ok(if op == Op::And { Expr::all(parts) } else { Expr::any(parts) })
    }
}
