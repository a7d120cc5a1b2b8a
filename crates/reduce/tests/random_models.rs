//! The symbolic checker and the reducer against the explicit checker, on random models.
//!
//! `RANDOM_MODELS=10000` and `WIDER_MODELS=N` set how many, and `FIRST_MODEL=N` the first seed.

mod support;

use backstop_reduce::{Options, Pass};
use itertools::Itertools;
use rayon::prelude::*;
use remopla::{Expr, Kind, Model, Op, Point, Time, Value};
use support::{check, random, reached_labels, remopla, rewritten, setting};

/// Gives the numbers of unreachable and of reachable labels.
fn compare(seed: u64) -> Result<[usize; 2], String> {
    let model = remopla(&random::model(seed));
    let (truth, labels) = (reached_labels(&model), model.labels().collect_vec());
    let mut random = fastrand::Rng::with_seed(!seed);
    let some_passes = Pass::ALL.into_iter().filter(|_| random.bool()).collect_vec();
    let all_but_prune = Pass::ALL.into_iter().filter(|&it| it != Pass::Prune).collect_vec();
    let chosen = *random.choice(&labels).unwrap();
    for &(label, point) in &labels {
        // `prune` leaves little of many small models, and so would hide faults in the others.
        let extra = (label == chosen.0).then_some([&some_passes[..], &all_but_prune]);
        for passes in [&[][..], &Pass::ALL].into_iter().chain(extra.into_iter().flatten()) {
            let verdict = check(&model, &[point], passes);
            if verdict != Ok(truth.contains(label)) {
                return Err(format!("`check` of {label} after {passes:?} gave {verdict:?}"));
            }
        }
    }
    let effort = Default::default();
    for (kept, options) in [
        (&labels[..], Options::default()),
        (
            &labels,
            Options {
                passes: some_passes,
                exact: random.bool().then_some(&effort),
                ..Options::default()
            },
        ),
        (
            &[chosen],
            Options { goals: Some(vec![chosen.1]), steps: random.u32(..400), ..Options::default() },
        ),
    ] {
        let (written, reduced) = rewritten(&model, &options);
        let reached = reached_labels(&written);
        for (label, _) in kept {
            if written.labels().all(|it| it.0 != *label)
                || reached.contains(*label) != truth.contains(*label)
            {
                return Err(format!(
                    "{label} is changed by {options:?}:\n{}",
                    remopla::write(&reduced.model)
                ));
            }
        }
    }
    Ok([labels.len() - truth.len(), truth.len()])
}

/// The same model with integers too wide to list, checked with and without the reductions.
fn compare_wider(seed: u64) -> Result<[usize; 2], String> {
    let wider = [("BITS 2", "BITS 4"), ("(3)", "(6)"), (" 3)", " 13)"), ("<<", "+"), ("*", "-")];
    let text = wider.iter().fold(random::model(seed), |text, (old, new)| text.replace(old, new));
    let model = remopla(&text);
    let written = rewritten(&model, &Options::default()).0;
    let mut counts = [0; 2];
    for (label, point) in model.labels() {
        let plain = check(&model, &[point], &[])?;
        if [
            check(&model, &[point], &Pass::ALL)?,
            check(&written, &written.clone().locate(label), &[])?,
        ] != [plain; 2]
        {
            return Err(format!("{label} is changed in:\n{text}"));
        }
        counts[usize::from(plain)] += 1;
    }
    Ok(counts)
}

#[test]
fn checking_and_reducing_agree_with_the_explicit_checker_on_every_label() {
    compare_all(setting("RANDOM_MODELS", 400), compare);
}

#[test]
fn reducing_changes_no_verdict_at_wider_integers() {
    compare_all(setting("WIDER_MODELS", 30), compare_wider);
}

fn compare_all(count: u64, compare: fn(u64) -> Result<[usize; 2], String>) {
    let first = setting("FIRST_MODEL", 0);
    let attempt = |seed| {
        let outcome = std::panic::catch_unwind(|| compare(seed)).unwrap_or(Err("a panic".into()));
        outcome
            .map_err(|fault| format!("seed {seed}: {fault}\nThe model:\n{}", random::model(seed)))
    };
    let outcomes: Vec<_> = (first..first + count).into_par_iter().map(attempt).collect();
    let (counts, faults): (Vec<_>, Vec<_>) = outcomes.into_iter().partition_result();
    let shortest = faults.iter().min_by_key(|fault| fault.len());
    assert!(faults.is_empty(), "{} models disagree, such as {}", faults.len(), shortest.unwrap());
    let [unreachable, reachable] =
        [0, 1].map(|side| counts.iter().map(|it| it[side]).sum::<usize>());
    println!("{count} models agree on {reachable} reachable and {unreachable} unreachable labels");
    assert!(count < 100 || 5 * unreachable.min(reachable) > unreachable + reachable);
}

fn rewrite(model: &mut Model, change: fn(&mut Expr)) {
    model
        .rules
        .iter_mut()
        .flat_map(|rule| rule.exprs_mut())
        .for_each(|expr| expr.rewrite(&mut { change }));
}

fn each_assignment(model: &mut Model, change: impl Fn(&mut remopla::Assign, &remopla::Variable)) {
    for assign in model.rules.iter_mut().flat_map(|rule| &mut rule.assigns) {
        change(assign, &model.variables[assign.var.index()]);
    }
}

/// A mistake that a reducer or a checker could make, as a change to a model.
type Fault = (&'static str, fn(&mut Model));

const FAULTS: [Fault; 9] = [
    ("arithmetic wraps", |model| {
        each_assignment(model, |assign, variable| {
            if let (Value::Is(value @ Expr::Binary(..)), Kind::Int(_)) =
                (&mut assign.value, variable.kind)
            {
                *value =
                    Expr::binary(Op::BitAnd, value.clone(), Expr::Number(variable.max().into()));
            }
        })
    }),
    ("an assignment that is never read cannot block", |model| {
        let mut read = Vec::new();
        model
            .rules
            .iter()
            .flat_map(|rule| rule.exprs())
            .for_each(|it| it.reads(&mut |var, _| read.push(var)));
        model.rules.iter_mut().for_each(|rule| rule.assigns.retain(|it| read.contains(&it.var)));
    }),
    ("undef is 0", |model| {
        each_assignment(model, |assign, variable| {
            if assign.expr().is_none() && variable.kind != Kind::Bool {
                assign.value = Value::Is(Expr::Number(0));
            }
        })
    }),
    ("a write to a cell frees the array", |model| {
        each_assignment(model, |assign, _| {
            if assign.index.take().is_some() {
                assign.value = Value::Any(remopla::Choice::NONE);
            }
        })
    }),
    ("arguments are lost", |model| {
        model.rules.iter_mut().for_each(|rule| rule.assigns.retain(|it| it.time == Time::New));
    }),
    ("there is no recursion", |model| {
        let frame = |point: Point| model.points[point.index()].frame;
        model
            .rules
            .retain(|rule| rule.to.entry().is_none_or(|entry| frame(entry) != frame(rule.from)));
    }),
    ("a negated comparison is the opposite one", |model| {
        rewrite(model, |part| {
            if let Expr::Not(operand) = part
                && let Expr::Binary(op, left, right) = &**operand
                && let Some(opposite) = op.opposite()
            {
                *part = Expr::Binary(opposite, left.clone(), right.clone());
            }
        })
    }),
    ("variables are narrowed too far", |model| {
        model
            .variables
            .iter_mut()
            .filter(|it| it.kind == Kind::Int(3))
            .for_each(|it| it.kind = Kind::Int(2));
    }),
    ("only the top of the initial stack runs", |model| model.start.truncate(1)),
];

#[test]
fn the_explicit_checker_and_the_random_models_expose_every_planted_fault() {
    for (fault, plant) in FAULTS {
        let is_exposed = |seed| {
            let mut model = remopla(&random::model(seed));
            let truth = reached_labels(&model);
            plant(&mut model);
            reached_labels(&model) != truth
        };
        assert!((0..400).any(is_exposed), "{fault}");
    }
}
