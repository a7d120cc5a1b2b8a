//! `--run` and `--native`: finding what running the tests for real needs.

use crate::progress::with_bar;
use crate::report::Run;
use crate::{Refusal, load};
use codegen::Convention;
use process::Command;
use source::Sources;
use spec::Spec;
use std::path::Path;
use toolchain::{Missing, Toolchain};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Also run the tests for real, starting each executable with CMD, such as qemu
    #[arg(long, value_name = "CMD", group = "real")]
    pub run: Option<Command>,
    /// Also run the tests for real, on this machine's own processor
    #[arg(long, group = "real")]
    native: bool,
    /// The C compiler that builds those executables [default: Debian's for the machine]
    #[arg(long, value_name = "CMD", requires = "real")]
    link: Option<Command>,
}

/// The tools and the convention for real runs.
pub struct Setup {
    toolchain: Toolchain,
    compiler: Command,
    /// The back end whose convention serves a specification without one.
    lender: Option<Spec>,
}

fn missing(missing: Missing) -> Refusal {
    Refusal::Usage(match missing {
        Missing::Unknown { machine, tool, option: "--cc" } => {
            Missing::Unknown { machine, tool, option: "--link" }.to_string()
        }
        other => other.to_string(),
    })
}

impl Options {
    /// What the runs of `spec`'s tests need, if any are asked for.
    pub fn setup(&self, sources: &mut Sources, spec: &Spec) -> Result<Option<Setup>, Refusal> {
        if self.run.is_none() && !self.native {
            return Ok(None);
        }
        let name = &spec.machine.name;
        let lender = match spec.abi {
            Some(_) => None,
            None => Some(load::built_in(sources, name).ok_or_else(|| {
                Refusal::Usage(format!(
                    "tests run for real as procedures, and neither this specification nor a built-in one has an `abi` for {name}"
                ))
            })??),
        };
        let toolchain = Toolchain::new(name, self.link.clone(), self.run.clone());
        let runner = toolchain.runner(Path::new("./test"));
        if self.native && !runner.as_ref().is_ok_and(|runner| runner.arguments().is_empty()) {
            let message =
                format!("this processor is not {name}; name an emulator with `--run CMD`");
            return Err(Refusal::Usage(message));
        }
        let compiler = runner.and_then(|_| toolchain.compiler()).map_err(missing)?;
        let setup = Setup { toolchain, compiler, lender };
        setup.convention(spec)?;
        Ok(Some(setup))
    }

    /// `run`, with these options.
    pub fn record(&self, run: Run) -> Run {
        let run = run.option("run", self.run.as_ref()).option("link", self.link.as_ref());
        run.option("native", self.native.then_some(""))
    }
}

impl Setup {
    fn convention<'a>(&'a self, spec: &'a Spec) -> Result<Convention<'a>, Refusal> {
        Convention::new(self.lender.as_ref().unwrap_or(spec), spec.allocatable)
            .map_err(Refusal::Input)
    }

    pub fn run(
        &self,
        spec: &Spec,
        tests: &trial::Tests,
        report: &mut trial::Report,
    ) -> Result<(), Refusal> {
        let runner = &|path: &Path| self.toolchain.runner(path).map_err(std::io::Error::other);
        let (tools, convention) =
            (trial::Tools { compiler: self.compiler.clone(), runner }, self.convention(spec)?);
        with_bar("running", tests.derivation_count(), |done| {
            tests.run_for_real(&convention, &tools, report, done)
        })
        .map_err(|error| Refusal::Usage(error.to_string()))
    }
}
