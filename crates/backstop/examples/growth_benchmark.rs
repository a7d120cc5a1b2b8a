//! The processor time and memory of commands on a usual input, and on ten times as much.
//!
//! `cargo build --release && cargo run --release --example growth_benchmark [WORD]` measures the
//! rows that have WORD. It needs GNU time, tcc, qemu-user and gcc for RISC-V.

mod measure;

use itertools::Itertools;
use measure::{Outcome, backstop, cost};
use process::Scratch;

type Text = fn(usize) -> String;

/// An input of some size, and the commands that take it in turn.
struct Job {
    what: &'static str,
    usual: usize,
    files: &'static [(&'static str, Text)],
    /// One that starts with `(` only prepares for the next. `{}` is the files' folder.
    commands: &'static [&'static str],
}

const JOBS: &[Job] = &[
    Job {
        what: "rules",
        usual: 100,
        files: &[("a.burs", rules)],
        commands: &[
            "lint a.burs",
            "prove a.burs",
            "prove a.burs --html a.html --junit a.xml --sarif a.sarif",
            "(prove a.burs --json --shard 1/2 -o 1.json",
            "(prove a.burs --json --shard 2/2 -o 2.json",
            "merge 1.json 2.json",
            "test a.burs --strength 1",
            "test a.burs --strength 1 --cc tcc",
            "check a.burs",
        ],
    },
    Job {
        what: "rules to mutate",
        usual: 20,
        files: &[("a.burs", rules)],
        commands: &["assess a.burs --length 3"],
    },
    Job {
        what: "instructions",
        usual: 100,
        files: &[("a.isa", instructions), ("a.s", macros)],
        commands: &[
            "machine check a.isa --cc 'riscv64-linux-gnu-gcc -Wa,{}/a.s' --run qemu-riscv64",
        ],
    },
    Job {
        what: "forms of one mnemonic",
        usual: 100,
        files: &[("a.isa", forms)],
        commands: &["machine check a.isa --cc riscv64-linux-gnu-gcc --run qemu-riscv64"],
    },
    Job {
        what: "parameters",
        usual: 50,
        files: &[("a.txt", parameters)],
        commands: &["cover a.txt -o a.csv", "cover a.txt --verify a.csv"],
    },
    Job {
        what: "values of one parameter",
        usual: 2000,
        files: &[("a.txt", |count| format!("Id: {}\n{}", (0..count).join(", "), parameters(5)))],
        commands: &["cover a.txt"],
    },
    Job {
        what: "tests",
        usual: 2000,
        files: &[("a.tt", template)],
        commands: &["suite expand a.tt -o tests", "suite run tests --cc tcc --batch"],
    },
];

/// A rule for each of many constants, any of which can stand under any other.
fn rules(count: usize) -> String {
    let operators = [("Plus", "addiw"), ("And", "andi"), ("Or", "ori"), ("Xor", "xori")];
    let rule = |(number, (operator, mnemonic))| {
        format!(
            "rule r{number}: {operator}(a: reg, c: Const) -> d: reg  when c == {number}  \
             cost 0  emit \"{mnemonic} {{d}}, {{a}}, {{c}}\"\n"
        )
    };
    let general = operators[1..].iter().map(|(operator, mnemonic)| {
        let mnemonic = mnemonic.trim_end_matches('i');
        format!("rule {mnemonic}: {operator}(a: reg, b: reg) -> d: reg  emit \"{mnemonic} {{d}}, {{a}}, {{b}}\"\n")
    });
    let special = operators.into_iter().cycle().take(count).enumerate().map(rule);
    include_str!("../starters/riscv64.burs").to_owned() + &general.chain(special).join("")
}

/// RV64, and as many more instructions, which the assembler learns from [`macros`].
fn instructions(count: usize) -> String {
    let one = |at| format!("instruction \"flip{at} {{d: x}}, {{a: x}}\" {{ d = a ^ {at} }}\n");
    "include \"riscv64.isa\"\n".to_owned() + &(0..count).map(one).join("")
}

fn macros(count: usize) -> String {
    (0..count).map(|at| format!(".macro flip{at} d, a\nxori \\d, \\a, {at}\n.endm\n")).collect()
}

/// RV64, and as many more forms, each with an operand that no other form matches.
fn forms(count: usize) -> String {
    let form = |number| {
        format!(
            "instruction \"xori {{d: x}}, {{a: x}}, %lo({number}) + 0\" {{ d = a ^ {number} }}\n"
        )
    };
    "include \"riscv64.isa\"\n".to_owned() + &(0..count).map(form).join("")
}

fn parameters(count: usize) -> String {
    let constraint = |at| format!("IF [P{at}] = 1 THEN [P{}] <> 2;\n", at + 1);
    let constraints = (0..count - 1).step_by(5).map(constraint);
    (0..count).map(|at| format!("P{at}: 1, 2, 3, 4\n")).chain(constraints).collect()
}

fn template(count: usize) -> String {
    let file = |at| {
        format!(
            "@dir d{at}\n@file t?????.c $t([{}]) @ok 1 @ok_ @file_\n@dir_\n",
            (0..100).join(", ")
        )
    };
    "@def $t($N)\n#include <stdio.h>\n\
     int main(void) { volatile int n = $N; printf(n == $N ? \"@OK@\\n\" : \"@NG@\\n\"); return 0; }\n@def_\n"
        .to_owned()
        + &(0..count / 100).map(file).join("")
}

fn main() -> Outcome<()> {
    let word = std::env::args().nth(1).unwrap_or_default();
    println!("| Command | Usual input | Usual | Ten times |\n|---|---|--:|--:|");
    for job in JOBS {
        let is_wanted = |line: &str| job.what.contains(&word) || line.contains(&word);
        let folders = [Scratch::new()?, Scratch::new()?];
        for (folder, times) in folders.iter().zip([1, 10]) {
            for (name, text) in job.files {
                std::fs::write(folder.path().join(name), text(job.usual * times))?;
            }
        }
        for line in job.commands.iter().filter(|line| line.starts_with('(') || is_wanted(line)) {
            let words = process::split(line.trim_start_matches('('))?;
            let [usual, larger] = folders.each_ref().map(|folder| {
                std::env::set_current_dir(folder.path())?;
                let path = process::quote(&folder.path().to_string_lossy());
                cost(&backstop().args(words.iter().map(|word| word.replace("{}", &path))))
            });
            let (usual, larger) = (usual?, larger?);
            if !line.starts_with('(') {
                println!("| `{line}` | {} {} | {usual} | {larger} |", job.usual, job.what);
            }
        }
    }
    Ok(())
}
