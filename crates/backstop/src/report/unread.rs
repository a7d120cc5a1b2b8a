//! The reports of an input that has errors, which take the place of an earlier run's.

use super::html::{self, Grade, Page};
use super::{Files, Finding, Formats, junit, sarif};
use crate::terminal::count;
use crate::{Refusal, output};
use itertools::Itertools;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub struct Unread<'a> {
    pub command: &'a str,
    pub input: &'a Path,
    pub errors: Vec<Finding>,
}

impl Unread<'_> {
    /// The errors may have kept a further input from being read, and so from being known as one.
    /// A file is therefore replaced only if it starts as a report does, which no input can.
    pub fn write(&self, files: &Files) -> Result<(), Refusal> {
        for (path, text) in files.render(self)? {
            let mut start = Vec::new();
            if path.is_file() {
                _ = File::open(path).and_then(|file| file.take(2).read_to_end(&mut start));
            }
            if text.as_bytes().starts_with(&start) {
                output::write_file(path, &text)?;
            }
        }
        Ok(())
    }
}

impl Formats for Unread<'_> {
    fn html(&self) -> String {
        let page = Page {
            command: self.command,
            input: &self.input.to_string_lossy(),
            grade: Grade::Failed,
            verdict: format!(
                "not checked: the input has {}",
                count(self.errors.len() as u64, "error")
            ),
            run: None,
        };
        page.render(maud::html! {}, [html::findings(self.errors.iter())])
    }

    fn junit(&self) -> Option<String> {
        let class = self.input.to_string_lossy();
        let cases = self.errors.iter().map(|error| junit::Case::of(error, &class)).collect();
        Some(junit::report(&format!("backstop {}", self.command), [("input".to_owned(), cases)]))
    }

    fn sarif(&self) -> Option<String> {
        Some(sarif::log(&self.errors.iter().collect_vec(), false))
    }
}
