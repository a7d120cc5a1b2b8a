//! Rules: what one step does to the stack and to the variables.

use crate::{Cells, Expr, Model, Origin, Point, Time, Var};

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
        let (variable, mut value) = (&model[self.var], self.expr()?.clone());
        let every = variable.cells.filter(|_| self.index.is_none()).map(Cells::every);
        let index = every.map(|_| Expr::Bound(0)).or_else(|| self.index.clone());
        if let Some(source) = model.whole_array(&value) {
            value = Expr::read(source, Time::Old, index.clone());
        }
        let new = Expr::read(self.var, self.time, index);
        let equal = Expr::binary(variable.equality(), new, value);
        Some(match every {
            Some(every) => Expr::Quantified(every, Box::new(equal)),
            None => equal,
        })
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
