//! A test as a procedure, and what that must do.
//!
//! The procedure takes its variables and given operands as arguments, whole registers with their
//! junk. It runs the test's rules, passes the outcome to the driver by a call, and returns what that
//! call returns. Spare arguments stay live throughout, and are passed along.

use super::bench::{ARGUMENTS, Job, WINDOW, symbol};
use crate::operand::make_hold;
use crate::plan::{Plan, Source, Test};
use crate::production::{Production, Productions};
use crate::values::Values;
use codegen::{Body, Convention, Cover, Frame, Names, Register, Template};
use ir::{Flow, Op};
use itertools::Itertools;
use machine::RegisterSet;
use replay::{Expected, Held};
use spec::{ContractId, Node, NumberKind, Role, Spec};

/// The number by which a body calls the driver. No symbol of a test's lies there.
const OBSERVE: usize = 0;

/// What wraps tests.
pub(super) struct Wrapper<'a> {
    pub productions: &'a Productions<'a>,
    /// One for each production.
    pub templates: &'a [Template<'a>],
    pub convention: &'a Convention<'a>,
    /// For tests that do not look at the frame.
    pub small: Frame,
    /// For those that do. It spans the memory that tests may touch.
    pub large: Frame,
}

/// What a procedure must observe, in order: its way out, its outcome, its spare arguments.
pub(super) struct Wanted<'a> {
    /// Which ways out are right, if it is a branch.
    ways: Option<Vec<u64>>,
    /// The contract that the outcome meets, and the fields of it that are observed.
    outcome: Option<(Held<'a>, Vec<usize>)>,
    value: u64,
    spare: Vec<u64>,
    window: Vec<u64>,
}

/// What a test's tree needs from outside.
#[derive(Default)]
struct Inputs {
    variables: Vec<(usize, ContractId)>,
    /// Each given register: the machine's own, or else its content.
    given: Vec<Result<usize, u64>>,
    symbols: Vec<u64>,
    /// The registers that it relies on and that no allocator chooses.
    relies_on: RegisterSet,
}

impl<'a> Wrapper<'a> {
    fn spec(&self) -> &'a Spec {
        self.productions.spec
    }

    /// The cover of `plan`, unless it is given.
    fn cover(&self, plan: &Plan, inputs: &mut Inputs) -> Option<Cover<'a>> {
        let spec = self.spec();
        let slots = match &plan.source {
            Source::Rule(index) => &self.productions.all[*index].instance.numbers,
            Source::Given(given) => &spec[given.contract].numbers,
        };
        let symbols =
            slots.iter().zip(&plan.numbers).filter(|(slot, _)| slot.kind == NumberKind::Symbol);
        inputs.symbols.extend(symbols.map(|(_, address)| address.as_u64()));
        let index = match &plan.source {
            Source::Rule(index) => *index,
            Source::Given(given) => {
                inputs.relies_on =
                    inputs.relies_on | spec[given.contract].named_registers(&spec.machine);
                for &(register, content) in &given.fields {
                    let is_own = !spec.allocatable.contains(register);
                    inputs.given.push(if is_own { Ok(register) } else { Err(content as u64) });
                    inputs.relies_on =
                        inputs.relies_on | is_own.then_some(register).into_iter().collect();
                }
                return None;
            }
        };
        let instance = &self.productions.all[index].instance;
        let in_frame =
            |node: &Node| matches!(node, Node::Leaf(Op::FrameAddr | Op::ParameterAddr, ..));
        let frame = spec.frame.filter(|_| instance.nodes.iter().any(in_frame));
        let named = instance.registers.iter().filter(|slot| slot.role == Role::Named);
        inputs.relies_on = named
            .fold(inputs.relies_on | frame.into_iter().collect(), |all, slot| all | slot.class);
        for (&variable, each) in plan.variables.iter().zip(&instance.variables) {
            inputs.variables.extend(each.read.then_some((variable, each.home.contract)));
            inputs.relies_on =
                inputs.relies_on | spec[each.home.contract].named_registers(&spec.machine);
        }
        Some(Cover {
            template: &self.templates[index],
            numbers: plan.numbers[..].into(),
            variables: plan.variables.clone(),
            targets: Default::default(),
            operands: plan.operands.iter().map(|operand| self.cover(operand, inputs)).collect(),
        })
    }

    /// Whether the procedure's frame must be the large one; nothing, if the test relies on a register
    /// that a procedure cannot set up.
    fn needs_frame(&self, relies_on: RegisterSet) -> Option<bool> {
        let (spec, stack) = (self.spec(), self.convention.abi.stack);
        let is_frame = |register| spec.frame == Some(register) && register == stack;
        let is_known = |register: usize| {
            is_frame(register) || spec.machine.registers[register].fixed.is_some()
        };
        relies_on.iter().all(is_known).then(|| relies_on.iter().any(is_frame))
    }

    /// The content of a variable's register, with junk where its contract allows.
    fn content(
        &self,
        test: &Test,
        (variable, contract): (usize, ContractId),
        values: &mut Values,
    ) -> Option<u64> {
        let (spec, mut state) = (self.spec(), test.setting.state.clone());
        let register = (spec[contract].registers[0].class & spec.allocatable).first()?;
        let held = Held {
            spec,
            contract: &spec[contract],
            registers: [register][..].into(),
            numbers: Default::default(),
        };
        make_hold(&held, &mut state, test.setting.variables[variable].1, values)
            .then(|| state.registers[register] as u64)
    }

    /// The job for `test`, whose labels start with `labels`; unless it cannot be run for real.
    pub fn wrap(&self, test: &Test, labels: &str) -> Option<(Job, Wanted<'a>)> {
        let (spec, mut inputs) = (self.spec(), Inputs::default());
        let (mut cover, Source::Rule(root)) =
            (self.cover(&test.root, &mut inputs)?, &test.root.source)
        else {
            return None;
        };
        let production = &self.productions.all[*root];
        let step = production.step(spec, &test.root.numbers, &production.plain);
        let whole = self.productions.interpret(step, test)?;
        let exits = exits(production, &cover, &whole)?;
        let held = |target: &spec::Use| {
            let Held { registers, numbers, .. } = step.held(target)?;
            Ok::<_, formula::Undefined>(Held {
                spec,
                contract: &spec[target.contract],
                registers,
                numbers,
            })
        };
        let held = step.target().map(held).transpose().ok()?;
        let named = held.iter().map(|held| held.contract.named_registers(&spec.machine));
        let is_large = self.needs_frame(named.fold(inputs.relies_on, |all, set| all | set))?;

        // The arguments: variables, given registers, a number for each way out, and spare ones.
        let values = &mut Values::new(!test.seed);
        let variables =
            inputs.variables.iter().copied().unique_by(|(variable, _)| *variable).collect_vec();
        let mut arguments = variables
            .iter()
            .map(|&each| self.content(test, each, values))
            .collect::<Option<Vec<_>>>()?;
        arguments.extend(inputs.given.iter().filter_map(|given| given.err()));
        let first_way = arguments.len();
        arguments.extend(0..exits.len() as u64);
        let room = ARGUMENTS.checked_sub(
            arguments.len().max(1 + held.as_ref().map_or(0, |held| held.registers.len())),
        )?;
        let spare = if values.rng.u32(..8) == 0 { room } else { room.min(values.rng.usize(..2)) };
        let spare =
            (0..spare).map(|_| ir::Type::Ptr.wrap(spec.layout(), values.rng.u64(..))).collect_vec();
        // The spare ones come first, so that the others sometimes arrive on the stack.
        let arguments = [spare.clone(), arguments].concat();

        let mut body = Body::new(
            self.convention,
            if is_large { &self.large } else { &self.small },
            1 + exits.len(),
        );
        body.keeps_addresses = true;
        let arrived = body.arguments(arguments.len());
        let (kept, own) = arrived.split_at(spare.len());
        variables
            .iter()
            .zip(own)
            .for_each(|(&(variable, _), &register)| body.set(variable, register));
        let mut contents = own[variables.len()..].iter().copied();
        let mut given = inputs
            .given
            .iter()
            .filter_map(|given| given.map(Register::Fixed).ok().or_else(|| contents.next()));
        cover.targets = exits.iter().map(|&(_, block)| block).collect();
        let mut fields = body.apply(&cover, &mut given).ok()?;
        fields.extend(
            production.instance.assigned().map(|assigned| body.get(test.root.variables[assigned])),
        );
        let observed = (0..fields.len())
            .filter(|&field| matches!(fields[field], Register::Virtual(_)))
            .collect_vec();
        let outcome =
            observed.iter().map(|&field| fields[field]).chain(kept.iter().copied()).collect_vec();
        let ends =
            exits.iter().zip(&own[first_way..]).map(|(&(_, block), &way)| (block, Some(way)));
        for (block, way) in ends.chain(exits.is_empty().then_some((0, None))) {
            body.switch_to(block);
            let result =
                body.call(OBSERVE, &way.into_iter().chain(outcome.iter().copied()).collect_vec());
            body.leave(Some(result));
        }
        let name = |text: &mut String, number: u64| match number as usize {
            OBSERVE => text.push_str("backstop_observe"),
            _ => text.push_str(&symbol(number)),
        };
        let mut job = Job {
            code: body.finish(&Names { labels, symbol: &name }).ok()?,
            symbols: inputs.symbols,
            observed: outcome.len() + usize::from(!exits.is_empty()),
            ..Job::default()
        };
        job.arguments[..arguments.len()].copy_from_slice(&arguments);
        let is_taken = |&way: &usize| whole.flow == Flow::Jump(exits[way].0);
        let ways = (!exits.is_empty())
            .then(|| (0..exits.len()).filter(is_taken).map(|way| way as u64).collect());
        let window = self.set_memory(&mut job, test, &whole);
        Some((
            job,
            Wanted {
                ways,
                outcome: held.map(|held| (held, observed)),
                value: whole.value,
                spare,
                window,
            },
        ))
    }

    /// Gives the job the memory that the test starts with, and gives what a store must leave.
    fn set_memory(&self, job: &mut Job, test: &Test, whole: &Expected) -> Vec<u64> {
        let mut memory = test.setting.state.memory.clone();
        let store = whole.accesses.iter().find(|access| access.writes);
        job.window = store.map(|store| store.address - 8);
        let window = job.window.into_iter().flat_map(|start| start..start + WINDOW);
        let is_used = |address: &u64| {
            test.setting.reach.as_ref().is_some_and(|reach| reach.holds(*address, 1))
        };
        let set = memory.bytes.keys().copied().filter(is_used).chain(window.clone());
        job.memory = set.map(|address| (address, memory.byte(address))).collect();
        store.inspect(|store| {
            memory.write(self.spec().layout(), store.address, store.bytes, whole.value.into())
        });
        window.map(|address| memory.byte(address).into()).collect()
    }
}

/// For each way out of a branch, its address in the test and its block; the one that the code may
/// fall through to is the first block. Nothing, if it leaves by other than its own labels.
fn exits(production: &Production, cover: &Cover, whole: &Expected) -> Option<Vec<(u64, usize)>> {
    let instance = &production.instance;
    let is_leaf =
        |&slot: &usize| instance.nodes.contains(&Node::Leaf(Op::Label, ir::Type::Ptr, slot));
    let slots = cover.template.labels().chain(instance.following.filter(is_leaf)).collect_vec();
    let is_branch = whole.flow != Flow::Next;
    if is_branch == slots.is_empty() || !slots.iter().all(is_leaf) {
        return None;
    }
    let addresses = slots.iter().map(|&slot| cover.numbers[slot].as_u64()).collect_vec();
    let following = instance.following.map(|slot| cover.numbers[slot].as_u64());
    let next = addresses.iter().position(|&address| Some(address) == following).unwrap_or(0);
    let block = |way: usize| 1 + (way + addresses.len() - next) % addresses.len();
    Some(addresses.iter().enumerate().map(|(way, &address)| (address, block(way))).collect())
}

impl Wanted<'_> {
    /// What is wrong with the `words` that the driver printed for `test`, if anything is.
    pub fn judge(&self, test: &Test, mut words: &[u64]) -> Option<String> {
        let mut take = |count: usize| words.split_off(..count).unwrap_or_default();
        if let Some(ways) = &self.ways
            && !take(1).iter().any(|way| ways.contains(way))
        {
            return Some("it goes the wrong way".into());
        }
        if let Some((held, fields)) = &self.outcome {
            let (contents, mut state) = (take(fields.len()), test.setting.state.clone());
            for (&field, &content) in fields.iter().zip(contents) {
                state.registers[held.registers[field]] = content.into();
            }
            if !held.stands_for(&state, self.value) {
                let contents = contents.iter().map(|content| format!("{content:#x}")).join(" and ");
                return Some(format!("it leaves {contents}, and the value is {:#x}", self.value));
            }
        }
        if take(self.spare.len()) != self.spare {
            return Some("it changes a value that is live across it".into());
        }
        let bytes = |bytes: &[u64]| bytes.iter().map(|byte| format!("{byte:02x}")).join(" ");
        let (found, wanted) = (take(self.window.len()), &self.window);
        (found != wanted)
            .then(|| format!("it leaves the bytes {}, not {}", bytes(found), bytes(wanted)))
    }
}
