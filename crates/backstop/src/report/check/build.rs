//! From what the stages found to a report.

use super::evidence::{Counterexample, Tree};
use super::text::AGAIN;
use super::{Check, Detail, Entry, Fault, Lint, Real, Rule, Solver, Stage, Tests, Tuples};
use crate::report::{Finding, Run, digest};
use base64::prelude::*;
use itertools::Itertools;
use prove::{Comparison, Proof};
use source::{Diagnostic, Severity, Sources};
use spec::Spec;
use std::collections::HashMap;

/// What each stage that was run found, with the command that runs it again.
pub struct Work<'a> {
    pub spec: &'a Spec,
    /// The indices of the rules asked about.
    pub rules: Vec<usize>,
    pub lint: Option<Found<lint::Report>>,
    pub proofs: Option<Found<Vec<Proof>>>,
    pub comparison: Option<Found<Comparison>>,
    pub tests: Option<Found<(trial::Tests<'a>, trial::Report)>>,
    /// With `--cc`, what there is to say beyond `tests`.
    pub through_c: Option<differential::Report>,
    pub kept: Option<crate::keep::Kept>,
}

pub struct Found<T> {
    pub outcome: T,
    pub command: String,
}

struct Builder<'a> {
    work: &'a Work<'a>,
    sources: &'a Sources,
    colour: bool,
}

impl Work<'_> {
    /// `colour` is for the text. Pairs of rules are counted only for a page or a shard.
    pub fn report(&self, run: Run, sources: &Sources, colour: bool, has_page: bool) -> Check {
        let builder = Builder { work: self, sources, colour };
        let names = self.spec.rules.iter().map(|rule| rule.name.clone()).collect_vec();
        let lint = |lint: &lint::Report| Lint {
            complete: lint.complete,
            unnamed_operators: lint.unnamed.iter().map(|op| op.name().to_owned()).collect(),
        };
        let solver = |&Comparison { agreed, disagreed, undecided, .. }| Solver {
            agreed: agreed as u64,
            disagreed: disagreed as u64,
            undecided: undecided as u64,
        };
        let fault = |fault: &differential::Fault| Fault {
            symptom: fault.symptom.name().to_owned(),
            disputed: fault.is_disputed,
            count: fault.count as u64,
            rules: fault.rules.iter().map(|&rule| names[rule].clone()).collect(),
            program: fault.program.clone(),
        };
        let queries = |proofs: &Vec<Proof>| proofs.iter().map(|proof| proof.queries as u64).sum();
        let is_shard = run.shard.is_some();
        let mut check = Check {
            run,
            machine: self.spec.machine.name.clone(),
            lint: self.lint.as_ref().map(|found| lint(&found.outcome)),
            obligations: self.proofs.as_ref().map(|found| queries(&found.outcome)),
            solver: self.comparison.as_ref().map(|found| solver(&found.outcome)),
            keep: self.kept.clone(),
            tests: builder.tests(),
            rules: builder.rules(),
            findings: builder.findings(),
            faults: self.through_c.as_ref().map(|it| it.faults.iter().map(fault).collect()),
            detail: (is_shard || has_page).then(|| builder.detail(&names, is_shard)),
        };
        check.arrange(&names);
        check
    }
}

impl Builder<'_> {
    fn rules(&self) -> Vec<Rule> {
        let Builder { work, sources, .. } = self;
        let proofs = work.proofs.iter().flat_map(|found| &found.outcome);
        let proofs: HashMap<_, _> = proofs.map(|proof| (proof.rule, proof)).collect();
        let rule = |&index: &usize| {
            let (rule, proof) = (&work.spec.rules[index], proofs.get(&index));
            let tested = work.tests.as_ref().map(|found| &found.outcome.1.rules[index]);
            Rule {
                name: rule.name.clone(),
                file: sources.name(rule.span.file).to_owned(),
                line: sources.line(rule.span),
                verdict: proof.map(|proof| proof.verdict.name().to_owned()),
                reason: proof.and_then(|proof| proof.reason.clone()),
                tests: tested.map(|tested| tested.tests),
                failures: tested.map(|tested| tested.failures),
                source: sources.text(rule.extent).trim_end().to_owned(),
            }
        };
        // Of a share of the proofs, the other shares' rules have nothing to show.
        let is_shown = |index: &&usize| {
            work.proofs.is_none() || work.tests.is_some() || proofs.contains_key(index)
        };
        work.rules.iter().filter(is_shown).map(rule).collect()
    }

    fn tests(&self) -> Option<Tests> {
        let (tests, report) = &self.work.tests.as_ref()?.outcome;
        let (options, through_c) = (tests.options(), self.work.through_c.as_ref());
        Some(Tests {
            run: report.run,
            failed: report.failed,
            statements: report.statements,
            not_run: report.not_run,
            tuples: report.tuples,
            covered: report.covered,
            impossible: report.impossible,
            weighted: options.max.is_some() || self.work.spec.has_weights(),
            weight: report.weight,
            weight_covered: report.weight_covered,
            strength: options.strength,
            length: (!options.local).then_some(options.length),
            seed: options.seed,
            coverage: through_c.map(|_| "intended".to_owned()),
            left_out: through_c.map(|through_c| through_c.left_out as u64),
            real: report.real.map(|trial::RealRuns { run, failed, left_out }| Real {
                run,
                failed,
                left_out,
            }),
        })
    }

    fn entry(&self, stage: Stage, diagnostic: &Diagnostic, command: &str) -> Entry {
        let command = match diagnostic.rule.as_deref().filter(|_| stage != Stage::Lint) {
            Some(name) => format!("{command} --rule {}", process::quote(name)),
            None => command.to_owned(),
        };
        let mut shown = diagnostic.clone();
        shown
            .notes
            .extend((shown.severity == Severity::Error).then(|| format!("{AGAIN}{command}")));
        let finding = Finding {
            rendered: Some(shown.render(self.sources, false)),
            command: Some(command),
            ..Finding::new(diagnostic, self.sources)
        };
        let coloured = self.colour.then(|| shown.render(self.sources, true));
        Entry { stage, finding, runs: None, counterexample: None, tree: None, coloured }
    }

    fn findings(&self) -> Vec<Entry> {
        let (work, mut entries) = (self.work, Vec::new());
        if let Some(Found { outcome, command }) = &work.lint {
            entries.extend(outcome.findings.iter().map(|it| self.entry(Stage::Lint, it, command)));
        }
        if let Some(Found { outcome, command }) = &work.proofs {
            entries.extend(outcome.iter().filter_map(|proof| {
                let entry = self.entry(Stage::Prove, proof.finding.as_ref()?, command);
                let counterexample = proof.counterexample.as_ref().map(Counterexample::from);
                Some(Entry { counterexample, ..entry })
            }));
        }
        if let Some(Found { outcome, command }) = &work.comparison {
            entries
                .extend(outcome.findings.iter().map(|it| self.entry(Stage::Solver, it, command)));
        }
        if let Some(Found { outcome: (_, report), command }) = &work.tests {
            entries.extend(self.test_findings(report, command));
        }
        entries
    }

    fn test_findings(&self, report: &trial::Report, command: &str) -> Vec<Entry> {
        let spec = self.work.spec;
        let rules: HashMap<_, _> =
            spec.rules.iter().map(|rule| &rule.name).zip(&report.rules).collect();
        let first_real = report.findings.len() - report.real_findings;
        let entry = |(index, finding): (usize, &Diagnostic)| match report.failures.get(index) {
            Some(failure) => Entry {
                runs: Some(failure.runs),
                counterexample: failure.counterexample.as_ref().map(Counterexample::from),
                tree: Some(Tree::new(failure, spec)),
                ..self.entry(Stage::Test, finding, command)
            },
            None if index < first_real => self.entry(Stage::Test, finding, command),
            None => {
                let blamed = finding.rule.as_ref().filter(|_| finding.severity == Severity::Error);
                let runs = blamed.map(|name| rules[name].real_failures);
                Entry { runs, ..self.entry(Stage::Real, finding, command) }
            }
        };
        report.findings.iter().enumerate().map(entry).collect()
    }

    fn detail(&self, names: &[String], is_shard: bool) -> Detail {
        let mut detail = Detail { names: names.to_vec(), ..Detail::default() };
        let Some(Found { outcome: (tests, report), command }) = &self.work.tests else {
            return detail;
        };
        let pairs = tests.pairs(report).into_iter();
        let pairs = pairs.map(|((first, second), it)| (first, second, it.statements, it.failed));
        detail.pairs = pairs.sorted().collect();
        if is_shard {
            let stage = if report.real.is_some() { Stage::Real } else { Stage::Test };
            let real = names.iter().zip(&report.rules).filter(|(_, rule)| rule.real_tests > 0);
            detail.chosen = digest(tests.chosen().iter().map(|steps| steps.iter().join(" ")));
            detail.tuples = by_weight(tests.held(report));
            detail.real = real.map(|(name, _)| name.clone()).collect();
            detail.unconfirmed =
                report.unconfirmed.iter().map(|it| self.entry(stage, it, command)).collect();
        }
        detail
    }
}

fn by_weight(held: Vec<(f64, bool)>) -> Vec<Tuples> {
    let groups = held.into_iter().map(|(weight, bit)| (weight.to_bits(), bit)).into_group_map();
    let tuples = |(weight, bits): (u64, Vec<bool>)| {
        let byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        let covered = BASE64_STANDARD.encode(bits.chunks(8).map(byte).collect_vec());
        Tuples { weight: f64::from_bits(weight), covered }
    };
    groups.into_iter().sorted_by_key(|(weight, _)| *weight).map(tuples).collect()
}
