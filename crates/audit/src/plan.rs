//! The instructions that one form is tried with.

use crate::numbers::{FEW_EDGES, Scan, aligned_edges, candidates, scan};
use crate::sample::{CELL, Filling, PROVISIONAL, Sample, Sampler, Setting, Slot, atoms};
use fastrand::Rng;
use itertools::Itertools;
use machine::{Atom, Instruction, Machine};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;

/// How many instructions of a form are drawn, if it has that many.
const DRAWS: usize = 100;
/// How many of a number's edges are shown to the assembler, at either end and in between.
const EDGES: usize = 8;

/// A line for the real assembler.
pub struct Probe {
    pub text: String,
    /// The form whose hole it was made to try.
    pub owner: usize,
    /// Whether refusing it may be left to the linker.
    pub for_linker: bool,
}

/// A symbol whose address decides whether an instruction is taken.
pub struct SymbolProbe {
    pub text: String,
    pub owner: usize,
    instruction: Instruction,
    numbers: Vec<u64>,
    slot: usize,
    pub constants: Vec<u64>,
}

/// The name of a [`SymbolProbe`]'s symbol.
pub const PLACED: &str = "placed";

impl SymbolProbe {
    /// Addresses on either side of its bounds, each with whether the description takes it.
    ///
    /// `near` is an aligned address in reach of the code.
    pub fn addresses(&self, machine: &Machine, near: u64) -> Vec<(u64, bool)> {
        let mut numbers = self.numbers.clone();
        let mut passes = |address| {
            numbers[self.slot] = address;
            machine.form_taken(&self.instruction, &numbers).is_some()
        };
        let edges = scan(&candidates(&self.constants, &mut Rng::with_seed(0)), &mut passes).edges;
        // Edges everywhere mean an alignment.
        let addresses = match edges.len() > FEW_EDGES {
            true => [0, 1, 2, 4, 8, 16].map(|offset| near + offset).into(),
            false => edges.concat(),
        };
        addresses.into_iter().map(|address| (address, passes(address))).collect()
    }
}

pub struct Plan<'a> {
    pub form: usize,
    pub probes: Vec<Probe>,
    pub symbols: Vec<SymbolProbe>,
    /// Instructions that the description reads as this form.
    pub cases: Vec<Sample<'a>>,
}

/// The form that the description takes for `text`.
pub fn form_taken(machine: &Machine, text: &str) -> Option<usize> {
    let code = machine.assemble([text], &atoms(PROVISIONAL.0, PROVISIONAL.1)).ok()?;
    machine.form_taken(code.instructions.first()?, &[])
}

/// Parses `sample` with each number unknown, and the symbol in the slot `symbol` too.
fn with_unknowns(machine: &Machine, sample: &Sample, symbol: Option<usize>) -> Option<Instruction> {
    let text = sample.written(|text, index, filling| match filling {
        _ if symbol == Some(index) => text.push_str(PLACED),
        Filling::Number(_) => drop(write!(text, "unknown{index}")),
        _ => filling.write(text),
    });
    let known = atoms(PROVISIONAL.0, PROVISIONAL.1);
    let atom = |word: &str| match word.strip_prefix("unknown") {
        Some(index) => index.parse().ok().map(Atom::Number),
        None if word == PLACED => symbol.map(Atom::Symbol),
        None => known(word),
    };
    machine.assemble([text.as_str()], &atom).ok()?.instructions.into_iter().next()
}

struct Planner<'a, 'b> {
    sampler: &'b Sampler<'a>,
    rng: &'b mut Rng,
    plan: Plan<'a>,
    /// For each hole for a number that has been met, numbers that make this form.
    good: FxHashMap<Setting, Vec<u64>>,
    /// The holes that have been tried.
    met: FxHashSet<Setting>,
}

impl<'a> Plan<'a> {
    pub fn new(sampler: &Sampler<'a>, form: usize, rng: &mut Rng) -> Plan<'a> {
        let plan = Plan { form, probes: Vec::new(), symbols: Vec::new(), cases: Vec::new() };
        let (good, met) = Default::default();
        let mut planner = Planner { sampler, rng, plan, good, met };
        for _ in 0..DRAWS {
            planner.draw();
        }
        let mut plan = planner.plan;
        plan.probes = plan.probes.into_iter().unique_by(|probe| probe.text.clone()).collect();
        plan.cases = plan.cases.into_iter().unique_by(Sample::text).collect();
        plan
    }
}

impl<'a> Planner<'a, '_> {
    fn probe(&mut self, sample: &Sample, owner: usize) {
        let has_offset = |slot: &Slot| matches!(slot.filling, Filling::Cell(offset) if offset != 0);
        let for_linker = sample.slots.iter().any(has_offset);
        self.plan.probes.push(Probe { text: sample.text(), owner, for_linker });
    }

    /// Adds `sample` to the probes, and to the cases if it is of this form.
    fn offer(&mut self, sample: Sample<'a>, owner: usize) {
        self.probe(&sample, owner);
        if form_taken(self.sampler.machine, &sample.text()) == Some(self.plan.form) {
            self.plan.cases.push(sample);
        }
    }

    fn draw(&mut self) {
        let (machine, form) = (self.sampler.machine, self.plan.form);
        let mut sample = self.sampler.draw(form, self.rng);
        let Some(instruction) = with_unknowns(machine, &sample, None) else {
            return self.probe(&sample, form);
        };
        if !self.fill_numbers(&mut sample, &instruction) {
            return self.probe(&sample, form);
        }
        for slot in 0..sample.slots.len() {
            let place = sample.slots[slot].place;
            let is_new = self.met.insert(sample.slots[slot].setting());
            match sample.slots[slot].filling {
                Filling::Register(_) if is_new => {
                    for word in &self.sampler.representatives {
                        self.probe(&sample.with(slot, Filling::Register(word)), place.0);
                    }
                }
                // A number's edges may depend on the numbers beside it, so they are sought again.
                Filling::Number(_) if is_new || self.rng.usize(..DRAWS) < 2 => {
                    self.try_number(&sample, &instruction, slot)
                }
                Filling::Cell(_) if is_new => self.try_symbol(&sample, slot),
                _ => {}
            }
        }
        for slot in 0..sample.slots.len() {
            let filling = match self.good.get(&sample.slots[slot].setting()) {
                Some(good) => Filling::Number(good[self.rng.usize(..good.len())]),
                None if matches!(sample.slots[slot].filling, Filling::Cell(_)) => {
                    Filling::Cell([0, 0, 8, -16, 4, 2, 1, 0x7f8, 0x1808][self.rng.usize(..9)])
                }
                None => continue,
            };
            let changed = sample.with(slot, filling);
            if form_taken(machine, &changed.text()) == Some(form) {
                sample = changed;
            }
        }
        self.offer(sample, form);
    }

    /// Looks for numbers that make `sample` an instruction of this form.
    fn fill_numbers(&mut self, sample: &mut Sample, instruction: &Instruction) -> bool {
        let is_number = |slot: &Slot| matches!(slot.filling, Filling::Number(_));
        let mut numbers = sample.numbers();
        for attempt in 0..if sample.slots.iter().any(is_number) { 400 } else { 1 } {
            for (slot, number) in sample.slots.iter().zip(&mut numbers) {
                let good = self.good.get(&slot.setting()).filter(|_| attempt % 2 == 0);
                *number = match (good, self.rng.u32(..5)) {
                    (Some(good), _) => good[self.rng.usize(..good.len())],
                    (_, 0) => self.rng.choice(&slot.constants).copied().unwrap_or(0),
                    (_, 1) => self.rng.u64(..17),
                    (_, 2) => crate::numbers::content(self.rng),
                    (_, 3) => (u64::MAX >> self.rng.u32(..64)).rotate_left(self.rng.u32(..64)),
                    _ => self.rng.u64(..2),
                };
            }
            if self.sampler.machine.form_taken(instruction, &numbers) == Some(self.plan.form) {
                for (slot, number) in sample.slots.iter_mut().zip(numbers) {
                    if is_number(slot) {
                        slot.filling = Filling::Number(number);
                    }
                }
                return true;
            }
        }
        false
    }

    fn try_number(&mut self, sample: &Sample<'a>, instruction: &Instruction, slot: usize) {
        let (machine, form, place) =
            (self.sampler.machine, self.plan.form, sample.slots[slot].place);
        let mut numbers = sample.numbers();
        let mut tried = candidates(&sample.slots[slot].constants, self.rng);
        let known = numbers[slot];
        tried.insert(tried.partition_point(|&number| number < known), known);
        let mut passes = |number| {
            numbers[slot] = number;
            machine.form_taken(instruction, &numbers) == Some(form)
        };
        let Scan { inside, outside, mut edges } = scan(&tried, &mut passes);
        let has_many = edges.len() > FEW_EDGES;
        edges.sort_by_key(|edge| edge[0] as i64);
        if edges.len() > 3 * EDGES {
            let last = edges.len() - EDGES;
            self.rng.shuffle(&mut edges[EDGES..last]);
            edges.drain(2 * EDGES..last);
        }
        if has_many {
            edges.extend(aligned_edges(&tried, passes));
        }
        let far = [&inside, &outside].map(|it| self.rng.choose_multiple(it.iter().copied(), EDGES));
        for number in edges.iter().flatten().copied().chain(far.into_iter().flatten()) {
            self.probe(&sample.with(slot, Filling::Number(number)), place.0);
        }
        for _ in 0..2 {
            let (number, shift) = (inside[self.rng.usize(..inside.len())], self.rng.u32(50..64));
            let expression = match self.rng.u32(..3) {
                0 => format!("{number:#x} + 5 & 3"),
                1 => format!("-({number:#x}) >> {shift} * 2"),
                _ => format!("~{number:#x} / -3 % 7 << 2 ^ 0b1 | 010"),
            };
            self.offer(sample.with(slot, Filling::Expression(expression)), place.0);
        }
        // Small numbers, as the likeliest counts and offsets, weigh as much as edges and as all.
        let mut good = self.rng.choose_multiple(inside.iter().copied(), 32);
        let small = inside.iter().copied().filter(|&number| (number as i64).unsigned_abs() <= 64);
        good.extend(self.rng.choose_multiple(small, 32));
        let bounds = edges.iter().map(|edge| edge[0]);
        good.extend(bounds.chain(inside.first().copied()).cycle().take(24));
        self.good.entry(sample.slots[slot].setting()).or_default().extend(good);
    }

    fn try_symbol(&mut self, sample: &Sample<'a>, slot: usize) {
        let owner = sample.slots[slot].place.0;
        for offset in [i32::MAX.into(), i32::MIN.into(), 1 << 31, 1 << 32, i64::MIN + 8] {
            self.probe(&sample.with(slot, Filling::Cell(offset)), owner);
        }
        let text = sample.with(slot, Filling::Register(PLACED)).text();
        if let Some(instruction) = with_unknowns(self.sampler.machine, sample, Some(slot))
            && !text.contains(CELL)
        {
            let (numbers, constants) = (sample.numbers(), sample.slots[slot].constants.clone());
            self.plan.symbols.push(SymbolProbe {
                text,
                owner,
                instruction,
                numbers,
                slot,
                constants,
            });
        }
    }
}
