//! Joining a procedure's nodes into its assembly and its evidence.
//!
//! Branches are written last, once it is known which nodes are empty and how far apart the others
//! lie at most.

use crate::Problem;
use crate::body::Operation;
use crate::constraints::longest;
use crate::convention::Chore;
use crate::emit::{Code, Names};
use crate::finish::Allocated;
use crate::graph::Node;
use certificate::{Exit, Job, Part, Step};
use smallvec::{SmallVec, smallvec};
use std::fmt::Write;

impl<'a> Allocated<'a> {
    /// Its instructions and local labels, and their evidence, which is empty unless it has notes.
    pub fn write(&self, names: &Names) -> Result<(String, certificate::Procedure), Problem> {
        let bodies = (0..self.graph.nodes.len()).map(|node| self.body(node, names));
        let bodies = bodies.collect::<Result<Vec<_>, _>>()?;
        let skips_to = self.skip_empty(&bodies);
        let (starts, ends) = self.addresses(&bodies, &skips_to);

        let mut text = String::with_capacity(bodies.iter().map(|body| body.text.len() + 32).sum());
        let mut parts = Vec::with_capacity(self.notes.as_ref().map_or(0, |_| bodies.len()));
        for (node, mut code) in bodies.into_iter().enumerate() {
            let (Node { start, successors, .. }, is_written) =
                (&self.graph.nodes[node], skips_to[node] == node);
            let mut distances = smallvec![0];
            if is_written {
                if node > 0 {
                    let _ = writeln!(text, "{}{node}:", names.labels);
                }
                let targets = successors.iter().map(|each| skips_to[each.index()]);
                distances = self.branch(&mut code, node, targets, (&starts, ends[node]))?;
                text += &code.text;
            }
            parts.extend(code.steps.map(|steps| {
                let exits = successors.iter().zip(distances);
                let exits =
                    exits.map(|(to, distance)| Exit { part: to.index(), distance }).collect();
                Part { start: *start, is_written, steps, exits }
            }));
        }
        let (frame, objects) = (self.size, self.frame.objects.clone());
        Ok((text, certificate::Procedure { frame, objects, parts }))
    }

    /// Where each node that is written starts and ends, if its branch is as long as it can be.
    fn addresses(&self, bodies: &[Code], skips_to: &[usize]) -> (Vec<u64>, Vec<u64>) {
        let machine = &self.convention.spec.machine;
        let gotos = self.convention.rules(Chore::Goto);
        let goto = gotos.map(|each| longest(each.spec, each.instance)).max();
        let (mut starts, mut ends) = (vec![0; bodies.len()], vec![0; bodies.len()]);
        let mut address = 0;
        for node in (0..bodies.len()).filter(|&node| skips_to[node] == node) {
            let branch = match self.last(node).1 {
                Operation::Rule { template, .. } => {
                    template.applied_constraints().map(|each| each.longest)
                }
                _ => goto,
            };
            let statements = machine.count_instructions(&bodies[node].text) as u64;
            starts[node] = address;
            address +=
                (statements + branch.unwrap_or(0).max(1)) * u64::from(machine.instruction_bytes);
            ends[node] = address;
        }
        (starts, ends)
    }

    /// Writes what leads from the `end` of a node to its `targets`, given where each node starts.
    /// Gives the distance that its rule was told for each.
    fn branch(
        &self,
        code: &mut Code,
        node: usize,
        mut targets: impl Iterator<Item = usize>,
        (starts, end): (&[u64], u64),
    ) -> Result<SmallVec<[i64; 2]>, Problem> {
        let (step, Operation::Rule { template, numbers, slots }) = self.last(node) else {
            let Some(target) = targets.next() else { return Ok(SmallVec::new()) };
            if starts[target] != end {
                code.record(|| Some(Step::Tree(Job::Goto)));
                self.chore_to(code, Chore::Goto, &[], &[starts[target], end], &[(0, target)])?;
            }
            return Ok(smallvec![starts[target] as i64 - end as i64]);
        };
        let targets: SmallVec<[_; 2]> = template.labels().zip(targets).collect();
        let following = template.instance.following.expect("a rule that ends a node is a branch");
        let mut placed = numbers.clone();
        targets.iter().for_each(|&(slot, node)| placed[slot] = starts[node].into());
        placed[following] = end.into();
        let is_placed = !self.keeps_addresses && template.applies(&placed);
        let numbers = if is_placed { &placed } else { numbers };
        self.rule(code, template, &self.registers(step, slots), numbers, &targets)?;
        Ok(targets.iter().map(|&(slot, _)| (numbers[slot] - numbers[following]).as_i64()).collect())
    }

    fn last(&self, node: usize) -> (usize, &Operation<'a>) {
        let step = self.graph.nodes[node].steps.end - 1;
        (step, &self.graph.steps[step].operation)
    }

    /// For each node, the first at or after it that does more than go on, or closes an empty loop.
    fn skip_empty(&self, bodies: &[Code]) -> Vec<usize> {
        const UNSEEN: usize = usize::MAX;
        let goes_on = |node: usize| {
            let is_empty = node > 0 && bodies[node].text.is_empty();
            (is_empty && matches!(self.last(node).1, Operation::Goto))
                .then(|| self.graph.nodes[node].successors[0].index())
        };
        let mut skips_to = vec![UNSEEN; bodies.len()];
        for start in 0..bodies.len() {
            let (mut path, mut node) = (SmallVec::<[usize; 4]>::new(), start);
            while skips_to[node] == UNSEEN {
                skips_to[node] = node;
                path.push(node);
                node = goes_on(node).unwrap_or(node);
            }
            let end = skips_to[node];
            path.into_iter().for_each(|passed| skips_to[passed] = end);
        }
        skips_to
    }
}
