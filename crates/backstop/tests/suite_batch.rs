//! `backstop suite run` with the machine's C compiler: batches, type sizes and the example.
#![cfg(unix)]

mod common;
mod suite_support;

use common::project;
use suite_support::{Site, assert_named_results, results};

const HEADER: &str = "#ifndef H\n#define H\n#include <stdio.h>\n#include <stdlib.h>\n\
    #define OK printf(\"@OK@\\n\")\n#define CHECK(c) puts((c) ? \"@OK@\" : \"@NG@\")\nint shared;\n#endif\n";

/// Each is a test's name, which starts with its result, what stands before `main`, and its body.
type Case<'a> = (&'a str, &'a str, &'a str);

fn site(cases: &[Case]) -> Site {
    let site =
        Site::with(&[("s/h.h", HEADER), ("cc.sh", "echo >> \"${0%/*}/calls\"; exec cc \"$@\"")]);
    for (name, before, body) in cases {
        let text = format!("#include \"h.h\"\n{before}\nint main(void) {{ {body}; return 0; }}\n");
        site.write(&format!("s/{name}.c"), text);
    }
    site
}

/// Checks the results of `count` tests alone and in batches, and gives the latter's compilations.
fn compilations(site: &Site, count: usize, more: &str) -> usize {
    for mode in ["", "--batch"] {
        site.write("calls", "");
        assert_named_results(&site.json(&format!("run s --cc 'sh cc.sh' {more} {mode}")).1, count);
    }
    site.read("calls").len()
}

#[test]
fn tests_with_the_same_names_share_one_compilation_and_nothing_else() {
    let site = site(&[
        ("pass1", "struct s { int a; } v; enum { E = 1 };\n#define N 1", "CHECK(++shared == N)"),
        ("pass2", "typedef long v; struct s { char E; };\n#define N 2", "CHECK(shared + 2 == N)"),
        (
            "pass3",
            "#undef EOF\n#define EOF 7\n#include \"h.h\"",
            "CHECK(EOF == 7 && __LINE__ == 5)",
        ),
        ("pass4", "#ifdef N\n#include <nowhere.h>\n#endif", "CHECK(EOF < 0 && GIVEN == 3)"),
        ("pass5", "static int N(void) { return L'N'; } // N's", "CHECK(N() == \"N\"[0])"),
    ]);
    assert_eq!(compilations(&site, 5, "--options -DGIVEN=3"), 1);
}

#[test]
fn the_files_of_a_test_stay_apart() {
    let main = ("static int own = 1; int other(void);", "CHECK(own + other() == 3)");
    let site = site(&[("pass_a", main.0, main.1), ("pass_b", main.0, main.1)]);
    site.write("s/pass_other.c", "static long own = 2; int other(void) { return own++; }");
    site.write("s/FILESET", "pass_a.c pass_other.c: 1\npass_b.c pass_other.c: 1\n");
    assert_eq!(compilations(&site, 2, ""), 1);
}

#[test]
fn each_fault_at_run_time_belongs_to_its_own_test() {
    let site = site(&[
        ("fail_a_few", "/* printok() printok() */", "OK"),
        ("fail_a_many", "/* printok() printok() */", "OK; OK; OK"),
        ("fail_crash", "", "OK; fflush(stdout); abort()"),
        ("fail_exit", "", "OK; exit(1)"),
        ("fail_late", "void late(void) { CHECK(0); }", "OK; atexit(late)"),
        ("fail_ng", "", "OK; CHECK(0)"),
        ("fail_status", "", "OK; return 3"),
        ("fail_stderr", "", "OK; fputs(\"@NG@\", stderr)"),
        ("pass_exit", "", "OK; exit(0)"),
        ("pass_name", "#define S(x) #x", "CHECK(sizeof S(ab) == 3 && sizeof __func__ == 5)"),
        ("pass_plain", "", "printf(\"@OK@\")"),
    ]);
    compilations(&site, 11, "");
}

#[test]
fn a_test_that_hangs_does_not_take_its_batch_with_it() {
    let site = site(&[("pass1", "", "OK"), ("pass2", "", "OK"), ("timeout", "", "OK; for (;;)")]);
    assert_eq!(compilations(&site, 3, "--time 2 --compile-time 600"), 2);
}

#[test]
fn no_test_compiles_thanks_to_a_batch() {
    for (before, body) in [
        ("int helper(void);", "CHECK(helper())"),
        ("", "CHECK(MACRO)"),
        ("int remove;", "OK"),
        ("#if 0\n#include <limits.h>\n#endif", "CHECK(INT_MAX)"),
    ] {
        let giver = "#define MACRO 1\nint helper(void) { return 1; }";
        let site = site(&[("a/pass", giver, "OK"), ("compile-error", before, body)]);
        site.write("s/a/h.h", HEADER);
        compilations(&site, 2, "");
    }
}

#[test]
fn a_batch_keeps_each_test_s_warnings() {
    let site = site(&[("pass1", "", "OK"), ("pass2", "", "int idle; OK")]);
    let report = site.json("run s --cc 'cc -Wall' --batch").1;
    assert_eq!([&report["tests"][0]["warned"], &report["tests"][1]["warned"]], [false, true]);
    assert!(site.read(report["tests"][1]["log"].as_str().unwrap()).contains("pass2.c:3"));
    site.write("cc.sh", "echo careful >&2; exec cc \"$@\"");
    assert_eq!(site.json("run s --cc 'sh cc.sh' --batch").1["option_sets"][0]["warned"], 2);
}

#[test]
fn a_compiler_with_other_sizes_is_refused() {
    let site = site(&[("pass", "", "OK")]);
    for mode in ["", "--compile-only"] {
        site.write(
            "s/runtest.cnf",
            "+{ compiler => 'cc', size => { char => 8, short => 16, int => 16 } };",
        );
        let run = site.suite(&format!("run s {mode}"));
        assert!(
            run.status == 2 && run.errors.contains(": `int` has 32 bits, not 16\n"),
            "{}",
            run.errors
        );
    }
    let run = site.suite("run s --cc false");
    assert!(run.status == 1 && run.errors.contains("not checked"), "{}", run.errors);
}

#[test]
fn the_example_passes_and_catches_a_wrong_compiler() {
    let (site, example) = (Site::with(&[]), project("examples/c99"));
    site.expand_all(
        &example,
        &example.join(if usize::BITS == 64 { "lp64.cnf" } else { "ilp32.cnf" }),
    );
    let (status, report) = site.json("run out --batch --time 120");
    assert!(status == 0 && results(&report).len() > 400, "{report:#}");
    let wrong =
        "run out --batch --time 120 --options -Dsigned=unsigned --filter bit-fields/signed02";
    assert!(results(&site.json(wrong).1).iter().all(|(_, result)| *result == "fail"));
}

#[test]
fn no_member_gains_from_another_or_from_its_prefix() {
    let body = "int main(void) { printf(\"@OK@\\n\"); return 0; }\n";
    let stringifies = "#include <stdio.h>\n#define S(x) #x\nint v;\n\
        int main(void) { if (sizeof S(v) != 2) printf(\"@OK@\\n\"); return 0; }\n";
    let site = Site::with(&[
        ("s/a.c", &format!("int printf(const char *, ...);\n{body}")),
        ("s/b.c", body),
        ("s/c.c", stringifies),
        ("s/d.c", stringifies),
    ]);
    let run = |mode| site.json(&format!("run s --cc 'cc -fno-builtin -Werror=implicit' {mode}")).1;
    let (alone, batched) = (run(""), run("--batch"));
    assert_eq!(results(&alone), results(&batched));
    assert_eq!(alone["tests"][1]["result"], "compile-error");
}

#[test]
fn the_flags_name_the_files_of_each_test_s_own_folder() {
    let test = "#include <stdio.h>\nint main(void) { puts(N ? \"@OK@\" : \"@NG@\"); return 0; }\n";
    let site = site(&[]);
    for (folder, name, value) in [("a", "pass", 1), ("b", "fail", 0)] {
        site.write(&format!("s/{folder}/{name}.c"), test);
        site.write(&format!("s/{folder}/n.h"), format!("#define N {value}\n"));
        site.write(&format!("s/{folder}/flags"), format!("-DN={value}\n"));
    }
    for options in ["'-include n.h'", "-includen.h", "@flags"] {
        compilations(&site, 2, &format!("--options {options}"));
    }
    std::fs::rename(site.path("s/b/fail.c"), site.path("s/b/pass.c")).unwrap();
    assert_eq!(compilations(&site, 2, "--options '-I.. -include ../a/n.h'"), 1);
}

#[test]
fn a_flood_that_ends_before_the_kill_is_no_pass() {
    let flood = "int i; OK; for (i = 0; i < 16384; i++) fprintf(stderr, \"%1024d\", i); \
        fputs(\".\", stderr)";
    let site = site(&[("fail", "", flood), ("later/fail", "", "abort()")]);
    site.write("s/later/h.h", HEADER);
    compilations(&site, 2, "");
}
