//! `--keep`: a suite in a file, which grows with the rules.

use crate::terminal::count;
use crate::{Refusal, load, output};
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use source::{Diagnostic, Sources};
use spec::Spec;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use trial::{Growth, Stored, Tests};

/// The file as it was found.
pub struct Suite<'a> {
    path: &'a Path,
    stored: Stored,
}

/// What became of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kept {
    file: String,
    kept: usize,
    dropped: usize,
    added: usize,
    /// How many were dropped for each reason.
    reasons: BTreeMap<String, usize>,
}

impl<'a> Suite<'a> {
    /// Reads the suite, or starts one. From then on it is among `sources`, which no report replaces.
    pub fn open(sources: &mut Sources, path: &'a Path, spec: &Spec) -> Result<Self, Refusal> {
        let stored = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let stored = Stored::empty(spec);
                output::write_file(path, stored.text())?;
                sources.add(&path.to_string_lossy(), "");
                return Ok(Suite { path, stored });
            }
            Ok(found) if !found.is_file() => Err(io::Error::other("it is not a plain file")),
            _ => sources.read_up_to(path, Stored::MAX_BYTES),
        };
        let file = stored.map_err(|error| load::unreadable(path, error))?;
        let stored = Stored::read(sources, file, spec).map_err(Refusal::Input)?;
        // Writing the file again would put other bytes in their place.
        if let Some(found) = sources.undecoded().find(|it| it.span().file == file) {
            return Err(Refusal::Input(vec![Diagnostic::encoding(found.span())]));
        }
        Ok(Suite { path, stored })
    }

    /// Makes `tests` those of the suite, and the file as well.
    pub fn grow(self, tests: &mut Tests) -> Result<Kept, Refusal> {
        let (Growth { kept, dropped: reasons, added }, text) = tests.grow_from(&self.stored);
        let file = self.path.display().to_string();
        if text.len() as u64 > Stored::MAX_BYTES {
            let most = Stored::MAX_BYTES >> 20;
            let message =
                format!("`{file}` would be over {most} MiB; lower `--length` or `--strength`");
            return Err(Refusal::Usage(message));
        }
        if added > 0 || !reasons.is_empty() {
            output::write_file(self.path, &text)?;
        }
        Ok(Kept { file, kept, dropped: reasons.values().sum(), added, reasons })
    }
}

impl Kept {
    /// Shares that run after the first find the file as it left it, and so have none.
    pub fn changes(&self) -> usize {
        self.dropped.saturating_add(self.added)
    }

    pub fn summary(&self) -> String {
        let [dropped, added] = [self.dropped, self.added].map(|number| HumanCount(number as u64));
        let kept = count(self.kept as u64, "statement");
        let reasons = self
            .reasons
            .iter()
            .map(|(reason, &number)| format!("\n{} dropped: {reason}", HumanCount(number as u64)));
        let reasons: String = reasons.collect();
        format!("{}: {kept} kept, {dropped} dropped, {added} added{reasons}", self.file)
    }
}
