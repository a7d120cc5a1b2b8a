//! What every reader needs of a file: its lines, the places of its parts, and a list of errors.

use source::{Diagnostic, Diagnostics, FileId, Severity, Sources, Span};
use unicode_normalization::UnicodeNormalization;

/// Looking for a near name takes as long as there are names, so only the first errors do it.
const MAX_SUGGESTIONS: usize = 100;

/// A file's text. Readers work on slices of it, and ask for a slice's place when they need it.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub text: &'a str,
    pub whole: Span,
}

impl<'a> File<'a> {
    pub fn new(sources: &'a Sources, file: FileId) -> Self {
        let whole = sources.whole(file);
        File { text: sources.text(whole), whole }
    }

    /// The place of `part`, which is a slice of the text.
    pub fn span(self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.whole.part(start..start + part.len())
    }

    /// Where to report what concerns the file as a whole.
    pub fn start(self) -> Span {
        self.whole.part(0..0)
    }

    /// Where to report that the file ends too soon.
    pub fn end(self) -> Span {
        let end = self.text.trim_end().len();
        self.whole.part(end..end)
    }

    /// The lines that are not blank.
    pub fn lines(self) -> impl Iterator<Item = &'a str> + Clone {
        self.text.split(['\n', '\r']).filter(|line| !line.trim().is_empty())
    }

    /// Refuses `lines` if bytes in them could not be decoded: a name would silently change.
    pub fn check_encoding(
        self,
        mut lines: impl Iterator<Item = &'a str>,
    ) -> Result<(), Diagnostic> {
        let stray = lines.find_map(|line| line.matches([char::REPLACEMENT_CHARACTER, '\0']).next());
        stray.map_or(Ok(()), |stray| Err(Diagnostic::encoding(self.span(stray))))
    }
}

pub fn error(kind: &'static str, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Error, kind, span, message)
}

pub fn warning(kind: &'static str, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Warning, kind, span, message)
}

/// What follows `prefix`, in any letter case, at the start of `text`.
pub fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// What is inside a pair of brackets or quotes.
pub fn inside(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// `text` as it is compared: accents composed, and each letter one capital unless case counts.
pub fn fold(text: &str, is_case_sensitive: bool) -> String {
    let capital = |letter: char| {
        let mut capitals = letter.to_uppercase();
        if capitals.len() == 1 { capitals.next().unwrap_or(letter) } else { letter }
    };
    if is_case_sensitive { text.nfc().collect() } else { text.nfc().map(capital).collect() }
}

/// The errors and warnings of one reading.
#[derive(Default)]
pub struct Findings {
    pub errors: Diagnostics,
    pub warnings: Vec<Diagnostic>,
    suggestions: usize,
}

impl Findings {
    /// An error, not yet recorded, for a name that is not among `known`.
    pub fn unknown<'a>(
        &mut self,
        span: Span,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        self.suggestions += 1;
        let considered = if self.suggestions <= MAX_SUGGESTIONS { usize::MAX } else { 0 };
        Diagnostic::unknown(span, what, name, known.into_iter().take(considered))
    }

    /// Records an error as a warning, with what is done about it.
    pub fn tolerate(&mut self, error: Diagnostic, consequence: &str) {
        self.warnings.push(Diagnostic { severity: Severity::Warning, ..error }.note(consequence));
    }
}
