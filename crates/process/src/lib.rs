//! Child processes with limits, and an end that leaves nothing behind.
//!
//! ```no_run
//! # use std::time::Duration;
//! let compiler: process::Command = "gcc -O2".parse()?;
//! let compile = compiler.args(["a.c", "-o", "a"]).in_folder("tests");
//! assert!(compile.execute(Duration::from_secs(60))?.succeeded());
//! # use backstop_process as process;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod files;
#[cfg_attr(not(unix), path = "single.rs")]
mod group;
mod interrupt;
mod paths;

pub use files::{Scratch, write_whole};
pub use interrupt::{Patience, handle_interrupts, interrupted, uninterrupted};

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

/// The most output kept from each stream, in bytes, unless [`Command::output_cap`] says otherwise.
const MAX_OUTPUT: usize = 1 << 20;

/// A program and its arguments, as a user typed them. No shell sees them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    program: String,
    arguments: Vec<OsString>,
    folder: Option<PathBuf>,
    input: Option<Vec<u8>>,
    environment: Vec<(OsString, OsString)>,
    cap: Cap,
}

/// How much of each stream is kept, and whether a child that writes more is ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cap {
    bytes: usize,
    ends_child: bool,
}

/// What a child did.
#[derive(Clone, Debug)]
pub struct Finished {
    /// How it ended, unless it ran out of time.
    pub status: Option<ExitStatus>,
    /// The start of its standard output.
    pub output: String,
    /// The start of its standard error.
    pub errors: String,
    /// Whether it wrote more to either than was kept.
    pub truncated: bool,
    /// What `output` was made from, if that is not UTF-8.
    undecoded_output: Option<Vec<u8>>,
}

impl Finished {
    /// The start of its standard output, as it was written.
    pub fn output_bytes(&self) -> &[u8] {
        self.undecoded_output.as_deref().unwrap_or(self.output.as_bytes())
    }

    /// Whether it exited with 0 in time.
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How it ended, in words that follow its name: "exited with 3".
    pub fn ending(&self) -> String {
        let Some(status) = self.status else { return "ran out of time".to_owned() };
        match status.code() {
            Some(code) => format!("exited with {code}"),
            None => format!("was killed by {}", group::signal_name(status)),
        }
    }
}

impl std::str::FromStr for Command {
    type Err = &'static str;

    /// Splits `line` into words, with a POSIX shell's quoting.
    fn from_str(line: &str) -> Result<Command, Self::Err> {
        let words = split(line)?;
        let (program, arguments) = words.split_first().ok_or("it names no program")?;
        Ok(Command::new(program).args(arguments))
    }
}

/// The program and its arguments, as they would be typed to a POSIX shell.
impl std::fmt::Display for Command {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&quote(&self.program))?;
        self.arguments
            .iter()
            .try_for_each(|word| write!(out, " {}", quote(&word.to_string_lossy())))
    }
}

impl Command {
    /// `program` with no arguments and no input.
    pub fn new(program: impl Into<String>) -> Command {
        Command {
            program: program.into(),
            arguments: Vec::new(),
            folder: None,
            input: None,
            environment: Vec::new(),
            cap: Cap { bytes: MAX_OUTPUT, ends_child: false },
        }
    }

    /// The program's name.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// The words after the program's name.
    pub fn arguments(&self) -> &[OsString] {
        &self.arguments
    }

    /// Adds an argument.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Command {
        self.args([argument])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.arguments.extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Runs it in `folder`. A program named by a relative path is still found from here.
    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Command {
        Command { folder: Some(folder.into()), ..self }
    }

    /// Gives it `input` as its standard input.
    pub fn input(self, input: impl Into<Vec<u8>>) -> Command {
        Command { input: Some(input.into()), ..self }
    }

    /// Sets a variable of its environment.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Command {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Keeps the first `bytes` of each stream, and drops the rest.
    pub fn output_cap(self, bytes: usize) -> Command {
        Command { cap: Cap { bytes, ends_child: false }, ..self }
    }

    /// Keeps the first `bytes` of each stream, and kills a child that writes more.
    pub fn output_limit(self, bytes: usize) -> Command {
        Command { cap: Cap { bytes, ends_child: true }, ..self }
    }

    /// Runs it with one more argument.
    pub fn run(&self, argument: impl AsRef<OsStr>, limit: Duration) -> io::Result<Finished> {
        self.clone().arg(argument).execute(limit)
    }

    /// Runs it. When it exits, or after `limit`, it is killed with all that it started.
    ///
    /// The error is [`io::ErrorKind::Interrupted`] once [`interrupted`] holds.
    pub fn execute(&self, limit: Duration) -> io::Result<Finished> {
        let mut command = match &self.folder {
            Some(_) => std::process::Command::new(self.program_from_anywhere()?),
            None => std::process::Command::new(&self.program),
        };
        command.args(&self.arguments).envs(self.environment.iter().cloned()).stdin(self.stdin()?);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let (status, streams) = group::execute(&mut command, limit, self.cap)?;
        let truncated = streams.iter().any(|bytes| bytes.len() > self.cap.bytes);
        let [(output, undecoded_output), (errors, _)] = streams.map(|mut bytes| {
            bytes.truncate(self.cap.bytes);
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let undecoded = (text.as_bytes() != bytes).then_some(bytes);
            (text, undecoded)
        });
        Ok(Finished { status, output, errors, truncated, undecoded_output })
    }

    /// A file, unlike a pipe, does not wait for the child to read it.
    fn stdin(&self) -> io::Result<Stdio> {
        let Some(input) = &self.input else { return Ok(Stdio::null()) };
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        Ok(file.into())
    }
}

/// The words of `line`, by a POSIX shell's quoting.
pub fn split(line: &str) -> Result<Vec<String>, &'static str> {
    shlex::split(line).ok_or("a quote is not closed")
}

/// `word` as it would be typed to a POSIX shell.
pub fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), |quoted| quoted.into_owned())
}
