//! C's integer types on one target.

use std::fmt;
use suite::{Sizes, Type};

const RANKS: [Type; 5] = [Type::Char, Type::Short, Type::Int, Type::Long, Type::LongLong];

/// An integer type of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CType {
    rank: Type,
    pub is_signed: bool,
    pub width: u32,
}

impl CType {
    pub fn unsigned(self) -> CType {
        CType { is_signed: false, ..self }
    }

    pub fn bytes(self) -> i128 {
        (self.width / 8).into()
    }

    /// `number`, converted to it as in two's complement.
    pub fn wrap(self, number: i128) -> i128 {
        let spare = 128 - self.width;
        if self.is_signed { number << spare >> spare } else { number & ((1 << self.width) - 1) }
    }

    pub fn holds(self, number: i128) -> bool {
        self.wrap(number) == number
    }

    /// Whether it has no constants of its own, and is promoted before any arithmetic.
    pub fn is_narrow(self) -> bool {
        self.rank < Type::Int
    }

    /// How much it adds to a program for a reader to think about. `int` adds nothing.
    pub fn weight(self) -> u32 {
        let rank = [Type::Int, Type::Long, Type::LongLong, Type::Char, Type::Short];
        let rank = rank.iter().position(|&each| each == self.rank).unwrap_or(0) as u32;
        2 * rank + u32::from(!self.is_signed)
    }

    /// A constant of this type, or for a narrow one an `int` or `unsigned` of that value.
    pub fn constant(self, number: i128) -> String {
        let length = match self.rank {
            Type::Long => "L",
            Type::LongLong => "LL",
            _ => "",
        };
        match number {
            _ if self.is_narrow() && number.abs() < 1 << 15 => number.to_string(),
            _ if self.is_signed && number == -(1 << (self.width - 1)) => {
                format!("{}{length} - 1", number + 1)
            }
            _ if self.is_signed => format!("{number}{length}"),
            ..1000 => format!("{number}U{length}"),
            _ => format!("{number:#x}U{length}"),
        }
    }
}

impl fmt::Display for CType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_signed, self.rank) {
            (true, Type::Char) => out.write_str("signed char"),
            (true, rank) => out.write_str(rank.name()),
            (false, Type::Int) => out.write_str("unsigned"),
            (false, rank) => write!(out, "unsigned {}", rank.name()),
        }
    }
}

/// The types that a compiler has.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// Every integer type, in order of rank.
    pub types: Vec<CType>,
    pub int: CType,
    /// An unsigned type that holds a pointer.
    pub address: CType,
}

impl Target {
    /// The target with these sizes, unless they are none that the IR knows.
    pub fn new(sizes: &Sizes) -> Option<Target> {
        let present = RANKS.iter().filter_map(|&rank| Some((rank, *sizes.get(&rank)?)));
        // C89 has no `long long`, so it serves only where nothing else has 64 bits.
        let is_needed = sizes.get(&Type::Long) != Some(&64);
        let present =
            present.filter(|&(rank, width)| rank != Type::LongLong || is_needed && width == 64);
        let both = |(rank, width)| [true, false].map(|is_signed| CType { rank, is_signed, width });
        let types: Vec<_> = present.flat_map(both).collect();
        let int = *types.iter().find(|ty| ty.rank == Type::Int)?;
        let pointer = *sizes.get(&Type::Pointer)?;
        let address =
            *types.iter().find(|ty| !ty.is_signed && !ty.is_narrow() && ty.width == pointer)?;
        let is_known =
            types[0].width == 8 && types.iter().all(|ty| [8, 16, 32, 64].contains(&ty.width));
        is_known.then_some(Target { types, int, address })
    }

    /// A type of this width and signedness: the first, or if `is_last` the last, that is no narrow one
    /// where there is a choice.
    pub fn integer(&self, width: u32, is_signed: bool, is_last: bool) -> Option<CType> {
        let fitting =
            self.types.iter().copied().filter(|ty| (ty.width, ty.is_signed) == (width, is_signed));
        let mut fitting = fitting.filter(|ty| !ty.is_narrow() || width < self.int.width);
        if is_last { fitting.next_back() } else { fitting.next() }
    }

    pub fn promoted(&self, ty: CType) -> CType {
        match ty.is_narrow() {
            true if ty.is_signed || ty.width < self.int.width => self.int,
            true => self.int.unsigned(),
            false => ty,
        }
    }

    /// The type that the usual arithmetic conversions give.
    pub fn common(&self, one: CType, other: CType) -> CType {
        let (one, other) = (self.promoted(one), self.promoted(other));
        let (low, high) = if one.rank <= other.rank { (one, other) } else { (other, one) };
        if low.is_signed || high.width > low.width { high } else { high.unsigned() }
    }
}
