//! Running every test through one compiler, and sorting the failures by cause.
//!
//! Programs are run in waves, which start small. A test that stops a program hides the others in
//! it, so once such a cause is known, tests of its shape are set aside.

use crate::case::Case;
use crate::judge::{Failure, Judge, Symptom, Verdict};
use crate::shape::contains;
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::VecDeque;
use std::time::Instant;
use suite::Error;

/// The most tests in a program.
pub(crate) const PROGRAM_SIZE: usize = 500;
/// How many tests the first wave's programs have. Each wave has four times as many.
const FIRST_SIZE: usize = 8;
/// How many programs a wave has, but for the first, which has one.
const WAVE: usize = 8;
/// How many failures are shrunk. Later ones are only sorted by the shapes known.
const MAX_SHRUNK: usize = 200;
/// How many hangs are shrunk before the run is given up.
const MAX_HANGS: usize = 3;

/// Failures that shrink to one test.
pub(crate) struct Cause {
    /// That test, and others that were shrunk to it or hold it. The first is the one shown.
    pub shapes: Vec<Case>,
    pub failure: Failure,
    /// Whether the first shape fails by itself, and was made as small as it could be.
    pub is_shrunk: bool,
    /// The indices of the tests that failed.
    pub failed: Vec<usize>,
    /// Those of the tests that were not run, for having its shape.
    pub set_aside: Vec<usize>,
}

pub(crate) struct Campaign<'a> {
    pub judge: Judge<'a>,
    cases: &'a [Case],
    deadline: Option<Instant>,
    pub causes: Vec<Cause>,
    /// The indices of the tests that were judged.
    pub judged: Vec<usize>,
    /// Those of the tests that were given up.
    pub waiting: VecDeque<usize>,
    shrunk: usize,
    hangs: usize,
}

impl<'a> Campaign<'a> {
    /// Runs `cases`. `done` is called as each is dealt with.
    pub fn run(
        judge: Judge<'a>,
        cases: &'a [Case],
        deadline: Option<Instant>,
        done: &(dyn Fn() + Sync),
    ) -> Result<Self, Error> {
        let waiting = (0..cases.len()).collect();
        let (causes, judged) = (Vec::new(), Vec::new());
        let mut campaign =
            Campaign { judge, cases, deadline, causes, judged, waiting, shrunk: 0, hangs: 0 };
        let (mut programs, mut size, mut most) = (1, FIRST_SIZE, PROGRAM_SIZE);
        while !campaign.waiting.is_empty()
            && deadline.is_none_or(|deadline| Instant::now() < deadline)
        {
            let before = campaign.waiting.len();
            let was_stopped = campaign.wave(programs, size)?;
            (campaign.waiting.len()..before).for_each(|_| done());
            if campaign.hangs >= MAX_HANGS || was_stopped && campaign.shrunk >= MAX_SHRUNK {
                break;
            }
            // A compiler that fails on no test alone may only limit the size of a file.
            let is_limited = |cause: &Cause| {
                !cause.is_shrunk && cause.failure.symptom == Symptom::CompilerFailure
            };
            if was_stopped && most == PROGRAM_SIZE && campaign.causes.iter().any(is_limited) {
                most = FIRST_SIZE.max(size / 4);
            }
            (programs, size) = (WAVE, most.min(if was_stopped { size } else { 4 * size }));
        }
        Ok(campaign)
    }

    /// The first cause with this symptom, or with any that stops programs, whose shape `case` has.
    fn known(&self, case: &Case, symptom: Option<Symptom>) -> Option<usize> {
        self.causes.iter().position(|cause| {
            let own = cause.failure.symptom;
            symptom.map_or(own != Symptom::WrongValue, |symptom| symptom == own)
                && cause.is_shrunk
                && cause.shapes.iter().any(|shape| contains(self.judge.target, case, shape))
        })
    }

    /// Runs some programs of `size` tests, and gives whether a test stopped one.
    fn wave(&mut self, programs: usize, size: usize) -> Result<bool, Error> {
        let mut members = Vec::new();
        while let Some(index) = self.waiting.pop_front() {
            match self.known(&self.cases[index], None) {
                Some(cause) => self.causes[cause].set_aside.push(index),
                None => members.push(index),
            }
            if members.len() == programs * size {
                break;
            }
        }
        let run = |members: &[usize]| {
            self.judge
                .verdicts(&members.iter().map(|&index| &self.cases[index]).collect_vec(), true)
        };
        let verdicts: Vec<_> =
            members.par_chunks(size).with_max_len(1).map(run).collect::<Result<_, _>>()?;
        let was_stopped = verdicts.iter().flatten().any(Verdict::stops);
        for (index, verdict) in members.into_iter().zip(verdicts.into_iter().flatten()) {
            match verdict {
                Verdict::Pending => self.waiting.push_back(index),
                Verdict::Passed => self.judged.push(index),
                Verdict::Failed(failure) => {
                    let cause = self.cause_of(&self.cases[index], failure)?;
                    self.causes[cause].failed.push(index);
                    self.judged.push(index);
                }
            }
        }
        Ok(was_stopped)
    }

    fn cause_of(&mut self, case: &Case, failure: Failure) -> Result<usize, Error> {
        let symptom = failure.symptom;
        if let Some(known) = self.known(case, Some(symptom)) {
            return Ok(known);
        }
        let may_shrink = self.shrunk < MAX_SHRUNK && self.hangs < MAX_HANGS;
        (self.shrunk, self.hangs) = (self.shrunk + 1, self.hangs + usize::from(symptom.is_hang()));
        let alone = match may_shrink {
            // A hang is only ever found in a test by itself.
            true if symptom.is_hang() => Some(failure.clone()),
            true => self.judge.alone(case, true)?.filter(|alone| alone.symptom == symptom),
            false => None,
        };
        let is_shrunk = alone.is_some();
        let (shape, failure) = match alone {
            Some(alone) => self.judge.shrink((case.clone(), alone), self.deadline)?,
            None => (case.clone(), failure),
        };
        let same = match is_shrunk {
            true => self.known(&shape, Some(symptom)),
            false => self
                .causes
                .iter()
                .position(|cause| !cause.is_shrunk && cause.failure.symptom == symptom),
        };
        if let Some(same) = same {
            self.causes[same].shapes.extend(is_shrunk.then(|| case.clone()));
            return Ok(same);
        }
        let (failed, set_aside) = (Vec::new(), Vec::new());
        self.causes.push(Cause { shapes: vec![shape], failure, is_shrunk, failed, set_aside });
        Ok(self.causes.len() - 1)
    }
}
