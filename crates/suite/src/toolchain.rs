//! Compiling and running one test, and what makes it pass.

use crate::outcome::{Actor, Cause, Outcome, failure_mark};
use crate::{Config, Error, Test};
use process::{Command, Finished, quote};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::{Duration, Instant};

/// The time that a compiler or a test gets, unless another is given.
pub const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// A compiler or a test that writes more bytes than this to one stream is killed.
pub const MAX_OUTPUT: usize = 16 << 20;

/// The compiled program's name. Windows starts nothing with another ending.
const PROGRAM: &str = if cfg!(windows) { "test.exe" } else { "test.x" };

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
        let mut log = Actor::Compiler.transcript(&compiled);
        let mut cause = Actor::Compiler.misconduct(&compiled, self.compile_time);
        let warned = cause.is_none() && !log.is_empty();
        let mut output = String::new();
        if cause.is_none() && !self.compile_only {
            // A simulator may want a file beside the program, so only its absence is checked for.
            if std::fs::read_dir(scratch.path()).is_ok_and(|mut made| made.next().is_none()) {
                cause = Some(Cause::NoProgram);
            } else {
                match self.execute(&test.folder, scratch.path())? {
                    Ok(ran) => {
                        cause = self.judge(test, &ran);
                        log.extend(cause.as_ref().map(|_| Actor::Program.transcript(&ran)));
                        output = ran.output;
                    }
                    Err(error) => cause = Some(Cause::NoStart(error)),
                }
            }
        }
        Ok(Outcome { cause, warned, log, output, time: start.elapsed() })
    }

    fn judge(&self, test: &Test, ran: &Finished) -> Option<Cause> {
        (Actor::Program.misconduct(ran, self.run_time))
            .or_else(|| failure_mark(&ran.errors))
            .or_else(|| self.wrong_marks(test, &ran.output))
    }

    /// What is wrong with `output`, if anything.
    pub(crate) fn wrong_marks(&self, test: &Test, output: &str) -> Option<Cause> {
        let (printed, expected) = (output.matches(&self.mark).count(), test.expected);
        let is_right = printed > 0 && expected.is_none_or(|expected| printed == expected);
        let miscount = || Cause::Miscount { mark: self.mark.clone(), printed, expected };
        failure_mark(output).or_else(|| (!is_right).then(miscount))
    }
}
