//! The obligations that the solver exists for, at full width.

use backstop_bits::Limits;
use itertools::iproduct;
use support::words::{Query, constant, variable};

mod support {
    pub mod hard_queries;
    pub mod reciprocals;
    pub mod rules;
    pub mod words;
}

/// So few conflicts that any hard arithmetic must be settled at the word level.
const LIMITS: Limits = Limits { conflicts: 5000, deadline: None };

fn check(queries: Vec<Query>) {
    assert!(!queries.is_empty());
    let missed = queries.iter().filter_map(|query| {
        let answer = query.decide(LIMITS);
        (answer != Some(query.satisfiable)).then(|| format!("{}: {answer:?}", query.name))
    });
    assert_eq!(missed.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn hard_queries_are_decided() {
    check(support::hard_queries::all());
}

#[test]
fn rules_are_decided() {
    check(support::rules::all());
}

#[test]
fn divisions_by_constants_are_decided() {
    check(support::reciprocals::all());
}

/// Every divisor, multiplier and shift at a width small enough to try every dividend.
#[test]
fn small_signed_reciprocals_agree_with_brute_force() {
    let narrow = variable("x", 5);
    let x = narrow.sext(12);
    let mut queries = Vec::new();
    for (divisor, shift) in (-16..16i128).flat_map(|d| (3..9).map(move |s| (d, s))) {
        for multiplier in (-32..32).filter(|_| divisor != 0) {
            let estimate = (x * multiplier).ashr(shift);
            for own_sign in [false, true] {
                let quotient = estimate + if own_sign { estimate } else { x }.lshr(11);
                let right = (-16..16).all(|x| {
                    let estimate = (x * multiplier) >> shift;
                    let negative = if own_sign { estimate < 0 } else { x < 0 };
                    (estimate + i128::from(negative) - x / divisor) % 32 == 0
                });
                let name = format!("x * {multiplier} >> {shift} for x / {divisor}");
                let query = if right { Query::right } else { Query::wrong };
                queries.push(query(name, &[], quotient.low(5).equals(narrow.sdiv(divisor))));
            }
        }
    }
    check(queries);
}

/// These multipliers fail only for a few dividends, far from zero.
#[test]
fn slightly_short_shifts_are_refuted() {
    let mut queries = Vec::new();
    for (width, signed) in [(32, false), (32, true), (64, false), (64, true)] {
        let x = variable("x", width);
        let bits = width - u32::from(signed);
        for divisor in (3..200).chain(1_000_000_001..1_000_000_100).filter(|d| d % 2 == 1) {
            let (_, shift) = support::reciprocals::reciprocal(divisor, bits, bits);
            let multiplier = (1 << (shift - 1)) / divisor + 1;
            let product = x.extend(2 * width + 2, signed) * multiplier;
            let estimate = product.ashr(shift - 1).low(width);
            let goal = if signed {
                (estimate - x.ashr(i128::from(bits))).equals(x.sdiv(divisor))
            } else {
                estimate.equals(x.udiv(divisor))
            };
            if shift > i128::from(bits) {
                queries.push(Query::wrong(format!("{bits} bits by {divisor}"), &[], goal));
            }
        }
    }
    check(queries);
}

/// Every way of rounding a reciprocal, on each side of every bound that makes it exact.
#[test]
fn reciprocals_of_unknown_divisors_agree_with_brute_force() {
    let mut queries = Vec::new();
    for (signed, shift, least) in iproduct!([false, true], 5..10, [0, 1, 2]) {
        for (added, raised, spread) in iproduct!(-2..3, 0..3, 0..2) {
            let (x, d) = (variable("x", 4).extend(16, signed), variable("d", 4).extend(16, false));
            let top = (1 << shift) + added;
            let estimate = (x * ((d * spread + top).udiv(d) + raised)).ashr(shift);
            let goal = (estimate - x.ashr(15)).equals(x.sdiv(d));
            let dividends = if signed { -8..8 } else { 0..16 };
            let right = iproduct!(dividends, least..16).all(|(x, d): (i128, i128)| {
                // Division by zero is as in SMT-LIB.
                let multiplier = (d * spread + top).checked_div(d).unwrap_or(-1) + raised;
                let quotient = x.checked_div(d).unwrap_or(if x < 0 { 1 } else { -1 });
                ((x * multiplier) >> shift) + i128::from(x < 0) == quotient
            });
            let name = format!("({spread} d + {top}) / d + {raised}, d >= {least}, {signed}");
            let query = if right { Query::right } else { Query::wrong };
            queries.push(query(name, &[!d.ult(least)], goal));
        }
    }
    assert!(queries.iter().filter(|query| !query.satisfiable).count() > 50);
    check(queries);
}

#[test]
fn one_reciprocal_is_proved_for_every_divisor_of_a_word() {
    for signed in [false, true] {
        let (x, d) = (variable("x", 32).extend(130, signed), variable("d", 32).extend(130, false));
        let goal = |shift: i128, raised: i128| {
            let multiplier = constant(130, 1 << shift).udiv(d) + raised;
            ((x * multiplier).ashr(shift) - x.ashr(129)).equals(x.sdiv(d))
        };
        let given = [!d.equals(0)];
        check(vec![
            Query::right("rounded up", &given, goal(64, 1)),
            Query::wrong("rounded down", &given, goal(64, 0)),
            Query::wrong("too short", &given, goal(48, 1)),
        ]);
    }
}
