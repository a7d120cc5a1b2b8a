//! The example programs and random ones, on the interpreter and as C.

mod programs_support;

use ir::random::{self, Size};
use ir::{Layout, Op, Tree, Type};
use process::Command;
use programs_support::linked::{Route, ThroughC, assert_none};
use programs_support::{Case, LAYOUT, examples, read};
use std::collections::BTreeSet;

#[test]
fn the_examples_give_the_results_that_they_state() {
    let examples = examples();
    assert!(examples.len() >= 20);
    for case in examples {
        let stated = case.calls.iter().filter(|call| call.stated.is_some()).count();
        assert!(stated > 0 && stated == case.calls.len(), "{}", case.name);
        case.expected().unwrap();
    }
    let wrong = "# expect f(2) = 5\nprocedure f(a: i8) -> i8 { Return(Plus(a, a)) }";
    assert!(Case::written("wrong", wrong).expected().is_err());
}

#[test]
fn programs_read_back_as_they_were_printed() {
    for case in examples().into_iter().chain((0..300).map(Case::random)) {
        assert!(read(&case.name, &case.program.to_string()) == case.program, "{}", case.name);
    }
}

#[test]
fn random_programs_are_defined_and_end() {
    for seed in 0..3000 {
        let case = Case::random(seed);
        case.program.check(LAYOUT).unwrap();
        case.expected().unwrap();
    }
}

#[test]
fn random_programs_suit_narrow_pointers_and_either_byte_order() {
    let layout = Layout { pointer_width: 32, big_endian: true };
    for seed in 0..200 {
        let program = random::program(seed, layout, Size::small(seed));
        program.check(layout).unwrap();
        let mut interpreter = ir::Interpreter::new(&program, layout).unwrap();
        interpreter.call_with(0, &[seed; 12], 10_000_000, |_, _, _| Ok(!seed)).unwrap();
    }
}

#[test]
fn random_programs_have_every_operator_at_every_type() {
    fn note(tree: &Tree, seen: &mut BTreeSet<ir::Signature>) {
        seen.extend(tree.signature());
        tree.operands.iter().for_each(|operand| note(operand, seen));
    }
    let (mut seen, mut branches, mut arguments) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for procedure in (0..300).flat_map(|seed| Case::random(seed).program.procedures) {
        for statement in procedure.blocks.iter().flat_map(|block| &block.statements) {
            note(statement, &mut seen);
            match statement.op {
                Op::If => branches.extend(statement.operands[0].signature()),
                Op::Call => _ = arguments.insert(statement.split_assigned().1.len()),
                _ => {}
            }
        }
    }
    for signature in Op::ALL.iter().flat_map(|op| op.signatures(LAYOUT)) {
        assert!(seen.contains(&signature), "{signature}");
        assert!(!signature.op.is_comparison() || branches.contains(&signature), "If({signature})");
    }
    assert_eq!(arguments, (0..=12).collect());
}

/// What a faulty back end might make of a node: the other signedness, or the other strictness.
fn mistaken(tree: &Tree, strictness: bool) -> Option<Tree> {
    let flipped = |operand: &Tree| {
        let ty = operand.value_type();
        let other = Type::integer(ty.width(LAYOUT), !ty.is_signed()).unwrap();
        Tree::node(Op::Convert, other, [operand.clone()])
    };
    let ordering = [Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual];
    let order = ordering.iter().position(|&op| op == tree.op);
    if strictness {
        return Some(Tree { op: ordering[order? ^ 1], ..tree.clone() });
    }
    let operands = || Vec::from_iter(tree.operands.iter().map(flipped));
    if tree.op == Op::Convert {
        let widens = tree.ty.width(LAYOUT) > tree.operands[0].value_type().width(LAYOUT);
        return widens.then(|| Tree::node(tree.op, tree.ty, operands()));
    }
    let minds = order.is_some() || matches!(tree.op, Op::Div | Op::Rem | Op::ShiftRight);
    let operands = minds.then(operands)?;
    let other = Tree::node(tree.op, operands[0].ty, operands);
    Some(Tree::node(Op::Convert, tree.value_type(), [other]))
}

/// Having an operator is not enough: its value must reach a result.
#[test]
fn random_programs_notice_each_mistaken_operator() {
    type Fault = (ir::Signature, bool, bool);
    /// Notes each fault that `tree` could have, and plants the one that is `chosen`.
    fn plant(tree: &mut Tree, chosen: Option<&Fault>, possible: &mut BTreeSet<Fault>) {
        tree.operands.iter_mut().for_each(|operand| plant(operand, chosen, possible));
        if chosen.is_some_and(|(signature, ..)| (signature.op, signature.ty) != (tree.op, tree.ty))
        {
            return;
        }
        let immediate = tree.operands.get(1).is_some_and(|second| second.op == Op::Const);
        for strictness in [false, true] {
            if let Some(wrong) = mistaken(tree, strictness) {
                let fault = (tree.signature().unwrap(), immediate, strictness);
                if chosen == Some(&fault) {
                    return *tree = wrong;
                }
                possible.insert(fault);
            }
        }
    }
    let planted = |case: &Case, chosen: Option<&Fault>| {
        let (mut case, mut possible) = (case.clone(), BTreeSet::new());
        let blocks = case.program.procedures.iter_mut().flat_map(|it| &mut it.blocks);
        for statement in blocks.flat_map(|block| &mut block.statements) {
            plant(statement, chosen, &mut possible);
        }
        (case, possible)
    };
    let (mut possible, mut noticed) = (BTreeSet::new(), BTreeSet::new());
    for case in (0..1000).map(Case::random) {
        let right = case.expected();
        for fault in planted(&case, None).1 {
            if !noticed.contains(&fault) && planted(&case, Some(&fault)).0.expected() != right {
                noticed.insert(fault.clone());
            }
            possible.insert(fault);
        }
    }
    let missed = Vec::from_iter(possible.difference(&noticed));
    assert!(possible.len() > 200 && missed.is_empty(), "{missed:?}");
}

/// Names that C has other uses for.
fn awkward_names() -> Case {
    let text = r#"
# expect _f(3) = 69
object uptr: u8[] = "??/\"\\\n"
object nothing: u8[0]
procedure _f(int: u8) -> u8 {
  var ptr, _Bool, nothing: u8
goto:
  ptr = Plus(ptr, 1)
  If(Less(ptr, int), goto)
  nothing = Convert(Equal(ObjectAddr nothing, uptr))
  Return(Plus(Plus(Plus(ptr, int), Plus(_Bool, nothing)), Content(AddrPlus(uptr, 1))))
}"#;
    Case { program: read("names", text), ..Case::written("names", text) }
}

fn c_agrees(flags: &[&str], seeds: std::ops::Range<u64>) {
    let compiler = std::env::var("CXX").unwrap_or("c++".into()).parse().unwrap();
    let route = ThroughC { compiler, flags, runner: &|path| Command::new(path.to_string_lossy()) };
    let mut cases = examples();
    cases.push(awkward_names());
    cases.extend(seeds.map(Case::random));
    assert_none(&route.failures(&cases));
}

/// A trap on anything undefined needs no library.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64", target_endian = "little"))]
fn printed_c_agrees_with_the_interpreter_and_is_defined() {
    c_agrees(&["-O0", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"], 0..60);
}

#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64", target_endian = "little"))]
fn printed_c_agrees_with_the_interpreter_when_optimised() {
    c_agrees(&["-O2", "-fstrict-aliasing"], 60..120);
}
