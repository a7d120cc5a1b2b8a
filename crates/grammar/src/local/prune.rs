//! Drops the derivations, and the parts of them, that others make spare.

use std::cmp::Reverse;

use itertools::Itertools;

use super::build::Draft;
use super::select::Candidate;
use super::shortest::Shortest;
use super::tuples::Tuples;
use super::{Choice, Fate, Judge, Placed, Tuple};

struct Pruning<'a> {
    shortest: &'a Shortest<'a>,
    tuples: &'a Tuples<'a>,
    fates: &'a [Fate],
    /// For each tuple, how many rows hold it.
    holders: Vec<u32>,
}

/// A tree, and the tuples that it gets credit for, ascending.
type Row = (Vec<Placed>, Vec<u32>);

pub fn prune(
    shortest: &Shortest,
    tuples: &Tuples,
    judge: &dyn Judge,
    (kept, fates): (Vec<Candidate>, Vec<Fate>),
) -> Choice {
    let mut pruning = Pruning { shortest, tuples, fates: &fates, holders: vec![0; fates.len()] };
    let mut rows = kept.into_iter().map(|it| pruning.row(it)).collect_vec();
    rows.iter().flat_map(|row| &row.1).for_each(|&it| pruning.holders[it as usize] += 1);
    pruning.drop_spare(&mut rows);
    rows.iter_mut().for_each(|row| pruning.trim(row, judge));
    pruning.drop_spare(&mut rows);

    let steps = |tree: &[Placed]| tree.iter().map(|it| it.production as usize).collect();
    let (derivations, holds) = rows.into_iter().rev().map(|row| (steps(&row.0), row.1)).unzip();
    let tuples = (tuples.entries.iter().zip(fates))
        .map(|(entry, fate)| Tuple { productions: steps(&entry.patterns[0]), fate });
    Choice { derivations, holds, tuples: tuples.collect() }
}

impl Pruning<'_> {
    fn row(&self, Candidate { tree, meant, read }: Candidate) -> Row {
        let shadowed = meant.into_iter().filter(|&it| self.fates[it as usize] == Fate::Shadowed);
        let read = read.into_iter().filter(|&it| self.fates[it as usize] >= Fate::Shadowed);
        (tree, shadowed.merge(read).dedup().collect())
    }

    /// Leaves the rows in order of cost, dearest first.
    fn drop_spare(&mut self, rows: &mut Vec<Row>) {
        rows.sort_by_cached_key(|(tree, _)| Reverse(self.shortest.cost(tree)));
        rows.retain(|(_, held)| {
            let is_needed = held.iter().any(|&it| self.holders[it as usize] == 1);
            if !is_needed {
                held.iter().for_each(|&it| self.holders[it as usize] -= 1);
            }
            is_needed
        });
    }

    /// Puts the cheapest subtree wherever no tuple that only this row holds has a node.
    fn trim(&mut self, row: &mut Row, judge: &dyn Judge) {
        let (tree, held) = &*row;
        let is_own =
            |tuple: u32| self.holders[tuple as usize] == 1 && held.binary_search(&tuple).is_ok();
        let (mut is_needed, mut found) = (vec![false; tree.len()], Vec::new());
        self.tuples.visit(tree, |tuple, nodes| {
            if is_own(tuple) && !found.contains(&tuple) {
                found.push(tuple);
                nodes.iter().for_each(|&node| is_needed[node] = true);
            }
        });
        is_needed[0] = true;
        for node in (1..tree.len()).rev() {
            is_needed[tree[node].parent as usize] |= is_needed[node];
        }
        let (mut pattern, mut numbers) = (Vec::new(), vec![0; tree.len()]);
        for (node, place) in tree.iter().enumerate().filter(|(node, _)| is_needed[*node]) {
            numbers[node] = pattern.len() as u32;
            pattern.push(Placed { parent: numbers[place.parent as usize], ..*place });
        }
        let trimmed = Draft::of(self.shortest, &pattern).finish(|_, _| {});
        if self.shortest.cost(&trimmed) >= self.shortest.cost(tree) {
            return;
        }
        let Some(new) = Candidate::judged(trimmed, self.tuples, judge) else { return };
        let new = self.row(new);
        if held.iter().all(|it| self.holders[*it as usize] > 1 || new.1.binary_search(it).is_ok()) {
            held.iter().for_each(|&it| self.holders[it as usize] -= 1);
            new.1.iter().for_each(|&it| self.holders[it as usize] += 1);
            *row = new;
        }
    }
}
