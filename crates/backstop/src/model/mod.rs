//! `backstop model`: reduces and checks pushdown models.

mod options;
mod report;
mod trace;
mod watch;

pub use options::Command;

use crate::arguments::Common;
use crate::{Refusal, Status, destination, json, load, output};
use options::{Check, Reduce, Shared};
use pushdown::Exhausted;
use reduce::{Answer, Undecided};
use remopla::{Format, Model, Point, Size};
use serde_json::json;
use source::Sources;
use std::sync::Arc;
use std::time::Instant;

/// Generated models are large.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// The most bits in scope for which the heads are written in full.
const MAX_JSON_BITS: u64 = 1 << 19;

pub fn run(sources: &mut Sources, common: &Common, command: &Command) -> Result<Status, Refusal> {
    match command {
        Command::Reduce(options) => reduce(sources, common, options),
        Command::Check(options) => check(sources, common, options),
    }
}

fn read(sources: &mut Sources, common: &Common, options: &Shared) -> Result<Model, Refusal> {
    let Shared { path, defines, .. } = options;
    let file =
        sources.read_up_to(path, MAX_FILE_BYTES).map_err(|error| load::unreadable(path, error))?;
    destination::check(common, [], sources)?;
    remopla::read(sources, file, Format::of(path), defines).map_err(Refusal::Input)
}

fn locate(model: &mut Model, options: &Shared, label: &str) -> Result<Vec<Point>, Refusal> {
    let points = model.locate(label);
    if !points.is_empty() {
        return Ok(points);
    }
    let bare = label.rsplit(':').next().unwrap_or(label);
    let labels = || model.labels().map(|(label, _)| label);
    let hint = match labels().any(|known| known == bare) {
        true => load::did_you_mean(bare),
        false => load::suggestion(bare, labels()),
    };
    Err(Refusal::Usage(format!("unknown label `{label}` in `{}`{hint}", options.path.display())))
}

/// The name of a limit in JSON, and what to tell the user.
fn explain(undecided: Undecided) -> (&'static str, String) {
    match undecided {
        Undecided::Exhausted(Exhausted::Time) => ("time", "the time ran out; see `--time`".into()),
        Undecided::Exhausted(Exhausted::Memory) => {
            ("memory", "the memory ran out; see `--memory`".into())
        }
        Undecided::Unreplayable(line) => {
            ("replay", format!("the path found fails at line {line}, which is a bug in Backstop"))
        }
    }
}

fn check(sources: &mut Sources, common: &Common, options: &Check) -> Result<Status, Refusal> {
    let (started, Check { shared, label, no_reduce }) = (Instant::now(), options);
    let mut model = read(sources, common, shared)?;
    let goals = locate(&mut model, shared, label)?;
    let passes = if *no_reduce { Vec::new() } else { shared.passes() };
    let (model, timed_out) = (Arc::new(model), Err(Undecided::Exhausted(Exhausted::Time)));
    let answer = watch::within_limits(shared, started, model.clone(), move |model, effort| {
        reduce::check(model, &goals, &passes, effort)
    })?;
    let (status, text) = match answer.unwrap_or(timed_out) {
        Ok(Answer::Unreachable) if common.json => {
            (Status::Well, json::text(json!({"label": label, "reachable": false})))
        }
        Ok(Answer::Unreachable) => (Status::Well, format!("`{label}` is unreachable\n")),
        Ok(Answer::Reachable(steps)) if common.json => {
            (Status::Errors, trace::json(&model, label, steps.as_deref()))
        }
        Ok(Answer::Reachable(steps)) => {
            (Status::Errors, trace::text(&model, label, steps.as_deref()))
        }
        Err(undecided) if common.json => {
            let object =
                json!({"label": label, "reachable": null, "undecided": explain(undecided).0});
            (Status::Undecided, json::text(object))
        }
        Err(undecided) => {
            (Status::Undecided, format!("`{label}` is undecided: {}\n", explain(undecided).1))
        }
    };
    output::write(common, &text)?;
    Ok(status)
}

fn reduce(sources: &mut Sources, common: &Common, options: &Reduce) -> Result<Status, Refusal> {
    let (started, &Reduce { ref shared, ref labels, exact, steps }) = (Instant::now(), options);
    let passes = shared.passes();
    if Format::of(&shared.path) != Format::Remopla {
        return Err(Refusal::Usage(
            "`model reduce` reads Remopla; only `model check` reads .pds and .bp files".into(),
        ));
    } else if exact && !passes.contains(&reduce::Pass::Replace) {
        return Err(Refusal::Usage(
            "`--exact` serves the reduction `replace`, which is turned off".into(),
        ));
    }
    let mut model = read(sources, common, shared)?;
    let (before, mut goals) = (Size::of(&model), Vec::new());
    if common.json && before.widest_scope() > MAX_JSON_BITS {
        return Err(Refusal::Usage(format!(
            "with over {MAX_JSON_BITS} bits in scope, `heads` has too many digits; leave out `--json`"
        )));
    }
    for label in labels {
        // A label is kept as a whole, in every control state.
        goals.extend(locate(&mut model, shared, label.rsplit(':').next().unwrap_or(label))?);
    }
    let reduced = watch::within_limits(shared, started, model.into(), move |model, effort| {
        let goals = Some(goals).filter(|goals| !goals.is_empty());
        reduce::reduce(
            model,
            &reduce::Options { passes, goals, exact: exact.then_some(effort), steps },
        )
    })?;
    let reduced = match reduced.unwrap_or(Err(Exhausted::Time)) {
        Ok(reduced) => reduced,
        Err(limit) => {
            let (name, reason) = explain(Undecided::Exhausted(limit));
            output::tell(&format!("nothing was written: {reason}"));
            if common.json {
                output::print(&json::text(json!({"undecided": name})))?;
            }
            return Ok(Status::Undecided);
        }
    };
    let text = remopla::write(&reduced.model);
    // What is reported is the size of the text, read as any other model is.
    let written = sources.add("the reduced model", &text);
    let written = remopla::read(sources, written, Format::Remopla, &[]);
    let after = Size::of(&written.map_err(Refusal::Input)?);
    let report = report::Report { before, after, reduced: &reduced, is_exact: exact };
    match (&common.output, common.json) {
        (Some(path), is_json) => {
            output::write_file(path, &text)?;
            output::print(&if is_json { report.json(None) } else { report.text() })?;
        }
        (None, true) => output::write(common, &report.json(Some(&text)))?,
        (None, false) => {
            output::write(common, &text)?;
            output::tell(&report.text());
        }
    }
    Ok(Status::Well)
}
