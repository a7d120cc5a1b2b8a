//! Statements of one length, chosen to cover or at random, in which each production is soon found.

use crate::production::{Productions, mixed};
use fastrand::Rng;
use grammar::{Grammar, Table, TooLarge};
use itertools::Itertools;
use rayon::prelude::*;

/// How many random trees are drawn for one that is defined.
const DRAWS: usize = 64;

/// Statements of one length.
pub struct Statements {
    length: usize,
    /// The derivations, end to end.
    steps: Vec<u32>,
    /// For each production, the statements that have it.
    users: Vec<Vec<u32>>,
}

impl Statements {
    pub(crate) fn new(productions: usize, length: usize, all: &[Vec<usize>]) -> Statements {
        let (mut steps, mut users) = (Vec::new(), vec![Vec::new(); productions]);
        for (index, derivation) in all.iter().filter(|it| it.len() == length).enumerate() {
            steps.extend(derivation.iter().map(|&step| step as u32));
            derivation.iter().for_each(|&step| users[step].push(index as u32));
        }
        Statements { length, steps, users }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.steps.len() / self.length
    }

    /// How many runs they take.
    pub fn runs(&self) -> usize {
        self.count() * crate::RUNS_TOGETHER
    }

    /// Those that have one of these productions, in order.
    pub(crate) fn with(
        &self,
        productions: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Vec<usize>> {
        let indices = productions.map(|production| &self.users[production]).kmerge().dedup();
        indices.map(|&index| {
            let steps = &self.steps[index as usize * self.length..][..self.length];
            steps.iter().map(|&step| step as usize).collect()
        })
    }
}

/// A production, and a length for each of its operands.
type Expansion = (usize, Vec<usize>);

/// For each length and symbol, the ways to start a derivation, grouped by label.
struct Starts(Vec<Vec<Vec<Vec<Expansion>>>>);

impl Starts {
    fn new(grammar: &Grammar, longest: usize) -> Result<Starts, TooLarge> {
        let table = Table::new(grammar, longest)?;
        let of_length = |length: usize| {
            let mut symbols = vec![Vec::new(); grammar.start + 1];
            let all = grammar.productions.iter().enumerate();
            let all = all.sorted_by_key(|(_, it)| (it.left, it.label));
            for ((left, _), productions) in &all.chunk_by(|(_, it)| (it.left, it.label)) {
                let expansions = productions.flat_map(|(index, production)| {
                    let all = splits(&table, &production.right, length - 1);
                    all.into_iter().map(move |lengths| (index, lengths))
                });
                symbols[left].extend(Some(expansions.collect_vec()).filter(|it| !it.is_empty()));
            }
            symbols
        };
        Ok(Starts((1..=longest).map(of_length).collect()))
    }

    fn draw(&self, grammar: &Grammar, wanted: (usize, usize), rng: &mut Rng) -> Option<Vec<usize>> {
        let (mut pending, mut derivation) = (vec![wanted], Vec::new());
        while let Some((symbol, length)) = pending.pop() {
            let label = rng.choice(&self.0[length - 1][symbol])?;
            let (production, lengths) = rng.choice(label)?;
            derivation.push(*production);
            let right = &grammar.productions[*production].right;
            pending.extend(right.iter().copied().zip(lengths.iter().copied()).rev());
        }
        Some(derivation)
    }
}

/// Each way for `symbols` to have derivations of so many `steps` in all.
fn splits(table: &Table, symbols: &[usize], steps: usize) -> Vec<Vec<usize>> {
    let Some((&first, rest)) = symbols.split_first() else {
        return vec![Vec::new(); usize::from(steps == 0)];
    };
    let with = |own: usize| {
        splits(table, rest, steps - own).into_iter().map(move |rest| [vec![own], rest].concat())
    };
    (1..=steps).filter(|&own| table.count(first, own) > 0).flat_map(with).collect()
}

impl Productions<'_> {
    /// About `count` defined statements of `length` rules. At each step, every rule that can stand
    /// there is as likely as any other.
    pub fn random_statements(
        &self,
        length: usize,
        count: usize,
        seed: u64,
    ) -> Result<Vec<Vec<usize>>, TooLarge> {
        let (grammar, in_grammar) = self.grammar();
        let starts = Starts::new(&grammar, length)?;
        let statement = |index: usize| {
            let rng = &mut Rng::with_seed(mixed(seed, [length, count, index].map(|it| it as u64)));
            (0..DRAWS).find_map(|_| {
                let drawn = starts.draw(&grammar, (grammar.start, length), rng)?;
                let derivation = drawn.into_iter().map(|step| in_grammar[step]).collect_vec();
                self.is_valid_at_a_glance(&derivation, seed).then_some(derivation)
            })
        };
        Ok((0..count).into_par_iter().filter_map(statement).collect())
    }
}
