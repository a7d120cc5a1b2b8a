//! What a test's procedure must observe, and whether it did.

use itertools::Itertools;
use machine::Processor;
use replay::Held;

/// A value, and how it must be held.
pub(super) struct Outcome<'a> {
    pub held: Held<'a>,
    /// The fields of that which are observed.
    pub fields: Vec<usize>,
    pub value: u64,
    /// The memory and the other registers.
    pub state: Processor,
}

/// What the driver must print, in this order.
#[derive(Default)]
pub(super) struct Wanted<'a> {
    /// Which ways out are right, if it is a branch.
    pub ways: Option<Vec<u64>>,
    pub outcome: Option<Outcome<'a>>,
    /// The arguments that stay live throughout.
    pub kept: Vec<u64>,
    /// The bytes around a store.
    pub window: Vec<u64>,
}

impl Wanted<'_> {
    /// What is wrong with the `words` that the driver printed, if anything is.
    pub fn judge(self, mut words: &[u64]) -> Option<String> {
        let mut take = |count: usize| words.split_off(..count).unwrap_or_default();
        if let Some(ways) = &self.ways
            && !take(1).iter().any(|way| ways.contains(way))
        {
            return Some("it goes the wrong way".into());
        }
        if let Some(Outcome { held, fields, value, mut state }) = self.outcome {
            let contents = take(fields.len());
            for (&field, &content) in fields.iter().zip(contents) {
                state.registers[held.registers[field]] = content.into();
            }
            if !held.stands_for(&state, value) {
                let contents = contents.iter().map(|content| format!("{content:#x}")).join(" and ");
                return Some(format!("it leaves {contents}, and the value is {value:#x}"));
            }
        }
        if take(self.kept.len()) != self.kept {
            return Some("it changes a value that is live across it".into());
        }
        let bytes = |bytes: &[u64]| bytes.iter().map(|byte| format!("{byte:02x}")).join(" ");
        let (found, wanted) = (take(self.window.len()), &self.window);
        (found != wanted)
            .then(|| format!("it leaves the bytes {}, not {}", bytes(found), bytes(wanted)))
    }
}
