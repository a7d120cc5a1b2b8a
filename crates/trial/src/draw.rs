//! Choosing values for a derivation by chance, bottom-up, so that its conditions hold and its tree
//! is defined.

use crate::derivation::is_alone;
use crate::operand::Given;
use crate::plan::{Plan, Setting, Source, Test};
use crate::production::Productions;
use crate::values::Values;
use bits::I256;
use formula::Int;
use grammar::HOLE;
use smallvec::SmallVec;
use spec::{NumberKind, Use};

/// How often one node is drawn before its parent starts over.
const TRIES: usize = 12;
/// How many nodes are drawn, for each in the derivation, before chance is given up on.
const BUDGET: usize = 32;

struct Drawing<'a> {
    productions: &'a Productions<'a>,
    values: Values,
    setting: Setting,
    edge: Option<usize>,
    budget: usize,
}

impl Productions<'_> {
    /// A test of `derivation`, if chance finds one. Its root first tries the `edge` with this turn.
    pub fn draw(&self, derivation: &[usize], seed: u64, edge: Option<usize>) -> Option<Test> {
        self.draw_with(derivation, seed, edge, Values::new(seed))
    }

    /// The same, from these `values`.
    pub fn draw_with(
        &self,
        derivation: &[usize],
        seed: u64,
        edge: Option<usize>,
        mut values: Values,
    ) -> Option<Test> {
        let mut drawing = Drawing {
            productions: self,
            setting: Setting::new(self.spec, &mut values),
            values,
            edge,
            budget: BUDGET * derivation.len(),
        };
        // Only a rule tested alone is held to conditions that have no value.
        let is_alone = is_alone(derivation) && drawing.values.reach.is_none();
        let root = drawing.rule(derivation, &[], is_alone)?;
        Some(Test { root, setting: drawing.setting, seed })
    }
}

impl Drawing<'_> {
    /// `wished` is what the parent would like in the result's number fields.
    fn rule(&mut self, derivation: &[usize], wished: &[I256], is_root: bool) -> Option<Plan> {
        let variables = self.setting.variables.len();
        (0..TRIES).find_map(|attempt| {
            self.budget = self.budget.checked_sub(1)?;
            self.setting.variables.truncate(variables);
            self.attempt(derivation, if attempt == 0 { wished } else { &[] }, is_root)
        })
    }

    fn attempt(&mut self, derivation: &[usize], wished: &[I256], is_root: bool) -> Option<Plan> {
        let (productions, spec) = (self.productions, self.productions.spec);
        let production = &productions.all[derivation[0]];
        let instance = &production.instance;
        let admitted = |numbers: &[I256]| production.admits(spec, numbers, is_root);
        let mut numbers = match self.edge.take() {
            Some(turn) => production.pool.edge(turn).to_vec(),
            None => production.pool.draw(spec, instance, &mut self.values, admitted),
        };
        for (field, &wish) in instance.result.iter().flat_map(|result| &result.numbers).zip(wished)
        {
            if let Int::Number(slot) = *field {
                let (kept, range) = (
                    std::mem::replace(&mut numbers[slot], wish),
                    instance.numbers[slot].kind.range(spec.layout()),
                );
                if !(range.low..=range.high).contains(&wish) || !admitted(&numbers) {
                    numbers[slot] = kept;
                }
            }
        }
        if let Some(reach) = &self.values.reach {
            let symbols = numbers.iter_mut().zip(&instance.numbers);
            for (number, _) in symbols.filter(|(_, slot)| slot.kind == NumberKind::Symbol) {
                *number = reach.address(&mut self.values.rng).into();
            }
        }
        if let Some(number) = numbers.first() {
            self.values.note(number.as_u64());
        }
        let mut operands = Vec::with_capacity(instance.operands.len());
        for (derivation, operand) in
            productions.operands(derivation).into_iter().zip(&instance.operands)
        {
            let wished: SmallVec<[I256; 2]> =
                (0..operand.numbers.len()).map(|field| numbers[operand.slot(field)]).collect();
            let plan = if derivation == [HOLE] {
                self.given(operand, &wished)?
            } else {
                self.rule(derivation, &wished, false)?
            };
            productions.pass_up(&plan, operand, &mut numbers)?;
            operands.push(plan);
        }
        let variables =
            instance.variables.iter().map(|variable| self.variable(&variable.home)).collect();
        let mut plan =
            Plan { source: Source::Rule(derivation[0]), numbers, variables, operands, value: 0 };
        productions.finish(
            &mut plan,
            derivation[0],
            &mut self.setting,
            &mut self.values,
            is_root,
        )?;
        self.values.note(plan.value);
        Some(plan)
    }

    fn given(&mut self, operand: &Use, numbers: &[I256]) -> Option<Plan> {
        let spec = self.productions.spec;
        let wanted = self.values.bits(spec[operand.contract].ty.width(spec.layout()));
        let mut given = Given::new(operand.contract);
        let value =
            given.settle(spec, numbers, wanted, &mut self.setting.state, &mut self.values)?;
        Some(Plan::given(given, numbers.to_vec(), value))
    }

    /// A new variable, or now and then one that the tree has already.
    fn variable(&mut self, home: &Use) -> usize {
        let (spec, variables) = (self.productions.spec, &mut self.setting.variables);
        let ty = spec[home.contract].ty;
        let again = variables
            .iter()
            .rposition(|(other, _)| *other == ty)
            .filter(|_| self.values.rng.u32(..4) == 0);
        again.unwrap_or_else(|| {
            variables.push((ty, self.values.bits(ty.width(spec.layout()))));
            variables.len() - 1
        })
    }
}
