//! Boolean programs, with the meaning that Moped 1 gives them.

mod values;

use super::constants::unknown_define;
use super::lexer::{Class, Token};
use super::lists::Lists;
use super::tokens::Tokens;
use super::{LATER, Parsed, normal};
use crate::{Assign, Expr, Frame, Kind, Model, Point, Target, Time, Var, Variable};
use rustc_hash::FxHashMap;
use source::Diagnostic;
use values::{Chosen, assign};

/// The most values that a function returns.
const MAX_RESULTS: usize = 1000;

struct Function {
    frame: Frame,
    parameters: usize,
    results: usize,
}

/// A call, which is finished when all functions are known.
struct Call<'a> {
    rule: usize,
    name: Token<'a>,
    arguments: Vec<Chosen>,
    targets: usize,
    /// The rule after it that only tests `enforce`.
    test: Option<usize>,
}

pub struct Reader<'a> {
    pub tokens: Tokens<'a>,
    pub model: Model,
    globals: FxHashMap<&'a str, Var>,
    results: Vec<Var>,
    functions: FxHashMap<&'a str, Function>,
    calls: Vec<Call<'a>>,
    // The rest is about the function being read.
    frame: Frame,
    locals: FxHashMap<&'a str, Var>,
    returned: usize,
    enforced: Option<Expr>,
    may_prime: bool,
    labels: FxHashMap<&'a str, Point>,
    jumps: Vec<(usize, Token<'a>)>,
    /// The rules that go on to whichever statement is read next.
    open: Vec<usize>,
}

fn check_count(at: Token, what: &str, wanted: usize, found: usize) -> Parsed<()> {
    if wanted == found {
        return Ok(());
    }
    let message = format!("the number of {what} should be {wanted}, and is {found}");
    Err(Diagnostic::mistyped(at.span, message).into())
}

impl<'a> Lists<'a> for Reader<'a> {
    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }
}

impl<'a> Reader<'a> {
    pub fn new(tokens: Tokens<'a>) -> Self {
        Reader {
            tokens,
            model: Model::default(),
            globals: FxHashMap::default(),
            results: Vec::new(),
            functions: FxHashMap::default(),
            calls: Vec::new(),
            frame: Frame::TOP,
            locals: FxHashMap::default(),
            returned: 0,
            enforced: None,
            may_prime: false,
            labels: FxHashMap::default(),
            jumps: Vec::new(),
            open: Vec::new(),
        }
    }

    pub fn program(&mut self, defines: &[(String, i128)]) -> Parsed<()> {
        if let Some((name, _)) = defines.first() {
            return Err(unknown_define(name, &[], self.tokens.peek()));
        }
        self.declarations()?;
        self.globals = std::mem::take(&mut self.locals);
        while self.tokens.peek().class != Class::End {
            self.attempt(Self::function)?;
        }
        for call in std::mem::take(&mut self.calls) {
            let finished = self.finish(call);
            self.tokens.keep(finished)?;
        }
        if self.model.start.is_empty() && !self.tokens.is_suspect("main") {
            return Err(Diagnostic::syntax(self.tokens.peek().span, "there is no `main`").into());
        }
        Ok(())
    }

    /// Reads `item`, or passes over it if it has an error.
    fn attempt(&mut self, item: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.tokens.mind_rules(self.model.rules.len())?;
        let (mark, result) = (self.tokens.mark(), item(self));
        self.may_prime = false;
        self.tokens.recover(mark, result).map(drop)
    }

    fn declare(&mut self) -> Parsed<()> {
        let name = self.tokens.name()?;
        let var =
            self.model.declare(Variable::scalar(name.text.to_owned(), Kind::Bool, self.frame));
        match self.locals.insert(name.text, var) {
            Some(_) => Err(Diagnostic::duplicate(name.span, "variable", name.text).into()),
            None => Ok(()),
        }
    }

    fn declarations(&mut self) -> Parsed<()> {
        while self.tokens.is("decl") {
            self.attempt(|reader| {
                reader.tokens.take();
                reader.list(Self::declare)?;
                reader.tokens.expect(";")
            })?;
        }
        Ok(())
    }

    /// The first `count` of the hidden globals that carry results.
    fn results(&mut self, count: usize) -> Vec<Var> {
        while self.results.len() < count {
            let name = format!("ret{}", self.results.len() + 1);
            let variable =
                Variable { is_result: true, ..Variable::scalar(name, Kind::Bool, Frame::TOP) };
            self.results.push(self.model.declare(variable));
        }
        self.results[..count].to_vec()
    }

    fn result_count(&mut self) -> Parsed<usize> {
        if self.tokens.eat("void") {
            return Ok(0);
        } else if !self.tokens.eat("bool") {
            return Err(self.tokens.expected("`void` or `bool`"));
        } else if !self.tokens.eat("<") {
            return Ok(1);
        }
        let count = self.tokens.peek().text.parse().ok().filter(|&count| count <= MAX_RESULTS);
        let count =
            count.ok_or_else(|| self.tokens.expected(&format!("a number up to {MAX_RESULTS}")))?;
        self.tokens.take();
        self.tokens.expect(">")?;
        Ok(count)
    }

    fn function(&mut self) -> Parsed<()> {
        self.returned = self.result_count()?;
        let name = self.tokens.name()?;
        self.frame = self.model.add_module(name.text);
        (self.locals, self.labels, self.enforced, self.jumps, self.open) = Default::default();
        let parameters = self.parenthesised(Self::declare)?.len();
        let function = Function { frame: self.frame, parameters, results: self.returned };
        if self.functions.insert(name.text, function).is_some() {
            return Err(Diagnostic::duplicate(name.span, "function", name.text).into());
        }
        self.tokens.expect("begin")?;
        self.declarations()?;
        if self.tokens.eat("enforce") {
            self.enforced = Some(self.expression()?);
            self.tokens.expect(";")?;
        }
        if name.text == "main" {
            let start = self.arrive();
            self.model.start.push(start);
            self.go_on(start, self.enforced.iter().cloned().collect(), Vec::new(), name.line);
        }
        self.model[self.frame].entry = Some(Point(self.model.points.len() as u32));
        self.statements()?;
        let end = self.arrive();
        self.return_from(end, None)?;
        self.tokens.expect("end")?;
        for (rule, label) in std::mem::take(&mut self.jumps) {
            let point = self.labels.get(label.text).ok_or_else(|| {
                let known = self.labels.keys().copied();
                Diagnostic::unknown(label.span, "label", label.text, known).into()
            });
            self.model.rules[rule].to = Target::Step(*self.tokens.keep(point)?.unwrap_or(&LATER));
        }
        Ok(())
    }

    fn finish(&mut self, call: Call) -> Parsed<()> {
        let Call { rule, name, arguments, targets, test } = call;
        let callee = self.functions.get(name.text).ok_or_else(|| {
            Diagnostic::unknown(name.span, "function", name.text, self.functions.keys().copied())
        })?;
        check_count(name, "arguments", callee.parameters, arguments.len())?;
        if targets > 0 {
            check_count(name, "results", callee.results, targets)?;
        }
        // As in Moped, `enforce` is tested where results are taken, even if they are dropped.
        if let Some(test) = test.filter(|_| callee.results == 0) {
            self.model.rules[test].guard.clear();
        }
        let module = &self.model[callee.frame];
        let (guard, mut assigns) = assign(&module.locals, Time::Callee, arguments);
        assigns.retain(|assign| assign.expr().is_some());
        let entry = module.entry.unwrap_or(LATER);
        let rule = &mut self.model.rules[rule];
        let resume = rule.to.next().unwrap_or(LATER);
        (rule.to, rule.guard, rule.assigns) = (Target::Call { entry, resume }, guard, assigns);
        Ok(())
    }

    fn lead_to(&mut self, point: Point) {
        for rule in std::mem::take(&mut self.open) {
            self.model.rules[rule].to = Target::Step(point);
        }
    }

    fn arrive(&mut self) -> Point {
        let point = self.model.add_point(self.frame, self.tokens.peek().line);
        self.lead_to(point);
        point
    }

    fn go_on(&mut self, from: Point, guard: Vec<Expr>, assigns: Vec<Assign>, line: u32) -> usize {
        let rule = self.model.add_rule((from, Target::Step(LATER)), guard, assigns, line);
        self.open.push(rule);
        rule
    }

    /// A step within the function, after which its `enforce` must hold.
    fn step(
        &mut self,
        from: Point,
        (guard, assigns): (Vec<Expr>, Vec<Assign>),
        line: u32,
    ) -> Parsed<usize> {
        self.tokens.grow(self.enforced.as_ref().map_or(0, Expr::size))?;
        let is_pure = assigns.is_empty();
        let rule = self.go_on(from, guard, assigns, line);
        match self.enforced.clone() {
            Some(enforced) if is_pure => self.model.rules[rule].guard.push(enforced),
            Some(enforced) => {
                let after = self.arrive();
                self.go_on(after, vec![enforced], Vec::new(), line);
            }
            None => {}
        }
        Ok(rule)
    }

    fn statements(&mut self) -> Parsed<()> {
        self.tokens.enter()?;
        while !["", "end", "fi", "else", "elsif", "od"].contains(&self.tokens.peek().text) {
            self.attempt(Self::labelled_statement)?;
        }
        self.tokens.leave();
        Ok(())
    }

    fn labelled_statement(&mut self) -> Parsed<()> {
        let point = self.arrive();
        if self.tokens.is_name_before(":") {
            let label = self.tokens.take();
            if self.labels.insert(label.text, point).is_some() {
                return Err(Diagnostic::duplicate(label.span, "label", label.text).into());
            }
            self.model[point].label = Some(label.text.to_owned());
            self.tokens.take();
        }
        self.statement(point)
    }

    fn statement(&mut self, from: Point) -> Parsed<()> {
        let first = self.tokens.peek();
        if first.class == Class::Name {
            self.assignment(from)?;
            return self.tokens.expect(";");
        }
        let (error, mut guard) = (self.tokens.position, Vec::new());
        match self.tokens.take().text {
            "if" => return self.conditional(from),
            "while" => {
                let otherwise = self.branch(from, "do")?;
                self.lead_to(from);
                self.step(from, (otherwise, Vec::new()), first.line)?;
                return self.tokens.expect("od");
            }
            "return" => {
                let values = (!self.tokens.is(";")).then(|| self.list(Self::chosen));
                self.return_from(from, values.transpose()?.map(|values| (first, values)))?;
                return self.tokens.expect(";");
            }
            "constrain" => {
                self.constrain(from, first.line)?;
                return self.tokens.expect(";");
            }
            "goto" => {
                let rule = self.step(from, Default::default(), first.line)?;
                self.open.clear();
                self.jumps.push((rule, self.tokens.name()?));
                return self.tokens.expect(";");
            }
            "assert" | "assume" => guard.extend(self.decider()?),
            "print" => drop(self.parenthesised(Self::chosen)?),
            "skip" => {}
            _ => {
                self.tokens.position = error;
                return Err(self.tokens.expected("a statement"));
            }
        }
        self.step(from, (guard, Vec::new()), first.line)?;
        self.tokens.expect(";")
    }

    /// A relation without frame conditions, in which `'x` is the new value of `x`.
    fn constrain(&mut self, from: Point, line: u32) -> Parsed<()> {
        self.may_prime = true;
        let conditions = Vec::from_iter(self.decider()?);
        self.may_prime = false;
        let after = self.arrive();
        let ends = (from, Target::Step(after));
        normal::add_relation(&mut self.model, &mut self.tokens, ends, conditions, line)?;
        self.step(after, Default::default(), line)?;
        Ok(())
    }

    /// A condition, `keyword`, and the statements that it guards. Gives the other way's guard.
    fn branch(&mut self, from: Point, keyword: &str) -> Parsed<Vec<Expr>> {
        let condition = self.decider()?;
        self.tokens.expect(keyword)?;
        self.step(from, (Vec::from_iter(condition.clone()), Vec::new()), self.model[from].line)?;
        self.statements()?;
        Ok(Vec::from_iter(condition.map(Expr::negated)))
    }

    fn conditional(&mut self, mut from: Point) -> Parsed<()> {
        let mut leaving = Vec::new();
        loop {
            let otherwise = self.branch(from, "then")?;
            leaving.append(&mut self.open);
            self.step(from, (otherwise, Vec::new()), self.model[from].line)?;
            if !self.tokens.eat("elsif") {
                break;
            }
            from = self.arrive();
        }
        if self.tokens.eat("else") {
            self.statements()?;
        }
        self.open.append(&mut leaving);
        self.tokens.expect("fi")
    }

    fn return_from(&mut self, from: Point, values: Option<(Token, Vec<Chosen>)>) -> Parsed<()> {
        self.tokens.grow(self.returned)?;
        let results = self.results(self.returned);
        let (guard, assigns) = match values {
            Some((keyword, values)) => {
                check_count(keyword, "results", results.len(), values.len())?;
                assign(&results, Time::New, values)
            }
            None => (Vec::new(), results.into_iter().map(Assign::any).collect()),
        };
        self.model.add_rule((from, Target::Return), guard, assigns, self.model[from].line);
        Ok(())
    }

    fn assignment(&mut self, mut from: Point) -> Parsed<()> {
        let (first, mut targets) = (self.tokens.peek(), Vec::new());
        if !self.tokens.is_name_before("(") {
            targets = self.list(Self::variable)?;
            if !itertools::Itertools::all_unique(&mut targets.iter()) {
                return Err(Diagnostic::syntax(
                    self.tokens.since(first),
                    "a variable is assigned twice",
                )
                .into());
            }
            self.tokens.expect(":=")?;
        }
        let values = if self.tokens.is_name_before("(") {
            let (name, arguments) = (self.tokens.take(), self.parenthesised(Self::chosen)?);
            let rule = self.go_on(from, Vec::new(), Vec::new(), first.line);
            let mut test = None;
            if targets.is_empty() && self.enforced.is_some() {
                let resume = self.arrive();
                self.model[resume].line = first.line;
                test = Some(self.step(resume, Default::default(), first.line)?);
            }
            self.calls.push(Call { rule, name, arguments, targets: targets.len(), test });
            if targets.is_empty() {
                return Ok(());
            }
            from = self.arrive();
            self.results(targets.len()).into_iter().map(|var| Chosen::Is(Expr::old(var))).collect()
        } else {
            self.list(Self::chosen)?
        };
        check_count(first, "values", targets.len(), values.len())?;
        self.step(from, assign(&targets, Time::New, values), first.line)?;
        Ok(())
    }
}
