//! What an assessment found, as data from which every total is computed.
//!
//! Shares of one run differ only in `mutants`, `findings`, `late` and the methods' times.

use super::criteria::criteria;
use crate::Status;
use crate::report::{Finding, Run, Severity};
use assess::{Assessment, Choosing, Outcome, Series};
use itertools::Itertools;
use prove::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use source::Sources;
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub run: Run,
    pub machine: String,
    pub seed: u64,
    pub specification: Figures,
    pub mutants: Vec<Mutant>,
    /// How many mutants there was no time for.
    pub late: usize,
    pub methods: Vec<Method>,
    pub untried: Vec<Untried>,
    pub findings: Vec<Finding>,
}

/// Of the rules asked about, as they are.
#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub rules: usize,
    pub proved: usize,
    pub obligations: usize,
    pub nonterminals: usize,
    pub instruction_forms: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Mutant {
    /// Its place among all the mutants of the rules asked about.
    pub index: usize,
    pub rule: String,
    pub kind: String,
    pub change: String,
    pub file: String,
    pub line: usize,
    pub verdict: String,
    pub caught_by_tests: bool,
    pub caught_alone: bool,
    /// Whether its first failure is that the assembler refuses it, for some numbers or registers.
    pub refused: bool,
    /// For each strength from 1, the least length at which statements catch it.
    pub covering: Vec<Option<usize>>,
    pub random: Vec<Option<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "lowercase")]
pub enum Setting {
    Proof,
    Alone,
    Covering { strength: usize, length: usize },
    Random { strength: usize, length: usize },
}

#[derive(Serialize, Deserialize)]
pub struct Method {
    #[serde(flatten)]
    pub setting: Setting,
    pub statements: usize,
    /// The runs that it takes on the whole specification.
    pub runs: usize,
    pub choosing_seconds: f64,
    /// The time spent on the faulty mutants.
    pub seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Untried {
    pub strength: usize,
    pub length: usize,
    pub reason: String,
    pub wanted: bool,
}

impl Mutant {
    pub fn is(&self, verdict: Verdict) -> bool {
        self.verdict == verdict.name()
    }

    /// Whether any method shows a fault in it.
    pub fn is_faulty(&self) -> bool {
        let mut lengths = self.covering.iter().chain(&self.random);
        self.is(Verdict::Refuted) || self.caught_alone || lengths.any(Option::is_some)
    }

    /// Whether it is shown to be neither faulty nor right.
    pub fn is_undecided(&self) -> bool {
        (self.is(Verdict::Unknown) || self.is(Verdict::Skipped)) && !self.is_faulty()
    }

    /// Whether `setting` catches it. Of statements, that is without the tests of each rule alone.
    pub fn is_caught_by(&self, setting: Setting) -> bool {
        let within = |least: &[Option<usize>], strength: usize, length| {
            least.get(strength.wrapping_sub(1)).is_some_and(|it| it.is_some_and(|it| it <= length))
        };
        match setting {
            Setting::Proof => self.is(Verdict::Refuted),
            Setting::Alone => self.caught_alone,
            Setting::Covering { strength, length } => within(&self.covering, strength, length),
            Setting::Random { strength, length } => within(&self.random, strength, length),
        }
    }
}

impl Report {
    pub fn new(
        run: Run,
        all: &Assessment,
        outcomes: &[Option<Outcome>],
        seed: u64,
        sources: &Sources,
    ) -> Self {
        let spec = all.spec;
        let judged = all.mutants.iter().zip(outcomes);
        let judged =
            judged.filter_map(|((index, mutant), it)| Some((*index, mutant, it.as_ref()?)));
        let judged = judged.sorted_by_key(|(index, ..)| *index).collect_vec();
        let mutant = |&(index, mutant, outcome): &(usize, &assess::Mutant, &Outcome)| {
            let least = |choosing: Choosing| {
                let series = all.series.iter().zip(&outcome.series);
                let series = series.filter(|(series, _)| series.choosing == choosing);
                let caught = series.map(|(series, trials)| {
                    Some(series.settings[trials.iter().position(|it| it.failure.is_some())?].length)
                });
                caught.collect()
            };
            Mutant {
                index,
                rule: spec.rules[mutant.rule].name.clone(),
                kind: mutant.kind.name().into(),
                change: mutant.change.clone(),
                file: sources.name(mutant.span.file).into(),
                line: sources.line(mutant.span),
                verdict: outcome.verdict.name().into(),
                caught_by_tests: outcome.is_caught_by_default,
                caught_alone: outcome.alone.failure.is_some(),
                refused: outcome.failure().is_some_and(|failure| failure.is_refused),
                covering: least(Choosing::Covering),
                random: least(Choosing::Random),
            }
        };
        let mutants = judged.iter().map(mutant).collect_vec();
        let faulty = judged.iter().zip(&mutants).filter(|(_, mutant)| mutant.is_faulty());
        let alarms = judged.iter().filter_map(|(_, mutant, outcome)| outcome.alarm(spec, mutant));
        let findings = all.proofs.iter().filter_map(|proof| proof.finding.clone()).chain(alarms);
        let untried = |it: &assess::Untried| Untried {
            strength: it.strength,
            length: it.length,
            reason: it.reason.clone(),
            wanted: it.was_wanted,
        };
        Report {
            run,
            machine: spec.machine.name.clone(),
            seed,
            specification: Figures {
                rules: all.proofs.len(),
                proved: all.proofs.iter().filter(|it| it.verdict == Verdict::Proved).count(),
                obligations: all.proofs.iter().map(|proof| proof.queries).sum(),
                nonterminals: spec.nonterminals.len(),
                instruction_forms: spec.machine.instruction_forms().count(),
            },
            late: outcomes.len() - judged.len(),
            methods: methods(all, &faulty.map(|((.., outcome), _)| *outcome).collect_vec()),
            mutants,
            untried: all.untried.iter().map(untried).collect(),
            findings: findings.map(|finding| Finding::new(&finding, sources)).collect(),
        }
    }

    pub fn faulty(&self) -> impl Iterator<Item = &Mutant> {
        self.mutants.iter().filter(|mutant| mutant.is_faulty())
    }

    /// The faulty mutants that default tests miss.
    pub fn survivors(&self) -> impl Iterator<Item = &Mutant> {
        self.faulty().filter(|mutant| !mutant.caught_by_tests)
    }

    /// How many faulty mutants `setting` catches: by itself, and after each rule has run alone.
    pub fn caught(&self, setting: Setting) -> [usize; 2] {
        [false, setting != Setting::Proof].map(|with_alone| {
            self.faulty()
                .filter(|it| it.is_caught_by(setting) || with_alone && it.caught_alone)
                .count()
        })
    }

    /// The setting of `backstop test` with the fewest runs that catches every faulty mutant.
    pub fn cheapest(&self) -> Option<Setting> {
        let faulty = Some(self.faulty().count()).filter(|&count| count > 0)?;
        let tests = self.methods.iter().filter(|method| {
            matches!(method.setting, Setting::Alone | Setting::Covering { .. })
                && self.caught(method.setting)[1] == faulty
        });
        tests.min_by_key(|method| method.statements).map(|method| method.setting)
    }

    pub fn status(&self) -> Status {
        let is_cut_short = self.late > 0 || self.untried.iter().any(|it| it.wanted);
        let is_undecided = is_cut_short || self.mutants.iter().any(Mutant::is_undecided);
        let severities = self.findings.iter().map(|finding| finding.severity);
        Status::of(severities.chain(is_undecided.then_some(Severity::Undecided)))
    }

    /// The data with its totals.
    pub fn with_totals(&self) -> Value {
        let mut object = json!(self);
        for (index, method) in self.methods.iter().enumerate() {
            let [caught, with_rules_alone] = self.caught(method.setting);
            object["methods"][index]["caught"] = json!(caught);
            object["methods"][index]["caught_with_rules_alone"] = json!(with_rules_alone);
        }
        object["faulty"] = json!(self.faulty().count());
        object["survivors"] = self.survivors().map(|mutant| mutant.index).collect();
        object["cheapest"] = json!(self.cheapest());
        object["criteria"] = json!(criteria(self));
        object
    }
}

/// Each method with its cost, and the time that it spent on the `faulty` mutants.
fn methods(all: &Assessment, faulty: &[&Outcome]) -> Vec<Method> {
    let seconds = |time: &dyn Fn(&Outcome) -> Duration| {
        faulty.iter().map(|outcome| time(outcome)).sum::<Duration>().as_secs_f64()
    };
    let plain = |setting, runs, seconds| Method {
        setting,
        statements: 0,
        runs,
        choosing_seconds: 0.0,
        seconds,
    };
    let mut methods = vec![
        plain(Setting::Proof, 0, seconds(&|it| it.proving)),
        plain(Setting::Alone, all.runs_alone(), seconds(&|it| it.alone.time)),
    ];
    for (place, Series { choosing, strength, settings }) in all.series.iter().enumerate() {
        for (count, last) in (1..).zip(settings) {
            let (strength, length) = (*strength, last.length);
            methods.push(Method {
                setting: match choosing {
                    Choosing::Covering => Setting::Covering { strength, length },
                    Choosing::Random => Setting::Random { strength, length },
                },
                statements: settings[..count].iter().map(|it| it.statements.count()).sum(),
                runs: settings[..count].iter().map(|it| it.statements.runs()).sum(),
                choosing_seconds: last.choosing.as_secs_f64(),
                seconds: seconds(&|it| it.series[place].iter().take(count).map(|it| it.time).sum()),
            });
        }
    }
    methods
}
