//! Eliminating variables that the assertions determine.
//!
//! An assertion stays after its variable is replaced, so a definition need only follow from it.
//! Each definition leaves fewer unknown bits, which is why elimination ends.

use crate::term::{Binary, Node, Term, Terms, Unary};
use crate::value::runs_of_ones;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// How far into one assertion to look for a variable.
const MAX_VISITS: usize = 48;

/// A variable and its value, which uses no variable defined before it.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub(crate) variable: Term,
    pub(crate) value: Term,
}

/// Says that the bits of `term` from `low` up, as many as `value` has, equal `value`.
#[derive(Clone, Copy)]
struct Equation {
    term: Term,
    low: u32,
    value: Term,
}

/// Replaces determined variables in `assertions`, and returns their definitions.
pub(crate) fn eliminate(terms: &mut Terms, assertions: &mut Vec<Term>) -> Vec<Definition> {
    *assertions = terms.conjuncts(assertions);
    let mut definitions = Vec::new();
    let mut replacements = FxHashMap::default();
    for &(mut assertion) in assertions.iter() {
        if equations_in(terms, assertion).is_empty() {
            continue;
        }
        loop {
            if !replacements.is_empty() {
                assertion = terms.substitute(&[assertion], &replacements)[0];
            }
            let Some(found) =
                self_extension(terms, assertion).or_else(|| definition(terms, assertion))
            else {
                break;
            };
            replacements.insert(found.variable, found.value);
            definitions.push(found);
        }
    }
    if !definitions.is_empty() {
        let replaced = terms.substitute(assertions, &replacements);
        *assertions = terms.conjuncts(&replaced);
    }
    definitions
}

/// `x == extend(low bits of x)` makes `x` the extension of something narrower.
fn self_extension(terms: &mut Terms, assertion: Term) -> Option<Definition> {
    let Node::Binary(Binary::Eq, a, b) = terms.node(assertion) else {
        return None;
    };
    let (variable, extension) = (a.min(b), terms.node(a.max(b)));
    let (Node::ZeroExtend(low) | Node::SignExtend(low)) = extension else {
        return None;
    };
    let is_variable = matches!(terms.node(variable), Node::Variable(_));
    (is_variable && terms.node(low) == Node::Extract(variable, 0)).then(|| {
        let narrow = terms.fresh(terms.width(low));
        let value = terms.build(extension.map(|_| narrow), terms.width(variable));
        Definition { variable, value }
    })
}

/// The definition that fixes the most bits. Of those, one by a whole variable is best, since a
/// field of a wider one is a poor number to calculate with; and then the nearest to hand.
fn definition(terms: &mut Terms, assertion: Term) -> Option<Definition> {
    let mut pending = VecDeque::from(equations_in(terms, assertion));
    let mut best: Option<Equation> = None;
    for _ in 0..MAX_VISITS {
        let Some(equation) = pending.pop_front() else {
            break;
        };
        let merit = |value| (terms.width(value), matches!(terms.node(value), Node::Variable(_)));
        if best.is_some_and(|best| merit(best.value) >= merit(equation.value)) {
            continue;
        }
        if !matches!(terms.node(equation.term), Node::Variable(_)) {
            pending.extend(undo(terms, equation));
        } else if !terms.cone(&[equation.value]).contains(&equation.term) {
            best = Some(equation);
        }
    }
    let Equation { term: variable, low, mut value } = best?;
    let above = terms.width(variable) - low - terms.width(value);
    if low > 0 {
        let below = terms.fresh(low);
        value = terms.binary(Binary::Concat, value, below);
    }
    if above > 0 {
        let above = terms.fresh(above);
        value = terms.binary(Binary::Concat, above, value);
    }
    Some(Definition { variable, value })
}

/// Equations that follow from `assertion`.
fn equations_in(terms: &mut Terms, assertion: Term) -> Vec<Equation> {
    let whole = |term, value| Equation { term, low: 0, value };
    match terms.node(assertion) {
        Node::Binary(Binary::Eq, a, b) => vec![whole(a, b), whole(b, a)],
        Node::Binary(Binary::Ult, term, limit) => {
            let greatest = terms.known(limit).and_then(|limit| limit.checked_sub(1u8.into()));
            let low = greatest.map(|greatest| 256 - greatest.leading_zeros());
            let zeros = low.filter(|&low| low < terms.width(term)).map(|low| {
                let value = terms.constant(terms.width(term) - low, 0u8);
                Equation { term, low, value }
            });
            zeros.into_iter().collect()
        }
        Node::Variable(_) | Node::Extract(..) => vec![whole(assertion, terms.truth(true))],
        Node::Unary(Unary::Not, a)
            if matches!(terms.node(a), Node::Variable(_) | Node::Extract(..)) =>
        {
            vec![whole(a, terms.truth(false))]
        }
        _ => Vec::new(),
    }
}

/// Equations about the operands that follow from one about a term.
fn undo(terms: &mut Terms, equation: Equation) -> Vec<Equation> {
    let Equation { term, low, value } = equation;
    let width = terms.width(value);
    let about = |term, value| Equation { term, low, value };
    match terms.node(term) {
        Node::Extract(term, start) => vec![Equation { term, low: start + low, value }],
        Node::ZeroExtend(a) | Node::SignExtend(a) => {
            Vec::from_iter(overlap(terms, equation, (0, terms.width(a)), a, 0))
        }
        Node::Binary(Binary::Concat, a, b) => {
            let split = terms.width(b);
            let high = overlap(terms, equation, (split, terms.width(a)), a, 0);
            high.into_iter().chain(overlap(terms, equation, (0, split), b, 0)).collect()
        }
        Node::Binary(Binary::And, a, b) => {
            let (operand, mask) = if terms.known(a).is_some() { (b, a) } else { (a, b) };
            let fields = runs_of_ones(terms.known(mask).unwrap_or_default());
            let kept = |field: (u32, u32)| overlap(terms, equation, field, operand, field.0);
            fields.into_iter().filter_map(kept).collect()
        }
        Node::Unary(op, a) if op == Unary::Not || low == 0 => {
            vec![about(a, terms.unary(op, value))]
        }
        // Carries come from below, so sums can be undone only from the lowest bit.
        Node::Binary(op @ (Binary::Add | Binary::Sub | Binary::Xor), a, b)
            if op == Binary::Xor || low == 0 =>
        {
            let (left, right) = (terms.slice(a, low, width), terms.slice(b, low, width));
            let (for_a, for_b) = match op {
                Binary::Add => ((Binary::Sub, value, right), (Binary::Sub, value, left)),
                Binary::Sub => ((Binary::Add, value, right), (Binary::Sub, left, value)),
                _ => ((op, value, right), (op, value, left)),
            };
            let solved =
                [(a, for_a), (b, for_b)].map(|(t, (op, x, y))| about(t, terms.binary(op, x, y)));
            solved.to_vec()
        }
        _ => Vec::new(),
    }
}

/// What `equation` says about `operand`, whose bits from `from` up are this field of its term.
fn overlap(
    terms: &mut Terms,
    equation: Equation,
    (start, length): (u32, u32),
    operand: Term,
    from: u32,
) -> Option<Equation> {
    let low = equation.low.max(start);
    let end = (equation.low + terms.width(equation.value)).min(start + length);
    (low < end).then(|| Equation {
        term: operand,
        low: low - start + from,
        value: terms.slice(equation.value, low - equation.low, end - low),
    })
}
