//! The C files of a batch.
//!
//! The k-th file of every member goes into one file, so that a test's files stay apart. Whatever
//! would make a member mean something else than it does alone is made an error of compilation.

use super::Member;
use super::library;
use super::scan::Unit;
use itertools::Itertools;
use std::io::Write;

/// What the driver prints before the first member, and after each with its result.
pub(super) const MARK: &str = "\n@BATCH@";

/// The file name that the compiler gives for lines that are no member's.
pub(super) const OWN_LINES: &str = "backstop-batch";

pub(super) fn prefix(index: usize) -> String {
    format!("bs{index}_")
}

/// The driver, and then the members' files.
pub(super) fn sources(members: &[Member]) -> Vec<Vec<u8>> {
    let file = |index| merge(&members.iter().map(|it| &it.units[index]).collect_vec());
    std::iter::once(driver(members)).chain((0..members[0].units.len()).map(file)).collect()
}

/// Calls each member's `main`. Flushing shows which one a crash belongs to.
fn driver(members: &[Member]) -> Vec<u8> {
    let stdio = library::header("stdio.h");
    let unit =
        members[0].units.iter().find(|unit| stdio.is_some_and(|it| unit.headers.contains(&it)));
    let mut text = unit.map_or(Vec::new(), |unit| unit.prologue.clone());
    let mains = (0..members.len()).map(|index| format!("{}main", prefix(index))).collect_vec();
    let (stdio, mark) = (stdio.unwrap_or_default(), MARK.escape_default());
    let _ = write!(
        text,
        "#ifndef backstop_has{stdio}\nint printf(const char *, ...);\n#endif\n{}\
         static void report(int status)\n{{\n    printf(\"{mark}%d\\n\", status);\n\
         #ifdef backstop_has{stdio}\n    fflush(stdout);\n#endif\n}}\n\
         int main(void)\n{{\n    report(0);\n{}    return 0;\n}}\n",
        mains.iter().map(|main| format!("int {main}(void);\n")).join(""),
        mains.iter().map(|main| format!("    report({main}());\n")).join(""),
    );
    text
}

/// One file of each member. They have the same prologue.
fn merge(units: &[&Unit]) -> Vec<u8> {
    let mut text = units[0].prologue.clone();
    for (index, unit) in units.iter().enumerate() {
        member(&mut text, unit, &prefix(index));
    }
    // Alone, a test may not declare what its headers do. Here the prefix would hide that.
    let _ = writeln!(text, "#line 1 \"{OWN_LINES}\"");
    let declared =
        units.iter().flat_map(|unit| &unit.names).filter(|(_, at_file_scope)| **at_file_scope);
    for name in declared.map(|(name, _)| &**name).filter(|name| *name != b"main").sorted().dedup() {
        text.extend(
            [b"#ifndef ", name, b"\nextern struct backstop_none ", name, b";\n#endif\n"].concat(),
        );
    }
    text
}

fn member(text: &mut Vec<u8>, unit: &Unit, prefix: &str) {
    // A name that the compiler, its options or a standard header define keeps its meaning.
    for name in unit.names.keys() {
        let parts: [&[u8]; 8] =
            [b"#ifdef ", name, b"\n#define ", prefix.as_bytes(), name, b" ", name, b"\n#endif\n"];
        parts.iter().for_each(|part| text.extend(*part));
    }
    let mut start = 0;
    for &cut in &unit.cuts {
        text.extend(&unit.text[start..cut]);
        text.extend(prefix.bytes());
        start = cut;
    }
    text.extend(&unit.text[start..]);
    for header in &unit.headers {
        let _ = writeln!(
            text,
            "#if defined({prefix}0has{header}) != defined(backstop_has{header})\n\
             #error this test has other headers than its batch\n#endif"
        );
    }
    // An unfinished declaration must not run on into the next member.
    let _ = writeln!(text, "extern int {prefix}0end;");
}
