//! The text of every file read, and places in it.

use crate::{Diagnostic, Severity};
use codespan_reporting::files::{Files, SimpleFiles};
use std::io::{self, Read};
use std::path::Path;

/// The largest file read, in bytes.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// A file in some [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub(crate) usize);

/// A stretch of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: usize,
    /// The offset after the last byte.
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }

    /// The bytes `range` of this span.
    pub fn part(self, range: std::ops::Range<usize>) -> Span {
        Span { start: self.start + range.start, end: self.start + range.end, ..self }
    }
}

/// The files that spans point into.
#[derive(Debug, Default, Clone)]
pub struct Sources {
    pub(crate) files: SimpleFiles<String, String>,
    /// In each file that has any, the first bytes that could not be decoded.
    undecoded: Vec<Span>,
    /// In each file that has any, the first line that a carriage return ended alone.
    lone_returns: Vec<Span>,
}

impl Sources {
    /// Adds text that is not on disk.
    pub fn add(&mut self, name: &str, text: &str) -> FileId {
        self.add_owned(name, text.to_owned())
    }

    /// The same, without a copy.
    pub fn add_owned(&mut self, name: &str, mut text: String) -> FileId {
        let mut lone = None;
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
            lone = text.find('\r');
            text = text.replace('\r', "\n");
        }
        let file = FileId(self.files.add(name.to_owned(), text));
        self.lone_returns.extend(lone.map(|at| Span { file, start: at, end: at }));
        file
    }

    /// Where a carriage return alone was first taken to end a line, which other programs may not do.
    pub fn lone_return(&self, file: FileId) -> Option<Span> {
        self.lone_returns.iter().copied().find(|span| span.file == file)
    }

    /// Reads a file as UTF-8, or as its byte-order mark says. Other bytes become U+FFFD.
    pub fn read(&mut self, path: &Path) -> io::Result<FileId> {
        self.read_up_to(path, MAX_FILE_BYTES)
    }

    /// The same, for a format whose files may have up to `limit` bytes.
    pub fn read_up_to(&mut self, path: &Path, limit: u64) -> io::Result<FileId> {
        let bytes = read_bytes(path, limit)?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        let file = self.add_owned(&path.to_string_lossy(), text.into_owned());
        if is_damaged {
            let whole = self.whole(file);
            let first = self.text(whole).match_indices(char::REPLACEMENT_CHARACTER).next();
            self.undecoded.extend(first.map(|(at, mark)| whole.part(at..at + mark.len())));
        }
        Ok(file)
    }

    /// A warning for each file that has bytes that could not be decoded. A reader makes them an
    /// error where they matter, and lets them pass in a comment.
    pub fn undecoded(&self) -> impl Iterator<Item = Diagnostic> {
        let warning =
            |&span| Diagnostic { severity: Severity::Warning, ..Diagnostic::encoding(span) };
        self.undecoded.iter().map(warning)
    }

    /// The path or name that the file was added under.
    pub fn name(&self, file: FileId) -> &str {
        self.files.get(file.0).map_or("", |file| file.name())
    }

    /// The name of every file.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|index| self.files.get(index).ok()).map(|file| file.name().as_str())
    }

    /// The text of every file.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|index| self.files.source(index).ok())
    }

    /// The text under `span`.
    pub fn text(&self, span: Span) -> &str {
        self.files.source(span.file.0).map_or("", |text| &text[span.start..span.end])
    }

    /// The whole of `file`.
    pub fn whole(&self, file: FileId) -> Span {
        Span { file, start: 0, end: self.files.source(file.0).map_or(0, str::len) }
    }

    /// The line that `span` starts on, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.files.line_index(span.file.0, span.start).map_or(0, |index| index + 1)
    }
}

/// A file's bytes, unless there are more than `limit`.
pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("it is over {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
