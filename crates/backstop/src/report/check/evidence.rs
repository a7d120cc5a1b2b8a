//! What shows a rule to be wrong: a run of its code, and the tree that it failed in.

use serde::{Deserialize, Serialize};
use spec::Spec;

#[derive(Serialize, Deserialize)]
pub struct Counterexample {
    pub given: Vec<String>,
    pub code: Vec<Instruction>,
    /// Such as `expected` and `actual`, each with its text.
    pub outcome: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct Instruction {
    pub text: String,
    pub writes: Vec<String>,
    pub at_fault: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Tree {
    /// How early its test comes in the whole run. Only a shard's JSON has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
    /// In preorder.
    pub nodes: Vec<Node>,
    /// The uses of rules, in the order that their code runs.
    pub cover: Vec<Tile>,
    pub variables: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Node {
    pub label: String,
    pub depth: usize,
    /// The index of the tile whose pattern has it, unless it is an operand that is simply given.
    pub tile: Option<usize>,
    /// Those of the chain rules applied to it.
    pub chain: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Tile {
    pub rule: String,
    /// Nothing if the test failed before it.
    pub code: Option<Vec<String>>,
    pub blamed: bool,
}

impl From<&replay::Counterexample> for Counterexample {
    fn from(told: &replay::Counterexample) -> Self {
        let instruction = |line: &replay::Executed| Instruction {
            text: line.text.clone(),
            writes: line.writes.clone(),
            at_fault: line.is_at_fault,
        };
        Counterexample {
            given: told.given.clone(),
            code: told.code.iter().map(instruction).collect(),
            outcome: told
                .outcome
                .iter()
                .map(|(word, text)| (word.to_string(), text.clone()))
                .collect(),
        }
    }
}

impl Tree {
    pub fn new(failure: &trial::Failure, spec: &Spec) -> Tree {
        let trial::Cover { nodes, tiles, variables } = failure.cover.clone();
        let node =
            |trial::CoveredNode { label, depth, tile, chain }| Node { label, depth, tile, chain };
        let tile = |trial::Tile { rule, code, is_blamed }| Tile {
            rule: spec.rules[rule].name.clone(),
            code,
            blamed: is_blamed,
        };
        Tree {
            position: Some(failure.position),
            nodes: nodes.into_iter().map(node).collect(),
            cover: tiles.into_iter().map(tile).collect(),
            variables,
        }
    }
}
