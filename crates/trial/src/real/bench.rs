//! Building and running executables of many tests, and tracing a failure to one of them.

use codegen::File;
use itertools::Itertools;
use process::{Command, Finished};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How many arguments a test takes, and how many values it can observe.
pub(super) const ARGUMENTS: usize = 12;
/// How many bytes around a store are looked at.
pub(super) const WINDOW: u64 = 24;
/// Where the tests' stack and all their memory lie: within reach of the smallest code models.
pub(super) const ARENA: std::ops::Range<u64> = 0x1000_0000..0x1800_0000;
/// The processor time after which a test has hung.
const SECONDS: u64 = 1;
/// The time for one run of the compiler, or of an executable.
const LIMIT: Duration = Duration::from_secs(300);
/// How many tests of one executable may hang before the rest are given up.
const MAX_HANGS: usize = 3;
/// How the name of each job's procedure starts, and no line of a rule's code does.
const PROCEDURE: &str = "backstop_test_";

/// The outside programs that real runs need.
pub struct Tools<'a> {
    /// A C compiler for the target, which also assembles and links.
    pub compiler: Command,
    /// What runs the executable at a path.
    pub runner: &'a (dyn Fn(&Path) -> io::Result<Command> + Sync),
}

/// One test, as the driver runs it.
#[derive(Default)]
pub(super) struct Job {
    /// The instructions of its procedure.
    pub code: String,
    /// The addresses of the symbols in them.
    pub symbols: Vec<u64>,
    pub arguments: [u64; ARGUMENTS],
    pub observed: usize,
    pub window: Option<u64>,
    pub memory: Vec<(u64, u8)>,
    /// Once a job has crashed or hung, the others of its group are given up.
    pub group: Option<usize>,
}

/// What became of a job.
#[derive(Clone, Debug)]
pub(super) enum Ending {
    /// It returned, keeping the calling convention or not. The words are what it observed, and its window.
    Returned {
        is_linked: bool,
        words: Vec<u64>,
    },
    /// The assembler or the linker said this of it.
    Refused(String),
    /// It ended the executable, as these words say.
    Crashed(String),
    Hung,
    GivenUp,
}

pub(super) struct Bench<'a> {
    tools: &'a Tools<'a>,
    layout: ir::Layout,
    alignment: u64,
    folder: process::Scratch,
    /// The stack pointer before the call of a test.
    pub stack: u64,
}

fn broken(what: &str, command: &Command, finished: &Finished) -> io::Error {
    let said = finished.errors.lines().take(5).map(|line| format!("\n  {line}")).join("");
    io::Error::other(format!("cannot {what}: `{}` {}{said}", command.program(), finished.ending()))
}

impl<'a> Bench<'a> {
    /// Builds the driver, and runs it once by itself.
    pub fn new(tools: &'a Tools<'a>, machine: &machine::Machine) -> io::Result<Self> {
        let (layout, alignment) = (machine.layout, machine.code_alignment.into());
        let mut bench =
            Bench { tools, layout, alignment, folder: process::Scratch::new()?, stack: 0 };
        std::fs::write(bench.path("driver.c"), include_str!("driver.c"))?;
        let constants = [
            ("ARGUMENTS", ARGUMENTS as u64),
            ("WINDOW", WINDOW),
            ("SECONDS", SECONDS),
            ("ARENA", ARENA.start),
            ("ARENA_BYTES", ARENA.end - ARENA.start),
        ];
        let constants = constants.map(|(name, value)| format!("-D{name}={value}"));
        let compile = bench.compiler().args(constants).args(["-O1", "-c", "driver.c"]);
        let compiled = compile.execute(LIMIT)?;
        if !compiled.succeeded() {
            return Err(broken("compile the tests' driver", &compile, &compiled));
        }
        bench.link_probe("probe")?;
        let run = bench.runner("probe", [(0, &Job::default())])?;
        let ran = run.execute(LIMIT)?;
        let stack = u64::from_str_radix(ran.output.trim(), 16).ok();
        let stack = stack.filter(|stack| ran.succeeded() && ARENA.contains(stack));
        bench.stack = stack.ok_or_else(|| broken("run the tests' driver", &run, &ran))?;
        Ok(bench)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn compiler(&self) -> Command {
        self.tools.compiler.clone().in_folder(self.folder.path())
    }

    /// Links the driver by itself.
    fn link_probe(&self, name: &str) -> io::Result<()> {
        let linked = self.link(name, &File::default().finish(), ["backstop_probe"])?;
        match linked.succeeded() {
            true => Ok(()),
            false => Err(broken("link the tests' driver", &self.tools.compiler, &linked)),
        }
    }

    /// Links `text` and a table of the procedures `tests` with the driver. A compiler that is killed
    /// or runs out of time says nothing of them, and is an error.
    fn link(
        &self,
        name: &str,
        text: &str,
        tests: impl IntoIterator<Item = impl std::fmt::Display>,
    ) -> io::Result<Finished> {
        let table = tests.into_iter().map(|test| format!("\t.dc.a {test}\n")).join("");
        let text = format!(
            "{text}\t.data\n\t.balign 8\n\t.globl backstop_tests\nbackstop_tests:\n{table}\
             \t.section .arena, \"aw\", %nobits\n\t.globl backstop_arena\nbackstop_arena:\n\t.zero {}\n",
            ARENA.end - ARENA.start
        );
        let source = format!("{name}.s");
        std::fs::write(self.path(&source), text)?;
        // Relaxing thousands of calls takes some linkers time that grows with their square.
        let place = format!("-Wl,--section-start=.arena={:#x},--no-relax", ARENA.start);
        let link = self.compiler().args([&source, "driver.o", "-no-pie", &place, "-o", name]);
        let linked = link.execute(LIMIT)?;
        std::fs::remove_file(self.path(&source))?;
        match linked.status.and_then(|status| status.code()) {
            Some(_) => Ok(linked),
            None => Err(broken("build the tests", &link, &linked)),
        }
    }

    fn runner<'j>(
        &self,
        name: &str,
        jobs: impl IntoIterator<Item = (usize, &'j Job)>,
    ) -> io::Result<Command> {
        let words = jobs.into_iter().flat_map(|(index, job)| {
            let sizes = [job.observed as u64, job.window.unwrap_or(0), job.memory.len() as u64];
            let memory = job.memory.iter().flat_map(|&(address, byte)| [address, byte.into()]);
            [index as u64].into_iter().chain(job.arguments).chain(sizes).chain(memory)
        });
        let (layout, size) = (self.layout, ir::Type::Ptr.bytes(self.layout));
        let bytes =
            |word: u64| (0..size).map(move |at| (word >> layout.byte_shift(at, size)) as u8);
        let runner = (self.tools.runner)(&self.path(name))?.in_folder(self.folder.path());
        Ok(runner.input(words.flat_map(bytes).collect_vec()))
    }

    /// Runs `jobs` in as few executables as will build. Their files are called `name`.
    pub fn run(&self, name: &str, jobs: &[&Job]) -> io::Result<Vec<Ending>> {
        let mut endings = vec![Ending::GivenUp; jobs.len()];
        let mut pending = vec![(0..jobs.len()).collect_vec()];
        while let Some(mut members) = pending.pop() {
            if members.is_empty() {
                continue;
            }
            let (text, starts) = self.assembly(members.iter().map(|&member| jobs[member]));
            let linked = self.link(name, &text, (0..members.len()).map(procedure))?;
            if linked.succeeded() {
                let own = self.execute(name, &members.iter().map(|&at| jobs[at]).collect_vec())?;
                members.into_iter().zip(own).for_each(|(member, own)| endings[member] = own);
                std::fs::remove_file(self.path(name))?;
                continue;
            }
            let mut refused = refusals(name, &linked.errors, &starts);
            if members.len() == 1 && refused.is_empty() {
                // It is to blame only if something else still builds, as nothing does on a full disk.
                self.link_probe(name)?;
                refused.insert(0, linked.errors.lines().take(3).join("\n"));
            }
            if refused.is_empty() {
                pending.push(members.split_off(members.len() / 2));
            }
            for (place, said) in refused.into_iter().rev() {
                endings[members.remove(place)] = Ending::Refused(said);
            }
            pending.push(members);
        }
        Ok(endings)
    }

    /// The jobs' procedures, and the line at which each starts.
    fn assembly<'j>(&self, jobs: impl Iterator<Item = &'j Job> + Clone) -> (String, Vec<usize>) {
        let mut file = File::default();
        for address in jobs.clone().flat_map(|job| &job.symbols).unique() {
            file.alias(&symbol(*address), &format!("backstop_arena + {}", address - ARENA.start));
        }
        for (index, job) in jobs.enumerate() {
            file.procedure(&procedure(index), self.alignment, &job.code);
        }
        let text = file.finish();
        let is_start = |line: &str| line.starts_with(PROCEDURE);
        let starts = text.lines().positions(is_start).map(|index| index + 1).collect();
        (text, starts)
    }

    /// Runs an executable, and again from after each job that ends it.
    fn execute(&self, name: &str, jobs: &[&Job]) -> io::Result<Vec<Ending>> {
        let mut endings = vec![Ending::GivenUp; jobs.len()];
        let (mut left, mut hangs) = (jobs.iter().copied().enumerate().collect_vec(), 0);
        while !left.is_empty() && hangs < MAX_HANGS {
            let ran =
                self.runner(name, left.iter().copied())?.output_limit(1 << 26).execute(LIMIT)?;
            let numbers = |line: &str| {
                let words = line.strip_suffix('\n')?.split(' ');
                words
                    .map(|word| u64::from_str_radix(word.trim(), 16).ok())
                    .collect::<Option<Vec<_>>>()
            };
            let lines = ran.output.split_inclusive('\n').map_while(numbers).take(left.len());
            let lines = lines.collect_vec();
            for ((index, _), mut words) in left.drain(..lines.len()).zip(lines) {
                let is_linked = words.remove(0) == ir::Type::Ptr.wrap(self.layout, !(index as u64));
                endings[index] = Ending::Returned { is_linked, words };
            }
            let Some(&(index, culprit)) = left.first() else { break };
            let is_hang = ran.status.is_none() || ran.ending().ends_with("SIGPROF");
            endings[index] = if is_hang { Ending::Hung } else { Ending::Crashed(ran.ending()) };
            hangs += usize::from(is_hang && culprit.group.is_none());
            left.retain(|&(other, job)| {
                other != index && job.group.is_none_or(|it| Some(it) != culprit.group)
            });
        }
        Ok(endings)
    }
}

fn procedure(index: usize) -> String {
    format!("{PROCEDURE}{index}")
}

/// What the symbol at this address in the arena is called.
pub(super) fn symbol(address: u64) -> String {
    format!("at_{address:x}")
}

/// The first error that the assembler found in each procedure.
fn refusals(name: &str, errors: &str, starts: &[usize]) -> BTreeMap<usize, String> {
    let prefix = format!("{name}.s:");
    let refusal = |line: &str| {
        let (number, said) = line.strip_prefix(&prefix)?.split_once(':')?;
        let number = number.parse().ok().filter(|_| said.to_lowercase().contains("error"))?;
        Some((starts.partition_point(|&start| start <= number).checked_sub(1)?, said.trim().into()))
    };
    errors.lines().rev().filter_map(refusal).collect()
}
