//! The paths among a toolchain's words.

use crate::Toolchain;
use itertools::Itertools;
use process::Command;
use std::path::{Path, PathBuf};

/// The folders that `-I` names.
pub(crate) fn header_folders(toolchain: &Toolchain) -> Vec<PathBuf> {
    let mut words = toolchain.compiler.arguments().iter().map(|word| word.to_string_lossy());
    let mut folders = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => folders.extend(words.next().map(|folder| PathBuf::from(&*folder))),
            folder => folders.extend(folder.map(PathBuf::from)),
        }
    }
    folders
}

/// What the toolchain's words name when it runs in `folder`. Any option may have a path joined to
/// it, so the longest end of a word that is a path counts as one.
pub(crate) fn named_from(folder: &Path, toolchain: &Toolchain) -> Vec<Option<PathBuf>> {
    let commands = std::iter::once(&toolchain.compiler).chain(&toolchain.simulator);
    let words = commands.flat_map(Command::arguments).map(|word| word.to_string_lossy());
    let words = words.chain(toolchain.link_flags.iter().map(Into::into)).collect_vec();
    let named = |word: &str| {
        word.char_indices().find_map(|(at, _)| folder.join(&word[at..]).canonicalize().ok())
    };
    words.iter().flat_map(|word| word.split(',')).map(named).collect()
}
