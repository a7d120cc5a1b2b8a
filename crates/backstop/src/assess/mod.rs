//! `backstop assess`: which method catches which mutants, and at what cost.

mod criteria;
mod join;
mod page;
mod report;
mod text;

pub use report::Report;

use crate::arguments::{Common, Input, positive, seconds, shard};
use crate::progress::with_bar;
use crate::report::{Files, Formats, Results, Run, digest};
use crate::{Refusal, Status, destination, json, load};
use assess::Assessment;
use source::Sources;
use std::path::PathBuf;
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
    /// Write the results as one web page too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    let deadline = options.time.map(|time| Instant::now() + time);
    let spec = load::spec(sources, &options.input, true)?;
    let files = Files { html: options.html.clone(), ..Files::default() };
    destination::check(common, files.paths(), sources)?;
    let &Options { strength, length, max, shard, .. } = options;
    let (seed, rules) = (common.seed, load::rules(&spec, &options.rules)?);
    let run = Run::new("assess", &options.input.path, digest(sources.texts()), shard)
        .option("seed", Some(seed))
        .rules(&spec, &rules)
        .option("strength", Some(strength))
        .option("length", length)
        .option("max", max);
    let wanted = assess::Options { seed, strength, length, rules, max, shard, deadline };
    let assessment = with_bar("choosing", 0, |_| Assessment::new(&spec, sources, &wanted));
    let outcomes = with_bar("judging", assessment.mutants.len(), |done| assessment.run(done));
    files.write(common, Report::new(run, &assessment, &outcomes, seed, sources))
}

impl Formats for Report {
    fn html(&self) -> String {
        page::page(self)
    }
}

impl Results for Report {
    fn status(&self) -> Status {
        Report::status(self)
    }

    fn text(&self) -> String {
        text::report(self)
    }

    fn json(&mut self) -> String {
        json::text(self.with_totals())
    }

    fn join(shards: Vec<Report>) -> Result<Report, String> {
        Ok(join::join(shards))
    }
}
