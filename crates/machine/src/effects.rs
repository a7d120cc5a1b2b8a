//! What a parsed instruction does, in any domain.
//!
//! Every expression in an instruction sees the state before it; its effects then happen together.

use crate::Machine;
use crate::assembler::{Argument, Reading};
use crate::model::{Meaning, Statement, Target};
use bits::Binary;
use formula::{Bits, BitsKind, Domain, Inputs, Int, Leaf};
use smallvec::SmallVec;

/// The state that an instruction reads.
pub(crate) trait State<D: Domain> {
    fn register(&mut self, register: usize) -> D::Word;
    fn load(&mut self, domain: &mut D, address: D::Word, bytes: u32, guard: D::Word) -> D::Word;
    /// The program counter, or bits that the machine leaves undefined.
    fn arbitrary(&mut self, domain: &mut D, leaf: Leaf, width: u32) -> D::Word;
    /// The low `width` bits of an unknown number in the text.
    fn unknown(&mut self, domain: &mut D, index: usize, width: u32) -> D::Word;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Effect<W> {
    Write(usize, W),
    Store {
        address: W,
        bytes: u32,
        value: W,
    },
    Jump(W),
    /// A jump to the instruction with this index.
    Skip(usize),
    Trap {
        certain: bool,
    },
    /// A register is read. Only a machine with instruction groups notes this.
    Read(usize),
    Stop,
}

/// Effects, each with the condition under which it happens.
pub(crate) type Effects<W> = SmallVec<[(W, Effect<W>); 8]>;

/// Evaluates the expressions of one reading.
pub(crate) struct Evaluator<'a, D: Domain, S> {
    machine: &'a Machine,
    state: &'a mut S,
    effects: &'a mut Effects<D::Word>,
    arguments: &'a [Argument],
    /// Where the reading stands in its statement.
    position: usize,
    /// The values that `let` computed, which are the inputs after the arguments.
    computed: SmallVec<[D::Word; 8]>,
    notes_reads: bool,
    /// Where the instruction runs.
    pub guard: D::Word,
}

impl<'a, D: Domain, S: State<D>> Evaluator<'a, D, S> {
    pub fn new(
        machine: &'a Machine,
        state: &'a mut S,
        effects: &'a mut Effects<D::Word>,
        guard: D::Word,
    ) -> Self {
        let (arguments, position, computed, notes_reads) = Default::default();
        Evaluator { machine, state, effects, arguments, position, computed, notes_reads, guard }
    }

    fn inside<'b>(&'b mut self, reading: &'b Reading) -> Evaluator<'b, D, S> {
        Evaluator {
            machine: self.machine,
            state: self.state,
            effects: self.effects,
            arguments: &reading.arguments,
            position: reading.position,
            computed: SmallVec::new(),
            notes_reads: self.notes_reads,
            guard: self.guard,
        }
    }

    fn read(&mut self, register: usize) -> D::Word {
        if self.notes_reads {
            self.effects.push((self.guard, Effect::Read(register)));
        }
        self.state.register(register)
    }

    fn value(&mut self, domain: &mut D, bits: &Bits) -> D::Word {
        bits.value(domain, self, self.guard)
    }

    pub fn argument(&mut self, domain: &mut D, argument: &Argument, width: u32) -> D::Word {
        match argument {
            Argument::Register(register) => self.read(*register),
            Argument::Value(bits, _) => self.value(domain, bits),
            Argument::Local(_) => self.state.arbitrary(domain, Leaf::Value, width),
            Argument::Operand(reading) => match &self.machine.forms[reading.form].meaning {
                Meaning::Value(bits) => self.inside(reading).value(domain, bits),
                Meaning::Excused => domain.constant(width, 0),
                Meaning::Effect(_) => unreachable!("an instruction is never an operand"),
            },
        }
    }

    /// Whether the assembler takes `argument`.
    pub fn accepts_argument(&mut self, domain: &mut D, argument: &Argument) -> D::Word {
        match argument {
            Argument::Operand(reading) => self.accepts(domain, reading),
            Argument::Value(_, requires) => self.all_hold(domain, requires),
            Argument::Register(_) | Argument::Local(_) => domain.constant(1, 1),
        }
    }

    fn all_hold(&mut self, domain: &mut D, conditions: &[Bits]) -> D::Word {
        let mut all = domain.constant(1, 1);
        for condition in conditions {
            let met = self.value(domain, condition);
            all = domain.binary(Binary::And, 1, all, met);
        }
        all
    }

    /// Whether the assembler takes `reading`.
    pub fn accepts(&mut self, domain: &mut D, reading: &Reading) -> D::Word {
        let mut all = self.all_hold(domain, &reading.requires);
        if let Some(accepts) = &self.machine.forms[reading.form].accepts {
            let met = self.inside(reading).value(domain, accepts);
            all = domain.binary(Binary::And, 1, all, met);
        }
        for argument in reading.arguments.iter().chain(reading.prefix.as_deref()) {
            let accepted = self.accepts_argument(domain, argument);
            all = domain.binary(Binary::And, 1, all, accepted);
        }
        for earlier in &reading.unless {
            let taken = self.accepts(domain, earlier);
            all = domain.narrow(all, taken, false);
        }
        all
    }

    /// Adds the effects of the instruction that is read as `reading`.
    pub fn effects(&mut self, domain: &mut D, reading: &Reading) {
        let form = &self.machine.forms[reading.form];
        let Meaning::Effect(statements) = &form.meaning else { return };
        self.notes_reads = self.machine.has_groups && !form.bypasses;
        if let Some(prefix) = &reading.prefix {
            let runs = self.argument(domain, prefix, 1);
            self.guard = domain.narrow(self.guard, runs, true);
        }
        if domain.known(self.guard) != Some(0) {
            self.inside(reading).run(domain, statements);
        }
    }

    fn run(&mut self, domain: &mut D, statements: &[Statement]) {
        let (guard, outer, arguments) = (self.guard, self.computed.len(), self.arguments);
        for statement in statements {
            let effect = match statement {
                Statement::Let(value) => {
                    let value = self.value(domain, value);
                    self.computed.push(value);
                    continue;
                }
                Statement::Write(target, value) => {
                    // A load into a fixed register still reads memory.
                    let value = self.value(domain, value);
                    let register = match target {
                        Target::Register(register) => *register,
                        Target::Hole(hole) => match &arguments[*hole] {
                            Argument::Register(register) => *register,
                            Argument::Operand(reading) => {
                                let write = &self.machine.forms[reading.form].write;
                                let mut inside = self.inside(reading);
                                inside.computed.push(value);
                                inside.run(domain, write.as_deref().unwrap_or_default());
                                continue;
                            }
                            _ => unreachable!("a number is never written"),
                        },
                    };
                    if self.machine.registers[register].fixed.is_some() {
                        continue;
                    }
                    Effect::Write(register, value)
                }
                Statement::Store(address, value) => Effect::Store {
                    address: self.value(domain, address),
                    bytes: value.width / 8,
                    value: self.value(domain, value),
                },
                Statement::Jump(target) => match target.kind {
                    BitsKind::Leaf(Leaf::Input(hole)) => match arguments.get(hole) {
                        Some(Argument::Local(index)) => Effect::Skip(*index),
                        _ => Effect::Jump(self.value(domain, target)),
                    },
                    _ => Effect::Jump(self.value(domain, target)),
                },
                &Statement::Trap { certain } => Effect::Trap { certain },
                Statement::Stop => Effect::Stop,
                Statement::If(condition, then, otherwise) => {
                    let condition = self.value(domain, condition);
                    for (branch, wanted) in [(then, true), (otherwise, false)] {
                        self.guard = domain.narrow(guard, condition, wanted);
                        if domain.known(self.guard) != Some(0) {
                            self.run(domain, branch);
                        }
                    }
                    self.guard = guard;
                    continue;
                }
            };
            self.effects.push((guard, effect));
        }
        self.computed.truncate(outer);
    }
}

impl<D: Domain, S: State<D>> Inputs<D> for Evaluator<'_, D, S> {
    fn leaf(&mut self, domain: &mut D, leaf: Leaf, width: u32) -> D::Word {
        match leaf {
            Leaf::Input(input) => match self.arguments.get(input) {
                Some(argument) => self.argument(domain, argument, width),
                None => self.computed[input - self.arguments.len()],
            },
            Leaf::Register(register) => self.read(register),
            // One operand form may stand twice in an instruction.
            Leaf::Undefined(number, _) => {
                self.state.arbitrary(domain, Leaf::Undefined(number, self.position), width)
            }
            _ => self.state.arbitrary(domain, leaf, width),
        }
    }

    fn number(&mut self, domain: &mut D, int: &Int, width: u32) -> D::Word {
        if let Int::Number(index) = int {
            return self.state.unknown(domain, *index, width);
        }
        // A description's own numbers depend on nothing but which holes hold one register.
        let registers = |hole: usize| self.machine.registers_of(&self.arguments[hole]);
        let int = int.replace(&|part| match *part {
            Int::SameRegister(a, b) => {
                Some(Int::literal(!(registers(a) & registers(b)).is_empty()))
            }
            _ => None,
        });
        domain.constant(width, int.value(&[], &[]).map_or(0, |value| value.as_u128()))
    }

    fn load(&mut self, domain: &mut D, address: D::Word, bytes: u32, guard: D::Word) -> D::Word {
        self.state.load(domain, address, bytes, guard)
    }
}
