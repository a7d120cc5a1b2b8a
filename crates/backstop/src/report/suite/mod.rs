//! The results of `suite run`, each option set apart.

mod page;
mod text;

use super::{Formats, Results, Run, junit, total};
use crate::Status;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use suite::Verdict;

#[derive(Serialize, Deserialize)]
pub struct Suite {
    run: Run,
    complete: bool,
    option_sets: Vec<Totals>,
    tests: Vec<Test>,
    /// Only an interrupt leaves any.
    not_run: Vec<NotRun>,
}

/// What is known of an option set before its tests are counted.
#[derive(Serialize, Deserialize)]
pub struct OptionSet {
    pub options: String,
    /// How many results come from an earlier run.
    pub resumed: u64,
    pub compile_only: bool,
    pub sizes_checked: bool,
}

#[derive(Serialize, Deserialize)]
struct Totals {
    #[serde(flatten)]
    set: OptionSet,
    tests: usize,
    pass: usize,
    fail: usize,
    timeout: usize,
    compile_error: usize,
    not_run: usize,
    expected_failures: usize,
    unexpected_passes: usize,
    warned: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub result: Verdict,
    pub options: String,
    pub expected_failure: bool,
    pub warned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// This and `output` differ from run to run, and only a shard's JSON has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The text of the log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct NotRun {
    pub name: String,
    pub options: String,
}

impl Test {
    fn is_error(&self) -> bool {
        self.result != Verdict::Pass && !self.expected_failure
    }
}

impl Suite {
    /// Counts the tests, and orders them by their option sets and then by their names.
    pub fn new(
        run: Run,
        sets: Vec<OptionSet>,
        mut tests: Vec<Test>,
        mut not_run: Vec<NotRun>,
    ) -> Suite {
        let place = |options: &str| sets.iter().position(|set| set.options == options);
        tests.sort_by_cached_key(|test| (place(&test.options), test.name.clone()));
        not_run.sort_by_cached_key(|test| (place(&test.options), test.name.clone()));
        let by_options = tests.iter().into_group_map_by(|test| &test.options);
        let waiting = not_run.iter().counts_by(|test| &test.options);
        let totals = |set: OptionSet| {
            let own = by_options.get(&set.options).map_or(&[][..], Vec::as_slice);
            let tally =
                |is_counted: &dyn Fn(&Test) -> bool| own.iter().filter(|it| is_counted(it)).count();
            let with = |verdict| tally(&|test| test.result == verdict);
            let not_run = waiting.get(&set.options).copied().unwrap_or(0);
            Totals {
                set,
                tests: own.len() + not_run,
                pass: with(Verdict::Pass),
                fail: with(Verdict::Fail),
                timeout: with(Verdict::Timeout),
                compile_error: with(Verdict::CompileError),
                not_run,
                expected_failures: tally(&|it| it.result != Verdict::Pass && it.expected_failure),
                unexpected_passes: tally(&|it| it.result == Verdict::Pass && it.expected_failure),
                warned: tally(&|test| test.warned),
            }
        };
        let option_sets = sets.into_iter().map(totals).collect();
        Suite { run, complete: not_run.is_empty(), option_sets, tests, not_run }
    }
}

/// What an option set is called.
fn title(options: &str) -> &str {
    if options.is_empty() { "no options" } else { options }
}

impl Formats for Suite {
    fn html(&self) -> String {
        page::page(self)
    }

    fn junit(&self) -> Option<String> {
        let done = self.tests.iter().map(|test| junit::Case {
            name: test.name.clone(),
            class: title(&test.options).to_owned(),
            time: test
                .seconds
                .and_then(|seconds| Duration::try_from_secs_f64(seconds.min(1e9)).ok()),
            place: None,
            fault: (test.result != Verdict::Pass).then(|| junit::Fault {
                is_excused: test.expected_failure,
                kind: test.result.name().to_owned(),
                message: test.reason.clone().unwrap_or_default(),
                details: test.output.clone().unwrap_or_default(),
            }),
        });
        let waiting = self.not_run.iter().map(|test| junit::Case {
            name: test.name.clone(),
            class: title(&test.options).to_owned(),
            fault: Some(junit::Fault {
                is_excused: true,
                kind: "not-run".to_owned(),
                message: "the run was interrupted".to_owned(),
                details: String::new(),
            }),
            ..junit::Case::default()
        });
        let mut cases = done.chain(waiting).into_group_map_by(|case| case.class.clone());
        let titles = self.option_sets.iter().map(|totals| title(&totals.set.options));
        let groups =
            titles.map(|title| (title.to_owned(), cases.remove(title).unwrap_or_default()));
        Some(junit::report("backstop suite", groups))
    }
}

impl Results for Suite {
    fn status(&self) -> Status {
        match self.tests.iter().any(Test::is_error) {
            true => Status::Errors,
            false if self.not_run.is_empty() => Status::Well,
            false => Status::Undecided,
        }
    }

    fn text(&self) -> String {
        text::report(self)
    }

    fn json(&mut self) -> String {
        if self.run.shard.is_none() {
            self.tests.iter_mut().for_each(|test| (test.seconds, test.output) = (None, None));
        }
        crate::json::text(self)
    }

    fn join(shards: Vec<Suite>) -> Result<Suite, String> {
        let names =
            |shard: &Suite| shard.option_sets.iter().map(|it| it.set.options.clone()).collect_vec();
        if !shards.iter().map(names).all_equal() {
            return Err("their option sets differ".into());
        }
        let set = |(index, Totals { set, .. }): (usize, &Totals)| {
            let all = || shards.iter().map(move |shard| &shard.option_sets[index].set);
            OptionSet {
                options: set.options.clone(),
                resumed: total(all().map(|set| set.resumed)),
                compile_only: set.compile_only,
                sizes_checked: all().all(|set| set.sizes_checked),
            }
        };
        let sets = shards[0].option_sets.iter().enumerate().map(set).collect();
        let run = Run { shard: None, ..shards[0].run.clone() };
        let (tests, not_run): (Vec<_>, Vec<_>) =
            shards.into_iter().map(|it| (it.tests, it.not_run)).unzip();
        Ok(Suite::new(
            run,
            sets,
            tests.into_iter().flatten().collect(),
            not_run.into_iter().flatten().collect(),
        ))
    }
}
