//! Division and shifts, whose atoms do not depend on the width they were done at.

use super::Number;
use super::atoms::{Atom, Integers};
use super::interval::{Interval, power_of_two};
use super::polynomial::gcd;
use crate::term::MAX_WIDTH;
use dashu_int::IBig;
use dashu_int::ops::Abs;

/// A shift count cut to where longer shifts make no difference at any width.
fn capped(count: &IBig) -> u32 {
    u32::try_from(count.max(&IBig::ZERO)).map_or(MAX_WIDTH, |count| count.min(MAX_WIDTH))
}

impl Integers {
    /// The quotient as in SMT-LIB: by zero it is 1 for a negative dividend and otherwise -1.
    pub(super) fn divide(&mut self, dividend: &Number, divisor: &Number) -> Number {
        let quotient = self.quotient(dividend, divisor);
        let by_zero = self.is_zero(divisor);
        if by_zero.is_zero() {
            return quotient;
        }
        let fallback = Number::constant(-1).plus_scaled(&self.is_negative(dividend), &2.into());
        let (low, high) = (quotient.range.low.clone(), quotient.range.high.clone());
        let range = Interval::spanning(
            low,
            [high, fallback.range.low.clone(), fallback.range.high.clone()],
        );
        quotient.plus(&self.product(&by_zero, &fallback)).inside(&range)
    }

    /// The remainder, which has the dividend's sign and is the dividend if the divisor is zero.
    pub(super) fn remainder(&mut self, dividend: &Number, divisor: &Number) -> Number {
        let quotient = self.quotient(dividend, divisor);
        let Interval { low, high } = dividend.range.clone();
        let mut range = Interval::spanning(IBig::ZERO, [low, high]);
        if self.is_zero(divisor).is_zero() {
            let largest = (&divisor.range.low).abs().max((&divisor.range.high).abs()) - IBig::ONE;
            range.narrow(&Interval::new(-&largest, largest));
        }
        let remainder = dividend.minus(&self.product(&quotient, divisor)).inside(&range);
        if divisor.range.low > IBig::ZERO && divisor.form.known().is_none() {
            // Tightening remembers that the remainder is below the divisor.
            let gap = divisor.minus(&remainder);
            let positive = Interval::new(1, gap.range.high.clone());
            self.tighten(gap.inside(&positive));
        }
        remainder
    }

    /// The quotient rounded towards zero, or 0 if the divisor is.
    pub(super) fn quotient(&mut self, dividend: &Number, divisor: &Number) -> Number {
        let (dividend, divisor) = (self.tighten(dividend.clone()), self.tighten(divisor.clone()));
        if divisor.is_zero() {
            return divisor;
        }
        let range = self.quotient_range(&dividend, &divisor);
        if let Some(constant) = divisor.form.known() {
            let size = constant.abs();
            let negative = self.is_negative(&dividend);
            let biased = dividend.plus_scaled(&negative, &(&size - IBig::ONE));
            return self.floor(&biased, &size).scaled(&constant.signum()).inside(&range);
        }
        if dividend.form == divisor.form {
            return self.is_zero(&divisor).opposite();
        }
        // Signs and a common factor come out of the operands.
        let common = divisor.form.common_factor(divisor.form.constant.clone());
        let common = gcd(&dividend.form.common_factor(common), &dividend.form.constant);
        let [(top, top_sign), (bottom, bottom_sign)] = [dividend.form, divisor.form].map(|form| {
            let sign = IBig::from(if form.starts_negative() { -1 } else { 1 });
            let reduced = form.divided_exactly(&(&common * &sign));
            (reduced.expect("a common factor divides"), sign)
        });
        let sign = top_sign * bottom_sign;
        self.atom(Atom::Quotient(top, bottom), range.scaled(&sign)).scaled(&sign)
    }

    fn quotient_range(&mut self, dividend: &Number, divisor: &Number) -> Interval {
        let (least, greatest) = (&dividend.range.low, &dividend.range.high);
        let mut extremes = Vec::new();
        if divisor.range.high > IBig::ZERO {
            let nearest = (&divisor.range.low).max(&IBig::ONE).clone();
            extremes.extend([least / &nearest, greatest / &nearest]);
        }
        if divisor.range.low < IBig::ZERO {
            let nearest = (&divisor.range.high).min(&IBig::NEG_ONE).clone();
            let mut largest = least / &nearest;
            // Ruling out the least dividend over -1 is what keeps a signed quotient in its width.
            if *least < IBig::ZERO && nearest == IBig::NEG_ONE {
                let is_least = self.is_zero(&dividend.clone().offset(&-least));
                let is_minus_one = self.is_zero(&divisor.clone().offset(&IBig::ONE));
                largest -= u8::from(self.both(&is_least, &is_minus_one).is_zero());
            }
            extremes.extend([largest, greatest / &nearest]);
        }
        Interval::spanning(IBig::ZERO, extremes)
    }

    /// What shifting left by `count`, which is not negative, multiplies by.
    pub(super) fn power(&mut self, count: &Number) -> Number {
        let [low, high] =
            [&count.range.low, &count.range.high].map(|end| power_of_two(capped(end)));
        self.atom(Atom::Power(count.form.clone()), Interval::new(low, high))
    }

    /// `number` shifted right by `count`, which is not negative.
    pub(super) fn shift_right(&mut self, number: &Number, count: &Number) -> Number {
        let (shortest, longest) = (capped(&count.range.low), capped(&count.range.high));
        if shortest == longest {
            return self.shift_down(number, shortest);
        }
        let [near, far] = [shortest, longest].map(|count| number.range.floor(&power_of_two(count)));
        let range = Interval::spanning(near.low, [near.high, far.low, far.high]);
        self.atom(Atom::Shifted(number.form.clone(), count.form.clone()), range)
    }
}
