//! Compiling and running one test, and what makes it pass.

use crate::{Config, Error, Test};
use process::{Command, Finished, quote};
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::{Duration, Instant};

/// The time that a compiler or a test gets, unless another is given.
pub const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// A compiler or a test that writes more bytes than this to one stream is killed.
pub const MAX_OUTPUT: usize = 16 << 20;

/// A log keeps this many bytes of a stream's start, and as many of its end.
const LOGGED: usize = 16 << 10;

/// Some of testgen2's own tests print the second.
const FAILURE_MARKS: [&str; 2] = ["@NG@", "@NO@"];

/// The compiled program's name. Windows starts nothing with another ending.
pub(crate) const PROGRAM: &str = if cfg!(windows) { "test.exe" } else { "test.x" };

/// A compiler with its options, and the way to start what it makes.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The compiler, and the arguments before the files.
    pub compiler: Command,
    /// The arguments after the program's name.
    pub link_flags: Vec<String>,
    /// What goes before the program's name. A space in it ends an argument.
    pub output_option: String,
    /// What starts a program, if it cannot start itself.
    pub simulator: Option<Command>,
    /// Whether a test passes once it compiles.
    pub compile_only: bool,
    /// The time limit for compiling.
    pub compile_time: Duration,
    /// The time limit for running.
    pub run_time: Duration,
    /// What a test prints for each check that holds.
    pub mark: String,
}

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

/// A verdict and its grounds.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// Why it is no pass, in one line.
    pub reason: Option<String>,
    /// Whether the compiler succeeded, but had something to say.
    pub warned: bool,
    /// What the compiler and the program printed, for people. Empty after a pass without warnings.
    pub log: String,
    /// The program's standard output, if it ran alone.
    pub output: String,
    /// The time taken.
    pub time: Duration,
}

/// Runs `command` under the limits that tests have: of time, and of [`MAX_OUTPUT`].
pub fn run_limited(command: Command, time: Duration) -> Result<Finished, Error> {
    let command = command.output_limit(MAX_OUTPUT);
    command.execute(time).map_err(Error::cannot("start", Path::new(command.program())))
}

/// A folder for one compilation, which goes with all that the compiler left there.
pub(crate) fn scratch() -> Result<process::Scratch, Error> {
    process::Scratch::new().map_err(Error::cannot("make a folder in", &std::env::temp_dir()))
}

impl Toolchain {
    /// Compiles with `compiler FILE… -o PROGRAM`, and starts the program itself.
    pub fn new(compiler: Command) -> Toolchain {
        Config::default().toolchain(compiler, &[])
    }

    fn compile_command(&self, files: &[impl AsRef<OsStr>], program: &Path) -> Command {
        // No file's name is to be read as an option, or as a file of options.
        let as_file = |name: &OsStr| match name.as_encoded_bytes() {
            [b'-' | b'@', ..] => Path::new(".").join(name).into_os_string(),
            _ => name.to_owned(),
        };
        let mut output: Vec<OsString> = self.output_option.split(' ').map(Into::into).collect();
        output.last_mut().into_iter().for_each(|last| last.push(program));
        let files = files.iter().map(|name| as_file(name.as_ref()));
        let output = output.into_iter().filter(|word| !word.is_empty());
        self.compiler.clone().args(files).args(output).args(&self.link_flags)
    }

    fn run_command(&self, program: &Path) -> Command {
        match &self.simulator {
            Some(simulator) => simulator.clone().arg(program),
            None => Command::new(program.to_string_lossy()),
        }
    }

    /// A line for a POSIX shell that does what [`Toolchain::test`] does.
    pub fn command_line(&self, test: &Test) -> String {
        let shown = |command: Command| match Path::new(command.program()) {
            program if program.components().count() > 1 && !program.ends_with(PROGRAM) => {
                let program = std::path::absolute(program).unwrap_or_else(|_| program.to_owned());
                Command::new(program.to_string_lossy()).args(command.arguments())
            }
            _ => command,
        };
        let program = Path::new(".").join(PROGRAM);
        let compile = shown(self.compile_command(&test.files, &program));
        let line = format!("cd {} && {compile}", quote(&test.folder.to_string_lossy()));
        if self.compile_only {
            line
        } else {
            format!("{line} && {}", shown(self.run_command(&program)))
        }
    }

    /// Compiles `files`, from `folder`, into a program in `scratch`.
    pub(crate) fn compile(
        &self,
        folder: &Path,
        files: &[impl AsRef<OsStr>],
        scratch: &Path,
    ) -> Result<Finished, Error> {
        let command = self.compile_command(files, &scratch.join(PROGRAM));
        run_limited(command.in_folder(folder).env("TMPDIR", scratch), self.compile_time)
    }

    /// Runs the program in `scratch`. The inner error says why it would not start.
    pub(crate) fn execute(
        &self,
        folder: &Path,
        scratch: &Path,
    ) -> Result<Result<Finished, String>, Error> {
        let command = self.run_command(&scratch.join(PROGRAM)).in_folder(folder);
        let start = |command: Command| command.output_limit(MAX_OUTPUT).execute(self.run_time);
        match &self.simulator {
            Some(_) => run_limited(command, self.run_time).map(Ok),
            None => match start(command) {
                Err(_) if process::interrupted() => Err(Error::Interrupted),
                result => Ok(result.map_err(|error| error.to_string())),
            },
        }
    }

    /// Compiles and runs `test`. An error is never the test's fault: a missing compiler, say.
    pub fn test(&self, test: &Test) -> Result<Outcome, Error> {
        let (start, scratch) = (Instant::now(), scratch()?);
        let compiled = self.compile(&test.folder, &test.files, scratch.path())?;
        let mut log = transcript("the compiler", &compiled);
        let mut fault =
            misconduct("the compiler", &compiled, self.compile_time, Verdict::CompileError);
        let warned = fault.is_none() && !log.is_empty();
        let mut output = String::new();
        if fault.is_none() && !self.compile_only {
            // A simulator may want a file beside the program, so only its absence is checked for.
            if std::fs::read_dir(scratch.path()).is_ok_and(|mut made| made.next().is_none()) {
                fault = Some((Verdict::CompileError, "the compiler wrote no program".to_owned()));
            } else {
                fault = match self.execute(&test.folder, scratch.path())? {
                    Ok(ran) => {
                        let fault = self.judge(test, &ran);
                        log.extend(fault.as_ref().map(|_| transcript("the program", &ran)));
                        output = ran.output;
                        fault
                    }
                    Err(error) => Some((
                        Verdict::Fail,
                        format!("the program does not start: {error}; does it need a simulator?"),
                    )),
                };
            }
        }
        let (verdict, reason) =
            fault.map_or((Verdict::Pass, None), |(verdict, why)| (verdict, Some(why)));
        Ok(Outcome { verdict, reason, warned, log, output, time: start.elapsed() })
    }

    fn judge(&self, test: &Test, ran: &Finished) -> Option<(Verdict, String)> {
        misconduct("the program", ran, self.run_time, Verdict::Fail).or_else(|| {
            let reason = failure_mark(&ran.errors).or_else(|| self.wrong_marks(test, &ran.output));
            reason.map(|reason| (Verdict::Fail, reason))
        })
    }

    /// What is wrong with `output`, if anything.
    pub(crate) fn wrong_marks(&self, test: &Test, output: &str) -> Option<String> {
        let (mark, count) = (&self.mark, output.matches(&self.mark).count());
        failure_mark(output).or_else(|| match test.expected {
            Some(expected) if count != expected => {
                Some(format!("the program printed {count} {mark}, not {expected}"))
            }
            _ => (count == 0).then(|| format!("the program printed no {mark}")),
        })
    }
}

pub(crate) fn failure_mark(output: &str) -> Option<String> {
    let mark = FAILURE_MARKS.into_iter().find(|mark| output.contains(mark))?;
    Some(format!("the program printed {mark}"))
}

/// How a child went wrong, whatever it printed. All but a time-out gets `verdict`.
fn misconduct(
    who: &str,
    child: &Finished,
    time: Duration,
    verdict: Verdict,
) -> Option<(Verdict, String)> {
    if child.truncated {
        Some((verdict, format!("{who} printed more than {} MiB", MAX_OUTPUT >> 20)))
    } else if child.status.is_none() {
        Some((Verdict::Timeout, format!("{who} did not end within {} s", time.as_secs_f64())))
    } else {
        (!child.succeeded()).then(|| (verdict, format!("{who} {}", child.ending())))
    }
}

fn transcript(who: &str, child: &Finished) -> String {
    section(&format!("{who}'s standard output"), &child.output)
        + &section(&format!("{who}'s standard error"), &child.errors)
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
