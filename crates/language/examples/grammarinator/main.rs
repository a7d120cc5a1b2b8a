//! How much text Backstop and Grammarinator need to cover a grammar's 2-paths, as ANTLR sees them.
//!
//! `cargo run --example grammarinator -- GRAMMAR START [TIMES]` needs `java`, Grammarinator's
//! commands, and ANTLR's jar in `ANTLR_JAR`. Grammarinator gets TIMES (100) times the text of the
//! sentences for `--paths-only`.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use backstop_language::{Criterion, Files, Format, Language, Options};

const BATCH: usize = 1000;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// What ANTLR made of a folder of texts.
#[derive(Default)]
struct Judged {
    texts: usize,
    refused: usize,
    bytes: usize,
    /// Each path, with the bytes up to the end of the first text that has it.
    paths: Vec<(String, usize)>,
}

fn run(command: &mut Command) -> Outcome<String> {
    let done = command.output()?;
    if !done.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&done.stderr)).into());
    }
    Ok(String::from_utf8(done.stdout)?)
}

/// Writes Backstop's sentences, and gives their size.
fn ours(grammar: &Path, start: &str, criterion: Criterion, folder: &Path) -> Outcome<usize> {
    let files =
        Files { path: grammar.into(), format: Format::Antlr, tokens: None, libraries: vec![] };
    let options = Options { criterion, strength: 2, seed: 0, weights: None, max: None };
    let texts =
        backstop_language::read(&mut source::Sources::default(), &files).and_then(|syntax| {
            let language = Language::new(syntax, Some(start))?;
            Ok(language.cover(&options)?.all.into_iter().map(|it| it.text).collect::<Vec<_>>())
        });
    let texts = texts.map_err(|error| format!("{error:?}"))?;
    for (index, text) in texts.iter().enumerate() {
        fs::write(folder.join(format!("{index:07}")), text)?;
    }
    Ok(texts.iter().map(String::len).sum())
}

/// Writes at least `bytes` of Grammarinator's.
fn theirs(grammar: &Path, start: &str, bytes: usize, scratch: &Path, folder: &Path) -> Outcome<()> {
    let stem = grammar.file_stem().ok_or("no grammar")?.to_string_lossy();
    let name = stem.trim_end_matches("Parser");
    let lexer = Some(grammar.with_file_name(format!("{name}Lexer.g4"))).filter(|it| it.exists());
    run(Command::new("grammarinator-process").args(lexer).arg(grammar).arg("-o").arg(scratch))?;
    let mut written = 0;
    for first in (0..).step_by(BATCH) {
        run(Command::new("grammarinator-generate")
            .arg(format!("{name}Generator.{name}Generator"))
            .args(["-r", start, "-d", "30", "--max-tokens", "300", "-j", "1"])
            .args([
                "-s",
                "grammarinator.runtime.simple_space_serializer",
                "--encoding-errors",
                "replace",
            ])
            .args(["-n", &BATCH.to_string(), "--random-seed", &(first + 1).to_string()])
            .args(["--sys-path", ".", "-o", "batch/%d"])
            .current_dir(scratch))?;
        for index in 0..BATCH {
            let path = folder.join(format!("{:07}", first + index));
            fs::rename(scratch.join(format!("batch/{index}")), &path)?;
            written += path.metadata()?.len() as usize;
            if written >= bytes {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn judge(grammar: &Path, start: &str, scratch: &Path, folders: &[PathBuf]) -> Outcome<Vec<Judged>> {
    let mut java = Command::new("java");
    java.args(["-Xss64m", "-cp", &std::env::var("ANTLR_JAR")?]);
    java.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/grammarinator/Trees.java"))
        .arg(scratch);
    for folder in folders {
        java.arg(grammar).arg(start).arg(folder);
    }
    let mut all = Vec::<Judged>::new();
    for line in run(&mut java)?.lines() {
        match (&line.split(' ').collect::<Vec<_>>()[..], all.last_mut()) {
            (["folder", ..], _) => all.push(Judged::default()),
            (["path", key], Some(it)) => it.paths.push(((*key).into(), it.bytes)),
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
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [grammar, start, rest @ ..] = &arguments[..] else {
        return Err("expected GRAMMAR START [TIMES]".into());
    };
    let (grammar, scratch) = (&std::path::absolute(grammar)?, tempfile::tempdir()?);
    let times = rest.first().map_or(Ok(100), |it| it.parse::<usize>())?;
    let names = ["paths-only", "default", "grammarinator"];
    let folders = names.map(|name| scratch.path().join(name));
    folders.iter().try_for_each(fs::create_dir)?;
    let bytes = ours(grammar, start, Criterion::Paths, &folders[0])?;
    ours(grammar, start, Criterion::Local, &folders[1])?;
    theirs(grammar, start, times * bytes, scratch.path(), &folders[2])?;

    let all = judge(grammar, start, scratch.path(), &folders)?;
    let known: BTreeSet<&str> = all.iter().flat_map(|it| &it.paths).map(|it| &*it.0).collect();
    println!("{} paths are in some parse tree", known.len());
    for (name, Judged { texts, refused, bytes, paths }) in names.iter().zip(&all) {
        let (count, last) = (paths.len(), paths.last().map_or(0, |it| it.1));
        println!(
            "{name:13} {texts} texts ({refused} refused), {bytes} bytes: {count} paths, the last at byte {last}"
        );
        let own: BTreeSet<&str> = paths.iter().map(|it| &*it.0).collect();
        known.difference(&own).take(5).for_each(|path| println!("    lacks {path}"));
    }
    Ok(())
}
