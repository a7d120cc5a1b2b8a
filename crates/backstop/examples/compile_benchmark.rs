//! Measures `backstop compile` beside `gcc -O0 -S`, the code of each, and what checking costs.
//!
//! `cargo build --release && cargo run --release --example compile_benchmark -- SPEC…`
//!
//! `--compiling`, `--running`, `--checking` and `--verifying` each ask for one table alone.

mod measure;
#[path = "../tests/programs_support/mod.rs"]
mod programs_support;

use ir::random::Size;
use measure::{Outcome, backstop, cost_with_exit, processor_seconds, timed};
use programs_support::linked::{Compiled, Route, ThroughC, assert_none, output, text, write};
use programs_support::{Case, LAYOUT, example_paths, examples, read};
use std::path::{Path, PathBuf};

/// The least time of up to five runs, in seconds. Slow work is run fewer times.
fn fastest(mut work: impl FnMut() -> Outcome<()>) -> Outcome<f64> {
    let mut times = Vec::new();
    while times.len() < 5 && times.iter().sum::<f64>() < 1.0 {
        let (done, seconds) = timed(&mut work);
        done?;
        times.push(seconds);
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}

fn main() -> Outcome<()> {
    // gcc has one thread, so Backstop gets one too.
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let backstop = PathBuf::from(backstop().program());
    let (tables, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with("--"));
    let wants = |table: &str| tables.is_empty() || tables.iter().any(|each| each == table);
    if !backstop.exists() || paths.is_empty() {
        return Err("usage, after `cargo build --release`: compile_benchmark SPEC…".into());
    }
    for path in paths {
        let mut sources = source::Sources::default();
        let file = sources.read(path.as_ref())?;
        let spec = spec::Spec::read_burs(&mut sources, file, None);
        let spec = spec.map_err(|_| "the specification has errors")?;
        if spec.layout() != LAYOUT {
            return Err("the programs are for little-endian machines of 64 bits".into());
        }
        let generator = codegen::Generator::new(&spec).map_err(|_| "it is not a whole back end")?;
        let tools = toolchain::Toolchain::new(&spec.machine.name, None, None);
        let (compiler, emulator) = (tools.compiler()?, tools.runner("run".as_ref())?);
        let ours = Compiled { backstop: backstop.clone(), spec: path.as_str().into(), tools };
        let runner = &|program: &Path| ours.runner(program);
        let theirs = ThroughC { compiler, flags: &["-O0", "-w", "-fno-pie"], runner };

        println!("## {path}\n");
        if wants("--compiling") {
            compiling(&ours, &theirs, &generator)?;
        }
        if wants("--checking") {
            checking(&ours)?;
        }
        if wants("--verifying") {
            verifying(&ours)?;
        }
        if wants("--running") {
            match emulator.arguments() {
                [] => println!("\nRunning natively:\n"),
                _ => println!("\nRunning under {}:\n", emulator.program()),
            }
            running(&ours, &theirs)?;
        }
    }
    Ok(())
}

/// Random programs of the usual size, until they have `statements` together.
fn many_procedures(statements: usize) -> String {
    let mut total = 0;
    let wanted = |case: &Case| {
        let before = total;
        total += case.program.statement_count();
        before + total < 2 * statements
    };
    text(&Vec::from_iter((0..).map(Case::random).take_while(wanted)))
}

/// Each kind of input, with the texts of its programs.
fn loads() -> Outcome<Vec<(&'static str, Vec<String>)>> {
    let separate = example_paths().iter().map(std::fs::read_to_string).collect::<Result<_, _>>()?;
    let mut loads = vec![("The examples, a command for each", separate)];
    let sizes = [1_000, 10_000, 100_000];
    loads.extend(sizes.map(|statements| ("Many procedures", vec![many_procedures(statements)])));
    loads.extend(sizes.map(|statements| {
        ("One procedure", vec![text(&[Case::sized(1, Size { procedures: 1, statements })])])
    }));
    Ok(loads)
}

fn compiling(ours: &Compiled, theirs: &ThroughC, generator: &codegen::Generator) -> Outcome<()> {
    println!(
        "| Programs | Statements | `compile` | Without start | µs a statement | gcc | gcc ÷ `compile` |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let folder = tempfile::tempdir()?;
    let assembly = folder.path().join("out.s");
    for (name, texts) in loads()? {
        let (mut statements, mut whole, mut inner, mut gcc) = (0, 0.0, 0.0, 0.0);
        for text in &texts {
            let program = read(name, text);
            statements += program.statement_count();
            let command = ours.command(&write(folder.path(), "in.ir", text), &assembly);
            whole += fastest(|| Ok(output(command.clone().args(["--jobs", "1"])).map(drop)?))?;
            inner += fastest(|| {
                let assembly = generator.compile(&read(name, text));
                Ok(assembly.map(drop).map_err(|_| "the program was not compiled")?)
            })?;
            let source = write(folder.path(), "in.c", &program.to_c(LAYOUT));
            let command = theirs.to_assembly().arg(source).arg("-o").arg(&assembly);
            gcc += fastest(|| Ok(output(command.clone()).map(drop)?))?;
        }
        println!(
            "| {name} | {statements} | {:.1} ms | {:.1} ms | {:.1} | {:.1} ms | {:.2} |",
            whole * 1e3,
            inner * 1e3,
            inner * 1e6 / statements as f64,
            gcc * 1e3,
            gcc / whole
        );
    }
    Ok(())
}

/// The whole command without the checker and with it, by turns.
fn checking(ours: &Compiled) -> Outcome<()> {
    println!(
        "\n| Programs | Statements | `--unchecked` | Checked | Added |\n|---|--:|--:|--:|--:|"
    );
    let folder = tempfile::tempdir()?;
    for (name, texts) in loads()? {
        let (mut statements, mut sums) = (0, [0.0; 2]);
        for text in &texts {
            statements += read(name, text).statement_count();
            let program = write(folder.path(), "in.ir", text);
            let checked =
                ours.command(&program, &folder.path().join("out.s")).args(["--jobs", "1"]);
            let commands = [checked.clone().arg("--unchecked"), checked];
            let mut least = [f64::INFINITY; 2];
            for (side, command) in commands.iter().enumerate().cycle().take(10) {
                least[side] = least[side].min(processor_seconds(command)?);
            }
            sums = [0, 1].map(|side| sums[side] + least[side] * 1e3);
        }
        let [unchecked, checked] = sums;
        let added = (checked / unchecked - 1.0) * 100.0;
        println!("| {name} | {statements} | {unchecked:.0} ms | {checked:.0} ms | {added:.0}% |");
    }
    Ok(())
}

fn verifying(ours: &Compiled) -> Outcome<()> {
    println!(
        "\n| Statements | Certificate | `compile --certificate` | `verify` |\n|--:|--:|--:|--:|"
    );
    let folder = tempfile::tempdir()?;
    let [assembly, certificate] = ["out.s", "out.cert"].map(|name| folder.path().join(name));
    for text in [1_000, 10_000].map(many_procedures) {
        let program = write(folder.path(), "in.ir", &text);
        let verify = backstop().arg("verify");
        let commands =
            [ours.command(&program, &assembly), verify.args([&ours.spec, &program, &assembly])];
        let [compiling, verifying] = commands.map(|it| {
            cost_with_exit(&it.arg("--certificate").arg(&certificate).args(["--jobs", "1"]), &[0])
        });
        let (statements, bytes) =
            (read("in.ir", &text).statement_count(), certificate.metadata()?.len());
        println!("| {statements} | {} KiB | {} | {} |", bytes >> 10, compiling?, verifying?);
    }
    Ok(())
}

/// For our code and for gcc's, the nanoseconds that each case's calls take: the least of three
/// turns, taken by turns.
fn times(routes: [&dyn Route; 2], cases: &[Case], milliseconds: &str) -> Outcome<Vec<[f64; 2]>> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    let mut commands = Vec::new();
    for (route, folder) in routes.iter().zip(&folders) {
        assert_none(&route.failures(cases));
        commands.push(route.link(cases, folder.path())?.arg(milliseconds));
    }
    let mut least = vec![[f64::INFINITY; 2]; cases.len()];
    for (side, command) in commands.iter().enumerate().cycle().take(6) {
        for (least, line) in least.iter_mut().zip(output(command.clone())?.lines()) {
            least[side] = least[side].min(line.parse()?);
        }
    }
    Ok(least)
}

fn running(ours: &Compiled, theirs: &ThroughC) -> Outcome<()> {
    let (examples, random) = (examples(), Vec::from_iter((0..50).map(Case::random)));
    let written = times([ours, theirs], &examples, "20")?;
    println!("| Program | Ours | gcc's | gcc's ÷ ours |\n|---|--:|--:|--:|");
    for (Case { name, .. }, [ours, gcc]) in examples.iter().zip(&written) {
        println!("| {name} | {:.2} µs | {:.2} µs | {:.2} |", ours / 1e3, gcc / 1e3, gcc / ours);
    }
    println!();
    for (name, times) in
        [("examples", written), ("random programs", times([ours, theirs], &random, "4")?)]
    {
        let ratios = Vec::from_iter(times.iter().map(|[ours, gcc]| gcc / ours));
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let slower = ratios.iter().filter(|&&ratio| ratio < 1.0).count();
        let count = ratios.len();
        println!("{count} {name}: geometric mean {mean:.2}, least {least:.2}, {slower} below 1.");
    }
    println!();
    Ok(())
}
