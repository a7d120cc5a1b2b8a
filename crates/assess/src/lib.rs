//! Mutants of a specification, and which method catches them.
//!
//! Each proved rule is given one mistake at a time. The prover and the tests then judge the mutant
//! apart from each other: by the rule alone, by statements that cover the rules t-wise, and by as
//! many random statements. A mutant that is proved and fails a test shows that one of them is wrong.

mod clauses;
mod code;
mod judge;
mod mutant;
mod numbers;
mod series;
mod words;

pub use judge::{Outcome, Trial};
pub use mutant::{Kind, Mutant};
pub use series::{Choosing, Series, Setting, Untried};

use mutant::Mutator;
use prove::{Proof, Verdict};
use rayon::prelude::*;
use source::Sources;
use spec::Spec;
use std::time::Instant;
use trial::Baseline;

/// What to assess.
#[derive(Clone, Debug)]
pub struct Options {
    /// Decides among equally near misses, and every choice of the tests.
    pub seed: u64,
    /// The highest strength tried.
    pub strength: usize,
    /// The greatest length tried. Without it, that of default tests, unless there would be too many.
    pub length: Option<usize>,
    /// The indices of the rules to mutate; all, if there are none.
    pub rules: Vec<usize>,
    /// The most mutants. They are then drawn at random.
    pub max: Option<usize>,
    /// Which share of the mutants to judge, from 0, and of how many.
    pub shard: (usize, usize),
    /// When to stop.
    pub deadline: Option<Instant>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            seed: 0,
            strength: 3,
            length: None,
            rules: Vec::new(),
            max: None,
            shard: (0, 1),
            deadline: None,
        }
    }
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|end| Instant::now() >= end)
}

/// The mutants and the tests, ready to meet.
pub struct Assessment<'a> {
    /// The specification.
    pub spec: &'a Spec,
    baseline: Baseline<'a>,
    mutator: Mutator<'a>,
    deadline: Option<Instant>,
    /// The verdicts on the rules as they are. Only the proved ones are mutated.
    pub proofs: Vec<Proof>,
    /// This share's mutants, each with its index among all.
    pub mutants: Vec<(usize, Mutant)>,
    /// The statements of each strength: those that cover, and then the random ones.
    pub series: Vec<Series>,
    /// The settings that are left out.
    pub untried: Vec<Untried>,
}

impl<'a> Assessment<'a> {
    /// Proves `spec`, makes its mutants, and chooses the statements. `sources` has its text.
    pub fn new(spec: &'a Spec, sources: &Sources, options: &Options) -> Self {
        let rules = match &options.rules[..] {
            [] => (0..spec.rules.len()).collect(),
            named => named.to_vec(),
        };
        let proofs = prove::prove(spec, &rules, prove::Options::default(), &|| ());
        let baseline = Baseline::new(spec, options.seed);
        let mutator = Mutator::new(spec, options.seed);
        let proved = proofs.par_iter().filter(|proof| proof.verdict == Verdict::Proved);
        let all = proved.flat_map_iter(|proof| mutator.mutants(sources, &baseline, proof.rule));
        let mut mutants: Vec<_> = all.collect::<Vec<_>>().into_iter().enumerate().collect();
        // So that those which `max` or the deadline leaves are a fair sample.
        fastrand::Rng::with_seed(options.seed).shuffle(&mut mutants);
        mutants.truncate(options.max.unwrap_or(usize::MAX));
        let mutants = mutants.into_iter().skip(options.shard.0).step_by(options.shard.1).collect();
        let (series, untried) = series::choose(&baseline, options);
        let deadline = options.deadline;
        Assessment { spec, baseline, mutator, deadline, proofs, mutants, series, untried }
    }

    /// How many runs the rules take alone.
    pub fn runs_alone(&self) -> usize {
        self.baseline.runs_alone()
    }

    /// What became of each of [`Assessment::mutants`] that the deadline left time for. `done` is
    /// called as each is finished.
    pub fn run(&self, done: &(dyn Fn() + Sync)) -> Vec<Option<Outcome>> {
        let each = |(_, mutant): &(usize, Mutant)| {
            let outcome = (!is_past(self.deadline)).then(|| self.judge(mutant));
            done();
            outcome
        };
        self.mutants.par_iter().with_max_len(1).map(each).collect()
    }
}
