//! What is known of a configuration: its whole stack, and a term for each cell.

use super::zone::{Term, Zone};
use crate::liveness::Live;
use remopla::{Model, Point, Var};
use std::ops::Range;
use std::rc::Rc;

/// The most unknowns that a join keeps. Cells that would need more may then hold anything.
pub const MAX_UNKNOWNS: usize = 16;

/// Where each variable's cells are, among the globals or in its frame.
pub struct Shape<'a> {
    pub model: &'a Model,
    offsets: Vec<usize>,
    /// The cells of a frame of each module.
    frames: Vec<usize>,
    globals: usize,
}

impl<'a> Shape<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut offsets = vec![0; model.variables.len()];
        let mut place = |vars: &[Var]| {
            vars.iter().fold(0, |offset, &var| {
                offsets[var.index()] = offset;
                offset + model[var].count()
            })
        };
        let globals = place(&model.globals);
        let frames = model.modules.iter().map(|module| place(&module.locals)).collect();
        Shape { model, offsets, frames, globals }
    }

    /// The cells of a frame at `point`.
    pub fn frame(&self, point: Point) -> usize {
        self.frames[self.model[point].frame.index()]
    }

    /// The cells of the configuration that a run starts in.
    pub fn initial_cells(&self) -> usize {
        self.globals + self.model.start.iter().map(|&start| self.frame(start)).sum::<usize>()
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct State {
    /// The top frame is the last.
    pub stack: Vec<Point>,
    /// The globals, and then each frame's locals. A cell without a term may hold anything.
    pub cells: Vec<Option<Term>>,
    pub zone: Rc<Zone>,
}

impl State {
    pub fn initial(shape: &Shape) -> State {
        State {
            stack: shape.model.start.iter().rev().copied().collect(),
            cells: vec![None; shape.initial_cells()],
            zone: Zone::new(1, |_, _| 0).into(),
        }
    }

    pub fn top(&self) -> Point {
        self.stack[self.stack.len() - 1]
    }

    /// The cells of a global, or of a local of the top frame.
    pub fn cells_of(&self, shape: &Shape, var: Var) -> Range<usize> {
        let variable = &shape.model[var];
        let base = variable.frame.map_or(0, |frame| self.cells.len() - shape.frames[frame.index()]);
        let first = base + shape.offsets[var.index()];
        first..first + variable.count()
    }

    pub fn push(&mut self, shape: &Shape, point: Point) {
        self.stack.push(point);
        self.cells.resize(self.cells.len() + shape.frame(point), None);
    }

    pub fn pop(&mut self, shape: &Shape) {
        self.cells.truncate(self.cells.len() - shape.frame(self.top()));
        self.stack.pop();
    }

    /// Forgets those of `vars` that are not live.
    pub fn keep_only(&mut self, shape: &Shape, vars: &[Var], live: &Live) {
        for &var in vars.iter().filter(|&&var| live.get(var).is_none()) {
            let cells = self.cells_of(shape, var);
            self.cells[cells].fill(None);
        }
    }

    /// The cells that have only one value, each with it.
    pub fn constants(&self) -> Vec<(usize, i128)> {
        let value =
            |(at, term): (usize, &Option<Term>)| Some((at, self.zone.range((*term)?).value()?));
        self.cells.iter().enumerate().filter_map(value).collect()
    }

    /// What holds of both states, which have the same stack. Each unknown of the result is the
    /// value of the first cell that has it, so states that say the same are equal.
    pub fn join(&self, other: &State) -> State {
        let mut unknowns = vec![[Term::ZERO; 2]];
        let mut join = |own: Term, theirs: Term| {
            let (own, theirs) = (self.zone.settled(own), other.zone.settled(theirs));
            let shifted = |(unknown, [first, second]): (usize, &[Term; 2])| {
                let offset = own.offset - first.offset;
                ([first.plus(offset), second.plus(offset)] == [own, theirs])
                    .then_some(Term { unknown, offset })
            };
            unknowns.iter().enumerate().find_map(shifted).or_else(|| {
                (unknowns.len() <= MAX_UNKNOWNS).then(|| {
                    unknowns.push([own, theirs]);
                    Term { unknown: unknowns.len() - 1, offset: 0 }
                })
            })
        };
        let pairs = self.cells.iter().zip(&other.cells);
        let cells = pairs.map(|(own, theirs)| join((*own)?, (*theirs)?)).collect();
        let zone = Zone::new(unknowns.len(), |row, column| {
            let (left, right) = (unknowns[row], unknowns[column]);
            self.zone.excess(left[0], right[0]).max(other.zone.excess(left[1], right[1]))
        });
        State { stack: self.stack.clone(), cells, zone: zone.into() }
    }
}
