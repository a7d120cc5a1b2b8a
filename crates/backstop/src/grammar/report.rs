//! Sentences and failures, for a terminal and as JSON.

use crate::report::Finding;
use crate::terminal::count;
use crate::{json, output};
use indicatif::HumanCount;
use itertools::Itertools;
use language::{Failure, Language, Runs, Sentences};
use process::Finished;
use serde_json::{Value, json};
use source::{Diagnostic, Severity, Sources};
use std::io;

/// How much of a program's output a failure shows.
const SHOWN_CHARACTERS: usize = 200;

/// The text on one line.
fn escaped(text: &str) -> String {
    let each = text.chars().map(|character| match character {
        '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        '\u{2028}' | '\u{2029}' | '\u{FEFF}' => character.escape_unicode().to_string(),
        _ if character.is_control() => character.escape_unicode().to_string(),
        _ => character.to_string(),
    });
    each.collect()
}

pub fn lines(sentences: &Sentences) -> String {
    sentences.all.iter().map(|sentence| escaped(&sentence.text) + "\n").collect()
}

pub fn summary(language: &Language, sentences: &Sentences) -> String {
    let derivations = sentences.derivations.iter().map(|&(length, derivations)| {
        let chosen = sentences.all.iter().filter(|it| it.rules.len() == length).count();
        format!("length {length}: {chosen} of {derivations} derivations\n")
    });
    let remarks = [
        (sentences.shadowed, "of them the parser reads another way"),
        (sentences.undecided, "undecided"),
        (sentences.impossible, "more are impossible"),
    ];
    let remarks = remarks.iter().filter(|it| it.0 > 0);
    format!(
        "{}{} from `{}`, {}: {} of {} covered{}\n",
        derivations.collect::<String>(),
        count(sentences.all.len() as u64, "sentence"),
        language.start(),
        count(sentences.all.iter().map(|it| it.text.len() as u64).sum(), "byte"),
        HumanCount(sentences.covered),
        count(sentences.tuples, "tuple"),
        remarks.map(|(number, words)| format!("; {} {words}", HumanCount(*number))).join(""),
    )
}

fn described(run: &Finished) -> String {
    let shown =
        |text: &str| escaped(&text.trim_end().chars().take(SHOWN_CHARACTERS).collect::<String>());
    let mut text = if run.truncated { "wrote too much".to_owned() } else { run.ending() };
    if !run.output.is_empty() {
        text += &format!(", and printed `{}`", shown(&run.output));
    }
    if let Some(line) = run.errors.lines().rfind(|line| !line.trim().is_empty()) {
        text += &format!(" ({})", shown(line));
    }
    text
}

fn diagnostic(failure: &Failure) -> Diagnostic {
    let (name, span) = &failure.blamed[0];
    let message = format!("{} on `{}`", failure.fault.name(), escaped(&failure.text));
    let mut it = Diagnostic::new(Severity::Error, "failed-test", *span, message).in_rule(name);
    it = it.here(format!("`{name}` is most to blame"));
    for (name, span) in &failure.blamed[1..] {
        it = it.also(*span, format!("then `{name}`"));
    }
    for (who, run) in ["program", "reference"].iter().zip(&failure.runs) {
        it = it.note(format!("the {who} {}", described(run)));
    }
    let failing = count(failure.sentences.len() as u64, "failing sentence");
    it.note(format!("it stands for {failing}, from number {}", failure.sentences[0] + 1))
}

fn findings(runs: &Runs) -> impl Iterator<Item = Diagnostic> {
    let untested = runs.complaint.iter().map(|(run, start)| {
        Diagnostic::new(Severity::Undecided, "untested", *start, "the program accepted no sentence")
            .note(format!("on the first it {}", described(run)))
            .note("it runs in a temporary folder, so write a folder of yours as `./NAME`")
    });
    runs.failures.iter().map(diagnostic).chain(untested)
}

pub fn runs(sentences: &Sentences, runs: &Runs, sources: &Sources) -> String {
    let colour = output::wants_colour(&io::stdout());
    let failures = findings(runs).map(|it| it.render(sources, colour));
    format!(
        "{}{} run: {} accepted by the program, {} failed\n",
        failures.collect::<String>(),
        count(sentences.all.len() as u64, "sentence"),
        HumanCount(runs.accepted as u64),
        HumanCount(runs.failed as u64),
    )
}

fn failure(failure: &Failure) -> Value {
    let run = |run: &Finished| {
        let status = run.status.and_then(|status| status.code());
        json!({ "status": status, "ending": run.ending(), "output": run.output, "errors": run.errors })
    };
    json!({
        "kind": failure.fault.name(),
        "text": failure.text,
        "rules": failure.blamed.iter().map(|it| &it.0).collect_vec(),
        "sentences": failure.sentences,
        "program": run(&failure.runs[0]),
        "reference": failure.runs.get(1).map(run),
    })
}

pub fn json(
    language: &Language,
    sentences: &Sentences,
    runs: Option<&Runs>,
    sources: &Sources,
) -> String {
    let failed = runs.into_iter().flat_map(findings).collect_vec();
    let findings = language.warnings.iter().chain(&sentences.findings).chain(&failed);
    let derivations = sentences.derivations.iter().map(|&(length, count)| {
        let count = u64::try_from(count).map_or(json!(count as f64), Value::from);
        json!({ "length": length, "count": count })
    });
    let mut object = json!({
        "start": language.start(),
        "sentences": sentences.all.iter().map(|it| json!({ "text": it.text, "rules": it.rules })).collect_vec(),
        "tuples": sentences.tuples,
        "covered": sentences.covered,
        "shadowed": sentences.shadowed,
        "impossible": sentences.impossible,
        "undecided": sentences.undecided,
        "derivations": derivations.collect_vec(),
        "findings": findings.map(|it| Finding::new(it, sources)).collect_vec(),
    });
    if let Some(runs) = runs {
        object["accepted"] = json!(runs.accepted);
        object["failed"] = json!(runs.failed);
        object["failures"] = runs.failures.iter().map(failure).collect();
    }
    json::text(object)
}
