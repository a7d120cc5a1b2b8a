//! Making a failing test small, while the same rule stays to blame.

use crate::plan::{Plan, Source, Test};
use crate::production::Productions;
use crate::run::Outcome;
use bits::I256;
use grammar::HOLE;
use ir::Type;
use itertools::Itertools;

/// How many smaller tests are run.
const BUDGET: usize = 4000;
/// How many draws a smaller tree gets to fail in.
const DRAWS: u64 = 64;
/// How many choices of registers a smaller value gets to fail with.
const ALLOCATIONS: u64 = 4;

struct Shrinker<'a> {
    productions: &'a Productions<'a>,
    rule: usize,
    best: (Test, Outcome),
    budget: usize,
}

impl Productions<'_> {
    /// A smaller test that fails as `test` does, with its outcome.
    pub fn shrink(&self, test: Test, rule: usize) -> (Test, Outcome) {
        let outcome = self.run(&test);
        let mut shrinker =
            Shrinker { productions: self, rule, best: (test, outcome), budget: BUDGET };
        while shrinker.prune() {}
        while shrinker.lower_values() {}
        shrinker.best
    }
}

fn derivation(plan: &Plan) -> Vec<usize> {
    let own = if let Source::Rule(index) = plan.source { index } else { HOLE };
    std::iter::once(own).chain(plan.operands.iter().flat_map(derivation)).collect()
}

/// The node at this place in preorder.
fn node<'a>(plan: &'a mut Plan, place: &mut usize) -> Option<&'a mut Plan> {
    if *place == 0 {
        return Some(plan);
    }
    *place -= 1;
    plan.operands.iter_mut().find_map(|operand| node(operand, place))
}

/// Numbers nearer 0 than `number`, the boldest first.
fn smaller(number: I256) -> impl Iterator<Item = I256> {
    let steps = (1..=66).map(move |shift| number - number / (I256::ONE << shift));
    let powers = (0..66).flat_map(move |power| [I256::ONE << power, -I256::ONE << power]);
    let low_parts = [8, 16, 32].map(|width| number % (I256::ONE << width));
    let all = [I256::ZERO]
        .into_iter()
        .chain(powers)
        .chain(low_parts)
        .chain([number & !I256::new(7), number - number.signum()])
        .chain(steps);
    all.filter(move |candidate| {
        candidate.abs() < number.abs() || (number < 0 && *candidate == -number)
    })
    .unique()
}

impl Shrinker<'_> {
    fn accept(&mut self, test: Test) -> bool {
        let Some(left) = self.budget.checked_sub(1) else { return false };
        self.budget = left;
        let outcome = self.productions.run(&test);
        let fails_alike = match outcome {
            Outcome::Failed(culprit, ..) => self.productions.all[culprit].rule == self.rule,
            _ => false,
        };
        if fails_alike {
            self.best = (test, outcome);
        }
        fails_alike
    }

    /// Tries each subtree alone, and the tree with each subtree simply given.
    fn prune(&mut self) -> bool {
        let whole = derivation(&self.best.0.root);
        for start in (1..whole.len()).filter(|&start| whole[start] != HOLE) {
            let end = start
                + 1
                + self
                    .productions
                    .operands(&whole[start..])
                    .iter()
                    .map(|operand| operand.len())
                    .sum::<usize>();
            for candidate in
                [whole[start..end].to_vec(), [&whole[..start], &[HOLE], &whole[end..]].concat()]
            {
                if (0..DRAWS).any(|seed| {
                    self.productions
                        .draw(&candidate, seed, None)
                        .is_some_and(|test| self.accept(test))
                }) {
                    return true;
                }
            }
        }
        false
    }

    /// Tries smaller values for one number, which `set` puts in a test.
    fn lower(&mut self, number: I256, set: impl Fn(&mut Test, I256)) -> bool {
        smaller(number).any(|candidate| {
            (0..ALLOCATIONS).any(|allocation| {
                let mut test = self.best.0.clone();
                set(&mut test, candidate);
                test.seed = test.seed.wrapping_add(allocation);
                self.budget > 0
                    && self.productions.refresh(&mut test).is_some()
                    && self.accept(test)
            })
        })
    }

    fn lower_values(&mut self) -> bool {
        let (spec, before) = (self.productions.spec, self.values());
        let layout = spec.layout();
        let wrap = |ty: Type, number: I256| ty.wrap(layout, number.as_u64());
        for place in 0..derivation(&self.best.0.root).len() {
            let at = move |test: &mut Test, change: &dyn Fn(&mut Plan)| {
                node(&mut test.root, &mut { place }).into_iter().for_each(change)
            };
            let Some(plan) = node(&mut self.best.0.root, &mut { place }).cloned() else { continue };
            let slots = self.productions.number_slots(&plan);
            for (slot, &number) in plan.numbers.iter().enumerate() {
                let range = slots[slot].kind.range(layout);
                self.lower(number, |test, number| {
                    at(test, &|plan| plan.numbers[slot] = number.clamp(range.low, range.high))
                });
            }
            if let Source::Given(given) = &plan.source {
                let ty = spec[given.contract].ty;
                self.lower(ty.number(layout, plan.value).into(), |test, number| {
                    at(test, &|plan| plan.value = wrap(ty, number))
                });
            }
        }
        for (variable, (ty, value)) in self.best.0.setting.variables.clone().into_iter().enumerate()
        {
            self.lower(ty.number(layout, value).into(), |test, number| {
                test.setting.variables[variable].1 = wrap(ty, number)
            });
        }
        if let Outcome::Failed(_, crate::run::Fault::Rule(witness), _) = self.best.1.clone() {
            for load in witness.expected.accesses.iter().filter(|access| !access.writes) {
                let content =
                    self.best.0.setting.state.memory.read(layout, load.address, load.bytes);
                self.lower(content.into(), |test, number| {
                    test.setting.state.memory.write(
                        layout,
                        load.address,
                        load.bytes,
                        number.as_u128(),
                    )
                });
            }
        }
        self.budget > 0 && self.values() != before
    }

    /// All that shrinking shows in.
    fn values(&self) -> (ir::Tree, Vec<(Type, u64)>, machine::Memory) {
        let Test { root, setting, .. } = &self.best.0;
        (self.productions.tree(root), setting.variables.clone(), setting.state.memory.clone())
    }
}
