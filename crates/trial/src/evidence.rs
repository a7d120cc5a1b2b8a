//! What a report can show beyond counts: failing trees with their covers, and pairs of rules.

use crate::plan::{Plan, Source, Test};
use crate::production::Productions;
use crate::{Report, Tests};
use ir::Tree;
use itertools::Itertools;
use replay::Counterexample;
use rustc_hash::FxHashMap;
use spec::{Instance, Node};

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

/// How two rules fared together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    /// The statements run that have both.
    pub statements: u64,
    /// Those of them with a failure that is blamed on the first.
    pub failed: u64,
}

impl Productions<'_> {
    /// The cover of `test`, which ran `steps` and failed by the production `culprit`.
    pub(crate) fn cover(
        &self,
        test: &Test,
        culprit: usize,
        steps: &[(usize, Vec<String>)],
    ) -> Cover {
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

impl Tests<'_> {
    /// Each two rules, in both orders, that meet in a statement of `report`. A rule meets itself.
    pub fn pairs(&self, report: &Report) -> FxHashMap<(usize, usize), Pair> {
        let rules = |index: usize| {
            let steps = self.derivations[index].iter();
            steps.map(|&step| self.productions.all[step].rule).sorted().dedup().collect_vec()
        };
        let mut pairs = FxHashMap::<_, Pair>::default();
        for rules in report.ran.iter().map(|&index| rules(index)) {
            for (&first, &second) in rules.iter().cartesian_product(&rules) {
                pairs.entry((first, second)).or_default().statements += 1;
            }
        }
        for &(index, culprit) in &report.blamed {
            for other in rules(index) {
                pairs.entry((culprit, other)).or_default().failed += 1;
            }
        }
        pairs
    }

    /// The statements chosen, as numbers to hash. Only a deadline makes them differ between shares.
    pub fn chosen(&self) -> &[Vec<usize>] {
        &self.derivations[self.alone..]
    }
}
