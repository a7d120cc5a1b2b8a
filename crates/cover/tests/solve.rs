//! Every method against brute force, and on problems whose answers are known.

mod common;

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use backstop_cover::{
    Error, Formula, Group, Method, Problem, Progress, Setting, Settings, Solution, TooLarge,
    coverage_curve, dead_values, order_by_weight, solve, verify,
};
use common::{covered, random_problem, rows_meeting, valid_rows};
use fastrand::Rng;
use itertools::Itertools;

fn solved(problem: &Problem, settings: &Settings) -> Solution {
    let solution = solve(problem, settings).unwrap();
    let verdict = verify(problem, &solution.rows);
    assert!(verdict.passes(), "{:?} on {problem:?}: {verdict:?}", settings.method);
    assert_eq!(solution.required, verdict.required);
    assert!(solution.lower_bound <= solution.rows.len());
    solution
}

fn size(problem: &Problem) -> usize {
    solved(problem, &Settings::default()).rows.len()
}

fn extends(row: &[usize], seed: &[Option<usize>]) -> bool {
    row.iter().zip(seed).all(|(value, cell)| cell.is_none_or(|it| it == *value))
}

/// The constraints rule out every row that `is_wanted`, and none of them can be spared.
fn assert_minimal(problem: &Problem, constraints: &[usize], is_wanted: impl Fn(&[usize]) -> bool) {
    let allows = |subset: &[usize]| rows_meeting(problem, subset).iter().any(|row| is_wanted(row));
    assert!(!allows(constraints));
    for spared in constraints {
        assert!(allows(&constraints.iter().copied().filter(|it| it != spared).collect_vec()));
    }
}

fn agrees_with_brute_force(method: Method) {
    let (mut contradictions, mut broken_seeds) = (0, 0);
    for seed in 0..400 {
        let problem = random_problem(&mut Rng::with_seed(seed));
        let settings = Settings { method, seed, ..Settings::default() };
        let valid = valid_rows(&problem);
        if valid.is_empty() {
            let Err(Error::Contradictory(blamed)) = solve(&problem, &settings) else {
                panic!("seed {seed} has no valid row");
            };
            assert_minimal(&problem, &blamed, |_| true);
            contradictions += 1;
            continue;
        }
        let solution = solved(&problem, &settings);
        assert!(solution.rows.iter().all(|row| valid.contains(row)), "seed {seed}");
        assert_eq!(covered(&problem, &solution.rows), covered(&problem, &valid), "seed {seed}");

        let mut rows = solution.rows.iter();
        for (index, cells) in problem.seeds.iter().enumerate() {
            if let Some(broken) = solution.broken_seeds.iter().find(|it| it.seed == index) {
                assert_minimal(&problem, &broken.constraints, |row| extends(row, cells));
                broken_seeds += 1;
            } else {
                assert!(extends(rows.next().unwrap(), cells), "seed {seed}");
            }
        }
        if seed % 8 == 0 {
            assert_eq!(solve(&problem, &settings), Ok(solution));
        }
    }
    assert!(contradictions > 10 && broken_seeds > 10);
}

#[test]
fn search_agrees_with_brute_force() {
    agrees_with_brute_force(Method::Search);
}

#[test]
fn priority_agrees_with_brute_force() {
    agrees_with_brute_force(Method::Priority);
}

#[test]
fn graph_agrees_with_brute_force() {
    agrees_with_brute_force(Method::Graph);
}

#[test]
fn bdd_agrees_with_brute_force() {
    agrees_with_brute_force(Method::Bdd);
}

#[test]
fn prioritised_bdd_agrees_with_brute_force() {
    agrees_with_brute_force(Method::PrioritisedBdd);
}

#[test]
fn dead_values_and_curves_agree_with_brute_force() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let problem = random_problem(&mut rng);
        let valid = valid_rows(&problem);
        let Ok(dead) = dead_values(&problem) else {
            assert!(valid.is_empty());
            continue;
        };
        let alive = valid.iter().flat_map(|row| row.iter().enumerate()).unique().count();
        assert_eq!(dead.len() + alive, problem.sizes.iter().sum(), "seed {seed}");
        for it in dead {
            assert_minimal(&problem, &it.constraints, |row| {
                row[it.setting.parameter] == it.setting.value
            });
        }

        let rows = rng.choose_multiple(valid, 8);
        for (last, point) in coverage_curve(&problem, &rows).unwrap().into_iter().enumerate() {
            let tuples = covered(&problem, &rows[..=last]);
            let weights = tuples
                .iter()
                .map(|tuple| tuple.iter().map(|it| problem.weight(it.0, it.1)).product::<f64>());
            assert_eq!((point.tuples as usize, point.weight), (tuples.len(), weights.sum()));
        }
    }
}

/// Too wide for brute force, and for one machine word; so tight that most moves need repair.
#[test]
fn covers_wide_problems_with_many_clauses() {
    for (seed, parameters, strength) in
        [(0, 70, 2), (1, 300, 2), (2, 30, 3), (3, 66, 3), (4, 12, 4)]
    {
        let mut rng = Rng::with_seed(seed);
        let sizes = (0..parameters).map(|at| 2 + usize::from(at % 8 == 0)).collect();
        let mut problem = Problem::new(sizes, strength);
        for _ in 0..2 * parameters {
            let literals = (0..3).map(|_| Formula::is(rng.usize(..parameters), rng.usize(..2)));
            problem.constraints.push(!Formula::And(literals.collect()));
        }
        solved(&problem, &Settings::default());
    }
}

/// Refuting this takes more conflicts than the engine's own solver is allowed.
#[test]
fn finds_a_value_that_is_dead_for_a_hard_reason() {
    let (pigeons, holes) = (8, 7);
    let mut problem = Problem::new([vec![holes; pigeons], vec![2]].concat(), 1);
    for ((a, b), hole) in (0..pigeons).tuple_combinations().cartesian_product(0..holes) {
        let clash = [Formula::is(a, hole), Formula::is(b, hole), Formula::is(pigeons, 1)];
        problem.constraints.push(!Formula::And(clash.into()));
    }
    assert_eq!(solved(&problem, &Settings::default()).required as usize, pigeons * holes + 1);
}

#[test]
fn constructions_reach_known_sizes() {
    // Values, parameters, strength, and the rows of the construction that applies.
    let cases = [
        (2, 100, 2, 10),
        (3, 13, 2, 15),
        (4, 24, 2, 28),
        (8, 9, 2, 64),
        (9, 10, 2, 81),
        (25, 10, 2, 625),
        (14, 10, 2, 256),
        (6, 4, 3, 216),
        (5, 6, 3, 125),
        (5, 10, 3, 245),
        (5, 6, 4, 625),
    ];
    for (values, parameters, strength, rows) in cases {
        let found = size(&Problem::new(vec![values; parameters], strength));
        assert!(found <= rows, "{values}^{parameters} at strength {strength}: {found}");
    }
}

#[test]
fn a_chain_of_comparisons_requires_only_ordered_pairs() {
    let mut problem = Problem::new(vec![30; 4], 2);
    for at in 0..3 {
        let rows = (0..30).combinations_with_replacement(2).collect();
        problem.constraints.push(Formula::Table { parameters: vec![at, at + 1], rows });
    }
    let solution = solved(&problem, &Settings::default());
    assert_eq!((solution.required, solution.lower_bound), (6 * 465, 465));
}

#[test]
fn a_negative_value_gets_no_more_rows_than_it_needs() {
    let mut problem = Problem::new(vec![3, 4, 2], 1);
    problem.negatives.push(Setting { parameter: 0, value: 2 });
    assert_eq!(size(&problem), 4 + 1);
    problem.groups[0].strength = 2;
    assert_eq!(size(&problem), 8 + 4);
}

#[test]
fn weights_decide_the_cells_that_coverage_leaves_free() {
    let mut problem = Problem::new(vec![10, 10, 2], 2);
    problem.weights = vec![vec![], vec![], vec![1.0, 50.0]];
    let rows = solved(&problem, &Settings::default()).rows;
    assert_eq!(rows.len(), 100);
    assert!(rows.iter().filter(|row| row[2] == 1).count() >= 75);
}

#[test]
fn prioritised_methods_start_with_the_weightiest_values() {
    let mut problem = Problem::new(vec![3; 5], 2);
    problem.weights = vec![vec![1.0, 9.0, 2.0]; 5];
    problem.weights[0][1] = 10.0;
    problem.constraints.push(Formula::is(0, 1).implies(!Formula::is(4, 1)));
    for method in [Method::Priority, Method::PrioritisedBdd] {
        let solution = solved(&problem, &Settings { method, ..Settings::default() });
        assert_eq!(solution.rows[0][..4], [1; 4], "{method:?}");
        // The thesis' method postpones light tuples, and so leaves the last cell to chance.
        assert!(solution.rows[0][4] == 2 || method == Method::PrioritisedBdd);
    }
}

#[test]
fn orders_rows_by_the_weight_that_each_adds() {
    let weights = [5.0, 4.0, 3.0, 1.0];
    let rows = [vec![3], vec![0, 2], vec![0, 1], vec![2, 3], vec![]];
    let ranking = order_by_weight(rows.len(), |row| rows[row].iter().map(|&it| (it, weights[it])));
    assert_eq!(ranking.order, [2, 3, 0, 1, 4]);
    assert_eq!(ranking.cumulative, [9.0, 13.0, 13.0, 13.0, 13.0]);
}

#[test]
fn a_stop_gives_the_best_array_so_far_or_says_that_there_is_none() {
    let mut problem = Problem::new(vec![6; 12], 2);
    problem.negatives.push(Setting { parameter: 0, value: 0 });
    let (stop, reports) = (AtomicBool::new(false), RefCell::new(Vec::new()));
    let stop_at_second_array = |progress: Progress| {
        let mut reports = reports.borrow_mut();
        reports.extend((progress.missing == 0).then_some(progress.rows));
        stop.store(reports.len() > 1, Ordering::Relaxed);
    };
    let settings = Settings {
        deadline: Some(Instant::now() + Duration::from_secs(3600)),
        stop: Some(&stop),
        progress: Some(&stop_at_second_array),
        ..Settings::default()
    };
    let rows = solved(&problem, &settings).rows.len();
    assert_eq!(reports.borrow().last(), Some(&rows));
    assert!(reports.borrow().is_sorted_by(|a, b| a > b));
    assert_eq!(solve(&problem, &settings), Err(Error::Stopped));
}

#[test]
fn a_deadline_that_has_passed_still_gives_a_complete_array() {
    let settings = Settings { deadline: Some(Instant::now()), ..Settings::default() };
    assert_eq!(solved(&Problem::new(vec![4; 9], 2), &settings).required, 36 * 16);
}

#[test]
fn refuses_what_is_too_large_or_malformed() {
    let refusal = |problem: &Problem| solve(problem, &Settings::default()).unwrap_err();
    assert_eq!(refusal(&Problem::new(vec![10; 100], 6)), Error::TooLarge(TooLarge::Tuples));
    assert_eq!(refusal(&Problem::new(vec![usize::MAX; 3], 2)), Error::TooLarge(TooLarge::Tuples));
    let sound = Problem::new(vec![2, 2], 2);
    let malformed = [
        Problem::new(vec![2, 0], 2),
        Problem { constraints: vec![Formula::is(0, 2)], ..sound.clone() },
        Problem { groups: vec![Group { parameters: vec![2], strength: 1 }], ..sound.clone() },
        Problem { seeds: vec![vec![None]], ..sound.clone() },
        Problem { negatives: vec![Setting { parameter: 1, value: 2 }], ..sound.clone() },
        Problem { weights: vec![vec![f64::NAN]], ..sound },
    ];
    assert!(malformed.iter().all(|it| matches!(refusal(it), Error::Malformed(_))));

    let settings = Settings { method: Method::Bdd, ..Settings::default() };
    assert!(matches!(solve(&Problem::new(vec![2; 1100], 2), &settings), Err(Error::Unsuited(_))));
}

/// The random formulas name only the first few values, so the added ones are a crowd.
#[test]
fn a_crowd_of_alike_values_is_covered() {
    let mut rng = Rng::with_seed(1);
    let small = std::iter::repeat_with(|| random_problem(&mut rng));
    let mut solved = 0;
    for mut problem in small.filter(|it| it.sizes.len() <= 3).take(30) {
        problem.sizes[0] = 1100;
        problem.negatives.push(Setting { parameter: 0, value: 700 });
        let Ok(solution) = solve(&problem, &Settings::default()) else {
            assert!(valid_rows(&problem).is_empty());
            continue;
        };
        let required = covered(&problem, &valid_rows(&problem));
        assert_eq!(covered(&problem, &solution.rows), required, "{problem:?}");
        assert!(verify(&problem, &solution.rows).invalid.is_empty(), "{problem:?}");
        assert_eq!(solution.required, required.len() as u64);
        assert!(solution.lower_bound <= solution.rows.len());
        solved += 1;
    }
    assert!(solved > 15);
    let solution = solve(&Problem::new(vec![3, 50_000, 2], 2), &Settings::default()).unwrap();
    assert_eq!((solution.rows.len(), solution.lower_bound), (150_000, 150_000));
}

#[test]
fn an_array_of_too_many_cells_is_refused() {
    let mut problem = Problem::new(vec![16_000, 16_000], 2);
    assert_eq!(problem.check(), Err(Error::TooLarge(TooLarge::Cells)));
    // Under constraints, that shows only once a crowd's rows are known.
    problem = Problem::new([vec![20_000, 30], vec![1; 30]].concat(), 2);
    problem.constraints.push(Formula::is(0, 0).implies(Formula::is(1, 0)));
    assert_eq!(solve(&problem, &Settings::default()), Err(Error::TooLarge(TooLarge::Cells)));
}
