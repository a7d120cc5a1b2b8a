//! Many cases in one executable, with each failure traced to its case.

use super::{Case, caller};
use process::Command;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// No tool comes near this, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

/// What `command` prints, or what went wrong.
pub fn output(command: Command) -> Result<String, String> {
    let program = command.program().to_owned();
    let finished = command.output_cap(64 << 20).execute(PATIENCE);
    let finished = finished.unwrap_or_else(|error| panic!("{program}: {error}"));
    if finished.succeeded() {
        return Ok(finished.output);
    }
    let start = Vec::from_iter(finished.errors.lines().chain(finished.output.lines()).take(15));
    Err(format!("{program} {}:\n{}", finished.ending(), start.join("\n")))
}

pub fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, text).unwrap();
    path
}

/// All the cases as one program.
pub fn text(cases: &[Case]) -> String {
    cases.iter().map(|case| case.program.to_string()).collect()
}

/// A way from programs to running code.
pub trait Route: Sync {
    /// Makes assembly or an object file of `cases`, in `folder`.
    fn translate(&self, cases: &[Case], folder: &Path) -> Result<PathBuf, String>;
    /// The C compiler, which also links.
    fn compiler(&self) -> Command;
    /// What runs `program`.
    fn runner(&self, program: &Path) -> Command;

    /// Links `cases` with their C, and gives what runs them.
    fn link(&self, cases: &[Case], folder: &Path) -> Result<Command, String> {
        let code = self.translate(cases, folder)?;
        let (caller, program) =
            (write(folder, "caller.c", &caller::source(cases)), folder.join("run"));
        let compiler = self.compiler().args(["-O2", "-x", "c"]).arg(caller).args(["-x", "none"]);
        output(compiler.arg(code).arg("-o").arg(&program))?;
        Ok(self.runner(&program))
    }

    /// The name of each case that does not do what the interpreter does, and what it does. If they
    /// cannot be built, only the first case at fault is given.
    fn failures(&self, cases: &[Case]) -> Vec<(String, String)> {
        let folder = tempfile::tempdir().unwrap();
        let printed = match (self.link(cases, folder.path()).and_then(output), cases) {
            (Ok(printed), _) => printed,
            (Err(error), [case]) => return vec![(case.name.clone(), error)],
            (Err(error), _) => {
                let halves = cases.chunks(cases.len().div_ceil(2)).map(|half| self.failures(half));
                let found = { halves }.find(|failures| !failures.is_empty());
                return found.unwrap_or_else(|| vec![("the cases together".into(), error)]);
            }
        };
        assert_eq!(printed.lines().count(), cases.len(), "{printed}");
        let compare = |(case, actual): (&Case, &str)| {
            let expected = case.expected().unwrap();
            let difference = format!("expected {expected}\n  actual {actual}");
            (expected != actual).then(|| (case.name.clone(), difference))
        };
        cases.iter().zip(printed.lines()).filter_map(compare).collect()
    }
}

pub fn assert_none(failures: &[(String, String)]) {
    let names = Vec::from_iter(failures.iter().map(|(name, _)| name.as_str())).join(" ");
    let told = failures.iter().take(5).map(|(name, what)| format!("{name}:\n{what}\n"));
    assert!(failures.is_empty(), "{} failed: {names}\n{}", failures.len(), String::from_iter(told));
}

/// Through the IR's printer of C, and a C compiler.
pub struct ThroughC<'a> {
    pub compiler: Command,
    pub flags: &'a [&'a str],
    pub runner: &'a (dyn Fn(&Path) -> Command + Sync),
}

impl ThroughC<'_> {
    /// What makes assembly of printed C. It lacks only its files.
    pub fn to_assembly(&self) -> Command {
        self.compiler
            .clone()
            .args(["-std=c11", "-fno-builtin", "-S"])
            .args(self.flags)
            .args(["-x", "c"])
    }
}

impl Route for ThroughC<'_> {
    fn translate(&self, cases: &[Case], folder: &Path) -> Result<PathBuf, String> {
        let source = super::read("cases.ir", &text(cases)).to_c(super::LAYOUT);
        let (source, assembly) = (write(folder, "cases.c", &source), folder.join("cases.s"));
        output(self.to_assembly().arg(source).arg("-o").arg(&assembly)).map(|_| assembly)
    }

    fn compiler(&self) -> Command {
        self.compiler.clone()
    }

    fn runner(&self, program: &Path) -> Command {
        (self.runner)(program)
    }
}

/// Through `backstop compile`.
#[derive(Clone)]
pub struct Compiled {
    pub backstop: PathBuf,
    pub spec: PathBuf,
    pub tools: toolchain::Toolchain,
}

impl Compiled {
    pub fn command(&self, program: &Path, assembly: &Path) -> Command {
        let backstop = Command::new(self.backstop.to_string_lossy());
        backstop.arg("compile").args([&self.spec, program]).arg("-o").arg(assembly)
    }

    pub fn compile(&self, text: &str, folder: &Path) -> Result<PathBuf, String> {
        let assembly = folder.join("cases.s");
        output(self.command(&write(folder, "cases.ir", text), &assembly)).map(|_| assembly)
    }
}

impl Route for Compiled {
    fn translate(&self, cases: &[Case], folder: &Path) -> Result<PathBuf, String> {
        self.compile(&text(cases), folder)
    }

    fn compiler(&self) -> Command {
        self.tools.compiler().unwrap_or_else(|missing| panic!("{missing}"))
    }

    fn runner(&self, program: &Path) -> Command {
        self.tools.runner(program).unwrap_or_else(|missing| panic!("{missing}"))
    }
}
