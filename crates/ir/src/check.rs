//! The type checker.

use crate::names::{is_identifier, is_symbol};
use crate::{Layout, MAX_FRAME_ALIGNMENT, Object, Op, Place, Procedure, Program, Tree, Type};
use rustc_hash::FxHashSet;
use std::fmt;

/// A tree that breaks the IR's rules, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeError {
    /// The object or procedure at fault. It is empty for a tree that was checked alone.
    pub name: String,
    /// The smallest tree at fault. `ObjectAddr` and `BeginProcedure` stand for declarations.
    pub tree: Tree,
    /// What is wrong with it.
    pub cause: &'static str,
}

impl fmt::Display for TypeError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.name.is_empty() {
            write!(out, "in `{}`, ", self.name)?;
        }
        write!(out, "{}: {}", self.tree, self.cause)
    }
}

impl std::error::Error for TypeError {}

fn require(holds: bool, tree: &Tree, cause: &'static str) -> Result<(), TypeError> {
    if holds { Ok(()) } else { Err(TypeError { name: String::new(), tree: tree.clone(), cause }) }
}

fn within(name: &str) -> impl FnOnce(TypeError) -> TypeError {
    move |error| TypeError { name: name.to_owned(), ..error }
}

impl Object {
    fn check(&self, address: &Tree) -> Result<(), TypeError> {
        let fits = self.initial.len() <= self.size as usize;
        require(fits, address, "an object is smaller than its contents")?;
        require(self.alignment.is_power_of_two(), address, "an alignment is a power of two")
    }
}

impl Procedure {
    fn check_declarations(&self) -> Result<(), TypeError> {
        for (object, index) in self.frame.iter().zip(0..) {
            let address = Tree::leaf(Op::FrameAddr, Type::Ptr, index);
            object.check(&address)?;
            require(object.initial.is_empty(), &address, "a frame has no initial content")?;
            let aligned = object.alignment <= MAX_FRAME_ALIGNMENT;
            require(aligned, &address, "an object in a frame is aligned to 16 at most")?;
        }
        let begin = Tree::leaf(Op::BeginProcedure, Type::Ptr, 0);
        require(self.parameters <= self.variables.len(), &begin, "a parameter has no variable")?;
        let matched = [0, self.variables.len()].contains(&self.variable_names.len());
        require(matched, &begin, "every variable has a name, or none has")?;
        let mut names = (self.variable_names.iter())
            .chain(self.frame.iter().map(|object| &object.name))
            .chain(self.blocks.iter().map(|block| &block.name));
        let plain = names.all(|name| name.is_empty() || is_identifier(name));
        require(plain, &begin, "a local name is not a C identifier")?;
        let bare = self.frame.is_empty() && self.variables.len() == self.parameters;
        require(bare || !self.is_external(), &begin, "an external procedure has only parameters")
    }
}

impl Tree {
    /// Checks the types of an expression, an assignment or a branch.
    pub fn check(&self, layout: Layout) -> Result<(), TypeError> {
        self.operands.iter().try_for_each(|operand| operand.check(layout))?;
        if matches!(self.op, Op::Var | Op::Label) {
            return require(self.operands.is_empty(), self, "a leaf has no operands");
        }
        let mut places = [Place::Label; 3];
        let mut slots = places.iter_mut();
        let exists = self.operands.iter().all(|operand| {
            slots.next().zip(operand.place()).map(|(slot, place)| *slot = place).is_some()
        }) && self.op.admits(layout, self.ty, &places[..self.operands.len()]);
        require(exists, self, "the operator does not exist at these types")?;
        let (low, high) = self.ty.range(layout);
        require(
            self.op != Op::Const || (low..=high).contains(&self.number),
            self,
            "the type does not hold this number",
        )
    }
}

impl Program {
    /// Checks every name, every type, every reference, and the shape of every graph.
    pub fn check(&self, layout: Layout) -> Result<(), TypeError> {
        let mut symbols = FxHashSet::default();
        let mut declare = |name, tree: &Tree| {
            require(is_symbol(name), tree, "the name is not a C identifier")?;
            require(symbols.insert(name), tree, "another object or procedure has this name")
        };
        for (object, index) in self.objects.iter().zip(0..) {
            let address = Tree::leaf(Op::ObjectAddr, Type::Ptr, index);
            declare(&object.name, &address)
                .and_then(|()| object.check(&address))
                .map_err(within(&object.name))?;
        }
        for procedure in &self.procedures {
            declare(&procedure.name, &Tree::leaf(Op::BeginProcedure, Type::Ptr, 0))
                .and_then(|()| procedure.check_declarations())
                .map_err(within(&procedure.name))?;
        }
        self.procedures.iter().try_for_each(|procedure| {
            self.check_graph(procedure, layout).map_err(within(&procedure.name))
        })
    }

    fn check_graph(&self, procedure: &Procedure, layout: Layout) -> Result<(), TypeError> {
        let blocks = &procedure.blocks;
        require(
            blocks.len() != 1 && blocks.iter().all(|block| !block.statements.is_empty()),
            &Tree::leaf(Op::BeginProcedure, Type::Ptr, 0),
            "a procedure needs an entry and an exit, and no empty block",
        )?;
        for (index, block) in blocks.iter().enumerate() {
            for (position, statement) in block.statements.iter().enumerate() {
                let op = statement.op;
                let leaves = matches!(op, Op::If | Op::Goto | Op::Return | Op::EndProcedure);
                let (enters, exits) = (index + position == 0, index + 1 == blocks.len());
                require(op.is_statement(), statement, "this is not a statement")?;
                require(
                    enters == (op == Op::BeginProcedure),
                    statement,
                    "`BeginProcedure` comes first, once",
                )?;
                require(
                    exits == (op == Op::EndProcedure),
                    statement,
                    "`EndProcedure` is the last block",
                )?;
                require(
                    leaves == (position + 1 == block.statements.len()),
                    statement,
                    "a branch ends a block",
                )?;
                self.check_statement(procedure, statement, layout)?;
            }
        }
        Ok(())
    }

    fn check_statement(
        &self,
        procedure: &Procedure,
        statement: &Tree,
        layout: Layout,
    ) -> Result<(), TypeError> {
        self.check_references(procedure, statement)?;
        let wanted: Vec<Place> = match statement.op {
            Op::Call => {
                let callee = &self.procedures[statement.number as usize];
                let arguments = callee.parameter_types().iter().map(|&ty| Place::Value(ty));
                callee.result.map(Place::Variable).into_iter().chain(arguments).collect()
            }
            Op::Return => procedure.result.map(Place::Value).into_iter().collect(),
            Op::BeginProcedure | Op::EndProcedure => Vec::new(),
            _ => return statement.check(layout),
        };
        statement.operands.iter().try_for_each(|operand| operand.check(layout))?;
        let result = match statement.op {
            Op::Call => self.procedures[statement.number as usize].result,
            Op::Return => procedure.result,
            _ => None,
        };
        let suffix_fits = result.is_none_or(|result| result == statement.ty);
        require(suffix_fits, statement, "the suffix is not the procedure's result")?;
        let given = statement.signature().map(|signature| signature.operands);
        require(given == Some(wanted), statement, "the operands do not fit the procedure")
    }

    fn check_references(&self, procedure: &Procedure, tree: &Tree) -> Result<(), TypeError> {
        tree.operands.iter().try_for_each(|operand| self.check_references(procedure, operand))?;
        let index = usize::try_from(tree.number).unwrap_or(usize::MAX);
        let exists = match tree.op {
            Op::Var => procedure.variables.get(index) == Some(&tree.ty),
            Op::ObjectAddr => index < self.objects.len(),
            Op::FrameAddr => index < procedure.frame.len(),
            // The entry runs once, and only `Return` leads to the exit.
            Op::Label => (1..procedure.blocks.len() - 1).contains(&index),
            Op::Call => index < self.procedures.len(),
            _ => true,
        };
        require(exists, tree, "there is no such thing here")
    }
}
