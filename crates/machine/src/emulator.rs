//! Running parsed code on numbers.

use crate::effects::{Effect, Effects, Evaluator, State};
use crate::group::Group;
use crate::{Assembly, Machine, Operand};
use formula::{Concrete, Leaf, low_bits};
use ir::Layout;
use rustc_hash::FxHashMap;

/// A whole address space. A byte that was never set holds junk that depends on its address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// The bytes that were set.
    pub bytes: FxHashMap<u64, u8>,
}

impl Memory {
    /// The byte at `address`.
    pub fn byte(&self, address: u64) -> u8 {
        self.bytes
            .get(&address)
            .copied()
            .unwrap_or((address.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
    }

    /// The value of `bytes` bytes at `address`.
    pub fn read(&self, layout: Layout, address: u64, bytes: u32) -> u128 {
        (0..bytes)
            .map(|offset| {
                u128::from(self.byte(layout.after(address, offset)))
                    << layout.byte_shift(offset, bytes)
            })
            .sum()
    }

    /// Sets `bytes` bytes at `address`.
    pub fn write(&mut self, layout: Layout, address: u64, bytes: u32, value: u128) {
        self.bytes.extend((0..bytes).map(|offset| {
            (layout.after(address, offset), (value >> layout.byte_shift(offset, bytes)) as u8)
        }));
    }
}

/// A read or a write of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The first byte.
    pub address: u64,
    /// How many bytes.
    pub bytes: u32,
    /// Whether it writes.
    pub writes: bool,
}

/// What a run did, each with the index of the instruction that did it.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The registers written, and with what.
    pub writes: Vec<(usize, usize, u128)>,
    /// The memory accessed.
    pub accesses: Vec<(usize, Access)>,
    /// The stores that the instruction that trapped would have made.
    pub withheld: Vec<Access>,
    /// Whether the trap that ended the run is one that a processor need not take.
    pub trap_is_optional: bool,
    /// If the trap was for want of a stop, the register that its instruction group had written.
    pub unstopped: Option<usize>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It ran off the end of the code.
    End,
    /// The instruction with this index jumped to this address.
    Jump(usize, u64),
}

/// Why a run did not end, with the index of the instruction at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The assembler does not take its operands' values.
    OutOfRange(usize),
    /// It trapped.
    Trap(usize),
}

/// The state of a machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Processor {
    /// The content of each register.
    pub registers: Vec<u128>,
    /// The memory.
    pub memory: Memory,
}

struct View<'a> {
    processor: &'a Processor,
    layout: Layout,
    index: usize,
    arbitrary: &'a mut dyn FnMut(usize, Leaf) -> u128,
    trace: &'a mut Trace,
}

impl State<Concrete> for View<'_> {
    fn register(&mut self, register: usize) -> u128 {
        self.processor.registers[register]
    }

    fn load(&mut self, _: &mut Concrete, address: u128, bytes: u32, _: u128) -> u128 {
        self.trace
            .accesses
            .push((self.index, Access { address: address as u64, bytes, writes: false }));
        self.processor.memory.read(self.layout, address as u64, bytes)
    }

    fn arbitrary(&mut self, _: &mut Concrete, leaf: Leaf, width: u32) -> u128 {
        low_bits((self.arbitrary)(self.index, leaf), width)
    }

    fn unknown(&mut self, _: &mut Concrete, _: usize, _: u32) -> u128 {
        unreachable!("code that is run has no unknown numbers")
    }
}

impl Processor {
    /// A machine whose registers hold `content(register)`, as far as they can.
    pub fn new(machine: &Machine, mut content: impl FnMut(usize) -> u128) -> Processor {
        let registers = machine.registers.iter().enumerate();
        let registers = registers.map(|(index, register)| {
            register.fixed.unwrap_or_else(|| low_bits(content(index), register.width))
        });
        Processor { registers: registers.collect(), memory: Memory::default() }
    }

    /// Runs `code`, which has no unknown numbers, and adds what it did to `trace`.
    ///
    /// `arbitrary` gives an instruction's address, and the bits that it leaves undefined.
    pub fn run(
        &mut self,
        machine: &Machine,
        code: &Assembly,
        arbitrary: &mut dyn FnMut(usize, Leaf) -> u128,
        trace: &mut Trace,
    ) -> Result<Exit, Fault> {
        let layout = machine.layout;
        let (mut effects, mut group) = (Effects::new(), Group::default());
        let mut chosen = smallvec::SmallVec::<[_; 8]>::new();
        for (index, instruction) in code.instructions.iter().enumerate() {
            let state = &mut View { processor: self, layout, index, arbitrary, trace };
            let mut evaluator = Evaluator::new(machine, state, &mut effects, 1);
            let accepted = instruction
                .readings
                .iter()
                .find(|reading| evaluator.accepts(&mut Concrete, reading) == 1);
            chosen.push(accepted.ok_or(Fault::OutOfRange(index))?);
        }
        let mut index = 0;
        while let Some(reading) = chosen.get(index) {
            effects.clear();
            let state = &mut View { processor: self, layout, index, arbitrary, trace };
            Evaluator::new(machine, state, &mut effects, 1).effects(&mut Concrete, reading);
            if machine.has_groups {
                let hazards = group.step(&mut Concrete, &effects);
                trace.unstopped = hazards.first().map(|(_, register)| *register);
            }
            let traps = effects.iter().filter_map(|(_, effect)| match effect {
                Effect::Trap { certain } => Some(*certain),
                _ => None,
            });
            if let Some(certain) = traps.chain(trace.unstopped.map(|_| false)).max() {
                trace.trap_is_optional = !certain;
                trace.withheld.extend(effects.iter().filter_map(|(_, effect)| match *effect {
                    Effect::Store { address, bytes, .. } => {
                        Some(Access { address: address as u64, bytes, writes: true })
                    }
                    _ => None,
                }));
                return Err(Fault::Trap(index));
            }
            let mut next = None;
            for &(_, effect) in &effects {
                match effect {
                    Effect::Write(register, value) => {
                        self.registers[register] = value;
                        trace.writes.push((index, register, value));
                    }
                    Effect::Store { address, bytes, value } => {
                        self.memory.write(layout, address as u64, bytes, value);
                        trace
                            .accesses
                            .push((index, Access { address: address as u64, bytes, writes: true }));
                    }
                    Effect::Jump(_) | Effect::Skip(_) => next = next.or(Some(effect)),
                    Effect::Trap { .. } | Effect::Read(_) | Effect::Stop => {}
                }
            }
            index = match next {
                Some(Effect::Jump(target)) => return Ok(Exit::Jump(index, target as u64)),
                Some(Effect::Skip(target)) => target,
                _ => index + 1,
            };
        }
        if let Some(&(_, register)) = group.written().first() {
            (trace.unstopped, trace.trap_is_optional) = (Some(register), true);
            return Err(Fault::Trap(chosen.len() - 1));
        }
        Ok(Exit::End)
    }

    /// The value of `operand`, unless no instruction could take it.
    pub fn operand(&self, machine: &Machine, operand: &Operand) -> Option<u128> {
        let (arbitrary, trace) = (&mut |_, _| 0, &mut Trace::default());
        let state =
            &mut View { processor: self, layout: machine.layout, index: 0, arbitrary, trace };
        let effects = &mut Effects::new();
        let mut evaluator = Evaluator::new(machine, state, effects, 1);
        let accepted = operand
            .readings
            .iter()
            .find(|reading| evaluator.accepts_argument(&mut Concrete, reading) == 1)?;
        Some(evaluator.argument(&mut Concrete, accepted, operand.width))
    }
}
