//! `backstop assess`, beside the same mistakes made in the source.

mod common;

use common::*;
use itertools::Itertools;
use serde_json::Value;
use std::path::PathBuf;
use tempfile::TempDir;

const RULES: &str = r#"machine x86_64
nonterminal reg: register for i32 i64 holds low(reg) == value
nonterminal wide: register for i32 holds wide == sext(value)
variables in reg
rule read:   Content(v: Var) -> reg(v)
rule forget: a: wide -> reg(a)
rule extend: a: reg -> d: wide  emit "movslq {a:e}, {d:r}"
rule widen:  Convert.i64(a: wide) -> reg(a)
rule small:  c: Const.i64 -> d: reg  when 0 <= c && c < 4096  emit "mov ${c & 4095}, {d:e}"
rule minus:  Minus.i64(a: reg, b: reg) -> d: reg  tie d a  clobbers flags  emit "sub {b:r}, {d:r}"
rule sign:   ShiftRight.i64(a: reg, n: Const) -> d: reg
  when n == 63  tie d a  clobbers flags  emit "sar $63, {d:r}"
rule not:    Not.i32(a: reg) -> d: reg  tie d a  emit "not {d:e}"
rule assign: Assign(v: Var, s: reg)  emit "mov {s:r}, {v:r}"
"#;

fn saved(rules: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rules.burs");
    std::fs::write(&path, rules).unwrap();
    (folder, path)
}

fn without_times(mut report: Value) -> Value {
    for method in report["methods"].as_array_mut().unwrap() {
        method.as_object_mut().unwrap().retain(|field, _| !field.ends_with("seconds"));
    }
    report
}

#[test]
fn a_mutant_fares_as_the_source_with_its_change_does() {
    let cases = [
        ("near-miss", "sign", "`shr` for `sar` in `sar $63, {d:r}`", "sar $", "shr $"),
        (
            "swapped-operands",
            "minus",
            "operands 1 and 2 swapped in `sub",
            "{b:r}, {d:r}",
            "{d:r}, {b:r}",
        ),
        ("wrong-width", "assign", "`:e` for `:r`", "{s:r}, {v:r}", "{s:e}, {v:e}"),
        ("wrong-width", "not", "for `:e`", "not {d:e}", "not {d:r}"),
        ("number-off-by-one", "sign", "64 for 63", "$63", "$64"),
        ("number-off-by-one", "small", "one more than `c & 4095`", "c & 4095", "(c & 4095) + 1"),
        ("bound-off-by-one", "small", "`c < 4097` for `c < 4096`", "4096", "4097"),
        ("bound-off-by-one", "small", "`-1 <= c` for `0 <= c`", "0 <= c", "-1 <= c"),
        ("dropped-extension", "widen", "`a` is a `reg`", "i64(a: wide)", "i64(a: reg.i32)"),
        (
            "dropped-extension",
            "not",
            "the result is a `wide`",
            "reg  tie d a  emit",
            "wide tie d a emit",
        ),
        (
            "dropped-extension",
            "extend",
            "operand is the result",
            "emit \"movslq {a:e}, {d:r}\"",
            "tie d a",
        ),
        ("dropped-condition", "sign", "without the condition `n == 63`", "when n == 63", ""),
        ("dropped-instruction", "not", "without `not {d:e}`", "emit \"not {d:e}\"", ""),
        (
            "dropped-clobber",
            "minus",
            "without `clobbers ",
            "clobbers flags  emit \"sub",
            "emit \"sub",
        ),
        ("dropped-constraint", "not", "without `tie d a`", "tie d a  emit", "emit"),
    ];
    let (_folder, path) = saved(RULES);
    let (status, report) = json("assess", &path, &[]);
    assert_eq!(status, 0, "{report:#}");
    let mutants = list(&report, "mutants");
    let mut verdicts = Vec::new();
    for (kind, rule, change, old, new) in cases {
        let is_it = |it: &&Value| it["rule"] == rule && text(it, "change").contains(change);
        let mutant = mutants.iter().find(is_it).unwrap_or_else(|| panic!("{change}: {report:#}"));
        assert_eq!(RULES.matches(old).count(), 1, "{old}");
        let (_folder, changed) = saved(&RULES.replace(old, new));
        let (_, checked) = json("check", &changed, &["--rule", rule]);
        let checked = &list(&checked, "rules")[0];
        assert_eq!((&mutant["kind"], &mutant["verdict"]), (&kind.into(), &checked["verdict"]));
        assert_eq!(mutant["caught_by_tests"], checked["failures"] != 0, "{mutant}");
        verdicts.push(text(mutant, "verdict"));
    }
    assert!(verdicts.contains(&"proved") && verdicts.contains(&"refuted"));
    // Every change to the code assembles.
    assert!(mutants.iter().all(|mutant| mutant["refused"] == false), "{report:#}");
}

#[test]
fn the_table_has_every_method_and_counts_what_the_mutants_say() {
    let (_folder, path) = saved(RULES);
    let (_, report) = json("assess", &path, &[]);
    let (mutants, methods) = (list(&report, "mutants"), list(&report, "methods"));
    let refuted = mutants.iter().filter(|it| it["verdict"] == "refuted").count();
    assert_eq!([&report["faulty"], &methods[0]["caught"]], [refuted; 2]);
    let method = |name: &str, strength: u64, length: u64| {
        let is_it =
            |it: &&Value| (&it["strength"], &it["length"]) == (&strength.into(), &length.into());
        methods.iter().filter(is_it).find(|it| it["method"] == name).unwrap()
    };
    for (strength, length) in (1..=3).cartesian_product(2..=6) {
        let [covering, random] = ["covering", "random"].map(|name| method(name, strength, length));
        let typed = ["--strength", &strength.to_string(), "--length", &length.to_string()];
        let (_, tested) = json("test", &path, &typed);
        assert_eq!(
            [&covering["statements"], &random["statements"]],
            [&tested["tests"]["statements"]; 2]
        );
    }
    // Two steps reach no operator.
    let caught = |length| method("covering", 2, length)["caught"].as_u64().unwrap();
    assert!(0 < caught(2) && caught(2) < caught(6) && caught(6) <= refuted as u64);
    assert_eq!(
        (&report["cheapest"]["method"], list(&report, "survivors")),
        (&"alone".into(), &[][..])
    );
    assert_eq!(list(&report, "criteria").len(), 6);

    let shown = backstop(["assess", path.to_str().unwrap()]).output;
    for words in ["strength 3, length 6", "as many at random", "Reusability", "`--max 0`", "100.0%"]
    {
        assert!(shown.contains(words), "{shown}");
    }
}

#[test]
fn a_fault_that_no_test_meets_survives() {
    // Only the square root of one number makes the last instruction matter.
    let rare = r#"rule rare: Equal.i64(Mult(a: reg, a), c: Const) -> d: reg
      when c == 0x3c4d96f74b2a9159  temp t, u  clobbers flags  apart d a
      emit "mov {a:r}, {t:r}"  "imul {a:r}, {t:r}"  "movabs ${c}, {u:r}"
           "xor {d:e}, {d:e}"  "cmp {u:r}, {t:r}"  "sete {d:l}""#;
    let (_folder, path) = saved(&(RULES.to_owned() + rare));
    let (status, report) = json("assess", &path, &["--rule", "rare", "--length", "3"]);
    let survivors = list(&report, "survivors");
    let is_dropped = |it: &&Value| it["change"] == "without `sete {d:l}`";
    let dropped = list(&report, "mutants").iter().find(is_dropped).unwrap();
    assert_eq!(
        (&dropped["verdict"], &dropped["caught_by_tests"]),
        (&"refuted".into(), &false.into())
    );
    assert!(survivors.contains(&dropped["index"]) && report["cheapest"].is_null());
    assert_ne!(status, 1, "a survivor is no error");
}

#[test]
fn shares_and_cores_do_not_change_a_mutant() {
    let (_folder, path) = saved(RULES);
    let run = |more: &[&str]| without_times(json("assess", &path, more).1);
    let whole = run(&["--jobs", "1"]);
    assert_eq!(run(&["--jobs", "5"]), whole);
    let shares = ["1/3", "2/3", "3/3"].map(|share| run(&["--shard", share]));
    let merged = shares.iter().flat_map(|share| list(share, "mutants"));
    let merged = merged.sorted_by_key(|mutant| mutant["index"].as_u64()).cloned().collect_vec();
    assert_eq!(merged, list(&whole, "mutants"));
    let sample = run(&["--max", "7"]);
    assert_eq!(list(&sample, "mutants").iter().filter(|it| merged.contains(it)).count(), 7);
}

#[test]
fn what_time_cuts_off_is_undecided() {
    let (_folder, path) = saved(RULES);
    let (status, report) = json("assess", &path, &["--time", "0"]);
    assert_eq!((status, list(&report, "mutants").len()), (3, 0));
    assert!(report["late"] != 0 && report["cheapest"].is_null());
}

#[test]
fn a_wrong_rule_is_an_error_and_is_not_mutated() {
    let (_folder, path) = saved(&RULES.replace("\"sub ", "\"add "));
    let (status, report) = json("assess", &path, &[]);
    let findings = list(&report, "findings").iter().map(|it| (text(it, "kind"), text(it, "rule")));
    assert_eq!((status, findings.collect_vec()), (1, vec![("wrong-rule", "minus")]));
    assert!(list(&report, "mutants").iter().all(|mutant| mutant["rule"] != "minus"));
}

#[test]
fn an_lburg_file_is_assessed_too() {
    let (_, report) = json("assess", &case("lburg/named.md"), &["--length", "4"]);
    let is_swap =
        |it: &&Value| it["rule"] == "reg: ADDI4(reg,reg)" && it["kind"] == "swapped-operands";
    let swaps = list(&report, "mutants").iter().filter(is_swap).map(|it| text(it, "verdict"));
    assert_eq!(swaps.collect_vec(), ["refuted", "refuted", "proved"]);
}
