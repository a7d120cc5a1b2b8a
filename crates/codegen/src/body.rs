//! A procedure's code over virtual registers, built one cover at a time.

use crate::constraints::{Constraints, Need};
use crate::convention::Convention;
use crate::cover::{Cover, Numbers, Template};
use crate::variables::Variables;
use crate::{Frame, Problem};
use certificate::{InstanceId, Job};
use machine::RegisterSet;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, PRegSet, RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use std::ops::Range;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// In the virtual register with this index, which is written once.
    Virtual(usize),
    /// In this register of the machine, which is never allocated.
    Fixed(usize),
}

/// The registers of a nonterminal's fields.
pub type Fields = SmallVec<[Register; 2]>;

/// Where the register of a rule's slot is found.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    /// In the allocation of the operand with this index.
    Operand(u16),
    Fixed(u16),
}

pub(crate) enum Operation<'a> {
    Rule {
        template: &'a Template<'a>,
        numbers: Numbers,
        slots: SmallVec<[Slot; 6]>,
    },
    /// Copies the slot to the first operand.
    Copy(Slot),
    /// Defines the registers in which arguments arrive.
    Arrive,
    /// Loads the argument with this index among those on the stack.
    Receive(usize),
    /// Stores one.
    Pass(usize),
    /// Calls this symbol.
    Call(usize),
    Goto,
    Return,
}

/// A step of the certificate that has no code.
#[derive(Clone, Copy)]
pub(crate) enum Note {
    Tree(Job),
    Unplaced(InstanceId),
}

pub(crate) struct Step<'a> {
    pub operation: Operation<'a>,
    pub operands: SmallVec<[Operand; 3]>,
    pub clobbers: PRegSet,
    /// Which of the body's notes come just before it.
    pub notes: Range<u32>,
}

#[derive(Default)]
pub(crate) struct Block<'a> {
    pub steps: Vec<Step<'a>>,
    pub successors: SmallVec<[usize; 2]>,
}

/// A procedure in the making. Block 0 is its entry, which no branch may lead to.
///
/// Variables hold registers, and each must be set on every path to where it is read.
pub struct Body<'a> {
    pub(crate) convention: &'a Convention<'a>,
    pub(crate) frame: &'a Frame,
    pub(crate) blocks: Vec<Block<'a>>,
    pub(crate) variables: Variables,
    pub(crate) virtuals: usize,
    /// What its rules may change besides the registers allocated to them.
    pub(crate) clobbered: RegisterSet,
    pub(crate) calls: bool,
    /// Whether branches keep the addresses in their covers, wherever their labels come to lie.
    pub keeps_addresses: bool,
    /// Its notes, if it is to have a certificate.
    pub(crate) notes: Option<Vec<Note>>,
    /// How many of those come before some step.
    noted: u32,
    current: usize,
}

pub(crate) fn virtual_register(index: usize) -> VReg {
    VReg::new(index, RegClass::Int)
}

impl<'a> Body<'a> {
    /// An empty procedure of `blocks` blocks, at the start of the first.
    pub fn new(convention: &'a Convention<'a>, frame: &'a Frame, blocks: usize) -> Self {
        Body {
            convention,
            frame,
            blocks: (0..blocks).map(|_| Block::default()).collect(),
            variables: Variables::default(),
            virtuals: 0,
            clobbered: RegisterSet::default(),
            calls: false,
            keeps_addresses: false,
            notes: None,
            noted: 0,
            current: 0,
        }
    }

    /// Goes on at the end of `block`.
    pub fn switch_to(&mut self, block: usize) {
        self.current = block;
    }

    fn fresh(&mut self) -> usize {
        self.virtuals += 1;
        self.virtuals - 1
    }

    fn push(&mut self, operation: Operation<'a>, operands: impl IntoIterator<Item = Operand>) {
        self.push_clobbering(operation, operands.into_iter().collect(), RegisterSet::default());
    }

    fn push_clobbering(
        &mut self,
        operation: Operation<'a>,
        operands: SmallVec<[Operand; 3]>,
        clobbers: RegisterSet,
    ) {
        let end = self.notes.as_ref().map_or(0, |notes| notes.len() as u32);
        let notes = std::mem::replace(&mut self.noted, end)..end;
        let clobbers = self.convention.physical_set(clobbers);
        self.blocks[self.current].steps.push(Step { operation, operands, clobbers, notes });
    }

    fn note(&mut self, note: Option<Note>) {
        if let (Some(notes), Some(note)) = (&mut self.notes, note) {
            notes.push(note);
        }
    }

    /// Notes that the cover which is applied next is for `job`.
    pub(crate) fn begin(&mut self, job: Job) {
        self.note(Some(Note::Tree(job)));
    }

    /// Goes on in `block`, whose `Goto` is taken away.
    pub(crate) fn reopen(&mut self, block: usize) {
        self.current = block;
        if let (Some(end), Some(notes)) = (self.blocks[block].steps.pop(), &mut self.notes) {
            notes.extend_from_within(end.notes.start as usize..end.notes.end as usize);
        }
    }

    /// A new virtual register with the content of `from`.
    pub fn copied(&mut self, from: Register) -> Register {
        Register::Virtual(self.copy(from))
    }

    fn copy(&mut self, from: Register) -> usize {
        let to = self.fresh();
        let written = Operand::reg_def(virtual_register(to));
        match from {
            Register::Fixed(from) => {
                self.push(Operation::Copy(Slot::Fixed(from as u16)), [written])
            }
            Register::Virtual(from) => {
                let read = Operand::reg_use(virtual_register(from));
                self.push(Operation::Copy(Slot::Operand(1)), [written, read])
            }
        }
        to
    }

    fn allocated(&mut self, register: Register) -> usize {
        match register {
            Register::Virtual(index) => index,
            Register::Fixed(_) => self.copy(register),
        }
    }

    /// The register that holds a variable here.
    pub fn get(&mut self, variable: usize) -> Register {
        Register::Virtual(self.variables.get(self.current, variable, &mut self.virtuals))
    }

    /// Makes `register` the one that holds a variable from here on.
    pub fn set(&mut self, variable: usize, register: Register) {
        let index = self.allocated(register);
        self.variables.set(self.current, variable, index);
    }

    fn carried(&self, index: usize, register: usize, kind: OperandKind) -> Operand {
        let physical = self.convention.physical(register).expect("the ABI's registers are usable");
        match kind {
            OperandKind::Def => Operand::reg_fixed_def(virtual_register(index), physical),
            OperandKind::Use => Operand::reg_fixed_use(virtual_register(index), physical),
        }
    }

    /// The procedure's `count` arguments. This comes first in it.
    pub fn arguments(&mut self, count: usize) -> Vec<Register> {
        let (arguments, carriers) =
            (self.virtuals..self.virtuals + count, &self.convention.abi.arguments);
        self.virtuals += count;
        let in_registers = arguments.clone().zip(carriers);
        let in_registers =
            in_registers.map(|(index, &at)| self.carried(index, at, OperandKind::Def));
        self.push(Operation::Arrive, in_registers.collect::<Vec<_>>());
        for (place, index) in arguments.clone().skip(carriers.len()).enumerate() {
            self.push(Operation::Receive(place), [Operand::reg_def(virtual_register(index))]);
        }
        arguments.map(Register::Virtual).collect()
    }

    /// Calls the symbol with this index, and gives the register of any result.
    pub fn call(&mut self, symbol: usize, arguments: &[Register]) -> Register {
        let Convention { abi, usable, .. } = *self.convention;
        let mut operands = SmallVec::new();
        for (place, &argument) in arguments.iter().enumerate() {
            let index = self.allocated(argument);
            match abi.arguments.get(place) {
                Some(&carrier) => operands.push(self.carried(index, carrier, OperandKind::Use)),
                None => self.push(
                    Operation::Pass(place - abi.arguments.len()),
                    [Operand::reg_use(virtual_register(index))],
                ),
            }
        }
        let result = self.fresh();
        operands.push(self.carried(result, abi.result, OperandKind::Def));
        let lost = usable - abi.preserved - RegisterSet::only(abi.result);
        self.push_clobbering(Operation::Call(symbol), operands, lost);
        self.calls = true;
        Register::Virtual(result)
    }

    /// Ends the block by leaving the procedure.
    pub fn leave(&mut self, result: Option<Register>) {
        let result = result.map(|result| self.allocated(result));
        let carrier = self.convention.abi.result;
        let operand = result.map(|index| self.carried(index, carrier, OperandKind::Use));
        self.push(Operation::Return, operand);
    }

    /// Ends the block by going to another.
    pub fn goto(&mut self, target: usize) {
        self.push(Operation::Goto, []);
        self.blocks[self.current].successors = smallvec![target];
    }

    /// Adds the code of `cover`, and gives the registers of its result. A branch ends the block.
    ///
    /// The operands that are simply given take their registers from `given`, in order.
    pub fn apply(
        &mut self,
        cover: &Cover<'a>,
        given: &mut dyn Iterator<Item = Register>,
    ) -> Result<Fields, Problem> {
        let Template { spec, rule, instance, .. } = *cover.template;
        let usable = self.convention.usable;
        let constraints = &cover.template.constraints;
        let constraints = constraints.get_or_init(|| Constraints::new(spec, instance, usable));
        let constraints = constraints.as_ref().ok_or_else(|| Problem::unallocatable(rule))?;
        let named = cover.template.named_registers();
        let mut held: SmallVec<[_; 6]> = named.map(|each| each.map(Register::Fixed)).collect();
        for (operand, each) in cover.operands.iter().zip(&instance.operands) {
            let fields = match operand {
                Some(operand) => self.apply(operand, given)?,
                None => (&mut *given).take(each.registers.len()).collect(),
            };
            each.registers.iter().zip(fields).for_each(|(&slot, field)| held[slot] = Some(field));
        }
        let variables = || cover.variables.iter().zip(&instance.variables);
        for (&variable, each) in variables().filter(|(_, each)| each.read) {
            held[each.home.registers[0]] = Some(self.get(variable));
        }

        let is_branch = !cover.targets.is_empty();
        let unplaced = cover.template.id.map(Note::Unplaced);
        match constraints.alias {
            Some((written, read)) if matches!(held[read], Some(Register::Virtual(_))) => {
                held[written] = held[read];
                self.note(unplaced);
            }
            _ if constraints.is_silent && !is_branch => {
                self.copy_misplaced(instance, constraints, &mut held);
                self.note(unplaced);
            }
            _ => self
                .step(cover, constraints, &mut held)
                .ok_or_else(|| Problem::unallocatable(rule))?,
        }
        let register = |slot: usize| held[slot].expect("every slot is read, written or named");
        if let Some(assigned) = instance.assigned() {
            let slot = instance.variables[assigned].home.registers[0];
            self.set(cover.variables[assigned], register(slot));
        }
        if is_branch {
            self.blocks[self.current].successors = cover.targets.clone();
        }
        let fields = instance.result.iter().flat_map(|result| &result.registers);
        Ok(fields.map(|&slot| register(slot)).collect())
    }

    /// Copies what is in a fixed register that its slot may not be, or would overwrite.
    fn copy_misplaced(
        &mut self,
        instance: &spec::Instance,
        constraints: &Constraints,
        held: &mut [Option<Register>],
    ) {
        for (slot, register) in held.iter_mut().enumerate() {
            let is_reused = || constraints.needs.iter().any(|need| need.reuses == Some(slot));
            if let Some(Register::Fixed(fixed)) = *register
                && (is_reused() || !instance.registers[slot].class.contains(fixed))
            {
                *register = Some(self.copied(Register::Fixed(fixed)));
            }
        }
    }

    /// Adds one rule's own code. `held` has what each slot holds before it, and then after.
    fn step(
        &mut self,
        cover: &Cover<'a>,
        constraints: &Constraints,
        held: &mut [Option<Register>],
    ) -> Option<()> {
        let (instance, needs) = (cover.template.instance, &constraints.needs);
        self.copy_misplaced(instance, constraints, held);
        for &(one, other) in &constraints.distinct {
            if held[one] == held[other] {
                held[other] = Some(self.copied(held[one]?));
            }
        }
        let place = |need: &Need| match need.fixed {
            Some(fixed) => self.convention.physical(fixed).map(OperandConstraint::FixedReg),
            None => Some(OperandConstraint::Reg),
        };
        let at = |late: bool| if late { OperandPos::Late } else { OperandPos::Early };
        let mut operands = SmallVec::<[Operand; 3]>::new();
        let mut slots: SmallVec<[Slot; 6]> = smallvec![Slot::Operand(0); needs.len()];
        for (slot, need) in needs.iter().enumerate() {
            match held[slot] {
                Some(Register::Fixed(fixed)) => slots[slot] = Slot::Fixed(fixed as u16),
                Some(Register::Virtual(index)) => {
                    slots[slot] = Slot::Operand(operands.len() as u16);
                    let (read, position) = (virtual_register(index), at(need.outlasts));
                    operands.push(Operand::new(read, place(need)?, OperandKind::Use, position));
                }
                None => {}
            }
        }
        for (slot, need) in needs.iter().enumerate().filter(|(_, need)| need.writes) {
            let constraint = match (need.reuses.map(|read| slots[read]), need.fixed) {
                (Some(Slot::Operand(read)), None) => OperandConstraint::Reuse(read.into()),
                _ => place(need)?,
            };
            let (written, position) = (virtual_register(self.virtuals), at(!need.is_scratch));
            (held[slot], slots[slot]) =
                (Some(Register::Virtual(self.virtuals)), Slot::Operand(operands.len() as u16));
            operands.push(Operand::new(written, constraint, OperandKind::Def, position));
            self.virtuals += 1;
        }
        self.clobbered = self.clobbered | instance.clobbers;
        let (template, numbers) = (cover.template, cover.numbers.clone());
        self.push_clobbering(
            Operation::Rule { template, numbers, slots },
            operands,
            constraints.clobbers,
        );
        Some(())
    }
}
