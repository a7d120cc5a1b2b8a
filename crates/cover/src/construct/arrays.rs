//! Algebraic arrays over the symbols `0..v`, without constraints.

use fastrand::Rng;
use itertools::Itertools;

use super::field::Field;
use crate::counting::{binomial, subsets};

pub type Symbols = Vec<Vec<usize>>;

/// How many independence tests may go into the choice of all columns of a hash family.
const MAX_TESTS: u64 = 400_000;

/// The smallest pairwise array of two symbols (Kleitman and Spencer; Katona). Below a row of
/// zeros, the columns are sets of one size, more than half: any two meet, and neither holds the
/// other.
pub fn binary(columns: usize) -> Symbols {
    let capacity = |rows: usize| binomial(rows - 1, rows.div_ceil(2));
    let rows = (4..).find(|&rows| capacity(rows) >= columns as u64).unwrap_or(0);
    let sets = (1..rows).combinations(rows.div_ceil(2)).take(columns).collect_vec();
    (0..rows).map(|row| sets.iter().map(|it| usize::from(it.contains(&row))).collect()).collect()
}

/// The smallest array for one column more than the strength, given descending sizes: every
/// combination of the others, and their sum.
pub fn with_sum(sizes: &[usize]) -> Symbols {
    let Some((&last, others)) = sizes.split_last() else { return Vec::new() };
    let mut rows = others.iter().map(|&size| 0..size).multi_cartesian_product().collect_vec();
    rows.iter_mut().for_each(|row| row.push(row.iter().sum::<usize>() % last));
    rows
}

/// Columns that each have a vector in every block. A block has a row for each vector `x`, whose
/// cells are the products with `x`; it covers any columns whose vectors are independent.
pub struct Family<'a> {
    field: &'a Field,
    strength: usize,
    blocks: usize,
    /// For each column, its vectors end to end. Each starts with 1, or rarely 0.
    columns: Vec<Vec<usize>>,
}

/// The rows of a family. The blocks share those in which only the first coordinate counts.
pub fn family_rows(order: usize, strength: usize, blocks: usize) -> usize {
    (order.saturating_pow(strength as u32) - order).saturating_mul(blocks).saturating_add(order)
}

impl<'a> Family<'a> {
    /// As many of `wanted` columns as can be found for which so many blocks cover everything.
    pub fn new(
        field: &'a Field,
        strength: usize,
        blocks: usize,
        wanted: usize,
        rng: &mut Rng,
    ) -> Self {
        let mut family = Self { field, strength, blocks, columns: Vec::new() };
        if blocks == 1 || strength == 2 {
            family.add_curve_points(wanted);
        } else {
            family.add_random_columns(wanted, rng);
        }
        family
    }

    /// Bush's orthogonal array for one block; for pairs, the product of one in each block. A
    /// column is a word of field elements, with infinity in at most one place.
    fn add_curve_points(&mut self, wanted: usize) {
        let (field, strength) = (self.field, self.strength);
        let point = |element: usize| -> Vec<usize> {
            if element == field.order {
                return (1..=strength).map(|place| usize::from(place == strength)).collect();
            }
            let powers = std::iter::successors(Some(1), |&it| Some(field.multiply(it, element)));
            powers.take(strength).collect()
        };
        let words = (0..self.blocks).map(|_| 0..=field.order).multi_cartesian_product();
        let words = words.filter(|word| word.iter().filter(|&&it| it == field.order).count() < 2);
        self.columns.extend(words.take(wanted).map(|it| it.into_iter().flat_map(point).collect()));
    }

    /// Grows a covering perfect hash family: each new column is redrawn, a block at a time, until
    /// it is independent of any others in some block.
    fn add_random_columns(&mut self, wanted: usize, rng: &mut Rng) {
        let (strength, order) = (self.strength, self.field.order);
        let redraw = |vector: &mut [usize], rng: &mut Rng| {
            vector.fill_with(|| rng.usize(..order));
            vector[0] = 1;
        };
        let mut tests = 0;
        while self.columns.len() < wanted {
            let mut column = vec![0; self.blocks * strength];
            column.chunks_mut(strength).for_each(|it| redraw(it, rng));
            let mut failures = self.failures(&column, &mut tests);
            while failures > 0 {
                if tests > MAX_TESTS {
                    return;
                }
                let mut other = column.clone();
                redraw(&mut other[rng.usize(..self.blocks) * strength..][..strength], rng);
                let its_failures = self.failures(&other, &mut tests);
                if its_failures <= failures {
                    (column, failures) = (other, its_failures);
                }
            }
            self.columns.push(column);
        }
    }

    /// The number of sets of columns with which `column` is dependent in every block.
    fn failures(&self, column: &[usize], tests: &mut u64) -> usize {
        let (size, mut count, mut matrix) = (self.strength, 0, Vec::new());
        subsets(&(0..self.columns.len()).collect_vec(), size - 1, &mut |others| {
            let is_covered = (0..self.blocks).any(|block| {
                let columns = others.iter().map(|&at| &self.columns[at][..]).chain([column]);
                matrix.clear();
                columns.for_each(|it| matrix.extend(&it[block * size..][..size]));
                *tests += 1;
                self.field.is_regular(&mut matrix, size)
            });
            count += usize::from(!is_covered);
        });
        count
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn rows(&self) -> Symbols {
        let (field, size) = (self.field, self.strength);
        let is_finite = |column: &Vec<usize>| column.iter().step_by(size).all(|&it| it == 1);
        let shared =
            |symbol| self.columns.iter().map(|it| if is_finite(it) { symbol } else { 0 }).collect();
        let mut rows: Symbols = (0..field.order).map(shared).collect();
        for block in 0..self.blocks {
            let vectors = (0..size).map(|_| 0..field.order).multi_cartesian_product();
            for x in vectors.filter(|x| x[1..].iter().any(|&it| it != 0)) {
                rows.push(
                    self.columns.iter().map(|it| field.dot(&x, &it[block * size..])).collect(),
                );
            }
        }
        rows
    }
}

/// Adds the symbol `order` to a one-block pairwise family's rows. For each old symbol, a few rows
/// have it in some columns and the new one in the others; they replace the constant rows.
pub fn with_new_symbol(family: &Family) -> Symbols {
    let (order, columns) = (family.field.order, family.width());
    let capacity = |rows: usize| binomial(rows, (rows - 1) / 2);
    let count = (3..).find(|&rows| capacity(rows) >= columns as u64).unwrap_or(0);
    let sets = (0..count).combinations((count - 1) / 2).take(columns).collect_vec();
    let mut rows = family.rows().split_off(order);
    for (symbol, row) in (0..order).cartesian_product(0..count) {
        rows.push(sets.iter().map(|it| if it.contains(&row) { order } else { symbol }).collect());
    }
    rows
}
