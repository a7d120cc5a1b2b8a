//! Children that behave, and children that do not.
#![cfg(unix)]

use backstop_process::Command;
use std::time::Duration;

const LONG: Duration = Duration::from_secs(600);

fn shell(script: &str) -> Command {
    Command::new("sh").args(["-c", script])
}

#[test]
fn output_and_status_are_kept() {
    let finished = shell("echo out; echo err >&2; exit 3").execute(LONG).unwrap();
    assert_eq!(
        (&*finished.ending(), &*finished.output, &*finished.errors, finished.truncated),
        ("exited with 3", "out\n", "err\n", false)
    );
}

#[test]
fn death_by_a_signal_is_no_success() {
    let finished = shell("kill -TERM $$").execute(LONG).unwrap();
    assert_eq!((finished.succeeded(), &*finished.ending()), (false, "was killed by SIGTERM"));
}

#[test]
fn a_child_that_ignores_sigterm_runs_out_of_time() {
    for script in ["trap '' TERM; sleep 600 & wait", "exec sleep 600 >&- 2>&-"] {
        assert_eq!(shell(script).execute(Duration::from_millis(50)).unwrap().status, None);
    }
}

#[test]
fn a_grandchild_ends_with_the_child() {
    let folder = tempfile::tempdir().unwrap();
    let script = "(while [ ! -e go ]; do sleep 0.01; done; touch late) & echo started";
    let finished = shell(script).in_folder(folder.path()).execute(LONG).unwrap();
    assert_eq!((finished.succeeded(), &*finished.output), (true, "started\n"));
    std::fs::write(folder.path().join("go"), "").unwrap();
    std::thread::sleep(Duration::from_millis(300));
    assert!(!folder.path().join("late").exists());
}

#[test]
fn output_past_the_cap_is_dropped() {
    let finished = shell("yes | head -c 300000").output_cap(4).execute(LONG).unwrap();
    assert_eq!(
        (finished.succeeded(), &*finished.output, finished.truncated),
        (true, "y\ny\n", true)
    );
}

#[test]
fn output_past_the_limit_ends_the_child() {
    let finished = shell("yes >&2").output_limit(2).execute(LONG).unwrap();
    assert_eq!((finished.succeeded(), &*finished.errors, finished.truncated), (false, "y\n", true));
    assert!(!shell("echo y").output_limit(2).execute(LONG).unwrap().truncated);
}

#[test]
fn input_and_environment_arrive() {
    let input = "x".repeat(300_000);
    let command = shell("cat; printf %s $WORD").input(input.clone()).env("WORD", "end");
    assert_eq!(command.execute(LONG).unwrap().output, input + "end");
}

#[test]
fn an_argument_stays_text() {
    let finished = "printf %s".parse::<Command>().unwrap().run("$(exit); 'a b'", LONG).unwrap();
    assert_eq!(finished.output, "$(exit); 'a b'");
}
