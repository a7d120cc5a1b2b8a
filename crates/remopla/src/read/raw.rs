//! Raw pushdown rules, and the `.pds` files that are made of them.

use super::lexer::{Class, Token};
use super::lists::Lists;
use super::parser::Parser;
use super::{Parsed, normal};
use crate::{Assign, Expr, Frame, Kind, Op, Point, Target, Time, Value, Variable};
use rustc_hash::FxHashMap;
use source::Diagnostic;

/// A rule whose condition is read last, since its names belong to modules that may come later.
pub struct RawRule<'a> {
    states: [&'a str; 2],
    pub from: Token<'a>,
    to: Vec<Token<'a>>,
    /// The module that it stands in.
    frame: Frame,
    /// The position of its condition.
    condition: Option<usize>,
}

impl<'a> Parser<'a> {
    pub fn pds(&mut self, defines: &'a [(String, i128)]) -> Parsed<()> {
        self.defines(defines)?;
        if self.tokens.eat("global") {
            self.declarations(Frame::TOP)?;
        }
        while self.tokens.eat("local") {
            let name = if self.tokens.is("(") { "" } else { self.tokens.name()?.text };
            let frame = self.add_frame(name);
            self.tokens.expect("(")?;
            for symbol in self.list(|parser| parser.tokens.name())? {
                let point = self.model.add_point(frame, symbol.line);
                self.label(symbol, point)?;
            }
            self.tokens.expect(")")?;
            self.declarations(frame)?;
        }
        let initially = self.initial_configuration()?;
        while self.tokens.eat("atoms") {
            self.tokens.name()?;
            self.list(|parser| parser.tokens.name())?;
        }
        while self.tokens.peek().class != Class::End {
            self.attempt(Self::raw_statement)?;
        }
        self.place_raw_symbols();
        for rule in self.raw_rules.iter().rev() {
            self.model[self.labels[rule.from.text]].line = rule.from.line;
        }
        self.add_raw_rules(initially)
    }

    fn declarations(&mut self, frame: Frame) -> Parsed<()> {
        if self.is_at_type() { self.locals(frame) } else { Err(self.tokens.expected("a type")) }
    }

    /// `(q (c) <a (d)>)`. Gives its conditions.
    fn initial_configuration(&mut self) -> Parsed<Vec<Expr>> {
        let hint = "the initial configuration, such as `(q <main0>)`, follows the variables";
        self.tokens.expect("(").map_err(|error| error.note(hint))?;
        self.model.states.push(self.tokens.name()?.text.to_owned());
        self.primes = vec![(Frame::TOP, Time::Old)];
        let mut conditions = Vec::from_iter(self.condition()?);
        self.tokens.expect("<")?;
        let symbol = self.tokens.name()?;
        let start = self.stack_symbol(symbol, Frame::TOP);
        self.model.start.push(start);
        self.primes = vec![(self.model[start].frame, Time::Old)];
        conditions.extend(self.condition()?);
        self.tokens.expect(">")?;
        self.tokens.expect(")")?;
        Ok(conditions)
    }

    fn condition(&mut self) -> Parsed<Option<Expr>> {
        if !self.tokens.eat("(") {
            return Ok(None);
        }
        let condition = self.expression(true)?;
        self.tokens.expect(")")?;
        Ok(Some(condition))
    }

    pub fn raw_statement(&mut self) -> Parsed<()> {
        let before = self.tokens.name()?.text;
        self.tokens.expect("<")?;
        let from = self.tokens.name()?;
        self.tokens.expect(">")?;
        self.tokens.expect("-->")?;
        let states = [before, self.tokens.name()?.text];
        self.tokens.expect("<")?;
        let mut to = Vec::new();
        while to.len() < 2 && !self.tokens.is(">") {
            to.push(self.tokens.name()?);
        }
        self.tokens.expect(">")?;
        if self.tokens.peek().class == Class::Quoted {
            self.tokens.take();
        }
        let condition = self.tokens.is("(").then_some(self.tokens.position);
        if condition.is_some() {
            self.tokens.skip_parentheses()?;
        }
        if self.tokens.is(";") {
            let message = "a raw rule has no `;` after it";
            return Err(Diagnostic::syntax(self.tokens.peek().span, message).into());
        }
        // A statement before it goes on to its stack symbol, which a later label may define.
        for rule in std::mem::take(&mut self.open) {
            self.falls.push((rule, from));
        }
        self.raw_rules.push(RawRule { states, from, to, frame: self.frame, condition });
        Ok(())
    }

    /// Makes a point for each stack symbol that is no statement's label.
    pub fn place_raw_symbols(&mut self) {
        let rules = std::mem::take(&mut self.raw_rules);
        for rule in &rules {
            self.stack_symbol(rule.from, rule.frame);
        }
        for &symbol in rules.iter().flat_map(|rule| &rule.to) {
            self.stack_symbol(symbol, Frame::TOP);
        }
        self.raw_rules = rules;
        for (rule, symbol) in std::mem::take(&mut self.falls) {
            self.connect(vec![rule], self.labels[symbol.text]);
        }
    }

    /// Lowers the raw rules, and starts the model in its first control state, if `initially` holds.
    pub fn add_raw_rules(&mut self, initially: Vec<Expr>) -> Parsed<()> {
        let first = self.model.states[0].clone();
        let mut codes = FxHashMap::from_iter([(first.as_str(), 0)]);
        let mut states = vec![[0, 0]; self.model.rules.len()];
        for raw in std::mem::take(&mut self.raw_rules) {
            let added = self.add_raw_rule(&raw);
            self.tokens.keep(added)?;
            (self.tokens.depth, self.bound) = (0, Vec::new());
            states.push(raw.states.map(|name| {
                *codes.entry(name).or_insert_with(|| {
                    self.model.states.push(name.to_owned());
                    self.model.states.len() as i128 - 1
                })
            }));
        }
        if self.tokens.has_errors() {
            return Ok(());
        }
        let model = &mut self.model;
        let mut assigns = Vec::new();
        if codes.len() > 1 {
            let kind = Kind::Int(codes.len().next_power_of_two().ilog2());
            let mut name = "state".to_owned();
            while model.variables.iter().any(|variable| variable.name == name) {
                name.push('_');
            }
            let state = model.declare(Variable::scalar(name, kind, Frame::TOP));
            let set = |code| Assign::new(state, Value::Is(Expr::Number(code)));
            for (rule, [before, after]) in model.rules.iter_mut().zip(states) {
                rule.guard.push(Expr::binary(Op::Equal, Expr::old(state), Expr::Number(before)));
                rule.assigns.extend((before != after).then(|| set(after)));
            }
            model.state = Some(state);
            assigns.push(set(0));
        }
        if !initially.is_empty() || !assigns.is_empty() {
            let (top, line) = (model.start[0], model[model.start[0]].line);
            model.start[0] = model.add_point(model[top].frame, line);
            model.add_rule((model.start[0], Target::Step(top)), initially, assigns, line);
        }
        Ok(())
    }

    fn add_raw_rule(&mut self, raw: &RawRule) -> Parsed<()> {
        let from = self.labels[raw.from.text];
        let symbols: Vec<Point> = raw.to.iter().map(|symbol| self.labels[symbol.text]).collect();
        let at = |point: Point, time| (self.model[point].frame, time);
        let (to, after) = match symbols[..] {
            [entry, resume] => (
                Target::Call { entry, resume },
                vec![at(entry, Time::Callee), at(resume, Time::New)],
            ),
            [next] => (Target::Step(next), vec![at(next, Time::New)]),
            _ => (Target::Return, vec![(Frame::TOP, Time::New)]),
        };
        self.primes = [vec![at(from, Time::Old)], after].concat();
        let mut conditions = Vec::new();
        if let Some(position) = raw.condition {
            self.tokens.position = position;
            conditions.extend(self.condition()?);
        }
        normal::add_relation(
            &mut self.model,
            &mut self.tokens,
            (from, to),
            conditions,
            raw.from.line,
        )
    }
}
