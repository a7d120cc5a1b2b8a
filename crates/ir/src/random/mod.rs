//! Seeded random programs that are defined and that end, for testing code generators.
//!
//! Divisors, shift counts and indexes are masked into range. Each backward branch spends fuel, and
//! a procedure calls only later ones. An address is only followed, or compared with another in the
//! same object, so no result and no final byte of memory depends on where objects lie.

mod memory;
mod statements;
mod values;

use crate::{Block, Layout, Object, Op, Procedure, Program, Tree, Type};
use fastrand::Rng;
use memory::Region;

/// What the name of an external procedure's parameter starts with, if it is the address of a byte
/// that the callee may read and write. Any other `ptr` that it is given is only a number.
pub const ADDRESS_PARAMETER: &str = "address";

/// The most arguments in a call.
const MAX_ARGUMENTS: usize = 12;

/// How large a program is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// How many procedures it defines: at least 1. Its running time may grow as a power of this.
    pub procedures: usize,
    /// About how many statements each has, between its start and its end.
    pub statements: usize,
}

impl Size {
    /// The size of a usual test, chosen by `seed`.
    pub fn small(seed: u64) -> Size {
        let mut random = Rng::with_seed(!seed);
        Size { procedures: random.usize(1..=4), statements: random.usize(4..60) }
    }
}

/// A program whose first procedure may be called with any arguments, any number of times.
///
/// Its external procedures may return any value. `layout` has pointers of 32 or 64 bits.
pub fn program(seed: u64, layout: Layout, size: Size) -> Program {
    let mut random = Rng::with_seed(seed);
    let (objects, regions) = memory::globals(&mut random, layout);
    let defined = size.procedures.max(1);
    let count = defined + random.usize(0..=2);
    let procedures = (0..count).map(|index| heading(&mut random, index, defined)).collect();
    let mut program = Program { objects, procedures };
    for index in 0..defined {
        let builder = Builder {
            random: &mut random,
            layout,
            program: &program,
            index,
            defined,
            procedure: program.procedures[index].clone(),
            numbers: Default::default(),
            cursors: Vec::new(),
            regions: regions.clone(),
            cells: None,
            sum: 0,
            calls_left: 0,
        };
        program.procedures[index] = builder.body(size.statements);
    }
    program
}

fn heading(random: &mut Rng, index: usize, defined: usize) -> Procedure {
    let name = format!("{}{index}", if index < defined { "procedure" } else { "outside" });
    let parameters = random.usize(0..=MAX_ARGUMENTS);
    let (variable_names, variables) = (0..parameters)
        .map(|position| match index > 0 && random.u8(..8) == 0 {
            true => (format!("{ADDRESS_PARAMETER}{position}"), Type::Ptr),
            false => (format!("p{position}"), pick(random, &Type::ALL)),
        })
        .unzip();
    let result = (random.u8(..6) > 0).then(|| pick(random, &Type::ALL));
    Procedure { name, variable_names, variables, parameters, result, ..Procedure::default() }
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn object(name: String, size: u32, alignment: u32) -> Object {
    Object { name, size, alignment, initial: Vec::new() }
}

/// One procedure in the making.
struct Builder<'a> {
    random: &'a mut Rng,
    layout: Layout,
    program: &'a Program,
    index: usize,
    /// How many of the program's procedures have bodies.
    defined: usize,
    procedure: Procedure,
    /// For each type, the variables that any statement may read or assign.
    numbers: [Vec<usize>; Type::ALL.len()],
    /// The variables that hold addresses.
    cursors: Vec<usize>,
    regions: Vec<Region>,
    /// The address of the frame's cells for addresses, once they are filled.
    cells: Option<Tree>,
    /// The variable that values are folded into, so that a wrong one is seen.
    sum: usize,
    /// How many more calls it may make of procedures that have bodies.
    calls_left: usize,
}

impl Builder<'_> {
    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn any_type(&mut self) -> Type {
        pick(self.random, &Type::ALL)
    }

    fn integer_type(&mut self) -> Type {
        pick(self.random, &Type::ALL[..Type::Ptr as usize])
    }

    fn new_variable(&mut self, ty: Type) -> usize {
        let index = self.procedure.variables.len();
        self.procedure.variables.push(ty);
        self.procedure.variable_names.push(format!("v{index}"));
        index
    }

    fn variable(&self, index: usize) -> Tree {
        Tree::leaf(Op::Var, self.procedure.variables[index], index as i128)
    }

    fn read(&self, index: usize) -> Tree {
        Tree::node(Op::Content, self.procedure.variables[index], [self.variable(index)])
    }

    /// The constant of `ty` with the low bits of `number`.
    fn constant(&self, ty: Type, number: impl Into<i128>) -> Tree {
        Tree::leaf(Op::Const, ty, ty.number(self.layout, number.into() as u64))
    }

    /// `op` of `tree` and a constant.
    fn with(&self, op: Op, tree: Tree, number: impl Into<i128>) -> Tree {
        let ty = tree.value_type();
        Tree::node(op, ty, [tree, self.constant(ty, number)])
    }

    fn emit(&mut self, statement: Tree) {
        let last = self.procedure.blocks.len() - 1;
        self.procedure.blocks[last].statements.push(statement);
    }

    fn store(&mut self, place: Tree, value: Tree) {
        self.emit(Tree::node(Op::Assign, value.value_type(), [place, value]));
    }

    fn set(&mut self, variable: usize, value: Tree) {
        self.store(self.variable(variable), value);
    }

    /// `tree`, or now and then a new variable that has been given its value.
    fn settle(&mut self, tree: Tree) -> Tree {
        let kept = self.one_in(3);
        self.keep_if(kept, tree)
    }

    fn keep_if(&mut self, kept: bool, tree: Tree) -> Tree {
        if !kept {
            return tree;
        }
        let variable = self.new_variable(tree.value_type());
        self.set(variable, tree);
        self.read(variable)
    }

    /// Starts a block, and gives its index.
    fn open(&mut self) -> usize {
        let index = self.procedure.blocks.len();
        let name = if index == 0 { String::new() } else { format!("L{index}") };
        self.procedure.blocks.push(Block { name, statements: Vec::new() });
        index
    }
}

fn convert(ty: Type, tree: Tree) -> Tree {
    if tree.value_type() == ty { tree } else { Tree::node(Op::Convert, ty, [tree]) }
}
