//! Compares a machine description with the real assembler and processor.
//!
//! For each instruction form, `plan` draws instructions and finds the edges of their operands,
//! `syntax` shows them to the assembler, and `meaning` runs them from many states. Nothing here knows
//! a machine: the forms and the harness come from its description.

mod harness;
mod meaning;
mod numbers;
mod plan;
mod report;
mod sample;
mod states;
mod syntax;
mod tools;

pub use report::{FormReport, Report};

use fastrand::Rng;
use itertools::Itertools;
use machine::Machine;
use plan::Plan;
use rayon::prelude::*;
use report::{Difference, Tally, report};
use rustc_hash::FxBuildHasher;
use sample::Sampler;
use source::Span;
use std::hash::BuildHasher;
use toolchain::{Missing, Toolchain};
use tools::Folder;

/// How many forms share a run of the assembler, and a program small enough for any branch to cross.
const FORMS_PER_BATCH: usize = 16;

/// What to compare, and how hard.
#[derive(Clone, Debug)]
pub struct Options {
    /// Decides every random choice.
    pub seed: u64,
    /// The least number of states that each form is run from.
    pub states: usize,
    /// The mnemonics to compare; all, if there are none.
    pub mnemonics: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Options { seed: 0, states: 1000, mnemonics: Vec::new() }
    }
}

impl Options {
    fn rng(&self, purpose: &str, form: usize) -> Rng {
        Rng::with_seed(FxBuildHasher.hash_one((self.seed, purpose, form as u64)))
    }

    /// The indices of the forms that are compared.
    pub fn forms(&self, machine: &Machine) -> Vec<usize> {
        let is_wanted = |&form: &usize| {
            let mnemonic = machine.outline(form).text.split(' ').next().unwrap_or_default();
            self.mnemonics.iter().any(|wanted| wanted.eq_ignore_ascii_case(mnemonic))
        };
        machine
            .described_forms()
            .filter(|form| self.mnemonics.is_empty() || is_wanted(form))
            .collect()
    }
}

/// Why nothing could be compared.
#[derive(Debug)]
pub enum Error {
    /// A tool is not there.
    Missing(Missing),
    /// A tool failed, or its files could not be written.
    Tool(String),
}

impl From<Missing> for Error {
    fn from(missing: Missing) -> Error {
        Error::Missing(missing)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Tool(format!("cannot use a temporary file: {error}"))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Error::Missing(missing) => missing.fmt(out),
            Error::Tool(message) => message.fmt(out),
        }
    }
}

impl std::error::Error for Error {}

/// Instructions that the description takes, some of each form. They use the symbols `cell` and `target`.
pub fn examples(machine: &Machine, options: &Options) -> Vec<String> {
    let sampler = Sampler::new(machine);
    let of = |form| Plan::new(&sampler, form, &mut options.rng("plan", form)).cases;
    options.forms(machine).into_par_iter().flat_map_iter(of).map(|case| case.text()).collect()
}

/// Compares `machine` with `tools`. `done` is called after each form.
pub fn check(
    machine: &Machine,
    tools: &Toolchain,
    options: &Options,
    done: &(dyn Fn() + Sync),
) -> Result<Report, Error> {
    let assembler = tools.assembler()?;
    let unchecked = machine.harness.is_empty().then(|| {
        format!("the meaning of {} is unchecked: it has no `harness` to run on", machine.name)
    });
    // A harness that does not work is found out before any long work.
    let near =
        unchecked.is_none().then(|| harness::Program::try_out(machine, tools)).transpose()?;
    let (sampler, forms) = (Sampler::new(machine), options.forms(machine));
    let batch = |forms: &[usize]| {
        let (folder, mut tally) = (Folder::new()?, Tally::default());
        let plan = |&form| Plan::new(&sampler, form, &mut options.rng("plan", form));
        let mut plans: Vec<_> = forms.iter().map(plan).collect();
        let refused = syntax::compare(machine, &assembler, &folder, &plans, &mut tally)?;
        if near.is_some() {
            meaning::compare(machine, (tools, &folder), &plans, &refused, options, &mut tally)?;
        }
        let unmade: Vec<_> =
            plans.iter().filter(|it| it.cases.is_empty()).map(|it| it.form).collect();
        let symbols = plans.iter_mut().flat_map(|plan| {
            std::mem::take(&mut plan.symbols).into_iter().map(|probe| (plan.form, probe))
        });
        forms.iter().for_each(|_| done());
        Ok((tally, unmade, symbols.collect_vec()))
    };
    let batches: Vec<_> =
        forms.par_chunks(FORMS_PER_BATCH).map(batch).collect::<Result<_, Error>>()?;
    let (mut tally, mut unmade, mut symbols) = (Tally::default(), Vec::new(), Vec::new());
    for batch in batches {
        tally.add(batch.0);
        unmade.extend(batch.1);
        symbols.extend(batch.2);
    }
    if let Some(near) = near {
        // Linking is slow, so a symbol's hole is tried once for each line of the description.
        let place = |(form, probe): &(usize, plan::SymbolProbe)| {
            let Span { file, start, .. } = machine.outline(*form).span;
            (probe.owner, probe.constants.clone(), (probe.owner == *form).then_some((file, start)))
        };
        let (linker, symbols) =
            (tools.bare_linker()?, symbols.into_iter().unique_by(place).collect_vec());
        let link = |(form, probe): &(usize, _)| {
            let mut tally = Tally::default();
            syntax::compare_symbol(
                machine,
                [&assembler, &linker],
                (*form, probe),
                near,
                &mut tally,
            )?;
            Ok(tally)
        };
        let linked: Vec<_> = symbols.par_iter().map(link).collect::<Result<_, Error>>()?;
        linked.into_iter().for_each(|it| tally.add(it));
    }
    Ok(report(machine, &forms, options, tally, &unmade, unchecked))
}
