//! Every register assignment that a rule allows, up to swapping registers that it cannot tell apart.

use machine::{Machine, RegisterSet, is_word_character};
use spec::{Instance, Piece, Spec, Spelling};

/// The most assignments tried for one instance.
pub(crate) const MAX_ASSIGNMENTS: usize = 200_000;

struct Search<'a> {
    instance: &'a Instance,
    spelled: RegisterSet,
    /// Sets of interchangeable registers, which between them hold every register.
    groups: Vec<RegisterSet>,
    found: Vec<Vec<usize>>,
    steps: usize,
}

/// The assignments, those that share least first; unless there are too many.
///
/// `spelled` is what the allocator keeps a `temp` out of.
pub(crate) fn assignments(
    spec: &Spec,
    instance: &Instance,
    spelled: RegisterSet,
) -> Option<Vec<Vec<usize>>> {
    let machine = &spec.machine;
    let everything: RegisterSet = (0..machine.registers.len()).collect();
    let lines = instance.paths.iter().flat_map(|path| &path.lines).map(|line| &line.pieces);
    let mut texts = lines.chain(
        instance
            .uses()
            .map(|each| &spec[each.contract])
            .filter(|contract| contract.means_its_text())
            .filter_map(|contract| contract.text.as_ref()),
    );
    let distinct = if texts.all(|text| spells_registers_whole(machine, text)) {
        instance.spelled_registers(spec) | machine.registers_implied_by_operands()
    } else {
        everything
    };
    let fields = instance.uses().flat_map(|each| &spec[each.contract].registers);
    let classes = instance.registers.iter().chain(fields).map(|slot| slot.class);
    let groups = everything.split_by(
        classes
            .chain([spelled, instance.clobbers])
            .chain(machine.distinctions().iter().copied())
            .chain(distinct.iter().map(RegisterSet::only)),
    );
    let mut search = Search { instance, spelled, groups, found: Vec::new(), steps: 0 };
    search.extend(&mut Vec::new())?;
    search.found.sort_by_cached_key(|registers| {
        std::cmp::Reverse((registers.iter().copied().collect::<RegisterSet>() - spelled).len())
    });
    Some(search.found)
}

impl Search<'_> {
    fn extend(&mut self, chosen: &mut Vec<usize>) -> Option<()> {
        self.steps += 1;
        if self.found.len() > MAX_ASSIGNMENTS || self.steps > 8 * MAX_ASSIGNMENTS {
            return None;
        }
        if chosen.len() == self.instance.registers.len() {
            self.found.push(chosen.clone());
            return Some(());
        }
        let allowed = self.instance.allowed_next(self.spelled, chosen);
        let used: RegisterSet = chosen.iter().copied().collect();
        // The last of a group, since a machine's first registers tend to have jobs of their own.
        let fresh =
            self.groups.iter().filter_map(|&group| ((group & allowed) - used).iter().last());
        for register in fresh.chain((allowed & used).iter()).collect::<Vec<_>>() {
            chosen.push(register);
            self.extend(chosen)?;
            chosen.pop();
        }
        Some(())
    }
}

/// Whether each register hole in `text` is read back as that same register. One that fuses with
/// its neighbours, or is a bare number, means something else for each register that fills it.
fn spells_registers_whole(machine: &Machine, text: &[Piece]) -> bool {
    text.iter().enumerate().all(|(index, piece)| {
        let Piece::Register(_, spelling) = piece else { return true };
        let prefix = match index.checked_sub(1).map(|before| &text[before]) {
            None => "",
            Some(Piece::Text(before)) if index == 1 || !before.chars().all(is_word_character) => {
                &before
                    [before.trim_end_matches(|last| is_word_character(last) || last == '%').len()..]
            }
            Some(_) => return false,
        };
        let ends = text.get(index + 1).is_none_or(
            |after| matches!(after, Piece::Text(after) if !after.starts_with(is_word_character)),
        );
        let numbered = |register: usize| {
            machine.register_written(&format!("{prefix}{}", machine.registers[register].number))
                == Some((register, 0))
        };
        ends && if *spelling == Spelling::Number {
            machine.allocatable.iter().all(numbered)
        } else {
            prefix.is_empty()
        }
    })
}
