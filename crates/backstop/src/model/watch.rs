//! Runs a search on a thread of its own, so that progress shows and the time limit holds even
//! within one long operation on decision diagrams.

use super::options::Shared;
use crate::{Refusal, output, progress};
use indicatif::HumanCount;
use pushdown::Effort;
use remopla::Model;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(200);
/// When progress is first logged, if there is no terminal. The gaps then grow.
const FIRST_LOG: Duration = Duration::from_millis(900);

fn status(effort: &Effort) -> String {
    match [&effort.steps, &effort.nodes].map(|count| HumanCount(count.load(Relaxed))) {
        [HumanCount(0), _] => "reducing".to_owned(),
        [steps, nodes] => format!("{steps} steps, {nodes} nodes"),
    }
}

/// The result of `work` on `model`, unless the time runs out. The thread then ends with the process.
pub fn within_limits<T: Send + 'static>(
    options: &Shared,
    started: Instant,
    model: Arc<Model>,
    work: impl FnOnce(&Model, &Effort) -> T + Send + 'static,
) -> Result<Option<T>, Refusal> {
    let deadline = options.time.map(|time| started + time);
    let effort = Arc::new(Effort { memory: options.memory << 20, deadline, ..Effort::default() });
    let ((sender, receiver), own) = (mpsc::channel(), effort.clone());
    let thread = std::thread::Builder::new()
        .stack_size(crate::STACK_BYTES + pushdown::stack_bytes(&model))
        .spawn(move || drop(sender.send(work(&model, &own))))
        .map_err(|error| Refusal::Usage(format!("cannot start a thread: {error}")))?;
    let mut next_log = FIRST_LOG;
    progress::with_status(|show| {
        loop {
            let left = deadline.map_or(TICK, |end| end.saturating_duration_since(Instant::now()));
            match receiver.recv_timeout(left.min(TICK)) {
                Ok(result) => return Ok(Some(result)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(
                    thread.join().expect_err("only a panic sends nothing"),
                ),
            }
            let (elapsed, is_over) = (started.elapsed(), left <= TICK && deadline.is_some());
            if let Some(show) = show {
                show(status(&effort));
            } else if elapsed >= next_log || is_over {
                output::tell(&format!("{:.0} s: {}", elapsed.as_secs_f64(), status(&effort)));
                next_log += next_log.min(Duration::from_secs(30));
            }
            if is_over {
                return Ok(None);
            }
        }
    })
}
