//! The examples of faults in real specifications: each is found, and for its own reason.

mod common;

use common::*;
use std::collections::BTreeSet;

/// Each file, and what its counterexample must show.
const BUGS: &[(&str, &[&str])] = &[
    ("cranelift-4752", &["not the tree's value", "n = 8,", "expected  1,"]),
    ("cranelift-cve-2021-32629", &["not the tree's value", "= 0xffffffff80000000"]),
    ("cranelift-cve-2022-31169", &["not the tree's value", "=-2147483648", "expected  1,"]),
    ("cranelift-cve-2023-26489", &["expected  0x0", "which is 0x100000000"]),
    ("cranelift-wide-load", &["expected  a read of 4 bytes", "actual    a read of 8 bytes"]),
    ("go-26438", &["the wrong way", "a = 0, in", "= 0x100000000", "Z = 0x0"]),
    ("go-38740", &["the wrong way", "N = 0x1", "V = 0x1"]),
    ("go-79182", &["not the tree's value", "c = 31", "shll $32"]),
];

#[test]
fn each_bug_is_refuted_and_its_correction_proved() {
    for (name, signs) in BUGS {
        let path = project(&format!("examples/known-bugs/{name}.burs"));
        assert_verdicts(&path, |rule| {
            if rule["name"] == "wrong" { "refuted" } else { "proved" }.into()
        });
        let (status, report) = json("prove", &path, &[]);
        assert!(list(&report, "rules").iter().any(|rule| rule["name"] == "right"), "{name}");
        let [finding] = list(&report, "findings") else { panic!("{report}") };
        let shown = text(finding, "rendered");
        assert!(status == 1 && signs.iter().all(|sign| shown.contains(sign)), "{shown}");
    }
}

#[test]
fn each_file_is_tested_and_in_the_table() {
    let folder = project("examples/known-bugs");
    let files = std::fs::read_dir(&folder).unwrap();
    let files = files.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<_> =
        files.filter_map(|file| Some(file.strip_suffix(".burs")?.to_owned())).collect();
    assert_eq!(names, BUGS.iter().map(|(name, _)| name.to_string()).collect());
    let table = std::fs::read_to_string(folder.join("README.md")).unwrap();
    assert!(names.iter().all(|name| table.contains(&format!("| [{name}]({name}.burs) |"))));
}

#[test]
fn the_condition_that_the_thesis_found_is_reported() {
    let path = project("examples/thesis/cnv_reg_zxt.burs");
    let (status, report) = json("check", &path, &[]);
    let findings = list(&report, "findings");
    assert!(status == 1 && findings.iter().all(|finding| finding["rule"] == "cnv_reg_zxt"));
    let says = |kind: &str, words: &str| {
        findings.iter().any(|it| it["kind"] == kind && text(it, "rendered").contains(words))
    };
    assert!(says("overlap", "`cnv_reg_zxt` overlaps `cnv_reg_down`"));
    assert!(says("wrong-rule", "no instruction `zxt8`"));

    // That one character is the whole cause of both.
    let source = std::fs::read_to_string(&path).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let corrected = folder.path().join("corrected.burs");
    std::fs::write(&corrected, source.replace("From.bits <= T.bits", "From.bits < T.bits"))
        .unwrap();
    let (status, report) = json("check", &corrected, &[]);
    assert_eq!((status, list(&report, "findings")), (0, &[][..]));
}
