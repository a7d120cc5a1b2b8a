//! Bit-vector terms as exact integer expressions.
//!
//! A term of width `w` becomes a polynomial that is congruent to it modulo `2^w`. Whatever is not
//! polynomial, above all rounding down after a division by a constant, becomes an atom. Widths
//! vanish in this form, so an operation on narrow values and the same one on their extensions
//! come out alike. Intervals show which wrap-arounds cannot happen.
//!
//! Every result is exact wherever the assumed facts hold. Equal polynomials mean equal values;
//! unequal ones mean nothing.

mod atoms;
mod bounds;
mod division;
mod floor;
mod interval;
mod operators;
mod polynomial;
mod reciprocal;
#[cfg(test)]
mod tests;

pub(crate) use atoms::Integers;
pub(crate) use interval::power_of_two;
pub(crate) use operators::to_bits;
pub(crate) use polynomial::Polynomial;

use dashu_int::IBig;
use interval::Interval;

/// An integer expression, and an interval that holds its value.
#[derive(Clone, Debug)]
pub(crate) struct Number {
    pub(crate) form: Polynomial,
    pub(crate) range: Interval,
}

impl Number {
    pub(crate) fn constant(value: impl Into<IBig>) -> Number {
        let value = value.into();
        Number { form: Polynomial::constant(value.clone()), range: Interval::point(value) }
    }

    fn new(form: Polynomial, range: Interval) -> Number {
        match form.known().or(range.single()) {
            Some(value) => Number::constant(value.clone()),
            None => Number { form, range },
        }
    }

    /// The same number, which the caller knows to be in `range`.
    fn inside(mut self, range: &Interval) -> Number {
        self.range.narrow(range);
        Number::new(self.form, self.range)
    }

    fn plus(&self, other: &Number) -> Number {
        Number::new(self.form.plus(&other.form), self.range.plus(&other.range))
    }

    fn minus(&self, other: &Number) -> Number {
        Number::new(self.form.minus(&other.form), self.range.minus(&other.range))
    }

    /// `self + factor * other`.
    fn plus_scaled(&self, other: &Number, factor: &IBig) -> Number {
        let range = self.range.plus(&other.range.scaled(factor));
        Number::new(self.form.plus_scaled(&other.form, factor), range)
    }

    fn offset(self, amount: &IBig) -> Number {
        Number { form: self.form.offset(amount), range: self.range.offset(amount) }
    }

    fn scaled(&self, factor: &IBig) -> Number {
        Number::new(self.form.scaled(factor), self.range.scaled(factor))
    }

    fn negated(&self) -> Number {
        self.scaled(&IBig::NEG_ONE)
    }

    /// `-1 - self`, which inverts every bit.
    fn inverted(&self) -> Number {
        self.negated().offset(&IBig::NEG_ONE)
    }

    /// `1 - self`, the opposite of a truth value.
    fn opposite(&self) -> Number {
        self.negated().offset(&IBig::ONE)
    }

    fn is_zero(&self) -> bool {
        self.form.known().is_some_and(IBig::is_zero)
    }
}
