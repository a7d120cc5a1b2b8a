//! Errors and warnings as data, and the one place that turns them into text.

use crate::{Sources, Span};
use codespan_reporting::diagnostic as rendered;
use codespan_reporting::term::{self, termcolor::Buffer};
use std::collections::HashSet;
use std::io;
use std::path::Path;

/// Longer lines are named but not quoted.
const MAX_QUOTED_LINE: usize = 400;

/// A line of a message is cut to twice this many bytes: its start and its end.
const MAX_LINE_END: usize = 2000;

/// Longer names get no suggestion, whose cost grows with the square of the length.
const MAX_SUGGESTED: usize = 200;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    /// Worth a look, but nothing is wrong.
    Warning,
    /// Neither right nor wrong could be shown.
    Undecided,
    /// Something is wrong.
    Error,
}

impl Severity {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Undecided => "undecided",
            Severity::Error => "error",
        }
    }
}

/// A place, and what to say under it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The text to underline.
    pub span: Span,
    /// The words beside the underline.
    pub text: String,
}

/// One thing to tell the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable code, such as `gap`.
    pub kind: &'static str,
    /// One line that says what is wrong.
    pub message: String,
    /// The rule at fault, if there is one.
    pub rule: Option<String>,
    /// Where it is, then the other places involved.
    pub labels: Vec<Label>,
    /// Details and hints.
    pub notes: Vec<String>,
}

impl Diagnostic {
    /// A diagnostic at `span`.
    pub fn new(
        severity: Severity,
        kind: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> Self {
        let labels = vec![Label { span, text: String::new() }];
        Diagnostic {
            severity,
            kind,
            message: message.into(),
            rule: None,
            labels,
            notes: Vec::new(),
        }
    }

    /// Text that cannot be parsed.
    pub fn syntax(span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, "syntax", span, message)
    }

    /// Parts that do not fit together.
    pub fn mistyped(span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, "type", span, message)
    }

    /// Input past a documented limit.
    pub fn limit(span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, "limit", span, message)
    }

    /// A file that is named at `span` and cannot be read.
    pub fn unreadable(span: Span, path: &Path, error: &io::Error) -> Self {
        let message = format!("cannot read `{}`: {error}", path.display());
        Self::new(Severity::Error, "unreadable", span, message)
    }

    /// Bytes that are not text.
    pub fn encoding(span: Span) -> Self {
        Self::new(Severity::Error, "encoding", span, "these bytes are not UTF-8")
            .note("save the file as UTF-8, or as UTF-16 with a byte-order mark")
    }

    /// A second definition of a name.
    pub fn duplicate(span: Span, what: &str, name: &str) -> Self {
        Self::new(
            Severity::Error,
            "duplicate-name",
            span,
            format!("the {what} `{name}` is defined twice"),
        )
    }

    /// A name that is not among `known`, with the nearest one as a hint.
    pub fn unknown<'a>(
        span: Span,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let error =
            Self::new(Severity::Error, "unknown-name", span, format!("unknown {what} `{name}`"));
        match nearest(name, known) {
            Some(near) => error.note(format!("did you mean `{near}`?")),
            None => error,
        }
    }

    /// Says `text` under the place given last.
    pub fn here(mut self, text: impl Into<String>) -> Self {
        if let Some(label) = self.labels.last_mut() {
            label.text = text.into();
        }
        self
    }

    /// Points at another place too.
    pub fn also(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    /// Adds a detail or a hint.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Names the rule at fault.
    pub fn in_rule(mut self, name: &str) -> Self {
        self.rule = Some(name.to_owned());
        self
    }

    /// Where it is.
    pub fn span(&self) -> Span {
        self.labels[0].span
    }

    /// The diagnostic as a compiler would print it.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let labels = self.labels.iter().enumerate().map(|(index, label)| {
            let style = if index == 0 {
                rendered::LabelStyle::Primary
            } else {
                rendered::LabelStyle::Secondary
            };
            rendered::Label::new(style, label.span.file.0, label.span.start..label.span.end)
                .with_message(&label.text)
        });
        let diagnostic = match self.severity {
            Severity::Error => rendered::Diagnostic::error(),
            Severity::Warning => rendered::Diagnostic::warning(),
            Severity::Undecided => rendered::Diagnostic::note(),
        }
        .with_code(self.kind)
        .with_message(&self.message)
        .with_labels(labels.collect())
        .with_notes(self.notes.clone());
        let mut config = term::Config { chars: term::Chars::ascii(), ..Default::default() };
        if self.labels.iter().any(|label| on_long_line(sources, label.span)) {
            config.display_style = term::DisplayStyle::Medium;
        }
        let mut buffer = if colour { Buffer::ansi() } else { Buffer::no_color() };
        match term::emit_to_write_style(&mut buffer, &config, &sources.files, &diagnostic) {
            Ok(()) => {
                buffer.as_slice().split_inclusive(|&byte| byte == b'\n').map(clipped).collect()
            }
            Err(_) => format!("{}: {}\n", self.severity.name(), self.message),
        }
    }
}

fn clipped(line: &[u8]) -> String {
    let text = String::from_utf8_lossy;
    match line.len().checked_sub(MAX_LINE_END).filter(|&end| end > MAX_LINE_END) {
        Some(end) => format!("{} … {}", text(&line[..MAX_LINE_END]), text(&line[end..])),
        None => text(line).into_owned(),
    }
}

fn on_long_line(sources: &Sources, span: Span) -> bool {
    use codespan_reporting::files::Files;
    let line = sources.files.line_range(span.file.0, sources.line(span).saturating_sub(1));
    line.is_ok_and(|line| line.len() > MAX_QUOTED_LINE)
}

/// The name in `known` that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_SUGGESTED {
        return None;
    }
    let wanted = name.to_lowercase();
    let tolerance = name.len().div_ceil(3).min(name.len().saturating_sub(1));
    known
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|&(distance, candidate)| {
            (distance, candidate.chars().next() != name.chars().next(), candidate)
        })
        .map(|(_, candidate)| candidate)
}

/// The errors of one reading. A place is reported once, however many instances of it fail.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    places: HashSet<Span>,
}

impl Diagnostics {
    /// Records `diagnostic`, unless its place already has one.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.places.insert(diagnostic.span()) {
            self.list.push(diagnostic);
        }
    }

    /// The value of `result`, or nothing once its error is recorded.
    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// Whether nothing has been recorded.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// `value` if nothing was recorded, else the errors in the order of the text.
    pub fn finish<T>(self, value: T) -> Result<T, Vec<Diagnostic>> {
        if self.is_empty() { Ok(value) } else { Err(self.into_sorted()) }
    }

    /// The errors, in the order of the text.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.list.sort_by_key(Diagnostic::span);
        self.list
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}
