//! `test --keep`: suites that grow.

mod common;

use common::*;
use itertools::Itertools;
use serde_json::Value;
use std::collections::HashSet;
use std::path::PathBuf;
use tempfile::TempDir;

const SMALL: &str = r#"machine riscv64
nonterminal r: register for i32 holds r == sext(value)
variables in r
rule read: Content(v: Var) -> r(v)
rule constant: c: Const -> d: r  when c >= 0  emit "li {d}, {c}"
rule divide: Div(a: r, b: r) -> d: r  emit "divw {d}, {a}, {b}"
rule assign: Assign(v: Var, s: r)  emit "mv {v}, {s}"
"#;
const NEGATE: &str = "rule negate: Neg(a: r) -> d: r  emit \"negw {d}, {a}\"\n";

struct Project {
    folder: TempDir,
    suite: PathBuf,
}

impl Project {
    fn new() -> Project {
        let folder = tempfile::tempdir().unwrap();
        Project { suite: folder.path().join("kept.tests"), folder }
    }

    fn run(&self, rules: &str, more: &[&str]) -> (i32, Value) {
        let path = self.folder.path().join("rules.burs");
        std::fs::write(&path, rules).unwrap();
        json("test", &path, &[&["--keep", self.suite.to_str().unwrap()], more].concat())
    }

    /// How many statements a run that passes keeps, drops and adds.
    fn grow(&self, rules: &str, more: &[&str]) -> [u64; 3] {
        let (status, report) = self.run(rules, more);
        assert_eq!(status, 0, "{report:#}");
        ["kept", "dropped", "added"].map(|field| report["keep"][field].as_u64().unwrap())
    }

    fn text(&self) -> String {
        std::fs::read_to_string(&self.suite).unwrap()
    }

    fn save(&self, bytes: impl AsRef<[u8]>) {
        std::fs::write(&self.suite, bytes).unwrap();
    }
}

/// Each pair of steps in a line, with its length and their rules, read from the text alone.
fn pairs(line: &str) -> Vec<String> {
    let words = line.split([' ', '(']).filter(|word| word.ends_with(':'));
    let rules = words.enumerate().collect_vec();
    rules.iter().combinations(2).map(|pair| format!("{} {pair:?}", rules.len())).collect()
}

#[test]
fn a_new_rule_adds_only_statements_that_its_tuples_need() {
    let project = Project::new();
    let [_, _, first] = project.grow(SMALL, &[]);
    let before = project.text();
    assert!(before.starts_with("backstop tests 1\nmachine riscv64\n"));
    assert!(before.contains("\nassign: Assign.i32(Var, read: Content.i32(Var))\n"), "{before}");

    // In the middle, so that every later rule's index changes.
    let grown = SMALL.replace("rule constant", &format!("{NEGATE}rule constant"));
    let [kept, dropped, added] = project.grow(&grown, &[]);
    let after = project.text();
    let new = after.strip_prefix(&before).unwrap().lines().collect_vec();
    assert_eq!((kept, dropped, added), (first, 0, new.len() as u64));
    assert!(added > 0);
    let holders = after.lines().flat_map(pairs).counts();
    assert!(new.iter().all(|line| pairs(line).iter().any(|pair| holders[pair] == 1)));

    let (_, fresh) = json("test", &project.folder.path().join("rules.burs"), &[]);
    let (_, again) = project.run(&grown, &[]);
    assert_eq!(fresh["tests"]["tuples"], holders.len());
    assert_eq!(again["tests"]["covered"], holders.len());
    assert_eq!(again["tests"]["statements"], kept + added);
}

#[test]
fn a_new_rule_in_the_risc_v_back_end_keeps_every_test() {
    let (project, rules) = (Project::new(), include_str!("../specs/riscv64.burs"));
    // Running them all is the back ends' own test.
    let few = ["--rule", "copy"];
    let [_, _, first] = project.grow(rules, &few);
    let before = project.text();
    let rule = "rule not_both: Not.i64(And(a: reg, b: reg)) -> d: reg\n  \
                cost 1  emit \"and {d}, {a}, {b}\"  \"not {d}, {d}\"\n";
    let grown = rules.replace("rule or: ", &format!("{rule}rule or: "));
    let [kept, dropped, added] = project.grow(&grown, &few);
    assert_eq!((kept, dropped), (first, 0));
    assert!(first > 10_000 && 0 < added && added < first / 20, "{first} {added}");
    assert!(project.text().starts_with(&before));
}

#[test]
fn a_change_to_a_rules_code_loses_no_test() {
    let project = Project::new();
    let [_, _, all] = project.grow(SMALL, &[]);
    let (text, code) = (project.text(), r#""divw {d}, {a}, {b}""#);
    let (status, report) = project.run(&SMALL.replace(code, r#""fence""#), &[]);
    assert_eq!((status, &report["keep"]["kept"]), (3, &all.into()));
    assert_eq!(project.text(), text);

    let two_paths = SMALL.replace(code, &format!("if same(d, a) {{ {code} }} else {{ {code} }}"));
    assert_eq!(project.grow(&two_paths, &[])[..2], [all, 0]);
    assert!(project.text().starts_with(&text));
}

#[test]
fn a_file_with_bytes_that_are_no_text_is_left_as_it_is() {
    let project = Project::new();
    project.grow(SMALL, &[]);
    let saved = [project.text().as_bytes(), b"# caf\xe9\n"].concat();
    project.save(&saved);
    assert_eq!(project.run(&(SMALL.to_owned() + NEGATE), &[]).0, 2);
    assert_eq!(std::fs::read(&project.suite).unwrap(), saved);
}

#[test]
fn a_first_run_is_that_without_a_file() {
    let project = Project::new();
    let (_, mut kept) = project.run(SMALL, &[]);
    let (_, plain) = json("test", &project.folder.path().join("rules.burs"), &[]);
    assert_eq!(kept["keep"]["added"], plain["tests"]["statements"]);
    assert_eq!((kept["tests"].take(), &kept["rules"]), (plain["tests"].clone(), &plain["rules"]));
}

#[test]
fn no_option_loses_a_test_or_changes_a_file_that_is_complete() {
    let project = Project::new();
    let rules = SMALL.to_owned() + NEGATE;
    let [_, _, all] = project.grow(&rules, &[]);
    let (text, written) = (project.text(), project.suite.metadata().unwrap().modified().unwrap());
    let options = "--seed 9|--rule negate|--shard 2/3|--max 1|--length 3|--strength 1|--jobs 1";
    for more in options.split('|').map(|option| option.split(' ').collect_vec()) {
        assert_eq!(project.grow(&rules, &more), [all, 0, 0], "{more:?}");
    }
    let (status, report) = project.run(&rules, &["--time", "0"]);
    assert_eq!((status, &report["keep"]["kept"]), (3, &all.into()));
    assert_eq!(project.text(), text);
    assert_eq!(project.suite.metadata().unwrap().modified().unwrap(), written);

    // What narrows a run does not narrow a new file.
    for more in [["--rule", "negate"], ["--shard", "2/3"], ["--max", "1"]] {
        let narrow = Project::new();
        narrow.grow(&rules, &more);
        assert_eq!(narrow.text(), text);
    }
    // Longer statements than are asked for run, and count for no tuple.
    let (_, short) = project.run(&rules, &["--length", "2"]);
    let tests = &short["tests"];
    assert_eq!([&tests["statements"], &tests["tuples"], &tests["covered"]], [all, 2, 2]);
}

#[test]
fn another_criterion_adds_to_the_same_file() {
    let project = Project::new();
    let [_, _, short] = project.grow(SMALL, &["--length", "2"]);
    let [kept, _, local] = project.grow(SMALL, &["--local"]);
    assert!(kept == short && local > 0);
    assert_eq!(project.grow(SMALL, &["--local", "--seed", "5"]), [short + local, 0, 0]);
    let [kept, _, more] = project.grow(SMALL, &["--strength", "3"]);
    assert!(kept == short + local && more > 0);
}

#[test]
fn only_the_tests_that_are_no_longer_valid_are_dropped() {
    let project = Project::new();
    project.grow(&(SMALL.to_owned() + NEGATE), &[]);
    project.save(project.text() + "# Mine.\n");
    let before = project.text();
    let (_, report) = project.run(&SMALL.replace("c >= 0", "c == 0"), &[]);
    let after = project.text();
    let after: HashSet<_> = after.lines().collect();

    let gone = before.lines().filter(|line| !after.contains(line)).collect_vec();
    let negations = before.lines().filter(|line| line.contains("negate")).count();
    assert_eq!(report["keep"]["reasons"]["there is no rule `negate`"], negations);
    assert_eq!(report["keep"]["dropped"], gone.len());
    // The only constant is now 0. A quotient that has it may be 0 too.
    let may_divide_by_zero = |line: &str| line.contains("divide") && line.contains("constant");
    assert!(after.iter().all(|line| !line.ends_with("constant: Const.i32))")));
    assert!(after.iter().any(|line| may_divide_by_zero(line)));
    assert!(gone.len() > negations && after.contains("# Mine."));
    assert!(
        gone.iter().all(|line| line.contains("negate") || may_divide_by_zero(line)),
        "{gone:#?}"
    );
    assert_eq!(report["tests"]["covered"], report["tests"]["tuples"]);
}

#[test]
fn a_stored_test_stays_when_its_rule_goes_wrong() {
    let project = Project::new();
    project.grow(SMALL, &[]);
    let text = project.text();
    let (status, report) = project.run(&SMALL.replace("divw", "divuw"), &[]);
    assert_eq!((status, project.text()), (1, text));
    assert!(common::text(&list(&report, "findings")[0], "command").contains("--keep"));
}

#[test]
fn the_sample_of_version_1_still_opens() {
    let (project, sample) = (Project::new(), include_str!("cases/kept/version1.tests"));
    let rules = include_str!("cases/kept/rules.burs");
    let count = sample.lines().filter(|line| line.contains(": ") && !line.starts_with('#')).count();
    let spaced = sample.replace(", ", " ,\t").replace(": ", ":").replace('\n', " \r\n\r\n");
    let wide = "\u{feff}".encode_utf16().chain(sample.encode_utf16()).flat_map(u16::to_le_bytes);
    for saved in [sample.into(), format!("\u{feff}{spaced}").into_bytes(), wide.collect()] {
        project.save(&saved);
        assert_eq!(project.grow(rules, &[]), [count as u64, 0, 0]);
        assert_eq!(std::fs::read(&project.suite).unwrap(), saved);
    }
}

#[test]
fn the_rules_of_an_lburg_file_are_named_in_quotes() {
    let project = Project::new();
    let keep = ["--keep", project.suite.to_str().unwrap(), "--length", "5"];
    let [(_, first), (_, second)] = [(); 2].map(|()| json("test", &case("lburg/named.md"), &keep));
    assert!(project.text().contains("\"reg: CNSTI4\": Const.i32"), "{}", project.text());
    assert_eq!(
        (&second["keep"]["kept"], &second["keep"]["added"]),
        (&first["keep"]["added"], &0.into())
    );
}

#[test]
fn a_file_that_cannot_be_read_is_left_as_it_is() {
    let project = Project::new();
    let head = "backstop tests 1\nmachine riscv64\n";
    let deep = format!("{head}{}Const.i32\n", "a: ".repeat(100_000));
    let cases: [(&[u8], u64, &str); 11] = [
        (SMALL.as_bytes(), 1, "not a suite"),
        (b"\xff\x00\x01", 1, "not a suite"),
        (b"# Only a note.\n", 1, "not a suite"),
        (b"\nbackstop tests 2\nanything\n", 2, "version 2"),
        (b"backstop tests 1\nmachine x86_64\n", 2, "is for x86_64"),
        (b"backstop tests 1\nassign: Assign.i32(Var)\n", 2, "names no machine"),
        (&format!("{head}\nassign: Assign.i32(Var\n").into_bytes(), 4, "expected `,` or `)`"),
        (&format!("{head}<<<<<<< HEAD\n").into_bytes(), 3, "expected a rule"),
        (&format!("{head}assign/0: Goto\n").into_bytes(), 3, "from 1 up"),
        (&[head.as_bytes(), b"assign: Go\xe9to\n"].concat(), 3, "not UTF-8"),
        (deep.as_bytes(), 3, "at most 5000"),
    ];
    for (bytes, line, words) in cases {
        project.save(bytes);
        let (status, report) = project.run(SMALL, &[]);
        let finding = &list(&report, "findings")[0];
        assert!(text(finding, "message").contains(words), "{finding}");
        assert_eq!((status, &finding["line"]), (2, &line.into()), "{finding}");
        assert!(text(finding, "file").ends_with("kept.tests"));
        assert_eq!(std::fs::read(&project.suite).unwrap(), bytes);
    }
}

#[test]
fn a_report_does_not_replace_the_suite() {
    let project = Project::new();
    let suite = project.suite.to_str().unwrap();
    assert_eq!(project.run(SMALL, &["-o", suite]).0, 2);
    project.grow(SMALL, &[]);
    let text = project.text();
    assert_eq!((project.run(SMALL, &["-o", suite]).0, project.text()), (2, text));
}
