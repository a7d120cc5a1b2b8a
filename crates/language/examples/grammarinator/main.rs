//! How much text Backstop and Grammarinator need to cover a grammar, as ANTLR sees it.
//!
//! `cargo run --example grammarinator -- GRAMMAR START [FOLDER]` needs `java`, Grammarinator's
//! commands, and ANTLR's jar in `ANTLR_JAR`. Grammarinator's texts are kept in FOLDER, for the next
//! run on that grammar.
//!
//! Each of Backstop's sets is compared on what it promises: `--paths-only` on 2-paths, and the
//! default set on those and pairs of siblings. Grammarinator gets 100 times the text of each.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backstop_language::{Criterion, Files, Format, Language, Options};
use itertools::Itertools;
use process::{Command, Scratch};

const TIMES: usize = 100;
const BATCH: usize = 1000;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// What ANTLR made of some texts.
#[derive(Default)]
struct Judged {
    texts: usize,
    refused: usize,
    bytes: usize,
    /// Each path and pair, with the bytes up to the end of the first text that has it.
    seen: HashMap<String, usize>,
}

impl Judged {
    /// The texts of all runs, one after another.
    fn joined(runs: &[Judged]) -> Judged {
        runs.iter().fold(Judged::default(), |mut all, run| {
            for (key, at) in &run.seen {
                all.seen.entry(key.clone()).or_insert(all.bytes + at);
            }
            let (texts, refused) = (all.texts + run.texts, all.refused + run.refused);
            Judged { texts, refused, bytes: all.bytes + run.bytes, ..all }
        })
    }

    fn print(&self, name: &str, goal: &HashSet<&String>) {
        let Judged { texts, refused, bytes, seen } = self;
        let places = goal.iter().filter_map(|&it| seen.get(it)).collect_vec();
        let (count, last) = (places.len(), places.into_iter().max().unwrap_or(&0));
        println!(
            "  {name:13} {count}, the last at byte {last} of {bytes}; {refused} of {texts} texts refused"
        );
        let lacking = goal.iter().filter(|&&it| !seen.contains_key(it)).sorted();
        lacking.take(3).for_each(|key| println!("      lacks {key}"));
    }
}

fn run(command: Command) -> Outcome<String> {
    let done = command.clone().output_cap(usize::MAX).execute(Duration::MAX)?;
    if !done.succeeded() {
        return Err(format!("{command}: {}", done.errors).into());
    }
    Ok(done.output)
}

fn ours(grammar: &Path, start: &str, criterion: Criterion) -> Outcome<Vec<Vec<u8>>> {
    let files =
        Files { path: grammar.into(), format: Format::Antlr, tokens: None, libraries: vec![] };
    let options = Options { criterion, strength: 2, seed: 0, weights: None, max: None };
    let texts =
        backstop_language::read(&mut source::Sources::default(), &files).and_then(|syntax| {
            let language = Language::new(syntax, Some(start))?;
            Ok(language
                .cover(&options, &|_| {})?
                .all
                .into_iter()
                .map(|it| it.text.into())
                .collect())
        });
    Ok(texts.map_err(|error| format!("{error:?}"))?)
}

/// At least `total` bytes of Grammarinator's texts, in runs of at least `each`.
fn theirs(
    grammar: &Path,
    start: &str,
    [each, total]: [usize; 2],
    kept: &Path,
) -> Outcome<Vec<Vec<Vec<u8>>>> {
    let stem = grammar.file_stem().ok_or("no grammar")?.to_string_lossy();
    let name = stem.trim_end_matches("Parser");
    let lexer = Some(grammar.with_file_name(format!("{name}Lexer.g4"))).filter(|it| it.exists());
    run(Command::new("grammarinator-process").args(lexer).arg(grammar).arg("-o").arg(kept))?;
    let (mut runs, mut current, mut own, mut all) = (Vec::new(), Vec::new(), 0, 0);
    for number in 0.. {
        let batch = kept.join(format!("from-{}", number - number % BATCH));
        if !batch.exists() {
            run(Command::new("grammarinator-generate")
                .arg(format!("{name}Generator.{name}Generator"))
                .args(["-r", start, "-d", "30", "--max-tokens", "300", "-j", "1"])
                .args(["-s", "grammarinator.runtime.simple_space_serializer"])
                .args(["-n", &BATCH.to_string(), "--random-seed", &(number + 1).to_string()])
                .args(["--encoding-errors", "replace", "--sys-path", ".", "-o", "batch/%d"])
                .in_folder(kept))?;
            fs::rename(kept.join("batch"), &batch)?;
        }
        let text = fs::read(batch.join((number % BATCH).to_string()))?;
        (own, all) = (own + text.len(), all + text.len());
        current.push(text);
        if own >= each || all >= total {
            runs.push(std::mem::take(&mut current));
            own = 0;
        }
        if all >= total {
            break;
        }
    }
    Ok(runs)
}

fn judge(grammar: &Path, start: &str, sets: &[Vec<Vec<u8>>]) -> Outcome<Vec<Judged>> {
    let scratch = Scratch::new()?;
    let mut java = Command::new("java")
        .args(["-Xss64m", "-XX:+UseSerialGC", "-cp", &std::env::var("ANTLR_JAR")?])
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/grammarinator/Trees.java"))
        .arg(scratch.path());
    for (number, texts) in sets.iter().enumerate() {
        let folder = scratch.path().join(number.to_string());
        fs::create_dir(&folder)?;
        for (index, text) in texts.iter().enumerate() {
            fs::write(folder.join(format!("{index:07}")), text)?;
        }
        java = java.arg(grammar).arg(start).arg(folder);
    }
    let mut all = Vec::<Judged>::new();
    for line in run(java)?.lines() {
        match (&line.split(' ').collect_vec()[..], all.last_mut()) {
            (["folder", ..], _) => all.push(Judged::default()),
            (["path" | "pair", _], Some(it)) => _ = it.seen.insert(line.into(), it.bytes),
            ([verdict @ ("accepted" | "refused"), bytes, _], Some(it)) => {
                it.texts += 1;
                it.refused += usize::from(*verdict == "refused");
                it.bytes += bytes.parse::<usize>()?;
            }
            _ => {}
        }
    }
    Ok(all)
}

fn main() -> Outcome<()> {
    process::handle_interrupts()?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [grammar, start, rest @ ..] = &arguments[..] else {
        return Err("expected GRAMMAR START [FOLDER]".into());
    };
    let (grammar, scratch) = (&std::path::absolute(grammar)?, Scratch::new()?);
    let kept = rest.first().map_or(scratch.path().to_owned(), PathBuf::from);
    let own = [ours(grammar, start, Criterion::Paths)?, ours(grammar, start, Criterion::Local)?];
    let budgets = own.each_ref().map(|texts| TIMES * texts.iter().map(Vec::len).sum::<usize>());
    let sets = [own.to_vec(), theirs(grammar, start, budgets, &kept)?].concat();

    let all = judge(grammar, start, &sets)?;
    let [paths_only, default, runs @ ..] = &all[..] else { return Err("no verdicts".into()) };
    let everything: HashSet<_> = all.iter().flat_map(|it| it.seen.keys()).collect();
    let paths: HashSet<_> =
        everything.iter().copied().filter(|it| it.starts_with("path")).collect();
    println!("{} paths are in some parse tree", paths.len());
    paths_only.print("paths-only", &paths);
    default.print("default", &paths);
    runs.iter()
        .filter(|it| it.bytes >= budgets[0])
        .for_each(|it| it.print("grammarinator", &paths));
    let whole = Judged::joined(runs);
    whole.print("all its runs", &paths);
    println!("{} paths and pairs are in some parse tree", everything.len());
    default.print("default", &everything);
    whole.print("grammarinator", &everything);
    Ok(())
}
