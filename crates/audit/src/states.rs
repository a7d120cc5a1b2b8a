//! States to run an instruction from, and what the emulator makes of them.
//!
//! A real run must stay in the window of memory and land on the one label. Which register leads
//! there is found by moving each and watching the emulator, so no addressing mode is known here.

use crate::harness::{Ending, Site, WINDOW};
use crate::numbers::content;
use crate::sample::{Sample, TARGET, atoms};
use fastrand::Rng;
use formula::{Leaf, low_bits};
use machine::{Access, Assembly, Exit, Fault, Machine, Processor, Trace};

/// How far a register is moved to see what follows it. Low bits may be ignored or masked.
const NUDGE: u64 = 256;

/// One instruction, where the linker put it.
pub struct Case<'a> {
    pub machine: &'a Machine,
    pub text: String,
    pub site: Site,
    code: Assembly,
    /// The registers that it may use.
    pub registers: Vec<usize>,
    numbers: Vec<u64>,
}

/// One run of the emulator.
pub struct Emulated {
    pub after: Processor,
    pub ending: Ending,
    pub accesses: Vec<Access>,
    /// Whether the processor need not take its trap.
    is_optional: bool,
    /// Whether it used undefined bits.
    is_loose: bool,
}

/// What the real machine must do.
pub struct Expected {
    pub run: Emulated,
    /// The states with other undefined bits. A bit that differs between them may be anything.
    pub others: Vec<Processor>,
}

impl<'a> Case<'a> {
    /// `sample` at `site`, unless it is no longer of `form` with the symbols where they are.
    pub fn new(machine: &'a Machine, form: usize, sample: &Sample, site: Site) -> Option<Self> {
        let text = sample.text();
        let line = format!("{text} {}", machine.stop().unwrap_or_default());
        let code = machine.assemble([line.as_str()], &atoms(site.cell, site.target)).ok()?;
        if machine.form_taken(code.instructions.first()?, &[]) != Some(form) {
            return None;
        }
        let used = machine.registers_in(&text) | machine.registers_implied_by(&text);
        let registers = used.iter().filter(|&it| machine.registers[it].fixed.is_none()).collect();
        let numbers = sample.numbers().into_iter().filter(|&number| number != 0).collect();
        Some(Case { machine, text, site, code, registers, numbers })
    }

    fn emulate(&self, before: &Processor, junk: u128) -> Emulated {
        let (mut after, mut trace, mut is_loose) = (before.clone(), Trace::default(), false);
        let arbitrary = &mut |_, leaf| match leaf {
            Leaf::Pc => self.site.pc.into(),
            Leaf::NextPc => self.site.next_pc.into(),
            _ => {
                is_loose = true;
                junk
            }
        };
        let ending = match after.run(self.machine, &self.code, arbitrary, &mut trace) {
            Ok(Exit::End) => Ending::GoesOn,
            Ok(Exit::Jump(_, target)) => Ending::Jumps(target),
            Err(Fault::Trap(_) | Fault::OutOfRange(_)) => Ending::Traps,
        };
        let accesses = trace.accesses.iter().map(|(_, access)| *access).chain(trace.withheld);
        let (accesses, is_optional) = (accesses.collect(), trace.trap_is_optional);
        Emulated { after, ending, accesses, is_optional, is_loose }
    }

    fn is_in_window(&self, access: &Access) -> bool {
        access.address.wrapping_sub(self.site.window()) <= WINDOW - u64::from(access.bytes)
    }

    /// What must happen from `state`, unless it is no state to run for real.
    pub fn expected(&self, state: &Processor) -> Option<Expected> {
        self.judge(state, self.emulate(state, 0))
    }

    fn judge(&self, state: &Processor, run: Emulated) -> Option<Expected> {
        if run.is_optional || !run.accesses.iter().all(|access| self.is_in_window(access)) {
            return None;
        }
        // A jump that misses a label that the instruction names is the description's fault.
        if jump(&run).is_some_and(|to| to != self.site.target) && !self.text.contains(TARGET) {
            return None;
        }
        let junk: &[u128] = if run.is_loose { &[u128::MAX, u128::MAX / 3] } else { &[] };
        let others = junk.iter().map(|&junk| self.emulate(state, junk).after).collect();
        Some(Expected { run, others })
    }

    /// A number for a register or for memory, often close to one that the instruction already has.
    fn value(&self, state: &Processor, rng: &mut Rng) -> u64 {
        let related = match rng.u32(..8) {
            0 => rng.choice(&self.numbers).copied(),
            1 => rng.choice(&self.registers).map(|&register| state.registers[register] as u64),
            _ => None,
        };
        let Some(it) = related else { return content(rng) };
        [it, it, it, it.wrapping_neg(), !it, it.wrapping_add(1)][rng.usize(..6)]
    }

    /// A state to run from, and what must happen, if this try finds one.
    pub fn state(&self, rng: &mut Rng) -> Option<(Processor, Expected)> {
        let mut state = Processor::new(self.machine, |_| rng.u128(..));
        for &register in &self.registers {
            let (value, width) = (self.value(&state, rng), self.machine.registers[register].width);
            if width > 1 {
                let extended = i128::from(value as i64) as u128;
                state.registers[register] = low_bits(extended, width);
            }
        }
        let mut run = self.emulate(&state, 0);
        for _ in 0..3 {
            let Some(index) = run.accesses.iter().position(|it| !self.is_in_window(it)) else {
                break;
            };
            let Access { address, bytes, .. } = run.accesses[index];
            let alignment =
                if rng.u32(..4) == 0 { 1 } else { u64::from(bytes).next_power_of_two() };
            let wanted = self.site.window() + rng.u64(16..WINDOW - 24) / alignment * alignment;
            let watch = |run: &Emulated| run.accesses.get(index).map(|access| access.address);
            self.steer(&mut state, [address, wanted], watch, rng)?;
            run = self.emulate(&state, 0);
        }
        let loads = run.accesses.iter().filter(|access| !access.writes);
        let loads: Vec<_> = loads.copied().collect();
        for access in &loads {
            let value = self.value(&state, rng).into();
            state.memory.write(self.machine.layout, access.address, access.bytes, value);
        }
        if !loads.is_empty() {
            run = self.emulate(&state, 0);
        }
        if let Some(target) = jump(&run).filter(|&target| target != self.site.target) {
            // One past the label shows whether the lowest bit is dropped.
            let wanted = self.site.target + u64::from(rng.u32(..4) == 0);
            match loads.last() {
                Some(load) => {
                    state.memory.write(self.machine.layout, load.address, load.bytes, wanted.into())
                }
                None => drop(self.steer(&mut state, [target, wanted], jump, rng)),
            }
            run = self.emulate(&state, 0);
        }
        let expected = self.judge(&state, run)?;
        Some((state, expected))
    }

    /// How many times as far as `register` the address that `watch` sees moves, if it does.
    fn slope(
        &self,
        state: &Processor,
        register: usize,
        address: u64,
        watch: impl Fn(&Emulated) -> Option<u64>,
    ) -> Option<i64> {
        let mut moved = state.clone();
        self.add(&mut moved, register, NUDGE as i64);
        if moved.registers[register] == state.registers[register] {
            return None;
        }
        let distance = self.distance([address, watch(&self.emulate(&moved, 0))?]);
        Some(distance / NUDGE as i64).filter(|&slope| slope != 0)
    }

    /// Moves some register so that the address that `watch` sees goes from the first to the second.
    fn steer(
        &self,
        state: &mut Processor,
        addresses: [u64; 2],
        watch: impl Fn(&Emulated) -> Option<u64>,
        rng: &mut Rng,
    ) -> Option<()> {
        let mut registers = self.registers.clone();
        rng.shuffle(&mut registers);
        let slope = |it| Some((it, self.slope(state, it, addresses[0], &watch)?));
        let (register, slope) = registers.into_iter().find_map(slope)?;
        self.add(state, register, self.distance(addresses).wrapping_div(slope));
        Some(())
    }

    fn distance(&self, [from, to]: [u64; 2]) -> i64 {
        let spare = 64 - self.machine.layout.pointer_width;
        (to.wrapping_sub(from) << spare) as i64 >> spare
    }

    fn add(&self, state: &mut Processor, register: usize, amount: i64) {
        let sum = state.registers[register].wrapping_add_signed(amount.into());
        state.registers[register] = low_bits(sum, self.machine.registers[register].width);
    }
}

fn jump(run: &Emulated) -> Option<u64> {
    if let Ending::Jumps(target) = run.ending { Some(target) } else { None }
}
