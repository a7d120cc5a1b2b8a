//! Files and folders of which an interrupt leaves nothing half done.

use crate::uninterrupted;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static SCRATCH: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn scratch() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    SCRATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every scratch folder. No thread gets past dropping one while the result is held.
#[cfg(unix)]
pub(crate) fn remove_scratch() -> impl Sized {
    let folders = scratch();
    for folder in folders.iter() {
        // Its owner may be adding a file just now.
        let _ = fs::remove_dir_all(folder).or_else(|_| fs::remove_dir_all(folder));
    }
    folders
}

/// A new temporary folder, which is removed when it is dropped or the program is interrupted.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Makes one. Its path is absolute, so that it holds for a child in another folder.
    pub fn new() -> io::Result<Scratch> {
        let parent = std::path::absolute(std::env::temp_dir())?;
        uninterrupted(|| {
            let path = tempfile::Builder::new().prefix("backstop-").tempdir_in(parent)?.keep();
            scratch().insert(path.clone());
            Ok(Scratch(path))
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
        scratch().remove(&self.0);
    }
}

/// Writes all of a file or none of it. A file at `path` is replaced, and keeps its permissions; a
/// link is replaced, not followed.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    uninterrupted(|| {
        let create = |name: &Path| fs::File::create_new(name);
        let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
        if let Some(replaced) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
            file.as_file().set_permissions(replaced.permissions())?;
        }
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    })
}
