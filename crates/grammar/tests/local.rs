//! The local criterion, against an enumeration of small trees.

use std::collections::BTreeSet;

use backstop_grammar::local::{self, Fate, Options, Reading, Shape};
use backstop_grammar::{Grammar, Production};
use itertools::Itertools;

/// A path is productions with the positions between them; siblings end in `usize::MAX`.
type Tuple = Vec<usize>;

/// Adds the tuples of the tree that `steps` starts with, and gives its root.
fn walk(
    grammar: &Grammar,
    strength: usize,
    above: &[usize],
    steps: &mut std::slice::Iter<usize>,
    tuples: &mut BTreeSet<Tuple>,
) -> usize {
    let production = *steps.next().unwrap();
    let path = [above, &[production]].concat();
    tuples.extend(
        (0..strength).filter_map(|up| Some(path[above.len().checked_sub(2 * up)?..].to_vec())),
    );
    let children = grammar.productions[production].right.iter().enumerate().map(|(at, &symbol)| {
        let child = walk(grammar, strength, &[&path[..], &[at]].concat(), steps, tuples);
        assert_eq!(grammar.productions[child].left, symbol);
        [at, child]
    });
    let children = children.collect_vec();
    for siblings in children.iter().combinations(strength.min(children.len())) {
        let siblings = siblings.into_iter().flatten().copied();
        tuples.insert([production].into_iter().chain(siblings).chain([usize::MAX]).collect());
    }
    production
}

fn tuples(grammar: &Grammar, strength: usize, derivations: &[Vec<usize>]) -> BTreeSet<Tuple> {
    let mut tuples = BTreeSet::new();
    for derivation in derivations {
        walk(grammar, strength, &[], &mut derivation.iter(), &mut tuples);
    }
    tuples
}

/// The derivations of these symbols with at most `steps` steps.
fn enumerate(grammar: &Grammar, symbols: &[usize], steps: usize) -> Vec<Vec<usize>> {
    let [first, rest @ ..] = symbols else { return vec![Vec::new()] };
    let all = grammar
        .productions
        .iter()
        .enumerate()
        .filter(|it| it.1.left == *first && steps >= symbols.len());
    let derivations = all.flat_map(|(index, production)| {
        let rests = enumerate(grammar, &[&production.right[..], rest].concat(), steps - 1);
        rests.into_iter().map(move |rest| [vec![index], rest].concat())
    });
    derivations.collect()
}

fn options(strength: usize, seed: u64) -> Options {
    Options { strength, siblings: true, room: 4, tries: 32, seed, deadline: None }
}

#[test]
fn every_tuple_of_every_small_tree_is_covered() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let production = |label| {
            let right = (0..rng.usize(..4) * (label % 2)).map(|_| rng.usize(..3)).collect();
            Production { left: rng.usize(..3), right, label }
        };
        let grammar = Grammar { start: 0, productions: (0..8).map(production).collect() };
        let strength = 2 + seed as usize % 2;
        let accept = |_: &[usize]| Reading::AsMeant;
        let choice =
            local::choose(&grammar, &Shape::plain(&grammar), &options(strength, seed), &accept)
                .unwrap();
        let held = tuples(&grammar, strength, &choice.derivations);
        assert!(
            held.is_superset(&tuples(&grammar, strength, &enumerate(&grammar, &[0], 8))),
            "{seed}"
        );
        assert_eq!(choice.count(Fate::Covered), choice.tuples.len() as u64);
        if let [_, rest @ ..] = &choice.derivations[..] {
            assert!(tuples(&grammar, strength, rest).len() < held.len(), "{seed}: one is spare");
        }
    }
}

#[test]
fn what_the_judge_refuses_is_not_called_covered() {
    let rules = [(0, vec![1, 1]), (1, vec![]), (1, vec![])].into_iter().enumerate();
    let productions = rules.map(|(label, (left, right))| Production { left, right, label });
    let grammar = Grammar { start: 0, productions: productions.collect() };
    let judge = |it: &[usize]| if it == [0, 2, 2] { Reading::Refused } else { Reading::AsMeant };
    let choice = local::choose(&grammar, &Shape::plain(&grammar), &options(2, 0), &judge).unwrap();
    assert_eq!((choice.derivations.len(), choice.count(Fate::Undecided)), (3, 1));
}
