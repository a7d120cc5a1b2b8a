//! `test --cc` on real compilers.

mod common;

use common::*;
use std::path::Path;

/// A share of the default tests. Without `--shard`, these are the runs in docs/compilers.md.
#[test]
fn good_compilers_raise_no_alarm() {
    let sanitized = "gcc -fsanitize=undefined -fno-sanitize-recover=all";
    let compilers =
        ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2", sanitized].map(|cc| vec!["--cc", cc]);
    let crossed = vec!["--cc", "i686-linux-gnu-gcc -O1 -static", "--run", "qemu-i386"];
    for (share, options) in (1..).zip(compilers.into_iter().chain([crossed])) {
        let shard = ["--length", "5", "--shard", &format!("{share}/24")];
        let (status, report) = json("test", Path::new("riscv64"), &[&options[..], &shard].concat());
        assert_eq!((status, list(&report, "findings")), (0, &[][..]), "{options:?}");
        assert!(report["tests"]["run"].as_u64().unwrap() > 3000);
    }
}

#[test]
fn the_faults_of_tcc_and_pcc_are_found_and_are_theirs() {
    let folder = tempfile::tempdir().unwrap();
    for compiler in ["tcc", "pcc"] {
        let (status, report) = json("test", Path::new("riscv64"), &["--cc", compiler]);
        assert!(status == 1 && !list(&report, "faults").is_empty(), "{compiler}");
        for fault in list(&report, "faults") {
            assert!(text(fault, "program").lines().count() <= 15, "{fault}");
            std::fs::write(folder.path().join("fault.c"), text(fault, "program")).unwrap();
            let run =
                |cc| backstop(["suite", "run", folder.path().to_str().unwrap(), "--cc", cc]).status;
            let sanitized = "gcc -fsanitize=undefined -fno-sanitize-recover=all";
            assert_eq!([compiler, sanitized, "clang"].map(run), [1, 0, 0], "{fault}");
        }
    }
}
