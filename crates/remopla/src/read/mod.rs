//! The three readers. Each lowers statements to rules as it goes.

mod assignments;
mod boolean;
mod constants;
mod declarations;
mod expression;
mod lexer;
mod lists;
mod normal;
mod parser;
mod raw;
mod recovery;
mod statements;
mod tokens;
mod types;

use crate::{Choice, Model, Point, Value};
use parser::Parser;
use source::{Diagnostic, FileId, Sources};
use std::path::Path;

/// The most cells in an array, and the most instances of nested quantifiers.
const MAX_CELLS: i128 = 1 << 16;
/// The largest array index and bound of a quantifier.
const MAX_INDEX: i128 = u32::MAX as i128;
/// The most bits in all variables.
const MAX_BITS: u64 = 1 << 24;

/// Stands for a point that is not known yet.
const LATER: Point = Point(u32::MAX);

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// A language of models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Remopla, the language of Moped 2.
    Remopla,
    /// Moped 1's pushdown systems.
    Pds,
    /// Boolean programs, as Moped 1 reads them.
    Boolean,
}

impl Format {
    /// The format that a file's extension names: `.pds`, `.bp`, or else Remopla.
    pub fn of(path: &Path) -> Format {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "pds" => Format::Pds,
            Some(extension) if extension == "bp" => Format::Boolean,
            _ => Format::Remopla,
        }
    }
}

/// Reads a model, or gives all its errors. `defines` override the file's own constants.
pub fn read(
    sources: &Sources,
    file: FileId,
    format: Format,
    defines: &[(String, i128)],
) -> Result<Model, Vec<Diagnostic>> {
    let whole = sources.whole(file);
    let tokens = tokens::Tokens::new(sources.text(whole), whole, format);
    let tokens = tokens.map_err(|error| vec![*error])?;
    let (outcome, tokens, mut model) = match format {
        Format::Boolean => {
            let mut reader = boolean::Reader::new(tokens);
            (reader.program(defines), reader.tokens, reader.model)
        }
        _ => {
            let mut parser = Parser::new(tokens);
            let read = if format == Format::Pds { Parser::pds } else { Parser::remopla };
            (read(&mut parser, defines), parser.tokens, parser.model)
        }
    };
    let mut errors = tokens.errors.list;
    errors.keep(outcome.map_err(|error| *error));
    if model.bits() > MAX_BITS {
        let message = format!("the variables have over {MAX_BITS} bits in all");
        errors.push(Diagnostic::limit(whole.part(0..0), message));
    }
    let values = model.rules.iter_mut().flat_map(|rule| &mut rule.assigns);
    for (id, assign) in (0..).zip(values.filter(|assign| assign.expr().is_none())) {
        assign.value = Value::Any(Choice(id));
    }
    errors.finish(model)
}
