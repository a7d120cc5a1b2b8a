//! Work that is done in sweeps, each in order of rank.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct Agenda {
    waiting: BTreeSet<(u32, usize)>,
    last: (u32, usize),
}

impl Agenda {
    pub fn add(&mut self, rank: u32, item: usize) {
        self.waiting.insert((rank, item));
    }

    pub fn take(&mut self) -> Option<usize> {
        let onward = self.waiting.range((self.last.0, self.last.1 + 1)..).next();
        self.last = *onward.or(self.waiting.first())?;
        self.waiting.take(&self.last).map(|(_, item)| item)
    }
}
