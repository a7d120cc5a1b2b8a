//! Running a test on the emulator.
//!
//! Each rule's code is judged as soon as it has run, which both finds a fault that later code would
//! hide and says whose it is. The whole is then compared with the interpreter's run of the whole tree.

use crate::allocate::{self, Home};
use crate::operand::{add_junk, make_hold, variable_held};
use crate::plan::{Plan, Source, Test};
use crate::production::Productions;
use crate::values::Values;
use ir::Flow;
use machine::{Processor, RegisterSet};
use replay::{Held, Ran, Step, Verdict, Witness};
use smallvec::SmallVec;
use spec::{ContractId, Meaning, Role};

/// How a test failed.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// The rule's code broke an obligation.
    Rule(Box<Witness>),
    /// The rule overwrote this register while an operand relied on it.
    Overwrote(usize),
    /// Every rule kept its contract, yet the statement did not do what the interpreter's did.
    Outcome,
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Passed,
    /// The test could not be set up, and says nothing.
    Void,
    /// The production with this index is to blame. The code up to there is listed.
    Failed(usize, Fault, Vec<(usize, Vec<String>)>),
}

/// Indices into the homes: those of one value's register fields.
type Fields = SmallVec<[usize; 2]>;

struct Run<'a> {
    productions: &'a Productions<'a>,
    test: &'a Test,
    values: Values,
    state: Processor,
    /// Where each variable is, and then each field of each operand so far.
    homes: Vec<Home>,
    /// Each production run, with what it did.
    steps: Vec<(usize, Ran)>,
}

impl Productions<'_> {
    pub fn run(&self, test: &Test) -> Outcome {
        let homes = vec![Home::Dead; test.setting.variables.len()];
        let mut run = Run {
            productions: self,
            test,
            values: Values::new(!test.seed),
            state: test.setting.state.clone(),
            homes,
            steps: Vec::new(),
        };
        match run.node(&test.root).and_then(|_| run.compare()) {
            Ok(()) => Outcome::Passed,
            Err(None) => Outcome::Void,
            Err(Some((culprit, fault))) => Outcome::Failed(
                culprit,
                fault,
                run.steps.into_iter().map(|(index, ran)| (index, ran.lines)).collect(),
            ),
        }
    }
}

/// The production to blame and why; or nothing, if the test is void.
type Stop = Option<(usize, Fault)>;

impl Run<'_> {
    fn add_home(&mut self, home: Home) -> usize {
        self.homes.push(home);
        self.homes.len() - 1
    }

    /// Gives a variable its first content, with junk where its contract allows.
    fn set_variable(&mut self, variable: usize, contract: ContractId) -> Option<()> {
        let held = variable_held(self.productions.spec, contract)?;
        let (register, value) = (held.registers[0], self.test.setting.variables[variable].1);
        let kept = self.state.registers[register];
        let holds = make_hold(&held, &mut self.state, value, &mut self.values);
        self.homes[variable] =
            Home::Spilled(std::mem::replace(&mut self.state.registers[register], kept));
        holds.then_some(())
    }

    fn node(&mut self, plan: &Plan) -> Result<Fields, Stop> {
        let spec = self.productions.spec;
        let index = match &plan.source {
            Source::Rule(index) => *index,
            Source::Given(given) => {
                let home = |&(register, content): &(usize, u128)| {
                    if spec.allocatable.contains(register) {
                        Home::Spilled(content)
                    } else {
                        Home::Register(register)
                    }
                };
                return Ok(given.fields.iter().map(|field| self.add_home(home(field))).collect());
            }
        };
        let production = &self.productions.all[index];
        let instance = &production.instance;
        let mut sources: SmallVec<[Option<usize>; 6]> =
            SmallVec::from_elem(None, instance.registers.len());
        for (operand, each) in plan.operands.iter().zip(&instance.operands) {
            self.node(operand)?
                .into_iter()
                .zip(&each.registers)
                .for_each(|(home, &slot)| sources[slot] = Some(home));
        }
        for (&variable, each) in
            plan.variables.iter().zip(&instance.variables).filter(|(_, each)| each.read)
        {
            if matches!(self.homes[variable], Home::Dead) {
                self.set_variable(variable, each.home.contract).ok_or(None)?;
            }
            sources[each.home.registers[0]] = Some(variable);
        }
        let inputs: SmallVec<[_; 6]> =
            sources.iter().map(|source| source.map(|home| self.homes[home])).collect();
        let registers =
            allocate::choose(spec, production, &inputs, &self.state, &mut self.values.rng);
        let variable_count = self.test.setting.variables.len();
        sources
            .iter()
            .flatten()
            .filter(|&&home| home >= variable_count)
            .for_each(|&home| self.homes[home] = Home::Dead);
        allocate::prepare(spec, production, &registers, &inputs, &mut self.homes, &mut self.state);

        let step = production.step(spec, &plan.numbers, &registers);
        let value = self.execute(index, step, plan)?;
        if let Some(assigned) = instance.assigned() {
            self.homes[plan.variables[assigned]] =
                Home::Register(registers[instance.variables[assigned].home.registers[0]]);
        }
        let Some(result) = &instance.result else { return Ok(Fields::new()) };
        let held = step.held(result).map_err(|_| None)?;
        self.scramble(instance.clobbers, &held);
        if matches!(result.registers[..], [slot] if instance.registers[slot].role == Role::Output)
            && matches!(held.contract.meaning, Meaning::Holds(_))
        {
            add_junk(&held, 0, &mut self.state, value, self.values.rng.u128(..));
        }
        Ok(result
            .registers
            .iter()
            .map(|&slot| self.add_home(Home::Register(registers[slot])))
            .collect())
    }

    /// Runs and judges one rule's code, and gives its tree's value.
    fn execute(&mut self, index: usize, step: Step, plan: &Plan) -> Result<u64, Stop> {
        let (operands, variables) = plan.inputs(&self.test.setting);
        if let Some(broken) = step.broken_input(&self.state, &operands, &variables) {
            return Err(self.overwriter(step, broken));
        }
        let expected = step.expect(&self.state, &operands, &variables).map_err(|_| None)?;
        let (before, mut ran) = (self.state.registers.clone(), Ran::default());
        let junk = self.values.rng.u64(..);
        let arbitrary = &mut |instruction: usize, leaf| {
            fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(
                &rustc_hash::FxBuildHasher,
                (junk, instruction, leaf),
            ))
            .u128(..)
        };
        let verdict = step.run(&mut self.state, &expected, arbitrary, &mut ran);
        self.steps.push((index, ran));
        match verdict {
            Verdict::Passed => Ok(expected.value),
            Verdict::Unsupported(_) => Err(None),
            Verdict::Failed(failure) => {
                let witness = Witness {
                    numbers: plan.numbers.clone(),
                    registers: step.registers.to_vec(),
                    operands: operands.to_vec(),
                    variables: variables.to_vec(),
                    // Only a statement's own rule stores, so memory is still as the test set it.
                    before: Processor {
                        registers: before,
                        memory: self.test.setting.state.memory.clone(),
                    },
                    after: self.state.clone(),
                    expected,
                    ran: self.steps[self.steps.len() - 1].1.clone(),
                    failure,
                };
                Err(Some((index, Fault::Rule(Box::new(witness)))))
            }
        }
    }

    /// The last rule to clobber state that the input with this index relies on.
    fn overwriter(&self, step: Step, input: usize) -> Stop {
        let held = step.held(step.instance.uses().nth(input)?).ok()?;
        let relied_on = (held.contract.named_registers(&step.spec.machine)
            | held.registers.iter().copied().collect())
            - step.spec.allocatable;
        let clobbered =
            |index: usize| (self.productions.all[index].instance.clobbers & relied_on).first();
        self.steps
            .iter()
            .rev()
            .find_map(|&(index, _)| Some((index, Fault::Overwrote(clobbered(index)?))))
    }

    /// Puts junk in what a rule clobbers, unless its `result` is there.
    fn scramble(&mut self, clobbers: RegisterSet, result: &Held) {
        if clobbers.is_empty() {
            return;
        }
        let machine = &result.spec.machine;
        let junk = clobbers
            - result.contract.named_registers(machine)
            - result.registers.iter().copied().collect();
        for register in junk.iter().filter(|&register| machine.registers[register].fixed.is_none())
        {
            self.state.registers[register] =
                formula::low_bits(self.values.rng.u128(..), machine.registers[register].width);
        }
    }

    /// Compares memory, the variable assigned and the way out with the interpreter's.
    fn compare(&mut self) -> Result<(), Stop> {
        let (productions, test) = (self.productions, self.test);
        let (spec, Source::Rule(index)) = (productions.spec, &test.root.source) else {
            return Err(None);
        };
        let production = &productions.all[*index];
        let instance = &production.instance;
        if instance.result.is_some() || instance.linkage().is_some() {
            return Ok(());
        }
        let step = production.step(spec, &test.root.numbers, &production.plain);
        let whole = productions.interpret(step, test).ok_or(None)?;
        let memory = productions.memory_after(test, &whole);
        let same_memory = memory
            .bytes
            .keys()
            .chain(self.state.memory.bytes.keys())
            .all(|&address| memory.byte(address) == self.state.memory.byte(address));
        let following = instance.following.map(|slot| test.root.numbers[slot].as_u64());
        let jumped = self.steps.last().and_then(|(_, ran)| ran.jumped);
        let same_way = match whole.flow {
            Flow::Next => jumped.is_none(),
            Flow::Jump(target) => jumped.or(following) == Some(target),
        };
        let same_variable = instance.assigned().is_none_or(|assigned| {
            let content = self.homes[test.root.variables[assigned]].content(&self.state);
            variable_held(spec, instance.variables[assigned].home.contract).is_some_and(|held| {
                self.state.registers[held.registers[0]] = content;
                held.stands_for(&self.state, whole.value)
            })
        });
        if same_memory && same_way && same_variable {
            Ok(())
        } else {
            Err(Some((*index, Fault::Outcome)))
        }
    }
}
