//! `backstop suite run`: choose the tests, run those without a result, and report.

use super::Run;
use super::report::{self, Section};
use super::setup::{OptionSet, check_sizes, option_sets};
use crate::arguments::Common;
use crate::output::{tell, warn};
use crate::report::Files;
use crate::{Refusal, Status, destination, load, progress};
use itertools::Itertools;
use rayon::prelude::*;
use source::Sources;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use suite::{Error, ExpectedFailures, Journal, Record, Test, Verdict};

pub fn run(sources: &mut Sources, common: &Common, options: &Run) -> Result<Status, Refusal> {
    options.folder.metadata().map_err(|error| load::unreadable(&options.folder, error))?;
    let all = suite::find_tests(sources, &options.folder)?;
    let (sets, sizes) = option_sets(sources, options)?;
    let tests = select(&all, options)?;
    let open = |path: &PathBuf| sources.read(path).map_err(|error| load::unreadable(path, error));
    let list = options.expected_failures.as_ref().map(open).transpose()?;
    let (expected, warnings) =
        list.map(|file| ExpectedFailures::read(sources, file, &all)).unwrap_or_default();
    warn(&warnings, sources);
    let folder = options.results.clone().unwrap_or(options.folder.join(suite::PRIVATE_FOLDER));
    let journal = Journal::open(&folder).map_err(|error| {
        Refusal::Usage(format!("{error}\n`--results FOLDER` keeps them elsewhere."))
    })?;
    let files = Files { html: options.html.clone(), junit: options.junit.clone(), sarif: None };
    destination::check(common, files.paths(), sources)?;
    for path in files.paths().chain(common.output.as_deref()) {
        destination::spare(path, inputs(&all).chain([journal.path()]))?;
    }
    let sections = sets.iter().map(|set| plan(set, &tests, &journal, options));
    let mut sections: Vec<Section> = sections.try_collect()?;

    let _patience = process::Patience::begin();
    let check = |section: &mut Section| {
        section.sizes_checked = check_sizes(section.set, &sizes, &all[0].folder)?;
        Ok(())
    };
    let checks: Vec<Result<(), Error>> = sections.par_iter_mut().map(check).collect();
    let batch = if options.batch { options.batch_size } else { 1 };
    // Even a run that is stopped at once must not leave the run before it to be resumed.
    let restart = |section: &Section| journal.restart(&section.waiting(), &section.set.name);
    let ran = match checks.into_iter().collect::<Result<(), _>>() {
        Ok(()) | Err(Error::Interrupted) => sections
            .iter()
            .try_for_each(restart)
            .and_then(|()| execute(&mut sections, &journal, batch)),
        refusal => refusal,
    };
    match ran {
        Err(Error::Interrupted) => {
            tell("interrupted: the same command with `--resume` goes on from here")
        }
        ran => ran?,
    }

    let run = report::header(options, &all, sources);
    let wants_logs = run.shard.is_some() || files.paths().next().is_some();
    files.write(common, report::results(run, &sections, (&journal, wants_logs), &expected))
}

/// The files of `tests`, and the headers beside them.
fn inputs(tests: &[Test]) -> impl Iterator<Item = PathBuf> {
    let own = tests.iter().flat_map(|test| test.files.iter().map(|file| test.folder.join(file)));
    let beside =
        tests.iter().map(|test| &test.folder).unique().flat_map(std::fs::read_dir).flatten();
    let beside = beside.flatten().map(|entry| entry.path());
    own.chain(beside.filter(|path| path.extension().is_some_and(|extension| extension == "h")))
}

fn select<'a>(all: &'a [Test], options: &Run) -> Result<Vec<&'a Test>, Refusal> {
    let matches = |test: &&Test| {
        options.filter.is_empty() || options.filter.iter().any(|filter| filter.is_match(&test.name))
    };
    let tests = all.iter().filter(matches).collect_vec();
    if tests.is_empty() {
        return Err(Refusal::Usage(match all.first() {
            Some(test) => {
                format!("no test matches the filter; they have names like `{}`", test.name)
            }
            None => format!("`{}` has no C files", options.folder.display()),
        }));
    }
    Ok(tests.into_iter().skip(options.shard.0).step_by(options.shard.1).collect())
}

/// The tests that are to be reported under `set`, with the results that need not be found again.
fn plan<'a>(
    set: &'a OptionSet,
    tests: &[&'a Test],
    journal: &Journal,
    options: &Run,
) -> Result<Section<'a>, Refusal> {
    if options.failed && !journal.knows(&set.name) {
        let message =
            format!("`--failed` needs an earlier run with the same options (`{}`)", set.name);
        return Err(Refusal::Usage(message));
    }
    // A test that an interrupted run never came to has not passed either.
    let has_failed =
        |test: &Test| journal.last(test, &set.name).is_none_or(|it| it.verdict != Verdict::Pass);
    let toolchain = set.toolchain.fingerprint();
    let kept =
        |test| journal.standing(test, &set.name, toolchain).filter(|_| options.resume).cloned();
    let chosen = tests.iter().filter(|test| !options.failed || has_failed(test));
    let results = chosen.map(|&test| (test, kept(test))).collect_vec();
    let resumed = results.iter().filter(|(_, record)| record.is_some()).count();
    Ok(Section { set, results, resumed, sizes_checked: false })
}

/// Fills in the missing results, as far as it comes.
fn execute(sections: &mut [Section], journal: &Journal, batch: usize) -> Result<(), Error> {
    let total = sections.iter().map(|section| section.waiting().len()).sum();
    progress::with_bar_or_log("testing", "tests", total, |step| {
        sections.par_iter_mut().try_for_each(|section| {
            let OptionSet { name, toolchain } = section.set;
            let (fingerprint, records) =
                (toolchain.fingerprint(), Mutex::new(HashMap::<_, Record>::new()));
            let ran = suite::run(toolchain, &section.waiting(), batch, &|test, outcome| {
                let record = journal
                    .add(test, name, fingerprint, outcome, || toolchain.command_line(test))?;
                records
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(test.name.clone(), record);
                step();
                Ok(())
            });
            let mut records = records.into_inner().unwrap_or_else(PoisonError::into_inner);
            for (test, record) in &mut section.results {
                *record = records.remove(&test.name).or(record.take());
            }
            ran
        })
    })
}
