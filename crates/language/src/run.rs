//! Runs all sentences, and groups, shrinks and blames those that fail.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use process::Finished;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use crate::lower::Role;
use crate::programs::{Fault, Programs, Symptom};
use crate::shrink::Shrinker;
use crate::tree::{Part, Tree};
use crate::{Error, Listener, Progress, Sentences};

/// The most failures that are shrunk, and the most runs for each.
const MAX_SHRUNK: usize = 32;
const RUNS_PER_FAILURE: usize = 400;
/// How many runs a hang counts as, since each takes the whole time limit.
const HANG_COST: usize = 80;
/// The most alternatives that are blamed for a failure.
const MAX_BLAMED: usize = 3;

/// Sentences that fail for what seems to be one reason.
pub struct Failure {
    /// How they fail.
    pub fault: Fault,
    /// The smallest text found that fails so.
    pub text: String,
    /// What the program, and then the reference, did with that.
    pub runs: Vec<Finished>,
    /// The alternatives most likely at fault, and where they are written.
    pub blamed: Vec<(String, Span)>,
    /// The indices of the sentences.
    pub sentences: Vec<usize>,
    /// A sentence with these productions, most suspect first, and forms fails for the same reason.
    marks: (Vec<usize>, Vec<String>),
}

/// What the programs made of the sentences.
pub struct Runs {
    /// How many the program exited with 0 on.
    pub accepted: usize,
    /// How many failed.
    pub failed: usize,
    /// The failures, grouped.
    pub failures: Vec<Failure>,
    /// If none was accepted and none failed, the program may never have read one. This is then its
    /// run on the first, if it complained, and the start rule's place.
    pub complaint: Option<(Finished, Span)>,
}

impl Programs {
    /// The texts tried go into `counts`: they differ least from the failure, so they tell most.
    fn shrink(
        &self,
        shrinker: &Shrinker,
        mut smallest: (Tree, String),
        (symptom, avoided): (&Symptom, &FxHashSet<usize>),
        known: &mut FxHashMap<String, Option<Symptom>>,
        counts: &mut [[u32; 2]],
    ) -> Result<(Tree, String), Error> {
        let mut spent = 0;
        'smaller: loop {
            for candidate in shrinker.smaller(&smallest.0, &smallest.1) {
                if !productions(&candidate.0).is_disjoint(avoided) {
                    continue;
                }
                if !known.contains_key(&candidate.1) && spent < RUNS_PER_FAILURE {
                    let found = self.symptom(&self.run(&candidate.1)?);
                    spent += if matches!(found, Some((Fault::Hang, _))) { HANG_COST } else { 1 };
                    known.insert(candidate.1.clone(), found);
                }
                let Some(found) = known.get(&candidate.1) else { continue };
                let fails = found.as_ref() == Some(symptom);
                count(counts, &candidate.0, fails);
                if fails {
                    smallest = candidate;
                    continue 'smaller;
                }
            }
            return Ok(smallest);
        }
    }
}

fn productions(tree: &Tree) -> FxHashSet<usize> {
    tree.subtrees().iter().map(|it| it.production).collect()
}

fn count(counts: &mut [[u32; 2]], tree: &Tree, fails: bool) {
    productions(tree).into_iter().for_each(|it| counts[it][usize::from(fails)] += 1);
}

fn forms(tree: &Tree) -> Vec<String> {
    tree.words().iter().filter_map(|it| it.form.clone()).collect()
}

impl Sentences<'_> {
    /// Runs every sentence, in parallel; then shrinks the failures.
    pub fn run(&self, programs: &Programs, listener: Listener) -> Result<Runs, Error> {
        let done = AtomicUsize::new(1);
        let run = |sentence: &crate::Sentence| {
            let runs = programs.run(&sentence.text)?;
            listener(Progress::Running(done.fetch_add(1, Ordering::Relaxed), self.all.len()));
            Ok((runs[0].succeeded(), programs.symptom(&runs)))
        };
        let results: Vec<_> =
            self.all.par_iter().with_max_len(1).map(run).collect::<Result<_, Error>>()?;
        // For each production, in how many passing and failing sentences it is.
        let mut counts = vec![[0u32; 2]; self.bnf.items.len()];
        let mut known = FxHashMap::default();
        for (sentence, (_, symptom)) in self.all.iter().zip(&results) {
            count(&mut counts, &sentence.tree, symptom.is_some());
            known.insert(sentence.text.clone(), symptom.clone());
        }

        let (mut failures, mut shrunk) = (Vec::<(&Symptom, Failure)>::new(), 0);
        let failing = results.iter().enumerate().filter_map(|(at, it)| Some((at, it.1.as_ref()?)));
        let (failing, shrinker) = (failing.collect_vec(), Shrinker::new(self)?);
        for (done, &(index, symptom)) in failing.iter().enumerate() {
            listener(Progress::Shrinking(done, failing.len()));
            let sentence = &self.all[index];
            let (own, own_forms) = (productions(&sentence.tree), forms(&sentence.tree));
            let explains = |(other, Failure { marks, .. }): &(&Symptom, Failure)| {
                *other == symptom
                    && marks.0.iter().all(|it| own.contains(it))
                    && marks.1.iter().all(|it| own_forms.contains(it))
            };
            let mut place = failures.iter().position(explains);
            let mut counts = Cow::Borrowed(&counts[..]);
            let mut smallest = (sentence.tree.clone(), sentence.text.clone());
            if place.is_none() && shrunk < MAX_SHRUNK {
                shrunk += if symptom.0 == Fault::Hang { MAX_SHRUNK / 4 } else { 1 };
                // Shrinking must not slip from this fault to one that is known already.
                let marks = failures.iter().map(|it| &it.1.marks).filter(|it| it.1.is_empty());
                let others = marks.filter_map(|it| it.0.first().copied());
                // Another count of one repetition is rarely another fault.
                let is_count = |it: usize| matches!(self.bnf.origins[it].role, Role::Count(_));
                let others = others.filter(|&it| !own.contains(&it) && !is_count(it)).collect();
                smallest = programs.shrink(
                    &shrinker,
                    smallest,
                    (symptom, &others),
                    &mut known,
                    counts.to_mut(),
                )?;
                place = failures.iter().position(|it| it.1.text == smallest.1);
            } else if place.is_none() {
                // Past the limit, one failure of each symptom stands for all the rest.
                let is_rest = |it: &(&Symptom, Failure)| {
                    it.0 == symptom && it.1.text == self.all[it.1.sentences[0]].text
                };
                place = failures.iter().rposition(is_rest);
            }
            if place.is_none() {
                let runs = programs.run(&smallest.1)?;
                failures.push((symptom, self.failure(symptom.0, smallest, runs, &counts)));
            }
            let place = place.unwrap_or(failures.len() - 1);
            failures[place].1.sentences.push(index);
        }
        let accepted = results.iter().filter(|it| it.0).count();
        let first = self.all.first().filter(|_| accepted == 0 && failing.is_empty());
        let first = first.map(|it| programs.run(&it.text)).transpose()?;
        let complaint =
            first.map(|mut runs| runs.remove(0)).filter(|it| !it.errors.trim().is_empty());
        Ok(Runs {
            accepted,
            failed: failing.len(),
            failures: failures.into_iter().map(|it| it.1).collect(),
            complaint: complaint
                .map(|it| (it, self.language.syntax.rules[self.language.start].span)),
        })
    }

    /// Blames the productions whose sentences fail most often, and those with a token whose form
    /// could not be made plain.
    fn failure(
        &self,
        fault: Fault,
        (tree, text): (Tree, String),
        runs: Vec<Finished>,
        counts: &[[u32; 2]],
    ) -> Failure {
        let share = |production: usize| {
            let [passed, failed] = counts[production].map(f64::from);
            failed / (passed + failed).max(1.0)
        };
        let steps = tree.subtrees();
        let worst = steps.iter().map(|it| share(it.production)).fold(0.0, f64::max);
        let has_form = |it: &&&Tree| {
            it.parts.iter().any(|it| matches!(it, Part::Word(word) if word.form.is_some()))
        };
        let all = steps.iter().rev().map(|it| it.production).unique();
        let ranked = all.sorted_by(|&a, &b| {
            share(b).total_cmp(&share(a)).then(counts[b][1].cmp(&counts[a][1]))
        });
        let ranked = ranked.collect_vec();
        let suspects = ranked
            .iter()
            .copied()
            .filter(|&it| share(it) == worst || worst < 1.0 && 2.0 * share(it) > worst);
        let with_forms = steps.iter().filter(has_form).map(|it| it.production);
        let blamed = with_forms.chain(suspects.clone()).map(|it| &self.bnf.origins[it]);
        let blamed = blamed.unique_by(|it| (it.rule, it.alternative)).take(MAX_BLAMED).map(|it| {
            let rule = &self.language.syntax.rules[it.rule];
            let is_count = matches!(it.role, Role::Count(_) | Role::Again);
            let span = if is_count { rule.alternatives[it.alternative].span } else { it.span };
            (format!("{}.{}", rule.name, it.alternative + 1), span)
        });
        let blamed = blamed.collect();
        let marks = (if worst == 1.0 { suspects.take(1).collect() } else { ranked }, forms(&tree));
        Failure { fault, text, runs, blamed, sentences: Vec::new(), marks }
    }
}
