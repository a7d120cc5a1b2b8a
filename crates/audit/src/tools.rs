//! Running the outside tools in a folder of their own.

use crate::Error;
use process::{Command, Finished, Scratch};
use std::path::PathBuf;
use std::time::Duration;

/// The most time for one run of a tool. The longest takes about a second.
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub struct Folder(Scratch);

impl Folder {
    pub fn new() -> Result<Folder, Error> {
        Ok(Folder(Scratch::new()?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn run(&self, command: Command) -> Result<Finished, Error> {
        let command = command.in_folder(self.0.path()).env("LC_ALL", "C").output_cap(1 << 28);
        let failed = |error| Error::Tool(format!("cannot run `{}`: {error}", command.program()));
        command.execute(TIME_LIMIT).map_err(failed)
    }

    /// Assembles `text` into `NAME.o`.
    pub fn assemble(&self, assembler: &Command, name: &str, text: &str) -> Result<Finished, Error> {
        let (source, object) = (format!("{name}.s"), format!("{name}.o"));
        std::fs::write(self.path(&source), text)?;
        self.run(assembler.clone().args([&source, "-o", &object]))
    }
}

/// The error for a tool that should not have failed.
pub fn failure(command: &Command, finished: &Finished) -> Error {
    let said: Vec<_> = finished.errors.lines().take(6).collect();
    let message = format!("`{}` {}\n{}", command.program(), finished.ending(), said.join("\n"));
    Error::Tool(message.trim_end().to_owned())
}
