//! Grammar files, with the files that they refer to.

mod abnf;
mod antlr;
mod bison;
mod cursor;
mod link;
mod spellings;
mod unicode;

use std::path::{Path, PathBuf};

use source::{Sources, Span};

use crate::Error;
use crate::syntax::{Format, Syntax};

impl Format {
    /// The format that a file's extension stands for.
    pub fn of(path: &Path) -> Option<Format> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "g4" => Some(Format::Antlr),
            "abnf" => Some(Format::Abnf),
            "y" | "yy" | "ypp" | "yxx" | "y++" | "yacc" | "bison" => Some(Format::Bison),
            _ => None,
        }
    }
}

/// Where a grammar is.
#[derive(Clone, Debug)]
pub struct Files {
    /// The grammar.
    pub path: PathBuf,
    /// Its notation.
    pub format: Format,
    /// The file that spells its tokens.
    pub tokens: Option<PathBuf>,
    /// Where imported grammars are looked for, after the folder of `path`.
    pub libraries: Vec<PathBuf>,
}

pub(crate) fn open(sources: &mut Sources, path: &Path) -> Result<Span, Error> {
    let file = sources.read(path);
    file.map(|file| sources.whole(file))
        .map_err(|error| Error::Usage(format!("cannot read `{}`: {error}", path.display())))
}

/// Reads a grammar.
pub fn read(sources: &mut Sources, files: &Files) -> Result<Syntax, Error> {
    let whole = open(sources, &files.path)?;
    let beside = Some(files.path.with_extension("tokens"))
        .filter(|path| files.format == Format::Bison && path.is_file());
    let spelt = match files.tokens.clone().or(beside) {
        Some(_) if files.format == Format::Abnf => {
            return Err(Error::Usage("an ABNF grammar has no tokens to spell".into()));
        }
        Some(path) => {
            let whole = open(sources, &path)?;
            spellings::read(sources.text(whole), whole)?
        }
        None => Vec::new(),
    };
    match files.format {
        Format::Abnf => abnf::read(sources, whole),
        Format::Bison => bison::read(sources.text(whole), whole, spelt),
        Format::Antlr => link::read(sources, files, whole, spelt),
    }
}
