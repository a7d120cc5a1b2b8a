//! `backstop merge`: the JSON of a run's shards, joined into the results of the whole.

use crate::arguments::Common;
use crate::report::check::Check;
use crate::report::suite::Suite;
use crate::report::{FORMAT, Files, Results, Run};
use crate::{Refusal, Status, assess, destination, load};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use source::{Diagnostic, FileId, Sources};
use std::path::PathBuf;

/// The largest file of results.
const MAX_BYTES: u64 = 256 << 20;
/// How many missing shards are named.
const MAX_NAMED: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  backstop check back-end.burs --shard 1/2 --json -o 1.json\n  \
    backstop check back-end.burs --shard 2/2 --json -o 2.json\n  \
    backstop merge 1.json 2.json --html report.html")]
#[group(skip)]
pub struct Options {
    /// What each shard wrote with --json, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    files: Files,
}

/// What is read first of a file, since the rest depends on it.
#[derive(Deserialize)]
struct Head {
    run: Option<Version>,
    #[serde(default)]
    findings: Vec<Complaint>,
}

#[derive(Deserialize)]
struct Header {
    run: Run,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Deserialize)]
struct Complaint {
    message: String,
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    let mut shards = Vec::new();
    for path in &options.shards {
        let file = sources.read_up_to(path, MAX_BYTES).map_err(|it| load::unreadable(path, it))?;
        shards.push((file, header(sources, file)?));
    }
    destination::check(common, options.files.paths(), sources)?;
    check_whole(sources, &mut shards)?;
    let (first, run) = &shards[0];
    let files = shards.iter().map(|(file, _)| *file);
    match run.command.as_str() {
        "check" | "lint" | "prove" | "test" => {
            options.files.write(common, join::<Check>(sources, files)?)
        }
        "assess" => options.files.write(common, join::<assess::Report>(sources, files)?),
        "suite run" => options.files.write(common, join::<Suite>(sources, files)?),
        other => Err(Refusal::Usage(format!(
            "`{}` is from `backstop {other}`, which has no shards",
            sources.name(*first)
        ))),
    }
}

fn parse<T: DeserializeOwned>(sources: &Sources, file: FileId) -> Result<T, Refusal> {
    let whole = sources.whole(file);
    let text = sources.text(whole);
    serde_json::from_str(text).map_err(|error| {
        let before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = before.map(str::len).sum();
        let hint = match error.is_eof() {
            true => "the file ends early: did its shard finish?",
            false => "`merge` takes what a command wrote with `--json`",
        };
        let error =
            Diagnostic::syntax(whole.part(at..at), format!("these are not results: {error}"));
        Refusal::Input(vec![error.note(hint)])
    })
}

fn header(sources: &Sources, file: FileId) -> Result<Run, Refusal> {
    let Head { run, findings } = parse(sources, file)?;
    let obstacle = match (run, findings.first()) {
        (Some(Version { format: FORMAT }), _) => return Ok(parse::<Header>(sources, file)?.run),
        (Some(Version { format }), _) => {
            format!("it has format {format}, and this version reads {FORMAT}")
        }
        (None, Some(first)) => {
            format!("it has no `run`, and its first finding is: {}", first.message)
        }
        (None, None) => "it has no `run`, so it is not from a command that takes `--shard`".into(),
    };
    Err(Refusal::Usage(format!("`{}` cannot be merged: {obstacle}", sources.name(file))))
}

/// Sorts `shards`, and refuses them unless they are all of one run, each once.
fn check_whole(sources: &Sources, shards: &mut [(FileId, Run)]) -> Result<(), Refusal> {
    let refuse = |message: String| Err(Refusal::Usage(message));
    let (first, run) = &shards[0];
    let count = run.shard.map_or(1, |shard| shard.count);
    for (file, other) in &shards[1..] {
        if let Some(difference) = other.difference(run) {
            let [own, first] = [file, first].map(|file| sources.name(*file));
            return refuse(format!("`{own}` is not from the same run as `{first}`: {difference}"));
        }
    }
    let index = |(_, run): &(FileId, Run)| run.shard.map_or(1, |shard| shard.index);
    if let Some(stray) = shards.iter().find(|shard| !(1..=count).contains(&index(shard))) {
        return refuse(format!("`{}` is no shard from 1 to {count}", sources.name(stray.0)));
    }
    shards.sort_by_key(index);
    if let Some((one, other)) = shards.iter().tuple_windows().find(|(a, b)| index(a) == index(b)) {
        let [first, second] = [one, other].map(|(file, _)| sources.name(*file));
        return refuse(format!(
            "shard {}/{count} is repeated: `{first}` and `{second}`",
            index(one)
        ));
    }
    let absent = (1..=count).filter(|wanted| shards.binary_search_by_key(wanted, index).is_err());
    let named = absent.take(MAX_NAMED).map(|index| format!("{index}/{count}")).join(", ");
    match count - shards.len() {
        0 => Ok(()),
        1 => refuse(format!("shard {named} is missing")),
        2..=MAX_NAMED => refuse(format!("shards {named} are missing")),
        missing => refuse(format!("shards {named} and {} more are missing", missing - MAX_NAMED)),
    }
}

fn join<R: Results>(sources: &Sources, files: impl Iterator<Item = FileId>) -> Result<R, Refusal> {
    let read = |file| {
        let shard: R = parse(sources, file)?;
        let damaged = |why| Refusal::Usage(format!("`{}` is damaged: {why}", sources.name(file)));
        shard.contradiction().map(damaged).map_or(Ok(shard), Err)
    };
    let shards: Vec<R> = files.map(read).try_collect()?;
    shards.into_iter().exactly_one().or_else(|shards| {
        R::join(shards.collect())
            .map_err(|why| Refusal::Usage(format!("the shards cannot be joined: {why}")))
    })
}
