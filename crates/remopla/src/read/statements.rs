//! Remopla's statements and modules.

use super::assignments::Effect;
use super::declarations::Signature;
use super::expression::Place;
use super::lexer::{Class, Token};
use super::parser::Parser;
use super::{LATER, Parsed, normal};
use crate::{Assign, Expr, Point, Target, Time};
use itertools::Itertools;
use source::Diagnostic;

impl<'a> Parser<'a> {
    pub fn remopla(&mut self, defines: &'a [(String, i128)]) -> Parsed<()> {
        self.defines(defines)?;
        let start = self.preamble()?;
        self.body()?;
        if self.tokens.peek().class != Class::End {
            return Err(self.tokens.expected("a statement or a module"));
        }
        if !self.open.is_empty() {
            self.arrive();
        }
        let bodiless = self.signatures.values().filter(|it| self.model[it.frame].entry.is_none());
        let bodiless = bodiless.map(|it| it.name).filter(|it| !self.tokens.is_suspect(it.text));
        for name in bodiless.sorted_by_key(|name| name.span) {
            let message = format!("the module `{}` has no body", name.text);
            self.tokens.keep::<()>(Err(Diagnostic::syntax(name.span, message).into()))?;
            self.tokens.errors.suspects.insert(name.text);
        }
        self.place_raw_symbols();
        for (rule, name) in std::mem::take(&mut self.jumps) {
            let Some(point) = self.tokens.keep(self.labelled(name))? else { continue };
            match &mut self.model.rules[rule].to {
                Target::Call { entry: target, .. } | Target::Step(target) => *target = point,
                Target::Return => {}
            }
        }
        for name in start {
            self.model.start.extend(self.tokens.keep(self.labelled(name))?);
        }
        if !self.tokens.has_errors() {
            self.forget_other_results()?;
            normal::statements(&mut self.model);
        }
        self.model.states.push("q".to_owned());
        self.add_raw_rules(Vec::new())
    }

    /// After a jump, one module's `return` may answer a call of another, whose result is arbitrary.
    fn forget_other_results(&mut self) -> Parsed<()> {
        let model = &mut self.model;

        if self.raw_rules.is_empty()
            && model.rules.iter().all(|rule| model.moves_to(rule).is_none())
        {
            return Ok(());
        }
        for (rule, set) in &self.returns {
            let results = self.results.iter().flat_map(|(_, object)| &object.vars);
            self.tokens.grow(results.clone().count())?;
            let others = results.filter(|var| !set.contains(var));
            model.rules[*rule].assigns.extend(others.map(|&var| Assign::any(var)));
        }
        Ok(())
    }

    pub fn connect(&mut self, rules: Vec<usize>, point: Point) {
        for rule in rules {
            if let Target::Step(next) | Target::Call { resume: next, .. } =
                &mut self.model.rules[rule].to
            {
                *next = point;
            }
        }
    }

    /// Leads the open rules to `point`.
    fn arrive_at(&mut self, point: Point) -> Point {
        let open = std::mem::take(&mut self.open);
        self.connect(open, point);
        point
    }

    /// Leads the open rules to a new point.
    fn arrive(&mut self) -> Point {
        let point = self.model.add_point(self.frame, self.tokens.peek().line);
        self.arrive_at(point)
    }

    fn add(&mut self, from: Point, to: Target, effect: Effect, line: u32) -> usize {
        self.model.add_rule((from, to), effect.guard, effect.assigns, line)
    }

    /// Adds a rule that goes on to the next statement.
    fn go_on(&mut self, from: Point, effect: Effect, line: u32) {
        let rule = self.add(from, Target::Step(LATER), effect, line);
        self.open.push(rule);
    }

    fn is_at_end_of_body(&self) -> bool {
        ["", "}", "::", "fi", "od"].contains(&self.tokens.peek().text)
    }

    fn is_at_raw_rule(&self) -> bool {
        self.tokens.is_name_before("<")
    }

    /// Whether the next statement needs a point of its own.
    fn stands_alone(&self) -> bool {
        self.tokens.is_name_before(":") || self.is_at_raw_rule() || self.tokens.is("module")
    }

    fn body(&mut self) -> Parsed<()> {
        while !self.is_at_end_of_body() {
            self.attempt(|parser| {
                if parser.tokens.eat("module") {
                    parser.module()
                } else if parser.is_at_raw_rule() {
                    parser.raw_statement()
                } else {
                    parser.labelled_point().and_then(|point| parser.statement(point))
                }
            })?;
        }
        Ok(())
    }

    fn labelled_point(&mut self) -> Parsed<Point> {
        let point = self.arrive();
        if self.tokens.is_name_before(":") {
            let name = self.tokens.take();
            self.label(name, point)?;
            self.tokens.take();
        }
        Ok(point)
    }

    fn module(&mut self) -> Parsed<()> {
        let signature = self.head()?;
        let name = signature.name;
        self.tokens.expect("{")?;
        self.tokens.enter()?;
        let outer = self.switch_to(signature.frame);
        let failures = self.tokens.errors.failures;
        self.locals(signature.frame)?;
        let entry = self.arrive();
        self.label(name, entry)?;
        self.model[signature.frame].entry = Some(entry);
        if self.tokens.is_name_before(":") && self.tokens.is(name.text) {
            self.tokens.position += 2;
        }
        let returns = self.returns.len();
        if self.is_at_end_of_body() {
            self.final_return(entry, &signature)?;
        } else if self.is_at_raw_rule() && self.tokens.ahead(2).text == name.text {
            self.attempt(Self::raw_statement)?;
        } else if self.stands_alone() {
            self.model[entry].line = name.line;
            self.go_on(entry, Effect::default(), name.line);
        } else {
            self.attempt(|parser| parser.statement(entry))?;
        }
        self.body()?;
        let has_raw_rule = self.raw_rules.last().is_some_and(|rule| rule.from.line >= name.line);
        let must_return =
            signature.result.is_none() || returns == self.returns.len() && !has_raw_rule;
        if must_return && !self.open.is_empty() && failures == self.tokens.errors.failures {
            let end = self.arrive();
            self.final_return(end, &signature)?;
        }
        self.switch_to(outer);
        self.tokens.leave();
        self.tokens.expect("}")
    }

    fn final_return(&mut self, from: Point, module: &Signature) -> Parsed<()> {
        let end = self.tokens.peek();
        if module.result.is_some() && end.text == "}" {
            let message = format!("`{}` has a result, but no `return`", module.name.text);
            return Err(Diagnostic::syntax(end.span, message).into());
        }
        let rule = self.add(from, Target::Return, Effect::default(), end.line);
        self.returns.push((rule, Vec::new()));
        Ok(())
    }

    /// Reads a statement at `from`. But for `if` and `do`, its first rule is its only one there.
    fn statement(&mut self, from: Point) -> Parsed<()> {
        let (first, mut effect) = (self.tokens.peek(), Effect::default());
        if self.is_at_raw_rule() {
            self.go_on(from, effect, first.line);
            return self.raw_statement();
        }
        match first.text {
            "if" | "do" => return self.selection(from),
            "fork" => {
                return Err(Diagnostic::syntax(first.span, "`fork` is not supported")
                    .note("only sequential models can be reduced and checked")
                    .into());
            }
            _ if self.is_at_type() => {
                let error = self.tokens.expected("a statement");
                return Err(error.note("declarations come before the statements").into());
            }
            _ if self.tokens.is_name_before("(") => self.call(from, None)?,
            _ if self.tokens.eat("return") => self.return_statement(from, first)?,
            _ if self.tokens.eat("skip") => {
                if self.tokens.eat("(") {
                    effect.guard.push(self.expression(true)?);
                    self.tokens.expect(")")?;
                }
                self.go_on(from, effect, first.line);
            }
            _ if self.tokens.eat("break") => {
                let rule = self.add(from, Target::Step(LATER), effect, first.line);
                self.breaks.last_mut().unwrap_or(&mut self.open).push(rule);
            }
            _ if self.tokens.eat("goto") => {
                let label = self.tokens.name()?;
                self.trailing(&mut effect)?;
                let rule = self.add(from, Target::Step(LATER), effect, first.line);
                self.jumps.push((rule, label));
            }
            _ => self.assignments(from)?,
        }
        self.tokens.expect(";")
    }

    fn assignments(&mut self, from: Point) -> Parsed<()> {
        let (first, mut effect) = (self.tokens.peek(), Effect::default());
        if self.tokens.is_name_before(":") {
            return Err(Diagnostic::syntax(first.span, "a statement has only one label").into());
        } else if first.class == Class::Name {
            let target = self.target()?;
            if self.tokens.is("=")
                && self.tokens.ahead(1).class == Class::Name
                && self.tokens.ahead(2).text == "("
            {
                self.tokens.take();
                return self.call(from, Some(target));
            }
            self.assignment_to(&target, &mut effect)?;
        } else if ["A", "E"].contains(&first.text) {
            self.assignment(&mut effect)?;
        } else {
            return Err(self.tokens.expected("a statement"));
        }
        self.trailing(&mut effect)?;
        self.go_on(from, effect, first.line);
        Ok(())
    }

    fn call(&mut self, from: Point, target: Option<Place>) -> Parsed<()> {
        let name = self.tokens.take();
        let callee = self.signatures.get(name.text).cloned().ok_or_else(|| {
            Diagnostic::unknown(name.span, "module", name.text, self.signatures.keys().copied())
                .note("a module needs a prototype or its definition before any call")
        })?;
        let mut effect = Effect { assigns: self.arguments(&callee)?, ..Effect::default() };
        self.trailing(&mut effect)?;
        let rule = self.add(from, Target::Call { entry: LATER, resume: LATER }, effect, name.line);
        self.jumps.push((rule, name));
        self.open.push(rule);
        let Some(target) = target else { return Ok(()) };
        let Some((_, result)) = &callee.result else {
            return Err(Diagnostic::mistyped(name.span, format!("`{}` is void", name.text)).into());
        };
        let assigns = self.copy(&target, &Place::whole(result, Time::Old, name.span))?;
        let resume = self.arrive();
        self.model[resume].line = name.line;
        self.go_on(resume, Effect { assigns, ..Effect::default() }, name.line);
        Ok(())
    }

    fn return_statement(&mut self, mut from: Point, keyword: Token) -> Parsed<()> {
        let wrong = |message| Err(Diagnostic::mistyped(keyword.span, message).into());
        let Some(module) = self.signatures.get(self.model[self.frame].name.as_str()) else {
            return wrong("`return` is outside every module");
        };
        let (mut effect, mut set) = (Effect::default(), Vec::new());
        match (module.result.clone(), self.tokens.is(";")) {
            (None, true) => {}
            (None, false) => return wrong("a void module returns no value"),
            (Some(_), true) => return wrong("this module must return a value"),
            (Some((_, result)), false) => {
                let target = Place::whole(&result, Time::New, keyword.span);
                effect.assigns = self.value_for(&target)?;
                set = result.vars;
                if self.is_compound(&target) {
                    self.go_on(from, std::mem::take(&mut effect), keyword.line);
                    from = self.arrive();
                }
            }
        }
        let rule = self.add(from, Target::Return, effect, keyword.line);
        self.returns.push((rule, set));
        Ok(())
    }

    /// An arm's condition and its arrow. `else` gives none.
    fn guard(&mut self) -> Parsed<Option<Expr>> {
        let depth = self.tokens.depth;
        let guard = (!self.tokens.eat("else")).then(|| self.expression(true)).transpose();
        let guard = guard.and_then(|guard| self.tokens.expect("->").map(|()| guard));
        let Err(error) = guard else { return guard };
        self.tokens.skip_to(&["->", ";", "::"]);
        if !self.tokens.eat("->") {
            return Err(error);
        }
        self.tokens.keep::<()>(Err(error))?;
        self.tokens.depth = depth;
        self.bound.clear();
        Ok(Some(Expr::Truth(true)))
    }

    fn selection(&mut self, from: Point) -> Parsed<()> {
        let is_loop = self.tokens.take().text == "do";
        self.tokens.enter()?;
        self.breaks.push(Vec::new());
        let (mut guards, mut otherwise, mut leaving) = (Vec::new(), None, Vec::new());
        self.tokens.expect("::")?;
        loop {
            let (first, rule) = (self.tokens.peek(), self.model.rules.len());
            let guard = self.guard()?;
            if self.stands_alone() || self.tokens.is("if") || self.tokens.is("do") {
                self.go_on(from, Effect::default(), first.line);
            } else if self.is_at_end_of_body() {
                return Err(self.tokens.expected("a statement"));
            } else if self.attempt(|parser| parser.statement(from))?.is_none() {
                self.go_on(from, Effect::default(), first.line);
            }
            self.body()?;
            self.model.rules[rule].guard.splice(0..0, guard.clone());
            if guard.is_none() && otherwise.replace(rule).is_some() {
                return Err(Diagnostic::syntax(first.span, "this is a second `else`").into());
            }
            guards.extend(guard);
            if is_loop {
                self.arrive_at(from);
            }
            leaving.append(&mut self.open);
            if !self.tokens.eat("::") {
                break;
            }
        }
        if let Some(rule) = otherwise {
            self.model.rules[rule].guard.splice(0..0, guards.into_iter().map(Expr::negated));
        }
        self.open = leaving;
        self.open.extend(self.breaks.pop().into_iter().flatten());
        self.tokens.leave();
        self.tokens.expect(if is_loop { "od" } else { "fi" })?;
        self.tokens.eat(";");
        Ok(())
    }
}
