//! Putting variables into static single assignment.
//!
//! A variable that a block reads before setting gets a placeholder there, and so in turn in each
//! predecessor that does not set it: one for each block that it is live into. A placeholder with
//! only one source is then replaced by it, and the others are their blocks' parameters.

use crate::graph::Edges;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A variable's value as a block starts.
pub(crate) struct Placeholder {
    pub block: usize,
    variable: usize,
    pub register: usize,
    /// Its value at the end of each of the block's predecessors.
    pub sources: SmallVec<[usize; 2]>,
}

#[derive(Default)]
pub(crate) struct Variables {
    /// The virtual register of a variable at the end of a block, as far as that is built.
    latest: FxHashMap<(u32, u32), u32>,
    placeholders: Vec<Placeholder>,
    /// How many placeholders have their sources.
    traced: usize,
}

/// What became of the placeholders.
pub(crate) struct Resolved {
    /// For each virtual register, the one that stands for it.
    pub names: Vec<usize>,
    pub parameters: Vec<Placeholder>,
}

impl Variables {
    pub fn get(&mut self, block: usize, variable: usize, virtuals: &mut usize) -> usize {
        let placeholder = || {
            let register = std::mem::replace(virtuals, *virtuals + 1);
            self.placeholders.push(Placeholder {
                block,
                variable,
                register,
                sources: SmallVec::new(),
            });
            register as u32
        };
        *self.latest.entry((block as u32, variable as u32)).or_insert_with(placeholder) as usize
    }

    pub fn set(&mut self, block: usize, variable: usize, register: usize) {
        self.latest.insert((block as u32, variable as u32), register as u32);
    }

    /// Follows every placeholder back, unless that takes more than `most` virtual registers.
    /// Gives the variables that may be read before they are set.
    pub fn trace(
        &mut self,
        edges: &Edges,
        virtuals: &mut usize,
        most: usize,
    ) -> Option<Vec<usize>> {
        let mut unset = Vec::new();
        while let Some(&Placeholder { block, variable, .. }) = self.placeholders.get(self.traced) {
            unset.extend((block == 0).then_some(variable));
            let sources = edges.predecessors[block].iter();
            let sources = sources.map(|&(from, _)| self.get(from, variable, virtuals)).collect();
            self.placeholders[self.traced].sources = sources;
            self.traced += 1;
            if *virtuals > most {
                return None;
            }
        }
        Some(unset)
    }

    /// Replaces what placeholders it can. One in the entry is what was set there since it was traced.
    pub fn resolve(self, edges: &Edges, virtuals: usize) -> Resolved {
        let mut names: Vec<_> = (0..virtuals).collect();
        let mut open = self.placeholders;
        open.retain(|each| edges.order[each.block].is_some());
        // In this order only loops need another pass.
        open.sort_by_key(|each| edges.order[each.block]);
        let mut before = usize::MAX;
        while open.len() < std::mem::replace(&mut before, open.len()) {
            open.retain(|each| {
                let only = if each.block == 0 {
                    Some(self.latest[&(0, each.variable as u32)] as usize)
                } else {
                    let sources = each.sources.iter().map(|&source| find(&mut names, source));
                    let mut sources = sources.filter(|&source| source != each.register);
                    sources.next().filter(|&first| sources.all(|other| other == first))
                };
                only.inspect(|&only| names[each.register] = only).is_none()
            });
        }
        for register in 0..virtuals {
            names[register] = find(&mut names, register);
        }
        Resolved { names, parameters: open }
    }
}

fn find(names: &mut [usize], mut register: usize) -> usize {
    while names[register] != register {
        names[register] = names[names[register]];
        register = names[register];
    }
    register
}
