//! Polynomials with integer coefficients, in one normal form.

use super::interval::round_down;
use dashu_int::IBig;
use dashu_int::ops::{Gcd, RemEuclid};
use smallvec::{SmallVec, smallvec};
use std::cmp::Ordering;

/// An indeterminate: the number of an [`Atom`](super::atoms::Atom).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct AtomId(pub(super) u32);

/// A product of at least one atom, sorted.
pub(super) type Monomial = SmallVec<[AtomId; 4]>;

/// The greatest common divisor of two integers that are not both zero.
pub(super) fn gcd(a: &IBig, b: &IBig) -> IBig {
    a.gcd(b).into()
}

/// The number in `(-modulus / 2, modulus / 2]` that is congruent to `value`.
pub(super) fn balanced(value: &IBig, modulus: &IBig) -> IBig {
    let residue = IBig::from(value.rem_euclid(modulus));
    if residue > modulus >> 1 { residue - modulus } else { residue }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Polynomial {
    /// Sorted by monomial, each monomial once, and no coefficient zero.
    summands: Vec<(Monomial, IBig)>,
    pub(super) constant: IBig,
}

/// A polynomial as `factor * shape + offset`. All its multiples and offsets have the same shape.
pub(super) struct Affine {
    pub(super) shape: Polynomial,
    pub(super) factor: IBig,
    pub(super) offset: IBig,
}

impl Polynomial {
    pub(super) fn constant(value: impl Into<IBig>) -> Polynomial {
        Polynomial { summands: Vec::new(), constant: value.into() }
    }

    pub(super) fn atom(atom: AtomId) -> Polynomial {
        Polynomial { summands: vec![(smallvec![atom], IBig::ONE)], constant: IBig::ZERO }
    }

    pub(super) fn summands(&self) -> &[(Monomial, IBig)] {
        &self.summands
    }

    /// The number of summands, not counting the constant.
    pub(super) fn len(&self) -> usize {
        self.summands.len()
    }

    pub(super) fn degree(&self) -> usize {
        self.summands.iter().map(|(monomial, _)| monomial.len()).max().unwrap_or(0)
    }

    pub(crate) fn known(&self) -> Option<&IBig> {
        self.summands.is_empty().then_some(&self.constant)
    }

    /// The summands that are one atom times a coefficient.
    pub(super) fn linear(&self) -> impl Iterator<Item = (AtomId, &IBig)> {
        let linear = self.summands.iter().filter(|(monomial, _)| monomial.len() == 1);
        linear.map(|(monomial, coefficient)| (monomial[0], coefficient))
    }

    /// The atom and its coefficient, if there is nothing else but the constant.
    pub(super) fn only_atom(&self) -> Option<(AtomId, &IBig)> {
        self.linear().next().filter(|_| self.len() == 1)
    }

    pub(super) fn coefficient(&self, wanted: &[AtomId]) -> Option<&IBig> {
        let found = self.summands.iter().find(|(monomial, _)| **monomial == *wanted);
        found.map(|(_, coefficient)| coefficient)
    }

    pub(super) fn starts_negative(&self) -> bool {
        self.summands.first().is_some_and(|(_, first)| *first < IBig::ZERO)
    }

    /// Changes each coefficient, and leaves the constant.
    fn map(&self, change: impl Fn(&IBig) -> IBig) -> Polynomial {
        let changed = self.summands.iter().filter_map(|(monomial, coefficient)| {
            let coefficient = change(coefficient);
            (!coefficient.is_zero()).then(|| (monomial.clone(), coefficient))
        });
        Polynomial { summands: changed.collect(), constant: self.constant.clone() }
    }

    pub(super) fn with_constant(mut self, constant: IBig) -> Polynomial {
        self.constant = constant;
        self
    }

    pub(super) fn offset(mut self, amount: &IBig) -> Polynomial {
        self.constant += amount;
        self
    }

    pub(super) fn scaled(&self, factor: &IBig) -> Polynomial {
        self.map(|c| c * factor).with_constant(&self.constant * factor)
    }

    /// `-1 - self`, which inverts every bit.
    pub(super) fn inverted(&self) -> Polynomial {
        self.map(|c| -c).with_constant(!&self.constant)
    }

    /// `self + factor * other`.
    pub(super) fn plus_scaled(&self, other: &Polynomial, factor: &IBig) -> Polynomial {
        let mut summands = Vec::with_capacity(self.len() + other.len());
        let (mut left, mut right) = (&self.summands[..], &other.summands[..]);
        while let [(monomial, coefficient), later @ ..] = right {
            let sum = match left.first().map(|(first, _)| first.cmp(monomial)) {
                Some(Ordering::Less) => {
                    summands.push(left[0].clone());
                    left = &left[1..];
                    continue;
                }
                Some(Ordering::Equal) => {
                    let sum = &left[0].1 + coefficient * factor;
                    left = &left[1..];
                    sum
                }
                _ => coefficient * factor,
            };
            if !sum.is_zero() {
                summands.push((monomial.clone(), sum));
            }
            right = later;
        }
        summands.extend_from_slice(left);
        Polynomial { summands, constant: &self.constant + &other.constant * factor }
    }

    pub(super) fn plus(&self, other: &Polynomial) -> Polynomial {
        self.plus_scaled(other, &IBig::ONE)
    }

    pub(super) fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus_scaled(other, &IBig::NEG_ONE)
    }

    pub(super) fn without(&self, atom: AtomId) -> Polynomial {
        let mut rest = self.clone();
        rest.summands.retain(|(monomial, _)| **monomial != [atom]);
        rest
    }

    /// `(factor, rest)` with `self = atom * factor + rest`, if neither of them has `atom`.
    pub(super) fn factor_out(&self, atom: AtomId) -> Option<(Polynomial, Polynomial)> {
        let (mut factor, mut rest) = (Polynomial::default(), self.clone());
        rest.summands.retain(|(monomial, _)| !monomial.contains(&atom));
        for (monomial, coefficient) in &self.summands {
            let others: Monomial = monomial.iter().copied().filter(|&id| id != atom).collect();
            match monomial.len() - others.len() {
                0 => {}
                1 if others.is_empty() => factor.constant = coefficient.clone(),
                1 => factor.summands.push((others, coefficient.clone())),
                _ => return None,
            }
        }
        factor.summands.sort();
        Some((factor, rest))
    }

    /// The product, where an atom that `is_bit` equals its square.
    pub(super) fn times(&self, other: &Polynomial, is_bit: impl Fn(AtomId) -> bool) -> Polynomial {
        let mut product = other.scaled(&self.constant);
        for (left, left_coefficient) in &self.summands {
            let mut row = vec![(left.clone(), other.constant.clone())];
            for (right, coefficient) in &other.summands {
                let mut monomial: Monomial = left.iter().chain(right).copied().collect();
                monomial.sort_unstable();
                monomial.dedup_by(|a, b| a == b && is_bit(*a));
                row.push((monomial, coefficient.clone()));
            }
            // Merging adds up equal neighbours only across the two lists, so do it here first.
            row.sort_by(|a, b| a.0.cmp(&b.0));
            row.dedup_by(|later, earlier| {
                let same = later.0 == earlier.0;
                if same {
                    earlier.1 += &later.1;
                }
                same
            });
            let row = Polynomial { summands: row, constant: IBig::ZERO };
            product = product.plus_scaled(&row, left_coefficient);
        }
        product
    }

    /// The congruent polynomial with the smallest coefficients and constant.
    pub(crate) fn modulo(&self, modulus: &IBig) -> Polynomial {
        self.map(|c| balanced(c, modulus)).with_constant(balanced(&self.constant, modulus))
    }

    /// Whether, of `self` and its negation modulo `modulus`, the negation is the normal one.
    pub(super) fn leans_negative(&self, modulus: &IBig) -> bool {
        let mut residues = self.summands.iter().map(|(_, c)| balanced(c, modulus));
        // Zero and half the modulus are their own negations, so they cannot decide.
        let deciding = residues.find(|residue| !residue.is_zero() && residue << 1 != *modulus);
        deciding.is_some_and(|residue| residue < IBig::ZERO)
    }

    /// `(whole, rest)` with `self = divisor * whole + rest`, for the smallest coefficients of `rest`
    /// and its constant in `0..divisor`.
    pub(super) fn divide(&self, divisor: &IBig) -> (Polynomial, Polynomial) {
        let constant = round_down(&self.constant, divisor);
        let whole = self.map(|c| (c - balanced(c, divisor)) / divisor).with_constant(constant);
        let rest = self.plus_scaled(&whole, &-divisor);
        (whole, rest)
    }

    /// `(whole, rest)` with `self = divisor * whole + rest`, moving only whole summands.
    pub(super) fn separate_multiples(&self, divisor: &IBig) -> (Polynomial, Polynomial) {
        let quotient = |c: &IBig| {
            if (c % divisor).is_zero() { c / divisor } else { IBig::ZERO }
        };
        let whole = self.map(quotient).with_constant(IBig::ZERO);
        let rest = self.plus_scaled(&whole, &-divisor);
        (whole, rest)
    }

    /// `self / divisor`, if that has integer coefficients.
    pub(super) fn divided_exactly(&self, divisor: &IBig) -> Option<Polynomial> {
        let divides = |c: &IBig| (c % divisor).is_zero();
        (divides(&self.constant) && self.summands.iter().all(|(_, c)| divides(c)))
            .then(|| self.map(|c| c / divisor).with_constant(&self.constant / divisor))
    }

    /// The greatest common divisor of `start` and the coefficients.
    pub(super) fn common_factor(&self, start: IBig) -> IBig {
        let reduce = |common: IBig, (_, c): &(_, IBig)| {
            if common.is_one() { common } else { gcd(&common, c) }
        };
        self.summands.iter().fold(start, reduce)
    }

    /// The factor is zero for a constant.
    pub(super) fn affine(&self) -> Affine {
        let common = self.common_factor(IBig::ZERO);
        let factor = if self.starts_negative() { -common } else { common };
        let shape = if factor.is_one() { self.clone() } else { self.map(|c| c / &factor) };
        Affine { shape: shape.with_constant(IBig::ZERO), factor, offset: self.constant.clone() }
    }
}
