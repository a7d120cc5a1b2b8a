//! The files of one template.

use super::combinations::Combinations;
use super::macros::Macros;
use super::parse::{Call, Item};
use super::predefined::Predefined;
use crate::text::Text;
use itertools::Itertools;
use source::{Diagnostic, Span};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The most files of one template. A turn of a loop within a file counts as one.
const MAX_FILES: usize = 100_000;

/// The most bytes handled for all templates together.
const MAX_WORK: usize = 1 << 30;

const MAX_NAME: usize = 255;

pub(super) struct Generated {
    pub folder: String,
    pub name: String,
    pub bytes: Vec<u8>,
    pub expected: Option<usize>,
    pub origin: Span,
}

/// What all templates share.
pub(super) struct Shared {
    pub predefined: Predefined,
    pub seed: u64,
    pub work: AtomicUsize,
}

#[derive(Default)]
pub(super) struct Output {
    pub folders: Vec<String>,
    pub files: Vec<Generated>,
    pub errors: Vec<Diagnostic>,
}

/// Files outside any `@dir` go in `own_folder`.
pub(super) fn generate<'a>(items: &[&'a Item<'a>], own_folder: &str, shared: &'a Shared) -> Output {
    let mut generator = Generator {
        shared,
        macros: Macros::new(&shared.predefined),
        combinations: Combinations::new(shared.seed),
        scope: Vec::new(),
        folder: own_folder.to_owned(),
        counter: 0,
        output: Output::default(),
    };
    let result = least_files(items.iter().copied(), 1, &mut 0)
        .and_then(|()| items.iter().try_for_each(|item| generator.item(item, &mut Vec::new())));
    generator.output.errors.extend(result.err());
    generator.output
}

fn too_many(span: Span) -> Diagnostic {
    Diagnostic::limit(
        span,
        format!("a template may make at most {MAX_FILES} files, and this passes the limit"),
    )
    .note("`@cover 2 @cover_` before `@file_` makes only enough files to hold every pair of values; a greater number makes many more")
}

/// Adds to `total` the files that `items` make at least, run `times` times, before any is made.
fn least_files<'a>(
    items: impl IntoIterator<Item = &'a Item<'a>>,
    times: usize,
    total: &mut usize,
) -> Result<(), Diagnostic> {
    for item in items {
        let (span, files, inner) = match item {
            Item::Folder { name, items } => (name.span, 0, Some((items, times))),
            Item::File { name, items } => (name.span, times, Some((items, times))),
            Item::Loop { variable, values, items } => {
                let turns = times.saturating_mul(values.len());
                let is_last = items.iter().all(|it| matches!(it, Item::Lines(_) | Item::Macro(_)));
                if turns > MAX_FILES {
                    let message = format!("these loops repeat more than {MAX_FILES} times");
                    return Err(Diagnostic::limit(variable.span, message));
                }
                (variable.span, if is_last { turns } else { 0 }, Some((items, turns)))
            }
            Item::Call(call) => {
                let sizes = call.lists.iter().map(Vec::len).sorted().rev();
                let sizes = sizes.take(call.strength.unwrap_or(usize::MAX));
                (call.span, sizes.fold(times, usize::saturating_mul), None)
            }
            _ => continue,
        };
        *total = total.saturating_add(files);
        if *total > MAX_FILES {
            return Err(too_many(span));
        }
        inner.map_or(Ok(()), |(items, times)| least_files(items, times, total))?;
    }
    Ok(())
}

struct Generator<'a> {
    shared: &'a Shared,
    macros: Macros<'a>,
    combinations: Combinations,
    scope: Vec<(&'a [u8], Vec<u8>)>,
    folder: String,
    counter: usize,
    output: Output,
}

impl<'a> Generator<'a> {
    /// `out` is the file that is open, if one is. An error that is returned ends the template.
    fn item(&mut self, item: &'a Item<'a>, out: &mut Vec<u8>) -> Result<(), Diagnostic> {
        match item {
            Item::Include { .. } => {}
            Item::Macro(definition) => self.macros.define(definition),
            Item::Folder { name, items } => {
                let folder = self.folder_name(*name)?;
                self.output.folders.push(folder.clone());
                let outer = std::mem::replace(&mut self.folder, folder);
                items.iter().try_for_each(|item| self.item(item, out))?;
                self.folder = outer;
            }
            Item::Loop { variable, values, items } => {
                for &value in values {
                    let value = self.macros.value(value, &self.scope)?;
                    self.scope.push((variable.bytes, value));
                    items.iter().try_for_each(|item| self.item(item, out))?;
                    self.scope.pop();
                }
            }
            Item::Lines(text) => self.macros.expand(*text, &self.scope, out)?,
            Item::File { name, items } => {
                let mut bytes = Vec::new();
                items.iter().try_for_each(|item| self.item(item, &mut bytes))?;
                self.add(*name, &bytes, None)?;
            }
            Item::Call(call) => match self.call(call) {
                Err(error) if error.kind != "limit" && self.scope.is_empty() => {
                    self.macros.restart();
                    self.output.errors.push(error);
                }
                result => result?,
            },
        }
        Ok(())
    }

    fn call(&mut self, call: &Call) -> Result<(), Diagnostic> {
        let mut values = |list: &Vec<Text>| -> Result<Vec<_>, _> {
            list.iter().map(|&value| self.macros.value(value, &self.scope)).collect()
        };
        let lists: Vec<_> = call.lists.iter().map(&mut values).try_collect()?;
        let mut bytes = Vec::new();
        for row in self.combinations.of(call)? {
            let values = lists.iter().zip(row).map(|(list, index)| list[index].clone()).collect();
            bytes.clear();
            self.macros.call(call.callee, values, &self.scope, &mut bytes).map_err(|error| {
                let is_here = error.span() == call.callee.span;
                if is_here { error } else { error.also(call.callee.span, "reached from here") }
            })?;
            self.add(call.name, &bytes, call.expected)?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        pattern: Text,
        bytes: &[u8],
        expected: Option<usize>,
    ) -> Result<(), Diagnostic> {
        let name = self.file_name(pattern)?;
        let work = self.macros.restart();
        if self.shared.work.fetch_add(work, Ordering::Relaxed) + work > MAX_WORK {
            let message = format!("the templates expand to more than {} GiB", MAX_WORK >> 30);
            return Err(Diagnostic::limit(pattern.span, message));
        }
        if self.output.files.len() == MAX_FILES {
            return Err(too_many(pattern.span));
        }
        check_folder(&self.folder, pattern.span)?;
        let (folder, bytes) = (self.folder.clone(), bytes.to_vec());
        self.output.files.push(Generated { folder, name, bytes, expected, origin: pattern.span });
        Ok(())
    }

    /// A name with its variables replaced. A space would split it in a FILESET.
    fn name(&mut self, pattern: Text) -> Result<String, Diagnostic> {
        let name = String::from_utf8(self.macros.value(pattern, &self.scope)?);
        let name = name.map_err(|_| Diagnostic::syntax(pattern.span, "a name must be UTF-8"))?;
        Ok(name.replace(' ', "_"))
    }

    fn folder_name(&mut self, pattern: Text) -> Result<String, Diagnostic> {
        let name = self.name(pattern)?;
        let name = name.strip_suffix('/').unwrap_or(&name);
        check_folder(name, pattern.span).map(|()| name.to_owned())
    }

    fn file_name(&mut self, pattern: Text) -> Result<String, Diagnostic> {
        let (before, rest) = pattern.split_while(|byte| byte != b'?');
        let (digits, after) = rest.split_while(|byte| byte == b'?');
        let mut name = self.name(before)?;
        if !digits.is_empty() {
            name += &format!("{:0width$}", self.counter, width = digits.len().min(MAX_NAME + 1));
            name += &self.name(after)?;
            self.counter += 1;
        }
        if !is_plain(&name) {
            let error = Diagnostic::syntax(pattern.span, format!("`{name}` cannot name a file"));
            return Err(error.note(
                "a file stays in its `@dir`: its name has no `/`, `\\` or `:`, and no `.` in front",
            ));
        }
        Ok(name)
    }
}

/// Whether `name` is a visible entry of a folder, on any system.
fn is_plain(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len())
        && !name.starts_with('.')
        && !name.contains(|it: char| it.is_control() || "/\\:".contains(it))
}

fn check_folder(name: &str, span: Span) -> Result<(), Diagnostic> {
    if name.split('/').all(is_plain) {
        return Ok(());
    }
    let error = Diagnostic::syntax(span, format!("`{name}` cannot name a folder of the suite"));
    Err(error.note(
        "it lies inside the output folder: a relative path, no part of which starts with `.`",
    ))
}
