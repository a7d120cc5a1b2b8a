//! From a procedure's statements to a body.

use crate::body::{Body, Register};
use crate::select::{Selector, Surroundings, arrival};
use crate::{Convention, Cover, Error, Frame, Problem};
use certificate::Job;
use ir::{Op, Procedure, Program, Tree, Type};
use spec::ContractId;

/// The trees that a call or a return hands over.
pub(crate) fn handed_over(statement: &Tree) -> impl Iterator<Item = &Tree> {
    statement.split_assigned().1.iter()
}

pub(crate) fn frame(convention: &Convention, procedure: &Procedure) -> Result<Frame, Problem> {
    let mut alignments = procedure.frame.iter().map(|object| object.alignment);
    if let Some(alignment) = alignments.find(|&each| u64::from(each) > convention.abi.alignment) {
        return Err(Problem::OverAligned(alignment));
    }
    let statements = procedure.blocks.iter().flat_map(|block| &block.statements);
    let calls = statements.filter(|statement| statement.op == Op::Call);
    let arguments = calls.map(|call| handed_over(call).count()).max().unwrap_or(0);
    let frame = Frame::new(convention, arguments, &extents(procedure));
    let (size, range) = (frame.size(0, false), convention.spec.frame_offsets);
    let is_outside = |&offset: &u64| !(range.low..=range.high).contains(&bits::I256::from(offset));
    if frame.objects.iter().any(is_outside) { Err(Problem::FrameTooLarge(size)) } else { Ok(frame) }
}

/// The size and the alignment of each object in the frame.
pub(crate) fn extents(procedure: &Procedure) -> Vec<(u64, u64)> {
    procedure.frame.iter().map(|object| (object.size.into(), object.alignment.into())).collect()
}

pub(crate) fn assign(variable: usize, ty: Type, value: Tree) -> Tree {
    Tree::node(Op::Assign, ty, [Tree::leaf(Op::Var, ty, variable as i128), value])
}

pub(crate) fn read(variable: usize, ty: Type) -> Tree {
    Tree::node(Op::Content, ty, [Tree::leaf(Op::Var, ty, variable as i128)])
}

fn has_loop(procedure: &Procedure) -> bool {
    let goes_back = |(index, block): (usize, &ir::Block)| {
        let mut operands = block.statements.last().into_iter().flat_map(|last| &last.operands);
        operands.any(|operand| operand.op == Op::Label && operand.number <= index as i128)
    };
    procedure.blocks.iter().enumerate().any(goes_back)
}

/// Turns statements into a body's code.
#[derive(Clone, Copy)]
struct Lowering<'a> {
    selector: &'a Selector<'a>,
    program: &'a Program,
    procedure: &'a Procedure,
    surroundings: Surroundings<'a>,
    has_loop: bool,
}

/// The body of the procedure with this index. Each block comes one later than in the procedure,
/// after an entry that takes in the arguments and clears what may be read before it is assigned.
pub(crate) fn lower<'a>(
    (selector, convention): (&'a Selector<'a>, &'a Convention<'a>),
    (program, index): (&'a Program, usize),
    frame: &'a Frame,
    certifies: bool,
) -> Result<Body<'a>, Error> {
    let procedure = &program.procedures[index];
    let at = |statement| Error::at(index, statement);
    let mut body = Body::new(convention, frame, procedure.blocks.len() + 1);
    body.notes = certifies.then(Vec::new);
    let surroundings = Surroundings { frame: &frame.objects, block: 0 };
    let entry =
        Lowering { selector, program, procedure, surroundings, has_loop: has_loop(procedure) };
    for (variable, register) in body.arguments(procedure.parameters).into_iter().enumerate() {
        let register = entry.unbound(&mut body, register);
        entry.receive(&mut body, variable, register).map_err(at(None))?;
    }
    body.goto(1);
    for (block, each) in procedure.blocks.iter().enumerate() {
        body.switch_to(block + 1);
        let lowering = Lowering { surroundings: Surroundings { block, ..surroundings }, ..entry };
        for (position, statement) in each.statements.iter().enumerate() {
            lowering.statement(&mut body, statement).map_err(at(Some((block, position))))?;
        }
    }
    let clear = |body: &mut Body<'a>, variable: usize| {
        let ty = procedure.variables[variable];
        entry.whole(body, Job::Clear(variable), &assign(variable, ty, Tree::leaf(Op::Const, ty, 0)))
    };
    body.set_unset(clear).map_err(at(None))?;
    Ok(body)
}

impl<'a> Lowering<'a> {
    fn cover(&self, tree: &Tree, goal: Option<ContractId>) -> Result<Cover<'a>, Problem> {
        let labels = self.selector.label(tree, self.surroundings, false);
        let cover = labels.best(goal).and_then(|offer| labels.cover(offer));
        cover.ok_or_else(|| Problem::Uncovered(labels.uncovered().clone()))
    }

    fn statement(&self, body: &mut Body<'a>, statement: &Tree) -> Result<(), Problem> {
        let mut values = handed_over(statement);
        match statement.op {
            Op::BeginProcedure | Op::EndProcedure => {}
            Op::Goto => body.goto(statement.operands[0].number as usize + 1),
            Op::Return => {
                let result = values.next().map(|value| self.pass(body, value)).transpose()?;
                body.leave(result)
            }
            Op::Call => {
                let arguments = values.map(|value| self.pass(body, value));
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                let symbol = self.program.objects.len() + statement.number as usize;
                let result = body.call(symbol, &arguments);
                if let Some(variable) = statement.split_assigned().0 {
                    self.receive(body, variable.number as usize, result)?;
                }
            }
            _ => self.whole(body, Job::Statement, statement)?,
        }
        Ok(())
    }

    /// Adds a statement that one cover does.
    fn whole(&self, body: &mut Body<'a>, job: Job, statement: &Tree) -> Result<(), Problem> {
        let mut cover = self.cover(statement, None)?;
        cover.targets.iter_mut().for_each(|block| *block += 1);
        body.begin(job);
        body.apply(&cover, &mut std::iter::empty()).map(drop)
    }

    /// A variable's value, apart from the register that the ABI has for it. Left to itself, the
    /// allocator makes this copy at the nearest use, even inside a loop.
    fn unbound(&self, body: &mut Body, register: Register) -> Register {
        if self.has_loop { body.copied(register) } else { register }
    }

    fn receive(&self, body: &mut Body<'a>, variable: usize, from: Register) -> Result<(), Problem> {
        let ty = self.procedure.variables[variable];
        let cover = self.cover(&assign(variable, ty, arrival(ty)), None);
        body.begin(Job::Receive);
        body.apply(&cover.map_err(|_| Problem::NotPassed(ty))?, &mut [from].into_iter()).map(drop)
    }

    /// Computes `value` as the ABI passes it.
    fn pass(&self, body: &mut Body<'a>, value: &Tree) -> Result<Register, Problem> {
        let ty = value.value_type();
        let goal = Some(*body.convention.abi.passed.get(&ty).ok_or(Problem::NotPassed(ty))?);
        let cover = self.cover(value, goal).or_else(|_| {
            // A complete specification can assign any tree, and pass any variable.
            let spare = self.procedure.variables.len();
            self.whole(body, Job::Spare, &assign(spare, ty, value.clone()))?;
            self.cover(&read(spare, ty), goal)
        })?;
        body.begin(Job::Pass);
        let register = body.apply(&cover, &mut std::iter::empty())?[0];

        Ok(match register {
            // The next argument may be computed in the same register.
            Register::Fixed(_) => body.copied(register),
            _ if value.variable_read().is_some() => self.unbound(body, register),
            _ => register,
        })
    }
}
