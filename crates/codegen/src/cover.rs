//! Rules, as they are applied to a tree.

use crate::constraints::Constraints;
use bits::I256;
use certificate::InstanceId;
use smallvec::SmallVec;
use spec::{Instance, NumberKind, Purpose, Role, Rule, Spec};
use std::sync::OnceLock;

/// An instance of a rule, ready to be applied many times under one [`Convention`](crate::Convention).
pub struct Template<'a> {
    /// The specification that it is from.
    pub spec: &'a Spec,
    /// The rule.
    pub rule: &'a Rule,
    /// The instance.
    pub instance: &'a Instance,
    /// What a certificate calls it, if it is known to be one of the specification's own.
    pub(crate) id: Option<InstanceId>,
    /// Worked out when it is first applied, since a program uses few of a back end's instances.
    pub(crate) constraints: OnceLock<Option<Constraints>>,
}

impl<'a> Template<'a> {
    /// `instance`, which is of `rule` in `spec`.
    pub fn new(spec: &'a Spec, rule: &'a Rule, instance: &'a Instance) -> Self {
        Template { spec, rule, instance, id: None, constraints: OnceLock::new() }
    }

    /// One for each instance whose code is known and that is `wanted`, in the order of the rules.
    pub(crate) fn all(spec: &'a Spec, wanted: impl Fn(Purpose, &Instance) -> bool) -> Vec<Self> {
        let mut all = Vec::new();
        for (rule, index) in spec.rules.iter().zip(0..).filter(|(rule, _)| rule.is_judged()) {
            let instances = rule.instances.iter().zip(0..);
            for (instance, place) in instances.filter(|(each, _)| wanted(rule.purpose, each)) {
                let id = Some(InstanceId { rule: index, instance: place });
                all.push(Template { id, ..Template::new(spec, rule, instance) });
            }
        }
        all
    }

    /// Its constraints, once it has been applied.
    pub(crate) fn applied_constraints(&self) -> Option<&Constraints> {
        self.constraints.get()?.as_ref()
    }

    /// For each slot, the register that the rule itself names for it, if any.
    pub(crate) fn named_registers(&self) -> impl Iterator<Item = Option<usize>> {
        let slots = self.instance.registers.iter();
        slots.map(|slot| slot.class.first().filter(|_| slot.role == Role::Named))
    }

    /// The slots of the labels in its pattern, from left to right.
    pub fn labels(&self) -> impl Iterator<Item = usize> + use<'a> {
        let Instance { numbers, following, .. } = self.instance;
        (0..numbers.len())
            .filter(|&slot| numbers[slot].kind == NumberKind::Label && *following != Some(slot))
    }

    /// `numbers`, with addresses as if each block were one instruction and the rule ended `block`.
    pub(crate) fn in_order(&self, numbers: &Numbers, targets: &[usize], block: usize) -> Numbers {
        let mut numbers = numbers.clone();
        let following = self.instance.following.map(|slot| (slot, block + 1));
        for (slot, block) in self.labels().zip(targets.iter().copied()).chain(following) {
            numbers[slot] = (block as u64 * u64::from(self.spec.machine.instruction_bytes)).into();
        }
        numbers
    }

    /// Whether its own conditions hold of `numbers`.
    pub(crate) fn applies(&self, numbers: &[I256]) -> bool {
        self.instance.conditions.iter().all(|condition| condition.holds.holds(numbers))
    }

    /// Its cost, if that is a number from 0 up.
    pub(crate) fn cost(&self, numbers: &[I256]) -> Option<u64> {
        let cost = self.instance.cost.value(numbers, &[]).ok().filter(|&cost| cost >= 0)?;
        Some(u64::try_from(cost).unwrap_or(u64::MAX))
    }
}

/// The numbers in a rule's slots.
pub type Numbers = SmallVec<[I256; 3]>;

/// A rule applied to a tree, with the covers of its operands.
#[derive(Clone)]
pub struct Cover<'a> {
    /// The rule.
    pub template: &'a Template<'a>,
    /// The number in each slot. A symbol's is its index, and a label's is an address that is safe
    /// to assume wherever the label comes to lie.
    pub numbers: Numbers,
    /// Which variable each of the pattern's is.
    pub variables: SmallVec<[usize; 2]>,
    /// The block that each of the pattern's labels starts.
    pub targets: SmallVec<[usize; 2]>,
    /// The cover of each operand, unless its registers are simply given.
    pub operands: Vec<Option<Cover<'a>>>,
}
