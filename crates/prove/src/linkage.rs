//! What the calling convention demands of a call, and of entering and leaving a procedure.

use crate::obligation::Start;
use bits::{Binary, Term, Terms};
use formula::Leaf;
use ir::{Op, Type};
use machine::Execution;
use spec::Abi;

impl<'a> Start<'a> {
    fn abi(&self) -> &'a Abi {
        self.unknowns.spec.abi.as_ref().expect("rules for linkage are unfolded only under an ABI")
    }

    /// The stack pointer once the rule has done its job.
    fn stack_after(&self, terms: &mut Terms, op: Op) -> Term {
        let (abi, layout) = (self.abi(), self.unknowns.spec.layout());
        let (stack, size) = (self.state.registers[abi.stack], self.unknowns.tree.value);
        let pushed = terms.constant(layout.pointer_width, abi.pushed(layout));
        match op {
            Op::Call => terms.binary(Binary::Sub, stack, pushed),
            Op::BeginProcedure => terms.binary(Binary::Sub, stack, size),
            _ => {
                let entry = terms.binary(Binary::Add, stack, size);
                terms.binary(Binary::Add, entry, pushed)
            }
        }
    }

    /// Where a pushed return address lies.
    fn link_slot(&self, terms: &mut Terms, op: Op) -> (Term, u32) {
        let (stack, size) = (self.state.registers[self.abi().stack], self.unknowns.tree.value);
        let address = match op {
            Op::Call => self.stack_after(terms, op),
            _ => terms.binary(Binary::Add, stack, size),
        };
        (address, Type::Ptr.bytes(self.unknowns.spec.layout()))
    }

    fn return_address(&self, terms: &mut Terms, op: Op, state: &Execution) -> Term {
        let (address, bytes) = self.link_slot(terms, op);
        match self.abi().link {
            Some(register) => state.registers[register],
            None => state.memory.read(terms, address, bytes),
        }
    }

    /// Adds what the convention promises to the rule, and the memory that it may touch.
    pub(crate) fn assume_linkage(&mut self, terms: &mut Terms, op: Op) {
        let (abi, machine) = (self.abi(), &self.unknowns.spec.machine);
        let slot = self.link_slot(terms, op);
        self.assumed.push(ir::aligned(terms, self.state.registers[abi.stack], slot.1));
        let slot = abi.link.is_none().then_some(slot);
        if op == Op::Call {
            self.store = slot;
        } else if op == Op::EndProcedure {
            self.loads.extend(slot);
            let target = self.return_address(terms, op, &self.state);
            self.assumed.push(ir::aligned(terms, target, machine.code_alignment));
        }
    }

    /// The obligations that hold between any two instructions, where a signal may come: the
    /// platform has its registers, and the stack pointer is below all that is in use.
    pub(crate) fn keeps_platform(&self, terms: &mut Terms, end: &Execution) -> Vec<Term> {
        let (spec, linkage) = (self.unknowns.spec, self.unknowns.instance.linkage());
        let goal = |&(register, content): &(usize, Term)| {
            let before = self.state.registers[register];
            if spec.machine.platform.contains(register) {
                return Some(terms.equal(content, before));
            }
            let is_the_abis = spec.abi.as_ref().is_some_and(|abi| abi.stack == register);
            let highest = match linkage {
                Some(op @ Op::EndProcedure) if is_the_abis => self.stack_after(terms, op),
                _ if is_the_abis || spec.machine.stack_pointers.contains(register) => before,
                _ => return None,
            };
            let room = terms.binary(Binary::Sub, highest, content);
            let is_above = terms.extract(room, terms.width(room) - 1, 1);
            Some(terms.not(is_above))
        };
        end.writes.iter().filter_map(goal).collect()
    }

    /// The obligations on the stack pointer, the way out and the return address, of code that has
    /// `count` instructions.
    pub(crate) fn linkage(
        &self,
        terms: &mut Terms,
        op: Op,
        (end, reaches_end, count): (&mut Execution, Term, usize),
    ) -> Vec<Term> {
        let stack = self.stack_after(terms, op);
        let mut goals = vec![terms.equal(end.registers[self.abi().stack], stack)];
        let target = match op {
            Op::BeginProcedure => return [goals, vec![reaches_end]].concat(),
            Op::Call => self.unknowns.tree.value,
            _ => self.return_address(terms, op, &self.state),
        };
        goals.push(terms.not(reaches_end));
        for &(taken, actual) in &end.jumps {
            let right = terms.equal(actual, target);
            goals.push(terms.implies(taken, right));
        }
        if op == Op::Call {
            let last = (count.saturating_sub(1), Leaf::NextPc);
            let used = end.arbitrary.iter().find(|each| (each.0, each.1) == last);
            let after_code = used.map(|each| each.2).unwrap_or_else(|| {
                let address = terms.variable("after the code", terms.width(target));
                end.arbitrary.push((last.0, last.1, address));
                address
            });
            let link = self.return_address(terms, op, end);
            goals.push(terms.equal(link, after_code));
        }
        goals
    }
}
