//! The assignments that must stay even if nothing reads them later.

use remopla::{Assign, Expr, Model, Op, Rule, Time, Var};
use rustc_hash::FxHashMap;

/// Whether a conjunct only keeps the `undef` of an enum to its members, of which 0 is one.
pub fn is_enum_range(conjunct: &Expr, var: Var) -> bool {
    let is_member = Expr::binary(Op::Equal, Expr::read(var, Time::New, None), Expr::Bound(0));
    matches!(conjunct, Expr::Quantified(it, body) if !it.is_universal && it.low == 0 && it.high >= 0 && **body == is_member)
}

/// Those of one rule.
pub struct Pins<'a> {
    model: &'a Model,
    /// The new values that the guard names, and whether it does more than keep an enum in range.
    constrained: FxHashMap<(Var, Time), bool>,
}

impl<'a> Pins<'a> {
    pub fn new(model: &'a Model, rule: &Rule) -> Self {
        let mut constrained = FxHashMap::default();
        for conjunct in &rule.guard {
            conjunct.reads(&mut |var, time| {
                if time != Time::Old {
                    *constrained.entry((var, time)).or_default() |= !is_enum_range(conjunct, var);
                }
            });
        }
        Pins { model, constrained }
    }

    /// Whether `assign` must stay, though it blocks only unless `blocking` holds.
    pub fn has(&self, assign: &Assign, blocking: &[Expr]) -> bool {
        let constrained = self.constrained.get(&(assign.var, assign.time));
        // Remopla can name a result only in `x = f()`.
        let copies_result = assign.expr().is_some_and(|value| self.model.has_result(value));
        constrained.is_some_and(|&does_more| does_more || assign.expr().is_some())
            || copies_result && blocking.iter().any(|it| self.model.has_result(it))
    }
}
