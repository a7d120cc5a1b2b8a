//! `backstop grammar` on real grammars, judged by ANTLR, Bison and enumeration.
//!
//! It needs `java` with its compiler, ANTLR's jar in `ANTLR_JAR`, and Bison with its examples.

mod common;

use common::{backstop, json, list, project, text};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

fn shared(path: &str) -> PathBuf {
    project("../shared/grammars").join(path)
}

fn output(command: &mut Command) -> String {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// Each grammar, its start rule, and the ways out of ANTLR's decisions that are proved dead.
const ANTLR: [(&str, &str, &[&str]); 13] = [
    ("CSV", "csvFile", &[]),
    ("arithmetic", "file_", &[]),
    // `string` comes first, and matches DIGITS too.
    ("url", "url", &["frag 2", "searchparameter 2", "v6host 2", "v6host 2"]),
    ("tinyc", "program", &[]),
    ("DOT", "graph", &[]),
    ("XMLParser", "document", &[]),
    ("TomlParser", "document", &[]),
    ("pascal", "program", &[]),
    ("GraphQL", "document", &[]),
    ("WatParser", "module", &[]),
    // `name` matches a string, and of two kinds of name in one place the first matches both.
    (
        "SQLiteParser",
        "parse",
        &["analyze_stmt 2", "pragma_value 3", "reindex_stmt 2", "reindex_stmt 2"],
    ),
    // `stat*` takes every `break`.
    ("Lua", "chunk", &["laststat 2"]),
    // `castExpression` matches a DigitSequence, and `parameterTypeList` every `identifierList`.
    ("C", "compilationUnit", &["assignmentExpression 3", "directDeclarator 1"]),
];

#[test]
fn antlr_accepts_every_sentence_and_sees_every_alternative() {
    let scratch = tempfile::tempdir().unwrap();
    let mut java = Command::new("java");
    java.args([
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-cp",
        &std::env::var("ANTLR_JAR").unwrap(),
    ]);
    java.arg(project("crates/language/examples/grammarinator/Trees.java")).arg(scratch.path());
    // With no texts every way is put to the prover, which must not call one dead that is taken.
    let empty = scratch.path().join("empty");
    std::fs::create_dir(&empty).unwrap();
    for (name, start, _) in ANTLR {
        let (grammar, folder) = (shared(&format!("antlr/{name}.g4")), scratch.path().join(name));
        let paths = [&grammar, &folder].map(|it| it.to_str().unwrap());
        let run = backstop(["grammar", paths[0], "--start", start, "-o", paths[1]]);
        assert_eq!(run.status, 0, "{}", run.errors);
        java.arg(&grammar).arg(start).arg(folder).arg(grammar).arg(start).arg(&empty);
    }
    // The judge has to notice a text that is wrong, and the alternatives that it leaves out.
    let spoilt = scratch.path().join("spoilt");
    std::fs::create_dir(&spoilt).unwrap();
    std::fs::write(spoilt.join("1"), "ifa;(").unwrap();
    java.arg(shared("antlr/tinyc.g4")).arg("program").arg(spoilt);

    let judged = output(&mut java);
    let sections = judged.split("folder ").skip(1).collect_vec();
    assert_eq!(sections.len(), 2 * ANTLR.len() + 1);
    let found = |section: &str, word: &str| {
        section
            .lines()
            .filter_map(|it| it.strip_prefix(word))
            .map(str::to_owned)
            .sorted()
            .collect_vec()
    };
    for ((name, _, dead), (section, untried)) in ANTLR.iter().zip(sections.iter().tuples()) {
        assert_eq!(found(section, "refused "), [""; 0], "{name}");
        assert_eq!(found(section, "missed "), [""; 0], "{name}");
        assert_eq!(found(section, "dead "), *dead, "{name}");
        assert_eq!(found(untried, "dead "), *dead, "{name}");
    }
    assert_eq!(found(sections[2 * ANTLR.len()], "refused ").len(), 1);
    assert!(found(sections[2 * ANTLR.len()], "missed ").len() > 10);
}

/// The texts of `expr` with so many characters.
fn expressions(operators: &str, length: usize) -> Vec<String> {
    if length == 1 {
        return vec!["a".into(), "b".into()];
    }
    let splits = (1..length - 1).flat_map(|left| {
        let (left, right) =
            (expressions(operators, left), expressions(operators, length - 1 - left));
        itertools::iproduct!(operators.chars(), left, right).map(|(it, a, b)| format!("{it}{a}{b}"))
    });
    splits.collect()
}

#[test]
fn the_thesis_grammars_are_covered_pairwise() {
    let pairs = |texts: &[String]| -> BTreeSet<_> {
        texts.iter().flat_map(|it| it.char_indices().tuple_combinations::<(_, _)>()).collect()
    };
    let grammars = [
        ("g1", "=", "+*", [(64, 11), (7168, 28)]),
        ("g2", "=!", "+*", [(128, 10), (14_336, 29)]),
        ("g3", "=", "+*-", [(144, 18), (36_288, 56)]),
        ("g4", "=!", "+*-", [(288, 18), (72_576, 57)]),
    ];
    for (name, statements, operators, figures) in grammars {
        let (status, report) =
            json("grammar", &shared(&format!("thesis/{name}.g4")), &["--length", "10"]);
        assert_eq!((status, &report["covered"]), (0, &report["tuples"]));
        for (length, (count, most)) in [6, 10].into_iter().zip(figures) {
            let all = statements.chars().cartesian_product(expressions(operators, length - 1));
            let all = all.map(|(first, rest)| format!("{first}{rest}")).collect_vec();
            assert_eq!(all.len(), count);
            assert!(
                list(&report, "derivations")
                    .contains(&serde_json::json!({ "length": length, "count": count }))
            );
            let texts = list(&report, "sentences").iter().map(|it| text(it, "text").to_owned());
            let chosen = texts.filter(|it| it.len() == length).collect_vec();
            assert!(chosen.len() <= most, "{name}: {} of length {length}", chosen.len());
            assert!(chosen.iter().all(|it| all.contains(it)) && pairs(&chosen) == pairs(&all));
        }
    }
}

#[test]
fn the_abnf_grammars_are_covered() {
    for (name, start) in [("toml", "toml"), ("dhall", "complete-dhall-file")] {
        let (status, report) = json("grammar", &shared(&format!("abnf/{name}.abnf")), &[]);
        assert_eq!(
            (status, text(&report, "start"), &report["covered"]),
            (0, start, &report["tuples"])
        );
        assert!(list(&report, "sentences").len() > 50);
    }
}

#[test]
fn bisons_own_examples_take_their_sentences() {
    let examples = Path::new("/usr/share/doc/bison/examples/c");
    let grammars = [
        ("mfcalc/mfcalc.y", "NUM /[0-9]+(\\.[0-9]+)?/\nFUN sin sqrt\nVAR /[a-z][a-z0-9]*/"),
        ("calc/calc.y", "NUM /[0-9]+/"),
    ];
    for (path, tokens) in grammars {
        let own = tempfile::tempdir().unwrap();
        let (grammar, within) = (examples.join(path), |name: &str| own.path().join(name));
        let code = own.path().join(grammar.with_extension("c").file_name().unwrap());
        std::fs::write(within("tokens"), tokens).unwrap();
        output(Command::new("bison").arg("--header").arg(&grammar).arg("-o").arg(&code));
        let mut compiler = Command::new("cc");
        output(
            compiler
                .arg(&code)
                .arg("-iquote")
                .arg(grammar.with_file_name(""))
                .arg("-lm")
                .arg("-o")
                .arg(within("calc")),
        );
        // They recover from errors, so only their messages tell.
        let run = format!("sh -c '! {} 2>&1 | grep error'", within("calc").display());
        let tokens = within("tokens");
        let more = ["--tokens", tokens.to_str().unwrap(), "--run", &run, "--expect-accept"];
        let (status, report) = json("grammar", &grammar, &more);
        assert_eq!(status, 0, "{}", report["failures"]);
        assert!(report["accepted"].as_u64().unwrap() > 5);
    }
}

/// A grammar full of conflicts, as Bison's input. Its parser prints each rule that it reduces.
fn conflicted(rng: &mut fastrand::Rng) -> String {
    let tokens = ["'+'", "'*'", "'x'"];
    let kinds = ["left", "right", "nonassoc", "precedence", "token"];
    let levels = tokens.map(|it| format!("%{} {it}\n", kinds[rng.usize(..kinds.len())])).concat();
    let rule = |name: &str| {
        // A token in each alternative keeps rules from deriving themselves.
        let alternative = |(shape, number): (&str, usize)| {
            let words = shape.chars().map(|it| match it {
                't' => tokens[rng.usize(..3)],
                'r' => ["a", "a", "b", "c"][rng.usize(..4)],
                _ => ["", "", "b", "c", "{}", "'x'"][rng.usize(..6)],
            });
            let words = words.collect_vec().join(" ");
            let level = if rng.u8(..4) == 0 { "%prec '*'" } else { "" };
            format!("{words} {level} {{ puts(\"{name}.{number}\"); }}")
        };
        let shapes = ["t", "rtr", "?t?", ""].into_iter().take(if name == "c" { 4 } else { 3 });
        format!("{name}: {};\n", shapes.zip(1..).map(alternative).join(" | "))
    };
    format!(
        "%{{\n#include <stdio.h>\n\
        int yylex(void) {{ char it; return scanf(\" %c\", &it) == 1 ? it : 0; }}\n\
        void yyerror(const char *message) {{}}\n%}}\n{levels}%%\n{}%%\n\
        int main(void) {{ return yyparse(); }}\n",
        ["a", "b", "c"].map(rule).concat()
    )
}

#[test]
fn conflicts_are_settled_as_bison_settles_them() {
    let scratch = tempfile::tempdir().unwrap();
    let [grammar, code, program] = ["g.y", "g.c", "g"].map(|it| scratch.path().join(it));
    let (mut refusals, mut impossible) = (0, 0);
    for seed in 0..20 {
        std::fs::write(&grammar, conflicted(&mut fastrand::Rng::with_seed(seed))).unwrap();
        output(Command::new("bison").arg(&grammar).arg("-o").arg(&code));
        output(Command::new("cc").arg(&code).arg("-o").arg(&program));
        let (_, report) = json("grammar", &grammar, &["--paths-only"]);
        let (mut refused, mut reduced, mut derived) = (0, BTreeSet::new(), BTreeSet::new());
        for sentence in list(&report, "sentences") {
            let parser = process::Command::new(program.to_str().unwrap());
            let run =
                parser.input(text(sentence, "text")).execute(Duration::from_secs(60)).unwrap();
            refused += usize::from(!run.succeeded());
            reduced.extend(run.output.lines().filter(|_| run.succeeded()).map(str::to_owned));
            derived
                .extend(list(sentence, "rules").iter().map(|it| it.as_str().unwrap().to_owned()));
        }
        // Backstop says how many Bison refuses, and names the alternatives that it never reduces.
        let errors = backstop(["grammar", grammar.to_str().unwrap(), "--paths-only"]).errors;
        assert_eq!(errors.contains(&format!("refuses {refused} of")), refused > 0, "{seed}");
        assert_eq!(errors.contains("[conflict]"), refused > 0, "{seed}");
        for rule in derived.union(&reduced) {
            let is_named = errors.contains(&format!("no sentence reaches `{rule}`"));
            assert_ne!(is_named, reduced.contains(rule), "{seed}: {rule}");
        }
        (refusals, impossible) =
            (refusals + refused, impossible + report["impossible"].as_u64().unwrap());
    }
    assert!(refusals > 0 && impossible > 0);
}

#[test]
fn backstop_test_has_the_local_criterion_too() {
    let toy = project("../shared/specs/toy.burs");
    let (status, report) = json("test", &toy, &["--local"]);
    let tests = &report["tests"];
    assert_eq!(
        (status, &tests["covered"], &tests["length"]),
        (0, &tests["tuples"], &serde_json::Value::Null)
    );
    let single = json("test", &toy, &["--local", "--strength", "1"]).1;
    assert!(single["tests"]["tuples"].as_u64() < tests["tuples"].as_u64());
}
