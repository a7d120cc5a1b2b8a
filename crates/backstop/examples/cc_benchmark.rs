//! Measures `test --cc` beside Csmith: the faults that each finds in the same processor time.
//!
//! `cargo build --release && cargo run --release --example cc_benchmark -- SPEC SECONDS CC…`
//!
//! It needs Linux, gcc, and Debian's `csmith` and `libcsmith-dev`.

use itertools::Itertools;
use process::{Command, Finished};
use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;
use std::time::Duration;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const COMPILING: Duration = Duration::from_secs(60);
/// Some of Csmith's programs do not end. One that gcc's code runs for longer is passed over.
const RUNNING: Duration = Duration::from_millis(250);

/// The processor time of all children so far, in seconds.
fn spent() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks: Vec<f64> = fields.skip(13).take(2).map(str::parse).try_collect()?;
    Ok(ticks.iter().sum::<f64>() / 100.0)
}

/// Calls `round` with each seed until `seconds` are spent, and prints the faults that it names.
fn measure(
    title: &str,
    seconds: f64,
    mut round: impl FnMut(u64) -> Result<Vec<String>>,
) -> Result<()> {
    let (start, mut first, mut faults, mut rounds) = (spent()?, None, Vec::new(), 0);
    while spent()? - start < seconds {
        faults.extend(round(rounds)?);
        rounds += 1;
        first = first.or((!faults.is_empty()).then_some(spent()? - start));
    }
    let first = first.map_or("none".into(), |first| format!("after {first:.1} s"));
    let kinds: BTreeSet<_> = faults.iter().collect();
    println!(
        "  {title}: {rounds} rounds in {:.0} s; first fault {first}; {} reports, {} distinct",
        spent()? - start,
        faults.len(),
        kinds.len()
    );
    kinds.iter().for_each(|kind| println!("    {kind}"));
    Ok(())
}

/// One default run. Each fault is named by its shrunk statement.
fn backstop(spec: &str, compiler: &Command, seed: u64) -> Result<Vec<String>> {
    let binary = std::env::current_exe()?.with_file_name("../backstop");
    let arguments =
        ["test", spec, "--json", "--cc", &compiler.to_string(), "--seed", &seed.to_string()];
    let run = Command::new(binary.to_string_lossy()).args(arguments).output_cap(1 << 26);
    let finished = run.execute(Duration::from_secs(3600))?;
    let report: serde_json::Value = serde_json::from_str(&finished.output)?;
    let findings = report["findings"].as_array().filter(|_| report["faults"].is_array());
    let failed = findings.ok_or(finished.errors)?.iter().filter(|it| it["kind"] == "failed-test");
    Ok(failed.filter_map(|finding| Some(finding["message"].as_str()?.to_owned())).collect())
}

/// One program, with gcc as the oracle. Nothing shrinks it, so a fault is named by its symptom.
fn csmith(folder: &Path, compiler: &Command, seed: u64) -> Result<Vec<String>> {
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

fn main() -> Result<()> {
    let arguments = std::env::args().collect_vec();
    let [_, spec, seconds, compilers @ ..] = &arguments[..] else {
        return Err("usage: cc_benchmark SPEC SECONDS CC…".into());
    };
    let folder = tempfile::tempdir()?;
    for compiler in compilers {
        println!("{compiler}");
        let compiler: Command = compiler.parse()?;
        measure("Backstop", seconds.parse()?, |seed| backstop(spec, &compiler, seed))?;
        measure("Csmith", seconds.parse()?, |seed| csmith(folder.path(), &compiler, seed))?;
    }
    Ok(())
}
