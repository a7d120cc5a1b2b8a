//! What the interpreter says that one rule's tree does.

use crate::Step;
use ir::{Flow, Op, Tree, Undefined, World};
use machine::{Access, Processor};
use smallvec::SmallVec;

/// What a rule's code must do.
#[derive(Clone, Debug)]
pub struct Expected {
    /// The value of an expression, or the value that a statement assigns.
    pub value: u64,
    /// Where control goes.
    pub flow: Flow,
    /// The memory that the tree reads and writes.
    pub accesses: SmallVec<[Access; 2]>,
}

struct Observer<'a> {
    step: &'a Step<'a>,
    frame: u64,
    variables: &'a [u64],
    load: &'a mut dyn FnMut(u64, u32) -> u64,
    expected: Expected,
}

impl World for Observer<'_> {
    fn leaf(&mut self, op: Op, number: i128) -> u64 {
        match op {
            Op::Var => self.variables[number as usize],
            Op::FrameAddr | Op::ParameterAddr => {
                ir::Type::Ptr.wrap(self.step.spec.layout(), self.frame.wrapping_add(number as u64))
            }
            _ => number as u64,
        }
    }

    fn assign(&mut self, _: i128, value: u64) {
        self.expected.value = value;
    }

    fn load(&mut self, address: u64, bytes: u32) -> Result<u64, Undefined> {
        self.expected.accesses.push(Access { address, bytes, writes: false });
        Ok((self.load)(address, bytes))
    }

    fn store(&mut self, address: u64, bytes: u32, value: u64) -> Result<(), Undefined> {
        self.expected.accesses.push(Access { address, bytes, writes: true });
        self.expected.value = value;
        Ok(())
    }
}

impl Step<'_> {
    /// The rule's tree, with a constant for each operand.
    pub fn tree(&self, operands: &[u64]) -> Tree {
        let operand = |index: usize| {
            let ty = self.spec[self.instance.operands[index].contract].ty;
            Tree::leaf(Op::Const, ty, ty.number(self.spec.layout(), operands[index]))
        };
        self.instance.tree(self.spec, self.numbers, &operand, &|index| index as i128)
    }

    /// What `tree` does, where `frame` is the frame's address and `load` reads memory.
    pub fn interpret(
        &self,
        tree: &Tree,
        variables: &[u64],
        frame: u64,
        load: &mut dyn FnMut(u64, u32) -> u64,
    ) -> Result<Expected, Undefined> {
        let layout = self.spec.layout();
        let expected = Expected { value: 0, flow: Flow::Next, accesses: SmallVec::new() };
        let mut observer = Observer { step: self, frame, variables, load, expected };
        if tree.op.is_statement() {
            observer.expected.flow = ir::execute(tree, layout, &mut observer)?;
        } else {
            observer.expected.value = ir::evaluate(tree, layout, &mut observer)?;
        }
        match observer.expected.flow {
            Flow::Jump(target) if target % u64::from(self.spec.machine.code_alignment) != 0 => {
                Err(Undefined::Misaligned)
            }
            _ => Ok(observer.expected),
        }
    }

    /// The address of the frame in `state`.
    pub fn frame(&self, state: &Processor) -> u64 {
        self.spec.frame.map_or(0, |register| state.registers[register] as u64)
    }

    /// What the rule's code must do from `state`, given its operands' and variables' values.
    pub fn expect(
        &self,
        state: &Processor,
        operands: &[u64],
        variables: &[u64],
    ) -> Result<Expected, Undefined> {
        if let Some(op) = self.instance.linkage() {
            return self.expect_linkage(op, state);
        }
        let layout = self.spec.layout();
        let load = &mut |address, bytes| state.memory.read(layout, address, bytes) as u64;
        let mut expected =
            self.interpret(&self.tree(operands), variables, self.frame(state), load)?;
        for operand in self
            .instance
            .operands
            .iter()
            .filter(|operand| self.spec[operand.contract].is_in_memory())
        {
            let address = self
                .held(operand)
                .ok()
                .and_then(|held| held.denotation(state))
                .ok_or(Undefined::OutsideObject)?;
            expected.accesses.push(Access {
                address,
                bytes: self.spec[operand.contract].ty.bytes(layout),
                writes: false,
            });
        }
        Ok(expected)
    }

    /// The index of an operand, or after them of a variable, whose contract does not hold in `state`.
    pub fn broken_input(
        &self,
        state: &Processor,
        operands: &[u64],
        variables: &[u64],
    ) -> Option<usize> {
        let operands = self.instance.operands.iter().zip(operands).map(Some);
        let variables = self
            .instance
            .variables
            .iter()
            .zip(variables)
            .map(|(variable, value)| variable.read.then_some((&variable.home, value)));
        let is_met = |(each, &value)| {
            self.held(each).is_ok_and(|held| held.is_admitted() && held.stands_for(state, value))
        };
        operands.chain(variables).position(|input| !input.is_none_or(is_met))
    }
}
