//! Whole programs, compiled for each machine, linked with C, and run natively or under qemu.
//!
//! `PROGRAM_SEEDS=5000..9000` runs other random programs. Those that fail are kept in `target/tmp`.

mod programs_support;

use ir::random::Size;
use process::Command;
use programs_support::linked::{Compiled, Route, assert_none, output, text, write};
use programs_support::{Case, examples, project};
use rayon::prelude::*;
use std::fmt::Write;
use std::path::{Path, PathBuf};

const CASES_PER_EXECUTABLE: usize = 125;

fn route(machine: &str) -> Compiled {
    let spec = project(&format!("specs/{machine}.burs"));
    assert!(spec.exists(), "there is no {}", spec.display());
    let tools = toolchain::Toolchain::new(machine, None, None);
    Compiled { backstop: env!("CARGO_BIN_EXE_backstop").into(), spec, tools }
}

fn assert_agree(machine: &str, cases: &[Case]) {
    let route = route(machine);
    let batches = cases.par_chunks(CASES_PER_EXECUTABLE);
    let failures: Vec<_> = batches.flat_map_iter(|batch| route.failures(batch)).collect();
    for case in cases.iter().filter(|case| failures.iter().any(|(name, _)| *name == case.name)) {
        let name = format!("{machine}_{}.ir", case.name);
        write(env!("CARGO_TARGET_TMPDIR").as_ref(), &name, &case.program.to_string());
    }
    assert_none(&failures);
}

fn the_examples_run(machine: &str) {
    assert_agree(machine, &examples());
}

fn the_smallest_example_runs_with_its_own_caller(machine: &str) {
    let (route, folder) = (route(machine), tempfile::tempdir().unwrap());
    let (assembly, program) = (folder.path().join("gcd.s"), folder.path().join("gcd"));
    output(route.command(&project("examples/programs/gcd.ir"), &assembly)).unwrap();
    let files = [project("examples/programs/gcd.c"), assembly];
    output(route.compiler().args(files).arg("-o").arg(&program)).unwrap();
    assert_eq!(output(route.runner(&program)).unwrap(), "21\n");
}

fn random_programs_run(machine: &str) {
    let seeds = std::env::var("PROGRAM_SEEDS").unwrap_or("0..1000".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    assert_agree(machine, &Vec::from_iter(seeds.map(Case::random)));
}

fn long_random_programs_run(machine: &str) {
    let size = Size { procedures: 2, statements: 1500 };
    assert_agree(machine, &Vec::from_iter((0..8).map(|seed| Case::sized(seed, size))));
}

/// Every kind of branch, taken and not, forward and backward, over stretches of every length.
fn far_branches_reach(machine: &str) {
    let conditions =
        ["Equal(i, 0)", "Less(i, turns)", "Convert(And(i, 2))", "Less(Minus(i, 2), 0)"];
    let (mut random, mut body) = (fastrand::Rng::with_seed(1), String::new());
    for (stretch, statements) in [10, 100, 1000, 45_000].into_iter().enumerate() {
        writeln!(body, "i = 4\ntop{stretch}: i = Minus(i, 1)").unwrap();
        for (turn, condition) in conditions.iter().enumerate() {
            writeln!(body, "If(NotEqual(turns, {turn}), near{stretch}_{turn})").unwrap();
            writeln!(body, "If({condition}, end{stretch})\nnear{stretch}_{turn}:").unwrap();
        }
        writeln!(body, "If(NotEqual(turns, 4), work{stretch}) Goto(end{stretch})").unwrap();
        writeln!(body, "work{stretch}:").unwrap();
        for _ in 0..statements {
            let (factor, term) = (random.u64(..) | 1, random.u64(..));
            writeln!(body, "x = Xor(Mult(x, {factor}), {term})").unwrap();
        }
        writeln!(body, "end{stretch}: x = Plus(x, 1) If(Greater(i, 0), top{stretch})").unwrap();
    }
    let calls = String::from_iter((0..6).map(|turns| format!("# expect far(7, {turns})\n")));
    let case = Case::written(
        "far",
        &format!(
            "{calls}object counter: u64
            procedure before(x: u64) -> u64 {{ Assign(counter, x) Return(Not(x)) }}
            procedure far(x: u64, turns: i64) -> u64 {{
              var i: i64
              x = Call after(x)
              If(NotEqual(turns, 5), start) Return(x)
              start: {body}
              x = Call before(x)
              Return(x)
            }}
            procedure after(x: u64) -> u64 {{ Return(Plus(x, Content(counter))) }}"
        ),
    );

    let (route, folder) = (route(machine), tempfile::tempdir().unwrap());
    let printed = route.link(std::slice::from_ref(&case), folder.path()).and_then(output).unwrap();
    assert_eq!(printed.trim_end(), case.expected().unwrap());
    let symbols =
        output(Command::new("readelf").arg("-sW").arg(folder.path().join("run"))).unwrap();
    let address = |name: &str| {
        let line = symbols.lines().find(|line| line.ends_with(name)).unwrap();
        u64::from_str_radix(line.split_whitespace().nth(1).unwrap(), 16).unwrap()
    };
    let length = address(" far_after") - address(" far_far");
    assert!(length > (1 << 20) + (100 << 10), "the procedure has only {length} bytes");
}

/// Objects, spills, preserved registers and arguments on both sides of 5 MB.
fn a_huge_frame_is_addressed(machine: &str) {
    let each = |count, text: &dyn Fn(usize) -> String| String::from_iter((0..count).map(text));
    let program = format!(
        "# expect huge(1, 2, 3, 4, 5, 6, 7, 8, -9, 10, -11)
        external sink(u64, u64, u64, u64, u64, u64, u64, u64, i8, u64, i32) -> u64
        procedure huge(p0, p1, p2, p3, p4, p5, p6, p7: u64, a: i8, b: u64, c: i32) -> u64 {{
          frame below: u8[3]
          frame middle: u64[625000]
          frame above: i32[5]
          var offset: i64, sum: u64
          {}
          Assign(AddrPlus(below, 2), a)
          Assign(AddrPlus(above, 16), c)
        fill:
          Assign.u64(AddrPlus(middle, offset), Mult(Convert(offset), b))
          offset = Plus(offset, 4000)
          If(Less(offset, 5000000), fill)
          Assign(AddrPlus(middle, 4999992), p7)
          sum = Call sink(p0, p1, p2, p3, p4, p5, p6, Content(AddrPlus(middle, 4999992)),
            Content(AddrPlus(below, 2)), Content(AddrPlus(middle, 4996000)), Content(AddrPlus(above, 16)))
          {}
          Return(Plus(Plus(sum, b), Convert(c)))
        }}",
        each(40, &|index| format!("var v{index}: u64 = Mult(p{}, {})\n", index % 8, 2 * index + 3)),
        each(40, &|index| format!("sum = Plus(Mult(sum, 31), v{index})\n")),
    );
    assert_agree(machine, &[Case::written("frame", &program)]);
}

/// Names that an assembler might take for registers, operators or its own labels.
fn symbols_stay_symbols(machine: &str) {
    let names = ["rax", "x0", "sp", "a0", "zero", "lsl", "L1", "_", "ret", "xzr", "lo12"];
    let mut text =
        "# expect w1() = 66\nprocedure t0(a: i32) -> i32 { Return(Plus(a, 1)) }\n".to_owned();
    let mut body = String::new();
    for (index, name) in names.iter().enumerate() {
        writeln!(text, "object {name}: i32 = {index}").unwrap();
        writeln!(body, "sum = Call t0(Plus(sum, Content({name})))").unwrap();
    }
    writeln!(text, "procedure w1() -> i32 {{ var sum: i32\n{body} Return(sum) }}").unwrap();
    let program = programs_support::read("names", &text);
    let (route, folder) = (route(machine), tempfile::tempdir().unwrap());
    let assembly = route.compile(&program.to_string(), folder.path()).unwrap();
    let caller =
        write(folder.path(), "main.c", "int w1(void); int main(void) { return w1() != 66; }");
    let program = folder.path().join("run");
    output(route.compiler().args([caller, assembly]).arg("-o").arg(&program)).unwrap();
    output(route.runner(&program)).unwrap();
}

/// A route that compiles something other than what the interpreter is given.
struct Altered(Compiled, &'static [(&'static str, &'static str)]);

impl Route for Altered {
    fn translate(&self, cases: &[Case], folder: &Path) -> Result<PathBuf, String> {
        let text = self.1.iter().fold(text(cases), |text, (old, new)| text.replace(old, new));
        self.0.compile(&text, folder)
    }

    fn compiler(&self) -> Command {
        self.0.compiler()
    }

    fn runner(&self, program: &Path) -> Command {
        self.0.runner(program)
    }
}

fn a_failure_is_traced_to_its_program(machine: &str) {
    let text = "# expect f() = 5
        object cell: u8 = 5
        object spare: u8
        procedure f() -> u8 {
          Assign.u8(spare, 1)
          again: If(Equal(Content.u8(cell), 0), again)
          Return(Content(cell))
        }";
    let cases = ["first", "crash", "hang", "stray", "last"].map(|name| Case::written(name, text));
    let faults = &[
        ("ObjectAddr crash_spare", "0"),
        ("hang_cell: u8[1] = \"\\x05\"", "hang_cell: u8[1]"),
        ("ObjectAddr stray_spare, 1", "ObjectAddr stray_spare, 2"),
    ];
    let failures = Altered(route(machine), faults).failures(&cases);
    let endings = [("crash", "signal 11"), ("hang", "it hung"), ("stray", "stray_spare=2")];
    assert_eq!(failures.len(), endings.len(), "{failures:?}");
    for ((name, told), (wanted, ending)) in failures.iter().zip(endings) {
        assert!(name == wanted && told.ends_with(ending), "{name}: {told}");
    }
    let failures = Altered(route(machine), &[("ObjectAddr hang_spare", "?")]).failures(&cases);
    assert!(matches!(&failures[..], [(name, _)] if name == "hang"), "{failures:?}");
}

/// Each fault is a change to the text of the back end.
fn planted_faults_are_caught(machine: &str, faults: &[(&str, &str)]) {
    let (right, folder) = (route(machine), tempfile::tempdir().unwrap());
    let text = std::fs::read_to_string(&right.spec).unwrap();
    // A stack that is less aligned cannot hold the others, and `compile` refuses them.
    let fits = |case: &Case| {
        let mut frames = case.program.procedures.iter().flat_map(|procedure| &procedure.frame);
        frames.all(|object| object.alignment <= 8)
    };
    let cases = Vec::from_iter((0..).map(Case::random).filter(fits).take(60));
    for (old, new) in faults {
        assert!(text.contains(old), "the back end no longer has `{old}`");
        let spec = write(folder.path(), "wrong.burs", &text.replace(old, new));
        let failures = Compiled { spec, ..right.clone() }.failures(&cases);
        let ran_wrong = failures.iter().any(|(_, told)| told.starts_with("expected"));
        assert!(ran_wrong, "`{new}` was not caught by running: {failures:?}");
    }
}

macro_rules! machine {
    ($machine:ident, $faults:expr) => {
        machine!($machine, $faults, the_examples_run the_smallest_example_runs_with_its_own_caller
            random_programs_run long_random_programs_run far_branches_reach
            a_huge_frame_is_addressed symbols_stay_symbols a_failure_is_traced_to_its_program);
    };
    ($machine:ident, $faults:expr, $($test:ident)*) => {
        mod $machine {
            $(#[test] fn $test() { super::$test(stringify!($machine)) })*

            #[test]
            fn planted_faults_are_caught() {
                super::planted_faults_are_caught(stringify!($machine), &$faults)
            }
        }
    };
}

// A wrong instruction, a register that is not preserved, and a stack that is not aligned.
machine!(
    riscv64,
    [("\"sra", "\"srl"), ("preserved: s0 s1", "preserved: s0"), ("align: 16", "align: 8")]
);
machine!(x86_64, [("\"sar", "\"shr"), ("preserved: rbx", "preserved:"), ("align: 16", "align: 8")]);
machine!(
    aarch64,
    [("\"asr", "\"lsr"), ("preserved: x19", "preserved:"), ("align: 16", "align: 8")]
);
