//! C test suites: testgen2's templates, and a runner for any compiler.
//!
//! [`expand`] turns templates into files, and [`store`] puts them in a folder with their
//! [`Config`]. [`find_tests`] reads any folder of C files as [`Test`]s, which say how they fared by
//! printing `@OK@` and `@NG@`. A [`Toolchain`] compiles and runs one, and [`run`] does many, on
//! rayon's threads.
//!
//! ```no_run
//! use backstop_suite::{Test, Toolchain, Verdict};
//!
//! let toolchain = Toolchain::new("gcc -O2".parse()?);
//! println!("{:?}", toolchain.sizes()?);
//! let outcome = toolchain.test(&Test::new("tests", "shifts.c", Some(12)))?;
//! assert_eq!(outcome.verdict(), Verdict::Pass, "{}", outcome.log);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod catalog;
mod config;
mod expected;
mod journal;
mod outcome;
mod paths;
mod runner;
mod sizes;
mod store;
mod template;
mod text;
mod toolchain;

pub use batch::batch_sources;
pub use catalog::{Test, find_tests};
pub use config::Config;
pub use expected::ExpectedFailures;
pub use journal::{Journal, Record};
pub use outcome::{Actor, Cause, Outcome, Verdict};
pub use runner::{DEFAULT_BATCH, run};
pub use sizes::{Sizes, Type};
pub use store::{PRIVATE_FOLDER, Stored, store, stored_config};
pub use template::{Expansion, expand};
pub use toolchain::{DEFAULT_TIME, MAX_OUTPUT, Toolchain, run_limited};

use source::Diagnostic;
use std::path::Path;

/// Why a job could not be done.
#[derive(Debug)]
pub enum Error {
    /// A file, folder or program could not be used.
    Unusable(String),
    /// Mistakes in the text read.
    Input(Vec<Diagnostic>),
    /// Ctrl-C, or a signal like it.
    Interrupted,
}

impl Error {
    /// For `map_err`: "cannot `verb` `path`", and why.
    fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(std::io::Error) -> Error + 'a {
        move |error| match error.kind() {
            std::io::ErrorKind::Interrupted => Error::Interrupted,
            _ => Error::Unusable(format!("cannot {verb} `{}`: {error}", path.display())),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Error::Unusable(message) => out.write_str(message),
            Error::Input(errors) => {
                errors.iter().try_for_each(|it| writeln!(out, "{}", it.message))
            }
            Error::Interrupted => out.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {}
