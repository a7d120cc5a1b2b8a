//! The checker against compilations that are wrong.
//!
//! Faults are planted in the selector's input, in the allocator's output, and in the text. An
//! emulator runs each result beside the interpreter, and the checker must refuse all that differ.
//! `CORRUPTIONS=1000 cargo test -p backstop-codegen --lib -- --nocapture` finds that many for each
//! back end, and prints the counts.

mod judge;
mod plant;

use crate::{Compilation, Error, Generator, lower};
use certificate::Certificate;
use fastrand::Rng;
use ir::Program;
use ir::random::Size;
use judge::{Judge, Verdict};
use plant::Kind;
use std::collections::BTreeMap;

/// How many of each kind are tried on one program.
const TRIES: usize = 3;
/// Larger objects would only slow the emulator down.
const MAX_OBJECT_BYTES: u32 = 5000;

#[derive(Debug, Default)]
struct Tally {
    planted: usize,
    wrong: usize,
    /// Those that the emulator finds nothing wrong with, and the checker accepts.
    accepted: usize,
}

impl Generator<'_> {
    /// Compiles `program`, with a fault of this kind in one procedure if that has a place for it.
    fn planted(&self, program: &Program, kind: Kind, random: &mut Rng) -> Option<Compilation> {
        let defined = program.procedures.iter().filter(|each| !each.is_external()).count();
        let (victim, seed) = (random.usize(..defined), random.u64(..));
        let code = |index: usize, names: &crate::Names| {
            let at_fault = Error::at(index, None);
            let mut random = (index == victim).then(|| Rng::with_seed(seed));
            let mut frame = lower::frame(&self.convention, &program.procedures[index]).unwrap();
            random.as_mut().and_then(|random| plant::in_frame(&mut frame, kind, random));
            let tools = (&self.selector, &self.convention);
            let mut allocated =
                lower::lower(tools, (program, index), &frame, true)?.allocate().unwrap();
            random.as_mut().and_then(|random| plant::in_allocation(&mut allocated, kind, random));
            allocated.write(names).map_err(at_fault)
        };
        self.file(program, code).ok().map(Compilation::of)
    }

    /// Whether the checker accepts a certificate as it is, or as its text reads.
    fn accepts(
        &self,
        program: &Program,
        assembly: &str,
        (certificate, text): (&Certificate, &str),
    ) -> bool {
        let passes =
            |certificate: &Certificate| self.checker.check(program, assembly, certificate).is_ok();
        passes(certificate)
            || read(self.convention.spec, program, text).is_some_and(|read| passes(&read))
    }
}

fn read(spec: &spec::Spec, program: &Program, text: &str) -> Option<Certificate> {
    let mut sources = source::Sources::default();
    let file = sources.add("certificate", text);
    Certificate::read(&sources, file, spec, program).ok()
}

fn back_end(machine: &str) -> spec::Spec {
    let mut sources = source::Sources::default();
    let path = format!("{}/../../specs/{machine}.burs", env!("CARGO_MANIFEST_DIR"));
    let file = sources.read(path.as_ref()).unwrap();
    spec::Spec::read_burs(&mut sources, file, None).unwrap()
}

fn wrong_compilations_are_refused(machine: &str) {
    let wanted = std::env::var("CORRUPTIONS").map_or(400, |count| count.parse().unwrap());
    let spec = &back_end(machine);
    let generator = Generator::new(spec).unwrap();
    let mut tallies = BTreeMap::<Kind, Tally>::new();
    for seed in 0.. {
        if tallies.values().map(|tally| tally.wrong).sum::<usize>() >= wanted {
            break;
        }
        let random = &mut Rng::with_seed(seed);
        let size = Size { procedures: random.usize(1..=2), statements: random.usize(6..20) };
        let program = &ir::random::program(seed, spec.layout(), size);
        if program.objects.iter().any(|object| object.size > MAX_OBJECT_BYTES) {
            continue;
        }
        let right = generator.certify(program).unwrap();
        let right_text = right.certificate.to_text(spec, program);
        let mut judge = Judge::new(spec, program, random);
        assert_eq!(judge.run(&right.assembly), Verdict::Right, "seed {seed}");
        for kind in Kind::ALL.into_iter().flat_map(|kind| [kind; TRIES]) {
            let mut altered = (0..20).filter_map(|_| plant::in_program(program, kind, random));
            let altered = altered.find(|it| it != program && it.check(spec.layout()).is_ok());
            let compiled = altered.as_ref().unwrap_or(program);
            let wrong = match plant::in_text(&right.assembly, &spec.machine, kind, random) {
                Some(assembly) => {
                    Some(Compilation { assembly, certificate: right.certificate.clone() })
                }
                None => generator.planted(compiled, kind, random),
            };
            let Some(wrong) = wrong.filter(|wrong| wrong.assembly != right.assembly) else {
                continue;
            };
            let evidence = (&wrong.certificate, &*wrong.certificate.to_text(spec, compiled));
            let is_accepted = generator.accepts(program, &wrong.assembly, evidence);
            let (verdict, tally) = (judge.run(&wrong.assembly), tallies.entry(kind).or_default());
            tally.planted += 1;
            tally.wrong += usize::from(verdict == Verdict::Wrong);
            tally.accepted += usize::from(is_accepted);
            let what = format!("{kind:?} at seed {seed}");
            assert!(verdict == Verdict::Right || !is_accepted, "{what}:\n{}", wrong.assembly);
            if verdict == Verdict::Wrong && wrong.certificate != right.certificate {
                // Neither half passes with the other half of the right compilation.
                assert!(
                    !generator.accepts(program, &wrong.assembly, (&right.certificate, &right_text)),
                    "{what}"
                );
                assert!(
                    altered.is_some() || !generator.accepts(program, &right.assembly, evidence),
                    "{what}"
                );
            }
        }
    }
    for kind in Kind::ALL {
        println!("{machine} {kind:?} {:?}", tallies[&kind]);
        assert!(tallies[&kind].wrong > 0, "no {kind:?} changed a result");
    }
    // The checker judges what code does, not whether it is the generator's own.
    assert!(tallies.values().any(|tally| tally.accepted > 0));
}

fn random_programs_are_certified(machine: &str) {
    let spec = &back_end(machine);
    let generator = Generator::new(spec).unwrap();
    let long = (0..2).map(|seed| (seed, Size { procedures: 1, statements: 1000 }));
    for (seed, size) in (0..100).map(|seed| (seed, Size::small(seed))).chain(long) {
        let program = &ir::random::program(seed, spec.layout(), size);
        let Compilation { assembly, certificate } = generator.certify(program).unwrap();
        assert!(assembly == generator.compile_unchecked(program).unwrap(), "seed {seed}");
        assert!(
            read(spec, program, &certificate.to_text(spec, program)) == Some(certificate),
            "seed {seed}"
        );
    }
}

macro_rules! machines {
    ($($machine:ident)*) => {$(
        mod $machine {
            #[test]
            fn wrong_compilations_are_refused() {
                super::wrong_compilations_are_refused(stringify!($machine))
            }

            #[test]
            fn random_programs_are_certified() {
                super::random_programs_are_certified(stringify!($machine))
            }
        }
    )*};
}

machines!(aarch64 riscv64 x86_64);
