//! The main job: read a specification, then lint, prove and test it.

use crate::arguments::{Common, Input, Proving, Selection, Testing};
use crate::progress::with_bar;
use crate::report::check::{Found, Work};
use crate::report::{Files, Finding, Run, Unread, digest};
use crate::{Refusal, Status, destination, keep, load, output, smt_scripts};
use itertools::Itertools;
use source::Sources;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The time that an outside solver gets for each obligation, unless `--time` says otherwise.
const OUTSIDE_TIME: Duration = Duration::from_secs(10);

/// The command, with the options of the stages that it runs.
#[derive(Clone, Copy)]
pub enum Stages<'a> {
    Check(&'a Selection, &'a Proving, &'a Testing),
    Lint,
    Prove(&'a Selection, &'a Proving),
    Test(&'a Selection, &'a Testing),
}

pub fn run(
    sources: &mut Sources,
    common: &Common,
    input: &Input,
    files: &Files,
    stages: Stages,
) -> Result<Status, Refusal> {
    let (command, selection, proving, testing) = match stages {
        Stages::Check(selection, proving, testing) => {
            ("check", Some(selection), Some(proving), Some(testing))
        }
        Stages::Lint => ("lint", None, None, None),
        Stages::Prove(selection, proving) => ("prove", Some(selection), Some(proving), None),
        Stages::Test(selection, testing) => ("test", Some(selection), None, Some(testing)),
    };
    let is_through_c = testing.is_some_and(|testing| testing.through_c.cc.is_some());
    let needs_code = proving.is_some() || testing.is_some() && !is_through_c;
    // With `--cc`, `-o` names the folder for the tests, unless it is plainly meant for the JSON.
    let is_for_json = |path: &Path| common.json && path.extension().is_some_and(|it| it == "json");
    let folder = common.output.as_deref().filter(|path| is_through_c && !is_for_json(path));
    let common =
        &Common { output: common.output.clone().filter(|_| folder.is_none()), ..common.clone() };
    let spec = load::spec(sources, input, needs_code);
    if let Err(Refusal::Input(errors)) = &spec
        && files.paths().next().is_some()
    {
        let errors = errors.iter().map(|error| Finding::new(error, sources));
        // The errors matter more than that they cannot be written.
        _ = destination::check(common, files.paths(), sources).and_then(|()| {
            Unread { command, input: &input.path, errors: errors.collect() }.write(files)
        });
    }
    let spec = &spec?;
    let real = testing.filter(|_| !is_through_c).map(|testing| testing.real.setup(sources, spec));
    let real = real.transpose()?.flatten();
    let named = load::rules(spec, selection.map_or(&[], |selection| &selection.rules))?;
    let scripts = proving.and_then(|proving| proving.emit_smt.as_deref());
    folder.into_iter().chain(scripts).try_for_each(destination::make_folder)?;
    // The first share to run may change a kept suite, so that is no part of the digest.
    let digest = digest(sources.texts());
    let suite = testing.and_then(|testing| testing.keep.as_deref());
    let suite = suite.map(|path| keep::Suite::open(sources, path, spec)).transpose()?;
    destination::check(common, files.paths(), sources)?;
    let mut reports = files.paths().chain(common.output.as_deref());
    scripts
        .map_or(Ok(()), |scripts| reports.try_for_each(|path| smt_scripts::spare(path, scripts)))?;

    let shard = selection.map_or((0, 1), |selection| selection.shard);
    let run = Run::new(command, &input.path, digest, shard)
        .option("seed", Some(common.seed))
        .rules(spec, &named)
        .option("solver", proving.and_then(|proving| proving.solver.as_ref()));
    let run = testing.iter().fold(run, |run, testing| with_test_options(run, testing));
    let again = |stage| again(stage, input);
    let mut work = Work {
        spec,
        rules: if named.is_empty() { (0..spec.rules.len()).collect() } else { named.clone() },
        lint: matches!(stages, Stages::Check(..) | Stages::Lint).then(|| Found {
            outcome: with_bar("linting", 0, |_| lint::lint(spec)),
            command: again("lint"),
        }),
        proofs: None,
        comparison: None,
        tests: None,
        through_c: None,
        kept: None,
    };
    if let Some((selection, proving)) = selection.zip(proving) {
        prove(&mut work, selection, proving, again("prove"))?;
    }
    let options = selection.zip(testing).map(|it| test_options(it, common.seed, named.clone()));
    if let Some((options, testing)) = options.as_ref().zip(testing) {
        let tests = with_bar("choosing", 0, |_| trial::Tests::choose(spec, options));
        let mut tests = tests.map_err(|error| {
            let flags = if options.local { "`--strength`" } else { "`--length` or `--strength`" };
            Refusal::Usage(format!("{error}; lower {flags}"))
        })?;
        work.kept = suite.map(|suite| suite.grow(&mut tests)).transpose()?;
        work.through_c =
            testing.through_c.run((spec, &tests), testing.real.run.as_ref(), folder)?;
        let outcome = match &mut work.through_c {
            Some(through_c) => std::mem::take(&mut through_c.tests),
            None => {
                let mut outcome =
                    with_bar("testing", tests.derivation_count(), |done| tests.run(done));
                real.iter().try_for_each(|real| real.run(spec, &tests, &mut outcome))?;
                outcome
            }
        };
        let command = again("test") + &unusual_options(&run);
        work.tests = Some(Found { outcome: (tests, outcome), command });
    }

    let colour = output::colours_results(common);
    files.write(common, work.report(run, sources, colour, files.html.is_some()))
}

/// The command that runs `stage` on `input`.
fn again(stage: &str, input: &Input) -> String {
    let quoted = |path: &PathBuf| process::quote(&path.to_string_lossy());
    let typed = |(flag, path): (&str, &Option<PathBuf>)| {
        Some(format!(" --{flag} {}", quoted(path.as_ref()?)))
    };
    let machine =
        [("machine", &input.machine), ("with", &input.notes)].into_iter().filter_map(typed);
    format!("backstop {stage} {}{}", quoted(&input.path), machine.format(""))
}

fn test_options(
    (selection, testing): (&Selection, &Testing),
    seed: u64,
    rules: Vec<usize>,
) -> trial::Options {
    let Testing { strength, length, local, max, .. } = *testing;
    let deadline = selection.time.map(|time| Instant::now() + time);
    trial::Options { length, local, strength, seed, deadline, rules, shard: selection.shard, max }
}

fn with_test_options(run: Run, testing: &Testing) -> Run {
    let run = run
        .option("strength", Some(testing.strength))
        .option("length", (!testing.local).then_some(testing.length))
        .option("local", testing.local.then_some(""))
        .option("max", testing.max)
        .option("keep", testing.keep.as_ref().map(|path| path.display()));
    testing.real.record(testing.through_c.record(run))
}

/// The options of `run` that a failed test needs to fail again, as they would be typed.
fn unusual_options(run: &Run) -> String {
    let trial::Options { strength, length, seed, .. } = trial::Options::default();
    let usual =
        [format!("--strength {strength}"), format!("--length {length}"), format!("--seed {seed}")];
    let names =
        ["strength", "length", "seed", "local", "keep", "cc", "reference", "run", "link", "native"];
    let typed = names.into_iter().filter_map(|name| run.typed(name));
    typed.filter(|option| !usual.contains(option)).map(|option| format!(" {option}")).collect()
}

fn prove(
    work: &mut Work,
    selection: &Selection,
    proving: &Proving,
    command: String,
) -> Result<(), Refusal> {
    let (spec, (share, shares)) = (work.spec, selection.shard);
    let rules = work.rules.iter().copied().skip(share).step_by(shares).collect_vec();
    let options = prove::Options {
        time: selection.time,
        export: proving.emit_smt.is_some() || proving.solver.is_some(),
    };
    let mut proofs =
        with_bar("proving", rules.len(), |done| prove::prove(spec, &rules, options, done));
    if let Some(folder) = &proving.emit_smt {
        smt_scripts::export(spec, &proofs, folder)?;
    }
    if let Some(solver) = &proving.solver {
        let (count, limit) = (
            proofs.iter().map(|proof| proof.obligations.len()).sum(),
            selection.time.unwrap_or(OUTSIDE_TIME),
        );
        let comparison = with_bar("comparing", count, |done| {
            prove::compare(spec, &mut proofs, solver, limit, done)
        });
        let comparison = comparison.map_err(|error| {
            Refusal::Usage(format!("cannot run `{}`: {error}", solver.program()))
        })?;
        let command = format!("{command} --solver {}", process::quote(&solver.to_string()));
        work.comparison = Some(Found { outcome: comparison, command });
    }
    work.proofs = Some(Found { outcome: proofs, command });
    Ok(())
}
