//! The back ends that ship, and their near misses.

mod common;

use common::*;
use itertools::Itertools;
use prove::Verdict;
use spec::{Line, Piece, Rule, Spec};

fn assert_clean(name: &str, least_rules: usize) -> serde_json::Value {
    let (status, report) = json("check", &project(&format!("specs/{name}.burs")), &[]);
    assert_eq!(list(&report, "findings"), [] as [serde_json::Value; 0]);
    assert_eq!((status, &report["complete"]), (0, &true.into()));
    let (rules, tests) = (list(&report, "rules"), &report["tests"]);
    assert!(rules.len() >= least_rules);
    assert!(
        rules
            .iter()
            .all(|rule| rule["verdict"] == "proved" && rule["tests"] != 0 && rule["failures"] == 0)
    );
    assert!(tests["covered"] == tests["tuples"] && tests["tuples"] != 0);
    report
}

fn assert_clean_for_every_operator(name: &str, least_rules: usize) {
    let report = assert_clean(name, least_rules);
    assert_eq!(report["unnamed_operators"], serde_json::json!([]));
    assert_ne!(report["tests"]["impossible"], 0);
}

#[test]
fn riscv64_is_complete_proved_and_tested() {
    assert_clean_for_every_operator("riscv64", 100);
}

#[test]
fn x86_64_is_complete_proved_and_tested() {
    assert_clean_for_every_operator("x86_64", 80);
}

#[test]
fn aarch64_is_complete_proved_and_tested() {
    assert_clean_for_every_operator("aarch64", 80);
}

#[test]
fn itanium_is_complete_proved_and_tested_with_the_rules_of_the_thesis() {
    let report = assert_clean("itanium", 13);
    let names = "ldi_reg ld_imm usepsr add add_imm comp comp_imm defpsr ifr jmp \
                 cnv_reg_down cnv_reg_zxt cnv_reg_sxt";
    for name in names.split(' ') {
        assert!(list(&report, "rules").iter().any(|rule| rule["name"] == name), "{name}");
    }
}

// Each family has instructions that take the same operands, and are easily taken for one another.

const RISCV: &[&str] = &[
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
    "li",
    "lla",
    "jump",
    "ret",
];

const X86: &[&str] = &[
    "add sub and or xor cmp test mov adc",
    "addb subb andb orb xorb cmpb movb addw cmpw movw",
    "addw subw andw orw xorw cmpw movw addl cmpl movl",
    "addl subl andl orl xorl cmpl movl addq cmpq movq",
    "addq subq andq orq xorq cmpq movq addb cmpb movb",
    "mov lea movabs",
    "movsbq movzbq movswq movzwq movslq",
    "movzbl movsbl movzwl movswl",
    "shl shr sar rol ror",
    "neg not inc dec",
    "mul imul div idiv",
    "cltd cqto cltq",
    "cmovns cmovs cmovg cmovge cmovne",
    "sete setne sets setns setl setle setg setge setb setbe seta setae",
    "je jne js jns jl jle jg jge jb jbe ja jae jmp",
    "call jmp",
    "ret",
];

const AARCH64: &[&str] = &[
    "add sub and orr eor bic orn eon",
    "cmp cmn tst",
    "lsl lsr asr ror",
    "mov mvn neg",
    "movz movn movk",
    "mul sdiv udiv smulh umulh",
    "madd msub",
    "smull umull",
    "sxtb sxth sxtw uxtb uxth",
    "ubfx sbfx ubfiz sbfiz bfi",
    "ldr ldrb ldrh ldrsb ldrsh ldrsw",
    "str strb strh",
    "adrp adr",
    "cset csetm",
    "cbz cbnz",
    "tbz tbnz",
    "b.eq b.ne b.mi b.pl b.lt b.le b.gt b.ge b.lo b.ls b.hi b.hs",
    "b bl",
    "ret",
];

const ITANIUM: &[&str] = &[
    "add sub and or xor",
    "adds addl",
    "mov movl",
    "zxt1 zxt2 zxt4 sxt1 sxt2 sxt4",
    "ld1 ld2 ld4 ld8",
    "st1 st2 st4 st8",
    "cmp.eq cmp.ne cmp.lt cmp.le cmp.gt cmp.ge cmp.ltu cmp.leu cmp.gtu cmp.geu cmp4.eq cmp4.lt",
    "cmp4.eq cmp4.ne cmp4.lt cmp4.le cmp4.gt cmp4.ge cmp4.ltu cmp4.leu cmp4.gtu cmp4.geu cmp.ne",
    "(p0) (p6) (p7)",
    ";;",
];

fn mnemonic(line: &Line) -> String {
    line.outline().split(' ').next().unwrap().to_owned()
}

/// Each way of swapping one of the rule's instructions for another of its family.
fn swaps<'a>(rule: &Rule, families: &[&'a str]) -> Vec<(source::Span, String, &'a str)> {
    let lines =
        rule.instances.iter().flat_map(|instance| &instance.paths).flat_map(|path| &path.lines);
    let sites = lines.map(|line| (line.span, mnemonic(line))).filter(|(_, old)| old != "1:");
    let swaps_at = |(span, old): (source::Span, String)| {
        let own = families.iter().filter(|family| family.split(' ').contains(&old.as_str()));
        let members = own.flat_map(|family| family.split(' ')).unique().collect_vec();
        assert!(!members.is_empty(), "`{old}` has no family");
        members
            .into_iter()
            .filter(|new| *new != old)
            .map(|new| (span, old.clone(), new))
            .collect_vec()
    };
    sites.unique().flat_map(swaps_at).collect()
}

/// The instances of `rule` that the swap changes, so changed.
fn mutant(rule: &Rule, (span, old, new): &(source::Span, String, &str)) -> Rule {
    let mut mutant = Rule { name: format!("{} with {new} for {old}", rule.name), ..rule.clone() };
    mutant.instances.retain_mut(|instance| {
        let lines = instance.paths.iter_mut().flat_map(|path| &mut path.lines);
        let swap = |line: &mut Line| {
            let Piece::Text(text) = &mut line.pieces[0] else { unreachable!() };
            text.replace_range(..old.len(), new)
        };
        lines.filter(|line| line.span == *span && mnemonic(line) == *old).map(swap).count() > 0
    });
    mutant
}

/// With a `sample`, only so many mutants are tried, each at one choice of types and shapes.
fn assert_near_misses_are_caught(name: &str, families: &[&str], sample: Option<usize>) {
    let mut sources = source::Sources::default();
    let file = sources.read(&project(&format!("specs/{name}.burs"))).unwrap();
    let mut spec = Spec::read_burs(&mut sources, file, None).unwrap();
    let swaps_of = |rule| swaps(rule, families).into_iter().map(move |swap| (rule, swap));
    let mut chosen = spec.rules.iter().flat_map(swaps_of).collect_vec();
    let rng = &mut fastrand::Rng::with_seed(0);
    rng.shuffle(&mut chosen);
    chosen.truncate(sample.unwrap_or(usize::MAX));
    let mut mutants = chosen.iter().map(|(rule, swap)| mutant(rule, swap)).collect_vec();
    for mutant in mutants.iter_mut().filter(|_| sample.is_some()) {
        rng.shuffle(&mut mutant.instances);
        mutant.instances.truncate(1);
    }
    spec.rules = mutants;

    let proofs =
        prove::prove(&spec, &Vec::from_iter(0..spec.rules.len()), Default::default(), &|| ());
    let options = trial::Options { length: 1, ..Default::default() };
    let tests = trial::Tests::choose(&spec, &options).unwrap().run(&|| ());
    let mut wrong = Vec::new();
    for ((rule, proof), tested) in spec.rules.iter().zip(&proofs).zip(&tests.rules) {
        let (verdict, failures) = (proof.verdict, tested.failures);
        // Some choices of types and shapes never meet their rule's conditions.
        let is_vacuous = sample.is_some() && verdict == Verdict::Vacuous && tested.tests == 0;
        if verdict != if failures > 0 { Verdict::Refuted } else { Verdict::Proved } && !is_vacuous {
            let instance = rule.instances[0].describe(&spec);
            wrong.push(format!("{} as {instance}: {verdict:?}, {failures} failures", rule.name));
        }
    }
    let refuted = proofs.iter().filter(|proof| proof.verdict == Verdict::Refuted).count();
    println!("{name}: {} near misses, {refuted} refuted", proofs.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(refuted * 4 > proofs.len() * 3);
}

/// Proofs alone and tests alone catch the same ones.
mod near_misses {
    use super::*;

    #[test]
    fn riscv64() {
        assert_near_misses_are_caught("riscv64", RISCV, None);
    }

    #[test]
    fn x86_64() {
        assert_near_misses_are_caught("x86_64", X86, Some(300));
    }

    #[test]
    fn aarch64() {
        assert_near_misses_are_caught("aarch64", AARCH64, Some(300));
    }

    #[test]
    fn itanium() {
        assert_near_misses_are_caught("itanium", ITANIUM, Some(300));
    }
}
