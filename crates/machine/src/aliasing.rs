//! Which registers an operand stands for, as `same` needs to know.

use crate::assembler::Argument;
use crate::model::{Meaning, Statement, Target};
use crate::{Machine, RegisterSet};
use formula::{Bits, BitsKind, Leaf};

/// Whether `leaf` goes into the value of `bits` other than by way of an address.
fn is_part_of(leaf: Leaf, bits: &Bits) -> bool {
    match bits.kind {
        BitsKind::Leaf(own) => own == leaf,
        BitsKind::Load(_) => false,
        _ => bits.operands().iter().any(|operand| is_part_of(leaf, operand)),
    }
}

impl Machine {
    /// The registers that `argument` is, or is a part of: those that it both reads and writes.
    pub(crate) fn registers_of(&self, argument: &Argument) -> RegisterSet {
        match argument {
            Argument::Register(register) => RegisterSet::only(*register),
            Argument::Operand(reading) => {
                let form = &self.forms[reading.form];
                let (Meaning::Value(value), Some(write)) = (&form.meaning, &form.write) else {
                    return RegisterSet::default();
                };
                self.written_of(value, write, &reading.arguments)
            }
            Argument::Value(..) | Argument::Local(_) => RegisterSet::default(),
        }
    }

    fn written_of(&self, value: &Bits, write: &[Statement], arguments: &[Argument]) -> RegisterSet {
        let written = |statement: &Statement| match *statement {
            Statement::Write(Target::Register(register), _)
                if is_part_of(Leaf::Register(register), value) =>
            {
                RegisterSet::only(register)
            }
            Statement::Write(Target::Hole(hole), _) if is_part_of(Leaf::Input(hole), value) => {
                self.registers_of(&arguments[hole])
            }
            Statement::If(_, ref then, ref otherwise) => {
                self.written_of(value, then, arguments)
                    | self.written_of(value, otherwise, arguments)
            }
            _ => RegisterSet::default(),
        };
        write.iter().map(written).fold(RegisterSet::default(), |all, each| all | each)
    }
}
