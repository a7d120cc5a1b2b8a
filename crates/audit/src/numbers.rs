//! Numbers worth trying, and the search for those at which an instruction stops assembling.

use fastrand::Rng;

/// As many edges as a few intervals have.
pub const FEW_EDGES: usize = 6;

/// Content for a register or for memory: an edge of some width, or anything.
pub fn content(rng: &mut Rng) -> u64 {
    let near: u64 = [0, 0, 1 << 7, 1 << 15, 1 << 31, 1 << 63, 8, 16, 32, 64][rng.usize(..10)];
    let edge = near.wrapping_add_signed([0, 0, -1, 1][rng.usize(..4)]);
    match rng.u32(..10) {
        0..3 => edge,
        3 | 4 => edge.wrapping_neg(),
        // A narrow instruction must ignore what lies above its operand.
        5 => edge ^ (rng.u64(..) << (8 << rng.u32(..3))),
        6 => rng.u64(..70),
        7 => rng.u64(..) >> rng.u32(..64) << rng.u32(..64),
        _ => rng.u64(..),
    }
}

/// Numbers spread over all 64 bits, and close around `constants`, in order.
pub fn candidates(constants: &[u64], rng: &mut Rng) -> Vec<u64> {
    let mut centres: Vec<u64> = (0..64).map(|bit| 1 << bit).chain([0]).collect();
    for &constant in constants {
        centres.push(constant);
        centres.extend(constants.iter().map(|other| constant.wrapping_sub(*other)));
    }
    // An aligned offset ends a step below its bound.
    let steps = [0, 1, -1, -2, -4, -8, -4096];
    let near = centres.iter().flat_map(|centre| steps.map(|step| centre.wrapping_add_signed(step)));
    let mut all: Vec<u64> = near.collect();
    for _ in 0..48 {
        // A run of ones, or any bits, in one field or repeated in all.
        let size: u32 = 2 << rng.u32(..6);
        let bits = if rng.bool() { u64::MAX } else { rng.u64(..) } >> (64 - rng.u32(1..=size));
        let repeated = (0..64).step_by(size as usize).fold(0, |all, at| all | bits << at);
        let repeated = repeated.rotate_left(rng.u32(..64));
        all.extend([repeated, repeated >> 32, bits << (4 * rng.u32(..16))]);
    }
    let negated: Vec<u64> = all.iter().map(|number| number.wrapping_neg()).collect();
    // An assembler may take a number of 16 or 32 bits for a negative one.
    let cut = negated.iter().flat_map(|number| [number & 0xffff, number & 0xffff_ffff]);
    all.extend(cut.chain(negated.iter().copied()));
    all.sort_unstable();
    all.dedup();
    all
}

/// What a condition makes of the numbers.
pub struct Scan {
    /// Candidates that pass it.
    pub inside: Vec<u64>,
    /// Candidates that do not.
    pub outside: Vec<u64>,
    /// Neighbours, of which the first passes and the second does not.
    pub edges: Vec<[u64; 2]>,
}

/// Tries the sorted `candidates`, and bisects wherever two in a row differ.
pub fn scan(candidates: &[u64], mut passes: impl FnMut(u64) -> bool) -> Scan {
    let judged: Vec<_> = candidates.iter().map(|&number| (number, passes(number))).collect();
    let mut edges = Vec::new();
    for (&(mut low, first), &(high, second)) in judged.iter().zip(judged.iter().cycle().skip(1)) {
        if first == second {
            continue;
        }
        let mut gap = high.wrapping_sub(low);
        // An isolated number is the usual case, and needs no search.
        if first && !passes(low.wrapping_add(1)) {
            gap = 1;
        } else if second && !passes(high.wrapping_sub(1)) {
            (low, gap) = (high.wrapping_sub(1), 1);
        }
        while gap > 1 {
            let half = gap / 2;
            if passes(low.wrapping_add(half)) == first {
                (low, gap) = (low.wrapping_add(half), gap - half);
            } else {
                gap = half;
            }
        }
        edges.push(if first { [low, low.wrapping_add(1)] } else { [low.wrapping_add(1), low] });
    }
    let those = |wanted| judged.iter().filter(|it| it.1 == wanted).map(|it| it.0).collect();
    Scan { inside: those(true), outside: those(false), edges }
}

/// The edges among multiples of the least power of two at which they are few.
///
/// Every multiple that an alignment lets through is an edge, which hides the bounds among them.
pub fn aligned_edges(candidates: &[u64], mut passes: impl FnMut(u64) -> bool) -> Vec<[u64; 2]> {
    let among_multiples = |shift: u32| {
        let mut steps: Vec<_> = candidates.iter().map(|number| number >> shift).collect();
        steps.dedup();
        let edges = scan(&steps, |step| passes(step << shift)).edges;
        edges.into_iter().map(|edge| edge.map(|step| step << shift)).collect::<Vec<_>>()
    };
    (1..=16).map(among_multiples).find(|edges| edges.len() <= FEW_EDGES).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_found_without_being_told() {
        let candidates = candidates(&[], &mut Rng::with_seed(1));
        let found = scan(&candidates, |number| (-1234..=56789).contains(&(number as i64)));
        assert_eq!(found.edges, [[56789, 56790], [-1234i64 as u64, -1235i64 as u64]]);
        let aligned = aligned_edges(&candidates, |number| number < 8000 && number % 8 == 0);
        assert_eq!(aligned, [[7992, 8000], [0, -8i64 as u64]]);
    }
}
