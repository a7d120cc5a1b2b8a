//! `backstop grammar`, on small grammars.

mod common;

use common::{backstop, json, list, project, text};
use itertools::Itertools;
use serde_json::Value;
use std::collections::BTreeSet;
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
    assert_eq!(antlr("s: R; R: [\\p{InRunic}];"), ["\u{16A0}", "\u{16FF}"]);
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
fn precedence_rules_out_the_trees_that_no_parser_builds() {
    let files = [
        ("G.g4", "grammar G; e: <assoc=right> e '^' e | '-' e | e '+' e | 'x';"),
        ("g.y", "%left '+'\n%precedence '-'\n%right '^'\n%%\ne: e '^' e | '-' e | e '+' e | 'x'"),
    ];
    for file in files {
        // Of the 24 alternatives and paths: `^`, `-` and `+` to the left of `^`, and `+` as the
        // right operand of any of the three.
        let (status, it) = report(&[file], &["--paths-only"]);
        let counts = ["covered", "shadowed", "impossible"].map(|field| it[field].as_u64().unwrap());
        assert_eq!((status, counts), (0, [18, 0, 6]), "{}", file.0);
    }
}

#[test]
fn bison_operators_that_do_not_associate_are_not_chained() {
    let (status, it) = json("grammar", &example("calc.y"), &[]);
    assert!(status == 0 && it["impossible"] != 0 && texts(&it).concat().contains("let "), "{it:#}");
    let files = [("g.y", "%nonassoc \"<\"\n%token LT \"<\"\n%%\ne: e LT e | 'x' | error")];
    assert_eq!(sentences(&files, &[]), ["x < x"]);
    assert_eq!(sentences(&files, &["--length", "7"]), ["x", "x < x"]);
}

#[test]
fn a_sentence_that_a_conflict_loses_is_kept_and_named() {
    let rules = "%%\ns: a 'x' 'y' | b 'x' 'z';\na: 'q';\nb: 'q';";
    let (status, it) = report(&[("g.y", rules)], &[]);
    assert_eq!((status, texts(&it).len()), (0, 2));
    assert!(it["findings"].to_string().contains(r#"refuses the sentence \"q x z\""#), "{it:#}");
    let (_, general) = report(&[("g.y", &format!("%glr-parser\n{rules}"))], &[]);
    assert_eq!((texts(&general).len(), findings(&general)), (2, vec![]));
    // An action inside an alternative is a rule, which has to be reduced before `x` is shifted.
    let (_, it) = report(&[("g.y", "%%\ns: 'x' 'y' {} | {} 'x' 'z';")], &[]);
    assert_eq!(findings(&it), ["shadowed s", "conflict s"]);
}

#[test]
fn a_lexers_predicate_holds_only_where_its_token_is_meant() {
    let all = antlr("s: '}' | '/' '/' | END | RE; END: {a()}? '}'; B: '}'; RE: '//' {b()}?;");
    assert_eq!(all, ["//", "}"]);
}

#[test]
fn a_token_that_fuses_in_one_mode_may_not_in_another() {
    let lexer = "lexer grammar L; A: 'a'; B: 'b' -> mode(M); N: '-'+;
        mode M; O: '-' -> type(N), mode(DEFAULT_MODE);";
    let parser = "parser grammar P; options { tokenVocab = L; } s: A e | B e; e: N | N N;";
    let (status, it) = report(&[("P.g4", parser), ("L.g4", lexer)], &[]);
    assert_eq!((status, &it["impossible"]), (0, &1.into()));
    assert!(texts(&it).contains(&"b--"));
}

#[test]
fn mistyped_names_get_suggestions() {
    let grammar = ("G.g4", "grammar G; value: NUMBER # Whole; NUMBER: '1';");
    for (first, option, side, meant) in [
        (("G.g4", "grammar G; s: valeu; value: 'x';"), "--tokens", "", "value"),
        (("G.g4", "grammar G; s: N; N: DIGTI; fragment DIGIT: '1';"), "--tokens", "", "DIGIT"),
        (grammar, "--weights", "valeu.1 2", "value"),
        (grammar, "--weights", "value.Whoel 2", "Whole"),
        (grammar, "--tokens", "NUMBRE 2", "NUMBER"),
        (("g.y", "%token NUMBER\n%%\ns: NUMBER;"), "--tokens", "NUMBRE 2", "NUMBER"),
    ] {
        let scratch = folder(&[first, ("side", side)]);
        let [grammar, side] =
            [first.0, "side"].map(|it| scratch.path().join(it).display().to_string());
        let errors = backstop(["grammar", &grammar, option, &side]).errors;
        assert!(errors.contains(&format!("did you mean `{meant}`?")), "{errors}");
    }
}

#[test]
fn bytes_that_are_no_text_pass_only_in_comments() {
    let scratch = folder(&[]);
    for (name, before, after, status) in [
        ("G.g4", "grammar G; s: 'x'; // ", "", 0),
        ("G.g4", "grammar G; s: '", "';", 2),
        ("G.g4", "grammar G; s: C; C: [", "];", 2),
        ("g.abnf", "s = \"", "\"", 2),
        ("g.y", "%%\ns: '", "';", 2),
    ] {
        let path = scratch.path().join(name);
        std::fs::write(&path, [before.as_bytes(), b"\xE9", after.as_bytes()].concat()).unwrap();
        let run = backstop(["grammar", path.to_str().unwrap()]);
        assert!(run.status == status && run.errors.contains("not UTF-8"), "{}", run.errors);
    }
}

#[test]
fn what_is_too_large_is_refused() {
    let chain = |link: &dyn Fn(usize) -> String| (0..2000).map(link).collect::<String>();
    let doubling = (0..40).map(|it| format!("fragment F{it}: F{0} | F{0};", it + 1)).join("");
    for (name, grammar, words) in [
        ("G.g4", format!("grammar G; s: {}", "(".repeat(200_000)), "nest"),
        ("G.g4", format!("grammar G; s: {{ {}", "/* ".repeat(200_000)), "never ends"),
        ("g.abnf", format!("a = {}", "[".repeat(200_000)), "nest"),
        ("g.y", format!("%%\ns: {}", "{".repeat(200_000)), "never ends"),
        ("g.y", format!("%%\n{}r2000:;", chain(&|it| format!("r{it}: r{};", it + 1))), "nest"),
        ("g.abnf", chain(&|it| format!("r{it} = 4000\"x\"\n")), "at most"),
        ("g.abnf", "a = 4000(4000(\"x\"))".into(), "longer than"),
        ("g.abnf", format!("a = {}", "[b] ".repeat(20_000) + "\nb = %x0"), "together"),
        ("G.g4", format!("grammar G; s: T; T: F0; {doubling} fragment F40: 'x';"), "many ways"),
    ] {
        let (status, it) = report(&[(name, &grammar)], &[]);
        assert!(status == 2 && it["findings"].to_string().contains(words), "{it:#}");
    }
}

#[test]
fn mangled_grammars_get_an_answer() {
    let rounds = std::env::var("MANGLE_ROUNDS").map_or(120, |it| it.parse().unwrap());
    let names = ["Settings.g4", "Settings.weights", "calc.y", "calc.tokens", "version.abnf"];
    let originals = names.map(|it| std::fs::read(example(it)).unwrap());
    let mut statuses = BTreeSet::new();
    for seed in 0..rounds {
        let (mut rng, mut files) = (fastrand::Rng::with_seed(seed), originals.clone());
        let victim = rng.usize(..names.len());
        for _ in 0..rng.usize(1..4) {
            let donor = &originals[if rng.bool() { victim } else { rng.usize(..names.len()) }];
            let (from, at) = (rng.usize(..donor.len()), rng.usize(..files[victim].len()));
            let end = (at + rng.usize(..4)).min(files[victim].len());
            files[victim].splice(at..end, donor[from..].iter().copied().take(rng.usize(..8)));
        }
        let scratch = folder(&[]);
        let paths = names.map(|it| scratch.path().join(it).display().to_string());
        paths.iter().zip(files).for_each(|(path, bytes)| std::fs::write(path, bytes).unwrap());
        let weights = if victim < 2 { &["--weights", &paths[1]][..] } else { &[] };
        let arguments = ["grammar", &paths[victim / 2 * 2]];
        statuses.insert(backstop(arguments.iter().chain(weights)).status);
    }
    assert!(statuses.contains(&0) && statuses.contains(&2) && !statuses.contains(&1));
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
    let bytes = ["--run", r"printf '\200'", "--reference", r"printf '\201'"];
    assert_eq!(only(report(&[("G.g4", "grammar G; s: 'x';")], &bytes)), "disagreement|x|s.1");
    let hangs = ["--run", "sh -c 'grep -q y && sleep 60'", "--time", "2"];
    assert_eq!(only(report(&[("G.g4", "grammar G; s: 'x' | 'y';")], &hangs)), "hang|y|s.2");
    assert_eq!(run(&["--run", "sh -c 'test ! -e mark && touch mark'", "--expect-accept"]).0, 0);
    assert_eq!(run(&["--run", "no-such-program"]).0, 2);
    assert_eq!(run(&["--run", "false"]).0, 0);
    let (status, lost) = run(&["--run", "ls tests", "--reference", "ls tests"]);
    assert_eq!((status, text(&lost["findings"][0], "kind")), (3, "untested"));
    assert_eq!(run(&["--run", "ls ./tests"]).0, 0);
}

#[cfg(unix)]
#[test]
fn two_faults_do_not_shrink_into_one() {
    let files = [("G.g4", "grammar G; s: 'x' | 'yy' | 'zzz';")];
    let (_, it) = report(&files, &["--run", "grep -q zzz", "--expect-accept"]);
    assert_eq!(list(&it, "failures").iter().map(|it| text(it, "text")).collect_vec(), ["x", "yy"]);
}

#[cfg(unix)]
#[test]
fn a_programs_paths_are_taken_from_the_current_folder() {
    let script = r#"test -d "${1#-I}" && test -f "$2" && test "$(cat "$3")" = x"#;
    let files = [("G.g4", "grammar G; s: 'x';"), ("check.sh", script), ("sentence.txt", "other")];
    let folder = folder(&files);
    std::fs::create_dir(folder.path().join("headers")).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_backstop"));
    command.args(["grammar", "G.g4", "--expect-accept", "--run", "sh check.sh -Iheaders G.g4 {}"]);
    let done = command.current_dir(folder.path()).output().unwrap();
    assert!(done.status.success(), "{done:?}");
}
