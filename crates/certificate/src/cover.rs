//! That the patterns of a cover's rules make up its tree.

use crate::fault::{Checked, fault, require};
use crate::values::Value;
use crate::walk::Walk;
use crate::{Job, Step};
use ir::{Layout, Op, Tree, Type};
use smallvec::SmallVec;
use spec::{ContractId, Instance, Node, Purpose, Spec};

pub(crate) fn variable(index: usize, ty: Type) -> Tree {
    Tree::leaf(Op::Var, ty, index as i128)
}

impl Walk<'_, '_> {
    /// Checks the steps that cover the statement `tree`.
    pub fn statement(&mut self, job: Job, tree: &Tree) -> Checked {
        self.cover(job, tree, None)
    }

    /// Checks the steps that compute `tree` as the ABI passes it, and gives its value.
    pub fn pass(&mut self, tree: &Tree) -> Checked<Value> {
        let ty = tree.value_type();
        let goal = self.rules.abi.passed.get(&ty).copied();
        require(goal.is_some(), self.lines.at, "the `abi` does not pass this type")?;
        if self.next_job()? == Some(Job::Spare) {
            let spare = variable(self.procedure.variables.len(), ty);
            self.statement(Job::Spare, &Tree::node(Op::Assign, ty, [spare.clone(), tree.clone()]))?;
            self.cover(Job::Pass, &Tree::node(Op::Content, ty, [spare]), goal)?;
        } else {
            self.cover(Job::Pass, tree, goal)?;
        }
        Ok(self.operands.take_register())
    }

    /// Checks the steps that assign to a variable a `value` that arrives as the ABI says.
    pub fn receive(&mut self, index: usize, value: Value) -> Checked {
        let ty = self.procedure.variables[index];
        let contract = self.rules.abi.received.get(&ty);
        let unknown = || fault(self.lines.at, "the `abi` does not receive this type");
        self.operands.give_register(*contract.ok_or_else(unknown)?, value);
        let arrival = Tree::leaf(Op::Call, ty, 0);
        self.statement(Job::Receive, &Tree::node(Op::Assign, ty, [variable(index, ty), arrival]))
    }

    /// Patterns are matched from the root down, and so from the last rule back. The rules are then
    /// applied in their order.
    fn cover(&mut self, job: Job, tree: &Tree, goal: Option<ContractId>) -> Checked {
        let is_next = self.next_job()? == Some(job);
        require(is_next, self.lines.at, "the certificate has no cover for the next tree")?;
        let (rules, steps) = (self.rules, &self.steps[1..]);
        let (mut known, mut length) = (SmallVec::<[_; 32]>::new(), 0);
        for id in steps.iter().map_while(Step::instance) {
            let each = self.known(id)?;
            match each.purpose {
                Purpose::Covers => length = known.len() + 1,
                Purpose::Linkage | Purpose::Agreement => break,
                Purpose::Move | Purpose::Spill | Purpose::Reload => {}
            }
            known.push(each);
        }
        let mut matcher = Matcher {
            spec: rules.spec,
            uncovered: Vec::with_capacity(16),
            subtrees: Vec::with_capacity(16),
        };
        matcher.uncovered.push(stand_in(tree, rules.spec.layout()));
        for each in known[..length].iter().rev().filter(|each| each.purpose == Purpose::Covers) {
            if matcher.cover(each.instance, &mut self.leaves).is_none() {
                let mut fault = fault(self.lines.at, "a rule's pattern does not match the tree");
                fault.rule = Some(each.rule);
                return Err(fault);
            }
        }
        // What arrives is simply there.
        let is_whole = match matcher.uncovered[..] {
            [left] => job == Job::Receive && left.op == Op::Call,
            _ => matcher.uncovered.is_empty(),
        };
        require(is_whole, self.lines.at, "the rules cover only part of the tree")?;
        self.steps = &steps[length..];
        known[..length].iter().zip(steps).try_for_each(|(each, step)| self.step(each, step))?;
        require(self.operands.are(goal), self.lines.at, "the cover yields the wrong nonterminal")
    }
}

struct Matcher<'t> {
    spec: &'t Spec,
    /// The subtrees that are still to be covered, the next one last.
    uncovered: Vec<&'t Tree>,
    /// The subtree under each node of the pattern that is being matched.
    subtrees: Vec<Option<&'t Tree>>,
}

impl Matcher<'_> {
    /// Matches a pattern with the next subtree, and puts those of its operands in that one's place.
    /// The numbers of its leaves are added to `leaves`, the first last.
    fn cover(&mut self, instance: &Instance, leaves: &mut Vec<i128>) -> Option<()> {
        if instance.is_chain() {
            return self.uncovered.last().map(drop);
        }
        let (root, first) = (self.uncovered.pop()?, self.uncovered.len());
        self.uncovered.resize(first + instance.operands.len(), root);
        self.subtrees.clear();
        self.subtrees.resize(instance.nodes.len() - 1, None);
        self.subtrees.push(Some(root));
        let (subtrees, uncovered) = (&mut self.subtrees[..], &mut self.uncovered[first..]);
        for (index, node) in instance.nodes.iter().enumerate().rev() {
            let tree = subtrees[index]?;
            let is =
                |op: Op, ty| (tree.op == op && (tree.ty == ty || !op.has_suffix())).then_some(());
            match *node {
                Node::Operand(operand) => uncovered[operand] = tree,
                // No pattern stands for what arrives.
                Node::Leaf(Op::Call, ..) => return None,
                Node::Leaf(op, ty, _) => leaves.push(is(op, ty).map(|()| tree.number)?),
                Node::Variable(variable) => {
                    let ty = self.spec[instance.variables[variable].home.contract].ty;
                    leaves.push((tree.op == Op::Var && tree.ty == ty).then_some(tree.number)?);
                }
                Node::Operator(op, ty, ref operands) => {
                    is(op, ty).filter(|()| operands.len() == tree.operands.len())?;
                    for (&inner, subtree) in operands.iter().zip(&tree.operands) {
                        let subtree = stand_in(subtree, self.spec.layout());
                        if subtrees[inner].replace(subtree).is_some_and(|other| other != subtree) {
                            return None;
                        }
                    }
                }
            }
        }
        Some(())
    }
}

/// What is covered in place of `tree`. Of a division or a shift that constants make undefined, any
/// value will do, and that of its first operand is taken.
#[inline]
fn stand_in(mut tree: &Tree, layout: Layout) -> &Tree {
    while matches!(tree.op, Op::Div | Op::Rem | Op::ShiftLeft | Op::ShiftRight)
        && let [first, last] = &tree.operands[..]
        && let Some(last) = constant(last, layout)
        // A first operand of 1 is undefined only where all are.
        && ir::apply(layout, tree.op, tree.ty, constant(first, layout).unwrap_or(1), last).is_err()
    {
        tree = first;
    }
    tree
}

/// The number that stands for `tree`, if it is made of constants.
fn constant(tree: &Tree, layout: Layout) -> Option<i128> {
    match &tree.operands[..] {
        [] => (tree.op == Op::Const).then_some(tree.number),
        _ if tree.op == Op::Content => None,
        [first, rest @ ..] => {
            let first = constant(first, layout)?;
            let last = rest.first().map_or(Some(0), |last| constant(last, layout))?;
            let bits = ir::apply(layout, tree.op, tree.ty, first, last);
            Some(bits.map_or(first, |bits| tree.value_type().number(layout, bits)))
        }
    }
}
