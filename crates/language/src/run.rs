//! Feeds sentences to programs, and explains the failures.

use std::borrow::Cow;
use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use itertools::Itertools;
use process::{Command, Finished};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use crate::lower::Role;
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
/// How a shell says that its child met SIGILL, SIGABRT, SIGBUS, SIGFPE or SIGSEGV.
const CRASH_CODES: [i32; 5] = [132, 134, 135, 136, 139];

/// The programs under test.
#[derive(Clone, Debug)]
pub struct Programs {
    /// Gets each sentence as the file `{}`, or else on its standard input.
    pub program: Command,
    /// Has to end in the same way, with the same output.
    pub reference: Option<Command>,
    /// Whether a refusal is a failure.
    pub expect_accept: bool,
    /// The time for each run.
    pub time: Duration,
    /// The name of the file `{}`.
    pub file_name: String,
}

/// A way to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A signal ended a program.
    Crash,
    /// A program ran out of time, or wrote without end.
    Hang,
    /// The two differ in status or output.
    Disagreement,
    /// The program did not exit with 0.
    Refusal,
}

impl Fault {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        match self {
            Fault::Crash => "crash",
            Fault::Hang => "hang",
            Fault::Disagreement => "disagreement",
            Fault::Refusal => "refusal",
        }
    }
}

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
}

impl Programs {
    fn execute(&self, command: &Command, text: &str) -> Result<Finished, Error> {
        let cannot = |error| Error::Usage(format!("cannot write a temporary file: {error}"));
        let folder = process::Scratch::new().map_err(cannot)?;
        let is_placeholder = |word: &OsString| word.to_string_lossy().contains("{}");
        let argument = |(word, anchored): (&OsString, &OsString)| match is_placeholder(word) {
            true => word.to_string_lossy().replace("{}", &self.file_name).into(),
            false => anchored.clone(),
        };
        let anchored = suite::anchored(command);
        let words = command.arguments().iter().zip(anchored.arguments());
        let mut ready = Command::new(command.program()).args(words.map(argument));
        if command.arguments().iter().any(is_placeholder) {
            std::fs::write(folder.path().join(&self.file_name), text).map_err(cannot)?;
        } else {
            ready = ready.input(text);
        }
        suite::run_limited(ready.in_folder(folder.path()), self.time)
            .map_err(|error| Error::Usage(error.to_string()))
    }

    fn run(&self, text: &str) -> Result<Vec<Finished>, Error> {
        [&self.program]
            .into_iter()
            .chain(&self.reference)
            .map(|it| self.execute(it, text))
            .collect()
    }

    fn fault(&self, runs: &[Finished]) -> Option<Fault> {
        let own = |run: &Finished| match run.status.filter(|_| !run.truncated).map(|it| it.code()) {
            None => Some(Fault::Hang),
            Some(code) => code.is_none_or(|it| CRASH_CODES.contains(&it)).then_some(Fault::Crash),
        };
        let agree = runs.iter().map(|run| (run.status, &run.output)).all_equal();
        let is_refused = self.expect_accept && !runs[0].succeeded();
        (runs.iter().find_map(own))
            .or((!agree).then_some(Fault::Disagreement))
            .or(is_refused.then_some(Fault::Refusal))
    }

    /// What has to stay the same while a failure is shrunk, unless the runs are no failure.
    fn symptom(&self, runs: &[Finished]) -> Option<Symptom> {
        Some((self.fault(runs)?, runs.iter().map(Finished::ending).collect()))
    }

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

type Symptom = (Fault, Vec<String>);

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
        Ok(Runs {
            accepted: results.iter().filter(|it| it.0).count(),
            failed: failing.len(),
            failures: failures.into_iter().map(|it| it.1).collect(),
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
