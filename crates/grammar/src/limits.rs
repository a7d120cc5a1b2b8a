//! Problems that are refused before any work is done on them.

use std::fmt;

use crate::local;

/// The most steps in a derivation.
pub const MAX_LENGTH: usize = 64;

/// The most symbols in a grammar.
pub const MAX_SYMBOLS: usize = 1 << 16;

/// The most tuples over all lengths, counting every combination of the labels that each step can
/// have on its own.
pub const MAX_TUPLES: u64 = cover::MAX_TUPLES;

/// The most ways, over all lengths, to place a right-hand side on a derivation's steps.
pub const MAX_EDGES: usize = 1 << 22;

/// The limit that a problem exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TooLarge {
    /// [`MAX_LENGTH`].
    Length,
    /// [`MAX_SYMBOLS`].
    Symbols,
    /// [`MAX_TUPLES`].
    Tuples,
    /// The engine's limit on the ways to choose `strength` steps of one length.
    Steps,
    /// [`MAX_EDGES`].
    Edges,
    /// [`local::MAX_TUPLES`].
    LocalTuples,
    /// [`local::MAX_COST`].
    Derivation,
    /// [`local::MAX_DEPTH`].
    Depth,
    /// [`local::MAX_TOTAL_COST`].
    Total,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length => write!(f, "derivations can have at most {MAX_LENGTH} steps"),
            Self::Symbols => write!(f, "a grammar can have at most {MAX_SYMBOLS} symbols"),
            Self::Tuples => write!(
                f,
                "more than {MAX_TUPLES} combinations of rules; lower the strength or the length"
            ),
            Self::Steps => write!(
                f,
                "more than {} combinations of steps; lower the strength or the length",
                cover::MAX_GROUPS
            ),
            Self::LocalTuples => {
                write!(f, "more than {} combinations of alternatives", local::MAX_TUPLES)
            }
            Self::Derivation => write!(
                f,
                "the shortest sentence with some alternative is longer than {} characters",
                local::MAX_COST
            ),
            Self::Depth => write!(
                f,
                "rules nest more than {} deep in the shortest sentence with some alternative",
                local::MAX_DEPTH
            ),
            Self::Total => write!(
                f,
                "the shortest sentences of all alternatives are together longer than {} characters",
                local::MAX_TOTAL_COST
            ),
            Self::Edges => {
                write!(f, "more than {MAX_EDGES} entries in the derivation table; lower the length")
            }
        }
    }
}

impl std::error::Error for TooLarge {}

impl From<cover::TooLarge> for TooLarge {
    fn from(limit: cover::TooLarge) -> Self {
        match limit {
            cover::TooLarge::Tuples | cover::TooLarge::Cells => Self::Tuples,
            cover::TooLarge::Groups => Self::Steps,
        }
    }
}
