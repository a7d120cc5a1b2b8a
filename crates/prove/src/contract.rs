//! A contract as solver terms.

use bits::{Term, Terms};
use formula::{Bits, Inputs, Int, IntEncoder, IntTerm, Leaf, TooWide};
use machine::Execution;
use spec::{Meaning, Spec, Use};

/// What a contract says of one value in one state.
pub(crate) struct Claim {
    /// Whether the fields stand for the value.
    pub holds: Vec<Term>,
    /// The address and size of the value, if it is still in memory.
    pub load: Option<(Term, u32)>,
}

/// The fields of one use of a contract.
pub(crate) struct Fields<'a> {
    spec: &'a Spec,
    contract: &'a spec::Contract,
    state: &'a Execution,
    registers: Vec<usize>,
    numbers: Vec<IntTerm>,
    value: Term,
    /// What must be true for every number met so far to be defined.
    defined: Result<Vec<Term>, TooWide>,
}

impl<'a> Fields<'a> {
    /// `each` in `state`, about `value`, given the instance's numbers and registers.
    pub fn new(
        spec: &'a Spec,
        terms: &mut Terms,
        each: &Use,
        slots: (&[IntTerm], &[usize]),
        state: &'a Execution,
        value: Term,
    ) -> Result<Self, TooWide> {
        let mut encoder = IntEncoder::new(terms, slots.0, &[]);
        let numbers =
            each.numbers.iter().map(|int| encoder.value(int)).collect::<Result<_, _>>()?;
        let registers = each.registers.iter().map(|&slot| slots.1[slot]).collect();
        Ok(Fields {
            spec,
            contract: &spec[each.contract],
            state,
            registers,
            numbers,
            value,
            defined: Ok(vec![encoder.defined]),
        })
    }

    /// Whether each field holds what it may.
    pub fn admitted(&self, terms: &mut Terms) -> Result<Term, TooWide> {
        let in_class = self
            .contract
            .registers
            .iter()
            .zip(&self.registers)
            .all(|(slot, &register)| slot.class.contains(register));
        let mut all = vec![
            terms.truth(in_class),
            IntEncoder::new(terms, &self.numbers, &[]).holds(&self.contract.when)?,
        ];
        for (slot, number) in self.contract.numbers.iter().zip(&self.numbers) {
            let range = slot.kind.range(self.spec.layout());
            all.push(number.within(terms, range.low, range.high));
        }
        Ok(terms.all(all))
    }

    pub fn claim(mut self, terms: &mut Terms) -> Result<Claim, TooWide> {
        let layout = self.spec.layout();
        let (width, bytes) = (self.contract.ty.width(layout), self.contract.ty.bytes(layout));
        let (mut holds, mut load) = (Vec::new(), None);
        let denoted = match &self.contract.meaning {
            Meaning::Holds(bits) => {
                holds.push(self.evaluate(terms, bits));
                None
            }
            Meaning::Constant => Some(self.numbers[0].bits(terms, width)),
            Meaning::At(address) => Some(self.evaluate(terms, address)),
            Meaning::Text | Meaning::AtText => self.text(terms, &mut holds)?,
        };
        if let Some(mut denoted) = denoted {
            if self.contract.is_in_memory() {
                let address = terms.extract(denoted, 0, layout.pointer_width);
                holds.push(ir::aligned(terms, address, bytes));
                (denoted, load) =
                    (self.state.memory.read(terms, address, bytes), Some((address, bytes)));
            }
            let low = terms.extract(denoted, 0, width);
            holds.push(terms.equal(self.value, low));
        }
        holds.extend(self.defined?);
        Ok(Claim { holds, load })
    }

    fn evaluate(&mut self, terms: &mut Terms, bits: &Bits) -> Term {
        let always = terms.truth(true);
        bits.value(terms, self, always)
    }

    /// What the machine takes the contract's text for.
    fn text(&mut self, terms: &mut Terms, holds: &mut Vec<Term>) -> Result<Option<Term>, TooWide> {
        let machine = &self.spec.machine;
        let mut unknowns = Vec::new();
        let Some(operand) = self.contract.operand(machine, &self.registers, &mut unknowns) else {
            holds.push(terms.truth(false));
            return Ok(None);
        };
        let values = printed(terms, &unknowns, (&self.numbers, &self.registers), holds)?;
        let (accepted, value) = self.state.operand(machine, terms, &operand, &values);
        holds.push(accepted);
        Ok(Some(value))
    }
}

/// The number that the assembler reads for each of `ints`. What that needs is added to `needs`.
pub(crate) fn printed(
    terms: &mut Terms,
    ints: &[Int],
    slots: (&[IntTerm], &[usize]),
    needs: &mut Vec<Term>,
) -> Result<Vec<Term>, TooWide> {
    let mut encoder = IntEncoder::new(terms, slots.0, slots.1);
    let numbers = ints.iter().map(|int| encoder.value(int)).collect::<Result<Vec<_>, _>>()?;
    needs.push(encoder.defined);
    let most = bits::I256::from(u64::MAX);
    needs.extend(numbers.iter().map(|number| number.within(terms, -most, most)));
    Ok(numbers.into_iter().map(|number| number.term).collect())
}

impl Inputs<Terms> for Fields<'_> {
    fn leaf(&mut self, _: &mut Terms, leaf: Leaf, _: u32) -> Term {
        match leaf {
            Leaf::Input(field) => self.state.registers[self.registers[field]],
            Leaf::Register(register) => self.state.registers[register],
            _ => self.value,
        }
    }

    fn number(&mut self, terms: &mut Terms, int: &Int, width: u32) -> Term {
        let mut encoder = IntEncoder::new(terms, &self.numbers, &self.registers);
        match (encoder.value(int), &mut self.defined) {
            (Ok(number), Ok(defined)) => {
                defined.push(encoder.defined);
                number.bits(terms, width)
            }
            _ => {
                self.defined = Err(TooWide);
                terms.constant(width, 0u8)
            }
        }
    }

    fn load(&mut self, _: &mut Terms, _: Term, _: u32, _: Term) -> Term {
        unreachable!("a contract's expressions do not read memory")
    }
}
