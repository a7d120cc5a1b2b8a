//! The reader and the printer of `.ir` files.

use backstop_ir::random::{self, Size};
use backstop_ir::{Interpreter, Layout, Listing, MAX_DEPTH, MAX_ERRORS, Names, Program};
use source::{Diagnostic, Sources};

const LAYOUT: Layout = Layout { pointer_width: 64, big_endian: false };

fn listing(text: &str, layout: Layout) -> (Sources, Result<Listing, Vec<Diagnostic>>) {
    let mut sources = Sources::default();
    let file = sources.add("test.ir", text);
    let listing = Listing::read(&sources, file, layout);
    (sources, listing)
}

fn read(text: &str) -> Program {
    listing(text, LAYOUT).1.unwrap().program
}

/// Each line with `#~ words` has one error, which says those words. No other line has any.
fn assert_errors(text: &str) {
    let (sources, listing) = listing(text, LAYOUT);
    let errors = listing.unwrap_err();
    let told = String::from_iter(errors.iter().map(|error| error.render(&sources, false)));
    let marked = text
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((number, line.split_once("#~ ")?.1)));
    let marked = Vec::from_iter(marked);
    assert_eq!(errors.len(), marked.len(), "{told}");
    for (error, (line, words)) in errors.iter().zip(marked) {
        let says = format!("{} {}", error.message, error.notes.join(" ")).contains(words);
        assert!(
            sources.line(error.span()) == line && says && !error.notes.is_empty(),
            "{words}\n{told}"
        );
    }
}

#[test]
fn the_short_forms_stand_for_the_full_ones() {
    let short = read(
        r#"
        object table: u16[] = [1, 0x0302]
        external put(i32) -> i32
        procedure f(a, b: i32) -> i32 {
          frame slot: i32
        again:
          a = Plus(b, 4)   # a comment
          Assign(slot, a)
          If(Less(a, 0), again)
          Call put(Convert(Content.u16(AddrPlus(table, 2))))
          Return(Content(slot))
        }"#,
    );
    let full = read(
        r#"
        object table: u8[4] align 2 = "\x01\0\x02\x03"
        external put(v0: i32) -> i32
        procedure f(a: i32, b: i32) -> i32 {
          var v2: i32
          frame slot: u8[4] align 4
          BeginProcedure
          Goto(Label again)
        again:
          Assign.i32(Var a, Plus.i32(Content.i32(Var b), Const.i32 4))
          Assign.i32(FrameAddr slot, Content.i32(Var a))
          If(Less.i32(Content.i32(Var a), Const.i32 0), Label again, Label L2)
        L2:
          Call.i32 put(Var v2, Convert.i32(Content.u16(AddrPlus(ObjectAddr table, Const.i64 2))))
          Return.i32(Content.i32(FrameAddr slot))
          EndProcedure
        }"#,
    );
    assert_eq!(short, full);
    assert_eq!(read(&short.to_string()), short);

    let (procedure, mut seen) = (&short.procedures[1], Vec::new());
    let (names, statement) = (Names::new(&short, procedure), &procedure.blocks[1].statements[0]);
    assert_eq!(
        names.tree(statement),
        "Assign.i32(Var a, Plus.i32(Content.i32(Var b), Const.i32 4))"
    );
    assert_eq!(
        [names.node(statement), names.node(&statement.operands[0])],
        ["Assign.i32", "Var a"]
    );

    let result =
        Interpreter::new(&short, LAYOUT).unwrap().call_with(1, &[0, 3], 100, |_, _, given| {
            seen.extend_from_slice(given);
            Ok(0)
        });
    assert_eq!((result, seen), (Ok(Some(7)), vec![0x0302]));
}

#[test]
fn data_are_laid_out_for_the_target() {
    let text =
        r#"object a: i16[3] = [-2, 'A',]  object b: ptr = 0b1_0  object c: i8[] = ["é\n", -1]"#;
    let program = listing(text, Layout { pointer_width: 32, big_endian: true }).1.unwrap().program;
    let objects = program.objects.iter().map(|it| (it.size, it.alignment, &it.initial[..]));
    let wanted: [(u32, u32, &[u8]); 3] =
        [(6, 2, b"\xff\xfe\0A"), (4, 4, b"\0\0\0\x02"), (4, 1, b"\xc3\xa9\n\xff")];
    assert_eq!(Vec::from_iter(objects), wanted);
}

#[test]
fn each_statement_has_its_place() {
    let text = "external g()\nprocedure f(a: i32) {\n a = Neg(\n a)\nnext:\n If(a, next)\n}";
    let (sources, listing) = listing(text, LAYOUT);
    let listing = listing.unwrap();
    let blocks = listing.program.procedures[1].blocks.iter().enumerate();
    let places =
        blocks.flat_map(|(index, block)| (0..block.statements.len()).map(move |at| (index, at)));
    let texts = Vec::from_iter(places.map(|(block, at)| sources.text(listing.span(1, block, at))));
    assert_eq!(texts, ["f", "a = Neg(\n a)", "next", "If(a, next)", "}", "}"]);
}

#[test]
fn no_word_is_reserved_and_names_may_be_missing() {
    let mut program = read(
        "object object: u8  object v0: u8  external Call(i32: i32)
        procedure procedure(Plus, var: i32, frame: ptr) {
          frame Const: u8
        Return:
          var = Plus(Content(Var Plus), var)
          Assign.ptr(Content(Var frame), FrameAddr Const)
          Assign.u8(object, Content(v0))
          Call Call(var)
          If(var, Label Return)
          Return
        var:
        }",
    );
    assert_eq!(read(&program.to_string()), program);
    let procedure = &mut program.procedures[1];
    procedure.variable_names.clear();
    procedure.blocks.iter_mut().for_each(|block| block.name = "same".into());
    let again = read(&program.to_string());
    let trees = |program: &Program| {
        Vec::from_iter(program.procedures[1].blocks.iter().map(|block| block.statements.clone()))
    };
    assert_eq!(trees(&again), trees(&program));
}

#[test]
fn faults_of_syntax_are_all_reported_and_cause_no_others() {
    assert_errors(
        r#"
        object a u8                                #~ expected `:`
        object b: u8[] = "open                     #~ has no end
        object c: u8[] = "\q"                      #~ the escapes are
        object d: u32 = 010                        #~ no octal
        object e: u64 = 0x1_0000_0000_0000_0000    #~ more than 64 bits
        external broken(x: int)                    #~ the types are
        procedure f(n: i32) -> i32 {
          var x, y i32                             #~ expected `:` and a type
          n = Plus(n, 1                            #~ expected `,` or `)`
          n = plus(n, 1)                           #~ did you mean `Plus`
          n = f(n)                                 #~ `Call f(…)`
          n = Plus(x, Content(a));                 #~ nothing between them
          n = Call broken(y)
          Plus(n, 1)                               #~ not a statement
          n =                                      #~ expected a tree
          var p, q: i32 = 1                        #~ declared alone
          Return n                                 #~ `Return(x)`
        }
        procedure g() {                            #~ has no end
        procedure h() { Call g() }"#,
    );
}

#[test]
fn faults_of_names_and_types_are_all_reported() {
    assert_errors(
        r#"
        object table: u8[2] = [1, 2, 3]            #~ 3 elements do not fit in 2
        object table: u8                           #~ defined twice
        object int: u8                             #~ keyword of C
        object none: u8[]                          #~ has no size
        object odd: u8 align 3                     #~ power of two
        object wide: u16[] = "ab"                  #~ a string is not made of
        object vast: u64[0x10000000]               #~ bytes at most
        object minus: u8[-1]                       #~ negative
        external put(u8)
        procedure f(n: i32, long: i64, p: ptr) -> i32 {
          frame n: u8                              #~ defined twice
          frame line: u8[64] align 64              #~ aligned to 16 at most
          frame full: u8 = 1                       #~ no initial content
          n = long                                 #~ `Convert.i32(…)`
          n = 0x80000000                           #~ the same low bits are -2147483648
          n = lonk                                 #~ did you mean `long`
          n = odd                                  #~ `Content.i32(…)`
          odd = 1                                  #~ `Assign(odd, …)`
          n = Var n                                #~ not a value
          n = Neg(n, n)                            #~ takes 1 operand
          n = Content.u8(Var n)                    #~ the suffix is `u8`
          n = Convert(Content(p))                  #~ `Content.i32`
          n = Less(1, 2)                           #~ `Less.i32`
          p = Plus(p, 1)                           #~ `AddrPlus`
          Assign(n, 1)                             #~ `n = …`
          Assign(p, AddrPlus(p, 1))                #~ `p = …`
          Assign(odd, 1)                           #~ `Assign.i32`
          n = Neg(Call f(n, long, p))              #~ a call is a statement
          n = Call put(1)                          #~ returns nothing
          long = Call f(n, long, p)                #~ returns `i32`
          Call put()                               #~ `put(u8)`
          Call puts(1)                             #~ did you mean `put`
          BeginProcedure                           #~ comes first
        again:
          If(long, again)                          #~ `NotEqual(…, 0)`
        again:                                     #~ defined twice
          Goto(agian)                              #~ did you mean `again`
          Return(1)                                #~ nothing leads
        empty:
          Return                                   #~ returns one `i32`
        last:
        }                                          #~ without returning"#,
    );
}

#[test]
fn limits_are_refused_quickly() {
    let nested = |depth: usize| {
        let (open, close) = ("Convert.i8(".repeat(depth - 1), ")".repeat(depth - 1));
        format!("procedure f(a: i8) {{ a = {open}a{close} }}")
    };
    let deepest = read(&nested(MAX_DEPTH));
    assert_eq!(read(&deepest.to_string()), deepest);
    for depth in [MAX_DEPTH + 1, 1_000_000] {
        assert_errors(&(nested(depth) + " #~ deep at most"));
    }
    let wrong = format!("procedure f() {{\n{}}}", "Goto(nowhere) x = 1\n".repeat(100_000));
    let errors = listing(&wrong, LAYOUT).1.unwrap_err();
    assert!(errors.len() <= MAX_ERRORS + 1 && errors.iter().any(|error| error.kind == "limit"));
}

#[test]
fn a_long_program_reads_back() {
    let program = random::program(1, LAYOUT, Size { procedures: 1, statements: 100_000 });
    assert!(read(&program.to_string()) == program);
}

/// Whatever the reader accepts, the checker accepts too, and it prints and reads back.
#[test]
fn mangled_text_is_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for seed in 0..3000 {
        let text = random::program(seed, LAYOUT, Size { procedures: 1, statements: 3 }).to_string();
        let mut words = Vec::from_iter(text.split_inclusive(|c: char| !c.is_alphanumeric()));
        let strays = ["é", "'", "\"", "}", "Var ", "Call ", "\nEndProcedure\n", "\nReturn\n", "-"];
        for _ in 0..random.u8(1..3) {
            let (here, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            words[here] = random.choice(["", other, other, strays[here % strays.len()]]).unwrap();
        }
        let (sources, listing) = listing(&words.concat(), LAYOUT);
        match listing {
            Ok(listing) => {
                accepted += 1;
                assert_eq!(read(&listing.program.to_string()), listing.program);
            }
            Err(errors) => {
                for error in errors {
                    assert!(!error.notes.is_empty(), "{}", error.render(&sources, false));
                }
            }
        }
    }
    assert!(accepted > 100);
}
