//! What each operator does to numbers.

use crate::{Layout, Op, Type};
use std::fmt;

/// Why a tree has no meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    /// `Div` or `Rem` by 0, or of the least signed value by -1.
    Division,
    /// A shift count outside the type's bits.
    Shift,
    /// An access that is not aligned to its size.
    Misaligned,
    /// An access outside every object.
    OutsideObject,
    /// A read of a byte in a frame that has not been written.
    Unwritten,
}

impl fmt::Display for Undefined {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Undefined::Division => "a division by zero, or one that overflows",
            Undefined::Shift => "a shift count outside the type's bits",
            Undefined::Misaligned => "a misaligned access",
            Undefined::OutsideObject => "an access outside every object",
            Undefined::Unwritten => "a read of a byte in a frame that was never written",
        })
    }
}

/// The value of `op` at the suffix `ty`, for an operator that only computes.
///
/// The operands are the numbers that they denote in their own types; `b` is ignored if there is
/// only one.
pub fn apply(layout: Layout, op: Op, ty: Type, a: i128, b: i128) -> Result<u64, Undefined> {
    let exact = match op {
        Op::Div | Op::Rem if b == 0 || (b == -1 && a == ty.range(layout).0) => {
            return Err(Undefined::Division);
        }
        Op::ShiftLeft | Op::ShiftRight if !(0..ty.width(layout).into()).contains(&b) => {
            return Err(Undefined::Shift);
        }
        Op::Convert => a,
        Op::Neg => -a,
        Op::Not => !a,
        Op::Plus | Op::AddrPlus => a + b,
        Op::Minus => a - b,
        Op::Mult => a.wrapping_mul(b),
        Op::Div => a / b,
        Op::Rem => a % b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::ShiftLeft => a << b,
        Op::ShiftRight => a >> b,
        Op::Equal => (a == b).into(),
        Op::NotEqual => (a != b).into(),
        Op::Less => (a < b).into(),
        Op::LessEqual => (a <= b).into(),
        Op::Greater => (a > b).into(),
        Op::GreaterEqual => (a >= b).into(),
        _ => unreachable!("{op} does more than compute"),
    };
    Ok(ty.wrap(layout, exact as u64))
}
