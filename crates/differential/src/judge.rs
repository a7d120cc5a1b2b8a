//! Running many tests as one program, and finding which of them went wrong.

use crate::case::Case;
use crate::print;
use crate::types::Target;
use std::sync::Arc;
use std::time::{Duration, Instant};
use suite::{Actor, Cause, Error, Outcome, Test, Toolchain};

/// The time that a program gets to compile, and to run: this much, and [`TIME_EACH`] for each test.
/// Running out of it only leads to a closer look; a hang is what outlasts [`suite::DEFAULT_TIME`].
const TIME: Duration = Duration::from_secs(2);
const TIME_EACH: Duration = Duration::from_millis(40);
/// The further time that the very first test gets. Later ones get four times the seconds that it took.
const FIRST_ALLOWANCE: Duration = Duration::from_secs(110);
/// Into how many parts the tests of a program that does not compile are split.
const PARTS: usize = 8;

/// How a compiler went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symptom {
    /// The program computes a wrong value.
    WrongValue,
    /// The program crashes.
    ProgramCrash,
    /// The program does not end.
    ProgramHang,
    /// The compiler crashes, or refuses valid C.
    CompilerFailure,
    /// The compiler does not end.
    CompilerHang,
}

impl Symptom {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        ["wrong-value", "program-crash", "program-hang", "compiler-failure", "compiler-hang"]
            [self as usize]
    }

    pub(crate) fn is_hang(self) -> bool {
        matches!(self, Symptom::ProgramHang | Symptom::CompilerHang)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub symptom: Symptom,
    /// What the compiler or the program did and said, unless it only gave a wrong value.
    pub detail: String,
    /// The program in which it happened.
    pub program: Arc<str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Passed,
    Failed(Failure),
    /// Another test ended the program or its compilation.
    Pending,
}

/// A compiler, with its types.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub toolchain: &'a Toolchain,
    pub target: &'a Target,
    /// What is added to every time limit, for a compiler or a simulator that is slow to start.
    allowance: Duration,
}

impl<'a> Judge<'a> {
    fn run(&self, program: &str, count: usize, time: Duration) -> Result<Outcome, Error> {
        let cannot = |error| Error::Unusable(format!("cannot write a test: {error}"));
        let folder = process::Scratch::new().map_err(cannot)?;
        std::fs::write(folder.path().join("test.c"), program).map_err(cannot)?;
        let toolchain = Toolchain { compile_time: time, run_time: time, ..self.toolchain.clone() };
        toolchain.test(&Test::new(folder.path(), "test.c", Some(count)))
    }

    /// A verdict for each of `cases`. Those after the first that stops the program are pending.
    /// If `is_patient`, a test must run out of the full time limit to hang.
    pub fn verdicts(&self, cases: &[&Case], is_patient: bool) -> Result<Vec<Verdict>, Error> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        let program: Arc<str> = print::program(self.target, cases.iter().copied()).into();
        let time = match cases.len() {
            1 if is_patient => suite::DEFAULT_TIME,
            count => TIME + TIME_EACH * count as u32,
        };
        let outcome = self.run(&program, cases.len(), time + self.allowance)?;
        let Some(cause) = &outcome.cause else { return Ok(vec![Verdict::Passed; cases.len()]) };
        let failed = |symptom, detail| {
            Verdict::Failed(Failure { symptom, detail, program: program.clone() })
        };
        let mark = |line: &str| match () {
            () if line.contains("@OK@") => Some(Verdict::Passed),
            () => line.contains("@NG@").then(|| failed(Symptom::WrongValue, String::new())),
        };
        let mut verdicts: Vec<_> = outcome.output.lines().filter_map(mark).collect();
        let is_told = verdicts.len() == cases.len()
            && verdicts.iter().any(|verdict| matches!(verdict, Verdict::Failed(_)));
        let Some(symptom) = stoppage(&outcome, is_told) else { return Ok(verdicts) };
        let said =
            outcome.log.lines().filter(|line| !line.starts_with("---") && !line.contains('@'));
        let said = said.filter(|line| !line.contains("warning")).take(3);
        let detail = itertools::join([&*cause.to_string()].into_iter().chain(said), "\n");
        // A program that goes wrong after its last mark does not say which test is to blame.
        let is_placed = symptom == Symptom::ProgramCrash && verdicts.len() < cases.len();
        if cases.len() == 1 || is_placed {
            verdicts.truncate(cases.len() - 1);
            verdicts.push(failed(symptom, detail));
        } else {
            verdicts.truncate(if symptom == Symptom::ProgramHang { cases.len() - 1 } else { 0 });
            let rest = &cases[verdicts.len()..];
            let size = if symptom == Symptom::ProgramHang { 1 } else { rest.len().div_ceil(PARTS) };
            let mut is_stopped = false;
            for part in rest.chunks(size) {
                verdicts.extend(self.verdicts(part, is_patient)?);
                is_stopped = verdicts.iter().any(Verdict::stops);
                if is_stopped || symptom == Symptom::ProgramHang {
                    break;
                }
            }
            if !is_stopped && !symptom.is_hang() {
                // It takes several tests together, so the first stands for them.
                verdicts[0] = failed(symptom, detail);
            }
        }
        verdicts.resize(cases.len(), Verdict::Pending);
        Ok(verdicts)
    }

    /// Refuses a compiler of which not even the least test can be run.
    pub fn new(toolchain: &'a Toolchain, target: &'a Target) -> Result<Self, Error> {
        let (judge, start) =
            (Judge { toolchain, target, allowance: FIRST_ALLOWANCE }, Instant::now());
        match judge.alone(&Case::least(target.int, 0), true)? {
            Some(Failure { symptom, detail, .. }) if symptom != Symptom::WrongValue => {
                let compiler = &toolchain.compiler;
                Err(Error::Unusable(format!("no test can be run through `{compiler}`: {detail}")))
            }
            _ => {
                Ok(Judge { allowance: Duration::from_secs(4 * start.elapsed().as_secs()), ..judge })
            }
        }
    }

    /// How `case` fails by itself, if it does.
    pub fn alone(&self, case: &Case, is_patient: bool) -> Result<Option<Failure>, Error> {
        Ok(match self.verdicts(&[case], is_patient)?.pop() {
            Some(Verdict::Failed(failure)) => Some(failure),
            _ => None,
        })
    }
}

impl Verdict {
    /// Whether the test keeps others in its program from being judged.
    pub fn stops(&self) -> bool {
        matches!(self, Verdict::Failed(failure) if failure.symptom != Symptom::WrongValue)
    }
}

/// What went wrong with a whole program, beyond its marks. `is_told` says that each test has its
/// mark, and that they show which failed.
fn stoppage(outcome: &Outcome, is_told: bool) -> Option<Symptom> {
    Some(match outcome.cause.as_ref()? {
        Cause::Timeout(Actor::Compiler, _) => Symptom::CompilerHang,
        Cause::Timeout(Actor::Program, _) => Symptom::ProgramHang,
        Cause::FailureMark(_) if is_told => return None,
        _ if outcome.verdict() == suite::Verdict::CompileError => Symptom::CompilerFailure,
        _ => Symptom::ProgramCrash,
    })
}
