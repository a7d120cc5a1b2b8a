//! How a command ends: with an exit status, or with a refusal.

use crate::report::Severity;
use source::Diagnostic;

/// How a command came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Well = 0,
    Errors = 1,
    Unusable = 2,
    Undecided = 3,
}

impl Status {
    /// That of a command whose findings have these severities.
    pub fn of(severities: impl IntoIterator<Item = impl Into<Severity>>) -> Status {
        match severities.into_iter().map(Into::into).max() {
            Some(Severity::Error) => Status::Errors,
            Some(Severity::Undecided) => Status::Undecided,
            Some(Severity::Warning) | None => Status::Well,
        }
    }
}

/// Why a command could not do its job.
pub enum Refusal {
    /// Something about the command line or the files that it names.
    Usage(String),
    /// Errors in the text read.
    Input(Vec<Diagnostic>),
}
