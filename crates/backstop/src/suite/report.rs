//! From a run's records to its report.

use super::Run;
use super::setup::OptionSet;
use crate::report::suite::{self as report, NotRun, Suite};
use crate::report::{self as reports, digest};
use itertools::{Either, Itertools};
use source::Sources;
use suite::{ExpectedFailures, Journal, Record, Test};

/// The results under one option set.
pub struct Section<'a> {
    pub set: &'a OptionSet,
    /// Only an interrupt leaves a test without a record.
    pub results: Vec<(&'a Test, Option<Record>)>,
    /// How many records come from an earlier run.
    pub resumed: usize,
    pub sizes_checked: bool,
}

impl<'a> Section<'a> {
    pub fn waiting(&self) -> Vec<&'a Test> {
        self.results.iter().filter(|(_, record)| record.is_none()).map(|(test, _)| *test).collect()
    }
}

/// What was run on what. `all` are the suite's tests, and `sources` has its configuration.
pub fn header(options: &Run, all: &[Test], sources: &Sources) -> reports::Run {
    let tests = all.iter().map(|test| format!("{} {}", test.name, test.fingerprint));
    let digest = digest(tests.chain(sources.texts().map(str::to_owned)));
    let list = |items: Vec<String>| (!items.is_empty()).then(|| items.join(", "));
    let seconds = |time: Option<std::time::Duration>| time.map(|time| time.as_secs_f64());
    reports::Run::new("suite run", &options.folder, digest, options.shard)
        .option("cc", options.cc.as_ref())
        .option("run", options.run.as_ref())
        .option("options", list(options.options.iter().map(|set| set.0.join(" ")).collect()))
        .option("filter", list(options.filter.iter().map(ToString::to_string).collect()))
        .option("time", seconds(options.time))
        .option("compile-time", seconds(options.compile_time))
        .option("compile-only", options.compile_only.then_some(""))
        .option("failed", options.failed.then_some(""))
}

/// The logs are read only if `wants_logs`.
pub fn results(
    run: reports::Run,
    sections: &[Section],
    (journal, wants_logs): (&Journal, bool),
    expected: &ExpectedFailures,
) -> Suite {
    let set = |section: &Section| report::OptionSet {
        options: section.set.name.clone(),
        resumed: section.resumed as u64,
        compile_only: section.set.toolchain.compile_only,
        sizes_checked: section.sizes_checked,
    };
    let entry = |(set, (test, record)): (&OptionSet, &(&Test, Option<Record>))| {
        let (name, options) = (test.name.clone(), set.name.clone());
        let Some(record) = record else { return Either::Right(NotRun { name, options }) };
        let log = record.has_log().then(|| journal.log(record));
        Either::Left(report::Test {
            name,
            result: record.verdict,
            options,
            expected_failure: expected.has(record),
            warned: record.warned,
            reason: record.reason.clone(),
            command: record.reason.as_ref().map(|_| set.toolchain.command_line(test)),
            seconds: Some(record.seconds),
            output: log
                .as_ref()
                .filter(|_| wants_logs)
                .and_then(|it| std::fs::read_to_string(it).ok()),
            log: log.map(|path| path.display().to_string()),
        })
    };
    let all =
        sections.iter().flat_map(|section| section.results.iter().map(|it| (section.set, it)));
    let (tests, not_run) = all.partition_map(entry);
    Suite::new(run, sections.iter().map(set).collect(), tests, not_run)
}
