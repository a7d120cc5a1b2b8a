//! Reading templates, and the files that they include or refer to.

use super::parse::{Item, parse};
use crate::text::{Content, File, Text};
use rustc_hash::FxHashMap;
use source::{Diagnostic, Diagnostics, Sources};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use typed_arena::Arena;

const MAX_INCLUDES: usize = 1000;
const MAX_DEPTH: usize = 64;

/// Reads and parses each file once.
pub(super) struct Loader<'a, 's> {
    pub sources: &'s mut Sources,
    pub files: &'a Arena<File>,
    pub items: &'a Arena<Item<'a>>,
    pub findings: Diagnostics,
    pub parsed: FxHashMap<Rc<Path>, &'a [Item<'a>]>,
}

/// A template with its includes in place.
#[derive(Default)]
struct Flat<'a> {
    items: Vec<&'a Item<'a>>,
    open: Vec<Rc<Path>>,
    includes: usize,
}

impl<'a> Loader<'a, '_> {
    pub fn load(
        &mut self,
        path: &Path,
        content: io::Result<Content>,
    ) -> io::Result<Vec<&'a Item<'a>>> {
        let (identity, items) = self.read(path, || content)?;
        let mut flat = Flat { open: vec![identity], ..Flat::default() };
        self.flatten(items, &folder_of(path), false, &mut flat);
        Ok(flat.items)
    }

    fn read(
        &mut self,
        path: &Path,
        content: impl FnOnce() -> io::Result<Content>,
    ) -> io::Result<(Rc<Path>, &'a [Item<'a>])> {
        let identity: Rc<Path> = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into();
        if let Some(&items) = self.parsed.get(&identity) {
            return Ok((identity, items));
        }
        let file = self.files.alloc(content()?.enter(self.sources, path));
        let items = &*self.items.alloc_extend(parse(file.text(), &mut self.findings));
        self.parsed.insert(identity.clone(), items);
        Ok((identity, items))
    }

    fn flatten(
        &mut self,
        items: &'a [Item<'a>],
        base: &Path,
        macros_only: bool,
        flat: &mut Flat<'a>,
    ) {
        for item in items {
            match *item {
                Item::Include { path, macros_only: refers } if flat.includes <= MAX_INCLUDES => {
                    let full = base.join(&*path.string());
                    let Some(items) = self.enter(path, &full, flat) else { continue };
                    // What is referred to is a template in its own right, with its own folder.
                    let base = if refers { folder_of(&full) } else { base.to_owned() };
                    self.flatten(items, &base, macros_only || refers, flat);
                    flat.open.pop();
                }
                Item::Macro(_) => flat.items.push(item),
                _ if !macros_only => flat.items.push(item),
                _ => {}
            }
        }
    }

    fn enter(&mut self, name: Text, path: &Path, flat: &mut Flat) -> Option<&'a [Item<'a>]> {
        flat.includes += 1;
        let refusal = match self.read(path, || Content::read(path)) {
            Err(error) => Diagnostic::unreadable(name.span, path, &error),
            Ok((identity, _)) if flat.open.contains(&identity) => Diagnostic::limit(
                name.span,
                format!("`{}` includes itself without end: a recursion", name.string()),
            ),
            Ok(_) if flat.includes > MAX_INCLUDES || flat.open.len() > MAX_DEPTH => {
                Diagnostic::limit(
                    name.span,
                    format!("a template includes at most {MAX_INCLUDES} files, {MAX_DEPTH} deep"),
                )
            }
            Ok((identity, items)) => {
                flat.open.push(identity);
                return Some(items);
            }
        };
        self.findings.push(refusal);
        None
    }
}

fn folder_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}
