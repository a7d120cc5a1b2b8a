//! Running code on terms gives what running it on numbers does.

mod common;

use backstop_machine::{Atom, Execution, Exit, Fault, MEMORY, Machine, Processor, Trace};
use bits::{Answer, Limits, Terms};
use fastrand::Rng;

fn atom(word: &str) -> Option<Atom> {
    [("cell", 0x2_0000), ("target", 0x1_0000)]
        .into_iter()
        .find(|(name, _)| *name == word)
        .map(|(_, address)| Atom::Address(address))
}

#[test]
fn terms_agree_with_the_emulator_on_random_code() {
    let (mut rng, mut ran) = (Rng::with_seed(1), 0);
    for machine in ["riscv32", "riscv64"].map(common::load) {
        let forms: Vec<_> = machine.instruction_forms().collect();
        for _ in 0..3000 {
            let mut lines: Vec<_> = (0..3)
                .map(|_| common::instruction(forms[rng.usize(..forms.len())], &mut rng))
                .collect();
            lines.insert(rng.usize(..2), "bltu a0, a1, 1f".into());
            lines.insert(rng.usize(2..5), "1:".into());
            let Ok(code) = machine.assemble(lines.iter().map(String::as_str), &atom) else {
                continue;
            };
            let terms = &mut Terms::default();
            let mut state =
                Processor::new(&machine, |_| (common::content(&mut rng) << rng.u32(..4)).into());
            let unknowns: Vec<_> = machine
                .registers
                .iter()
                .map(|register| terms.variable(&register.name, register.width))
                .collect();
            let mut execution = Execution::new(&machine, unknowns.clone());
            let reaches_end = execution.run(&machine, terms, &code, &[]);

            // The model fixes the registers; memory and the program counter are then what it says.
            let fixed = |(&unknown, &content): (&bits::Term, &u128)| {
                let content = terms.constant(terms.width(unknown), content);
                terms.equal(unknown, content)
            };
            let facts: Vec<_> = unknowns.iter().zip(&state.registers).map(fixed).collect();
            let Answer::Sat(model) = bits::solve(terms, &facts, Limits::default()) else {
                unreachable!()
            };
            let value = |term| model.value(terms, term).as_u128();
            for access in &execution.accesses {
                let bytes = (0..access.bytes)
                    .map(|offset| machine.layout.after(value(access.address) as u64, offset));
                state.memory.bytes.extend(
                    bytes.map(|address| (address, model.entry(MEMORY, address.into()).as_u8())),
                );
            }
            let outcome = state.run(&machine, &code, &mut |_, _| 0, &mut Trace::default());
            let (assembles, traps) = (
                execution.assembles.iter().all(|&term| value(term) == 1),
                execution.traps.iter().any(|&term| value(term) == 1),
            );
            let jumped = execution
                .jumps
                .iter()
                .find(|(taken, _)| value(*taken) == 1)
                .map(|(_, target)| value(*target) as u64);
            match outcome {
                Err(Fault::OutOfRange(_)) => assert!(!assembles, "{lines:?}"),
                Err(Fault::Trap(_)) => assert!(assembles && traps, "{lines:?}"),
                Ok(exit) => {
                    let target = if let Exit::Jump(_, target) = exit { Some(target) } else { None };
                    assert_eq!(
                        (assembles, traps, value(reaches_end) == 1, jumped),
                        (true, false, target.is_none(), target),
                        "{lines:?}"
                    );
                    assert_eq!(
                        execution.registers.iter().map(|&term| value(term)).collect::<Vec<_>>(),
                        state.registers,
                        "{lines:?}"
                    );
                    for (&address, &byte) in &state.memory.bytes {
                        let address = terms.constant(machine.layout.pointer_width, address);
                        let read = execution.memory.read(terms, address, 1);
                        assert_eq!(model.value(terms, read).as_u8(), byte, "{lines:?}");
                    }
                    ran += 1;
                }
            }
        }
    }
    assert!(ran > 1000);
}

#[test]
fn a_faulty_description_gets_all_its_errors() {
    let text = r#"
        pointers 32
        registers r: 32 { a, b }
        class register = r
        instruction "one {d: r}" { d = d[7:0] }
        instruction "two {d: q}" { d = d }
        instruction "three {d: r}" when d == 0 { d = d }
        instruction "four {n: number}" { n = 1 }
        instruction "five {d: r}" { d = }
        instruction "six {d: r}" { store(d, d[3:0]) }
    "#;
    let mut sources = source::Sources::default();
    let file = sources.add("faulty.isa", text);
    let errors = Machine::read(&mut sources, file, "faulty").unwrap_err();
    assert_eq!(
        errors.iter().map(|error| sources.line(error.span())).collect::<Vec<_>>(),
        [5, 6, 7, 8, 9, 10]
    );
}
