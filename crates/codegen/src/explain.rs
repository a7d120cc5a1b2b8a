//! Covers shown as in the thesis' Figure 2.4: each node with the nonterminals that rules make of it.

use crate::lower::{extents, handed_over};
use crate::select::{Labels, Selector, Surroundings};
use crate::{Convention, Cover, Error, Problem};
use ir::{Names, Op, Procedure, Program, Tree};
use itertools::Itertools;
use machine::MAX_REGISTERS;
use rustc_hash::FxHashSet;
use spec::{NumberKind, Piece, Spec, Spelling};
use std::fmt::{self, Write};

/// How one statement, argument or result is covered.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The indices of its procedure, of its block, and of the statement in that.
    pub place: (usize, usize, usize),
    /// The tree.
    pub tree: String,
    /// What its cover costs.
    pub cost: u64,
    /// Its nodes, from the root down.
    pub nodes: Vec<Labelled>,
    /// The rules applied, operands first, each with its code over virtual registers.
    pub rules: Vec<(String, Vec<String>)>,
}

/// A node of a tree.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// How many nodes are above it.
    pub depth: usize,
    /// Its operator.
    pub node: String,
    /// What rules make of it.
    pub labels: Vec<Label>,
}

/// One way of making a nonterminal of a node.
#[derive(Clone, Debug)]
pub struct Label {
    /// The nonterminal, or `ε` for a statement.
    pub nonterminal: String,
    /// The cost of the node's whole subtree.
    pub cost: u64,
    /// The rule that matches the node, and then any chain rules.
    pub rules: Vec<String>,
    /// Whether the cover uses it.
    pub chosen: bool,
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = self.nodes.iter().map(|each| 2 * each.depth + each.node.chars().count()).max();
        for Labelled { depth, node, labels } in &self.nodes {
            let labels = labels.iter().format_with("  ", |label, write| {
                let (open, close) = if label.chosen { ("[", "]") } else { ("", "") };
                let (name, rules) = (&label.nonterminal, label.rules.join(","));
                write(&format_args!("{open}{name}:{}:<{rules}>{close}", label.cost))
            });
            let node = format!("{}{node}", "  ".repeat(*depth));
            let line = format!("  {node:0$}  {labels}", width.unwrap_or(0));
            writeln!(out, "{}", line.trim_end())?;
        }
        writeln!(out, "  cost {}:", self.cost)?;
        let width = self.rules.iter().map(|(rule, _)| rule.chars().count()).max().unwrap_or(0);
        for (rule, code) in &self.rules {
            writeln!(out, "{}", format!("    {rule:width$}  {}", code.join("; ")).trim_end())?;
        }
        Ok(())
    }
}

/// The least-cost cover of each statement of the checked `program`, and of each tree that a call
/// or a return hands over. A specification without an `abi` will do, and then leaves those out.
pub fn explain(spec: &Spec, program: &Program) -> Result<Vec<Explanation>, Error> {
    let (selector, convention) =
        (Selector::new(spec), Convention::new(spec, spec.allocatable).ok());
    let mut explanations = Vec::new();
    for (index, procedure) in program.procedures.iter().enumerate() {
        let at = |statement| Error::at(index, statement);
        let frame = match &convention {
            Some(convention) => {
                crate::lower::frame(convention, procedure).map_err(at(None))?.objects
            }
            None => packed(procedure),
        };
        let names = &Names::new(program, procedure);
        let blocks = procedure.blocks.iter().enumerate();
        let statements = blocks.flat_map(|(block, each)| {
            each.statements.iter().enumerate().map(move |(position, tree)| (block, position, tree))
        });
        for (block, position, statement) in statements {
            let passed = |tree: &Tree| spec.abi.as_ref()?.passed.get(&tree.value_type()).copied();
            let trees = match statement.op.is_linkage() {
                true => handed_over(statement)
                    .filter_map(|tree| Some((tree, Some(passed(tree)?))))
                    .collect(),
                false => vec![(statement, None)],
            };
            for (tree, goal) in trees {
                let labels = selector.label(tree, Surroundings { frame: &frame, block }, true);
                let uncovered =
                    || at(Some((block, position)))(Problem::Uncovered(labels.uncovered().clone()));
                let best = labels.best(goal).ok_or_else(uncovered)?;
                let mut sketch = Sketch { names, block, virtuals: 0, rules: Vec::new() };
                labels.cover(best).inspect(|cover| drop(sketch.apply(cover)));
                explanations.push(Explanation {
                    place: (index, block, position),
                    tree: names.tree(tree),
                    cost: labels.offers[best].cost,
                    nodes: labelled(&labels, best, names),
                    rules: sketch.rules,
                });
            }
        }
    }
    Ok(explanations)
}

/// Offsets for a frame that no convention lays out.
fn packed(procedure: &Procedure) -> Vec<u64> {
    let place = |end: &mut u64, (size, alignment): (u64, u64)| {
        *end = end.next_multiple_of(alignment) + size;
        Some(*end - size)
    };
    extents(procedure).into_iter().scan(0, place).collect()
}

fn labelled(labels: &Labels, best: usize, names: &Names) -> Vec<Labelled> {
    let (selector, offers) = (labels.selector, &labels.offers);
    let (mut chosen, mut pending) = (FxHashSet::default(), vec![best]);
    while let Some(offer) = pending.pop() {
        chosen.insert(offer);
        pending.extend(&offers[offer].operands);
    }
    let label = |index: usize| {
        let templates = labels.chain(&offers[index]).filter_map(|each| each.template);
        let mut rules =
            templates.map(|each| selector.templates[each].rule.name.clone()).collect_vec();
        rules.reverse();
        let name = offers[index].yields.map_or("ε", |contract| &selector.spec[contract].name);
        let (cost, chosen) = (offers[index].cost, chosen.contains(&index));
        Label { nonterminal: name.to_owned(), cost, rules, chosen }
    };
    let mut by_node = (0..offers.len()).into_group_map_by(|&offer| offers[offer].node);
    let (mut nodes, mut pending) = (Vec::new(), vec![(labels.nodes.len() - 1, 0)]);
    while let Some((node, depth)) = pending.pop() {
        let own = by_node.remove(&node).unwrap_or_default().into_iter().map(label).collect();
        nodes.push(Labelled { depth, node: names.node(labels.nodes[node].tree), labels: own });
        pending.extend(labels.nodes[node].operands.iter().rev().map(|&inner| (inner, depth + 1)));
    }
    nodes
}

/// Writes a cover's code. Past the machine's own registers, even numbers are variables and odd ones
/// hold other values.
struct Sketch<'a> {
    names: &'a Names<'a>,
    block: usize,
    virtuals: usize,
    rules: Vec<(String, Vec<String>)>,
}

impl Sketch<'_> {
    fn apply(&mut self, cover: &Cover) -> Vec<usize> {
        let instance = cover.template.instance;
        let mut held = cover.template.named_registers().collect_vec();
        for (operand, each) in cover.operands.iter().zip(&instance.operands) {
            let fields = operand.as_ref().map_or(Vec::new(), |operand| self.apply(operand));
            each.registers.iter().zip(fields).for_each(|(&slot, field)| held[slot] = Some(field));
        }
        for (variable, each) in cover.variables.iter().zip(&instance.variables) {
            held[each.home.registers[0]] = Some(MAX_REGISTERS + 2 * variable);
        }
        for &(one, other) in &instance.tied {
            (held[one], held[other]) = (held[one].or(held[other]), held[other].or(held[one]));
        }
        let mut fresh = || {
            self.virtuals += 1;
            MAX_REGISTERS + 2 * self.virtuals + 1
        };
        let registers = held.into_iter().map(|each| each.unwrap_or_else(&mut fresh)).collect_vec();
        let numbers = cover.template.in_order(&cover.numbers, &cover.targets, self.block);
        let lines = instance.path(&numbers, &registers).into_iter().flat_map(|path| &path.lines);
        let line = |line: &spec::Line| {
            let mut text = String::new();
            let name =
                &mut |text: &mut String, piece: &Piece| self.name(text, piece, cover, &registers);
            let written = spec::write_pieces(&mut text, &line.pieces, (&registers, &numbers), name);
            written.map_or_else(|why| format!("({why})"), |()| text)
        };
        let code = lines.map(line).collect();
        self.rules.push((cover.template.rule.name.clone(), code));
        instance
            .result
            .iter()
            .flat_map(|result| &result.registers)
            .map(|&slot| registers[slot])
            .collect()
    }

    fn name(&self, text: &mut String, piece: &Piece, cover: &Cover, registers: &[usize]) {
        let name = |op, number: usize| {
            self.names.of(&Tree::leaf(op, ir::Type::Ptr, number as i128)).unwrap_or_default()
        };
        let machine = &cover.template.spec.machine;
        match *piece {
            Piece::Register(slot, spelling) => {
                let _ = match registers[slot].checked_sub(MAX_REGISTERS) {
                    None => return spec::write_register(text, machine, registers[slot], spelling),
                    Some(number) if number % 2 == 0 => {
                        write!(text, "%{}", name(Op::Var, number / 2))
                    }
                    Some(number) => write!(text, "%{}", number / 2),
                };
                if let Spelling::Name(index @ 1..) = spelling {
                    let _ = write!(text, ":{}", machine.modifier(index));
                }
            }
            Piece::Name(slot, NumberKind::Label) => {
                let targets = cover.template.labels().zip(&cover.targets);
                text.extend(
                    targets.filter(|(each, _)| *each == slot).map(|(_, &to)| name(Op::Label, to)),
                );
            }
            Piece::Name(slot, _) => {
                text.push_str(name(Op::ObjectAddr, cover.numbers[slot].as_usize()))
            }
            Piece::Text(_) | Piece::Number(_) => {}
        }
    }
}
