//! What one rule needs of the values, and what it does to them.

use crate::fault::{Checked, fault, require};
use crate::rules::Known;
use crate::values::{Place, Value};
use crate::walk::Walk;
use crate::{Fault, Step};
use bits::I256;
use ir::Op;
use spec::{ContractId, Node, Purpose};

/// The nonterminals that have been made and not yet used, the latest last.
#[derive(Default)]
pub(crate) struct Operands {
    contracts: Vec<ContractId>,
    numbers: Vec<I256>,
    /// For each, the values of its register fields, and then of what else it relies on.
    values: Vec<Value>,
    /// The place of each variable in the pattern of the rule that is being checked.
    variables: Vec<Place>,
    /// Each register that that rule reads, with the value that it must hold.
    read: Vec<(usize, Value)>,
}

impl Operands {
    pub fn are(&self, only: Option<ContractId>) -> bool {
        self.contracts == only.as_slice()
    }

    /// Adds a nonterminal of the ABI. It has one register, and relies on nothing else.
    pub fn give_register(&mut self, contract: ContractId, value: Value) {
        self.contracts.push(contract);
        self.values.push(value);
    }

    pub fn take_register(&mut self) -> Value {
        self.contracts.pop();
        take(&mut self.values)
    }
}

fn take<T>(stack: &mut Vec<T>) -> T {
    stack.pop().expect("a nonterminal or a pattern has put all its fields there")
}

impl Walk<'_, '_> {
    /// Checks a copy, or a rule of a cover whose patterns have been matched.
    pub fn step(&mut self, known: &Known, step: &Step) -> Checked {
        let checked = match *step {
            Step::Placed { ref registers, offset, .. } => {
                self.place(known, registers, offset).and_then(|()| match known.purpose {
                    Purpose::Covers => self.placed(known),
                    _ => self.copy(known, offset),
                })
            }
            _ => self.unplaced(known),
        };
        checked.map_err(|fault| Box::new(Fault { rule: Some(known.rule), ..*fault }))
    }

    fn placed(&mut self, known: &Known) -> Checked {
        self.take_inputs(known)?;
        for index in 0..self.operands.read.len() {
            let (register, value) = self.operands.read[index];
            self.need(register, value, self.lines.at)?;
        }
        self.operands.read.clear();
        self.code(known)?;
        self.give_output(known)
    }

    fn unplaced(&mut self, known: &Known) -> Checked {
        let (spec, at) = (self.rules.spec, self.lines.at);
        let stand_ins =
            known.stand_ins(spec).ok_or_else(|| fault(at, "this rule needs registers"))?;
        self.case.registers.clone_from(&stand_ins.registers);
        self.case.numbers.resize(known.instance.numbers.len(), I256::ZERO);
        self.take_inputs(known)?;
        for &register in &stand_ins.real {
            let read = self.operands.read.iter().find(|(each, _)| *each == register).copied();
            read.into_iter().try_for_each(|(_, value)| self.need(register, value, at))?;
        }
        let is_silent = known.instance.paths[self.case.path(known, at)?].lines.is_empty();
        require(is_silent, at, "this rule has code here, and needs registers")?;
        self.give_output(known)
    }

    /// Takes the rule's leaves and operands, and lists what it reads.
    fn take_inputs(&mut self, known: &Known) -> Checked {
        let (instance, rules, at) = (known.instance, self.rules, self.lines.at);
        self.case.labels.clear();
        self.operands.read.clear();
        self.operands.variables.resize(instance.variables.len(), 0);
        for node in &known.leaves {
            let number = take(&mut self.leaves);
            match *node {
                Node::Variable(index) => {
                    let (place, each) =
                        (self.variables + number as usize, &instance.variables[index]);
                    self.operands.variables[index] = place;
                    if each.read {
                        let register = self.case.registers[each.home.registers[0]];
                        self.operands.read.push((register, self.values.get(place)));
                    }
                }
                Node::Leaf(Op::Label, _, slot) => self.case.labels.push((slot, number as usize)),
                Node::Leaf(Op::FrameAddr, _, slot) => {
                    self.case.numbers[slot] = self.evidence.objects[number as usize].into()
                }
                Node::Leaf(_, _, slot) => self.case.numbers[slot] = number.into(),
                Node::Operator(..) | Node::Operand(_) => {}
            }
        }
        for operand in instance.operands.iter().rev() {
            let is_made = self.operands.contracts.pop() == Some(operand.contract);
            require(is_made, at, "an operand is not the nonterminal that the rule takes")?;
            for &register in rules.relied_on(operand.contract).iter().rev() {
                let value = take(&mut self.operands.values);
                self.need(register, value, at)?;
            }
            for &slot in operand.registers.iter().rev() {
                let value = take(&mut self.operands.values);
                self.operands.read.push((self.case.registers[slot], value));
            }
            for field in (0..operand.numbers.len()).rev() {
                self.case.numbers[operand.slot(field)] = take(&mut self.operands.numbers);
            }
        }
        match instance.following {
            Some(following) => self.place_labels(following),
            None => require(self.case.labels.is_empty(), at, "this rule is no branch"),
        }
    }

    /// Adds the rule's result, or assigns its variable. What is still listed as read is not in its
    /// register, which only stands in.
    fn give_output(&mut self, known: &Known) -> Checked {
        let Walk { operands, values, case, .. } = self;
        let content = |slot: usize| {
            let read = operands.read.iter().find(|(each, _)| *each == case.registers[slot]);
            read.map_or(values.get(case.registers[slot]), |&(_, value)| value)
        };
        if let Some(result) = &known.instance.result {
            operands.contracts.push(result.contract);
            for &slot in &result.registers {
                operands.values.push(content(slot));
            }
            for &register in self.rules.relied_on(result.contract) {
                operands.values.push(values.get(register));
            }
            for int in &result.numbers {
                operands.numbers.push(case.value(int, self.lines.at)?);
            }
        } else if let Some(assigned) = known.instance.assigned() {
            let value = content(known.instance.variables[assigned].home.registers[0]);
            values.set(operands.variables[assigned], value);
        }
        Ok(())
    }

    /// Turns the labels' blocks into parts, and gives them the addresses that the rule was told.
    fn place_labels(&mut self, following: usize) -> Checked {
        let exits = self.exits_to(self.case.labels.iter().map(|&(_, block)| block))?;
        // A rule sees only how far apart addresses are.
        let end = -I256::from(exits.iter().map(|exit| exit.distance).fold(0, i64::min));
        self.case.numbers[following] = end;
        for ((slot, target), exit) in self.case.labels.iter_mut().zip(exits) {
            let address = end + I256::from(exit.distance);
            let is_address = address.max(end) >> self.rules.spec.layout().pointer_width == 0;
            require(is_address, self.lines.at, "a label is further away than any address")?;
            (self.case.numbers[*slot], *target) = (address, self.landings[exit.part]);
        }
        Ok(())
    }

    fn copy(&mut self, known: &Known, offset: u64) -> Checked {
        let (instance, machine, at) = (known.instance, &self.rules.spec.machine, self.lines.at);
        let register = |each: &spec::Use| self.case.registers[each.registers[0]];
        let from = instance.operands.first().map(register);
        let to = instance.result.as_ref().map(register);
        let mut slot = |register: usize, is_written| {
            let is_word = machine.registers[register].width == machine.register_width;
            require(is_word, at, "this register is not as wide as a slot")?;
            self.frame.slot(offset, is_written, &mut self.values, at)
        };
        let (from, to) = match (known.purpose, from, to) {
            (Purpose::Move, Some(from), Some(to)) => (from, to),
            (Purpose::Spill, Some(from), _) => (from, slot(from, true)?),
            (Purpose::Reload, _, Some(to)) => (slot(to, false)?, to),
            _ => return Err(fault(at, "this rule is out of place")),
        };
        let value = self.values.get(from);
        self.code(known)?;
        self.values.set(to, value);
        Ok(())
    }
}
