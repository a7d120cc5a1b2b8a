//! The command's own options, and what they come to together with PICT's.

use super::switches::Switches;
use crate::arguments::{Common, seconds};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use cover::Method;
use formats::{Format, Strength};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const AFTER_HELP: &str = "\
PICT's options, after MODEL, each with `/` or `-`:
  /o:N|max       The strength
  /d:C /a:C      What separates values [,] and aliases [|]; also `space` or `tab`
  /n:C           What marks a negative value [~]
  /e:FILE        Seed rows
  /r[:N]         Another array, from the clock or from N
  /c             Letter case counts
  /f:text|json   PICT's layouts
  /s             PICT's statistics, in place of the rows

Examples:
  backstop cover model.txt /o:3
  backstop cover model.txt --time 10 -o tests.csv
  backstop cover model.txt --verify tests.csv";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Options {
    /// The parameters, their values and the constraints
    model: PathBuf,
    /// PICT's options, listed below
    #[arg(value_name = "PICT_OPTION")]
    switches: Vec<String>,
    /// Cover every combination of T parameters' values; `max` for all [default: 2]
    #[arg(long, value_name = "T", value_parser = strength)]
    strength: Option<Strength>,
    /// Search this long for a smaller array; Ctrl-C prints the best so far [default: effort is counted in steps]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// How the array is built
    #[arg(long, value_name = "NAME", default_value = Method::default().name(), value_parser = methods())]
    pub(super) method: Method,
    /// Start the array with these rows, which may have open cells
    #[arg(long, value_name = "FILE")]
    seed_rows: Option<PathBuf>,
    /// Measure these rows against the model, and name what they lack
    #[arg(long, value_name = "SUITE", conflicts_with_all = ["time", "method", "seed_rows", "format"])]
    pub(super) verify: Option<PathBuf>,
    /// Print a lower bound and the coverage curve; the rows then go only to -o or into --json
    #[arg(long)]
    pub(super) stats: bool,
    /// Write the rows and the coverage curve as one web page too
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
    /// How the rows are written [default: csv for `-o NAME.csv`, or else table]
    #[arg(long, value_name = "LAYOUT")]
    format: Option<Layout>,
    /// The model's format [default: told from the file]
    #[arg(long, value_name = "FORMAT", value_parser = formats())]
    pub(super) from: Option<Format>,
    /// The clauses of a CASA model [default: the .constraints file beside it]
    #[arg(long, value_name = "FILE")]
    pub(super) constraints: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Layout {
    Table,
    Csv,
    PictJson,
}

fn strength(text: &str) -> Result<Strength, &'static str> {
    match text.parse() {
        Ok(strength @ 1..) => Ok(Strength::Exactly(strength)),
        _ if text == "max" => Ok(Strength::Greatest),
        _ => Err("expected a whole number from 1 up, or `max`"),
    }
}

fn methods() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| name.parse::<Method>())
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["pict", "acts", "casa", "dimacs"]).map(|name| match name.as_str() {
        "acts" => Format::Acts,
        "casa" => Format::Casa,
        "dimacs" => Format::Dimacs,
        _ => Format::Pict,
    })
}

/// What the command line asks for, whichever way it says so.
pub struct Job<'a> {
    pub common: &'a Common,
    pub options: &'a Options,
    pub switches: Switches,
    pub model: &'a Path,
    pub strength: Strength,
    pub seed: u64,
    pub seed_rows: Option<PathBuf>,
    pub layout: Layout,
    pub start: Instant,
    pub deadline: Option<Instant>,
}

impl<'a> Job<'a> {
    pub fn new(common: &'a Common, options: &'a Options) -> Result<Self, String> {
        let switches = Switches::parse(&options.switches)?;
        let layout = either(switches.layout, options.format, "/f", "--format")?;
        if common.json && layout.is_some() {
            return Err("give only one of `--json` and another layout".to_owned());
        }
        let extension = common.output.as_deref().and_then(Path::extension).unwrap_or_default();
        let implied =
            if extension.eq_ignore_ascii_case("csv") { Layout::Csv } else { Layout::Table };
        let seed = Some(common.seed).filter(|&seed| seed != 0);
        let seed_rows =
            either(switches.seed_rows.clone(), options.seed_rows.clone(), "/e", "--seed-rows")?;
        either(seed_rows.as_ref(), options.verify.as_ref(), "/e", "--verify")?;
        let start = Instant::now();
        Ok(Job {
            common,
            options,
            model: &options.model,
            strength: either(switches.strength, options.strength, "/o", "--strength")?
                .unwrap_or_default(),
            seed: either(switches.seed, seed, "/r", "--seed")?.unwrap_or_default(),
            seed_rows,
            layout: layout.unwrap_or(implied),
            start,
            deadline: options.time.map(|time| start + time),
            switches,
        })
    }

    pub fn wants_curve(&self) -> bool {
        self.options.stats || self.options.html.is_some()
    }
}

fn either<T>(
    first: Option<T>,
    second: Option<T>,
    name: &str,
    other: &str,
) -> Result<Option<T>, String> {
    match (first, second) {
        (Some(_), Some(_)) => Err(format!("give only one of `{name}` and `{other}`")),
        (first, second) => Ok(first.or(second)),
    }
}
