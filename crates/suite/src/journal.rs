//! The latest result of each test, kept as it comes, and the logs.
//!
//! The journal is a line of JSON for each result, and a later line overrides an earlier one. Lines
//! are only added while any run has it open, so the shares of a sharded run can have one folder.

use crate::store::{remove, replace};
use crate::{Cause, Error, Outcome, Test, Toolchain, Verdict};
use fs4::fs_std::FileExt;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The version of the format is in the name.
const JOURNAL: &str = "journal-1.jsonl";

/// The longest part of a log's path that is spelled out.
const MAX_NAME: usize = 120;

/// How a test came out under one set of options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The test's name.
    pub name: String,
    /// The options.
    pub options: String,
    /// The verdict.
    pub verdict: Verdict,
    /// Why it is no pass.
    pub reason: Option<String>,
    /// Whether the compiler warned.
    pub warned: bool,
    /// The time taken.
    pub seconds: f64,
    /// A hash of all that the result depends on. A run that starts afresh takes it away.
    stamp: Option<u64>,
}

impl Record {
    /// Whether there is anything to tell of it.
    pub fn has_log(&self) -> bool {
        self.warned || self.verdict != Verdict::Pass
    }
}

/// The results in a folder.
pub struct Journal {
    folder: PathBuf,
    file: File,
    /// As they were when it was opened, by options and name.
    records: BTreeMap<String, BTreeMap<String, Record>>,
    _lock: File,
}

impl Toolchain {
    /// Changes with any setting, and when the compiler or the simulator is rebuilt.
    pub fn fingerprint(&self) -> u64 {
        let paths = std::env::var_os("PATH").unwrap_or_default();
        let built = |command: &process::Command| {
            let program = Path::new(command.program());
            let mut places = std::env::split_paths(&paths).map(|folder| folder.join(program));
            let file = match program.components().count() {
                1 => places.find_map(|path| path.metadata().ok()),
                _ => program.metadata().ok(),
            };
            file.map(|file| (file.len(), file.modified().ok()))
        };
        let built = (built(&self.compiler), self.simulator.as_ref().map(built));
        xxh3_64(format!("{self:?} {built:?}").as_bytes())
    }
}

fn stamp(test: &Test, toolchain: u64) -> Option<u64> {
    Some(xxh3_64_with_seed(&test.fingerprint.to_le_bytes(), toolchain))
}

fn lines<'a>(records: impl IntoIterator<Item = &'a Record>) -> String {
    let line = |record| serde_json::to_string(record).expect("a record is plain data") + "\n";
    records.into_iter().map(line).collect()
}

impl Journal {
    /// Opens the results in `folder`, which is made if need be.
    pub fn open(folder: &Path) -> Result<Journal, Error> {
        fs::create_dir_all(folder).map_err(Error::cannot("keep results in", folder))?;
        let open = |path: &Path| {
            File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(path)
                .map_err(Error::cannot("write", path))
        };
        let (path, lock) = (folder.join(JOURNAL), open(&folder.join("journal.lock"))?);
        // Where files cannot be locked, the journal is never tidied.
        let is_alone = FileExt::try_lock_exclusive(&lock).unwrap_or(false);
        let share = || _ = FileExt::lock_shared(&lock);
        if !is_alone {
            share();
        }
        open(&path)?;
        let bytes = fs::read(&path).map_err(Error::cannot("read", &path))?;
        let mut records = BTreeMap::<_, BTreeMap<_, _>>::new();
        // A line that was cut short loses one result, which is then found again.
        for record in bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Record>)
        {
            records.entry(record.options.clone()).or_default().insert(record.name.clone(), record);
        }
        if is_alone {
            replace(&path, lines(records.values().flat_map(BTreeMap::values)).as_bytes())?;
            share();
        }
        Ok(Journal { folder: folder.to_owned(), file: open(&path)?, records, _lock: lock })
    }

    /// The file that the results are in.
    pub fn path(&self) -> PathBuf {
        self.folder.join(JOURNAL)
    }

    /// Whether it had any results under these options.
    pub fn knows(&self, options: &str) -> bool {
        self.records.contains_key(options)
    }

    /// The last result of `test`, with whatever compiler.
    pub fn last(&self, test: &Test, options: &str) -> Option<&Record> {
        self.records.get(options)?.get(&test.name)
    }

    /// That result, if it still stands. `toolchain` is a [`Toolchain::fingerprint`].
    pub fn standing(&self, test: &Test, options: &str, toolchain: u64) -> Option<&Record> {
        self.last(test, options).filter(|record| record.stamp == stamp(test, toolchain))
    }

    /// Notes that `tests` are to be run again, so that their old results no longer stand.
    pub fn restart(&self, tests: &[&Test], options: &str) -> Result<(), Error> {
        let old = tests.iter().filter_map(|test| self.last(test, options));
        let stale: Vec<_> = old.map(|record| Record { stamp: None, ..record.clone() }).collect();
        self.append(&lines(&stale))
    }

    fn append(&self, lines: &str) -> Result<(), Error> {
        (&self.file).write_all(lines.as_bytes()).map_err(Error::cannot("write in", &self.folder))
    }

    /// Keeps an outcome, and its log. `command` repeats it.
    pub fn add(
        &self,
        test: &Test,
        options: &str,
        toolchain: u64,
        outcome: Outcome,
        command: impl FnOnce() -> String,
    ) -> Result<Record, Error> {
        let (verdict, Outcome { cause, warned, log, time, .. }) = (outcome.verdict(), outcome);
        let reason = cause.as_ref().map(Cause::to_string);
        let (name, seconds, stamp) =
            (test.name.clone(), time.as_secs_f64(), stamp(test, toolchain));
        let record =
            Record { name, options: options.to_owned(), verdict, reason, warned, seconds, stamp };
        if record.has_log() {
            let why = record.reason.as_deref().unwrap_or("the compiler warned");
            let text = format!("{}: {}: {why}\n{}\n{log}", test.name, verdict.name(), command());
            let path = self.log(&record);
            let make = || fs::create_dir_all(path.parent().unwrap_or(&path));
            let write = || fs::write(&path, &text);
            write()
                .or_else(|_| make().and_then(|()| write()))
                .map_err(Error::cannot("write", &path))?;
        } else if self.last(test, options).is_some_and(Record::has_log) {
            remove(&self.log(&record))?;
        }
        self.append(&lines([&record])).map(|()| record)
    }

    /// Where the log of `record` is, if it has one.
    pub fn log(&self, record: &Record) -> PathBuf {
        let first = record.name.split(' ').next().unwrap_or_default();
        let folder = first.rfind('/').map_or("", |at| &first[..=at]);
        let files = record.name[folder.len()..].replace(&format!(" {folder}"), " ");
        let options = file_name(&format!("cc{}", record.options));
        let folders: PathBuf = folder.split_terminator('/').map(file_name).collect();
        self.folder.join("logs").join(options).join(folders).join(file_name(&files) + ".log")
    }
}

/// A name for `text` alone, which a shell reads as it stands.
fn file_name(text: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "._- ".contains(it);
    let name: String = text.chars().filter(|&it| is_plain(it)).take(MAX_NAME).collect();
    let is_whole = name == text && !name.starts_with('.');
    let name = name.replace(' ', "+");
    if is_whole { name } else { format!("{name}@{:08x}", xxh3_64(text.as_bytes()) >> 32) }
}
