//! Finds the assembler, the C compiler and the emulator for a machine.
//!
//! Each method gives a command that lacks only its files, or says what to install.
//!
//! ```no_run
//! # use backstop_toolchain::Toolchain;
//! # use std::{path::Path, time::Duration};
//! # let (name, limit) = ("", Duration::from_secs(60));
//! let tools = Toolchain::new(name, None, None);
//! let built = tools.compiler()?.args(["driver.c", "code.s", "-o", "program"]).execute(limit)?;
//! assert!(built.succeeded(), "{}", built.errors);
//! let ran = tools.runner(Path::new("./program"))?.execute(limit)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod table;

use process::Command;
use std::env::consts::{ARCH, OS};
use std::fmt;
use std::path::Path;
use table::{Row, TABLE};

/// Why there is no command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Missing {
    /// A program is not installed.
    Program {
        /// Its name.
        name: String,
        /// The Debian packages that provide it; none if the user named it.
        packages: Option<String>,
    },
    /// No tool is known for this job on this machine.
    Unknown {
        /// The machine.
        machine: String,
        /// The job, as a noun.
        tool: &'static str,
        /// The option that names one.
        option: &'static str,
    },
}

impl fmt::Display for Missing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Missing::Program { name, packages: None } => write!(out, "cannot find `{name}`"),
            Missing::Program { name, packages: Some(packages) } => {
                write!(out, "cannot find `{name}`; on Debian, `apt install {packages}`")
            }
            Missing::Unknown { machine, tool, option } => {
                write!(out, "no {tool} is known for {machine}; name one with `{option} CMD`")
            }
        }
    }
}

impl std::error::Error for Missing {}

/// The outside tools for one machine.
#[derive(Clone)]
pub struct Toolchain {
    machine: String,
    row: Option<&'static Row>,
    cc: Option<Command>,
    run: Option<Command>,
}

impl Toolchain {
    /// The tools for the machine called `machine`. The user's `cc` and `run` come before the table's.
    pub fn new(machine: &str, cc: Option<Command>, run: Option<Command>) -> Toolchain {
        let row = TABLE.iter().find(|row| row.machine == machine);
        // Tools run in temporary folders.
        let [cc, run] = [cc, run].map(|command| command.as_ref().map(Command::anchored));
        Toolchain { machine: machine.to_owned(), row, cc, run }
    }

    /// The assembler. Add `FILE.s -o FILE.o`.
    pub fn assembler(&self) -> Result<Command, Missing> {
        if let Some(cc) = &self.cc {
            // A compiler that makes PIE by default changes what its assembler makes of an address.
            return Ok(found(cc.clone(), None)?.args(["-c", "-fno-pie"]));
        }
        let row = self.row.ok_or_else(|| self.unknown("assembler", "--cc"))?;
        Ok(row.tool("as", row.package("binutils"))?.args(row.assembler_flags))
    }

    /// The C compiler, which links with the C library. Add C, assembly or object files and `-o PROGRAM`.
    ///
    /// Unless the user named it, it puts symbols at fixed addresses below 2 GiB.
    pub fn compiler(&self) -> Result<Command, Missing> {
        if let Some(cc) = &self.cc {
            return found(cc.clone(), None);
        }
        let unknown = || self.unknown("C compiler with a library", "--cc");
        let row = self.row.ok_or_else(unknown)?;
        let library = row.library.ok_or_else(unknown)?;
        // Only the host's own programs find a dynamic loader, and only if they are run directly.
        let linking = if row.is_host() && self.run.is_none() { "-no-pie" } else { "-static" };
        Ok(self.gcc(&format!(" libc6-dev-{library}-cross"))?.arg(linking))
    }

    /// What links a static program that starts at `_start`, with no library. Add files and `-o PROGRAM`.
    pub fn bare_linker(&self) -> Result<Command, Missing> {
        let cc = self.cc.clone().map_or_else(|| self.gcc(""), |cc| found(cc, None))?;
        Ok(cc.args(["-nostdlib", "-static"]))
    }

    /// What runs `program`. A relative path needs its `./`.
    pub fn runner(&self, program: &Path) -> Result<Command, Missing> {
        let emulator = match (&self.run, self.row) {
            (Some(run), _) => found(run.clone(), None)?,
            (None, Some(row)) if !row.runs_here() => {
                let name = row.emulator.ok_or_else(|| self.unknown("emulator", "--run"))?;
                found(Command::new(name), Some("qemu-user".into()))?
            }
            // With a compiler of the user's own and no `run`, its programs run here.
            _ => return Ok(Command::new(program.to_string_lossy())),
        };
        Ok(emulator.arg(program))
    }

    fn gcc(&self, more_packages: &str) -> Result<Command, Missing> {
        let known = self.row.and_then(|row| Some((row, row.compiler_flags?)));
        let (row, flags) = known.ok_or_else(|| self.unknown("C compiler", "--cc"))?;
        let packages = row.package("gcc") + if row.is_host() { "" } else { more_packages };
        Ok(row.tool("gcc", packages)?.args(flags))
    }

    fn unknown(&self, tool: &'static str, option: &'static str) -> Missing {
        Missing::Unknown { machine: self.machine.clone(), tool, option }
    }
}

impl Row {
    fn runs_here(&self) -> bool {
        OS == "linux" && self.hosts.contains(&ARCH)
    }

    fn is_host(&self) -> bool {
        self.runs_here() && self.hosts[0] == ARCH
    }

    fn package(&self, name: &str) -> String {
        if self.is_host() {
            return name.to_owned();
        }
        format!("{name}-{}", self.triple.replace('_', "-"))
    }

    fn tool(&self, name: &str, packages: String) -> Result<Command, Missing> {
        let name = if self.is_host() { name.to_owned() } else { format!("{}-{name}", self.triple) };
        found(Command::new(name), Some(packages))
    }
}

fn found(command: Command, packages: Option<String>) -> Result<Command, Missing> {
    match which::which(command.program()) {
        Ok(_) => Ok(command),
        Err(_) => Err(Missing::Program { name: command.program().to_owned(), packages }),
    }
}
