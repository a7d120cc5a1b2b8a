//! The checker on a stored compilation, whose certificate is of version 1.
//!
//! Users keep such files, so those in `version1/` never change, and must always pass.

use backstop_certificate::{Certificate, Checker};
use source::Sources;

const RULES: &str = include_str!("version1/rules.burs");
const PROGRAM: &str = include_str!("version1/program.ir");
const ASSEMBLY: &str = include_str!("version1/program.s");
const CERTIFICATE: &str = include_str!("version1/program.cert");

struct Compiled {
    spec: spec::Spec,
    program: ir::Program,
}

impl Compiled {
    fn new(rules: &str, program: &str) -> Compiled {
        let sources = &mut Sources::default();
        let (rules, program) = (sources.add("rules", rules), sources.add("program", program));
        let spec = spec::Spec::read_burs(sources, rules, None).unwrap();
        let program = ir::Listing::read(sources, program, spec.layout()).unwrap().program;
        Compiled { spec, program }
    }

    /// The kind of the error and its message; or the line of assembly, and what is wrong there.
    fn check(&self, assembly: &str, certificate: &str) -> Result<(), String> {
        let sources = &mut Sources::default();
        let file = sources.add("certificate", certificate);
        let certificate = Certificate::read(sources, file, &self.spec, &self.program)
            .map_err(|error| format!("{}: {}", error.kind, error.message))?;
        let checked =
            Checker::new(&self.spec).unwrap().check(&self.program, assembly, &certificate);
        checked.map_err(|fault| format!("{}: {fault}", &assembly[fault.line.clone()]))
    }
}

/// Checks the compilation with each `old => new` of `changes` made, once in each file that has it.
fn check_changed(changes: &str) -> Result<(), String> {
    let mut files = [RULES, PROGRAM, ASSEMBLY, CERTIFICATE].map(str::to_owned);
    for (old, new) in changes.split(" && ").map(|change| change.split_once(" => ").unwrap()) {
        assert!(files.iter().any(|file| file.contains(old)), "no file has `{old}`");
        files = files.map(|file| file.replacen(old, new, 1));
    }
    Compiled::new(&files[0], &files[1]).check(&files[2], &files[3])
}

#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    let unlike = cases.iter().map(|&(changes, words)| (changes, words, check_changed(changes)));
    let unlike =
        unlike.filter(|(_, words, told)| !told.as_ref().is_err_and(|it| it.contains(words)));
    let unlike = Vec::from_iter(unlike);
    assert!(unlike.is_empty(), "{unlike:#?}");
}

#[test]
fn it_still_passes() {
    assert_eq!(Compiled::new(RULES, PROGRAM).check(ASSEMBLY, CERTIFICATE), Ok(()));
}

#[test]
fn what_changes_no_meaning_passes() {
    for changes in [
        "move copy: => rule first: Neg.i64(a: reg) -> d: reg  tie d a  clobbers flags  emit \"neg {d:r}\"\nmove copy:",
        "(Plus, \"add\") (Minus, \"sub\") => (Minus, \"sub\") (Xor, \"xor\") (Plus, \"add\")",
        "var i, sum: i64 => var unused, sum, i: i64",
        "compare.2 a=rbx b=rsi => compare.2 b=rsi a=rbx\n\n# A remark.",
        "\tcall report\n => \n\n    call \t report  \r\n",
        ".byte 5\n\t.zero 7 => .byte 5,0, 0\n.zero 5",
        "distance -21 => distance -4000",
    ] {
        assert_eq!(check_changed(changes), Ok(()), "{changes}");
    }
}

#[test]
fn a_choice_may_be_any_string() {
    let stored = Compiled::new(RULES, PROGRAM);
    let sources = &mut Sources::default();
    let file = sources.add("certificate", CERTIFICATE);
    let certificate = Certificate::read(sources, file, &stored.spec, &stored.program).unwrap();
    for choice in ["as: signed", "two\\nlines", "no\u{a0}break", "# [2] a=b"] {
        let rules = RULES
            .replace(r#"(code: "e" "l")"#, &format!(r#"(code: "e" "l", remark: "{choice}")"#))
            .replace("cond(code)", &format!(r#"cond(code, "{choice}")"#));
        let compiled = Compiled::new(&rules, PROGRAM);
        let text = certificate.to_text(&compiled.spec, &compiled.program);
        assert_ne!(text, certificate.to_text(&stored.spec, &stored.program));
        assert_eq!(compiled.check(ASSEMBLY, &text), Ok(()), "{choice}");
    }
}

#[test]
fn a_cover_must_be_its_trees() {
    assert_refused(&[
        ("Minus(sum, bias) => Plus(sum, bias)", "pattern does not match"),
        ("Plus(Content(total), step) => Plus(Content(rcx), step)", "pattern does not match"),
        ("Assign(rcx, i) => Assign(rcx, Mult(i, 2))", "pattern does not match"),
        (
            "  read.1 unplaced\n  read.1 unplaced\n  compare.2 =>   read.1 unplaced\n  compare.2",
            "only part",
        ),
        ("Assign(rcx, i) => Assign(rcx, i) Assign(rcx, i)", "no cover for the next tree"),
        (
            "small.1 unplaced => constant.1 d=rcx && \tlea 1( => \tmovabs $1, %rcx\n\tlea 1(",
            "not the nonterminal",
        ),
        (
            "cmp %rsi, %rbx => cmp %rsi, %rbx && branch.2\n => branch.1\n && jl .L1_4 => je .L1_4",
            "not the nonterminal",
        ),
        ("Mult(i, 4) => Mult(i, 2)", "condition is false"),
        ("Plus(i, 1) => Plus(i, 128) && lea 1( => lea 128(", "condition is false"),
        (
            "Equal(sum, 1000) => Equal(sum, 1001)",
            "movabs $1000, %rsi: expected `movabs $1001, %rsi`",
        ),
        (
            "\tmovabs $1000, %rsi\n =>  && constant.1 d=rsi => constant.1 unplaced",
            "needs registers",
        ),
        ("if !same(v, s) { \"mov {s:r}, {v:r}\" } => \"mov {s:r}, {v:r}\"", "has code here"),
        (
            "Content(v: Var) -> reg(v) => Content(v: Var) -> reg(v)  apart v v2  temp v2",
            "needs registers",
        ),
    ]);
}

#[test]
fn no_live_value_may_be_lost() {
    assert_refused(&[
        (
            "a=rax b=rsi d=rax => a=rax b=rsi d=rsi && sub %rsi, %rax => sub %rsi, %rsi",
            "does not allow",
        ),
        (
            "d=rsi\n  compare.1 a=rax b=rsi => d=rax\n  compare.1 a=rax b=rax && 1000, %rsi\n\tcmp %rsi => 1000, %rax\n\tcmp %rax",
            "`rax` may not hold",
        ),
        // On the way round the loop only.
        (
            "edge again\n  restore.1 d=rsi at 24 => edge again && .L1_5:\n\tmov 24(%rsp), %rsi => .L1_5:",
            "cmp %rsi, %rbx: `rsi` may not hold the variable `limit`",
        ),
        (
            "s=rsi at 24 => s=rsi at 32 && mov %rsi, 24( => mov %rsi, 32(",
            "may not hold the variable `step`",
        ),
        ("preserved: rbx => preserved: rdx", "lea 1(%rbx), %rbx: `rbx` may not hold"),
        ("s -> o  emit => s -> o  clobbers flags  emit", "jl .L1_4: `OF` may not hold"),
        (
            "clear sum\n  constant.1 d=rax\n  assign.1 unplaced\n =>  && \tmovabs $0, %rax\n => ",
            "the variable `sum`",
        ),
        ("clear sum => clear step", "no parameter"),
        (
            "o -> d  emit => o -> d in pointer  emit && d=rcx at 64 => d=rsp at 64 && 64(%rsp), %rcx => 64(%rsp), %rsp",
            "`rsp` may change",
        ),
    ]);
}

#[test]
fn frames_and_calls_must_follow_the_abi() {
    let restore = "  restore.1 d=rbx at 48\n =>  && \tmov 48(%rsp), %rbx\n => ";
    assert_refused(&[
        (restore, "`rbx` may not hold what the caller left in it"),
        ("arguments: rdi rsi => arguments: rsi rdi", "may not hold"),
        ("result: rax => result: rdx", "may not hold"),
        ("Return(Minus(sum, bias)) => Return(Minus(bias, sum))", "may not hold"),
        (
            "  save.1 s=rcx at 0\n =>  && \tmov %rcx, 0(%rsp)\n => ",
            "call report: the slot at 0 may not hold",
        ),
        ("  call.1\n =>  && \tcall report\n => ", "expected a rule for `Call`"),
        ("s=rbx at 48 => s=rbx at 56", "outside the frame"),
        ("s=rbx at 48 => s=rbx at 64", "outside the frame"),
        ("d=rcx at 64 => d=rcx at 72", "outside the frame"),
        ("s=rbx at 48 => s=rbx at 44", "not aligned"),
        ("s=rbx at 48 => s=rbx at 16", "overlaps an object"),
        ("other at 16 => other at 8", "overlap"),
        ("other at 16 => other at 20", "`other` is not aligned"),
        ("other at 16 => other at 56", "`other` lies outside"),
        ("object other at 16\n => ", "`other` lies outside"),
        ("wait frame 0 => wait frame 16 && wait:\n => wait:\n\tsub $16, %rsp\n", "not proved for"),
        ("wait frame 0 => wait frame 18446744073709551615", "too large"),
    ]);
}

#[test]
fn control_must_go_where_the_program_does() {
    assert_refused(&[
        ("more, done) => done, more)", "goes to the wrong block"),
        (
            "exit 3 distance 17 => exit 3 distance 0 && \tjmp .L1_7\n => ",
            "falls into the wrong block",
        ),
        ("exit 4 distance 0 => exit 4 distance 17", "two labels are one"),
        ("distance -21 => distance -19", "further than its rule was told"),
        (
            " goto\n  goto.1\n exit 2 distance -21 =>  exit 2 distance -21 && \tjmp .L1_2\n => ",
            "a jump is missing",
        ),
        (
            "exit 2 distance -1 => exit 2 distance 0 && \tjmp .L2_2\n => ",
            "falls into the wrong block",
        ),
        ("block forever => block forever omitted", "a loop is left out"),
        ("edge again => edge again omitted && .L1_5:\n => ", "has code is left out"),
        ("omitted\n exit 7 => omitted\n exit 6", "does not lead to its block"),
        ("exit 1 distance 0 => exit 0 distance 0", "leads to no part"),
        ("block more => block done", "there twice"),
        ("  branch.1\n =>   branch.1\n  copy.1 s=rax d=rcx\n", "goes on after its end"),
        ("jl .L1_4 => jl .L1_5", "expected `jl .L1_4`"),
    ]);
}

#[test]
fn the_file_must_hold_the_programs_data_and_nothing_else() {
    assert_refused(&[
        (".byte 5 => .byte 05", "not the bytes of `total`"),
        (".byte 5\n\t.zero 7 => .zero 8", "not the bytes of `total`"),
        (".zero 7 => .zero 8", "not the bytes of `total`"),
        (".zero 7 => .zero 6\n.byte 0, 0", "fewer bytes"),
        (".zero 16 => .zero 15", "not the bytes of `rcx`"),
        ("\t.data => \t.bss", "expected `.data`"),
        (".balign 8 => .balign 4", "expected `.balign 8`"),
        ("\t.globl wait\n => ", "expected `.globl wait`"),
        ("\tret\n => \tret\n\tnop\n", "nop: nothing in the program"),
        ("\tret\n => \tret; nop\n", "expected `ret`"),
        ("%progbits\n => %progbits\n.set count, wait\n", "nothing in the program"),
        ("\t.size wait, . - wait\n => ", "expected `.size wait"),
    ]);
}

#[test]
fn a_file_must_hold_the_very_code_that_was_checked_apart() {
    let Compiled { spec, program } = &Compiled::new(RULES, PROGRAM);
    let code = |name: &str| {
        let rest = ASSEMBLY.split_once(&format!("\n{name}:\n")).unwrap().1;
        rest.split_once("\t.size").unwrap().0
    };
    let checker = Checker::new(spec).unwrap();
    let check = checker.start(program);
    assert_eq!(check.file(ASSEMBLY, &[code("count"), code("wait")]), Ok(()));
    assert!(check.file(ASSEMBLY, &[code("wait"), code("count")]).is_err());
    assert!(check.file(ASSEMBLY, &[code("count")]).is_err());
}

#[test]
fn text_that_is_no_certificate_of_this_program_is_told_apart() {
    assert_refused(&[
        ("certificate 1 => certificate 2", "syntax: this certificate is of version 2"),
        ("backstop certificate 1 => {", "syntax: this is not a certificate"),
        ("part 1 block => part 2 block", "syntax: expected part 1"),
        (&format!("enter.1\n => enter.1{}\n", " a=rax".repeat(1024)), "limit"),
        ("frame 56 => frame 1e9", "syntax: expected a number"),
        ("  enter.1 =>   enter.9", "syntax: no `use`"),
        ("  enter.1 =>   \u{fffd}", "encoding"),
        ("machine x86_64\n\nuse => machine i386\n\nuse", "wrong-certificate"),
        ("rule scale: => rule times:", "wrong-certificate: there is no rule `scale`"),
        ("for k in 2 4 => for k in 4", "wrong-certificate: `scale` has no such instance"),
        ("s=rdi d=rax => s=rdi", "wrong-certificate: the rule's registers are: s d"),
        ("procedure wait() => procedure idle()", "not the program's next procedure"),
    ]);
}

/// Words and lines are lost, repeated, moved and replaced. Nothing may panic.
#[test]
fn mangled_files_are_refused_or_mean_the_same() {
    let (compiled, mut random) = (Compiled::new(RULES, PROGRAM), fastrand::Rng::with_seed(1));
    let odd = ["-1 ", "18446744073709551615\n", "-9223372036854775808\n", "é", "omitted\n", "0\n"];
    // A greater alignment is as good.
    let meaning = |assembly: &str| {
        let lines = assembly.lines().filter(|line| !line.contains(".balign"));
        Vec::from_iter(lines.flat_map(str::split_whitespace).map(str::to_owned))
    };
    let mut refused = 0;
    for round in 0..10_000 {
        let mut files = [ASSEMBLY, CERTIFICATE, CERTIFICATE].map(str::to_owned);
        let (which, marks) =
            (round % 3, if random.bool() { &['\n'][..] } else { &['\n', ' ', '='] });
        let mut pieces = Vec::from_iter(files[which].split_inclusive(marks));
        for _ in 0..random.usize(1..=2) {
            let (one, other) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
            match random.u8(..5) {
                0 => _ = pieces.remove(one),
                1 => pieces.insert(one, pieces[other]),
                2 => pieces.swap(one, other),
                3 => pieces[one] = pieces[other],
                _ => pieces[one] = random.choice(odd).unwrap(),
            }
        }
        files[which.min(1)] = pieces.concat();
        match compiled.check(&files[0], &files[1]) {
            Ok(()) => assert_eq!(meaning(&files[0]), meaning(ASSEMBLY)),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 9000, "{refused}");
}
