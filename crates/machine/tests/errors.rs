//! Faulty descriptions.

use backstop_machine::Machine;

#[test]
fn a_faulty_description_gets_all_its_errors() {
    let text = r#"
        pointers 32
        registers r: 32 { a, b }
        class register = r
        instruction "one {d: r}" { d = d[7:0] }
        instruction "two {d: q}" { d = d }
        instruction "three {d: r}" when d == 0 { d = d }
        instruction "four {n: number}" { n = 1 }
        instruction "five {d: r}" { d = }
        instruction "six {d: r}" { store(d, d[3:0]) }
    "#;
    let mut sources = source::Sources::default();
    let file = sources.add("faulty.isa", text);
    let errors = Machine::read(&mut sources, file, "faulty").unwrap_err();
    assert_eq!(
        errors.iter().map(|error| sources.line(error.span())).collect::<Vec<_>>(),
        [5, 6, 7, 8, 9, 10]
    );
}

/// The messages of the errors in a small machine followed by `text`.
fn errors(text: &str) -> Vec<String> {
    let mut sources = source::Sources::default();
    let head = "pointers 32 registers r: 32 { a, b } class register = r\n";
    let file = sources.add("faulty.isa", &format!("{head}{text}"));
    let errors = Machine::read(&mut sources, file, "faulty").err().unwrap_or_default();
    errors.into_iter().map(|error| error.message).collect()
}

#[test]
fn operands_and_effects_are_checked() {
    let doubling: String =
        (1..40).map(|n| format!("effect e{n}() {{ e{0}()  e{0}() }}\n", n - 1)).collect();
    for (text, message) in [
        (r#"operand o { "{x: r}" = x } instruction "i {d: o}" { d = 0 }"#, "only a register"),
        (r#"operand o:8 { "{x: r}" = x } instruction "i {d: o:9}" {}"#, "unknown operand or class"),
        (r#"operand o { "x" excused }"#, "has no value"),
        (r#"operand o { if 0 "x" = a }"#, "has no value"),
        (r#"prefix p { "({x: r})" = x }"#, "32 bits, where 1 are needed"),
        (r#"effect e() { e() } instruction "i" { e() }"#, "unknown effect"),
        (r#"effect e(x) { a = x } instruction "i" { e() }"#, "takes 1 arguments"),
        (r#"undescribed { "*a*b*" }"#, "at most two"),
        (r#"comment "--""#, "taken for a comment"),
        ("class platform = a", "holds one of `platform`"),
        ("let b = 0", "`b` is defined twice"),
        ("pointers 64", "`pointers` is defined twice"),
        ("endian big endian little", "`endian` is defined twice"),
        ("registers other: 32 { r15 pc }", "no register"),
        (r#"instruction "i" { if a == 0 { if 1 { bypass } } }"#, "not fixed"),
        (r#"instruction "i" { store(a, 0) }"#, "how many bytes"),
        (r#"for k in 255: instruction "i" { a = sext(k[7:0]) }"#, "no sign to extend"),
        (r#"comment "?""#, "taken for a comment"),
        (r#"comment "%""#, "taken for a comment"),
        (
            &format!("effect e0() {{ trap }}\n{doubling} instruction \"i\" {{ e39() }}"),
            "statements",
        ),
    ] {
        let found = errors(text);
        assert!(matches!(&found[..], [only] if only.contains(message)), "{text}: {found:?}");
    }
}

#[test]
fn a_setting_may_be_changed_only_after_its_include() {
    let is_big_endian = |text: &str| {
        let mut sources = source::Sources::default();
        let file = sources.add("variant.isa", text);
        Machine::read(&mut sources, file, "variant").ok().map(|it| it.layout.big_endian)
    };
    assert_eq!(is_big_endian(r#"include "riscv32.isa" endian big"#), Some(true));
    assert_eq!(is_big_endian(r#"endian little include "riscv32.isa""#), Some(false));
    assert_eq!(is_big_endian(r#"endian big include "riscv32.isa""#), None);
}
