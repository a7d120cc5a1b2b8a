//! Every reader, and what must hold of whatever it accepts.

use crate::{Reader, Verdict, project};
use certificate::{Certificate, Checker};
use formats::suite::Purpose;
use formats::{Model, Rejection, acts, casa, dimacs, pict};
use language::{Language, Weights};
use machine::{Atom, LoadError, Machine};
use source::{Diagnostic, FileId, Sources};
use spec::Spec;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The paths of files among the binary's test cases, as one seed.
macro_rules! case {
    ($first:literal $(, $more:literal)*) => {
        concat!("crates/backstop/tests/cases/", $first $(, " crates/backstop/tests/cases/", $more)*)
    };
}

/// Every reader of text that is written in this project.
pub const READERS: &[Reader] = &[
    Reader {
        name: "burs",
        files: &["a.burs", "common.burs"],
        seeds: &[
            "specs/itanium.burs",
            "examples/known-bugs/cranelift-cve-2023-26489.burs",
            case!("verdicts/language.burs", "verdicts/common.burs"),
            case!("verdicts/link_register.burs"),
            case!("lint/warnings.burs"),
        ],
        read: |sources, paths| {
            let file = open(sources, &paths[0]);
            Spec::read_burs(sources, file, None).map(drop)
        },
    },
    Reader {
        name: "lburg",
        files: &["a.md", "notes.burs"],
        seeds: &[case!("notes/rules.md", "notes/notes.burs"), case!("lburg/numbered.md")],
        read: lburg,
    },
    Reader {
        name: "isa",
        files: &["a.isa"],
        seeds: &[case!("flagged.isa"), "crates/machine/machines/itanium.isa"],
        read: |sources, paths| load(sources, &paths[0]).map(drop),
    },
    Reader {
        name: "assembly",
        files: &["a.s"],
        seeds: &[
            "crates/fuzz/samples/x86_64.s",
            "crates/fuzz/samples/aarch64.s",
            "crates/fuzz/samples/riscv64.s",
            "crates/fuzz/samples/itanium.s",
        ],
        read: assembly,
    },
    Reader {
        name: "ir",
        files: &["a.ir"],
        seeds: &["examples/programs/arguments.ir", "examples/programs/crc32.ir"],
        read: program,
    },
    Reader {
        name: "certificate",
        files: &["a.cert", "a.s"],
        seeds: &[
            "crates/certificate/tests/version1/program.cert crates/certificate/tests/version1/program.s",
        ],
        read: compilation,
    },
    Reader {
        name: "kept",
        files: &["a.tests"],
        seeds: &[case!("kept/version1.tests")],
        read: kept,
    },
    Reader {
        name: "pict",
        files: &["a.txt"],
        seeds: &[case!("formats/model.pict")],
        read: |sources, paths| model(sources, &paths[0], read_pict),
    },
    Reader {
        name: "acts",
        files: &["a.acts"],
        seeds: &[case!("formats/model.acts")],
        read: |sources, paths| model(sources, &paths[0], acts::read),
    },
    Reader {
        name: "casa",
        files: &["a.model", "a.constraints"],
        seeds: &[case!("formats/casa.model", "formats/casa.constraints")],
        read: |sources, paths| {
            let clauses = Some(open(sources, &paths[1]));
            model(sources, &paths[0], |sources, file| casa::read(sources, file, clauses))
        },
    },
    Reader {
        name: "dimacs",
        files: &["a.cnf"],
        seeds: &[case!("formats/model.dimacs")],
        read: |sources, paths| model(sources, &paths[0], dimacs::read),
    },
    Reader { name: "rows", files: &["a.csv"], seeds: &[case!("formats/rows.csv")], read: rows },
    Reader {
        name: "template",
        files: &["a.tt"],
        seeds: &[case!("formats/forms.tt")],
        read: |sources, paths| {
            let config = suite::Config::read(sources, &project("examples/c99/lp64.cnf"));
            of_suite(suite::expand(sources, paths, &config.expect("it is shipped"), 0))
        },
    },
    Reader {
        name: "config",
        files: &["a.cnf"],
        seeds: &[case!("formats/sizes.cnf")],
        read: |sources, paths| of_suite(suite::Config::read(sources, &paths[0])),
    },
    Reader {
        name: "c",
        files: &["a.c", "FILESET", "b.c", "b.h"],
        seeds: &[
            "crates/fuzz/samples/a.c crates/fuzz/samples/FILESET crates/fuzz/samples/b.c crates/fuzz/samples/b.h",
        ],
        read: c_tests,
    },
    Reader {
        name: "expected",
        files: &["a.txt"],
        seeds: &["crates/fuzz/samples/expected.txt"],
        read: expected_failures,
    },
    Reader {
        name: "antlr",
        files: &["Settings.g4", "a.weights"],
        seeds: &["examples/grammars/Settings.g4 examples/grammars/Settings.weights"],
        read: |sources, paths| {
            let language = grammar(sources, &paths[0])?;
            of_language(Weights::read(sources, &paths[1], &language)).map(drop)
        },
    },
    Reader {
        name: "abnf",
        files: &["a.abnf"],
        seeds: &["examples/grammars/version.abnf"],
        read: |sources, paths| grammar(sources, &paths[0]).map(drop),
    },
    Reader {
        name: "bison",
        files: &["a.y", "a.tokens"],
        seeds: &["examples/grammars/calc.y examples/grammars/calc.tokens"],
        read: |sources, paths| grammar(sources, &paths[0]).map(drop),
    },
    Reader {
        name: "remopla",
        files: &["a.rem"],
        seeds: &[case!("formats/model.rem")],
        read: pushdown,
    },
    Reader { name: "pds", files: &["a.pds"], seeds: &[case!("formats/model.pds")], read: pushdown },
    Reader { name: "bp", files: &["a.bp"], seeds: &[case!("formats/model.bp")], read: pushdown },
];

fn open(sources: &mut Sources, path: &Path) -> FileId {
    sources.read(path).expect("it is there, and small")
}

fn load(sources: &mut Sources, name: &Path) -> Result<Machine, Vec<Diagnostic>> {
    Machine::load(sources, name).map_err(|error| match error {
        LoadError::Invalid(errors) => errors,
        _ => Vec::new(),
    })
}

fn lburg(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    let [rules, notes] = [0, 1].map(|index| open(sources, &paths[index]));
    let notes = Some(notes).filter(|&notes| sources.whole(notes).end > 0);
    let machine = notes.is_none().then(|| load(sources, "riscv32".as_ref())).transpose()?;
    Spec::read_lburg(sources, rules, machine, notes).map(drop)
}

fn assembly(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    static MACHINES: LazyLock<Vec<Machine>> = LazyLock::new(|| {
        let load =
            |name: &str| load(&mut Sources::default(), name.as_ref()).expect("it is shipped");
        machine::built_in().map(load).collect()
    });
    let file = open(sources, &paths[0]);
    let text = sources.text(sources.whole(file));
    let atom = |name: &str| (name == "sym").then_some(Atom::Address(0x1000));
    let takes = |machine: &&Machine| machine.assemble(text.lines(), &atom).is_ok();
    if MACHINES.iter().filter(takes).count() > 0 { Ok(()) } else { Err(Vec::new()) }
}

fn program(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    let layout = ir::Layout { pointer_width: 64, big_endian: false };
    let file = open(sources, &paths[0]);
    let program = ir::Listing::read(sources, file, layout)?.program;
    let printed = sources.add("printed", &program.to_string());
    let again = ir::Listing::read(sources, printed, layout).expect("what is printed reads back");
    assert!(again.program == program);
    Ok(())
}

/// A specification that is read once, and the sources that it points into.
fn sample(path: &str) -> (Sources, Spec) {
    let mut sources = Sources::default();
    let file = open(&mut sources, &project(path));
    let spec = Spec::read_burs(&mut sources, file, None).expect("it is a sample");
    (sources, spec)
}

fn kept(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    static GIVEN: LazyLock<(Sources, Spec)> = LazyLock::new(|| sample(case!("kept/rules.burs")));
    *sources = GIVEN.0.clone();
    let file = open(sources, &paths[0]);
    trial::Stored::read(sources, file, &GIVEN.1).map(drop)
}

fn compilation(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    static GIVEN: LazyLock<(Sources, Spec, ir::Program)> = LazyLock::new(|| {
        let (mut sources, spec) = sample("crates/certificate/tests/version1/rules.burs");
        let file = open(&mut sources, &project("crates/certificate/tests/version1/program.ir"));
        let listing = ir::Listing::read(&sources, file, spec.layout()).expect("it is a sample");
        (sources, spec, listing.program)
    });
    let (given, spec, program) = &*GIVEN;
    *sources = given.clone();
    let [evidence, assembly] = [0, 1].map(|index| open(sources, &paths[index]));
    let evidence =
        Certificate::read(sources, evidence, spec, program).map_err(|error| vec![error])?;
    let checker = Checker::new(spec).expect("it has an `abi`");
    checker.check(program, sources.text(sources.whole(assembly)), &evidence).map_err(|_| Vec::new())
}

fn read_pict(sources: &Sources, file: FileId) -> Result<Model, Rejection> {
    pict::read(sources, file, &pict::Dialect::default())
}

fn model(
    sources: &mut Sources,
    path: &Path,
    read: impl Fn(&Sources, FileId) -> Result<Model, Rejection>,
) -> Verdict {
    let file = open(sources, path);
    let model = read(sources, file).map_err(|rejection| rejection.errors)?;
    model.problem(1).map(drop).map_err(|error| vec![error])
}

fn rows(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    let model = open(sources, &project(case!("formats/model.pict")));
    let model = read_pict(sources, model).expect("it is a sample");
    let file = open(sources, &paths[0]);
    [Purpose::Seeds, Purpose::Verification].into_iter().try_for_each(|purpose| {
        formats::suite::read(sources, file, &model, purpose).map(drop).map_err(|error| vec![error])
    })
}

fn of_suite<T>(result: Result<T, suite::Error>) -> Verdict {
    result.map(drop).map_err(|error| match error {
        suite::Error::Input(errors) => errors,
        _ => Vec::new(),
    })
}

/// Lists the tests, and merges those that are fit for a batch.
fn c_tests(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    let folder = paths[0].parent().expect("a file has a folder");
    let toolchain = suite::Toolchain::new(process::Command::new("cc"));
    of_suite(suite::find_tests(sources, folder).map(|tests| {
        suite::batch_sources(&toolchain, &Vec::from_iter(&tests), suite::DEFAULT_BATCH)
    }))
}

/// No list is refused, so its warnings stand for errors.
fn expected_failures(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    let tests = ["a.c", "calls/a.c calls/b.c"].map(|name| suite::Test::new("", name, None));
    let file = open(sources, &paths[0]);
    let (_, warnings) = suite::ExpectedFailures::read(sources, file, &tests);
    if warnings.is_empty() { Ok(()) } else { Err(warnings) }
}

fn of_language<T>(result: Result<T, language::Error>) -> Result<T, Vec<Diagnostic>> {
    result.map_err(|error| match error {
        language::Error::Input(errors) => errors,
        _ => Vec::new(),
    })
}

fn grammar(sources: &mut Sources, path: &Path) -> Result<Language, Vec<Diagnostic>> {
    let format = language::Format::of(path).expect("its name tells");
    let files = language::Files { path: path.into(), format, tokens: None, libraries: Vec::new() };
    of_language(language::read(sources, &files).and_then(|syntax| Language::new(syntax, None)))
}

fn pushdown(sources: &mut Sources, paths: &[PathBuf]) -> Verdict {
    let file = open(sources, &paths[0]);
    remopla::read(sources, file, remopla::Format::of(&paths[0]), &[]).map(drop)
}
