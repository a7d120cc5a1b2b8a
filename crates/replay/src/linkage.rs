//! What the calling convention demands of a call, and of entering and leaving a procedure.

use crate::{Cause, Expected, Ran, Step};
use ir::{Flow, Op, Type, Undefined};
use machine::{Access, Processor};
use spec::Abi;

impl Step<'_> {
    fn abi(&self) -> &Abi {
        self.spec.abi.as_ref().expect("rules for linkage are unfolded only under an ABI")
    }

    /// The return address in `state`, where a pushed one would lie at `slot`.
    fn return_address(&self, state: &Processor, slot: u64) -> u64 {
        let layout = self.spec.layout();
        match self.abi().link {
            Some(register) => state.registers[register] as u64,
            None => state.memory.read(layout, slot, Type::Ptr.bytes(layout)) as u64,
        }
    }

    /// What the rule must do from `state`. Its value is the stack pointer that it leaves.
    pub(crate) fn expect_linkage(&self, op: Op, state: &Processor) -> Result<Expected, Undefined> {
        let layout = self.spec.layout();
        let (stack, number) = (self.frame(state), self.numbers[0].as_u64());
        let pushed = self.abi().pushed(layout);
        let above = |bytes: u64| Type::Ptr.wrap(layout, stack.wrapping_add(bytes));
        let (value, flow, slot) = match op {
            Op::BeginProcedure => (above(number.wrapping_neg()), Flow::Next, None),
            Op::Call => {
                let lowered = above(u64::from(pushed).wrapping_neg());
                (lowered, Flow::Jump(number), Some(lowered))
            }
            _ => {
                let target = self.return_address(state, above(number));
                (above(number + u64::from(pushed)), Flow::Jump(target), Some(above(number)))
            }
        };
        let alignment = u64::from(self.spec.machine.code_alignment);
        if stack % u64::from(Type::Ptr.bytes(layout)) != 0
            || matches!(flow, Flow::Jump(target) if target % alignment != 0)
        {
            return Err(Undefined::Misaligned);
        }
        let access = |address| Access { address, bytes: pushed, writes: op == Op::Call };
        let accesses = slot.filter(|_| pushed > 0).map(access).into_iter().collect();
        Ok(Expected { value, flow, accesses })
    }

    /// The first write that a signal, coming right after it, would suffer from or do harm by.
    pub(crate) fn judge_platform(
        &self,
        before: &[u128],
        expected: &Expected,
        ran: &Ran,
    ) -> Result<(), (Cause, Option<usize>)> {
        let machine = &self.spec.machine;
        for &(index, register, content) in &ran.trace.writes {
            if machine.platform.contains(register) && content != before[register] {
                return Err((Cause::Platform(register), Some(index)));
            }
            let is_the_abis = self.spec.abi.as_ref().is_some_and(|abi| abi.stack == register);
            let highest = match self.instance.linkage() {
                Some(Op::EndProcedure) if is_the_abis => expected.value.into(),
                _ if is_the_abis || machine.stack_pointers.contains(register) => before[register],
                _ => continue,
            };
            let sign = 1 << (machine.registers[register].width - 1);
            if highest.wrapping_sub(content) & sign != 0 {
                return Err((Cause::Raised(highest), Some(index)));
            }
        }
        Ok(())
    }

    pub(crate) fn judge_linkage(
        &self,
        op: Op,
        state: &Processor,
        expected: &Expected,
        ran: &Ran,
    ) -> Result<(), Cause> {
        if self.frame(state) != expected.value {
            return Err(Cause::Stack);
        }
        match self.return_address(state, expected.value) {
            link if op == Op::Call && link != ran.after_code => Err(Cause::Link(link)),
            _ => Ok(()),
        }
    }
}
