//! One method as jMoped would write it: a labelled statement for each bytecode, with the locals in
//! `v0`, `v1`, … and the operand stack in `s0`, `s1`, ….

use itertools::Itertools;

#[derive(Default)]
pub struct Method {
    pub name: String,
    pub has_result: bool,
    pub may_throw: bool,
    pub parameters: usize,
    pub locals: Vec<String>,
    /// How many operands are on the stack, and the most that have been.
    pub depth: usize,
    deepest: usize,
    statements: Vec<String>,
    /// For each place that is jumped to, its statement.
    places: Vec<usize>,
}

/// A statement that can be jumped to before it is written.
#[derive(Clone, Copy)]
pub struct Place(usize);

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "@{}@", self.0)
    }
}

impl Method {
    pub fn emit(&mut self, statement: String) {
        self.statements.push(statement);
    }

    pub fn push(&mut self) -> String {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        format!("s{}", self.depth - 1)
    }

    pub fn pop(&mut self) -> String {
        self.depth -= 1;
        format!("s{}", self.depth)
    }

    pub fn load(&mut self, value: &str) {
        let slot = self.push();
        self.emit(format!("{slot}={value};"));
    }

    /// `action`, unless one of `faults` holds and leads to its label.
    pub fn checked(&mut self, faults: &[(String, &str)], action: &str) {
        let arms =
            faults.iter().map(|(fault, label)| format!(":: {fault} -> goto {label}; ")).join("");
        self.emit(format!("if {arms}:: else -> {action}; fi;"));
    }

    pub fn local(&mut self, name: &str) -> String {
        let known = self.locals.iter().position(|local| local == name);
        self.locals.extend(known.is_none().then(|| name.to_owned()));
        format!("v{}", known.unwrap_or(self.locals.len() - 1))
    }

    pub fn place(&mut self) -> Place {
        self.places.push(0);
        Place(self.places.len() - 1)
    }

    /// Puts `place` at the next statement.
    pub fn mark(&mut self, place: Place) {
        self.places[place.0] = self.statements.len();
    }

    pub fn leave(&self) -> &'static str {
        if self.has_result { "return 0" } else { "return" }
    }

    pub fn head(&self) -> String {
        let parameters = (0..self.parameters).map(|local| format!("int v{local}")).join(", ");
        format!(
            "module {} {}({parameters})",
            if self.has_result { "int" } else { "void" },
            self.name
        )
    }

    pub fn text(&self) -> String {
        let label =
            |at: usize| if at == 0 { self.name.clone() } else { format!("{}_{at}", self.name) };
        let locals = (self.parameters..self.locals.len()).map(|local| format!("int v{local};\n"));
        let slots = (0..self.deepest).map(|slot| format!("int s{slot};\n"));
        let statements = self.statements.iter().enumerate().map(|(at, statement)| {
            let parts =
                statement.split('@').enumerate().map(|(position, part)| match position % 2 {
                    0 => part.to_owned(),
                    _ => label(self.places[part.parse::<usize>().expect("a place is a number")]),
                });
            format!("{}: {}\n", label(at), parts.collect::<String>())
        });
        format!("{} {{\n{}}}\n", self.head(), locals.chain(slots).chain(statements).join(""))
    }
}
