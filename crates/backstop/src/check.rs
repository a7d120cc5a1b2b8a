//! The main job: read a specification, then lint, prove and test it.

use crate::arguments::{Common, Input, Proving, Selection, Testing};
use crate::progress::with_bar;
use crate::{Refusal, Status, json, load, output, terminal};
use itertools::Itertools;
use prove::{Comparison, Proof};
use source::{Diagnostic, Severity, Sources};
use spec::Spec;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The time that an outside solver gets for each obligation, unless `--time` says otherwise.
const OUTSIDE_TIME: Duration = Duration::from_secs(10);

/// What each stage that was run found.
pub struct Report<'a> {
    pub spec: &'a Spec,
    /// The indices of the rules asked about.
    pub rules: Vec<usize>,
    pub lint: Option<lint::Report>,
    pub proofs: Option<Vec<Proof>>,
    pub comparison: Option<Comparison>,
    pub tests: Option<(trial::Options, trial::Report)>,
    /// With `--cc`, what there is to say beyond `tests`.
    pub through_c: Option<differential::Report>,
    /// Every stage's findings, each with the command that shows it again.
    pub findings: Vec<(Diagnostic, String)>,
}

impl Report<'_> {
    pub fn status(&self) -> Status {
        match self.findings.iter().map(|(finding, _)| finding.severity).max() {
            Some(Severity::Error) => Status::Errors,
            Some(Severity::Undecided) => Status::Undecided,
            _ => Status::Well,
        }
    }

    /// Adds a stage's findings, but for those that an earlier stage has made.
    fn add(&mut self, findings: Vec<Diagnostic>, command: &str, narrows: bool) {
        let known: HashSet<_> =
            self.findings.iter().map(|(finding, _)| (finding.kind, finding.span())).collect();
        for finding in
            findings.into_iter().filter(|finding| !known.contains(&(finding.kind, finding.span())))
        {
            let rule = finding
                .rule
                .as_deref()
                .filter(|_| narrows)
                .map_or(String::new(), |name| format!(" --rule {}", process::quote(name)));
            self.findings.push((finding, format!("{command}{rule}")));
        }
    }
}

pub fn run(
    sources: &mut Sources,
    common: &Common,
    input: &Input,
    selection: Option<&Selection>,
    lints: bool,
    proving: Option<&Proving>,
    testing: Option<&Testing>,
) -> Result<Status, Refusal> {
    let is_through_c = testing.is_some_and(|testing| testing.through_c.cc.is_some());
    let needs_code = proving.is_some() || testing.is_some() && !is_through_c;
    let spec = &load::spec(sources, input, needs_code)?;
    let real = testing.filter(|_| !is_through_c).map(|testing| testing.real.setup(sources, spec));
    let real = real.transpose()?.flatten();
    // With `--cc`, `-o` names the folder for the tests.
    let folder = common.output.as_deref();
    let common =
        &Common { output: common.output.clone().filter(|_| !is_through_c), ..common.clone() };
    output::check_destination(common, sources)?;
    let named = load::rules(spec, selection.map_or(&[], |selection| &selection.rules))?;
    let rules = if named.is_empty() { (0..spec.rules.len()).collect() } else { named.clone() };
    let mut report = Report {
        spec,
        rules,
        lint: None,
        proofs: None,
        comparison: None,
        tests: None,
        through_c: None,
        findings: Vec::new(),
    };
    let typed = |(flag, path): (&str, &Option<PathBuf>)| {
        Some(format!(" --{flag} {}", process::quote(&path.as_ref()?.to_string_lossy())))
    };
    let machine = [("machine", &input.machine), ("with", &input.notes)]
        .into_iter()
        .filter_map(typed)
        .join("");
    let again = |stage: &str| {
        format!("backstop {stage} {}{machine}", process::quote(&input.path.to_string_lossy()))
    };

    if lints {
        let lint = with_bar("linting", 0, |_| lint::lint(spec));
        report.add(lint.findings.clone(), &again("lint"), false);
        report.lint = Some(lint);
    }
    if let Some((selection, proving)) = selection.zip(proving) {
        prove(&mut report, selection, proving, &again("prove"))?;
    }
    if let Some((selection, testing)) = selection.zip(testing) {
        let Testing { strength, length, local, max, .. } = *testing;
        let deadline = selection.time.map(|time| Instant::now() + time);
        let options = trial::Options {
            length,
            local,
            strength,
            seed: common.seed,
            deadline,
            rules: named,
            shard: selection.shard,
            max,
        };
        let tests = with_bar("choosing", 0, |_| trial::Tests::choose(spec, &options));
        let tests = tests.map_err(|error| {
            let flags = if local { "`--strength`" } else { "`--length` or `--strength`" };
            Refusal::Usage(format!("{error}; lower {flags}"))
        })?;
        let outcome =
            match testing.through_c.run((spec, &tests), testing.real.run.as_ref(), folder)? {
                Some(mut through_c) => {
                    let outcome = std::mem::take(&mut through_c.tests);
                    report.through_c = Some(through_c);
                    outcome
                }
                None => {
                    let mut outcome =
                        with_bar("testing", tests.derivation_count(), |done| tests.run(done));
                    real.iter().try_for_each(|real| real.run(spec, &tests, &mut outcome))?;
                    outcome
                }
            };
        let typed = unusual_options(&options) + &testing.through_c.typed() + &testing.real.typed();
        report.add(outcome.findings.clone(), &(again("test") + &typed), true);
        report.tests = Some((options.clone(), outcome));
    }

    let colour = common.output.is_none() && output::wants_colour(&std::io::stdout());
    output::write(
        common,
        &if common.json {
            json::report(&report, sources)
        } else {
            terminal::report(&report, sources, colour)
        },
    )?;
    Ok(report.status())
}

fn unusual_options(options: &trial::Options) -> String {
    let usual = trial::Options::default();
    let all = [
        ("strength", options.strength as u64, usual.strength as u64),
        ("length", options.length as u64, usual.length as u64),
        ("seed", options.seed, usual.seed),
    ];
    all.iter()
        .filter(|(_, value, usual)| value != usual)
        .map(|(flag, value, _)| format!(" --{flag} {value}"))
        .chain(options.local.then(|| " --local".to_owned()))
        .collect()
}

fn prove(
    report: &mut Report,
    selection: &Selection,
    proving: &Proving,
    again: &str,
) -> Result<(), Refusal> {
    let (spec, (share, shares)) = (report.spec, selection.shard);
    let rules = report.rules.iter().copied().skip(share).step_by(shares).collect_vec();
    let options = prove::Options {
        time: selection.time,
        export: proving.emit_smt.is_some() || proving.solver.is_some(),
    };
    let mut proofs =
        with_bar("proving", rules.len(), |done| prove::prove(spec, &rules, options, done));
    report.add(proofs.iter().filter_map(|proof| proof.finding.clone()).collect(), again, true);
    if let Some(folder) = &proving.emit_smt {
        export(spec, &proofs, folder)?;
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
        report.add(
            comparison.findings.clone(),
            &format!("{again} --solver {}", process::quote(&solver.to_string())),
            true,
        );
        report.comparison = Some(comparison);
    }
    report.proofs = Some(proofs);
    Ok(())
}

/// Writes `RULE.N.smt2` for each rule's N-th obligation.
fn export(spec: &Spec, proofs: &[Proof], folder: &Path) -> Result<(), Refusal> {
    std::fs::create_dir_all(folder).map_err(|error| {
        Refusal::Usage(format!("cannot create `{}`: {error}", folder.display()))
    })?;
    let stem = |rule: &spec::Rule| {
        rule.name
            .split(|next: char| !next.is_alphanumeric() && next != '_')
            .filter(|word| !word.is_empty())
            .join("-")
            .chars()
            .take(60)
            .collect::<String>()
    };
    // Some file systems ignore case.
    let uses = spec.rules.iter().map(|rule| stem(rule).to_lowercase()).counts();
    for proof in proofs {
        let stem = stem(&spec.rules[proof.rule]);
        let stem = if uses[&stem.to_lowercase()] > 1 {
            format!("{stem}~{}", proof.rule + 1)
        } else {
            stem
        };
        for (number, obligation) in (1..).zip(&proof.obligations) {
            output::write_file(&folder.join(format!("{stem}.{number}.smt2")), &obligation.script)?;
        }
    }
    Ok(())
}
