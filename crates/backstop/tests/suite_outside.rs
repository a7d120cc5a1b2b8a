//! testgen2's own suite, from `../shared`, and compilers other than the machine's.

mod common;
mod suite_support;

use common::project;
use std::process::Command;
use suite_support::{Site, results};

fn real_suite() -> Site {
    let (site, shared) = (Site::with(&[]), project("../shared/testgen2"));
    let mut unpack = Command::new("tar");
    unpack.arg("xf").arg(shared.join("templates.tar.xz")).current_dir(site.path(""));
    assert!(unpack.status().unwrap().success());
    site.expand_all(&site.path("template"), &shared.join("tgen.cnf"));
    site
}

#[test]
fn the_real_templates_give_exactly_the_expected_files() {
    let (site, sums) = (real_suite(), project("../shared/testgen2/expected.sha256"));
    let mut check = Command::new("sha256sum");
    check.args(["--check", "--quiet"]).arg(&sums).current_dir(site.path("out"));
    assert!(check.status().unwrap().success());
    let folders = std::fs::read_dir(site.path("out")).unwrap().map(|entry| entry.unwrap().path());
    let folders = folders.filter(|path| !path.ends_with(".backstop"));
    let files: usize = folders.map(|path| std::fs::read_dir(path).unwrap().count()).sum();
    assert_eq!(files, std::fs::read_to_string(sums).unwrap().lines().count());
}

#[test]
fn tcc_fails_the_same_old_style_tests_alone_and_in_batches() {
    let (site, run) = (real_suite(), "run out --cc tcc --options=-O0 --time 60");
    let (alone, batched) = (site.json(run).1, site.json(&format!("{run} --batch")).1);
    let (alone, batched) = (results(&alone), results(&batched));
    assert_eq!((alone.len(), batched.len()), (17_674, 17_674));
    assert_eq!(alone.iter().zip(&batched).find(|(alone, batched)| alone != batched), None);
    let failures: Vec<_> = alone.iter().filter(|(_, result)| *result != "pass").collect();
    assert!(!failures.is_empty() && failures.iter().all(|(name, _)| name.starts_with("ckr.")));
}

#[test]
fn gcc_passes_the_real_suite() {
    let (status, report) = real_suite().json("run out --options=-O0 --batch --time 60 --shard 1/4");
    assert_eq!((status, results(&report).len()), (0, 4419));
}

#[test]
fn the_example_runs_under_a_simulator() {
    let (site, example) = (Site::with(&[]), project("examples/c99"));
    site.expand_all(&example, &example.join("lp64.cnf"));
    let cross = "run out --cc 'riscv64-linux-gnu-gcc -static' --run qemu-riscv64 --batch --time 60";
    let (status, report) = site.json(cross);
    assert!(status == 0 && report["option_sets"][0]["sizes_checked"] == true, "{report:#}");
}
