//! The RISC-V back end that ships, and every near miss of it.

mod common;

use common::*;
use prove::Verdict;
use spec::{Piece, Rule, Spec};

#[test]
fn it_is_complete_proved_and_tested() {
    let (status, report) = json("check", &project("specs/riscv64.burs"), &[]);
    assert_eq!(list(&report, "findings"), [] as [serde_json::Value; 0]);
    assert_eq!((status, &report["complete"]), (0, &true.into()));
    assert_eq!(report["unnamed_operators"], serde_json::json!([]));
    let (rules, tests) = (list(&report, "rules"), &report["tests"]);
    assert!(rules.len() >= 100);
    assert!(
        rules
            .iter()
            .all(|rule| rule["verdict"] == "proved" && rule["tests"] != 0 && rule["failures"] == 0)
    );
    assert!(
        tests["covered"] == tests["tuples"] && tests["tuples"] != 0 && tests["impossible"] != 0
    );
}

/// Instructions that take the same operands, and are easily taken for one another.
const FAMILIES: &[&str] = &[
    "add addw sub subw",
    "addi addiw",
    "and or xor",
    "andi ori xori addi",
    "sll srl sra sllw srlw sraw",
    "slli srli srai slliw srliw sraiw",
    "slt sltu",
    "slti sltiu",
    "mul mulw mulh mulhu mulhsu",
    "div divu divw divuw rem remu remw remuw",
    "lb lbu lh lhu lw lwu ld",
    "sb sh sw sd",
    "beq bne blt bge bltu bgeu bgt ble bgtu bleu",
    "mv sext.w zext.w neg negw not",
    "seqz snez sgtz sltz",
    "lui auipc",
    "j jal",
    "call tail",
];

fn mnemonic(line: &spec::Line) -> String {
    line.outline().split(' ').next().unwrap().to_owned()
}

/// The rule with one instruction swapped for another of its family, in every way.
fn mutants(rule: &Rule) -> Vec<Rule> {
    let lines =
        rule.instances.iter().flat_map(|instance| &instance.paths).flat_map(|path| &path.lines);
    let sites: std::collections::BTreeSet<_> =
        lines.map(|line| (line.span, mnemonic(line))).collect();
    let mut mutants = Vec::new();
    for (span, old) in sites {
        let families =
            FAMILIES.iter().filter(|family| family.split(' ').any(|member| member == old));
        let others: std::collections::BTreeSet<_> =
            families.flat_map(|family| family.split(' ')).filter(|new| *new != old).collect();
        let is_alone = ["li", "lla", "jump", "1:", "ret"].contains(&old.as_str());
        assert!(!others.is_empty() || is_alone, "`{old}` has no near miss");
        for new in others {
            let mut mutant =
                Rule { name: format!("{} with {new} for {old}", rule.name), ..rule.clone() };
            let lines = mutant
                .instances
                .iter_mut()
                .flat_map(|instance| &mut instance.paths)
                .flat_map(|path| &mut path.lines);
            for line in lines.filter(|line| line.span == span && mnemonic(line) == old) {
                let Piece::Text(text) = &mut line.pieces[0] else { unreachable!() };
                text.replace_range(..old.len(), new);
            }
            mutants.push(mutant);
        }
    }
    mutants
}

#[test]
fn proofs_alone_and_tests_alone_catch_the_same_near_misses() {
    let mut sources = source::Sources::default();
    let file = sources.read(&project("specs/riscv64.burs")).unwrap();
    let mut spec = Spec::read_burs(&mut sources, file, None).unwrap();
    spec.rules = spec.rules.iter().flat_map(mutants).collect();

    let proofs =
        prove::prove(&spec, &Vec::from_iter(0..spec.rules.len()), Default::default(), &|| ());
    let options = trial::Options { length: 1, ..Default::default() };
    let tests = trial::Tests::choose(&spec, &options).unwrap().run(&|| ());
    let mut wrong = Vec::new();
    for ((rule, proof), tested) in spec.rules.iter().zip(&proofs).zip(&tests.rules) {
        if proof.verdict != if tested.failures > 0 { Verdict::Refuted } else { Verdict::Proved } {
            wrong.push(format!(
                "{}: {}, {} failures",
                rule.name,
                proof.verdict.name(),
                tested.failures
            ));
        }
    }
    let refuted = proofs.iter().filter(|proof| proof.verdict == Verdict::Refuted).count();
    println!("{} near misses, {refuted} refuted", proofs.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(refuted * 4 > proofs.len() * 3);
}
