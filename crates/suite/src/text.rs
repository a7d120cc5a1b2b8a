//! Files as bytes, in pieces that know their place. A template's bytes reach its tests unchanged,
//! whatever their encoding.

use source::{MAX_FILE_BYTES, Sources, Span};
use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::path::Path;

/// A file without its byte-order mark, and with LF at the end of each line.
pub(crate) struct File {
    bytes: Vec<u8>,
    span: Span,
}

/// A template's bytes. They have no place among the sources yet, and so can be read on any thread.
pub(crate) struct Content {
    bytes: Vec<u8>,
    shown: String,
}

impl Content {
    pub fn read(path: &Path) -> io::Result<Content> {
        let mut bytes = read(path)?;
        if let Some((encoding, length)) = encoding_rs::Encoding::for_bom(&bytes) {
            bytes = encoding.decode_without_bom_handling(&bytes[length..]).0.as_bytes().to_vec();
        }
        if memchr::memchr(b'\n', &bytes).is_none() {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        } else if memchr::memchr(b'\r', &bytes).is_some() {
            let kept = (0..bytes.len()).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            bytes = kept.map(|at| bytes[at]).collect();
        }
        Ok(Content { shown: shown(&bytes), bytes })
    }

    pub fn enter(self, sources: &mut Sources, path: &Path) -> File {
        let file = sources.add_owned(&path.to_string_lossy(), self.shown);
        File { span: sources.whole(file), bytes: self.bytes }
    }
}

impl File {
    /// Reads a file that is text, not bytes.
    pub fn read(sources: &mut Sources, path: &Path) -> io::Result<File> {
        let file = sources.read(path)?;
        let span = sources.whole(file);
        Ok(File { bytes: sources.text(span).into(), span })
    }

    pub fn text(&self) -> Text<'_> {
        Text { bytes: &self.bytes, span: self.span }
    }
}

/// A file's bytes, unless it is too large.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    source::read_bytes(path, MAX_FILE_BYTES)
}

/// What diagnostics quote of `bytes`. It has the same length, so that offsets hold in both.
fn shown(bytes: &[u8]) -> String {
    let mut shown = bytes.to_vec();
    memchr::memchr_iter(b'\r', bytes).for_each(|at| shown[at] = b' ');
    let mut at = 0;
    while at < shown.len() {
        at += encoding_rs::Encoding::utf8_valid_up_to(&shown[at..]);
        shown.get_mut(at).into_iter().for_each(|byte| *byte = b'?');
    }
    String::from_utf8(shown).unwrap_or_default()
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

/// A piece of a [`File`].
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub bytes: &'a [u8],
    pub span: Span,
}

impl<'a> Text<'a> {
    pub fn len(self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    pub fn part(self, range: Range<usize>) -> Text<'a> {
        Text { bytes: &self.bytes[range.clone()], span: self.span.part(range) }
    }

    pub fn before(self, end: usize) -> Text<'a> {
        self.part(0..end)
    }

    pub fn after(self, start: usize) -> Text<'a> {
        self.part(start..self.len())
    }

    /// The longest start whose bytes all pass `test`, and the rest.
    pub fn split_while(self, test: impl Fn(u8) -> bool) -> (Text<'a>, Text<'a>) {
        let length = self.bytes.iter().position(|&byte| !test(byte)).unwrap_or(self.len());
        (self.before(length), self.after(length))
    }

    pub fn trim_start(self) -> Text<'a> {
        self.split_while(is_space).1
    }

    pub fn trim(self) -> Text<'a> {
        let rest = self.trim_start();
        rest.before(rest.bytes.iter().rposition(|&byte| !is_space(byte)).map_or(0, |at| at + 1))
    }

    /// The first run of other bytes than spaces, and the rest without its leading spaces.
    pub fn first_word(self) -> (Text<'a>, Text<'a>) {
        let (word, rest) = self.trim_start().split_while(|byte| !is_space(byte));
        (word, rest.trim_start())
    }

    /// The first line without its LF, and the rest.
    pub fn first_line(self) -> (Text<'a>, Text<'a>) {
        let end = memchr::memchr(b'\n', self.bytes).unwrap_or(self.len());
        (self.before(end), self.after(self.len().min(end + 1)))
    }

    pub fn strip_prefix(self, prefix: &str) -> Option<Text<'a>> {
        self.bytes.starts_with(prefix.as_bytes()).then(|| self.after(prefix.len()))
    }

    pub fn strip_suffix(self, suffix: &str) -> Option<Text<'a>> {
        self.bytes.ends_with(suffix.as_bytes()).then(|| self.before(self.len() - suffix.len()))
    }

    pub fn string(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes)
    }
}
