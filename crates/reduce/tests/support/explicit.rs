//! An explicit-state checker. It lists every state, and uses nothing but the reader's output: not
//! even the model's methods.

use remopla::{Expr, Kind, Model, Op, Point, Rule, Target, Time, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// The bits of the globals, and of one frame's locals.
type State = [u64; 2];
/// A frame of the initial stack, or a call by its entry, globals and arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Context {
    Initial(usize),
    Call(Point, State, u64),
}

struct Checker<'a> {
    model: &'a Model,
    /// For each variable, its first bit.
    offsets: FxHashMap<Var, usize>,
}

/// A step being put together: the state before, after, and of the pushed frame.
#[derive(Clone, Copy)]
struct Transition {
    states: [State; 3],
    /// The bits of each state that may be anything.
    free: [State; 3],
}

/// Every number whose set bits are among those of `mask`.
fn subsets(mask: u64) -> impl Iterator<Item = u64> + Clone {
    std::iter::successors(Some(mask), move |&set| (set != 0).then(|| (set - 1) & mask))
}

fn names_callee(expr: &Expr) -> bool {
    match expr {
        Expr::Read(_, Time::Callee, _) => true,
        Expr::Read(_, _, Some(part)) | Expr::Not(part) | Expr::Quantified(_, part) => {
            names_callee(part)
        }
        Expr::Binary(_, left, right) => names_callee(left) || names_callee(right),
        _ => false,
    }
}

fn ones(bits: usize) -> u64 {
    (1 << bits) - 1
}

/// The points that can be on top of the stack.
pub fn reachable(model: &Model) -> FxHashSet<Point> {
    let mut checker = Checker { model, offsets: FxHashMap::default() };
    for vars in model.modules.iter().map(|module| &module.locals).chain([&model.globals]) {
        for (at, &var) in vars.iter().enumerate() {
            checker.offsets.insert(var, checker.bits(&vars[..at]));
        }
    }
    let mut leaving: FxHashMap<Point, Vec<&Rule>> = FxHashMap::default();
    model.rules.iter().for_each(|rule| leaving.entry(rule.from).or_default().push(rule));
    let arrive = |context, point, globals: u64| {
        subsets(checker.all_locals(point)).map(move |locals| (context, point, [globals, locals]))
    };
    let globals = subsets(ones(checker.bits(&model.globals)));
    let mut left: Vec<_> =
        globals.flat_map(|it| arrive(Context::Initial(0), model.start[0], it)).collect();
    let (mut seen, mut steps) = (FxHashSet::default(), FxHashMap::default());
    // After an `undef`, many states have the same long list of successors. It is followed once.
    let (mut lists, mut numbers, mut followed) =
        (Vec::new(), FxHashMap::default(), FxHashSet::default());
    let mut callers: FxHashMap<Context, FxHashSet<(Context, Point, u64)>> = FxHashMap::default();
    let mut exits: FxHashMap<Context, FxHashSet<u64>> = FxHashMap::default();
    while let Some((context, point, state)) = left.pop() {
        if !seen.insert((context, point, state)) {
            continue;
        }
        let found: &Vec<usize> = steps.entry((point, state)).or_insert_with(|| {
            let number = |rule: &&Rule| {
                let list = (rule.to, checker.successors(rule, state));
                *numbers.entry(list.clone()).or_insert_with(|| {
                    lists.push(list);
                    lists.len() - 1
                })
            };
            leaving.get(&point).into_iter().flatten().map(number).collect()
        });
        let new = found
            .iter()
            .filter(|&&list| followed.insert((context, list)))
            .map(|&list| &lists[list]);
        for (to, (after, arguments, unset)) in
            new.flat_map(|(to, list)| list.iter().map(|&it| (*to, it)))
        {
            match (to, context) {
                (Target::Step(next), _) => left.push((context, next, after)),
                (Target::Call { entry, resume }, _) => {
                    let callee = Context::Call(entry, [after[0], arguments], unset);
                    if !callers.contains_key(&callee) {
                        left.extend(
                            subsets(unset)
                                .map(|rest| (callee, entry, [after[0], arguments | rest])),
                        );
                    }
                    if callers.entry(callee).or_default().insert((context, resume, after[1])) {
                        let exits = exits.get(&callee).into_iter().flatten();
                        left.extend(exits.map(|&globals| (context, resume, [globals, after[1]])));
                    }
                }
                (Target::Return, _) if !exits.entry(context).or_default().insert(after[0]) => {}
                (Target::Return, Context::Initial(level)) => {
                    let below = model.start.get(level + 1).into_iter();
                    left.extend(
                        below.flat_map(|&it| arrive(Context::Initial(level + 1), it, after[0])),
                    );
                }
                (Target::Return, Context::Call(..)) => {
                    let waiting = callers[&context].iter();
                    left.extend(
                        waiting
                            .map(|&(caller, resume, locals)| (caller, resume, [after[0], locals])),
                    );
                }
            }
        }
    }
    steps.into_keys().map(|(point, _)| point).collect()
}

impl Checker<'_> {
    /// The width, the first index and the number of cells.
    fn shape(&self, var: Var) -> (usize, i128, usize) {
        let variable = &self.model.variables[var.0 as usize];
        let width = if let Kind::Int(width) = variable.kind { width as usize } else { 1 };
        variable.cells.map_or((width, 0, 1), |cells| (width, cells.low.into(), cells.count))
    }

    fn is_bool(&self, var: Var) -> bool {
        self.model.variables[var.0 as usize].kind == Kind::Bool
    }

    fn bits(&self, vars: &[Var]) -> usize {
        vars.iter().map(|&var| self.shape(var).0 * self.shape(var).2).sum()
    }

    fn module(&self, point: Point) -> usize {
        self.model.points[point.0 as usize].frame.0 as usize
    }

    fn all_locals(&self, point: Point) -> u64 {
        ones(self.bits(&self.model.modules[self.module(point)].locals))
    }

    /// Which half of a state has a cell, and from which bit on.
    fn position(&self, var: Var, cell: usize) -> (usize, usize) {
        let is_local = self.model.variables[var.0 as usize].frame.is_some();
        (is_local.into(), self.offsets[&var] + cell * self.shape(var).0)
    }

    fn load(&self, state: State, var: Var, cell: usize) -> i128 {
        let (half, first) = self.position(var, cell);
        (state[half] >> first & ones(self.shape(var).0)).into()
    }

    fn cell(&self, var: Var, index: Option<i128>) -> Option<usize> {
        let (_, low, count) = self.shape(var);
        index
            .filter(|index| (low..low + count as i128).contains(index))
            .map(|it| (it - low) as usize)
    }

    /// Each as the state after, the pushed frame's locals, and those of its bits left arbitrary.
    fn successors(&self, rule: &Rule, before: State) -> Vec<(State, u64, u64)> {
        let Some(Transition { states, free }) = self.assigned(rule, before) else {
            return Vec::new();
        };
        // Arbitrary locals of the callee are listed here only if the guard can see them.
        let is_seen = rule.guard.iter().any(names_callee);
        let (listed, unset) = if is_seen { (free[2][1], 0) } else { (0, free[2][1]) };
        let mut all = Vec::new();
        for (globals, locals, pushed) in
            itertools::iproduct!(subsets(free[1][0]), subsets(free[1][1]), subsets(listed))
        {
            let states = [
                before,
                [states[1][0] | globals, states[1][1] | locals],
                [0, states[2][1] | pushed],
            ];
            if rule.guard.iter().all(|condition| self.evaluate(condition, &states, &[]) == Some(1))
            {
                all.push((states[1], states[2][1], unset));
            }
        }
        all
    }

    /// What the assignments of `rule` fix and leave free, unless one blocks.
    fn assigned(&self, rule: &Rule, before: State) -> Option<Transition> {
        let mut step = Transition { states: [before, before, [0, 0]], free: [[0, 0]; 3] };
        if let Target::Step(next) | Target::Call { resume: next, .. } = rule.to
            && self.module(next) != self.module(rule.from)
        {
            step.free[1][1] = self.all_locals(next);
        }
        if let Target::Call { entry, .. } = rule.to {
            step.free[2][1] = self.all_locals(entry);
        }
        let mut fixed = FxHashMap::default();
        for assign in &rule.assigns {
            let (var, time) = (assign.var, assign.time as usize);
            let (width, _, count) = self.shape(var);
            let old = |expr| self.evaluate(expr, &[before; 3], &[]);
            let cells: Vec<_> = match &assign.index {
                Some(index) => vec![self.cell(var, old(index))],
                None => (0..count).map(Some).collect(),
            };
            for cell in cells {
                let value = match (&assign.value, cell) {
                    (Value::Any(_), _) => None,
                    (Value::Is(Expr::Read(from, _, None)), Some(cell))
                        if self.model.variables[from.0 as usize].cells.is_some() =>
                    {
                        Some(self.load(before, *from, cell))
                    }
                    (Value::Is(value), _) => Some(old(value)?),
                };
                match (cell.map(|cell| self.position(var, cell)), value) {
                    (None, None) => {}
                    (None, Some(value)) => (self.is_bool(var) && value == 0).then_some(())?,
                    (Some((half, first)), None) => step.free[time][half] |= ones(width) << first,
                    (Some(position), Some(value)) => {
                        let earlier = fixed.insert((time, position, width), value);
                        ((0..1 << width).contains(&value) && earlier.is_none_or(|it| it == value))
                            .then_some(())?;
                    }
                }
            }
        }
        for ((time, (half, first), width), value) in fixed {
            step.free[time][half] &= !(ones(width) << first);
            step.states[time][half] =
                step.states[time][half] & !(ones(width) << first) | (value as u64) << first;
        }
        for (time, half) in [(1, 0), (1, 1)] {
            step.states[time][half] &= !step.free[time][half];
        }
        Some(step)
    }

    /// Truth values are 0 and 1, and are always defined.
    fn evaluate(&self, expr: &Expr, states: &[State; 3], bound: &[i128]) -> Option<i128> {
        let value = |expr| self.evaluate(expr, states, bound);
        match expr {
            Expr::Truth(truth) => Some((*truth).into()),
            Expr::Number(number) => Some(*number),
            Expr::Bound(out) => Some(bound[*out as usize]),
            Expr::Not(operand) => Some(1 - value(operand)?),
            Expr::Read(var, time, index) => {
                let state = states
                    [[Time::Old, Time::New, Time::Callee].iter().position(|it| it == time)?];
                match index.as_ref().map_or(Some(0), |index| self.cell(*var, value(index))) {
                    Some(cell) => Some(self.load(state, *var, cell)),
                    None => self.is_bool(*var).then_some(0),
                }
            }
            Expr::Quantified(range, body) => {
                let holds = |it: i64| {
                    self.evaluate(body, states, &[&[it.into()], bound].concat()) == Some(1)
                };
                let mut values = range.low..=range.high;
                Some(if range.is_universal { values.all(holds) } else { values.any(holds) }.into())
            }
            Expr::Binary(op, left, right) => binary(*op, value(left).zip(value(right))),
        }
    }
}

fn binary(op: Op, operands: Option<(i128, i128)>) -> Option<i128> {
    let test =
        |holds: fn(&i128, &i128) -> bool| Some(operands.is_some_and(|(a, b)| holds(&a, &b)).into());
    let power =
        |count: i128| (count >= 0).then(|| 2i128.checked_pow(count as u32).expect("a small shift"));
    match op {
        Op::Less => test(i128::lt),
        Op::AtMost => test(i128::le),
        Op::Equal | Op::Iff => test(i128::eq),
        Op::Unequal | Op::Xor => test(i128::ne),
        Op::AtLeast => test(i128::ge),
        Op::Greater => test(i128::gt),
        Op::And | Op::BitAnd => operands.map(|(a, b)| a & b),
        Op::Or | Op::BitOr => operands.map(|(a, b)| a | b),
        Op::BitXor => operands.map(|(a, b)| a ^ b),
        Op::Add => operands.map(|(a, b)| a + b),
        Op::Subtract => operands.map(|(a, b)| a - b),
        Op::Multiply => operands.map(|(a, b)| a * b),
        Op::Divide => operands.and_then(|(a, b)| a.checked_div(b)),
        Op::ShiftLeft => operands.and_then(|(a, b)| Some(a * power(b)?)),
        Op::ShiftRight => operands.and_then(|(a, b)| Some(a.div_euclid(power(b)?))),
    }
}
