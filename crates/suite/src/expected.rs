//! Lists of expected failures: a test's name on each line, and perhaps `[OPTIONS]` after it.

use crate::{Record, Test};
use itertools::Itertools;
use source::{Diagnostic, FileId, Severity, Sources};
use std::collections::HashSet;

/// The tests whose failure is no error.
#[derive(Debug, Default)]
pub struct ExpectedFailures {
    /// Each name, with the one option set that it holds for, if one is given.
    entries: HashSet<(String, Option<String>)>,
}

impl ExpectedFailures {
    /// Reads a list, and gives a warning for each name that is none of `tests`.
    pub fn read(
        sources: &Sources,
        file: FileId,
        tests: &[Test],
    ) -> (ExpectedFailures, Vec<Diagnostic>) {
        let whole = sources.whole(file);
        let names: HashSet<&str> = tests.iter().map(|test| &*test.name).collect();
        let (mut list, mut warnings, mut start) = (ExpectedFailures::default(), Vec::new(), 0);
        for line in sources.text(whole).split('\n') {
            let span = whole.part(start..start + line.len());
            start += line.len() + 1;
            let entry = line.split_whitespace().take_while(|word| !word.starts_with('#')).join(" ");
            let (name, options) =
                match entry.strip_suffix(']').and_then(|rest| rest.split_once(" [")) {
                    Some((name, options)) => (name, Some(options.trim().to_owned())),
                    None => (&*entry, None),
                };
            if names.contains(name) {
                list.entries.insert((name.to_owned(), options));
            } else if !name.is_empty() {
                let message = format!("the suite has no test `{name}`");
                let warning = Diagnostic::new(Severity::Warning, "unknown-name", span, message);
                warnings.push(warning.note("write a name as the report does: `folder/test.c`"));
            }
        }
        (list, warnings)
    }

    /// Whether it lists the test of `record`, under the options of that.
    pub fn has(&self, record: &Record) -> bool {
        let has = |options| self.entries.contains(&(record.name.clone(), options));
        has(None) || has(Some(record.options.clone()))
    }
}
