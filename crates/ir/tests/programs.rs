//! The type checker and the interpreter, on whole programs.

use backstop_ir::Type::{I32, I64, Ptr, U8};
use backstop_ir::{
    Block, Interpreter, Layout, Object, Op, Place, Procedure, Program, Stop, Tree, Type, Undefined,
};

const LAYOUT: Layout = Layout { pointer_width: 64, big_endian: false };

fn constant(ty: Type, number: i128) -> Tree {
    Tree::leaf(Op::Const, ty, number)
}

fn variable(number: i128) -> Tree {
    Tree::leaf(Op::Var, I32, number)
}

fn read(number: i128) -> Tree {
    Tree::node(Op::Content, I32, [variable(number)])
}

fn label(block: i128) -> Tree {
    Tree::leaf(Op::Label, Ptr, block)
}

/// A procedure of one `i32`, with one more variable. The entry and the exit are added.
fn procedure(mut blocks: Vec<Vec<Tree>>) -> Procedure {
    blocks[0].insert(0, Tree::leaf(Op::BeginProcedure, Ptr, 0));
    blocks.push(vec![Tree::leaf(Op::EndProcedure, Ptr, 0)]);
    let blocks =
        blocks.into_iter().map(|statements| Block { statements, ..Block::default() }).collect();
    Procedure {
        name: "f".into(),
        variable_names: Vec::new(),
        variables: vec![I32, I32],
        parameters: 1,
        result: Some(I32),
        frame: vec![Object { size: 4, alignment: 4, ..Object::default() }],
        blocks,
    }
}

/// Keeps its argument in its frame across the call.
fn factorial() -> Program {
    let slot = || Tree::leaf(Op::FrameAddr, Ptr, 0);
    let call = Tree::node(
        Op::Call,
        I32,
        [variable(1), Tree::node(Op::Minus, I32, [read(0), constant(I32, 1)])],
    );
    let product = Tree::node(Op::Mult, I32, [Tree::node(Op::Content, I32, [slot()]), read(1)]);
    let blocks = vec![
        vec![Tree::node(Op::If, I32, [read(0), label(1), label(2)])],
        vec![
            Tree::node(Op::Assign, I32, [slot(), read(0)]),
            call,
            Tree::node(Op::Return, I32, [product]),
        ],
        vec![Tree::node(Op::Return, I32, [constant(I32, 1)])],
    ];
    Program { objects: Vec::new(), procedures: vec![procedure(blocks)] }
}

#[test]
fn a_recursive_procedure_runs_and_wraps() {
    let program = factorial();
    assert_eq!(program.check(LAYOUT), Ok(()));
    let mut interpreter = Interpreter::new(&program, LAYOUT).unwrap();
    assert_eq!(interpreter.call(0, &[10], 1000), Ok(Some(3_628_800)));
    assert_eq!(interpreter.call(0, &[13], 1000), Ok(Some(6_227_020_800 % (1 << 32))));
    assert_eq!(interpreter.call(0, &[1_000_000], 1000), Err(Stop::OutOfSteps));
}

#[test]
fn memory_is_objects_in_the_targets_byte_order() {
    let address = Tree::node(
        Op::AddrPlus,
        Ptr,
        [Tree::leaf(Op::ObjectAddr, Ptr, 0), Tree::node(Op::Convert, I64, [read(0)])],
    );
    let body = vec![vec![Tree::node(Op::Return, I32, [Tree::node(Op::Content, I32, [address])])]];
    let program = Program {
        objects: vec![Object {
            name: "data".into(),
            alignment: 4,
            size: 10,
            initial: vec![1, 2, 3, 4, 5],
        }],
        procedures: vec![procedure(body)],
    };
    let run = |big_endian, offset: i64| {
        Interpreter::new(&program, Layout { big_endian, ..LAYOUT }).unwrap().call(
            0,
            &[offset as u64],
            10,
        )
    };
    assert_eq!(
        [run(false, 0), run(true, 0), run(false, 4)],
        [0x0403_0201, 0x0102_0304, 5].map(|value| Ok(Some(value)))
    );
    assert_eq!(run(false, 2), Err(Stop::Undefined(Undefined::Misaligned)));
    assert_eq!(
        [run(false, 8), run(false, -4)],
        [Err(Stop::Undefined(Undefined::OutsideObject)); 2]
    );
}

#[test]
fn the_type_checker_finds_each_planted_fault() {
    type Fault = fn(&mut Vec<Block>);
    let faults: [Fault; 10] = [
        |blocks| blocks[0].statements[1].operands[0] = constant(I64, 1),
        |blocks| blocks[0].statements[1].operands[0] = variable(0),
        |blocks| blocks[0].statements[1].operands[1] = label(7),
        |blocks| blocks[1].statements[0].operands[0] = Tree::leaf(Op::ObjectAddr, Ptr, 0),
        |blocks| blocks[1].statements[1].operands.truncate(1),
        |blocks| blocks[1].statements.truncate(2),
        |blocks| blocks[2].statements[0].operands[0] = constant(U8, 1),
        |blocks| blocks[2].statements[0].operands[0] = constant(I32, 1 << 31),
        |blocks| {
            blocks[2].statements[0].operands[0] = Tree::node(
                Op::Equal,
                Ptr,
                [Tree::node(Op::Neg, Ptr, [constant(Ptr, 0)]), constant(Ptr, 0)],
            )
        },
        |blocks| blocks.truncate(3),
    ];
    for (index, fault) in faults.iter().enumerate() {
        let mut program = factorial();
        fault(&mut program.procedures[0].blocks);
        assert!(program.check(LAYOUT).is_err(), "fault {index}");
    }
}

#[test]
fn the_checker_finds_each_faulty_declaration() {
    fn object(name: &str) -> Object {
        Object { name: name.into(), ..Object::default() }
    }
    type Fault = fn(&mut Program);
    let faults: [(Fault, &str); 11] = [
        (|program| program.procedures[0].name.clear(), "not a C identifier"),
        (|program| program.objects.push(object("a\n.byte 0")), "not a C identifier"),
        (|program| program.objects.push(object("1a")), "not a C identifier"),
        (|program| program.objects.push(object("while")), "not a C identifier"),
        (|program| program.objects.push(object("f")), "has this name"),
        (|program| program.objects.push(Object { alignment: 0, ..object("a") }), "power of two"),
        (|program| program.procedures[0].frame[0].alignment = 32, "16 at most"),
        (|program| program.procedures[0].frame[0].initial = vec![1], "no initial content"),
        (|program| program.procedures[0].blocks[1].name = "a b".into(), "a local name"),
        (|program| program.procedures[0].variable_names = vec!["a".into()], "or none has"),
        (|program| program.procedures[0].blocks.clear(), "only parameters"),
    ];
    for (fault, cause) in faults {
        let mut program = factorial();
        fault(&mut program);
        assert!(program.check(LAYOUT).unwrap_err().cause.contains(cause), "{cause}");
    }
}

#[test]
fn a_frame_has_no_content_and_only_the_alignment_that_it_asks_for() {
    let run = |program: &Program| Interpreter::new(program, LAYOUT).unwrap().call(0, &[3], 100);
    let (mut half_written, mut packed) = (factorial(), factorial());
    let store = &mut half_written.procedures[0].blocks[1].statements[0];
    (store.ty, store.operands[1]) = (U8, constant(U8, 1));
    packed.procedures[0].frame[0].alignment = 2;
    assert_eq!(run(&half_written), Err(Stop::Undefined(Undefined::Unwritten)));
    assert_eq!(run(&packed), Err(Stop::Undefined(Undefined::Misaligned)));
}

#[test]
fn an_external_procedure_needs_something_to_stand_in_for_it() {
    let mut program = factorial();
    program.procedures[0].blocks[1].statements[1].number = 1;
    program.procedures.push(Procedure {
        name: "outside".into(),
        variables: vec![I32],
        parameters: 1,
        result: Some(I32),
        ..Procedure::default()
    });
    assert_eq!(program.check(LAYOUT), Ok(()));
    let mut interpreter = Interpreter::new(&program, LAYOUT).unwrap();
    assert_eq!(interpreter.call(0, &[3], 100), Err(Stop::External(1)));
    assert_eq!(interpreter.call_with(0, &[3], 100, |_, _, given| Ok(10 * given[0])), Ok(Some(60)));
}

#[test]
fn an_operator_admits_just_its_signatures() {
    let places = Type::ALL.iter().flat_map(|&ty| [Place::Value(ty), Place::Variable(ty)]);
    let places = Vec::from_iter(places.chain([Place::Label]));
    let mut lists = vec![Vec::new()];
    for length in 0..3 {
        let shorter = Vec::from_iter(lists.iter().filter(|list| list.len() == length).cloned());
        for list in shorter {
            lists.extend(places.iter().map(|place| [&list[..], &[*place]].concat()));
        }
    }
    for &op in Op::ALL {
        let signatures = op.signatures(LAYOUT);
        let uses = Type::ALL.iter().flat_map(|&ty| lists.iter().map(move |list| (ty, list)));
        assert_eq!(
            uses.filter(|(ty, list)| op.admits(LAYOUT, *ty, list)).count(),
            signatures.len()
        );
        assert!(signatures.iter().all(|it| op.admits(LAYOUT, it.ty, &it.operands)), "{op}");
    }
}
