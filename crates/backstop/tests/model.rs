//! `backstop model`, as a user runs it.

mod common;
#[path = "../examples/model_benchmark/translate.rs"]
mod translate;

use common::{Run, backstop, list, project};
use serde_json::{Value, json};
use std::path::Path;

fn model(job: &str, path: &Path, more: &str) -> Run {
    backstop(["model", job, path.to_str().unwrap()].into_iter().chain(more.split_whitespace()))
}

/// Runs on a file of that name and text.
fn on_text(job: &str, name: &str, text: &str, more: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    model(job, &folder.path().join(name), more)
}

fn object(run: &Run) -> Value {
    serde_json::from_str(&run.output).unwrap_or_else(|_| panic!("{}", run.errors))
}

const COUNTDOWN: &str = include_str!("../../../examples/remopla/countdown.rem");

#[test]
fn the_exit_status_is_the_verdict() {
    let check = |more| on_text("check", "a.rem", COUNTDOWN, more);
    let unreachable = check("--label still_locked --json");
    assert_eq!(
        (unreachable.status, object(&unreachable)),
        (0, json!({"label": "still_locked", "reachable": false}))
    );
    assert_eq!(check("--label done").status, 1);
    let unknown = check("--label donne");
    assert!(unknown.status == 2 && unknown.errors.contains("did you mean `done`?"));
}

#[test]
fn a_trace_is_in_the_original_lines_and_variables_with_or_without_reduction() {
    let trace = |more| object(&on_text("check", "a.rem", COUNTDOWN, more));
    let report = trace("--label done --json");
    let lines: Vec<_> =
        list(&report, "trace").iter().map(|step| step["line"].as_u64().unwrap()).collect();
    assert_eq!(
        lines,
        [9, 10, 11, 12, 13, 22, 25, 27, 28, 29, 22, 25, 27, 28, 29, 22, 24, 30, 31, 30, 31, 16, 16]
    );
    let last = json!({"line": 16, "module": "main", "label": "done", "depth": 0, "values": {"locked": false, "v0": 2, "s0": 2}});
    assert_eq!(list(&report, "trace").last(), Some(&last));
    assert_eq!(report, trace("--label done --json --no-reduce"));
}

#[test]
fn a_trace_tells_apart_things_with_one_name() {
    let last_values = |text| {
        let report = object(&on_text("check", "a.pds", text, "--label b --json"));
        list(&report, "trace").last().unwrap()["values"].clone()
    };
    let state = "global int state(2); (q <a>) q <a> --> p <b> (state' = 3)";
    assert_eq!(last_values(state), json!({"state": 3, "state_": "p"}));
    let hiding = "global int x(2); local (b) int x(2); (q <s>) \
        q <s> --> q <a> (x' = 1)  q <a> --> q <b> (x' = 2)";
    let values = last_values(hiding);
    assert!(values["x"].is_u64() && values["x_"] == 2, "{values}");
}

#[test]
fn files_as_windows_saves_them_give_the_same_answer() {
    let saved = format!("\u{feff}{}", COUNTDOWN.replace('\n', "\r\n").replace("  ", "\t"));
    let [clean, saved] =
        [COUNTDOWN, &saved].map(|text| on_text("check", "a.rem", text, "--label done").output);
    assert_eq!(clean, saved);
}

#[test]
fn reduce_writes_the_model_and_reports_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) =
        (project("examples/remopla/countdown.rem"), folder.path().join("small.rem"));
    let report = object(&model("reduce", &input, &format!("--json -o {}", output.display())));
    assert_eq!(
        report["before"],
        json!({"variables": 6, "bits": 41, "points": 16, "heads": ((9 << 17) + (7 << 25)).to_string()})
    );
    assert_eq!((&report["after"]["variables"], &report["covering"]), (&json!(1), &json!("exact")));
    assert_eq!(object(&model("reduce", &output, "--json"))["before"], report["after"]);
    assert_eq!(
        ["done", "still_locked"].map(|it| model("check", &output, &format!("--label {it}")).status),
        [1, 0]
    );

    let names = |more| {
        list(&object(&model("reduce", &input, more)), "reductions")
            .iter()
            .map(|it| it["name"].to_string())
            .collect::<String>()
    };
    assert_eq!(names("--json --only replace,remove,fold --without fold"), r#""replace""remove""#);
    let before = std::fs::read(&output).unwrap();
    assert_eq!(model("reduce", &output, &format!("-o {}", output.display())).status, 2);
    assert_eq!(std::fs::read(&output).unwrap(), before);
}

#[test]
fn past_a_limit_the_answer_is_undecided() {
    let endless = "int x(32); init main; module void main() { x = 0; do :: true -> x = x + 1; :: x == 4000000000 -> hit: skip; od }";
    let timed = on_text("check", "a.rem", endless, "--label hit --json --time 0.3");
    assert_eq!(
        (timed.status, object(&timed)),
        (3, json!({"label": "hit", "reachable": null, "undecided": "time"}))
    );
    assert!(timed.errors.contains("steps"));
    let product =
        "int x(32), y(32), z(32); init main; module void main() { skip (x * y == z); hit: skip; }";
    let full = on_text("check", "a.rem", product, "--label hit --memory 8");
    assert!(full.status == 3 && full.output.contains("--memory"));
    assert_eq!(on_text("reduce", "a.rem", endless, "--exact --time 0.3").status, 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_the_address_space_ends_in_an_answer() {
    let folder = tempfile::tempdir().unwrap();
    let deep = "init main; module void f(int n(16)) { bool wide[60000]; if :: n > 0 -> f(n - 1); :: else -> skip; fi }
        module void main() { f(2000); hit: skip; }";
    let huge = "int a[65536](64); init main; main: skip (a[1] == a[2]); hit: skip;";
    for (text, more, status) in [(deep, "", 1), (huge, "--no-reduce", 3)] {
        std::fs::write(folder.path().join("a.rem"), text).unwrap();
        let script =
            format!("ulimit -v 4000000; exec \"$0\" model check a.rem --label hit --jobs 1 {more}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_backstop")]).current_dir(&folder);
        assert_eq!(shell.output().unwrap().status.code(), Some(status), "{text}");
    }
}

#[test]
fn labels_may_be_qualified_and_constants_overridden() {
    let pds = "define N 1 global int g(N); (q <a>) q <a> --> p <b> (g = 3)";
    let status = |more| on_text("check", "a.PDS", pds, more).status;
    assert_eq!(
        ["--label p:b", "--label p:b -D N=2", "--label q:b -DN=2", "--label b -DN=2"].map(status),
        [0, 1, 0, 1]
    );
    assert_eq!(["--label r:b", "--label p:b -D M=2"].map(status), [2, 2]);
    let open = pds.replace("define N 1 ", "");
    assert_eq!(on_text("check", "a.pds", &open, "--label p:b -D N=2").status, 1);
    let program = "void f() begin L: skip; end void main() begin L: skip; end";
    assert_eq!(
        ["L", "main:L", "f:L"].map(|it| on_text(
            "check",
            "a.bp",
            program,
            &format!("--label {it}")
        )
        .status),
        [1, 1, 0]
    );
    assert_eq!(on_text("reduce", "a.bp", program, "").status, 2);
}

#[test]
fn bad_input_is_named_with_its_line() {
    let deep = format!("skip ({}true{});", "(".repeat(5000), ")".repeat(5000));
    for (statement, message) in [
        ("fork main();", "`fork` is not supported"),
        ("x = b;", "expected an int, found a bool"),
        ("x = -1;", "no unary minus"),
        ("skip (b != b);", "bools have no `!=`"),
        ("xx = 1;", "did you mean `x`?"),
        ("retrun;", "did you mean `return`?"),
        ("goto nowhere;", "unknown label `nowhere`"),
        ("l: skip; l: skip;", "the label `l` is defined twice"),
        ("later();", "needs a prototype"),
        ("x = main();", "`main` is void"),
        ("main(1);", "too many arguments"),
        ("x[0] = 1;", "the number of indices"),
        ("int y;", "has no width"),
        ("int x(2);", "a local cannot hide a global"),
        ("int y(65);", "from 1 to 64 bits"),
        ("bool y[100000];", "at most 65536 cells"),
        ("/* note */", "no block comments"),
        (&deep, "levels of nesting"),
    ] {
        let text = format!("int x(2); bool b; init main;\nmodule void main() {{\n{statement}\n}}");
        let run = on_text("reduce", "a.rem", &text, "");
        assert!(
            run.status == 2 && run.errors.contains(message) && run.errors.contains("a.rem:3"),
            "{}",
            run.errors
        );
    }
}

#[test]
fn only_the_recursive_fibonacci_of_the_benchmark_fails_its_assertion() {
    for entry in project("examples/remopla/benchmark").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = translate::translate(&std::fs::read_to_string(&path).unwrap(), 4);
        let status = |label: &str, more| {
            on_text("check", "a.rem", &text, &format!("--label {label} {more}")).status
        };
        let fails = i32::from(path.ends_with("recursive_fibonacci.prog"));
        assert_eq!(
            ["", "--no-reduce"].map(|more| status(translate::FAILURE, more)),
            [fails; 2],
            "{path:?}"
        );
        // A program that blocked early would be quick to check, and prove nothing.
        assert_eq!(status(translate::last_label(&text), ""), 1, "{path:?}");
    }
}
