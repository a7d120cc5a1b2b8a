//! The order of the diagrams' variables.
//!
//! Integers that meet in a comparison or an assignment have their bits interleaved, so that sums
//! and comparisons stay small at any width. Whatever is used as an index comes before the arrays.
//! The locals of different modules share levels.

use crate::Exhausted;
use crate::diagrams::{Level, Outcome};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use remopla::{Expr, Frame, Kind, Model, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;

/// Cell after cell, a diagram must remember whole values; interleaved, a little of every cell. So
/// an array is interleaved if its cells are wider than this, or are few for their width.
const WIDEST_WHOLE_CELL: u32 = 10;
const CELLS_PER_BIT: usize = 4;

/// The most levels. The library recurses over them.
pub const MAX_LEVELS: usize = 1 << 20;

/// Each bit has a level for each of these, in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    /// At the entry of the running call.
    Entry,
    Current,
    /// After a rule, or after a call.
    Next,
    /// In a frame about to be pushed. Only locals have it.
    Callee,
}

pub struct Layout {
    /// For each variable, the first level of each bit: cell by cell, least significant first.
    bits: Vec<Vec<Level>>,
    pub levels: usize,
}

/// The parts of the order, from the top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    IndexBits,
    Indices,
    /// With the arrays that hold indices.
    Scalars,
    InterleavedArrays,
    WholeCells,
}

/// Room for one global, or for one local of each module.
#[derive(Default)]
struct Slot {
    vars: Vec<Var>,
    width: u32,
    count: usize,
    is_local: bool,
    is_array: bool,
    /// How many of its low bits select a cell somewhere.
    index_bits: u32,
}

impl Slot {
    /// The levels of each bit.
    fn versions(&self) -> usize {
        if self.is_local { 4 } else { 3 }
    }
}

/// Which variables meet, and which are indices.
struct Uses<'a> {
    model: &'a Model,
    classes: UnionFind<u32>,
    index_bits: Vec<u32>,
}

impl<'a> Uses<'a> {
    fn new(model: &'a Model) -> Self {
        let count = model.variables.len();
        let mut uses = Uses { model, classes: UnionFind::new(count), index_bits: vec![0; count] };
        for rule in &model.rules {
            rule.guard.iter().for_each(|condition| uses.meet(condition, &mut None, 0));
            for assign in &rule.assigns {
                assign.index.iter().for_each(|index| uses.index(assign.var, index));
                assign.expr().iter().for_each(|value| uses.meet(value, &mut Some(assign.var), 0));
            }
        }
        uses
    }

    fn index(&mut self, array: Var, index: &Expr) {
        let high = self.model[array].cells.map_or(0, |cells| cells.high());
        self.meet(index, &mut None, (high as u64 + 1).next_power_of_two().ilog2().max(1));
    }

    /// Joins the variables of `expr` with `first`, which is one of them if it is none yet.
    fn meet(&mut self, expr: &Expr, first: &mut Option<Var>, index_bits: u32) {
        match expr {
            Expr::Read(var, _, index) => {
                self.classes.union(first.get_or_insert(*var).0, var.0);
                self.index_bits[var.index()] = self.index_bits[var.index()].max(index_bits);
                index.iter().for_each(|index| self.index(*var, index));
            }
            Expr::Binary(op, left, right) if !op.is_arithmetic() => {
                let mut first = None;
                self.meet(left, &mut first, 0);
                let is_apart = op.is_logical() && *op != remopla::Op::Iff;
                self.meet(right, &mut first.filter(|_| !is_apart), 0);
            }
            _ => expr.operands().for_each(|operand| self.meet(operand, first, index_bits)),
        }
    }

    /// The slots of each group. Classes of locals share a group unless they share a module.
    fn groups(&self) -> Vec<Vec<Slot>> {
        let model = self.model;
        let vars = model.declared().collect_vec();
        let mut classes = vars.iter().copied().into_group_map_by(|var| self.classes.find(var.0));
        let mut groups: Vec<Vec<Slot>> = Vec::new();
        let mut shared: FxHashMap<(bool, usize), usize> = FxHashMap::default();
        let mut first_free: FxHashMap<(Frame, bool), usize> = FxHashMap::default();
        for class in vars.iter().filter_map(|var| classes.remove(&self.classes.find(var.0))) {
            let mut group = groups.len();
            if let Some(frames) =
                class.iter().map(|&var| model[var].frame).collect::<Option<FxHashSet<_>>>()
            {
                let is_bool = model[class[0]].kind == Kind::Bool;
                let free = |&frame: &Frame| first_free.get(&(frame, is_bool)).copied();
                let colour = frames.iter().filter_map(free).max().unwrap_or(0);
                first_free.extend(frames.into_iter().map(|frame| ((frame, is_bool), colour + 1)));
                group = *shared.entry((is_bool, colour)).or_insert(group);
            }
            if group == groups.len() {
                groups.push(Vec::new());
            }
            self.place(&class, &mut groups[group]);
        }
        groups
    }

    fn place(&self, class: &[Var], slots: &mut Vec<Slot>) {
        let mut next: FxHashMap<(Option<Frame>, bool), usize> = FxHashMap::default();
        for &var in class {
            let variable = &self.model[var];
            let (is_local, is_array) = (variable.frame.is_some(), variable.cells.is_some());
            let position = next.entry((variable.frame, is_array)).or_default();
            let fits = |slot: &Slot| is_local && slot.is_local && slot.is_array == is_array;
            *position +=
                slots[*position..].iter().position(fits).unwrap_or(slots.len() - *position);
            if *position == slots.len() {
                slots.push(Slot { is_local, is_array, ..Slot::default() });
            }
            let slot = &mut slots[*position];
            *position += 1;
            slot.vars.push(var);
            slot.width = slot.width.max(variable.width());
            slot.count = slot.count.max(variable.count());
            slot.index_bits = slot.index_bits.max(self.index_bits[var.index()]);
        }
    }
}

impl Layout {
    pub fn new(model: &Model) -> Outcome<Layout> {
        let groups = Uses::new(model).groups();
        let levels = |slot: &Slot| slot.count * slot.width as usize * slot.versions();
        if groups.iter().flatten().map(levels).sum::<usize>() > MAX_LEVELS {
            return Err(Exhausted::Memory);
        }
        // Each bit of each slot, under a key that sorts it into its place.
        let mut order = Vec::new();
        for (number, slots) in groups.iter().enumerate() {
            let is_interleaved = slots.iter().filter(|slot| slot.is_array).any(|array| {
                array.width > WIDEST_WHOLE_CELL
                    || array.count < CELLS_PER_BIT * array.width as usize
            });
            let has_index = slots.iter().any(|slot| slot.index_bits > 0);
            for (position, slot) in slots.iter().enumerate() {
                for (cell, bit) in (0..slot.count).cartesian_product(0..slot.width) {
                    let (section, major) = match (is_interleaved, slot.is_array) {
                        (true, false) if bit < slot.index_bits => (Section::IndexBits, 0),
                        (true, _) => (Section::InterleavedArrays, 0),
                        (false, false) if has_index => (Section::Indices, 0),
                        (false, true) if slot.index_bits == 0 => (Section::WholeCells, cell),
                        (false, true) => (Section::Scalars, cell + 1),
                        (false, false) => (Section::Scalars, 0),
                    };
                    let key = (section, number, major, Reverse(bit), slot.is_array, cell, position);
                    order.push((key, slot, cell, bit));
                }
            }
        }
        order.sort_unstable_by_key(|&(key, ..)| key);
        let mut layout = Layout { bits: vec![Vec::new(); model.variables.len()], levels: 0 };
        for (_, slot, cell, bit) in order {
            for &var in &slot.vars {
                let (variable, bits) = (&model[var], &mut layout.bits[var.index()]);
                if cell < variable.count() && bit < variable.width() {
                    bits.resize(variable.bits() as usize, 0);
                    bits[cell * variable.width() as usize + bit as usize] = layout.levels as Level;
                }
            }
            layout.levels += slot.versions();
        }
        Ok(layout)
    }

    /// The first level of each bit of `var`.
    pub fn bits(&self, var: Var) -> &[Level] {
        &self.bits[var.index()]
    }

    /// The first level of each bit of one cell.
    pub fn cell(&self, model: &Model, var: Var, cell: usize) -> &[Level] {
        let width = model[var].width() as usize;
        &self.bits(var)[cell * width..][..width]
    }

    /// The first level of each bit of `vars`.
    pub fn all_bits(&self, vars: impl IntoIterator<Item = Var>) -> Vec<Level> {
        vars.into_iter().flat_map(|var| self.bits(var)).copied().collect()
    }

    /// The current value of each cell of `var`.
    pub fn value(&self, model: &Model, var: Var, state: &[bool]) -> Vec<u64> {
        let number = |bits: &[Level]| {
            let is_set = |&bit: &Level| u64::from(state[Version::Current.of(bit) as usize]);
            bits.iter().rev().fold(0, |high, bit| high << 1 | is_set(bit))
        };
        self.bits(var).chunks(model[var].width() as usize).map(number).collect()
    }
}

impl Version {
    /// This version of the bit whose first level is `bit`.
    pub fn of(self, bit: Level) -> Level {
        bit + self as Level
    }

    pub fn levels(self, bits: &[Level]) -> impl Iterator<Item = Level> {
        bits.iter().map(move |&bit| self.of(bit))
    }

    /// For each of `bits`, its level in this version and in `other`.
    pub fn pairs(self, other: Version, bits: &[Level]) -> impl Iterator<Item = (Level, Level)> {
        self.levels(bits).zip(other.levels(bits))
    }
}
