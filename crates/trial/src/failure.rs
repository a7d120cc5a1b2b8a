//! A failed test as it is told: its finding, and its tree with the rules that cover it.

use crate::plan::{Plan, Source, Test};
use crate::production::Productions;
use crate::run::{Fault, Outcome};
use ir::Tree;
use itertools::Itertools;
use replay::Counterexample;
use source::{Diagnostic, Severity};
use spec::{Instance, Node, Rule};

const FAILED_TEST: &str = "failed-test";

/// The shrunk failure that a rule's finding tells of.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The index of the rule to blame.
    pub rule: usize,
    /// How many failed runs on the emulator are blamed on it.
    pub runs: u64,
    /// How early its test comes among those of all shares.
    pub position: usize,
    /// What the rule's code did, if that alone broke an obligation.
    pub counterexample: Option<Counterexample>,
    /// The tree.
    pub cover: Cover,
}

/// A tree, divided among the rules that cover it.
#[derive(Clone, Debug, Default)]
pub struct Cover {
    /// The nodes, in preorder.
    pub nodes: Vec<CoveredNode>,
    /// The uses of rules, in the order that their code runs.
    pub tiles: Vec<Tile>,
    /// The variables' values, in words.
    pub variables: Vec<String>,
}

/// An operator or a leaf.
#[derive(Clone, Debug)]
pub struct CoveredNode {
    /// Its text, without its operands.
    pub label: String,
    /// How many nodes stand above it.
    pub depth: usize,
    /// The tile whose pattern has it. An operand that is simply given has none.
    pub tile: Option<usize>,
    /// The tiles of the chain rules that are then applied to it.
    pub chain: Vec<usize>,
}

/// One use of a rule.
#[derive(Clone, Debug)]
pub struct Tile {
    /// The rule's index.
    pub rule: usize,
    /// Its code, unless the test failed before it.
    pub code: Option<Vec<String>>,
    /// Whether the failure is blamed on it.
    pub is_blamed: bool,
}

/// The finding that `rule` fails a test, where `what` follows its name.
pub(crate) fn failed_test(rule: &Rule, what: &str) -> Diagnostic {
    let message = format!("`{}` {what}", rule.name);
    Diagnostic::new(Severity::Error, FAILED_TEST, rule.span, message).in_rule(&rule.name)
}

/// The last note of a failed test's finding.
pub fn blamed(failures: u64) -> String {
    format!("{failures} failed {} blamed on it", if failures == 1 { "run is" } else { "runs are" })
}

impl Productions<'_> {
    /// Shrinks `test`, the first of `runs` that are blamed on the rule with this `index`, and tells
    /// of it.
    pub(crate) fn failure(
        &self,
        index: usize,
        test: Test,
        runs: u64,
        position: usize,
    ) -> (Diagnostic, Failure) {
        let (spec, rule) = (self.spec, &self.spec.rules[index]);
        let (test, Outcome::Failed(culprit, fault, steps)) = self.shrink(test, index) else {
            unreachable!("a test's outcome depends on nothing but the test")
        };
        let (instance, mut counterexample) = (&self.all[culprit].instance, None);
        let mut finding = match fault {
            Fault::Rule(witness) => {
                counterexample = Some(witness.counterexample(spec, instance));
                witness.finding(FAILED_TEST, spec, rule, instance)
            }
            Fault::Overwrote(register) => {
                let name = &spec.machine.registers[register].name;
                failed_test(
                    rule,
                    &format!("overwrites `{name}` while an earlier operand relies on it"),
                )
            }
            Fault::Outcome => {
                failed_test(rule, "ends a statement that does not do what the interpreter's does")
            }
        };
        let is_given = |operand: &Plan| matches!(operand.source, Source::Given(_));
        if !test.root.operands.iter().all(is_given) {
            let code = steps.iter().map(|(step, lines)| {
                format!("\n  {}: {}", spec.rules[self.all[*step].rule].name, lines.join("; "))
            });
            finding = finding.note(format!("in {}{}", self.describe(&test), code.format("")));
        }
        let cover = self.cover(&test, culprit, &steps);
        (finding.note(blamed(runs)), Failure { rule: index, runs, position, counterexample, cover })
    }

    /// The cover of `test`, which ran `steps` and failed by the production `culprit`.
    fn cover(&self, test: &Test, culprit: usize, steps: &[(usize, Vec<String>)]) -> Cover {
        let mut tiles = Vec::new();
        let nodes = self.nodes(&test.root, &mut tiles);
        let blamed = steps.iter().rposition(|(production, _)| *production == culprit);
        let tile = |(index, rule): (usize, usize)| Tile {
            rule,
            code: steps.get(index).map(|(_, lines)| lines.clone()),
            is_blamed: blamed == Some(index),
        };
        let tiles = tiles.into_iter().enumerate().map(tile).collect();
        Cover { nodes, tiles, variables: self.variables(test).collect() }
    }

    /// The nodes of `plan`. The rule of each of its tiles is added to `tiles`.
    fn nodes(&self, plan: &Plan, tiles: &mut Vec<usize>) -> Vec<CoveredNode> {
        let tree = self.tree(plan);
        let production = match &plan.source {
            Source::Rule(index) => &self.all[*index],
            Source::Given(given) => {
                let label = format!("{} = {}", self.spec[given.contract].name, tree.number);
                return vec![CoveredNode { label, depth: 0, tile: None, chain: Vec::new() }];
            }
        };
        let operands = plan.operands.iter().map(|operand| self.nodes(operand, tiles)).collect_vec();
        let (instance, tile) = (&production.instance, tiles.len());
        tiles.push(production.rule);
        let mut nodes = pattern(instance, instance.root(), &tree, tile, &operands);
        if nodes[0].tile != Some(tile) {
            nodes[0].chain.push(tile);
        }
        nodes
    }
}

/// The nodes of `tree`, which matches `instance`'s pattern from `node` down.
fn pattern(
    instance: &Instance,
    node: usize,
    tree: &Tree,
    tile: usize,
    operands: &[Vec<CoveredNode>],
) -> Vec<CoveredNode> {
    let below = match &instance.nodes[node] {
        Node::Operand(index) => return operands[*index].clone(),
        Node::Operator(_, _, below) => &below[..],
        Node::Leaf(..) | Node::Variable(_) => &[],
    };
    let label = Tree::leaf(tree.op, tree.ty, tree.number).to_string();
    let below = below.iter().zip(&tree.operands);
    let below = below.flat_map(|(&node, tree)| pattern(instance, node, tree, tile, operands));
    std::iter::once(CoveredNode { label, depth: 0, tile: Some(tile), chain: Vec::new() })
        .chain(below.map(|node| CoveredNode { depth: node.depth + 1, ..node }))
        .collect()
}
