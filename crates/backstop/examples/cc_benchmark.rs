//! Measures `test --cc` beside Csmith: the faults that each finds in the same processor time.
//!
//! `cargo build --release && cargo run --release --example cc_benchmark -- SPEC SECONDS CC…`
//!
//! It needs Linux, gcc, and Debian's `csmith` and `libcsmith-dev`.

mod measure;

use itertools::Itertools;
use measure::{Outcome, children_seconds};
use process::{Command, Finished};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

const COMPILING: Duration = Duration::from_secs(60);
/// Some of Csmith's programs do not end. One that gcc's code runs for longer is passed over.
const RUNNING: Duration = Duration::from_millis(250);

/// Calls `round` with each seed until `seconds` are spent, and prints the faults that it names.
fn search(
    title: &str,
    seconds: f64,
    mut round: impl FnMut(u64) -> Outcome<Vec<String>>,
) -> Outcome<()> {
    let (start, mut first, mut faults, mut rounds) = (children_seconds(), None, Vec::new(), 0);
    while children_seconds() - start < seconds {
        faults.extend(round(rounds)?);
        rounds += 1;
        first = first.or((!faults.is_empty()).then_some(children_seconds() - start));
    }
    let first = first.map_or("none".into(), |first| format!("after {first:.1} s"));
    let kinds: BTreeSet<_> = faults.iter().collect();
    println!(
        "  {title}: {rounds} rounds in {:.0} s; first fault {first}; {} reports, {} distinct",
        children_seconds() - start,
        faults.len(),
        kinds.len()
    );
    kinds.iter().for_each(|kind| println!("    {kind}"));
    Ok(())
}

/// One default run. Each fault is named by its shrunk statement.
fn backstop(spec: &str, compiler: &Command, seed: u64) -> Outcome<Vec<String>> {
    let arguments =
        ["test", spec, "--json", "--cc", &compiler.to_string(), "--seed", &seed.to_string()];
    let run = measure::backstop().args(arguments).output_cap(1 << 26);
    let finished = run.execute(Duration::from_secs(3600))?;
    let report: serde_json::Value = serde_json::from_str(&finished.output)?;
    let findings = report["findings"].as_array().filter(|_| report["faults"].is_array());
    let failed = findings.ok_or(finished.errors)?.iter().filter(|it| it["kind"] == "failed-test");
    Ok(failed.filter_map(|finding| Some(finding["message"].as_str()?.to_owned())).collect())
}

/// One program, with gcc as the oracle. Nothing shrinks it, so a fault is named by its symptom.
fn csmith(folder: &Path, compiler: &Command, seed: u64) -> Outcome<Vec<String>> {
    let run = |command: Command, limit| command.in_folder(folder).execute(limit);
    let made =
        run(Command::new("csmith").args(["--seed", &seed.to_string(), "-o", "a.c"]), COMPILING)?;
    let build = |compiler: Command| {
        run(compiler.args(["-w", "-I/usr/include/csmith", "a.c", "-o", "a", "-lm"]), COMPILING)
    };
    let start = |limit| run(Command::new(folder.join("a").to_string_lossy()), limit);
    if !made.succeeded() || !build(Command::new("gcc"))?.succeeded() {
        return Err(format!("Csmith's program {seed} does not build with gcc").into());
    }
    let Some(expected) = Some(start(RUNNING)?).filter(Finished::succeeded) else {
        return Ok(Vec::new());
    };
    let built = build(compiler.clone())?;
    if !built.succeeded() {
        let said = built.errors.lines().find(|line| !line.contains("warning")).unwrap_or_default();
        return Ok(vec![format!("refused: {}", said.replace(|it: char| it.is_ascii_digit(), ""))]);
    }
    Ok(match start(8 * RUNNING)? {
        actual if !actual.succeeded() => vec![format!("the program {}", actual.ending())],
        actual if actual.output != expected.output => vec!["a wrong checksum".into()],
        _ => Vec::new(),
    })
}

fn main() -> Outcome<()> {
    let arguments = std::env::args().collect_vec();
    let [_, spec, seconds, compilers @ ..] = &arguments[..] else {
        return Err("usage: cc_benchmark SPEC SECONDS CC…".into());
    };
    let folder = tempfile::tempdir()?;
    for compiler in compilers {
        println!("{compiler}");
        let compiler: Command = compiler.parse()?;
        search("Backstop", seconds.parse()?, |seed| backstop(spec, &compiler, seed))?;
        search("Csmith", seconds.parse()?, |seed| csmith(folder.path(), &compiler, seed))?;
    }
    Ok(())
}
