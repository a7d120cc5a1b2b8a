//! The paths among a command's words, for a child that runs in another folder.

use crate::Command;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf, absolute};

/// The options of compilers, qemu and Java that take a path.
const PATH_OPTIONS: [&str; 10] =
    ["-I", "-L", "-B", "-T", "-isystem", "-iquote", "--sysroot=", "--sysroot", "-cp", "-classpath"];

impl Command {
    /// The program, by a name that holds in any folder.
    pub fn program_from_anywhere(&self) -> io::Result<PathBuf> {
        let program = Path::new(&self.program);
        if program.components().count() > 1 { absolute(program) } else { Ok(program.into()) }
    }

    /// The same command, with the paths that its arguments name from here made absolute.
    pub fn anchored(&self) -> Command {
        let anchor = |before: &OsString, word: &OsString| {
            let text = word.to_str()?;
            let option = PATH_OPTIONS.into_iter().find(|it| text.starts_with(it)).unwrap_or("");
            let path = Path::new(&text[option.len()..]);
            let takes_folder = !option.is_empty() || PATH_OPTIONS.iter().any(|it| before == it);
            (path.is_file() || path.exists() && (takes_folder || text.contains('/')))
                .then_some(())?;
            Some(OsString::from_iter([option.into(), absolute(path).ok()?.into_os_string()]))
        };
        let start = OsString::new();
        let pairs = std::iter::once(&start).chain(&self.arguments).zip(&self.arguments);
        let words =
            pairs.map(|(before, word)| anchor(before, word).unwrap_or_else(|| word.clone()));
        Command { arguments: words.collect(), ..self.clone() }
    }
}
