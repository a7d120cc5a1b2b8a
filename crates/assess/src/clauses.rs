//! Changes to all but a rule's lines: its conditions, nonterminals, clobbers and constraints.

use crate::Kind;
use crate::numbers::{conjuncts, moved_bounds, shown};
use formula::Int;
use ir::Op;
use itertools::Itertools;
use machine::RegisterSet;
use spec::{ContractId, Instance, Meaning, Node, Path, Purpose, Rule, Spec};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Edit {
    /// In a `when`, the second comparison for the first.
    Bound(Int, Int),
    /// The same, in an `if` of the code.
    Turn(Int, Int),
    DropCondition(Int),
    /// The operand with this index is of this nonterminal, which promises less.
    Weaken(usize, usize),
    /// The result is of this nonterminal, which promises more.
    Strengthen(usize),
    /// A conversion leaves its operand as it is.
    DropConversion,
    DropClobbers(RegisterSet),
    /// The registers with these names need not be one.
    DropTie(String, String),
    /// The registers with these names may be one.
    DropApart(String, String),
}

/// Pairs of contracts of which the first is the second and an extension: a rule without code takes
/// the one for the other.
pub(crate) struct Extensions(Vec<(ContractId, ContractId)>);

impl Extensions {
    pub fn of(spec: &Spec) -> Extensions {
        let pair = |(_, instance): (usize, &Instance)| {
            let (from, to) = register_to_register(spec, instance)?;
            let is_free = instance.paths.iter().all(|path| path.lines.is_empty());
            let is_alike = spec[from].registers[0].class == spec[to].registers[0].class;
            (instance.is_chain() && is_free && is_alike && from != to).then_some((from, to))
        };
        Extensions(spec.covering_instances().filter_map(pair).unique().collect())
    }

    fn weaker(&self, than: ContractId) -> impl Iterator<Item = ContractId> {
        self.0.iter().filter(move |pair| pair.0 == than).map(|pair| pair.1)
    }

    fn stronger(&self, than: ContractId) -> impl Iterator<Item = ContractId> {
        self.0.iter().filter(move |pair| pair.1 == than).map(|pair| pair.0)
    }
}

/// The contracts of the only operand and of the result, if each is a register and no more.
fn register_to_register(spec: &Spec, instance: &Instance) -> Option<(ContractId, ContractId)> {
    let is_register = |id: ContractId| {
        let contract = &spec[id];
        (contract.registers.len(), contract.numbers.len()) == (1, 0)
            && matches!(contract.meaning, Meaning::Holds(_))
            && contract.named_registers(&spec.machine).is_empty()
    };
    let ([operand], Some(result)) = (&instance.operands[..], &instance.result) else { return None };
    Some((operand.contract, result.contract)).filter(|it| is_register(it.0) && is_register(it.1))
}

/// Whether its code does no more than change how a value is held, or its type.
fn is_conversion(spec: &Spec, instance: &Instance) -> bool {
    matches!(
        instance.nodes[..],
        [Node::Operand(_)] | [Node::Operand(_), Node::Operator(Op::Convert, ..)]
    ) && register_to_register(spec, instance).is_some()
        && instance.paths.iter().any(|path| !path.lines.is_empty())
}

pub(crate) fn edits(spec: &Spec, known: &Extensions, rule: &Rule, own: &Instance) -> Vec<Edit> {
    let mut edits = Vec::new();
    // Other conditions would make an inferred contract another, and so change other rules.
    if !own.result.as_ref().is_some_and(|result| spec[result.contract].inferred) {
        for holds in own.conditions.iter().map(|condition| &condition.holds) {
            edits
                .extend(moved_bounds(holds, 1).into_iter().map(|(old, new)| Edit::Bound(old, new)));
            let parts = conjuncts(holds).into_iter().filter(|part| **part != Int::TRUE);
            edits.extend(parts.cloned().map(Edit::DropCondition));
        }
    }
    let turns = own.paths.iter().flat_map(|path| moved_bounds(&path.taken, 0));
    edits.extend(turns.map(|(old, new)| Edit::Turn(old, new)));
    if rule.purpose == Purpose::Covers {
        for (index, operand) in own.operands.iter().enumerate() {
            let weaker = known.weaker(operand.contract);
            edits.extend(weaker.map(|id| Edit::Weaken(index, spec[id].nonterminal)));
        }
        let stronger = own.result.iter().flat_map(|result| known.stronger(result.contract));
        edits.extend(stronger.map(|id| Edit::Strengthen(spec[id].nonterminal)));
        edits.extend(is_conversion(spec, own).then_some(Edit::DropConversion));
    }
    let of_abi = spec.abi.iter().flat_map(|abi| abi.link.into_iter().chain([abi.stack]));
    let declared = own.clobbers - of_abi.filter(|_| rule.purpose == Purpose::Linkage).collect();
    let flags: RegisterSet = declared.iter().filter(|&it| is_flag(spec, it)).collect();
    let sets = (declared - flags).iter().map(RegisterSet::only).chain([flags]);
    edits.extend(sets.filter(|set| !set.is_empty()).map(Edit::DropClobbers));
    let name = |slot: usize| own.registers[slot].name.clone();
    edits.extend(own.tied.iter().map(|&(a, b)| Edit::DropTie(name(a), name(b))));
    edits.extend(own.apart.iter().map(|&(a, b)| Edit::DropApart(name(a), name(b))));
    edits
}

fn is_flag(spec: &Spec, register: usize) -> bool {
    spec.machine.registers[register].width == 1
}

impl Edit {
    pub fn kind(&self) -> Kind {
        match self {
            Edit::Bound(..) | Edit::Turn(..) => Kind::Bound,
            Edit::DropCondition(_) => Kind::Condition,
            Edit::Weaken(..) | Edit::Strengthen(_) | Edit::DropConversion => Kind::Extension,
            Edit::DropClobbers(_) => Kind::Clobber,
            Edit::DropTie(..) | Edit::DropApart(..) => Kind::Constraint,
        }
    }

    /// What it does to `instance`.
    pub fn describe(&self, instance: &Instance, spec: &Spec) -> String {
        let (shown, name) = (|int| shown(int, instance), |it: &usize| &spec.nonterminals[*it].name);
        match self {
            Edit::Bound(old, new) => format!("`{}` for `{}` in a `when`", shown(new), shown(old)),
            Edit::Turn(old, new) => format!("`{}` for `{}` in an `if`", shown(new), shown(old)),
            Edit::DropCondition(Int::Literal(_)) => "without a `when` that is false".into(),
            Edit::DropCondition(int) => format!("without the condition `{}`", shown(int)),
            Edit::Weaken(index, weaker) => {
                let operand = &instance.operands[*index].name;
                format!("`{operand}` is a `{}`, which is not extended as far", name(weaker))
            }
            Edit::Strengthen(stronger) => {
                format!("the result is a `{}`, with no code to extend it", name(stronger))
            }
            Edit::DropConversion => "the operand is the result, with no code to extend it".into(),
            Edit::DropClobbers(set) => {
                let mut names = set.iter().map(|it| &spec.machine.registers[it].name);
                format!("without `clobbers {}`", names.join(" "))
            }
            Edit::DropTie(a, b) => format!("without `tie {a} {b}`"),
            Edit::DropApart(a, b) => format!("without `apart {a} {b}`"),
        }
    }

    /// `own` so edited. The edit is one of its [`edits`].
    pub fn apply(&self, own: &Instance, spec: &Spec, known: &Extensions) -> Instance {
        let mut edited = own.clone();
        let replace = |int: &mut Int, old: &Int, new: &Int| {
            *int = int.replace(&|part| (part == old).then(|| new.clone()));
        };
        let is_named = |&(a, b): &(usize, usize), names: (&String, &String)| {
            (&own.registers[a].name, &own.registers[b].name) == names
        };
        let conditions = edited.conditions.iter_mut().map(|condition| &mut condition.holds);
        match self {
            Edit::Bound(old, new) => conditions.for_each(|holds| replace(holds, old, new)),
            Edit::Turn(old, new) => {
                edited.paths.iter_mut().for_each(|path| replace(&mut path.taken, old, new))
            }
            Edit::DropCondition(dropped) => conditions.for_each(|holds| {
                let others = conjuncts(holds).into_iter().filter(|part| *part != dropped);
                *holds = others.cloned().fold(Int::TRUE, Int::and);
            }),
            Edit::Weaken(index, weaker) => {
                let id = &mut edited.operands[*index].contract;
                *id = known.weaker(*id).find(|&it| spec[it].nonterminal == *weaker).unwrap_or(*id);
            }
            Edit::Strengthen(stronger) => edited.result.iter_mut().for_each(|result| {
                let mut all = known.stronger(result.contract);
                let found = all.find(|&it| spec[it].nonterminal == *stronger);
                result.contract = found.unwrap_or(result.contract);
            }),
            Edit::DropConversion => {
                edited.paths = vec![Path { taken: Int::TRUE, turns: vec![], lines: vec![] }];
                let slots = own.uses().map(|each| each.registers[0]).collect_tuple();
                edited.tied.extend(slots.filter(|(operand, result)| operand != result));
                edited.apart.clear();
            }
            Edit::DropClobbers(set) => edited.clobbers = own.clobbers - *set,
            Edit::DropTie(a, b) => edited.tied.retain(|pair| !is_named(pair, (a, b))),
            Edit::DropApart(a, b) => edited.apart.retain(|pair| !is_named(pair, (a, b))),
        }
        edited
    }
}
