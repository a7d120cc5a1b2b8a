//! `backstop suite run`, with a compiler whose language is the shell's. A test's name starts with
//! its result.
#![cfg(unix)]

mod common;
mod suite_support;

use std::time::{Duration, Instant};
use suite_support::{Site, assert_named_results, results};

/// Joins its files into a script, and runs those lines that start with `#cc` itself.
const COMPILER: &str = r#"
echo "$*" >> "${0%/*}/calls"
while [ "$1" != -o ]; do
    case $1 in *.c) files="$files $1" ;; *) options="$options$1" ;; esac; shift
done
{ echo '#!/bin/sh'; echo "options=$options; printok() { echo @OK@; }"; cat $files; } > "$2"
chmod +x "$2"
eval "$(sed -n 's/^#cc//p' $files)"
"#;

const RUN: &str = "run s --cc 'sh cc.sh'";

fn site(files: &[(&str, &str)]) -> Site {
    let site = Site::with(&[("cc.sh", COMPILER), ("calls", "")]);
    files.iter().for_each(|(name, text)| site.write(&format!("s/d/{name}"), format!("{text}\n")));
    site
}

fn assert_results(files: &[(&str, &str)], more: &str) -> Site {
    let site = site(files);
    let (status, report) = site.json(&format!("{RUN} {more}"));
    assert_named_results(&report, files.len());
    assert_eq!(status, i32::from(files.iter().any(|(name, _)| !name.starts_with("pass"))));
    site
}

fn log(site: &Site, name: &str) -> String {
    site.read(&format!("s/.backstop/logs/cc/d/{name}.log"))
}

/// How often the compiler has been called since this was last asked.
fn calls(site: &Site) -> usize {
    let count = site.read("calls").lines().count();
    site.write("calls", "");
    count
}

#[test]
fn ng_fails_a_test_that_has_its_oks() {
    let files = [
        ("fail1.c", "echo @OK@ @NG@ # printok()"),
        ("fail2.c", "echo @OK@ @NO@ # printok()"),
        ("fail3.c", "echo @OK@; echo @NG@ >&2 # printok()"),
    ];
    assert_results(&files, "");
}

#[test]
fn the_count_of_oks_must_be_right_and_at_least_one() {
    let files = [
        ("fail_few.c", "printok # printok() printok( )"),
        ("fail_many.c", "printok; printok # printok()"),
        ("fail_silent.c", "true"),
        ("fail_zero.c", "# /** test info ** OK: 0 */"),
        ("pass_counted.c", "printok; printok # printok() printok( ) myprintok()"),
        ("pass_stated.c", "printok; printok # printok() /** test info ** OK: 2 */"),
        ("pass_unstated.c", "printok; printok"),
    ];
    assert_results(&files, "");
}

#[test]
fn death_by_a_signal_is_no_success() {
    let files = [
        ("compile-error_killed.c", "printok\n#cc kill -KILL $$"),
        ("compile-error_nothing.c", "printok\n#cc rm $2"),
        ("fail_killed.c", "printok; kill -KILL $$"),
        ("fail_status.c", "printok; exit 1"),
    ];
    assert!(log(&assert_results(&files, ""), "fail_killed.c").contains("SIGKILL"));
}

#[test]
fn standard_error_is_kept_apart_and_warnings_are_not_lost() {
    let site = assert_results(
        &[("fail.c", "printok >&2"), ("pass.c", "printok\n#cc echo careful >&2")],
        "",
    );
    assert!(log(&site, "pass.c").contains("careful"));
    assert!(site.suite(RUN).output.contains("1 with warnings"));
}

#[test]
fn a_compiler_may_print_any_bytes() {
    let text = r"#cc printf '\342\200\230x\342\200\231 \377\001\357\277\277 <&]]>' >&2; exit 1";
    let site = assert_results(&[("compile-error.c", text), ("pass.c", "printok")], "--junit r.xml");
    assert!(log(&site, "compile-error.c").contains("‘x’"));
    let xml = site.read("r.xml");
    assert!(xml.contains("tests=\"2\"") && xml.contains("failures=\"1\""), "{xml}");
    assert!(xml.contains("&lt;&amp;]]&gt;") && !xml.contains(['\u{1}', '\u{ffff}']), "{xml}");
}

#[test]
fn tests_that_share_their_first_file_are_each_counted() {
    let fileset = "b.c a.c: 2\r\n\r\na.c c.c : 2";
    let site =
        site(&[("FILESET", fileset), ("a.c", "printok"), ("b.c", "true"), ("c.c", "printok")]);
    assert_eq!(results(&site.json(RUN).1), [("d/a.c d/b.c", "fail"), ("d/a.c d/c.c", "pass")]);
    site.write("s/d/FILESET", "a.c\ne.c: 1\n");
    assert!(site.suite(RUN).errors.contains("FILESET:2"));
}

#[test]
fn no_program_holds_up_a_run() {
    let start = Instant::now();
    let files = [
        ("compile-error_floods.c", "#cc yes >&2"),
        ("fail_floods.c", "printok; yes"),
        ("pass_forks.c", "printok; sleep 600 &"),
    ];
    assert!(log(&assert_results(&files, "--time 600"), "fail_floods.c").len() < 40_000);
    let files = [
        ("timeout_compiling.c", "#cc trap '' TERM; sleep 600 & wait"),
        ("timeout_running.c", "printok; trap '' TERM; sleep 600 & wait"),
    ];
    assert_results(&files, "--time 1");
    assert!(start.elapsed() < Duration::from_secs(300));
}

#[test]
fn ctrl_c_loses_nothing_and_leaves_no_old_result_standing() {
    let blocker = "printok; [ -e ../../block ] || exit 0; kill -INT $PPID; sleep 600";
    let site = site(&[("a.c", "printok"), ("b.c", blocker), ("c.c", "printok")]);
    assert_eq!((site.json(RUN).0, calls(&site)), (0, 3));
    site.write("block", "");
    let (status, report) = site.json(&format!("{RUN} --jobs 1"));
    assert_eq!((status, results(&report), calls(&site)), (3, vec![("d/a.c", "pass")], 2));
    std::fs::remove_file(site.path("block")).unwrap();
    let resume = format!("{RUN} --resume");
    let (status, report) = site.json(&resume);
    assert_eq!((status, results(&report).len(), calls(&site)), (0, 3, 2));

    site.write("s/d/a.c", "false");
    assert_eq!((site.json(&resume).0, calls(&site)), (1, 1));
    assert_eq!((site.json("run s --cc 'sh cc.sh -g' --resume").0, calls(&site)), (1, 3));
}

#[test]
fn only_failures_are_rerun_and_their_command_repeats_them() {
    let site = site(&[("a.c", "printok"), ("b.c", "echo @NG@ here")]);
    let rerun = format!("{RUN} --failed");
    assert_eq!(site.suite(&rerun).status, 2);
    let report = site.json(RUN).1;
    let command = report["tests"][1]["command"].as_str().unwrap();
    assert!(log(&site, "b.c").contains(command));
    let again = std::process::Command::new("sh").args(["-c", command]).output().unwrap();
    assert_eq!(again.stdout, b"@NG@ here\n");
    site.write("s/d/b.c", "printok");
    assert_eq!(results(&site.json(&rerun).1), [("d/b.c", "pass")]);
    assert_eq!(results(&site.json(&rerun).1), []);
    assert!(site.files("s/.backstop/logs/cc/d").is_empty());
}

#[test]
fn option_sets_are_reported_apart_and_failures_may_be_expected() {
    let site = site(&[("a.c", "[ $options = -Dunix-O2-a ] || printok"), ("b.c", "printok")]);
    site.write("t.tt", "@dir empty\n@dir_\n");
    site.write("c.cnf", "+{ c_flags => ['-Dunix'], options => ['-O0', ['-O2', ['-a', '-b']]] };");
    assert_eq!(site.suite("expand t.tt --config c.cnf -o s").status, 0);
    let report = site.json(RUN).1;
    let sets = report["option_sets"].as_array().unwrap().iter();
    let sets: Vec<_> = sets.map(|set| format!("{} {}", set["options"], set["pass"])).collect();
    assert_eq!(sets, ["\"-O0\" 2", "\"-O2 -a\" 1", "\"-O2 -b\" 2"]);
    let with = |list: &str| {
        site.write("list", list);
        site.suite(&format!("{RUN} --expected-failures list"))
    };
    assert_eq!(with("d/a.c [-O0]").status, 1);
    let run = with("\u{feff}# known\r\nd/a.c  [-O2 -a] # why\r\nd/b.c\r\nd/gone.c");
    assert_eq!(run.status, 0);
    assert!(run.output.contains("unexpected pass: d/b.c [-O0]") && run.errors.contains("list:4"));
}

#[test]
fn tests_are_chosen_by_filter_and_shard() {
    let site = site(&[("a.c", "printok"), ("b.c", "printok"), ("-c.c", "printok")]);
    let names = |more: &str| {
        results(&site.json(&format!("{RUN} {more}")).1).iter().map(|it| it.0).collect::<String>()
    };
    assert_eq!([names("--shard 1/2"), names("--shard 2/2")], ["d/-c.cd/b.c", "d/a.c"]);
    assert_eq!(names("--filter '/[ab]' --shard 2/2"), "d/b.c");
    assert_eq!(site.suite(&format!("{RUN} --filter none")).status, 2);
}

#[test]
fn a_simulator_starts_the_program_unless_tests_are_only_compiled() {
    let site = assert_results(
        &[("compile-error.c", "#cc exit 1"), ("pass.c", "exit 1")],
        "--compile-only",
    );
    site.write("sim.sh", "[ -x \"$1\" ] && echo @OK@");
    assert_named_results(&site.json(&format!("{RUN} --run 'sh sim.sh'")).1, 2);
    for missing in
        ["run s --cc no-such-compiler", "run s", &format!("{RUN} --run no-such-simulator")]
    {
        assert_eq!(site.suite(missing).status, 2);
    }
}
