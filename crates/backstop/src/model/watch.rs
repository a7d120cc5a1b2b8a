//! Runs a search on a thread of its own, so that progress shows and the time limit holds even
//! within one long operation on decision diagrams.

use super::options::Shared;
use crate::{Refusal, progress};
use indicatif::HumanCount;
use pushdown::Effort;
use remopla::Model;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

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
    let wait = |time| {
        Some(receiver.recv_timeout(time)).filter(|it| !matches!(it, Err(RecvTimeoutError::Timeout)))
    };
    match progress::wait_with_status(deadline, || status(&effort), wait) {
        Some(Ok(result)) => Ok(Some(result)),
        Some(Err(_)) => {
            std::panic::resume_unwind(thread.join().expect_err("only a panic sends nothing"))
        }
        None => Ok(None),
    }
}
