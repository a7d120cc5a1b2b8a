//! A description's forms as data, for tools that write instructions of their own.

use crate::assembler::Instruction;
use crate::effects::{Effects, Evaluator, State};
use crate::model::{Hole, Meaning, Role};
use crate::{Atom, Machine};
use formula::{BitsKind, Concrete, Domain, Leaf};
use source::Span;

/// One syntax of an instruction or an operand.
#[derive(Clone, Debug)]
pub struct Outline<'a> {
    /// The syntax, with each hole as `<kind>`.
    pub text: &'a str,
    /// Where the description has it.
    pub span: Span,
    /// The text before each hole, and after the last.
    pub between: &'a [String],
    /// Its holes.
    pub holes: Vec<Hole>,
    /// The numbers that its `when` mentions.
    pub constants: Vec<u64>,
}

/// Values for unknown numbers. A `when` reads nothing else.
struct Numbers<'a>(&'a [u64]);

impl State<Concrete> for Numbers<'_> {
    fn register(&mut self, _: usize) -> u128 {
        0
    }

    fn load(&mut self, _: &mut Concrete, _: u128, _: u32, _: u128) -> u128 {
        0
    }

    fn arbitrary(&mut self, _: &mut Concrete, _: Leaf, _: u32) -> u128 {
        0
    }

    fn unknown(&mut self, domain: &mut Concrete, index: usize, width: u32) -> u128 {
        domain.resize(self.0[index].into(), 64, width, true)
    }
}

impl Machine {
    /// The index of each instruction form, in the order of [`Machine::instruction_forms`].
    pub fn described_forms(&self) -> impl Iterator<Item = usize> {
        (0..self.forms.len()).filter(|&form| matches!(self.forms[form].meaning, Meaning::Effect(_)))
    }

    /// The index of each form of the operand `kind`.
    pub fn operand_forms(&self, kind: usize) -> impl Iterator<Item = usize> {
        let forms = self.operands[kind].forms.iter().copied();
        forms.filter(|&form| matches!(self.forms[form].meaning, Meaning::Value(_)))
    }

    /// The kind of operand that may stand before an instruction, if there is one.
    pub fn prefix(&self) -> Option<usize> {
        self.operands.iter().position(|kind| kind.role == Role::Prefix)
    }

    /// What ends an instruction group, if the machine has them.
    pub fn stop(&self) -> Option<&'static str> {
        self.has_groups.then_some(crate::tokens::STOP)
    }

    /// How many spellings of registers there are.
    pub fn spelling_count(&self) -> usize {
        self.spellings.len()
    }

    /// Every word for `register` in that spelling, in order.
    pub fn words_for(&self, register: usize, spelling: usize) -> Vec<&str> {
        let accepted = self.spellings[spelling].accepted.iter();
        let mut words: Vec<_> =
            accepted.filter(|(_, it)| **it == register).map(|(word, _)| word.as_str()).collect();
        words.sort_unstable();
        words
    }

    /// The form with this index.
    pub fn outline(&self, form: usize) -> Outline<'_> {
        let form = &self.forms[form];
        let mut constants = Vec::new();
        if let Some(accepts) = &form.accepts {
            accepts.walk(&mut |bits| {
                if let BitsKind::Constant(value) = bits.kind
                    && !constants.contains(&(value as u64))
                {
                    constants.push(value as u64);
                }
            });
        }
        let (text, between) = (&form.text, &form.between);
        Outline { text, span: form.span, between, holes: form.holes().collect(), constants }
    }

    /// The form that the assembler takes for `instruction`, given its unknown numbers.
    pub fn form_taken(&self, instruction: &Instruction, numbers: &[u64]) -> Option<usize> {
        let (state, effects) = (&mut Numbers(numbers), &mut Effects::new());
        let mut evaluator = Evaluator::new(self, state, effects, 1);
        let mut readings = instruction.readings.iter();
        Some(readings.find(|reading| evaluator.accepts(&mut Concrete, reading) == 1)?.form)
    }

    /// Whether `line` assembles once the `excused` forms count too.
    pub fn excuses(&self, line: &str, atom: &dyn Fn(&str) -> Option<Atom>) -> bool {
        self.parse([line], atom, true).is_ok_and(|code| {
            code.instructions.iter().all(|each| self.form_taken(each, &[]).is_some())
        })
    }
}
