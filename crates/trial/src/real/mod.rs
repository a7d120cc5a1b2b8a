//! Running the tests for real: assembled, linked with a driver in C, and run on the processor or on
//! an outside emulator.
//!
//! The derivations are those that our own emulator runs. Their values are drawn again, so that every
//! address lies in memory that the driver has, and their registers are the code generator's.

mod bench;
mod blame;
mod wanted;
mod wrap;

pub use bench::Tools;
pub use blame::RealRuns;

use crate::derivation::is_alone;
use crate::values::{Reach, Values};
use crate::{Report, Tests, plan::Test};
use bench::{ARENA, ARGUMENTS, Bench, Ending, Job};
use blame::{Failure, Outcome, Run};
use codegen::{Convention, Frame, Problem, Template};
use grammar::HOLE;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spec::Purpose;
use std::io;

use wanted::Wanted;
use wrap::Wrapper;

/// How many times each production is run alone. A statement is run once.
const RUNS_ALONE: usize = 16;
/// How many draws a run gets to find values in.
const DRAWS: usize = 4;
/// How many runs go into one executable.
const BATCH: usize = 2000;
/// The size of the object that the large frame holds, if frames may be that large.
const LARGE_OBJECT: u64 = 1 << 26;
/// How much of the stack the driver may use.
const DRIVER_STACK: u64 = 1 << 16;

struct Runner<'a> {
    tests: &'a Tests<'a>,
    wrapper: Wrapper<'a>,
    bench: Bench<'a>,
    reach: Reach,
}

impl Tests<'_> {
    /// Runs the tests as procedures under `convention`, and adds what they show to `report`.
    ///
    /// The convention may be another specification's, for the same machine. `done` is called once
    /// for each derivation. An error is a tool's, not a test's.
    pub fn run_for_real(
        &self,
        convention: &Convention,
        tools: &Tools,
        report: &mut Report,
        done: &(dyn Fn() + Sync),
    ) -> io::Result<()> {
        let (spec, all) = (self.productions.spec, &self.productions.all);
        let templates =
            all.iter().map(|each| Template::new(spec, &spec.rules[each.rule], &each.instance));
        let templates = &templates.collect_vec();
        let bench = Bench::new(tools, &spec.machine)?;
        let most = u64::try_from(convention.spec.frame_offsets.high / 2).unwrap_or(0);
        let object = most.min(LARGE_OBJECT);
        let [small, large] =
            [&[][..], &[(object, 16)]].map(|objects| Frame::new(convention, ARGUMENTS, objects));
        let pushed = u64::from(convention.abi.pushed(spec.layout()));
        let frame = bench.stack - pushed - large.size(0, true);
        // Tests touch the large frame's object or, if frames cannot be large, what lies below them.
        let memory = match object > 4 * DRIVER_STACK {
            true => frame + large.objects[0] + 16..bench.stack - DRIVER_STACK,
            false => ARENA.start + 16..frame - DRIVER_STACK,
        };
        let reach = Reach { memory, frame };
        let wrapper =
            Wrapper { productions: &self.productions, templates, convention, small, large };
        let runner = Runner { tests: self, wrapper, bench, reach };

        let is_own = std::ptr::eq(convention.spec, spec);
        let mut runs = runner.probe(is_own)?;
        if runs.iter().any(|run| matches!(run.outcome, Outcome::Failed(_))) {
            self.report_real(&runs, report);
            return Ok(());
        }
        // Every share tries the convention, and the first one counts those runs.
        runs.retain(|_| self.options.shard.0 == 0);

        let (alone, statements): (Vec<_>, Vec<_>) =
            self.selected.iter().partition(|&&index| index < self.alone);
        let beyond_emulator = self.beyond_emulator();
        let alone =
            alone.into_iter().map(|&index| &self.derivations[index]).chain(&beyond_emulator);
        let alone = alone
            .filter(|derivation| spec.rules[all[derivation[0]].rule].purpose != Purpose::Linkage);
        runs.extend(runner.run("alone", &alone.collect_vec(), RUNS_ALONE, done)?);
        // A rule that fails alone would only fail again in every statement that has it.
        let failed = runs.iter().filter(|run| matches!(run.outcome, Outcome::Failed(_)));
        let failed: FxHashSet<_> = failed.map(|run| run.rules[0]).collect();
        let statements = statements.into_iter().map(|&index| &self.derivations[index]);
        let (spoilt, statements): (Vec<_>, Vec<_>) = statements.partition(|derivation| {
            derivation.iter().any(|&step| failed.contains(&all[step].rule))
        });
        runs.extend(spoilt.iter().map(|derivation| runner.unrun(derivation, Outcome::GivenUp)));
        runs.extend(runner.run("statements", &statements, 1, done)?);
        self.report_real(&runs, report);
        Ok(())
    }

    /// A derivation for each production whose code only the real machine can run, as if it loops.
    fn beyond_emulator(&self) -> Vec<Vec<usize>> {
        let all = self.productions.all.iter().enumerate().filter(|(index, production)| {
            let is_judged = self.productions.spec.rules[production.rule].is_judged();
            is_judged && production.unsupported.is_some() && self.is_wanted(*index)
        });
        let (share, shares) = self.options.shard;
        all.map(|(index, _)| self.productions.with_holes(index))
            .skip(share)
            .step_by(shares)
            .collect()
    }
}

impl Runner<'_> {
    fn unrun(&self, derivation: &[usize], outcome: Outcome) -> Run {
        Run { rules: self.tests.productions.rules(derivation), outcome }
    }

    /// Tries the convention alone, since a fault in it would be laid to every other rule. Its runs
    /// count for the specification's rules if it `is_own`.
    fn probe(&self, is_own: bool) -> io::Result<Vec<Run>> {
        let (jobs, wanted): (Vec<_>, Vec<_>) =
            self.wrapper.probes().map_err(io::Error::other)?.into_iter().unzip();
        let endings = self.bench.run("convention", &jobs.iter().collect_vec())?;
        let rules = self.tests.productions.spec.rules.iter();
        // The `abi` comes first, and so takes the blame.
        let rules: SmallVec<_> = rules.positions(|rule| rule.purpose != Purpose::Covers).collect();
        let mut runs = Vec::new();
        for ((job, wanted), ending) in jobs.into_iter().zip(wanted).zip(endings) {
            match judge(ending, job, wanted, || "a procedure that only calls".into()) {
                outcome if is_own => runs.push(Run { rules: rules.clone(), outcome }),
                Outcome::Failed(failure) => {
                    let message =
                        format!("a call goes wrong with the built-in `abi`: {}", failure.what);
                    return Err(io::Error::other(message));
                }
                _ => {}
            }
        }
        Ok(runs)
    }

    /// Runs each derivation `times` times. The executables' names start with `name`.
    fn run(
        &self,
        name: &str,
        derivations: &[&Vec<usize>],
        times: usize,
        done: &(dyn Fn() + Sync),
    ) -> io::Result<Vec<Run>> {
        let batch = |(number, batch): (usize, &[&Vec<usize>])| {
            let turns = batch
                .iter()
                .flat_map(|&derivation| (0..times).map(move |turn| (&derivation[..], turn)));
            let runs = self.batch(&format!("{name}{number}"), &turns.collect_vec());
            batch.iter().for_each(|_| done());
            runs
        };
        let batches = derivations.par_chunks(BATCH / times).enumerate().with_max_len(1).map(batch);
        Ok(batches.collect::<io::Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn batch(&self, name: &str, turns: &[(&[usize], usize)]) -> io::Result<Vec<Run>> {
        if self.tests.options.is_late() {
            return Ok(turns
                .iter()
                .map(|(derivation, _)| self.unrun(derivation, Outcome::Late))
                .collect());
        }
        let all = &self.tests.productions.all;
        let prepare = |(place, &(derivation, turn)): (usize, &(&[usize], usize))| {
            let test = self.draw(derivation, turn)?;
            let group = is_alone(derivation).then_some(all[derivation[0]].rule);
            let wrapped = self.wrapper.wrap(&test, &format!(".L{place}_"))?;
            Some((wrapped.map(|(job, wanted)| (Job { group, ..job }, wanted)), test))
        };
        let prepared = turns.iter().enumerate().map(prepare).collect_vec();
        let jobs = prepared.iter().flatten().flat_map(|(wrapped, _)| wrapped).map(|(job, _)| job);
        let mut endings = self.bench.run(name, &jobs.collect_vec())?.into_iter();
        let mut outcome = |derivation: &[usize], prepared: Option<(Result<_, Problem>, Test)>| {
            let Some((wrapped, test)) = prepared else { return Outcome::Unplaced };
            let (ending, (job, wanted)) = match wrapped {
                Ok(wrapped) => (endings.next().unwrap_or(Ending::GivenUp), wrapped),
                Err(problem) => (Ending::Refused(problem.to_string()), Default::default()),
            };
            // Code that names an outside symbol cannot be blamed for its not being here.
            if matches!(ending, Ending::Refused(_)) && all[derivation[0]].unsupported.is_some() {
                return Outcome::Unplaced;
            }
            judge(ending, job, wanted, || self.tests.productions.describe(&test))
        };
        let each =
            |(&(derivation, _), prepared)| self.unrun(derivation, outcome(derivation, prepared));
        Ok(turns.iter().zip(prepared).map(each).collect())
    }

    /// Values for `derivation` with which it touches only the driver's memory.
    fn draw(&self, derivation: &[usize], turn: usize) -> Option<Test> {
        let (productions, seed) = (&self.tests.productions, self.tests.options.seed);
        let draw = |attempt: usize| {
            let seed = productions.seed_for(seed, derivation, turn * DRAWS + attempt);
            let edge = (attempt == 0 && turn % 2 == 1).then_some(turn / 2);
            productions.draw_with(
                derivation,
                seed,
                edge,
                Values::within(seed, &self.reach, attempt > 0),
            )
        };
        let solve = || productions.solve_within(derivation, seed, Some(&self.reach)).ok().flatten();
        (0..DRAWS)
            .find_map(draw)
            .or_else(|| if derivation.contains(&HOLE) { None } else { solve() })
    }
}

/// What a job's ending means. `about` describes its test.
fn judge(ending: Ending, job: Job, wanted: Wanted, about: impl Fn() -> String) -> Outcome {
    let what = match ending {
        Ending::GivenUp => return Outcome::GivenUp,
        Ending::Refused(said) => format!("it does not build: {said}"),
        Ending::Crashed(how) => format!("it crashes, and {how}"),
        Ending::Hung => "it hangs".into(),
        Ending::Returned { is_linked: false, .. } => {
            "it loses a result or a preserved register, or calls with the stack misaligned".into()
        }
        Ending::Returned { words, .. } => match wanted.judge(&words) {
            Some(what) => what,
            None => return Outcome::Passed,
        },
    };
    Outcome::Failed(Box::new(Failure { what, about: about(), job }))
}
