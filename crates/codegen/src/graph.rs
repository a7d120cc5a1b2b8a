//! A finished body, as the register allocator sees it.

use crate::body::{Block, Operation, Step, virtual_register};
use crate::variables::Resolved;
use certificate::Start;
use regalloc2::{Function, Inst, InstRange, Operand, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

/// The ways between the blocks that can be reached.
pub(crate) struct Edges {
    /// For each block, where it is reached from: a block, and which of its successors it is.
    pub predecessors: Vec<SmallVec<[(usize, usize); 2]>>,
    /// For each block that can be reached, its place in reverse postorder.
    pub order: Vec<Option<usize>>,
}

impl Edges {
    pub fn new(blocks: &[Block]) -> Edges {
        let mut predecessors = vec![SmallVec::new(); blocks.len()];
        let (mut order, mut next) = (vec![None; blocks.len()], blocks.len());
        let mut path = vec![(0, 0)];
        while let Some((block, edge)) = path.pop() {
            let Some(&target) = blocks[block].successors.get(edge) else {
                next -= 1;
                order[block] = Some(next);
                continue;
            };
            path.push((block, edge + 1));
            path.extend(predecessors[target].is_empty().then_some((target, 0)));
            predecessors[target].push((block, edge));
        }
        Edges { predecessors, order }
    }
}

#[derive(Default)]
pub(crate) struct Node {
    pub start: Start,
    pub steps: std::ops::Range<usize>,
    pub successors: SmallVec<[regalloc2::Block; 2]>,
    predecessors: SmallVec<[regalloc2::Block; 2]>,
    parameters: Vec<VReg>,
    /// What its `Goto` gives its successor's parameters.
    arguments: Vec<VReg>,
}

/// The blocks that can be reached, in their order, with one more on each edge from a rule's branch
/// to a join: the allocator's copies for that edge go there.
pub(crate) struct Graph<'a> {
    pub nodes: Vec<Node>,
    pub steps: Vec<Step<'a>>,
    virtuals: usize,
}

impl<'a> Graph<'a> {
    pub fn new(blocks: Vec<Block<'a>>, edges: &Edges, resolved: &Resolved) -> Self {
        let mut graph = Graph { nodes: Vec::new(), steps: Vec::new(), virtuals: 0 };
        // Numbered afresh, since most placeholders are gone.
        let mut numbers = vec![None; resolved.names.len()];
        let mut virtuals = 0..;
        let mut name = |register: usize| {
            *numbers[resolved.names[register]]
                .get_or_insert_with(|| virtual_register(virtuals.next().unwrap_or_default()))
        };
        // The node of each block, and the node that each edge enters its target from.
        let (mut node_of, mut last_of) = (vec![0; blocks.len()], Vec::new());
        last_of.resize(blocks.len(), SmallVec::<[usize; 2]>::new());
        let mut targets = Vec::new();
        let reached = blocks.into_iter().enumerate().filter(|(at, _)| edges.order[*at].is_some());
        for (block, Block { mut steps, successors }) in reached {
            for operand in steps.iter_mut().flat_map(|step| &mut step.operands) {
                let renamed = name(operand.vreg().vreg());
                *operand =
                    Operand::new(renamed, operand.constraint(), operand.kind(), operand.pos());
            }
            let is_goto =
                steps.last().is_some_and(|last| matches!(last.operation, Operation::Goto));
            // A program's blocks follow the entry.
            let node = graph.add(block.checked_sub(1).map_or(Start::Entry, Start::Block), steps);
            node_of[block] = node;
            last_of[block] = successors.iter().map(|_| node).collect();
            // The edge to the block that comes next is laid last, so that it falls through.
            let mut joins: SmallVec<[_; 2]> = (0..successors.len())
                .filter(|&edge| !is_goto && edges.predecessors[successors[edge]].len() > 1)
                .collect();
            joins.sort_by_key(|&edge| successors[edge] == block + 1);
            for edge in joins {
                let (operands, clobbers) = (SmallVec::new(), PRegSet::empty());
                let goto = Step { operation: Operation::Goto, operands, clobbers, notes: 0..0 };
                last_of[block][edge] = graph.add(Start::Edge(successors[edge] - 1), vec![goto]);
            }
            targets.push((block, successors));
        }
        for (block, successors) in targets {
            for (&last, target) in last_of[block].iter().zip(successors) {
                if last != node_of[block] {
                    graph.connect(node_of[block], last);
                }
                graph.connect(last, node_of[target]);
            }
        }
        for parameter in &resolved.parameters {
            graph.nodes[node_of[parameter.block]].parameters.push(name(parameter.register));
            let entries = edges.predecessors[parameter.block].iter();
            for (&(from, edge), &source) in entries.zip(&parameter.sources) {
                graph.nodes[last_of[from][edge]].arguments.push(name(source));
            }
        }
        graph.virtuals = virtuals.start;
        graph
    }

    fn add(&mut self, start: Start, steps: Vec<Step<'a>>) -> usize {
        let first = self.steps.len();
        self.steps.extend(steps);
        self.nodes.push(Node { start, steps: first..self.steps.len(), ..Node::default() });
        self.nodes.len() - 1
    }

    fn connect(&mut self, from: usize, to: usize) {
        self.nodes[from].successors.push(regalloc2::Block::new(to));
        self.nodes[to].predecessors.push(regalloc2::Block::new(from));
    }
}

impl Function for Graph<'_> {
    fn num_insts(&self) -> usize {
        self.steps.len()
    }

    fn num_blocks(&self) -> usize {
        self.nodes.len()
    }

    fn entry_block(&self) -> regalloc2::Block {
        regalloc2::Block::new(0)
    }

    fn block_insns(&self, block: regalloc2::Block) -> InstRange {
        let steps = &self.nodes[block.index()].steps;
        InstRange::new(Inst::new(steps.start), Inst::new(steps.end))
    }

    fn block_succs(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.nodes[block.index()].successors
    }

    fn block_preds(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.nodes[block.index()].predecessors
    }

    fn block_params(&self, block: regalloc2::Block) -> &[VReg] {
        &self.nodes[block.index()].parameters
    }

    fn is_ret(&self, step: Inst) -> bool {
        matches!(self.steps[step.index()].operation, Operation::Return)
    }

    fn is_branch(&self, step: Inst) -> bool {
        match self.steps[step.index()].operation {
            Operation::Rule { template, .. } => template.instance.following.is_some(),
            ref other => matches!(other, Operation::Goto),
        }
    }

    fn branch_blockparams(&self, block: regalloc2::Block, _: Inst, _: usize) -> &[VReg] {
        &self.nodes[block.index()].arguments
    }

    fn inst_operands(&self, step: Inst) -> &[Operand] {
        &self.steps[step.index()].operands
    }

    fn inst_clobbers(&self, step: Inst) -> PRegSet {
        self.steps[step.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.virtuals
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
