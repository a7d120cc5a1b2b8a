//! Chooses the sentences, and puts them in order.

use std::collections::hash_map::Entry;

use grammar::local::{self, Fate};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Diagnostic;

use crate::judge::Judge;
use crate::lower::{Bnf, Role, Style};
use crate::tree::Tree;
use crate::{Error, Language, Listener, Weights};

/// How many characters a sentence may grow by to cover more than the tuple that it is built for.
const ROOM: u64 = 64;
/// How many derivations are tried for a path.
const TRIES: usize = 128;

/// What the sentences have to cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// Alternatives, paths and siblings.
    Local,
    /// Alternatives and paths.
    Paths,
    /// The steps of all leftmost derivations of each length up to this.
    Length(usize),
}

/// Which sentences to make.
#[derive(Clone, Debug)]
pub struct Options {
    /// What they cover.
    pub criterion: Criterion,
    /// How many alternatives a tuple has.
    pub strength: usize,
    /// Decides between equally good choices.
    pub seed: u64,
    /// Puts the weightiest sentences first.
    pub weights: Option<Weights>,
    /// The most sentences.
    pub max: Option<usize>,
}

/// A text that the grammar derives.
#[derive(Clone)]
pub struct Sentence {
    /// The text.
    pub text: String,
    /// The alternatives of its leftmost derivation, as `rule.N`.
    pub rules: Vec<String>,
    pub(crate) tree: Tree,
    pub(crate) holds: Vec<u32>,
}

/// The chosen sentences, and what they cover.
pub struct Sentences<'a> {
    pub(crate) language: &'a Language,
    pub(crate) bnf: Bnf,
    /// In the order in which they should be tried.
    pub all: Vec<Sentence>,
    /// The tuples that are not known to be impossible.
    pub tuples: u64,
    /// Those that the sentences hold.
    pub covered: u64,
    /// Those of the covered whose sentences the parser reads another way, whatever was tried.
    pub shadowed: u64,
    /// Tuples that the lexer or precedence rules out.
    pub impossible: u64,
    /// Tuples for which no text was found.
    pub undecided: u64,
    /// For the thesis' criterion, each length that has derivations, and how many.
    pub derivations: Vec<(usize, u128)>,
    /// What was noticed on the way.
    pub findings: Vec<Diagnostic>,
}

impl Language {
    /// Chooses sentences.
    pub fn cover(&self, options: &Options, listener: Listener) -> Result<Sentences<'_>, Error> {
        let is_local = !matches!(options.criterion, Criterion::Length(_));
        let bnf = self.lower(if is_local { Style::Local } else { Style::Steps });
        let (all, derivations, findings) = Default::default();
        let [tuples, covered, shadowed, impossible, undecided] = [0; 5];
        let mut it = Sentences {
            language: self,
            bnf,
            all,
            tuples,
            covered,
            shadowed,
            impossible,
            undecided,
            derivations,
            findings,
        };
        let tuples = match options.criterion {
            Criterion::Length(length) => it.choose_by_steps(length, options)?,
            _ => it.choose_locally(options, listener)?,
        };
        it.place_forms(is_local);
        self.speller.lexer.check(&self.syntax)?;
        if is_local {
            it.merge_equal_texts();
        }
        it.all
            .sort_by_key(|it| (if is_local { 0 } else { it.rules.len() }, it.text.chars().count()));
        if let Some(weights) = &options.weights {
            it.order_by(weights, &tuples);
        }
        it.all.truncate(options.max.unwrap_or(usize::MAX));
        let held = it.all.iter().flat_map(|it| &it.holds).unique().collect_vec();
        it.covered = held.len() as u64;
        it.shadowed =
            held.iter().filter(|&&&it| tuples[it as usize].fate == Fate::Shadowed).count() as u64;
        Ok(it)
    }
}

impl Sentences<'_> {
    pub(crate) fn name(&self, production: usize) -> String {
        self.bnf.name(&self.language.syntax.rules, production)
    }

    fn sentence(
        &self,
        derivation: &[usize],
        holds: Vec<u32>,
        with_groups: bool,
    ) -> Option<Sentence> {
        let tree = Tree::new(&self.bnf, derivation);
        let named = derivation
            .iter()
            .filter(|&&it| with_groups || self.bnf.origins[it].role == Role::Alternative);
        let rules = named.map(|&it| self.name(it)).collect();
        Some(Sentence { text: self.language.spell(&self.bnf, &tree)?.0, rules, tree, holds })
    }

    fn choose_locally(
        &mut self,
        options: &Options,
        listener: Listener,
    ) -> Result<Vec<local::Tuple>, Error> {
        let (bnf, judge) = (&self.bnf, Judge::new(self.language, &self.bnf, listener)?);
        let wanted = local::Options {
            strength: options.strength,
            siblings: options.criterion == Criterion::Local,
            room: ROOM,
            tries: TRIES,
            seed: options.seed,
            deadline: None,
        };
        let choice =
            local::choose(&bnf.grammar, &bnf.shapes, &wanted, &judge).map_err(|error| {
                let is_wide = error == grammar::TooLarge::LocalTuples;
                let hint =
                    if is_wide { "; try `--paths-only` or a lower `--strength`" } else { "" };
                Error::Usage(format!("{error}{hint}"))
            })?;
        (self.impossible, self.undecided) =
            (choice.count(Fate::Impossible), choice.count(Fate::Undecided));
        self.tuples = choice.tuples.len() as u64 - self.impossible;
        let rows = choice.derivations.iter().zip(choice.holds);
        self.all = rows.filter_map(|(it, holds)| self.sentence(it, holds, false)).collect();
        self.findings = self.findings_on(&choice.tuples, &judge);
        Ok(choice.tuples)
    }

    fn choose_by_steps(
        &mut self,
        length: usize,
        options: &Options,
    ) -> Result<Vec<local::Tuple>, Error> {
        let (language, bnf) = (self.language, &self.bnf);
        let refuse = |error: grammar::TooLarge| Error::Usage(error.to_string());
        let table = grammar::Table::new(&bnf.grammar, length).map_err(refuse)?;
        let counts = (1..=length).map(|steps| (steps, table.count(bnf.grammar.start, steps)));
        self.derivations = counts.filter(|&(_, count)| count > 0).collect();
        if self.derivations.is_empty() {
            return Err(Error::Usage(format!(
                "no derivation has {length} steps or fewer; raise `--length`, or leave it out"
            )));
        }
        let judge = Judge::new(language, bnf, &|_| {})?;
        let &Options { strength, seed, .. } = options;
        let wanted = grammar::Options { length, strength, seed, deadline: None };
        let choice =
            grammar::choose_with_holes(&bnf.grammar, &wanted, &|it| judge.validity(it), None);
        let choice = choice.map_err(refuse)?;
        (self.impossible, self.undecided) = (choice.impossible, choice.undecided);
        self.tuples = choice.covered + choice.undecided;

        let (mut tuples, mut numbers) = (Vec::new(), FxHashMap::default());
        for derivation in &choice.derivations {
            let number = |steps: Vec<usize>| {
                let productions = steps.iter().map(|&step| derivation[step]).collect_vec();
                *numbers.entry((derivation.len(), steps, productions.clone())).or_insert_with(
                    || {
                        tuples.push(local::Tuple { productions, fate: Fate::Covered });
                        tuples.len() as u32 - 1
                    },
                )
            };
            let steps = (0..derivation.len()).combinations(strength.min(derivation.len()));
            let sentence = self.sentence(derivation, steps.map(number).collect(), true);
            self.all.extend(sentence);
        }
        Ok(tuples)
    }

    /// In an ambiguous grammar several derivations may have one text.
    fn merge_equal_texts(&mut self) {
        let mut places = FxHashMap::default();
        for sentence in std::mem::take(&mut self.all) {
            match places.entry(sentence.text.clone()) {
                Entry::Vacant(place) => {
                    place.insert(self.all.len());
                    self.all.push(sentence);
                }
                Entry::Occupied(place) => {
                    let first = &mut self.all[*place.get()];
                    let known: FxHashSet<String> = first.rules.iter().cloned().collect();
                    first.rules.extend(sentence.rules.into_iter().filter(|it| !known.contains(it)));
                    first.holds =
                        first.holds.iter().copied().chain(sentence.holds).unique().collect();
                }
            }
        }
    }

    /// By the weightiest alternative; among equals, by the weight of the tuples that each adds.
    fn order_by(&mut self, weights: &Weights, tuples: &[local::Tuple]) {
        let weight = |production: usize| weights.of(&self.bnf.origins[production]);
        let weighed = |&tuple: &u32| {
            (tuple, tuples[tuple as usize].productions.iter().map(|&it| weight(it)).product())
        };
        let ranking =
            cover::order_by_weight(self.all.len(), |row| self.all[row].holds.iter().map(weighed));
        let heaviest = |sentence: &Sentence| {
            sentence.tree.subtrees().iter().map(|it| weight(it.production)).fold(0.0, f64::max)
        };
        let rows = ranking.order.into_iter().map(|row| (heaviest(&self.all[row]), row));
        let rows = rows.sorted_by(|first, second| second.0.total_cmp(&first.0));
        self.all = rows.map(|(_, row)| self.all[row].clone()).collect();
    }
}
