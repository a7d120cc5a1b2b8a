//! Names for what is written, which clash with no others.

use crate::{Kind, Model, Point, Var};
use rustc_hash::FxHashSet;

pub struct Names<'a> {
    pub model: &'a Model,
    variables: Vec<String>,
    /// Every name of the model, which a made-up one must avoid.
    taken: FxHashSet<String>,
}

/// For each variable that a trace shows, by its index, a name that no other in its scope has.
pub fn names_in_traces(model: &Model) -> Vec<String> {
    let shown: Vec<_> = model.globals.iter().copied().filter(|&it| !model[it].is_result).collect();
    Names::among(model, &shown).variables
}

impl<'a> Names<'a> {
    pub fn new(model: &'a Model) -> Self {
        Names::among(model, &model.globals)
    }

    fn among(model: &'a Model, globals: &[Var]) -> Self {
        let variables: Vec<_> = model.variables.iter().map(|it| it.name.clone()).collect();
        let labels = model.labels().map(|(label, _)| label.to_owned());
        let modules = model.modules.iter().map(|module| module.name.clone());
        let taken = variables.iter().cloned().chain(labels).chain(modules).collect();
        let mut names = Names { model, variables, taken };
        // A struct's fields and the hidden globals may have the names of other variables.
        let globals = names.separate(globals, &FxHashSet::default());
        for module in &model.modules {
            names.separate(&module.locals, &globals);
        }
        names
    }

    fn separate(&mut self, vars: &[Var], outer: &FxHashSet<String>) -> FxHashSet<String> {
        let mut own = FxHashSet::default();
        for var in vars {
            let mut name = self.variables[var.index()].clone();
            if outer.contains(&name) || own.contains(&name) {
                name = self.unused(name);
                self.taken.insert(name.clone());
            }
            own.insert(name.clone());
            self.variables[var.index()] = name;
        }
        own
    }

    fn unused(&self, mut name: String) -> String {
        while self.taken.contains(&name) {
            name.push('_');
        }
        name
    }

    pub fn label(&self, point: Point) -> String {
        self.model[point].label.clone().unwrap_or_else(|| self.unused(format!("L{}", point.0)))
    }

    pub fn variable(&self, var: Var) -> &str {
        &self.variables[var.index()]
    }

    pub fn declaration(&self, var: Var) -> String {
        let (variable, name) = (&self.model[var], self.variable(var));
        let cells = variable.cells.map_or(String::new(), |cells| match cells.low {
            0 => format!("[{}]", cells.count),
            low => format!("[{low},{}]", cells.high()),
        });
        match variable.kind {
            Kind::Bool => format!("bool {name}{cells}"),
            Kind::Int(width) => format!("int {name}{cells}({width})"),
        }
    }

    /// The variable of a quantifier that is inside `depth` others.
    pub fn bound(&self, depth: u32) -> String {
        self.unused(
            ["i", "j", "k"].get(depth as usize).map_or(format!("i{depth}"), |&it| it.into()),
        )
    }
}
