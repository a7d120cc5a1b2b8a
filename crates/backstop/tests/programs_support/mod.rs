//! Whole programs, what the interpreter makes of them, and running them beside C.

#![allow(dead_code)]

pub mod caller;
pub mod linked;

use ir::random::{self, ADDRESS_PARAMETER, Size};
use ir::{Interpreter, Layout, Listing, Program, World};
use std::fmt::Write;
use std::path::{Path, PathBuf};

pub const LAYOUT: Layout = Layout { pointer_width: 64, big_endian: false };

const MAX_STEPS: u64 = 50_000_000;

/// A call from C.
#[derive(Clone)]
pub struct Call {
    pub procedure: usize,
    /// Each has junk above its type's bits, unless it was stated.
    pub arguments: Vec<u64>,
    /// The result that the program's text states.
    pub stated: Option<u64>,
}

/// A program, and calls that are made in turn.
#[derive(Clone)]
pub struct Case {
    /// Each of its symbols starts with this, so that many cases can be linked together.
    pub name: String,
    pub program: Program,
    pub calls: Vec<Call>,
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn read(name: &str, text: &str) -> Program {
    let mut sources = source::Sources::default();
    let file = sources.add(name, text);
    match Listing::read(&sources, file, LAYOUT) {
        Ok(listing) => listing.program,
        Err(errors) => {
            panic!("{}", String::from_iter(errors.iter().map(|it| it.render(&sources, false))))
        }
    }
}

/// The paths of the programs in `examples/programs`.
pub fn example_paths() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project("examples/programs")).unwrap();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ir"));
    paths.sort();
    paths
}

pub fn examples() -> Vec<Case> {
    let case = |path: &PathBuf| {
        let name = path.file_stem().unwrap().to_string_lossy();
        Case::written(&name, &std::fs::read_to_string(path).unwrap())
    };
    example_paths().iter().map(case).collect()
}

fn number(text: &str) -> u64 {
    match text.trim().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
        None => text.trim().parse::<i128>().unwrap() as u64,
    }
}

/// One step of the hash that external procedures, and the summaries of memory, are made of.
fn mix(hash: u64, value: u64) -> u64 {
    hash.wrapping_mul(31).wrapping_add(value)
}

impl Case {
    pub fn new(name: &str, mut program: Program, calls: Vec<Call>) -> Case {
        let objects = program.objects.iter_mut().map(|object| &mut object.name);
        for symbol in objects.chain(program.procedures.iter_mut().map(|it| &mut it.name)) {
            *symbol = format!("{name}_{symbol}");
        }
        Case { name: name.to_owned(), program, calls }
    }

    /// A program with lines such as `# expect f(1, 2) = 3`. Without the `= 3`, the interpreter
    /// alone says what is right.
    pub fn written(name: &str, text: &str) -> Case {
        let program = read(name, text);
        let call = |line: &str| {
            let (callee, rest) = line.split_once('(').unwrap();
            let (arguments, result) = rest.split_once(')').unwrap();
            Call {
                procedure: program.procedure_named(callee).unwrap(),
                arguments: arguments.split_terminator(',').map(number).collect(),
                stated: result.trim().strip_prefix('=').map(number),
            }
        };
        let calls =
            text.lines().filter_map(|line| line.strip_prefix("# expect ")).map(call).collect();
        Case::new(name, program, calls)
    }

    pub fn random(seed: u64) -> Case {
        Case::sized(seed, Size::small(seed))
    }

    /// A random program, called three times.
    pub fn sized(seed: u64, size: Size) -> Case {
        let program = random::program(seed, LAYOUT, size);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut argument = |ty: &ir::Type| {
            let (junk, top) = (random.u64(..), 1u64 << (ty.width(LAYOUT) - 1));
            let edge = random.choice([0, 1, u64::MAX, top, top - 1, junk, junk, junk]).unwrap();
            junk ^ ty.wrap(LAYOUT, junk ^ edge)
        };
        let types = program.procedures[0].parameter_types();
        let calls = [(); 3].map(|()| Call {
            procedure: 0,
            arguments: types.iter().map(&mut argument).collect(),
            stated: None,
        });
        Case::new(&format!("random{seed}"), program, calls.into())
    }

    /// The line that `caller.c` must print: each result, a hash of all that was passed to C, and a
    /// hash of each object. It is an error if the interpreter stops, or contradicts a stated result.
    pub fn expected(&self) -> Result<String, String> {
        let (program, name) = (&self.program, &self.name);
        let mut interpreter = Interpreter::new(program, LAYOUT).map_err(|stop| stop.to_string())?;
        let (mut line, mut passed) = (String::new(), 0);
        let mut external = |memory: &mut dyn World, callee: usize, arguments: &[u64]| {
            let (callee, mut hash) = (&program.procedures[callee], 0);
            for (index, &bits) in arguments.iter().enumerate() {
                if callee.variable_names[index].starts_with(ADDRESS_PARAMETER) {
                    hash = mix(hash, memory.load(bits, 1)?);
                    memory.store(bits, 1, hash)?;
                } else {
                    hash = mix(hash, callee.variables[index].number(LAYOUT, bits) as u64);
                }
            }
            passed = mix(passed, hash) ^ 1;
            Ok(hash)
        };
        for call in &self.calls {
            let bits = interpreter
                .call_with(call.procedure, &call.arguments, MAX_STEPS, &mut external)
                .map_err(|stop| format!("{name}: {stop}"))?;
            let result = program.procedures[call.procedure].result.zip(bits);
            let result = result.map_or(0, |(ty, bits)| ty.number(LAYOUT, bits) as u64);
            if let Some(stated) = call.stated.filter(|&stated| stated != result) {
                return Err(format!("{name} states {stated:#x}, and gives {result:#x}"));
            }
            write!(line, "result={result:x} ").unwrap();
        }
        write!(line, "passed={passed:x}").unwrap();
        for (index, object) in program.objects.iter().enumerate() {
            let bytes = interpreter.object(index).iter();
            let hash = bytes.fold(0, |hash, &byte| mix(hash, byte.into()));
            write!(line, " {}={hash:x}", object.name).unwrap();
        }
        Ok(line)
    }
}
