//! Progress, on standard error. Bars are drawn only if that is a terminal.

use crate::output::tell;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How often progress is logged where no bar can be drawn.
const LOG_EVERY: Duration = Duration::from_secs(30);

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
    let logged = Mutex::new((0, Instant::now()));
    work(&|| {
        let (done, last) = &mut *logged.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        if last.elapsed() > LOG_EVERY {
            tell(&format!("{done} of {length} {things} done"));
            *last = Instant::now();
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

fn draw<T>(bar: ProgressBar, template: &str, work: impl FnOnce(&ProgressBar) -> T) -> T {
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are well formed"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    let result = work(&bar);
    bar.finish_and_clear();
    result
}
