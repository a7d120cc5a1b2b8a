//! Making a state in which a contract holds, with junk wherever it allows.

use crate::values::Values;
use bits::{Answer, I256, Limits, Term, Terms};
use formula::{Bits, Inputs, Int, Leaf, low_bits};
use ir::Layout;
use machine::{Memory, Processor, RegisterSet};
use replay::Held;
use smallvec::SmallVec;
use spec::{ContractId, Meaning, Spec};

/// How many random states are tried for a contract that only relates its value to them.
const TRIES: usize = 64;
/// The effort that the solver spends on one contract.
const CONFLICTS: u32 = 500;

/// An operand that no rule computed.
#[derive(Clone, Debug)]
pub(crate) struct Given {
    pub contract: ContractId,
    /// Each register field's register and content.
    pub fields: SmallVec<[(usize, u128); 2]>,
}

impl Given {
    pub fn new(contract: ContractId) -> Given {
        Given { contract, fields: SmallVec::new() }
    }

    /// Fills the fields so that they stand for `wanted`, or else for some value. Gives that value.
    pub fn settle(
        &mut self,
        spec: &Spec,
        numbers: &[I256],
        wanted: u64,
        state: &mut Processor,
        values: &mut Values,
    ) -> Option<u64> {
        let contract = &spec[self.contract];
        let mut registers = SmallVec::new();
        for field in &contract.registers {
            let free = field.class - registers.iter().copied().collect();
            let class = if free.is_empty() { field.class } else { free };
            registers.push(class.iter().nth(values.rng.usize(..class.len()))?);
        }
        let held = Held { spec, contract, registers, numbers: numbers.into() };
        let value = match &contract.meaning {
            Meaning::Holds(_) => [wanted, wanted & 1, !wanted & 1]
                .into_iter()
                .find(|&value| make_hold(&held, state, value, values))?,
            _ => make_denote(&held, state, wanted, values)?,
        };
        self.fields =
            held.registers.iter().map(|&register| (register, state.registers[register])).collect();
        held.is_admitted().then_some(value)
    }
}

/// A variable's contract, in some register.
pub(crate) fn variable_held(spec: &Spec, contract: ContractId) -> Option<Held<'_>> {
    let contract = &spec[contract];
    let registers = [(contract.registers[0].class & spec.allocatable).first()?][..].into();
    Some(Held { spec, contract, registers, numbers: SmallVec::new() })
}

fn is_free(spec: &Spec, register: usize) -> bool {
    spec.machine.registers[register].fixed.is_none() && spec.frame != Some(register)
}

/// Scrambles as many of the upper bits of a register `field` as a `holds` contract leaves free.
pub(crate) fn add_junk(held: &Held, field: usize, state: &mut Processor, value: u64, junk: u128) {
    let (spec, register) = (held.spec, held.registers[field]);
    let (kept, width) = (state.registers[register], spec.machine.registers[register].width);
    let own = held.contract.ty.width(spec.layout());
    for bits in std::iter::successors(Some(own), |bits| Some(2 * bits)).take_while(|&it| it < width)
    {
        state.registers[register] = low_bits(junk << bits | low_bits(kept, bits), width);
        if held.stands_for(state, value) {
            return;
        }
    }
    state.registers[register] = kept;
}

/// Changes the registers that a `holds` contract reads until it holds of `value`, with junk where
/// it allows.
pub(crate) fn make_hold(
    held: &Held,
    state: &mut Processor,
    value: u64,
    values: &mut Values,
) -> bool {
    let holds = search(held, state, value, values);
    for field in
        (0..held.registers.len()).filter(|&it| holds && is_free(held.spec, held.registers[it]))
    {
        add_junk(held, field, state, value, values.rng.u128(..));
    }
    holds
}

fn search(held: &Held, state: &mut Processor, value: u64, values: &mut Values) -> bool {
    let Meaning::Holds(holds) = &held.contract.meaning else { return false };
    let (spec, mut named) = (held.spec, RegisterSet::default());
    holds.registers(&mut named);
    // Fields that a contract compares would be alike if each were only ever like the value.
    for _ in 0..if held.registers.len() > 1 { 3 } else { 0 } {
        for &register in held.registers.iter().filter(|&&register| is_free(spec, register)) {
            let width = spec.machine.registers[register].width;
            state.registers[register] = values.bits(width.min(64)).into();
        }
        if held.stands_for(state, value) {
            return true;
        }
    }
    for attempt in 0..TRIES {
        for (field, &register) in
            held.registers.iter().enumerate().filter(|(_, register)| is_free(spec, **register))
        {
            let likely = held.likely_contents(field, value, values.rng.u128(..));
            // Junk comes first, so that a contract that allows it gets it.
            state.registers[register] = likely
                [if attempt < likely.len() { attempt } else { values.rng.usize(..likely.len()) }];
        }
        for register in named.iter().filter(|&register| is_free(spec, register)) {
            state.registers[register] =
                low_bits(values.rng.u128(..), spec.machine.registers[register].width);
        }
        if held.stands_for(state, value) {
            return true;
        }
        if attempt == 3 && !held.registers.is_empty() {
            // One field is solved for if that will do, so that the others keep their junk.
            let mut choices = held.registers.chunks(1).chain([&held.registers[..]]);
            if choices.any(|free| solve_for(held, holds, free, state, value)) {
                return true;
            }
        }
    }
    false
}

/// A state in which some registers are unknown.
struct Partial<'a> {
    held: &'a Held<'a>,
    state: &'a Processor,
    unknown: &'a [(usize, Term)],
    value: u64,
}

impl Inputs<Terms> for Partial<'_> {
    fn leaf(&mut self, terms: &mut Terms, leaf: Leaf, width: u32) -> Term {
        let register = match leaf {
            Leaf::Input(field) => self.held.registers[field],
            Leaf::Register(register) => register,
            _ => return terms.constant(width, self.value),
        };
        let unknown = self.unknown.iter().find(|(other, _)| *other == register);
        unknown.map_or_else(
            || terms.constant(width, self.state.registers[register]),
            |(_, term)| *term,
        )
    }

    fn number(&mut self, terms: &mut Terms, int: &Int, width: u32) -> Term {
        terms.constant(
            width,
            int.value(&self.held.numbers, &self.held.registers).map_or(0, I256::as_u128),
        )
    }

    fn load(&mut self, _: &mut Terms, _: Term, _: u32, _: Term) -> Term {
        unreachable!("a contract's expressions do not read memory")
    }
}

/// Has the solver fill the `free` registers so that `holds` is true of `value`.
fn solve_for(held: &Held, holds: &Bits, free: &[usize], state: &mut Processor, value: u64) -> bool {
    let (terms, described) = (&mut Terms::default(), &held.spec.machine.registers);
    let free = free.iter().filter(|&&register| is_free(held.spec, register));
    let unknown: Vec<_> = free
        .map(|&register| {
            (register, terms.variable(&described[register].name, described[register].width))
        })
        .collect();
    let always = terms.truth(true);
    let holds = holds.value(terms, &mut Partial { held, state, unknown: &unknown, value }, always);
    let Answer::Sat(model) =
        bits::solve(terms, &[holds], Limits { conflicts: CONFLICTS, deadline: None })
    else {
        return false;
    };
    for (register, term) in unknown {
        state.registers[register] = model.value(terms, term).as_u128();
    }
    held.stands_for(state, value)
}

/// Aims a contract that denotes its value, or its value's address, at `wanted`. Gives its value.
fn make_denote(
    held: &Held,
    state: &mut Processor,
    wanted: u64,
    values: &mut Values,
) -> Option<u64> {
    let (layout, contract) = (held.spec.layout(), held.contract);
    let bytes = contract.ty.bytes(layout);
    let (aim, width) = match contract.is_in_memory() {
        true => (values.bits(layout.pointer_width) & !u64::from(bytes - 1), layout.pointer_width),
        false => (wanted, contract.ty.width(layout)),
    };
    // A base register moves what is denoted by as much as it is moved itself.
    let gap =
        |state: &Processor| Some(low_bits(aim.wrapping_sub(held.denotation(state)?).into(), width));
    for &register in held.registers.iter().filter(|&&register| is_free(held.spec, register)) {
        let (before, register_width) =
            (state.registers[register], held.spec.machine.registers[register].width);
        state.registers[register] = low_bits(before.wrapping_add(gap(state)?), register_width);
        if gap(state) == Some(0) {
            break;
        }
        state.registers[register] = before;
    }
    if contract.is_in_memory() {
        let address = held.denotation(state).filter(|&address| values.can_touch(address, bytes))?;
        read_or_fill(&mut state.memory, layout, address, bytes, values);
    }
    held.value(state)
}

/// Reads memory, first giving the bytes that were never set those of a telling value.
pub(crate) fn read_or_fill(
    memory: &mut Memory,
    layout: Layout,
    address: u64,
    bytes: u32,
    values: &mut Values,
) -> u64 {
    let value = values.bits(8 * bytes);
    for offset in 0..bytes {
        memory
            .bytes
            .entry(layout.after(address, offset))
            .or_insert((value >> layout.byte_shift(offset, bytes)) as u8);
    }
    memory.read(layout, address, bytes) as u64
}
