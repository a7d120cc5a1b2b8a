//! The statements of each strength and length, chosen once for all mutants.

use crate::{Options, is_past};
use cpu_time::ProcessTime;
use std::time::{Duration, Instant};
use trial::{Baseline, Statements};

/// Unless a length is asked for, one that would add more statements than this is left out at
/// strengths above the usual one.
const MAX_STATEMENTS: usize = 60_000;

/// How statements are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choosing {
    /// To hold every tuple.
    Covering,
    /// At random, and as many of each length as that takes.
    Random,
}

/// What one more length adds to a series.
pub struct Setting {
    /// The length.
    pub length: usize,
    /// The statements of just that length.
    pub statements: Statements,
    /// The processor time for choosing these and all shorter ones.
    pub choosing: Duration,
}

/// The statements of one strength.
pub struct Series {
    /// How they are chosen.
    pub choosing: Choosing,
    /// The strength.
    pub strength: usize,
    /// Each length that has statements, shortest first.
    pub settings: Vec<Setting>,
}

/// A strength that was not tried from some length on.
#[derive(Clone, Debug)]
pub struct Untried {
    /// The strength.
    pub strength: usize,
    /// The first length that was not tried.
    pub length: usize,
    /// Why not.
    pub reason: String,
    /// Whether it was to be tried.
    pub was_wanted: bool,
}

pub(crate) fn choose(baseline: &Baseline, options: &Options) -> (Vec<Series>, Vec<Untried>) {
    let usual = trial::Options::default();
    // Half the time is kept for the mutants.
    let deadline =
        options.deadline.map(|end| end - end.saturating_duration_since(Instant::now()) / 2);
    let (mut covering, mut random, mut untried) = (Vec::new(), Vec::new(), Vec::<Untried>::new());
    for strength in 1..=options.strength {
        let (mut chosen, mut drawn, mut drawing) = (Vec::new(), Vec::new(), Duration::ZERO);
        let mut add = |length: usize| {
            let lower =
                covering.last().filter(|_| options.length.is_none() && strength > usual.strength);
            let expected = lower.and_then(|lower| expected_count(lower, &chosen, length));
            if expected.is_some_and(|count| count > MAX_STATEMENTS) {
                return Err((
                    format!("it would add over {},000 statements", MAX_STATEMENTS / 1000),
                    false,
                ));
            }
            let too_large = |error: trial::TooLarge| (error.to_string(), options.length.is_some());
            let start = ProcessTime::now();
            let statements = baseline.covering((strength, length), deadline);
            let (statements, choosing) = (statements.map_err(too_large)?, start.elapsed());
            if is_past(deadline) {
                return Err(("time ran out".into(), true));
            }
            if statements.count() > 0 {
                let start = ProcessTime::now();
                let as_many = baseline.random(length, statements.count());
                drawing += start.elapsed();
                drawn.push(Setting {
                    length,
                    statements: as_many.map_err(too_large)?,
                    choosing: drawing,
                });
                chosen.push(Setting { length, statements, choosing });
            }
            Ok(())
        };
        // What was too much at one strength is too much at the next.
        let reached = untried.last().cloned();
        let mut lengths = 1..=options.length.unwrap_or(usual.length);
        untried.extend(lengths.find_map(|length| {
            if let Some(lower) = reached.clone().filter(|it| it.length == length) {
                return Some(Untried { strength, ..lower });
            }
            let (reason, was_wanted) = add(length).err()?;
            Some(Untried { strength, length, reason, was_wanted })
        }));
        covering.push(Series { choosing: Choosing::Covering, strength, settings: chosen });
        random.push(Series { choosing: Choosing::Random, strength, settings: drawn });
    }
    covering.extend(random);
    (covering, untried)
}

/// About how many statements the next `length` adds to those `chosen`. It multiplies their number
/// by about as much as it does at the strength below, which is `lower`.
fn expected_count(lower: &Series, chosen: &[Setting], length: usize) -> Option<usize> {
    let count = |length: usize| {
        Some(lower.settings.iter().find(|it| it.length == length)?.statements.count())
    };
    let last = chosen.last()?;
    Some(last.statements.count().saturating_mul(count(length)?) / count(last.length)?)
}
