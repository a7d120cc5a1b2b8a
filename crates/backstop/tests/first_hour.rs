//! What a new user meets first: `init`, help, slips of the hand, pipes and Ctrl-C.

mod common;

use common::*;
use std::process::{Command, Stdio};

#[test]
fn init_writes_a_clean_specification_for_every_machine_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for machine in machine::built_in() {
        assert_eq!(backstop_in(folder.path(), ["init", machine]).status, 0, "{machine}");
        let path = folder.path().join(format!("{machine}.burs"));
        let (status, report) = json("check", &path, &[]);
        assert!(status == 0 && list(&report, "findings").is_empty(), "{machine}: {report}");
        assert!(list(&report, "rules").len() >= 5);
        std::fs::write(&path, "mine").unwrap();
        assert_eq!(backstop_in(folder.path(), ["init", machine]).status, 2);
        assert_eq!(std::fs::read_to_string(path).unwrap(), "mine");
    }
}

/// The words and the help of each command at or below `words`.
fn commands(words: Vec<String>) -> Vec<(Vec<String>, String)> {
    let help = backstop(words.iter().map(String::as_str).chain(["--help"])).output;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next()).filter(|it| *it != "help");
    let mut all: Vec<_> =
        names.flat_map(|name| commands([&words[..], &[name.to_owned()]].concat())).collect();
    all.push((words, help));
    all
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let (folder, all) = (tempfile::tempdir().unwrap(), commands(Vec::new()));
    assert!(all.len() > 15);
    assert_eq!(backstop_in(folder.path(), ["man", "-o", "man1"]).status, 0);
    let scripts = ["bash", "zsh", "fish"].map(|shell| backstop(["completions", shell]).output);
    for (words, help) in all {
        let name = [&["backstop".to_owned()], &words[..]].concat();
        let (_, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("{words:?}"));
        assert!(examples.contains(&name.join(" ")), "{words:?}");
        let page = folder.path().join(format!("man1/{}.1", name.join("-")));
        assert!(std::fs::read_to_string(page).unwrap().contains(".SH OPTIONS"));
        assert!(scripts.iter().all(|script| script.contains(name.last().unwrap())));
    }
    assert!(backstop(["man"]).output.contains(".TH backstop 1"));
    assert_eq!(backstop(["man", "--json"]).status, 2);
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let cases = [
        ("chek riscv64", "'check'"),
        ("check riscv64 --strenght 2", "'--strength'"),
        ("check riscv46", "`riscv64`"),
        ("check specs/x86-64.burs", "`x86_64.burs`"),
        ("machine check riscv64 --instruction sraiww", "`sraiw`"),
        ("suite run examples/c9 --cc cc", "`c99`"),
        ("init arch64", "`aarch64`"),
        ("machine check X86_64", "`x86_64`"),
        ("prove itanium --rule add_im", "`add_imm`"),
        ("cover examples/cover/browser.txt", "`browsers.txt`"),
    ];
    for (line, wanted) in cases {
        let run = backstop_in(&project("."), line.split(' '));
        let suggests = run.errors.contains(&format!("mean {wanted}"))
            || run.errors.contains("similar") && run.errors.contains(wanted);
        assert!(run.status == 2 && suggests, "{line}: {}", run.errors);
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let cases = [
        ("--help", 0),
        ("man", 0),
        ("completions zsh", 0),
        ("machine list", 0),
        ("lint itanium", 0),
        ("check examples/known-bugs/go-26438.burs --json", 1),
        ("check absent.burs --json", 2),
        ("compile riscv64 examples/programs/gcd.ir", 0),
        ("cover examples/cover/browsers.txt /v", 0),
        ("grammar examples/grammars/version.abnf", 0),
        ("model reduce examples/remopla/countdown.rem", 0),
    ];
    for (line, status) in cases {
        let writer = std::io::pipe().unwrap().1;
        let mut command = Command::new(BACKSTOP);
        command.args(line.split(' ')).current_dir(project("."));
        command.stderr(writer.try_clone().unwrap()).stdout(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{line}");
    }
}

/// Proves a rule with a solver that notes its process and then runs `script`, under `starter`.
#[cfg(target_os = "linux")]
fn with_solver(starter: &str, script: &str) -> (tempfile::TempDir, std::process::ExitStatus) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("tmp")).unwrap();
    let mut command = Command::new(starter);
    command
        .args([BACKSTOP, "prove", "itanium", "--rule", "jmp", "-j1", "-o", "report", "--solver"]);
    command.arg(format!("sh -c 'echo $$ > pid; {script}'"));
    command.current_dir(folder.path()).env("TMPDIR", "tmp").stdout(Stdio::null());
    let status = command.status().unwrap();
    (folder, status)
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_ends_the_children_and_leaves_no_file() {
    let (folder, status) = with_solver("env", "kill -INT $PPID; exec sleep 600");
    assert_eq!(status.code(), None);
    assert!(!folder.path().join("report").exists());
    assert_eq!(std::fs::read_dir(folder.path().join("tmp")).unwrap().count(), 0);
    let pid = std::fs::read_to_string(folder.path().join("pid")).unwrap();
    let state = format!("/proc/{}/stat", pid.trim());
    let has_ended = || std::fs::read_to_string(&state).map_or(true, |state| state.contains(") Z "));
    assert!((0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        has_ended()
    }));
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let (folder, status) = with_solver("nohup", "kill -HUP $PPID; sleep 0.2; echo unknown");
    assert!(status.code().is_some() && folder.path().join("report").exists());
}
