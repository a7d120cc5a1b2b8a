//! Running many tests, alone or in batches.

use crate::batch::{self, Member, Progress};
use crate::{Error, Outcome, Test, Toolchain};
use rayon::prelude::*;

/// The most tests in a batch, unless another number is given.
pub const DEFAULT_BATCH: usize = 256;

/// A batch that does not compile is tried again in this many parts, if each has at least two tests.
const PARTS: usize = 8;

type Report<'a> = &'a (dyn Fn(&Test, Outcome) -> Result<(), Error> + Sync);

/// Runs `tests` on rayon's threads, and gives each outcome to `report` as it comes.
///
/// Up to `batch` tests are compiled as one program. A batch can only pass a test: every other
/// verdict comes from the test alone.
pub fn run(
    toolchain: &Toolchain,
    tests: &[&Test],
    batch: usize,
    report: Report,
) -> Result<(), Error> {
    let runner = Runner { toolchain, report };
    if batch < 2 {
        return runner.alone(tests);
    }
    let (batches, alone) = batch::group(toolchain, tests, batch);
    let together = || batches.par_iter().with_max_len(1).try_for_each(|it| runner.together(it));
    let (together, alone) = rayon::join(together, || runner.alone(&alone));
    together.and(alone)
}

struct Runner<'a> {
    toolchain: &'a Toolchain,
    report: Report<'a>,
}

impl Runner<'_> {
    fn alone(&self, tests: &[&Test]) -> Result<(), Error> {
        let run = |&test| (self.report)(test, self.toolchain.test(test)?);
        tests.par_iter().with_max_len(1).try_for_each(run)
    }

    fn together(&self, members: &[Member]) -> Result<(), Error> {
        let alone =
            |members: &[Member]| self.alone(&Vec::from_iter(members.iter().map(|it| it.test)));
        if members.len() < 2 {
            return alone(members);
        }
        match batch::run(self.toolchain, members)? {
            Progress::Rejected if members.len() >= 2 * PARTS => {
                let parts = members.par_chunks(members.len().div_ceil(PARTS));
                parts.with_max_len(1).try_for_each(|part| self.together(part))
            }
            Progress::Rejected | Progress::Unclear => alone(members),
            Progress::Reached(passes) => {
                let (reached, rest) = members.split_at(passes.len());
                let mut suspects = Vec::new();
                for (member, pass) in reached.iter().zip(passes) {
                    match pass {
                        Some(outcome) => (self.report)(member.test, outcome)?,
                        None => suspects.push(member.test),
                    }
                }
                // Halved, so that many crashes do not have the same tests compiled many times.
                let halves = rest.par_chunks(rest.len().div_ceil(2).max(1));
                let rest = || halves.try_for_each(|half| self.together(half));
                let (suspects, rest) = rayon::join(|| self.alone(&suspects), rest);
                suspects.and(rest)
            }
        }
    }
}
