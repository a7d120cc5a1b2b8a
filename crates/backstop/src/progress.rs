//! Progress, on standard error. Bars are drawn only if that is a terminal.

use crate::output::tell;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How often progress is logged where no bar can be drawn.
const LOG_EVERY: Duration = Duration::from_secs(30);
/// When work of unknown length is first logged. The gaps then grow.
const FIRST_LOG: Duration = Duration::from_millis(900);
const TICK: Duration = Duration::from_millis(200);

/// When the next line is due, where no bar can be drawn. The gaps double, up to [`LOG_EVERY`].
struct Log {
    last: Instant,
    gap: Duration,
}

impl Log {
    fn after(gap: Duration) -> Log {
        Log { last: Instant::now(), gap }
    }

    fn is_due(&mut self) -> bool {
        let is_due = self.last.elapsed() > self.gap;
        if is_due {
            *self = Log::after(LOG_EVERY.min(2 * self.gap));
        }
        is_due
    }
}

/// Runs `work` under a bar of `length` steps. It is given what to call after each.
pub fn with_bar<T>(
    title: &'static str,
    length: usize,
    work: impl FnOnce(&(dyn Fn() + Sync)) -> T,
) -> T {
    let template =
        if length == 0 { "{msg:9} {spinner}" } else { "{msg:9} {bar:40} {human_pos}/{human_len}" };
    draw(ProgressBar::new(length as u64).with_message(title), template, |bar| work(&|| bar.inc(1)))
}

/// As [`with_bar`], but without a terminal it logs now and then how many `things` are done.
pub fn with_bar_or_log<T>(
    title: &'static str,
    things: &str,
    length: usize,
    work: impl FnOnce(&(dyn Fn() + Sync)) -> T,
) -> T {
    if std::io::stderr().is_terminal() {
        return with_bar(title, length, work);
    }
    let logged = Mutex::new((0, Log::after(LOG_EVERY)));
    work(&|| {
        let (done, log) = &mut *logged.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        if log.is_due() {
            tell(&format!("{done} of {length} {things} done"));
        }
    })
}

/// Runs `work`, whose length is unknown, under a line of status. It is given what sets the line,
/// if that can be seen.
pub fn with_status<T>(work: impl FnOnce(Option<&(dyn Fn(String) + Sync)>) -> T) -> T {
    draw(ProgressBar::new_spinner(), "{spinner} {elapsed:>3} {msg}", |bar| {
        work((!bar.is_hidden()).then_some(&|status| bar.set_message(status)))
    })
}

/// Calls `wait`, with how long it may block, until it has a result or `deadline` passes. Meanwhile
/// `status` is shown or, without a terminal, logged now and then and at the deadline.
pub fn wait_with_status<T>(
    deadline: Option<Instant>,
    status: impl Fn() -> String,
    mut wait: impl FnMut(Duration) -> Option<T>,
) -> Option<T> {
    let (started, mut log) = (Instant::now(), Log::after(FIRST_LOG));
    with_status(|show| {
        loop {
            let left = deadline.map(|end| end.saturating_duration_since(Instant::now()));
            let result = wait(left.map_or(TICK, |left| left.min(TICK)));
            // The work may see the deadline first, and end by itself.
            let is_late = deadline.is_some_and(|end| Instant::now() >= end);
            if result.is_some() && !is_late {
                return result;
            } else if let Some(show) = show {
                show(status());
            } else if log.is_due() || is_late {
                tell(&format!("{:.0} s: {}", started.elapsed().as_secs_f64(), status()));
            }
            if is_late {
                return result;
            }
        }
    })
}

fn draw<T>(bar: ProgressBar, template: &str, work: impl FnOnce(&ProgressBar) -> T) -> T {
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are well formed"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(TICK);
    }
    let result = work(&bar);
    bar.finish_and_clear();
    result
}
