//! Findings as SARIF 2.1.0, which code-review services show beside the lines at fault.

use super::finding::{Finding, Place, Severity};
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::path::{Component, Path, PathBuf};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// All but what RFC 3986 leaves unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What each kind of finding means. To SARIF, a kind is a rule.
fn meaning(kind: &str) -> &'static str {
    match kind {
        "wrong-rule" => "A rule's code does not do what its tree does.",
        "failed-test" => "A test went wrong.",
        "gap" => "No rules cover a defined statement.",
        "unknown-instruction" => "The machine has no such instruction.",
        "live-flags" => "A rule may overwrite what an earlier operand relies on.",
        "unstable-contract" => "A contract may not hold after a copy or a call.",
        "dead-rule" => "A rule is never the cheapest.",
        "overlap" => "Two rules apply to one tree at the same cost.",
        "vacuous" => "No defined tree meets a rule's conditions and contracts.",
        "chain-cycle" => "Chain rules lead back to their start at no cost.",
        "unreachable" => "No statement uses a nonterminal.",
        "unproductive" => "No tree yields a nonterminal.",
        "completeness" => "It is not known whether every statement has a cover.",
        "unknown" => "The solver neither proved nor refuted a rule.",
        "skipped" => "A rule cannot be judged.",
        "untested" => "Tests that were wanted were not run.",
        "disputed" => "The reference compiler fails a test too.",
        "solver-disagreement" => "Two solvers disagree on an obligation.",
        "solver-undecided" => "The outside solver did not decide an obligation.",
        _ => "The input has a fault.",
    }
}

/// `has_run` says whether the input could be read, and so was checked.
pub fn log(findings: &[&Finding], has_run: bool) -> String {
    let kinds = findings.iter().unique_by(|finding| &finding.kind).collect_vec();
    let rule = |first: &&&Finding| {
        let text = json!({ "text": meaning(&first.kind) });
        json!({
            "id": first.kind,
            "shortDescription": text,
            "fullDescription": text,
            "help": text,
            "defaultConfiguration": { "level": level(first) },
        })
    };
    let result = |finding: &&Finding| {
        let again = finding.command.iter().map(|command| format!("to see it again: {command}"));
        let lines = [finding.message.clone()].into_iter().chain(finding.notes.clone()).chain(again);
        let mut places = finding.places.iter().enumerate().map(location);
        json!({
            "ruleId": finding.kind,
            "level": level(finding),
            "message": message(&lines.format("\n\n").to_string()),
            "locations": Vec::from_iter(places.next()),
            "relatedLocations": places.collect_vec(),
            "properties": { "severity": finding.severity, "rule": finding.rule },
        })
    };
    let driver = json!({
        "name": "Backstop",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": kinds.iter().map(rule).collect_vec(),
    });
    let run = json!({
        "tool": { "driver": driver },
        "invocations": [{ "executionSuccessful": has_run }],
        "columnKind": "unicodeCodePoints",
        "results": findings.iter().map(result).collect_vec(),
    });
    crate::json::text(json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

/// SARIF can call a result open only at the level `none`, which services do not show.
fn level(finding: &Finding) -> &'static str {
    if finding.severity == Severity::Error { "error" } else { "warning" }
}

/// In a message, `{0}` would be a placeholder and `[text](address)` a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    }
    json!({ "text": text })
}

fn location((id, place): (usize, &Place)) -> Value {
    let region = json!({
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    });
    let physical =
        json!({ "artifactLocation": artifact(Path::new(&place.file)), "region": region });
    let mut location = json!({ "id": id, "physicalLocation": physical });
    if !place.label.is_empty() {
        location["message"] = message(&place.label);
    }
    location
}

/// The file's address: from the current folder if it is below that, as services need it.
fn artifact(path: &Path) -> Value {
    let here = std::env::current_dir().unwrap_or_default();
    let mut whole = PathBuf::new();
    for part in here.join(path).components() {
        if part == Component::ParentDir { _ = whole.pop() } else { whole.push(part) }
    }
    let encoded = |path: &Path| {
        let part = |part: Component| match part {
            Component::RootDir => None,
            Component::Prefix(drive) => Some(drive.as_os_str().to_string_lossy().into_owned()),
            _ => {
                Some(utf8_percent_encode(&part.as_os_str().to_string_lossy(), ESCAPED).to_string())
            }
        };
        path.components().filter_map(part).join("/")
    };
    match whole.strip_prefix(&here) {
        Ok(below) => json!({ "uri": encoded(below), "uriBaseId": "%SRCROOT%" }),
        Err(_) => json!({ "uri": format!("file:///{}", encoded(&whole)) }),
    }
}
