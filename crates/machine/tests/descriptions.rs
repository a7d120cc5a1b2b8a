//! What the built-in descriptions make of code as people write it.

use backstop_machine::{Atom, Exit, Fault, Machine, Processor, Trace};
use formula::Leaf;

const SYMBOL: u64 = 0x1234_5678;
const NEXT: u128 = 0x4000;

/// Runs `code` from `before`, which is like "rax=1 CF=0". Tells how it ended, and the registers that it changed.
fn run(machine: &Machine, code: &str, before: &str) -> String {
    let atom = |word: &str| (word == "sym").then_some(Atom::Address(SYMBOL));
    let code = match machine.assemble([code], &atom) {
        Ok(code) => code,
        Err(error) => return if error.malformed { "malformed" } else { "skipped" }.into(),
    };
    let mut state = Processor::new(machine, |_| 0);
    for (name, value) in before.split_whitespace().filter_map(|each| each.split_once('=')) {
        let register = machine.classes.get(name).unwrap().first().unwrap();
        state.registers[register] = u128::from_str_radix(value, 16).unwrap();
    }
    let (start, mut trace) = (state.registers.clone(), Trace::default());
    let arbitrary = &mut |_, leaf| if leaf == Leaf::NextPc { NEXT } else { 0 };
    let exit = match state.run(machine, &code, arbitrary, &mut trace) {
        Ok(Exit::End) => None,
        Ok(Exit::Jump(_, target)) => Some(format!("jump={target:x}")),
        Err(Fault::OutOfRange(_)) => return "out of range".into(),
        Err(Fault::Trap(_)) if trace.unstopped.is_some() => return "needs a stop".into(),
        Err(Fault::Trap(_)) => return "trap".into(),
    };
    let changed = (0..start.len())
        .filter(|&index| start[index] != state.registers[index])
        .map(|index| format!("{}={:x}", machine.registers[index].name, state.registers[index]));
    changed.chain(exit).collect::<Vec<_>>().join(" ")
}

fn described(text: &str) -> Machine {
    let mut sources = source::Sources::default();
    let file = sources.add("own.isa", text);
    Machine::read(&mut sources, file, "own").unwrap()
}

fn check(name: &str, cases: &[(&str, &str, &str)]) {
    let machine = Machine::load(&mut Default::default(), name.as_ref()).unwrap();
    for (code, before, after) in cases {
        assert_eq!(run(&machine, code, before), *after, "{code}");
    }
}

#[test]
fn x86() {
    check(
        "x86_64",
        &[
            ("movl %ebx, %eax", "rax=ffffffffffff rbx=100000005", "rax=5"),
            ("MOV %BL, %AH", "rax=ffffffffffff rbx=5", "rax=ffffffff05ff"),
            ("addl $1, %eax", "rax=ffffffff", "rax=0 CF=1 PF=1 ZF=1"),
            ("lea 8(%rbx,%rcx,4), %rax", "rbx=100 rcx=2", "rax=110"),
            ("leal 0xffffffff(%rbx), %eax", "rbx=100", "rax=ff"),
            ("leaq sym+8(%rip), %rax", "", "rax=12345680"),
            ("movl $sym+0x7fffffff, %eax", "", "rax=92345677"),
            ("movq $sym+0x7fffffff, %rax", "", "out of range"),
            ("addq $0x80000000, %rax", "", "out of range"),
            ("leal sym-0x12345679(%rbx), %eax", "", "out of range"),
            ("leaq sym-0x12345679(%rbx), %rax", "rbx=2", "rax=1"),
            ("leal sym(%rip), %eax", "", "rax=12345678"),
            ("movl$1, %eax", "", "skipped"),
            ("movl $1, %eax\u{a0}", "", "malformed"),
            ("nop # 1 \"a.c\"; movl $1, %eax", "", "skipped"),
            ("nop # 1 or 2; movl $1, %eax", "", ""),
            ("movq $(1<<63)/-1, %rax", "", "out of range"),
            ("movq $(1<<63)/-2>>60, %rax", "", "rax=4"),
            ("movq $(1<<63)%-1, %rax", "", "out of range"),
            ("shlb %cl, %al", "rax=1 rcx=20", ""),
            ("cltd; idivl %ecx", "rax=80000000 rcx=ffffffff", "trap"),
            ("call sym@PLT; nop", "rsp=100", "rsp=f8 jump=12345678"),
            ("pushq $7; ret", "rsp=100", "jump=7"),
            ("movb %ah, %sil", "", "malformed"),
            ("movl (%rax), (%rbx)", "", "malformed"),
            ("leaq (%rax,%rsp), %rbx", "", "malformed"),
            ("movq %xmm0, %rax", "", "skipped"),
            ("lock addl $1, (%rax)", "", "skipped"),
        ],
    );
    check(
        "i386",
        &[
            ("leal sym(,%ecx,8), %eax", "ecx=1", "eax=12345680"),
            ("movb %sil, %al", "", "malformed"),
            ("call sym@PLT", "", "skipped"),
        ],
    );
}

#[test]
fn aarch64() {
    check(
        "aarch64",
        &[
            ("adrp x0, sym+4; add x0, x0, :lo12:sym+4", "", "x0=1234567c"),
            ("add w0, w1, w2, LSL 3", "x1=100000001 x2=1", "x0=9"),
            ("add x0, sp, #-4096", "sp=2000", "x0=1000"),
            ("add x0, x1, #4097", "", "out of range"),
            ("and x0, x1, #0x5555555555555555", "x1=ff", "x0=55"),
            ("and x0, x1, #5", "", "out of range"),
            ("cmp x0, x1; cset w2, lt", "x1=1", "x2=1 N=1"),
            ("str x1, [sp, #-16]!; ldr x0, [sp], #16", "sp=100 x1=7", "x0=7"),
            ("cmp x0, x1; CSET w2, LT", "x1=1", "x2=1 N=1"),
            ("cset w2, Lt", "", "skipped"),
            ("bl sym", "", "x30=4000 jump=12345678"),
            ("mul x0, sp, x1", "", "malformed"),
            ("ldr x0, [xzr]!", "", "malformed"),
            ("fmov d0, x0", "", "skipped"),
        ],
    );
}

#[test]
fn itanium_needs_its_stops() {
    check(
        "itanium",
        &[
            ("mov r14 = 1 ;; add r15 = r14, r14 ;;", "", "r14=1 r15=2"),
            ("mov r14 = 1 ; add r15 = r14, r14 ;;", "", "needs a stop"),
            ("mov r14 = 1 ; mov r14 = 2 ;;", "", "needs a stop"),
            ("mov r14 = 1", "", "needs a stop"),
            ("mov r15 = r14 ; mov r14 = 2 ;;", "r14=1", "r14=2 r15=1"),
            ("cmp.eq p6, p7 = r0, r0 ; (p6) mov r14 = 1 ;;", "", "needs a stop"),
            ("cmp.eq p6, p7 = r0, r0 ;; (p6) mov r14 = 1 ; (p7) mov r14 = 2 ;;", "", "r14=1 p6=1"),
            ("cmp.eq p6, p7 = r0, r0 ; (p6) br.cond.sptk sym", "", "p6=1 jump=12345678"),
            ("cmp.ne p6, p7 = r0, r0 ; (p6) br.cond.sptk sym", "", "needs a stop"),
            ("zxt8 r14 = r15 ;;", "", "malformed"),
            ("mov r14 = r32 ;;", "", "skipped"),
        ],
    );
}

#[test]
fn many_forms_of_one_mnemonic_are_read_in_order() {
    let numbered: String = (0..40)
        .map(|n| format!("instruction \"set {{d: r}}, Lo({n})\" {{ d = {n} + 0x100 }}\n"))
        .collect();
    let text = format!(
        r#"pointers 32 registers r: 32 {{ a, b }} class register = r
        instruction "set {{d: r}}, lo({{n: number}})" when n == 3 {{ d = 1 }}
        {numbered}
        instruction "set {{d: r}}, {{s: r}}" {{ d = s }}
        instruction "set {{d: r}}, 77" {{ d = 77 }}"#
    );
    let machine = described(&text);
    for n in 0..40 {
        let expected = format!("a={:x}", if n == 3 { 1 } else { n + 0x100 });
        assert_eq!(run(&machine, &format!("SET a, LO({n})"), ""), expected);
    }
    assert_eq!(run(&machine, "set a, b", "b=5"), "a=5");
    assert_eq!(run(&machine, "set a, lo(40)", ""), "out of range");
    let unknown = |word: &str| (word == "n").then_some(Atom::Number(0));
    assert!(machine.assemble(["set a, n"], &unknown).is_ok(), "it may be printed as 77");
}

#[test]
fn a_line_with_too_many_readings_is_skipped() {
    let level =
        |n: usize| format!(r#"operand o{n} {{ "{{x: o{0}}}" = x  "{{x: o{0}}}" = ~x }}"#, n - 1);
    let text = format!(
        r#"pointers 32 registers r: 32 {{ a }} class register = r
        operand o0 {{ "{{x: r}}" = x }} {}
        instruction "few {{x: o3}}" "many {{x: o40}}" {{ a = x + 1 }}"#,
        (1..=40).map(level).collect::<String>()
    );
    let machine = described(&text);
    assert_eq!([run(&machine, "few a", ""), run(&machine, "many a", "")], ["a=1", "skipped"]);
}
