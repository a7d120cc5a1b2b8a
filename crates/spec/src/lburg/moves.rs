//! `move(a)`: which instructions lcc drops when their result is in their first register.
//!
//! The labeller works out the cost of every rule whose operators match a node. So `move(a)` marks
//! the node whichever rule wins, and even if its own rule's nonterminals do not match.

use super::parse::Pattern;
use super::unfold::Result;
use super::{Reader, Written};
use crate::{Instance, Role};
use itertools::Itertools;

impl Reader<'_> {
    /// Whether lcc may take this instance of an instruction for a move.
    pub(super) fn is_move(&self, rule: &Written, instance: &Instance) -> Result<bool> {
        if self.conventions.is_blind || !self.is_marked(rule, &mut Vec::new()) {
            return Ok(false);
        }
        if self.hides_first_register(instance) {
            return Err("lcc may drop it as a move of a register that is not printed first".into());
        }
        let has = |role| instance.registers.iter().any(|slot| slot.role == role);
        if !has(Role::Input) || !has(Role::Output) {
            return Ok(false);
        }
        // The instance does not tell which of the fragments its operand comes from.
        if !rule.cost.is_move && self.nonterminals.contains_key(root(&rule.syntax.pattern)) {
            return Err("a `move(a)` on its operand's operator lets lcc drop it".into());
        }
        Ok(true)
    }

    /// Whether some `move(a)` can mark the node at the root of `rule`.
    fn is_marked(&self, rule: &Written, seen: &mut Vec<usize>) -> bool {
        let pattern = &rule.syntax.pattern;
        match self.nonterminals.get(root(pattern)) {
            _ if rule.cost.is_move => true,
            None => self.rules.iter().filter(|other| other.cost.is_move).any(|other| {
                let other = &other.syntax.pattern;
                root(other) == root(pattern) && self.overlap(other, pattern)
            }),
            Some(nonterminal) if seen.contains(nonterminal) => false,
            Some(&nonterminal) => {
                seen.push(nonterminal);
                self.rules.iter().any(|other| {
                    other.left == Some(nonterminal)
                        && other.is_fragment()
                        && self.is_marked(other, seen)
                })
            }
        }
    }

    /// Whether one tree can have the operators of both patterns.
    fn overlap(&self, one: &Pattern, other: &Pattern) -> bool {
        let mut operands = one.operands.iter().zip(&other.operands);
        [one, other].iter().any(|pattern| !self.terminals.contains_key(root(pattern)))
            || root(one) == root(other) && operands.all(|(one, other)| self.overlap(one, other))
    }

    /// Whether the instance may lack the tree's first register, which lcc compares `%c` with.
    pub(super) fn hides_first_register(&self, instance: &Instance) -> bool {
        let mut leading =
            instance.operands.iter().take_while_inclusive(|it| it.registers.is_empty());
        leading.any(|it| self.shuffled.contains(&it.contract))
    }
}

fn root(pattern: &Pattern) -> &str {
    &pattern.name.text
}
