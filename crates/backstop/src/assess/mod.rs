//! `backstop assess`: which method catches which mutants, and at what cost.

mod criteria;
mod report;
mod text;

use crate::arguments::{Common, Input, positive, seconds, shard};
use crate::progress::with_bar;
use crate::{Refusal, Status, json, load, output};
use assess::Assessment;
use report::Report;
use source::Sources;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:\n  backstop assess back-end.burs\n  \
    backstop assess back-end.burs --rule add_word --json")]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// Mutate only this rule; may be repeated
    #[arg(long = "rule", value_name = "NAME")]
    rules: Vec<String>,
    /// Try each strength up to T
    #[arg(long, value_name = "T", default_value_t = assess::Options::default().strength, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=6))]
    strength: usize,
    /// Try each length up to K [default: 6, or less where a strength above 2 would need too many statements]
    #[arg(long, value_name = "K", value_parser = positive)]
    length: Option<usize>,
    /// Judge only N mutants, drawn at random
    #[arg(long, value_name = "N", value_parser = positive)]
    max: Option<usize>,
    /// Start no mutant after this time [default: effort is counted in steps]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Judge only the I-th of N shares of the mutants
    #[arg(long, value_name = "I/N", value_parser = shard, default_value = "1/1")]
    shard: (usize, usize),
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    let deadline = options.time.map(|time| Instant::now() + time);
    let spec = load::spec(sources, &options.input, true)?;
    output::check_destination(common, sources)?;
    let &Options { strength, length, max, shard, .. } = options;
    let (seed, rules) = (common.seed, load::rules(&spec, &options.rules)?);
    let wanted = assess::Options { seed, strength, length, rules, max, shard, deadline };
    let assessment = with_bar("choosing", 0, |_| Assessment::new(&spec, sources, &wanted));
    let outcomes = with_bar("judging", assessment.mutants.len(), |done| assessment.run(done));
    let report = Report::new(&assessment, &outcomes, seed, sources);
    let text = if common.json { json::text(report.json()) } else { text::report(&report) };
    output::write(common, &text)?;
    Ok(report.status())
}
