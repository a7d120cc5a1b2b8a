//! Whether the real machine reaches the emulator's state.

use crate::harness::{Ending, Program, Reached, window};
use crate::plan::Plan;
use crate::states::{Case, Expected};
use crate::tools::Folder;
use crate::{Difference, Error, Options, Tally};
use fastrand::Rng;
use itertools::Itertools;
use machine::{Machine, Processor};
use rustc_hash::FxHashSet;
use toolchain::Toolchain;

/// How many states are run at a time, which bounds the memory used.
const STATES_PER_RUN: usize = 16_000;
/// After so many failed tries in a row, an instruction is taken to have no state that can be run.
const PATIENCE: usize = 12;
/// The most runs that go into making one state smaller.
const SHRINKING_RUNS: usize = 40;

/// A state to run, at the site with this index.
type Trial = (usize, Processor, Expected);

struct Comparison<'a> {
    program: Program<'a>,
    /// By site, its form and its instruction.
    cases: Vec<(usize, Option<Case<'a>>)>,
    /// The forms that differ.
    wrong: FxHashSet<usize>,
}

/// Runs the cases of `plans`, but for those that the assembler `refused`.
pub fn compare(
    machine: &Machine,
    (tools, folder): (&Toolchain, &Folder),
    plans: &[Plan],
    refused: &FxHashSet<String>,
    options: &Options,
    tally: &mut Tally,
) -> Result<(), Error> {
    let samples = plans.iter().flat_map(|plan| plan.cases.iter().map(|case| (plan.form, case)));
    let samples: Vec<_> = samples.filter(|(_, case)| !refused.contains(&case.text())).collect();
    let lines: Vec<_> = samples.iter().map(|(_, case)| case.text()).collect();
    let program = Program::build(machine, tools, folder, &lines)?;
    let placed = samples.iter().zip(&program.sites);
    let cases =
        placed.map(|(&(form, case), &site)| (form, Case::new(machine, form, case, site))).collect();
    let mut comparison = Comparison { program, cases, wrong: FxHashSet::default() };
    let mut trials = Vec::new();
    for plan in plans {
        let rng = &mut options.rng("states", plan.form);
        let mut live = comparison.sites_of(plan.form);
        let mut count = 0;
        while count < options.states && !live.is_empty() {
            let before = trials.len();
            live.retain(|&site| comparison.trial(site, rng).map(|it| trials.push(it)).is_some());
            count += trials.len() - before;
            if trials.len() >= STATES_PER_RUN {
                comparison.run(&std::mem::take(&mut trials), tally)?;
            }
        }
    }
    comparison.run(&trials, tally)
}

impl Comparison<'_> {
    fn sites_of(&self, form: usize) -> Vec<usize> {
        self.cases.iter().positions(|(owner, case)| *owner == form && case.is_some()).collect()
    }

    fn case(&self, site: usize) -> &Case<'_> {
        self.cases[site].1.as_ref().expect("only a site with a case is tried")
    }

    fn trial(&self, site: usize, rng: &mut Rng) -> Option<Trial> {
        let (state, expected) = (0..PATIENCE).find_map(|_| self.case(site).state(rng))?;
        Some((site, state, expected))
    }

    /// For each trial up to one that kills the program, how the real machine differs.
    fn differences(&self, trials: &[&Trial]) -> Result<Vec<Vec<String>>, Error> {
        let states = trials.iter().map(|(site, state, _)| (*site, state));
        let (results, finished) = self.program.run(states)?;
        let mut all = Vec::new();
        for (index, (site, _, expected)) in trials.iter().enumerate() {
            let Some(reached) = self.program.result(&results, index, *site) else {
                let ending = describe(expected.run.ending, self.case(*site));
                let actual = match finished.succeeded() {
                    true => "it writes over the harness's own memory".into(),
                    false => format!("the program {}", finished.ending()),
                };
                all.push(vec![format!("expected: it {ending}; actual: {actual}")]);
                break;
            };
            all.push(differences(self.case(*site), expected, &reached));
        }
        Ok(all)
    }

    fn run(&mut self, trials: &[Trial], tally: &mut Tally) -> Result<(), Error> {
        let mut pending: Vec<&Trial> = trials.iter().collect();
        while !pending.is_empty() {
            let results = self.differences(&pending)?;
            let rest = pending.split_off(results.len());
            for ((site, state, _), found) in pending.into_iter().zip(results) {
                let form = self.cases[*site].0;
                *tally.states.entry(form).or_default() += 1;
                if !found.is_empty() && self.wrong.insert(form) {
                    let is_shown =
                        tally.has_news_of(self.case(*site).machine, "wrong-meaning", form);
                    let (state, found) = match is_shown {
                        true => self.shrink(*site, state.clone(), found)?,
                        false => (state.clone(), found),
                    };
                    tally.differences.push(self.explain(*site, &state, found));
                }
            }
            pending = rest;
            pending.retain(|(site, ..)| !self.wrong.contains(&self.cases[*site].0));
        }
        Ok(())
    }

    /// A state as small as can be found from which the two still differ, and how they do.
    fn shrink(
        &self,
        site: usize,
        mut state: Processor,
        mut found: Vec<String>,
    ) -> Result<(Processor, Vec<String>), Error> {
        let case = self.case(site);
        for _ in 0..SHRINKING_RUNS {
            let smaller = smaller(case, &state).into_iter();
            let trials: Vec<Trial> = smaller
                .filter_map(|state| case.expected(&state).map(|expected| (site, state, expected)))
                .collect();
            let results = self.differences(&trials.iter().collect_vec())?;
            let Some(next) = trials.into_iter().zip(results).find(|(_, it)| !it.is_empty()) else {
                break;
            };
            (state, found) = (next.0.1, next.1);
        }
        Ok((state, found))
    }

    fn explain(&self, site: usize, state: &Processor, found: Vec<String>) -> Difference {
        let case = self.case(site);
        let registers = case.machine.registers.iter().zip(&state.registers);
        let set =
            registers.filter(|(register, content)| **content != 0 && register.fixed.is_none());
        let mut start: Vec<_> =
            set.map(|(it, content)| format!("{} = {content:#x}", it.name)).collect();
        start.push(if start.is_empty() { "all registers 0" } else { "other registers 0" }.into());
        let accesses = case.expected(state).map(|it| it.run.accesses).unwrap_or_default();
        for load in accesses.iter().filter(|it| !it.writes).unique_by(|it| it.address) {
            let value = state.memory.read(case.machine.layout, load.address, load.bytes);
            start.push(format!("{} bytes at {:#x} = {value:#x}", load.bytes, load.address));
        }
        let mut notes = vec![format!("from: {}", start.join(", "))];
        let names =
            [(crate::sample::CELL, case.site.cell), (crate::sample::TARGET, case.site.target)];
        let used = names.iter().filter(|(name, _)| case.text.contains(name));
        notes.extend(used.map(|(name, address)| format!("`{name}` is at {address:#x}")));
        notes.extend(found);
        let message = format!("`{}` does not do what the description says", case.text);
        Difference { kind: "wrong-meaning", form: self.cases[site].0, owner: None, message, notes }
    }
}

fn describe(ending: Ending, case: &Case) -> String {
    match ending {
        Ending::GoesOn => "goes on".into(),
        Ending::Jumps(target) if target == case.site.target => "jumps to `target`".into(),
        Ending::Jumps(target) => format!("jumps to {target:#x}"),
        Ending::Traps => "traps".into(),
    }
}

/// Each thing that is not as expected, with what it is.
fn differences(case: &Case, Expected { run, others }: &Expected, reached: &Reached) -> Vec<String> {
    if run.ending != reached.ending {
        let [expected, actual] = [run.ending, reached.ending].map(|it| describe(it, case));
        return vec![format!("expected: it {expected}; actual: it {actual}")];
    }
    let mut found = Vec::new();
    if run.ending == Ending::Traps {
        return found;
    }
    for (index, register) in case.machine.registers.iter().enumerate() {
        let (expected, actual) = (run.after.registers[index], reached.registers[index]);
        let loose = others.iter().fold(0, |all, other| all | (other.registers[index] ^ expected));
        if (expected ^ actual) & !loose != 0 {
            found.push(format!("{}: expected {expected:#x}, actual {actual:#x}", register.name));
        }
    }
    let bytes =
        (case.site.window()..).zip(window(&run.after.memory, case.site)).zip(reached.window);
    for ((address, expected), actual) in bytes.filter(|((_, expected), actual)| expected != *actual)
    {
        let loose =
            others.iter().fold(0, |all, other| all | (other.memory.byte(address) ^ expected));
        if (expected ^ actual) & !loose != 0 {
            found.push(format!(
                "byte at {address:#x}: expected {expected:#04x}, actual {actual:#04x}"
            ));
        }
    }
    found
}

/// States that differ from `state` in one place, the smallest change last.
fn smaller(case: &Case, state: &Processor) -> Vec<Processor> {
    let lesser = |value: u128| {
        let cut = [0, 1, 8, 16, 32, 64].map(|bits| value & ((1 << bits) - 1));
        let top = value.checked_ilog2().map_or(0, |bit| 1 << bit);
        let shifted = [32, 16, 8, 4, 1].map(|bits| value >> bits);
        let all = cut.into_iter().chain([1, top, value - top, value & value.wrapping_sub(1)]);
        all.chain(shifted).filter(move |&less| less < value).sorted().dedup()
    };
    let is_used = |register| case.registers.contains(&register);
    let bare = Processor::new(case.machine, |it| if is_used(it) { state.registers[it] } else { 0 });
    let mut all = vec![Processor { registers: bare.registers, memory: state.memory.clone() }];
    all.retain(|bare| bare != state);
    for (index, &content) in state.registers.iter().enumerate() {
        for less in lesser(content).filter(|_| case.machine.registers[index].fixed.is_none()) {
            all.push(state.clone());
            all.last_mut().expect("one was pushed").registers[index] = less;
        }
    }
    let (layout, accesses) = (case.machine.layout, case.expected(state).map(|it| it.run.accesses));
    for load in accesses.iter().flatten().filter(|access| !access.writes) {
        for less in lesser(state.memory.read(layout, load.address, load.bytes)) {
            let mut changed = state.clone();
            changed.memory.write(layout, load.address, load.bytes, less);
            all.push(changed);
        }
    }
    // The greatest gain first, so that few runs are needed.
    let size = |it: &Processor| it.registers.iter().map(|it| 128 - it.leading_zeros()).sum::<u32>();
    all.sort_by_key(size);
    all
}
