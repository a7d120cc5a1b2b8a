//! `backstop grammar`, on small grammars.

mod common;

use common::{backstop, json, list, project, text};
use itertools::Itertools;
use serde_json::Value;
use std::path::PathBuf;
use tempfile::TempDir;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// The status and the report for the first of these files.
fn report(files: &[(&str, &str)], more: &[&str]) -> (i32, Value) {
    json("grammar", &folder(files).path().join(files[0].0), more)
}

fn texts(report: &Value) -> Vec<&str> {
    list(report, "sentences").iter().map(|it| text(it, "text")).collect()
}

/// The sentences of a grammar that is covered in full, sorted.
fn sentences(files: &[(&str, &str)], more: &[&str]) -> Vec<String> {
    let (status, report) = report(files, more);
    assert_eq!((status, &report["covered"]), (0, &report["tuples"]), "{report:#}");
    texts(&report).into_iter().map(str::to_owned).sorted().collect()
}

fn antlr(rules: &str) -> Vec<String> {
    sentences(&[("G.g4", &format!("grammar G; {rules}"))], &[])
}

fn findings(report: &Value) -> Vec<String> {
    let all = list(report, "findings").iter();
    all.map(|it| format!("{} {}", text(it, "kind"), it["rule"].as_str().unwrap_or("-"))).collect()
}

fn example(name: &str) -> PathBuf {
    project("examples/grammars").join(name)
}

#[test]
fn siblings_are_combined_and_repetitions_counted() {
    assert_eq!(antlr("s: a a; a: 'x' | 'y';"), ["xx", "xy", "yx", "yy"]);
    assert_eq!(antlr("s: 'x'*;"), ["", "x", "xx"]);
    assert_eq!(antlr("s: a b?; a: 'x' | 'y'; b: '1' | '2';"), ["x", "x1", "x2", "y", "y1", "y2"]);
    let three = [("G.g4", "grammar G; s: a a a; a: 'x' | 'y';")];
    assert_eq!(sentences(&three, &["--strength", "3"]).len(), 8);
    assert!(sentences(&three, &[]).len() < 7);
}

#[test]
fn paths_are_as_long_as_the_strength() {
    let files = [("G.g4", "grammar G; s: '1' a | '2' a; a: '(' b; b: 'x' | 'y';")];
    assert!(sentences(&files, &[]).len() < 4);
    assert_eq!(sentences(&files, &["--strength", "3"]), ["1(x", "1(y", "2(x", "2(y"]);
}

#[test]
fn no_name_is_a_keyword_and_no_tokens_fuse() {
    assert_eq!(antlr("s: 'a' | 'z' | '!' ID; ID: [a-z];")[0], "!b");
    assert_eq!(antlr("s: C; A: 'x'; B: 'xx'; C: 'x'+;")[0], "xxx");
    let all = antlr("s: '+' '+' ID ID | '++'; ID: 'x'+; WS: '\\t' -> skip;");
    assert!(all.iter().all(|it| it == "++" || it.starts_with("+\t+x") && it.contains("x\tx")));
    let (status, fused) = report(&[("G.g4", "grammar G; s: ID+; ID: 'x'+;")], &[]);
    assert_eq!((status, texts(&fused), &fused["impossible"]), (0, vec!["x", "xx"], &2.into()));
}

#[test]
fn tokens_take_their_edge_forms() {
    let all = antlr("s: N; N: '-'? [2-7]+ | [\\p{Script=Ogham}];").concat();
    assert!("-27\u{1680}\u{169C}".chars().all(|it| all.contains(it)), "{all}");
    assert_eq!(antlr("options { caseInsensitive = true; } s: 'Go';"), ["GO", "Go", "go"]);
    assert!(antlr("s: C; C: '<' .*? '>';").iter().all(|it| it.matches('>').count() == 1));
}

#[test]
fn split_grammars_have_imports_and_modes() {
    let files = [
        ("P.g4", "parser grammar P; options { tokenVocab = L; } import Q; s: t EOF; u: WORD;"),
        ("Q.g4", "parser grammar Q; t: '<' u '>' | TEXT; u: 'overridden';"),
        (
            "L.g4",
            "lexer grammar L; tokens { WORD } OPEN: '<' -> pushMode(IN); Q: '\"' -> more, mode(S);
             mode IN; W: 'w' -> type(WORD); CLOSE: '>' -> popMode;
             mode S; TEXT: '\"' -> mode(DEFAULT_MODE); X: 'x' -> more;",
        ),
    ];
    assert_eq!(sentences(&files, &[]), ["\"\"", "\"x\"", "\"xx\"", "<w>"]);
}

#[test]
fn an_ambiguous_text_does_not_count_for_the_later_alternative() {
    let (_, it) = report(&[("G.g4", "grammar G; s: 'x' | e | 'x'; e: 'x' | 'y';")], &[]);
    assert_eq!(findings(&it), ["shadowed s", "shadowed e"]);
    let all = antlr("s: '!' 'x' | '!' e | '?' e; e: 'x' | 'y';");
    assert_eq!(all, ["!x", "!y", "?x", "?y"]);
}

#[test]
fn faults_of_a_grammar_are_named() {
    let grammar = "grammar G;\ns: {ok()}? a {act(\"}\");} | b EOF;\na: 'x';\nb: b 'x';\nc: 'y';";
    let (status, it) = report(&[("G.g4", grammar)], &[]);
    assert_eq!((status, texts(&it)), (0, vec!["x"]));
    assert_eq!(findings(&it), ["predicate s", "unproductive b", "unreachable c"]);
    for (name, grammar, words) in [
        ("G.g4", "grammar G; s: t;", "`t` is undefined"),
        ("G.g4", "grammar G; s: s 'x';", "unproductive"),
        ("G.g4", "grammar G; a: 'x'; b: 'y';", "--start"),
        ("G.g4", "grammar G; s: 'x' t: 'y';", "expected `;`"),
        ("G.g4", &format!("grammar G; s: {}", "(".repeat(999)), "nest"),
        ("g.abnf", "a = 4000(4000(\"x\"))", "longer than"),
        ("g.y", "%token A\n%%\ns: A;", "--tokens"),
    ] {
        let (status, it) = report(&[(name, grammar)], &[]);
        assert!(status == 2 && it["findings"].to_string().contains(words), "{it:#}");
    }
}

#[test]
fn abnf_has_counts_cases_and_core_rules() {
    let all = sentences(
        &[("g.abnf", "\u{FEFF}a = 2*3%s\"x\" ; why\r\n  / \"k\" crlf\r\nA =/ %d48-50\r\n")],
        &[],
    );
    assert_eq!(all, ["0", "2", "K\r\n", "k\r\n", "xx", "xxx"]);
    assert_eq!(json("grammar", &example("version.abnf"), &[]).0, 0);
}

#[test]
fn bison_operators_that_do_not_associate_are_not_chained() {
    let (status, it) = json("grammar", &example("calc.y"), &[]);
    assert!(status == 0 && it["impossible"] != 0 && texts(&it).concat().contains("let "), "{it:#}");
    let all = sentences(&[("g.y", "%nonassoc '<'\n%%\ne: e '<' e | 'x' | error")], &[]);
    assert_eq!(all, ["x < x"]);
}

#[test]
fn sentences_come_by_length_or_by_weight() {
    let (grammar, weights) = (example("Settings.g4"), example("Settings.weights"));
    let (_, all) = json("grammar", &grammar, &[]);
    assert!(texts(&all).is_sorted_by_key(|it| it.chars().count()));
    assert_eq!(all, json("grammar", &grammar, &["--jobs", "1"]).1);
    let (status, few) =
        json("grammar", &grammar, &["--weights", weights.to_str().unwrap(), "--max", "2"]);
    assert!(status == 0 && few["covered"].as_u64() < few["tuples"].as_u64());
    assert_eq!(texts(&few).iter().map(|it| it.contains('[')).collect_vec(), [true, true]);
}

#[test]
fn sentences_go_to_lines_or_to_a_new_folder() {
    let scratch = folder(&[("g.abnf", "a = %x5C.0A.00")]);
    let [grammar, out] = ["g.abnf", "out"].map(|it| scratch.path().join(it).display().to_string());
    assert_eq!(backstop(["grammar", &grammar]).output, "\\\\\\n\\u{0}\n");
    assert_eq!(backstop(["grammar", &grammar, "-o", &out]).status, 0);
    assert_eq!(std::fs::read(scratch.path().join("out/0001.txt")).unwrap(), b"\\\n\0");
    assert_eq!(backstop(["grammar", &grammar, "-o", &out]).status, 2);
}

#[test]
fn the_models_rows_are_the_derivations() {
    let scratch =
        folder(&[("G.g4", "grammar G; s: '=' e | '!' e; e: '+' e e | '*' e e | 'a' | 'b';")]);
    let [grammar, model] =
        ["G.g4", "model.txt"].map(|it| scratch.path().join(it).display().to_string());
    assert_eq!(
        backstop(["grammar", &grammar, "--length", "6", "--emit-model", "-o", &model]).status,
        0
    );
    let rows = backstop(["cover", &model, "--strength", "6"]);
    assert_eq!(rows.output.lines().count(), 1 + 128, "{}", rows.errors);
}

#[cfg(unix)]
#[test]
fn failures_are_shrunk_and_blamed() {
    let run = |more: &[&str]| json("grammar", &example("Settings.g4"), more);
    let only = |(status, report): (i32, Value)| {
        let [failure] = list(&report, "failures") else { panic!("{:#}", report["failures"]) };
        assert_eq!(status, 1);
        [&failure["kind"], &failure["text"], &failure["rules"][0]]
            .map(|it| it.as_str().unwrap())
            .join("|")
    };
    let refuses = "sh -c '! grep -q off'";
    assert_eq!(run(&["--run", refuses]).0, 0);
    assert_eq!(only(run(&["--run", refuses, "--expect-accept"])), "refusal|a = off ;|value.3");
    let crashes = "sh -c 'if grep -qF , {}; then kill -SEGV $$; fi'";
    assert_eq!(only(run(&["--run", crashes])), "crash|a = [ 0 , 0 ] ;|value.4");
    let differs = only(run(&["--run", "cat {}", "--reference", "sed s/off/on/"]));
    assert_eq!(differs, "disagreement|a = off ;|value.3");
    let hangs = ["--run", "sh -c 'grep -q y && sleep 60'", "--time", "2"];
    assert_eq!(only(report(&[("G.g4", "grammar G; s: 'x' | 'y';")], &hangs)), "hang|y|s.2");
    assert_eq!(run(&["--run", "sh -c 'test ! -e mark && touch mark'", "--expect-accept"]).0, 0);
    assert_eq!(run(&["--run", "no-such-program"]).0, 2);
}

#[cfg(unix)]
#[test]
fn two_faults_do_not_shrink_into_one() {
    let files = [("G.g4", "grammar G; s: 'x' | 'yy' | 'zzz';")];
    let (_, it) = report(&files, &["--run", "grep -q zzz", "--expect-accept"]);
    assert_eq!(list(&it, "failures").iter().map(|it| text(it, "text")).collect_vec(), ["x", "yy"]);
}
