//! The command line.

use clap::{Args, Parser, Subcommand, value_parser};
use std::path::PathBuf;
use std::time::Duration;

/// Finds the wrong rules in a compiler's instruction selector, and proves the rest right.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0, all is well; 1, errors were found; 2, bad usage or unreadable input; \
    3, no error but something is undecided.\n\nExample:\n  backstop check back-end.burs"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Lint, prove and test a rule specification
    #[command(
        after_help = "Examples:\n  backstop check back-end.burs\n  backstop check target.md --machine target.isa"
    )]
    Check {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        proving: Proving,
        #[command(flatten)]
        testing: Testing,
        #[command(flatten)]
        files: crate::report::Files,
    },
    /// Find gaps, dead rules and overlaps
    #[command(after_help = "Example:\n  backstop lint back-end.burs")]
    Lint {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        files: crate::report::Files,
    },
    /// Prove or refute each rule against the machine's description
    #[command(after_help = "Example:\n  backstop prove back-end.burs --rule add_word --solver z3")]
    Prove {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        proving: Proving,
        #[command(flatten)]
        files: crate::report::Files,
    },
    /// Run tests that cover every combination of rules
    #[command(after_help = "Example:\n  backstop test back-end.burs --strength 3 --length 4")]
    Test {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        testing: Testing,
        #[command(flatten)]
        files: crate::report::Files,
    },
    /// Make mutants of a specification, and see which method catches them
    Assess(crate::assess::Options),
    /// Compile a program to assembly, with a specification as the back end
    Compile(crate::compile::Options),
    /// Check a compilation by its certificate, and prove the rules that it used
    Verify(crate::verify::Options),
    /// Make a covering array from a PICT, ACTS, CASA or DIMACS model
    Cover(crate::cover::Options),
    /// Make sentences that cover an ANTLR, ABNF or Bison grammar, and run them
    Grammar(Box<crate::grammar::Options>),
    /// Pushdown models in Remopla: shrink them, and check what is reachable
    #[command(subcommand, after_help = "Example:\n  backstop model check model.rem --label error")]
    Model(crate::model::Command),
    /// C test suites: expand testgen2's templates, and run the tests
    #[command(
        subcommand,
        after_help = "Example:\n  backstop suite expand *.tt --config tgen.cnf -o tests\n  backstop suite run tests --cc gcc"
    )]
    Suite(crate::suite::Command),
    /// Join the JSON of shards into the results of the whole run
    Merge(crate::merge::Options),
    /// The machine descriptions
    #[command(subcommand, after_help = crate::load::example("Example:\n  backstop machine check MACHINE"))]
    Machine(MachineCommand),
    /// Write a small specification to start from
    Init(crate::init::Options),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(backstop completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or with `-o DIR` write one for each command
    #[command(
        after_help = "Examples:\n  backstop man | man -l -\n  backstop man -o ~/.local/share/man/man1"
    )]
    Man,
}

#[derive(Subcommand)]
pub enum MachineCommand {
    /// List the built-in machines
    #[command(after_help = "Example:\n  backstop machine list --json")]
    List,
    /// Compare a description with the real assembler and processor
    Check(Box<crate::machine_check::Options>),
}

#[derive(Args, Clone)]
pub struct Common {
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Write the results to PATH, not to standard output
    #[arg(short, long, global = true, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Decides every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
pub struct Input {
    /// A .burs file, an lburg file (.md or .brg), or a machine's name for its built-in back end
    #[arg(value_name = "SPEC")]
    pub path: PathBuf,
    /// The target of an lburg file: a built-in machine or an .isa file
    #[arg(long, value_name = "NAME")]
    pub machine: Option<PathBuf>,
    /// Notes that say what an lburg file keeps in C
    #[arg(long = "with", value_name = "NOTES")]
    pub notes: Option<PathBuf>,
}

#[derive(Args)]
pub struct Selection {
    /// Prove and test only this rule; may be repeated
    #[arg(long = "rule", value_name = "NAME")]
    pub rules: Vec<String>,
    /// The most time for proving one rule, and for all testing [default: effort is counted in steps]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// Do only the I-th of N shares of the proofs and tests
    #[arg(long, value_name = "I/N", value_parser = shard, default_value = "1/1")]
    pub shard: (usize, usize),
}

#[derive(Args)]
pub struct Proving {
    /// Write each obligation, unsimplified, as SMT-LIB into DIR
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
    /// Have `CMD file.smt2` decide each obligation too, and report any disagreement
    #[arg(long, value_name = "CMD")]
    pub solver: Option<process::Command>,
}

#[derive(Args)]
pub struct Testing {
    /// Cover every combination of T rules
    #[arg(long, value_name = "T", default_value_t = trial::Options::default().strength, value_parser = positive)]
    pub strength: usize,
    /// In statements of up to K rules
    #[arg(long, value_name = "K", default_value_t = trial::Options::default().length, value_parser = positive)]
    pub length: usize,
    /// Cover paths of T nested rules and T sibling rules, in statements of any length
    #[arg(long, conflicts_with = "length")]
    pub local: bool,
    /// Run only the N statements that cover the most weight
    #[arg(long, value_name = "N")]
    pub max: Option<usize>,
    /// Keep the statements in FILE; when the rules change, add only what the new tuples need
    #[arg(long, value_name = "FILE")]
    pub keep: Option<PathBuf>,
    #[command(flatten)]
    pub real: crate::real::Options,
    #[command(flatten)]
    pub through_c: crate::through_c::Options,
}

pub fn positive(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("expected a whole number from 1 up")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds")
}

/// Gives the share counted from 0.
pub fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(share, shares)| positive(share).ok().zip(positive(shares).ok()));
    numbers
        .filter(|(share, shares)| share <= shares)
        .map(|(share, shares)| (share - 1, shares))
        .ok_or("expected I/N, with I from 1 to N")
}
