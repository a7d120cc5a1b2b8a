//! Counting and listing combinations.

use smallvec::SmallVec;

/// The number of ways to choose `size` of `count` things, saturating.
pub fn binomial(count: usize, size: usize) -> u64 {
    sum_of_products(std::iter::repeat_n(1, count), size)
}

/// Sums the products of every `arity` of the factors, saturating.
pub fn sum_of_products(factors: impl Iterator<Item = u64>, arity: usize) -> u64 {
    let mut sums = vec![0u64; arity + 1];
    sums[0] = 1;
    factors.for_each(|factor| add_factor(&mut sums, factor));
    sums[arity]
}

/// Takes one more factor into the sums of products of each arity, from 0 up.
pub fn add_factor(sums: &mut [u64], factor: u64) {
    for taken in (1..sums.len()).rev() {
        sums[taken] = sums[taken].saturating_add(sums[taken - 1].saturating_mul(factor));
    }
}

type Chosen = SmallVec<[usize; 4]>;

/// Visits every way to choose `size` of the items, keeping their order. Unlike an iterator of
/// combinations, it allocates nothing for each.
pub fn subsets(items: &[usize], size: usize, visit: &mut impl FnMut(&[usize])) {
    fn extend(chosen: &mut Chosen, rest: &[usize], more: usize, visit: &mut impl FnMut(&[usize])) {
        if more == 0 {
            return visit(chosen);
        }
        for next in 0..(rest.len() + 1).saturating_sub(more) {
            chosen.push(rest[next]);
            if more == 1 {
                visit(chosen);
            } else {
                extend(chosen, &rest[next + 1..], more - 1, visit);
            }
            chosen.pop();
        }
    }
    extend(&mut Chosen::new(), items, size, visit);
}
