//! Numbers that meet a production's conditions, the edges of those conditions among them.

use crate::values::Values;
use bits::{Answer, I256, Limits, Terms};
use formula::Int;
use formula::IntBinary::{Equal, Greater, GreaterEqual, Less, LessEqual, Subtract};
use itertools::Itertools;
use spec::{Instance, NumberKind, Piece, Spec};

/// How many comparisons the solver is asked for the edges of, and how hard it tries for each.
const MAX_COMPARISONS: usize = 16;
const EDGE_CONFLICTS: u32 = 2000;
/// Where a rule's labels are put.
const LABELS: u64 = 0x100;

/// Choices of all of an instance's numbers. There is at least one.
pub(crate) struct Pool {
    /// Those at an edge of a condition or a type.
    edges: Vec<Vec<I256>>,
    others: Vec<Vec<I256>>,
}

/// Whether the instance's conditions and the `chosen` ones hold of `numbers`.
pub(crate) fn admits(instance: &Instance, chosen: &[Int], numbers: &[I256]) -> bool {
    conditions(instance, chosen).all(|int| int.holds(numbers))
}

fn conditions<'a>(instance: &'a Instance, chosen: &'a [Int]) -> impl Iterator<Item = &'a Int> {
    chosen.iter().chain(instance.conditions.iter().map(|condition| &condition.holds))
}

/// The numbers that its code computes.
fn printed(instance: &Instance) -> impl Iterator<Item = &Int> {
    let pieces = instance.paths.iter().flat_map(|path| &path.lines).flat_map(|line| &line.pieces);
    pieces.filter_map(|piece| if let Piece::Number(int) = piece { Some(int) } else { None })
}

impl Pool {
    /// Whether two instances of one pattern have one pool, if the same is chosen for both.
    pub fn would_be_alike(one: &Instance, other: &Instance) -> bool {
        conditions(one, &[]).eq(conditions(other, &[])) && printed(one).eq(printed(other))
    }

    /// The pool, unless no defined tree meets the conditions.
    pub fn new(spec: &Spec, instance: &Instance, chosen: &[Int]) -> Option<Pool> {
        let mut edges = models(spec, instance, chosen)?;
        edges.iter_mut().for_each(|row| part_labels(instance, chosen, row));
        let (base, mut others) = (edges[0].clone(), Vec::new());
        let mut literals = vec![I256::ZERO];
        for int in conditions(instance, chosen).chain(printed(instance)) {
            int.walk(&mut |int| {
                literals.extend(
                    int.known().filter(|literal| literal.unsigned_abs().leading_zeros() >= 190),
                )
            });
        }
        // Where a number must be aligned, its edge is the last multiple before a bound.
        let rounded = literals.iter().unique().cartesian_product(1..=4u32);
        literals.extend(rounded.map(|(&literal, bits)| (literal >> bits) << bits).collect_vec());
        literals.extend((0..=64).map(|power| I256::ONE << power));
        let near = literals
            .into_iter()
            .unique()
            .flat_map(|literal| [literal, -literal])
            // The last two are the edge of a bound on an aligned number.
            .flat_map(|literal| [literal - 1, literal, literal + 1, literal & !15, literal & !7])
            .collect_vec();
        for slot in 0..instance.numbers.len() {
            let range = instance.numbers[slot].kind.range(spec.layout());
            let candidates = match instance.numbers[slot].kind {
                NumberKind::Label => (1..=instance.numbers.len() as u64)
                    .cartesian_product([0, u64::from(spec.machine.code_alignment)])
                    .map(|(place, offset)| I256::from(place * LABELS + offset))
                    .collect_vec(),
                // An unsigned constant near the top of its type is an edge too.
                _ => near
                    .iter()
                    .flat_map(|&number| [number, number + range.high + 1])
                    .chain([range.low, range.high, base[slot]])
                    .collect(),
            };
            let with = |number| [&base[..slot], &[number], &base[slot + 1..]].concat();
            let holds = |number| admits(instance, chosen, &with(number));
            let sorted = candidates
                .into_iter()
                .filter(|number| (range.low..=range.high).contains(number))
                .sorted()
                .dedup();
            let tried = sorted.map(|number| (number, holds(number))).collect_vec();
            for (&(low, low_holds), &(high, high_holds)) in tried.iter().tuple_windows() {
                if low_holds != high_holds && instance.numbers[slot].kind != NumberKind::Label {
                    edges.push(with(if low_holds {
                        edge(low, high, holds)
                    } else {
                        edge(high, low, holds)
                    }));
                }
            }
            let inside =
                tried.iter().filter(|(_, holds)| *holds).map(|(number, _)| *number).collect_vec();
            edges.extend(inside.first().into_iter().chain(inside.last()).copied().map(with));
            others.extend(inside.into_iter().map(with));
        }
        Some(Pool { edges: edges.into_iter().unique().collect(), others })
    }

    /// The few edges are drawn as often as all the other rows together.
    fn row(&self, values: &mut Values) -> &[I256] {
        let rows =
            if self.others.is_empty() || values.rng.bool() { &self.edges } else { &self.others };
        &rows[values.rng.usize(..rows.len())]
    }

    pub fn edges(&self) -> impl Iterator<Item = &[I256]> {
        self.edges.iter().map(Vec::as_slice)
    }

    /// One of the edges, each in its turn.
    pub fn edge(&self, turn: usize) -> &[I256] {
        &self.edges[turn % self.edges.len()]
    }

    /// A row of the pool, with each number drawn afresh if the conditions allow it.
    pub fn draw(
        &self,
        spec: &Spec,
        instance: &Instance,
        values: &mut Values,
        admitted: impl Fn(&[I256]) -> bool,
    ) -> Vec<I256> {
        let mut numbers = self.row(values).to_vec();
        for (slot, each) in instance.numbers.iter().enumerate() {
            let (kept, layout) = (numbers[slot], spec.layout());
            numbers[slot] = match (values.rng.u32(..4), each.kind) {
                (0, _) => continue,
                (1, _) | (_, NumberKind::Label) => self.row(values)[slot],
                // An edge of a condition on a number's significant bits is one at any scale.
                (2, NumberKind::Value(ty)) if kept != 0 => {
                    let scaled = (kept >> kept.trailing_zeros()).as_u64()
                        << values.rng.u32(..ty.width(layout));
                    ty.number(layout, scaled).into()
                }
                (_, NumberKind::Value(ty)) => {
                    ty.number(layout, values.bits(ty.width(layout))).into()
                }
                (_, NumberKind::Symbol) => values.bits(layout.pointer_width).into(),
                (_, NumberKind::Field) => (values.bits(64) as i64 >> values.rng.u32(..64)).into(),
            };
            if !admitted(&numbers) {
                numbers[slot] = kept;
            }
        }
        numbers
    }
}

/// Moves each label to a place of its own, if it may go. Where they coincide, no way is wrong.
fn part_labels(instance: &Instance, chosen: &[Int], row: &mut [I256]) {
    for slot in instance.numbers.iter().positions(|each| each.kind == NumberKind::Label) {
        let kept = std::mem::replace(&mut row[slot], I256::from((slot as u64 + 1) * LABELS));
        if !admits(instance, chosen, row) {
            row[slot] = kept;
        }
    }
}

/// The last number that `holds` on the way from `inside` to `outside`.
fn edge(mut inside: I256, mut outside: I256, holds: impl Fn(I256) -> bool) -> I256 {
    while (inside - outside).abs() > 1 {
        let middle = (inside + outside) / 2;
        *if holds(middle) { &mut inside } else { &mut outside } = middle;
    }
    inside
}

/// Choices of numbers from the solver, which finds what no guess would: one that meets the
/// conditions, and one on each side of each comparison in them that is of something computed.
fn models(spec: &Spec, instance: &Instance, chosen: &[Int]) -> Option<Vec<Vec<I256>>> {
    let terms = &mut Terms::default();
    let guess = || Some(vec![vec![I256::ZERO; instance.numbers.len()]]);
    let Ok((numbers, mut facts)) = instance.unknown_use(spec, terms) else { return guess() };
    let Ok(holds) = spec::all_hold(terms, &numbers, chosen) else { return guess() };
    facts.push(holds);
    let row = |terms: &Terms, model| {
        numbers.iter().map(|number| number.value_in(terms, &model)).collect_vec()
    };
    let mut rows = match bits::solve(terms, &facts, Limits::default()) {
        Answer::Sat(model) => vec![row(terms, model)],
        Answer::Unsat => return None,
        Answer::Unknown => return guess(),
    };
    let mut differences = Vec::new();
    for condition in conditions(instance, chosen) {
        condition.walk(&mut |int| match int {
            Int::Binary(Less | LessEqual | Greater | GreaterEqual, sides)
                if sides.iter().any(|side| !side.operands().is_empty()) =>
            {
                differences.push(sides[0].clone().binary(Subtract, sides[1].clone()));
            }
            _ => {}
        });
    }
    for (difference, step) in
        differences.into_iter().unique().take(MAX_COMPARISONS).cartesian_product(-1..=1)
    {
        let Ok(at_edge) =
            spec::all_hold(terms, &numbers, [&difference.binary(Equal, Int::literal(step))])
        else {
            continue;
        };
        let limits = Limits { conflicts: EDGE_CONFLICTS, deadline: None };
        if let Answer::Sat(model) = bits::solve(terms, &[&facts[..], &[at_edge]].concat(), limits) {
            rows.push(row(terms, model));
        }
    }
    Some(rows)
}
