//! The typing of each operator and built-in function.

use crate::{Bits, BitsKind, Elaborator, Int, IntBinary, IntUnary, Leaf, MAX_BITS, Result, Value};
use bits::{Binary, I256, Unary};
use source::{Diagnostic, Span};
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(crate) const BUILT_IN: [&str; 17] = [
    "sext",
    "zext",
    "low",
    "concat",
    "sdiv",
    "srem",
    "sar",
    "slt",
    "sle",
    "load",
    "undefined",
    "width",
    "log2",
    "ctz",
    "next",
    "distance",
    "same",
];

type Operand = (Value, Span);

fn width_of(value: &Value) -> Option<u32> {
    match value {
        Value::Bits(bits) => Some(bits.width),
        Value::Register(_, width) => Some(*width),
        _ => None,
    }
}

impl Elaborator<'_> {
    pub(crate) fn to_int(self, value: Value, span: Span) -> Result<Int> {
        match value {
            Value::Int(int) => Ok(int),
            other => Err(other.in_place_of("a compile-time number", span)),
        }
    }

    pub(crate) fn to_constant(self, value: Value, span: Span) -> Result<I256> {
        let int = self.to_int(value, span)?;
        if !int.numbers().is_empty() || !int.register_pairs().is_empty() {
            return Err(Diagnostic::mistyped(span, "this must be a fixed number"));
        }
        int.value(&[], &[])
            .map_err(|undefined| Diagnostic::mistyped(span, format!("this is {undefined}")))
    }

    fn to_width(self, (value, span): Operand, least: u32, most: u32) -> Result<u32> {
        let number = self.to_constant(value, span)?;
        let fits = u32::try_from(number).ok().filter(|number| (least..=most).contains(number));
        fits.ok_or_else(|| {
            Diagnostic::mistyped(
                span,
                format!("this is {number}, and must be from {least} to {most}"),
            )
        })
    }

    /// A number takes the width wanted, or else a register's.
    pub(crate) fn to_bits(self, value: Value, wanted: Option<u32>, span: Span) -> Result<Bits> {
        let bits = match value {
            Value::Bits(bits) => bits,
            Value::Register(leaf, width) => Bits::leaf(leaf, width),
            Value::Symbol(index) => Bits::number(Int::Number(index), self.pointer_width),
            Value::Int(int) => {
                let width = wanted.unwrap_or(self.register_width);
                if int.known().is_some_and(|known| known >> width > 0 || known >> (width - 1) < -1)
                {
                    return Err(Diagnostic::mistyped(
                        span,
                        format!("this number does not fit in {width} bits"),
                    ));
                }
                Bits::number(int, width)
            }
            other => return Err(other.in_place_of("a run-time value", span)),
        };
        match wanted {
            Some(width) if width != bits.width => {
                let message = format!("this has {} bits, where {width} are needed", bits.width);
                Err(Diagnostic::mistyped(span, message)
                    .note("`sext`, `zext` and `low` change a width"))
            }
            _ => Ok(bits),
        }
    }

    pub(crate) fn to_condition(self, value: Value, span: Span) -> Result<Bits> {
        if let Value::Int(int) = value {
            return Ok(Bits::number(int.binary(IntBinary::NotEqual, Int::literal(0)), 1));
        }
        let bits = self.to_bits(value, None, span)?;
        let zero = Bits::number(Int::literal(0), bits.width);
        Ok(if bits.width == 1 { bits } else { bits.binary(Binary::Eq, zero).unary(Unary::Not) })
    }

    fn to_pair(
        self,
        (left, left_span): Operand,
        (right, right_span): Operand,
    ) -> Result<(Bits, Bits)> {
        let left = self.to_bits(left.clone(), width_of(&left).or(width_of(&right)), left_span)?;
        let right = self.to_bits(right, Some(left.width), right_span)?;
        Ok((left, right))
    }

    pub(crate) fn unary(self, mark: char, (value, span): Operand) -> Result<Value> {
        Ok(match (mark, value) {
            ('-', Value::Int(int)) => Value::Int(Int::literal(0).binary(IntBinary::Subtract, int)),
            ('~', Value::Int(int)) => Value::Int(Int::literal(-1).binary(IntBinary::Subtract, int)),
            (_, Value::Int(int)) => Value::Int(int.negated()),
            ('-', value) => Value::Bits(self.to_bits(value, None, span)?.unary(Unary::Neg)),
            ('~', value) => Value::Bits(self.to_bits(value, None, span)?.unary(Unary::Not)),
            (_, value) => Value::Bits(self.to_condition(value, span)?.unary(Unary::Not)),
        })
    }

    pub(crate) fn binary(
        self,
        op: IntBinary,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Result<Value> {
        use IntBinary::*;
        match (&left.0, &right.0) {
            (Value::Int(a), Value::Int(b)) => {
                return Ok(Value::Int(a.clone().binary(op, b.clone())));
            }
            (Value::Text(a), Value::Text(b)) if matches!(op, Equal | NotEqual) => {
                return Ok(Value::Int(Int::literal((a == b) == (op == Equal))));
            }
            (Value::Text(_), _) | (_, Value::Text(_)) => {
                return Err(Diagnostic::mistyped(
                    span,
                    "text can only be compared with text, by `==` or `!=`",
                ));
            }
            _ => {}
        }
        let (a, b) = match op {
            Both | Either => {
                (self.to_condition(left.0, left.1)?, self.to_condition(right.0, right.1)?)
            }
            ShiftLeft | ShiftRight => self.shift_operands(left, right)?,
            _ => self.to_pair(left, right)?,
        };
        Ok(Value::Bits(match op {
            Add => a.binary(Binary::Add, b),
            Subtract => a.binary(Binary::Sub, b),
            Multiply => a.binary(Binary::Mul, b),
            Divide => a.binary(Binary::UDiv, b),
            Remainder => a.binary(Binary::URem, b),
            ShiftLeft => a.binary(Binary::Shl, b),
            ShiftRight => a.binary(Binary::LShr, b),
            And | Both => a.binary(Binary::And, b),
            Or | Either => a.binary(Binary::Or, b),
            Xor => a.binary(Binary::Xor, b),
            Equal => a.binary(Binary::Eq, b),
            NotEqual => a.binary(Binary::Eq, b).unary(Unary::Not),
            Less => a.binary(Binary::Ult, b),
            Greater => b.binary(Binary::Ult, a),
            LessEqual => b.binary(Binary::Ult, a).unary(Unary::Not),
            GreaterEqual => a.binary(Binary::Ult, b).unary(Unary::Not),
        }))
    }

    /// A count may be narrower than what it shifts.
    fn shift_operands(
        self,
        (value, span): Operand,
        (count, count_span): Operand,
    ) -> Result<(Bits, Bits)> {
        let value = self.to_bits(value, None, span)?;
        let wanted = width_of(&count).map_or(value.width, |width| width.min(value.width));
        let count = self.to_bits(count, Some(wanted), count_span)?.resize(value.width, false);
        Ok((value, count))
    }

    pub(crate) fn choose(
        self,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    ) -> Result<Value> {
        if let (Value::Int(condition), Value::Int(then), Value::Int(otherwise)) =
            (&condition.0, &then.0, &otherwise.0)
        {
            return Ok(Value::Int(condition.clone().choose(then.clone(), otherwise.clone())));
        }
        let condition = self.to_condition(condition.0, condition.1)?;
        let (then, otherwise) = self.to_pair(then, otherwise)?;
        Ok(Value::Bits(Bits {
            width: then.width,
            kind: BitsKind::Choose(Arc::new([condition, then, otherwise])),
        }))
    }

    pub(crate) fn slice(
        self,
        (value, span): Operand,
        high: Operand,
        low: Option<Operand>,
    ) -> Result<Value> {
        let width = if matches!(value, Value::Int(_)) {
            MAX_BITS
        } else {
            self.to_bits(value.clone(), None, span)?.width
        };
        let high = self.to_width(high, 0, width - 1)?;
        let low = low.map_or(Ok(high), |low| self.to_width(low, 0, high))?;
        Ok(match value {
            Value::Int(int) => {
                let mask = Int::Literal((I256::ONE << (high - low + 1)) - 1);
                Value::Int(
                    int.binary(IntBinary::ShiftRight, Int::literal(low))
                        .binary(IntBinary::And, mask),
                )
            }
            _ => Value::Bits(self.to_bits(value, None, span)?.extract(low, high - low + 1)),
        })
    }

    pub(crate) fn built_in(self, name: &str, arguments: Vec<Operand>, span: Span) -> Result<Value> {
        let int = |(value, span): &Operand| self.to_int(value.clone(), *span);
        let bits = |(value, span): &Operand| self.to_bits(value.clone(), None, *span);
        let pair = |a: &Operand, b: &Operand, op| {
            self.to_pair(a.clone(), b.clone()).map(|(a, b)| a.binary(op, b))
        };
        Ok(Value::Bits(match (name, &arguments[..]) {
            ("log2", [a]) => return Ok(Value::Int(int(a)?.unary(IntUnary::Log2))),
            ("ctz", [a]) => return Ok(Value::Int(int(a)?.unary(IntUnary::TrailingZeros))),
            ("width", [a]) => return Ok(Value::Int(Int::literal(bits(a)?.width))),
            ("next", [(Value::Label(label, following), _)]) => {
                return Ok(Value::Int(
                    Int::Number(*label).binary(IntBinary::Equal, Int::Number(*following)),
                ));
            }
            ("distance", [(Value::Label(label, following), _)]) => {
                let (label, following) = (Int::Number(*label), Int::Number(*following));
                let ahead = label.clone().binary(IntBinary::Subtract, following.clone());
                let behind = following.clone().binary(IntBinary::Subtract, label.clone());
                return Ok(Value::Int(
                    label.binary(IntBinary::Less, following).choose(behind, ahead),
                ));
            }
            (
                "same",
                [(Value::Register(Leaf::Input(a), _), _), (Value::Register(Leaf::Input(b), _), _)],
            ) => {
                return Ok(Value::Int(Int::SameRegister(*a, *b)));
            }
            ("same", _) => {
                return Err(Diagnostic::mistyped(span, "`same` compares two operands' registers"));
            }
            ("next" | "distance", [(other, span)]) => {
                return Err(other.in_place_of("a label", *span));
            }
            ("sext" | "zext" | "low", [operand]) => {
                let untold = || {
                    Diagnostic::mistyped(
                        span,
                        "outside a contract, `low` needs a width: `low(a, 32)`",
                    )
                };
                let width = if name == "low" {
                    self.value_width.ok_or_else(untold)?
                } else {
                    self.register_width
                };
                self.resize(name, operand, width, span)?
            }
            ("sext" | "zext" | "low", [operand, width]) => {
                self.resize(name, operand, self.to_width(width.clone(), 1, MAX_BITS)?, span)?
            }
            ("concat", [first, rest @ ..]) => rest.iter().try_fold(bits(first)?, |high, low| {
                let joined = high.binary(Binary::Concat, bits(low)?);
                let too_wide =
                    || Diagnostic::limit(span, format!("this is wider than {MAX_BITS} bits"));
                if joined.width > MAX_BITS { Err(too_wide()) } else { Ok(joined) }
            })?,
            ("sdiv", [a, b]) => pair(a, b, Binary::SDiv)?,
            ("srem", [a, b]) => pair(a, b, Binary::SRem)?,
            ("slt", [a, b]) => pair(a, b, Binary::Slt)?,
            ("sle", [a, b]) => pair(b, a, Binary::Slt)?.unary(Unary::Not),
            ("sar", [a, b]) => {
                self.shift_operands(a.clone(), b.clone()).map(|(a, b)| a.binary(Binary::AShr, b))?
            }
            ("load", [(address, at), bytes]) => {
                let address = self.to_bits(address.clone(), Some(self.pointer_width), *at)?;
                Bits {
                    width: 8 * self.to_width(bytes.clone(), 1, MAX_BITS / 8)?,
                    kind: BitsKind::Load(Arc::new(address)),
                }
            }
            ("undefined", [width]) => {
                let fresh = self.definitions.undefined_values.fetch_add(1, Ordering::Relaxed);
                Bits::leaf(Leaf::Undefined(fresh, 0), self.to_width(width.clone(), 1, MAX_BITS)?)
            }
            _ => {
                return Err(Diagnostic::mistyped(
                    span,
                    format!("`{name}` does not take {} arguments", arguments.len()),
                ));
            }
        }))
    }

    fn resize(self, name: &str, (value, at): &Operand, width: u32, span: Span) -> Result<Bits> {
        if let Value::Int(int) = value {
            return Ok(Bits::number(int.clone(), width));
        }
        let operand = self.to_bits(value.clone(), None, *at)?;
        if if name == "low" { width > operand.width } else { width < operand.width } {
            return Err(Diagnostic::mistyped(
                span,
                format!("`{name}` cannot make {width} bits of {}", operand.width),
            ));
        }
        Ok(operand.resize(width, name == "sext"))
    }
}
