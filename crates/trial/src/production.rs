//! The specification as a grammar.
//!
//! A production is an instance with one alternative of its conditions and one path through its
//! code. Those that differ only in their types share a label, and count as one rule in the coverage.

use crate::pool::Pool;
use formula::{Int, IntBinary};
use grammar::{Grammar, HOLE};
use ir::Op;
use itertools::Itertools;
use machine::RegisterSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use source::Span;
use spec::{Instance, Node, Purpose, Spec, Standing};

/// The most alternatives that one instance's conditions are split into.
const MAX_ALTERNATIVES: usize = 16;
/// The most comparisons of registers that one path is split on.
const MAX_REGISTER_PAIRS: usize = 8;

pub(crate) struct Production {
    pub rule: usize,
    pub label: usize,
    /// The instance, with its registers constrained so that the path is taken.
    pub instance: Instance,
    /// Its premises, the alternative and the path's condition: all but the instance's own conditions.
    pub chosen: Vec<Int>,
    pub spelled: RegisterSet,
    /// An assignment that always works.
    pub plain: Vec<usize>,
    pub pool: Pool,
    /// Why its code cannot be run, if it cannot.
    pub unsupported: Option<String>,
}

pub(crate) struct Productions<'a> {
    pub spec: &'a Spec,
    pub all: Vec<Production>,
}

/// What tells one label from another.
#[derive(PartialEq, Eq, Hash)]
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
            .flat_map(|(index, rule)| rule.instances.iter().map(move |instance| (index, instance)))
            .collect_vec();
        let unfolded: Vec<_> = instances
            .into_par_iter()
            .flat_map_iter(|(rule, instance)| unfold(spec, rule, instance))
            .collect();
        let mut labels = FxHashMap::default();
        let numbered = |(label, production): (Label, Production)| {
            let next = labels.len();
            Production { label: *labels.entry(label).or_insert(next), ..production }
        };
        Productions { spec, all: unfolded.into_iter().map(numbered).collect() }
    }

    /// The grammar of statements, and the index here of each of its productions.
    pub fn grammar(&self) -> (Grammar, Vec<usize>) {
        let start = self.spec.contracts.len();
        let usable = |(_, production): &(usize, &Production)| {
            self.spec.rules[production.rule].purpose == Purpose::Covers
                && production.unsupported.is_none()
        };
        let production = |(index, production): (usize, &Production)| {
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

    /// A derivation for each production that can be tested, with a hole for each operand.
    pub fn alone(&self) -> Vec<Vec<usize>> {
        let testable = self.all.iter().enumerate().filter(|(_, production)| {
            self.spec.rules[production.rule].is_judged() && production.unsupported.is_none()
        });
        testable
            .map(|(index, production)| {
                std::iter::once(index)
                    .chain(production.instance.operands.iter().map(|_| HOLE))
                    .collect()
            })
            .collect()
    }
}

/// The productions of one instance, less those that no defined tree can use.
fn unfold(spec: &Spec, rule: usize, instance: &Instance) -> Vec<(Label, Production)> {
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
    let mut productions = Vec::new();
    for ((alternative, holds), path) in alternatives
        .unwrap_or(vec![Int::TRUE])
        .into_iter()
        .enumerate()
        .cartesian_product(&instance.paths)
    {
        let pairs = path.taken.register_pairs();
        for same in pairs.iter().copied().take(MAX_REGISTER_PAIRS).powerset() {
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
            let Some((plain, pool)) =
                instance.plain_assignment(spec).zip(Pool::new(spec, &instance, &chosen))
            else {
                continue;
            };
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
            let label = Label {
                rule,
                operators: operators.clone().collect(),
                nonterminals: nonterminals.clone().collect(),
                alternative,
                turns: path.turns.clone(),
            };
            productions.push((
                label,
                Production {
                    rule,
                    label: 0,
                    spelled: instance.spelled_registers(spec),
                    instance,
                    chosen,
                    plain,
                    pool,
                    unsupported,
                },
            ));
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
