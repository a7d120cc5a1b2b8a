//! `backstop machine check` where it cannot start.

mod common;

use common::{backstop, case};
use std::process::Command;

#[test]
fn a_missing_tool_is_named_with_its_package() {
    let empty = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_backstop"));
    let done =
        command.args(["machine", "check", "itanium"]).env("PATH", empty.path()).output().unwrap();
    assert_eq!(done.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&done.stderr).contains("apt install binutils-ia64-linux-gnu"));
}

#[test]
fn bad_usage_is_refused() {
    let own = case("flagged.isa");
    for (arguments, message) in [
        (&["arm"][..], "unknown machine `arm`"),
        (&["riscv64", "--instruction", "mov"], "no instruction `mov`"),
        (&[own.to_str().unwrap()], "`--cc CMD`"),
    ] {
        let run = backstop(["machine", "check"].iter().chain(arguments));
        assert!(run.status == 2 && run.errors.contains(message), "{}", run.errors);
    }
}
