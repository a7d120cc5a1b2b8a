//! The tests as trees with values, for those who run them in another form.

use crate::plan::{Plan, Source};
use crate::{Report, RuleReport, Tests};

use ir::{Layout, Op, Tree, Type, Undefined, World};
use itertools::Itertools;
use machine::Memory;
use spec::{Meaning, Purpose};
use std::cell::RefCell;

/// How many draws a sample gets before the solver is asked.
const DRAWS: usize = 4;

/// A defined statement, or the expression of a rule alone, with a value for all that it reads.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The tree. An operand of a rule alone is a constant or a variable.
    pub tree: Tree,
    /// The indices of the rules in its derivation.
    pub rules: Vec<usize>,
    /// The width of its pointers.
    pub layout: Layout,
    /// A seed of its own.
    pub seed: u64,
    variables: Vec<u64>,
    memory: Memory,
    frame: u64,
}

impl Sample {
    /// The bits of an expression in its tree, by the interpreter.
    pub fn value(&self, expression: &Tree) -> Option<u64> {
        ir::evaluate(expression, self.layout, &mut { self }).ok()
    }
}

impl World for &Sample {
    fn leaf(&mut self, op: Op, number: i128) -> u64 {
        match op {
            Op::Var => self.variables[number as usize],
            Op::FrameAddr | Op::ParameterAddr => {
                Type::Ptr.wrap(self.layout, self.frame.wrapping_add(number as u64))
            }
            _ => number as u64,
        }
    }

    fn assign(&mut self, _: i128, _: u64) {
        unreachable!("an expression changes nothing")
    }

    fn load(&mut self, address: u64, bytes: u32) -> Result<u64, Undefined> {
        Ok(self.memory.read(self.layout, address, bytes) as u64)
    }

    fn store(&mut self, _: u64, _: u32, _: u64) -> Result<(), Undefined> {
        unreachable!("an expression changes nothing")
    }
}

impl Tests<'_> {
    /// The derivation at this place with the values of this `turn`, unless it covers no tree or has
    /// no values.
    pub fn sample(&self, position: usize, turn: usize) -> Option<Sample> {
        let (productions, spec) = (&self.productions, self.productions.spec);
        let derivation = &self.derivations[self.selected[position]];
        let rules = productions.rules(derivation).into_vec();
        if spec.rules[rules[0]].purpose != Purpose::Covers {
            return None;
        }
        let seed = |attempt: usize| {
            productions.seed_for(self.options.seed, derivation, turn * DRAWS + attempt)
        };
        // Styles take turns too, and each should meet each edge.
        let edge = (self.is_alone(position) && turn % 5 < 2).then_some(turn / 5);
        let drawn =
            (0..DRAWS).find_map(|attempt| productions.draw(derivation, seed(attempt), edge));
        let solve = || productions.solve(derivation, seed(0)).ok().flatten();
        let test = drawn.or_else(|| if turn == 0 { solve() } else { None })?;
        let variables =
            RefCell::new(test.setting.variables.iter().map(|each| each.1).collect_vec());
        let tree = self.tree_with_variables(&test.root, &variables);
        let state = test.setting.state;
        let frame = spec.frame.map_or(0, |register| state.registers[register] as u64);
        let (layout, variables) = (spec.layout(), variables.into_inner());
        Some(Sample { tree, rules, layout, seed: seed(0), variables, memory: state.memory, frame })
    }

    /// The tree of `plan`, in which a given operand is a new variable unless it must be a constant.
    fn tree_with_variables(&self, plan: &Plan, variables: &RefCell<Vec<u64>>) -> Tree {
        let spec = self.productions.spec;
        match &plan.source {
            Source::Given(given) if spec[given.contract].meaning != Meaning::Constant => {
                let (ty, mut variables) = (spec[given.contract].ty, variables.borrow_mut());
                variables.push(plan.value);
                Tree::node(Op::Content, ty, [Tree::leaf(Op::Var, ty, variables.len() as i128 - 1)])
            }
            Source::Given(_) => self.productions.tree(plan),
            Source::Rule(index) => self.productions.all[*index].instance.tree(
                spec,
                &plan.numbers,
                &|operand| self.tree_with_variables(&plan.operands[operand], variables),
                &|variable| plan.variables[variable] as i128,
            ),
        }
    }

    /// A report of no runs, but with the coverage of the derivations at these places.
    pub fn coverage_of(&self, positions: impl Iterator<Item = usize>) -> Report {
        let statements =
            positions.map(|position| self.selected[position]).filter(|&index| index >= self.alone);
        let rules = vec![RuleReport::default(); self.productions.spec.rules.len()];
        Report { rules, ..self.covered_by(&statements.collect_vec()) }
    }
}
