//! Values that tend to find faults.

use fastrand::Rng;
use std::ops::Range;

/// Where a test that is run for real finds itself.
#[derive(Clone, Debug)]
pub(crate) struct Reach {
    /// The memory that it may touch, and in which its symbols lie.
    pub memory: Range<u64>,
    /// The address of its frame.
    pub frame: u64,
}

impl Reach {
    pub fn holds(&self, address: u64, bytes: u32) -> bool {
        self.memory.start <= address && address <= self.memory.end - u64::from(bytes)
    }

    /// An address in it, aligned for any value.
    pub fn address(&self, rng: &mut Rng) -> u64 {
        rng.u64(self.memory.start + 16..self.memory.end - 16) & !15
    }
}

/// A source of values, which remembers the last so as to come near it again.
pub(crate) struct Values {
    pub rng: Rng,
    last: u64,
    /// What the test must keep to, if it is run for real.
    pub reach: Option<Reach>,
    /// Whether many values are addresses within that.
    leans_to_addresses: bool,
}

impl Values {
    pub fn new(seed: u64) -> Values {
        Values { rng: Rng::with_seed(seed), last: 0, reach: None, leans_to_addresses: false }
    }

    pub fn within(seed: u64, reach: &Reach, leans_to_addresses: bool) -> Values {
        Values { reach: Some(reach.clone()), leans_to_addresses, ..Values::new(seed) }
    }

    /// Whether a test may touch these bytes.
    pub fn can_touch(&self, address: u64, bytes: u32) -> bool {
        self.reach.as_ref().is_none_or(|reach| reach.holds(address, bytes))
    }

    /// Notes a number that the test holds, so that later values come near it and its multiples.
    pub fn note(&mut self, bits: u64) {
        self.last = bits;
    }

    /// `width` bits, with zeros above them.
    pub fn bits(&mut self, width: u32) -> u64 {
        let (rng, mask) = (&mut self.rng, u64::MAX >> (64 - width));
        if let Some(reach) = self.reach.as_ref().filter(|_| self.leans_to_addresses) {
            match rng.u32(..4) {
                0 | 1 if width >= 32 => return reach.address(rng),
                // An index that keeps an address aligned.
                2 => return (rng.u64(..16) * 8) & mask,
                _ => {}
            }
        }
        let step = rng.i64(-1..=1) as u64;
        let bits = match rng.u32(..21) {
            // Shift counts.
            0..=2 => rng.u64(..u64::from(width)),
            3 => rng.u64(..8).wrapping_neg(),
            // The edges of this type, signed or not.
            4..=6 => [0u64, 1 << (width - 1)][rng.usize(..2)].wrapping_add(step),
            // The edges of narrower types and of immediates.
            7..=9 => (1u64 << rng.u32(..width))
                .wrapping_mul([1, u64::MAX][rng.usize(..2)])
                .wrapping_add(step),
            10..=11 => self.last.wrapping_add(if rng.bool() { 0 } else { step }),
            // Where a quotient by the last number steps.
            12..=13 => {
                let large = (rng.u64(..) | rng.u64(..)) & (mask >> rng.u32(..2));
                let multiple =
                    (large - large.checked_rem(self.last & mask).unwrap_or(0)).wrapping_add(step);
                if rng.u32(..4) == 0 { multiple.wrapping_neg() } else { multiple }
            }
            // Aligned addresses.
            14..=15 => rng.u64(..) << 3,
            // Masks.
            17 => u64::MAX >> rng.u32(..64) << rng.u32(..width),
            16 => ((rng.u64(..) as i64) >> rng.u32(..64)) as u64,
            _ => rng.u64(..),
        };
        self.last = bits & mask;
        self.last
    }
}
