//! The selector, against listing every cover of a tree.

use bits::I256;
use ir::{Op, Tree};
use source::Sources;
use spec::{ContractId, Instance, Node, Spec};
use std::collections::BTreeSet;

/// What a cover yields, the numbers in that, and its cost.
type Made = (Option<ContractId>, Vec<I256>, I256);

fn read(sources: &mut Sources, text: &str) -> Spec {
    let file = sources.add("rules.burs", text);
    Spec::read_burs(sources, file, None).unwrap()
}

/// Whether the pattern's `node` fits `tree`. What each node stands for is noted in `bound`.
fn fits<'t>(
    spec: &Spec,
    rule: &Instance,
    node: usize,
    tree: &'t Tree,
    bound: &mut [Option<&'t Tree>],
) -> bool {
    bound[node].replace(tree).is_none_or(|earlier| earlier == tree)
        && match &rule.nodes[node] {
            Node::Operand(_) => true,
            Node::Variable(at) => {
                (tree.op, tree.ty) == (Op::Var, spec[rule.variables[*at].home.contract].ty)
            }
            Node::Leaf(op, ty, _) => (*op, *ty) == (tree.op, tree.ty),
            Node::Operator(op, ty, under) => {
                (*op, *ty) == (tree.op, tree.ty)
                    && under
                        .iter()
                        .zip(&tree.operands)
                        .all(|(&node, tree)| fits(spec, rule, node, tree, bound))
            }
        }
}

/// Every cover of `tree` that ends in at most `chains` chain rules.
fn covers(spec: &Spec, tree: &Tree, chains: u32) -> BTreeSet<Made> {
    let inner: Vec<_> = match chains {
        0 => Vec::new(),
        _ => covers(spec, tree, chains - 1).into_iter().collect(),
    };
    let mut all: BTreeSet<Made> = inner.iter().cloned().collect();
    let mut below = std::collections::HashMap::new();
    for (_, rule) in spec.covering_instances().filter(|(_, rule)| rule.is_chain() == (chains > 0)) {
        let mut bound = vec![None; rule.nodes.len()];
        if !fits(spec, rule, rule.root(), tree, &mut bound) {
            continue;
        }
        let mut ways = vec![(vec![I256::ZERO; rule.numbers.len()], I256::ZERO)];
        for (node, subtree) in rule.nodes.iter().zip(bound.into_iter().flatten()) {
            match *node {
                Node::Leaf(_, _, slot) => {
                    ways.iter_mut().for_each(|way| way.0[slot] = subtree.number.into())
                }
                Node::Operand(at) => {
                    let made: &Vec<Made> = match chains {
                        0 => below
                            .entry(subtree)
                            .or_insert_with(|| Vec::from_iter(covers(spec, subtree, 4))),
                        _ => &inner,
                    };
                    let operand = &rule.operands[at];
                    let made = made.iter().filter(|made| made.0 == Some(operand.contract));
                    let with = |((mut numbers, cost), made): ((Vec<I256>, I256), &Made)| {
                        (0..made.1.len())
                            .for_each(|field| numbers[operand.slot(field)] = made.1[field]);
                        (numbers, cost + made.2)
                    };
                    ways = itertools::iproduct!(ways, made).map(with).collect();
                }
                _ => {}
            }
        }
        for (numbers, cost) in ways {
            if rule.conditions.iter().all(|condition| condition.holds.holds(&numbers)) {
                let value = |int: &formula::Int| int.value(&numbers, &[]).unwrap();
                let fields = rule.result.iter().flat_map(|result| &result.numbers).map(value);
                let yields = rule.result.as_ref().map(|result| result.contract);
                all.insert((yields, fields.collect(), cost + value(&rule.cost)));
            }
        }
    }
    all
}

fn size(tree: &Tree) -> usize {
    1 + tree.operands.iter().map(size).sum::<usize>()
}

fn uses_frame(tree: &Tree) -> bool {
    tree.op == Op::FrameAddr || tree.operands.iter().any(uses_frame)
}

#[test]
fn no_cover_is_cheaper_than_the_one_selected() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../specs")).unwrap() {
        let Ok(text) = std::fs::read_to_string(entry.unwrap().path()) else { continue };
        let spec = read(&mut Sources::default(), &text);
        let mut compared = 0;
        for seed in (0..8).filter(|_| spec.abi.is_some()) {
            let program = ir::random::program(
                seed,
                spec.layout(),
                ir::random::Size { procedures: 3, statements: 40 },
            );
            for explained in backstop_codegen::explain(&spec, &program).unwrap() {
                let (procedure, block, position) = explained.place;
                let tree = &program.procedures[procedure].blocks[block].statements[position];
                if tree.op == Op::Assign && size(tree) <= 12 && !uses_frame(tree) {
                    let least = covers(&spec, tree, 0).into_iter().map(|made| made.2).min();
                    assert_eq!(least, Some(explained.cost.into()), "{tree}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 100 || spec.abi.is_none());
    }
}

/// A labeller that kept one cover for each nonterminal would find none here.
#[test]
fn a_dearer_operand_is_kept_for_the_rule_that_only_it_suits() {
    let sources = &mut Sources::default();
    let spec = read(
        sources,
        r#"machine riscv64
        nonterminal reg: register for i32 ptr
        nonterminal addr: address  shape(base: register, offset: number)  text "{offset}({base})"
        variables in reg
        rule read: Content(v: Var) -> reg(v)
        rule sum: AddrPlus(p: reg, c: Const) -> d: reg  when c == 8  emit "addi {d}, {p}, 8"
        rule plain: p: reg -> addr(p, 0)
        rule offset: AddrPlus(p: reg, c: Const) -> addr(p, c)  when c == 8
        rule store: Assign(m: addr, s: reg.i32)  when m.offset == 0  emit "sw {s}, {m}""#,
    );
    let file =
        sources.add("program.ir", "procedure f(p: ptr, a: i32) { Assign(AddrPlus(p, 8), a) }");
    let program = ir::Listing::read(sources, file, spec.layout()).unwrap().program;
    let explained = backstop_codegen::explain(&spec, &program).unwrap().remove(0);
    let rules: Vec<_> = explained.rules.iter().map(|(rule, _)| rule).collect();
    assert_eq!(rules, ["read", "sum", "plain", "read", "store"]);
}
