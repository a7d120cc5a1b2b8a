//! The reader and the printer of `.ir` files.

use backstop_ir::{Interpreter, Layout, Listing, Names, Program};
use source::Sources;

const LAYOUT: Layout = Layout { pointer_width: 64, big_endian: false };

fn read(text: &str) -> Program {
    let mut sources = Sources::default();
    let file = sources.add("test.ir", text);
    match Listing::read(&sources, file, LAYOUT) {
        Ok(listing) => listing.program,
        Err(errors) => {
            panic!("{}", String::from_iter(errors.iter().map(|it| it.render(&sources, false))))
        }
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
