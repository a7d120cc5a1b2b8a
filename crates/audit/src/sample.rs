//! Instructions drawn from a description's forms, with holes that can be filled again.

use fastrand::Rng;
use machine::{Atom, Hole, Machine, RegisterSet};
use std::fmt::Write;

/// The symbol in the middle of the memory that instructions may touch.
pub const CELL: &str = "cell";
/// The label that they may jump to.
pub const TARGET: &str = "target";

/// What the two names stand for.
pub fn atoms(cell: u64, target: u64) -> impl Fn(&str) -> Option<Atom> {
    move |word| match word {
        CELL => Some(Atom::Address(cell)),
        _ if word.starts_with(TARGET) => Some(Atom::Address(target)),
        _ => None,
    }
}

/// Addresses for them, until a linker has chosen some.
pub const PROVISIONAL: (u64, u64) = (0x7020, 0x4000);

/// What fills a hole.
#[derive(Clone, Debug)]
pub enum Filling<'a> {
    Register(&'a str),
    Number(u64),
    /// A number, to be left to the assembler's arithmetic.
    Expression(String),
    /// [`CELL`] plus this.
    Cell(i64),
    Target,
}

#[derive(Clone, Debug)]
pub struct Slot<'a> {
    /// The text before it.
    pub before: String,
    /// The form that has the hole, and which of its holes it is.
    pub place: (usize, usize),
    pub filling: Filling<'a>,
    /// The numbers in the conditions of that form and of those around it.
    pub constants: Vec<u64>,
    /// The instruction's own hole that it is, or lies in.
    within: usize,
}

/// Tells apart the uses of a hole, whose operand may stand in several places under several conditions.
pub type Setting = ((usize, usize), usize, Vec<u64>);

impl Slot<'_> {
    pub fn setting(&self) -> Setting {
        (self.place, self.within, self.constants.clone())
    }
}

/// One instruction.
#[derive(Clone, Debug, Default)]
pub struct Sample<'a> {
    pub slots: Vec<Slot<'a>>,
    /// The text after the last slot.
    pub end: String,
}

impl<'a> Sample<'a> {
    /// The instruction, with each slot written by `write`.
    pub fn written(&self, mut write: impl FnMut(&mut String, usize, &Filling)) -> String {
        let mut text = String::with_capacity(48);
        for (index, slot) in self.slots.iter().enumerate() {
            text.push_str(&slot.before);
            write(&mut text, index, &slot.filling);
        }
        text + &self.end
    }

    pub fn text(&self) -> String {
        self.written(|text, _, filling| filling.write(text))
    }

    pub fn with(&self, slot: usize, filling: Filling<'a>) -> Sample<'a> {
        let mut changed = self.clone();
        changed.slots[slot].filling = filling;
        changed
    }

    /// The number in each slot, or 0.
    pub fn numbers(&self) -> Vec<u64> {
        let number =
            |slot: &Slot| if let Filling::Number(number) = slot.filling { number } else { 0 };
        self.slots.iter().map(number).collect()
    }
}

impl Filling<'_> {
    pub fn write(&self, text: &mut String) {
        let _ = match *self {
            Filling::Register(word) => write!(text, "{word}"),
            Filling::Number(number) if (number as i64).unsigned_abs() < 1 << 15 => {
                write!(text, "{}", number as i64)
            }
            Filling::Number(number) if number > u64::MAX << 33 => {
                write!(text, "-{:#x}", number.wrapping_neg())
            }
            Filling::Number(number) => write!(text, "{number:#x}"),
            Filling::Expression(ref expression) => write!(text, "{expression}"),
            Filling::Cell(0) => write!(text, "{CELL}"),
            Filling::Cell(offset) => write!(text, "{CELL}{offset:+}"),
            Filling::Target => write!(text, "{TARGET}"),
        };
    }
}

/// Draws samples of one machine.
pub struct Sampler<'a> {
    pub machine: &'a Machine,
    /// By spelling and register, the words for it.
    words: Vec<Vec<Vec<&'a str>>>,
    /// A word for each kind of register that instructions can tell apart, in each spelling.
    pub representatives: Vec<&'a str>,
}

impl<'a> Sampler<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let registers = 0..machine.registers.len();
        let words =
            |spelling| registers.clone().map(|it| machine.words_for(it, spelling)).collect();
        let sets = machine.distinctions().iter().copied();
        let groups = sets.clone().fold(machine.allocatable, |a, b| a | b).split_by(sets);
        let ends = groups.iter().flat_map(|group| [group.first(), group.iter().last()]).flatten();
        let mut representatives: Vec<_> = ends
            .flat_map(|it| {
                (0..machine.spelling_count()).filter_map(move |way| machine.spell(it, way))
            })
            .collect();
        representatives.sort_unstable();
        representatives.dedup();
        Sampler {
            machine,
            words: (0..machine.spelling_count()).map(words).collect(),
            representatives,
        }
    }

    /// An instruction of `form`, whose numbers are all 0.
    pub fn draw(&self, form: usize, rng: &mut Rng) -> Sample<'a> {
        let (mut sample, mut used) = (Sample::default(), RegisterSet::default());
        let machine = self.machine;
        let is_stop = machine.stop() == Some(machine.outline(form).text);
        if let Some(kind) = machine.prefix().filter(|_| !is_stop && rng.bool()) {
            self.extend(&mut sample, self.pick_form(kind, rng), &[], &mut used, rng);
            sample.end.push(' ');
        }
        self.extend(&mut sample, form, &[], &mut used, rng);
        // A symbol of the instruction's own is a label if the instruction can jump.
        let code = machine.assemble([sample.text().as_str()], &atoms(0, 0));
        if code.is_ok_and(|code| code.first_branch(machine).is_some()) {
            for slot in &mut sample.slots {
                if slot.place.0 == form && matches!(slot.filling, Filling::Cell(_)) {
                    slot.filling = Filling::Target;
                }
            }
        }
        sample
    }

    fn pick_form(&self, kind: usize, rng: &mut Rng) -> usize {
        let forms: Vec<_> = self.machine.operand_forms(kind).collect();
        forms[rng.usize(..forms.len())]
    }

    fn extend(
        &self,
        sample: &mut Sample<'a>,
        form: usize,
        outer: &[u64],
        used: &mut RegisterSet,
        rng: &mut Rng,
    ) {
        let outline = self.machine.outline(form);
        let constants = [outer, &outline.constants].concat();
        for (index, (&hole, before)) in outline.holes.iter().zip(outline.between).enumerate() {
            sample.end.push_str(before);
            let filling = match hole {
                Hole::Operand(kind) => {
                    let first = sample.slots.len();
                    self.extend(sample, self.pick_form(kind, rng), &constants, used, rng);
                    sample.slots[first..].iter_mut().for_each(|slot| slot.within = index);
                    continue;
                }
                Hole::Register { class, spelling } => {
                    Filling::Register(self.register(class, spelling, used, rng))
                }
                Hole::Number => Filling::Number(0),
                Hole::Symbol { .. } => Filling::Cell(0),
            };
            let (before, constants) = (std::mem::take(&mut sample.end), constants.clone());
            sample.slots.push(Slot {
                before,
                place: (form, index),
                filling,
                constants,
                within: index,
            });
        }
        sample.end.extend(outline.between.last().map(String::as_str));
    }

    /// Often one that the instruction already has, or one with a job of its own.
    fn register(
        &self,
        class: RegisterSet,
        spelling: usize,
        used: &mut RegisterSet,
        rng: &mut Rng,
    ) -> &'a str {
        let words = &self.words[spelling];
        let class: RegisterSet = class.iter().filter(|&it| !words[it].is_empty()).collect();
        let preferred = match rng.u32(..8) {
            0 | 1 => class & *used,
            2 => class - self.machine.allocatable,
            3 => class.iter().take(3).collect(),
            _ => class,
        };
        let choices: Vec<_> = if preferred.is_empty() { class } else { preferred }.iter().collect();
        let Some(register) = rng.choice(choices) else { return "?" };
        used.extend([register]);
        match self.machine.spell(register, spelling) {
            Some(usual) if rng.u32(..8) != 0 => usual,
            _ => words[register][rng.usize(..words[register].len())],
        }
    }
}
