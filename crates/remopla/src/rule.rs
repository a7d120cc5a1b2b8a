//! Rules: what one step does to the stack and to the variables.

use crate::{Expr, Model, Op, Origin, Point, Time, Var};

/// Names one `undef` of the model as it was read, through every reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Choice(pub u32);

impl Choice {
    /// Stands for no choice of the model as it was read.
    pub const NONE: Choice = Choice(u32::MAX);
}

/// What an assignment stores.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// Whatever the guard allows.
    Any(Choice),
    /// An expression over old values. One that does not fit blocks.
    Is(Expr),
}

/// One write. A rule has at most one for a variable, or else several that each have an index.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Assign {
    /// The variable written.
    pub var: Var,
    /// [`Time::New`], or [`Time::Callee`] for an argument.
    pub time: Time,
    /// The cell written, over old values. Without it, every cell is.
    pub index: Option<Expr>,
    /// What is stored.
    pub value: Value,
}

impl Assign {
    /// Assigns the whole of `var`.
    pub fn new(var: Var, value: Value) -> Assign {
        Assign { var, time: Time::New, index: None, value }
    }

    /// Lets the whole of `var` take any value.
    pub fn any(var: Var) -> Assign {
        Assign::new(var, Value::Any(Choice::NONE))
    }

    /// The expression stored.
    pub fn expr(&self) -> Option<&Expr> {
        match &self.value {
            Value::Any(_) => None,
            Value::Is(value) => Some(value),
        }
    }

    /// Its index and its value.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.index.iter().chain(self.expr())
    }

    /// What it demands of the new value, as a condition.
    pub fn constraint(&self, model: &Model) -> Option<Expr> {
        let value = self.expr()?;
        Some(self.of_each_cell(model, |index| {
            let value = match model.whole_array(value) {
                Some(source) => Expr::read(source, Time::Old, index.clone()),
                None => value.clone(),
            };
            Expr::binary(model[self.var].equality(), Expr::read(self.var, self.time, index), value)
        }))
    }

    /// That what `say` says holds of each cell that it writes. `say` is given the cell's index.
    pub(crate) fn of_each_cell(
        &self,
        model: &Model,
        say: impl FnOnce(Option<Expr>) -> Expr,
    ) -> Expr {
        match model[self.var].cells.filter(|_| self.index.is_none()) {
            Some(cells) => Expr::Quantified(cells.every(), Box::new(say(Some(Expr::Bound(0))))),
            None => say(self.index.clone()),
        }
    }
}

/// What a rule does to the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    /// Moves the top frame.
    Step(Point),
    /// Moves the top frame to `resume`, and pushes one at `entry`.
    Call {
        /// Where the callee starts.
        entry: Point,
        /// Where the caller goes on.
        resume: Point,
    },
    /// Pops the top frame.
    Return,
}

impl Target {
    /// Where the top frame is moved.
    pub fn next(self) -> Option<Point> {
        match self {
            Target::Step(next) | Target::Call { resume: next, .. } => Some(next),
            Target::Return => None,
        }
    }

    /// Where a pushed frame starts.
    pub fn entry(self) -> Option<Point> {
        match self {
            Target::Call { entry, .. } => Some(entry),
            _ => None,
        }
    }
}

/// One kind of step. What it does not assign is kept, but for the locals of a pushed frame and of a
/// frame that moves to another module: those are arbitrary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The point on top of the stack.
    pub from: Point,
    /// What becomes of the stack.
    pub to: Target,
    /// Conditions that must all hold. They name new values only of what is assigned or arbitrary.
    pub guard: Vec<Expr>,
    /// The writes, which happen together.
    pub assigns: Vec<Assign>,
    /// Its line in the source.
    pub line: u32,
    /// The rules that it stands for in the model as it was read.
    pub origin: Origin,
}

impl Rule {
    /// All its expressions.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.guard.iter().chain(self.assigns.iter().flat_map(Assign::exprs))
    }

    /// All its expressions, to be changed.
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let assigned = self.assigns.iter_mut().flat_map(|Assign { index, value, .. }| {
            index.iter_mut().chain(if let Value::Is(value) = value { Some(value) } else { None })
        });
        self.guard.iter_mut().chain(assigned)
    }

    /// How many writes and parts of expressions it has.
    pub fn size(&self) -> usize {
        self.assigns.len() + self.exprs().map(Expr::size).sum::<usize>()
    }

    /// Whether its guard speaks of new values.
    pub fn is_primed(&self) -> bool {
        self.guard.iter().any(Expr::is_primed)
    }

    /// Whether its guard speaks of `var` at `time`.
    pub fn constrains(&self, var: Var, time: Time) -> bool {
        let is_it = |part: &Expr| matches!(part, Expr::Read(v, t, _) if (*v, *t) == (var, time));
        self.guard.iter().any(|condition| condition.contains(&is_it))
    }

    /// Its first write to `var` at `time`.
    pub fn write_to(&self, var: Var, time: Time) -> Option<&Assign> {
        self.assigns.iter().find(|assign| (assign.var, assign.time) == (var, time))
    }

    /// The points that it names.
    pub fn points(&self) -> impl Iterator<Item = Point> + use<> {
        [Some(self.from), self.to.next(), self.to.entry()].into_iter().flatten()
    }
}

impl Model {
    /// Whether the top frame's locals outlive `rule`.
    pub fn keeps_frame(&self, rule: &Rule) -> bool {
        rule.to.next().is_some_and(|next| self[next].frame == self[rule.from].frame)
    }

    /// Whether `var` keeps its value through `rule`, unless that assigns it.
    pub fn is_framed(&self, rule: &Rule, var: Var) -> bool {
        self.is_global(var) || self.keeps_frame(rule)
    }

    /// Where `rule` moves the top frame, if that is in another module.
    pub fn moves_to(&self, rule: &Rule) -> Option<Point> {
        rule.to.next().filter(|_| !self.keeps_frame(rule))
    }

    /// The locals that the top frame gains by moving to another module.
    pub fn new_locals(&self, rule: &Rule) -> &[Var] {
        self.moves_to(rule).map_or(&[], |next| self.locals(next))
    }

    /// Whether `rule` reads a hidden global that carries results.
    pub fn reads_result(&self, rule: &Rule) -> bool {
        rule.exprs().any(|expr| self.has_result(expr))
    }

    /// Whether `rule` assigns a local, other than an argument, and leaves its module.
    pub(crate) fn writes_local_and_leaves(&self, rule: &Rule) -> bool {
        let is_local = |assign: &Assign| assign.time == Time::New && !self.is_global(assign.var);
        !self.keeps_frame(rule) && rule.assigns.iter().any(is_local)
    }

    /// `x' == x`; or for an array `a'[i] == a[i]`, with the innermost quantifier's `i`.
    pub(crate) fn same_cell(&self, var: Var) -> Expr {
        let cell = |time| Expr::read(var, time, self[var].cells.map(|_| Expr::Bound(0)));
        Expr::binary(self[var].equality(), cell(Time::New), cell(Time::Old))
    }

    /// That `var` keeps its value, but in the cells that `indices` name.
    pub(crate) fn frame_condition(&self, var: Var, indices: Vec<Expr>) -> Expr {
        Assign::any(var).of_each_cell(self, |_| {
            let written =
                indices.into_iter().map(|index| Expr::binary(Op::Equal, Expr::Bound(0), index));
            Expr::any(written.chain([self.same_cell(var)]))
        })
    }
}
