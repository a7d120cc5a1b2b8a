//! The assembler's own arithmetic: 64 bits that wrap, with the precedence of GNU as.

use crate::tokens::{Kind, Token};
use crate::{Atom, Machine};
use bits::{Binary, Unary};
use formula::{Bits, BitsKind, Concrete, Domain, Int};

/// An expression in an operand.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub value: Bits,
    /// If it is a symbol plus a number, that number.
    pub offset: Option<Bits>,
}

/// Binary operators, loosest first.
const LEVELS: [&[(&str, Binary)]; 3] = [
    &[("+", Binary::Add), ("-", Binary::Sub)],
    &[("|", Binary::Or), ("&", Binary::And), ("^", Binary::Xor)],
    &[
        ("*", Binary::Mul),
        ("/", Binary::SDiv),
        ("%", Binary::SRem),
        ("<<", Binary::Shl),
        (">>", Binary::LShr),
    ],
];

pub(crate) struct Reader<'a> {
    pub machine: &'a Machine,
    pub tokens: &'a [Token<'a>],
    pub position: usize,
    pub atom: &'a dyn Fn(&str) -> Option<Atom>,
    /// What must be true for the expression to have a value.
    pub requires: Vec<Bits>,
    /// Where a symbol stands that the rule does not own.
    pub outside: Option<usize>,
    /// How many more unknown numbers are taken to be negative where their `-` would subtract.
    pub subtractions: usize,
}

fn constant(value: u64) -> Bits {
    Bits { width: 64, kind: BitsKind::Constant(value.into()) }
}

/// Whether the unknown number with this index is printed with a `-`.
fn is_negative(index: usize) -> Bits {
    Bits::number(Int::Number(index), 65).extract(64, 1)
}

/// If an unknown number can be printed as `literal` from `token` on: when it is, and in how many
/// tokens.
pub(crate) fn printed_as(token: Token, literal: &str) -> Option<(Bits, usize)> {
    let exact = |index| Bits::number(Int::Number(index), 65);
    let (number, length) = match token.kind {
        Kind::Sign(index) if literal == "-" => return Some((is_negative(index), 1)),
        Kind::Sign(index) => (exact(index), 2),
        Kind::Magnitude(index) => (exact(index).unary(Unary::Neg), 1),
        Kind::Word | Kind::Digits | Kind::Mark => return None,
    };
    let value = literal.parse::<u64>().ok().filter(|value| value.to_string() == literal)?;
    Some((number.binary(Binary::Eq, Bits::number(Int::literal(value), 65)), length))
}

fn binary(op: Binary, left: Bits, right: Bits) -> Bits {
    match (&left.kind, &right.kind) {
        (BitsKind::Constant(a), BitsKind::Constant(b)) => Bits {
            width: op.width(left.width, right.width),
            kind: BitsKind::Constant(Concrete.binary(op, left.width, *a, *b)),
        },
        _ => left.binary(op, right),
    }
}

impl Reader<'_> {
    /// Takes the longest expression that starts here.
    pub fn expression(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = LEVELS.get(level) else { return self.primary() };
        let mut left = self.expression(level + 1)?;
        while let Some(op) = self.operator(operators) {
            let right = self.expression(level + 1)?;
            let offset = match (op, left.offset, right.offset) {
                (_, None, None) => None,
                (Binary::Add | Binary::Sub, Some(offset), None) => {
                    Some(binary(op, offset, right.value.clone()))
                }
                (Binary::Add, None, Some(offset)) => Some(binary(op, left.value.clone(), offset)),
                _ => return None,
            };
            match op {
                Binary::SDiv | Binary::SRem => {
                    let is = |side: &Bits, value| binary(Binary::Eq, side.clone(), constant(value));
                    // GNU as itself crashes on this quotient.
                    let overflows =
                        binary(Binary::And, is(&left.value, 1 << 63), is(&right.value, u64::MAX));
                    let fails = binary(Binary::Or, is(&right.value, 0), overflows);
                    self.requires.push(fails.unary(Unary::Not));
                }
                Binary::Shl | Binary::LShr => {
                    self.requires.push(binary(Binary::Ult, right.value.clone(), constant(64)))
                }
                _ => {}
            }
            left = Expression { value: binary(op, left.value, right.value), offset };
        }
        Some(left)
    }

    /// Takes whichever of `operators` comes next.
    fn operator(&mut self, operators: &[(&str, Binary)]) -> Option<Binary> {
        let sign = self.next_sign().filter(|_| self.subtractions > 0);
        let next = if sign.is_some() { "-" } else { self.tokens.get(self.position)?.text };
        let &(_, op) = operators.iter().find(|(mark, _)| *mark == next)?;
        if let Some(index) = sign {
            self.subtractions -= 1;
            self.requires.push(is_negative(index));
        }
        self.position += 1;
        Some(op)
    }

    /// The index of the unknown number that comes next, if one does.
    pub fn next_sign(&self) -> Option<usize> {
        match self.tokens.get(self.position)?.kind {
            Kind::Sign(index) => Some(index),
            _ => None,
        }
    }

    /// Requires that the expression end here, as it would not before a number with a `-`.
    pub fn end(&mut self) {
        self.requires.extend(self.next_sign().map(|index| is_negative(index).unary(Unary::Not)));
    }

    /// Requires that the object file have room for the number added to a symbol.
    pub fn limit_offset(&mut self, offset: Bits) {
        let width = self.machine.symbol_offset_width;
        let fits = |signed| {
            offset.clone().extract(0, width).resize(64, signed).binary(Binary::Eq, offset.clone())
        };
        // Where addresses are no wider, they wrap, and either reading of the bits will do.
        let wraps = width >= self.machine.layout.pointer_width;
        if offset != constant(0) {
            self.requires.push(if wraps {
                fits(true).binary(Binary::Or, fits(false))
            } else {
                fits(true)
            });
        }
    }

    fn eat(&mut self, mark: &str) -> bool {
        let found = self.tokens.get(self.position).is_some_and(|token| token.text == mark);
        self.position += usize::from(found);
        found
    }

    fn primary(&mut self) -> Option<Expression> {
        let token = *self.tokens.get(self.position)?;
        self.position += 1;
        let unknown = |index| Bits::number(Int::Number(index), 64);
        let (value, relocatable) = match (token.kind, token.text) {
            (Kind::Mark, "(") => return self.expression(0).filter(|_| self.eat(")")),
            (Kind::Mark, "+") => return self.primary(),
            (Kind::Mark, mark @ ("-" | "~")) => {
                let operand = self.primary().filter(|operand| operand.offset.is_none())?;
                (
                    binary(
                        Binary::Sub,
                        constant(if mark == "-" { 0 } else { u64::MAX }),
                        operand.value,
                    ),
                    false,
                )
            }
            (Kind::Mark, _) => return None,
            (Kind::Sign(index), _) => {
                self.position += 1;
                (unknown(index), false)
            }
            // The form, or a subtraction, has taken its sign.
            (Kind::Magnitude(index), _) => (unknown(index).unary(Unary::Neg), false),
            (Kind::Digits, digits) => (constant(number(digits)?), false),
            (Kind::Word, word)
                if word.starts_with('%') || self.machine.register_written(word).is_some() =>
            {
                return None;
            }
            (Kind::Word, word) => match (self.atom)(word) {
                Some(Atom::Address(address)) => (constant(address), true),
                Some(Atom::Number(_)) => {
                    unreachable!("an unknown number has tokens of its own")
                }
                Some(Atom::Symbol(index)) => (unknown(index), true),
                None => {
                    self.outside = Some(self.position - 1);
                    (constant(0), true)
                }
            },
        };
        Some(Expression { value, offset: relocatable.then(|| constant(0)) })
    }
}

fn number(digits: &str) -> Option<u64> {
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}
