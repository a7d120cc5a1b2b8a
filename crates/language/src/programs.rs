//! The programs under test: running them on one text, and what counts as a failure.

use std::ffi::OsString;
use std::time::Duration;

use itertools::Itertools;
use process::{Command, Finished};

use crate::Error;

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

/// A fault, and how each program ended.
pub type Symptom = (Fault, Vec<String>);

impl Programs {
    fn execute(&self, command: &Command, text: &str) -> Result<Finished, Error> {
        let cannot = |error| Error::Usage(format!("cannot write a temporary file: {error}"));
        let folder = process::Scratch::new().map_err(cannot)?;
        let is_placeholder = |word: &OsString| word.to_string_lossy().contains("{}");
        let argument = |(word, anchored): (&OsString, &OsString)| match is_placeholder(word) {
            true => word.to_string_lossy().replace("{}", &self.file_name).into(),
            false => anchored.clone(),
        };
        let anchored = command.anchored();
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

    pub(crate) fn run(&self, text: &str) -> Result<Vec<Finished>, Error> {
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
        let agree = runs.iter().map(|run| (run.status, run.output_bytes())).all_equal();
        let is_refused = self.expect_accept && !runs[0].succeeded();
        (runs.iter().find_map(own))
            .or((!agree).then_some(Fault::Disagreement))
            .or(is_refused.then_some(Fault::Refusal))
    }

    /// What has to stay the same while a failure is shrunk, unless the runs are no failure.
    pub(crate) fn symptom(&self, runs: &[Finished]) -> Option<Symptom> {
        Some((self.fault(runs)?, runs.iter().map(Finished::ending).collect()))
    }
}
