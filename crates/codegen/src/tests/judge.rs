//! Runs a whole assembly file on the emulator, beside the interpreter. It knows nothing of rules or
//! certificates, and of the specification only the machine and the ABI's registers.

use fastrand::Rng;
use formula::Leaf;
use ir::random::ADDRESS_PARAMETER;
use ir::{Interpreter, Procedure, Program, Type};
use machine::{Assembly, Atom, Exit, Processor, Trace};
use rustc_hash::FxHashMap;
use spec::{Abi, Spec};

const CALLS: usize = 2;
/// How many times as many instructions as the right code a run may take.
const PATIENCE: usize = 3;

/// Each name has an address of its own, this far from the next, whatever the text around it.
const SPACING: u64 = 1 << 16;
/// The address of the first line.
const LINES: u64 = 1 << 32;
const CALLER: u64 = 2 << 32;
const STACK: u64 = 3 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Right,
    /// It gives other results, crashes, hangs, or breaks the ABI.
    Wrong,
    /// It meets a line that the assembler would not take.
    Malformed,
}

/// Each result, a hash of all that was passed to external procedures, and each object's bytes.
#[derive(Default, PartialEq)]
struct Outcome {
    results: Vec<Option<u64>>,
    passed: u64,
    objects: Vec<Vec<u8>>,
}

pub struct Judge<'a> {
    spec: &'a Spec,
    abi: &'a Abi,
    program: &'a Program,
    calls: [Vec<u64>; CALLS],
    expected: Outcome,
    addresses: FxHashMap<String, u64>,
    parsed: FxHashMap<String, Option<Assembly>>,
    /// The most instructions that a call may take, once the right code has been run.
    fuel: Option<usize>,
}

/// An assembly file, loaded.
#[derive(Default)]
struct Image<'t> {
    lines: Vec<&'t str>,
    /// The line at each label's address.
    labels: FxHashMap<u64, usize>,
}

/// What stands in for an external procedure. `swap` reads the byte at an address, and writes to it
/// what its function makes of that.
fn external(
    callee: &Procedure,
    arguments: &[u64],
    passed: &mut u64,
    mut swap: impl FnMut(u64, &mut dyn FnMut(u64) -> u64),
) -> u64 {
    for (&bits, name) in arguments.iter().zip(&callee.variable_names) {
        let mut mix = |value: u64| {
            *passed = passed.wrapping_mul(31).wrapping_add(value) ^ 1;
            *passed & 0xff
        };
        if name.starts_with(ADDRESS_PARAMETER) { swap(bits, &mut mix) } else { _ = mix(bits) }
    }
    *passed
}

impl<'a> Judge<'a> {
    pub fn new(spec: &'a Spec, program: &'a Program, random: &mut Rng) -> Self {
        let (layout, types) = (spec.layout(), program.procedures[0].parameter_types());
        let calls = [(); CALLS]
            .map(|()| Vec::from_iter(types.iter().map(|ty| ty.wrap(layout, random.u64(..)))));
        let (mut interpreter, mut expected) =
            (Interpreter::new(program, layout).unwrap(), Outcome::default());
        for arguments in &calls {
            let result =
                interpreter.call_with(0, arguments, u64::MAX, |memory, callee, arguments| {
                    Ok(external(
                        &program.procedures[callee],
                        arguments,
                        &mut expected.passed,
                        |at, new| {
                            let old = memory.load(at, 1).unwrap();
                            memory.store(at, 1, new(old)).unwrap()
                        },
                    ))
                });
            expected.results.push(result.unwrap());
        }
        expected.objects =
            (0..program.objects.len()).map(|it| interpreter.object(it).into()).collect();
        let names = program
            .procedures
            .iter()
            .map(|it| &it.name)
            .chain(program.objects.iter().map(|it| &it.name));
        let addresses = names.cloned().zip((1..).map(|index| index * SPACING)).collect();
        let abi = spec.abi.as_ref().unwrap();
        Judge {
            spec,
            abi,
            program,
            calls,
            expected,
            addresses,
            parsed: FxHashMap::default(),
            fuel: None,
        }
    }

    /// Judges `assembly`. The first that it is given must be right.
    pub fn run(&mut self, assembly: &str) -> Verdict {
        match self.outcome(assembly) {
            Ok(outcome) if outcome == self.expected => Verdict::Right,
            Ok(_) => Verdict::Wrong,
            Err(verdict) => verdict,
        }
    }

    fn outcome(&mut self, assembly: &str) -> Result<Outcome, Verdict> {
        let junk = |register: usize| (register as u128 + 1) * 0x9e37_79b9_7f4a_7c15;
        let mut processor = Processor::new(&self.spec.machine, junk);
        let image = self.load(assembly, &mut processor).ok_or(Verdict::Malformed)?;
        let (abi, entry, mut outcome) = (self.abi, &self.program.procedures[0], Outcome::default());
        let mut most = 0;
        for arguments in self.calls.clone() {
            processor.registers[abi.stack] = STACK.into();
            for (position, (&bits, &ty)) in
                arguments.iter().zip(entry.parameter_types()).enumerate()
            {
                match position.checked_sub(abi.arguments.len()) {
                    None => processor.registers[abi.arguments[position]] = self.extended(ty, bits),
                    Some(index) => self.store(
                        &mut processor,
                        STACK + 8 * index as u64,
                        self.extended(ty, bits),
                    ),
                }
            }
            match abi.link {
                Some(link) => processor.registers[link] = CALLER.into(),
                None => {
                    processor.registers[abi.stack] -= 8;
                    self.store(&mut processor, STACK - 8, CALLER.into());
                }
            }
            let before = processor.registers.clone();
            most = most.max(self.execute(&image, &mut processor, &mut outcome.passed)?);
            let is_kept = abi.preserved.iter().all(|it| processor.registers[it] == before[it]);
            if !is_kept || processor.registers[abi.stack] != u128::from(STACK) {
                return Err(Verdict::Wrong);
            }
            let result = processor.registers[abi.result] as u64;
            outcome.results.push(entry.result.map(|ty| ty.wrap(self.spec.layout(), result)));
        }
        self.fuel.get_or_insert(PATIENCE * most + 1000);
        for object in &self.program.objects {
            let bytes = (self.addresses[&object.name]..).take(object.size as usize);
            outcome.objects.push(bytes.map(|address| processor.memory.byte(address)).collect());
        }
        Ok(outcome)
    }

    /// A register as RISC-V's ABI wants it, which suits the other two as well.
    fn extended(&self, ty: Type, bits: u64) -> u128 {
        let ty = if ty == Type::U32 { Type::I32 } else { ty };
        (ty.number(self.spec.layout(), bits) as u64).into()
    }

    fn store(&self, processor: &mut Processor, address: u64, word: u128) {
        processor.memory.write(self.spec.layout(), address, 8, word)
    }

    fn load<'t>(&mut self, assembly: &'t str, processor: &mut Processor) -> Option<Image<'t>> {
        let (mut image, mut next) = (Image::default(), 0);
        for line in assembly.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let mut put = |byte| {
                processor.memory.bytes.insert(next, byte);
                next += 1;
            };
            if let Some(name) = line.strip_suffix(':') {
                let fresh = (self.addresses.len() as u64 + 1) * SPACING;
                next = *self.addresses.entry(name.into()).or_insert(fresh);
                image.labels.insert(next, image.lines.len()).is_none().then_some(())?;
            } else if let Some(row) = line.strip_prefix(".byte ") {
                row.split(", ").try_for_each(|byte| byte.parse().ok().map(&mut put))?;
            } else if let Some(count) = line.strip_prefix(".zero ") {
                (0..count.parse::<u16>().ok()?).for_each(|_| put(0));
            } else if !line.starts_with('.') {
                image.lines.push(line);
            }
        }
        Some(image)
    }

    /// Runs the first procedure until it returns, and gives the number of lines that took.
    fn execute(
        &mut self,
        image: &Image,
        processor: &mut Processor,
        passed: &mut u64,
    ) -> Result<usize, Verdict> {
        let (machine, mut trace) = (&self.spec.machine, Trace::default());
        let mut line = *image.labels.get(&SPACING).ok_or(Verdict::Malformed)?;
        for steps in 0..self.fuel.unwrap_or(usize::MAX) {
            let text = *image.lines.get(line).ok_or(Verdict::Wrong)?;
            if !self.parsed.contains_key(text) {
                let atom = |name: &str| self.addresses.get(name).copied().map(Atom::Address);
                self.parsed.insert(text.into(), machine.assemble([text], &atom).ok());
            }
            let code = self.parsed[text].as_ref().ok_or(Verdict::Malformed)?;
            let mut arbitrary = |_, leaf| match leaf {
                Leaf::Pc | Leaf::NextPc => {
                    u128::from(LINES) + 4 * (line as u128 + u128::from(leaf == Leaf::NextPc))
                }
                _ => 0x5555_5555_5555_5555,
            };
            trace.writes.clear();
            let mut target = match processor.run(machine, code, &mut arbitrary, &mut trace) {
                Ok(Exit::End) => LINES + 4 * (line as u64 + 1),
                Ok(Exit::Jump(_, target)) => target,
                Err(machine::Fault::OutOfRange(_)) => return Err(Verdict::Malformed),
                Err(machine::Fault::Trap(_)) => return Err(Verdict::Wrong),
            };
            let callee = self.program.procedures.get(((target / SPACING) as usize).wrapping_sub(1));
            if let Some(callee) = callee.filter(|callee| callee.is_external()) {
                target = self.call_out(callee, processor, passed)?;
            }
            line = match image.labels.get(&target) {
                _ if target == CALLER => return Ok(steps),
                Some(&labelled) => labelled,
                None => (target.checked_sub(LINES).ok_or(Verdict::Wrong)? / 4) as usize,
            };
        }
        Err(Verdict::Wrong)
    }

    /// Does an external procedure's work, spoils what it may, and gives its return address.
    fn call_out(
        &self,
        callee: &Procedure,
        processor: &mut Processor,
        passed: &mut u64,
    ) -> Result<u64, Verdict> {
        let (abi, layout) = (self.abi, self.spec.layout());
        let Processor { registers, memory } = processor;
        let stack = registers[abi.stack] as u64;
        let back = abi.link.map_or_else(|| memory.read(layout, stack, 8), |link| registers[link]);
        let stack = stack.wrapping_add(abi.pushed(layout).into());
        if !stack.is_multiple_of(abi.alignment) {
            return Err(Verdict::Wrong);
        }
        let stacked = (0..).map(|index| memory.read(layout, layout.after(stack, 8 * index), 8));
        let words = abi.arguments.iter().map(|&register| registers[register]).chain(stacked);
        let arguments = callee.parameter_types().iter().zip(words);
        let arguments = Vec::from_iter(arguments.map(|(ty, word)| ty.wrap(layout, word as u64)));
        let result = external(callee, &arguments, passed, |at, new| {
            memory.bytes.insert(at, new(memory.byte(at).into()) as u8);
        });
        for register in (self.spec.allocatable - abi.preserved).iter() {
            registers[register] = 0xbad0_0000 + register as u128;
        }
        registers[abi.stack] = stack.into();
        registers[abi.result] = self.extended(callee.result.unwrap_or(Type::U64), result);
        Ok(back as u64)
    }
}
