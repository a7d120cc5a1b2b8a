//! Results as JSON. A field is there only if the work behind it was done.

use crate::Refusal;
use crate::check::Report;
use machine::Machine;
use serde::Serialize;
use serde_json::{Value, json};
use source::{Diagnostic, Sources};
use std::collections::HashMap;

#[derive(Serialize)]
pub struct Finding<'a> {
    kind: &'a str,
    severity: &'a str,
    rule: Option<&'a str>,
    message: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    /// The finding as the terminal shows it.
    rendered: Option<String>,
    command: Option<&'a str>,
}

#[derive(Serialize)]
struct Rule<'a> {
    name: &'a str,
    file: &'a str,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failures: Option<u64>,
}

pub fn finding<'a>(
    finding: &'a Diagnostic,
    command: Option<&'a str>,
    sources: &'a Sources,
) -> Finding<'a> {
    Finding {
        kind: finding.kind,
        severity: finding.severity.name(),
        rule: finding.rule.as_deref(),
        message: &finding.message,
        file: Some(sources.name(finding.span().file)),
        line: Some(sources.line(finding.span())),
        rendered: Some(finding.render(sources, false)),
        command,
    }
}

pub fn text(object: Value) -> String {
    format!("{object:#}\n")
}

pub fn report(report: &Report, sources: &Sources) -> String {
    let proofs: HashMap<_, _> =
        report.proofs.iter().flatten().map(|proof| (proof.rule, proof)).collect();
    let rule = |&index: &usize| {
        let (rule, proof) = (&report.spec.rules[index], proofs.get(&index));
        let tested = report.tests.as_ref().map(|(_, tests)| &tests.rules[index]);
        Rule {
            name: &rule.name,
            file: sources.name(rule.span.file),
            line: sources.line(rule.span),
            verdict: proof.map(|proof| proof.verdict.name()),
            reason: proof.and_then(|proof| proof.reason.as_deref()),
            tests: tested.map(|tested| tested.tests),
            failures: tested.map(|tested| tested.failures),
        }
    };
    // Of a share of the proofs, the other shares' rules have nothing to show.
    let is_shown = |index: &&usize| {
        report.proofs.is_none() || report.tests.is_some() || proofs.contains_key(index)
    };
    let rules: Vec<_> = report.rules.iter().filter(is_shown).map(rule).collect();
    let findings: Vec<_> = report
        .findings
        .iter()
        .map(|(each, command)| finding(each, Some(command), sources))
        .collect();
    let mut object =
        json!({ "machine": report.spec.machine.name, "rules": rules, "findings": findings });
    if let Some(lint) = &report.lint {
        object["complete"] = json!(lint.complete);
        object["unnamed_operators"] = lint.unnamed.iter().map(|op| op.name()).collect();
    }
    if let Some(comparison) = &report.comparison {
        object["solver"] = json!({ "agreed": comparison.agreed, "disagreed": comparison.disagreed, "undecided": comparison.undecided });
    }
    if let Some((options, tests)) = &report.tests {
        object["tests"] = json!({
            "run": tests.run,
            "failed": tests.failed,
            "statements": tests.statements,
            "tuples": tests.tuples,
            "covered": tests.covered,
            "impossible": tests.impossible,
            "weight": tests.weight,
            "weight_covered": tests.weight_covered,
            "strength": options.strength,
            "length": (!options.local).then_some(options.length),
            "seed": options.seed,
        });
        if let Some(through_c) = &report.through_c {
            let fault = |fault: &differential::Fault| {
                let rules: Vec<_> =
                    fault.rules.iter().map(|&rule| &report.spec.rules[rule].name).collect();
                json!({
                    "symptom": fault.symptom.name(),
                    "disputed": fault.is_disputed,
                    "count": fault.count,
                    "rules": rules,
                    "program": fault.program,
                })
            };
            object["tests"]["coverage"] = json!("intended");
            object["tests"]["left_out"] = json!(through_c.left_out);
            object["faults"] = through_c.faults.iter().map(fault).collect();
        }
        if let Some(trial::RealRuns { run, failed, left_out }) = tests.real {
            object["tests"]["real"] = json!({ "run": run, "failed": failed, "left_out": left_out });
        }
    }
    text(object)
}

pub fn refusal(refusal: &Refusal, sources: &Sources) -> String {
    let findings = match refusal {
        Refusal::Input(errors) => {
            errors.iter().map(|error| finding(error, None, sources)).collect()
        }
        Refusal::Usage(message) => {
            vec![Finding {
                kind: "usage",
                severity: "error",
                rule: None,
                message,
                file: None,
                line: None,
                rendered: None,
                command: None,
            }]
        }
    };
    text(json!({ "rules": [], "findings": findings }))
}

pub fn machines(machines: &[Machine]) -> String {
    let describe = |machine: &Machine| json!({ "name": machine.name, "pointer_bits": machine.layout.pointer_width, "forms": machine.instruction_forms().count() });
    text(json!({ "machines": machines.iter().map(describe).collect::<Vec<_>>() }))
}
