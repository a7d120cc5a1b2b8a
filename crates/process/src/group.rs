//! Each child leads a process group, so that it can be ended with all that it started.

use crate::Cap;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A child's exit is looked for at intervals that grow from the first of these to the second.
/// Its pipes close as it exits, so the first look nearly always finds it.
const PAUSES: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(20));

/// The most that a pipe holds, and so the most that is left to read of a child that has ended.
const PIPE_BYTES: usize = 1 << 20;

static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

pub(crate) fn groups() -> MutexGuard<'static, Vec<Pid>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A group that is gone already is no error.
pub(crate) fn kill(group: Pid) {
    let _ = kill_process_group(group, Signal::KILL);
}

/// One of a child's outputs. A byte past the cap is kept, to show that there was more.
struct Stream {
    pipe: Option<OwnedFd>,
    bytes: Vec<u8>,
}

/// Waits up to `pause` for output, and tells whether anything came or closed.
fn read(streams: &mut [Stream; 2], pause: Duration, cap: Cap) -> io::Result<bool> {
    let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
    let mut waiting: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    let pause = Timespec::try_from(pause).map_err(io::Error::other)?;
    match poll(&mut waiting, Some(&pause)) {
        Ok(0) => return Ok(false),
        Err(Errno::INTR) => return Ok(true),
        other => other?,
    };
    let ready: Vec<bool> = waiting.iter().map(|pipe| !pipe.revents().is_empty()).collect();
    let mut buffer = [0; 1 << 15];
    for (stream, ready) in streams.iter_mut().filter(|stream| stream.pipe.is_some()).zip(ready) {
        let Some(pipe) = stream.pipe.as_ref().filter(|_| ready) else { continue };
        let count = rustix::io::retry_on_intr(|| rustix::io::read(pipe, &mut buffer))?;
        if count == 0 {
            stream.pipe = None;
        }
        let room = cap.bytes.saturating_add(1) - stream.bytes.len();
        stream.bytes.extend_from_slice(&buffer[..count.min(room)]);
    }
    Ok(true)
}

/// Reads until the child exits or floods, and tells whether that came before `limit`. The pipes'
/// closing is not waited for: a grandchild may hold them open.
fn watch(child: Pid, streams: &mut [Stream; 2], limit: Duration, cap: Cap) -> io::Result<bool> {
    // The child is left unreaped, so that no other group can take its number before it is killed.
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let (start, mut pause) = (Instant::now(), PAUSES.0);
    loop {
        let flooded = cap.ends_child && streams.iter().any(|stream| stream.bytes.len() > cap.bytes);
        if flooded || waitid(WaitId::Pid(child), peek)?.is_some() {
            return Ok(true);
        }
        let Some(left) = limit.checked_sub(start.elapsed()) else { return Ok(false) };
        if streams.iter().any(|stream| stream.pipe.is_some()) {
            read(streams, PAUSES.1.min(left), cap)?;
        } else {
            std::thread::sleep(pause.min(left));
            pause = PAUSES.1.min(pause * 2);
        }
    }
}

fn spawn(command: &mut Command) -> io::Result<Child> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    crate::uninterrupted(|| {
        unless_interrupted()?;
        let child = command.spawn()?;
        groups().push(Pid::from_child(&child));
        Ok(child)
    })
}

fn end(child: &mut Child) -> io::Result<ExitStatus> {
    let group = Pid::from_child(child);
    kill(group);
    // It may have moved to another group.
    let _ = child.kill();
    groups().retain(|&other| other != group);
    child.wait()
}

/// Gives the status, unless time ran out, and the standard output and error.
pub(crate) fn execute(
    command: &mut Command,
    limit: Duration,
    cap: Cap,
) -> io::Result<(Option<ExitStatus>, [Vec<u8>; 2])> {
    let mut child = spawn(command)?;
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut streams = pipes.map(|pipe| Stream { pipe, bytes: Vec::new() });
    let in_time = watch(Pid::from_child(&child), &mut streams, limit, cap);
    let status = end(&mut child)?;
    unless_interrupted()?;
    // Bounded, since a process that left the group can write for ever.
    for _ in 0..=PIPE_BYTES >> 15 {
        if !read(&mut streams, Duration::ZERO, cap)? {
            break;
        }
    }
    Ok((in_time?.then_some(status), streams.map(|stream| stream.bytes)))
}

pub(crate) fn signal_name(status: ExitStatus) -> String {
    let signal = status.signal().unwrap_or_default();
    let name = signal_hook::low_level::signal_name(signal);
    name.map_or_else(|| format!("signal {signal}"), str::to_owned)
}

fn unless_interrupted() -> io::Result<()> {
    if crate::interrupted() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
}
