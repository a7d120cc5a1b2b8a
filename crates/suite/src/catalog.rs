//! The tests in a folder: the lines of each FILESET, and every other C file.

use crate::Error;
use crate::text::{self, File, Text, is_space, is_word};
use itertools::Itertools;
use memchr::memmem;
use rayon::prelude::*;
use source::{Diagnostic, Diagnostics, Sources};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub(crate) const FILESET: &str = "FILESET";

/// C files that make one program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// The files' paths within the suite, with spaces between them.
    pub name: String,
    /// Where the files are. The compiler and the program run there.
    pub folder: PathBuf,
    /// The files, from that folder.
    pub files: Vec<String>,
    /// How many times it prints `@OK@`. If that is not known, any number from 1 up will do.
    pub expected: Option<usize>,
    /// Changes with its files, its expected count and the headers beside them.
    pub fingerprint: u64,
}

impl Test {
    /// A test of one file.
    pub fn new(folder: impl Into<PathBuf>, file: &str, expected: Option<usize>) -> Test {
        let (name, files) = (file.to_owned(), vec![file.to_owned()]);
        Test { name, folder: folder.into(), files, expected, fingerprint: 0 }
    }
}

/// A folder's tests, before their files are read.
struct Listing {
    path: PathBuf,
    /// Its path within the suite, with a final `/` unless it is the root.
    prefix: String,
    headers: Vec<String>,
    tests: BTreeMap<Vec<String>, Option<usize>>,
}

/// Every test in `root` and below it, in the order of the names. Hidden entries are passed over.
pub fn find_tests(sources: &mut Sources, root: &Path) -> Result<Vec<Test>, Error> {
    let (mut listings, mut errors) = (Vec::new(), Diagnostics::default());
    let mut waiting =
        vec![(std::path::absolute(root).map_err(Error::cannot("read", root))?, String::new())];
    let mut seen = BTreeSet::new();
    while let Some((path, prefix)) = waiting.pop() {
        // A link may lead back to a folder above it.
        if !seen.insert(path.canonicalize().map_err(Error::cannot("read", &path))?) {
            continue;
        }
        let (folders, files) = entries(&path).map_err(Error::cannot("read", &path))?;
        waiting
            .extend(folders.iter().rev().map(|name| (path.join(name), format!("{prefix}{name}/"))));
        let mut tests = BTreeMap::new();
        if files.contains(FILESET) {
            let fileset = path.join(FILESET);
            let file = File::read(sources, &fileset).map_err(Error::cannot("read", &fileset))?;
            tests = read_fileset(file.text(), &path, &files, &mut errors);
        }
        let listed: BTreeSet<String> = tests.keys().flatten().cloned().collect();
        let alone = files.iter().filter(|name| name.ends_with(".c") && !listed.contains(*name));
        tests.extend(alone.map(|name| (vec![name.clone()], None)));
        let headers = files.into_iter().filter(|name| name.ends_with(".h")).collect();
        listings.push(Listing { path, prefix, headers, tests });
    }
    errors.finish(()).map_err(Error::Input)?;
    let tests: Vec<_> = listings.par_iter().map(Listing::read).collect::<Result<_, _>>()?;
    Ok(tests.into_iter().flatten().sorted_by(|a, b| a.name.cmp(&b.name)).collect())
}

/// The names of the folders in `path`, and of all else.
fn entries(path: &Path) -> std::io::Result<(BTreeSet<String>, BTreeSet<String>)> {
    let (mut folders, mut files) = (BTreeSet::new(), BTreeSet::new());
    for entry in std::fs::read_dir(path)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
        if !name.starts_with('.') {
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            if is_folder { &mut folders } else { &mut files }.insert(name);
        }
    }
    Ok((folders, files))
}

fn read_fileset(
    mut rest: Text,
    folder: &Path,
    present: &BTreeSet<String>,
    errors: &mut Diagnostics,
) -> BTreeMap<Vec<String>, Option<usize>> {
    let mut tests = BTreeMap::new();
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.first_line();
        if line.trim().is_empty() {
            continue;
        }
        let Some((files, count)) = errors.keep(read_line(line, folder, present)) else { continue };
        if tests.insert(files, count).is_some_and(|earlier| earlier != count) {
            errors.push(Diagnostic::syntax(
                line.span,
                "an earlier line gives this test another count",
            ));
        }
    }
    tests
}

fn read_line(
    line: Text,
    folder: &Path,
    present: &BTreeSet<String>,
) -> Result<(Vec<String>, Option<usize>), Diagnostic> {
    let malformed = || Diagnostic::syntax(line.span, "expected `FILE…` or `FILE…: COUNT`");
    let (names, count) = line.split_while(|byte| byte != b':');
    let count = count.strip_prefix(":").map(|count| count.trim().string().parse::<usize>());
    let count = count.transpose().map_err(|_| malformed())?;
    let files = names.string().split_ascii_whitespace().map(str::to_owned).sorted().collect_vec();
    let is_missing = |name: &&String| !present.contains(*name) && !folder.join(name).is_file();
    if let Some(name) = files.iter().find(is_missing) {
        return Err(Diagnostic::unknown(
            names.span,
            "file",
            name,
            present.iter().map(String::as_str),
        ));
    }
    if files.is_empty() { Err(malformed()) } else { Ok((files, count.filter(|&count| count > 0))) }
}

impl Listing {
    fn read(&self) -> Result<Vec<Test>, Error> {
        let read = |name: &String| {
            let path = self.path.join(name);
            text::read(&path).map_err(Error::cannot("read", &path))
        };
        let headers: Vec<_> = self.headers.iter().filter_map(|name| read(name).ok()).collect();
        let headers = xxh3_64(&headers.concat());
        let test = |(files, count): (&Vec<String>, &Option<usize>)| {
            let texts: Vec<_> = files.iter().map(read).try_collect()?;
            let stated =
                || texts.iter().map(|text| expected_count(text)).fold(0, usize::saturating_add);
            let expected = count.unwrap_or_else(stated);
            Ok(Test {
                name: files.iter().map(|name| format!("{}{name}", self.prefix)).join(" "),
                folder: self.path.clone(),
                files: files.clone(),
                expected: (expected > 0).then_some(expected),
                fingerprint: xxh3_64_with_seed(&texts.concat(), headers ^ expected as u64),
            })
        };
        self.tests.iter().map(test).collect()
    }
}

/// The number after `OK:` in a `/** test info **` comment, or else how often `printok()` stands
/// in the text.
fn expected_count(text: &[u8]) -> usize {
    let after = |text, mark: &str| -> Option<&[u8]> {
        memmem::find(text, mark.as_bytes())
            .map(|at| <[u8]>::trim_ascii_start(&text[at + mark.len()..]))
    };
    let stated =
        after(text, "/** test info **").and_then(|info| after(info, "OK:")).and_then(|rest| {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            String::from_utf8_lossy(&rest[..digits]).parse().ok()
        });
    const CALL: &[u8] = b"printok(";
    let is_call = |&at: &usize| {
        !text[..at].last().copied().is_some_and(is_word)
            && text[at + CALL.len()..].iter().find(|&&byte| !is_space(byte)) == Some(&b')')
    };
    stated.unwrap_or_else(|| memmem::find_iter(text, CALL).filter(is_call).count())
}
