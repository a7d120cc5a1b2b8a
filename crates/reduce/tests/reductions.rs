//! What each reduction achieves, and what the checker can do beyond the explicit one's reach.

mod support;

use backstop_reduce::{Answer, Covering, Options, Pass, Pass::*};
use itertools::Itertools;
use remopla::{Model, Size};
use support::{check, remopla, rewritten};

fn reduced(text: &str, passes: &[Pass], label: Option<&str>) -> Model {
    let mut model = remopla(&format!("define DEFAULT_INT_BITS 8\n{text}"));
    let goals = label.map(|label| model.locate(label));
    rewritten(&model, &Options { passes: passes.to_vec(), goals, ..Options::default() }).0
}

fn main_of(body: &str) -> String {
    format!("init main; module void main() {{ {body} }}")
}

fn locals(model: &Model, module: &str) -> Vec<String> {
    let module = model.modules.iter().find(|it| it.name == module).unwrap();
    module.locals.iter().map(|&var| model[var].name.clone()).collect()
}

#[test]
fn the_covering_example_keeps_two_variables() {
    let model = remopla(include_str!("../../../examples/remopla/covering.rem"));
    let options = Options { passes: vec![Replace, Remove], ..Options::default() };
    let (written, reduced) = rewritten(&model, &options);
    assert!(["ad", "bd"].contains(&locals(&written, "uses").concat().as_str()));
    assert_eq!(reduced.covering, Some(Covering::Exact));
    assert_eq!(
        rewritten(&model, &Options { steps: 0, ..options }).1.covering,
        Some(Covering::Greedy)
    );
}

#[test]
fn the_narrower_of_two_equal_variables_stays() {
    let text = "init main; module void f(int wide, int small(2)) { int c(2); c = wide; skip (c > 1); hit: skip; }
        module void main() { int x(2); f(x, x); }";
    assert_eq!(Size::of(&reduced(text, &[Replace, Remove], None)).bits, 4);
}

#[test]
fn unread_parameters_and_results_go_but_what_blocks_stays() {
    let text = "init main; module int f(int a, int b) { return a + 1; }
        module void main() { int x, y; x = 255; y = f(x, y); hit: skip; }";
    let mut model = reduced(text, &[Remove], None);
    assert!(remopla::write(&model).contains("module void f(int a(8))"));
    assert_eq!(Size::of(&model).variables, 2);
    let goals = model.locate("hit");
    assert_eq!(check(&model, &goals, &[]), Ok(false));
}

#[test]
fn exact_equalities_find_what_the_analysis_cannot() {
    let model = remopla(&format!(
        "define DEFAULT_INT_BITS 4\n{}",
        main_of("int x, y; y = x / 2 + (x + 1) / 2; skip (y > 2); hit: skip;")
    ));
    let variables = |exact| {
        Size::of(
            &rewritten(
                &model,
                &Options { passes: vec![Replace, Remove], exact, ..Options::default() },
            )
            .0,
        )
        .variables
    };
    assert_eq!((variables(None), variables(Some(&Default::default()))), (2, 1));
}

#[test]
fn each_further_reduction_does_its_part_alone() {
    let text = |body, pass, label| remopla::write(&reduced(&main_of(body), &[pass], label));
    assert!(text("int x, y; x = 3; y = x * x + 1;", Fold, None).contains("y = 10;"));
    assert!(
        text("int i; i = 0; do :: i < 10 -> i = i + 1; od", Narrow, None).contains("int i(4);")
    );
    assert!(
        !text("int x, y; skip (x < y); skip (y + 1 < x); x = 77;", Decide, None).contains("y + 1")
    );
    assert!(
        !text("int x, y; x = undef; skip (x > 1); y = undef; skip (y > 2);", Share, None)
            .contains("int y")
    );
    assert!(text("int x; x = x + 1; x = x + 2; hit: skip;", Merge, None).contains("x = x + 3"));
    assert!(!text("int x; hit: skip; skip; x = 77;", Slice, Some("hit")).contains("77"));
    assert!(text("int x, y; y = x; skip (y > 1);", Forget, None).contains("y = x, x = undef"));
}

#[test]
fn pruning_tells_calls_and_cells_apart() {
    let text = "int heap[4]; init main;
        module void put(int at, int value) { if :: at == 0 -> heap[0] = 77; :: else -> heap[at] = value; fi }
        module void main() { int x, y; put(1, x); put(2, y);
            if :: heap[1] != x -> x = 77; :: heap[2] != x -> x = 55; fi }";
    let written = remopla::write(&reduced(text, &[Prune], None));
    assert!(!written.contains("77") && !written.contains("at !="), "{written}");
    assert!(written.contains("heap[2] != x") && !written.contains("heap[1] != x"), "{written}");
}

#[test]
fn pruning_keeps_the_order_of_values_round_a_loop_at_any_width() {
    for (test, is_kept) in [("low > first || low > high", false), ("low < first", true)] {
        let body = format!(
            "int first(40), low(40), high(40); first = low; skip (low <= high);
            do :: low > 0 -> low = low - 1; :: true -> high = high + 3; :: true -> break; od
            skip ({test}); high = 77;"
        );
        let written = remopla::write(&reduced(&main_of(&body), &[Prune], None));
        assert_eq!(written.contains("77"), is_kept, "{written}");
    }
}

/// Past a limit an analysis must know less, and never something false.
#[test]
fn labels_stay_reachable_past_the_limits_of_the_analyses() {
    let each = |count, join, text: &str| {
        (0..count).map(|at| text.replace('@', &at.to_string())).join(join)
    };
    let globals = each(150, " ", "int g@(2);");
    let cells = each(70, ", ", "a[@] = 1");
    let (clear, set) = (each(150, ", ", "g@ = 0"), each(150, ", ", "g@ = 1"));
    let rotate = (1..150).map(|at| format!("g{at} = g{}", at - 1)).join(", ");
    for (callee, body) in [
        (
            format!("if :: g0 == 0 -> {cells}, g0 = 1; fi"),
            "g0 = 0; f(); skip (g0 == 1 && a[3] == 1);".into(),
        ),
        (
            format!("if :: g149 == 0 -> {set}; fi"),
            format!("{clear}; f(); skip ({});", each(150, " && ", "g@ == 1")),
        ),
        (
            "skip;".into(),
            format!("{clear}; do :: g149 == 0 -> {rotate}, g0 = 1; :: else -> break; od"),
        ),
        (
            "if :: g0 == 0 -> f(); g1 = 1; :: true -> skip; fi".into(),
            "g0 = 0, g1 = 0; f(); skip (g1 == 1);".into(),
        ),
    ] {
        let mut model = remopla(&format!(
            "{globals} int a[70](2); init main; module void f() {{ {callee} }}
            module void main() {{ {body} hit: skip; }}"
        ));
        let goals = model.locate("hit");
        for passes in [&Pass::ALL[..], &[Prune], &[Replace, Remove], &[Narrow], &[Share]] {
            assert_eq!(check(&model, &goals, passes), Ok(true), "{passes:?}: {callee} {body}");
        }
    }
}

#[test]
fn calls_and_branches_that_do_not_bear_on_the_label_vanish() {
    let text = "int log; init main; module void note(int n) { if :: n > 3 -> log = n; :: else -> log = 0; fi }
        module void main() { int x; note(x); note(2); skip (x == 9); hit: note(x); }";
    let size = Size::of(&reduced(text, &Pass::ALL, Some("hit")));
    assert_eq!((size.variables, size.points), (1, 2));
}

#[test]
fn a_long_chain_of_operators_is_written_so_that_it_can_be_read_again() {
    let body = format!("int x, y; y = x{};", " ^ y".repeat(600));
    assert_eq!(Size::of(&reduced(&main_of(&body), &[], None)).variables, 2);
}

#[test]
fn wide_arithmetic_is_exact() {
    for (body, wanted) in [
        ("int x(32), y(32); x = 4294967295; y = x + 1; hit: skip;", false),
        ("int x(32), y(32), z(32); z = x + y; skip (z < x); hit: skip;", false),
        ("int x(64), y(64); skip (x - y == 18446744073709551615); hit: skip;", true),
        (
            "int n(32), f(32); n = 1, f = 1; do :: true -> f = f * n, n = n + 1; :: f / n == 36846276 -> hit: skip; od",
            true,
        ),
        (
            "int n(32), f(32); n = 1, f = 1; do :: true -> f = f * n, n = n + 1; :: n == 14 -> hit: skip; od",
            false,
        ),
        ("int a[8](32), i(32), x(32); a[i] = x; skip (a[i] != x); hit: skip;", false),
        ("int x(32); x = 0; do :: true -> x = x + 1; :: x == 3 -> break; od; hit: skip;", true),
    ] {
        let mut model = remopla(&main_of(body));
        let goals = model.locate("hit");
        assert_eq!(
            [&[][..], &Pass::ALL].map(|passes| check(&model, &goals, passes)),
            [Ok(wanted), Ok(wanted)],
            "{body}"
        );
    }
}

#[test]
fn a_path_of_exponential_length_has_a_short_trace() {
    let text = "bool g; init main; module void twice(int n(8)) { if :: n == 0 -> g = !g; :: else -> twice(n - 1); twice(n - 1); fi }
        module void main() { g = true; twice(200); skip (g); hit: skip; }";
    let mut model = remopla(text);
    let goals = model.locate("hit");
    let Ok(Answer::Reachable(Some(trace))) =
        backstop_reduce::check(&model, &goals, &Pass::ALL, &Default::default())
    else {
        panic!("no trace")
    };
    assert_eq!(trace.iter().map(|step| step.depth).max(), Some(201));
    assert!(trace.iter().any(|step| step.repeats.is_some()));
}

#[test]
fn replay_rejects_a_witness_that_is_no_path() {
    let mut model =
        remopla(&main_of("int x(3), y(3); y = undef;\nskip (x == 5);\nskip (y == 6);\nhit: skip;"));
    let goals = model.locate("hit");
    let Ok(pushdown::Verdict::Reachable(Some(witness))) =
        pushdown::check(&model, &goals, &Default::default())
    else {
        panic!("no witness")
    };
    let replayed = |plant: fn(&mut remopla::Run)| {
        let mut witness = witness.clone();
        plant(&mut witness.runs[0]);
        remopla::replay(&model, &remopla::Lineage::of(&model), &witness, &goals)
            .map(|trace| trace.len())
    };
    assert_eq!(replayed(|_| ()), Ok(4));
    assert_eq!(replayed(|run| run.locals.clear()), Err(remopla::ReplayError::Blocked(2)));
    assert_eq!(replayed(|run| run.moves[0].choices.clear()), Err(remopla::ReplayError::Blocked(3)));
    assert!(replayed(|run| drop(run.moves.remove(1))).is_err());
    assert!(replayed(|run| drop(run.moves.pop())).is_err());
}
