//! A symbolic pushdown system. A configuration is the globals and a stack of frames, each a point
//! and the locals of that point's module.

use crate::{Assign, Expr, Op, Origin, Quantifier, Rule, Target};
use std::ops::{Index, IndexMut};

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident, $field:ident, $item:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// Its place in the model's list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Model {
            type Output = $item;
            fn index(&self, id: $name) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$name> for Model {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}

index_type!(
    /// A variable.
    Var, variables, Variable
);
index_type!(
    /// A program point: a stack symbol without its data.
    Point, points, Location
);
index_type!(
    /// A module, as the shape of a frame.
    Frame, modules, Module
);

impl Frame {
    /// The statements outside every module, which have no locals.
    pub const TOP: Frame = Frame(0);
}

/// What a variable, or each of its cells, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A truth value.
    Bool,
    /// An unsigned integer of that many bits, from 1 to 64.
    Int(u32),
}

/// The indices of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cells {
    /// The first.
    pub low: i64,
    /// How many.
    pub count: usize,
}

impl Cells {
    /// The last index.
    pub fn high(self) -> i64 {
        self.low + self.count as i64 - 1
    }

    /// Which cell `index` names, counted from 0.
    pub fn offset(self, index: i128) -> Option<usize> {
        usize::try_from(index.checked_sub(self.low.into())?).ok().filter(|&cell| cell < self.count)
    }

    /// The quantifier over all of them.
    pub fn every(self) -> Quantifier {
        Quantifier { is_universal: true, low: self.low, high: self.high() }
    }
}

/// A scalar or a flat array. Structs have been split into their fields.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name in the source.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Its indices, if it is an array.
    pub cells: Option<Cells>,
    /// The module that it is local to.
    pub frame: Option<Frame>,
    /// Whether it is a hidden global that is read only straight after a return has assigned it.
    pub is_result: bool,
}

impl Variable {
    /// A scalar of `frame`. Those of [`Frame::TOP`] are global.
    pub(crate) fn scalar(name: String, kind: Kind, frame: Frame) -> Variable {
        let frame = Some(frame).filter(|&frame| frame != Frame::TOP);
        Variable { name, kind, cells: None, frame, is_result: false }
    }

    /// The bits of one cell.
    pub fn width(&self) -> u32 {
        match self.kind {
            Kind::Bool => 1,
            Kind::Int(width) => width,
        }
    }

    /// The largest value of one cell.
    pub fn max(&self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    /// How many cells it has. A scalar has one.
    pub fn count(&self) -> usize {
        self.cells.map_or(1, |cells| cells.count)
    }

    /// The bits of all its cells.
    pub fn bits(&self) -> u64 {
        self.count() as u64 * u64::from(self.width())
    }

    /// The operator that compares two of its values.
    pub fn equality(&self) -> Op {
        if self.kind == Kind::Bool { Op::Iff } else { Op::Equal }
    }
}

/// A module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Its name.
    pub name: String,
    /// Where a call starts, if it is one that can be called by name.
    pub entry: Option<Point>,
    /// Its locals, parameters first.
    pub locals: Vec<Var>,
}

/// Where a point is.
#[derive(Clone, Debug)]
pub struct Location {
    /// Its module.
    pub frame: Frame,
    /// Its line in the source.
    pub line: u32,
    /// Its label.
    pub label: Option<String>,
}

/// A model. Reductions keep every number: a variable is gone when no list has it, and a point when
/// nothing names it.
#[derive(Clone, Debug)]
pub struct Model {
    /// Every variable that there has been.
    pub variables: Vec<Variable>,
    /// The global variables.
    pub globals: Vec<Var>,
    /// The modules, [`Frame::TOP`] first.
    pub modules: Vec<Module>,
    /// The points, in the source's order.
    pub points: Vec<Location>,
    /// The rules.
    pub rules: Vec<Rule>,
    /// The initial stack, top first. Every variable starts arbitrary.
    pub start: Vec<Point>,
    /// The names of the control states.
    pub states: Vec<String>,
    /// The global that holds the control state, if there are several.
    pub state: Option<Var>,
}

impl Default for Model {
    fn default() -> Self {
        Model {
            variables: Vec::new(),
            globals: Vec::new(),
            modules: vec![Module::default()],
            points: Vec::new(),
            rules: Vec::new(),
            start: Vec::new(),
            states: Vec::new(),
            state: None,
        }
    }
}

impl Model {
    /// Declares a variable.
    pub fn declare(&mut self, variable: Variable) -> Var {
        let var = Var(self.variables.len() as u32);
        match variable.frame {
            Some(frame) => self[frame].locals.push(var),
            None => self.globals.push(var),
        }
        self.variables.push(variable);
        var
    }

    /// The globals, and then the locals of each module.
    pub fn declared(&self) -> impl Iterator<Item = Var> + '_ {
        self.globals.iter().chain(self.modules.iter().flat_map(|module| &module.locals)).copied()
    }

    /// Drops the variables that fail `stays`, which no rule may name.
    pub fn retain_variables(&mut self, stays: impl Fn(Var) -> bool) {
        let locals = self.modules.iter_mut().map(|module| &mut module.locals);
        locals.chain([&mut self.globals]).for_each(|vars| vars.retain(|&var| stays(var)));
    }

    /// The bits of every variable that there has been.
    pub fn bits(&self) -> u64 {
        self.variables.iter().map(Variable::bits).sum()
    }

    /// Adds a module that has nothing yet.
    pub(crate) fn add_module(&mut self, name: &str) -> Frame {
        self.modules.push(Module { name: name.to_owned(), ..Module::default() });
        Frame(self.modules.len() as u32 - 1)
    }

    /// Adds a point without a label.
    pub fn add_point(&mut self, frame: Frame, line: u32) -> Point {
        self.points.push(Location { frame, line, label: None });
        Point(self.points.len() as u32 - 1)
    }

    /// Adds a rule that stands for itself, and gives its number.
    pub fn add_rule(
        &mut self,
        (from, to): (Point, Target),
        guard: Vec<Expr>,
        assigns: Vec<Assign>,
        line: u32,
    ) -> usize {
        let origin = Origin(self.rules.len() as u32);
        self.rules.push(Rule { from, to, guard, assigns, line, origin });
        self.rules.len() - 1
    }

    /// Whether `var` is global.
    pub fn is_global(&self, var: Var) -> bool {
        self[var].frame.is_none()
    }

    /// The locals of a frame at `point`.
    pub fn locals(&self, point: Point) -> &[Var] {
        &self[self[point].frame].locals
    }

    /// The globals, and the locals of a frame at `point`.
    pub fn scope(&self, point: Point) -> impl Iterator<Item = Var> + '_ {
        self.globals.iter().chain(self.locals(point)).copied()
    }

    /// The array that `value` is the whole of.
    pub fn whole_array(&self, value: &Expr) -> Option<Var> {
        match value {
            Expr::Read(var, _, None) if self[*var].cells.is_some() => Some(*var),
            _ => None,
        }
    }

    /// Whether `expr` reads a hidden global that carries results.
    pub fn has_result(&self, expr: &Expr) -> bool {
        expr.contains(&|part| matches!(part, Expr::Read(var, ..) if self[*var].is_result))
    }

    /// Whether `expr` is a truth value.
    pub fn is_truth(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Truth(_) | Expr::Not(_) | Expr::Quantified(..) => true,
            Expr::Number(_) | Expr::Bound(_) => false,
            Expr::Read(var, ..) => self[*var].kind == Kind::Bool,
            Expr::Binary(op, ..) => !op.is_arithmetic(),
        }
    }

    /// Every label, with its point.
    pub fn labels(&self) -> impl Iterator<Item = (&str, Point)> {
        (0..).zip(&self.points).filter_map(|(id, point)| Some((point.label.as_deref()?, Point(id))))
    }

    /// The points that the rules and the initial stack name, as often as they do.
    pub fn named_points(&self) -> impl Iterator<Item = Point> + '_ {
        self.rules.iter().flat_map(Rule::points).chain(self.start.iter().copied())
    }

    /// For each point, whether it is still there.
    pub fn present_points(&self) -> Vec<bool> {
        let mut is_present: Vec<_> = self.points.iter().map(|at| at.label.is_some()).collect();
        self.named_points().for_each(|point| is_present[point.index()] = true);
        is_present
    }

    /// For each point, the numbers of the rules that leave it.
    pub fn rules_by_point(&self) -> Vec<Vec<usize>> {
        let mut leaving = vec![Vec::new(); self.points.len()];
        for (number, rule) in self.rules.iter().enumerate() {
            leaving[rule.from.index()].push(number);
        }
        leaving
    }

    /// The points that rules lead to from the start. Each comes before its successors, but in loops,
    /// and a callee before the point at which its first call resumes.
    pub fn forward_order(&self) -> Vec<Point> {
        let leaving = self.rules_by_point();
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.points.len()]);
        let mut left: Vec<_> = self.start.iter().map(|&start| (start, false)).collect();
        while let Some((point, is_finished)) = left.pop() {
            if is_finished {
                order.push(point);
            } else if !std::mem::replace(&mut is_seen[point.index()], true) {
                left.push((point, true));
                for to in leaving[point.index()].iter().map(|&rule| self.rules[rule].to) {
                    left.extend(to.entry().into_iter().chain(to.next()).map(|next| (next, false)));
                }
            }
        }
        order.reverse();
        order
    }

    /// The points that `name` stands for: `LABEL`, `MODULE:LABEL` or `STATE:LABEL`. For the last, a
    /// point is added that is reached from the label in that control state alone.
    pub fn locate(&mut self, name: &str) -> Vec<Point> {
        let labelled = |name: &str| -> Vec<Point> {
            self.labels().filter(|&(label, _)| label == name).map(|(_, point)| point).collect()
        };
        let mut points = labelled(name);
        let Some((prefix, label)) = name.split_once(':').filter(|_| points.is_empty()) else {
            return points;
        };
        points = labelled(label);
        match (self.states.iter().position(|state| state == prefix), self.state) {
            (None, _) => points.retain(|&point| self[self[point].frame].name == prefix),
            (Some(_), None) => {}
            (Some(code), Some(state)) => {
                for point in &mut points {
                    let Location { frame, line, .. } = self[*point];
                    let goal = self.add_point(frame, line);
                    let test = Expr::binary(Op::Equal, Expr::old(state), Expr::Number(code as _));
                    self.add_rule((*point, Target::Step(goal)), vec![test], Vec::new(), line);
                    self[goal].label = Some(label.to_owned());
                    *point = goal;
                }
            }
        }
        points
    }
}
