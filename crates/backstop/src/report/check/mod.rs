//! The results of `check`, `lint`, `prove` and `test`. A field is there only if the work behind it
//! was done.

mod build;
mod evidence;
mod heat;
mod join;
mod junit;
mod page;
mod standing;
mod text;
mod tree;

pub use build::{Found, Work};

use super::{Finding, Formats, Results, Run, sarif};
use crate::Status;
use evidence::{Counterexample, Tree};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

#[derive(Serialize, Deserialize)]
pub struct Check {
    run: Run,
    machine: String,
    #[serde(flatten)]
    lint: Option<Lint>,
    /// How many queries the proofs took.
    #[serde(skip_serializing_if = "Option::is_none")]
    obligations: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solver: Option<Solver>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep: Option<crate::keep::Kept>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<Tests>,
    rules: Vec<Rule>,
    findings: Vec<Entry>,
    /// With `--cc`, one for each of the first findings of the tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    faults: Option<Vec<Fault>>,
    #[serde(rename = "shard", skip_serializing_if = "Option::is_none")]
    detail: Option<Detail>,
}

#[derive(Serialize, Deserialize)]
struct Lint {
    complete: Option<bool>,
    unnamed_operators: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Solver {
    agreed: u64,
    disagreed: u64,
    undecided: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tests {
    run: u64,
    failed: u64,
    statements: u64,
    not_run: u64,
    tuples: u64,
    covered: u64,
    impossible: u64,
    /// Whether weights decided the statements' order.
    weighted: bool,
    weight: f64,
    weight_covered: f64,
    strength: usize,
    length: Option<usize>,
    seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    left_out: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    real: Option<Real>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Real {
    run: u64,
    failed: u64,
    left_out: u64,
}

#[derive(Serialize, Deserialize)]
struct Rule {
    name: String,
    file: String,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failures: Option<u64>,
    source: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Lint,
    Prove,
    Solver,
    Test,
    /// The tests on a real machine.
    Real,
}

/// A finding, with the evidence for it.
#[derive(Serialize, Deserialize)]
struct Entry {
    stage: Stage,
    #[serde(flatten)]
    finding: Finding,
    /// How many failed runs it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<Counterexample>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tree: Option<Tree>,
    /// Its rendering in colour, if that is wanted.
    #[serde(skip)]
    coloured: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Fault {
    symptom: String,
    disputed: bool,
    count: u64,
    rules: Vec<String>,
    program: String,
}

/// What only joining and the page need.
#[derive(Default, Serialize, Deserialize)]
struct Detail {
    /// Every rule of the specification, in order.
    names: Vec<String>,
    /// Two indices into the names; the statements run that have both rules; and those of them with
    /// a failure blamed on the first.
    pairs: Vec<(usize, usize, u64, u64)>,
    /// A digest of the statements chosen, of which a shard runs its share.
    chosen: String,
    /// The tuples in those statements.
    tuples: Vec<Tuples>,
    /// The rules that were run for real.
    real: Vec<String>,
    /// Findings that hold unless another shard runs what this one could not.
    unconfirmed: Vec<Entry>,
}

/// The tuples of one weight.
#[derive(Serialize, Deserialize)]
struct Tuples {
    weight: f64,
    /// In Base64, a bit for each that says whether it is covered.
    covered: String,
}

impl Check {
    /// Puts the findings in the order of their stages and rules, and drops those that an earlier
    /// stage has made. `names` are the specification's rules.
    fn arrange(&mut self, names: &[String]) {
        let order: HashMap<_, _> = names.iter().zip(0..).collect();
        // Lint has an order of its own, and a C compiler's faults keep theirs.
        let is_by_rule =
            |stage| stage != Stage::Lint && (stage < Stage::Test || self.faults.is_none());
        self.findings.sort_by_cached_key(|Entry { stage, finding, .. }| {
            let rule =
                finding.rule.as_ref().and_then(|name| order.get(name)).unwrap_or(&usize::MAX);
            (*stage, is_by_rule(*stage).then(|| (*rule, finding.kind.clone())))
        });
        let mut first = HashMap::new();
        self.findings.retain(|Entry { stage, finding, .. }| {
            let stage = Stage::Test.min(*stage);
            let key = (finding.kind.clone(), finding.rule.clone(), finding.start());
            *first.entry(key).or_insert(stage) == stage
        });
    }

    /// Whether `finding` would add nothing to a refutation of its rule. A C compiler's fault is its
    /// own.
    fn follows(&self, finding: &Finding) -> bool {
        finding.kind == "unknown-instruction"
            || finding.kind == "failed-test" && self.faults.is_none()
    }

    /// The findings, but for those that follow from a refutation.
    fn distinct(&self) -> impl Iterator<Item = &Entry> {
        let refutations = self.findings.iter().filter(|entry| entry.finding.kind == "wrong-rule");
        let refuted: HashSet<_> = refutations.map(|entry| &entry.finding.rule).collect();
        self.findings.iter().filter(move |Entry { finding, .. }| {
            !(self.follows(finding) && refuted.contains(&finding.rule))
        })
    }
}

impl Formats for Check {
    fn html(&self) -> String {
        page::page(self)
    }

    fn junit(&self) -> Option<String> {
        Some(junit::report(self))
    }

    fn sarif(&self) -> Option<String> {
        Some(sarif::log(&self.distinct().map(|entry| &entry.finding).collect_vec(), true))
    }
}

impl Results for Check {
    fn status(&self) -> Status {
        Status::of(self.findings.iter().map(|entry| entry.finding.severity))
    }

    fn text(&self) -> String {
        text::report(self)
    }

    fn json(&mut self) -> String {
        if self.run.shard.is_none() {
            self.detail = None;
            self.findings.iter_mut().flat_map(|it| &mut it.tree).for_each(|it| it.position = None);
        }
        crate::json::text(self)
    }

    fn contradiction(&self) -> Option<String> {
        let status = self.status();
        let is_borne_out = |verdict: &str| match verdict {
            "proved" | "vacuous" => true,
            "refuted" => status == Status::Errors,
            "unknown" | "skipped" => status != Status::Well,
            _ => false,
        };
        self.rules.iter().find_map(|rule| {
            let verdict = rule.verdict.as_deref().filter(|verdict| !is_borne_out(verdict))?;
            Some(format!("no finding goes with the verdict `{verdict}` of `{}`", rule.name))
        })
    }

    fn join(shards: Vec<Check>) -> Result<Check, String> {
        join::join(shards)
    }
}
