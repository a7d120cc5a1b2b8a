//! A rule at one choice of types and shapes.

use crate::{ContractId, NumberKind, NumberSlot, Path, Piece, RegisterSlot, Role, Spec};
use bits::I256;
use formula::{Int, Undefined};
use ir::{Op, Place, Tree, Type};
use machine::RegisterSet;
use source::Span;

/// A node of a pattern. A node with two parents matches equal subtrees, evaluated once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// An operator at a type, over the nodes with these indices.
    Operator(Op, Type, Vec<usize>),
    /// A constant, an object or a label, whose number is in this slot.
    Leaf(Op, Type, usize),
    /// The variable with this index.
    Variable(usize),
    /// The operand with this index.
    Operand(usize),
}

/// A contract, and what stands in its fields.
#[derive(Clone, Debug)]
pub struct Use {
    /// What the source calls it.
    pub name: String,
    /// The contract.
    pub contract: ContractId,
    /// The slot of each register field.
    pub registers: Vec<usize>,
    /// Each number field. An operand's are slots of their own.
    pub numbers: Vec<Int>,
}

impl Use {
    /// The slot of an operand's number field.
    pub fn slot(&self, field: usize) -> usize {
        match self.numbers[field] {
            Int::Number(slot) => slot,
            _ => unreachable!("an operand's numbers are slots"),
        }
    }

    /// An operand's text, over the slots of its instance.
    pub(crate) fn spliced(&self, text: &[Piece]) -> Vec<Piece> {
        text.iter()
            .map(|piece| piece.moved(|field| self.registers[field], |field| self.slot(field)))
            .collect()
    }
}

/// A variable in a pattern.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its register, and the contract that all variables of its type meet.
    pub home: Use,
    /// Whether the tree reads it.
    pub read: bool,
}

/// A `when` clause.
#[derive(Clone, Debug)]
pub struct Condition {
    /// What must be true.
    pub holds: Int,
    /// Where it is written.
    pub span: Span,
}

/// A rule at one choice of types and shapes.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The pattern, operands before their operators and the root last.
    pub nodes: Vec<Node>,
    /// The nonterminals in the pattern, in the order that they are evaluated.
    pub operands: Vec<Use>,
    /// The variables in the pattern.
    pub variables: Vec<Variable>,
    /// What it yields, unless it is a statement.
    pub result: Option<Use>,
    /// The registers that the allocator chooses.
    pub registers: Vec<RegisterSlot>,
    /// The numbers that it is given.
    pub numbers: Vec<NumberSlot>,
    /// In a branch, the slot of the address that follows its code.
    pub following: Option<usize>,
    /// What is known of its symbols, labels and frame offsets.
    pub given: Vec<Int>,
    /// When it applies.
    pub conditions: Vec<Condition>,
    /// What it costs.
    pub cost: Int,
    /// Its code. Exactly one path is taken, unless a condition is undefined.
    pub paths: Vec<Path>,
    /// Slots that must be one register.
    pub tied: Vec<(usize, usize)>,
    /// Slots that must be different registers.
    pub apart: Vec<(usize, usize)>,
    /// The registers and flags that it may change besides its own.
    pub clobbers: RegisterSet,
}

impl Default for Instance {
    fn default() -> Self {
        Instance {
            nodes: Vec::new(),
            operands: Vec::new(),
            variables: Vec::new(),
            result: None,
            registers: Vec::new(),
            numbers: Vec::new(),
            following: None,
            given: Vec::new(),
            conditions: Vec::new(),
            cost: Int::literal(0),
            paths: vec![Path::always(Vec::new())],
            tied: Vec::new(),
            apart: Vec::new(),
            clobbers: RegisterSet::default(),
        }
    }
}

impl Instance {
    pub(crate) fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub(crate) fn add_register(&mut self, name: &str, class: RegisterSet, role: Role) -> usize {
        self.registers.push(RegisterSlot { name: name.to_owned(), class, role });
        self.registers.len() - 1
    }

    pub(crate) fn add_number(&mut self, name: &str, kind: NumberKind) -> usize {
        self.numbers.push(NumberSlot { name: name.to_owned(), kind });
        self.numbers.len() - 1
    }

    /// Adds a label's slot, and gives it with the slot of the address after the code.
    pub(crate) fn add_label(&mut self, spec: &Spec, name: &str) -> (usize, usize) {
        let mut add = |name| {
            let slot = self.add_number(name, NumberKind::Label);
            self.given.push(Int::Number(slot).aligned(spec.machine.code_alignment.into()));
            slot
        };
        let label = add(name);
        let following =
            self.following.unwrap_or_else(|| self.add_number("what follows", NumberKind::Label));
        self.following = Some(following);
        (label, following)
    }

    fn add_use(&mut self, spec: &Spec, name: &str, contract: ContractId) -> Use {
        let field = |field: &str| {
            if field.is_empty() { name.to_owned() } else { format!("{name}.{field}") }
        };
        let registers = spec[contract]
            .registers
            .iter()
            .map(|slot| self.add_register(&field(&slot.name), slot.class, Role::Input));
        let registers = registers.collect();
        let numbers = spec[contract]
            .numbers
            .iter()
            .map(|slot| Int::Number(self.add_number(&field(&slot.name), slot.kind)));
        Use { name: name.to_owned(), contract, registers, numbers: numbers.collect() }
    }

    /// Adds an operand with slots for its fields, and gives its node.
    pub(crate) fn add_operand(&mut self, spec: &Spec, name: &str, contract: ContractId) -> usize {
        let operand = self.add_use(spec, name, contract);
        self.operands.push(operand);
        self.add_node(Node::Operand(self.operands.len() - 1))
    }

    /// Adds a variable with its register, and gives its node.
    pub(crate) fn add_variable(&mut self, spec: &Spec, name: &str, contract: ContractId) -> usize {
        let home = self.add_use(spec, name, contract);
        self.registers[home.registers[0]].class =
            self.registers[home.registers[0]].class & spec.allocatable;
        self.variables.push(Variable { home, read: false });
        self.add_node(Node::Variable(self.variables.len() - 1))
    }

    /// Adds an operator, noting what it does to a variable under it, and gives its node.
    pub(crate) fn add_operator(&mut self, op: Op, ty: Type, operands: Vec<usize>) -> usize {
        match (op, &self.nodes[operands[0]]) {
            (Op::Assign, &Node::Variable(index)) => {
                self.registers[self.variables[index].home.registers[0]].role = Role::Output
            }
            (_, &Node::Variable(index)) => self.variables[index].read = true,
            _ => {}
        }
        self.add_node(Node::Operator(op, ty, operands))
    }

    /// Makes the result a new register that meets `contract`, and gives its slot.
    pub(crate) fn add_result_register(
        &mut self,
        spec: &Spec,
        name: &str,
        contract: ContractId,
    ) -> usize {
        let slot = self.add_register(
            name,
            spec[contract].registers[0].class & spec.allocatable,
            Role::Output,
        );
        self.result = Some(Use {
            name: name.to_owned(),
            contract,
            registers: vec![slot],
            numbers: Vec::new(),
        });
        slot
    }

    /// The index of the pattern's root.
    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Whether its pattern is a nonterminal alone.
    pub fn is_chain(&self) -> bool {
        matches!(self.nodes[..], [Node::Operand(_)])
    }

    /// Whether a node of its pattern has two parents.
    pub fn repeats_a_subtree(&self) -> bool {
        let edges = self
            .nodes
            .iter()
            .map(|node| if let Node::Operator(_, _, operands) = node { operands.len() } else { 0 });
        edges.sum::<usize>() >= self.nodes.len()
    }

    /// What the node is to its parent. A statement is nothing.
    pub fn place(&self, spec: &Spec, node: usize) -> Option<Place> {
        match self.nodes[node] {
            Node::Operator(op, ty, _) | Node::Leaf(op, ty, _) => Place::of(op, ty),
            Node::Variable(index) => {
                Some(Place::Variable(spec[self.variables[index].home.contract].ty))
            }
            Node::Operand(index) => Some(Place::Value(spec[self.operands[index].contract].ty)),
        }
    }

    /// Its operands, its variables and its result.
    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        self.operands
            .iter()
            .chain(self.variables.iter().map(|variable| &variable.home))
            .chain(&self.result)
    }

    /// The operator at its root, unless it is a chain rule.
    pub fn operator(&self) -> Option<Op> {
        match self.nodes[self.root()] {
            Node::Operator(op, ..) | Node::Leaf(op, ..) => Some(op),
            Node::Variable(_) | Node::Operand(_) => None,
        }
    }

    /// The index of the variable that it assigns.
    pub fn assigned(&self) -> Option<usize> {
        self.variables
            .iter()
            .position(|variable| self.registers[variable.home.registers[0]].role == Role::Output)
    }

    /// The path through its code that these numbers and registers take. An error comes with the
    /// condition that has no value.
    pub fn path(
        &self,
        numbers: &[I256],
        registers: &[usize],
    ) -> Result<&Path, (Option<Span>, Undefined)> {
        for path in &self.paths {
            let condition = path.turns.last().map(|(span, _)| *span);
            if path.taken.value(numbers, registers).map_err(|why| (condition, why))? != 0 {
                return Ok(path);
            }
        }
        unreachable!("the paths of an instance cover every case")
    }

    /// What is known of its numbers before its own conditions are looked at.
    pub fn premises(&self, spec: &Spec) -> Vec<Int> {
        let promised = |operand: &Use| {
            spec[operand.contract].when.substitute(&|field| operand.numbers[field].clone())
        };
        self.given
            .iter()
            .cloned()
            .chain(self.operands.iter().map(promised))
            .filter(|premise| *premise != Int::TRUE)
            .collect()
    }

    /// The tree that it matches, given its numbers, its operands' trees and its variables' numbers.
    pub fn tree(
        &self,
        spec: &Spec,
        numbers: &[I256],
        operand: &dyn Fn(usize) -> Tree,
        variable: &dyn Fn(usize) -> i128,
    ) -> Tree {
        self.subtree(spec, self.root(), numbers, operand, variable)
    }

    fn subtree(
        &self,
        spec: &Spec,
        node: usize,
        numbers: &[I256],
        operand: &dyn Fn(usize) -> Tree,
        variable: &dyn Fn(usize) -> i128,
    ) -> Tree {
        match &self.nodes[node] {
            Node::Operator(op, ty, operands) => {
                let operands = operands
                    .iter()
                    .map(|&node| self.subtree(spec, node, numbers, operand, variable));
                Tree::node(*op, *ty, operands.collect::<Vec<_>>())
            }
            Node::Leaf(op, ty, slot) => Tree::leaf(*op, *ty, numbers[*slot].as_i128()),
            Node::Variable(index) => {
                Tree::leaf(Op::Var, spec[self.variables[*index].home.contract].ty, variable(*index))
            }
            Node::Operand(index) => operand(*index),
        }
    }

    /// Its pattern with every type written out, and its result.
    pub fn describe(&self, spec: &Spec) -> String {
        let result =
            self.result.as_ref().map(|result| format!(" -> {}", spec[result.contract].name));
        self.describe_node(spec, self.root()) + &result.unwrap_or_default()
    }

    fn describe_node(&self, spec: &Spec, node: usize) -> String {
        let (op, ty, operands) = match &self.nodes[node] {
            Node::Operator(op, ty, operands) => {
                (*op, *ty, operands.iter().map(|&node| self.describe_node(spec, node)).collect())
            }
            Node::Leaf(op, ..) if op.is_linkage() => return op.to_string(),
            Node::Leaf(op, ty, _) => (*op, *ty, Vec::new()),
            Node::Variable(_) => return "Var".into(),
            Node::Operand(index) => {
                let contract = &spec[self.operands[*index].contract];
                return format!("{}.{}", contract.name, contract.ty);
            }
        };
        let mut text = String::new();
        ir::write_node(&mut text, op, ty, &operands).expect("writing to a string cannot fail");
        text
    }
}
