//! Every format that is read: as people save it, with bytes that are no text, and nested too deep.

mod common;

use common::*;
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// Each line has a sample, and a command that reads it as `{}`. Any other file that the command
/// names lies beside the sample, or among the cases in `formats`.
const FORMATS: &str = "
    crates/backstop/starters/aarch64.burs            prove {}
    crates/backstop/tests/cases/flagged.isa          prove bare.burs --machine {}
    crates/backstop/tests/cases/lburg/numbered.md    prove {} --machine riscv32
    crates/backstop/tests/cases/notes/notes.burs     prove rules.md --with {}
    crates/certificate/tests/version1/program.ir     compile rules.burs {}
    crates/certificate/tests/version1/program.cert   verify rules.burs program.ir program.s --certificate {}
    crates/certificate/tests/version1/program.s      verify rules.burs program.ir {} --certificate program.cert
    crates/backstop/tests/cases/kept/version1.tests  test rules.burs --length 3 --keep {}
    model.pict                                       cover {}
    model.acts                                       cover {}
    casa.model                                       cover {} --from casa --constraints casa.constraints
    casa.constraints                                 cover casa.model --constraints {}
    model.dimacs                                     cover {}
    rows.csv                                         cover model.pict --seed-rows {}
    forms.tt                                         suite expand {} -c sizes.cnf -o out
    sizes.cnf                                        suite expand forms.tt -c {} -o out
    examples/grammars/version.abnf                   grammar {}
    examples/grammars/Settings.g4                    grammar {}
    examples/grammars/Settings.weights               grammar Settings.g4 --weights {}
    examples/grammars/calc.y                         grammar {} --tokens calc.tokens
    examples/grammars/calc.tokens                    grammar calc.y --tokens {}
    model.rem                                        model check {} --label done
    model.pds                                        model check {} --label done
    model.bp                                         model check {} --label done
";

struct Format {
    sample: &'static str,
    command: &'static str,
}

fn formats() -> Vec<Format> {
    let lines = FORMATS.lines().filter_map(|line| line.trim().split_once(' '));
    lines.map(|(sample, command)| Format { sample, command: command.trim() }).collect()
}

fn find(path: &Path) -> Option<PathBuf> {
    let places = [project(".").join(path), case("formats").join(path.file_name()?)];
    places.into_iter().find(|it| it.is_file())
}

fn read(path: &str) -> String {
    std::fs::read_to_string(find(path.as_ref()).unwrap()).unwrap()
}

impl Format {
    /// Runs the command on `bytes`, saved as `STEM.EXTENSION` in a folder of the same name. The
    /// output has the files that were made, and no trace of that name.
    fn run(&self, stem: &str, bytes: &[u8]) -> Run {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join(stem);
        std::fs::create_dir(&folder).unwrap();
        for word in self.command.split(' ') {
            if let Some(other) = find(&Path::new(self.sample).with_file_name(word)) {
                std::fs::copy(other, folder.join(word)).unwrap();
            }
        }
        let name = format!("{stem}.{}", self.sample.rsplit('.').next().unwrap());
        std::fs::write(folder.join(&name), bytes).unwrap();
        let words = self.command.split(' ').map(|word| word.replace("{}", &name));
        let mut run = backstop_within_4_gb(&folder, words);
        let made = files_below(&folder.join("out")).into_iter();
        run.output.extend(made.map(|path| std::fs::read_to_string(path).unwrap()).sorted());
        run.output = run.output.replace(&process::quote(&name), &name).replace(stem, "clean");
        run
    }
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    formats().par_iter().for_each(|format| {
        let clean = read(format.sample);
        let marked = format!("\u{feff}{clean}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect_vec();
        let variants = [
            ("a UTF-8 mark", marked.clone().into()),
            ("UTF-16LE", utf16(u16::to_le_bytes)),
            ("UTF-16BE", utf16(u16::to_be_bytes)),
            ("CRLF", clean.replace('\n', "\r\n").into()),
            ("CR", clean.replace('\n', "\r").into()),
            ("tabs", clean.replace("  ", "\t").replace(", ", ",\t").into()),
            ("spaces at the ends", clean.replace('\n', " \n").into()),
            ("no final newline", clean.trim_end().into()),
            ("final blank lines", format!("{clean}\n \n").into()),
        ];
        // Some outputs quote the input, with its spaces.
        let result = |run: Run| (run.status, run.output.split_whitespace().join(" "));
        let wanted = format.run("clean", clean.as_bytes());
        assert!(wanted.status != 2 && !wanted.output.is_empty(), "{}", wanted.errors);
        let wanted = result(wanted);
        for (variant, bytes) in variants {
            let run = format.run("größe 日本", &bytes);
            let errors = run.errors.clone();
            if variant == "CR" && format.sample.ends_with(".s") {
                assert!(run.status == 2 && errors.contains("carriage return alone"), "{errors}");
                continue;
            }
            assert_eq!(result(run), wanted, "{} with {variant}: {errors}", format.sample);
        }
    });
}

#[test]
fn bytes_that_are_no_text_get_a_message_with_their_line() {
    // A template's bytes are its tests' own, in whatever encoding.
    formats().par_iter().filter(|format| !format.sample.ends_with(".tt")).for_each(|format| {
        let clean = read(format.sample);
        let ends = clean.match_indices('\n').map(|(at, _)| at).enumerate().collect_vec();
        for &(line, end) in ends.iter().step_by(ends.len().div_ceil(4)) {
            let (before, after) = clean.as_bytes().split_at(end);
            let run = format.run("clean", &[before, b"\xe9", after].concat());
            let told = run.errors + &run.output;
            let place = format!(".{}:{}:", format.sample.rsplit('.').next().unwrap(), line + 1);
            assert!(
                told.contains("not UTF-8") && told.contains(&place),
                "{}, line {}: {told}",
                format.sample,
                line + 1
            );
        }
    });
}

#[test]
fn bytes_in_a_comment_get_one_warning_beside_other_errors() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&str, &[u8]); 2] = [
        ("a.txt", b"# \xe9\nA: 1, 2\n[A] = 1 AND [A] = 2;"),
        ("a.burs", b"# \xe9\nmachine riscv64\nnonterminal reg: register for i32\n"),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let program = project("examples/programs/gcd.ir");
    for line in [vec!["cover", "a.txt"], vec!["compile", "a.burs", program.to_str().unwrap()]] {
        let Run { status, errors, .. } = backstop_in(folder.path(), line);
        assert_eq!((status, errors.matches("not UTF-8").count()), (1, 1), "{errors}");
    }
}

#[test]
fn two_hundred_thousand_brackets_give_a_result_or_a_refusal() {
    const DEPTH: usize = 200_000;
    formats().par_iter().for_each(|format| {
        let clean = read(format.sample);
        // Each kind of place where a bracket opens, with the word before it; and the start.
        let openings = clean.match_indices(['(', '[', '{', '<']).map(|(at, _)| {
            let word = clean[..at].trim_end_matches(char::is_alphanumeric).len();
            (word, &clean[word..=at])
        });
        let openings = openings.unique_by(|&(at, opening)| (clean[..at].chars().last(), opening));
        let openings = openings.collect_vec();
        let some = openings.iter().copied().step_by(openings.len().div_ceil(8).max(1));
        for (at, opening) in some.chain([(0, "(")]) {
            let closing =
                [")", "]", "}", ">"]["([{<".find(opening.chars().last().unwrap()).unwrap()];
            let (before, after) = clean.split_at(at);
            let closed = after.replacen(closing, &closing.repeat(DEPTH + 1), 1);
            let run =
                format.run("clean", [before, &opening.repeat(DEPTH), &closed].concat().as_bytes());
            assert!(run.status != 2 || run.errors.contains("error"), "{}", format.sample);
            assert!(run.errors.len() < 1 << 20, "{}: a flood at {at}", format.sample);
        }
    });
}
