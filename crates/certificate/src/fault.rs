//! Why a compilation is refused.

use crate::assembly::Lines;
use std::fmt;
use std::ops::Range;

/// The first thing found wrong with a compilation or its certificate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    /// What is wrong.
    pub message: String,
    /// The bytes of the assembly's line at which it shows.
    pub line: Range<usize>,
    /// The bytes of the line at which a value was lost, if that is known.
    pub overwritten: Option<Range<usize>>,
    /// The index of the procedure that it is in.
    pub procedure: Option<usize>,
    /// The index of the block and of the statement in it, if one was being checked.
    pub statement: Option<(usize, usize)>,
    /// The index of the rule, if one was being checked.
    pub rule: Option<usize>,
}

pub(crate) type Checked<T = ()> = Result<T, Box<Fault>>;

/// A fault in the first line from the offset `at` on.
#[cold]
pub(crate) fn fault(at: usize, message: impl Into<String>) -> Box<Fault> {
    Box::new(Fault { message: message.into(), line: at..at, ..Fault::default() })
}

#[inline]
pub(crate) fn require(holds: bool, at: usize, message: &str) -> Checked {
    if holds { Ok(()) } else { Err(fault(at, message)) }
}

impl Fault {
    /// Widens its offsets to lines.
    pub(crate) fn shown_in(mut self: Box<Self>, assembly: &str) -> Box<Self> {
        for range in self.overwritten.iter_mut().chain([&mut self.line]) {
            *range = Lines { text: assembly, at: range.start }.next_range();
        }
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}
