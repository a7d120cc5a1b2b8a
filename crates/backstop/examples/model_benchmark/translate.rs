//! Translates the benchmark's programs, in one pass and with no optimisation, as `javac` and then
//! jMoped would. docs/model-benchmarks.md describes their language. It panics on any other text.

#[path = "method.rs"]
mod method;

use itertools::Itertools;
use method::{Method, Place};

/// Where a failed assertion goes.
pub const FAILURE: &str = "AssertionError";
const OTHER_FAILURES: [&str; 3] = ["NullPointer", "IndexOutOfBounds", "HeapOverflow"];

struct Class<'a> {
    name: &'a str,
    parent: Option<usize>,
    fields: Vec<&'a str>,
}

/// What an expression names. Its object and index are on the stack.
enum Operand {
    Variable(String),
    Field(usize),
    Element,
    /// A value on the stack, or none after a void call.
    Computed,
}

#[derive(Default)]
struct Translator<'a> {
    tokens: Vec<&'a str>,
    heap: usize,
    statics: Vec<&'a str>,
    classes: Vec<Class<'a>>,
    done: Vec<Method>,
    method: Method,
    /// Where a thrown exception goes, innermost last.
    handlers: Vec<Place>,
}

/// The Remopla for `program`, with integers of `bits` bits.
pub fn translate(program: &str, bits: u32) -> String {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric();
    let is_operator = |byte: &u8| b"<>=!&|".contains(byte);
    let is_joined = |a: &u8, b: &u8| is_word(a) && is_word(b) || is_operator(a) && is_operator(b);
    let code = program.lines().filter_map(|line| line.split("//").next());
    let tokens =
        code.flat_map(str::split_whitespace).flat_map(|it| it.as_bytes().chunk_by(is_joined));
    let tokens = tokens.map(|token| str::from_utf8(token).expect("programs are ASCII"));
    let mut translator = Translator { tokens: tokens.collect(), ..Translator::default() };
    translator.tokens.reverse();
    while !translator.tokens.is_empty() {
        translator.declaration();
    }
    translator.model(bits)
}

/// The label of the last statement of `main`, in the Remopla for a program.
pub fn last_label(model: &str) -> &str {
    let line = model.lines().rfind(|line| line.starts_with("main_")).expect("a `main`");
    line.split(':').next().unwrap_or(line)
}

impl<'a> Translator<'a> {
    fn model(&self, bits: u32) -> String {
        let mut globals = self.statics.iter().map(|name| format!("static_{name}")).collect_vec();
        globals.extend(self.done.iter().any(|method| method.may_throw).then(|| "exception".into()));
        let mut text = format!("define DEFAULT_INT_BITS {bits}\n");
        text.extend(globals.iter().map(|name| format!("int {name};\n")));
        let mut initially = globals.iter().map(|name| format!(", {name}=0")).join("");
        if self.heap > 0 {
            text += &format!("int heap[{}];\nint ptr;\n", self.heap);
            initially += &format!(", A i (0,{}) heap[i]=0, ptr=1", self.heap - 1);
        }
        text.extend(self.done.iter().map(|method| method.head() + ";\n"));
        text += &format!("init wrapper;\nmodule void wrapper() {{\ngoto main{initially};\n}}\n");
        text.extend(self.done.iter().map(Method::text));
        text.extend(
            [FAILURE].iter().chain(&OTHER_FAILURES).map(|it| format!("{it}: goto {it};\n")),
        );
        text
    }

    fn take(&mut self) -> &'a str {
        self.tokens.pop().expect("the program goes on")
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) {
        assert_eq!(self.take(), token, "in {}", self.method.name);
    }

    fn names_until(&mut self, close: &str) -> Vec<&'a str> {
        let tokens = std::iter::from_fn(|| Some(self.take()).filter(|token| *token != close));
        tokens.filter(|token| *token != ",").collect()
    }

    /// A class's number, which is also the first cell of its objects less one.
    fn class(&mut self) -> usize {
        let name = self.take();
        self.classes.iter().position(|class| class.name == name).expect("a class")
    }

    fn declaration(&mut self) {
        match self.take() {
            "heap" => self.heap = self.names_until(";")[0].parse().expect("a size"),
            "static" => self.statics = [self.names_until(";"), self.statics.clone()].concat(),
            "class" => {
                let (name, parent) = (self.take(), self.eat(":").then(|| self.class()));
                self.expect("{");
                let inherited =
                    parent.map_or(Vec::new(), |parent| self.classes[parent].fields.clone());
                let fields = [inherited, self.names_until("}")].concat();
                self.classes.push(Class { name, parent, fields });
            }
            result => {
                (self.method.has_result, self.method.name) = (result == "int", self.take().into());
                if self.eat(".") {
                    self.method.name = format!("{}_{}", self.method.name.clone(), self.take());
                    self.method.local("this");
                }
                self.expect("(");
                self.names_until(")").into_iter().for_each(|name| drop(self.method.local(name)));
                self.method.parameters = self.method.locals.len();
                self.handlers = vec![self.method.place()];
                self.block();
                if !self.method.has_result || self.method.may_throw {
                    self.method.mark(self.handlers[0]);
                    self.method.emit(format!("{};", self.method.leave()));
                }
                self.done.push(std::mem::take(&mut self.method));
            }
        }
    }

    fn block(&mut self) {
        self.expect("{");
        while !self.eat("}") {
            self.statement();
        }
    }

    fn jump(&mut self, place: impl std::fmt::Display) {
        self.method.emit(format!("goto {place};"));
    }

    fn handler(&mut self) -> Place {
        self.method.may_throw = true;
        self.handlers[self.handlers.len() - 1]
    }

    fn statement(&mut self) {
        let [start, other, end] = [(); 3].map(|()| self.method.place());
        self.method.mark(start);
        if self.eat("if") {
            self.expect("(");
            self.condition(other);
            self.expect(")");
            self.block();
            let has_else = self.eat("else");
            has_else.then(|| self.jump(end));
            self.method.mark(other);
            has_else.then(|| self.block());
        } else if self.eat("while") {
            self.expect("(");
            self.condition(end);
            self.expect(")");
            self.block();
            self.jump(start);
        } else if self.eat("try") {
            self.handlers.push(other);
            self.block();
            self.handlers.pop();
            self.jump(end);
            self.expect("catch");
            self.method.mark(other);
            let (class, outer) = (self.class() + 1, self.handler());
            self.method
                .checked(&[(format!("exception!={class}"), &outer.to_string())], "exception=0");
            self.block();
        } else if self.eat("assert") {
            self.condition(other);
            self.expect(";");
            self.jump(end);
            self.method.mark(other);
            self.jump(FAILURE);
        } else {
            self.simple_statement();
            self.expect(";");
        }
        self.method.mark(end);
    }

    fn simple_statement(&mut self) {
        if self.eat("throw") {
            let (class, handler) = (self.class() + 1, self.handler());
            return self.method.emit(format!("goto {handler}, exception={class};"));
        } else if self.eat("return") {
            self.sum();
            let value = self.method.pop();
            return self.method.emit(format!("return {value};"));
        }
        let target = self.operand();
        if self.eat("=") {
            self.sum();
            let value = self.method.pop();
            self.access(target, |_, place| format!("{place}={value}"));
        }
        self.method.depth = 0;
    }

    /// Goes on if the condition holds, and else to `otherwise`.
    fn condition(&mut self, otherwise: Place) {
        let [holds, mut fails] = [(); 2].map(|()| self.method.place());
        loop {
            self.sum();
            let op = self.take();
            self.sum();
            let (right, left) = (self.method.pop(), self.method.pop());
            if self.eat("||") {
                self.method.checked(&[(format!("{left}{op}{right}"), &holds.to_string())], "skip");
                self.method.mark(fails);
                fails = self.method.place();
                continue;
            }
            let is_last_way =
                !self.tokens.iter().rev().take_while(|it| !["{", ";"].contains(it)).contains(&"||");
            let target = if is_last_way { otherwise } else { fails };
            self.method.checked(&[(format!("!({left}{op}{right})"), &target.to_string())], "skip");
            if !self.eat("&&") {
                return self.method.mark(holds);
            }
        }
    }

    fn chain(&mut self, operators: [&str; 2], operand: fn(&mut Self)) {
        operand(self);
        while let Some(op) = self.tokens.pop_if(|next| operators.contains(next)) {
            operand(self);
            let (right, left) = (self.method.pop(), self.method.pop());
            self.method.load(&format!("{left}{op}{right}"));
        }
    }

    fn sum(&mut self) {
        self.chain(["+", "-"], |own| {
            own.chain(["*", "/"], |own| {
                let operand = own.operand();
                own.load(operand);
            })
        });
    }

    fn load(&mut self, operand: Operand) {
        self.access(operand, |method, place| format!("{}={place}", method.push()));
    }

    /// One bytecode that reads or writes `operand`, with the checks that Java makes.
    fn access(&mut self, operand: Operand, action: impl Fn(&mut Method, &str) -> String) {
        let [null, outside, _] = OTHER_FAILURES;
        let (place, faults) = match operand {
            Operand::Computed => return,
            Operand::Variable(name) => (name, Vec::new()),
            Operand::Field(offset) => {
                let object = self.method.pop();
                (format!("heap[{object}+{offset}]"), vec![(format!("{object}==0"), null)])
            }
            Operand::Element => {
                let (index, array) = (self.method.pop(), self.method.pop());
                let beyond = format!("{array}!=0 && {index}>=heap[{array}]");
                (
                    format!("heap[{array}+{index}+1]"),
                    vec![(format!("{array}==0"), null), (beyond, outside)],
                )
            }
        };
        let action = action(&mut self.method, &place);
        if faults.is_empty() {
            self.method.emit(action + ";")
        } else {
            self.method.checked(&faults, &action)
        }
    }

    fn operand(&mut self) -> Operand {
        let mut operand = self.primary();
        while let Some(suffix) = self.tokens.pop_if(|next| ["[", "."].contains(next)) {
            self.load(operand);
            operand = if suffix == "[" {
                self.sum();
                self.expect("]");
                Operand::Element
            } else {
                self.member()
            };
        }
        operand
    }

    fn member(&mut self) -> Operand {
        let name = self.take();
        if !self.eat("(") {
            let offset = |class: &Class| class.fields.iter().position(|field| *field == name);
            return Operand::Field(match name {
                "length" => 0,
                _ => 1 + self.classes.iter().find_map(offset).expect("a field"),
            });
        }
        let implementation = |class: usize| {
            let ancestors = std::iter::successors(Some(class), |&it| self.classes[it].parent);
            let mut names = ancestors.map(|it| format!("{}_{name}", self.classes[it].name));
            names.find(|name| self.find(name).is_some())
        };
        let targets = (0..self.classes.len())
            .filter_map(|it| Some((it + 1, implementation(it)?)))
            .collect_vec();
        let object = format!("s{}", self.method.depth - 1);
        self.call(&targets.iter().map(|(_, name)| name.clone()).collect_vec(), |calls| {
            let arms = targets.iter().zip(calls);
            let mut arms = arms.map(|((class, _), call)| {
                format!(":: {object}!=0 && heap[{object}]=={class} -> {call}")
            });
            format!("if :: {object}==0 -> goto {}; {} fi;", OTHER_FAILURES[0], arms.join(" "))
        })
    }

    fn find(&self, name: &str) -> Option<&Method> {
        self.done.iter().chain([&self.method]).find(|method| method.name == name)
    }

    /// The arguments, and the statement that `choose` makes of a call of each of `names`.
    fn call(&mut self, names: &[String], choose: impl Fn(Vec<String>) -> String) -> Operand {
        while !self.eat(")") {
            self.sum();
            self.eat(",");
        }
        let callees = names
            .iter()
            .map(|name| self.find(name).expect("a method, defined before its use"))
            .collect_vec();
        let (&Method { parameters, has_result, .. }, may_throw) =
            (callees[0], callees.iter().any(|it| it.may_throw));
        let arguments =
            (0..parameters).map(|_| self.method.pop()).collect_vec().iter().rev().join(",");
        let target = if has_result { self.method.push() + "=" } else { String::new() };
        self.method.emit(choose(
            names.iter().map(|name| format!("{target}{name}({arguments});")).collect(),
        ));
        if may_throw {
            let handler = self.handler().to_string();
            self.method.checked(&[("exception!=0".into(), &handler)], "skip");
        }
        Operand::Computed
    }

    fn primary(&mut self) -> Operand {
        match self.take() {
            "(" => {
                self.sum();
                self.expect(")");
            }
            "new" => {
                let (size, header) = if self.eat("[") {
                    self.sum();
                    self.expect("]");
                    let length = self.method.pop();
                    (format!("{length}+1"), length)
                } else {
                    let class = self.class();
                    ((self.classes[class].fields.len() + 1).to_string(), (class + 1).to_string())
                };
                let action =
                    format!("{}=ptr, heap[ptr]={header}, ptr=ptr+{size}", self.method.push());
                self.method
                    .checked(&[(format!("ptr+{size}>{}", self.heap), OTHER_FAILURES[2])], &action);
            }
            "null" => self.method.load("0"),
            number if number.parse::<u64>().is_ok() => self.method.load(number),
            name if self.eat("(") => return self.call(&[name.into()], |calls| calls.concat()),
            name if self.statics.contains(&name) => {
                return Operand::Variable(format!("static_{name}"));
            }
            name => return Operand::Variable(self.method.local(name)),
        }
        Operand::Computed
    }
}
