//! A trace, as text and as JSON.

use crate::terminal::{count, table};
use itertools::Itertools;
use remopla::{Kind, Model, Step, Var, names_in_traces};
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Serialize)]
struct Reachable<'a> {
    label: &'a str,
    reachable: bool,
    trace: Option<Vec<Shown<'a>>>,
}

#[derive(Serialize)]
struct Shown<'a> {
    line: u32,
    module: Option<&'a str>,
    label: Option<&'a str>,
    depth: usize,
    values: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeats: Option<usize>,
}

fn value(model: &Model, var: Var, cells: &[u64]) -> Value {
    let cell = |&cell: &u64| {
        if model[var].kind == Kind::Bool { Value::from(cell == 1) } else { cell.into() }
    };
    match model[var].cells {
        Some(_) => cells.iter().map(cell).collect(),
        None if model.state == Some(var) => model.states.get(cells[0] as usize).cloned().into(),
        None => cell(&cells[0]),
    }
}

fn shown<'a>(model: &'a Model, names: &[String], step: &Step) -> Shown<'a> {
    let point = &model[step.point];
    let values = step
        .values
        .iter()
        .map(|(var, cells)| (names[var.index()].clone(), value(model, *var, cells)));
    Shown {
        line: step.line,
        module: Some(model[point.frame].name.as_str()).filter(|name| !name.is_empty()),
        label: point.label.as_deref(),
        depth: step.depth,
        values: values.collect(),
        repeats: step.repeats,
    }
}

pub fn json(model: &Model, label: &str, steps: Option<&[Step]>) -> String {
    let names = names_in_traces(model);
    let trace = steps.map(|steps| steps.iter().map(|step| shown(model, &names, step)).collect());
    // Unlike other results it is not indented: a trace may have millions of steps.
    serde_json::to_string(&Reachable { label, reachable: true, trace }).expect("its keys are text")
        + "\n"
}

pub fn text(model: &Model, label: &str, steps: Option<&[Step]>) -> String {
    let Some(steps) = steps else {
        return format!("`{label}` is reachable, by a trace that is too large to replay or show\n");
    };
    let names = names_in_traces(model);
    let row = |(number, step): (usize, &Step)| {
        let Shown { line, module, label, depth, values, repeats } = shown(model, &names, step);
        let place = module.into_iter().chain(label).dedup().join(":");
        let values = values.iter().map(|(name, value)| format!("{name} = {value}"));
        let repeats = repeats.map(|first| format!("runs as from step {first}"));
        [
            number.to_string(),
            line.to_string(),
            depth.to_string(),
            place,
            values.chain(repeats).join(", "),
        ]
    };
    let heading = ["step", "line", "depth", "at", "values"].map(String::from);
    let rows = [heading].into_iter().chain(steps.iter().enumerate().map(row)).collect_vec();
    let length = count(steps.len() as u64 - 1, "step");
    format!("{}`{label}` is reachable in {length}, replayed on the model\n", table(&rows, 0))
}
