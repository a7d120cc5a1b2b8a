//! A specification's calling convention, and the rules that the code generator applies unasked.

use crate::{Template, gaps};
use bits::I256;
use ir::Op;
use machine::RegisterSet;
use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};
use source::Diagnostic;
use spec::{Abi, Instance, Purpose, Spec};

/// A job that no statement's tree asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Chore {
    Move,
    Spill,
    Reload,
    Enter,
    Leave,
    Call,
    Goto,
}

impl Chore {
    const ALL: [Chore; 7] = {
        use Chore::*;
        [Move, Spill, Reload, Enter, Leave, Call, Goto]
    };

    fn is_done_by(self, purpose: Purpose, instance: &Instance) -> bool {
        let operator = instance.operator();
        match self {
            Chore::Move => purpose == Purpose::Move,
            Chore::Spill => purpose == Purpose::Spill,
            Chore::Reload => purpose == Purpose::Reload,
            Chore::Enter => operator == Some(Op::BeginProcedure),
            Chore::Leave => operator == Some(Op::EndProcedure),
            Chore::Call => operator == Some(Op::Call),
            Chore::Goto => operator == Some(Op::Goto) && instance.operands.is_empty(),
        }
    }

    /// How a rule for it starts.
    pub fn head(self) -> &'static str {
        match self {
            Chore::Move => "move NAME: s -> d",
            Chore::Spill => "spill NAME: s -> offset",
            Chore::Reload => "reload NAME: offset -> d",
            Chore::Enter => "rule NAME: size: BeginProcedure",
            Chore::Leave => "rule NAME: size: EndProcedure",
            Chore::Call => "rule NAME: callee: Call",
            Chore::Goto => "rule NAME: Goto(l: Label)",
        }
    }
}

/// What procedures are built with: registers, frames, calls and copies.
pub struct Convention<'a> {
    /// The specification that declares it.
    pub spec: &'a Spec,
    /// Its ABI.
    pub abi: &'a Abi,
    /// The registers that the allocator may choose.
    pub(crate) usable: RegisterSet,
    /// Those registers, by the allocator's numbers for them.
    pub(crate) registers: Vec<usize>,
    pub(crate) environment: MachineEnv,
    chores: [Vec<Template<'a>>; Chore::ALL.len()],
}

impl<'a> Convention<'a> {
    /// The convention of `spec`, or what it lacks. Apart from the registers of arguments and
    /// results, the allocator keeps to those in `allowed`.
    pub fn new(spec: &'a Spec, allowed: RegisterSet) -> Result<Self, Vec<Diagnostic>> {
        let Some(abi) = &spec.abi else {
            return Err(vec![gaps::no_abi(spec)]);
        };
        let carriers: RegisterSet = abi.arguments.iter().copied().chain([abi.result]).collect();
        let others = (spec.allocatable & allowed) - carriers;
        let registers: Vec<_> = carriers.iter().chain(others.iter()).take(PReg::MAX).collect();
        let usable: RegisterSet = registers.iter().copied().collect();
        let chores = Chore::ALL.map(|chore| {
            Template::all(spec, |purpose, instance| chore.is_done_by(purpose, instance))
        });
        let environment = MachineEnv {
            preferred_regs_by_class: [PRegSet::empty(); 3],
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let mut convention = Convention { spec, abi, usable, registers, environment, chores };
        // A register that a procedure must give back costs a spill and a reload to use.
        let saved = convention.saved();
        convention.environment.preferred_regs_by_class[0] = convention.physical_set(usable - saved);
        convention.environment.non_preferred_regs_by_class[0] = convention.physical_set(saved);
        let gaps: Vec<_> = Chore::ALL.iter().filter_map(|&chore| convention.gap(chore)).collect();
        if gaps.is_empty() { Ok(convention) } else { Err(gaps) }
    }

    /// The registers that a procedure must hold the same when it leaves as when it entered.
    pub(crate) fn saved(&self) -> RegisterSet {
        self.abi.preserved | self.abi.link.into_iter().collect()
    }

    /// The bytes that one register takes in the frame.
    pub(crate) fn word(&self) -> u64 {
        u64::from(self.spec.machine.register_width / 8)
    }

    pub(crate) fn physical(&self, register: usize) -> Option<PReg> {
        let number = self.registers.iter().position(|&each| each == register)?;
        Some(PReg::new(number, RegClass::Int))
    }

    pub(crate) fn physical_set(&self, set: RegisterSet) -> PRegSet {
        let registers = (set & self.usable).iter().filter_map(|register| self.physical(register));
        registers.fold(PRegSet::empty(), PRegSet::with)
    }

    pub(crate) fn all_rules(&self, chore: Chore) -> &[Template<'a>] {
        &self.chores[chore as usize]
    }

    /// The rules for `chore` that need no register allocated for them, and lose no value.
    pub(crate) fn rules(&self, chore: Chore) -> impl Iterator<Item = &Template<'a>> {
        let (slots, live) = match chore {
            Chore::Move => (2, self.usable | self.saved()),
            Chore::Spill | Chore::Reload => (1, self.usable | self.saved()),
            Chore::Goto => (0, self.usable | self.saved()),
            // The reader has seen to these.
            Chore::Enter | Chore::Leave | Chore::Call => (0, RegisterSet::default()),
        };
        self.all_rules(chore).iter().filter(move |Template { instance, .. }| {
            instance.registers.len() == slots && (instance.clobbers & live).is_empty()
        })
    }

    /// The cheapest rule for `chore` that takes these registers and numbers.
    pub(crate) fn rule(
        &self,
        chore: Chore,
        registers: &[usize],
        numbers: &[I256],
    ) -> Option<&Template<'a>> {
        let fits = |template: &&Template| {
            let instance = template.instance;
            // Only the linker knows where a symbol lies.
            let is_given =
                chore == Chore::Call || instance.given.iter().all(|given| given.holds(numbers));
            is_given && template.applies(numbers) && instance.allows(Default::default(), registers)
        };
        let costed = self.rules(chore).filter(fits);
        let costed = costed.filter_map(|template| Some((template.cost(numbers)?, template)));
        costed.min_by_key(|(cost, _)| *cost).map(|(_, template)| template)
    }
}
