//! A finding, with all that a report shows of it, so that no report needs the files read.

use serde::{Deserialize, Serialize};
use source::{Diagnostic, Sources, Span};

/// A place is quoted only if it takes no more bytes than this, with the rest of its lines.
const MAX_QUOTED: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Undecided,
    Error,
}

impl From<source::Severity> for Severity {
    fn from(severity: source::Severity) -> Severity {
        match severity {
            source::Severity::Warning => Severity::Warning,
            source::Severity::Undecided => Severity::Undecided,
            source::Severity::Error => Severity::Error,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub severity: Severity,
    pub rule: Option<String>,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// Where it is, and then the other places involved.
    pub places: Vec<Place>,
    pub notes: Vec<String>,
    /// The finding as the terminal shows it.
    pub rendered: Option<String>,
    pub command: Option<String>,
}

/// A stretch of a file. Lines and columns count from 1, and columns are characters.
#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    /// The column after its last.
    pub end_column: usize,
    pub label: String,
    /// Its lines in full, unless they are very long.
    pub source: Option<String>,
}

impl Finding {
    pub fn new(finding: &Diagnostic, sources: &Sources) -> Finding {
        let place = |label: &source::Label| Place::new(label.span, &label.text, sources);
        Finding {
            kind: finding.kind.to_owned(),
            severity: finding.severity.into(),
            rule: finding.rule.clone(),
            message: finding.message.clone(),
            file: Some(sources.name(finding.span().file).to_owned()),
            line: Some(sources.line(finding.span())),
            places: finding.labels.iter().map(place).collect(),
            notes: finding.notes.clone(),
            rendered: Some(finding.render(sources, false)),
            command: None,
        }
    }

    /// A mistake on the command line.
    pub fn usage(message: &str) -> Finding {
        Finding {
            kind: "usage".to_owned(),
            severity: Severity::Error,
            rule: None,
            message: message.to_owned(),
            file: None,
            line: None,
            places: Vec::new(),
            notes: Vec::new(),
            rendered: None,
            command: None,
        }
    }

    /// The line and the column where it starts.
    pub fn start(&self) -> Option<(usize, usize)> {
        self.places.first().map(|place| (place.line, place.column))
    }

    /// Replaces a phrase wherever it is told.
    pub fn reword(&mut self, old: &str, new: &str) {
        for text in self.notes.iter_mut().chain([&mut self.message]).chain(&mut self.rendered) {
            *text = text.replace(old, new);
        }
    }

    /// Its rendering, or its message if it has none.
    pub fn text(&self) -> &str {
        self.rendered.as_deref().unwrap_or(&self.message)
    }
}

impl Place {
    fn new(span: Span, label: &str, sources: &Sources) -> Place {
        let text = sources.text(sources.whole(span.file));
        let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let column = |at: usize| text[line_start(at)..at].chars().count() + 1;
        let end = text[span.end..].find('\n').map_or(text.len(), |length| span.end + length);
        let lines = &text[line_start(span.start)..end];
        Place {
            file: sources.name(span.file).to_owned(),
            line: sources.line(span),
            column: column(span.start),
            end_line: sources.line(Span { start: span.end, ..span }),
            end_column: column(span.end),
            label: label.to_owned(),
            source: (lines.len() <= MAX_QUOTED).then(|| lines.to_owned()),
        }
    }
}
