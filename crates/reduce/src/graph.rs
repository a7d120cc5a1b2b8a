//! The flow of control, through calls and returns.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use remopla::{Model, Point, Target, Time, Var};
use rustc_hash::FxHashSet;

/// A region that modifies more globals is taken to modify them all.
const MAX_MODIFIED: usize = 64;

/// Points that share their returns, named by one of them. It is a module, but for jumps out of one.
pub type Region = usize;

pub struct Graph {
    /// For each point, the rules that leave it.
    pub leaving: Vec<Vec<usize>>,
    /// For each point, the rules that step or resume there.
    pub arriving: Vec<Vec<usize>>,
    /// For each point, the rules that call it.
    pub calling: Vec<Vec<usize>>,
    pub regions: Vec<Region>,
    /// For each region, the rules that call into it.
    pub callers: Vec<Vec<usize>>,
    /// For each region, its returns.
    pub returns: Vec<Vec<usize>>,
    /// The points that rules lead to, each before its successors but in loops.
    pub order: Vec<Point>,
    /// For each point, its place in that order. The others come last.
    pub ranks: Vec<u32>,
}

impl Graph {
    pub fn new(model: &Model) -> Graph {
        let count = model.points.len();
        let lists = || vec![Vec::new(); count];
        let (mut arriving, mut calling) = (lists(), lists());
        for (number, rule) in model.rules.iter().enumerate() {
            rule.to.next().into_iter().for_each(|next| arriving[next.index()].push(number));
            rule.to.entry().into_iter().for_each(|entry| calling[entry.index()].push(number));
        }
        let (mut regions, mut can_return) = (UnionFind::new(count), vec![false; count]);
        let returns = model.rules.iter().filter(|rule| rule.to == Target::Return);
        let mut left: Vec<_> = returns.map(|rule| rule.from.index()).collect();
        while let Some(point) = left.pop() {
            if !std::mem::replace(&mut can_return[point], true) {
                for &rule in &arriving[point] {
                    regions.union(point, model.rules[rule].from.index());
                    left.push(model.rules[rule].from.index());
                }
            }
        }
        let (regions, mut callers, mut returns) = (regions.into_labeling(), lists(), lists());
        for (number, rule) in model.rules.iter().enumerate() {
            match rule.to {
                Target::Call { entry, .. } => callers[regions[entry.index()]].push(number),
                Target::Return => returns[regions[rule.from.index()]].push(number),
                Target::Step(_) => {}
            }
        }
        let (order, mut ranks) = (model.forward_order(), vec![count as u32; count]);
        (0..).zip(&order).for_each(|(rank, point)| ranks[point.index()] = rank);
        Graph {
            leaving: model.rules_by_point(),
            arriving,
            calling,
            regions,
            callers,
            returns,
            order,
            ranks,
        }
    }

    pub fn region(&self, point: Point) -> Region {
        self.regions[point.index()]
    }

    /// The frames of the initial stack that a return from `region` may uncover.
    pub fn uncovered(&self, model: &Model, region: Region) -> Vec<Point> {
        model
            .start
            .windows(2)
            .filter(|pair| self.region(pair[0]) == region)
            .map(|pair| pair[1])
            .collect()
    }

    /// For each point, the regions whose returns may lead to it.
    pub fn resumed_from(&self, model: &Model) -> Vec<Vec<Region>> {
        let calls = model.rules.iter().filter_map(|rule| rule.to.entry().zip(rule.to.next()));
        let pairs = calls.chain(model.start.iter().copied().tuple_windows());
        let mut regions = vec![Vec::new(); model.points.len()];
        for (region, below) in pairs.map(|(above, below)| (self.region(above), below)).unique() {
            regions[below.index()].push(region);
        }
        regions
    }

    /// For each region, the globals that a call into it may have changed when it returns, or
    /// nothing if there are many.
    pub fn modified(&self, model: &Model) -> Vec<Option<Vec<Var>>> {
        let mut modified = vec![Some(Vec::new()); self.regions.len()];
        let add = |own: &mut Option<Vec<Var>>, more: Option<&[Var]>| {
            let Some(vars) = own else { return false };
            let before = vars.len();
            for var in more.unwrap_or_default().iter().take(MAX_MODIFIED + 1) {
                vars.extend((!vars.contains(var)).then_some(*var));
            }
            let (has_grown, is_all) =
                (vars.len() > before, more.is_none() || vars.len() > MAX_MODIFIED);
            own.take_if(|_| is_all);
            has_grown || is_all
        };
        let mut changed = FxHashSet::default();
        for rule in &model.rules {
            let writes =
                rule.assigns.iter().filter(|it| it.time == Time::New && model.is_global(it.var));
            let writes: Vec<_> = writes.map(|assign| assign.var).unique().collect();
            if add(&mut modified[self.region(rule.from)], Some(&writes)) {
                changed.insert(self.region(rule.from));
            }
        }
        let mut left = Vec::from_iter(changed);
        while let Some(region) = left.pop() {
            let own = modified[region].clone();
            for &call in &self.callers[region] {
                let caller = self.region(model.rules[call].from);
                left.extend(add(&mut modified[caller], own.as_deref()).then_some(caller));
            }
        }
        modified
    }
}
