//! Statements, and the graph that they form.

use super::memory::TOTAL;
use super::{ADDRESS_PARAMETER, Builder, convert, pick};
use crate::{Block, Op, Procedure, Tree, Type};

fn label(block: usize) -> Tree {
    Tree::leaf(Op::Label, Type::Ptr, block as i128)
}

fn goto(block: usize) -> Tree {
    Tree::node(Op::Goto, Type::Ptr, [label(block)])
}

fn branch(condition: Tree, yes: usize, no: usize) -> Tree {
    Tree::node(Op::If, Type::I32, [condition, label(yes), label(no)])
}

/// A label whose block is not made yet.
struct Forward {
    block: usize,
    operand: usize,
    /// The stretch that it leads to.
    stretch: usize,
}

impl Builder<'_> {
    /// The procedure, with about `statements` statements in stretches that branch to each other.
    pub(super) fn body(mut self, statements: usize) -> Procedure {
        self.open();
        self.emit(Tree::leaf(Op::BeginProcedure, Type::Ptr, 0));
        self.declare();
        self.prepare_memory();
        let fuel = self.new_variable(Type::I32);
        let amount = self.random.i32(2..10);
        self.set(fuel, self.constant(Type::I32, amount));
        self.emit(goto(1));

        let (mut starts, mut forwards, mut made) = (Vec::new(), Vec::new(), 0);
        while made < statements {
            let start = self.open();
            starts.push(start);
            self.stretch(2);
            self.leave_stretch(&starts, fuel, &mut forwards);
            made +=
                self.procedure.blocks[start..].iter().map(|it| it.statements.len()).sum::<usize>();
        }
        starts.push(self.open());
        self.leave(true);
        for Forward { block, operand, stretch } in forwards {
            if let Some(last) = self.procedure.blocks[block].statements.last_mut() {
                last.operands[operand] = label(starts[stretch.min(starts.len() - 1)]);
            }
        }
        let statements = vec![Tree::leaf(Op::EndProcedure, Type::Ptr, 0)];
        self.procedure.blocks.push(Block { name: String::new(), statements });
        self.procedure
    }

    fn declare(&mut self) {
        for index in 0..self.procedure.parameters {
            match self.procedure.variable_names[index].starts_with(ADDRESS_PARAMETER) {
                true => self.cursors.push(index),
                false => self.numbers[self.procedure.variables[index] as usize].push(index),
            }
        }
        for _ in 0..pick(self.random, &[1, 3, 6, 9, 12, 20, 40]) {
            let ty = self.any_type();
            let (variable, from) = (self.new_variable(ty), self.any_type());
            // The others are read while they still hold their first 0.
            if !self.one_in(5) {
                let value = convert(ty, self.value(from, 0));
                self.set(variable, value);
            }
            self.numbers[ty as usize].push(variable);
        }
        self.sum = self.new_variable(Type::U64);
        self.calls_left = 3;
    }

    /// A few statements, with loops nested `depth` deep at most.
    fn stretch(&mut self, depth: u32) {
        for _ in 0..self.random.u8(1..5) {
            match self.random.u8(..20) {
                0 if depth > 0 => self.counted_loop(depth - 1),
                1 => self.move_cursor(),
                2..=4 => self.call(depth == 2),
                5..=7 => {
                    let ty = self.any_type();
                    let (address, value) = (self.address(ty, 1), self.value(ty, 2));
                    self.store(address, value);
                }
                8 | 9 => {
                    let ty = self.integer_type();
                    let address = self.address(ty, 1);
                    let value = self.combine(Tree::node(Op::Content, ty, [address.clone()]), 1);
                    self.store(address, value);
                }
                _ => self.assignment(),
            }
        }
    }

    fn some_variable(&mut self, ty: Type) -> usize {
        if self.numbers[ty as usize].is_empty() {
            let variable = self.new_variable(ty);
            self.numbers[ty as usize].push(variable);
        }
        pick(self.random, &self.numbers[ty as usize])
    }

    fn assignment(&mut self) {
        let ty = self.any_type();
        let variable = self.some_variable(ty);
        let depth = if self.one_in(30) { 6 } else { self.random.u32(1..=3) };
        let value = match self.random.u8(..8) {
            0 => self.value(ty, 0),
            1 | 2 if ty != Type::Ptr => self.combine(self.read(variable), 1),
            _ => self.value(ty, depth),
        };
        self.set(variable, value);
        if self.random.bool() {
            self.fold(self.read(variable));
        }
    }

    fn fold(&mut self, value: Tree) {
        let scaled = self.with(Op::Mult, self.read(self.sum), 31);
        self.set(self.sum, Tree::node(Op::Plus, Type::U64, [scaled, convert(Type::U64, value)]));
    }

    fn counted_loop(&mut self, depth: u32) {
        let ty = self.integer_type();
        let (counter, turns) = (self.new_variable(ty), self.random.u8(1..4));
        let (from, step, test, to) = pick(
            self.random,
            &[(0, Op::Plus, Op::Less, turns), (turns, Op::Minus, Op::NotEqual, 0)],
        );
        self.set(counter, self.constant(ty, from));
        self.emit(goto(self.procedure.blocks.len()));
        let top = self.open();
        self.stretch(depth);
        self.set(counter, self.with(step, self.read(counter), 1));
        let again = self.with(test, self.read(counter), to);
        self.emit(branch(again, top, self.procedure.blocks.len()));
        self.open();
    }

    /// `inward` allows a callee that has a body.
    fn call(&mut self, inward: bool) {
        let first = if inward && self.calls_left > 0 { self.index + 1 } else { self.defined };
        let Some(index) = self.random.choice(first..self.program.procedures.len()) else {
            return self.assignment();
        };
        self.calls_left -= usize::from(index < self.defined);
        self.call_of(index);
    }

    fn call_of(&mut self, index: usize) {
        let callee = &self.program.procedures[index];
        let result = callee.result.map(|ty| self.some_variable(ty));
        let mut operands = Vec::from_iter(result.map(|variable| self.variable(variable)));
        for (name, &ty) in callee.variable_names.iter().zip(callee.parameter_types()) {
            let depth = self.random.u32(..3);
            let is_address = name.starts_with(ADDRESS_PARAMETER);
            operands.push(if is_address { self.cursor() } else { self.value(ty, depth) });
        }
        let ty = callee.result.unwrap_or(Type::Ptr);
        self.emit(Tree { op: Op::Call, ty, number: index as i128, operands });
        if let Some(variable) = result.filter(|_| !self.one_in(4)) {
            self.fold(self.read(variable));
        }
    }

    fn condition(&mut self) -> Tree {
        match self.random.u8(..8) {
            0 => self.value(Type::I32, 2),
            1 => {
                let comparison = self.comparison(0);
                self.settle(comparison)
            }
            _ => self.comparison(1),
        }
    }

    /// Ends a stretch. Jumps both ways into the middle of loops make the graph irreducible.
    fn leave_stretch(&mut self, starts: &[usize], fuel: usize, forwards: &mut Vec<Forward>) {
        let (block, next) = (self.procedure.blocks.len() - 1, starts.len());
        let (later, side) = (next + self.random.usize(..3), self.random.usize(1..=2));
        let mut forward =
            |block, operand, stretch| forwards.push(Forward { block, operand, stretch });
        let kind = self.random.u8(..16);
        if kind < 2 {
            self.emit(goto(0));
            return forward(block, 0, if kind == 0 { later } else { next });
        }
        let condition = self.condition();
        self.emit(branch(condition, block + 1, block + 1));
        forward(block, side, next);
        match kind {
            2 if self.index > 0 => {
                self.open();
                self.leave(false);
            }
            2..=7 => {
                let earlier = pick(self.random, &starts[next.saturating_sub(4)..]);
                self.open();
                self.set(fuel, self.with(Op::Minus, self.read(fuel), 1));
                self.emit(branch(self.with(Op::Greater, self.read(fuel), 0), earlier, 0));
                forward(block + 1, 2, next);
            }
            _ => forward(block, 3 - side, later),
        }
    }

    /// Adds what the procedure has computed to the program's total, and returns.
    fn leave(&mut self, last: bool) {
        // Every procedure is then likely to run.
        if last && self.index + 1 < self.defined {
            self.call_of(self.index + 1);
        }
        let all = last && !self.one_in(3);
        for variable in self.numbers.concat() {
            if all || self.one_in(6) {
                self.fold(self.read(variable));
            }
        }
        for word in if last { self.frame_words() } else { Vec::new() } {
            self.fold(word);
        }
        let total = Tree::leaf(Op::ObjectAddr, Type::Ptr, TOTAL);
        self.fold(Tree::node(Op::Content, Type::U64, [total.clone()]));
        self.store(total, self.read(self.sum));
        let result = self.procedure.result.map(|ty| match self.random.bool() {
            true => convert(ty, self.read(self.sum)),
            false => self.value(ty, 2),
        });
        // The result may be read through a cell, so it is taken before they are cleared.
        let result = result.map(|value| self.keep_if(self.index == 0, value));
        if self.index == 0 {
            self.clear_global_cells();
        }
        let ty = self.procedure.result.unwrap_or(Type::Ptr);
        self.emit(Tree::node(Op::Return, ty, Vec::from_iter(result)));
    }
}
