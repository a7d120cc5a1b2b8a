//! Faults planted in each description are caught, and shown where they are.

use backstop_audit::{Options, Report, check};
use machine::Machine;
use source::Sources;
use toolchain::Toolchain;

/// The text that is replaced, its replacement, and a mnemonic that it makes wrong.
type Fault = (&'static str, &'static str, &'static str);

fn text(file: &str) -> String {
    let path = format!("{}/../machine/machines/{file}", env!("CARGO_MANIFEST_DIR"));
    let inline = |line: &str| match line.strip_prefix("include ") {
        Some(file) => text(file.trim_matches('"')),
        None => format!("{line}\n"),
    };
    std::fs::read_to_string(path).unwrap().lines().map(inline).collect()
}

fn planted(name: &str, (right, wrong, mnemonic): Fault) -> Report {
    let (text, mut sources) = (text(&format!("{name}.isa")), Sources::default());
    assert!(text.contains(right), "{name} has no `{right}`");
    let file = sources.add("planted.isa", &text.replace(right, wrong));
    let machine = Machine::read(&mut sources, file, name).unwrap();
    let options = Options { mnemonics: vec![mnemonic.into()], ..Options::default() };
    check(&machine, &Toolchain::new(name, None, None), &options, &|| ()).unwrap()
}

fn assert_caught(name: &str, of_meaning: &[&[Fault]], of_syntax: &[&[Fault]]) {
    let mut missed = Vec::new();
    for (kind, faults) in [("wrong-meaning", of_meaning), ("wrong-syntax", of_syntax)] {
        let is_missed =
            |fault: &Fault| !planted(name, *fault).findings.iter().any(|it| it.kind == kind);
        missed.extend(faults.concat().into_iter().filter(is_missed));
    }
    assert!(missed.is_empty(), "{name}: {missed:#?}");
}

const RISCV_MEANING: &[Fault] = &[
    (r#"("bge", sle(b, a))"#, r#"("bge", slt(b, a))"#, "bge"),
    ("b == 0 ? a : a % b", "b == 0 ? b : a % b", "remu"),
    ("(address + 0x800)[31:12]", "address[31:12]", "lui"),
    ("sext(load(m, 2))", "zext(load(m, 2))", "lh"),
    (r#"("sh", 2)"#, r#"("sh", 4)"#, "sh"),
    ("{ ra = next_pc  jump target }", "{ ra = pc  jump target }", "jal"),
    ("{ jump target }\ninstruction \"jal", "{ jump target + 4 }\ninstruction \"jal", "j"),
];
const RISCV_SYNTAX: &[Fault] = &[
    ("when n < XLEN", "when n <= XLEN", "slli"),
    ("when fits_signed(n, 12) = n", "when fits_signed(n, 12) && n != -2048 = n", "lw"),
    ("when n < 1 << 20", "when n < 1000000", "lui"),
    ("lui {d: x}", "lui {d: writable}", "lui"),
];

#[test]
fn riscv32() {
    assert_caught("riscv32", &[RISCV_MEANING], &[RISCV_SYNTAX]);
}

#[test]
fn riscv64() {
    let own = [("sext(a[31:0] + b[31:0])", "zext(a[31:0] + b[31:0])", "addiw")];
    assert_caught("riscv64", &[RISCV_MEANING, &own], &[RISCV_SYNTAX]);
}

const X86_MEANING: &[Fault] = &[
    ("CF = CF ? r <= d : r < d", "CF = r < d", "adcl"),
    ("if n != 0 { result_flags(r)", "if 1 { result_flags(r)", "shll"),
    ("OF = n == 1 ? overflow : undefined(1)", "OF = n == 1 ? !overflow : undefined(1)", "shrb"),
    ("W == 64 ? 6 : 5", "log2(W)", "shlb"),
    ("if high >= b { trap }", "if b == 0 { trap }", "divl"),
    ("if high >= b { trap }", "if high >= b || a == 0 { trap }", "divw"),
    ("OF = r == 1 << W - 1\n", "OF = 0\n", "negl"),
    ("s == 4 ? low(2, A)", "s == 4 ? low(3, A)", "leal"),
    ("store(m + W / 8,", "store(m,", "popw"),
    ("push(next_pc)", "push(pc)", "call"),
    (r#"cc == "ng" ? ZF || SF != OF"#, r#"cc == "ng" ? SF != OF"#, "jle"),
];
const X86_SYNTAX: &[Fault] = &[
    ("class indexable = gpr except sp", "class indexable = gpr", "leal"),
    ("s == 4 || s == 8\n", "s == 4 || s == 8 || s == 16\n", "movl"),
    ("(1 << W - 1) < 3 << W - 1 =", "(1 << W - 1) <= 3 << W - 1 =", "btl"),
];

#[test]
fn x86_64() {
    let of_meaning = [("width(part) < 32 ?", "width(part) < 64 ?", "cmovel")];
    let of_syntax = [
        ("when fits_signed(n, 32) = n\n", "when fits_signed(n, 33) = n\n", "addq"),
        ("when fits_signed(s, 32) = s", "when fits_unsigned(s, 32) = s", "movq"),
        ("never abcd:h with prefixed_byte:l numbered", "never abcd:h with numbered", "movb"),
    ];
    assert_caught("x86_64", &[X86_MEANING, &of_meaning], &[X86_SYNTAX, &of_syntax]);
}

#[test]
fn i386() {
    let of_syntax = [(r#"bx "%bl" }"#, r#"bx "%bl", si "%sil" }"#, "movb")];
    assert_caught("i386", &[X86_MEANING], &[X86_SYNTAX, &of_syntax]);
}

#[test]
fn aarch64() {
    let of_meaning = [
        (r#"r < a : a >= b"#, r#"r < a : a > b"#, "cmp"),
        (r#"("sdiv", b == 0 ? 0 : sdiv(a, b))"#, r#"("sdiv", sdiv(a, b))"#, "sdiv"),
        ("{ r = zext(value) }", "{ r = sext(value) }", "eor"),
        (r#"("", "]!", b + n)"#, r#"("", "]!", b)"#, "strb"),
        ("sxtw\" = sext(i[31:0])", "sxtw\" = zext(i[31:0])", "ldrh"),
        ("concat(s[63:12], low(0, 12))", "s", "adrp"),
        ("C = f[1]  V = f[0]", "C = f[0]  V = f[1]", "ccmp"),
        (r#""udf {n: halfword}" { trap }"#, r#""udf {n: halfword}" {}"#, "brk"),
    ];
    let of_syntax = [
        ("n + 4095 < 8191", "n + 4095 <= 8191", "cmn"),
        ("n != 0 && n != -1 &&", "n != 0 &&", "tst"),
        ("n < 4096 * size", "n < 4095 * size", "str"),
        ("n < 4096 * size", "n < 4097 * size", "ldrh"),
        ("when n - 1 < W - zext(at)", "when n - 1 < W", "ubfx"),
        ("when !same(d, e) {", "{", "ldp"),
        ("[{b: or_sp}]", "[{b: or_zero}]", "ldrb"),
        (
            "{n: low_part}\" when (n & size - 1) == 0",
            "{n: low_part}\" when (n & 2 * size - 1) == 0",
            "ldr",
        ),
    ];
    assert_caught("aarch64", &[&of_meaning], &[&of_syntax]);
}

#[test]
fn itanium() {
    let of_syntax = [
        ("{a: signed:14}", "{a: signed:22}", "adds"),
        ("{b: first_four}", "{b: gr}", "addl"),
        (r#"("le", 1, 0)"#, r#"("le", 0, 0)"#, "cmp.le"),
    ];
    assert_caught("itanium", &[], &[&of_syntax]);
}

#[test]
fn a_difference_is_shown_from_a_small_state() {
    let report = planted("riscv64", ("b == 0 ? a : a % b", "b == 0 ? b : a % b", "remu"));
    let notes = &report.findings[0].notes;
    assert!(notes[0].ends_with(" = 0x1, other registers 0"), "{notes:?}");
    assert!(notes[1].ends_with(": expected 0x0, actual 0x1"), "{notes:?}");
}

#[test]
fn a_form_that_is_never_run_is_reported() {
    for fault in [
        ("instruction \"nop\" {}", "instruction \"nop\" {} instruction \"nop\" { trap }", "nop"),
        ("instruction \"nop\" {}", "instruction \"nop\" { store(0, zero) }", "nop"),
    ] {
        let kinds: Vec<_> = planted("riscv64", fault).findings.iter().map(|it| it.kind).collect();
        assert_eq!(kinds, ["not-exercised"]);
    }
}

/// GNU as knows the architecture's rules on instruction groups, and warns where one is broken.
#[test]
fn itanium_needs_a_stop_where_its_assembler_does() {
    let machine = Machine::load(&mut Sources::default(), "itanium".as_ref()).unwrap();
    let lines = [
        "add r14 = r15, r16",
        "mov r15 = 1",
        "ld8 r16 = [r14], 8",
        "st8 [r15] = r16",
        "cmp.eq p6, p7 = r14, r0",
        "(p6) mov r17 = 1",
        "mov b6 = r14",
        "mov r18 = b6",
    ];
    let branches = ["(p6) br.cond.sptk b6", "br.cond.sptk b6"];
    let folder = tempfile::tempdir().unwrap();
    let assembler = Toolchain::new("itanium", None, None).assembler().unwrap();
    let assembler = assembler.args(["pair.s", "-o", "pair.o"]).in_folder(folder.path());
    let mut hazards = 0;
    for (first, second) in itertools::iproduct!(lines, lines.into_iter().chain(branches)) {
        let text = format!("{first}\n{second} ;;\n");
        std::fs::write(folder.path().join("pair.s"), &text).unwrap();
        let errors = assembler.execute(std::time::Duration::from_secs(60)).unwrap().errors;
        let mut trace = machine::Trace::default();
        let code = machine.assemble(text.lines(), &|_| None).unwrap();
        // Every predicate is 1, and every address is aligned.
        let content = |register: usize| u128::from(machine.registers[register].width == 1);
        let _ = machine::Processor::new(&machine, content).run(
            &machine,
            &code,
            &mut |_, _| 0,
            &mut trace,
        );
        assert_eq!(trace.unstopped.is_some(), errors.contains("dependency"), "{text}{errors}");
        hazards += usize::from(trace.unstopped.is_some());
    }
    assert!(hazards > 10);
}
