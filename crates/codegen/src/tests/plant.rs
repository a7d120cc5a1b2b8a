//! The faults. One that is planted before the code is written shows in the assembly and in the
//! certificate alike, so that the two still agree.

use crate::Frame;
use crate::finish::Allocated;
use fastrand::Rng;
use ir::{Op, Program, Tree};
use machine::Machine;
use regalloc2::{Allocation, Block, Edit, Inst, PReg, ProgPoint, RegClass, SpillSlot};

macro_rules! kinds {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind { $($name),* }

        impl Kind {
            pub const ALL: [Kind; [$(Kind::$name),*].len()] = [$(Kind::$name),*];
        }
    };
}

kinds! {
    OtherLeaf OtherOperator SwappedOperands LostStatement OtherData
    OverlappingObjects
    OtherRegister OtherCopy LostCopy StrayCopy LateCopy LostSave OtherSaveSlot OtherFrameSize OtherTarget
    LostLine RepeatedLine SwappedLines OtherWord OtherDigit
}

fn pick<'a, T>(all: &'a mut [T], random: &mut Rng) -> Option<&'a mut T> {
    random.choice(0..all.len()).map(|index| &mut all[index])
}

/// A program that the selector might have taken `program` for.
pub fn in_program(program: &Program, kind: Kind, random: &mut Rng) -> Option<Program> {
    let mut program = (kind <= Kind::OtherData).then(|| program.clone())?;
    if kind == Kind::OtherData {
        *pick(&mut pick(&mut program.objects, random)?.initial, random)? ^= 1 << random.u8(..8);
        return Some(program);
    }
    let statements = &mut pick(&mut program.procedures[0].blocks, random)?.statements;
    let position = random.usize(..statements.len());
    if kind == Kind::LostStatement {
        statements.remove(position);
        return Some(program);
    }
    let mut tree: &mut Tree = &mut statements[position];
    while !tree.operands.is_empty() {
        let has_inner = tree.operands.iter().any(|operand| operand.operands.len() > 1);
        if kind != Kind::OtherLeaf && (!has_inner || random.u8(..3) == 0) {
            break;
        }
        tree = pick(&mut tree.operands, random)?;
    }
    match (kind, &mut tree.operands[..]) {
        (Kind::OtherLeaf, _) => tree.number += i128::from(random.i8(-3..=3)),
        (Kind::SwappedOperands, [.., one, other]) => std::mem::swap(one, other),
        (Kind::OtherOperator, _) => {
            let class = |op: &Op| (op.is_arithmetic(), op.is_comparison(), op.arity());
            let like =
                Op::ALL.iter().filter(|op| class(op) == class(&tree.op) && **op > Op::Convert);
            tree.op = **pick(&mut Vec::from_iter(like), random)?;
        }
        _ => return None,
    }
    Some(program)
}

pub fn in_frame(frame: &mut Frame, kind: Kind, random: &mut Rng) -> Option<()> {
    let offset = pick(&mut frame.objects, random).filter(|_| kind == Kind::OverlappingObjects)?;
    *offset = offset.checked_sub(16 * random.u64(1..4))?;
    Some(())
}

pub fn in_allocation(allocated: &mut Allocated, kind: Kind, random: &mut Rng) -> Option<()> {
    let Allocated { convention, frame, graph, allocation, saved, size, .. } = allocated;
    let slots = allocation.num_spillslots;
    let register = |random: &mut Rng| {
        Allocation::reg(PReg::new(random.usize(..convention.registers.len()), RegClass::Int))
    };
    let slot = |random: &mut Rng| Allocation::stack(SpillSlot::new(random.usize(..=slots)));
    let edits = &mut allocation.edits;
    match kind {
        Kind::OtherRegister => *pick(&mut allocation.allocs, random)? = register(random),
        Kind::OtherCopy => {
            let (_, Edit::Move { from, to }) = pick(edits, random)?;
            let end = if random.bool() { from } else { to };
            *end = if end.is_reg() { register(random) } else { slot(random) };
        }
        Kind::LostCopy => _ = edits.remove(random.choice(0..edits.len())?),
        Kind::StrayCopy => {
            let (from, to) =
                (register(random), if random.bool() { register(random) } else { slot(random) });
            edits.push((
                ProgPoint::before(Inst::new(random.usize(..graph.steps.len()))),
                Edit::Move { from, to },
            ));
        }
        Kind::LateCopy => {
            let (point, _) = pick(edits, random)?;
            *point = ProgPoint::before(Inst::new(point.inst().index() + random.usize(1..4)));
        }
        Kind::LostSave => _ = saved.remove(random.choice(0..saved.len())?),
        Kind::OtherSaveSlot => pick(saved, random)?.1 = frame.slot(random.usize(..=slots) as u64),
        Kind::OtherFrameSize => *size = size.checked_sub(16 * random.u64(1..4))?,
        Kind::OtherTarget => {
            let target = Block::new(random.usize(1..graph.nodes.len()));
            *pick(&mut pick(&mut graph.nodes, random)?.successors, random)? = target;
        }
        _ => {}
    }
    edits.sort_by_key(|(point, _)| *point);
    Some(())
}

/// `assembly` with a fault, if this kind is one of the text.
pub fn in_text(assembly: &str, machine: &Machine, kind: Kind, random: &mut Rng) -> Option<String> {
    let lines = (kind >= Kind::LostLine).then(|| assembly.lines().map(str::to_owned))?;
    let mut lines = Vec::from_iter(lines);
    let at = random.usize(1..lines.len());
    match kind {
        Kind::LostLine => _ = lines.remove(at),
        Kind::RepeatedLine => lines.insert(at, lines[random.usize(..lines.len())].clone()),
        Kind::SwappedLines => lines.swap(at - 1, at),
        Kind::OtherWord => {
            // A mnemonic for a mnemonic, a register for a register, a label for a label.
            let words = |text| str::split(text, |it| !machine::is_word_character(it) && it != '%');
            let class =
                |word: &str| (machine.register_written(word).map(|it| it.1), word.starts_with('.'));
            let line = lines[at].clone();
            let old = random.choice(Vec::from_iter(words(&line).filter(|word| !word.is_empty())));
            let like =
                words(assembly).filter(|new| !new.is_empty() && old.map(class) == Some(class(new)));
            if let Some((old, new)) = old.zip(random.choice(Vec::from_iter(like))) {
                lines[at] = line.replacen(old, new, 1);
            }
        }
        _ => {
            let digits = lines[at].match_indices(|it: char| it.is_ascii_digit()).map(|it| it.0);
            if let Some(digit) = random.choice(Vec::from_iter(digits)) {
                lines[at].replace_range(digit..=digit, &random.digit(10).to_string());
            }
        }
    }
    Some(lines.join("\n") + "\n")
}
