//! Puts the rows that add the most weight first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use rustc_hash::FxHashSet;

/// An order of rows, and how soon it covers their tuples' weight.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranking {
    /// Every row's index, the first to run first.
    pub order: Vec<usize>,
    /// At `i`, the weight of the distinct tuples in the rows `order[..=i]`.
    pub cumulative: Vec<f64>,
}

/// Orders the rows `0..rows` so that each adds the most weight to those before it; of equals, the
/// earlier row comes first.
///
/// `tuples` gives a row's distinct tuples with their weights, and is called several times for a
/// row. A tuple must have the same weight, not below 0, wherever it occurs.
pub fn order_by_weight<T, I>(rows: usize, mut tuples: impl FnMut(usize) -> I) -> Ranking
where
    T: Eq + Hash,
    I: IntoIterator<Item = (T, f64)>,
{
    let mut seen = FxHashSet::default();
    // Floats that are not negative are in the order of their bits.
    let mut queue: BinaryHeap<_> =
        (0..rows).map(|row| (f64::INFINITY.to_bits(), Reverse(row))).collect();
    let (mut ranking, mut total) = (Ranking::default(), 0.0);
    // Gains only fall, so a row that still leads once its gain is brought up to date is the best.
    while let Some((_, Reverse(row))) = queue.pop() {
        let new: Vec<_> = tuples(row).into_iter().filter(|(it, _)| !seen.contains(it)).collect();
        let gain = new.iter().fold(0f64, |sum, (_, weight)| sum + weight);
        let entry = (gain.to_bits(), Reverse(row));
        if queue.peek().is_some_and(|next| *next > entry) {
            queue.push(entry);
            continue;
        }
        seen.extend(new.into_iter().map(|(tuple, _)| tuple));
        total += gain;
        ranking.order.push(row);
        ranking.cumulative.push(total);
    }
    ranking
}
