//! One case of one rule: that it is among those that were proved, and that its code comes next in
//! the assembly.

use crate::fault::{Checked, fault, require};
use crate::rules::Known;
use crate::walk::Walk;
use bits::I256;
use formula::Int;
use spec::{NumberKind, Piece};
use std::fmt::Write;

/// What is in the slots of the rule that is being checked.
#[derive(Default)]
pub(crate) struct Case {
    pub registers: Vec<usize>,
    pub numbers: Vec<I256>,
    /// The slot of each label, with the part whose label it is.
    pub labels: Vec<(usize, usize)>,
}

impl Case {
    #[inline]
    pub fn value(&self, int: &Int, at: usize) -> Checked<I256> {
        match *int {
            Int::Literal(number) => Ok(number),
            Int::Number(slot) => Ok(self.numbers[slot]),
            _ => (int.value(&self.numbers, &self.registers))
                .map_err(|why| fault(at, format!("the rule meets {why}"))),
        }
    }

    /// The index of the path that the rule takes, if it applies.
    #[inline]
    pub fn path(&self, known: &Known, at: usize) -> Checked<usize> {
        match &known.memo {
            Some(memo) => memo.path(self.numbers[0], || self.find_path(known, at)),
            None => self.find_path(known, at),
        }
    }

    fn find_path(&self, known: &Known, at: usize) -> Checked<usize> {
        for given in &known.given {
            let message = "the rule is not proved for this offset, size or label";
            require(self.value(given, at)? != 0, at, message)?;
        }
        for condition in &known.instance.conditions {
            require(self.value(&condition.holds, at)? != 0, at, "the rule's condition is false")?;
        }
        for (index, path) in known.instance.paths.iter().enumerate() {
            if self.value(&path.taken, at)? != 0 {
                return Ok(index);
            }
        }
        Err(fault(at, "the rule has no code for this case"))
    }
}

impl Walk<'_, '_> {
    /// Puts `registers` in the rule's slots, if it allows them, and `number` in each of the others.
    pub fn place(&mut self, known: &Known, registers: &[u8], number: u64) -> Checked {
        let (case, instance) = (&mut self.case, known.instance);
        case.registers.clear();
        case.registers.extend(registers.iter().map(|&register| usize::from(register)));
        case.numbers.clear();
        case.numbers.resize(instance.numbers.len(), number.into());
        let is_whole = registers.len() == instance.registers.len();
        let is_allowed = is_whole && instance.allows(known.spelled, &case.registers);
        require(is_allowed, self.lines.at, "the rule does not allow these registers")
    }

    /// Reads the rule's code from the assembly, and notes what that may change.
    pub fn code(&mut self, known: &Known) -> Checked {
        let at = self.lines.at;
        let path = self.case.path(known, at)?;
        let lines = &known.instance.paths[path].lines;
        if lines.is_empty() {
            return Ok(());
        }
        require(self.part.is_written, at, "a part that has code is left out of the assembly")?;
        self.expected.clear();
        for line in lines {
            self.expected.push('\t');
            line.pieces.iter().try_for_each(|piece| self.expect_piece(piece))?;
            self.expected.push('\n');
        }
        self.lines.expect(&self.expected)?;
        self.instructions += known.lengths[path];
        self.last_code = at;
        for &slot in &known.written {
            self.overwrite(self.case.registers[slot], at)?;
        }
        known.clobbers.iter().try_for_each(|&register| self.overwrite(register, at))
    }

    #[inline]
    fn expect_piece(&mut self, piece: &Piece) -> Checked {
        let (case, text, at) = (&self.case, &mut self.expected, self.lines.at);
        let nameless = || fault(at, "the rule names a label or a symbol that it is not given");
        match *piece {
            Piece::Text(ref literal) => text.push_str(literal),
            Piece::Register(slot, spelling) => {
                spec::write_register(text, &self.rules.spec.machine, case.registers[slot], spelling)
            }
            Piece::Number(ref int) => {
                let number = case.value(int, at)?;
                match i64::try_from(number) {
                    Ok(number) => text.push_str(itoa::Buffer::new().format(number)),
                    Err(_) => _ = write!(text, "{number}"),
                }
            }
            Piece::Name(slot, NumberKind::Label) => {
                let label = case.labels.iter().find(|(each, _)| *each == slot);
                self.expect_label(label.ok_or_else(nameless)?.1);
            }
            Piece::Name(slot, _) => {
                let index = usize::try_from(case.numbers[slot]).ok();
                text.push_str(index.and_then(|it| self.symbols.get(it)).ok_or_else(nameless)?);
            }
        }
        Ok(())
    }

    /// Notes that the code at the offset `at` may change `register`.
    #[inline]
    pub fn overwrite(&mut self, register: usize, at: usize) -> Checked {
        if self.rules.is_steady[register] {
            let name = &self.rules.spec.machine.registers[register].name;
            return Err(fault(at, format!("`{name}` may change, and the procedure relies on it")));
        }
        self.values.overwrite(register, at);
        Ok(())
    }
}
