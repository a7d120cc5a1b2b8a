//! Inputs for the tests of reports, and running the binary beside them.

#![allow(dead_code)]

use crate::common::Run;
use crate::suite_support::Site;
use serde_json::Value;
use std::process::Command;

/// Text that means something in HTML, XML, JSON, CSV, C, SMT-LIB, SARIF or a shell.
pub const MARKUP: &str = "=1+1 </script><img src=x onerror=alert(1)> ]]> --> */ | &amp; \"' ??) {0} [a](b) $x \u{1}\u{1b}[31m \\";

/// The same, as far as a file's name can hold it.
pub const FILE_NAME: &str = "=1+<b id=x>&amp;]]>\"'|%41#?{0}é\u{1}\\";

/// A complete specification, all of whose rules are right.
pub const CLEAN: &str = r#"machine riscv64
nonterminal reg: register for i64
nonterminal imm: constant for i64 when -2048 <= value && value <= 2047
nonterminal low: constant for i64 when 0 <= value && value < 64
variables in reg
rule assign: Assign(v: Var, s: reg)  emit "mv {v}, {s}"
rule read: Content(v: Var) -> reg(v)
rule constant: c: Const -> d: reg  emit "li {d}, {c}"  cost 9
rule immediate: c: Const -> imm(c)  when -2048 <= c && c <= 2047
rule small: c: Const -> low(c)  when 0 <= c && c < 64
rule widen: c: low -> imm(c)  cost 1
rule add: Plus(a: reg, b: reg) -> d: reg  emit "add {d}, {a}, {b}"  weight 3
rule add_immediate: Plus(a: reg, c: imm) -> d: reg  emit "addi {d}, {a}, {c}"
rule negate: Neg(a: reg) -> d: reg  emit "neg {d}, {a}"
"#;

/// [`CLEAN`] with a gap, a dead rule, two skipped rules and wrong ones. `rare` fails for one constant.
pub fn faulty() -> String {
    format!(
        r#"{CLEAN}rule subtract: Minus(a: reg, b: reg) -> d: reg  # {MARKUP}
  temp t
  emit "not {{t}}, {{b}}"  "add {{d}}, {{a}}, {{t}}"
rule rare: Xor(a: reg, c: Const) -> d: reg
  when -2048 <= c && c <= 2048
  emit "xori {{d}}, {{a}}, {{c}}"
rule either: Or(a: reg, c: imm) -> d: reg  when c < 0 || c == 0 || c == 5 || c > 99  emit "xori {{d}}, {{a}}, {{c}}"
rule costly: Neg(a: reg) -> d: reg  emit "sub {{d}}, zero, {{a}}"  cost 5
rule looping: Not(a: reg) -> d: reg  emit "1: j 1b"
rule spinning: And(a: reg, b: reg) -> d: reg  emit "1: j 1b"
"#
    )
}

/// Compiles a test, which is a shell script, by copying it.
pub const COMPILER: &str = r#"
while [ "$2" != -o ]; do shift; done
grep '^#error' "$1" >&2 && exit 1
{ echo '#!/bin/sh'; cat "$1"; } > "$3" && chmod +x "$3"
"#;

pub const RUN_SUITE: &str = "suite run s --cc 'sh cc.sh' --options=-O0 --options=-O2";

/// A suite of 11 tests in two folders. Three of them go wrong, and one has [`FILE_NAME`].
pub fn add_suite(site: &Site) {
    site.write("cc.sh", COMPILER);
    (0..8).for_each(|index| site.write(&format!("s/d{}/t{index}.c", index % 2), "echo @OK@\n"));
    site.write("s/d0/wrong.c", "echo @NG@\n");
    site.write("s/d1/known.c", "exit 1\n");
    site.write(&format!("s/d1/{FILE_NAME}.c"), format!("#error {MARKUP}\n"));
    site.write("known.txt", "d1/known.c\nd1/t1.c\n");
}

/// A PICT model whose names are formulas and markup.
pub const MODEL: &str = "=SUM(A1): =1+1, '=1+1, @x, -2, ＝2, +cmd|alias\n\
    <img src=x>: </script>, ]]>, \"quoted\", a\\, */, ??/, x\u{1}y\n\
    Plain: a (3), b, c, a;b\n";

pub fn command(site: &Site, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_backstop"));
    command.args(shlex::split(line).unwrap()).current_dir(site.path(""));
    command
}

/// `backstop`, and then `line` as a shell would split it.
pub fn run(site: &Site, line: &str) -> Run {
    let done = command(site, line).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let (output, errors) = (text(done.stdout), text(done.stderr));
    let status = done.status.code().filter(|&status| status <= 3);
    Run { status: status.unwrap_or_else(|| panic!("{line}: {errors}")), output, errors }
}

/// Checks that `line` is refused with these words.
pub fn assert_refused(site: &Site, line: &str, words: &str) {
    let run = run(site, line);
    assert!(run.status == 2 && run.errors.contains(words), "{line}: {} {}", run.status, run.errors);
}

/// `text` with the pictures that stand for its control characters.
pub fn pictured(text: &str) -> String {
    text.replace('\u{1}', "␁").replace('\u{1b}', "␛")
}

pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}

/// Each case of a JUnit file: its name, and `pass` or the element that says otherwise, with its type.
pub fn junit_cases(xml: &str) -> Vec<(String, String)> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let case = |case: roxmltree::Node| {
        let fault = case.first_element_child();
        let fault =
            fault.map(|it| format!("{} {}", it.tag_name().name(), it.attribute("type").unwrap()));
        (case.attribute("name").unwrap().to_owned(), fault.unwrap_or("pass".into()))
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect()
}

/// Runs `line` in four shards, and gives their files' names, out of order.
pub fn shards(site: &Site, line: &str) -> &'static str {
    for index in 1..=4 {
        let run = run(site, &format!("{line} --shard {index}/4 --json"));
        assert_ne!(run.status, 2, "{}", run.errors);
        site.write(&format!("{index}.json"), run.output);
    }
    "3.json 1.json 4.json 2.json"
}

/// Checks that the status, the text, the JSON and the `formats` are the same, byte for byte.
pub fn assert_equal(site: &Site, line: &str, formats: &[&str], status: i32) -> Value {
    let merge = format!("merge {}", shards(site, line));
    let outputs = |name: &str, line: &str| {
        let files: String = formats.iter().map(|it| format!(" --{it} {name}.{it}")).collect();
        let (text, json) =
            (run(site, &format!("{line}{files}")), run(site, &format!("{line} --json")));
        assert_eq!(
            (text.status, json.status),
            (status, status),
            "{line}: {}{}",
            text.output,
            text.errors
        );
        let files = formats.iter().map(|format| site.read(&format!("{name}.{format}")));
        [json.output, text.output].into_iter().chain(files).collect::<Vec<_>>()
    };
    let whole = outputs("whole", line);
    for (whole, merged) in whole.iter().zip(outputs("merged", &merge)) {
        let lines = || whole.split(['\n', '<']).zip(merged.split(['\n', '<']));
        assert!(*whole == merged, "{line}: {:?}", lines().find(|(a, b)| a != b));
    }
    serde_json::from_str(&whole[0]).unwrap()
}

pub const ALL: &[&str] = &["html", "junit", "sarif"];
