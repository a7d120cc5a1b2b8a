//! Which tuples the judge rules out.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::build::Draft;
use super::shortest::Shortest;
use super::tuples::{Pattern, Tuples, with_productions};
use super::{Judge, Placed};

/// The most patterns that the judge is asked to rule out for one tuple.
const MAX_VARIANTS: usize = 256;

pub struct Rulings<'a> {
    shortest: &'a Shortest<'a>,
    tuples: &'a Tuples<'a>,
    judge: &'a dyn Judge,
    /// The verdicts on a production with another at one position. Few of them decide most tuples.
    edges: FxHashMap<[u32; 3], bool>,
}

impl<'a> Rulings<'a> {
    pub fn new(shortest: &'a Shortest, tuples: &'a Tuples, judge: &'a dyn Judge) -> Self {
        Rulings { shortest, tuples, judge, edges: FxHashMap::default() }
    }

    fn ask(&self, pattern: &[Placed]) -> bool {
        self.judge.rules_out(&Draft::of(self.shortest, pattern).with_holes())
    }

    fn is_dead(&mut self, parent: u32, child: Placed) -> bool {
        let key = [parent, child.position, child.production];
        if let Some(&known) = self.edges.get(&key) {
            return known;
        }
        let root = Placed { production: parent, parent: 0, position: 0 };
        let verdict = self.ask(&[root, Placed { parent: 0, ..child }]);
        self.edges.insert(key, verdict);
        verdict
    }

    /// Whether some node of the pattern cannot stand under its parent.
    pub fn has_dead_edge(&mut self, pattern: &[Placed]) -> bool {
        pattern[1..].iter().any(|&it| self.is_dead(pattern[it.parent as usize].production, it))
    }

    /// Whether no tree holds the tuple.
    pub fn rule_out(&mut self, tuple: usize) -> bool {
        let (tuples, entry) = (self.tuples, &self.tuples.entries[tuple]);
        let mut questions = 0..MAX_VARIANTS;
        let mut is_out = |pattern: &Pattern| {
            let pattern = &pattern[..pattern.len().min(entry.certain)];
            let mut variants = tuples.twins(pattern).into_iter().multi_cartesian_product();
            variants.all(|productions| {
                let variant = with_productions(pattern, productions);
                self.has_dead_edge(&variant)
                    || variant.len() != 2 && questions.next().is_some() && self.ask(&variant)
            })
        };
        entry.certain > 0 && entry.patterns.iter().all(&mut is_out)
    }
}
