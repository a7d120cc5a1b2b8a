//! A test: a derivation with every value chosen.

use crate::operand::Given;
use crate::pool::admits;
use crate::production::{Production, Productions};
use crate::values::{Reach, Values};
use bits::I256;
use ir::{Op, Tree, Type};
use machine::{Memory, Processor};
use replay::{Expected, Step};
use smallvec::SmallVec;
use spec::{NumberSlot, Use};

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// The production with this index.
    Rule(usize),
    /// An operand that is simply there, meeting its contract.
    Given(Given),
}

/// A node of a derivation.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub source: Source,
    /// The number in each slot, or in each field of a given operand.
    pub numbers: Vec<I256>,
    /// Which of the test's variables each of the pattern's is.
    pub variables: SmallVec<[usize; 2]>,
    pub operands: Vec<Plan>,
    /// The value of its tree.
    pub value: u64,
}

/// What a test starts from.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub variables: Vec<(Type, u64)>,
    /// The memory, the frame's address, and junk.
    pub state: Processor,
    /// What it keeps to, if it is run for real.
    pub reach: Option<Reach>,
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub root: Plan,
    pub setting: Setting,
    /// Decides the registers and the junk.
    pub seed: u64,
}

impl Plan {
    /// An operand with these number fields and this value, which no rule computes.
    pub fn given(given: Given, numbers: Vec<I256>, value: u64) -> Plan {
        let (variables, operands) = (SmallVec::new(), Vec::new());
        Plan { source: Source::Given(given), numbers, variables, operands, value }
    }

    /// The values of its operands, and of its pattern's variables.
    pub fn inputs(&self, setting: &Setting) -> (SmallVec<[u64; 4]>, SmallVec<[u64; 2]>) {
        let variables = self.variables.iter().map(|&variable| setting.variables[variable].1);
        (self.operands.iter().map(|operand| operand.value).collect(), variables.collect())
    }
}

impl Setting {
    pub fn new(spec: &spec::Spec, values: &mut Values) -> Setting {
        // A frame is aligned for any object, and a return address for any instruction.
        let aligned = [spec.frame, spec.abi.as_ref().and_then(|abi| abi.link)];
        let content =
            |register| values.rng.u128(..) << if aligned.contains(&Some(register)) { 4 } else { 0 };
        let mut state = Processor::new(&spec.machine, content);
        if let Some((register, reach)) = spec.frame.zip(values.reach.as_ref()) {
            state.registers[register] = reach.frame.into();
        }
        Setting { variables: Vec::new(), state, reach: values.reach.clone() }
    }
}

impl Production {
    pub fn step<'a>(
        &'a self,
        spec: &'a spec::Spec,
        numbers: &'a [I256],
        registers: &'a [usize],
    ) -> Step<'a> {
        Step { spec, instance: &self.instance, numbers, registers }
    }

    /// Whether it may be tested on `numbers`. At the root, a condition without a value is tested too.
    pub fn admits(&self, spec: &spec::Spec, numbers: &[I256], is_root: bool) -> bool {
        if !is_root {
            return admits(&self.instance, &self.chosen, numbers);
        }
        let undefined_or_true = |int: &formula::Int| int.value(numbers, &[]) != Ok(I256::ZERO);
        self.step(spec, numbers, &self.plain).applies() != Ok(false)
            && self.chosen.iter().all(undefined_or_true)
    }
}

impl Productions<'_> {
    /// What each of `plan`'s numbers is.
    pub fn number_slots(&self, plan: &Plan) -> &[NumberSlot] {
        match &plan.source {
            Source::Rule(index) => &self.all[*index].instance.numbers,
            Source::Given(given) => &self.spec[given.contract].numbers,
        }
    }

    /// Puts what `plan` yields into the slots of `operand`.
    pub fn pass_up(&self, plan: &Plan, operand: &Use, numbers: &mut [I256]) -> Option<()> {
        for field in 0..operand.numbers.len() {
            let number = match plan.source {
                Source::Rule(index) => self.all[index].instance.result.as_ref()?.numbers[field]
                    .value(&plan.numbers, &[])
                    .ok()?,
                Source::Given(_) => plan.numbers[field],
            };
            let range = self.spec[operand.contract].numbers[field].kind.range(self.spec.layout());
            numbers[operand.slot(field)] =
                Some(number).filter(|number| (range.low..=range.high).contains(number))?;
        }
        Some(())
    }

    /// Gives a node whose operands are finished its value, if its conditions hold and it is defined.
    /// Memory that it is the first to read is filled from `values`.
    pub fn finish(
        &self,
        plan: &mut Plan,
        index: usize,
        setting: &mut Setting,
        values: &mut Values,
        is_root: bool,
    ) -> Option<()> {
        let (production, layout) = (&self.all[index], self.spec.layout());
        if !production.admits(self.spec, &plan.numbers, is_root) {
            return None;
        }
        let step = production.step(self.spec, &plan.numbers, &production.plain);
        let (operands, variables) = plan.inputs(setting);
        let (frame, memory) = (step.frame(&setting.state), &mut setting.state.memory);
        let load = &mut |address, bytes| {
            crate::operand::read_or_fill(memory, layout, address, bytes, values)
        };
        let expected = step.interpret(&step.tree(&operands), &variables, frame, load).ok()?;
        plan.value = expected.value;
        let mut accesses = expected.accesses.iter();
        accesses.all(|access| values.can_touch(access.address, access.bytes)).then_some(())
    }

    /// Works out every value of a test again, after its leaves have changed.
    pub fn refresh(&self, test: &mut Test) -> Option<()> {
        self.refresh_node(&mut test.root, &mut test.setting, &mut Values::new(test.seed), true)
    }

    fn refresh_node(
        &self,
        plan: &mut Plan,
        setting: &mut Setting,
        values: &mut Values,
        is_root: bool,
    ) -> Option<()> {
        match &mut plan.source {
            Source::Given(given) => {
                plan.value = given.settle(
                    self.spec,
                    &plan.numbers,
                    plan.value,
                    &mut setting.state,
                    values,
                )?
            }
            &mut Source::Rule(index) => {
                for (operand, each) in
                    plan.operands.iter_mut().zip(&self.all[index].instance.operands)
                {
                    self.refresh_node(operand, setting, values, false)?;
                    self.pass_up(operand, each, &mut plan.numbers)?;
                }
                self.finish(plan, index, setting, values, is_root)?;
            }
        }
        Some(())
    }

    /// What the interpreter says of a test's whole tree, whose root's rule is that of `step`.
    pub fn interpret(&self, step: Step, test: &Test) -> Option<Expected> {
        let Setting { variables, state, .. } = &test.setting;
        let variables: SmallVec<[u64; 8]> = variables.iter().map(|(_, value)| *value).collect();
        let load =
            &mut |address, bytes| state.memory.read(self.spec.layout(), address, bytes) as u64;
        step.interpret(&self.tree(&test.root), &variables, step.frame(state), load).ok()
    }

    /// The memory that a test must leave, if the interpreter says `whole` of it.
    pub fn memory_after(&self, test: &Test, whole: &Expected) -> Memory {
        let mut memory = test.setting.state.memory.clone();
        for store in whole.accesses.iter().filter(|access| access.writes) {
            memory.write(self.spec.layout(), store.address, store.bytes, whole.value.into());
        }
        memory
    }

    /// A test's tree, with its variables' values.
    pub fn describe(&self, test: &Test) -> String {
        let variables = self.variables(test).map(|variable| format!(", {variable}"));
        format!("{}{}", self.tree(&test.root), variables.collect::<String>())
    }

    /// Each of a test's variables, with its value.
    pub fn variables(&self, test: &Test) -> impl Iterator<Item = String> {
        test.setting.variables.iter().enumerate().map(|(index, (ty, bits))| {
            format!("v{index} = {}", ty.number(self.spec.layout(), *bits))
        })
    }

    /// The tree of `plan`. A given operand is a constant.
    pub fn tree(&self, plan: &Plan) -> Tree {
        match &plan.source {
            Source::Given(given) => {
                let ty = self.spec[given.contract].ty;
                Tree::leaf(Op::Const, ty, ty.number(self.spec.layout(), plan.value))
            }
            Source::Rule(index) => {
                let (operand, variable) =
                    (&|index: usize| self.tree(&plan.operands[index]), &|index: usize| {
                        plan.variables[index] as i128
                    });
                self.all[*index].instance.tree(self.spec, &plan.numbers, operand, variable)
            }
        }
    }
}
