//! Writes a model as plain Remopla: no constants, enums or structs, and one statement a point.

mod expressions;
mod forms;
mod graph;
mod names;

pub use names::names_in_traces;

use crate::{Assign, Expr, Frame, Kind, Model, Op, Point, Rule, Target, Time, Var};
use forms::Form;
use graph::Graph;
use itertools::Itertools;
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};

/// How deep the statements that follow calls are nested into the calls' arms.
const MAX_NESTING: usize = 20;

/// The text of `model`, which was read from Remopla.
pub fn write(model: &Model) -> String {
    let graph = Graph::new(model);
    let mut writer = Writer {
        model,
        names: Names::new(model),
        results: forms::results(model, &graph),
        graph,
        parameters: FxHashSet::default(),
        is_nested: vec![false; model.points.len()],
        is_named: vec![false; model.points.len()],
        lines: Vec::new(),
    };
    writer.model();
    writer.text()
}

struct Line {
    depth: usize,
    /// The point whose label goes first, if it has or needs one.
    point: Option<Point>,
    text: String,
}

struct Writer<'a> {
    model: &'a Model,
    graph: Graph<'a>,
    names: Names<'a>,
    /// The modules' results, unless those are written as globals.
    results: Option<FxHashMap<Frame, Var>>,
    /// The locals that some call passes.
    parameters: FxHashSet<Var>,
    /// Whether a point is written with the call before it.
    is_nested: Vec<bool>,
    is_named: Vec<bool>,
    lines: Vec<Line>,
}

impl<'a> Writer<'a> {
    fn text(&self) -> String {
        let mut text = String::new();
        for Line { depth, point, text: rest } in &self.lines {
            let model = self.model;
            let point = point.filter(|&it| model[model[it].frame].entry != Some(it));
            let point = point.filter(|&it| self.is_named[it.index()] || model[it].label.is_some());
            let label = point.map_or(String::new(), |point| self.names.label(point) + ": ");
            text += &format!("{}{label}{rest}\n", "  ".repeat(*depth));
        }
        text
    }

    fn line(&mut self, depth: usize, point: Option<Point>, text: impl Into<String>) {
        self.lines.push(Line { depth, point, text: text.into() });
    }

    fn name(&mut self, point: Point) -> String {
        self.is_named[point.index()] = true;
        self.names.label(point)
    }

    fn is_hidden(&self, var: Var) -> bool {
        self.results.is_some() && self.model[var].is_result
    }

    fn result(&self, frame: Frame) -> Option<Var> {
        self.results.as_ref()?.get(&frame).copied()
    }

    fn model(&mut self) {
        let model = self.model;
        let mut points = vec![Vec::new(); model.modules.len()];
        for (id, _) in (0..).zip(model.present_points()).filter(|(_, is_present)| *is_present) {
            points[model[Point(id)].frame.index()].push(Point(id));
        }
        let arguments = model.rules.iter().flat_map(|rule| &rule.assigns);
        self.parameters = arguments.filter(|it| it.time == Time::Callee).map(|it| it.var).collect();
        let frames = (1..points.len() as u32).map(Frame);
        let frames: Vec<_> = frames.filter(|frame| !points[frame.index()].is_empty()).collect();
        for &var in &model.globals {
            if !self.is_hidden(var) {
                self.line(0, None, self.names.declaration(var) + ";");
            }
        }
        for &frame in &frames {
            self.line(0, None, self.head(frame) + ";");
        }
        let start = model.start.iter().map(|&point| self.name(point)).join(" ");
        self.line(0, None, format!("init {start};"));
        for frame in frames {
            self.module(frame, &points[frame.index()]);
        }
        if !points[0].is_empty() {
            self.line(0, None, "");
            self.sequence(&points[0], 0);
        }
    }

    fn head(&self, frame: Frame) -> String {
        let result = match self.result(frame).map(|result| self.model[result].kind) {
            None => "void".to_owned(),
            Some(Kind::Bool) => "bool".to_owned(),
            Some(Kind::Int(width)) => format!("int({width})"),
        };
        let parameters =
            self.model[frame].locals.iter().filter(|var| self.parameters.contains(var));
        let parameters = parameters.map(|&var| self.names.declaration(var)).join(", ");
        format!("module {result} {}({parameters})", self.model[frame].name)
    }

    fn module(&mut self, frame: Frame, points: &[Point]) {
        let module = &self.model[frame];
        self.line(0, None, "");
        self.line(0, None, self.head(frame) + " {");
        for &var in &module.locals {
            if !self.parameters.contains(&var) {
                self.line(1, None, self.names.declaration(var) + ";");
            }
        }
        if module.entry != points.first().copied() {
            self.line(1, None, format!("goto {};", module.name));
        }
        let last = self.sequence(points, 1);
        let returns = self.graph.leaving[last.index()].iter().any(|rule| rule.to == Target::Return);
        if let Some(result) =
            self.result(frame).filter(|_| !returns || self.graph.is_raw[last.index()])
        {
            let value = if self.model[result].kind == Kind::Bool { "false" } else { "0" };
            self.line(1, None, format!("return {value};  # never reached"));
        }
        self.line(0, None, "}");
    }

    /// The rule that copies the result of `call`, and the point after both.
    fn continuation(&self, call: &Rule) -> (Option<&'a Rule>, Option<Point>) {
        let resume = call.to.next().filter(|_| call.to.entry().is_some() && self.results.is_some());
        let copy = resume.and_then(|resume| self.graph.sole_rule(resume));
        let copy = copy.filter(|rule| forms::copied_result(self.model, rule).is_some());
        (copy, copy.unwrap_or(call).to.next())
    }

    /// Writes the points of one module. Gives the last that is not nested.
    fn sequence(&mut self, points: &[Point], depth: usize) -> Point {
        let calls = |graph: &Graph<'a>, point: &Point| {
            graph.leaving[point.index()]
                .clone()
                .into_iter()
                .filter(|rule| rule.to.entry().is_some())
        };
        for call in points.iter().flat_map(|point| calls(&self.graph, point)).collect_vec() {
            if let (Some(copy), _) = self.continuation(call) {
                self.is_nested[copy.from.index()] = true;
            }
        }
        // A jump after a call would be one more point, so what follows a call is put after it.
        let mut nesting = FxHashMap::default();
        for (position, point) in points.iter().enumerate() {
            let level = nesting.get(point).copied().unwrap_or(0);
            for call in calls(&self.graph, point).filter(|_| !self.graph.is_raw[point.index()]) {
                let follower = points[position + 1..].iter().find(|it| !self.is_nested[it.index()]);
                let after = self.continuation(call).1.filter(|after| after > point);
                let after = after.filter(|after| level > 0 || Some(after) != follower);
                if let Some(after) =
                    after.filter(|&it| self.graph.is_private(it) && level < MAX_NESTING)
                {
                    self.is_nested[after.index()] = true;
                    nesting.insert(after, level + 1);
                }
            }
        }
        let outer = points.iter().copied().filter(|it| !self.is_nested[it.index()]).collect_vec();
        for (position, &point) in outer.iter().enumerate() {
            self.point(point, outer.get(position + 1).copied(), depth);
        }
        outer[outer.len() - 1]
    }

    fn point(&mut self, point: Point, follower: Option<Point>, depth: usize) {
        let rules = self.graph.leaving[point.index()].clone();
        let guard =
            |rule: &Rule| Expr::all(rule.guard.iter().filter(|it| !it.is_primed()).cloned());
        let guards = rules.iter().map(|rule| guard(rule)).collect_vec();
        match rules[..] {
            [] => {
                let label = self.name(point);
                self.line(depth, Some(point), format!("goto {label};"));
            }
            _ if self.graph.is_raw[point.index()] => {
                rules.iter().for_each(|rule| self.raw(rule, depth))
            }
            [rule] if guards[0] == Expr::Truth(true) => {
                self.action(rule, Some(point), "", follower, depth)
            }
            [rule] if rule.assigns.is_empty() && follower.map(Target::Step) == Some(rule.to) => {
                self.line(
                    depth,
                    Some(point),
                    format!("skip ({});", self.names.expression(&guards[0])),
                );
            }
            _ => {
                self.line(depth, Some(point), "if");
                for (position, rule) in rules.iter().enumerate() {
                    let is_else =
                        rules.len() == 2 && position == 1 && are_opposite(&guards[0], &guards[1]);
                    let guard = if is_else {
                        "else".into()
                    } else {
                        self.names.expression(&guards[position])
                    };
                    self.action(rule, None, &format!(":: {guard} -> "), follower, depth);
                }
                self.line(depth, None, "fi;");
            }
        }
    }

    /// The writes of `rule` and its conditions on new values, but for arguments and results.
    fn assignments(&self, rule: &Rule, form: Form) -> Vec<String> {
        let primed = || rule.guard.iter().filter(|condition| condition.is_primed());
        let freed = primed().flat_map(forms::all_freed).collect_vec();
        let writes =
            rule.assigns.iter().filter(|it| it.time == Time::New && !self.is_hidden(it.var));
        let writes = writes
            .filter(|it| it.expr().is_some() || !freed.contains(&(it.var, it.index.as_ref())));
        let said = writes.map(|assign| match (assign.constraint(self.model), form) {
            (Some(constraint), Form::Relation) => constraint,
            (None, Form::Relation) => forms::mention(self.model, assign),
            (constraint, _) => {
                let place = Expr::read(assign.var, Time::New, assign.index.clone());
                match assign.expr().filter(|value| self.model.whole_array(value).is_some()) {
                    Some(array) => Expr::binary(Op::Equal, place, array.clone()),
                    None => constraint.unwrap_or(place),
                }
            }
        });
        let said = primed().cloned().chain(said);
        match form {
            Form::Relation => vec![format!("skip ({})", self.names.expression(&Expr::all(said)))],
            _ => said.map(|constraint| self.names.assignment(&constraint, 0)).collect(),
        }
    }

    fn call(&self, rule: &Rule, entry: Point) -> String {
        let callee = &self.model[self.model[entry].frame];
        let parameters = callee.locals.iter().filter(|var| self.parameters.contains(var));
        let argument = |&var| rule.write_to(var, Time::Callee).and_then(Assign::expr);
        let mut arguments = parameters.map(argument).collect_vec();
        while arguments.pop_if(|last| last.is_none()).is_some() {}
        let text = |value: &Option<_>| value.map_or("undef".into(), |it| self.names.expression(it));
        let target = self.continuation(rule).0.map_or(String::new(), |copy| {
            let Assign { var, index, .. } = &copy.assigns[0];
            self.names.expression(&Expr::read(*var, Time::Old, index.clone())) + " = "
        });
        format!("{target}{}({})", callee.name, arguments.iter().map(text).join(", "))
    }

    /// All of `rule` but its guard, which `lead` has.
    fn action(
        &mut self,
        rule: &Rule,
        label: Option<Point>,
        lead: &str,
        follower: Option<Point>,
        depth: usize,
    ) {
        let form = forms::form(self.model, rule);
        let mut parts = self.assignments(rule, form);
        let mut next = self.continuation(rule).1.filter(|&next| Some(next) != follower);
        let mut end = String::new();
        match (rule.to, next) {
            (Target::Call { entry, .. }, _) => parts.insert(0, self.call(rule, entry)),
            (Target::Step(_), Some(target)) if form == Form::Assignments => {
                parts.insert(0, format!("goto {}", self.name(target)));
                next = None;
            }
            (Target::Step(_), _) => parts.extend(parts.is_empty().then(|| "skip".to_owned())),
            (Target::Return, _) => {
                let result = self.result(self.model[rule.from].frame);
                let value = result.and_then(|result| rule.write_to(result, Time::New)?.expr());
                let value = value.map(|value| format!(" {}", self.names.expression(value)));
                end = format!(
                    "{}return{}",
                    if parts.is_empty() { "" } else { "; " },
                    value.unwrap_or_default()
                );
            }
        }
        self.line(depth, label, format!("{lead}{}{end};", parts.join(", ")));
        let depth = depth + if lead.is_empty() { 0 } else { 2 };
        match next {
            Some(next) if self.is_nested[next.index()] => self.point(next, follower, depth),
            Some(next) => {
                let jump = format!("goto {};", self.name(next));
                self.line(depth, None, jump);
            }
            None => {}
        }
    }

    fn raw(&mut self, rule: &Rule, depth: usize) {
        let mut conditions = rule.guard.clone();
        conditions.extend(rule.assigns.iter().filter_map(|assign| assign.constraint(self.model)));
        conditions.extend(forms::frame_conditions(self.model, rule, |var| self.is_hidden(var)));
        let condition = match (conditions.is_empty(), rule.to.entry()) {
            (true, _) => String::new(),
            (_, Some(_)) => format!(" ({})", self.names.pushing(&Expr::all(conditions))),
            (_, None) => format!(" ({})", self.names.expression(&Expr::all(conditions))),
        };
        let from = self.name(rule.from);
        let to =
            rule.to.entry().into_iter().chain(rule.to.next()).map(|it| self.name(it)).join(" ");
        self.line(depth, None, format!("q <{from}> --> q <{to}>{condition}"));
    }
}

/// Whether one guard holds exactly where the other does not.
fn are_opposite(first: &Expr, second: &Expr) -> bool {
    let may_be_undefined = |part: &Expr| {
        matches!(
            part,
            Expr::Read(_, _, Some(_))
                | Expr::Binary(Op::Divide | Op::ShiftLeft | Op::ShiftRight, ..)
        )
    };
    match first {
        Expr::Binary(op, left, right)
            if !first.contains(&may_be_undefined)
                && op
                    .opposite()
                    .map(|op| Expr::Binary(op, left.clone(), right.clone()))
                    .as_ref()
                    == Some(second) =>
        {
            true
        }
        _ => first.clone().negated() == *second,
    }
}
