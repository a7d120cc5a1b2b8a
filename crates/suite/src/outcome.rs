//! How a test came out, why, and the log that tells of it.

use crate::MAX_OUTPUT;
use process::Finished;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

/// A log keeps this many bytes of a stream's start, and as many of its end.
const LOGGED: usize = 16 << 10;

/// Some of testgen2's own tests print the second.
const FAILURE_MARKS: [&str; 2] = ["@NG@", "@NO@"];

/// How a test came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It compiled, exited with 0, and printed the right marks.
    Pass,
    /// It compiled and ran, but not rightly.
    Fail,
    /// The compiler or the program ran out of time.
    Timeout,
    /// The compiler made no program of it.
    CompileError,
}

impl Verdict {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "pass",
            Verdict::Fail => "fail",
            Verdict::Timeout => "timeout",
            Verdict::CompileError => "compile-error",
        }
    }
}

/// One of a test's two processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// The compiler.
    Compiler,
    /// The compiled program, or the simulator that runs it.
    Program,
}

/// Why a test is no pass. It is shown as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It printed more than [`MAX_OUTPUT`].
    Flood(Actor),
    /// It outlasted this limit.
    Timeout(Actor, Duration),
    /// It did not exit with 0, but as [`Finished::ending`] says.
    Ending(Actor, String),
    /// The compiler succeeded, and wrote nothing.
    NoProgram,
    /// The system would not start the program, with this message.
    NoStart(String),
    /// The program ended well, but printed this mark of a failed check.
    FailureMark(&'static str),
    /// The program ended well, but with the wrong number of passed checks.
    Miscount {
        /// The mark of a passed check.
        mark: String,
        /// How often it was printed.
        printed: usize,
        /// As [`Test::expected`](crate::Test::expected).
        expected: Option<usize>,
    },
}

/// What became of a test.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Why it is no pass.
    pub cause: Option<Cause>,
    /// Whether the compiler succeeded, but had something to say.
    pub warned: bool,
    /// What the compiler and the program printed, for people. Empty after a pass without warnings.
    pub log: String,
    /// The program's standard output, if it ran alone.
    pub output: String,
    /// The time taken.
    pub time: Duration,
}

impl Outcome {
    /// The verdict that its cause leads to.
    pub fn verdict(&self) -> Verdict {
        match self.cause {
            None => Verdict::Pass,
            Some(Cause::Timeout(..)) => Verdict::Timeout,
            Some(
                Cause::Flood(Actor::Compiler)
                | Cause::Ending(Actor::Compiler, _)
                | Cause::NoProgram,
            ) => Verdict::CompileError,
            Some(_) => Verdict::Fail,
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Actor::Compiler => "the compiler",
            Actor::Program => "the program",
        })
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::Flood(who) => write!(out, "{who} printed more than {} MiB", MAX_OUTPUT >> 20),
            Cause::Timeout(who, time) => {
                write!(out, "{who} did not end within {} s", time.as_secs_f64())
            }
            Cause::Ending(who, ending) => write!(out, "{who} {ending}"),
            Cause::NoProgram => write!(out, "the compiler wrote no program"),
            Cause::NoStart(error) => {
                write!(out, "the program does not start: {error}; does it need a simulator?")
            }
            Cause::FailureMark(mark) => write!(out, "the program printed {mark}"),
            Cause::Miscount { mark, printed, expected: Some(expected) } if printed != expected => {
                write!(out, "the program printed {printed} {mark}, not {expected}")
            }
            Cause::Miscount { mark, .. } => write!(out, "the program printed no {mark}"),
        }
    }
}

impl Actor {
    /// How it went wrong under the limit `time`, whatever it printed.
    pub(crate) fn misconduct(self, child: &Finished, time: Duration) -> Option<Cause> {
        if child.truncated {
            Some(Cause::Flood(self))
        } else if child.status.is_none() {
            Some(Cause::Timeout(self, time))
        } else {
            (!child.succeeded()).then(|| Cause::Ending(self, child.ending()))
        }
    }

    pub(crate) fn transcript(self, child: &Finished) -> String {
        section(&format!("{self}'s standard output"), &child.output)
            + &section(&format!("{self}'s standard error"), &child.errors)
    }
}

pub(crate) fn failure_mark(output: &str) -> Option<Cause> {
    FAILURE_MARKS.into_iter().find(|mark| output.contains(mark)).map(Cause::FailureMark)
}

/// A part of a log, or nothing if there is no `text`.
pub(crate) fn section(title: &str, text: &str) -> String {
    let (bytes, shown) = (text.trim_end().as_bytes(), String::from_utf8_lossy);
    match bytes.len().checked_sub(2 * LOGGED) {
        _ if bytes.is_empty() => String::new(),
        None => format!("--- {title}\n{}\n", shown(bytes)),
        Some(cut) => {
            let (start, end) = (shown(&bytes[..LOGGED]), shown(&bytes[LOGGED + cut..]));
            format!("--- {title}\n{start}\n--- {cut} bytes left out\n{end}\n")
        }
    }
}
