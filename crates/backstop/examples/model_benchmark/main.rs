//! The figures of docs/model-benchmarks.md. Build `backstop` with the same profile first.

#[path = "../measure/mod.rs"]
mod measure;
mod translate;

use clap::Parser;
use itertools::Itertools;
use measure::{children_seconds, cost, median};
use process::Command;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Parser)]
enum Job {
    /// Print the Remopla for one of the programs in examples/remopla/benchmark
    Translate { program: PathBuf, bits: u32 },
    /// Time `model check` with and without its reductions, at 4 to 8 bits
    Reduction {
        /// The seconds after which a run is left out
        #[arg(long, default_value = "20")]
        time: String,
        /// Ask for the end of `main`, which is reachable, and not for a failed assertion
        #[arg(long)]
        end: bool,
    },
    /// Measure `model reduce` and `model check` on up to 100,000 statements, with GNU time
    Growth,
    /// Time `model check` and Moped 1.0.15 on the examples in a folder
    Moped { moped: PathBuf, examples: PathBuf },
}

fn main() {
    process::handle_interrupts().unwrap();
    let folder = tempfile::tempdir().unwrap();
    match Job::parse() {
        Job::Translate { program, bits } => {
            print!("{}", translate::translate(&read(&program), bits))
        }
        Job::Reduction { time, end } => reduction(&folder.path().join("model.rem"), &time, end),
        Job::Growth => growth(folder.path()),
        Job::Moped { moped, examples } => against_moped(&moped, &examples),
    }
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn programs() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/remopla/benchmark");
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted().collect()
}

fn backstop(job: &str, model: &Path) -> Command {
    measure::backstop().args(["model", job]).arg(model)
}

/// The exit status, the output, and the mean processor time of runs that take 0.1 s together.
fn timed(command: &Command) -> (i32, String, f64) {
    let (before, mut runs) = (children_seconds(), 0.0);
    loop {
        let output =
            command.execute(Duration::MAX).unwrap_or_else(|error| panic!("{command}: {error}"));
        let seconds = children_seconds() - before;
        runs += 1.0;
        if seconds >= 0.1 {
            let status = output.status.and_then(|it| it.code()).filter(|&status| status != 2);
            let status = status.unwrap_or_else(|| panic!("{command}: {output:?}"));
            return (status, output.output, seconds / runs);
        }
    }
}

fn reduction(model: &Path, limit: &str, end: bool) {
    println!("| Program | 4 bits | 5 bits | 6 bits | 7 bits | 8 bits |\n|---|---|---|---|---|---|");
    let mut pairs = Vec::new();
    for program in programs() {
        let mut is_over = [false; 2];
        let mut cell = |bits| {
            let text = translate::translate(&read(&program), bits);
            std::fs::write(model, &text).unwrap();
            let label = if end { translate::last_label(&text) } else { translate::FAILURE };
            let runs = [0, 1].map(|side| {
                let command = backstop("check", model).args(["--label", label, "--time", limit]);
                let command = command.args((side == 0).then_some("--no-reduce"));
                // What ran out of time at one width is not tried at the next.
                let run = (!is_over[side]).then(|| timed(&command)).filter(|run| run.0 != 3);
                is_over[side] = run.is_none();
                run
            });
            if let [Some(alone), Some(reduced)] = &runs {
                assert_eq!(alone.0, reduced.0, "{} at {bits} bits", program.display());
                pairs.push((bits, alone.2, reduced.2));
            }
            runs.map(|run| run.map_or("out".into(), |run| format!("{:.3}", run.2))).join(" / ")
        };
        let cells = (4..=8).map(&mut cell).join(" | ");
        println!("| {} | {cells} |", program.file_stem().unwrap().display());
    }
    let totals = |bits: std::ops::RangeInclusive<u32>| {
        let pairs = pairs.iter().filter(|pair| bits.contains(&pair.0));
        let (alone, reduced) = pairs.fold((0.0, 0.0), |sums, it| (sums.0 + it.1, sums.1 + it.2));
        format!("{alone:.2} / {reduced:.2} = {:.1}", alone / reduced)
    };
    println!("| total | {} |", (4..=8).map(|bits| totals(bits..=bits)).join(" | "));
    let median = median(pairs.iter().map(|pair| pair.1 / pair.2));
    println!(
        "\nOver {} pairs: {}, and the median ratio is {median:.1}",
        pairs.len(),
        totals(4..=8)
    );
}

/// Programs of about `size` bytecodes, of three shapes, whose constants fit into `bits`.
fn large_programs(size: usize, bits: u32) -> [(&'static str, String); 3] {
    let step = |it: usize| {
        format!("if (a < {}) {{ b = a + g; }} else {{ g = b; a = a - 1; }}\n", it % (1 << bits))
    };
    let function = |it: usize| {
        let call = if it == 0 { "b".into() } else { format!("f{}(b, a)", it - 1) };
        format!(
            "int f{it}(a, b) {{ {} while (a < b) {{ a = a + 1; }} return {call}; }}\n",
            step(it)
        )
    };
    let (count, main) = (size / 26, "void main(a, b)");
    let shared = |it: usize| format!("x{it} = f0(a, b); if (x{it} > b) {{ a = x{it}; }}\n");
    [
        (
            "one long module",
            format!("static g; {main} {{ {} assert a != b; }}", (0..size / 14).map(step).join("")),
        ),
        (
            "many modules",
            format!(
                "static g; {} {main} {{ assert f{}(a, b) != 3; }}",
                (0..count).map(function).join(""),
                count - 1
            ),
        ),
        (
            "many variables and calls",
            format!(
                "static g; {} {main} {{ {} assert a != b; }}",
                function(0),
                (0..size / 9).map(shared).join("")
            ),
        ),
    ]
}

fn growth(folder: &Path) {
    println!("| Shape | Statements | `reduce` | `check` |\n|---|---|---|---|");
    let (model, reduced) = (folder.join("model.rem"), folder.join("reduced.rem"));
    for (shape, size) in (0..3).cartesian_product([1000, 10_000, 100_000]) {
        let write = |bits| {
            let (name, program) = &large_programs(size, bits)[shape];
            let text = translate::translate(program, bits);
            std::fs::write(&model, &text).unwrap();
            (*name, text.lines().filter(|line| line.contains(": ")).count())
        };
        let (name, statements) = write(8);
        let reducing = cost(&backstop("reduce", &model).arg("-o").arg(&reduced)).unwrap();
        write(3);
        let checking =
            cost(&backstop("check", &model).args(["--label", translate::FAILURE])).unwrap();
        println!("| {name} | {statements} | {reducing} | {checking} |");
    }
}

fn against_moped(moped: &Path, examples: &Path) {
    let mut runs = vec![
        ("lock.pds", "q:err", ""),
        ("lock-error.pds", "q:err", ""),
        ("plot.pds", "q:main1", ""),
    ];
    runs.extend([("heapify.pds", "q:error", ""), ("lock.bp", "E", ""), ("lock2.bp", "E", "")]);
    runs.extend(["bebop_10.bp", "bebop_100.bp", "bebop_800.bp"].map(|file| (file, "reach", "")));
    for file in ["quicksort_withvars.pds", "quicksort_random.pds"] {
        runs.extend(
            ["", "K=4", "N=4 K=1", "N=5 K=1", "N=4 M=10 K=2"]
                .map(|defines| (file, "q:error", defines)),
        );
    }
    println!("| Model | Defines | Moped | Backstop |\n|---|---|---|---|");
    let mut totals = [0.0; 2];
    for (file, label, defines) in runs {
        let (path, flags) =
            (examples.join(file), defines.split_whitespace().map(|it| format!("-D{it}")));
        let mode = if file.ends_with(".bp") { "-br" } else { "-r" };
        let theirs = timed(
            &Command::new(moped.to_string_lossy())
                .args([mode, "-s0"])
                .args(flags.clone())
                .arg(&path)
                .arg(label),
        );
        let ours = timed(&backstop("check", &path).args(["--label", label]).args(flags));
        assert_eq!(theirs.1.trim(), ["NO.", "YES."][ours.0 as usize], "{file} {defines}");
        totals = [totals[0] + theirs.2, totals[1] + ours.2];
        println!("| {file} | {defines} | {:.3} s | {:.3} s |", theirs.2, ours.2);
    }
    println!("| total | | {:.2} s | {:.2} s |", totals[0], totals[1]);
}
