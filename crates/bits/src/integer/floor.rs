//! The normal form of rounding down, and what is built on it: wrapping and comparison.

use super::Number;
use super::atoms::{Atom, Integers};
use super::interval::{Interval, power_of_two};
use super::polynomial::{Polynomial, gcd};
use dashu_int::IBig;
use dashu_int::ops::Abs;

/// The most rewrites applied one within another. Stopping early loses only the normal form.
const MAX_REWRITES: u32 = 10;

impl Integers {
    /// `number / divisor` rounded down, for a positive divisor.
    pub(super) fn floor(&mut self, number: &Number, divisor: &IBig) -> Number {
        self.floor_within(number.clone(), divisor, MAX_REWRITES)
    }

    /// `number / 2^count` rounded down.
    pub(super) fn shift_down(&mut self, number: &Number, count: u32) -> Number {
        self.floor(number, &power_of_two(count))
    }

    fn floor_within(&mut self, number: Number, divisor: &IBig, fuel: u32) -> Number {
        if divisor.is_one() {
            return number;
        }
        if let Some(value) = number.range.floor(divisor).single() {
            return Number::constant(value.clone());
        }
        let number = self.tighten(number);
        let range = number.range.floor(divisor);
        if let Some(value) = range.single() {
            return Number::constant(value.clone());
        }
        match fuel.checked_sub(1).and_then(|fuel| self.rewrite_floor(&number, divisor, fuel)) {
            Some(rewritten) => rewritten.inside(&range),
            None => self.atom(Atom::Floor(number.form, divisor.clone()), range),
        }
    }

    fn rewrite_floor(&mut self, number: &Number, divisor: &IBig, fuel: u32) -> Option<Number> {
        if let Some(quotient) = self.undo_reciprocal(&number.form, divisor) {
            return Some(quotient);
        }
        // A floor with two values is a sign test, which any large enough divisor makes alike.
        let range = number.range.floor(divisor);
        if (&range.high - &range.low).is_one() {
            let centred = number.clone().offset(&-(&range.high * divisor));
            let least = power_of_two(centred.range.bits_below_sign());
            if least < *divisor {
                return Some(self.floor_within(centred, &least, fuel).offset(&range.high));
            }
        }
        if number.form.leans_negative(divisor) {
            return Some(self.floor_within(number.inverted(), divisor, fuel).inverted());
        }
        let (whole, rest) = number.form.divide(divisor);
        if let Some(whole) = whole.known() {
            if !whole.is_zero() {
                let rest = number.clone().offset(&-(whole * divisor));
                return Some(self.floor_within(rest, divisor, fuel).offset(whole));
            }
        } else {
            let rest = self.loosely(rest);
            return Some(self.floor_within(rest, divisor, fuel).plus(&self.loosely(whole)));
        }
        self.unnest(&number.form, divisor, fuel)
            .or_else(|| self.drop_low_part(&number.form, divisor, fuel))
    }

    /// `floor((floor(n / a) + k) / d) = floor((n + a * k) / (a * d))`.
    fn unnest(&mut self, form: &Polynomial, divisor: &IBig, fuel: u32) -> Option<Number> {
        let (id, _) = form.only_atom().filter(|(_, coefficient)| coefficient.is_one())?;
        let Atom::Floor(numerator, inner) = &self.entry(id).atom else {
            return None;
        };
        let merged = self.loosely(numerator.clone().offset(&(inner * &form.constant)));
        Some(self.floor_within(merged, &(inner * divisor), fuel))
    }

    /// `floor((g * high + low) / (g * d)) = floor((high + floor(low / g)) / d)`, where the inner
    /// floor is a constant or cancels.
    fn drop_low_part(&mut self, form: &Polynomial, divisor: &IBig, fuel: u32) -> Option<Number> {
        let shared = form.summands().iter().map(|(_, coefficient)| gcd(coefficient, divisor));
        let shared: Vec<IBig> = shared.filter(|factor| !factor.is_one()).collect();
        let mut factors = vec![shared.iter().max()?, shared.iter().min()?];
        factors.dedup();
        factors.into_iter().find_map(|factor| {
            let (high, low) = form.separate_multiples(factor);
            let carry = self.floor_within(self.loosely(low), factor, fuel / 2);
            let sum = high.plus(&carry.form);
            (carry.form.known().is_some() || sum.len() < high.len())
                .then(|| self.floor_within(self.loosely(sum), &(divisor / factor), fuel))
        })
    }

    /// `form` with bounds that are cheap to find.
    pub(super) fn loosely(&self, form: Polynomial) -> Number {
        let range = self.sum_of_ranges(&form);
        Number::new(form, range)
    }

    /// The low `width` bits of `number`, read as unsigned.
    pub(super) fn unsigned(&mut self, number: &Number, width: u32) -> Number {
        let range = Interval::unsigned(width);
        if number.range.within(&range) {
            return number.clone();
        }
        let wraps = self.shift_down(number, width);
        self.tighten(number.plus_scaled(&wraps, &-power_of_two(width)).inside(&range))
    }

    /// The low `width` bits of `number`, read as two's complement.
    pub(super) fn signed(&mut self, number: &Number, width: u32) -> Number {
        let range = Interval::signed(width);
        if number.range.within(&range) {
            return number.clone();
        }
        // This is `floor((n + 2^(width - 1)) / 2^width)`, in the floors that fields of `n` use.
        let wraps = self.shift_down(number, width - 1).minus(&self.shift_down(number, width));
        self.tighten(number.plus_scaled(&wraps, &-power_of_two(width)).inside(&range))
    }

    pub(super) fn is_negative(&mut self, number: &Number) -> Number {
        self.shift_down(number, number.range.bits_below_sign()).negated()
    }

    pub(super) fn is_zero(&mut self, number: &Number) -> Number {
        self.low_bits_are_zero(number.clone(), number.range.bit_length())
    }

    /// Whether `number` is a multiple of `2^bits`.
    pub(super) fn low_bits_are_zero(&mut self, mut number: Number, mut bits: u32) -> Number {
        loop {
            let modulus = power_of_two(bits);
            if let Some(residue) = number.form.modulo(&modulus).known() {
                return Number::constant(residue.is_zero());
            }
            number = self.tighten(number);
            let multiples = number.range.unscaled(&modulus);
            if multiples.is_empty() || number.form.known().is_some() {
                return Number::constant(!multiples.is_empty());
            }
            // With one multiple in reach this is an equation, and fewer bits may settle it.
            if let Some(multiple) = multiples.single() {
                number = number.offset(&-(multiple * &modulus));
                if number.range.bit_length() < bits {
                    bits = number.range.bit_length();
                    continue;
                }
            }
            if bits == 1 {
                return self.unsigned(&number, 1).opposite();
            }
            if number.form.leans_negative(&modulus) {
                number = number.negated();
            }
            let residue = number.form.modulo(&modulus);
            let factor = residue.common_factor(modulus).abs();
            let Some(reduced) = residue.divided_exactly(&factor) else {
                return Number::constant(0);
            };
            if reduced.summands() == number.form.summands() {
                return self.atom(Atom::LowZeros(reduced, bits), Interval::new(0, 1));
            }
            bits -= factor.trailing_zeros().unwrap_or(0) as u32;
            number = self.loosely(reduced);
        }
    }
}
