//! The back ends that ship, and their mutants.

mod common;

use common::*;

fn assert_clean(name: &str, least_rules: usize) -> serde_json::Value {
    let (status, report) = json("check", &project(&format!("specs/{name}.burs")), &[]);
    assert_eq!(list(&report, "findings"), [] as [serde_json::Value; 0]);
    assert_eq!((status, &report["complete"]), (0, &true.into()));
    let (rules, tests) = (list(&report, "rules"), &report["tests"]);
    assert!(rules.len() >= least_rules);
    assert!(
        rules
            .iter()
            .all(|rule| rule["verdict"] == "proved" && rule["tests"] != 0 && rule["failures"] == 0)
    );
    assert!(tests["covered"] == tests["tuples"] && tests["tuples"] != 0);
    report
}

fn assert_clean_for_every_operator(name: &str, least_rules: usize) {
    let report = assert_clean(name, least_rules);
    assert_eq!(report["unnamed_operators"], serde_json::json!([]));
    assert_ne!(report["tests"]["impossible"], 0);
}

#[test]
fn riscv64_is_complete_proved_and_tested() {
    assert_clean_for_every_operator("riscv64", 100);
}

#[test]
fn x86_64_is_complete_proved_and_tested() {
    assert_clean_for_every_operator("x86_64", 80);
}

#[test]
fn aarch64_is_complete_proved_and_tested() {
    assert_clean_for_every_operator("aarch64", 80);
}

#[test]
fn itanium_is_complete_proved_and_tested_with_the_rules_of_the_thesis() {
    let report = assert_clean("itanium", 13);
    let names = "ldi_reg ld_imm usepsr add add_imm comp comp_imm defpsr ifr jmp \
                 cnv_reg_down cnv_reg_zxt cnv_reg_sxt";
    for name in names.split(' ') {
        assert!(list(&report, "rules").iter().any(|rule| rule["name"] == name), "{name}");
    }
}

/// A sample of the mutants, against the rules alone and short statements.
fn assert_mutants_are_caught(name: &str) {
    let few = ["--max", "100", "--strength", "2", "--length", "3"];
    let (status, report) = json("assess", &project(&format!("specs/{name}.burs")), &few);
    let refuted = list(&report, "mutants").iter().filter(|it| it["verdict"] == "refuted");
    let (caught, missed): (Vec<_>, Vec<_>) = refuted.partition(|it| it["caught_by_tests"] == true);
    // The solver may give up on a mutant.
    assert!(
        [0, 3].contains(&status) && list(&report, "findings").is_empty(),
        "{:#}",
        report["findings"]
    );
    assert!(caught.len() > 60 && missed.len() * 49 <= caught.len(), "{missed:#?}");
}

/// No proved mutant fails a test, and the tests catch 98% of the refuted ones.
mod mutants {
    use super::*;

    #[test]
    fn riscv64() {
        assert_mutants_are_caught("riscv64");
    }

    #[test]
    fn x86_64() {
        assert_mutants_are_caught("x86_64");
    }

    #[test]
    fn aarch64() {
        assert_mutants_are_caught("aarch64");
    }

    #[test]
    fn itanium() {
        assert_mutants_are_caught("itanium");
    }
}
