//! Sentences that cover an ANTLR, ABNF or Bison grammar, and what programs make of them.
//!
//! 1. [`read`] gives a grammar's [`Syntax`], and [`Language::new`] checks it, builds its lexer and
//!    finds each token's edge forms.
//! 2. [`Language::cover`] lowers it to plain productions and has the `grammar` crate choose
//!    derivations. Each is spelt so that it lexes back and is parsed as ANTLR or Bison would
//!    parse it, so that an ambiguous text gets credit only for the tree that the real parser builds.
//! 3. [`Sentences::run`] feeds the sentences to programs, then shrinks and blames the failures.

mod checks;
mod findings;
mod forms;
mod judge;
mod lexer;
mod lower;
mod model;
mod neighbours;
mod parse;
mod placing;
mod programs;
mod read;
mod run;
mod sentences;
mod shrink;
mod spell;
mod syntax;
mod tree;
mod weights;

use source::Diagnostic;

pub use programs::{Fault, Programs};
pub use read::{Files, read};
pub use run::{Failure, Runs};
pub use sentences::{Criterion, Options, Sentence, Sentences};
pub use syntax::{Format, Syntax};
pub use weights::Weights;

use lower::{Bnf, Style};
use spell::Speller;

/// Why something could not be done.
#[derive(Debug)]
pub enum Error {
    /// Something about the request, or a file that cannot be opened.
    Usage(String),
    /// Errors in the text read.
    Input(Vec<Diagnostic>),
}

impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Self {
        Error::Input(vec![error])
    }
}

/// How far long work has come: so many, of so many.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// Tuples that have met their fate.
    Choosing(usize, usize),
    /// Sentences that were run.
    Running(usize, usize),
    /// Failing sentences that were shrunk, or put with one that was.
    Shrinking(usize, usize),
}

/// What is told of progress.
pub type Listener<'a> = &'a (dyn Fn(Progress) + Sync);

/// A checked grammar with its start rule.
pub struct Language {
    syntax: Syntax,
    start: usize,
    speller: Speller,
    /// What was noticed in the grammar.
    pub warnings: Vec<Diagnostic>,
}

impl Language {
    /// Checks a grammar. Without `start`, the start rule has to be plain to see.
    pub fn new(mut syntax: Syntax, start: Option<&str>) -> Result<Language, Error> {
        checks::size(&syntax)?;
        let start = checks::start(&syntax, start)?;
        let mut warnings = std::mem::take(&mut syntax.warnings);
        warnings.extend(checks::names(&syntax, start)?);
        let speller = Speller::new(&syntax)?;
        let mut language = Language { syntax, start, speller, warnings };
        let more = checks::derivations(&language)?;
        language.warnings.extend(more);
        language.warnings.sort_by_key(Diagnostic::span);
        Ok(language)
    }

    /// The start rule's name.
    pub fn start(&self) -> &str {
        &self.syntax.rules[self.start].name
    }

    fn lower(&self, style: Style) -> Bnf {
        let rules = lower::Rules::new(&self.syntax.rules);
        lower::lower(&rules, self.start, style, &|element| self.speller.tokens(element))
    }
}
