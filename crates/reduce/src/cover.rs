//! Phase II's covering problem: the fewest bits of variables such that every use has a stand-in.

use bits::{Answer, Binary, Limits, Terms};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// What the solver is charged for a problem, and for each variable in each of its uses.
const STEPS: (u32, u32) = (100, 10);
/// The steps that pay for one conflict.
const STEPS_PER_CONFLICT: u32 = 10;

/// How good the choice of variables is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Covering {
    /// No choice has fewer bits.
    Exact,
    /// The step limit was reached, and some part has the best answer found.
    Greedy,
}

/// A use, which one of `options` must serve.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Use {
    /// It counts only if this variable stays, which it is assigned to.
    pub given: Option<usize>,
    pub options: Vec<usize>,
}

/// For each variable, whether it stays.
pub fn solve(weights: &[u64], uses: Vec<Use>, mut steps: u32) -> (Vec<bool>, Covering) {
    let uses =
        uses.into_iter().filter(|it| it.given.is_none_or(|given| !it.options.contains(&given)));
    let uses = uses.unique().collect_vec();
    let mut stays = closure(weights.len(), &uses, |options| options.len() == 1);
    let open = uses.into_iter().filter(|it| !it.options.iter().any(|&option| stays[option]));
    let open =
        open.map(|it| Use { given: it.given.filter(|&given| !stays[given]), ..it }).collect_vec();
    let may_stay = closure(weights.len(), &open, |_| true);
    let open =
        open.into_iter().filter(|it| it.given.is_none_or(|given| may_stay[given])).collect_vec();

    let mut parts = UnionFind::new(weights.len());
    for Use { given, options } in &open {
        for &var in given.iter().chain(options) {
            parts.union(var, options[0]);
        }
    }
    let parts = open.into_iter().into_group_map_by(|it| parts.find(it.options[0]));
    let (mut covering, mut solved) = (Covering::Exact, FxHashMap::default());
    for (_, uses) in parts.into_iter().sorted_by_key(|(root, uses)| (uses.len(), *root)) {
        // Numbered afresh, the parts of a generated model are mostly the same few.
        let vars = uses.iter().flat_map(|it| it.options.iter().copied()).unique().collect_vec();
        let numbers: FxHashMap<_, _> = vars.iter().copied().zip(0..).collect();
        let renumber = |it: &Use| Use {
            given: it.given.map(|given| numbers[&given]),
            options: it.options.iter().map(|option| numbers[option]).collect(),
        };
        let part = Part {
            weights: vars.iter().map(|&var| weights[var]).collect(),
            uses: uses.iter().map(renumber).collect(),
        };
        let (chosen, found) =
            &*solved.entry(part).or_insert_with_key(|part| part.solve(&mut steps));
        vars.iter().zip(chosen).for_each(|(&var, &is_chosen)| stays[var] = is_chosen);
        covering = covering.max(*found);
    }
    (stays, covering)
}

/// The options of the uses that count and pass `takes`, if all such options stay.
fn closure(count: usize, uses: &[Use], takes: impl Fn(&[usize]) -> bool) -> Vec<bool> {
    let mut waiting = uses.iter().filter(|it| takes(&it.options)).into_group_map_by(|it| it.given);
    let (mut stays, mut left) = (vec![false; count], waiting.remove(&None).unwrap_or_default());
    while let Some(Use { options, .. }) = left.pop() {
        for &option in options {
            stays[option] = true;
            left.extend(waiting.remove(&Some(option)).unwrap_or_default());
        }
    }
    stays
}

/// Uses that share no variable with any others.
#[derive(PartialEq, Eq, Hash)]
struct Part {
    weights: Vec<u64>,
    uses: Vec<Use>,
}

impl Part {
    /// Serves each use in turn by the option that serves the most open uses for its bits.
    fn greedy(&self) -> Vec<bool> {
        let mut serves = vec![Vec::new(); self.weights.len()];
        for (number, Use { options, .. }) in self.uses.iter().enumerate() {
            options.iter().for_each(|&option| serves[option].push(number));
        }
        let mut open = serves.iter().map(|uses| uses.len() as u64).collect_vec();
        let (mut stays, mut is_served) = (vec![false; open.len()], vec![false; self.uses.len()]);
        let mut waiting = (0..self.uses.len()).rev().into_group_map_by(|&it| self.uses[it].given);
        let mut left = waiting.remove(&None).unwrap_or_default();
        while let Some(number) = left.pop() {
            let worth = |&a: &usize, &b: &usize| {
                (open[b] * self.weights[a]).cmp(&(open[a] * self.weights[b]))
            };
            let best = self.uses[number].options.iter().copied().min_by(worth);
            let Some(best) = best.filter(|_| !is_served[number]) else { continue };
            stays[best] = true;
            left.extend(waiting.remove(&Some(best)).unwrap_or_default());
            for &served in
                serves[best].iter().filter(|&&it| !std::mem::replace(&mut is_served[it], true))
            {
                self.uses[served].options.iter().for_each(|&option| open[option] -= 1);
            }
        }
        stays
    }

    fn cost(&self, stays: &[bool]) -> u64 {
        self.weights.iter().zip(stays).map(|(weight, &stays)| weight * u64::from(stays)).sum()
    }

    fn solve(&self, steps: &mut u32) -> (Vec<bool>, Covering) {
        let mut best = self.greedy();
        let size = self.uses.iter().map(|it| it.options.len() as u32).sum::<u32>();
        let Some(left) = steps.checked_sub(size.saturating_mul(STEPS.1).saturating_add(STEPS.0))
        else {
            return (best, Covering::Greedy);
        };
        *steps = left;
        let limits = Limits { conflicts: left / STEPS_PER_CONFLICT, deadline: None };
        let mut terms = Terms::default();
        let stays =
            (0..self.weights.len()).map(|var| terms.variable(&var.to_string(), 1)).collect_vec();
        let mut assertions = Vec::new();
        for Use { given, options } in &self.uses {
            let is_served = terms.any(options.iter().map(|&option| stays[option]));
            assertions
                .push(given.map_or(is_served, |given| terms.implies(stays[given], is_served)));
        }
        let width = self.weights.iter().sum::<u64>().ilog2() + 1;
        let costs = self.weights.iter().zip(&stays).map(|(&weight, &stays)| {
            let (weight, nothing) = (terms.constant(width, weight), terms.constant(width, 0u8));
            terms.ite(stays, weight, nothing)
        });
        let cost =
            costs.collect_vec().into_iter().tree_reduce(|a, b| terms.binary(Binary::Add, a, b));
        let cost = cost.expect("a use has an option");
        // `minimize` does not say whether it finished, so it is asked again for anything cheaper.
        for _ in 0..2 {
            let bound = terms.constant(width, self.cost(&best));
            assertions.push(terms.binary(Binary::Ult, cost, bound));
            match bits::minimize(&mut terms, &assertions, &[cost], limits) {
                Answer::Unsat => return (best, Covering::Exact),
                Answer::Sat(model) => {
                    best = model.values(&terms, &stays).iter().map(|it| *it == 1).collect()
                }
                Answer::Unknown => break,
            }
        }
        *steps /= 4;
        (best, Covering::Greedy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_cover(uses: &[Use], stays: &[bool]) -> bool {
        uses.iter().all(|it| {
            it.given.is_some_and(|it| !stays[it]) || it.options.iter().any(|&it| stays[it])
        })
    }

    #[test]
    fn an_exact_answer_is_the_cheapest_of_all_and_a_greedy_one_is_a_cover() {
        let (mut random, mut greedy_was_worse) = (fastrand::Rng::with_seed(1), false);
        for _ in 0..150 {
            let weights = (0..8).map(|_| random.u64(1..9)).collect_vec();
            let mut some_use = || Use {
                given: random.bool().then(|| random.usize(..8)),
                options: (0..random.usize(2..4)).map(|_| random.usize(..8)).unique().collect(),
            };
            let part = Part { uses: (0..9).map(|_| some_use()).collect(), weights };
            let choices = (0..256).map(|bits| (0..8).map(|var| bits >> var & 1 == 1).collect_vec());
            let least =
                choices.filter(|it| is_cover(&part.uses, it)).map(|it| part.cost(&it)).min();
            let (exact, covering) = solve(&part.weights, part.uses.clone(), 200_000);
            assert!(is_cover(&part.uses, &exact));
            assert_eq!((Some(part.cost(&exact)), covering), (least, Covering::Exact));
            let (greedy, covering) = solve(&part.weights, part.uses.clone(), 0);
            assert!(is_cover(&part.uses, &greedy));
            assert!(covering == Covering::Greedy || Some(part.cost(&greedy)) == least);
            greedy_was_worse |= Some(part.cost(&greedy)) > least;
        }
        assert!(greedy_was_worse);
    }
}
