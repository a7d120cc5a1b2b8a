//! The shape of the search: which frames there can be, and what each may touch.

use fixedbitset::FixedBitSet;
use remopla::{Expr, Model, Point, Target, Time, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// The frames that start at one point: of the initial stack, or pushed by calls.
pub struct Context {
    pub entry: Point,
    /// The locals that some call gives a value.
    pub parameters: Vec<Var>,
    /// By place among the globals: those read or written, here or in calls.
    touched: FixedBitSet,
    /// Those written.
    modified: FixedBitSet,
    pub can_return: bool,
}

pub struct Contexts {
    /// Those of the initial stack come first.
    pub all: Vec<Context>,
    pub by_entry: FxHashMap<Point, usize>,
    pub leaving: Vec<Vec<usize>>,
    /// For each point, whether a return can lead to it.
    pub is_resumed: Vec<bool>,
    /// For each point, its place in an order in which causes come before effects.
    pub ranks: Vec<u32>,
}

impl Context {
    fn new(entry: Point, globals: usize) -> Context {
        let none = FixedBitSet::with_capacity(globals);
        Context {
            entry,
            parameters: Vec::new(),
            touched: none.clone(),
            modified: none,
            can_return: false,
        }
    }

    /// The globals whose values at the entry matter. A result's never does.
    pub fn touched(&self, model: &Model) -> Vec<Var> {
        self.touched
            .ones()
            .map(|at| model.globals[at])
            .filter(|&var| !model[var].is_result)
            .collect()
    }

    pub fn modified(&self, model: &Model) -> Vec<Var> {
        self.modified.ones().map(|at| model.globals[at]).collect()
    }
}

impl Contexts {
    pub fn new(model: &Model) -> Contexts {
        let globals = model.globals.len();
        let mut contexts = Contexts {
            all: model.start.iter().map(|&start| Context::new(start, globals)).collect(),
            by_entry: FxHashMap::default(),
            leaving: model.rules_by_point(),
            is_resumed: vec![false; model.points.len()],
            ranks: vec![0; model.points.len()],
        };
        model.start.iter().for_each(|start| contexts.is_resumed[start.index()] = true);
        let places: FxHashMap<Var, usize> = model.globals.iter().copied().zip(0..).collect();
        let mut calls = Vec::new();
        for number in 0.. {
            if number == contexts.all.len() {
                break;
            }
            calls.extend(
                contexts.explore(model, number, &places).into_iter().map(|it| (it, number)),
            );
        }
        contexts.inherit(calls);
        for context in &mut contexts.all {
            context.parameters.sort_unstable();
            context.parameters.dedup();
        }
        contexts.rank(model);
        contexts
    }

    /// Notes what the points of one context do. Gives the contexts that they call.
    fn explore(
        &mut self,
        model: &Model,
        number: usize,
        places: &FxHashMap<Var, usize>,
    ) -> FxHashSet<usize> {
        let mut left = vec![self.all[number].entry];
        let (mut seen, mut callees) = (FxHashSet::from_iter(left.clone()), FxHashSet::default());
        while let Some(point) = left.pop() {
            for rule in self.leaving[point.index()].iter().map(|&rule| &model.rules[rule]) {
                left.extend(rule.to.next().filter(|&next| seen.insert(next)));
                let (own, mut passed) = (&mut self.all[number], Vec::new());
                own.can_return |= rule.to == Target::Return;
                own.modified
                    .extend(rule.assigns.iter().filter_map(|it| places.get(&it.var)).copied());
                let mut name = |var, time| {
                    own.touched.extend(places.get(&var).copied());
                    passed.extend((time == Time::Callee).then_some(var));
                };
                rule.assigns.iter().for_each(|assign| name(assign.var, assign.time));
                rule.exprs().for_each(|expr: &Expr| expr.reads(&mut name));
                if let Target::Call { entry, resume } = rule.to {
                    self.is_resumed[resume.index()] = true;
                    let callee = *self.by_entry.entry(entry).or_insert_with(|| {
                        self.all.push(Context::new(entry, places.len()));
                        self.all.len() - 1
                    });
                    self.all[callee].parameters.extend(passed);
                    callees.insert(callee);
                }
            }
        }
        callees
    }

    /// Lets each caller touch what its callees touch.
    fn inherit(&mut self, calls: Vec<(usize, usize)>) {
        let mut callers = vec![Vec::new(); self.all.len()];
        calls.into_iter().for_each(|(callee, caller)| callers[callee].push(caller));
        let mut left: Vec<_> = (0..self.all.len()).collect();
        while let Some(number) = left.pop() {
            for &other in &callers[number] {
                let Ok([callee, caller]) = self.all.get_disjoint_mut([number, other]) else {
                    continue;
                };
                if !callee.touched.is_subset(&caller.touched)
                    || !callee.modified.is_subset(&caller.modified)
                {
                    caller.touched.union_with(&callee.touched);
                    caller.modified.union_with(&callee.modified);
                    left.push(other);
                }
            }
        }
    }

    fn rank(&mut self, model: &Model) {
        for (rank, point) in (0..).zip(model.forward_order()) {
            self.ranks[point.index()] = rank;
        }
    }
}
