//! The largest problems that are taken.

use std::fmt;

use crate::Group;
use crate::counting::{binomial, sum_of_products};

/// The most tuples in one problem, counted before constraints.
pub const MAX_TUPLES: u64 = 1 << 28;

/// The most ways to choose `strength` parameters under an [`Oracle`](crate::Oracle), which is
/// asked about each. [`solve`](crate::solve) has no such limit.
pub const MAX_GROUPS: u64 = 1 << 20;

/// The most words in a set of tuples. Within [`MAX_TUPLES`], only a strength close to the number
/// of parameters, or one parameter that dwarfs all others, needs more.
const MAX_WORDS: u64 = 1 << 27;

/// The most rows times parameters of an array.
pub const MAX_CELLS: usize = 1 << 24;

/// The limit that a problem exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TooLarge {
    /// [`MAX_TUPLES`], or a gigabyte for the table of tuples.
    Tuples,
    /// [`MAX_GROUPS`].
    Groups,
    /// [`MAX_CELLS`].
    Cells,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tuples => {
                write!(f, "more than {MAX_TUPLES} tuples to consider, or 1 GiB to list them")
            }
            Self::Groups => write!(f, "more than {MAX_GROUPS} combinations of parameters"),
            Self::Cells => write!(f, "more than {MAX_CELLS} cells in its rows"),
        }
    }
}

impl std::error::Error for TooLarge {}

/// The number of tuples before constraints, or the limit that [`generate`](crate::generate)
/// would refuse them for.
pub fn tuple_count(sizes: &[usize], strength: usize) -> Result<u64, TooLarge> {
    let strength = strength.min(sizes.len());
    if binomial(sizes.len(), strength) > MAX_GROUPS {
        return Err(TooLarge::Groups);
    }
    check_size(sizes, &[Group { parameters: (0..sizes.len()).collect(), strength }])
}

/// Refuses an array of this shape if it is past the limit.
pub fn check_cells(rows: usize, parameters: usize) -> Result<(), TooLarge> {
    if rows.saturating_mul(parameters) > MAX_CELLS { Err(TooLarge::Cells) } else { Ok(()) }
}

/// The number of tuples in all groups, if they are within the limits.
pub fn check_size(sizes: &[usize], groups: &[Group]) -> Result<u64, TooLarge> {
    let (mut tuples, mut stems) = (0u64, 0u64);
    for group in groups.iter().map(Group::normalised).filter(|it| it.strength > 0) {
        let factors = || group.parameters.iter().map(|&at| sizes[at] as u64);
        tuples = tuples.saturating_add(sum_of_products(factors(), group.strength));
        stems = stems.saturating_add(sum_of_products(factors(), group.strength - 1));
    }
    let line = sum_of_products(sizes.iter().map(|&size| size as u64), 1).div_ceil(64);
    if tuples > MAX_TUPLES || stems.saturating_mul(line) > MAX_WORDS {
        return Err(TooLarge::Tuples);
    }
    Ok(tuples)
}
