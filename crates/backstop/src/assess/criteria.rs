//! The six criteria of the thesis' chapter 7, with this specification's figures.

use super::report::{Report, Setting};
use crate::terminal::count;
use indicatif::HumanCount;
use prove::Verdict;
use serde::Serialize;

#[derive(Serialize)]
pub struct Criterion {
    pub name: &'static str,
    pub proving: String,
    pub testing: String,
}

pub fn criteria(report: &Report) -> [Criterion; 6] {
    let count = |number: usize, noun| count(number as u64, noun);
    let figures = &report.specification;
    let (faulty, rules) = (report.faulty().count(), count(figures.rules, "rule"));
    let of_faulty =
        |caught: usize| format!("{} of {}", HumanCount(caught as u64), count(faulty, "fault"));
    let alone = report.methods.iter().filter(|it| it.setting == Setting::Alone).map(|it| it.runs);
    let alone = alone.fold(0, usize::saturating_add);
    let covering =
        report.methods.iter().filter(|it| matches!(it.setting, Setting::Covering { .. }));
    let most = covering.max_by_key(|it| it.runs).map_or((0, 0), |it| (it.statements, it.runs));
    let decided =
        report.mutants.iter().filter(|it| !it.is(Verdict::Unknown) && !it.is(Verdict::Skipped));
    let described = count(figures.instruction_forms, "instruction form");
    let contracts = count(figures.nonterminals, "contract");
    let criterion = |name, proving, testing| Criterion { name, proving, testing };
    [
        criterion(
            "Benefit",
            format!(
                "catches {}, and shows {} right for all values",
                of_faulty(report.caught(Setting::Proof)[0]),
                count(figures.proved, "rule")
            ),
            format!(
                "catches {} by default, and can run on the real machine",
                of_faulty(faulty - report.survivors().count())
            ),
        ),
        criterion(
            "Prerequisites",
            format!("{contracts}, and a description of {described}"),
            "the same; no second compiler".into(),
        ),
        criterion(
            "Integration",
            format!(
                "from the first rule on; a rule has {} on average",
                count(figures.obligations.div_ceil(figures.rules.max(1)), "obligation")
            ),
            "from the first rule on; `--keep` adds only what a new rule needs".into(),
        ),
        criterion(
            "Adaptation",
            format!("any of {rules} alone; {} in all", count(figures.obligations, "obligation")),
            format!(
                "by rule, weight, strength and length: from {} to {} here",
                HumanCount(alone as u64),
                count(alone.saturating_add(most.1), "run")
            ),
        ),
        criterion(
            "Automation",
            format!(
                "decides {} of {} with no help",
                HumanCount(decided.count() as u64),
                count(report.mutants.len(), "mutant")
            ),
            format!("chooses, runs and judges {} with no help", count(most.0, "statement")),
        ),
        criterion(
            "Reusability",
            format!(
                "the description serves any back end for {}; the contracts are this one's",
                report.machine
            ),
            "the same; no test is written by hand".into(),
        ),
    ]
}
