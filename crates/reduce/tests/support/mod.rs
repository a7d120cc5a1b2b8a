#![allow(dead_code)]

pub mod explicit;
pub mod random;

use backstop_reduce::{Answer, Options, Pass, Reduced};
use remopla::{Format, Model, Point};
use std::collections::BTreeSet;

/// A number from the environment.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The model, or each error's line and message.
pub fn read(text: &str, format: Format) -> Result<Model, Vec<(usize, String)>> {
    let mut sources = source::Sources::default();
    let file = sources.add("model", text);
    let errors = |all: Vec<source::Diagnostic>| {
        all.into_iter().map(|error| (sources.line(error.span()), error.message)).collect()
    };
    remopla::read(&sources, file, format, &[]).map_err(errors)
}

pub fn parse(text: &str, format: Format) -> Model {
    read(text, format).unwrap_or_else(|errors| panic!("{errors:?}\n{text}"))
}

pub fn remopla(text: &str) -> Model {
    parse(text, Format::Remopla)
}

/// The model that the text of a reduction reads as.
pub fn rewritten(model: &Model, options: &Options) -> (Model, Reduced) {
    let reduced = backstop_reduce::reduce(model, options).unwrap();
    (remopla(&remopla::write(&reduced.model)), reduced)
}

/// The symbolic checker's verdict. A reachable label must have a trace that replays.
pub fn check(model: &Model, goals: &[Point], passes: &[Pass]) -> Result<bool, String> {
    match backstop_reduce::check(model, goals, passes, &Default::default()) {
        Ok(Answer::Unreachable) => Ok(false),
        Ok(Answer::Reachable(Some(_))) => Ok(true),
        other => Err(format!("{other:?}")),
    }
}

/// The labels that the explicit checker reaches.
pub fn reached_labels(model: &Model) -> BTreeSet<String> {
    let reached = explicit::reachable(model);
    let labels = model.labels().filter(|(_, point)| reached.contains(point));
    labels.map(|(label, _)| label.to_owned()).collect()
}
