//! Splitting a query that multiplies, divides or shifts into cases the word level can settle.

use crate::budget::Limits;
use crate::few_values;
use crate::term::{Binary, Node, Term, Terms, Unary};
use ethnum::U256;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The most conditions decided on the way to one case.
const MAX_CONDITIONS: usize = 6;
/// A narrow variable with more values than this is tried only after the conditions.
const EAGER_VALUES: usize = 128;
/// The widest masked shift count that gets a case for each value.
const MAX_COUNT_BITS: u32 = 6;

/// The splits that led to a case.
#[derive(Clone, Default)]
pub(crate) struct Path {
    conditions: Vec<Term>,
    enumerated: bool,
}

/// The unknowns that a term depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    Nothing,
    Only(Term),
    Several,
}

impl Support {
    fn join(self, other: Support) -> Support {
        match (self, other) {
            (Support::Nothing, any) | (any, Support::Nothing) => any,
            _ if self == other => self,
            _ => Support::Several,
        }
    }
}

/// What there is to split on in some assertions.
pub(crate) struct Survey {
    assertions: Vec<Term>,
    cone: Vec<Term>,
    supports: FxHashMap<Term, Support>,
    /// Products, quotients and remainders, and the terms that contain one.
    hard: FxHashSet<Term>,
    /// The shift counts and conditions that the places read in tables depend on.
    steering: Vec<Term>,
}

/// The operator and operands of a term that SAT solvers reason about badly.
fn arithmetic(node: Node) -> Option<(Binary, Term, Term)> {
    use Binary::{Mul, SDiv, SRem, UDiv, URem};
    match node {
        Node::Binary(op @ (Mul | UDiv | URem | SDiv | SRem), a, b) => Some((op, a, b)),
        _ => None,
    }
}

/// The count of a shift by an amount that is not constant.
fn shift_count(terms: &Terms, term: Term) -> Option<Term> {
    match terms.node(term) {
        Node::Binary(Binary::Shl | Binary::LShr | Binary::AShr, _, count) => {
            terms.known(count).is_none().then_some(count)
        }
        _ => None,
    }
}

fn steering(terms: &Terms, cone: &[Term]) -> Vec<Term> {
    let index = |&term: &Term| match terms.node(term) {
        Node::Lookup(_, index) => Some(index),
        _ => None,
    };
    let indices: Vec<Term> = cone.iter().filter_map(index).collect();
    let steers = |term| match terms.node(term) {
        Node::Ite(test, ..) => Some(test),
        _ => shift_count(terms, term),
    };
    terms.cone(&indices).into_iter().filter_map(steers).collect()
}

impl Survey {
    /// `None` if the assertions are best left to the SAT solver as they are.
    pub(crate) fn new(terms: &Terms, assertions: &[Term]) -> Option<Survey> {
        let cone = terms.cone(assertions);
        let steering = steering(terms, &cone);
        let is_open =
            |&t: &Term| arithmetic(terms.node(t)).is_some() || shift_count(terms, t).is_some();
        if steering.is_empty() && !cone.iter().any(is_open) {
            return None;
        }
        let mut supports = FxHashMap::<Term, Support>::default();
        let mut hard = FxHashSet::default();
        for &term in &cone {
            let node = terms.node(term);
            let support = match node {
                Node::Variable(_) => Support::Only(term),
                Node::Lookup(..) => Support::Several,
                _ => node.operands().map(|t| supports[&t]).fold(Support::Nothing, Support::join),
            };
            supports.insert(term, support);
            if arithmetic(node).is_some() || node.operands().any(|t| hard.contains(&t)) {
                hard.insert(term);
            }
        }
        Some(Survey { assertions: assertions.to_vec(), cone, supports, hard, steering })
    }

    /// How many terms the assertions are made of.
    pub(crate) fn size(&self) -> usize {
        self.cone.len()
    }

    /// Whether anything is multiplied or divided.
    pub(crate) fn is_hard(&self) -> bool {
        !self.hard.is_empty()
    }

    /// Whether the SAT solver is likely to do better than a split. Shifts alone seldom trouble it,
    /// and listing their counts can cost far more; but not if they choose a place in a table.
    pub(crate) fn suits_blasting(&self) -> bool {
        let has_one_variable = |term| matches!(self.supports[term], Support::Only(_));
        !self.is_hard() && !self.steering.iter().any(has_one_variable)
    }

    /// Conjunctions whose disjunction equals the assertions. Adds the split to `path`.
    pub(crate) fn split(
        &self,
        terms: &mut Terms,
        path: &mut Path,
        limits: &mut Limits,
    ) -> Option<Vec<Vec<Term>>> {
        let mut fewest = self.fewest_values(terms, path, limits);
        let is_eager = |(variable, values): &mut (Term, Vec<U256>)| {
            let is_confined = terms.width(*variable) > few_values::ALWAYS_LISTED;
            values.len() <= EAGER_VALUES || is_confined && !path.enumerated
        };
        let (term, values) = match fewest.take_if(is_eager) {
            Some(eager) => eager,
            None => match self.by_disjunction(terms).or_else(|| self.by_condition(terms, path)) {
                Some(cases) => return Some(cases),
                None if path.enumerated => return None,
                None => self.masked_count(terms).or(fewest)?,
            },
        };
        path.enumerated = true;
        let case = |value| {
            let value = terms.constant(terms.width(term), value);
            self.with(terms.equal(term, value))
        };
        Some(values.into_iter().map(case).collect())
    }

    fn with(&self, assertion: Term) -> Vec<Term> {
        [&[assertion], &self.assertions[..]].concat()
    }

    fn operations<'a>(&'a self, terms: &'a Terms) -> impl Iterator<Item = (Binary, Term, Term)> {
        self.cone.iter().filter_map(|&term| arithmetic(terms.node(term)))
    }

    /// Of the variables whose value would make an operation or an index linear, the one with the fewest.
    fn fewest_values(
        &self,
        terms: &mut Terms,
        path: &Path,
        limits: &mut Limits,
    ) -> Option<(Term, Vec<U256>)> {
        let mut operands = Vec::new();
        for (op, a, b) in self.operations(terms) {
            match op {
                Binary::Mul if terms.known(a).or(terms.known(b)).is_some() => {}
                Binary::Mul => operands.extend([a, b]),
                _ => operands.push(b),
            }
        }
        operands.extend(self.cone.iter().filter_map(|&term| shift_count(terms, term)));
        operands.extend(&self.steering);
        let sole_variable = |operand| match self.supports[&operand] {
            Support::Only(variable) => Some(variable),
            _ => None,
        };
        let candidates: BTreeSet<Term> = operands.into_iter().filter_map(sole_variable).collect();
        let listed = candidates.into_iter().filter_map(|variable| {
            let mut all = self.assertions.clone();
            all.retain(|assertion| self.supports[assertion] == Support::Only(variable));
            let mut easy = all.clone();
            easy.retain(|assertion| !self.hard.contains(assertion));
            // A list that rests on hard arithmetic is dear to confirm, so that is tried only once.
            let try_all = easy.len() < all.len() && path.conditions.is_empty() && !path.enumerated;
            let values = match few_values::list(terms, variable, &easy, limits) {
                None if try_all => few_values::list(terms, variable, &all, limits),
                values => values,
            };
            Some((variable, values?))
        });
        listed.min_by_key(|(_, values)| values.len())
    }

    /// A shift count that is cut to a few low bits, and all its values.
    fn masked_count(&self, terms: &mut Terms) -> Option<(Term, Vec<U256>)> {
        let masked = |&term: &Term| {
            let mut count = shift_count(terms, term)?;
            while let Node::ZeroExtend(narrow) = terms.node(count) {
                count = narrow;
            }
            let bits = match terms.node(count) {
                Node::Binary(Binary::And, _, mask) => 256 - terms.known(mask)?.leading_zeros(),
                _ => terms.width(count),
            };
            (1..=MAX_COUNT_BITS).contains(&bits).then_some((count, bits))
        };
        let (count, bits) = self.cone.iter().find_map(masked)?;
        Some((count, (0..1u32 << bits).map(U256::from).collect()))
    }

    /// One case for each side of a hard disjunction, such as the denial of several goals.
    fn by_disjunction(&self, terms: &mut Terms) -> Option<Vec<Vec<Term>>> {
        self.assertions.iter().filter(|t| self.hard.contains(t)).find_map(|&assertion| {
            let sides = match terms.node(assertion) {
                Node::Binary(Binary::Or, a, b) => [a, b],
                Node::Unary(Unary::Not, denied) => match terms.node(denied) {
                    Node::Binary(Binary::And, a, b) => [terms.not(a), terms.not(b)],
                    _ => return None,
                },
                _ => return None,
            };
            let case = |side| {
                let replace = |&other: &Term| if other == assertion { side } else { other };
                self.assertions.iter().map(replace).collect()
            };
            Some(sides.map(case).to_vec())
        })
    }

    fn by_condition(&self, terms: &mut Terms, path: &mut Path) -> Option<Vec<Vec<Term>>> {
        if !self.is_hard() || path.conditions.len() >= MAX_CONDITIONS {
            return None;
        }
        let mut tests = self.guards(terms).into_iter().chain(self.signs(terms));
        let test =
            tests.find(|test| terms.known(*test).is_none() && !path.conditions.contains(test))?;
        path.conditions.push(test);
        Some(vec![self.with(test), self.with(terms.not(test))])
    }

    /// The conditions that choose between hard terms or between their operands.
    fn guards(&self, terms: &Terms) -> Vec<Term> {
        let operands: Vec<Term> = self.operations(terms).flat_map(|(_, a, b)| [a, b]).collect();
        let hard = self.cone.iter().rev().copied().filter(|term| self.hard.contains(term));
        let tests = hard.chain(terms.cone(&operands)).filter_map(|term| match terms.node(term) {
            Node::Ite(test, ..) if !self.hard.contains(&test) => Some(test),
            _ => None,
        });
        tests.collect()
    }

    /// Tests for the sign of signed operands. With the sign known, rounding towards zero and sign
    /// extension are linear.
    fn signs(&self, terms: &mut Terms) -> Vec<Term> {
        let (mut operands, mut dividends) = (Vec::new(), Vec::new());
        for (op, a, b) in self.operations(terms) {
            if matches!(op, Binary::SDiv | Binary::SRem) {
                operands.extend([a, b]);
                dividends.extend(terms.known(b).map(|_| a));
            }
        }
        operands.extend(self.cone.iter().filter_map(|&term| match terms.node(term) {
            Node::SignExtend(a) | Node::Binary(Binary::AShr, a, _) if !self.hard.contains(&a) => {
                Some(a)
            }
            _ => None,
        }));
        let sign = |operand| terms.slice(operand, terms.width(operand) - 1, 1);
        let mut tests: Vec<Term> = operands.into_iter().map(sign).collect();
        // Under a negative multiplier, zero has the sign of no other non-negative dividend.
        for dividend in dividends {
            let zero = terms.constant(terms.width(dividend), 0u8);
            tests.push(terms.equal(dividend, zero));
        }
        tests
    }
}
