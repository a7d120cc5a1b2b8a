//! `backstop compile`, as far as it can be judged without an assembler.

mod common;

use common::*;

/// Compiles `program` with the specification `rules`, or with a built-in one of that name.
fn compile(rules: &str, program: &str, more: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    let spec = if rules.contains(' ') { write("rules.burs", rules) } else { rules.into() };
    backstop(["compile", &spec, &write("program.ir", program)].iter().chain(more))
}

/// The rules of the thesis' Table 2.3.
const TABLE: &str = r#"machine riscv64
    nonterminal r: register for i32 holds r == sext(value)
    nonterminal imm: constant for i32
    variables in r
    rule c2r: c: Const -> d: r  emit "li {d}, {c}"
    rule c2i: c: Const -> imm  when c < 2048 && c >= -2048
    rule i2r: c: imm -> d: r  emit "li {d}, {c}"
    rule usepsr: Content(v: Var) -> d: r  emit "mv {d}, {v}"
    rule add: Plus(a: r, b: r) -> d: r  emit "addw {d}, {a}, {b}"
    rule addimm: Plus(a: r, c: imm) -> d: r  emit "addiw {d}, {a}, {c}"
    rule defpsr: Assign(v: Var, s: r)  emit "mv {v}, {s}""#;

#[test]
fn arrays_are_aligned_as_c_compilers_expect() {
    let run = compile("x86_64", "object small: u32[3]\nobject large: u32[4]", &[]);
    assert!(run.output.contains(".balign 4\n\t.globl small"), "{}", run.output);
    assert!(run.output.contains(".balign 16\n\t.globl large"), "{}", run.output);
}

#[test]
fn a_cover_is_explained_as_in_the_thesis() {
    let program = "procedure f(a, b: i32) {\n  a = Plus(b, 4)\n}";
    let run = compile(TABLE, program, &["--explain"]);
    let figure = "\
program.ir:2: Assign.i32(Var a, Plus.i32(Content.i32(Var b), Const.i32 4))
  Assign.i32       [ε:3:<defpsr>]
    Var a
    Plus.i32       r:3:<add>  [r:2:<addimm>]
      Content.i32  [r:1:<usepsr>]
        Var b
      Const.i32 4  r:1:<c2r>  [imm:0:<c2i>]  r:1:<c2i,i2r>
  cost 3:
    usepsr  mv %1, %b
    c2i
    addimm  addiw %2, %1, 4
    defpsr  mv %a, %2

";
    assert!(run.status == 0 && run.output.ends_with(figure), "{}", run.output);

    let run = compile(TABLE, &program.replace('4', "4000"), &["--explain", "--json"]);
    let statement =
        &serde_json::from_str::<serde_json::Value>(&run.output).unwrap()["statements"][0];
    assert_eq!(statement["rules"], serde_json::json!(["usepsr", "c2r", "add", "defpsr"]));
    assert_eq!((&statement["cost"], &statement["line"]), (&4.into(), &2.into()));
}

#[test]
fn what_cannot_be_compiled_is_named_with_its_line() {
    let product = "procedure f(a: i32) {\n  a = Plus(Mult(a, a), 1)\n}";
    let huge = "procedure f() {\n frame a: u8[0x40000000]\n frame b: u8[0x40000000]\n}";
    for (rules, program, more, words) in [
        (TABLE, product, &["--explain"][..], ["no rules cover Mult.i32(", "program.ir:2"]),
        (TABLE, product, &[], ["declare `abi {", "rules.burs:1"]),
        ("riscv64", huge, &[], ["larger than `frame` allows", "program.ir:1"]),
    ] {
        let run = compile(rules, program, more);
        assert!(words.iter().all(|word| run.errors.contains(word)), "{}", run.errors);
        assert_eq!((run.status, run.output.as_str()), (1, ""));
    }
    assert_eq!(compile("riscv64", "procedure f( {", &[]).status, 2);
}

#[test]
fn a_symbol_is_never_taken_for_a_register() {
    let program =
        "object a0: i32\nexternal SP()\nprocedure f() -> i32 { Call SP() Return(Content(a0)) }";
    let output = compile("riscv64", program, &[]).output;
    let uses = ["call .L.SP", "lw a0, .L.a0", ".set .L.a0, a0"];
    assert!(uses.iter().all(|line| output.contains(line)), "{output}");
}

#[test]
fn empty_loops_and_blocks_never_reached_compile() {
    let program = "procedure f() { one: Goto(two) dead: Return two: Goto(one) }";
    let output = compile("riscv64", program, &[]).output;
    let label = output.lines().find_map(|line| line.strip_prefix("\tj ")).unwrap();
    assert!(
        output.contains(&format!("{label}:\n\tj {label}\n")) && !output.contains("ret"),
        "{output}"
    );
}

#[test]
fn the_assembly_is_the_same_on_any_number_of_threads() {
    let program = std::fs::read_to_string(project("examples/programs/sha256.ir")).unwrap();
    let [one, four] = ["1", "4"].map(|jobs| compile("riscv64", &program, &["--jobs", jobs]).output);
    assert!(one == four && one.contains("ret"));
}

#[test]
fn an_abi_that_receives_more_than_it_passes_is_refuted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("swapped.burs");
    let right = std::fs::read_to_string(case("verdicts/link_register.burs")).unwrap();
    std::fs::write(
        &path,
        right.replace("passes: reg  receives: raw", "passes: raw  receives: reg"),
    )
    .unwrap();
    let (status, report) = json("prove", &path, &["--rule", "abi"]);
    assert_eq!((status, &report["rules"][0]["verdict"]), (1, &"refuted".into()));
}

#[test]
fn a_constant_that_makes_a_tree_undefined_reaches_no_instruction() {
    let program = "procedure f(x: i64) -> i64 { Return(Div(ShiftLeft(x, Plus(150, 150)), 0)) }";
    let run = compile("riscv64", &program.replace("Plus(150, 150)", "300"), &[]);
    assert!(
        run.status == 0 && !run.output.contains("300") && !run.output.contains("div"),
        "{}",
        run.output
    );
    assert!(!compile("riscv64", program, &[]).output.contains("sll"));
    let run = compile("riscv64", &program.replace("Plus(150, 150)", "Div(300, 0)"), &[]);
    assert!(run.status == 0 && !run.output.contains("sll"), "{}", run.output);
}

#[test]
fn arguments_that_are_computed_in_one_reserved_register_stay_apart() {
    let shipped = std::fs::read_to_string(project("specs/riscv64.burs")).unwrap();
    let rules = shipped.replace("passes: reg", "passes: arg reg  receives: reg")
        + "class wide = register gp
        nonterminal arg: register in wide for i64
        rule as_it_is: a: reg -> arg(a)
        rule in_gp: c: Const -> arg(gp)  clobbers gp  cost 0  emit \"li gp, {c}\"";
    let program = "external g(i64, i64)\nprocedure f() { Call g(1, 2) }";
    assert!(compile(&rules, program, &[]).errors.contains("no `move` copies from every register"));
    let output =
        compile(&(rules + "\nmove from_gp: s -> d in wide  emit \"mv {d}, {s}\""), program, &[])
            .output;
    assert!(output.contains("li gp, 1\n\tmv a0, gp\n\tli gp, 2\n\tmv a1, gp"), "{output}");
}

/// A back end without variables, in which `t6` is reserved.
const BASE: &str = r#"machine riscv64
    frame sp from 0 to 2000
    reserve t6
    abi { arguments: a0 a1  result: a0  preserved: s0 s1  link: ra  align: 16  passes: reg }
    nonterminal reg: register for i64
    move copy: s -> d  emit "mv {d}, {s}"
    spill save: s -> o  emit "sd {s}, {o}(sp)"
    reload restore: o -> d  emit "ld {d}, {o}(sp)"
    rule enter: n: BeginProcedure  emit "addi sp, sp, {-n}"
    rule leave: n: EndProcedure  emit "addi sp, sp, {n}"  "ret"
    rule call: f: Call  emit "call {f}"
    rule goto: Goto(l: Label)  emit "j {l}"
    rule add: Plus(a: reg, b: reg) -> d: reg  emit "add {d}, {a}, {b}"
    "#;

#[test]
fn a_rule_without_code_is_given_only_registers_that_it_allows() {
    let rules = BASE.to_owned()
        + r#"variables in reg
        class loose = register t6
        nonterminal any: register in loose for i64
        move widely: s -> d in loose  emit "mv {d}, {s}"
        rule read: Content(v: Var) -> reg(v)
        rule assign: Assign(v: Var, s: reg)  emit "mv {v}, {s}"
        rule negate: Neg(a: reg) -> any(t6)  clobbers t6  emit "neg t6, {a}"
        rule settle: a: any -> reg(a)  pin a in register"#;
    let run =
        compile(&rules, "procedure f(a, b: i64) -> i64 { Return(Plus(Neg(a), Neg(b))) }", &[]);
    assert_eq!((run.status, run.output.matches(", t6\n").count()), (0, 2), "{}", run.errors);
}

#[test]
fn a_call_may_not_change_what_variables_rely_on() {
    let rules = BASE.to_owned()
        + r#"nonterminal biased: register for i64 holds biased + t6 == value
        variables in biased
        rule read: Content(v: Var) -> d: reg  emit "add {d}, {v}, t6"
        rule assign: Assign(v: Var, s: reg)  emit "sub {v}, {s}, t6""#;
    assert_eq!(compile(&rules, "procedure f(a: i64) -> i64 { Return(a) }", &[]).status, 0);
    let run =
        compile(&rules, "external g()\nprocedure f(a: i64) -> i64 { Call g() Return(a) }", &[]);
    assert!(
        run.status == 1 && run.errors.contains("at `call g`, `t6` may change"),
        "{}",
        run.errors
    );
}

#[test]
fn every_example_passes_the_checker_on_every_back_end() {
    let programs = std::fs::read_dir(project("examples/programs")).unwrap();
    let programs = programs.map(|entry| entry.unwrap().path());
    for program in programs.filter(|path| path.extension().is_some_and(|it| it == "ir")) {
        for machine in ["aarch64", "riscv64", "x86_64"] {
            let run = backstop(["compile", machine, program.to_str().unwrap()]);
            assert_eq!(run.status, 0, "{}", run.errors);
        }
    }
}
