//! One procedure: its statements, its certificate and its assembly, read side by side.

use crate::apply::Operands;
use crate::assembly::Lines;
use crate::branches::{self, Extent};
use crate::case::Case;
use crate::cover::variable;
use crate::fault::{Checked, fault, require};
use crate::frame::Frame;
use crate::rules::{Known, Rules};
use crate::values::{Place, Unmet, Value, Values};
use crate::{Check, Exit, Fault, InstanceId, Job, Part, Start, Step};
use ir::{Op, Program, Tree, Type};
use spec::Purpose;
use std::borrow::Cow;

pub(crate) struct Walk<'a, 's> {
    pub rules: &'a Rules<'s>,
    program: &'a Program,
    index: usize,
    pub procedure: &'a ir::Procedure,
    pub symbols: &'a [Cow<'a, str>],
    pub evidence: &'a crate::Procedure,
    pub landings: Vec<usize>,
    pub frame: Frame,

    /// A register's index is its place.
    pub values: Values,
    /// The place of the first register's content as the procedure began.
    entered: Place,
    /// The place of the first variable. The spare one follows the last.
    pub variables: Place,

    pub part: &'a Part,
    /// What is left of its steps.
    pub steps: &'a [Step],
    /// What is left of the assembly.
    pub lines: Lines<'a>,
    /// How many instructions have been read, and the offset of the last code.
    pub instructions: u64,
    pub last_code: usize,
    /// The numbers in the leaves of the patterns that are still to be applied, the next last.
    pub leaves: Vec<i128>,
    pub operands: Operands,
    pub case: Case,
    /// The text that must come next.
    pub expected: String,
}

/// Checks that `lines` are the code of the procedure with this index.
pub(crate) fn check(
    check: &Check,
    index: usize,
    lines: Lines,
    evidence: &crate::Procedure,
) -> Checked {
    let Check { rules, program, ref symbols } = *check;
    let (procedure, parts) = (&program.procedures[index], &evidence.parts);
    let registers = rules.spec.machine.registers.len();
    let mut values = Values::default();
    values.add_places(registers);
    let mut walk = Walk {
        rules,
        program,
        index,
        procedure,
        symbols,
        evidence,
        landings: branches::landings(parts, procedure.blocks.len(), lines.at)?,
        frame: Frame::check(rules, procedure, evidence, lines.at)?,
        entered: values.add_places(registers),
        variables: values.add_places(procedure.variables.len() + 1),
        values,
        part: &parts[0],
        steps: &[],
        lines,
        instructions: 0,
        last_code: lines.at,
        leaves: Vec::new(),
        operands: Operands::default(),
        case: Case::default(),
        expected: String::new(),
    };
    let extents = (0..parts.len()).map(|part| walk.part(part)).collect::<Checked<Vec<_>>>()?;
    walk.lines.expect_end()?;
    let instruction_bytes = rules.spec.machine.instruction_bytes.into();
    branches::check_distances(parts, &walk.landings, &extents, instruction_bytes)?;
    walk.values.settle(parts).map_err(|unmet| walk.explain(unmet))
}

impl<'a, 's> Walk<'a, 's> {
    fn part(&mut self, index: usize) -> Checked<Extent> {
        self.part = &self.evidence.parts[index];
        (self.steps, self.last_code) = (&self.part.steps, self.lines.at);
        if index > 0 && self.part.is_written {
            self.expected.clear();
            self.expect_label(index);
            self.expected.push_str(":\n");
            self.lines.expect(&self.expected)?;
        }
        let before = self.instructions;
        match self.part.start {
            Start::Entry => self.entry()?,
            Start::Edge(block) => self.goto(block)?,
            Start::Block(block) => {
                for (position, tree) in self.procedure.blocks[block].statements.iter().enumerate() {
                    let statement = Some((block, position));
                    self.any_statement(tree).map_err(|it| Box::new(Fault { statement, ..*it }))?;
                }
            }
        }
        require(self.steps.is_empty(), self.lines.at, "a part goes on after its end")?;
        self.values.end_part();
        Ok(Extent { instructions: before..self.instructions, branch: self.last_code })
    }

    /// Adds a part's label to the text that is expected.
    pub fn expect_label(&mut self, part: usize) {
        for (before, number) in [(".L", self.index), ("_", part)] {
            self.expected.push_str(before);
            self.expected.push_str(itoa::Buffer::new().format(number));
        }
    }

    fn entry(&mut self) -> Checked {
        let (procedure, carriers) = (self.procedure, &self.rules.abi.arguments);
        for register in self.rules.kept().iter() {
            self.values.set(self.entered + register, Value::initial(register));
        }
        self.linkage(Op::BeginProcedure, self.evidence.frame)?;
        for parameter in 0..procedure.parameters {
            let place = match parameter.checked_sub(carriers.len()) {
                None => carriers[parameter],
                Some(index) => {
                    let offset = self.frame.arguments.start + index as u64 * self.rules.word();
                    self.frame.slot(offset, false, &mut self.values, self.lines.at)?
                }
            };
            self.receive(parameter, Value::initial(place))?;
        }
        // A variable that is left out has no value, so any use that this could reach is refused.
        while let Some(job @ Job::Clear(index)) = self.next_job()? {
            let is_local = (procedure.parameters..procedure.variables.len()).contains(&index);
            require(is_local, self.lines.at, "only a variable that is no parameter starts as 0")?;
            let ty = procedure.variables[index];
            let operands = [variable(index, ty), Tree::leaf(Op::Const, ty, 0)];
            self.statement(job, &Tree::node(Op::Assign, ty, operands))?;
        }
        self.goto(0)
    }

    fn any_statement(&mut self, tree: &Tree) -> Checked {
        match tree.op {
            Op::BeginProcedure => Ok(()),
            Op::Goto => self.goto(tree.operands[0].number as usize),
            Op::Call => self.call(tree),
            Op::Return => self.leave(tree.operands.first()),
            _ => self.statement(Job::Statement, tree),
        }
    }

    fn goto(&mut self, block: usize) -> Checked {
        if self.next_job()? == Some(Job::Goto) {
            let label = Tree::leaf(Op::Label, Type::Ptr, block as i128);
            return self.statement(Job::Goto, &Tree::node(Op::Goto, Type::Ptr, [label]));
        }
        let falls = self.exits_to([block].into_iter())?[0].distance == 0;
        require(falls, self.lines.at, "a jump is missing")
    }

    /// The part's exits, if they lead to `blocks`.
    pub fn exits_to(&self, blocks: impl Iterator<Item = usize>) -> Checked<&'a [Exit]> {
        let block = |exit: &Exit| match self.evidence.parts[exit.part].start {
            Start::Entry => None,
            Start::Block(block) | Start::Edge(block) => Some(block),
        };
        let are_right = self.part.exits.iter().map(block).eq(blocks.map(Some));
        require(are_right, self.lines.at, "control goes to the wrong block")?;
        Ok(&self.part.exits)
    }

    fn call(&mut self, call: &Tree) -> Checked {
        let (abi, (result, arguments)) = (self.rules.abi, call.split_assigned());
        let arguments = arguments.iter().map(|tree| self.pass(tree));
        let arguments = arguments.collect::<Checked<smallvec::SmallVec<[_; 12]>>>()?;
        self.next_job()?;
        let at = self.lines.at;
        require(self.frame.is_aligned, at, "the stack is not aligned for this call")?;
        for (position, &value) in arguments.iter().enumerate() {
            let Some(index) = position.checked_sub(abi.arguments.len()) else {
                self.need(abi.arguments[position], value, at)?;
                continue;
            };
            let slot =
                self.frame.slot(index as u64 * self.rules.word(), true, &mut self.values, at)?;
            self.need(slot, value, at)?;
            // An argument on the stack is the callee's to change.
            self.values.overwrite(slot, at);
        }
        self.linkage(Op::Call, self.program.objects.len() as u64 + call.number as u64)?;
        self.rules.lost_in_calls.iter().try_for_each(|&register| self.overwrite(register, at))?;
        match result {
            Some(variable) => self.receive(variable.number as usize, self.values.get(abi.result)),
            None => Ok(()),
        }
    }

    fn leave(&mut self, result: Option<&Tree>) -> Checked {
        let result = result.map(|tree| self.pass(tree)).transpose()?;
        self.next_job()?;
        let (abi, at) = (self.rules.abi, self.lines.at);
        let as_entered = |walk: &mut Self, register: usize| {
            walk.need(register, walk.values.get(walk.entered + register), at)
        };
        abi.link.into_iter().try_for_each(|link| as_entered(self, link))?;
        self.linkage(Op::EndProcedure, self.evidence.frame)?;
        abi.preserved.iter().try_for_each(|register| as_entered(self, register))?;
        result.into_iter().try_for_each(|value| self.need(abi.result, value, at))?;
        self.exits_to(std::iter::empty()).map(drop)
    }

    /// Checks that the very next step is a rule for `op`, with the callee or the frame's size.
    fn linkage(&mut self, op: Op, number: u64) -> Checked {
        let at = self.lines.at;
        let missing = || fault(at, format!("expected a rule for `{op}`"));
        let [Step::Placed { instance, registers, .. }, rest @ ..] = self.steps else {
            return Err(missing());
        };
        let known = self.known(*instance)?;
        if known.purpose != Purpose::Linkage || known.instance.linkage() != Some(op) {
            return Err(missing());
        }
        self.steps = rest;
        self.place(known, registers, number)?;
        self.code(known)
    }

    /// Checks the copies that come next, and gives the job of the cover after them, if one is.
    pub fn next_job(&mut self) -> Checked<Option<Job>> {
        while let [step, rest @ ..] = self.steps {
            let known = match *step {
                Step::Tree(job) => return Ok(Some(job)),
                Step::Unplaced(instance) | Step::Placed { instance, .. } => self.known(instance)?,
            };
            if !known.purpose.is_copy() {
                break;
            }
            self.steps = rest;
            self.step(known, step)?;
        }
        Ok(None)
    }

    #[inline]
    pub fn known(&self, id: InstanceId) -> Checked<&'a Known<'s>> {
        self.rules.get(id).ok_or_else(|| fault(self.lines.at, "the code of this rule is not known"))
    }

    /// Requires `place` to hold `value` at the offset `at`.
    #[inline]
    pub fn need(&mut self, place: Place, value: Value, at: usize) -> Checked {
        self.values.need(place, value, at).map_err(|unmet| self.explain(unmet))
    }

    #[cold]
    fn explain(&self, unmet: Unmet) -> Box<Fault> {
        let Unmet::Lost { at, place, origin, overwritten } = unmet else {
            return fault(self.last_code, "the procedure has too many live values to be checked");
        };
        let holder = match self.frame.offset_of(place) {
            Some(offset) => format!("the slot at {offset}"),
            None => format!("`{}`", self.rules.spec.machine.registers[place].name),
        };
        let variable = origin.and_then(|origin| origin.checked_sub(self.variables));
        let wanted = match variable.and_then(|index| self.procedure.variable_names.get(index)) {
            Some(name) if !name.is_empty() => format!("the variable `{name}`"),
            _ if origin == Some(self.entered + place) => "what the caller left in it".into(),
            _ => "the value that is needed".into(),
        };
        let mut fault = fault(at, format!("{holder} may not hold {wanted} here"));
        fault.overwritten = overwritten.map(|at| at..at);
        fault
    }
}
