//! Turns expressions into diagrams.

use crate::diagrams::{Bdd, Level, Outcome};
use crate::layout::Version;
use crate::relation::Space;
use crate::words::Word;
use remopla::{Expr, Op, Time, Var};
use rustc_hash::FxHashSet;

pub struct Builder<'a> {
    space: Space<'a>,
    /// Outside these states the results do not matter, and every old value is taken to be 0.
    care: Bdd,
    /// The bits whose new values are their next ones.
    pub written: FxHashSet<Level>,
    /// Indices whose values are known.
    fixed: Vec<(&'a Expr, i128)>,
    /// Indices that are known to name no cell of an array.
    outside: Vec<(Var, &'a Expr)>,
    bound: Vec<i64>,
}

impl<'a> Builder<'a> {
    pub fn new(space: Space<'a>, care: Bdd) -> Self {
        Builder {
            space,
            care,
            written: FxHashSet::default(),
            fixed: Vec::new(),
            outside: Vec::new(),
            bound: Vec::new(),
        }
    }

    /// Takes it as known which cell `index` names. Gives its value, if that is one of `array`.
    pub fn fix(&mut self, array: Var, index: &'a Expr, cell: Option<usize>) -> Option<i128> {
        let value = cell
            .zip(self.space.model[array].cells)
            .map(|(cell, it)| i128::from(it.low) + cell as i128);
        match value {
            Some(value) => self.fixed.push((index, value)),
            None => self.outside.push((array, index)),
        }
        value
    }

    pub fn truth(&mut self, expr: &Expr) -> Outcome<Bdd> {
        let diagrams = self.space.diagrams;
        match expr {
            Expr::Truth(value) => Ok(diagrams.constant(*value)),
            Expr::Not(operand) => self.truth(operand)?.not(),
            Expr::Binary(Op::And, left, right) => self.truth(left)?.and(&self.truth(right)?),
            Expr::Binary(Op::Or, left, right) => self.truth(left)?.or(&self.truth(right)?),
            Expr::Binary(Op::Xor, left, right) => self.truth(left)?.xor(&self.truth(right)?),
            Expr::Binary(Op::Iff, left, right) => self.truth(left)?.iff(&self.truth(right)?),
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.integer(left)?, self.integer(right)?);
                diagrams.compare(*op, &left.0, &right.0)?.and(&left.1.and(&right.1)?)
            }
            Expr::Quantified(quantifier, body) => {
                let mut all = diagrams.constant(quantifier.is_universal);
                // Later cells have later levels, and a diagram is cheapest built from below.
                for value in (quantifier.low..=quantifier.high).rev() {
                    self.bound.push(value);
                    let one = self.truth(body)?;
                    self.bound.pop();
                    all = if quantifier.is_universal { all.and(&one)? } else { all.or(&one)? };
                }
                Ok(all)
            }
            read => {
                self.integer(read).and_then(|(value, is_defined)| value.bit(0).and(&is_defined))
            }
        }
    }

    /// The value, and where it is defined.
    pub fn integer(&mut self, expr: &Expr) -> Outcome<(Word, Bdd)> {
        let diagrams = self.space.diagrams;
        let total = |word| Ok((word, diagrams.constant(true)));
        if let Some((_, value)) = self.fixed.iter().find(|(index, _)| *index == expr) {
            return total(diagrams.number(*value));
        }
        match expr {
            Expr::Number(value) => total(diagrams.number(*value)),
            Expr::Bound(out) => {
                total(diagrams.number(self.bound[self.bound.len() - 1 - *out as usize].into()))
            }
            Expr::Read(var, time, None) => total(self.cell(*var, *time, 0)?),
            Expr::Read(var, _, Some(index)) if self.outside.contains(&(*var, index)) => {
                Ok((diagrams.number(0), diagrams.constant(false)))
            }
            Expr::Read(var, time, Some(index)) => {
                let (index, is_defined) = self.integer(index)?;
                let cells = self.space.model[*var].cells.expect("only arrays have indices");
                let value = match index.known() {
                    Some(index) => self.cell(*var, *time, cells.offset(index).unwrap_or(0))?,
                    None => {
                        let low = diagrams.number(cells.low.into());
                        let offset = diagrams.compute(Op::Subtract, &index, &low)?.0;
                        self.select(
                            (*var, *time),
                            &offset,
                            0,
                            cells.count.next_power_of_two().ilog2(),
                        )?
                    }
                };
                Ok((value, is_defined.and(&self.is_inside(*var, &index)?)?))
            }
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.integer(left)?, self.integer(right)?);
                let (value, is_defined) = diagrams.compute(*op, &left.0, &right.0)?;
                Ok((value, is_defined.and(&left.1)?.and(&right.1)?))
            }
            _ => unreachable!("the reader checks types"),
        }
    }

    pub fn is_inside(&self, array: Var, index: &Word) -> Outcome<Bdd> {
        let Space { model, diagrams, .. } = self.space;
        let cells = model[array].cells.expect("only arrays have indices");
        let above = diagrams.compare(Op::AtLeast, index, &diagrams.number(cells.low.into()))?;
        above.and(&diagrams.compare(Op::AtMost, index, &diagrams.number(cells.high().into()))?)
    }

    /// The cell, from `first` on, that the low `bits` of `offset` choose.
    fn select(&self, array: (Var, Time), offset: &Word, first: usize, bits: u32) -> Outcome<Word> {
        let Some(top) = bits.checked_sub(1) else { return self.cell(array.0, array.1, first) };
        let (bit, upper) = (offset.bit(top as usize), first + (1 << top));
        let lower = self.select(array, offset, first, top)?;
        if bit.is_empty() || upper >= self.space.model[array.0].count() {
            return Ok(lower);
        }
        Word::choose(bit, &self.select(array, offset, upper, top)?, &lower)
    }

    fn cell(&self, var: Var, time: Time, cell: usize) -> Outcome<Word> {
        let Space { model, layout, diagrams } = self.space;
        let bit = |&bit: &Level| match time {
            Time::Callee => Ok(diagrams.level(Version::Callee.of(bit))),
            Time::New if self.written.contains(&bit) => Ok(diagrams.level(Version::Next.of(bit))),
            _ => diagrams.level(Version::Current.of(bit)).and(&self.care),
        };
        Ok(diagrams
            .unsigned(layout.cell(model, var, cell).iter().map(bit).collect::<Outcome<_>>()?))
    }
}
