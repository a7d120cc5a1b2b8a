//! Which registers a rule's slots may be. The prover and every allocator ask here.

use crate::{Instance, Role, Spec};
use machine::RegisterSet;

/// How many dead ends the search for an assignment may meet.
const MAX_DEAD_ENDS: usize = 100_000;

impl Instance {
    /// The registers that its code or its contracts use without their being in a slot.
    pub fn spelled_registers(&self, spec: &Spec) -> RegisterSet {
        let machine = &spec.machine;
        let lines = self.paths.iter().flat_map(|path| &path.lines).map(|line| line.outline());
        let in_code =
            lines.map(|text| machine.registers_in(&text) | machine.registers_implied_by(&text));
        let in_contracts = self.uses().map(|each| spec[each.contract].named_registers(machine));
        let passed_on =
            self.registers.iter().filter(|slot| slot.role == Role::Named).map(|slot| slot.class);
        let frame = spec.frame.map(RegisterSet::only);
        in_code
            .chain(in_contracts)
            .chain(passed_on)
            .chain(frame)
            .fold(RegisterSet::default(), |all, set| all | set)
    }

    /// The registers that slot `chosen.len()` may be, given those of the slots before it.
    ///
    /// This is all that a rule forbids. `spelled` is [`Instance::spelled_registers`].
    pub fn allowed_next(&self, spelled: RegisterSet, chosen: &[usize]) -> RegisterSet {
        let slot = chosen.len();
        let is_temp = |slot: usize| self.registers[slot].role == Role::Temp;
        let joins = |pairs: &[(usize, usize)], other| {
            pairs.contains(&(slot, other)) || pairs.contains(&(other, slot))
        };
        let mut allowed = self.registers[slot].class;
        if is_temp(slot) {
            // A temp keeps clear of what the rule names, as far as its pin and the clobbers leave room.
            let choices = [allowed - spelled - self.clobbers, allowed - spelled];
            allowed = choices.into_iter().find(|choice| !choice.is_empty()).unwrap_or(allowed);
        }
        for (other, &register) in chosen.iter().enumerate() {
            if joins(&self.tied, other) {
                allowed = allowed & RegisterSet::only(register);
            }
            if is_temp(slot) || is_temp(other) || joins(&self.apart, other) {
                allowed = allowed - RegisterSet::only(register);
            }
        }
        allowed
    }

    /// The registers that it may change, given the register in each slot.
    pub fn may_change(&self, registers: &[usize]) -> RegisterSet {
        let own = self
            .registers
            .iter()
            .zip(registers)
            .filter(|(slot, _)| matches!(slot.role, Role::Output | Role::Temp));
        own.map(|(_, &register)| register).collect::<RegisterSet>() | self.clobbers
    }

    /// Whether the rule needs what `slot` holds when it starts.
    pub fn reads(&self, slot: usize) -> bool {
        self.registers[slot].role == Role::Input
            || self
                .variables
                .iter()
                .any(|variable| variable.read && variable.home.registers[0] == slot)
    }

    /// An assignment in which no two slots that it reads share a register, if there is one.
    pub fn plain_assignment(&self, spec: &Spec) -> Option<Vec<usize>> {
        self.plain_assignment_in(spec, (0..spec.machine.registers.len()).collect())
    }

    /// Whether there is one. Only a temp minds what the code spells, which is slow to find out.
    pub(crate) fn has_plain_assignment(&self, spec: &Spec) -> bool {
        let has_temp = self.registers.iter().any(|slot| slot.role == Role::Temp);
        let sets = (RegisterSet::default(), (0..spec.machine.registers.len()).collect());
        !has_temp && self.extend_plainly(sets, &mut Vec::new(), &mut 0)
            || self.plain_assignment(spec).is_some()
    }

    /// A plain assignment of registers in `usable` wherever a slot's class has one.
    pub fn plain_assignment_in(&self, spec: &Spec, usable: RegisterSet) -> Option<Vec<usize>> {
        let mut chosen = Vec::new();
        let sets = (self.spelled_registers(spec), usable);
        self.extend_plainly(sets, &mut chosen, &mut 0).then_some(chosen)
    }

    /// Whether the rule allows `registers` in its slots.
    pub fn allows(&self, spelled: RegisterSet, registers: &[usize]) -> bool {
        let mut slots = registers.iter().enumerate();
        slots.all(|(slot, &register)| {
            self.allowed_next(spelled, &registers[..slot]).contains(register)
        })
    }

    fn extend_plainly(
        &self,
        (spelled, usable): (RegisterSet, RegisterSet),
        chosen: &mut Vec<usize>,
        dead_ends: &mut usize,
    ) -> bool {
        let slot = chosen.len();
        if slot == self.registers.len() {
            return true;
        }
        let taken = (0..slot)
            .filter(|&other| self.reads(slot) && self.reads(other))
            .map(|other| chosen[other])
            .collect();
        let mut allowed = self.allowed_next(spelled, chosen) - taken;
        if !(self.registers[slot].class & usable).is_empty() {
            allowed = allowed & usable;
        }
        // Leave the registers that later slots are pinned to for last.
        let pinned = self.registers[slot + 1..]
            .iter()
            .filter(|later| later.class.len() == 1)
            .fold(spelled, |all, later| all | later.class);
        for register in (allowed - pinned).iter().chain((allowed & pinned).iter()) {
            chosen.push(register);
            if *dead_ends < MAX_DEAD_ENDS
                && self.extend_plainly((spelled, usable), chosen, dead_ends)
            {
                return true;
            }
            chosen.pop();
        }
        *dead_ends += 1;
        false
    }
}
