//! Contracts for operand fragments.

use super::Reader;
use super::unfold::Match;
use crate::{
    Contract, ContractId, Instance, Meaning, Node, NumberKind, NumberSlot, Piece, RegisterSlot,
    Role, Standing, Use,
};
use formula::Int;
use ir::{Op, Type};

/// The most shapes of one nonterminal at one type.
const MAX_SHAPES: usize = 256;

impl Reader<'_> {
    /// Finds every shape, and every fragment that has no meaning by itself.
    pub(super) fn add_fragment_contracts(&mut self) {
        let mut known = None;
        let found = |reader: &Self| {
            (reader.spec.contracts.len(), reader.inlined.len(), reader.shuffled.len())
        };
        while known.replace(found(self)) != Some(found(self)) {
            for index in 0..self.rules.len() {
                let rule = &self.rules[index];
                if rule.is_fragment()
                    && rule.standing == Standing::Whole
                    && let Err(reason) = self.instances(index)
                {
                    self.rules[index].standing = Standing::Opaque(reason);
                    self.inlined.remove(&index);
                }
            }
        }
    }

    /// The instance of a fragment that yields a shape. Any other is left to the fragment's users.
    pub(super) fn fragment_instance(
        &mut self,
        index: usize,
        left: usize,
        ty: Type,
        mut matched: Match,
    ) -> Result<Option<Instance>, String> {
        if self.rules[index].standing != Standing::Whole {
            return Ok(None);
        }
        let text = self.pieces(self.rules[index].template.parts(), &mut matched, None)?;
        let Some((shape, mut result)) = self.shape_of(index, left, ty, &matched, &text) else {
            self.inlined.insert(index);
            return Ok(None);
        };
        result.contract = if matches!(shape.meaning, Meaning::Holds(_)) {
            self.register_contract(left, ty)
        } else {
            self.intern(shape)?
        };
        let (slots, operands) = (0..matched.instance.registers.len(), &matched.instance.operands);
        if !slots.eq(result.registers.iter().copied())
            || operands.iter().any(|operand| self.shuffled.contains(&operand.contract))
        {
            self.shuffled.insert(result.contract);
        }
        Ok(Some(Instance { result: Some(result), ..matched.instance }))
    }

    fn intern(&mut self, shape: Contract) -> Result<ContractId, String> {
        let known = self.shapes.entry((shape.nonterminal, shape.ty)).or_default();
        let same = |other: &Contract| {
            (&other.text, &other.meaning, &other.numbers)
                == (&shape.text, &shape.meaning, &shape.numbers)
        };
        if let Some(&contract) = known.iter().find(|&&contract| same(&self.spec[contract])) {
            return Ok(contract);
        }
        if known.len() == MAX_SHAPES {
            return Err(format!("its nonterminal has more than {MAX_SHAPES} shapes"));
        }
        let contract = self.spec.add_contract(shape);
        known.push(contract);
        Ok(contract)
    }

    /// The contract that `text` would have, with what fills its fields, if it denotes by itself.
    pub(super) fn shape_of(
        &self,
        index: usize,
        nonterminal: usize,
        ty: Type,
        matched: &Match,
        text: &[Piece],
    ) -> Option<(Contract, Use)> {
        let (instance, rule) = (&matched.instance, &self.rules[index]);
        let mut result = Use {
            name: String::new(),
            contract: ContractId(0),
            registers: Vec::new(),
            numbers: Vec::new(),
        };
        let (mut registers, mut numbers) = (Vec::new(), Vec::new());
        let mut number = |int: Int, kind| {
            result.numbers.push(int);
            numbers.push(NumberSlot {
                name: if numbers.is_empty() {
                    String::new()
                } else {
                    (numbers.len() + 1).to_string()
                },
                kind,
            });
            numbers.len() - 1
        };
        let fields = text.iter().map(|piece| match piece {
            Piece::Text(_) => piece.clone(),
            Piece::Number(int) => {
                Piece::Number(Int::Number(number(int.clone(), NumberKind::Field)))
            }
            Piece::Name(slot, kind) => Piece::Name(number(Int::Number(*slot), *kind), *kind),
            Piece::Register(slot, spelling) => {
                result.registers.push(*slot);
                registers.push(RegisterSlot {
                    name: format!("register{}", registers.len() + 1),
                    class: self.spec.allocatable,
                    role: Role::Input,
                });
                Piece::Register(registers.len() - 1, *spelling)
            }
        });
        let fields: Vec<_> = fields.collect();
        let root = &instance.nodes[matched.node];
        let in_memory = match root {
            Node::Operator(Op::Content, _, address) => {
                !matches!(instance.nodes[address[0]], Node::Variable(_))
            }
            Node::Operand(operand) => {
                self.spec[instance.operands[*operand].contract].is_in_memory()
            }
            _ => false,
        };
        let mut contract = Contract {
            nonterminal,
            name: self.spec.nonterminals[nonterminal].name.clone(),
            ty,
            when: Int::TRUE,
            inferred: !numbers.is_empty(),
            meaning: if in_memory { Meaning::AtText } else { Meaning::Text },
            text: Some(fields),
            registers,
            numbers,
            span: rule.syntax.template.span,
        };
        if let (&[Piece::Register(_, spelling)], false) = (text, in_memory) {
            contract.meaning = Meaning::Holds(Contract::low_bits_hold(
                self.types.register_width,
                ty.width(self.types.layout),
            ));
            // A register's contract is printed as its own type is, not as the operand's.
            return (spelling == self.spelling_of(ty)).then_some((contract, result));
        }
        let named = contract.named_registers(&self.spec.machine);
        let stands_for_more = match (root, text) {
            // An offset whose user supplies the frame's register.
            (Node::Leaf(Op::FrameAddr | Op::ParameterAddr, ..), _) => named.is_empty(),
            // A code for one constant, such as an index's scale.
            (Node::Leaf(Op::Const, ..), [Piece::Text(text)]) => {
                let only =
                    rule.cost.ranges.iter().find(|(low, high)| low == high).map(|(low, _)| *low);
                only.is_some_and(|only| text.trim().parse::<i128>().is_ok_and(|code| code != only))
            }
            _ => false,
        };
        let is_stable = (named & self.spec.allocatable).is_empty();
        (!stands_for_more && is_stable && contract.denotes(&self.spec.machine))
            .then_some((contract, result))
    }
}
