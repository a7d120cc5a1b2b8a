//! Unfolding an lburg rule into instances.

use super::operators::Terminal;
use super::parse::Pattern;
use super::template::Part;
use super::{Reader, Written};
use crate::code::joined;
use crate::offset_type;
use crate::{
    Condition, Instance, Line, MAX_INSTANCES, Node, NumberKind, Path, Piece, Range, Role, Standing,
    Use,
};
use bits::I256;
use formula::{Int, IntBinary};
use ir::{Op, Place, Type};

/// Why a rule cannot be judged.
pub(super) type Result<T> = std::result::Result<T, String>;

/// What notes need to know of an instance.
pub(crate) struct Slots {
    /// The register slots of each nonterminal in the pattern.
    pub kids: Vec<Vec<usize>>,
    /// What `%a` is, if it is a number.
    pub number: Option<Int>,
    /// Whether its code is for the notes to give.
    pub lacks_code: bool,
    is_move: bool,
}

impl Slots {
    /// Gives the instance, once it has its code, the path that lcc takes where a rule that is marked
    /// as a move finds its operand in its result's register: none of that code.
    pub fn drop_move(&self, instance: &mut Instance) {
        let slot = |role| instance.registers.iter().position(|slot| slot.role == role);
        let (true, Some(to), Some(from)) = (self.is_move, slot(Role::Output), slot(Role::Input))
        else {
            return;
        };
        let same = Int::SameRegister(to, from);
        for path in &mut instance.paths {
            path.taken = same.clone().negated().and(path.taken.clone());
        }
        instance.paths.push(Path { taken: same, turns: Vec::new(), lines: Vec::new() });
    }
}

/// A pattern matched at one choice of types and shapes.
#[derive(Clone, Default)]
pub(super) struct Match {
    pub instance: Instance,
    /// The text of each nonterminal in the pattern, for `%0` to `%9`.
    pub leaves: Vec<Vec<Piece>>,
    /// The register slots of each.
    pub kids: Vec<Vec<usize>>,
    /// Whether the first two match one subtree.
    is_memop: bool,
    /// What `%a` prints, and the number that `range` tests.
    symbol: Option<Piece>,
    /// The slot of `%F`.
    frame_size: Option<usize>,
    /// The node of the pattern's root.
    pub node: usize,
    /// The fragments being unfolded, so that a cycle of them ends.
    pub inside: Vec<usize>,
}

impl Reader<'_> {
    /// Every instance of the rule with this index.
    pub(super) fn instances(&mut self, index: usize) -> Result<Vec<(Instance, Slots)>> {
        let (left, is_fragment) = (self.rules[index].left, self.rules[index].is_fragment());
        let mut instances = Vec::new();
        for mut matched in self.matches(index, None, &Match::default())? {
            let place = matched.instance.place(&self.spec, matched.node);
            let number = match &matched.symbol {
                Some(Piece::Number(number)) => Some(number.clone()),
                _ => None,
            };
            let mut slots = Slots {
                kids: matched.kids.clone(),
                number,
                lacks_code: self.rules[index].lacks_code,
                is_move: false,
            };
            let mut result = None;
            match (left, place) {
                (None, None) => {}
                (None, Some(place)) => {
                    matched.node =
                        matched.instance.add_operator(Op::Discard, place.ty(), vec![matched.node])
                }
                (Some(left), Some(Place::Value(ty))) if is_fragment => {
                    instances
                        .extend(self.fragment_instance(index, left, ty, matched)?.zip(Some(slots)));
                    continue;
                }
                (Some(left), Some(Place::Value(ty))) => {
                    let contract = self.register_contract(left, ty);
                    result = Some(matched.instance.add_result_register(&self.spec, "%c", contract));
                }
                _ => return Err("it yields a nonterminal for something that has no value".into()),
            }
            self.add_code(&self.rules[index], &mut matched, result)?;
            slots.is_move = self.is_move(&self.rules[index], &matched.instance)?;
            if !slots.lacks_code {
                slots.drop_move(&mut matched.instance);
            }
            instances.push((matched.instance, slots));
        }
        Ok(instances)
    }

    fn add_code(&self, rule: &Written, matched: &mut Match, result: Option<usize>) -> Result<()> {
        if let (Standing::Assumed(_), [variable], Some(result)) =
            (&rule.standing, &matched.instance.variables[..], &mut matched.instance.result)
        {
            *result = Use { registers: variable.home.registers.clone(), ..result.clone() };
            matched.instance.registers.pop();
        }
        if rule.standing != Standing::Whole {
            return Ok(());
        }
        let lines = rule.template.lines.iter().map(|(parts, span)| {
            Ok(Line { pieces: self.pieces(parts, matched, result)?, span: *span })
        });
        let lines = lines.collect::<Result<Vec<_>>>()?;
        let instance = &mut matched.instance;
        instance.clobbers = self.spec.machine.classes.get("flags").unwrap_or_default();
        if rule.template.is_two_address && self.hides_first_register(instance) {
            return Err("its `?` is about a register that its operand may not print first".into());
        }
        let inputs: Vec<usize> = (0..instance.registers.len())
            .filter(|&slot| instance.registers[slot].role == Role::Input)
            .collect();
        instance.paths = match (result, &inputs[..]) {
            (Some(result), [first, later @ ..]) if rule.template.is_two_address => {
                instance.apart.extend(later.iter().map(|&slot| (result, slot)));
                let (same, span) = (Int::SameRegister(result, *first), rule.syntax.template.span);
                vec![
                    Path {
                        taken: same.clone(),
                        turns: vec![(span, true)],
                        lines: lines[1..].to_vec(),
                    },
                    Path { taken: same.negated(), turns: vec![(span, false)], lines },
                ]
            }
            _ => vec![Path::always(lines)],
        };
        Ok(())
    }

    pub(super) fn pieces<'p>(
        &self,
        parts: impl IntoIterator<Item = &'p Part>,
        matched: &mut Match,
        result: Option<usize>,
    ) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for part in parts {
            match (part, &matched.symbol, result) {
                (Part::Text(text), ..) => pieces.push(Piece::Text(text.clone())),
                (Part::Operand(index), ..) => pieces.extend(matched.leaves[*index].iter().cloned()),
                (Part::Symbol('a'), Some(symbol), _) => pieces.push(symbol.clone()),
                (Part::Symbol('c'), _, Some(slot)) => {
                    let result =
                        matched.instance.result.iter().map(|result| self.spec[result.contract].ty);
                    pieces.extend(result.map(|ty| Piece::Register(slot, self.spelling_of(ty))))
                }
                (Part::Symbol('F'), ..) => {
                    pieces.push(Piece::Number(Int::Number(self.frame_size(matched))))
                }
                (Part::Symbol(letter), ..) => {
                    return Err(format!("only lcc's C code knows what its `%{letter}` is"));
                }
            }
        }
        Ok(joined(pieces))
    }

    fn frame_size(&self, matched: &mut Match) -> usize {
        *matched.frame_size.get_or_insert_with(|| {
            let slot = matched
                .instance
                .add_number("%F", NumberKind::Value(offset_type(self.types.layout)));
            matched
                .instance
                .given
                .push(Int::Number(slot).binary(IntBinary::GreaterEqual, Int::literal(0)));
            slot
        })
    }

    /// Every way that the rule's pattern, with its cost, can add to `outer`.
    pub(super) fn matches(
        &self,
        index: usize,
        wanted: Option<Type>,
        outer: &Match,
    ) -> Result<Vec<Match>> {
        let rule = &self.rules[index];
        let start = Match {
            leaves: Vec::new(),
            kids: Vec::new(),
            is_memop: rule.cost.is_memop,
            symbol: None,
            inside: [&outer.inside[..], &[index]].concat(),
            ..outer.clone()
        };
        if rule.cost.is_memop && !self.is_read_modify_write(&rule.syntax.pattern) {
            return Err(super::memop::unusual());
        }
        let mut matches = self.match_pattern(&rule.syntax.pattern, wanted, &start)?;
        if let Some(only) = &rule.only {
            let place = |matched: &Match| matched.instance.place(&self.spec, matched.node);
            matches.retain(|matched| place(matched).is_none_or(|place| only.contains(&place.ty())));
        }
        for matched in &mut matches {
            let mut holds = Int::literal(!rule.cost.never_applies());
            for &(low, high) in &rule.cost.ranges {
                holds = holds.and(in_range(matched, low, high));
            }
            let instance = &mut matched.instance;
            instance.conditions.extend(
                (holds != Int::TRUE).then_some(Condition { holds, span: rule.syntax.cost.span }),
            );
            instance.cost =
                instance.cost.clone().binary(IntBinary::Add, Int::literal(rule.cost.number));
        }
        Ok(matches)
    }

    pub(super) fn add_operand(&self, matched: &mut Match, contract: crate::ContractId) -> usize {
        let node = matched.instance.add_operand(
            &self.spec,
            &format!("%{}", matched.leaves.len()),
            contract,
        );
        let operand = &matched.instance.operands[matched.instance.operands.len() - 1];
        matched.kids.push(operand.registers.clone());
        matched
            .leaves
            .push(operand.spliced(self.spec[contract].text.as_deref().unwrap_or_default()));
        node
    }

    pub(super) fn match_pattern(
        &self,
        pattern: &Pattern,
        wanted: Option<Type>,
        start: &Match,
    ) -> Result<Vec<Match>> {
        let name = pattern.name.text.as_str();
        let Some(terminal) = self.terminals.get(name) else {
            let mut matches = Vec::new();
            for ty in self.types.all().filter(|&ty| wanted.is_none_or(|wanted| wanted == ty)) {
                matches.extend(self.match_nonterminal(self.nonterminals[name], ty, start)?);
            }
            return Ok(matches);
        };
        let terminal = terminal.clone()?;
        let (op, ty) = match terminal {
            Terminal::Variable => return Ok(Vec::new()),
            Terminal::Convert(_, ty) | Terminal::Load(ty) => (Op::Convert, ty),
            Terminal::Plain(op, ty) => (op, ty),
        };
        if wanted.is_some_and(|wanted| wanted != ty || op.is_statement() || op.is_comparison()) {
            return Ok(Vec::new());
        }
        let legal = self.types.operand_types(terminal);
        let mut matches = self.match_operands(pattern, op, ty, &legal, start)?;
        // Where lcc never builds this tree, the pattern is taken at its word.
        for choices in self.types.other_operand_types(terminal) {
            if matches.is_empty() {
                matches = self.match_operands(pattern, op, ty, &choices, start)?;
            }
        }
        // A LOAD that lcc's allocator inserts does not know its source's size.
        if matches!(terminal, Terminal::Load(_)) {
            matches.iter_mut().for_each(|matched| matched.symbol = None);
        }
        Ok(matches)
    }

    fn match_operands(
        &self,
        pattern: &Pattern,
        op: Op,
        ty: Type,
        choices: &[Vec<Type>],
        start: &Match,
    ) -> Result<Vec<Match>> {
        let mut matches = Vec::new();
        for types in choices {
            let mut partial = vec![(start.clone(), Vec::new())];
            for (position, (operand, &wanted)) in pattern.operands.iter().zip(types).enumerate() {
                let is_variable = position == 0
                    && matches!(op, Op::Content | Op::Assign)
                    && self.terminals.get(operand.name.text.as_str())
                        == Some(&Ok(Terminal::Variable));
                let mut longer = Vec::new();
                for (mut matched, nodes) in partial {
                    let more = match self.variables.get(&ty) {
                        Some(&contract) if is_variable => {
                            matched.node =
                                matched.instance.add_variable(&self.spec, "VREGP", contract);
                            vec![matched]
                        }
                        _ => match self.nonterminals.get(operand.name.text.as_str()) {
                            Some(&second) if matched.is_memop && matched.leaves.len() == 1 => {
                                self.match_again((second, wanted), op == Op::Content, &matched)?
                            }
                            _ => self.match_pattern(operand, Some(wanted), &matched)?,
                        },
                    };
                    longer.extend(more.into_iter().map(|matched| {
                        let nodes = [&nodes[..], &[matched.node]].concat();
                        (matched, nodes)
                    }));
                    if longer.len() + matches.len() > MAX_INSTANCES {
                        return Err(format!(
                            "it has more than {MAX_INSTANCES} choices of types and shapes"
                        ));
                    }
                }
                partial = longer;
            }
            for (mut matched, nodes) in partial {
                self.add_operator(&mut matched, op, ty, nodes, types);
                matches.push(matched);
            }
        }
        Ok(matches)
    }

    /// Adds the operator's node, and sets what `%a` is if it is the root.
    fn add_operator(
        &self,
        matched: &mut Match,
        op: Op,
        ty: Type,
        mut operands: Vec<usize>,
        types: &[Type],
    ) {
        let layout = self.types.layout;
        let frame_size = (self.adds_frame_size && matches!(op, Op::FrameAddr | Op::ParameterAddr))
            .then(|| self.frame_size(matched));
        let narrower = |range: Range, ty, slot| {
            (range != Range::of(ty, layout)).then(|| range.holds(Int::Number(slot)))
        };
        let instance = &mut matched.instance;
        let mut leaf = |name, kind| {
            let slot = instance.add_number(name, kind);
            (instance.add_node(Node::Leaf(op, ty, slot)), slot)
        };
        (matched.node, matched.symbol) = match op {
            Op::Const => {
                let (node, slot) = leaf("%a", NumberKind::Value(ty));
                (node, Some(Piece::Number(Int::Number(slot))))
            }
            Op::ObjectAddr => {
                let (node, slot) = leaf("%a", NumberKind::Symbol);
                instance.given.extend(narrower(self.spec.symbols, Type::Ptr, slot));
                (node, Some(Piece::Name(slot, NumberKind::Symbol)))
            }
            Op::FrameAddr | Op::ParameterAddr => {
                let (node, slot) = leaf(
                    if frame_size.is_some() { "%a+%F" } else { "%a" },
                    NumberKind::Value(offset_type(layout)),
                );
                instance.given.extend(narrower(self.spec.frame_offsets, offset_type(layout), slot));
                let printed = frame_size.map_or(Int::Number(slot), |size| {
                    Int::Number(slot).binary(IntBinary::Subtract, Int::Number(size))
                });
                (node, Some(Piece::Number(printed)))
            }
            _ if op.is_comparison() || op == Op::DefineLabel => {
                let condition = op.is_comparison().then(|| instance.add_operator(op, ty, operands));
                let (label, following) = instance.add_label(&self.spec, "%a");
                operands = vec![instance.add_node(Node::Leaf(Op::Label, Type::Ptr, label))];
                let node = match condition {
                    Some(condition) => {
                        let falls_through =
                            instance.add_node(Node::Leaf(Op::Label, Type::Ptr, following));
                        instance.add_operator(
                            Op::If,
                            Type::I32,
                            vec![condition, operands[0], falls_through],
                        )
                    }
                    None => instance.add_operator(op, ty, operands),
                };
                (node, Some(Piece::Name(label, NumberKind::Label)))
            }
            _ => {
                let source_size =
                    (op == Op::Convert).then(|| Piece::Text(types[0].bytes(layout).to_string()));
                (instance.add_operator(op, ty, operands), source_size)
            }
        };
    }

    fn match_nonterminal(&self, nonterminal: usize, ty: Type, start: &Match) -> Result<Vec<Match>> {
        let mut matches = Vec::new();
        for &contract in self.shapes.get(&(nonterminal, ty)).into_iter().flatten() {
            let mut matched = Match { symbol: None, ..start.clone() };
            matched.node = self.add_operand(&mut matched, contract);
            matches.push(matched);
        }
        let inlined = (0..self.rules.len())
            .filter(|index| self.inlined.contains(index) && !start.inside.contains(index));
        for index in inlined.filter(|&index| self.rules[index].left == Some(nonterminal)) {
            for mut inner in self.matches(index, Some(ty), start)? {
                let text = self.pieces(self.rules[index].template.parts(), &mut inner, None)?;
                if self.shape_of(index, nonterminal, ty, &inner, &text).is_none() {
                    let leaves = [&start.leaves[..], &[text]].concat();
                    let own =
                        (start.instance.registers.len()..inner.instance.registers.len()).collect();
                    matches.push(Match {
                        leaves,
                        kids: [&start.kids[..], &[own]].concat(),
                        is_memop: start.is_memop,
                        symbol: None,
                        inside: start.inside.clone(),
                        ..inner
                    });
                }
            }
        }
        Ok(matches)
    }
}

/// What lcc's `range` says of the root.
fn in_range(matched: &Match, low: i128, high: i128) -> Int {
    match (&matched.instance.nodes[matched.node], &matched.symbol) {
        (Node::Leaf(op, ty, _), Some(Piece::Number(number))) => match (op, ty) {
            (Op::Const, Type::Ptr) if low <= 0 && 0 <= high => number.clone().negated(),
            (Op::Const, Type::Ptr) => Int::literal(0),
            // C compares these as unsigned longs.
            (Op::Const, _) if !ty.is_signed() => {
                number.clone().between(I256::from(low as u64), I256::from(high as u64))
            }
            _ => number.clone().between(low.into(), high.into()),
        },
        _ => Int::literal(0),
    }
}
