//! What the benchmarks share: the binary that was built with them, and the cost of a run.

#![allow(dead_code)]

use itertools::Itertools;
use process::{Command, Scratch};
use std::error::Error;
use std::time::{Duration, Instant};

pub type Outcome<T> = Result<T, Box<dyn Error>>;

/// `cargo build` makes it, in the same profile.
pub fn backstop() -> Command {
    let own = std::env::current_exe().expect("a benchmark is a file");
    Command::new(own.with_file_name("../backstop").to_string_lossy())
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// Seconds on the clock.
    pub wall: f64,
    /// Seconds of the processors.
    pub cpu: f64,
    /// The peak of resident memory.
    pub mebibytes: f64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:.2} s, {:.0} MiB", self.cpu, self.mebibytes)
    }
}

/// Runs `command` under GNU time. It must come to an answer, which is an exit with 0 or 1.
pub fn cost(command: &Command) -> Outcome<Cost> {
    cost_with_exit(command, &[0, 1])
}

/// As [`cost`], for a command that must exit with one of `codes`.
pub fn cost_with_exit(command: &Command, codes: &[i32]) -> Outcome<Cost> {
    let (folder, start) = (Scratch::new()?, Instant::now());
    let figures = folder.path().join("figures");
    let time = Command::new("time").args(["-q", "-f", "%U %S %M", "-o"]).arg(&figures);
    let done = time.arg(command.program()).args(command.arguments()).execute(Duration::MAX)?;
    let wall = start.elapsed().as_secs_f64();
    if !done.status.and_then(|status| status.code()).is_some_and(|code| codes.contains(&code)) {
        return Err(format!("`{command}` {}\n{}{}", done.ending(), done.output, done.errors).into());
    }
    let figures = std::fs::read_to_string(figures)?;
    let figures = figures.split_whitespace().flat_map(str::parse::<f64>).collect_tuple();
    let (user, system, kibibytes) = figures.ok_or("`time` is not GNU's")?;
    Ok(Cost { wall, cpu: user + system, mebibytes: kibibytes / 1024.0 })
}

/// The processor time of one run that succeeds and prints nothing. Unlike GNU time, bash gives it to
/// the millisecond.
pub fn processor_seconds(command: &Command) -> Outcome<f64> {
    let script = "LC_ALL=C TIMEFORMAT='%3U %3S'; { time \"$@\"; } 2>&1";
    let bash = Command::new("bash").args(["-c", script, "bash", command.program()]);
    let done = bash.args(command.arguments()).execute(Duration::MAX)?;
    if !done.succeeded() {
        return Err(format!("`{command}` {}\n{}", done.ending(), done.output).into());
    }
    Ok(done.output.split_whitespace().map(str::parse::<f64>).sum::<Result<_, _>>()?)
}

/// What `work` gives, and its seconds on the clock.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = values.into_iter().sorted_by(f64::total_cmp).collect_vec();
    values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
}

/// The processor time of all children that have ended, which Linux gives in hundredths of a second.
pub fn children_seconds() -> f64 {
    let status = std::fs::read_to_string("/proc/self/stat").expect("this is Linux");
    let fields = status.rsplit(") ").next().unwrap_or_default().split(' ');
    fields.skip(13).take(2).flat_map(str::parse::<f64>).sum::<f64>() / 100.0
}
