//! The reader of `.ir` files.
//!
//! `parser` makes syntax of the text. `declarations` gives every symbol its meaning, `graph` cuts
//! each body into blocks, and `trees` infers and checks the types of each statement.

mod declarations;
mod graph;
mod lexer;
mod parser;
mod syntax;
mod trees;

use crate::{Layout, Program};
use source::{Diagnostic, Diagnostics, FileId, Sources, Span};

/// The longest text of a program, in bytes.
pub const MAX_PROGRAM_BYTES: u64 = 256 << 20;
/// The deepest nesting of a tree's operands.
pub const MAX_DEPTH: usize = 256;
/// The largest object, in bytes.
pub const MAX_OBJECT_BYTES: u32 = 1 << 30;
/// Reading stops after this many errors.
pub const MAX_ERRORS: usize = 100;

/// A checked program, with the places in its text.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The program.
    pub program: Program,
    procedures: Vec<Span>,
    /// By procedure, block and position.
    statements: Vec<Vec<Vec<Span>>>,
}

impl Listing {
    /// Reads `file` for a target with this `layout`.
    pub fn read(
        sources: &Sources,
        file: FileId,
        layout: Layout,
    ) -> Result<Listing, Vec<Diagnostic>> {
        let whole = sources.whole(file);
        if whole.end as u64 > MAX_PROGRAM_BYTES {
            let message = format!("the program is over {} MiB", MAX_PROGRAM_BYTES >> 20);
            return Err(vec![Diagnostic::limit(whole.part(0..0), message).note("split it up")]);
        }
        let mut errors = Errors { whole, found: Diagnostics::default(), count: 0 };
        let syntax = parser::parse(sources.text(whole), &mut errors);
        let listing = declarations::resolve(&syntax, layout, &mut errors);
        let listing = errors.found.finish(listing)?;
        match listing.program.check(layout) {
            Ok(()) => Ok(listing),
            Err(error) => Err(vec![Diagnostic::mistyped(whole.part(0..0), error.to_string())]),
        }
    }

    /// Where a statement is. One that was left implicit is where the text that implies it is.
    pub fn span(&self, procedure: usize, block: usize, position: usize) -> Span {
        self.statements[procedure][block][position]
    }

    /// Where a procedure's name is declared.
    pub fn procedure_span(&self, procedure: usize) -> Span {
        self.procedures[procedure]
    }
}

/// A stretch of the file, in fewer bytes than a `Span`.
#[derive(Clone, Copy, Debug, Default)]
struct At {
    start: u32,
    end: u32,
}

impl At {
    fn to(self, last: At) -> At {
        At { end: last.end, ..self }
    }
}

/// A fault that has been recorded.
#[derive(Clone, Copy)]
struct Reported;

type Reading<T> = Result<T, Reported>;

struct Errors {
    whole: Span,
    found: Diagnostics,
    count: usize,
}

impl Errors {
    fn span(&self, at: At) -> Span {
        self.whole.part(at.start as usize..at.end as usize)
    }

    /// Records what `make` says of `at`. Past the limit it is not run, since hints are costly.
    fn report(&mut self, at: At, make: impl FnOnce(Span) -> Diagnostic) -> Reported {
        let span = self.span(at);
        if self.count < MAX_ERRORS {
            self.found.push(make(span));
        } else if self.count == MAX_ERRORS {
            let message = format!("reading stopped after {MAX_ERRORS} errors");
            self.found.push(Diagnostic::limit(span, message).note("is this an `.ir` file?"));
        }
        self.count += 1;
        Reported
    }

    fn syntax(&mut self, at: At, message: impl Into<String>, hint: impl Into<String>) -> Reported {
        self.report(at, |span| Diagnostic::syntax(span, message).note(hint))
    }

    fn mistyped(
        &mut self,
        at: At,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Reported {
        self.report(at, |span| Diagnostic::mistyped(span, message).note(hint))
    }

    fn duplicate(&mut self, what: &str, name: syntax::Name, first: At) -> Reported {
        let first = self.span(first);
        self.report(name.at, |span| {
            let error = Diagnostic::duplicate(span, what, name.text);
            error.also(first, "first defined here").note("rename one of them")
        })
    }

    /// `otherwise` is the hint if no name in `known` is near.
    fn unknown<'a>(
        &mut self,
        what: &str,
        name: syntax::Name,
        known: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> Reported {
        self.report(name.at, |span| {
            let error = Diagnostic::unknown(span, what, name.text, known);
            if error.notes.is_empty() { error.note(otherwise) } else { error }
        })
    }

    fn are_too_many(&self) -> bool {
        self.count > MAX_ERRORS
    }
}
