//! The stages that decide a query, cheapest first.

use crate::budget::Limits;
use crate::cases::{Path, Survey};
use crate::equations::{Definition, eliminate};
use crate::model::{Model, Unknown};
use crate::parts::parts;
use crate::simplify::simplify;
use crate::term::{Node, Term, Terms};
use crate::{blast, sample};

/// Guesses before any reasoning, in each case, and before blasting a case with hard arithmetic.
const FIRST_GUESSES: u32 = 6;
const CASE_GUESSES: u32 = 40;
const LAST_GUESSES: u32 = 2000;
/// No case is split once all cases together have this many terms, each counting at least the least.
const MAX_CASE_TERMS: usize = 1_000_000;
const LEAST_CASE_TERMS: usize = 200;
/// A caller who allows few conflicts wants few cases too.
const CASE_TERMS_PER_CONFLICT: usize = 16;
/// What each open case may spend before any gets more, so that a hard one hides no model.
const FIRST_CONFLICTS: u32 = 2000;
/// What a query that shifts, but neither multiplies nor divides, may spend before it is split.
const SHIFT_CONFLICTS: u32 = 500;

/// Whether some assertions can hold together.
#[derive(Clone, Debug)]
pub enum Answer {
    /// They hold under this model.
    Sat(Model),
    /// They cannot.
    Unsat,
    /// The limits were reached first.
    Unknown,
}

/// Decides whether all of `assertions`, which are one bit wide, can be true at once.
pub fn solve(terms: &Terms, assertions: &[Term], mut limits: Limits) -> Answer {
    solve_within(terms, assertions, &mut limits)
}

/// Like [`solve`], and takes what it spends from `limits`.
pub(crate) fn solve_within(terms: &Terms, assertions: &[Term], limits: &mut Limits) -> Answer {
    assert!(
        assertions.iter().all(|&term| terms.width(term) == 1),
        "an assertion wider than one bit"
    );
    let answer = match sample::guess(terms, assertions, FIRST_GUESSES) {
        Some(model) => Answer::Sat(model),
        None => reason_by_parts(terms, assertions, limits),
    };
    if let Answer::Sat(model) = &answer {
        assert!(
            model.satisfies(terms, assertions),
            "the solver's model does not satisfy the query"
        );
    }
    answer
}

/// Part of a query. The query holds where some case does, with the defined variables so set.
#[derive(Clone, Default)]
struct Case {
    assertions: Vec<Term>,
    definitions: Vec<Definition>,
    path: Path,
}

impl Case {
    fn narrowed_to(&self, assertions: Vec<Term>) -> Case {
        Case { assertions, definitions: self.definitions.clone(), path: self.path.clone() }
    }

    /// Returns whether any variable was eliminated.
    fn eliminate(&mut self, terms: &mut Terms) -> bool {
        let found = eliminate(terms, &mut self.assertions);
        self.definitions.extend(&found);
        !found.is_empty()
    }

    fn guess(&self, terms: &Terms, attempts: u32) -> Option<Answer> {
        sample::guess(terms, &self.assertions, attempts).map(|model| self.complete(terms, model))
    }

    /// Extends a model of this case to the eliminated variables.
    fn complete(&self, terms: &Terms, mut model: Model) -> Answer {
        for &Definition { variable, value } in self.definitions.iter().rev() {
            if let Node::Variable(name) = terms.node(variable) {
                let value = model.value(terms, value);
                model.set(Unknown::Variable(name, terms.width(variable)), value);
            }
        }
        Answer::Sat(model)
    }
}

fn reason_by_parts(terms: &Terms, assertions: &[Term], limits: &mut Limits) -> Answer {
    let (mut arena, assertions) = terms.isolate(assertions);
    let assertions = arena.conjuncts(&assertions);
    let (mut whole, mut is_decided) = (Model::default(), true);
    for part in parts(&arena, &assertions) {
        let guessed = sample::guess(&arena, &part.assertions, FIRST_GUESSES).map(Answer::Sat);
        match guessed.unwrap_or_else(|| reason(&mut arena, part.assertions.clone(), limits)) {
            Answer::Sat(model) => whole.adopt(model, |unknown| part.owns(unknown)),
            Answer::Unsat => return Answer::Unsat,
            Answer::Unknown => is_decided = false,
        }
    }
    if is_decided { Answer::Sat(whole) } else { Answer::Unknown }
}

fn reason(terms: &mut Terms, assertions: Vec<Term>, limits: &mut Limits) -> Answer {
    let mut pending = vec![Case { assertions, ..Case::default() }];
    let mut open = Vec::new();
    let (mut terms_left, mut is_whole) = (
        MAX_CASE_TERMS.min((limits.conflicts as usize).saturating_mul(CASE_TERMS_PER_CONFLICT)),
        true,
    );
    while let Some(mut case) = pending.pop() {
        if limits.expired() {
            return Answer::Unknown;
        }
        case.eliminate(terms);
        let Some(simplified) = simplify(terms, &case.assertions, limits) else {
            continue;
        };
        case.assertions = simplified;
        if let Some(found) = case.guess(terms, CASE_GUESSES) {
            return found;
        }
        if case.eliminate(terms) {
            pending.push(case);
            continue;
        }
        let Some(survey) = Survey::new(terms, &case.assertions) else {
            open.push(case);
            continue;
        };
        if is_whole && survey.suits_blasting() {
            match limits.spend_at_most(SHIFT_CONFLICTS, |share| {
                blast::decide(terms, &case.assertions, share)
            }) {
                Answer::Sat(model) => return case.complete(terms, model),
                Answer::Unsat => continue,
                Answer::Unknown => {}
            }
        }
        is_whole = false;
        let size = survey.size().max(LEAST_CASE_TERMS);
        let parts = (size < terms_left).then(|| survey.split(terms, &mut case.path, limits));
        if let Some(parts) = parts.flatten().filter(|parts| parts.len() * size <= terms_left) {
            terms_left -= parts.len() * size;
            pending.extend(parts.into_iter().rev().map(|part| case.narrowed_to(part)));
            continue;
        }
        let attempts = LAST_GUESSES / (1 + open.len() as u32 / 8);
        if survey.is_hard()
            && let Some(found) = case.guess(terms, attempts)
        {
            return found;
        }
        open.push(case);
    }
    blast_all(terms, open, limits)
}

fn blast_all(terms: &Terms, mut open: Vec<Case>, limits: &mut Limits) -> Answer {
    let shares: &[u32] = if open.len() > 1 { &[FIRST_CONFLICTS, u32::MAX] } else { &[u32::MAX] };
    for &share in shares {
        for case in std::mem::take(&mut open) {
            match limits.spend_at_most(share, |share| blast::decide(terms, &case.assertions, share))
            {
                Answer::Sat(model) => return case.complete(terms, model),
                Answer::Unsat => {}
                Answer::Unknown if limits.conflicts == 0 || limits.expired() => {
                    return Answer::Unknown;
                }
                Answer::Unknown => open.push(case),
            }
        }
    }
    if open.is_empty() { Answer::Unsat } else { Answer::Unknown }
}
