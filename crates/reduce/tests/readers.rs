//! The three readers on input with mistakes, past their limits, and altered at random.
//!
//! `MANGLE_ROUNDS=N` sets how many files are altered.

mod support;

use backstop_reduce::Options;
use itertools::Itertools;
use rayon::prelude::*;
use remopla::Format::{self, Boolean, Pds, Remopla};
use support::{random, read, rewritten, setting};

/// Each line that has an error ends with a comment `//~ words` that its message must have.
fn assert_errors(text: &str, format: Format) {
    let found = read(text, format).err().unwrap_or_default();
    let marked =
        (1..).zip(text.lines()).filter_map(|(at, line)| Some((at, line.split_once("//~ ")?.1)));
    let marked = marked.collect_vec();
    let is_as_marked = |(found, marked): (&(usize, String), &(usize, &str))| {
        found.0 == marked.0 && found.1.contains(marked.1)
    };
    assert!(
        found.len() == marked.len() && found.iter().zip(&marked).all(is_as_marked),
        "{found:#?}"
    );
}

#[test]
fn every_error_in_remopla_is_reported_and_none_echoes() {
    let text = "define N 1 / 0 //~ expected a constant
        int x(2), wide; //~ has no width
        struct pair { int low(1) bool high; } p; //~ expected `;`
        bool b;
        module void lost(); //~ has no body
        init main;
        module int(2) f(int n(2)) {
            return b; //~ expected an int
        }
        module void g(float y) { inside: skip; } //~ expected a type
        module void main() {
            wide = N, p.low = 1;
            x = 1 @ 2; //~ no meaning
            /* note */ //~ no block comments
            if
            :: x -> x = 1; //~ expected a bool
            :: b -> y1 = 1; lost(); //~ unknown variable `y1`
            :: else -> goto nowhere; //~ unknown label `nowhere`
            fi;
            g(); goto inside;
            q <a> --> q <a> (z = 1) //~ unknown variable `z`
            fork f(1); //~ `fork`
        }";
    assert_errors(text, Remopla);
}

#[test]
fn every_error_in_the_other_formats_is_reported() {
    let pds = "global int g(2); int h; //~ has no width
        (q <a>)
        q <a> -> q <b> (g' = 1) //~ expected `-->`
        q <b> --> q <c> (k' = 1) //~ unknown variable `k`
        q <c> --> q <d> (h' = 1)
        q <d> --> q <> (g') //~ expected a bool";
    assert_errors(pds, Pds);
    let program = "decl g, g; //~ defined twice
        void main() begin
            h := T; //~ unknown variable `h`
            if (g) then g := 2; else skip; fi //~ expected a Boolean expression
            while (g do skip; od //~ expected `)`
            f(g); //~ the number of arguments
            goto away; //~ unknown label `away`
        end
        void f() begin skip end //~ expected `;`";
    assert_errors(program, Boolean);
}

#[test]
fn names_may_have_any_letters_and_braces_start_comments_in_a_pds_file() {
    assert_errors("int größe(2); init größer; größer: größe = 1;", Remopla);
    assert_errors("decl 旗; void main() begin 旗 := T; end", Boolean);
    assert_errors(
        "global int g(2);\n(q <a>)\n{ main\nq <a> --> q <é> (g' = {g + 1} * 2)\n} done",
        Pds,
    );
    assert_errors("int x\u{fffd}(2); //~ not UTF-8\ninit a; a: skip;", Remopla);
}

#[test]
fn chains_of_and_and_of_or_may_be_of_any_length() {
    let chain = format!("b{}{}", " | b || b".repeat(20_000), " & b && b".repeat(20_000));
    assert_errors(&format!("decl b; void main() begin assume({chain}); end"), Boolean);
    assert_errors(&format!("bool b; init a; a: skip (b{});", " && b".repeat(20_000)), Remopla);
}

#[test]
fn what_would_outgrow_the_stack_or_the_memory_is_refused() {
    let each = |count, text: &str| (0..count).map(|at| text.replace('@', &at.to_string())).join("");
    let deep = |open: &str, middle: &str, close: &str| {
        format!("{}{middle}{}", open.repeat(200_000), close.repeat(200_000))
    };
    let wide = format!("struct s {{ {} }};", each(4000, "bool f@;"));
    let (nesting, parts) = ("levels of nesting", "parts in the model");
    let operators = "operators in one expression";
    for (format, text, wanted) in [
        (Remopla, format!("init a; a: skip {};", deep("(", "true", ")")), nesting),
        (Remopla, format!("int a[2](1); init b; b: {} = 1;", deep("a[", "0", "]")), nesting),
        (Remopla, format!("init a; a: {}", deep("if :: true -> ", "skip;", "fi ")), nesting),
        (Remopla, format!("{} init a;", deep("struct {", "bool b;", "} s;")), nesting),
        (
            Remopla,
            format!("bool b; init a; a: skip (b{});", each(20_000, " ^^ A i (0,0) b")),
            operators,
        ),
        (
            Boolean,
            format!("void main() begin assert(T{}); end", each(20_000, " => T | T")),
            operators,
        ),
        (Remopla, format!("{wide} {} init a;", each(4000, "struct s v@;")), parts),
        (
            Remopla,
            format!("{wide} struct s u, v; init a; a: u = v{};", each(4000, ", u = v")),
            parts,
        ),
        (Pds, format!("(q <a>) q <a> --> q <> ({})", deep("{", "1", "}")), nesting),
        (
            Pds,
            format!("global {} (q <a>) {}", each(9000, "bool g@;"), each(9000, "q <a> --> q <>\n")),
            parts,
        ),
        (Boolean, format!("void main() begin assert{}; end", deep("(", "T", ")")), nesting),
        (
            Boolean,
            format!("void main() begin {} end", deep("if (*) then ", "skip;", "fi ")),
            nesting,
        ),
        (
            Boolean,
            format!("void main() begin enforce T{}; {} end", each(999, "^T"), each(9000, "skip;")),
            parts,
        ),
    ] {
        let attempt = std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn(move || read(&text, format).err());
        let errors = attempt.unwrap().join().unwrap().expect(wanted);
        assert!(errors.iter().any(|error| error.1.contains(wanted)), "{errors:?}");
    }
}

#[test]
fn an_altered_file_is_refused_or_reduced_to_one_that_can_be_read() {
    let alter = |seed: u64| {
        let (format, text) = match seed % 4 {
            0 => (Pds, include_str!("cases/states.pds").to_owned()),
            1 => (Boolean, include_str!("cases/functions.bp").to_owned()),
            _ => (Remopla, random::model(seed)),
        };
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pieces = text.split_inclusive([' ', '\n', '(', ';', '<']).collect_vec();
        for _ in 0..random.usize(1..4) {
            let [at, other] = [(); 2].map(|()| random.usize(..pieces.len()));
            match random.u32(..4) {
                0 => pieces[at] = "",
                1 => pieces.swap(at, other),
                2 => pieces.insert(at, pieces[other]),
                _ => pieces[at] = pieces[other],
            }
        }
        let text = pieces.concat();
        let outcome = std::panic::catch_unwind(|| match read(&text, format) {
            Ok(model) if format == Remopla => rewritten(&model, &Options::default()).1.stages.len(),
            Ok(model) => backstop_reduce::reduce(&model, &Options::default()).unwrap().stages.len(),
            Err(_) => 0,
        });
        outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{text}")) > 0
    };
    let rounds = setting("MANGLE_ROUNDS", 2000);
    let accepted = (0..rounds).into_par_iter().filter(|&seed| alter(seed)).count() as u64;
    assert!(0 < accepted && accepted < rounds);
}
