//! What Ctrl-C does: it ends the children, waits for a file that is being written, removes the
//! scratch folders and ends the program. A job that can stop by itself may ask to be told instead.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock};

/// Shared by work that must not be cut in two, and taken by an interrupt.
static GATE: RwLock<()> = RwLock::new(());
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static PATIENT: AtomicUsize = AtomicUsize::new(0);

/// Whether an interrupt has come while there was [`Patience`]. No child starts after that.
pub fn interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Makes an interrupt wait for `work`, which must be brief, and must not start a child, make a
/// [`Scratch`](crate::Scratch) or call [`write_whole`](crate::write_whole).
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _gate = GATE.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// While this lives, the first interrupt ends only the children, and leaves the program to stop.
pub struct Patience(());

impl Patience {
    /// Starts being patient.
    pub fn begin() -> Patience {
        PATIENT.fetch_add(1, SeqCst);
        Patience(())
    }

    /// What [`interrupted`] reads, for code that knows nothing of processes.
    pub fn flag(&self) -> &AtomicBool {
        &INTERRUPTED
    }
}

impl Drop for Patience {
    fn drop(&mut self) {
        PATIENT.fetch_sub(1, SeqCst);
    }
}

/// Starts watching for the signals that end a program. Call it once. Children are in groups of
/// their own, so they do not hear the terminal's Ctrl-C.
#[cfg(unix)]
pub fn handle_interrupts() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let hang_up = (!is_under_nohup()).then_some(SIGHUP);
    let mut signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
    let watch = move || {
        for signal in &mut signals {
            // Both are held to the end, so that no child starts and none is seen to fail.
            let _gate = GATE.write().unwrap_or_else(PoisonError::into_inner);
            let groups = crate::group::groups();
            let again = INTERRUPTED.swap(true, SeqCst);
            groups.iter().copied().for_each(crate::group::kill);
            if again || PATIENT.load(SeqCst) == 0 {
                let _scratch = crate::files::remove_scratch();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Does nothing: the console's Ctrl-C ends this program and its children.
#[cfg(not(unix))]
pub fn handle_interrupts() -> io::Result<()> {
    Ok(())
}

/// Whether SIGHUP, the lowest bit of the mask, is ignored. Only Linux tells that to safe code.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.is_some_and(|mask| u128::from_str_radix(mask.trim(), 16).is_ok_and(|mask| mask & 1 == 1))
}
