//! Templates to files: load, parse, generate, gather. Nothing is written here, so a mistake
//! anywhere leaves the output folder as it was.

mod arguments;
mod combinations;
mod generate;
mod load;
mod macros;
mod parse;
mod predefined;

use crate::catalog::FILESET;
use crate::text::Content;
use crate::{Config, Error};
use generate::{Generated, Output, Shared, generate};
use rayon::prelude::*;
use source::{Diagnostic, Diagnostics, Severity, Sources, Span};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;
use typed_arena::Arena;

/// The files that templates stand for.
#[derive(Debug, Default)]
pub struct Expansion {
    /// The bytes of each file, by folder and name.
    pub folders: BTreeMap<String, BTreeMap<String, Vec<u8>>>,
    /// What is worth a look.
    pub warnings: Vec<Diagnostic>,
}

/// Expands each template with macros of its own. `seed` steers the choice that `@cover` makes.
pub fn expand(
    sources: &mut Sources,
    templates: &[PathBuf],
    config: &Config,
    seed: u64,
) -> Result<Expansion, Error> {
    let (files, items) = (Arena::new(), Arena::new());
    let mut loader = load::Loader {
        sources,
        files: &files,
        items: &items,
        findings: Diagnostics::default(),
        parsed: Default::default(),
    };
    let mut loaded = Vec::new();
    let contents: Vec<_> = templates.par_iter().map(|path| Content::read(path)).collect();
    for (path, content) in templates.iter().zip(contents) {
        let own_folder = path.file_stem().unwrap_or_default().to_string_lossy();
        loaded.push((loader.load(path, content).map_err(Error::cannot("read", path))?, own_folder));
    }
    let (errors, warnings): (Vec<_>, _) =
        loader.findings.into_sorted().into_iter().partition(|it| it.severity == Severity::Error);
    if !errors.is_empty() {
        return Err(Error::Input(errors));
    }
    let shared = Shared { predefined: predefined::predefined(config), seed, work: 0.into() };
    let outputs =
        loaded.par_iter().map(|(items, folder)| generate(items, folder, &shared)).collect();
    gather(outputs, warnings).map_err(Error::Input)
}

fn gather(outputs: Vec<Output>, warnings: Vec<Diagnostic>) -> Result<Expansion, Vec<Diagnostic>> {
    let mut errors = Diagnostics::default();
    let mut folders = BTreeMap::<String, BTreeMap<String, (Vec<u8>, Span)>>::new();
    let mut counts = BTreeMap::<String, String>::new();
    for output in outputs {
        errors.extend(output.errors);
        output.folders.into_iter().for_each(|folder| _ = folders.entry(folder).or_default());
        for Generated { folder, name, bytes, expected, origin } in output.files {
            if let Some(expected) = expected {
                *counts.entry(folder.clone()).or_default() += &format!("{name}: {expected}\n");
            }
            match folders.entry(folder).or_default().entry(name) {
                Entry::Vacant(entry) => _ = entry.insert((bytes, origin)),
                Entry::Occupied(entry) => {
                    errors.push(written_twice(entry.key(), entry.get().1, origin))
                }
            }
        }
    }
    let without_origins = |(folder, files): (String, BTreeMap<String, (Vec<u8>, Span)>)| {
        let mut files: BTreeMap<_, _> =
            files.into_iter().map(|(name, file)| (name, file.0)).collect();
        if let Some(lines) = counts.remove(&folder) {
            let fileset: &mut Vec<u8> = files.entry(FILESET.to_owned()).or_default();
            if fileset.last().is_some_and(|&byte| byte != b'\n') {
                fileset.push(b'\n');
            }
            fileset.extend(lines.bytes());
        }
        (folder, files)
    };
    errors
        .finish(Expansion { folders: folders.into_iter().map(without_origins).collect(), warnings })
}

fn written_twice(name: &str, first: Span, again: Span) -> Diagnostic {
    let error =
        Diagnostic::duplicate(again, "file", name).note("`???` in a name numbers its files");
    if first == again { error } else { error.also(first, "first made here") }
}
