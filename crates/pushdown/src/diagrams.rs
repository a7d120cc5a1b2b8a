//! The one place that knows the library of decision diagrams.

use crate::{Effort, Exhausted};
use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::util::{OptBool, OutOfMemory};
use oxidd::{
    BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, Manager, ManagerRef,
};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// A variable of the diagrams, by its place in their order.
pub type Level = u32;
pub type Outcome<T> = Result<T, Exhausted>;

/// What a node takes, with its share of the tables.
const NODE_BYTES: u64 = 40;
/// What the library maps for the threads of each set of tables.
const WORKER_BYTES: u64 = (1024 + 256) << 20;
/// The nodes and cache entries of the first attempt, which costs nothing to set up.
const SMALL: (usize, usize) = (1 << 18, 1 << 16);
const LARGE_CACHE: usize = 1 << 20;
/// The fewest nodes at which garbage is collected.
const FIRST_COLLECTION: usize = 1 << 22;

impl From<OutOfMemory> for Exhausted {
    fn from(_: OutOfMemory) -> Self {
        Exhausted::Memory
    }
}

/// A Boolean function.
#[derive(Clone, PartialEq, Eq)]
pub struct Bdd(BCDDFunction);

impl Bdd {
    pub fn and(&self, other: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(self.0.and(&other.0)?))
    }

    pub fn or(&self, other: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(self.0.or(&other.0)?))
    }

    pub fn xor(&self, other: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(self.0.xor(&other.0)?))
    }

    pub fn iff(&self, other: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(self.0.equiv(&other.0)?))
    }

    pub fn not(&self) -> Outcome<Bdd> {
        Ok(Bdd(self.0.not()?))
    }

    pub fn without(&self, other: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(other.0.imp_strict(&self.0)?))
    }

    pub fn choose(&self, then: &Bdd, otherwise: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(self.0.ite(&then.0, &otherwise.0)?))
    }

    pub fn exists(&self, cube: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(self.0.exists(&cube.0)?))
    }

    pub fn and_exists(&self, other: &Bdd, cube: &Bdd) -> Outcome<Bdd> {
        Ok(Bdd(self.0.apply_exists(BooleanOperator::And, &other.0, &cube.0)?))
    }

    pub fn is_empty(&self) -> bool {
        !self.0.satisfiable()
    }

    pub fn is_full(&self) -> bool {
        self.0.valid()
    }

    pub fn size(&self) -> usize {
        self.0.node_count()
    }

    /// A value for every level at which it holds, with as many false as come first.
    pub fn pick(&self) -> Option<Vec<bool>> {
        let cube = self.0.pick_cube(|_, _, _| false)?;
        Some(cube.into_iter().map(|value| value == OptBool::True).collect())
    }

    pub fn holds(&self, values: &[bool]) -> bool {
        self.0.eval((0..).zip(values.iter().copied()))
    }
}

/// Moves what a function says of some levels to others, of which it says nothing.
#[derive(Clone)]
pub struct Renaming {
    equal: Bdd,
    sources: Bdd,
}

impl Renaming {
    pub fn apply(&self, function: &Bdd) -> Outcome<Bdd> {
        function.and_exists(&self.equal, &self.sources)
    }
}

pub struct Diagrams<'a> {
    manager: &'a BCDDManagerRef,
    effort: &'a Effort,
    levels: Vec<Bdd>,
    constants: [Bdd; 2],
    /// The nodes at which garbage is next collected. A first attempt ends there instead.
    threshold: Cell<usize>,
    /// The most nodes, unless this is a first attempt.
    capacity: Option<usize>,
}

/// Whether the process may map this much more. A thread's stack is mapped and never touched.
fn can_map(bytes: u64) -> bool {
    let thread = std::thread::Builder::new().stack_size(bytes.try_into().unwrap_or(usize::MAX));
    thread.spawn(|| ()).is_ok_and(|thread| thread.join().is_ok())
}

/// Runs `work` with small tables and, if it outgrows those, again with all the memory allowed.
/// The library aborts where it cannot map its tables, so they are cut to what the system grants.
pub fn with_diagrams<T>(
    levels: usize,
    effort: &Effort,
    work: impl Fn(&Diagrams) -> Outcome<T>,
) -> Outcome<T> {
    thread_local! {
        /// There is none if it would take the room of the large tables.
        static SMALL_TABLES: Option<BCDDManagerRef> = can_map(3 * WORKER_BYTES)
            .then(|| oxidd::bcdd::new_manager(2 * SMALL.0, SMALL.1, 1));
    }
    let nodes = |memory: u64| (memory / NODE_BYTES).min(1 << 30) as usize;
    if levels < SMALL.0 / 64 && nodes(effort.memory) > SMALL.0 {
        let small = |manager| attempt(manager, levels, None, effort, &work);
        match SMALL_TABLES.with(Clone::clone).as_ref().map(small) {
            None | Some(Err(Exhausted::Memory)) => {}
            Some(outcome) => return outcome,
        }
    }
    let capacity = std::iter::successors(Some(effort.memory), |memory| Some(memory / 2))
        .take_while(|&memory| nodes(memory) > levels)
        .find(|memory| can_map(WORKER_BYTES + memory))
        .map(nodes)
        .ok_or(Exhausted::Memory)?;
    let manager = oxidd::bcdd::new_manager(capacity, LARGE_CACHE.min(capacity / 4 + 1), 1);
    attempt(&manager, levels, Some(capacity), effort, &work)
}

fn attempt<T>(
    manager: &BCDDManagerRef,
    levels: usize,
    capacity: Option<usize>,
    effort: &Effort,
    work: &impl Fn(&Diagrams) -> Outcome<T>,
) -> Outcome<T> {
    manager.with_manager_exclusive(|inner| {
        inner.add_vars((levels as u32).saturating_sub(inner.num_vars()));
    });
    // Within one borrow, the library keeps its free nodes with this thread.
    manager.with_manager_shared(|inner| {
        if inner.num_inner_nodes() > SMALL.0 / 4 {
            inner.gc();
        }
        let level = |level| Ok(Bdd(BCDDFunction::var(inner, level)?));
        work(&Diagrams {
            manager,
            effort,
            levels: (0..levels as u32).map(level).collect::<Outcome<_>>()?,
            constants: [Bdd(BCDDFunction::f(inner)), Bdd(BCDDFunction::t(inner))],
            threshold: capacity.map_or(SMALL.0, |most| FIRST_COLLECTION.min(most / 2)).into(),
            capacity,
        })
    })
}

impl Diagrams<'_> {
    pub fn constant(&self, value: bool) -> Bdd {
        self.constants[usize::from(value)].clone()
    }

    pub fn level(&self, level: Level) -> Bdd {
        self.levels[level as usize].clone()
    }

    /// The function that holds where each level has its value.
    pub fn assignment(&self, values: impl IntoIterator<Item = (Level, bool)>) -> Outcome<Bdd> {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_unstable();
        values.into_iter().rev().try_fold(self.constant(true), |rest, (level, value)| {
            let level = &self.levels[level as usize];
            if value { rest.and(level) } else { rest.without(level) }
        })
    }

    /// A set of levels, as quantification takes it.
    pub fn cube(&self, levels: impl IntoIterator<Item = Level>) -> Outcome<Bdd> {
        self.assignment(levels.into_iter().map(|level| (level, true)))
    }

    /// The function that holds where the levels of each pair agree.
    pub fn agreement(&self, pairs: impl IntoIterator<Item = (Level, Level)>) -> Outcome<Bdd> {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_unstable();
        pairs.into_iter().rev().try_fold(self.constant(true), |rest, (first, second)| {
            self.level(first).iff(&self.level(second))?.and(&rest)
        })
    }

    /// From the first level of each pair to the second.
    pub fn renaming(&self, pairs: impl IntoIterator<Item = (Level, Level)>) -> Outcome<Renaming> {
        let pairs: Vec<_> = pairs.into_iter().collect();
        let sources = self.cube(pairs.iter().map(|&(source, _)| source))?;
        Ok(Renaming { equal: self.agreement(pairs)?, sources })
    }

    /// Counts a step and minds the limits. Gives the live nodes, if it collected garbage.
    pub fn step(&self) -> Outcome<Option<usize>> {
        if self.effort.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Exhausted::Time);
        }
        self.effort.steps.fetch_add(1, Relaxed);
        self.manager.with_manager_shared(|inner| {
            let nodes = inner.approx_num_inner_nodes();
            self.effort.nodes.store(nodes as u64, Relaxed);
            if nodes < self.threshold.get() {
                return Ok(None);
            }
            let capacity = self.capacity.ok_or(Exhausted::Memory)?;
            inner.gc();
            let live = inner.num_inner_nodes();
            self.threshold.set((3 * live).max(FIRST_COLLECTION).min(live.midpoint(capacity)));
            if live > capacity / 8 * 7 { Err(Exhausted::Memory) } else { Ok(Some(live)) }
        })
    }

    /// Whether `bytes` more would fit into the memory allowed.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        let memory = self.capacity.map_or(self.effort.memory, |nodes| nodes as u64 * NODE_BYTES);
        self.effort.nodes.load(Relaxed) * NODE_BYTES + bytes as u64 <= memory
    }
}
