//! Differential testing of a C compiler, with the tests that cover a specification's rules.
//!
//! Each tree is written as C without undefined behaviour, in several styles, and checks itself
//! against the interpreter's value. Failures are shrunk, and those of one cause reported once.

mod campaign;
mod case;
mod judge;
mod print;
mod report;
mod shape;
mod shrink;
mod translate;
mod types;

pub use judge::Symptom;
pub use report::{Fault, Report, failing};

use campaign::{Campaign, PROGRAM_SIZE};
use case::Case;
use fastrand::Rng;
use itertools::Itertools;
use judge::Judge;
use rayon::prelude::*;
use spec::Spec;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use suite::{Config, Error, Expansion, Sizes, Toolchain, Type};
use translate::{Style, translate};
use trial::Tests;
use types::{CType, Target};

/// How many tests are made of each rule alone, and of each statement. A statement's first test
/// keeps to its tree, and the others are in another style.
const TESTS_ALONE: usize = 70;
const TESTS_TOGETHER: usize = 2;

/// Where a test came from.
struct Origin {
    /// Its derivation's place among those chosen. A control has none.
    position: Option<usize>,
    rules: Vec<usize>,
}

/// The tests of a specification, as C for one compiler's types.
pub struct Suite<'a> {
    spec: &'a Spec,
    tests: &'a Tests<'a>,
    toolchain: &'a Toolchain,
    sizes: Sizes,
    target: Target,
    cases: Vec<Case>,
    origins: Vec<Origin>,
    /// How many tests C cannot say.
    unsaid: usize,
}

fn sizes(toolchain: &Toolchain) -> Result<Sizes, Error> {
    let of_c89 = [Type::Char, Type::Short, Type::Int, Type::Long, Type::Pointer];
    let sizes = match toolchain.sizes()? {
        None => toolchain.sizes_of(&of_c89, Path::new("."))?,
        all => all,
    };
    let silent = || {
        format!(
            "`{}` does not compile a program that asks for its types' sizes",
            toolchain.compiler
        )
    };
    sizes.ok_or_else(|| Error::Unusable(silent()))
}

impl<'a> Suite<'a> {
    /// Asks the compiler for its types, and writes `tests`, which are those of `spec`, in them.
    pub fn new(
        spec: &'a Spec,
        tests: &'a Tests<'a>,
        toolchain: &'a Toolchain,
    ) -> Result<Self, Error> {
        let sizes = sizes(toolchain)?;
        let target = Target::new(&sizes).ok_or_else(|| {
            Error::Unusable("the compiler's types must have 8, 16, 32 or 64 bits, and one be as wide as a pointer".into())
        })?;
        let write = |(position, turn): (usize, usize)| {
            let sample = tests.sample(position, turn)?;
            let rng = &mut Rng::with_seed(sample.seed);
            let style = match turn {
                1.. if !tests.is_alone(position) => Style::ALL[rng.usize(1..Style::ALL.len())],
                _ => Style::ALL[turn % Style::ALL.len()],
            };
            let case = translate(&target, &sample, style, rng);
            Some(case.map(|case| (case, Origin { position: Some(position), rules: sample.rules })))
        };
        let count = |position| if tests.is_alone(position) { TESTS_ALONE } else { TESTS_TOGETHER };
        let positions = (0..tests.derivation_count()).into_par_iter();
        let turns = positions
            .flat_map_iter(|position| (0..count(position)).map(move |turn| (position, turn)));
        let written: Vec<_> = turns.filter_map(write).collect();
        let unsaid = written.iter().filter(|each| each.is_none()).count();
        let mut written = written.into_iter().flatten().collect_vec();
        // A rule alone often gives one test again and again.
        let mut seen = HashSet::new();
        written.retain(|(case, Origin { position, .. })| {
            !position.is_some_and(|at| tests.is_alone(at)) || seen.insert((*position, case.clone()))
        });
        let bits = |&ty: &CType| [0, ty.width - 1].map(|bit| Case::least(ty, 1 << bit));
        let controls =
            target.types.iter().flat_map(bits).filter(|_| !written.is_empty()).collect_vec();
        written.extend(
            controls.into_iter().map(|case| (case, Origin { position: None, rules: Vec::new() })),
        );
        // Mixed, so that the first small programs already meet the commonest faults.
        Rng::with_seed(tests.options().seed).shuffle(&mut written);
        let (cases, origins) = written.into_iter().unzip();
        Ok(Suite { spec, tests, toolchain, sizes, target, cases, origins, unsaid })
    }

    /// How many tests it has.
    pub fn count(&self) -> usize {
        self.cases.len()
    }

    /// Runs the tests, and again with any `reference` compiler. `done` is called for each run of each.
    pub fn run(
        &self,
        reference: Option<&Toolchain>,
        done: &(dyn Fn() + Sync),
    ) -> Result<Report, Error> {
        if let Some(reference) = reference
            && sizes(reference)? != self.sizes
        {
            let (own, other) = (&self.toolchain.compiler, &reference.compiler);
            return Err(Error::Unusable(format!("`{other}` has other type sizes than `{own}`")));
        }
        let judge = |toolchain| Judge::new(toolchain, &self.target);
        let (own, other) = (judge(self.toolchain)?, reference.map(judge).transpose()?);
        let run = |judge| Campaign::run(judge, &self.cases, self.tests.options().deadline, done);
        self.report(&run(own)?, other.map(run).transpose()?.as_ref())
    }

    /// Writes the tests into `root` as a suite that `suite run` takes, or any compiler alone:
    /// their programs in `tests/`, and one for each of `faults` in `faults/`.
    pub fn keep(&self, root: &Path, faults: &[Fault]) -> Result<(), Error> {
        let programs =
            self.cases.chunks(PROGRAM_SIZE).map(|cases| print::program(&self.target, cases));
        let faults = faults.iter().map(|fault| fault.program.clone());
        let folders = [("tests".into(), folder(programs)), ("faults".into(), folder(faults))];
        let expansion = Expansion { folders: folders.into(), warnings: Vec::new() };
        suite::store(root, &expansion, &Config::of_sizes(self.sizes.clone())).map(drop)
    }
}

/// The files of a folder of programs, with the `FILESET` that says how many marks each prints.
fn folder(programs: impl Iterator<Item = String>) -> BTreeMap<String, Vec<u8>> {
    let programs =
        (1..).zip(programs).map(|(number, text)| (format!("{number:04}.c"), text)).collect_vec();
    let line = |(name, text): &(String, String)| {
        format!("{name}: {}\n", text.matches("  report(").count())
    };
    let fileset = ("FILESET".to_owned(), programs.iter().map(line).collect());
    programs
        .into_iter()
        .chain([fileset])
        .map(|(name, text)| (name, String::into_bytes(text)))
        .collect()
}
