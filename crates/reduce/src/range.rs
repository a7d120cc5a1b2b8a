//! Intervals of mathematical integers.

use remopla::{Op, Variable};

/// From `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// Stands for every integer, however large. No other range has either of its ends.
    pub const ALL: Range = Range { low: i128::MIN, high: i128::MAX };

    pub fn new(low: i128, high: i128) -> Range {
        if low == i128::MIN || high == i128::MAX { Range::ALL } else { Range { low, high } }
    }

    pub fn only(value: i128) -> Range {
        Range::new(value, value)
    }

    pub fn of(variable: &Variable) -> Range {
        Range::new(0, variable.max().into())
    }

    pub fn value(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn hull(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Range) -> Option<Range> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Range { low, high })
    }

    /// The bits that hold each of its values, with the sign.
    pub fn signed_bits(self) -> u32 {
        129 - self.high.max(!self.low).max(0).leading_zeros()
    }

    /// The values of `self op right` where that is defined.
    pub fn compute(self, op: Op, right: Range) -> Range {
        if self == Range::ALL || right == Range::ALL {
            return Range::ALL;
        }
        let corners = |right: Range| {
            let corner = |left: i128, right: i128| match op {
                Op::Add => left.checked_add(right),
                Op::Subtract => left.checked_sub(right),
                _ => op.fold(left, right),
            };
            let ends = [
                (self.low, right.low),
                (self.low, right.high),
                (self.high, right.low),
                (self.high, right.high),
            ];
            let ends =
                ends.map(|(left, right)| corner(left, right).map_or(Range::ALL, Range::only));
            ends.into_iter().fold(ends[0], Range::hull)
        };
        let from = |low| right.meet(Range { low, high: i128::MAX }).map(corners);
        let ones = || i128::MAX >> (128 - self.hull(right).signed_bits());
        match op {
            Op::Divide => {
                let negative = right.meet(Range { low: i128::MIN, high: -1 }).map(corners);
                from(1).into_iter().chain(negative).reduce(Range::hull).unwrap_or(Range::only(0))
            }
            Op::ShiftLeft | Op::ShiftRight => from(0).unwrap_or(Range::only(0)),
            Op::BitAnd | Op::BitOr | Op::BitXor if self.value().and(right.value()).is_none() => {
                let natural = [self, right].into_iter().filter(|range| range.low >= 0);
                match natural.map(|range| range.high).min() {
                    Some(high) if op == Op::BitAnd => Range::new(0, high),
                    _ if self.low >= 0 && right.low >= 0 => Range::new(0, ones()),
                    _ => Range::new(!ones(), ones()),
                }
            }
            _ => corners(right),
        }
    }

    /// Whether `self op right` holds, if that is the same for all values.
    pub fn compare(self, op: Op, right: Range) -> Option<bool> {
        if self == Range::ALL || right == Range::ALL {
            return None;
        }
        match op {
            Op::Less if self.high < right.low => Some(true),
            Op::Less => (self.low >= right.high).then_some(false),
            Op::Greater => right.compare(Op::Less, self),
            Op::Equal if self.meet(right).is_none() => Some(false),
            Op::Equal => self.value().and(right.value()).map(|_| true),
            _ => self.compare(op.opposite()?, right).map(|holds| !holds),
        }
    }

    /// Those of its values that stand in the comparison `op` to some value of `right`.
    pub fn satisfying(self, op: Op, right: Range) -> Option<Range> {
        let Range { mut low, mut high } = Range::ALL;
        match op {
            _ if right == Range::ALL => {}
            Op::Less | Op::AtMost => high = right.high - i128::from(op == Op::Less),
            Op::Greater | Op::AtLeast => low = right.low + i128::from(op == Op::Greater),
            Op::Equal => Range { low, high } = right,
            _ if right.value() == Some(self.low) => low = self.low + 1,
            _ if right.value() == Some(self.high) => high = self.high - 1,
            _ => {}
        }
        self.meet(Range { low, high })
    }
}
