//! From a complete body to its assembly: variables, then registers, then text.

use crate::Problem;
use crate::body::Body;
use crate::emit::{Names, Writer};
use crate::graph::{Edges, Graph};
use regalloc2::{Algorithm, RegallocOptions};

/// The most values in one procedure, counting a variable once for each block that it is live into.
pub const MAX_VALUES: usize = 1 << 25;

impl Body<'_> {
    /// Has `set` add code to the entry for each variable that may be read before it is set. Every
    /// block must have its end.
    pub(crate) fn set_unset(
        &mut self,
        mut set: impl FnMut(&mut Self, usize) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let edges = Edges::new(&self.blocks);
        let unset = self.variables.trace(&edges, &mut self.virtuals, MAX_VALUES);
        let end = self.blocks[0].steps.pop();
        self.switch_to(0);
        unset.ok_or(Problem::TooLong)?.into_iter().try_for_each(|variable| set(self, variable))?;
        self.blocks[0].steps.extend(end);
        Ok(())
    }

    /// Allocates registers, and gives the procedure's instructions and local labels.
    pub fn finish(mut self, names: &Names) -> Result<String, Problem> {
        let edges = Edges::new(&self.blocks);
        self.variables.trace(&edges, &mut self.virtuals, MAX_VALUES).ok_or(Problem::TooLong)?;
        let resolved = self.variables.resolve(&edges, self.virtuals);
        let graph = Graph::new(self.blocks, &edges, &resolved);
        let options = RegallocOptions {
            verbose_log: false,
            validate_ssa: cfg!(debug_assertions),
            algorithm: Algorithm::Ion,
        };
        let allocation = regalloc2::run(&graph, &self.convention.environment, &options)
            .map_err(|error| Problem::Allocation(error.to_string()))?;
        let writer = Writer::new(
            (self.convention, self.frame, names),
            (&graph, &allocation),
            self.clobbered,
            self.calls,
        )?;
        writer.procedure(self.keeps_addresses)
    }
}
