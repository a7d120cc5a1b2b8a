//! Times `backstop suite` on testgen2's suite: expansion against the Perl's, and batches against one
//! compilation for each test.
//!
//! `cargo build --release && cargo run --release --example suite_benchmark -- ../shared/testgen2`

use clap::Parser;
use serde_json::Value;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 5;

#[derive(Parser)]
struct Options {
    /// The folder with `templates.tar.xz` and `tgen.cnf`
    folder: PathBuf,
    /// A checkout of p5-Testgen, to compare expansion with
    #[arg(long, value_name = "DIR")]
    perl: Option<PathBuf>,
    /// A compiler to compare batches with; may be repeated
    #[arg(long, value_name = "CMD")]
    cc: Vec<String>,
    /// Run only every N-th test
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
}

/// Seconds on the clock, and of the processors.
#[derive(Clone, Copy)]
struct Time {
    wall: f64,
    cpu: f64,
}

impl std::fmt::Display for Time {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:.2} s, {:.2} CPU s", self.wall, self.cpu)
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let backstop = std::env::current_exe()?.with_file_name("../backstop");
    let (folder, scratch) = (options.folder.canonicalize()?, tempfile::tempdir()?);
    let scratch = scratch.path();
    timed(Command::new("tar").arg("xf").arg(folder.join("templates.tar.xz")).current_dir(scratch))?;
    let paths = std::fs::read_dir(scratch.join("template"))?.flatten().map(|entry| entry.path());
    let templates: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "tt")).collect();

    // Each round writes into a new folder, and the two programs take turns.
    let config = std::fs::read_to_string(folder.join("tgen.cnf"))?;
    let config_for = |name: String| -> Result<PathBuf> {
        let (path, out) = (scratch.join("tgen.cnf"), scratch.join(name));
        std::fs::write(&path, config.replace("'testsuite'", &format!("'{}'", out.display())))?;
        Ok(path)
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let mut expand = Command::new(&backstop);
        expand.args(["suite", "expand", "-c"]).arg(config_for(format!("ours{round}"))?);
        ours.push(timed(expand.args(&templates))?);
        if let Some(checkout) = &options.perl {
            let mut expand = Command::new("perl");
            expand.args(["bin/tgen.pl", "-c"]).arg(config_for(format!("perl{round}"))?);
            theirs.push(timed(expand.args(&templates).current_dir(checkout))?);
        }
    }
    let ours = median(ours);
    println!("expand: {ours}");
    if !theirs.is_empty() {
        let theirs = median(theirs);
        println!("the Perl: {theirs}; {}", ratio(theirs, ours));
    }
    options
        .cc
        .iter()
        .try_for_each(|cc| batches(&backstop, &scratch.join("ours0"), cc, options.every))
}

fn batches(backstop: &Path, suite: &Path, cc: &str, every: usize) -> Result<()> {
    let run = |mode: &[&str]| -> Result<(Time, Vec<Value>)> {
        let (report, mut run) = (suite.with_file_name("report.json"), Command::new(backstop));
        run.args([
            "suite",
            "run",
            "--cc",
            cc,
            "--options=-O0",
            "--json",
            "--shard",
            &format!("1/{every}"),
        ]);
        let time = timed(
            run.args(mode)
                .arg("--results")
                .arg(tempfile::tempdir()?.path())
                .arg(suite)
                .arg("-o")
                .arg(&report),
        )?;
        let mut report: Value = serde_json::from_slice(&std::fs::read(report)?)?;
        Ok((time, serde_json::from_value(report["tests"].take())?))
    };
    let ((batched_time, batched), (alone_time, alone)) = (run(&["--batch"])?, run(&[])?);
    let differs = |(a, b): &(&Value, &Value)| a["name"] != b["name"] || a["result"] != b["result"];
    let different =
        alone.iter().zip(&batched).filter(differs).count() + alone.len().abs_diff(batched.len());
    let failed = alone.iter().filter(|test| test["result"] != "pass").count();
    println!("{cc}: {} tests, {failed} not passed, {different} verdicts differ", alone.len());
    println!(
        "  alone: {alone_time}\n  in batches: {batched_time}; {}",
        ratio(alone_time, batched_time)
    );
    if different == 0 { Ok(()) } else { Err("the batches changed a verdict".into()) }
}

/// Runs `command` under a shell, which can tell what its children used.
fn timed(command: &mut Command) -> Result<Time> {
    let mut shell = Command::new("bash");
    shell.args(["-c", r#""$@" >/dev/null; status=$?; LC_ALL=C; times; exit $status"#, "bash"]);
    shell.arg(command.get_program()).args(command.get_args()).stderr(Stdio::inherit());
    shell.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    let start = Instant::now();
    let done = shell.output()?;
    let wall = start.elapsed().as_secs_f64();
    if !matches!(done.status.code(), Some(0 | 1)) {
        return Err(format!("{:?} ended with {}", command.get_program(), done.status).into());
    }
    let seconds = |word: &str| {
        let (minutes, seconds) = word.strip_suffix('s')?.split_once('m')?;
        Some(60.0 * minutes.parse::<f64>().ok()? + seconds.parse::<f64>().ok()?)
    };
    let cpu = String::from_utf8(done.stdout)?.split_whitespace().map(seconds).sum::<Option<f64>>();
    Ok(Time { wall, cpu: cpu.ok_or("cannot read the shell's times")? })
}

fn median(times: Vec<Time>) -> Time {
    let of = |part: fn(&Time) -> f64| {
        let mut values: Vec<f64> = times.iter().map(part).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Time { wall: of(|time| time.wall), cpu: of(|time| time.cpu) }
}

fn ratio(slow: Time, fast: Time) -> String {
    format!(
        "ratio {:.1} by the clock, {:.1} by CPU time",
        slow.wall / fast.wall,
        slow.cpu / fast.cpu
    )
}
