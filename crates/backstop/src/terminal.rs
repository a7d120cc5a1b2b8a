//! Results as text for people: the findings, gravest last, and then a line for each stage.

use crate::Status;
use crate::check::Report;
use indicatif::HumanCount;
use itertools::Itertools;
use machine::Machine;
use prove::{Proof, Verdict};
use source::{Diagnostic, Severity, Sources};

/// Whether `finding` would add nothing to a refutation of its rule. A C compiler's fault is its own.
fn follows(report: &Report, finding: &Diagnostic) -> bool {
    finding.kind == "unknown-instruction"
        || finding.kind == "failed-test" && report.through_c.is_none()
}

/// `1 rule`, `1,200 rules`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

pub fn machines(machines: &[Machine]) -> String {
    let line = |machine: &Machine| {
        let forms = count(machine.instruction_forms().count() as u64, "instruction form");
        format!("{:10} {}-bit pointers, {forms}\n", machine.name, machine.layout.pointer_width)
    };
    machines.iter().map(line).collect()
}

pub fn report(report: &Report, sources: &Sources, colour: bool) -> String {
    let (skipped, others): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|(finding, _)| finding.kind == "skipped");
    let mut text = skipped_rules(skipped.into_iter().map(|(finding, _)| finding), sources);
    let is_refuted = |name: &Option<String>| {
        others.iter().any(|(finding, _)| finding.kind == "wrong-rule" && finding.rule == *name)
    };
    for (finding, command) in others.iter().sorted_by_key(|(finding, _)| finding.severity) {
        let mut finding = finding.clone();
        if follows(report, &finding) && is_refuted(&finding.rule) {
            continue;
        }
        if finding.kind == "wrong-rule" {
            let tests = report
                .tests
                .iter()
                .flat_map(|(_, tests)| report.spec.rules.iter().zip(&tests.rules));
            let failures = tests
                .filter(|(rule, _)| Some(&rule.name) == finding.rule.as_ref())
                .map(|(_, tested)| tested.failures);
            finding.notes.extend(
                failures
                    .filter(|&failures| failures > 0)
                    .map(|failures| format!("it also fails {}", count(failures, "test run"))),
            );
        }
        if finding.severity == Severity::Error {
            finding.notes.push(format!("to see it again: {command}"));
        }
        text += &finding.render(sources, colour);
    }
    let stages = [
        ("lint", lint(report)),
        ("prove", report.proofs.as_deref().map(proofs)),
        ("solver", comparison(report)),
        ("test", tests(report)),
    ];
    text.extend(stages.into_iter().filter_map(|(stage, summary)| {
        Some(format!("{stage:7}{}\n", summary?.replace('\n', "\n       ")))
    }));
    text + &verdict(report)
}

/// One entry for each reason, since an lburg file has dozens of rules for each.
fn skipped_rules<'a>(findings: impl Iterator<Item = &'a Diagnostic>, sources: &Sources) -> String {
    let reason = |finding: &'a Diagnostic| {
        finding.message.split_once(" is skipped: ").map_or("", |(_, reason)| reason)
    };
    let findings = findings
        .sorted_by_key(|finding| (reason(finding), finding.span()))
        .chunk_by(|finding| (reason(finding), finding.span().file));
    let entry = |((reason, file), findings): ((&str, _), Vec<&Diagnostic>)| {
        let lines =
            findings.iter().map(|finding| sources.line(finding.span())).map(|line| (line, line));
        let runs = lines.coalesce(|run, next| {
            if next.0 <= run.1 + 1 { Ok((run.0, next.1)) } else { Err((run, next)) }
        });
        let lines = runs
            .map(
                |(first, last)| {
                    if first == last { first.to_string() } else { format!("{first}-{last}") }
                },
            )
            .join(", ");
        let subject = match findings[..] {
            [only] => format!("`{}` is skipped", only.rule.as_deref().unwrap_or_default()),
            _ => format!("{} are skipped, each because", count(findings.len() as u64, "rule")),
        };
        format!(
            "note[skipped]: {subject}{} {reason}\n  --> {}:{lines}\n\n",
            if findings.len() == 1 { ":" } else { "" },
            sources.name(file)
        )
    };
    findings.into_iter().map(|(key, findings)| entry((key, findings.collect()))).collect()
}

fn lint(report: &Report) -> Option<String> {
    let lint = report.lint.as_ref()?;
    let complete = match lint.complete {
        Some(true) => "complete: every defined statement has a cover",
        Some(false) => "not complete",
        None => "completeness is undecided",
    };
    let unnamed = (!lint.unnamed.is_empty())
        .then(|| format!("\nnever named, so not required: {}", lint.unnamed.iter().join(" ")));
    Some(complete.to_owned() + &unnamed.unwrap_or_default())
}

fn proofs(proofs: &[Proof]) -> String {
    let counts = proofs.iter().map(|proof| proof.verdict).counts();
    let order =
        [Verdict::Proved, Verdict::Refuted, Verdict::Vacuous, Verdict::Unknown, Verdict::Skipped];
    let verdicts = order
        .iter()
        .filter_map(|verdict| {
            Some(format!("{} {}", HumanCount(*counts.get(verdict)? as u64), verdict.name()))
        })
        .join(", ");
    let queries = count(proofs.iter().map(|proof| proof.queries as u64).sum(), "obligation");
    if proofs.is_empty() {
        "no rules".into()
    } else {
        format!("{}, {queries}: {verdicts}", count(proofs.len() as u64, "rule"))
    }
}

fn comparison(report: &Report) -> Option<String> {
    let prove::Comparison { agreed, disagreed, undecided, .. } = report.comparison.as_ref()?;
    Some(format!(
        "agrees on {}, disagrees on {disagreed}; {undecided} undecided by it or by ours",
        count(*agreed as u64, "obligation")
    ))
}

fn tests(report: &Report) -> Option<String> {
    let (options, tests) = report.tests.as_ref()?;
    let runs = format!(
        "{} of each rule alone and of {}: {} failed",
        count(tests.run, if report.through_c.is_some() { "C test" } else { "run" }),
        count(tests.statements, "statement"),
        HumanCount(tests.failed)
    );
    let coverage = format!(
        "{} of {} {}, at strength {} {}",
        HumanCount(tests.covered),
        count(tests.tuples, "tuple"),
        if report.through_c.is_some() { "intended" } else { "covered" },
        options.strength,
        if options.local {
            "locally".to_owned()
        } else {
            format!("up to length {}", options.length)
        }
    );
    let impossible = (tests.impossible > 0)
        .then(|| format!("; no valid tree holds {} more", HumanCount(tests.impossible)));
    // Rounded down, so that 100% means all.
    let share = (1000.0 * tests.weight_covered / tests.weight).floor() / 10.0;
    let is_weighed = (options.max.is_some() || report.spec.has_weights()) && tests.weight > 0.0;
    let weight = is_weighed.then(|| format!("\n{share}% of the weight covered"));
    let real = tests.real.map(|trial::RealRuns { run, failed, left_out }| {
        let [run, failed, left_out] = [run, failed, left_out].map(HumanCount);
        format!("\n{run} of the runs were for real: {failed} failed; {left_out} more were left out")
    });
    let left_out = report
        .through_c
        .as_ref()
        .map(|through_c| format!("; {} more were left out", HumanCount(through_c.left_out as u64)));
    Some(format!(
        "{runs}{}\n{coverage}{}{}",
        real.or(left_out).unwrap_or_default(),
        impossible.unwrap_or_default(),
        weight.unwrap_or_default()
    ))
}

fn verdict(report: &Report) -> String {
    // A rule that is both refuted and fails tests is one error.
    let distinct = report.findings.iter().map(|(finding, _)| finding).unique_by(|finding| {
        match finding.kind {
            kind if kind == "wrong-rule" || follows(report, finding) => (finding.span(), ""),
            _ => (finding.span(), finding.message.as_str()),
        }
    });
    let counts = distinct.map(|finding| finding.severity).counts();
    let of = |severity| counts.get(&severity).map(|&number| number as u64);
    let undecided =
        of(Severity::Undecided).map(|number| format!("{} undecided", HumanCount(number)));
    let parts = [
        of(Severity::Error).map(|number| count(number, "error")),
        undecided,
        of(Severity::Warning).map(|number| count(number, "warning")),
    ];
    let word = match report.status() {
        Status::Well => "ok",
        Status::Undecided => "undecided",
        Status::Errors | Status::Unusable => "failed",
    };
    let parts = parts.into_iter().flatten().join(", ");
    if parts.is_empty() { format!("{word}\n") } else { format!("{word}: {parts}\n") }
}
