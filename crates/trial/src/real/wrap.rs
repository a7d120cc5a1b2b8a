//! A test as a procedure, and what that must do.
//!
//! The procedure takes its variables and given operands as arguments, whole registers with their
//! junk. It runs the test's rules, passes the outcome to the driver by a call, and returns what that
//! call returns. Some arguments stay live throughout, and are passed along too.

use super::bench::{ARGUMENTS, Job, WINDOW, symbol};
use super::wanted::{Outcome, Wanted};
use crate::operand::{make_hold, variable_held};
use crate::plan::{Plan, Source, Test};
use crate::production::{Production, Productions};
use crate::values::Values;
use codegen::{Body, Convention, Cover, Frame, Names, Problem, Register, Template};
use ir::{Flow, Op};
use itertools::Itertools;
use machine::RegisterSet;
use replay::{Expected, Held, Step};
use smallvec::SmallVec;
use spec::{ContractId, Node, NumberKind, Role, Spec, Use};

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

/// How many copies of its arguments a test of the convention keeps: more than any machine has
/// registers for.
const COPIES: usize = 4;

/// A register field of an operand that is given.
#[derive(Clone, Copy)]
enum GivenField {
    /// This register of the machine, which is never allocated.
    Fixed(usize),
    /// An argument with this content.
    Passed(u64),
}

/// What a test's tree needs from outside.
#[derive(Default)]
struct Inputs {
    variables: Vec<(usize, ContractId)>,
    given: Vec<GivenField>,
    symbols: Vec<u64>,
    /// The registers that it relies on and that no allocator chooses.
    relies_on: RegisterSet,
}

/// A procedure's arguments: spare ones, so that the others sometimes arrive on the stack; then its
/// variables, its given registers, and a number for each way out.
struct Arguments {
    values: Vec<u64>,
    spare: usize,
    /// How many of the first are observed at the end.
    kept: usize,
}

impl<'a> Wrapper<'a> {
    fn spec(&self) -> &'a Spec {
        self.productions.spec
    }

    /// The cover of `plan`, unless it is given.
    fn cover(&self, plan: &Plan, inputs: &mut Inputs) -> Option<Cover<'a>> {
        let spec = self.spec();
        let slots = self.productions.number_slots(plan);
        let symbols =
            slots.iter().zip(&plan.numbers).filter(|(slot, _)| slot.kind == NumberKind::Symbol);
        inputs.symbols.extend(symbols.map(|(_, address)| address.as_u64()));
        let index = match &plan.source {
            Source::Rule(index) => *index,
            Source::Given(given) => {
                inputs.relies_on =
                    inputs.relies_on | spec[given.contract].named_registers(&spec.machine);
                for &(register, content) in &given.fields {
                    if spec.allocatable.contains(register) {
                        inputs.given.push(GivenField::Passed(content as u64));
                    } else {
                        inputs.given.push(GivenField::Fixed(register));
                        inputs.relies_on = inputs.relies_on | RegisterSet::only(register);
                    }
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
        let (held, mut state) = (variable_held(self.spec(), contract)?, test.setting.state.clone());
        make_hold(&held, &mut state, test.setting.variables[variable].1, values)
            .then(|| state.registers[held.registers[0]] as u64)
    }

    /// The job for `test`, whose labels start with `labels`; unless it cannot be run for real.
    pub fn wrap(&self, test: &Test, labels: &str) -> Option<Result<(Job, Wanted<'a>), Problem>> {
        let (spec, mut inputs) = (self.spec(), Inputs::default());
        let mut cover = self.cover(&test.root, &mut inputs)?;
        let Source::Rule(root) = test.root.source else { return None };
        let production = &self.productions.all[root];
        let step = production.step(spec, &test.root.numbers, &production.plain);
        let whole = self.productions.interpret(step, test)?;
        let exits = exits(production, &cover, &whole)?;
        let target = step.target().map(|target| &spec[target.contract]);
        let named = target.map(|contract| contract.named_registers(&spec.machine));
        let is_large = self.needs_frame(inputs.relies_on | named.unwrap_or_default())?;
        let observed = usize::from(!exits.is_empty()) + target.map_or(0, |it| it.registers.len());
        let arguments = self.arguments(test, &mut inputs, (exits.len(), observed))?;

        let frame = if is_large { &self.large } else { &self.small };
        let mut body = Body::new(self.convention, frame, 1 + exits.len());
        body.keeps_addresses = true;
        let arrived = body.arguments(arguments.values.len());
        let mut own = arrived[arguments.spare..].iter().copied();
        for (&(variable, _), register) in inputs.variables.iter().zip(&mut own) {
            body.set(variable, register);
        }
        let given = |given: &GivenField| match *given {
            GivenField::Fixed(register) => Some(Register::Fixed(register)),
            GivenField::Passed(_) => own.next(),
        };
        let given = inputs.given.iter().filter_map(given).collect_vec();
        cover.targets = exits.iter().map(|&(_, block)| block).collect();
        let mut fields = body.apply(&cover, &mut given.into_iter()).ok()?;
        let assigned = production.instance.assigned().map(|index| test.root.variables[index]);
        fields.extend(assigned.map(|variable| body.get(variable)));
        let allocated = fields.iter().filter(|field| matches!(field, Register::Virtual(_)));
        let passed = allocated.chain(&arrived[..arguments.kept]).copied().collect_vec();
        let ends = exits.iter().zip(own).map(|(&(_, block), way)| (block, Some(way)));
        for (block, way) in ends.chain(exits.is_empty().then_some((0, None))) {
            body.switch_to(block);
            observe(&mut body, &way.into_iter().chain(passed.iter().copied()).collect_vec());
        }
        let observed = passed.len() + usize::from(!exits.is_empty());
        let mut job = match job(body, labels, &arguments.values) {
            Ok(job) => Job { symbols: inputs.symbols, observed, ..job },
            Err(problem @ Problem::Allocation(_)) => return Some(Err(problem)),
            // The convention may be borrowed, and then need not have every copy that the rules do.
            Err(_) => return None,
        };

        let outcome = match step.target() {
            Some(target) => Some(self.outcome((step, target), &fields, whole.value, test)?),
            None => None,
        };
        let taken = exits.iter().positions(|&(address, _)| whole.flow == Flow::Jump(address));
        let ways = (!exits.is_empty()).then(|| taken.map(|way| way as u64).collect());
        let (kept, window) =
            (arguments.values[..arguments.kept].into(), self.set_memory(&mut job, test, &whole));
        Some(Ok((job, Wanted { ways, outcome, kept, window })))
    }

    /// The arguments of a procedure with this many ways out, which observes that many values anyway.
    /// Each of the variables among `inputs` is left there once.
    fn arguments(
        &self,
        test: &Test,
        inputs: &mut Inputs,
        (ways, observed): (usize, usize),
    ) -> Option<Arguments> {
        let values = &mut Values::new(!test.seed);
        inputs.variables = inputs.variables.iter().copied().unique_by(|each| each.0).collect();
        let contents = inputs.variables.iter().map(|&each| self.content(test, each, values));
        let mut own: Vec<_> = contents.collect::<Option<_>>()?;
        own.extend(inputs.given.iter().filter_map(|given| match *given {
            GivenField::Fixed(_) => None,
            GivenField::Passed(content) => Some(content),
        }));
        // Operands that are needed afterwards show a rule that destroys one.
        let kept = if values.rng.bool() { own.len() } else { 0 };
        let room = ARGUMENTS.checked_sub((own.len() + ways).max(kept + observed))?;
        let spare = if values.rng.u32(..8) == 0 { room } else { room.min(values.rng.usize(..2)) };
        let junk = (0..spare).map(|_| ir::Type::Ptr.wrap(self.spec().layout(), values.rng.u64(..)));
        Some(Arguments {
            values: junk.chain(own).chain(0..ways as u64).collect(),
            spare,
            kept: spare + kept,
        })
    }

    /// How `target`, whose register fields came to be `fields`, must hold `value`.
    fn outcome(
        &self,
        (step, target): (Step, &Use),
        fields: &[Register],
        value: u64,
        test: &Test,
    ) -> Option<Outcome<'a>> {
        let (spec, contract) = (self.spec(), &self.spec()[target.contract]);
        let mut registers = SmallVec::new();
        for (field, slot) in fields.iter().zip(&contract.registers) {
            let free = (slot.class & spec.allocatable) - registers.iter().copied().collect();
            registers.push(if let Register::Fixed(own) = *field { own } else { free.first()? });
        }
        Some(Outcome {
            held: Held { spec, contract, registers, numbers: step.held(target).ok()?.numbers },
            fields: fields
                .iter()
                .positions(|field| matches!(field, Register::Virtual(_)))
                .collect(),
            value,
            state: test.setting.state.clone(),
        })
    }

    /// Jobs that try the convention alone. Each keeps many copies of its arguments across calls, and
    /// passes one set of them to each.
    pub fn probes(&self) -> Result<Vec<(Job, Wanted<'a>)>, Problem> {
        let values = (1..=ARGUMENTS as u64).map(|place| place * 0x0101_0101).collect_vec();
        let probe = |(number, frame)| {
            let mut body = Body::new(self.convention, frame, 1);
            let arrived = body.arguments(ARGUMENTS);
            let mut copy =
                |all: &Vec<Register>| all.iter().map(|&from| body.copied(from)).collect_vec();
            // The first ones cross no call, and so fill the registers that a call may change.
            let first = (0..COPIES).map(|_| copy(&arrived)).collect_vec();
            let copies = first.iter().map(copy).collect_vec();
            copies[1..].iter().for_each(|others| _ = body.call(OBSERVE, others));
            observe(&mut body, &copies[0]);
            let job = Job { observed: ARGUMENTS, ..job(body, &format!(".L{number}_"), &values)? };
            Ok((job, Wanted { kept: values.clone(), ..Wanted::default() }))
        };
        [&self.small, &self.large].into_iter().enumerate().map(probe).collect()
    }

    /// Gives the job the memory that the test starts with, and gives what a store must leave.
    fn set_memory(&self, job: &mut Job, test: &Test, whole: &Expected) -> Vec<u64> {
        let memory = &test.setting.state.memory;
        let store = whole.accesses.iter().find(|access| access.writes);
        job.window = store.map(|store| store.address - 8);
        let window = job.window.into_iter().flat_map(|start| start..start + WINDOW);
        let is_used = |address: &u64| {
            test.setting.reach.as_ref().is_some_and(|reach| reach.holds(*address, 1))
        };
        let set = memory.bytes.keys().copied().filter(is_used).chain(window.clone());
        job.memory = set.map(|address| (address, memory.byte(address))).collect();
        let after = self.productions.memory_after(test, whole);
        window.map(|address| after.byte(address).into()).collect()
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

/// Ends a block by passing `values` to the driver, and returning what that returns.
fn observe(body: &mut Body, values: &[Register]) {
    let result = body.call(OBSERVE, values);
    body.leave(Some(result));
}

fn job(body: Body, labels: &str, arguments: &[u64]) -> Result<Job, Problem> {
    let name = |text: &mut String, number: u64| match number as usize {
        OBSERVE => text.push_str("backstop_observe"),
        _ => text.push_str(&symbol(number)),
    };
    let mut job = Job { code: body.finish(&Names { labels, symbol: &name })?, ..Job::default() };
    job.arguments[..arguments.len()].copy_from_slice(arguments);
    Ok(job)
}
