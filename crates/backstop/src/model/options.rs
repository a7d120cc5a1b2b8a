//! The command line of `backstop model`.

use crate::arguments::seconds;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, value_parser};
use reduce::Pass;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Subcommand)]
pub enum Command {
    /// Shrink a Remopla model, keeping which labels are reachable
    #[command(after_help = "Examples:\n  backstop model reduce big.rem -o small.rem\n  \
        backstop model reduce big.rem -o small.rem --label error\n  \
        backstop model reduce big.rem -o small.rem --only replace,remove")]
    Reduce(Reduce),
    /// Decide whether a label is reachable, and show how
    #[command(
        after_help = "Exit status: 0, unreachable; 1, reachable; 2, bad usage, unreadable input \
        or an unknown label; 3, undecided.\n\nExamples:\n  backstop model check lock.rem --label error\n  \
        backstop model check sort.pds --label q:error -D N=4"
    )]
    Check(Check),
}

#[derive(Args)]
pub struct Reduce {
    #[command(flatten)]
    pub shared: Shared,
    /// Keep only this label; may be repeated [default: every label]
    #[arg(long = "label", value_name = "LABEL", value_delimiter = ',')]
    pub labels: Vec<String>,
    /// Take the equalities from the reachable states, which costs as much as a check
    #[arg(long)]
    pub exact: bool,
    /// What the solver may spend on choosing the variables that stay, before a greedy choice is made
    #[arg(long, value_name = "N", default_value_t = reduce::Options::default().steps)]
    pub steps: u32,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub shared: Shared,
    /// The label; STATE:SYMBOL in a .pds file, and LABEL or FUNCTION:LABEL in a Boolean program
    #[arg(long, value_name = "LABEL")]
    pub label: String,
    /// Check the model as it stands
    #[arg(long, conflicts_with_all = ["only", "without"])]
    pub no_reduce: bool,
}

#[derive(Args)]
pub struct Shared {
    /// A Remopla model; `check` also reads .pds and .bp files
    #[arg(value_name = "FILE")]
    pub path: PathBuf,
    /// Override a constant that the file defines
    #[arg(short = 'D', long = "define", value_name = "NAME=N", value_parser = define)]
    pub defines: Vec<(String, i128)>,
    /// Run only these reductions; the three phases of variable elimination are `replace,remove`
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pass())]
    only: Vec<Pass>,
    /// Turn these reductions off
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pass())]
    without: Vec<Pass>,
    /// Give up, undecided, after this long [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// Give up, undecided, when the decision diagrams need more
    #[arg(long, value_name = "MIB", default_value_t = 4096, value_parser = value_parser!(u64).range(1..=32768))]
    pub memory: u64,
}

impl Shared {
    pub fn passes(&self) -> Vec<Pass> {
        let is_chosen = |pass: &Pass| self.only.is_empty() || self.only.contains(pass);
        Pass::ALL
            .into_iter()
            .filter(|pass| is_chosen(pass) && !self.without.contains(pass))
            .collect()
    }
}

fn pass() -> impl TypedValueParser<Value = Pass> {
    let named =
        |name: String| Pass::ALL.into_iter().find(|pass| pass.name() == name).ok_or("unknown");
    PossibleValuesParser::new(Pass::ALL.map(Pass::name)).try_map(named)
}

fn define(text: &str) -> Result<(String, i128), &'static str> {
    let parts =
        text.split_once('=').and_then(|(name, value)| Some((name, value.trim().parse().ok()?)));
    parts.map(|(name, value)| (name.trim().to_owned(), value)).ok_or("expected NAME=NUMBER")
}
