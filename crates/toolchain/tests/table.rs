//! The table knows every built-in machine, and is the only Rust that does.

use backstop_toolchain::{Missing, Toolchain};
use std::path::{Path, PathBuf};

#[test]
fn every_built_in_machine_has_an_assembler() {
    for name in machine::built_in() {
        let found = Toolchain::new(name, None, None).assembler();
        assert!(!matches!(found, Err(Missing::Unknown { .. })), "{name}");
    }
}

#[test]
fn what_is_missing_is_named() {
    let own = Toolchain::new("toy", None, "no-such-emulator -x".parse().ok());
    assert!(own.compiler().unwrap_err().to_string().contains("`--cc CMD`"));
    let error = own.runner(Path::new("./a")).unwrap_err();
    assert_eq!(error.to_string(), "cannot find `no-such-emulator`");
    assert!(Toolchain::new("itanium", None, None).runner(Path::new("./a")).is_err());
}

fn sources(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.file_stem().is_some_and(|stem| stem == "tests" || stem == "target") {
            continue;
        }
        if path.is_dir() {
            sources(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

/// The first word in `text` that names a machine or its family.
fn machine_named(text: &str) -> Option<&'static str> {
    let families = ["riscv", "risc-v", "x86", "amd64", "i686", "arm64", "ia64", "ia-64"];
    let text = text.to_lowercase();
    machine::built_in().chain(families).find(|name| text.contains(name))
}

#[test]
fn no_other_rust_names_a_machine() {
    assert_eq!(machine_named("if name == \"AArch64\" {"), Some("aarch64"));
    let mut files = Vec::new();
    sources(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(), &mut files);
    assert!(files.len() > 100);
    let mut found = Vec::new();
    // The last two are no part of the product, and name only their inputs.
    let tables = ["toolchain/src/table.rs", "fuzz/src/readers.rs", "growth_benchmark.rs"];
    for file in files.iter().filter(|file| !tables.iter().any(|table| file.ends_with(table))) {
        let text = std::fs::read_to_string(file).unwrap();
        let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for (index, line) in before_tests.lines().enumerate() {
            if machine_named(line).is_some() {
                found.push(format!("{}:{}: {}", file.display(), index + 1, line.trim()));
            }
        }
    }
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}
