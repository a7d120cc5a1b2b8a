//! `--cc`: running the tests as C, through a compiler of the user's.

use crate::Refusal;
use crate::progress::with_bar;
use crate::report::Run;
use differential::{Report, Suite};
use process::Command;
use spec::Spec;
use std::path::Path;
use suite::Toolchain;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Test this C compiler instead, as `CMD file.c -o program`; `-o DIR` then keeps the tests
    #[arg(long, value_name = "CMD", conflicts_with_all = ["native", "link"])]
    pub cc: Option<Command>,
    /// A second compiler with the same types, which must agree before the first is blamed
    #[arg(long, value_name = "CMD", requires = "cc")]
    reference: Option<Command>,
}

impl Options {
    /// `run`, with these options.
    pub fn record(&self, run: Run) -> Run {
        run.option("cc", self.cc.as_ref()).option("reference", self.reference.as_ref())
    }

    /// Runs `tests` through the compiler, if one is named, and keeps them in any `folder`.
    pub fn run(
        &self,
        (spec, tests): (&Spec, &trial::Tests),
        runner: Option<&Command>,
        folder: Option<&Path>,
    ) -> Result<Option<Report>, Refusal> {
        let toolchain = |cc: &Command| Toolchain {
            simulator: runner.map(Command::anchored),
            ..Toolchain::new(cc.anchored())
        };
        let Some(own) = self.cc.as_ref().map(toolchain) else { return Ok(None) };
        let reference = self.reference.as_ref().map(toolchain);
        let suite = with_bar("writing", 0, |_| Suite::new(spec, tests, &own))?;
        let keep = |faults: &[_]| folder.map_or(Ok(()), |folder| suite.keep(folder, faults));
        // First, since the tests may be meant for a board that cannot be reached from here.
        keep(&[])?;
        let runs = suite.count() * (1 + usize::from(reference.is_some()));
        let report = with_bar("testing", runs, |done| suite.run(reference.as_ref(), done));
        let report = report.map_err(|error| match folder {
            Some(folder) => {
                Refusal::Usage(format!("{error}\nthe tests are kept in `{}`", folder.display()))
            }
            None => error.into(),
        })?;
        keep(&report.faults)?;
        Ok(Some(report))
    }
}
