//! The specification as a grammar.
//!
//! A production is an instance with one alternative of its conditions and one path through its
//! code. Those that differ only in their types share a label, and count as one rule in the coverage.

use crate::pool::Pool;
use formula::{Int, IntBinary};
use grammar::Grammar;
use ir::Op;
use itertools::Itertools;
use machine::RegisterSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use source::Span;
use spec::{Instance, Node, Purpose, Spec, Standing};

use std::sync::Arc;

/// The most alternatives that one instance's conditions are split into.
const MAX_ALTERNATIVES: usize = 16;
/// The most comparisons of registers that one path is split on.
const MAX_REGISTER_PAIRS: usize = 8;

#[derive(Clone)]
pub(crate) struct Production {
    pub rule: usize,
    /// The index of its instance in the rule.
    pub origin: usize,
    /// Which of that instance's alternatives and paths it is, counting those that no tree can use.
    pub case: usize,
    /// Seeds its tests. It depends on no other rule, nor on where this one stands.
    pub key: u64,
    pub label: usize,
    identity: Label,
    /// The instance, with its registers constrained so that the path is taken.
    pub instance: Instance,
    /// Its premises, the alternative and the path's condition: all but the instance's own conditions.
    pub chosen: Vec<Int>,
    pub spelled: RegisterSet,
    /// An assignment that always works.
    pub plain: Vec<usize>,
    pub pool: Arc<Pool>,
    /// Why its code cannot be run, if it cannot.
    pub unsupported: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Productions<'a> {
    pub spec: &'a Spec,
    pub all: Vec<Arc<Production>>,
}

/// What tells one label from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Label {
    rule: usize,
    operators: Vec<Op>,
    nonterminals: Vec<usize>,
    alternative: usize,
    turns: Vec<(Span, bool)>,
}

impl<'a> Productions<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let runnable = spec
            .rules
            .iter()
            .enumerate()
            .filter(|(_, rule)| !matches!(rule.standing, Standing::Opaque(_)));
        let instances = runnable
            .flat_map(|(index, rule)| (0..rule.instances.len()).map(move |origin| (index, origin)));
        let unfolded = instances.collect_vec().into_par_iter().flat_map_iter(|(rule, origin)| {
            unfold(spec, (rule, origin), &spec.rules[rule].instances[origin], &[])
        });
        Productions::labelled(spec, unfolded.collect())
    }

    /// Numbers the labels of `all`.
    pub fn labelled(spec: &'a Spec, all: Vec<Production>) -> Self {
        let mut labels = FxHashMap::default();
        let numbered = |production: Production| {
            let next = labels.len();
            let label = *labels.entry(production.identity.clone()).or_insert(next);
            Arc::new(Production { label, ..production })
        };
        Productions { spec, all: all.into_iter().map(numbered).collect() }
    }

    /// The grammar of statements, and the index here of each of its productions.
    pub fn grammar(&self) -> (Grammar, Vec<usize>) {
        let start = self.spec.contracts.len();
        let usable = |(_, production): &(usize, &Arc<Production>)| {
            self.spec.rules[production.rule].purpose == Purpose::Covers
                && production.unsupported.is_none()
        };
        let production = |(index, production): (usize, &Arc<Production>)| {
            let left =
                production.instance.result.as_ref().map_or(start, |result| result.contract.0);
            let right =
                production.instance.operands.iter().map(|operand| operand.contract.0).collect();
            (grammar::Production { left, right, label: production.label }, index)
        };
        let (productions, indices) =
            self.all.iter().enumerate().filter(usable).map(production).unzip();
        (Grammar { start, productions }, indices)
    }
}

/// A seed made of `seed` and `parts`, the same on every platform.
pub(crate) fn mixed(seed: u64, parts: impl IntoIterator<Item = u64>) -> u64 {
    parts.into_iter().fold(seed, |seed, part| fastrand::Rng::with_seed(seed ^ part).u64(..))
}

/// The productions of one instance, less those that no defined tree can use.
///
/// `before` are those of an instance that it replaces, whose pools are shared where they would be alike.
pub(crate) fn unfold(
    spec: &Spec,
    (rule, origin): (usize, usize),
    instance: &Instance,
    before: &[Arc<Production>],
) -> Vec<Production> {
    let name = spec.rules[rule].name.bytes().chain(instance.describe(spec).into_bytes());
    let key = mixed(0, name.map(u64::from));
    let operators = instance.nodes.iter().filter_map(|node| {
        if let Node::Operator(op, ..) | Node::Leaf(op, ..) = node { Some(*op) } else { None }
    });
    let nonterminals = instance
        .operands
        .iter()
        .chain(&instance.result)
        .map(|each| spec[each.contract].nonterminal);
    let condition = instance
        .conditions
        .iter()
        .fold(Int::TRUE, |all, condition| all.and(condition.holds.clone()));
    let alternatives = Some(alternatives(&condition))
        .filter(|alternatives| (2..=MAX_ALTERNATIVES).contains(&alternatives.len()));
    let (mut productions, mut cases) = (Vec::new(), 0..);
    for ((alternative, holds), path) in alternatives
        .unwrap_or(vec![Int::TRUE])
        .into_iter()
        .enumerate()
        .cartesian_product(&instance.paths)
    {
        let pairs = path.taken.register_pairs();
        for (same, case) in
            pairs.iter().copied().take(MAX_REGISTER_PAIRS).powerset().zip(&mut cases)
        {
            let mut instance = instance.clone();
            instance.apart.extend(pairs.iter().filter(|pair| !same.contains(pair)));
            instance.tied.extend(&same);
            let taken = path.taken.replace(&|int| {
                if let Int::SameRegister(a, b) = int {
                    Some(Int::literal(same.contains(&(*a, *b))))
                } else {
                    None
                }
            });
            let chosen = instance
                .premises(spec)
                .into_iter()
                .chain([holds.clone(), taken])
                .filter(|int| *int != Int::TRUE)
                .collect_vec();
            let alike = before
                .iter()
                .find(|it| it.chosen == chosen && Pool::would_be_alike(&it.instance, &instance));
            let pool = match alike {
                Some(alike) => Some(alike.pool.clone()),
                None => Pool::new(spec, &instance, &chosen).map(Arc::new),
            };
            let Some((plain, pool)) = instance.plain_assignment(spec).zip(pool) else { continue };
            let lines = path
                .lines
                .iter()
                .map(|line| {
                    spec::render(&line.pieces, &spec.machine, &plain, pool.edge(0))
                        .unwrap_or_default()
                })
                .collect_vec();
            let refusal =
                spec.machine.assemble(lines.iter().map(String::as_str), &spec::address_atom).err();
            let unsupported = refusal.filter(|error| !error.malformed).map(|error| error.message);
            let identity = Label {
                rule,
                operators: operators.clone().collect(),
                nonterminals: nonterminals.clone().collect(),
                alternative,
                turns: path.turns.clone(),
            };
            productions.push(Production {
                rule,
                origin,
                case,
                key: mixed(key, [case as u64]),
                label: 0,
                identity,
                spelled: instance.spelled_registers(spec),
                instance,
                chosen,
                plain,
                pool,
                unsupported,
            });
        }
    }
    productions
}

/// Conditions of which one holds exactly where `condition` does; or more than the limit.
fn alternatives(condition: &Int) -> Vec<Int> {
    let all: Box<dyn Iterator<Item = Int>> = match condition {
        Int::Binary(IntBinary::Either, operands) => {
            Box::new(operands.iter().flat_map(alternatives))
        }
        Int::Binary(IntBinary::Both, operands) => Box::new(
            alternatives(&operands[0])
                .into_iter()
                .cartesian_product(alternatives(&operands[1]))
                .map(|(left, right)| left.and(right)),
        ),
        _ => return vec![condition.clone()],
    };
    all.take(MAX_ALTERNATIVES + 1).collect()
}
