//! Where things lie in a frame.
//!
//! From the stack pointer up: the arguments for calls, a few slots, the objects, the other slots.
//! Rules are chosen by objects' offsets, so those are settled before the slots are counted.

use crate::Convention;

/// Objects of more bytes than this, in all, would put every slot out of a short offset's reach.
const LARGE: u64 = 128;
/// How many slots are then kept below them.
const NEAR_SLOTS: u64 = 32;

/// The layout of one procedure's frame.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The offset of each object.
    pub objects: Vec<u64>,
    word: u64,
    /// The bytes from one slot to the next.
    stride: u64,
    near_start: u64,
    near_slots: u64,
    far_start: u64,
    pushed: u64,
    alignment: u64,
}

impl Frame {
    /// A frame for calls of up to `arguments` arguments, and objects of these sizes and alignments.
    pub fn new(convention: &Convention, arguments: usize, objects: &[(u64, u64)]) -> Frame {
        let (word, least) = (convention.word(), convention.spec.frame_offsets.alignment);
        let stride = word.max(least);
        let outgoing = arguments.saturating_sub(convention.abi.arguments.len()) as u64;
        let near_start = (outgoing * word).next_multiple_of(stride);
        let is_large = objects.iter().map(|(size, _)| size).sum::<u64>() > LARGE;
        let near_slots = if is_large { NEAR_SLOTS } else { 0 };
        let mut order: Vec<_> = (0..objects.len()).collect();
        order.sort_by_key(|&object| objects[object].0);
        let (mut offsets, mut end) = (vec![0; objects.len()], near_start + near_slots * stride);
        for object in order {
            let (size, alignment) = objects[object];
            offsets[object] = end.next_multiple_of(alignment.max(least));
            end = offsets[object] + size.max(1);
        }
        Frame {
            objects: offsets,
            word,
            stride,
            near_start,
            near_slots,
            far_start: end.next_multiple_of(stride),
            pushed: convention.abi.pushed(convention.spec.layout()).into(),
            alignment: convention.abi.alignment,
        }
    }

    /// The offset of the slot with this index.
    pub(crate) fn slot(&self, index: u64) -> u64 {
        match index.checked_sub(self.near_slots) {
            Some(far) => self.far_start + far * self.stride,
            None => self.near_start + index * self.stride,
        }
    }

    /// Its size with `slots` slots. A procedure that `calls` needs an aligned stack even if empty.
    pub fn size(&self, slots: u64, calls: bool) -> u64 {
        match self.far_start + slots.saturating_sub(self.near_slots) * self.stride {
            0 if !calls => 0,
            end => (end + self.pushed).next_multiple_of(self.alignment) - self.pushed,
        }
    }

    /// The offset of the argument with this index among those that a call passes on the stack.
    pub(crate) fn outgoing(&self, index: usize) -> u64 {
        index as u64 * self.word
    }

    /// The same for an argument that the procedure receives, if the frame has `size` bytes.
    pub(crate) fn incoming(&self, index: usize, size: u64) -> u64 {
        size + self.pushed + self.outgoing(index)
    }
}
