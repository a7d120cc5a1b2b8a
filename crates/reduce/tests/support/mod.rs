#![allow(dead_code)]

pub mod explicit;
pub mod random;

use backstop_reduce::{Answer, Options, Pass, Reduced};
use remopla::{Format, Model, Point};
use std::collections::BTreeSet;

pub fn parse(text: &str, format: Format) -> Model {
    let mut sources = source::Sources::default();
    let file = sources.add("model", text);
    remopla::read(&sources, file, format, &[])
        .unwrap_or_else(|error| panic!("{}\n{text}", error.render(&sources, false)))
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
