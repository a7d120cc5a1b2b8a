//! Writing a node's steps as assembly, and as the evidence for that.

use crate::Problem;
use crate::body::{Note, Operation, Slot};
use crate::convention::Chore;
use crate::cover::{Numbers, Template};
use crate::finish::Allocated;

use bits::I256;
use certificate::Step;
use regalloc2::{Allocation, Edit, Inst, InstOrEdit};
use smallvec::SmallVec;
use spec::{NumberKind, Piece, Purpose};
use std::fmt::Write;
use std::ops::Range;

/// What a procedure's assembly calls things.
pub struct Names<'a> {
    /// What its local labels start with, such as `.L3_`. No other procedure's may.
    pub labels: &'a str,
    /// Writes the symbol that has this number.
    pub symbol: &'a (dyn Fn(&mut String, u64) + Sync),
}

/// A node's code in the making.
pub(crate) struct Code<'a> {
    names: &'a Names<'a>,
    pub text: String,
    /// What its certificate says of it, if there is to be one.
    pub steps: Option<Vec<Step>>,
}

impl Code<'_> {
    pub fn record(&mut self, step: impl FnOnce() -> Option<Step>) {
        if let Some(steps) = &mut self.steps
            && let Some(step) = step()
        {
            steps.push(step);
        }
    }
}

/// The slot of each label in a rule, with the node that it starts.
type Targets = [(usize, usize)];

impl Allocated<'_> {
    /// All of a node's code but its branch.
    pub fn body<'n>(&self, node: usize, names: &'n Names<'n>) -> Result<Code<'n>, Problem> {
        let own = &self.graph.steps[self.graph.nodes[node].steps.clone()];
        let room = || own.iter().map(|step| 1 + step.notes.len()).sum::<usize>() + 2;
        let steps = self.notes.as_ref().map(|_| Vec::with_capacity(room()));
        let mut code = Code { names, text: String::new(), steps };
        if node == 0 {
            self.chore(&mut code, Chore::Enter, &[], &[self.size])?;
            for &(register, offset) in &self.saved {
                self.chore(&mut code, Chore::Spill, &[register], &[offset])?;
            }
        }
        for each in self.allocation.block_insts_and_edits(&self.graph, regalloc2::Block::new(node))
        {
            match each {
                InstOrEdit::Inst(step) => self.step(&mut code, step.index())?,
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(&mut code, from, to)?,
            }
        }
        Ok(code)
    }

    fn register(&self, at: Allocation) -> usize {
        self.convention.registers[at.as_reg().expect("operands are in registers").hw_enc()]
    }

    pub fn registers(&self, step: usize, slots: &[Slot]) -> SmallVec<[usize; 6]> {
        let places = self.allocation.inst_allocs(Inst::new(step));
        let register = |slot: &Slot| match *slot {
            Slot::Operand(operand) => self.register(places[usize::from(operand)]),
            Slot::Fixed(register) => register.into(),
        };
        slots.iter().map(register).collect()
    }

    fn copy(&self, code: &mut Code, from: Allocation, to: Allocation) -> Result<(), Problem> {
        let offset = |slot: regalloc2::SpillSlot| [self.frame.slot(slot.index() as u64)];
        match (from.as_stack(), to.as_stack()) {
            _ if from == to => Ok(()),
            (Some(slot), _) => self.chore(code, Chore::Reload, &[self.register(to)], &offset(slot)),
            (_, Some(slot)) => {
                self.chore(code, Chore::Spill, &[self.register(from)], &offset(slot))
            }
            _ => self.chore(code, Chore::Move, &[self.register(from), self.register(to)], &[]),
        }
    }

    fn step(&self, code: &mut Code, step: usize) -> Result<(), Problem> {
        if let (Some(steps), Some(notes)) = (&mut code.steps, &self.notes) {
            let Range { start, end } = self.graph.steps[step].notes;
            steps.extend(notes[start as usize..end as usize].iter().map(|note| match *note {
                Note::Tree(job) => Step::Tree(job),
                Note::Unplaced(instance) => Step::Unplaced(instance),
            }));
        }
        let first = || self.registers(step, &[Slot::Operand(0)]);
        match self.graph.steps[step].operation {
            Operation::Rule { template, ref numbers, ref slots } => {
                match template.instance.following {
                    Some(_) => Ok(()),
                    None => self.rule(code, template, &self.registers(step, slots), numbers, &[]),
                }
            }
            Operation::Copy(from) => match self.registers(step, &[from, Slot::Operand(0)])[..] {
                [from, to] if from != to => self.chore(code, Chore::Move, &[from, to], &[]),
                _ => Ok(()),
            },
            Operation::Receive(index) => {
                self.chore(code, Chore::Reload, &first(), &[self.frame.incoming(index, self.size)])
            }
            Operation::Pass(index) => {
                self.chore(code, Chore::Spill, &first(), &[self.frame.outgoing(index)])
            }
            Operation::Call(symbol) => self.chore(code, Chore::Call, &[], &[symbol as u64]),
            Operation::Return => {
                for &(register, offset) in &self.saved {
                    self.chore(code, Chore::Reload, &[register], &[offset])?;
                }
                self.chore(code, Chore::Leave, &[], &[self.size])
            }
            Operation::Arrive | Operation::Goto => Ok(()),
        }
    }

    fn chore(
        &self,
        code: &mut Code,
        chore: Chore,
        registers: &[usize],
        numbers: &[u64],
    ) -> Result<(), Problem> {
        self.chore_to(code, chore, registers, numbers, &[])
    }

    pub fn chore_to(
        &self,
        code: &mut Code,
        chore: Chore,
        registers: &[usize],
        numbers: &[u64],
        targets: &Targets,
    ) -> Result<(), Problem> {
        let wide: Numbers = numbers.iter().map(|&number| number.into()).collect();
        let template = self.convention.rule(chore, registers, &wide).ok_or_else(|| {
            let name =
                |&register: &usize| self.convention.spec.machine.registers[register].name.clone();
            let operands = registers.iter().map(name).chain(numbers.iter().map(u64::to_string));
            Problem::NoRule { head: chore.head(), operands: operands.collect() }
        })?;
        self.code(code, template, registers, &wide, targets)
    }

    /// Writes a selected rule, once the rule itself has allowed the allocator's choice.
    pub fn rule(
        &self,
        code: &mut Code,
        template: &Template,
        registers: &[usize],
        numbers: &[I256],
        targets: &Targets,
    ) -> Result<(), Problem> {
        let constraints = template.applied_constraints();
        if !constraints.is_some_and(|each| template.instance.allows(each.spelled, registers)) {
            return Err(Problem::unallocatable(template.rule));
        }
        self.code(code, template, registers, numbers, targets)
    }

    fn code(
        &self,
        code: &mut Code,
        template: &Template,
        registers: &[usize],
        numbers: &[I256],
        targets: &Targets,
    ) -> Result<(), Problem> {
        let undefined = |why| Problem::Undefined { rule: template.rule.span, why };
        code.record(|| {
            let is_in_frame = matches!(template.rule.purpose, Purpose::Spill | Purpose::Reload);
            Some(Step::Placed {
                instance: template.id?,
                registers: registers.iter().map(|&register| register as u8).collect(),
                offset: if is_in_frame { numbers[0].as_u64() } else { 0 },
            })
        });
        let Code { names, text, .. } = code;
        let name = &mut |text: &mut String, piece: &Piece| match *piece {
            Piece::Register(slot, spelling) => {
                spec::write_register(text, &template.spec.machine, registers[slot], spelling)
            }
            Piece::Name(slot, NumberKind::Label) => {
                for (_, node) in targets.iter().filter(|(each, _)| *each == slot) {
                    let _ = write!(text, "{}{node}", names.labels);
                }
            }
            Piece::Name(slot, _) => (names.symbol)(text, numbers[slot].as_u64()),
            Piece::Text(_) | Piece::Number(_) => {}
        };
        let path = template.instance.path(numbers, registers).map_err(|(_, why)| undefined(why))?;
        for line in &path.lines {
            text.push('\t');
            spec::write_pieces(text, &line.pieces, (registers, numbers), name)
                .map_err(undefined)?;
            text.push('\n');
        }
        Ok(())
    }
}
