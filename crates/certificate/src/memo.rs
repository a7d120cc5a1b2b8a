//! The paths that a rule of one number has taken. Offsets and small constants come again and again,
//! and their conditions are the dearest part of the check.

use crate::fault::Checked;
use bits::I256;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Each cell has a number in its upper 48 bits, and one more than its path in the lower 16.
pub(crate) struct Memo(Box<[AtomicU64; 256]>);

impl Memo {
    pub fn new() -> Memo {
        Memo(Box::new([const { AtomicU64::new(0) }; 256]))
    }

    /// What `find` gives, or gave before for this number.
    #[inline]
    pub fn path(&self, number: I256, find: impl FnOnce() -> Checked<usize>) -> Checked<usize> {
        let small = i64::try_from(number).ok().filter(|number| number << 16 >> 16 == *number);
        let Some(key) = small.map(|number| (number << 16) as u64) else { return find() };
        let cell = &self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize];
        match cell.load(Relaxed) ^ key {
            found @ 1..=0xffff => Ok(found as usize - 1),
            _ => find().inspect(|&path| {
                u16::try_from(path + 1)
                    .into_iter()
                    .for_each(|it| cell.store(key | u64::from(it), Relaxed))
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_number_gets_anothers_path() {
        let memo = super::Memo::new();
        let numbers = (0..70).flat_map(|shift| (-40..40).map(move |low: i128| low << shift));
        for number in numbers.clone().chain(numbers).flat_map(|number| [number; 2]) {
            let path = number.rem_euclid(251) as usize;
            assert_eq!(memo.path(number.into(), || Ok(path)), Ok(path));
        }
    }
}
