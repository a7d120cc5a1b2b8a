//! Source files, spans and diagnostics.

mod diagnostic;
mod files;

pub use diagnostic::{Diagnostic, Diagnostics, Label, Severity, nearest};
pub use files::{FileId, MAX_FILE_BYTES, Sources, Span, read_bytes};
