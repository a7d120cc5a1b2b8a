//! Unknown integers, and a bound on the difference of every two.

use crate::range::Range;

/// An unknown plus a constant. The unknown 0 is zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Term {
    pub unknown: usize,
    pub offset: i128,
}

impl Term {
    pub const ZERO: Term = Term::number(0);

    pub const fn number(value: i128) -> Term {
        Term { unknown: 0, offset: value }
    }

    pub fn plus(self, value: i128) -> Term {
        Term { offset: self.offset + value, ..self }
    }
}

/// No bound can be tightened by adding others, so each is met by some values.
#[derive(Clone, PartialEq, Eq)]
pub struct Zone {
    unknowns: usize,
    /// Row by row: the most by which the row's unknown exceeds the column's.
    bounds: Vec<i128>,
}

impl Zone {
    /// The zone with these bounds, which some values must meet, and none of which is slack.
    pub fn new(unknowns: usize, bound: impl Fn(usize, usize) -> i128) -> Zone {
        let bounds = (0..unknowns * unknowns).map(|at| bound(at / unknowns, at % unknowns));
        Zone { unknowns, bounds: bounds.collect() }
    }

    pub fn unknowns(&self) -> usize {
        self.unknowns
    }

    fn bound(&self, row: usize, column: usize) -> i128 {
        self.bounds[row * self.unknowns + column]
    }

    /// The greatest value of `left - right`.
    pub fn excess(&self, left: Term, right: Term) -> i128 {
        self.bound(left.unknown, right.unknown) + left.offset - right.offset
    }

    /// The values of `left - right`.
    pub fn difference(&self, left: Term, right: Term) -> Range {
        Range::new(-self.excess(right, left), self.excess(left, right))
    }

    pub fn range(&self, term: Term) -> Range {
        self.difference(term, Term::ZERO)
    }

    /// The same value, as a number if it has only one.
    pub fn settled(&self, term: Term) -> Term {
        self.range(term).value().map_or(term, Term::number)
    }

    /// This zone with one more unknown, which has any value in `range`.
    pub fn extended(&self, range: Range) -> (Zone, Term) {
        let new = self.unknowns;
        let zone = Zone::new(new + 1, |row, column| match (row == new, column == new) {
            (true, true) => 0,
            (true, false) => range.high + self.bound(0, column),
            (false, true) => self.bound(row, 0) - range.low,
            (false, false) => self.bound(row, column),
        });
        (zone, Term { unknown: new, offset: 0 })
    }

    /// Keeps the values for which `left <= right`, if there are any.
    pub fn assume(&mut self, left: Term, right: Term) {
        if self.excess(right, left) >= 0 {
            self.shorten(left.unknown, right.offset - left.offset, right.unknown);
        }
    }

    /// Tightens every bound by the path to `from`, a step of `length`, and the path from `to`.
    fn shorten(&mut self, from: usize, length: i128, to: usize) {
        for row in 0..self.unknowns {
            let first = self.bound(row, from) + length;
            for column in 0..self.unknowns {
                let through = first + self.bound(to, column);
                let bound = &mut self.bounds[row * self.unknowns + column];
                *bound = through.min(*bound);
            }
        }
    }

    /// Lets each bound that has grown since `old` jump to what it is for any natural numbers of 64
    /// bits, so that a loop is not followed lap by lap.
    pub fn widen(&mut self, old: &Zone) {
        for (at, (bound, old)) in self.bounds.iter_mut().zip(&old.bounds).enumerate() {
            if *bound > *old {
                *bound = (*bound).max(if at < self.unknowns { 0 } else { u64::MAX.into() });
            }
        }
        (0..self.unknowns).for_each(|middle| self.shorten(middle, 0, middle));
    }
}
