//! `backstop suite`.

mod expand;
mod report;
mod run;
mod setup;

use crate::arguments::{Common, positive, seconds, shard};
use crate::{Refusal, Status};
use clap::{Args, Subcommand};
use regex_lite::Regex;
use source::Sources;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Subcommand)]
pub enum Command {
    /// Write the tests that templates stand for into the folder that -o names
    #[command(
        after_help = "Example:\n  backstop suite expand examples/c99/*.tt --config examples/c99/lp64.cnf -o c99"
    )]
    Expand(Expand),
    /// Compile and run a folder of tests
    #[command(after_help = "Examples:\n  backstop suite run c99 --cc gcc --batch\n  \
        backstop suite run c99 --cc 'mips-linux-gnu-gcc -static' --run qemu-mips --options=-O2")]
    Run(Box<Run>),
}

#[derive(Args)]
pub struct Expand {
    /// Templates in testgen2's or testgen's language
    #[arg(value_name = "TEMPLATE", required = true)]
    templates: Vec<PathBuf>,
    /// A testgen2 configuration, which is stored with the suite
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    /// The suite
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The compiler, called as `CMD FLAGS OPTIONS FILES -o PROGRAM` [default: the configuration's]
    #[arg(long, value_name = "CMD")]
    cc: Option<process::Command>,
    /// What starts a program, such as qemu [default: the configuration's simulator]
    #[arg(long, value_name = "CMD")]
    run: Option<process::Command>,
    /// A testgen2 configuration, in place of the one stored with the suite
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A set of options to run every test with; may be repeated [default: the configuration's]
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, value_parser = words)]
    options: Vec<Words>,
    /// Pass a test once it compiles
    #[arg(long)]
    compile_only: bool,
    /// Run only the tests whose names match; may be repeated
    #[arg(long, value_name = "REGEX")]
    filter: Vec<Regex>,
    /// Run only the I-th of N shares of the tests
    #[arg(long, value_name = "I/N", value_parser = shard, default_value = "1/1")]
    shard: (usize, usize),
    /// The time limit for compiling a test, and for running it [default: the configuration's, or 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Another time limit for compiling
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    compile_time: Option<Duration>,
    /// Compile many tests as one program, and retest alone those that do not pass so
    #[arg(long)]
    batch: bool,
    /// The most tests in a batch
    #[arg(long, value_name = "N", requires = "batch", default_value_t = suite::DEFAULT_BATCH, value_parser = positive)]
    batch_size: usize,
    /// Keep the results that an interrupted run got, and do the rest
    #[arg(long)]
    resume: bool,
    /// Run only the tests that did not pass when they last ran
    #[arg(long, alias = "rerun-failed")]
    failed: bool,
    /// A list of tests whose failure is no error, one on each line
    #[arg(long, value_name = "FILE")]
    expected_failures: Option<PathBuf>,
    /// Write the results as one web page too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the results as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where to keep results and logs [default: DIR/.backstop]
    #[arg(long, value_name = "FOLDER")]
    results: Option<PathBuf>,
}

#[derive(Clone)]
struct Words(Vec<String>);

fn words(line: &str) -> Result<Words, &'static str> {
    process::split(line).map(Words)
}

pub fn run(sources: &mut Sources, common: &Common, command: &Command) -> Result<Status, Refusal> {
    match command {
        Command::Expand(options) => expand::run(sources, common, options),
        Command::Run(options) => run::run(sources, common, options),
    }
}

impl From<suite::Error> for Refusal {
    fn from(error: suite::Error) -> Refusal {
        match error {
            suite::Error::Input(errors) => Refusal::Input(errors),
            other => Refusal::Usage(other.to_string()),
        }
    }
}
