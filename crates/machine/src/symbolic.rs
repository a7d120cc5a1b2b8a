//! Running parsed code on solver terms, along all of its paths at once.

use crate::effects::{Effect, Effects, Evaluator, State};
use crate::group::Group;
use crate::{Assembly, Machine, Operand};
use bits::{Binary, Table, Term, Terms};
use formula::Leaf;
use ir::Layout;

/// The contents of memory before any store.
pub const MEMORY: Table = Table(0);

/// Memory after some stores.
#[derive(Clone, Debug)]
pub struct SymbolicMemory {
    layout: Layout,
    /// Each byte stored, in order: whether it was, its address and its value.
    stores: Vec<[Term; 3]>,
}

impl SymbolicMemory {
    /// Memory before any store.
    pub fn new(layout: Layout) -> Self {
        SymbolicMemory { layout, stores: Vec::new() }
    }

    /// The address `offset` bytes after `address`.
    pub fn after(terms: &mut Terms, address: Term, offset: u32) -> Term {
        if offset == 0 {
            return address;
        }
        let offset = terms.constant(terms.width(address), offset);
        terms.binary(Binary::Add, address, offset)
    }

    /// The value of `bytes` bytes at `address`.
    pub fn read(&self, terms: &mut Terms, address: Term, bytes: u32) -> Term {
        let mut value = None;
        for offset in 0..bytes {
            let address = Self::after(terms, address, offset);
            let mut byte = terms.lookup(MEMORY, address, 8);
            for &[guard, written, stored] in &self.stores {
                let same = terms.equal(address, written);
                let hit = terms.and(guard, same);
                byte = terms.ite(hit, stored, byte);
            }
            value = Some(match value {
                None => byte,
                Some(earlier) if self.layout.big_endian => {
                    terms.binary(Binary::Concat, earlier, byte)
                }
                Some(earlier) => terms.binary(Binary::Concat, byte, earlier),
            });
        }
        value.expect("an access has at least one byte")
    }

    fn write(&mut self, terms: &mut Terms, guard: Term, address: Term, bytes: u32, value: Term) {
        for offset in 0..bytes {
            let byte = terms.extract(value, self.layout.byte_shift(offset, bytes), 8);
            self.stores.push([guard, Self::after(terms, address, offset), byte]);
        }
    }
}

/// A read or a write of memory.
#[derive(Clone, Copy, Debug)]
pub struct SymbolicAccess {
    /// Whether it happens.
    pub guard: Term,
    /// The first byte.
    pub address: Term,
    /// How many bytes.
    pub bytes: u32,
    /// Whether it writes.
    pub writes: bool,
}

/// The state of a machine as terms, and what the code run on it did.
#[derive(Clone, Debug)]
pub struct Execution {
    /// The content of each register.
    pub registers: Vec<Term>,
    /// The memory.
    pub memory: SymbolicMemory,
    /// The memory accessed.
    pub accesses: Vec<SymbolicAccess>,
    /// Each register that an instruction may write, in order, and what it then holds.
    pub writes: Vec<(usize, Term)>,
    /// For each instruction, whether the assembler takes it.
    pub assembles: Vec<Term>,
    /// The conditions under which something traps.
    pub traps: Vec<Term>,
    /// Each jump out of the code: whether it is taken, and where to.
    pub jumps: Vec<(Term, Term)>,
    /// The addresses and undefined bits that each instruction used.
    pub arbitrary: Vec<(usize, Leaf, Term)>,
    unknowns: Vec<Term>,
    index: usize,
}

impl State<Terms> for Execution {
    fn register(&mut self, register: usize) -> Term {
        self.registers[register]
    }

    fn load(&mut self, terms: &mut Terms, address: Term, bytes: u32, guard: Term) -> Term {
        self.accesses.push(SymbolicAccess { guard, address, bytes, writes: false });
        self.memory.read(terms, address, bytes)
    }

    fn arbitrary(&mut self, terms: &mut Terms, leaf: Leaf, width: u32) -> Term {
        let term = terms.variable(&format!("{leaf:?}@{}", self.index), width);
        self.arbitrary.push((self.index, leaf, term));
        term
    }

    fn unknown(&mut self, terms: &mut Terms, index: usize, width: u32) -> Term {
        terms.resize(self.unknowns[index], width, true)
    }
}

impl Execution {
    /// A machine whose registers hold these terms.
    pub fn new(machine: &Machine, registers: Vec<Term>) -> Execution {
        Execution {
            registers,
            memory: SymbolicMemory::new(machine.layout),
            accesses: Vec::new(),
            writes: Vec::new(),
            assembles: Vec::new(),
            traps: Vec::new(),
            jumps: Vec::new(),
            arbitrary: Vec::new(),
            unknowns: Vec::new(),
            index: 0,
        }
    }

    /// Runs `code`, given its unknown numbers as signed terms. Gives whether it reaches its end.
    pub fn run(
        &mut self,
        machine: &Machine,
        terms: &mut Terms,
        code: &Assembly,
        unknowns: &[Term],
    ) -> Term {
        self.unknowns = unknowns.to_vec();
        let mut reached = vec![terms.truth(false); code.instructions.len() + 1];
        reached[0] = terms.truth(true);
        let mut group = Group::default();
        for (index, instruction) in code.instructions.iter().enumerate() {
            self.index = index;
            let mut effects = Effects::new();
            let mut assembles = terms.truth(false);
            for (number, reading) in instruction.readings.iter().enumerate() {
                let mut evaluator = Evaluator::new(machine, self, &mut effects, reached[index]);
                let accepted = evaluator.accepts(terms, reading);
                let none_before = terms.not(assembles);
                // If the last reading is refused too, the code is wrong whatever it does.
                let last = number + 1 == instruction.readings.len();
                let chosen = if last { none_before } else { terms.and(none_before, accepted) };
                evaluator.guard = terms.and(reached[index], chosen);
                evaluator.effects(terms, reading);
                assembles = terms.or(assembles, accepted);
            }
            self.assembles.push(assembles);
            if machine.has_groups {
                self.traps.extend(group.step(terms, &effects).into_iter().map(|(when, _)| when));
            }
            let mut goes_on = terms.truth(true);
            for (guard, effect) in effects {
                let first_jump = terms.and(guard, goes_on);
                match effect {
                    Effect::Write(register, value) => {
                        self.registers[register] =
                            terms.ite(guard, value, self.registers[register]);
                        self.writes.push((register, self.registers[register]));
                    }
                    Effect::Store { address, bytes, value } => {
                        self.accesses.push(SymbolicAccess { guard, address, bytes, writes: true });
                        self.memory.write(terms, guard, address, bytes, value);
                    }
                    Effect::Trap { .. } => self.traps.push(guard),
                    Effect::Read(_) | Effect::Stop => {}
                    Effect::Jump(target) => self.jumps.push((first_jump, target)),
                    Effect::Skip(target) => reached[target] = terms.or(reached[target], first_jump),
                }
                if matches!(effect, Effect::Jump(_) | Effect::Skip(_)) {
                    let stays = terms.not(guard);
                    goes_on = terms.and(goes_on, stays);
                }
            }
            let falls_through = terms.and(reached[index], goes_on);
            reached[index + 1] = terms.or(reached[index + 1], falls_through);
        }
        self.traps.extend(group.written().iter().map(|(when, _)| *when));
        reached[code.instructions.len()]
    }

    /// Whether some instruction could take `operand`, and its value.
    pub fn operand(
        &self,
        machine: &Machine,
        terms: &mut Terms,
        operand: &Operand,
        unknowns: &[Term],
    ) -> (Term, Term) {
        let state = &mut Execution { unknowns: unknowns.to_vec(), ..self.clone() };
        let effects = &mut Effects::new();
        let mut evaluator = Evaluator::new(machine, state, effects, terms.truth(true));
        let (mut any, mut value) = (terms.truth(false), None);
        for reading in operand.readings.iter().rev() {
            let accepted = evaluator.accepts_argument(terms, reading);
            let own = evaluator.argument(terms, reading, operand.width);
            let own = terms.extract(own, 0, operand.width);
            any = terms.or(any, accepted);
            value = Some(value.map_or(own, |later| terms.ite(accepted, own, later)));
        }
        (any, value.expect("an operand has a reading"))
    }
}
