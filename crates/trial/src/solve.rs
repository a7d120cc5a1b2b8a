//! Asking the solver for a derivation's values, or for proof that it has none.

use crate::operand::Given;
use crate::plan::{Plan, Setting, Source, Test};
use crate::production::Productions;
use crate::values::{Reach, Values};
use bits::{Answer, Limits, Model, Term, Terms};
use formula::{IntEncoder, IntTerm, TooWide};
use grammar::{HOLE, Validity};
use itertools::Itertools;
use machine::MEMORY;

use spec::NumberKind;

/// The effort spent on one derivation. A tuple nearly always has others that are easier.
const CONFLICTS: u32 = 500;

/// A node of a derivation, with unknowns for its values.
struct Sketch {
    step: usize,
    numbers: Vec<IntTerm>,
    operands: Vec<(Sketch, Term)>,
    variables: Vec<Term>,
}

struct Encoder<'a> {
    productions: &'a Productions<'a>,
    reach: Option<&'a Reach>,
    terms: Terms,
    facts: Vec<Term>,
    loads: Vec<(Term, u32)>,
    nodes: usize,
}

impl Productions<'_> {
    /// A test of `derivation`, or why there is none. One with holes may be valid and yet have no test.
    pub fn solve(&self, derivation: &[usize], seed: u64) -> Result<Option<Test>, Validity> {
        self.solve_within(derivation, seed, None)
    }

    /// The same, of a test that keeps to `reach`.
    pub fn solve_within(
        &self,
        derivation: &[usize],
        seed: u64,
        reach: Option<&Reach>,
    ) -> Result<Option<Test>, Validity> {
        let mut encoder = Encoder {
            productions: self,
            reach,
            terms: Terms::default(),
            facts: Vec::new(),
            loads: Vec::new(),
            nodes: 0,
        };
        let (sketch, _) = encoder.rule(derivation).map_err(|_| Validity::Unknown)?;
        let model = match bits::solve(
            &encoder.terms,
            &encoder.facts,
            Limits { conflicts: CONFLICTS, deadline: None },
        ) {
            Answer::Sat(model) => model,
            Answer::Unsat => return Err(Validity::Invalid),
            Answer::Unknown => return Err(Validity::Unknown),
        };
        let (spec, mut setting) = (self.spec, Setting::new(self.spec, &mut Values::new(seed)));
        setting.reach = reach.cloned();
        if let Some(frame) = spec.frame {
            let base = spec::frame_base(spec, &mut encoder.terms);
            setting.state.registers[frame] = model.value(&encoder.terms, base).as_u128();
        }
        for &(address, bytes) in &encoder.loads {
            let addresses = (0..bytes).map(|offset| {
                spec.layout().after(model.value(&encoder.terms, address).as_u64(), offset)
            });
            setting.state.memory.bytes.extend(
                addresses.map(|address| (address, model.entry(MEMORY, address.into()).as_u8())),
            );
        }
        let mut test = Test { root: encoder.plan(&sketch, &model, &mut setting), setting, seed };
        Ok(self.refresh(&mut test).map(|()| test))
    }
}

impl Encoder<'_> {
    /// A derivation's unknowns, and its value.
    fn rule(&mut self, derivation: &[usize]) -> Result<(Sketch, Term), TooWide> {
        let (productions, spec) = (self.productions, self.productions.spec);
        let production = &productions.all[derivation[0]];
        let instance = &production.instance;
        self.nodes += 1;
        let prefix = format!("step {} ", self.nodes);
        let mut numbers = instance.unknown_numbers(spec, &mut self.terms, &prefix);
        let (mut values, variables) = instance.unknown_values(spec, &mut self.terms, &prefix);
        let mut operands = Vec::new();
        for ((derivation, operand), value) in
            productions.operands(derivation).into_iter().zip(&instance.operands).zip(&mut values)
        {
            let mut sketch = Sketch {
                step: HOLE,
                numbers: Vec::new(),
                operands: Vec::new(),
                variables: Vec::new(),
            };
            if derivation != [HOLE] {
                (sketch, *value) = self.rule(derivation)?;
                for (field, int) in productions.all[sketch.step]
                    .instance
                    .result
                    .iter()
                    .flat_map(|result| &result.numbers)
                    .enumerate()
                {
                    let mut encoder = IntEncoder::new(&mut self.terms, &sketch.numbers, &[]);
                    let (number, defined) = (encoder.value(int)?, encoder.defined);
                    let range = spec[operand.contract].numbers[field].kind.range(spec.layout());
                    self.facts
                        .extend([defined, number.within(&mut self.terms, range.low, range.high)]);
                    numbers[operand.slot(field)] = number;
                }
            }
            operands.push((sketch, *value));
        }
        let terms = &mut self.terms;
        let tree = instance.encode(spec, terms, &numbers, &values, &variables);
        self.facts.extend([
            instance.applies(terms, &numbers)?,
            spec::all_hold(terms, &numbers, &production.chosen)?,
        ]);
        self.facts.extend(tree.defined);
        if let Some(reach) = self.reach {
            let width = spec.layout().pointer_width;
            let symbols = instance.numbers.iter().zip(&numbers);
            let symbols = symbols.filter(|(slot, _)| slot.kind == NumberKind::Symbol);
            let symbols = symbols.map(|(_, number)| number.bits(terms, width)).collect_vec();
            let accesses = tree.loads.iter().chain(&tree.store).map(|(address, _)| *address);
            for address in accesses.chain(symbols) {
                let (low, high) = (reach.memory.start.into(), (reach.memory.end - 8).into());
                let address = IntTerm::of_bits(terms, address, false);
                self.facts.push(address.within(terms, low, high));
            }
            let (base, known) = (spec::frame_base(spec, terms), terms.constant(width, reach.frame));
            self.facts.push(terms.equal(base, known));
        }
        self.loads.extend(tree.loads);
        Ok((Sketch { step: derivation[0], numbers, operands, variables }, tree.value))
    }

    fn plan(&self, sketch: &Sketch, model: &Model, setting: &mut Setting) -> Plan {
        let (spec, instance) = (self.productions.spec, &self.productions.all[sketch.step].instance);
        let numbers =
            sketch.numbers.iter().map(|number| number.value_in(&self.terms, model)).collect_vec();
        let operand = |((inner, value), each): (&(Sketch, Term), &spec::Use)| match inner.step {
            HOLE => Plan::given(
                Given::new(each.contract),
                (0..each.numbers.len()).map(|field| numbers[each.slot(field)]).collect(),
                model.value(&self.terms, *value).as_u64(),
            ),
            _ => self.plan(inner, model, setting),
        };
        let operands = sketch.operands.iter().zip(&instance.operands).map(operand).collect();
        let first = setting.variables.len();
        let values = sketch.variables.iter().map(|&value| model.value(&self.terms, value).as_u64());
        setting.variables.extend(
            instance.variables.iter().map(|variable| spec[variable.home.contract].ty).zip(values),
        );
        Plan {
            source: Source::Rule(sketch.step),
            numbers,
            variables: (first..setting.variables.len()).collect(),
            operands,
            value: 0,
        }
    }
}
