//! The program that runs instructions for real, and the records that it reads and writes.
//!
//! All that it knows of a machine is the description's `harness`.

use crate::Error;
use crate::sample::{CELL, TARGET};
use crate::tools::{Folder, failure};
use machine::{Machine, Memory, Processor};
use object::{Object, ObjectSymbol};
use process::{Command, Finished};
use rustc_hash::FxHashMap;
use std::fmt::Write;
use toolchain::Toolchain;

/// The bytes of memory that instructions may touch. [`CELL`] is in their middle.
pub const WINDOW: u64 = 64;

/// Where the linker put one instruction, and what it may use.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    entry: u64,
    pub pc: u64,
    pub next_pc: u64,
    pub target: u64,
    pub cell: u64,
}

impl Site {
    /// The first byte of the window.
    pub fn window(self) -> u64 {
        self.cell - WINDOW / 2
    }
}

/// How an instruction ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    GoesOn,
    Jumps(u64),
    Traps,
}

pub struct Program<'a> {
    machine: &'a Machine,
    folder: &'a Folder,
    runner: Command,
    pub sites: Vec<Site>,
}

/// The bytes of a pointer, and of each register's place in a record.
fn sizes(machine: &Machine) -> (u32, impl Iterator<Item = u32>) {
    let word = machine.layout.pointer_width / 8;
    (word, machine.registers.iter().map(move |it| it.width.div_ceil(8).next_multiple_of(word)))
}

fn source(machine: &Machine, lines: &[String]) -> String {
    let (word, registers) = sizes(machine);
    let half = WINDOW / 2;
    let mut text = format!(".bss\n.balign {WINDOW}\nstate: .zero {half}\n{CELL}: .zero {half}\n");
    let _ = writeln!(text, "entry: .zero {word}\noutcome: .zero {word}");
    for (register, size) in machine.registers.iter().zip(registers) {
        let _ = writeln!(text, "saved_{}: .zero {size}", register.name);
    }
    let _ = writeln!(text, ".set STATE_SIZE, {}\n.text\n.globl _start", record_size(machine));
    let _ = writeln!(text, "{}\n.text", machine.harness.join("\n"));
    let stop = machine.stop().unwrap_or_default();
    for (index, line) in lines.iter().enumerate() {
        let line = line.replace(TARGET, &format!("{TARGET}{index}"));
        let _ = writeln!(text, "entry{index}: arrive\npc{index}: {line} {stop}");
        let _ = writeln!(text, "next_pc{index}: goto went_on\n{TARGET}{index}: goto jumped");
    }
    text
}

fn record_size(machine: &Machine) -> usize {
    let (word, registers) = sizes(machine);
    WINDOW as usize + (2 * word + registers.sum::<u32>()) as usize
}

impl<'a> Program<'a> {
    /// Builds a program that can run each of `lines`.
    pub fn build(
        machine: &'a Machine,
        tools: &Toolchain,
        folder: &'a Folder,
        lines: &[String],
    ) -> Result<Program<'a>, Error> {
        let (assembler, linker) = (tools.assembler()?, tools.bare_linker()?);
        let assembled = folder.assemble(&assembler, "harness", &source(machine, lines))?;
        if !assembled.succeeded() {
            return Err(failure(&assembler, &assembled));
        }
        let linked = folder.run(linker.clone().args(["harness.o", "-o", "harness"]))?;
        if !linked.succeeded() {
            return Err(failure(&linker, &linked));
        }
        let bytes = std::fs::read(folder.path("harness"))?;
        let unreadable = |cause: String| Error::Tool(format!("cannot read the harness: {cause}"));
        let file = object::File::parse(&*bytes).map_err(|error| unreadable(error.to_string()))?;
        let symbols: FxHashMap<_, _> =
            file.symbols().filter_map(|it| Some((it.name().ok()?, it.address()))).collect();
        let address = |name: &str| {
            symbols
                .get(name)
                .copied()
                .ok_or_else(|| unreadable(format!("it has no symbol `{name}`")))
        };
        let cell = address(CELL)?;
        let site = |index| {
            let [entry, pc, next_pc, target] =
                ["entry", "pc", "next_pc", TARGET].map(|name| address(&format!("{name}{index}")));
            Ok(Site { entry: entry?, pc: pc?, next_pc: next_pc?, target: target?, cell })
        };
        let sites = (0..lines.len()).map(site).collect::<Result<_, Error>>()?;
        Ok(Program { machine, folder, runner: tools.runner(&folder.path("harness"))?, sites })
    }

    /// Runs each state at its site. If the program dies, there are fewer results than states.
    pub fn run<'s>(
        &self,
        states: impl Iterator<Item = (usize, &'s Processor)>,
    ) -> Result<(Vec<u8>, Finished), Error> {
        let (layout, mut input) = (self.machine.layout, Vec::new());
        for (site, state) in states {
            let site = self.sites[site];
            input.extend((0..WINDOW).map(|offset| state.memory.byte(site.window() + offset)));
            let (word, registers) = sizes(self.machine);
            let fields = [(site.entry.into(), word), (0, word)];
            for (value, size) in
                fields.into_iter().chain(state.registers.iter().copied().zip(registers))
            {
                input.extend((0..size).map(|at| (value >> layout.byte_shift(at, size)) as u8));
            }
        }
        // The results are bytes, which only a file keeps as they are.
        let redirected = Command::new("sh").args(["-c", "exec \"$@\" >\"$0\""]);
        let command =
            redirected.arg(self.folder.path("results")).arg(self.runner.program_from_anywhere()?);
        let finished = self.folder.run(command.args(self.runner.arguments()).input(input))?;
        Ok((std::fs::read(self.folder.path("results"))?, finished))
    }

    /// Checks that the harness gives a state back as it got it. Gives the address of [`CELL`].
    pub fn try_out(machine: &Machine, tools: &Toolchain) -> Result<u64, Error> {
        let (folder, mut rng) = (Folder::new()?, fastrand::Rng::with_seed(0));
        let program = Program::build(machine, tools, &folder, &[String::new()])?;
        let states: Vec<_> = (0..8).map(|_| Processor::new(machine, |_| rng.u128(..))).collect();
        let (results, finished) = program.run(states.iter().map(|state| (0, state)))?;
        if !finished.succeeded() {
            return Err(failure(&program.runner, &finished));
        }
        let is_kept = |(index, state): (usize, &Processor)| {
            let reached = program.result(&results, index, 0);
            reached.is_some_and(|it| it.ending == Ending::GoesOn && it.registers == state.registers)
        };
        if !states.iter().enumerate().all(is_kept) {
            let runner = program.runner.program();
            return Err(Error::Tool(format!(
                "with no instruction to run, `{runner}` does not give back the states that it reads"
            )));
        }
        Ok(program.sites[0].cell)
    }

    /// The record with this index among `results`, of a run at `site`.
    pub fn result<'r>(&self, results: &'r [u8], index: usize, site: usize) -> Option<Reached<'r>> {
        let (size, layout) = (record_size(self.machine), self.machine.layout);
        let (window, mut rest) =
            results.get(index * size..(index + 1) * size)?.split_at(WINDOW as usize);
        let mut take = |size: u32| {
            let bytes = rest.split_off(..size as usize).unwrap_or_default();
            (0..)
                .zip(bytes)
                .map(|(at, &byte)| u128::from(byte) << layout.byte_shift(at, size))
                .sum()
        };
        let (word, registers) = sizes(self.machine);
        let (entry, outcome): (u128, u128) = (take(word), take(word));
        let ending = match outcome {
            _ if entry != u128::from(self.sites[site].entry) => return None,
            1 => Ending::GoesOn,
            2 => Ending::Jumps(self.sites[site].target),
            3 => Ending::Traps,
            _ => return None,
        };
        Some(Reached { ending, window, registers: registers.map(take).collect() })
    }
}

/// The state that the real machine reached.
pub struct Reached<'a> {
    pub ending: Ending,
    pub window: &'a [u8],
    pub registers: Vec<u128>,
}

/// The bytes of the window in `memory`.
pub fn window(memory: &Memory, site: Site) -> impl Iterator<Item = u8> {
    (0..WINDOW).map(move |offset| memory.byte(site.window() + offset))
}
