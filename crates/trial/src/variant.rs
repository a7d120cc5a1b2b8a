//! The tests of many specifications that each differ from one in a single rule.
//!
//! What the others share is unfolded once, and only the tests that use a changed instance are run.
//! A test's values depend on its rules' names alone, so each is just as [`crate::Tests`] would run it.

use crate::production::{Production, Productions, unfold};
use crate::run::{Fault, Outcome};
use crate::statements::Statements;
use crate::{Options, RUNS_ALONE, TooLarge};
use itertools::Itertools;
use replay::Cause;
use rustc_hash::FxHashMap;
use spec::{ContractId, Instance, Spec};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

/// A specification's productions, before any change.
pub struct Baseline<'a> {
    productions: Productions<'a>,
    seed: u64,
}

/// A specification with other instances for some of one rule's.
pub struct Variant<'a> {
    /// The baseline's, and then the new ones.
    productions: Productions<'a>,
    seed: u64,
    rule: usize,
    /// Where the new productions are.
    new: Range<usize>,
    /// For each production of a changed instance, the new one that is most like it.
    successors: FxHashMap<usize, Option<usize>>,
}

/// A test that a changed rule failed.
#[derive(Clone, Debug)]
pub struct Catch {
    /// Its tree and values.
    pub test: String,
    /// Whether the assembler refused the code, so that it did not run.
    pub is_refused: bool,
}

impl<'a> Baseline<'a> {
    /// Unfolds `spec`, for tests with this `seed`.
    pub fn new(spec: &'a Spec, seed: u64) -> Self {
        Baseline { productions: Productions::new(spec), seed }
    }

    /// Where the productions of a rule's instance are.
    fn of_instance(&self, wanted: (usize, usize)) -> Range<usize> {
        let start = self.productions.all.partition_point(|it| (it.rule, it.origin) < wanted);
        start..self.productions.all.partition_point(|it| (it.rule, it.origin) <= wanted)
    }

    /// How many runs the rules take alone.
    pub fn runs_alone(&self) -> usize {
        self.productions.alone(0..self.productions.all.len()).count() * RUNS_ALONE
    }

    /// Whether `edited` assembles at each edge of the conditions of the instance that it replaces,
    /// which is given by its rule's index and its own; and with other registers too.
    pub fn assembles(&self, replaced: (usize, usize), edited: &Instance) -> bool {
        let (spec, machine) = (self.productions.spec, &self.productions.spec.machine);
        let takes = |registers: &[usize], numbers| {
            let lines = edited.path(numbers, registers).ok()?.lines.iter();
            let lines = lines.map(|line| spec::render(&line.pieces, machine, registers, numbers));
            let lines: Vec<_> = lines.try_collect().ok()?;
            let code = machine.assemble(lines.iter().map(String::as_str), &spec::address_atom);
            code.ok()?.instructions.iter().try_for_each(|it| machine.form_taken(it, &[]).map(drop))
        };
        self.productions.all[self.of_instance(replaced)].iter().all(|production| {
            let Production { instance, pool, plain, .. } = &**production;
            // A machine's first registers tend to have forms that its last lack.
            let last = spec.allocatable.iter().skip(spec.allocatable.len() / 2).collect();
            pool.edges().all(|numbers| takes(plain, numbers).is_some())
                && instance
                    .plain_assignment_in(spec, last)
                    .is_none_or(|others| takes(&others, pool.edge(0)).is_some())
        })
    }

    /// The statements of exactly `length` rules among those that tests of this `strength` have.
    pub fn covering(
        &self,
        (strength, length): (usize, usize),
        deadline: Option<Instant>,
    ) -> Result<Statements, TooLarge> {
        let options = Options { strength, length, seed: self.seed, ..Options::default() };
        let choice = self.productions.choose(&options, deadline)?;
        Ok(Statements::new(self.productions.all.len(), length, &choice.derivations))
    }

    /// So many random statements of `length` rules.
    pub fn random(&self, length: usize, count: usize) -> Result<Statements, TooLarge> {
        let drawn = self.productions.random_statements(length, count, self.seed)?;
        Ok(Statements::new(self.productions.all.len(), length, &drawn))
    }

    /// The specification with `changed` instances, each given with its index, in the rule `rule`.
    pub fn variant(&self, rule: usize, changed: &[(usize, Instance)]) -> Variant<'a> {
        let (mut productions, mut successors) = (self.productions.clone(), FxHashMap::default());
        for (origin, instance) in changed {
            let (old, start) = (self.of_instance((rule, *origin)), productions.all.len());
            let unfolded = unfold(
                productions.spec,
                (rule, *origin),
                instance,
                &self.productions.all[old.clone()],
            );
            productions.all.extend(unfolded.into_iter().map(Arc::new));
            let new = start..productions.all.len();
            for index in old {
                let is_same =
                    |&it: &usize| productions.all[it].case == self.productions.all[index].case;
                successors.insert(index, new.clone().find(is_same).or(new.clone().last()));
            }
        }
        let new = self.productions.all.len()..productions.all.len();
        Variant { productions, seed: self.seed, rule, new, successors }
    }
}

impl Variant<'_> {
    /// The first failure of a changed instance alone.
    pub fn first_failure_alone(&self) -> Option<Catch> {
        let mut new = self.productions.alone(self.new.clone());
        new.find_map(|derivation| self.first_failure(&self.productions, &derivation, true))
    }

    /// The first failure of a changed instance in `statements`, which are the baseline's.
    pub fn first_failure_in(&self, statements: &Statements) -> Option<Catch> {
        statements.with(self.successors.keys().copied()).find_map(|derivation| {
            let mut adapted = Vec::with_capacity(derivation.len());
            self.adapt(&derivation, None, &mut adapted)?;
            self.first_failure(&self.productions, &adapted, false)
        })
    }

    /// The first failure of the rule in the default statements, chosen afresh for this variant.
    pub fn first_failure_by_default(&self) -> Result<Option<Catch>, TooLarge> {
        let all = self.productions.all.iter().enumerate();
        let all = all.filter(|(index, _)| !self.successors.contains_key(index)).map(|it| it.1);
        let all = all.sorted_by_key(|it| (it.rule, it.origin)).map(|it| Production::clone(it));
        let whole = Productions::labelled(self.productions.spec, all.collect());
        let choice = whole.choose(&Options { seed: self.seed, ..Options::default() }, None)?;
        let has_rule = |it: &&Vec<usize>| it.iter().any(|&step| whole.all[step].rule == self.rule);
        let mut statements = choice.derivations.iter().filter(has_rule);
        Ok(statements.find_map(|derivation| self.first_failure(&whole, derivation, false)))
    }

    /// Adds `derivation` to `adapted` with the new productions. Where one of them `wants` another
    /// contract of its operand, the chain rules that made the old one are left out.
    fn adapt(
        &self,
        derivation: &[usize],
        wants: Option<ContractId>,
        adapted: &mut Vec<usize>,
    ) -> Option<()> {
        let instance = |step: usize| &self.productions.all[step].instance;
        let chains = derivation.iter().take_while(|&&step| instance(step).is_chain()).count();
        let is_wanted =
            |&step: &usize| instance(step).result.as_ref().map(|it| it.contract) == wants;
        let derivation =
            &derivation[derivation[..=chains].iter().position(is_wanted).unwrap_or(0)..];
        let step = self.successors.get(&derivation[0]).copied().unwrap_or(Some(derivation[0]))?;
        adapted.push(step);
        let operands = self.productions.operands(derivation).into_iter();
        operands
            .zip(&instance(step).operands)
            .try_for_each(|(derivation, it)| self.adapt(derivation, Some(it.contract), adapted))
    }

    fn first_failure(
        &self,
        productions: &Productions,
        derivation: &[usize],
        is_alone: bool,
    ) -> Option<Catch> {
        productions.runs(derivation, self.seed, is_alone).find_map(|(test, outcome)| {
            let Outcome::Failed(culprit, fault, _) = outcome else { return None };
            let is_refused = match fault {
                // A clobber that is declared, yet spoils another rule's operand, was there before.
                Fault::Overwrote(_) => return None,
                Fault::Outcome => false,
                Fault::Rule(witness) => {
                    matches!(witness.failure.cause, Cause::Malformed(_) | Cause::OutOfRange)
                }
            };
            (productions.all[culprit].rule == self.rule)
                .then(|| Catch { test: productions.describe(&test), is_refused })
        })
    }
}
