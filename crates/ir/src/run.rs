//! Running whole programs.

use crate::{Flow, Layout, Object, Op, Program, Type, Undefined, World, evaluate, execute};
use std::fmt;
use std::ops::Range;

/// Objects lie this far apart at least, so that running off one does not reach the next.
const SPACING: u64 = 16;

/// Why a program did not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It did something undefined.
    Undefined(Undefined),
    /// It ran for more statements than it was given.
    OutOfSteps,
    /// Its objects do not fit in the address space.
    OutOfMemory,
    /// It called the external procedure with this index, and nothing stands in for that.
    External(usize),
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Undefined(undefined) => undefined.fmt(out),
            Stop::OutOfSteps => out.write_str("more statements ran than were allowed"),
            Stop::OutOfMemory => out.write_str("the objects do not fit in the address space"),
            Stop::External(_) => out.write_str("a call of a procedure that is defined elsewhere"),
        }
    }
}

impl std::error::Error for Stop {}

impl From<Undefined> for Stop {
    fn from(undefined: Undefined) -> Stop {
        Stop::Undefined(undefined)
    }
}

/// A live object.
struct Memory {
    address: u64,
    bytes: Vec<u8>,
    /// In a frame, which bytes have a value.
    written: Option<Vec<bool>>,
}

struct Activation {
    procedure: usize,
    variables: Vec<u64>,
    first_object: usize,
    block: usize,
    position: usize,
}

/// A checked program, with its memory.
pub struct Interpreter<'a> {
    program: &'a Program,
    layout: Layout,
    /// In order of address.
    objects: Vec<Memory>,
    stack: Vec<Activation>,
}

impl<'a> Interpreter<'a> {
    /// Lays out the objects of `program`, which must have passed [`Program::check`].
    pub fn new(program: &'a Program, layout: Layout) -> Result<Self, Stop> {
        let mut interpreter =
            Interpreter { program, layout, objects: Vec::new(), stack: Vec::new() };
        interpreter.allocate(&program.objects)?;
        Ok(interpreter)
    }

    /// The bytes of one of the program's objects.
    pub fn object(&self, index: usize) -> &[u8] {
        &self.objects[index].bytes
    }

    /// Runs a procedure for at most `steps` statements, and gives the bits of its result.
    pub fn call(
        &mut self,
        procedure: usize,
        arguments: &[u64],
        steps: u64,
    ) -> Result<Option<u64>, Stop> {
        self.call_with(procedure, arguments, steps, |_, callee, _| Err(Stop::External(callee)))
    }

    /// As [`call`](Self::call), with `external` standing in for the external procedures.
    ///
    /// It is given the program's memory, the callee's index and the arguments' bits. What it gives
    /// is cut to the callee's result, or dropped if there is none.
    pub fn call_with(
        &mut self,
        procedure: usize,
        arguments: &[u64],
        steps: u64,
        mut external: impl FnMut(&mut dyn World, usize, &[u64]) -> Result<u64, Stop>,
    ) -> Result<Option<u64>, Stop> {
        let program = self.program;
        if program.procedures[procedure].is_external() {
            return Err(Stop::External(procedure));
        }
        self.stack.clear();
        self.objects.truncate(program.objects.len());
        self.enter(procedure, arguments)?;
        for _ in 0..steps {
            let active = self.active();
            let statement = &program.procedures[active.procedure].blocks[active.block].statements
                [active.position];
            active.position += 1;
            match statement.op {
                Op::Call => {
                    let arguments =
                        statement.operands.iter().filter(|operand| operand.op != Op::Var);
                    let arguments = arguments.map(|argument| evaluate(argument, self.layout, self));
                    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                    let index = statement.number as usize;
                    let callee = &program.procedures[index];
                    if callee.is_external() {
                        let bits = external(self, index, &arguments)?;
                        if let Some(ty) = callee.result {
                            self.assign(statement.operands[0].number, ty.wrap(self.layout, bits));
                        }
                    } else {
                        self.enter(index, &arguments)?;
                    }
                }
                Op::Return => {
                    let result = statement
                        .operands
                        .first()
                        .map(|value| evaluate(value, self.layout, self))
                        .transpose()?;
                    let first_object = self.active().first_object;
                    self.objects.truncate(first_object);
                    self.stack.pop();
                    let Some(caller) = self.stack.last_mut() else { return Ok(result) };
                    let call = &program.procedures[caller.procedure].blocks[caller.block]
                        .statements[caller.position - 1];
                    if let Some(result) = result {
                        caller.variables[call.operands[0].number as usize] = result;
                    }
                }
                _ => {
                    if let Flow::Jump(block) = execute(statement, self.layout, self)? {
                        let active = self.active();
                        (active.block, active.position) = (block as usize, 0);
                    }
                }
            }
        }
        Err(Stop::OutOfSteps)
    }

    fn active(&mut self) -> &mut Activation {
        self.stack.last_mut().expect("statements run only inside a procedure")
    }

    fn enter(&mut self, index: usize, arguments: &[u64]) -> Result<(), Stop> {
        let procedure = &self.program.procedures[index];
        let given =
            arguments.iter().copied().take(procedure.parameters).chain(std::iter::repeat(0));
        let variables = procedure
            .variables
            .iter()
            .zip(given)
            .map(|(ty, bits)| ty.wrap(self.layout, bits))
            .collect();
        self.stack.push(Activation {
            procedure: index,
            variables,
            first_object: self.objects.len(),
            block: 0,
            position: 0,
        });
        self.allocate(&procedure.frame)
    }

    fn allocate(&mut self, objects: &[Object]) -> Result<(), Stop> {
        for object in objects {
            let end = self.objects.last().map_or(0, |last| last.address + last.bytes.len() as u64);
            // No better aligned than was asked, so that an access which needs more is caught.
            let alignment = u64::from(object.alignment);
            let address = (end + SPACING).next_multiple_of(2 * alignment) + alignment;
            if i128::from(address) + i128::from(object.size) > Type::Ptr.range(self.layout).1 {
                return Err(Stop::OutOfMemory);
            }
            let mut bytes = vec![0; object.size as usize];
            bytes[..object.initial.len()].copy_from_slice(&object.initial);
            let written = (!self.stack.is_empty()).then(|| vec![false; bytes.len()]);
            self.objects.push(Memory { address, bytes, written });
        }
        Ok(())
    }

    /// The object that holds `count` bytes at `address`, and where they are in it.
    fn find(&mut self, address: u64, count: u32) -> Result<(&mut Memory, Range<usize>), Undefined> {
        let after = self.objects.partition_point(|object| object.address <= address);
        let object = self.objects[..after].last_mut().ok_or(Undefined::OutsideObject)?;
        let start = address - object.address;
        if start.saturating_add(count.into()) > object.bytes.len() as u64 {
            return Err(Undefined::OutsideObject);
        }
        Ok((object, start as usize..start as usize + count as usize))
    }
}

impl World for Interpreter<'_> {
    fn leaf(&mut self, op: Op, number: i128) -> u64 {
        let index = number as usize;
        match op {
            Op::Var => self.active().variables[index],
            Op::ObjectAddr => self.objects[index].address,
            Op::FrameAddr => {
                let first = self.active().first_object;
                self.objects[first + index].address
            }
            _ => number as u64,
        }
    }

    fn assign(&mut self, variable: i128, value: u64) {
        self.active().variables[variable as usize] = value;
    }

    fn load(&mut self, address: u64, count: u32) -> Result<u64, Undefined> {
        let layout = self.layout;
        let (object, range) = self.find(address, count)?;
        if object.written.as_ref().is_some_and(|written| written[range.clone()].contains(&false)) {
            return Err(Undefined::Unwritten);
        }
        let bytes = object.bytes[range].iter().zip(0..);
        Ok(bytes.map(|(&byte, offset)| u64::from(byte) << layout.byte_shift(offset, count)).sum())
    }

    fn store(&mut self, address: u64, count: u32, value: u64) -> Result<(), Undefined> {
        let layout = self.layout;
        let (object, range) = self.find(address, count)?;
        if let Some(written) = &mut object.written {
            written[range.clone()].fill(true);
        }
        for (byte, offset) in object.bytes[range].iter_mut().zip(0..) {
            *byte = (value >> layout.byte_shift(offset, count)) as u8;
        }
        Ok(())
    }
}
