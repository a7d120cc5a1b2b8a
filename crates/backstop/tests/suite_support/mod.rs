//! A folder to run `backstop suite` in.

#![allow(dead_code)]

use crate::common::Run;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Site(tempfile::TempDir);

impl Site {
    pub fn with(files: &[(&str, &str)]) -> Site {
        let site = Site(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| site.write(name, text));
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// The text of each file in a folder, by name.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let name = |entry: std::io::Result<std::fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let names = std::fs::read_dir(self.path(folder)).unwrap().map(name);
        names.map(|name| (name.clone(), self.read(&format!("{folder}/{name}")))).collect()
    }

    /// `backstop suite`, and then `line` as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_backstop"));
        command.arg("suite").args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn suite(&self, line: &str) -> Run {
        let done = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: done.status.code().unwrap(),
            output: text(done.stdout),
            errors: text(done.stderr),
        }
    }

    /// The exit status and the JSON.
    pub fn json(&self, line: &str) -> (i32, Value) {
        let run = self.suite(&format!("{line} --json"));
        assert_ne!(run.status, 2, "{}", run.errors);
        (run.status, serde_json::from_str(&run.output).unwrap_or_else(|_| panic!("{}", run.errors)))
    }

    /// Expands every template in `folder` into `out`.
    pub fn expand_all(&self, folder: &Path, config: &Path) {
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let templates = paths.filter(|path| path.extension().is_some_and(|it| it == "tt"));
        let done =
            self.command("expand -o out --config").arg(config).args(templates).output().unwrap();
        assert!(
            done.status.success() && done.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&done.stderr)
        );
    }
}

/// Each test's name and result.
pub fn results(report: &Value) -> Vec<(&str, &str)> {
    let tests = report["tests"].as_array().unwrap();
    tests.iter().map(|it| (it["name"].as_str().unwrap(), it["result"].as_str().unwrap())).collect()
}

/// Checks that each test's file name starts with its result.
pub fn assert_named_results(report: &Value, count: usize) {
    for (test, (name, result)) in report["tests"].as_array().unwrap().iter().zip(results(report)) {
        assert!(name.rsplit('/').next().unwrap().starts_with(result), "{test:#}");
    }
    assert_eq!(results(report).len(), count);
}
