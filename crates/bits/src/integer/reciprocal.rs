//! Multiplication by the reciprocal of a divisor that is not known.
//!
//! Let `m * d = k + e`, with `d` and `k` positive. Then `m * x / k` differs from `x / d` by
//! `e * x / (d * k)`, which is less than `1 / d` if `|e * x| < k`. That cannot carry `x / d` up to
//! the next integer, nor down past the one before (Granlund and Montgomery, PLDI 1994).

use super::Number;
use super::atoms::{Atom, Integers};
use super::interval::Interval;
use super::polynomial::{AtomId, Polynomial};
use dashu_int::IBig;

impl Integers {
    /// `floor(product / scale)` as a quotient, if one factor is near enough to `scale` over something.
    pub(super) fn undo_reciprocal(&mut self, product: &Polynomial, scale: &IBig) -> Option<Number> {
        let factors = product.summands().iter().map(|(monomial, _)| monomial);
        let mut factors: Vec<AtomId> =
            factors.filter(|all| all.len() > 1).flatten().copied().collect();
        factors.sort_unstable();
        factors.dedup();
        factors.into_iter().find_map(|factor| self.undo_reciprocal_at(factor, product, scale))
    }

    fn undo_reciprocal_at(
        &mut self,
        id: AtomId,
        product: &Polynomial,
        scale: &IBig,
    ) -> Option<Number> {
        let Atom::Quotient(top, divisor) = self.entry(id).atom.clone() else {
            return None;
        };
        // The product must be `(quotient + raised) * x`.
        let (x, rest) = product.factor_out(id)?;
        let (first, coefficient) = x.summands().first()?;
        let raised = rest.coefficient(first).map_or(IBig::ZERO, |other| other / coefficient);
        if rest != x.scaled(&raised) {
            return None;
        }
        let (x, divisor) = (self.number(x), self.number(divisor));
        if divisor.range.low < IBig::ONE || self.number(top.clone()).range.low < IBig::ZERO {
            return None;
        }
        // The error is this, less the quotient's remainder, which is from 0 to `divisor - 1`.
        let most = top.plus_scaled(&divisor.form, &raised).offset(&-scale);
        let least = most.minus(&divisor.form).offset(&IBig::ONE);
        let error = Interval::new(self.number(least).range.low, self.number(most).range.high);
        let drift = error.times(&x.range);
        // A negative multiple of the divisor must drop to the integer below, as its neighbours do.
        let least_error = IBig::from(x.range.low < IBig::ZERO);
        (error.low >= least_error && drift.high < *scale && -drift.low <= *scale)
            .then(|| self.quotient(&x, &divisor).minus(&self.is_negative(&x)))
    }
}
