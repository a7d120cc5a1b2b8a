//! Running a rule's code, and finding the first obligation that it breaks.

use crate::{Expected, Step};
use formula::{Leaf, Undefined};
use ir::{Flow, Op};
use machine::{Access, Assembly, Atom, Exit, Fault, Processor, Trace};
use source::Span;
use spec::{Path, Use};

/// An obligation broken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A compile-time expression has no value.
    Undefined(Undefined),
    /// A line is no instruction, for this reason.
    Malformed(String),
    /// No form takes an instruction's operands, such as a number that is out of range.
    OutOfRange,
    /// An instruction traps.
    Trap,
    /// An access touches a byte that the tree's do not.
    Access(Access),
    /// The code leaves this way, and the IR another.
    Exit(Option<u64>),
    /// The code defines a label that it should not, or does not define one that it should.
    Labels,
    /// A field of the result holds what its contract does not admit.
    NotAdmitted,
    /// The result, or the variable assigned, does not stand for the tree's value.
    Value,
    /// Memory holds this, where the tree stores something else.
    Stored(u64),
    /// The stack pointer is not where the calling convention puts it.
    Stack,
    /// For a while the stack pointer is above this, and so above what is in use.
    Raised(u128),
    /// This register of the platform's changes, if only for a while.
    Platform(usize),
    /// A call leaves this as its return address.
    Link(u64),
    /// This register changed, undeclared, from this content.
    Changed(usize, u128),
}

/// How a rule failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What went wrong.
    pub cause: Cause,
    /// The instruction or the expression at fault, if one is.
    pub span: Option<Span>,
    /// Which of the lines emitted is at fault, if one is.
    pub line: Option<usize>,
}

/// How a run came out.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It met every obligation.
    Passed,
    /// It broke one.
    Failed(Failure),
    /// It cannot be judged, for this reason.
    Unsupported(String),
}

/// What a run did.
#[derive(Clone, Debug, Default)]
pub struct Ran {
    /// The lines emitted.
    pub lines: Vec<String>,
    /// Their instructions.
    pub code: Assembly,
    /// What those wrote and accessed.
    pub trace: Trace,
    /// Where they jumped to, unless they ran off their end.
    pub jumped: Option<u64>,
    /// The address after the last of them, if they are a call.
    pub after_code: u64,
}

impl<'a> Step<'a> {
    /// The result, or the variable assigned.
    pub fn target(&self) -> Option<&'a Use> {
        let instance = self.instance;
        instance
            .result
            .as_ref()
            .or_else(|| instance.assigned().map(|index| &instance.variables[index].home))
    }

    /// Emits the rule's code, runs it on `state`, and judges it. `ran` is filled as far as it gets.
    pub fn run(
        &self,
        state: &mut Processor,
        expected: &Expected,
        arbitrary: &mut dyn FnMut(usize, Leaf) -> u128,
        ran: &mut Ran,
    ) -> Verdict {
        let path = match self.emit(ran) {
            Ok(path) => path,
            Err((span, undefined)) => {
                let cause = Cause::Undefined(undefined);
                return Verdict::Failed(Failure { cause, span, line: None });
            }
        };
        let machine = &self.spec.machine;
        ran.code = match machine.assemble(ran.lines.iter().map(String::as_str), &spec::address_atom)
        {
            Ok(code) => code,
            Err(error) if !error.malformed => return Verdict::Unsupported(error.message),
            Err(error) => {
                return Verdict::Failed(Failure {
                    cause: Cause::Malformed(error.message),
                    span: Some(path.lines[error.line].span),
                    line: Some(error.line),
                });
            }
        };
        if self.instance.linkage() == Some(Op::Call) {
            let address = arbitrary(ran.code.instructions.len().saturating_sub(1), Leaf::NextPc);
            ran.after_code = ir::Type::Ptr.wrap(machine.layout, address as u64);
        }
        let before = state.registers.clone();
        let broken = match state.run(machine, &ran.code, arbitrary, &mut ran.trace) {
            Err(Fault::OutOfRange(index)) => Err((Cause::OutOfRange, Some(index))),
            Err(Fault::Trap(index)) => Err((
                self.stray_access(expected, ran).map_or(Cause::Trap, |(cause, _)| cause),
                Some(index),
            )),
            Ok(exit) => {
                ran.jumped = if let Exit::Jump(_, target) = exit { Some(target) } else { None };
                self.judge(&before, state, expected, exit, ran)
            }
        };
        match broken {
            Ok(()) => Verdict::Passed,
            Err((cause, index)) => {
                let line = index.map(|index| ran.code.instructions[index].line);
                Verdict::Failed(Failure {
                    cause,
                    span: line.map(|line| path.lines[line].span),
                    line,
                })
            }
        }
    }

    fn emit(&self, ran: &mut Ran) -> Result<&'a Path, (Option<Span>, Undefined)> {
        self.applies().map_err(|(span, undefined)| (Some(span), undefined))?;
        if self.instance.cost.value(self.numbers, &[]).map_err(|undefined| (None, undefined))? < 0 {
            return Err((None, Undefined("a cost below 0")));
        }
        let path = self.instance.path(self.numbers, self.registers)?;
        for line in &path.lines {
            let text = spec::render(&line.pieces, &self.spec.machine, self.registers, self.numbers);
            ran.lines.push(text.map_err(|undefined| (Some(line.span), undefined))?);
        }
        Ok(path)
    }

    fn stray_access(&self, expected: &Expected, ran: &Ran) -> Option<(Cause, Option<usize>)> {
        let (index, access) =
            ran.trace.accesses.iter().find(|(_, access)| !self.is_the_trees(*access, expected))?;
        Some((Cause::Access(*access), Some(*index)))
    }

    /// Whether the tree touches every byte of `access`, and writes it if `access` does.
    fn is_the_trees(&self, access: Access, expected: &Expected) -> bool {
        let layout = self.spec.layout();
        let bytes = |access: Access| {
            (0..access.bytes).map(move |offset| layout.after(access.address, offset))
        };
        let allowed = || expected.accesses.iter().filter(|own| own.writes || !access.writes);
        bytes(access).all(|byte| allowed().any(|&own| bytes(own).any(|other| other == byte)))
    }

    fn judge(
        &self,
        before: &[u128],
        state: &Processor,
        expected: &Expected,
        exit: Exit,
        ran: &Ran,
    ) -> Result<(), (Cause, Option<usize>)> {
        let (instance, layout) = (self.instance, self.spec.layout());
        if let Some(stray) = self.stray_access(expected, ran) {
            return Err(stray);
        }
        let count = ran.code.instructions.len();
        let defines = (instance.operator() == Some(Op::DefineLabel))
            .then(|| (Atom::Address(self.numbers[0].as_u64()), count));
        if ran.code.labels != defines.as_slice() {
            return Err((Cause::Labels, None));
        }
        let following = instance.following.map(|slot| self.numbers[slot].as_u64());
        match (exit, expected.flow) {
            (Exit::End, Flow::Next) => {}
            (Exit::End, Flow::Jump(wanted)) if following == Some(wanted) => {}
            (Exit::Jump(_, target), Flow::Jump(wanted)) if target == wanted => {}
            _ => return Err((Cause::Exit(ran.jumped), ran.code.first_branch(&self.spec.machine))),
        }
        let last_write = |registers: &dyn Fn(usize) -> bool| {
            ran.trace
                .writes
                .iter()
                .rfind(|(_, register, _)| registers(*register))
                .map(|write| write.0)
        };
        if let Some(target) = self.target() {
            let held =
                self.held(target).map_err(|undefined| (Cause::Undefined(undefined), None))?;
            if !held.is_admitted() {
                return Err((Cause::NotAdmitted, None));
            }
            if !held.stands_for(state, expected.value) {
                return Err((
                    Cause::Value,
                    last_write(&|register| {
                        held.registers.is_empty() || held.registers.contains(&register)
                    }),
                ));
            }
            if let Some(address) = held.denotation(state).filter(|_| held.contract.is_in_memory()) {
                let deferred =
                    Access { address, bytes: held.contract.ty.bytes(layout), writes: false };
                if !self.is_the_trees(deferred, expected) {
                    return Err((Cause::Access(deferred), None));
                }
            }
        }
        if let Some(op) = instance.linkage() {
            let blame =
                |cause| (cause, last_write(&|register| instance.clobbers.contains(register)));
            self.judge_linkage(op, state, expected, ran).map_err(blame)?;
        } else if let Some(store) = expected.accesses.iter().find(|access| access.writes) {
            let stored = state.memory.read(layout, store.address, store.bytes) as u64;
            if stored != expected.value {
                return Err((
                    Cause::Stored(stored),
                    ran.trace
                        .accesses
                        .iter()
                        .rfind(|(_, access)| access.writes)
                        .map(|(index, _)| *index),
                ));
            }
        }
        let may_change = instance.may_change(self.registers);
        match (0..before.len()).find(|&register| {
            before[register] != state.registers[register] && !may_change.contains(register)
        }) {
            Some(register) => Err((
                Cause::Changed(register, before[register]),
                last_write(&|written| written == register),
            )),
            None => self.judge_platform(before, expected, ran),
        }
    }
}
