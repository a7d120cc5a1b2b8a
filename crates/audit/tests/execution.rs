//! Running code on terms gives what running it on numbers does.

use backstop_audit::{Options, examples};
use bits::{Answer, Limits, Terms};
use fastrand::Rng;
use machine::{Atom, Execution, Exit, Fault, MEMORY, Machine, Processor, Trace};

fn atom(word: &str) -> Option<Atom> {
    [("cell", 0x2_0000), ("target", 0x1_0000)]
        .into_iter()
        .find(|(name, _)| *name == word)
        .map(|(_, address)| Atom::Address(address))
}

#[test]
fn terms_agree_with_the_emulator_on_random_code() {
    let mut rng = Rng::with_seed(1);
    for name in machine::built_in() {
        let machine = Machine::load(&mut Default::default(), name.as_ref()).unwrap();
        let mnemonics = machine.instruction_forms().filter_map(|form| form.split(' ').next());
        let mut mnemonics = rng.choose_multiple(mnemonics.map(String::from), 100);
        mnemonics.extend(machine.stop().map(String::from));
        let examples = examples(&machine, &Options { mnemonics, ..Options::default() });
        let branches: Vec<_> = examples.iter().filter(|line| line.ends_with("target")).collect();
        let mut ran = 0;
        for _ in 0..2000 {
            let mut lines: Vec<_> =
                (0..3).map(|_| rng.choice(&examples).unwrap().clone()).collect();
            lines.insert(rng.usize(..2), rng.choice(&branches).unwrap().replace("target", "1f"));
            lines.insert(rng.usize(2..5), "1:".into());
            for line in lines.iter_mut().filter(|_| rng.u32(..4) != 0) {
                line.extend(machine.stop());
            }
            let Ok(code) = machine.assemble(lines.iter().map(String::as_str), &atom) else {
                continue;
            };
            let terms = &mut Terms::default();
            let mut state = Processor::new(&machine, |_| {
                (rng.i64(..) >> rng.u32(..64) << rng.u32(..4)) as u128
            });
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
        assert!(ran > 300, "{name}: {ran}");
    }
}
