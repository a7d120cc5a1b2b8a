//! The command line: its statuses, its options and its limits.

mod common;

use common::*;
use serde_json::Value;
use std::path::PathBuf;
use tempfile::TempDir;

const SMALL: &str = r#"machine riscv64
nonterminal r: register for i32 holds r == sext(value)
variables in r
rule constant: c: Const -> d: r  when c < 0 || c >= 0  emit "li {d}, {c}"
rule zero: c: Const -> d: r  when c == 0  cost 0  emit "mv {d}, zero"
rule divide: Div(a: r, b: r) -> d: r  emit "divw {d}, {a}, {b}"
rule assign: Assign(v: Var, s: r)  emit "mv {v}, {s}"
"#;

fn saved(name: &str, bytes: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    (folder, path)
}

#[test]
fn tuples_are_counted_as_by_hand() {
    let (_folder, path) = saved("small.burs", SMALL);
    let (status, report) = json("test", &path, &["--length", "4"]);
    // The leaves are `constant` twice, for its alternatives, and `zero`. Length 2 has 3 pairs.
    // Length 4 is `assign divide leaf leaf`, with 1 + 4 * 3 + 9 pairs; 5 of them divide by zero.
    let tests = &report["tests"];
    assert_eq!(
        (status, &tests["tuples"], &tests["covered"], &tests["impossible"]),
        (0, &20.into(), &20.into(), &5.into())
    );
}

#[test]
fn the_weightiest_statements_come_first() {
    let (_folder, path) = saved("small.burs", SMALL.replace("cost 0", "cost 0 weight 100"));
    let (status, report) = json("test", &path, &["--length", "4", "--max", "1"]);
    // `assign divide zero constant` holds three pairs with `zero` and three without.
    let tests = &report["tests"];
    assert_eq!((status, &tests["statements"], &tests["covered"]), (0, &1.into(), &6.into()));
    assert_eq!(
        (tests["weight_covered"].as_f64(), tests["weight"].as_f64()),
        (Some(303.0), Some(515.0))
    );
}

#[test]
fn results_are_the_same_on_any_number_of_threads() {
    let path = case("verdicts/flagged.burs");
    let run = |jobs, seed| json("check", &path, &["--jobs", jobs, "--seed", seed]).1;
    assert_eq!(run("1", "7"), run("3", "7"));
    assert_ne!(run("1", "7")["rules"], run("1", "8")["rules"]);
}

#[test]
fn each_error_has_a_command_that_shows_it_again() {
    let (_folder, path) = saved("it's wrong.burs", SMALL.replace("divw", "divuw"));
    let (status, report) = json("check", &path, &["--seed", "3"]);
    assert_eq!((status, list(&report, "findings").len()), (1, 2));
    for finding in list(&report, "findings") {
        let words = shlex::split(text(finding, "command")).unwrap();
        let again: Value = serde_json::from_str(
            &backstop(words[1..].iter().map(String::as_str).chain(["--json"])).output,
        )
        .unwrap();
        assert_eq!(list(&again, "findings"), std::slice::from_ref(finding));
        for operand in ["a = ", "b = "] {
            let value =
                text(finding, "rendered").split(operand).nth(1).unwrap().split(',').next().unwrap();
            assert!(
                value.parse::<i32>().is_ok_and(|value| value.abs() <= 3),
                "{operand}{value} is not shrunk"
            );
        }
    }
}

#[test]
fn shards_add_up_to_the_whole() {
    let path = case("verdicts/language.burs");
    let sum = |shards: &[&str], count: &dyn Fn(&Value) -> u64| {
        shards
            .iter()
            .map(|shard| count(&json("check", &path, &["--length", "3", "--shard", shard]).1))
            .sum::<u64>()
    };
    let judged = |report: &Value| {
        list(report, "rules").iter().filter(|rule| rule.get("verdict").is_some()).count() as u64
    };
    for count in
        [&judged as &dyn Fn(&Value) -> u64, &|report| report["tests"]["run"].as_u64().unwrap()]
    {
        assert_eq!(sum(&["1/3", "2/3", "3/3"], count), sum(&["1/1"], count));
    }
}

#[test]
fn running_out_of_time_is_no_pass() {
    let (_folder, path) = saved("small.burs", SMALL);
    let (status, report) = json("check", &path, &["--time", "0"]);
    assert!(
        list(&report, "rules")
            .iter()
            .all(|rule| rule["verdict"] == "unknown" && rule["tests"] == 0)
    );
    assert_eq!((status, &report["tests"]["covered"]), (3, &0.into()));
}

#[cfg(unix)]
#[test]
fn an_outside_solver_is_not_taken_at_its_silence() {
    let (_folder, path) = saved("small.burs", SMALL);
    let with = |script: &str| {
        json("prove", &path, &["--solver", &format!("sh -c '{script}'"), "--rule", "divide"])
    };
    let outcome = |(status, report): (i32, Value)| {
        (status, report["rules"][0]["verdict"].clone(), report["findings"][0]["kind"].clone())
    };
    assert_eq!(
        outcome(with("grep -q bvsdiv \"$0\" && echo unsat")),
        (0, "proved".into(), Value::Null)
    );
    assert_eq!(outcome(with("echo sat")), (1, "unknown".into(), "solver-disagreement".into()));
    assert_eq!(outcome(with("exit 1")), (3, "proved".into(), "solver-undecided".into()));
    assert_eq!(json("prove", &path, &["--solver", "no-such-solver"]).0, 2);
}

#[test]
fn obligations_are_exported_for_every_rule() {
    let (folder, path) = saved("small.burs", SMALL);
    assert_eq!(
        json("prove", &path, &["--emit-smt", folder.path().join("smt").to_str().unwrap()]).0,
        0
    );
    for rule in ["constant", "zero", "divide", "assign"] {
        assert!(
            std::fs::read_to_string(folder.path().join(format!("smt/{rule}.1.smt2")))
                .unwrap()
                .contains("(check-sat)")
        );
    }
}

#[test]
fn bad_usage_is_status_2_and_overwrites_nothing() {
    let (_folder, path) = saved("small.burs", SMALL);
    let (path, lburg) = (path.to_str().unwrap(), case("lburg/named.md"));
    let cases: [(&[&str], &str); 7] = [
        (&["check", "absent.burs"], "cannot read"),
        (&["check", path, "-o", path], "would be overwritten"),
        (&["prove", path, "--rule", "divid"], "did you mean `divide`"),
        (&["test", path, "--length", "1000"], "lower `--length`"),
        (&["test", path, "--shard", "0/2"], "I from 1 to N"),
        (&["check", path, "--machine", "riscv32"], "the machine asked for"),
        (&["check", lburg.to_str().unwrap()], "needs `--machine NAME`"),
    ];
    for (arguments, message) in cases {
        let run = backstop(arguments);
        assert!(
            run.status == 2 && run.errors.contains(message) && run.output.is_empty(),
            "{arguments:?}: {}",
            run.errors
        );
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), SMALL);
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling = |line: &str| {
        (1..60)
            .map(|level| {
                line.replace("OWN", &format!("f{level}"))
                    .replace("INNER", &format!("f{}", level - 1))
            })
            .collect::<String>()
    };
    let cases = [
        (format!("rule a: {}", "Neg(".repeat(200_000)), 2),
        (format!("rule a: a: r -> d: r emit {}", "if 1 {".repeat(200_000)), 2),
        (
            format!(
                "let f0(x) = x\n{}rule a: c: Const -> d: r when f59(c)",
                doubling("let OWN(x) = INNER(x) + INNER(x)\n")
            ),
            2,
        ),
        (
            format!(
                "sequence f0() {{}}\n{}rule a: a: r -> d: r emit f15()",
                doubling("sequence OWN() { INNER() INNER() INNER() INNER() }\n")
            ),
            2,
        ),
        (format!("rule a: a: r -> d: r emit \"li {{d}}, {}1\"", "(".repeat(200_000)), 3),
        (format!("rule a: a: r -> d: r emit \"{}\"", "mv {d}, {a};".repeat(20_000)), 3),
    ];
    for (index, (rule, expected)) in cases.into_iter().enumerate() {
        let (_folder, path) = saved("large.burs", format!("{SMALL}{rule}"));
        let (status, report) = json("check", &path, &["--length", "2"]);
        let is_refusal = |finding: &Value| text(finding, "message").contains("more than");
        assert!(
            status == expected && list(&report, "findings").iter().any(is_refusal),
            "case {index}"
        );
    }
}

#[test]
fn no_mangled_file_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let machine = std::fs::read_to_string(case("flagged.isa")).unwrap();
    let samples = [
        ("flagged.burs", "verdicts/flagged.burs"),
        ("numbered.md", "lburg/numbered.md"),
        ("flagged.isa", "flagged.isa"),
    ];
    let samples = samples.map(|(name, path)| {
        (name, std::fs::read_to_string(case(path)).unwrap().replace("../flagged", "flagged"))
    });
    let rounds = std::env::var("MANGLE_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    for (name, clean) in samples.iter().cycle().take(rounds) {
        let mut words: Vec<&str> = clean
            .split_inclusive(|next: char| !next.is_alphanumeric())
            .flat_map(|word| <[_; 2]>::from(word.split_at(word.len() - 1)))
            .collect();
        // Like for like, so that most changes get past the parser.
        let at = std::iter::repeat_with(|| rng.usize(..words.len()))
            .find(|&at| !words[at].trim().is_empty())
            .unwrap();
        let kind = |word: &str| {
            word.chars()
                .next()
                .map(|first| (first.is_lowercase(), first.is_uppercase(), first.is_numeric()))
        };
        words[at] = std::iter::repeat_with(|| words[rng.usize(..words.len())])
            .find(|word| kind(word) == kind(words[at]))
            .unwrap();
        let (folder, path) = saved("flagged.burs", &samples[0].1);
        std::fs::write(folder.path().join("flagged.isa"), &machine).unwrap();
        std::fs::write(folder.path().join(name), words.concat()).unwrap();
        let (status, report) = json(
            "check",
            &if name.ends_with(".md") { folder.path().join(name) } else { path },
            &["--length", "3"],
        );
        let fails_though_proved =
            |rule: &&Value| rule["verdict"] == "proved" && rule["failures"] != 0;
        let has_hazard =
            list(&report, "findings").iter().any(|finding| finding["kind"] == "live-flags");
        assert!(
            has_hazard || list(&report, "rules").iter().find(fails_though_proved).is_none(),
            "status {status}: {}",
            words.concat()
        );
    }
}
