//! Where there are no process groups, a child is ended alone.

use crate::Cap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

/// Gives the status, unless time ran out, and the standard output and error.
pub(crate) fn execute(
    command: &mut Command,
    limit: Duration,
    cap: Cap,
) -> io::Result<(Option<ExitStatus>, [Vec<u8>; 2])> {
    // Files, unlike pipes, need no reader while the child runs.
    let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command.stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
    let start = Instant::now();
    let is_full = |file: &File| file.metadata().is_ok_and(|data| data.len() > cap.bytes as u64);
    let in_time = loop {
        if child.try_wait()?.is_some() || cap.ends_child && (is_full(&output) || is_full(&errors)) {
            break true;
        }
        if start.elapsed() > limit {
            break false;
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    child.kill()?;
    let status = child.wait()?;
    let start_of = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take((cap.bytes as u64).saturating_add(1)).read_to_end(&mut bytes).map(|_| bytes)
    };
    Ok((in_time.then_some(status), [start_of(output)?, start_of(errors)?]))
}

pub(crate) fn signal_name(status: ExitStatus) -> String {
    status.to_string()
}
