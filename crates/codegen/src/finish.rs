//! From a complete body to its assembly: variables, then registers, then text.

use crate::body::{Body, Note};
use crate::emit::Names;
use crate::graph::{Edges, Graph};
use crate::{Convention, Frame, Problem};
use machine::RegisterSet;
use regalloc2::{Algorithm, Allocation, Edit, Inst, OperandKind, Output, RegallocOptions};

/// The most values in one procedure, counting a variable once for each block that it is live into.
pub const MAX_VALUES: usize = 1 << 25;

/// A procedure whose registers and frame are settled.
pub(crate) struct Allocated<'a> {
    pub convention: &'a Convention<'a>,
    pub frame: &'a Frame,
    pub graph: Graph<'a>,
    pub allocation: Output,
    /// The registers to give back, each with its offset in the frame.
    pub saved: Vec<(usize, u64)>,
    pub size: u64,
    pub keeps_addresses: bool,
    pub notes: Option<Vec<Note>>,
}

impl<'a> Body<'a> {
    /// Has `set` add code to the entry for each variable that may be read before it is set. Every
    /// block must have its end.
    pub(crate) fn set_unset(
        &mut self,
        mut set: impl FnMut(&mut Self, usize) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let edges = Edges::new(&self.blocks);
        let unset = self.variables.trace(&edges, &mut self.virtuals, MAX_VALUES);
        let first = self.blocks[0].successors[0];
        self.reopen(0);
        unset.ok_or(Problem::TooLong)?.into_iter().try_for_each(|variable| set(self, variable))?;
        self.goto(first);
        Ok(())
    }

    /// Allocates registers, and gives the procedure's instructions and local labels.
    pub fn finish(self, names: &Names) -> Result<String, Problem> {
        self.allocate()?.write(names).map(|(text, _)| text)
    }

    pub(crate) fn allocate(mut self) -> Result<Allocated<'a>, Problem> {
        let Body { convention, frame, calls, keeps_addresses, .. } = self;
        let edges = Edges::new(&self.blocks);
        self.variables.trace(&edges, &mut self.virtuals, MAX_VALUES).ok_or(Problem::TooLong)?;
        let resolved = self.variables.resolve(&edges, self.virtuals);
        let graph = Graph::new(self.blocks, &edges, &resolved);
        let options = RegallocOptions {
            verbose_log: false,
            validate_ssa: cfg!(debug_assertions),
            algorithm: Algorithm::Ion,
        };
        let allocation = regalloc2::run(&graph, &convention.environment, &options)
            .map_err(|error| Problem::Allocation(error.to_string()))?;
        let link = convention.abi.link.filter(|_| calls).into_iter().collect();
        let changed = written(convention, &graph, &allocation) | self.clobbered | link;
        let slots = allocation.num_spillslots as u64..;
        let saved = (changed & convention.saved()).iter().zip(slots.clone());
        let saved: Vec<_> = saved.map(|(register, slot)| (register, frame.slot(slot))).collect();
        let size = frame.size(slots.start + saved.len() as u64, calls);
        if bits::I256::from(size) > convention.spec.frame_offsets.high {
            return Err(Problem::FrameTooLarge(size));
        }
        let notes = self.notes;
        Ok(Allocated { convention, frame, graph, allocation, saved, size, keeps_addresses, notes })
    }
}

/// The registers that the allocator has put values in.
fn written(convention: &Convention, graph: &Graph, allocation: &Output) -> RegisterSet {
    let defined = graph.steps.iter().enumerate().flat_map(|(index, step)| {
        let places = step.operands.iter().zip(allocation.inst_allocs(Inst::new(index)));
        places.filter(|(operand, _)| operand.kind() == OperandKind::Def).map(|(_, at)| *at)
    });
    let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| *to);
    let written = defined.chain(moved).filter_map(Allocation::as_reg);
    written.map(|physical| convention.registers[physical.hw_enc()]).collect()
}
