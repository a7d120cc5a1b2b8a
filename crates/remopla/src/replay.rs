//! Runs a witness on the model as it was read, over plain numbers, checking every step.

use crate::{
    Choice, Expr, Join, Kind, Lineage, Model, Move, Origin, Point, Rule, Target, Time, Valuation,
    Value, Var, Witness,
};
use dashu_int::IBig;
use rustc_hash::FxHashMap;

/// The most steps in a trace.
pub const MAX_TRACE_STEPS: usize = 2_000_000;
/// The most cells whose values a trace holds, in its steps and its frames.
pub const MAX_TRACE_VALUES: usize = 20_000_000;
/// From this many steps on, a call that was already run from the same values is not run again.
const STEPS_IN_FULL: usize = 100_000;

/// One configuration of a trace.
#[derive(Clone, Debug)]
pub struct Step {
    /// The point on top of the stack.
    pub point: Point,
    /// The line that runs next.
    pub line: u32,
    /// The frames below the top one.
    pub depth: usize,
    /// What differs from the step before. All of a new frame does, and the last step has everything.
    pub values: Valuation,
    /// At a callee's entry: the earlier step from which the same call ran. The next step is then
    /// the one after its return.
    pub repeats: Option<usize>,
}

/// Why there is no trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplayError {
    /// It has over [`MAX_TRACE_STEPS`] steps, or over [`MAX_TRACE_VALUES`] values.
    TooLong,
    /// The witness is no path to the label: it fails at this line.
    Blocked(u32),
}

/// The trace of `witness`, which was found in a model that descends from `model` by `lineage`.
pub fn replay(
    model: &Model,
    lineage: &Lineage,
    witness: &Witness,
    goals: &[Point],
) -> Result<Vec<Step>, ReplayError> {
    let mut machine = Machine {
        model,
        lineage,
        values: model.variables.iter().map(|variable| vec![0; variable.count()]).collect(),
        stack: Vec::new(),
        top: None,
        overwritten: Vec::new(),
        changed: Vec::new(),
        steps: Vec::new(),
        copied: 0,
    };
    machine.set_all(machine.chosen(&model.globals, &witness.globals));
    let mut finished = FxHashMap::default();
    for (level, &start) in model.start.iter().enumerate().rev() {
        let locals = witness.roots.get(level).map_or(&[][..], |&run| &witness.runs[run].locals);
        machine.stack.push((start, machine.chosen(model.locals(start), locals)));
    }
    machine.pop();
    for &root in &witness.roots {
        machine.run(witness, root, &mut finished)?;
    }
    match machine.top {
        Some(goal) if goals.contains(&goal) => {
            machine.changed = model.scope(goal).collect();
            machine.record(goal, model[goal].line, None);
            Ok(machine.steps)
        }
        _ => Err(machine.blocked()),
    }
}

/// For a run and the values that it started from: its first step, and the globals after it.
type Finished = FxHashMap<(usize, Point, Valuation), (usize, Valuation)>;
/// The values that a rule gives, by variable and time.
type Written = FxHashMap<(Var, Time), Vec<u64>>;

struct Machine<'a> {
    model: &'a Model,
    lineage: &'a Lineage,
    /// The globals and the top frame's locals.
    values: Vec<Vec<u64>>,
    /// The frames below the top one.
    stack: Vec<(Point, Valuation)>,
    top: Option<Point>,
    /// What this move has overwritten, so that an alternative can be taken back.
    overwritten: Valuation,
    /// What the next step shows.
    changed: Vec<Var>,
    steps: Vec<Step>,
    /// The cells of all snapshots so far.
    copied: usize,
}

impl Machine<'_> {
    fn blocked(&self) -> ReplayError {
        ReplayError::Blocked(self.top.map_or(0, |point| self.model[point].line))
    }

    fn run(
        &mut self,
        witness: &Witness,
        root: usize,
        done: &mut Finished,
    ) -> Result<(), ReplayError> {
        let mut open = vec![(witness.runs[root].moves.iter(), None)];
        while let Some((moves, call)) = open.last_mut() {
            if self.steps.len() > MAX_TRACE_STEPS || self.copied > MAX_TRACE_VALUES {
                return Err(ReplayError::TooLong);
            }
            let Some(next) = moves.next() else {
                if let Some((key, first, depth)) = call.take()
                    && self.stack.len() < depth
                {
                    done.insert(key, (first, self.snapshot(self.model.globals.iter().copied())));
                }
                open.pop();
                continue;
            };
            self.overwritten.clear();
            let callee = next.callee.map_or(&[][..], |run| &witness.runs[run].locals);
            self.follow(next.origin, next, callee).ok_or_else(|| self.blocked())?;
            let Some((run, entry)) = next.callee.zip(self.top) else { continue };
            let key = (run, entry, self.snapshot(self.model.scope(entry)));
            match done.get(&key).filter(|_| self.steps.len() > STEPS_IN_FULL) {
                Some((first, globals)) => {
                    self.record(entry, self.model[entry].line, Some(*first));
                    self.set_all(globals.clone());
                    self.pop();
                }
                None => {
                    let call = (key, self.steps.len(), self.stack.len());
                    open.push((witness.runs[run].moves.iter(), Some(call)));
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, origin: Origin, hints: &Move, callee: &[(Var, Vec<u64>)]) -> Option<()> {
        let mut left = vec![origin];
        while let Some(origin) = left.pop() {
            match self.lineage.parts(origin) {
                None => self.apply(&self.model.rules[origin.0 as usize], hints, callee)?,
                Some(Join::Then(first, second)) => left.extend([second, first]),
                Some(Join::Either(first, second)) => {
                    let lengths = (self.overwritten.len(), self.stack.len(), self.steps.len());
                    let (top, changed) = (self.top, self.changed.clone());
                    if self.follow(first, hints, callee).is_none() {
                        for (var, value) in self.overwritten.drain(lengths.0..).rev() {
                            self.values[var.index()] = value;
                        }
                        self.stack.truncate(lengths.1);
                        self.steps.truncate(lengths.2);
                        (self.top, self.changed) = (top, changed);
                        left.push(second);
                    }
                }
            }
        }
        Some(())
    }

    fn apply(&mut self, rule: &Rule, hints: &Move, callee: &[(Var, Vec<u64>)]) -> Option<()> {
        let model = self.model;
        (self.top == Some(rule.from)).then_some(())?;
        let mut written = Written::default();
        let moved = model.moves_to(rule);
        for (point, time, hints) in
            [(moved, Time::New, &hints.locals[..]), (rule.to.entry(), Time::Callee, callee)]
        {
            let locals = self.chosen(point.map_or(&[], |point| model.locals(point)), hints);
            written.extend(locals.into_iter().map(|(var, value)| ((var, time), value)));
        }
        self.write(rule, &hints.choices, &mut written);
        let constraints: Vec<_> =
            rule.assigns.iter().filter_map(|assign| assign.constraint(model)).collect();
        let holds = |condition| self.holds(condition, &written, &mut Vec::new());
        rule.guard.iter().chain(&constraints).all(holds).then_some(())?;

        self.record(rule.from, rule.line, None);
        let (mut new, mut pushed) = (Vec::new(), Vec::new());
        for ((var, time), value) in written {
            if time == Time::New { &mut new } else { &mut pushed }.push((var, value));
        }
        self.set_all(new);
        self.changed.extend(model.new_locals(rule));
        match rule.to {
            Target::Step(next) => self.top = Some(next),
            Target::Return => self.pop(),
            Target::Call { entry, resume } => {
                let saved = self.snapshot(model.locals(resume).iter().copied());
                self.stack.push((resume, saved));
                self.enter(entry, pushed);
            }
        }
        Some(())
    }

    /// Proposes new values. Whether they are what the rule demands is checked afterwards.
    fn write(&self, rule: &Rule, choices: &[(Choice, Vec<u64>)], written: &mut Written) {
        let chosen = rule.assigns.iter().filter(|assign| assign.expr().is_none());
        for assign in chosen.chain(rule.assigns.iter().filter(|assign| assign.expr().is_some())) {
            let variable = &self.model[assign.var];
            let number = |expr| self.evaluate(expr, &Written::default(), &mut Vec::new());
            let cells = match &assign.index {
                None => 0..variable.count(),
                Some(index) => self.cell(assign.var, number(index)).map_or(0..0, |at| at..at + 1),
            };
            let source = match &assign.value {
                Value::Any(choice) => {
                    choices.iter().find(|(id, _)| id == choice).map(|(_, value)| value.clone())
                }
                Value::Is(value) => match self.model.whole_array(value) {
                    Some(array) => Some(self.values[array.index()].clone()),
                    None => number(value)
                        .and_then(|value| u64::try_from(value).ok())
                        .map(|value| vec![value; variable.count()]),
                },
            };
            let target = written
                .entry((assign.var, assign.time))
                .or_insert_with(|| self.values[assign.var.index()].clone());
            for cell in cells {
                target[cell] = source.as_ref().map_or(0, |source| source[cell]) & variable.max();
            }
        }
    }

    fn cell(&self, array: Var, index: Option<IBig>) -> Option<usize> {
        self.model[array].cells?.offset(i128::try_from(index?).ok()?)
    }

    fn holds(&self, condition: &Expr, written: &Written, bound: &mut Vec<i64>) -> bool {
        self.evaluate(condition, written, bound).is_some_and(|value| value.is_one())
    }

    fn evaluate(&self, expr: &Expr, written: &Written, bound: &mut Vec<i64>) -> Option<IBig> {
        match expr {
            Expr::Truth(value) => Some((*value).into()),
            Expr::Number(value) => Some((*value).into()),
            Expr::Bound(out) => Some(bound[bound.len() - 1 - *out as usize].into()),
            Expr::Not(operand) => Some((!self.holds(operand, written, bound)).into()),
            Expr::Read(var, time, index) => {
                let cell = match index {
                    Some(index) => self.cell(*var, self.evaluate(index, written, bound)),
                    None => Some(0),
                };
                let cells = written.get(&(*var, *time)).unwrap_or(&self.values[var.index()]);
                let outside = (self.model[*var].kind == Kind::Bool).then_some(0);
                cell.map(|cell| cells[cell]).or(outside).map(IBig::from)
            }
            Expr::Binary(op, left, right) => {
                let left = self.evaluate(left, written, bound);
                let operands = left.zip(self.evaluate(right, written, bound));
                let result = operands.and_then(|(left, right)| op.apply(left, right));
                result.or(op.is_comparison().then_some(IBig::ZERO))
            }
            Expr::Quantified(quantifier, body) => {
                let is_decisive = |value| {
                    bound.push(value);
                    let holds = self.holds(body, written, bound);
                    bound.pop();
                    holds != quantifier.is_universal
                };
                let is_decided = (quantifier.low..=quantifier.high).any(is_decisive);
                Some((is_decided != quantifier.is_universal).into())
            }
        }
    }

    /// Values for `vars`, from those that their holders have in `hints`.
    fn chosen(&self, vars: &[Var], hints: &[(Var, Vec<u64>)]) -> Valuation {
        let hints: FxHashMap<_, _> = hints.iter().map(|(var, value)| (*var, value)).collect();
        let value = |var: Var| match hints.get(&self.lineage.holders[var.index()]) {
            Some(cells) => cells.iter().map(|cell| cell & self.model[var].max()).collect(),
            None => vec![0; self.model[var].count()],
        };
        vars.iter().map(|&var| (var, value(var))).collect()
    }

    fn snapshot(&mut self, vars: impl Iterator<Item = Var>) -> Valuation {
        let vars = vars.inspect(|&var| self.copied += self.model[var].count());
        vars.map(|var| (var, self.values[var.index()].clone())).collect()
    }

    fn set_all(&mut self, values: Valuation) {
        for (var, value) in values {
            if self.values[var.index()] != value || self.steps.is_empty() {
                self.changed.push(var);
            }
            self.overwritten.push((var, std::mem::replace(&mut self.values[var.index()], value)));
        }
    }

    fn enter(&mut self, point: Point, locals: Valuation) {
        self.set_all(locals);
        self.changed.extend(self.model.locals(point));
        self.top = Some(point);
    }

    fn pop(&mut self) {
        self.top = None;
        if let Some((point, locals)) = self.stack.pop() {
            self.enter(point, locals);
        }
    }

    fn record(&mut self, point: Point, line: u32, repeats: Option<usize>) {
        let model = self.model;
        let mut shown = std::mem::take(&mut self.changed);
        shown.retain(|&var| {
            !model[var].is_result && model[var].frame.is_none_or(|own| own == model[point].frame)
        });
        shown.sort_unstable();
        shown.dedup();
        let values = self.snapshot(shown.into_iter());
        self.steps.push(Step { point, line, depth: self.stack.len(), values, repeats });
    }
}
