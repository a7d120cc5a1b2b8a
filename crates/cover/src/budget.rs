//! How long a search may go on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// How many steps pass between looks at the clock and the stop flag.
const POLL_INTERVAL: u64 = 200_000;

/// A *step* is an estimate of a nanosecond's work, counted the same on any machine.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub steps: u64,
    /// The most steps without finding a smaller array.
    pub patience: u64,
    pub deadline: Option<Instant>,
    pub stop: Option<&'a AtomicBool>,
}

impl<'a> Budget<'a> {
    /// Whether the time is up, or the stop flag set.
    pub fn is_cut_short(&self) -> bool {
        self.stop.is_some_and(|flag| flag.load(Ordering::Relaxed))
            || self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// The given share of the steps, and of the time that is left.
    pub fn share(&self, share: f64) -> Self {
        let steps = (self.steps as f64 * share) as u64;
        Self { steps, deadline: self.deadline.map(|end| share_of_time(end, share)), ..*self }
    }

    pub fn meter(self) -> Meter<'a> {
        Meter { budget: self, next_poll: 0, last_success: 0 }
    }
}

/// When `share` of the time from now until `end` will have passed.
pub fn share_of_time(end: Instant, share: f64) -> Instant {
    let now = Instant::now();
    now + end.saturating_duration_since(now).mul_f64(share)
}

/// Compares a running count of steps with a budget.
pub struct Meter<'a> {
    budget: Budget<'a>,
    next_poll: u64,
    last_success: u64,
}

impl Meter<'_> {
    pub fn note_success(&mut self, steps: u64) {
        self.last_success = steps;
    }

    pub fn allows(&mut self, steps: u64) -> bool {
        if steps >= self.next_poll {
            if self.budget.is_cut_short() {
                return false;
            }
            self.next_poll = steps + POLL_INTERVAL;
        }
        steps < self.budget.steps && steps - self.last_success < self.budget.patience
    }
}
