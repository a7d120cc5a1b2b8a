//! Rules as relations between current and next values. A relation names only the cells that change.

use crate::builder::Builder;
use crate::diagrams::{Bdd, Diagrams, Level, Outcome, Renaming};
use crate::layout::{Layout, Version};
use crate::words::Word;
use itertools::Itertools;
use remopla::{Expr, Model, Op, Rule, Time, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The most bits of variables in a product, quotient or shift that is built for all their values.
const MAX_NONLINEAR_BITS: u32 = 12;
/// Parts of a relation are conjoined while the product of their sizes is at most this.
const MAX_CLUSTER: usize = 200_000;

/// What every relation is built from.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub model: &'a Model,
    pub layout: &'a Layout,
    pub diagrams: &'a Diagrams<'a>,
}

/// For each index of a rule, in order, the cell that it names, if any.
type Cells = Vec<Option<usize>>;

/// A rule, with the cells that its indices name fixed.
pub struct Case {
    /// The states in which the indices name those cells.
    condition: Bdd,
    /// The relation is the conjunction of these.
    pub parts: Vec<Bdd>,
    /// The bits that get new values.
    pub written: FxHashSet<Level>,
    /// The bits whose old values are gone: those written, and those that nothing can read again.
    pub dropped: FxHashSet<Level>,
    dropped_cube: Bdd,
    settle: Renaming,
}

impl Case {
    fn image(&self, states: &Bdd) -> Outcome<Bdd> {
        let (last, others) = self.parts.split_last().expect("a case has a part");
        let related = others.iter().try_fold(states.clone(), |states, part| states.and(part))?;
        self.settle.apply(&related.and_exists(last, &self.dropped_cube)?)
    }
}

/// A rule, and those of its cases that have been needed.
pub struct Relation<'a> {
    space: Space<'a>,
    rule: &'a Rule,
    /// The arrays and indices that are fixed in each case, the innermost first.
    indices: Vec<(Var, &'a Expr)>,
    /// Given the cells of the indices before it: an index's value, and where it is defined.
    values: FxHashMap<Cells, (Word, Bdd)>,
    /// The conjuncts of the guard that are cheap and about old values.
    precondition: Bdd,
    /// If its arithmetic is too costly to build for all values: the levels that it does not read.
    /// It is then built anew for just the states at hand.
    unread: Option<Bdd>,
    drops_results: bool,
    cases: FxHashMap<Cells, Rc<Case>>,
}

fn is_costly(model: &Model, expr: &Expr) -> bool {
    expr.contains(&|part| {
        let is_below = |operand: &Expr, limit| matches!(operand, Expr::Number(it) if it.unsigned_abs() <= limit);
        let is_linear = match part {
            Expr::Binary(Op::Multiply, left, right) => is_below(left, 16) || is_below(right, 16),
            Expr::Binary(Op::Divide, _, right) => is_below(right, 16),
            Expr::Binary(Op::ShiftLeft | Op::ShiftRight, _, right) => is_below(right, 4),
            _ => true,
        };
        let mut bits = 0;
        if !is_linear {
            part.reads(&mut |var, _| bits += model[var].width());
        }
        bits > MAX_NONLINEAR_BITS
    })
}

/// Those of writes and, if some index is read from an array, those of reads: following pointers
/// for all values at once makes large diagrams, and few of the cases are reached.
fn indices(rule: &Rule) -> Vec<(Var, &Expr)> {
    let mut reads = Vec::new();
    for expr in rule.exprs() {
        expr.visit(&mut |part| {
            if let Expr::Read(array, _, Some(index)) = part {
                reads.extend(
                    (!index.has_bound() && !index.is_primed()).then_some((*array, &**index)),
                );
            }
        });
    }
    let writes =
        rule.assigns.iter().filter_map(|assign| Some((assign.var, assign.index.as_ref()?)));
    if !reads.iter().copied().chain(writes.clone()).any(|(_, index)| index.has_cell()) {
        reads.clear();
    }
    reads
        .into_iter()
        .chain(writes)
        .unique()
        .sorted_by_cached_key(|(_, index)| index.size())
        .collect()
}

impl<'a> Relation<'a> {
    pub fn new(space: Space<'a>, rule: &'a Rule, drops_results: bool) -> Outcome<Self> {
        let Space { model, layout, diagrams } = space;
        let mut unread = None;
        if rule.exprs().any(|expr| is_costly(model, expr)) {
            let mut read = FxHashSet::default();
            rule.exprs().for_each(|expr| expr.reads(&mut |var, _| read.extend([var])));
            let read: FxHashSet<_> = Version::Current.levels(&layout.all_bits(read)).collect();
            unread =
                Some(diagrams.cube((0..layout.levels as Level).filter(|it| !read.contains(it)))?);
        }
        let (mut precondition, mut builder) =
            (diagrams.constant(true), Builder::new(space, diagrams.constant(true)));
        let is_cheap = |conjunct: &&Expr| {
            !conjunct.is_primed() && !is_costly(model, conjunct) && !conjunct.has_cell()
        };
        for conjunct in rule.guard.iter().filter(|_| unread.is_some()).filter(is_cheap) {
            precondition = precondition.and(&builder.truth(conjunct)?)?;
        }
        let (indices, (values, cases)) = (indices(rule), Default::default());
        Ok(Relation { space, rule, indices, values, precondition, unread, drops_results, cases })
    }

    /// The cells that the indices name in one of `states`.
    fn some_cells(&mut self, states: &Bdd, care: &Bdd) -> Outcome<Cells> {
        let is_constant = self.indices.iter().all(|(_, index)| matches!(index, Expr::Number(_)));
        let state = if is_constant { Vec::new() } else { states.pick().unwrap_or_default() };
        let (mut builder, mut cells) = (Builder::new(self.space, care.clone()), Cells::new());
        for &(array, index) in &self.indices {
            if !self.values.contains_key(&cells) {
                self.values.insert(cells.clone(), builder.integer(index)?);
            }
            let (value, is_defined) = &self.values[&cells];
            let value = value.at(&state).filter(|_| is_defined.holds(&state));
            let cell =
                self.space.model[array].cells.zip(value).and_then(|(cells, it)| cells.offset(it));
            builder.fix(array, index, cell);
            cells.push(cell);
        }
        Ok(cells)
    }

    /// The successors of `states`, case by case. Arguments are at the callee's levels.
    pub fn images(&mut self, states: &Bdd) -> Outcome<Vec<(Rc<Case>, Bdd)>> {
        let diagrams = self.space.diagrams;
        let (mut left, mut care) = (states.and(&self.precondition)?, diagrams.constant(true));
        if let Some(unread) = self.unread.as_ref().filter(|_| !left.is_empty()) {
            care = left.exists(unread)?;
            self.cases.clear();
            self.values.clear();
        }
        let mut images = Vec::new();
        while !left.is_empty() {
            let cells = self.some_cells(&left, &care)?;
            if !self.cases.contains_key(&cells) {
                diagrams.step()?;
                self.cases.insert(cells.clone(), Rc::new(self.case(&cells, &care)?));
            }
            let case = &self.cases[&cells];
            images.push((case.clone(), case.image(&left)?));
            left = left.without(&case.condition)?;
        }
        Ok(images)
    }

    fn case(&self, cells: &[Option<usize>], care: &Bdd) -> Outcome<Case> {
        let (Space { model, layout, diagrams }, rule) = (self.space, self.rule);
        let mut builder = Builder::new(self.space, care.clone());
        let mut condition = diagrams.constant(true);
        for (position, (&(array, index), &cell)) in self.indices.iter().zip(cells).enumerate() {
            let (value, is_defined) = &self.values[&cells[..position]];
            let is_it = match builder.fix(array, index, cell) {
                Some(fixed) => {
                    diagrams.compare(Op::Equal, value, &diagrams.number(fixed))?.and(is_defined)?
                }
                None => builder.is_inside(array, value)?.and(is_defined)?.not()?,
            };
            condition = condition.and(&is_it)?;
            let is_written =
                rule.assigns.iter().any(|it| (it.var, it.index.as_ref()) == (array, Some(index)));
            builder.written.extend(
                cell.filter(|_| is_written)
                    .into_iter()
                    .flat_map(|it| layout.cell(model, array, it)),
            );
        }
        let whole = rule.assigns.iter().filter(|it| it.time == Time::New && it.index.is_none());
        builder.written.extend(layout.all_bits(whole.map(|assign| assign.var)));
        let mut lost = Vec::new();
        if !model.keeps_frame(rule) {
            lost.extend(model.locals(rule.from));
            builder.written.extend(layout.all_bits(model.new_locals(rule).iter().copied()));
        }
        if self.drops_results {
            lost.extend(model.globals.iter().filter(|&&var| model[var].is_result));
        }
        let constraints =
            rule.assigns.iter().filter_map(|assign| assign.constraint(model)).collect_vec();
        let (primed, plain): (Vec<_>, Vec<_>) = rule.guard.iter().partition(|it| it.is_primed());
        let mut parts = vec![condition.and(care)?];
        for conjunct in plain.into_iter().chain(&constraints).chain(primed) {
            let (part, last) = (builder.truth(conjunct)?, parts.len() - 1);
            match self.unread.is_some() || parts[last].size() * part.size() <= MAX_CLUSTER {
                true => parts[last] = parts[last].and(&part)?,
                false => parts.push(part),
            }
        }
        let written = builder.written;
        let dropped: FxHashSet<_> = written.iter().copied().chain(layout.all_bits(lost)).collect();
        let renamed = written.iter().map(|&bit| (Version::Next.of(bit), Version::Current.of(bit)));
        Ok(Case {
            condition,
            parts,
            dropped_cube: diagrams.cube(dropped.iter().map(|&bit| Version::Current.of(bit)))?,
            settle: diagrams.renaming(renamed)?,
            written,
            dropped,
        })
    }
}
