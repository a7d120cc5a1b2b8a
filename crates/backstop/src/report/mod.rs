//! Reports. A command's results are one value, which its JSON holds; the text, the page and the
//! files for CI are all made from that value, so that `merge` can make them too.

pub mod check;
pub mod cover;
mod finding;
pub mod html;
mod junit;
mod run;
mod sarif;
pub mod suite;
mod unread;

pub use finding::{Finding, Severity};
pub use run::{FORMAT, Run, digest};
pub use unread::Unread;

use crate::arguments::Common;
use crate::{Refusal, Status, output};
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};

/// The files to write beside a command's results.
#[derive(clap::Args, Default)]
#[group(skip)]
pub struct Files {
    /// Write the results as one web page too
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the results as JUnit XML too
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the findings as SARIF too, for code review
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
}

/// What can be written to [`Files`]. A command has no option for a format that it lacks.
pub trait Formats {
    fn html(&self) -> String;

    fn junit(&self) -> Option<String> {
        None
    }

    fn sarif(&self) -> Option<String> {
        None
    }
}

/// The results of a command that has `--shard`.
pub trait Results: Formats + DeserializeOwned {
    fn status(&self) -> Status;

    fn text(&self) -> String;

    /// Unless this is a shard, it may drop what only `merge` and the other formats need.
    fn json(&mut self) -> String;

    /// What in results that were read cannot be so, if anything.
    fn contradiction(&self) -> Option<String> {
        None
    }

    /// The whole run. `shards` are all of its shards, in order, and at least two.
    fn join(shards: Vec<Self>) -> Result<Self, String>;
}

impl Files {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.html, &self.junit, &self.sarif].into_iter().flatten().map(PathBuf::as_path)
    }

    /// Each file that was asked for, with its text.
    fn render(&self, report: &impl Formats) -> Result<Vec<(&Path, String)>, Refusal> {
        let formats: [(_, _, &dyn Fn() -> Option<String>); 3] = [
            ("--html", &self.html, &|| Some(report.html())),
            ("--junit", &self.junit, &|| report.junit()),
            ("--sarif", &self.sarif, &|| report.sarif()),
        ];
        let wanted = formats.into_iter().filter_map(|(flag, path, render)| {
            let lacking =
                || Refusal::Usage(format!("these results cannot be written with `{flag}`"));
            path.as_deref().map(|path| Ok((path, render().ok_or_else(lacking)?)))
        });
        wanted.collect()
    }

    /// Writes the results and the files. One that cannot be written does not cost the others.
    pub fn write(&self, common: &Common, mut results: impl Results) -> Result<Status, Refusal> {
        let files = self.render(&results)?;
        let text = if common.json { results.json() } else { results.text() };
        let written = files.iter().map(|(path, text)| output::write_file(path, text));
        written.fold(output::write(common, &text), Result::and).map(|()| results.status())
    }
}

/// `text`, with a picture for each character that HTML or XML has no way to write.
fn visible(text: &str) -> String {
    let picture = |character: char| match character {
        '\n' | '\t' => character,
        '\0'..' ' => char::from_u32(0x2400 + character as u32).unwrap_or(character),
        '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.replace("\r\n", "\n").chars().map(picture).collect()
}

/// Adds up counts, which may come from a damaged file.
fn total(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}
