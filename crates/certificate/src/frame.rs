//! Where things lie on the stack, by their offsets from the stack pointer.

use crate::fault::{Checked, fault, require};
use crate::rules::Rules;
use crate::values::{Place, Values};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(crate) struct Frame {
    size: u64,
    word: u64,
    /// The bytes of each object, lowest first.
    objects: Vec<Range<u64>>,
    /// The bytes of the arguments that arrive on the stack.
    pub arguments: Range<u64>,
    /// Whether a call finds the stack aligned.
    pub is_aligned: bool,
    slots: FxHashMap<u64, Place>,
}

impl Frame {
    pub fn check(
        rules: &Rules,
        procedure: &ir::Procedure,
        evidence: &crate::Procedure,
        at: usize,
    ) -> Checked<Frame> {
        let (abi, size, word) = (rules.abi, evidence.frame, rules.word());
        require(size <= i64::MAX as u64, at, "the frame is too large")?;
        let is_whole = evidence.objects.len() == procedure.frame.len();
        require(is_whole, at, "the certificate does not place each object of the frame")?;
        let top = size + u64::from(abi.pushed(rules.spec.layout()));
        let is_aligned = top % abi.alignment == 0;
        let mut objects = Vec::new();
        for (object, &offset) in procedure.frame.iter().zip(&evidence.objects) {
            let (alignment, name) = (u64::from(object.alignment), &object.name);
            let end = offset.saturating_add(u64::from(object.size).max(1));
            if end > size {
                return Err(fault(at, format!("the object `{name}` lies outside the frame")));
            }
            if !is_aligned || alignment > abi.alignment || offset % alignment != 0 {
                return Err(fault(at, format!("the object `{name}` is not aligned")));
            }
            objects.push(offset..end);
        }
        objects.sort_unstable_by_key(|object| object.start);
        let are_apart = objects.windows(2).all(|pair| pair[0].end <= pair[1].start);
        require(are_apart, at, "two objects in the frame overlap")?;
        let stacked = procedure.parameters.saturating_sub(abi.arguments.len()) as u64;
        let arguments = top..top + stacked * word;
        Ok(Frame { size, word, objects, arguments, is_aligned, slots: FxHashMap::default() })
    }

    /// The place of the word at `offset`: a slot of this frame, or an argument if it is only read.
    pub fn slot(
        &mut self,
        offset: u64,
        is_written: bool,
        values: &mut Values,
        at: usize,
    ) -> Checked<Place> {
        let end = offset.saturating_add(self.word);
        let is_owned = end <= self.size || !is_written && self.arguments.contains(&offset);
        require(is_owned, at, "this slot lies outside the frame")?;
        if let Some(&place) = self.slots.get(&offset) {
            return Ok(place);
        }
        // So two slots are one, or have no byte in common.
        require(offset.is_multiple_of(self.word), at, "this slot is not aligned")?;
        let next = self.objects.get(self.objects.partition_point(|object| object.end <= offset));
        require(next.is_none_or(|next| end <= next.start), at, "this slot overlaps an object")?;
        Ok(*self.slots.entry(offset).or_insert(values.add_places(1)))
    }

    pub fn offset_of(&self, place: Place) -> Option<u64> {
        self.slots.iter().find(|(_, each)| **each == place).map(|(&offset, _)| offset)
    }
}
