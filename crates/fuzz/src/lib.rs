//! Feeds arbitrary bytes to each reader, which must accept or refuse them without a panic.
//!
//! An input stands for one or more files, with a form feed between each two.

mod readers;

pub use readers::READERS;

use process::Scratch;
use source::{Diagnostic, Sources};
use std::path::{Path, PathBuf};

const BETWEEN_FILES: u8 = 0x0c;

/// Whether files were accepted; if not, what is wrong with them.
type Verdict = Result<(), Vec<Diagnostic>>;

/// A reader, and where to start from.
pub struct Reader {
    /// What the fuzzer is told.
    pub name: &'static str,
    /// The names that an input's files get.
    files: &'static [&'static str],
    /// Each seed's files, from the root of the workspace, with spaces between.
    seeds: &'static [&'static str],
    read: fn(&mut Sources, &[PathBuf]) -> Verdict,
}

impl Reader {
    /// Inputs that it accepts.
    pub fn seeds(&self) -> impl Iterator<Item = Vec<u8>> {
        let read = |path| std::fs::read(project(path)).unwrap_or_else(|_| panic!("{path}"));
        let join = move |paths: &'static str| {
            paths.split(' ').map(read).collect::<Vec<_>>().join(&BETWEEN_FILES)
        };
        self.seeds.iter().copied().map(join)
    }

    /// Reads `input` from files in `folder`. The error is what a user would be shown.
    pub fn read(&self, input: &[u8], folder: &Scratch) -> Result<(), String> {
        let mut parts = input.splitn(self.files.len(), |&byte| byte == BETWEEN_FILES);
        let paths: Vec<_> = self.files.iter().map(|name| folder.path().join(name)).collect();
        for path in &paths {
            std::fs::write(path, parts.next().unwrap_or_default()).expect("the folder is ours");
        }
        let mut sources = Sources::default();
        (self.read)(&mut sources, &paths)
            .map_err(|errors| errors.iter().take(8).map(|it| it.render(&sources, false)).collect())
    }
}

/// A path from the root of the workspace.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
