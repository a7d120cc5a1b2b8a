//! Instruction groups: until a stop, no instruction may touch a register that an earlier one wrote.
//!
//! Code must also end its last group if that wrote anything, so all code starts in a clean one.

use crate::effects::{Effect, Effects};
use formula::Domain;

/// The registers written since the last stop, each with the condition under which it was.
#[derive(Debug)]
pub(crate) struct Group<W>(Vec<(W, usize)>);

impl<W> Default for Group<W> {
    fn default() -> Self {
        Group(Vec::new())
    }
}

impl<W: Copy> Group<W> {
    pub fn written(&self) -> &[(W, usize)] {
        &self.0
    }

    /// Takes in one instruction. Gives the registers that it must not touch and does, and when.
    pub fn step<D: Domain<Word = W>>(
        &mut self,
        domain: &mut D,
        effects: &Effects<W>,
    ) -> Vec<(W, usize)> {
        let (mut hazards, earlier) = (Vec::new(), self.0.len());
        for &(guard, effect) in effects {
            if let Effect::Read(register) | Effect::Write(register, _) = effect {
                let writes = self.0[..earlier].iter().filter(|(_, written)| *written == register);
                hazards.extend(writes.map(|&(was, _)| (domain.narrow(was, guard, true), register)));
            }
            if let Effect::Write(register, _) = effect {
                self.0.push((guard, register));
            }
        }
        // A branch that is taken ends its group too.
        for &(guard, effect) in effects {
            if matches!(effect, Effect::Stop | Effect::Jump(_) | Effect::Skip(_)) {
                self.0.iter_mut().for_each(|(was, _)| *was = domain.narrow(*was, guard, false));
            }
        }
        self.0.retain(|(was, _)| domain.known(*was) != Some(0));
        hazards
    }
}
