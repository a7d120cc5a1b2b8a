//! Measures `prove` beside an outside solver, the choice of tests, and running them.
//!
//! `cargo run --release --example check_benchmark -- SPEC [Z3]`

mod measure;

use measure::{Outcome, timed};
use rayon::prelude::*;
use spec::Spec;
use std::io::Write;
use std::time::Duration;

/// The outside solver's time for each obligation.
const PATIENCE: Duration = Duration::from_secs(10);

fn main() -> Outcome<()> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: check_benchmark SPEC [Z3]")?;
    let solver: process::Command = arguments.next().as_deref().unwrap_or("z3").parse()?;
    let mut sources = source::Sources::default();
    let file = sources.read(path.as_ref())?;
    let spec =
        Spec::read_burs(&mut sources, file, None).map_err(|_| "the specification has errors")?;
    println!("{path}: {} rules, {} threads", spec.rules.len(), rayon::current_num_threads());
    proving(&spec, &solver)?;

    let options = trial::Options::default();
    let (tests, seconds) = timed(|| trial::Tests::choose(&spec, &options));
    let tests = tests?;
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let (report, running) = timed(|| one_thread.install(|| tests.run(&|| ())));
    println!(
        "choose  {seconds:.2} s for {} statements that cover {} of {} tuples",
        report.statements, report.covered, report.tuples
    );
    println!(
        "run     {running:.2} s for {} runs on one thread: {:.0} a second",
        report.run,
        report.run as f64 / running
    );
    Ok(())
}

fn proving(spec: &Spec, solver: &process::Command) -> Outcome<()> {
    let prove = |rules: &[usize], export| {
        prove::prove(spec, rules, prove::Options { time: None, export }, &|| ())
    };
    let all = Vec::from_iter(0..spec.rules.len());
    let (proofs, ours) = timed(|| prove(&all, false));
    let proved = proofs.iter().filter(|proof| proof.verdict == prove::Verdict::Proved).count();
    let exported = prove(&all, true);
    println!(
        "prove   {ours:.2} s for {} obligations: {proved} rules proved",
        exported.iter().map(|proof| proof.obligations.len()).sum::<usize>()
    );

    let (outcomes, theirs) = timed(|| ask(solver, &exported.iter().collect::<Vec<_>>()));
    let outcomes = outcomes?;
    let count = |wanted| outcomes.iter().flatten().filter(|&&outcome| outcome == wanted).count();
    println!(
        "{}      {theirs:.2} s: {} agree, {} disagree, {} undecided in {PATIENCE:?} each; {:.1} times ours",
        solver.program(),
        count(Some(true)),
        count(Some(false)),
        count(None),
        theirs / ours
    );

    // Time-outs flatter the ratio, so it is given again without the rules that have one.
    let easy: Vec<_> = exported
        .iter()
        .zip(&outcomes)
        .filter(|(_, outcomes)| outcomes.iter().all(Option::is_some))
        .map(|(proof, _)| proof)
        .collect();
    let (_, ours) =
        timed(|| prove(&easy.iter().map(|proof| proof.rule).collect::<Vec<_>>(), false));
    let (outcomes, theirs) = timed(|| ask(solver, &easy));
    outcomes?;
    println!(
        "on the {} rules that it decides whole: ours {ours:.2} s, its {theirs:.2} s; {:.1} times ours",
        easy.len(),
        theirs / ours
    );
    Ok(())
}

/// For each rule and obligation, whether z3 agrees with us, if it decides. One process takes all of
/// a rule's obligations, so that starting it weighs little.
fn ask(
    solver: &process::Command,
    proofs: &[&prove::Proof],
) -> std::io::Result<Vec<Vec<Option<bool>>>> {
    let each = |proof: &&prove::Proof| {
        let mut file = tempfile::Builder::new().suffix(".smt2").tempfile()?;
        for obligation in &proof.obligations {
            write!(
                file,
                "(set-option :timeout {})\n{}(reset)\n",
                PATIENCE.as_millis(),
                obligation.script
            )?;
        }
        let output =
            solver.run(file.path(), 2 * PATIENCE * (proof.obligations.len() as u32 + 1))?.output;
        if output.lines().count() != proof.obligations.len() || output.contains("error") {
            return Err(std::io::Error::other(format!("the solver printed {output:?}")));
        }
        let agrees = |(obligation, answer): (&prove::Obligation, &str)| {
            Some(obligation.satisfiable? == (answer == "sat")).filter(|_| answer != "unknown")
        };
        Ok(proof.obligations.iter().zip(output.lines()).map(agrees).collect())
    };
    proofs.par_iter().with_max_len(1).map(each).collect()
}
