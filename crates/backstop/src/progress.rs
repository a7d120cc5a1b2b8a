//! Progress bars, drawn on standard error and only if that is a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use std::time::Duration;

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
