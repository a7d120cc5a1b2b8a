//! Times `backstop suite` on testgen2's suite: expansion against the Perl's, and batches against one
//! compilation for each test.
//!
//! `cargo build --release && cargo run --release --example suite_benchmark -- ../shared/testgen2`

mod measure;

use clap::Parser;
use measure::{Cost, Outcome, backstop, cost, median};
use process::Command;
use serde_json::Value;
use std::path::{Path, PathBuf};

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

fn main() -> Outcome<()> {
    let options = Options::parse();
    process::handle_interrupts()?;
    let (folder, scratch) = (options.folder.canonicalize()?, tempfile::tempdir()?);
    let scratch = scratch.path();
    cost(
        &Command::new("tar").arg("xf").arg(folder.join("templates.tar.xz")).arg("-C").arg(scratch),
    )?;
    let paths = std::fs::read_dir(scratch.join("template"))?.flatten().map(|entry| entry.path());
    let templates: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "tt")).collect();

    // Each round writes into a new folder, and the two programs take turns.
    let config = std::fs::read_to_string(folder.join("tgen.cnf"))?;
    let config_for = |name: String| -> Outcome<PathBuf> {
        let (path, out) = (scratch.join("tgen.cnf"), scratch.join(name));
        std::fs::write(&path, config.replace("'testsuite'", &format!("'{}'", out.display())))?;
        Ok(path)
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let expand = backstop().args(["suite", "expand", "-c"]);
        ours.push(cost(&expand.arg(config_for(format!("ours{round}"))?).args(&templates))?);
        if let Some(checkout) = &options.perl {
            let expand =
                Command::new("env").arg("-C").arg(checkout).args(["perl", "bin/tgen.pl", "-c"]);
            theirs.push(cost(&expand.arg(config_for(format!("perl{round}"))?).args(&templates))?);
        }
    }
    let ours = medians(&ours);
    println!("expand: {}", times(ours));
    if !theirs.is_empty() {
        let theirs = medians(&theirs);
        println!("the Perl: {}; {}", times(theirs), ratio(theirs, ours));
    }
    options.cc.iter().try_for_each(|cc| batches(&scratch.join("ours0"), cc, options.every))
}

fn batches(suite: &Path, cc: &str, every: usize) -> Outcome<()> {
    let run = |mode: &[&str]| -> Outcome<(Cost, Vec<Value>)> {
        let (report, results) = (suite.with_file_name("report.json"), tempfile::tempdir()?);
        let run = backstop().args(["suite", "run", "--cc", cc, "--options=-O0", "--json"]);
        let run = run.args(["--shard", &format!("1/{every}")]).args(mode);
        let time =
            cost(&run.arg("--results").arg(results.path()).arg(suite).arg("-o").arg(&report))?;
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
        "  alone: {}\n  in batches: {}; {}",
        times(alone_time),
        times(batched_time),
        ratio(alone_time, batched_time)
    );
    if different == 0 { Ok(()) } else { Err("the batches changed a verdict".into()) }
}

fn medians(costs: &[Cost]) -> Cost {
    let of = |part: fn(&Cost) -> f64| median(costs.iter().map(part));
    Cost { wall: of(|it| it.wall), cpu: of(|it| it.cpu), mebibytes: of(|it| it.mebibytes) }
}

fn times(Cost { wall, cpu, .. }: Cost) -> String {
    format!("{wall:.2} s, {cpu:.2} CPU s")
}

fn ratio(slow: Cost, fast: Cost) -> String {
    format!(
        "ratio {:.1} by the clock, {:.1} by CPU time",
        slow.wall / fast.wall,
        slow.cpu / fast.cpu
    )
}
