//! Reading a file's items, with those of the files that it includes.

use crate::{Keywords, Parser, Result, Token};
use source::{Diagnostic, Diagnostics, FileId, Sources};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Reads every item of `file`, and of the files that it includes, each once.
///
/// `item` reads one item. After an error, reading goes on at the next item, so that
/// one run finds all of a file's errors. An included name is a path from the including file, or
/// else one of `built_in`.
pub fn read_items<T>(
    sources: &mut Sources,
    file: FileId,
    built_in: &[(&str, &str)],
    keywords: Keywords,
    errors: &mut Diagnostics,
    mut item: impl FnMut(&mut Parser) -> Result<T>,
) -> Vec<T> {
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut seen = HashSet::from([identity(Path::new(sources.name(file)))]);
    let mut items = Vec::new();
    let mut pending = vec![Pending::File(file)];
    while let Some(next) = pending.pop() {
        let file = match next {
            Pending::Item(item) => {
                items.push(item);
                continue;
            }
            Pending::File(file) => file,
            Pending::Include(name) => {
                let including = sources.name(name.span.file);
                let embedded = built_in.iter().find(|(known, _)| *known == name.text);
                let beside = Path::new(including).with_file_name(&name.text);
                let embedded = embedded.filter(|_| including.starts_with('<') || !beside.exists());
                let path = embedded.map_or(beside, |(name, _)| PathBuf::from(format!("<{name}>")));
                if !seen.insert(identity(&path)) {
                    continue;
                }
                let read = match embedded {
                    Some((_, text)) => Ok(sources.add(&path.to_string_lossy(), text)),
                    None => sources.read(&path),
                };
                let unreadable = |error| Diagnostic::unreadable(name.span, &path, &error);
                let Some(file) = errors.keep(read.map_err(unreadable)) else { continue };
                file
            }
        };
        let span = sources.whole(file);
        let mut parser = Parser::new(sources.text(span), span, keywords);
        let mut found = Vec::new();
        while parser.kind() != Token::End {
            let start = parser.span();
            let read = if parser.eat("include") {
                parser.string("a file name in quotes").map(Pending::Include)
            } else {
                item(&mut parser).map(Pending::Item)
            };
            match errors.keep(read) {
                Some(read) => found.push(read),
                None => {
                    if parser.span() == start {
                        parser.advance();
                    }
                    while parser.kind() != Token::End && !parser.at_item() {
                        parser.advance();
                    }
                }
            }
        }
        pending.extend(found.into_iter().rev());
    }
    items
}

enum Pending<T> {
    Item(T),
    Include(crate::Name),
    File(FileId),
}
