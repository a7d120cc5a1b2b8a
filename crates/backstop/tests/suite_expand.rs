//! `backstop suite expand`.

mod common;
mod suite_support;

use itertools::Itertools;
use suite_support::Site;

const CONFIG: &str =
    "+{ size => { char => 8, short => 16, int => 32, long => 64, pointer => 64 } };";
const EXPAND: &str = "expand t.tt --config c.cnf -o out";
const ECHO: &str = "@def $m($A)\n$A\n@def_\n";

fn site(template: &str) -> Site {
    Site::with(&[("t.tt", template), ("c.cnf", CONFIG)])
}

/// `name=text` for each file in `folder`.
fn expanded(site: &Site, folder: &str) -> String {
    let run = site.suite(EXPAND);
    assert_eq!((run.status, &*run.errors), (0, ""));
    site.files(&format!("out/{folder}"))
        .iter()
        .map(|(name, text)| format!("{name}={text}"))
        .join("")
}

fn in_dir(macros: &str, lines: &str) -> String {
    format!("{macros}@dir d\n{lines}\n@dir_\n")
}

#[test]
fn lists_multiply_and_one_counter_numbers_the_files() {
    let lines = "@file >>a??.c $m([,static], [x, y z]) @file_\n@comment\n@file no\n@comment_\n\
        @file >h.h $m(-1, f(a, b)) @file_\n@file b?.c $m(\",\", [a[0]]) @ok 2 @ok_ @file_";
    assert_eq!(
        expanded(&site(&in_dir("@def $m($A, $AB)\n$A|$AB_$Id: $ $AB(0)\n@def_\n", lines)), "d"),
        "FILESET=b4.c: 2\na00.c=|x_$Id: $ x(0)\na01.c=|y z_$Id: $ y z(0)\n\
         a02.c=static|x_$Id: $ x(0)\na03.c=static|y z_$Id: $ y z(0)\n\
         b4.c=\",\"|a[0]_$Id: $ a[0](0)\nh.h=-1|f(a, b)_$Id: $ f(a, b)(0)\n"
    );
}

#[test]
fn calls_nest_and_pass_their_parameters_on() {
    let macros = "@def $outer($A)\n$A $in_ner($in_ner($A, 1), $UINTMAX()) $LONGMIN $INTPTR()\n@def_\n\
        @def $in_ner($X, $A)\n<$X $A>\n@def_\n";
    assert_eq!(
        expanded(&site(&in_dir(macros, "@file a $outer($DOLLAR()v) @file_")), "d"),
        "a=$v <<$v 1>\n 4294967295U>\n -9223372036854775808L long\n"
    );
}

#[test]
fn refer_takes_only_the_macros() {
    let site = site(&in_dir(
        "@refer lib/define.tt @refer_\n",
        "@file >??.c $m([INT_MIN, INT_MAX]) @file_",
    ));
    site.write(
        "lib/define.tt",
        "@include\necho.inc\n@include_\n@dir other\n@file x $m(1) @file_\n@dir_\n",
    );
    site.write("lib/echo.inc", ECHO);
    assert_eq!(expanded(&site, "d"), "00.c=INT_MIN\n01.c=INT_MAX\n");
    assert!(!site.path("out/other").exists());
}

#[test]
fn the_older_dialect_makes_a_folder_named_for_the_template() {
    let template = "@multiline HEADER\n// $TYPE\n@end_multiline\n@for MODIFIER '' 'static'\n  \
        @for TYPE 'int' 'unsigned char'\n@file t???_$MODIFIER_$TYPE.c\n$HEADER\n$MODIFIER $TYPE v;\n\
        @end_file\n  @end_for\n@end_for\n";
    assert_eq!(
        expanded(&site(template), "t"),
        "t000__int.c=// int\n int v;\nt001__unsigned_char.c=// unsigned char\n unsigned char v;\n\
         t002_static_int.c=// int\nstatic int v;\n\
         t003_static_unsigned_char.c=// unsigned char\nstatic unsigned char v;\n"
    );
}

#[test]
fn cover_holds_every_pair_of_a_product_too_large_to_make() {
    let names = (0..12).map(|index| format!("$P{index}")).join(",");
    let line = format!("@file ??? $m({}) @cover 2 @cover_ @file_", ["[a,b,c]"; 12].join(","));
    let site = site(&in_dir(&format!("@def $m({names})\n{names}\n@def_\n"), &line));
    expanded(&site, "d");
    let files = site.files("out/d");
    let rows = files.values().map(|text| text.trim().split(',').collect_vec()).collect_vec();
    for (a, b) in (0..12).tuple_combinations() {
        assert_eq!(rows.iter().map(|row| (row[a], row[b])).unique().count(), 9);
    }
    assert!(rows.len() <= 20, "{}", rows.len());
}

#[test]
fn a_cover_too_large_is_refused_before_it_is_sought() {
    let names = (0..13).map(|index| format!("$P{index}")).join(",");
    let lists = ["[0,1,2,3,4,5,6,7,8,9]"; 13].join(",");
    let line = format!("@file ? $m({lists}) @cover 5 @cover_ @file_");
    let site = site(&in_dir(&format!("@def $m({names})\n{names}\n@def_\n"), &line));
    let run = site.suite(EXPAND);
    assert!(run.status == 2 && run.errors.contains("combinations of 5 values"), "{}", run.errors);
}

#[test]
fn a_bom_and_crlf_are_dropped_and_other_bytes_kept() {
    let site = site("");
    site.write(
        "t.tt",
        b"\xef\xbb\xbf@def $m()\r\n\xe5\x80\xa4\r\n@def_\r\n@dir d\r\n@file a $m() @file_\r\n@dir_",
    );
    assert_eq!(expanded(&site, "d"), "a=\u{5024}\n");
    site.write("t.tt", in_dir(ECHO, "@file a $m(1) @file_").replace('\n', "\r"));
    assert_eq!(expanded(&site, "d"), "a=1\n");
    site.write("t.tt", b"@def $m()\n\x92\x6c\r\xff\n@def_\n@dir d\n@file a $m() @file_\n@dir_");
    expanded(&site, "d");
    assert_eq!(std::fs::read(site.path("out/d/a")).unwrap(), b"\x92\x6c\r\xff\n");
}

fn assert_refused(site: &Site, file: &str, line: u64, words: &str) {
    let run = site.suite(&format!("{EXPAND} --json"));
    let report: serde_json::Value = serde_json::from_str(&run.output).unwrap();
    let finding = &report["findings"][0];
    let context = format!("{}\n{}", site.read(file), run.errors);
    assert_eq!(
        (run.status, finding["file"].as_str(), finding["line"].as_u64()),
        (2, Some(file), Some(line)),
        "{context}"
    );
    assert!(run.errors.contains(words), "{context}");
    assert!(!site.path("out").exists(), "{context}");
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    let huge = format!("@file ? $m({}) @file_", ["[0,1,2,3,4,5,6,7,8,9]"; 30].join(","));
    for (line, words) in [
        ("@file a $m(1)", "expected `@file_`"),
        ("@fiel a $m(1) @file_", "did you mean `@file`"),
        ("file a $m(1) @file_", "expected `@file`"),
        ("@file a $n(1) @file_", "unknown name `$n`"),
        ("@file a $m(1, 2) @file_", "takes 1 argument, not 2"),
        ("@file a $m([,]) @file_", "ends with a comma"),
        ("@file a $m([]) @file_", "is empty"),
        ("@file a $m([1,2) @file_", "not closed"),
        ("@file a $m([1] [2]) @file_", "after a list"),
        ("@file a $m([1,2]) @file_", "defined twice"),
        ("@file a $m(1) @ok 0 @ok_ @file_", "from 1 up"),
        ("@file a $m(1) @file_ @file b $m(1) @file_", "after `@file_`"),
        ("@file ../a $m(1) @file_", "cannot name a file"),
        ("@file >>/a $m(1) @file_", "cannot name a file"),
        ("@def $n()", "cannot stand here"),
        (&huge, "at most 100000 files"),
    ] {
        assert_refused(&site(&in_dir(ECHO, line)), "t.tt", 5, words);
    }
    for (start, line, words) in [
        ("@include x @include_\n", 1, "later line"),
        ("@include\nt.tt\n@include_\n", 2, "includes itself"),
        ("@refer none.tt @refer_\n", 1, "cannot read"),
        ("@def $m($A)\n@def_\n", 1, "no body"),
        ("@def $m\nx\n@def_\n", 1, "expected `(…)`"),
        ("@def $m($A) x\nx\n@def_\n", 1, "after the parameters"),
        ("@def $m($A, $A)\nx\n@def_\n", 1, "defined twice"),
        ("@def $m($A)\n\n$B\n@def_\n", 3, "unknown name `$B`"),
        ("@def $m($A)\n$n()\n@def_\n@def $n()\n$m(1)\n@def_\n", 5, "$m -> $n -> $m"),
        ("@def $m($A)\nx\n", 3, "open until `@def_`"),
        ("@comment\n", 1, "no `@comment_`"),
        ("@dir ..\n@dir_\n", 1, "cannot name a folder"),
        ("@dir /d\n@dir_\n", 1, "cannot name a folder"),
        ("@file a $m(1) @file_\n", 1, "outside any `@dir`"),
        ("@for A x\n@end_for\n", 1, "single quotes"),
    ] {
        assert_refused(&site(&in_dir(start, "@file a $m(1) @file_")), "t.tt", line, words);
    }
}

#[test]
fn growth_without_recursion_is_refused_too() {
    let doubling =
        (0..60).map(|n| format!("@def $m{n}()\n$m{0}()$m{0}()\n@def_\n", n + 1)).join("");
    let loops = "@for A '1' '2' '3'\n".repeat(40) + &"@end_for\n".repeat(40);
    for template in [in_dir(&(doubling + "@def $m60()\n\n@def_\n"), "@file a $m0() @file_"), loops]
    {
        let run = site(&template).suite(EXPAND);
        assert!(run.status == 2 && run.errors.contains("error[limit]"), "{}", run.errors);
    }
}

#[test]
fn a_configuration_is_data() {
    for (config, words) in [
        ("+{\n compiler => system('touch ran') };", "never executed"),
        ("+{\n compiler => \"@{[ `touch ran` ]}\" };", "would evaluate"),
        ("+{\n c_flag => [] };", "did you mean `c_flags`"),
        ("+{\n size => { int => 4 } };", "in bits"),
        ("+{ timeout => 1,\n timeout => 2 };", "twice"),
    ] {
        let site = site(&in_dir(ECHO, "@file a $m(1) @file_"));
        site.write("c.cnf", config);
        assert_refused(&site, "c.cnf", 2, words);
        assert!(!site.path("ran").exists());
    }
}

#[test]
fn only_what_backstop_wrote_is_replaced_or_deleted() {
    let site = site(&in_dir(ECHO, "@file ?.c $m([a,b,c]) @file_"));
    site.write("out/d/mine.c", "mine\n");
    expanded(&site, "d");
    site.write("out/d/2.c", "edited\n");
    site.write("t.tt", in_dir(ECHO, "@file ?.c $m(z) @file_"));
    assert!(site.suite(EXPAND).errors.contains("2.c"));
    let kept = "0.c=z\n2.c=edited\nmine.c=mine\n";
    assert_eq!(expanded(&site, "d"), kept);

    site.write("t.tt", in_dir(ECHO, "@file ?.c $m(y) @file_\n@file mine.c $m(y) @file_"));
    let run = site.suite(EXPAND);
    assert!(run.status == 2 && run.errors.contains("did not write it"), "{}", run.errors);
    assert_eq!(site.read("out/d/0.c") + &site.read("out/d/mine.c"), "z\nmine\n");
}

#[test]
fn a_suite_is_for_one_target() {
    let site = site(&in_dir(ECHO, "@file a $m($LONGMAX()) @file_"));
    expanded(&site, "d");
    site.write("c.cnf", CONFIG.replace("64", "32"));
    assert_eq!(expanded(&site, "d"), "a=2147483647L\n");
    site.write("u.tt", "@file a\n@end_file\n");
    assert!(site.suite("expand u.tt -o out").errors.contains("other type sizes"));
}

#[cfg(unix)]
#[test]
fn no_link_is_followed_out_of_the_folder() {
    for (link, target) in [("out/d", "away"), ("out/d/a", "away/a"), ("out/.backstop", "away")] {
        let site = site(&in_dir(ECHO, "@file a $m(1) @file_"));
        std::fs::create_dir_all(site.path(link).parent().unwrap()).unwrap();
        std::fs::create_dir(site.path("away")).unwrap();
        std::os::unix::fs::symlink(site.path(target), site.path(link)).unwrap();
        assert_eq!((site.suite(EXPAND).status, site.files("away").len()), (2, 0));
    }
}
