//! Writing an allocated procedure as assembly.
//!
//! Branches are written last, once it is known which blocks are empty and how far apart the others
//! lie at most.

use crate::body::{Operation, Slot};
use crate::convention::{Chore, Convention};
use crate::cover::{Numbers, Template};
use crate::graph::Graph;
use crate::{Frame, Problem};
use bits::I256;
use machine::RegisterSet;
use regalloc2::{Allocation, Edit, Inst, InstOrEdit, OperandKind, Output};
use smallvec::SmallVec;
use spec::{NumberKind, Piece};
use std::fmt::Write;

/// What a procedure's assembly calls things.
pub struct Names<'a> {
    /// What its local labels start with, such as `.L3_`. No other procedure's may.
    pub labels: &'a str,
    /// Writes the symbol that has this number.
    pub symbol: &'a (dyn Fn(&mut String, u64) + Sync),
}

pub(crate) struct Writer<'a> {
    convention: &'a Convention<'a>,
    frame: &'a Frame,
    names: &'a Names<'a>,
    graph: &'a Graph<'a>,
    allocation: &'a Output,
    /// The registers to give back, each with its offset in the frame.
    saved: Vec<(usize, u64)>,
    size: u64,
}

/// The slot of each label in a rule, with the node that it starts.
type Targets = [(usize, usize)];

impl<'a> Writer<'a> {
    pub fn new(
        (convention, frame, names): (&'a Convention<'a>, &'a Frame, &'a Names<'a>),
        (graph, allocation): (&'a Graph<'a>, &'a Output),
        clobbered: RegisterSet,
        calls: bool,
    ) -> Result<Self, Problem> {
        let defined = graph.steps.iter().enumerate().flat_map(|(index, step)| {
            let places = step.operands.iter().zip(allocation.inst_allocs(Inst::new(index)));
            places.filter(|(operand, _)| operand.kind() == OperandKind::Def).map(|(_, at)| *at)
        });
        let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| *to);
        let written = defined.chain(moved).filter_map(Allocation::as_reg);
        let written: RegisterSet = written
            .map(|physical| convention.registers[physical.hw_enc()])
            .chain(convention.abi.link.filter(|_| calls))
            .collect();
        let slots = allocation.num_spillslots as u64..;
        let saved = ((written | clobbered) & convention.saved()).iter().zip(slots.clone());
        let saved: Vec<_> = saved.map(|(register, slot)| (register, frame.slot(slot))).collect();
        let size = frame.size(slots.start + saved.len() as u64, calls);
        if I256::from(size) > convention.spec.frame_offsets.high {
            return Err(Problem::FrameTooLarge(size));
        }
        Ok(Writer { convention, frame, names, graph, allocation, saved, size })
    }

    pub fn procedure(&self, keeps_addresses: bool) -> Result<String, Problem> {
        let nodes = 0..self.graph.nodes.len();
        let bodies = nodes.clone().map(|node| self.body(node)).collect::<Result<Vec<_>, _>>()?;
        let skips_to = self.skip_empty(&bodies);
        let kept: Vec<_> = nodes.filter(|&node| skips_to[node] == node).collect();

        let machine = &self.convention.spec.machine;
        let gotos = self.convention.rules(Chore::Goto);
        let goto = gotos.map(|each| crate::constraints::longest(each.spec, each.instance)).max();
        let (mut starts, mut ends) = (vec![0; bodies.len()], vec![0; bodies.len()]);
        let mut address = 0;
        for &node in &kept {
            let branch = match self.last(node).1 {
                Operation::Rule { template, .. } => {
                    template.constraints.get().and_then(|each| Some(each.as_ref()?.longest))
                }
                _ => goto,
            };
            let statements = machine.count_instructions(&bodies[node]) as u64;
            starts[node] = address;
            address +=
                (statements + branch.unwrap_or(0).max(1)) * u64::from(machine.code_alignment);
            ends[node] = address;
        }

        let mut text = String::with_capacity(bodies.iter().map(|body| body.len() + 32).sum());
        for node in kept {
            if node > 0 {
                let _ = writeln!(text, "{}{node}:", self.names.labels);
            }
            text += &bodies[node];
            let targets =
                self.graph.nodes[node].successors.iter().map(|each| skips_to[each.index()]);
            match self.last(node) {
                (step, Operation::Rule { template, numbers, slots }) => {
                    let targets: SmallVec<[_; 2]> = template.labels().zip(targets).collect();
                    let mut placed = numbers.clone();
                    targets.iter().for_each(|&(slot, node)| placed[slot] = starts[node].into());
                    template.instance.following.inspect(|&slot| placed[slot] = ends[node].into());
                    let is_placed = !keeps_addresses && template.applies(&placed);
                    let numbers = if is_placed { &placed } else { numbers };
                    self.rule(&mut text, template, &self.registers(step, slots), numbers, &targets)?
                }
                _ => {
                    for target in targets.filter(|&target| starts[target] != ends[node]) {
                        let numbers = [starts[target], ends[node]];
                        self.chore_to(&mut text, Chore::Goto, &[], &numbers, &[(0, target)])?;
                    }
                }
            }
        }
        Ok(text)
    }

    fn last(&self, node: usize) -> (usize, &'a Operation<'a>) {
        let step = self.graph.nodes[node].steps.end - 1;
        (step, &self.graph.steps[step].operation)
    }

    /// For each node, the first at or after it that does more than go on, or closes an empty loop.
    fn skip_empty(&self, bodies: &[String]) -> Vec<usize> {
        const UNSEEN: usize = usize::MAX;
        let goes_on = |node: usize| {
            let is_empty = node > 0 && bodies[node].is_empty();
            (is_empty && matches!(self.last(node).1, Operation::Goto))
                .then(|| self.graph.nodes[node].successors[0].index())
        };
        let mut skips_to = vec![UNSEEN; bodies.len()];
        for start in 0..bodies.len() {
            let (mut path, mut node) = (SmallVec::<[usize; 4]>::new(), start);
            while skips_to[node] == UNSEEN {
                skips_to[node] = node;
                path.push(node);
                node = goes_on(node).unwrap_or(node);
            }
            let end = skips_to[node];
            path.into_iter().for_each(|passed| skips_to[passed] = end);
        }
        skips_to
    }

    /// All of a node's code but its branch.
    fn body(&self, node: usize) -> Result<String, Problem> {
        let mut text = String::new();
        if node == 0 {
            self.chore(&mut text, Chore::Enter, &[], &[self.size])?;
            for &(register, offset) in &self.saved {
                self.chore(&mut text, Chore::Spill, &[register], &[offset])?;
            }
        }
        for each in self.allocation.block_insts_and_edits(self.graph, regalloc2::Block::new(node)) {
            match each {
                InstOrEdit::Inst(step) => self.step(&mut text, step.index())?,
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(&mut text, from, to)?,
            }
        }
        Ok(text)
    }

    fn register(&self, at: Allocation) -> usize {
        self.convention.registers[at.as_reg().expect("operands are in registers").hw_enc()]
    }

    fn registers(&self, step: usize, slots: &[Slot]) -> SmallVec<[usize; 6]> {
        let places = self.allocation.inst_allocs(Inst::new(step));
        let register = |slot: &Slot| match *slot {
            Slot::Operand(operand) => self.register(places[usize::from(operand)]),
            Slot::Fixed(register) => register.into(),
        };
        slots.iter().map(register).collect()
    }

    fn copy(&self, text: &mut String, from: Allocation, to: Allocation) -> Result<(), Problem> {
        let offset = |slot: regalloc2::SpillSlot| [self.frame.slot(slot.index() as u64)];
        match (from.as_stack(), to.as_stack()) {
            _ if from == to => Ok(()),
            (Some(slot), _) => self.chore(text, Chore::Reload, &[self.register(to)], &offset(slot)),
            (_, Some(slot)) => {
                self.chore(text, Chore::Spill, &[self.register(from)], &offset(slot))
            }
            _ => self.chore(text, Chore::Move, &[self.register(from), self.register(to)], &[]),
        }
    }

    fn step(&self, text: &mut String, step: usize) -> Result<(), Problem> {
        let first = || self.registers(step, &[Slot::Operand(0)]);
        match self.graph.steps[step].operation {
            Operation::Rule { template, ref numbers, ref slots } => {
                match template.instance.following {
                    Some(_) => Ok(()),
                    None => self.rule(text, template, &self.registers(step, slots), numbers, &[]),
                }
            }
            Operation::Copy(from) => match self.registers(step, &[from, Slot::Operand(0)])[..] {
                [from, to] if from != to => self.chore(text, Chore::Move, &[from, to], &[]),
                _ => Ok(()),
            },
            Operation::Receive(index) => {
                self.chore(text, Chore::Reload, &first(), &[self.frame.incoming(index, self.size)])
            }
            Operation::Pass(index) => {
                self.chore(text, Chore::Spill, &first(), &[self.frame.outgoing(index)])
            }
            Operation::Call(symbol) => self.chore(text, Chore::Call, &[], &[symbol as u64]),
            Operation::Return => {
                for &(register, offset) in &self.saved {
                    self.chore(text, Chore::Reload, &[register], &[offset])?;
                }
                self.chore(text, Chore::Leave, &[], &[self.size])
            }
            Operation::Arrive | Operation::Goto => Ok(()),
        }
    }

    fn chore(
        &self,
        text: &mut String,
        chore: Chore,
        registers: &[usize],
        numbers: &[u64],
    ) -> Result<(), Problem> {
        self.chore_to(text, chore, registers, numbers, &[])
    }

    fn chore_to(
        &self,
        text: &mut String,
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
        self.code(text, template, registers, &wide, targets)
    }

    /// Writes a selected rule, once the rule itself has allowed the allocator's choice.
    fn rule(
        &self,
        text: &mut String,
        template: &Template,
        registers: &[usize],
        numbers: &[I256],
        targets: &Targets,
    ) -> Result<(), Problem> {
        let constraints = template.constraints.get().and_then(Option::as_ref);
        if !constraints.is_some_and(|each| template.instance.allows(each.spelled, registers)) {
            return Err(Problem::unallocatable(template.rule));
        }
        self.code(text, template, registers, numbers, targets)
    }

    fn code(
        &self,
        text: &mut String,
        template: &Template,
        registers: &[usize],
        numbers: &[I256],
        targets: &Targets,
    ) -> Result<(), Problem> {
        let undefined = |why| Problem::Undefined { rule: template.rule.span, why };
        let name = &mut |text: &mut String, piece: &Piece| match *piece {
            Piece::Register(slot, spelling) => {
                spec::write_register(text, &template.spec.machine, registers[slot], spelling)
            }
            Piece::Name(slot, NumberKind::Label) => {
                for (_, node) in targets.iter().filter(|(each, _)| *each == slot) {
                    let _ = write!(text, "{}{node}", self.names.labels);
                }
            }
            Piece::Name(slot, _) => (self.names.symbol)(text, numbers[slot].as_u64()),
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
