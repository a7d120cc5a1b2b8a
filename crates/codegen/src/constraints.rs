//! What a rule allows of its registers, in the terms that the allocator knows.
//!
//! These may forbid more than the rule does. Each assignment is checked against the rule itself
//! before its code is written.

use formula::Int;
use machine::RegisterSet;
use spec::{Instance, Role, Spec};

/// What one slot asks of the allocator.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Need {
    /// The register that it must be, if not any will do.
    pub fixed: Option<usize>,
    pub reads: bool,
    /// Whether what it reads must stay clear of the result.
    pub outlasts: bool,
    pub writes: bool,
    /// Whether it is written while the operands are still needed.
    pub is_scratch: bool,
    /// The slot that is read from the register that this one writes.
    pub reuses: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Constraints {
    pub needs: Vec<Need>,
    /// Slots that are read from different registers, even when they hold one value.
    pub distinct: Vec<(usize, usize)>,
    /// What it may change besides the slots that it writes, or keeps its scratch registers out of.
    pub clobbers: RegisterSet,
    pub spelled: RegisterSet,
    /// A slot written and a slot read such that, if they are one register, there is no code.
    pub alias: Option<(usize, usize)>,
    /// Whether it has no code and writes nothing.
    pub is_silent: bool,
    /// The most statements of assembly that it emits.
    pub longest: u64,
}

impl Constraints {
    /// The constraints for an allocator that has the `usable` registers, if it can meet them.
    pub fn new(spec: &Spec, instance: &Instance, usable: RegisterSet) -> Option<Constraints> {
        let plain = instance.plain_assignment_in(spec, usable)?;
        let (slots, groups) = (0..instance.registers.len(), &groups(instance));
        let tied = |slot: usize| slots.clone().filter(move |&other| groups[other] == groups[slot]);
        let is_free = |slot: usize| (usable - instance.registers[slot].class).is_empty();
        let spelled = instance.spelled_registers(spec);
        // Beside a result that reuses a register, the allocator holds the other operands to the end,
        // which one that is pinned to a clobbered register cannot last to.
        let has_temp = instance.registers.iter().any(|slot| slot.role == Role::Temp);
        let doomed = instance.clobbers | if has_temp { spelled } else { RegisterSet::default() };
        let is_doomed =
            |slot: usize| instance.reads(slot) && !is_free(slot) && doomed.contains(plain[slot]);
        let can_reuse = !slots.clone().any(is_doomed);
        let longest = longest(spec, instance);
        let passed_on =
            |slot| instance.result.iter().any(|result| result.registers.contains(&slot));
        let need = |slot: usize| {
            let own = &instance.registers[slot];
            // What is passed on is the register's content after the code, which may have changed.
            let may_change = longest > 0 && !(own.class & instance.clobbers & usable).is_empty();
            let writes = match own.role {
                Role::Output | Role::Temp => true,
                Role::Input => may_change && passed_on(slot),
                Role::Named => false,
            };
            let is_reused = tied(slot).count() > 1 || writes && instance.reads(slot);
            let is_any = tied(slot).all(is_free) && (can_reuse || !is_reused);
            Need {
                fixed: Some(plain[slot]).filter(|_| !is_any),
                reads: instance.reads(slot),
                outlasts: false,
                writes,
                is_scratch: own.role == Role::Temp,
                reuses: tied(slot).find(|&other| writes && instance.reads(other)),
            }
        };
        let mut needs: Vec<_> = slots.clone().map(need).collect();
        let lies_outside = |need: &Need| need.fixed.is_some_and(|fixed| !usable.contains(fixed));
        if needs.iter().any(|need| need.writes && lies_outside(need)) {
            return None;
        }

        let has_scratch = needs.iter().any(|need| need.is_scratch && need.fixed.is_none());
        let avoided = if has_scratch { spelled & usable } else { RegisterSet::default() };
        let written = needs.iter().filter(|need| need.writes).filter_map(|need| need.fixed);
        let clobbers = (instance.clobbers | avoided) - written.collect();
        let mut distinct = Vec::new();
        for (one, other) in instance.apart.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            let read = |slot| tied(slot).find(|&each| instance.reads(each));
            let Some(other) = read(other) else { continue };
            distinct.extend(read(one).filter(|&one| one < other).map(|one| (one, other)));
            // The allocator keeps a result out of a clobbered register unasked.
            let is_clobbered = needs[other].fixed.is_some_and(|fixed| clobbers.contains(fixed));
            needs[other].outlasts |= tied(one).any(|each| needs[each].writes) && !is_clobbered;
        }
        Some(Constraints {
            alias: alias(instance, &needs),
            is_silent: longest == 0 && needs.iter().all(|need| !need.writes),
            needs,
            distinct,
            clobbers,
            spelled,
            longest,
        })
    }
}

/// For each slot, the first that it is tied to, directly or not.
fn groups(instance: &Instance) -> Vec<usize> {
    let mut groups: Vec<_> = (0..instance.registers.len()).collect();
    for &(a, b) in &instance.tied {
        let (kept, merged) = (groups[a].min(groups[b]), groups[a].max(groups[b]));
        groups.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
    }
    groups
}

pub(crate) fn longest(spec: &Spec, instance: &Instance) -> u64 {
    // A line that holds only a label is code too.
    let count = |line: &spec::Line| spec.machine.count_instructions(&line.outline()).max(1) as u64;
    instance.paths.iter().map(|path| path.lines.iter().map(count).sum()).max().unwrap_or(0)
}

fn alias(instance: &Instance, needs: &[Need]) -> Option<(usize, usize)> {
    let (written, read) = match needs {
        [one, _] if one.writes => (0, 1),
        [_, _] => (1, 0),
        _ => return None,
    };
    let is_copy = needs[written].writes && !needs[written].reads && !needs[written].is_scratch;
    let is_free = needs.iter().all(|need| need.fixed.is_none()) && instance.apart.is_empty();
    let is_empty_if_same = |path: &spec::Path| {
        let same = |int: &Int| matches!(int, Int::SameRegister(..)).then_some(Int::TRUE);
        path.lines.is_empty() || path.taken.replace(&same).known() == Some(bits::I256::ZERO)
    };
    (is_copy && !needs[read].writes && is_free && instance.paths.iter().all(is_empty_if_same))
        .then_some((written, read))
}
