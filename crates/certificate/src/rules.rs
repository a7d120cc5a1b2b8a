//! What the checker needs to know of a specification, worked out when it is first needed.

use crate::InstanceId;
use crate::memo::Memo;
use formula::Int;
use machine::RegisterSet;
use spec::{Abi, ContractId, Instance, Node, NumberKind, Purpose, Role, Spec};
use std::sync::OnceLock;

pub(crate) struct Rules<'a> {
    pub spec: &'a Spec,
    pub abi: &'a Abi,
    /// Whether each register must stay as it is all through a procedure's body.
    pub is_steady: Vec<bool>,
    /// The registers that a callee may change.
    pub lost_in_calls: Vec<usize>,
    instances: Vec<Vec<OnceLock<Box<Known<'a>>>>>,
    relied_on: Vec<OnceLock<Vec<usize>>>,
}

/// An instance whose code is known.
pub(crate) struct Known<'a> {
    pub rule: usize,
    pub purpose: Purpose,
    pub instance: &'a Instance,
    /// What its proof assumes of labels and offsets. Where symbols lie is up to the linker.
    pub given: Vec<&'a Int>,
    /// What a `temp` keeps clear of.
    pub spelled: RegisterSet,
    /// The instructions on each of its paths.
    pub lengths: Vec<u64>,
    /// The nodes of its pattern that are variables, constants, objects or labels.
    pub leaves: Vec<Node>,
    /// The slots that it writes.
    pub written: Vec<usize>,
    /// What else it may change. What a rule for linkage does to the stack pointer is proved.
    pub clobbers: Vec<usize>,
    /// It has one if its path depends on one number alone.
    pub memo: Option<Memo>,
    stand_ins: OnceLock<Option<StandIns>>,
}

/// The registers that stand in for a rule's slots where it is given none: one of its own for each
/// that it reads, and for its result that of the only one. A rule that has no code with these is
/// proved of any content that they may have, and so of values wherever they are.
pub(crate) struct StandIns {
    pub registers: Vec<usize>,
    /// Those that cannot be allocated. They stand for no other, so the value must be there.
    pub real: Vec<usize>,
}

/// Those of `registers` whose content is not wired in.
fn changeable(spec: &Spec, registers: RegisterSet) -> Vec<usize> {
    registers.iter().filter(|&each| spec.machine.registers[each].fixed.is_none()).collect()
}

impl<'a> Rules<'a> {
    pub fn new(spec: &'a Spec, abi: &'a Abi) -> Self {
        let (all, stack) = (0..spec.machine.registers.len(), RegisterSet::only(abi.stack));
        let named = spec.variables.values().map(|&id| spec[id].named_registers(&spec.machine));
        let steady = named.fold(stack, |all, each| all | each);
        let cells = |rule: &spec::Rule| rule.instances.iter().map(|_| OnceLock::new()).collect();
        Rules {
            spec,
            abi,
            is_steady: all.clone().map(|register| steady.contains(register)).collect(),
            lost_in_calls: changeable(spec, RegisterSet::from_iter(all) - abi.preserved - stack),
            instances: spec.rules.iter().map(cells).collect(),
            relied_on: spec.contracts.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The instance, if the specification has it and knows its code.
    #[inline]
    pub fn get(&self, id: InstanceId) -> Option<&Known<'a>> {
        let (rule, index) = (id.rule as usize, id.instance as usize);
        let cell = self.instances.get(rule)?.get(index)?;
        let learn = || Box::new(Known::new(self.spec, rule, index));
        self.spec.rules[rule].is_judged().then(|| &**cell.get_or_init(learn))
    }

    /// The flags and reserved registers that a contract speaks of, besides its fields.
    #[inline]
    pub fn relied_on(&self, contract: ContractId) -> &[usize] {
        let named = || self.spec[contract].named_registers(&self.spec.machine).iter().collect();
        self.relied_on[contract.0].get_or_init(named)
    }

    /// The bytes that one register takes in a frame.
    pub fn word(&self) -> u64 {
        u64::from(self.spec.machine.register_width / 8)
    }

    /// The registers that a procedure must leave as it found them.
    pub fn kept(&self) -> RegisterSet {
        self.abi.preserved | self.abi.link.into_iter().collect()
    }
}

impl<'a> Known<'a> {
    fn new(spec: &'a Spec, rule: usize, index: usize) -> Self {
        let (instance, purpose) = (&spec.rules[rule].instances[index], spec.rules[rule].purpose);
        let is_symbol = |slot: usize| instance.numbers[slot].kind == NumberKind::Symbol;
        let is_known = |given: &&Int| !given.numbers().into_iter().any(is_symbol);
        let with = |role| {
            (0..instance.registers.len()).filter(move |&it| instance.registers[it].role == role)
        };
        let spelled = with(Role::Temp).next().map(|_| instance.spelled_registers(spec));
        let length = |line: &spec::Line| spec.machine.count_instructions(&line.outline()) as u64;
        let minds_registers = instance.paths.iter().any(spec::Path::depends_on_registers);
        let is_leaf = |node: &&Node| matches!(node, Node::Leaf(..) | Node::Variable(_));
        let stack = spec.frame.filter(|_| purpose == Purpose::Linkage).into_iter().collect();
        Known {
            rule,
            purpose,
            instance,
            given: instance.given.iter().filter(is_known).collect(),
            spelled: spelled.unwrap_or_default(),
            lengths: instance.paths.iter().map(|it| it.lines.iter().map(length).sum()).collect(),
            leaves: instance.nodes.iter().filter(is_leaf).cloned().collect(),
            written: with(Role::Output).chain(with(Role::Temp)).collect(),
            clobbers: changeable(spec, instance.clobbers - stack),
            memo: (instance.numbers.len() == 1 && !minds_registers).then(Memo::new),
            stand_ins: OnceLock::new(),
        }
    }

    #[inline]
    pub fn stand_ins(&self, spec: &Spec) -> Option<&StandIns> {
        self.stand_ins.get_or_init(|| self.choose_stand_ins(spec)).as_ref()
    }

    fn choose_stand_ins(&self, spec: &Spec) -> Option<StandIns> {
        let instance = Some(self.instance).filter(|_| self.purpose == Purpose::Covers)?;
        let mut registers = instance.plain_assignment_in(spec, spec.allocatable)?;
        let (read, others): (Vec<_>, Vec<_>) =
            (0..registers.len()).partition(|&it| instance.reads(it));
        for slot in others {
            match (instance.registers[slot].role, &read[..]) {
                (Role::Named, _) => {}
                (Role::Output, &[only]) => registers[slot] = registers[only],
                _ => return None,
            }
        }
        let real =
            read.iter().map(|&slot| registers[slot]).filter(|&it| !spec.allocatable.contains(it));
        let real = real.collect();
        instance.allows(self.spelled, &registers).then_some(StandIns { registers, real })
    }
}
