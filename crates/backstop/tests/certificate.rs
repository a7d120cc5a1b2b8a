//! `backstop compile --certificate` and `backstop verify`.

mod common;

use common::*;
use serde_json::Value;

const FILES: [&str; 4] = ["rules.burs", "program.ir", "program.s", "program.cert"];

/// A copy of the stored compilation.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for name in FILES {
            let stored = project("crates/certificate/tests/version1").join(name);
            std::fs::copy(stored, folder.path(name)).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{old}");
        std::fs::write(self.path(name), self.read(name).replace(old, new)).unwrap();
    }

    fn compile(&self, assembly: &str, certificate: &str) -> Run {
        let [rules, program, assembly, certificate] =
            [FILES[0], FILES[1], assembly, certificate].map(|name| self.path(name));
        backstop(["compile", &rules, &program, "-o", &assembly, "--certificate", &certificate])
    }

    fn verify(&self, more: &[&str]) -> Run {
        let [rules, program, assembly, certificate] = FILES.map(|name| self.path(name));
        backstop(
            ["verify", &rules, &program, &assembly, "--certificate", &certificate]
                .iter()
                .chain(more),
        )
    }

    fn report(&self, more: &[&str]) -> (i32, Value) {
        let run = self.verify(&[more, &["--json"]].concat());
        (run.status, serde_json::from_str(&run.output).unwrap())
    }
}

#[test]
fn the_stored_compilation_is_verified_however_it_was_saved() {
    let folder = Folder::new();
    let run = folder.verify(&[]);
    assert!(
        run.status == 0 && run.output.contains("22 rules: 22 proved\nverified"),
        "{}",
        run.output
    );
    for name in FILES {
        let saved = format!(
            "\u{feff}{}\r\n",
            folder.read(name).replace('\n', "\r\n").replace('\t', "    ")
        );
        std::fs::write(folder.path(name), saved).unwrap();
    }
    assert_eq!(folder.verify(&[]).output, run.output);
}

#[test]
fn a_finding_points_at_the_assemblys_line() {
    let folder = Folder::new();
    folder.replace("program.s", "$1000, %rsi\n\tcmp %rsi,", "$1000, %rax\n\tcmp %rax,");
    folder.replace(
        "program.cert",
        "d=rsi\n  compare.1 a=rax b=rsi",
        "d=rax\n  compare.1 a=rax b=rax",
    );
    let (status, report) = folder.report(&[]);
    let finding = &list(&report, "findings")[0];
    assert_eq!(
        (status, &report["verified"], text(finding, "kind")),
        (1, &false.into(), "wrong-code")
    );
    assert!(text(finding, "file").ends_with("program.s") && finding["line"] == 38, "{finding}");
    for words in ["overwritten here", "If(Equal(sum, 1000)", "rule compare"] {
        assert!(text(finding, "rendered").contains(words), "{finding}");
    }
}

#[test]
fn only_the_rules_used_are_proved_and_each_must_be() {
    let folder = Folder::new();
    let wrong = "rule wrong: Neg.i64(a: reg) -> reg(a)\nrule read:";
    folder.replace("rules.burs", "rule read:", wrong);
    assert_eq!(folder.verify(&[]).status, 0);

    folder.replace("program.ir", "Assign(rcx, i)", "Assign(rcx, Neg(i))");
    assert_eq!(folder.compile("program.s", "program.cert").status, 0);
    let (status, report) = folder.report(&[]);
    assert_eq!((status, &report["checked"], &report["verified"]), (1, &true.into(), &false.into()));
    assert_eq!(list(&report, "findings")[0]["rule"], "wrong");

    folder.replace("rules.burs", "-> reg(a)\n", "-> d: reg  emit \".byte 0x90\"\n");
    assert_eq!(folder.compile("program.s", "program.cert").status, 0);
    let (status, report) = folder.report(&[]);
    assert_eq!((status, &list(&report, "findings")[0]["kind"]), (3, &"skipped".into()));
}

#[test]
fn a_contract_that_a_copy_could_break_is_no_pass() {
    let folder = Folder::new();
    let contract = "nonterminal either: address
        shape(a: register, b: register)  holds value == (same(a, b) ? a : b)";
    folder.replace("rules.burs", "variables in", &format!("{contract}\nvariables in"));
    let (status, report) = folder.report(&[]);
    assert_eq!((status, &list(&report, "findings")[0]["kind"]), (1, &"unstable-contract".into()));
}

#[test]
fn a_proof_that_runs_out_of_time_is_no_pass() {
    let folder = Folder::new();
    let hard = "rule hard: Mult.i64(a: reg, Plus(b: reg, c: reg)) -> d: reg  temp t  tie d a  apart d b  clobbers flags  cost 0
        emit \"mov {a:r}, {t:r}\" \"imul {c:r}, {t:r}\" \"imul {b:r}, {d:r}\" \"xor {t:r}, {d:r}\"
        \"mov {d:r}, %r8\" \"xor {t:r}, %r8\" \"and {t:r}, %r8\" \"lea ({d:r},%r8,2), {d:r}\"  clobbers r8\nrule read:";
    folder.replace("rules.burs", "rule read:", hard);
    folder.replace("program.ir", "Mult(i, 4)", "Mult(i, Plus(sum, step))");
    assert_eq!(folder.compile("program.s", "program.cert").status, 0);
    let (status, report) = folder.report(&["--time", "0"]);
    assert_eq!((status, &report["verified"]), (3, &false.into()), "{report}");
}

#[test]
fn an_unreadable_certificate_is_bad_input_and_anothers_is_refused() {
    let folder = Folder::new();
    folder.replace("program.ir", "wait", "idle");
    assert_eq!(folder.verify(&[]).status, 1);
    folder.replace("program.cert", "part 0 entry", "part zero");
    let run = folder.verify(&[]);
    assert!(run.status == 2 && run.errors.contains("program.cert:32"), "{}", run.errors);
}

#[test]
fn nothing_is_written_if_the_checker_refuses() {
    let folder = Folder::new();
    folder.replace("rules.burs", "s -> o  emit", "s -> o  clobbers flags  emit");
    let run = folder.compile("program.s", "new.cert");
    assert!(run.status == 1 && run.errors.contains("error[wrong-code]"), "{}", run.errors);
    assert_eq!(folder.read("program.s"), Folder::new().read("program.s"));
    assert!(!folder.0.path().join("new.cert").exists());
    let run = backstop(["compile", &folder.path(FILES[0]), &folder.path(FILES[1]), "--unchecked"]);
    assert!(run.status == 0 && run.output.contains("call report"));
}

#[test]
fn a_certificate_overwrites_neither_an_input_nor_the_assembly() {
    let folder = Folder::new();
    for (assembly, certificate) in
        [("new.s", "program.ir"), ("new.s", "./new.s"), ("no/new.s", "new.s")]
    {
        assert_eq!(folder.compile(assembly, certificate).status, 2);
        assert!(!folder.0.path().join("new.s").exists());
    }
    assert_eq!(folder.verify(&[]).status, 0);
}

#[test]
fn an_example_is_verified_on_each_back_end() {
    let (folder, gcd) = (Folder::new(), project("examples/programs/gcd.ir"));
    let (gcd, assembly, certificate) =
        (gcd.to_str().unwrap(), &folder.path("gcd.s"), &folder.path("gcd.cert"));
    for machine in ["aarch64", "riscv64", "x86_64"] {
        backstop(["compile", machine, gcd, "-o", assembly, "--certificate", certificate]);
        let run = backstop(["verify", machine, gcd, assembly, "--certificate", certificate]);
        assert_eq!(run.status, 0, "{}{}", run.output, run.errors);
    }
}
