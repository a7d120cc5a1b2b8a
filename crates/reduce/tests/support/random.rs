//! Random Remopla models, small enough to list their states, that use all of the language.

use itertools::Itertools;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Bool,
    Int,
    /// With its indices as declared, and whether it holds bools.
    Array(&'static str, bool),
    Struct,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    declaration: String,
}

#[derive(Clone)]
struct Module {
    name: String,
    result: Option<Type>,
    parameters: Vec<Variable>,
}

struct Generator {
    random: fastrand::Rng,
    globals: Vec<Variable>,
    modules: Vec<Module>,
    scope: Vec<Variable>,
    result: Option<Type>,
    labels: usize,
    /// In how many statements of a hundred there is a label.
    density: u32,
    /// And in how many there is a way round.
    detours: u32,
    /// Whether to use the rarer parts of the language.
    is_exotic: bool,
    bound: Vec<String>,
}

/// Stands for a label of the same module, and for any label.
const JUMPS: [&str; 2] = ["@near", "@far"];

pub fn model(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let (density, is_exotic) = ([5, 15, 40][random.usize(..3)], random.bool());
    let detours = [0, 40, 80][random.usize(..3)];
    let (globals, modules, scope, bound) = Default::default();
    Generator {
        random,
        globals,
        modules,
        scope,
        result: None,
        labels: 0,
        density,
        detours,
        is_exotic,
        bound,
    }
    .model()
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn rarely(&mut self, percent: u32) -> bool {
        self.is_exotic && self.chance(percent)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn variables(&mut self, prefix: &str, mut bits: u32) -> Vec<Variable> {
        let mut all = Vec::new();
        while bits > 0 {
            let name = format!("{prefix}{}", all.len());
            let (ty, declaration, size) = match self.random.u32(..20) {
                0..3 => (Type::Bool, format!("bool {name}"), 1),
                3..6 => (Type::Int, format!("int {name}(1)"), 1),
                6..8 => (Type::Int, format!("int {name}(3)"), 3),
                8 => (Type::Int, format!("enum colour {name}"), 2),
                9 => (Type::Array("[2]", false), format!("int {name}[2](2)"), 4),
                10 => (Type::Array("[2]", false), format!("int {name}[2](1)"), 2),
                11 => (Type::Array("[1,3]", false), format!("int {name}[1,3](1)"), 3),
                12 => (Type::Array("[2]", true), format!("bool {name}[2]"), 2),
                13 if self.is_exotic => {
                    (Type::Array("[1,2][2]", false), format!("int {name}[1,2][2](1)"), 4)
                }
                14 if self.is_exotic => (Type::Struct, format!("struct pair {name}"), 2),
                _ => (Type::Int, format!("int {name}"), 2),
            };
            if size <= bits {
                bits -= size;
                all.push(Variable { name, ty, declaration });
            }
        }
        all
    }

    fn model(mut self) -> String {
        let global_bits = self.random.u32(0..5 - u32::from(self.is_exotic));
        self.globals = self.variables("g", global_bits);
        let mut text = "define DEFAULT_INT_BITS 2\nenum colour { red, green, blue };\n".to_owned();
        text += "struct pair { int low(1); bool flag; };\nint unread(1);\n";
        text.extend(self.globals.iter().map(|global| format!("{};\n", global.declaration)));
        // Each type of result has a hidden global, which multiplies the states.
        let compound = self.pick(&[Type::Struct, Type::Array("[2]", false), Type::Int]);
        let plain = self.pick(&[Type::Int, Type::Int, Type::Bool]);
        let result_type = if self.is_exotic { compound } else { plain };
        let (mut heads, mut locals) = (Vec::new(), Vec::new());
        for number in 0..self.random.usize(1..5) {
            let bits = self.random.u32(2..7 - global_bits);
            let mut parameters = self.variables("v", bits);
            locals
                .push(parameters.split_off(self.random.usize(..=parameters.len()).min(3 * number)));
            let result = Some(result_type).filter(|_| number > 0 && self.chance(60));
            let written = match result {
                None => "void",
                Some(Type::Int) => self.pick(&["int", "int(1)", "enum colour"]),
                Some(Type::Bool) => "bool",
                Some(Type::Struct) => "struct pair",
                Some(Type::Array(..)) => "int[2](1)",
            };
            heads.push(format!(
                "module {written} m{number}({})",
                parameters.iter().map(|it| &it.declaration).join(", ")
            ));
            self.modules.push(Module { name: format!("m{number}"), result, parameters });
        }
        text.extend(heads.iter().map(|head| format!("{head};\n")));
        text += &format!("init m0{};\n", if self.rarely(30) { " @far" } else { "" });
        for ((module, head), mut locals) in self.modules.clone().into_iter().zip(heads).zip(locals)
        {
            let has = |ty| {
                module.parameters.iter().chain(&locals).chain(&self.globals).any(|it| it.ty == ty)
            };
            if let Some(ty @ (Type::Struct | Type::Array(..))) =
                module.result.filter(|&ty| !has(ty))
            {
                let declaration = if ty == Type::Struct { "struct pair w" } else { "int w[2](1)" };
                locals.push(Variable { name: "w".into(), ty, declaration: declaration.into() });
            }
            text += &format!(
                "{head} {{\n{}",
                locals.iter().map(|it| format!("{};\n", it.declaration)).join("")
            );
            text += &self.body(&module, locals);
        }
        self.scope = self.globals.clone();
        text += &format!("top: {}; last: goto last;\n", self.assignments());
        let labels = (0..self.labels)
            .map(|it| format!("l{it}"))
            .chain(["top".into(), "m0".into()])
            .collect_vec();
        self.resolve(text, JUMPS[1], &labels)
    }

    fn resolve(&mut self, mut text: String, jump: &str, labels: &[String]) -> String {
        while text.contains(jump) {
            text = text.replacen(jump, &self.pick(labels), 1);
        }
        text
    }

    fn body(&mut self, module: &Module, locals: Vec<Variable>) -> String {
        self.scope = [&self.globals[..], &module.parameters, &locals].concat();
        self.result = module.result;
        let (first, mut text) = (self.labels, String::new());
        // What starts arbitrary makes nearly every label reachable.
        for variable in if module.name == "m0" { self.scope.clone() } else { locals } {
            if self.chance(65) {
                text += &match variable.ty {
                    Type::Int => format!("{} = {};\n", variable.name, self.random.u32(..2)),
                    Type::Bool => format!("{} = {};\n", variable.name, self.random.bool()),
                    Type::Array("[2]", false) => format!("A i (0,1) {}[i] = 0;\n", variable.name),
                    _ => String::new(),
                };
            }
        }
        for _ in 1..if module.name == "m0" { self.modules.len() } else { 0 } {
            text += &format!("if :: true -> {} :: true -> skip; fi;\n", self.call());
        }
        let length = self.random.usize(1..9);
        text += &self.statements(length, 0);
        text += &format!("{}\n{}\n}}\n", self.probe(), self.return_statement());
        let labels = (first..self.labels)
            .map(|it| format!("l{it}"))
            .chain([module.name.clone()])
            .collect_vec();
        self.resolve(text, JUMPS[0], &labels)
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels - 1)
    }

    fn statements(&mut self, count: usize, depth: u32) -> String {
        let mut one = |_| {
            let label = if self.chance(self.density) { self.label() + ": " } else { String::new() };
            let statement = self.statement(depth);
            // So much can block that, with no way round it, little would be reached.
            match self.chance(self.detours) {
                true => format!("{label}if :: true -> {statement} :: true -> skip; fi;"),
                false => label + &statement,
            }
        };
        (0..count).map(&mut one).join("\n") + "\n"
    }

    /// A label that is reached only with certain values.
    fn probe(&mut self) -> String {
        let condition = (0..self.random.usize(1..4)).map(|_| self.atom(0)).join(" && ");
        format!("if :: {condition} -> {}: skip; :: true -> skip; fi;", self.label())
    }

    fn return_statement(&mut self) -> String {
        format!("return {};", self.result.and_then(|ty| self.value(ty)).unwrap_or_default())
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u32(..100) {
            0..14 if depth < 2 => self.selection(depth),
            14..27 => self.probe(),
            27..43 => self.call(),
            43..47 => format!("skip ({});", self.truth(1)),
            47..52 if depth > 0 => "break;".into(),
            52..56 if depth > 0 => self.return_statement(),
            56..61 if depth > 0 => {
                let jump = JUMPS[usize::from(self.rarely(50))];
                format!("goto {jump}{};", self.trailing())
            }
            61..64 if self.is_exotic => format!("skip ({});", self.relation()),
            64..66 if self.is_exotic => self.raw_rules(),
            66..71 => format!("unread = {};", self.integer(1)),
            _ => self.assignments() + ";",
        }
    }

    fn relation(&mut self) -> String {
        let primed = |place: String| match place.find(['[', '.']) {
            Some(at) => format!("{}'{}", &place[..at], &place[at..]),
            None => place + "'",
        };
        let relation = match (self.place(false, 1), self.place(true, 1)) {
            (Some(place), _) if self.chance(70) => {
                format!("{} {} {}", primed(place), self.comparison(), self.integer(1))
            }
            (_, Some(place)) => format!("{} == ({})", primed(place), self.truth(1)),
            _ => self.truth(1),
        };
        if self.chance(30) { format!("{relation} || {}", self.atom(0)) } else { relation }
    }

    fn raw_rules(&mut self) -> String {
        let [from, between, to] = [(); 3].map(|()| self.label());
        let state = self.pick(&["q", "q", "p"]);
        let kept =
            self.scope.clone().into_iter().filter(|it| matches!(it.ty, Type::Int | Type::Bool));
        let kept = kept.map(|it| format!("({0}' == {0})", it.name)).collect_vec();
        let kept = kept.into_iter().filter(|_| self.chance(80)).chain(["true".into()]).join(" && ");
        let (first, second) =
            (self.relation(), self.pick(&[format!("@far {to}"), String::new(), to.clone()]));
        format!(
            "skip; q <{from}> --> {state} <{between}> ({kept} && ({first}))\n\
             {state} <{between}> --> q <{to}> ({kept})\n{state} <{between}> --> q <{second}> ({})\n{to}: skip;",
            self.truth(0)
        )
    }

    fn selection(&mut self, depth: u32) -> String {
        let (is_loop, arms) = (self.chance(35), self.random.usize(1..3));
        let mut guards = (0..arms)
            .map(|_| if self.rarely(4) { self.relation() } else { self.truth(1) })
            .collect_vec();
        guards.extend(self.chance(80).then(|| "else".to_owned()));
        let mut arm = |guard: String| {
            let length = self.random.usize(1..3);
            let end = if is_loop && guard == "else" { "break;\n" } else { "" };
            format!(":: {guard} -> {}{end}", self.statements(length, depth + 1))
        };
        let arms = guards.into_iter().map(&mut arm).join("");
        if is_loop { format!("do\n{arms}od;") } else { format!("if\n{arms}fi;") }
    }

    fn call(&mut self) -> String {
        let first = usize::from(self.modules.len() > 1 && self.chance(90));
        let callee = self.pick(&self.modules.clone()[first..]);
        let count = callee.parameters.len().saturating_sub(self.chance(8).into());
        let argument =
            |it: &Variable| self.value(it.ty).filter(|_| self.chance(92)).unwrap_or("undef".into());
        let arguments = callee.parameters[..count].iter().map(argument).join(", ");
        let target = callee.result.filter(|_| self.chance(85)).and_then(|ty| match ty {
            Type::Int | Type::Bool => self.place(ty == Type::Bool, 1),
            _ => self.value(ty),
        });
        format!(
            "{}{}({arguments}){};",
            target.map_or(String::new(), |it| it + " = "),
            callee.name,
            self.trailing()
        )
    }

    fn trailing(&mut self) -> String {
        if self.chance(15) { format!(", {}", self.assignment()) } else { String::new() }
    }

    fn assignments(&mut self) -> String {
        if self.scope.is_empty() { "skip".into() } else { self.assignment() + &self.trailing() }
    }

    fn assignment(&mut self) -> String {
        let variable = self.pick(&self.scope.clone());
        if matches!(variable.ty, Type::Array(..) | Type::Struct) && self.chance(25) {
            let value = self.value(variable.ty).filter(|_| self.chance(80));
            return format!("{} = {}", variable.name, value.unwrap_or("undef".into()));
        }
        let quantifier = self
            .chance(if matches!(variable.ty, Type::Array(..)) { 25 } else { 2 })
            .then(|| self.quantifier());
        let is_bool = matches!(variable.ty, Type::Bool | Type::Array(_, true))
            || variable.ty == Type::Struct && self.chance(50);
        let place = self.part_of(&variable, is_bool, 1);
        let text = match self.random.u32(..20) {
            0..2 => format!("{place} = undef"),
            2 if !is_bool => format!("{place} != {}", self.integer(1)),
            _ if is_bool => format!("{place} = {}", self.truth(1)),
            3..12 => format!("{place} = {}", self.integer(0)),
            12..15 => format!("{place} = {place} {} 1", self.pick(&["+", "-"])),
            _ => format!("{place} = {}", self.integer(2)),
        };
        quantifier.inspect(|_| drop(self.bound.pop())).unwrap_or_default() + &text
    }

    /// The caller pops its variable.
    fn quantifier(&mut self) -> String {
        let (name, low) = (format!("i{}", self.bound.len()), self.random.u32(..2));
        self.bound.push(name.clone());
        format!("{} {name} ({low},{}) ", self.pick(&["A", "A", "E"]), low + self.random.u32(..3))
    }

    fn value(&mut self, ty: Type) -> Option<String> {
        let depth = self.pick(&[0, 0, 1]);
        let alike =
            self.scope.iter().filter(|it| it.ty == ty).map(|it| it.name.clone()).collect_vec();
        match ty {
            Type::Int => Some(self.integer(depth)),
            Type::Bool => Some(self.truth(depth)),
            _ => self.random.choice(alike),
        }
    }

    fn place(&mut self, is_bool: bool, depth: u32) -> Option<String> {
        let fits = |it: &&Variable| match it.ty {
            Type::Array(_, holds_bools) => holds_bools == is_bool,
            ty => ty == Type::Struct || (ty == Type::Bool) == is_bool,
        };
        let variable = self.random.choice(self.scope.iter().filter(fits).collect_vec())?.clone();
        Some(self.part_of(&variable, is_bool, depth))
    }

    fn part_of(&mut self, variable: &Variable, is_bool: bool, depth: u32) -> String {
        let mut index = |_| match self.bound.last().cloned().filter(|_| self.chance(70)) {
            Some(bound) => format!("[{bound}]"),
            None if depth == 0 && self.chance(70) => format!("[{}]", self.random.u32(..3)),
            None => format!("[{}]", self.integer(0)),
        };
        variable.name.clone()
            + &match variable.ty {
                Type::Array(indices, _) => indices.matches('[').map(&mut index).join(""),
                Type::Struct => if is_bool { ".flag" } else { ".low" }.to_owned(),
                _ => String::new(),
            }
    }

    fn integer(&mut self, depth: u32) -> String {
        if depth == 0 || self.chance(25) {
            let bound = self.bound.first().cloned().filter(|_| self.chance(25));
            let place = bound.or_else(|| self.chance(75).then(|| self.place(false, 0))?);
            return place
                .unwrap_or_else(|| self.pick(&["0", "0", "1", "1", "2", "3", "blue", "4"]).into());
        }
        match self
            .pick(&["+", "+", "+", "-", "-", "-", "*", "*", "/", "/", "&", "|", "^", "<<", ">>"])
        {
            shift @ ("<<" | ">>") => {
                format!(
                    "({} {shift} ({} - {}))",
                    self.integer(depth - 1),
                    self.integer(0),
                    self.random.u32(..2)
                )
            }
            op => format!("({} {op} {})", self.integer(depth - 1), self.integer(depth - 1)),
        }
    }

    fn comparison(&mut self) -> &'static str {
        self.pick(&["==", "==", "==", "!=", "<", "<=", ">", ">="])
    }

    fn atom(&mut self, depth: u32) -> String {
        let place = self.chance(25).then(|| self.place(true, 0)).flatten();
        let depth = depth + u32::from(self.chance(25));
        place.unwrap_or_else(|| {
            format!("{} {} {}", self.integer(depth), self.comparison(), self.integer(0))
        })
    }

    fn truth(&mut self, depth: u32) -> String {
        match self.random.u32(..20) {
            0 => self.random.bool().to_string(),
            1..4 => format!("!({})", self.atom(depth)),
            4..9 if depth > 0 => {
                format!(
                    "({}) {} ({})",
                    self.truth(0),
                    self.pick(&["&&", "&&", "||", "||", "^^", "<=>"]),
                    self.truth(0)
                )
            }
            9 if depth > 0 && self.bound.len() < 2 => {
                let text = format!("{}({})", self.quantifier(), self.truth(1));
                self.bound.pop();
                text
            }
            _ => self.atom(depth),
        }
    }
}
