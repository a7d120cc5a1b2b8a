//! The paths among a command's words.

use crate::Toolchain;
use itertools::Itertools;
use process::Command;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The options of compilers and of qemu that take a path.
const PATH_OPTIONS: [&str; 8] =
    ["-I", "-L", "-B", "-T", "-isystem", "-iquote", "--sysroot=", "--sysroot"];

/// `command` with the paths that it names from here made absolute, so that it can run in any folder.
pub fn anchored(command: &Command) -> Command {
    let anchor = |(before, word): (&OsString, &OsString)| {
        let text = word.to_str()?;
        let option = PATH_OPTIONS.into_iter().find(|option| text.starts_with(option)).unwrap_or("");
        let path = Path::new(&text[option.len()..]);
        let takes_folder = !option.is_empty() || PATH_OPTIONS.iter().any(|option| before == option);
        (path.is_file() || path.exists() && (takes_folder || text.contains('/'))).then_some(())?;
        Some(OsString::from_iter([option.into(), std::path::absolute(path).ok()?.into_os_string()]))
    };
    let start = OsString::new();
    let pairs = std::iter::once(&start).chain(command.arguments()).tuple_windows();
    Command::new(command.program()).args(pairs.map(|pair| anchor(pair).unwrap_or(pair.1.clone())))
}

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
