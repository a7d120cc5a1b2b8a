//! Making a failing test small and plain, while it fails in the same way.
//!
//! Types, operators and operands are made plainer too, so that the many tests which one fault
//! breaks tend to end as the same one.

use crate::case::{Case, Expression, Home, Operand, Statement};
use crate::judge::{Failure, Judge, Verdict};
use crate::types::{CType, Target};
use ir::Op;
use itertools::Itertools;
use std::time::Instant;
use suite::Error;

/// How many times a test is replaced by a smaller one. Each try of a hang takes seconds.
const MAX_STEPS: usize = 64;
const MAX_STEPS_OF_HANG: usize = 12;
/// How many smaller tests are tried at each step.
const MAX_CANDIDATES: usize = 300;

/// Operators that take the same operands, the plainest first.
const FAMILIES: [&[Op]; 3] = {
    use Op::*;
    [
        &[Neg, Not],
        &[Plus, Minus, And, Or, Xor, Mult, Div, Rem, ShiftLeft, ShiftRight],
        &[Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual],
    ]
};

/// Smaller is plainer: the size, the ways of writing, the operators, the types, the values.
fn measure(case: &Case) -> (usize, usize, usize, u32, i128) {
    let (mut size, mut ways, mut operators, mut types, mut values) = (0, 0, 0, 0, 0);
    let mut leaf = |ty: CType, value: i128| {
        types += ty.weight();
        values += 2 * value.abs() + i128::from(value < 0);
    };
    for index in case.used() {
        let Operand { ty, value, home } = &case.operands[index];
        leaf(*ty, *value);
        ways += match home {
            Home::Parameter => 0,
            Home::Local | Home::Global => 2,
            Home::Memory(..) => 3,
        };
    }
    for part in case.expressions().flat_map(Expression::parts) {
        size += 1;
        ways += usize::from(matches!(part, Expression::Constant(..) | Expression::Implied(..)));
        match *part {
            Expression::Constant(ty, value) => leaf(ty, value),
            Expression::Cast(ty, _) | Expression::Implied(ty, _) => leaf(ty, 0),
            Expression::Operator(op, _) => {
                operators += FAMILIES.concat().iter().position(|&it| it == op).unwrap_or(0)
            }
            Expression::Operand(_) => {}
        }
    }
    ways += usize::from(case.statement != Statement::Return);
    (size, ways, operators, types, values)
}

/// Values of `ty` that may do in place of `value`.
fn values_near(ty: CType, value: i128) -> impl Iterator<Item = i128> {
    let edges =
        [7, 8, 15, 16, 31, 32, 63].into_iter().flat_map(|power| [1 << power, (1 << power) - 1]);
    let halved = [1, 4, 16].map(|shift| value >> shift);
    let all = [0, 1, -1, 2, value, value & value.wrapping_neg(), value & (value - 1)].into_iter();
    all.chain(halved).chain(edges).map(move |value| ty.wrap(value)).unique()
}

/// Other types and values for a leaf.
fn leaves(target: &Target, ty: CType, value: i128) -> impl Iterator<Item = (CType, i128)> {
    let plainer = target.types.iter().copied().filter(move |other| other.weight() < ty.weight());
    // An edge of one type is found at the same edge of another.
    let scaled = move |other: CType| match other.width.checked_sub(ty.width) {
        Some(more) => value << more,
        None => value >> (ty.width - other.width),
    };
    let retyped = plainer
        .flat_map(move |other| [value, scaled(other), -1].map(|value| (other, other.wrap(value))));
    values_near(ty, value).map(move |value| (ty, value)).chain(retyped)
}

/// What may stand in place of `part`.
fn replacements(target: &Target, part: &Expression) -> Vec<Expression> {
    let mut all = part.inner().to_vec();
    match part {
        Expression::Constant(ty, value) => {
            let wide = leaves(target, *ty, *value).filter(|(ty, _)| !ty.is_narrow());
            all.extend(wide.map(|(ty, value)| Expression::Constant(ty, value)))
        }
        Expression::Cast(_, inner) => {
            all.extend(target.types.iter().map(|&ty| Expression::Cast(ty, inner.clone())))
        }
        Expression::Implied(own, inner) => {
            all.push(Expression::Cast(*own, inner.clone()));
            all.extend(target.types.iter().map(|&ty| Expression::Implied(ty, inner.clone())))
        }
        Expression::Operator(op, operands) => {
            let family = FAMILIES.iter().filter(|family| family.contains(op)).copied().flatten();
            all.extend(family.map(|&op| Expression::Operator(op, operands.clone())))
        }
        Expression::Operand(_) => {}
    }
    all
}

/// The valid tests that are one step plainer than `case`, the plainest first.
fn candidates(target: &Target, case: &Case) -> Vec<Case> {
    let returning = |expression: &Expression| Case {
        statement: Statement::Return,
        expression: expression.clone(),
        ..case.clone()
    };
    let mut all = case.expressions().flat_map(Expression::parts).map(returning).collect_vec();
    // Often any use of a part will do, and a conversion is the plainest.
    let converted = |(part, &ty): (&Expression, &CType)| returning(&part.clone().cast(ty));
    all.extend(case.expression.parts().into_iter().cartesian_product(&target.types).map(converted));
    for (index, part) in case.expression.parts().into_iter().enumerate() {
        let with = |new| Case { expression: case.expression.with(index, new), ..case.clone() };
        all.extend(replacements(target, part).into_iter().map(with));
        if let Some((ty, value)) = part.value(target, &case.operands) {
            let mut given = with(Expression::Operand(case.operands.len()));
            given.operands.push(Operand { ty, value, home: Home::Parameter });
            all.extend([given, with(Expression::constant(target, (ty, value)))]);
        }
    }
    for index in case.used() {
        let own = &case.operands[index];
        let mut others = leaves(target, own.ty, own.value)
            .map(|(ty, value)| Operand { ty, value, ..own.clone() })
            .collect_vec();
        others.extend([Home::Parameter, Home::Global].map(|home| Operand { home, ..own.clone() }));
        if let Home::Memory(base, offsets) = &own.home {
            let with = |offsets| Operand { home: Home::Memory(*base, offsets), ..own.clone() };
            for (place, offset) in offsets.iter().enumerate() {
                let new = replacements(target, offset)
                    .into_iter()
                    .map(|new| vec![new])
                    .chain([Vec::new()]);
                others.extend(
                    new.map(|new| with([&offsets[..place], &new, &offsets[place + 1..]].concat())),
                );
            }
        }
        all.extend(others.into_iter().map(|other| {
            let mut case = case.clone();
            case.operands[index] = other;
            case
        }));
    }
    let own = measure(case);
    let valid = all.into_iter().unique().filter(|each| each.result(target).is_some());
    let plainer = valid.map(|each| (measure(&each), each)).filter(|(measure, _)| *measure < own);
    plainer
        .sorted_by_key(|(measure, _)| *measure)
        .map(|(_, each)| each)
        .take(MAX_CANDIDATES)
        .collect()
}

impl Judge<'_> {
    /// The first of `candidates` that fails, by itself, as `like` does.
    fn first_like(
        &self,
        mut candidates: &[Case],
        like: &Failure,
    ) -> Result<Option<(Case, Failure)>, Error> {
        let is_alike = |failure: &Failure| failure.symptom == like.symptom;
        while !candidates.is_empty() {
            let count = if like.symptom.is_hang() { 1 } else { candidates.len() };
            let verdicts = self.verdicts(&candidates[..count].iter().collect_vec(), false)?;
            for (case, verdict) in candidates.iter().zip(&verdicts) {
                if let Verdict::Failed(failure) = verdict
                    && is_alike(failure)
                {
                    let alone =
                        if count == 1 { Some(failure.clone()) } else { self.alone(case, false)? };
                    if let Some(failure) = alone.filter(is_alike) {
                        return Ok(Some((case.clone(), failure)));
                    }
                }
            }
            let judged = verdicts.iter().take_while(|verdict| !matches!(verdict, Verdict::Pending));
            candidates = &candidates[judged.count().max(1)..];
        }
        Ok(None)
    }

    /// The plainest test found that fails as `case` does by itself, with its failure.
    pub fn shrink(
        &self,
        first: (Case, Failure),
        deadline: Option<Instant>,
    ) -> Result<(Case, Failure), Error> {
        let mut best = first.clone();
        for _ in 0..if best.1.symptom.is_hang() { MAX_STEPS_OF_HANG } else { MAX_STEPS } {
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
            let Some(smaller) = self.first_like(&candidates(self.target, &best.0), &best.1)? else {
                break;
            };
            best = smaller;
        }
        if !best.1.symptom.is_hang() || best.0 == first.0 {
            return Ok(best);
        }
        // Shrinking waits less long than a hang takes.
        let confirmed =
            self.alone(&best.0, true)?.filter(|failure| failure.symptom == first.1.symptom);
        Ok(confirmed.map_or(first, |failure| (best.0, failure)))
    }
}
