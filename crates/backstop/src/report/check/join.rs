//! The whole run, from its shards.

use super::{Check, Detail, Entry, Fault, Real, Rule, Solver, Stage, Tests};
use crate::keep::Kept;
use crate::report::finding::Severity;
use crate::report::{Finding, Run, total};
use crate::terminal::count;
use base64::prelude::*;
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::take;

pub fn join(mut shards: Vec<Check>) -> Result<Check, String> {
    let details: Option<Vec<_>> = shards.iter_mut().map(|shard| shard.detail.take()).collect();
    let mut details = details.ok_or("one of them has no `shard`")?;
    let work = |it: &Check| (it.lint.is_some(), it.obligations.is_some(), it.tests.is_some());
    if !shards.iter().map(work).all_equal() || !details.iter().map(|it| &it.names).all_equal() {
        return Err("they did not do the same work".into());
    }
    let names = take(&mut details[0].names);
    let is_one_choice = details.iter().map(|detail| &detail.chosen).all_equal();
    let tests = tests(&shards, is_one_choice.then_some(&details))?;
    let (faults, mut findings) = faults(&mut shards);
    findings.extend(self::findings(&mut shards));
    if let Some(tests) = &tests {
        findings.extend(confirmed(&mut details, tests));
        findings.extend((!is_one_choice).then(|| unlike_choices(&shards[0].run)));
    }
    let mut whole = Check {
        run: Run { shard: None, ..shards[0].run.clone() },
        machine: take(&mut shards[0].machine),
        lint: shards[0].lint.take(),
        obligations: sum(&shards, |shard| shard.obligations),
        solver: solver(&shards),
        keep: shards.iter_mut().filter_map(|shard| shard.keep.take()).max_by_key(Kept::changes),
        tests,
        rules: rules(&mut shards, &names)?,
        findings,
        faults,
        detail: None,
    };
    whole.arrange(&names);
    whole.detail = Some(Detail { names, pairs: pairs(&details), ..Detail::default() });
    Ok(whole)
}

/// The total of a count that `all` may have.
fn sum<T>(all: &[T], count: impl Fn(&T) -> Option<u64>) -> Option<u64> {
    all.iter().filter_map(count).reduce(u64::saturating_add)
}

fn solver(shards: &[Check]) -> Option<Solver> {
    let of = |count: fn(&Solver) -> u64| sum(shards, |shard| shard.solver.as_ref().map(count));
    Some(Solver {
        agreed: of(|it| it.agreed)?,
        disagreed: of(|it| it.disagreed)?,
        undecided: of(|it| it.undecided)?,
    })
}

fn rules(shards: &mut [Check], names: &[String]) -> Result<Vec<Rule>, String> {
    let verdicts = usize::from(shards[0].obligations.is_some());
    let all = shards.iter_mut().flat_map(|shard| take(&mut shard.rules));
    let mut by_name = all.into_group_map_by(|rule| rule.name.clone());
    let joined = |mut parts: Vec<Rule>| {
        let (tests, failures) = (sum(&parts, |it| it.tests), sum(&parts, |it| it.failures));
        let judged = parts.iter().positions(|rule| rule.verdict.is_some()).collect_vec();
        let rule = parts.swap_remove(judged.first().copied().unwrap_or(0));
        match judged.len() {
            found if found == verdicts => Ok(Rule { tests, failures, ..rule }),
            found => Err(format!("`{}` has {}", rule.name, count(found as u64, "verdict"))),
        }
    };
    names.iter().filter_map(|name| by_name.remove(name)).map(joined).collect()
}

/// Without `details`, the shards' tuples cannot be matched, and the most that one covers is given.
fn tests(shards: &[Check], details: Option<&Vec<Detail>>) -> Result<Option<Tests>, String> {
    let all = shards.iter().filter_map(|shard| shard.tests.as_ref()).collect_vec();
    let Some(&best) = all.iter().max_by_key(|tests| tests.covered) else { return Ok(None) };
    let (covered, weight_covered) = match details {
        Some(details) => covered(details).ok_or("their `tuples` do not match")?,
        None => (best.covered, best.weight_covered),
    };
    let of = |count: fn(&Tests) -> u64| total(all.iter().map(|tests| count(tests)));
    let real = |count: fn(&Real) -> u64| total(all.iter().flat_map(|it| &it.real).map(count));
    Ok(Some(Tests {
        run: of(|it| it.run),
        failed: of(|it| it.failed),
        statements: of(|it| it.statements),
        not_run: of(|it| it.not_run),
        covered,
        weight_covered,
        left_out: sum(&all, |it| it.left_out),
        real: best.real.as_ref().map(|_| Real {
            run: real(|it| it.run),
            failed: real(|it| it.failed),
            left_out: real(|it| it.left_out),
        }),
        ..best.clone()
    }))
}

/// How many tuples any shard covers, and their weight.
fn covered(details: &[Detail]) -> Option<(u64, f64)> {
    details.iter().map(|detail| detail.tuples.len()).all_equal().then_some(())?;
    let (mut number, mut weight) = (0, 0.0);
    for (group, tuples) in details[0].tuples.iter().enumerate() {
        let bits = |detail: &Detail| BASE64_STANDARD.decode(&detail.tuples[group].covered).ok();
        let mut union = bits(&details[0])?;
        for detail in details {
            let bits = bits(detail).filter(|bits| bits.len() == union.len())?;
            union.iter_mut().zip(bits).for_each(|(all, own)| *all |= own);
        }
        let ones: u64 = union.iter().map(|byte| u64::from(byte.count_ones())).sum();
        (number, weight) = (number + ones, weight + ones as f64 * tuples.weight);
    }
    Some((number, weight))
}

fn pairs(details: &[Detail]) -> Vec<(usize, usize, u64, u64)> {
    let mut pairs = BTreeMap::<_, (u64, u64)>::new();
    for &(first, second, statements, failed) in details.iter().flat_map(|detail| &detail.pairs) {
        let sums = pairs.entry((first, second)).or_default();
        *sums = (sums.0.saturating_add(statements), sums.1.saturating_add(failed));
    }
    pairs.into_iter().map(|((first, second), sums)| (first, second, sums.0, sums.1)).collect()
}

/// The groups of `items` that have one key, in the order that they first come in.
fn grouped<T, K: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// Takes a C compiler's faults, with their findings. Those that shrank to one test are one.
fn faults(shards: &mut [Check]) -> (Option<Vec<Fault>>, Vec<Entry>) {
    let mut all = Vec::new();
    for shard in shards.iter_mut() {
        let faults = shard.faults.as_mut().map(take).unwrap_or_default();
        let entries = shard.findings.extract_if(.., |entry| entry.stage == Stage::Test);
        all.extend(faults.into_iter().zip(entries));
    }
    let joined = |mut alike: Vec<(Fault, Entry)>| {
        let (mut fault, mut entry) = alike.remove(0);
        let own = fault.count;
        fault.count = total(alike.iter().map(|(other, _)| other.count).chain([own]));
        fault.rules.retain(|rule| alike.iter().all(|(other, _)| other.rules.contains(rule)));
        entry.finding.reword(&differential::failing(own), &differential::failing(fault.count));
        (fault, entry)
    };
    let key = |(fault, entry): &(Fault, Entry)| (fault.disputed, entry.finding.message.clone());
    let (faults, entries) = grouped(all, key).into_iter().map(joined).unzip();
    (shards[0].faults.as_ref().map(|_| faults), entries)
}

/// Each finding once, as the whole run would have told it.
fn findings(shards: &mut [Check]) -> Vec<Entry> {
    let not_run = trial::not_run(sum(shards, |it| Some(it.tests.as_ref()?.not_run)).unwrap_or(0));
    let (mut lint, mut others) = (Vec::new(), Vec::new());
    for shard in shards {
        let own = trial::not_run(shard.tests.as_ref().map_or(0, |tests| tests.not_run));
        // Every shard lints the whole.
        let is_first = shard.run.shard.is_some_and(|shard| shard.index == 1);
        for mut entry in take(&mut shard.findings) {
            entry.finding.reword(&own, &not_run);
            match entry.stage {
                Stage::Lint => lint.extend(is_first.then_some(entry)),
                _ => others.push(entry),
            }
        }
    }
    let key = |Entry { stage, finding, .. }: &Entry| {
        let subject = finding.rule.clone().ok_or_else(|| finding.message.clone());
        (*stage, finding.kind.clone(), subject)
    };
    let earliest = |alike: Vec<Entry>| {
        let runs = sum(&alike, |entry| entry.runs);
        let mut entry =
            alike.into_iter().min_by_key(|it| it.tree.as_ref().map(|it| it.position))?;
        if let Some((own, runs)) = entry.runs.zip(runs) {
            entry.finding.reword(&trial::blamed(own), &trial::blamed(runs));
        }
        Some(Entry { runs, ..entry })
    };
    lint.into_iter().chain(grouped(others, key).into_iter().filter_map(earliest)).collect()
}

/// The findings that no shard could be sure of, and that hold of the whole.
fn confirmed(details: &mut [Detail], tests: &Tests) -> Vec<Entry> {
    let real: HashSet<_> = details.iter_mut().flat_map(|detail| take(&mut detail.real)).collect();
    let holds = |entry: &Entry| match (&entry.finding.rule, &tests.real) {
        (Some(rule), Some(runs)) => runs.failed == 0 && !real.contains(rule),
        _ => tests.run == 0,
    };
    let all = details.iter_mut().flat_map(|detail| take(&mut detail.unconfirmed));
    all.filter(holds).unique_by(|entry| entry.finding.rule.clone()).collect()
}

fn unlike_choices(run: &Run) -> Entry {
    let message =
        "coverage is not known: time ran out while choosing, so the shards chose unlike statements";
    let finding = Finding {
        kind: "untested".to_owned(),
        severity: Severity::Undecided,
        file: Some(run.input.clone()),
        line: Some(1),
        rendered: Some(format!("note[untested]: {message}\n\n")),
        ..Finding::usage(message)
    };
    Entry {
        stage: Stage::Test,
        finding,
        runs: None,
        counterexample: None,
        tree: None,
        coloured: None,
    }
}
