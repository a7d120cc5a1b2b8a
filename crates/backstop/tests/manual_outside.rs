//! Runs the commands that the manual shows, and follows its links.
//!
//! A page's blocks are taken in order, in a folder that has `examples` and `specs`:
//!
//! - `sh`: each line is run, and must exit with 0 or as its comment `# exit N` says. Builds are
//!   left to `.ci/run`: `make`, and `cargo`, but the example or test that that names must exist.
//! - `console`: the same for each line after `$ `, whose output follows it. `…` stands for any text.
//! - `LANGUAGE file=NAME` is saved. `diff file=NAME` replaces its `-` lines, or else is added.
//! - `text` is for commands that need files from elsewhere.

mod common;

use common::*;
use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use rayon::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Default)]
struct Page {
    /// Each block's label and text.
    blocks: Vec<(String, String)>,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Page {
        let (text, mut page) = (fs::read_to_string(path).unwrap(), Page::default());
        let mut inner = String::new();
        for event in Parser::new(&text) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                    page.blocks.push((label.to_string(), String::new()));
                    inner.clear();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.last_mut().unwrap().1 = inner.clone(),
                Event::Start(Tag::Heading { .. }) => inner.clear(),
                Event::End(TagEnd::Heading(_)) => {
                    inner.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                    page.anchors.push(inner.to_lowercase().replace(' ', "-"));
                }
                Event::Start(Tag::Link { dest_url, .. }) => page.links.push(dest_url.to_string()),
                Event::Text(text) | Event::Code(text) => inner += &text,
                _ => {}
            }
        }
        page
    }
}

fn pages() -> Vec<PathBuf> {
    let top = ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(project);
    let below = ["docs", "examples", "proofs"].into_iter().flat_map(|it| files_below(&project(it)));
    below.filter(|path| path.extension().is_some_and(|it| it == "md")).chain(top).collect()
}

/// Runs a line, and gives what it printed.
fn run(line: &str, folder: &Path) -> String {
    let programs = Path::new(BACKSTOP).parent().unwrap().display();
    let script = format!("exec 2>&1; set -o pipefail; PATH=\"{programs}:$PATH\"; {line}");
    let done = Command::new("bash").args(["-c", &script]).current_dir(folder).output().unwrap();
    let printed = String::from_utf8(done.stdout).unwrap();
    let status = line.split_once("# exit ").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
    assert_eq!(done.status.code(), Some(status), "{line}\n{printed}");
    printed
}

fn assert_targets_exist(line: &str) {
    for (option, name) in line.split_whitespace().tuple_windows() {
        let Some(kind) = option.strip_prefix("--").filter(|it| ["example", "test"].contains(it))
        else {
            continue;
        };
        let mut crates = fs::read_dir(project("crates")).unwrap().map(|it| it.unwrap().path());
        let has = |path: PathBuf| path.is_dir() || path.with_extension("rs").is_file();
        assert!(crates.any(|it| has(it.join(format!("{kind}s/{name}")))), "{line}");
    }
}

fn is_shown_as(printed: &str, shown: &str) -> bool {
    let words = |text: &str| text.split_whitespace().join(" ");
    let pattern = shown.split('…').map(|part| regex_lite::escape(&words(part))).join(".*");
    regex_lite::Regex::new(&format!("^{pattern}$")).unwrap().is_match(&words(printed))
}

fn patch(path: &Path, diff: &str) {
    let side = |mark| diff.split_inclusive('\n').filter_map(|it| it.strip_prefix(mark)).join("");
    let (text, old, new) = (fs::read_to_string(path).unwrap(), side('-'), side('+'));
    assert!(text.contains(&old), "{diff}");
    let patched = if old.is_empty() { format!("{text}\n{new}") } else { text.replace(&old, &new) };
    fs::write(path, patched).unwrap();
}

fn follow(label: &str, text: &str, folder: &Path) {
    match (label, label.split_once(" file=")) {
        (_, Some(("diff", name))) => patch(&folder.join(name), text),
        (_, Some((_, name))) => fs::write(folder.join(name), text).unwrap(),
        ("sh", _) => {
            for line in text.replace("\\\n", "").lines() {
                if line.split(' ').any(|word| word == "cargo") {
                    assert_targets_exist(line);
                } else if !line.starts_with("make ") {
                    run(line, folder);
                }
            }
        }
        ("console", _) => {
            for step in format!("\n{text}").split("\n$ ").skip(1) {
                let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
                let printed = run(line, folder);
                assert!(is_shown_as(&printed, shown), "{line} printed\n{printed}");
            }
        }
        ("", _) => {
            let is_command =
                |line: &str| ["backstop ", "$ ", "cargo "].iter().any(|it| line.starts_with(it));
            assert!(!text.lines().any(is_command), "a block of commands has no label:\n{text}");
        }
        _ => {}
    }
}

#[test]
fn the_commands_do_what_the_manual_says() {
    pages().par_iter().with_max_len(1).for_each(|path| {
        let folder = tempfile::tempdir().unwrap();
        for name in ["examples", "specs"] {
            let copy = Command::new("cp").arg("-R").arg(project(name)).arg(folder.path()).status();
            assert!(copy.unwrap().success());
        }
        Page::read(path).blocks.iter().for_each(|(label, text)| follow(label, text, folder.path()));
    });
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for path in pages() {
        for link in Page::read(&path).links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || Page::read(&target).anchors.iter().any(|it| it == anchor);
            if !target.exists() || !anchor.is_empty() && !has_anchor() {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn output_that_differs_is_noticed() {
    assert!(is_shown_as("9 rules:\n 9 proved\nok\n", "9 rules: …\nok"));
    assert!(!is_shown_as("9 rules: 8 proved\nok\n", "9 rules: 9 proved\n…"));
    assert!(!is_shown_as("warning\n", ""));
}
