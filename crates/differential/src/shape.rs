//! Whether a test has in it what a shrunk one is made of, and so likely fails for the same reason.
//!
//! Shrinking makes every type `int`, every leaf a parameter and every statement a `return`, where
//! it can. So those stand for anything, and whatever else is left must be there.

use crate::case::{Case, Expression, Home, Statement};
use crate::types::{CType, Target};
use std::mem::discriminant;

struct Comparison<'a> {
    target: &'a Target,
    shrunk: &'a Case,
    other: &'a Case,
}

pub(crate) fn contains(target: &Target, other: &Case, shrunk: &Case) -> bool {
    let comparison = Comparison { target, shrunk, other };
    let is_same_statement = discriminant(&shrunk.statement) == discriminant(&other.statement);
    let is_same_place = match (shrunk.statement, other.statement) {
        (Statement::Assign { operand: wanted, .. }, Statement::Assign { operand, .. }) => {
            comparison.fits(&Expression::Operand(wanted), &Expression::Operand(operand))
        }
        _ => true,
    };
    let mut parts = other.expressions().flat_map(Expression::parts);
    (shrunk.spoilt == 0) == (other.spoilt == 0)
        && (shrunk.statement == Statement::Return || is_same_statement && is_same_place)
        && parts.any(|part| comparison.fits(&shrunk.expression, part))
}

impl Comparison<'_> {
    fn has_type(&self, wanted: CType, part: &Expression) -> bool {
        let is_alike = |ty: CType| (ty.width, ty.is_signed) == (wanted.width, wanted.is_signed);
        wanted == self.target.int
            || part.value(self.target, &self.other.operands).is_some_and(|(ty, _)| is_alike(ty))
    }

    fn fits(&self, wanted: &Expression, part: &Expression) -> bool {
        use Expression::*;
        let is_alike = match (wanted, part) {
            (Constant(ty, _), _) => return part.is_constant() && self.has_type(*ty, part),
            (Operand(index), _) => {
                let wanted = &self.shrunk.operands[*index];
                let is_at_home = |index: usize| {
                    discriminant(&wanted.home) == discriminant(&self.other.operands[index].home)
                };
                return self.has_type(wanted.ty, part)
                    && (wanted.home == Home::Parameter
                        || matches!(part, Operand(at) if is_at_home(*at)));
            }
            (Cast(ty, _) | Implied(ty, _), Cast(..) | Implied(..)) => self.has_type(*ty, part),
            (Operator(wanted, _), Operator(op, _)) => wanted == op,
            _ => false,
        };
        is_alike
            && wanted.inner().iter().zip(part.inner()).all(|(wanted, part)| self.fits(wanted, part))
    }
}
