//! Which combinations of a call's lists get a file: all, or those that `@cover` chooses.

use super::parse::Call;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use source::Diagnostic;

/// The most tuples for one `@cover`. How many files they need is known only once they are covered.
const MAX_TUPLES: u64 = 1 << 22;

/// For each file, the index of its value in each list. The last list varies fastest.
type Rows = Vec<Vec<usize>>;

pub(super) struct Combinations {
    seed: u64,
    /// By the lists' sizes and the strength, since a loop asks again on each turn.
    covered: FxHashMap<(Vec<usize>, usize), Rows>,
}

impl Combinations {
    pub fn new(seed: u64) -> Self {
        Combinations { seed, covered: FxHashMap::default() }
    }

    pub fn of(&mut self, call: &Call) -> Result<Rows, Diagnostic> {
        let sizes = call.lists.iter().map(Vec::len).collect_vec();
        let choices = sizes.iter().filter(|&&size| size > 1).count();
        let Some(strength) = call.strength.filter(|&strength| strength < choices) else {
            return Ok(sizes.into_iter().map(|size| 0..size).multi_cartesian_product().collect());
        };
        let key = (sizes, strength);
        if let Some(rows) = self.covered.get(&key) {
            return Ok(rows.clone());
        }
        let rows = covering(&key.0, strength, self.seed).map_err(|reason| {
            Diagnostic::limit(call.span, format!("cannot cover these lists: {reason}"))
                .note("lower the number after `@cover`, or shorten the lists")
        })?;
        Ok(self.covered.entry(key).or_insert(rows).clone())
    }
}

fn covering(sizes: &[usize], strength: usize, seed: u64) -> Result<Rows, String> {
    if cover::tuple_count(sizes, strength).map_err(|limit| limit.to_string())? > MAX_TUPLES {
        return Err(format!("more than {MAX_TUPLES} combinations of {strength} values"));
    }
    let settings = cover::Settings { seed, ..Default::default() };
    let solution = cover::solve(&cover::Problem::new(sizes.to_vec(), strength), &settings);
    Ok(solution.map_err(|error| error.to_string())?.rows.into_iter().sorted().collect())
}
