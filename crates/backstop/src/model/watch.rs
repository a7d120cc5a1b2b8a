//! Runs a search on a thread of its own, so that progress shows and the time limit holds even
//! within one long operation on decision diagrams.

use super::options::Shared;
use crate::Refusal;
use indicatif::{HumanCount, ProgressBar};
use pushdown::Effort;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// The diagrams' operations recurse once for each bit of the state.
const STACK_BYTES: usize = 1 << 30;
const TICK: Duration = Duration::from_millis(200);
/// When progress is first logged, if there is no terminal. The gaps then grow.
const FIRST_LOG: Duration = Duration::from_millis(900);

/// The result of `work`, unless the time runs out. The thread then ends with the process.
pub fn within_limits<T: Send + 'static>(
    options: &Shared,
    started: Instant,
    work: impl FnOnce(&Effort) -> T + Send + 'static,
) -> Result<Option<T>, Refusal> {
    let deadline = options.time.map(|time| started + time);
    let effort = Arc::new(Effort { memory: options.memory << 20, deadline, ..Effort::default() });
    let ((sender, receiver), own) = (mpsc::channel(), effort.clone());
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let thread = thread.spawn(move || drop(sender.send(work(&own))));
    let thread =
        thread.map_err(|error| Refusal::Usage(format!("cannot start a thread: {error}")))?;
    let (bar, mut next_log) = (ProgressBar::new_spinner(), FIRST_LOG);
    let result = loop {
        let left = deadline.map_or(TICK, |end| end.saturating_duration_since(Instant::now()));
        match receiver.recv_timeout(left.min(TICK)) {
            Ok(result) => break Some(result),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("only a panic sends nothing"))
            }
        }
        let (elapsed, is_over) = (started.elapsed(), left <= TICK && deadline.is_some());
        let [steps, nodes] = [&effort.steps, &effort.nodes].map(|it| HumanCount(it.load(Relaxed)));
        let progress = match steps.0 {
            0 => format!("{:.0} s: reducing", elapsed.as_secs_f64()),
            _ => format!("{:.0} s: {steps} steps, {nodes} nodes", elapsed.as_secs_f64()),
        };
        if bar.is_hidden() && (elapsed >= next_log || is_over) {
            let _ = writeln!(std::io::stderr(), "{progress}");
            next_log += next_log.min(Duration::from_secs(30));
        }
        bar.set_message(progress);
        bar.tick();
        if is_over {
            break None;
        }
    };
    bar.finish_and_clear();
    Ok(result)
}
