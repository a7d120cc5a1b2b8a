//! Compile-time expressions: their bounds, their parts, and their text.

use formula::IntBinary::{self, *};
use formula::{Int, IntUnary};
use spec::Instance;

/// The most characters of an expression that are shown.
const MAX_SHOWN: usize = 64;

/// The conditions of which all must hold for `condition` to.
pub(crate) fn conjuncts(condition: &Int) -> Vec<&Int> {
    match condition {
        Int::Binary(Both, sides) => sides.iter().flat_map(conjuncts).collect(),
        _ => vec![condition],
    }
}

/// Each bound in `int`, beside itself moved by one.
///
/// `way` is 1 to make `int` true more often, -1 for less often, and 0 for either.
pub(crate) fn moved_bounds(int: &Int, way: i8) -> Vec<(Int, Int)> {
    let within = |ints: &[Int], way| ints.iter().flat_map(|int| moved_bounds(int, way)).collect();
    match int {
        Int::Binary(op @ (Less | LessEqual | Greater | GreaterEqual), sides) => {
            let moved = |by: i8| {
                let by = if matches!(op, Less | LessEqual) { by } else { -by };
                let [left, right] = (**sides).clone();
                match left {
                    Int::Literal(_) => left.binary(Subtract, Int::literal(by)).binary(*op, right),
                    _ => left.binary(*op, right.binary(Add, Int::literal(by))),
                }
            };
            let steps = [1, -1].into_iter().filter(|&by| way == 0 || by == way);
            steps.map(|by| (int.clone(), moved(by))).collect()
        }
        Int::Binary(Both | Either | And | Or, sides) => within(&sides[..], way),
        Int::Binary(Equal, sides) if sides[1] == Int::literal(0) => within(&sides[..1], -way),
        _ => within(int.operands(), 0),
    }
}

/// `int` with the names of `instance`. The middle of a long one is left out.
pub(crate) fn shown(int: &Int, instance: &Instance) -> String {
    let text: Vec<char> = written(int, instance).chars().collect();
    match text.len().checked_sub(MAX_SHOWN) {
        None | Some(0) => text.into_iter().collect(),
        Some(excess) => {
            let (start, end) = (&text[..MAX_SHOWN / 2], &text[MAX_SHOWN / 2 + excess..]);
            format!("{}...{}", String::from_iter(start), String::from_iter(end))
        }
    }
}

fn written(int: &Int, instance: &Instance) -> String {
    let is_comparison =
        |op: &IntBinary| matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
    let part = |part: &Int| match (int, part) {
        (Int::Binary(Both | Either, _), Int::Binary(op, _)) if is_comparison(op) => {
            written(part, instance)
        }
        (_, Int::Binary(..) | Int::Choose(_)) => format!("({})", written(part, instance)),
        _ => written(part, instance),
    };
    match int {
        Int::Literal(number) if number.unsigned_abs() > 0xffff => {
            format!("{}{:#x}", if *number < 0 { "-" } else { "" }, number.unsigned_abs())
        }
        Int::Literal(number) => number.to_string(),
        Int::Number(slot) => instance.numbers[*slot].name.clone(),
        Int::SameRegister(a, b) => {
            format!("same({}, {})", instance.registers[*a].name, instance.registers[*b].name)
        }
        Int::Unary(IntUnary::Log2, operand) => format!("log2({})", written(operand, instance)),
        Int::Unary(IntUnary::TrailingZeros, it) => format!("ctz({})", written(it, instance)),
        Int::Binary(op, sides) => format!("{} {} {}", part(&sides[0]), op.mark(), part(&sides[1])),
        Int::Choose(it) => format!("{} ? {} : {}", part(&it[0]), part(&it[1]), part(&it[2])),
    }
}
