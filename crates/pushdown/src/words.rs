//! Integers as vectors of diagrams, in two's complement. Each result is as long as its value needs,
//! so nothing wraps.

use crate::Exhausted;
use crate::diagrams::{Bdd, Diagrams, Outcome};
use remopla::{MAX_SHIFT, Op};

/// The most bits in an operand. Only a chain of shifts or products gets near it.
const MAX_LENGTH: usize = 1 << 13;

/// The bits, least significant first. The last is the sign, and repeats for ever.
#[derive(Clone)]
pub struct Word(Vec<Bdd>);

impl Word {
    fn new(mut bits: Vec<Bdd>) -> Word {
        while matches!(&bits[..], [.., below, sign] if below == sign) {
            bits.pop();
        }
        Word(bits)
    }

    pub fn bit(&self, index: usize) -> &Bdd {
        self.0.get(index).unwrap_or(self.sign())
    }

    fn sign(&self) -> &Bdd {
        &self.0[self.0.len() - 1]
    }

    /// The value under an assignment of the levels, if it is a small one.
    pub fn at(&self, values: &[bool]) -> Option<i128> {
        let sign = -i128::from(self.sign().holds(values));
        let append =
            |high: i128, bit: &Bdd| high.checked_mul(2)?.checked_add(bit.holds(values).into());
        self.0.iter().rev().try_fold(sign, append)
    }

    /// The value, if it is a small constant.
    pub fn known(&self) -> Option<i128> {
        self.0.iter().all(|bit| bit.is_empty() || bit.is_full()).then(|| self.at(&[]))?
    }

    fn zip(&self, other: &Word, mut op: impl FnMut(&Bdd, &Bdd) -> Outcome<Bdd>) -> Outcome<Word> {
        let bits = (0..self.0.len().max(other.0.len())).map(|at| op(self.bit(at), other.bit(at)));
        bits.collect::<Outcome<_>>().map(Word::new)
    }

    pub fn choose(condition: &Bdd, then: &Word, otherwise: &Word) -> Outcome<Word> {
        then.zip(otherwise, |then, otherwise| condition.choose(then, otherwise))
    }

    /// `self + other`, or `self - other` where `subtracts` holds.
    fn add(&self, other: &Word, subtracts: &Bdd) -> Outcome<Word> {
        let (mut carry, mut bits) = (subtracts.clone(), Vec::new());
        let length = self.0.len().max(other.0.len());
        for at in 0..=length {
            let differ = self.bit(at).xor(&other.bit(at).xor(subtracts)?)?;
            bits.push(differ.xor(&carry)?);
            if at < length {
                carry = differ.choose(&carry, self.bit(at))?;
            }
        }
        Ok(Word::new(bits))
    }
}

impl Diagrams<'_> {
    pub fn number(&self, value: i128) -> Word {
        let length = 129 - (if value < 0 { !value } else { value }).leading_zeros();
        Word((0..length).map(|at| self.constant(value >> at & 1 == 1)).collect())
    }

    pub fn unsigned(&self, mut bits: Vec<Bdd>) -> Word {
        bits.push(self.constant(false));
        Word::new(bits)
    }

    pub fn compare(&self, op: Op, left: &Word, right: &Word) -> Outcome<Bdd> {
        match op {
            Op::Equal => self.equal(left, right),
            Op::Unequal => self.equal(left, right)?.not(),
            Op::Less => self.less(left, right),
            Op::Greater => self.less(right, left),
            Op::AtLeast => self.less(left, right)?.not(),
            _ => self.less(right, left)?.not(),
        }
    }

    fn equal(&self, left: &Word, right: &Word) -> Outcome<Bdd> {
        let agree = |all: Bdd, at| left.bit(at).iff(right.bit(at))?.and(&all);
        (0..left.0.len().max(right.0.len())).try_fold(self.constant(true), agree)
    }

    fn less(&self, left: &Word, right: &Word) -> Outcome<Bdd> {
        let sign = left.0.len().max(right.0.len()) - 1;
        (0..=sign).try_fold(self.constant(false), |below, at| {
            let larger = if at == sign { left } else { right };
            left.bit(at).xor(right.bit(at))?.choose(larger.bit(at), &below)
        })
    }

    /// The result of an arithmetic operator, and where it is defined.
    pub fn compute(&self, op: Op, left: &Word, right: &Word) -> Outcome<(Word, Bdd)> {
        if left.0.len().max(right.0.len()) > MAX_LENGTH {
            return Err(Exhausted::Memory);
        }
        let value = match op {
            Op::BitOr => left.zip(right, Bdd::or)?,
            Op::BitXor => left.zip(right, Bdd::xor)?,
            Op::BitAnd => left.zip(right, Bdd::and)?,
            Op::Add | Op::Subtract => left.add(right, &self.constant(op == Op::Subtract))?,
            Op::Multiply if left.0.len() < right.0.len() => self.multiply(right, left)?,
            Op::Multiply => self.multiply(left, right)?,
            Op::Divide => {
                let is_defined = self.compare(Op::Unequal, right, &self.number(0))?;
                return Ok((self.divide(left, right)?, is_defined));
            }
            _ => return Ok((self.shift(op, left, right)?, right.sign().not()?)),
        };
        Ok((value, self.constant(true)))
    }

    fn shifted_left(&self, word: &Word, count: usize) -> Word {
        Word::new(std::iter::repeat_n(self.constant(false), count).chain(word.0.clone()).collect())
    }

    fn multiply(&self, left: &Word, right: &Word) -> Outcome<Word> {
        let (zero, mut sum) = (self.number(0), self.number(0));
        for (at, bit) in right.0.iter().enumerate().filter(|(_, bit)| !bit.is_empty()) {
            self.step()?;
            let term = Word::choose(bit, &self.shifted_left(left, at), &zero)?;
            sum = sum.add(&term, &self.constant(at + 1 == right.0.len()))?;
        }
        Ok(sum)
    }

    fn negated_where(&self, condition: &Bdd, word: &Word) -> Outcome<Word> {
        self.number(0).add(word, condition)
    }

    /// Long division of the magnitudes.
    fn divide(&self, left: &Word, right: &Word) -> Outcome<Word> {
        let dividend = self.negated_where(left.sign(), left)?;
        let divisor = self.negated_where(right.sign(), right)?;
        let (mut remainder, mut quotient) = (self.number(0), Vec::new());
        for bit in dividend.0.iter().rev() {
            self.step()?;
            remainder.0.insert(0, bit.clone());
            let less = remainder.add(&divisor, &self.constant(true))?;
            remainder = Word::choose(less.sign(), &remainder, &less)?;
            quotient.push(less.sign().not()?);
        }
        quotient.reverse();
        self.negated_where(&left.sign().xor(right.sign())?, &self.unsigned(quotient))
    }

    fn shift(&self, op: Op, word: &Word, count: &Word) -> Outcome<Word> {
        let by = |word: &Word, count: usize| match op {
            Op::ShiftLeft => self.shifted_left(word, count),
            _ => Word(word.0[count.min(word.0.len() - 1)..].to_vec()),
        };
        let count = Word::choose(count.sign(), &self.number(0), count)?;
        let is_small = self.less(&count, &self.number(MAX_SHIFT.into()))?;
        let mut shifted = word.clone();
        for at in 0..MAX_SHIFT.ilog2() as usize {
            if !count.bit(at).is_empty() {
                shifted = Word::choose(count.bit(at), &by(&shifted, 1 << at), &shifted)?;
            }
        }
        match is_small.is_full() {
            true => Ok(shifted),
            false => Word::choose(&is_small, &shifted, &by(word, MAX_SHIFT as usize)),
        }
    }
}
