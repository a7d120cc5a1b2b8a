//! What the readers of Remopla and `.pds` know as they go.

use super::declarations::Signature;
use super::lexer::Token;
use super::lists::Lists;
use super::raw::RawRule;
use super::tokens::Tokens;
use super::types::{Shape, Type};
use super::{Format, Parsed};
use crate::{Frame, Model, Point, Time, Var};
use rustc_hash::FxHashMap;
use source::Diagnostic;

/// What a name in an expression stands for.
#[derive(Clone)]
pub enum Symbol {
    Constant(i128),
    Object(Object),
}

/// A declared variable. A struct has one `Var` for each field.
#[derive(Clone)]
pub struct Object {
    pub structure: Option<usize>,
    pub vars: Vec<Var>,
}

pub type Scope<'a> = FxHashMap<&'a str, Symbol>;

pub struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub model: Model,
    /// The names of each module. Those of [`Frame::TOP`] are global.
    pub scopes: Vec<Scope<'a>>,
    /// How each variable was declared.
    pub shapes: Vec<Shape>,
    pub default_width: Option<u32>,
    /// Enums and structs, by keyword and name.
    pub types: FxHashMap<(&'a str, &'a str), Type>,
    /// The fields of each struct.
    pub structures: Vec<Vec<(&'a str, Shape)>>,
    pub signatures: FxHashMap<&'a str, Signature<'a>>,
    /// The hidden globals that carry results.
    pub results: Vec<(Shape, Object)>,
    pub labels: FxHashMap<&'a str, Point>,
    /// The module being read.
    pub frame: Frame,
    /// For no prime, one and two: whose locals a name may be, and at which time.
    pub primes: Vec<(Frame, Time)>,
    /// The quantified variables, outermost first, each with its number of values.
    pub bound: Vec<(&'a str, i128)>,
    /// The rules that go on to whichever statement is read next.
    pub open: Vec<usize>,
    /// For each `if` and `do` being read, the rules that break out of it.
    pub breaks: Vec<Vec<usize>>,
    /// Rules whose target has a name that may be defined later.
    pub jumps: Vec<(usize, Token<'a>)>,
    /// Rules that go on to a raw rule's stack symbol.
    pub falls: Vec<(usize, Token<'a>)>,
    /// The rules of `return` statements, each with the results that it sets.
    pub returns: Vec<(usize, Vec<Var>)>,
    pub raw_rules: Vec<RawRule<'a>>,
}

impl<'a> Lists<'a> for Parser<'a> {
    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }
}

impl<'a> Parser<'a> {
    pub fn new(tokens: Tokens<'a>) -> Self {
        Parser {
            tokens,
            model: Model::default(),
            scopes: vec![Scope::default()],
            shapes: Vec::new(),
            default_width: None,
            types: FxHashMap::default(),
            structures: Vec::new(),
            signatures: FxHashMap::default(),
            results: Vec::new(),
            labels: FxHashMap::default(),
            frame: Frame::TOP,
            primes: vec![(Frame::TOP, Time::Old), (Frame::TOP, Time::New)],
            bound: Vec::new(),
            open: Vec::new(),
            breaks: Vec::new(),
            jumps: Vec::new(),
            falls: Vec::new(),
            returns: Vec::new(),
            raw_rules: Vec::new(),
        }
    }

    pub fn add_frame(&mut self, name: &str) -> Frame {
        self.scopes.push(Scope::default());
        self.model.add_module(name)
    }

    /// Makes `frame` the module being read, and gives the one that was.
    pub fn switch_to(&mut self, frame: Frame) -> Frame {
        self.primes = vec![(frame, Time::Old), (frame, Time::New)];
        std::mem::replace(&mut self.frame, frame)
    }

    pub fn symbol(&self, frame: Frame, name: &str) -> Option<&Symbol> {
        self.scopes[frame.index()].get(name).or_else(|| self.scopes[0].get(name))
    }

    pub fn define(&mut self, frame: Frame, name: Token<'a>, symbol: Symbol) -> Parsed<()> {
        let is_taken = self.scopes[frame.index()].contains_key(name.text);
        let is_global = self.scopes[0].contains_key(name.text);
        if is_taken || is_global && self.tokens.format == Format::Remopla {
            let error = Diagnostic::duplicate(name.span, "name", name.text);
            return Err(
                if is_taken { error } else { error.note("a local cannot hide a global") }.into()
            );
        }
        self.scopes[frame.index()].insert(name.text, symbol);
        Ok(())
    }

    /// Gives `point` the label `name`.
    pub fn label(&mut self, name: Token<'a>, point: Point) -> Parsed<()> {
        if self.labels.insert(name.text, point).is_some() {
            return Err(Diagnostic::duplicate(name.span, "label", name.text).into());
        }
        self.model[point].label = Some(name.text.to_owned());
        Ok(())
    }

    /// The point that a raw rule calls `name`. It is made in `frame` if there is none yet.
    pub fn stack_symbol(&mut self, name: Token<'a>, frame: Frame) -> Point {
        *self.labels.entry(name.text).or_insert_with(|| {
            let point = self.model.add_point(frame, name.line);
            self.model[point].label = Some(name.text.to_owned());
            point
        })
    }

    pub fn labelled(&self, name: Token) -> Parsed<Point> {
        self.labels.get(name.text).copied().ok_or_else(|| {
            let known = self.model.labels().map(|(label, _)| label);
            Diagnostic::unknown(name.span, "label", name.text, known).into()
        })
    }

    /// What `item` reads, or nothing if it has an error. It is then passed over.
    pub fn attempt<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.tokens.mind_rules(self.model.rules.len() + self.raw_rules.len())?;
        let (mark, frame, breaks) = (self.tokens.mark(), self.frame, self.breaks.len());
        let result = item(self);
        if result.is_err() {
            self.switch_to(frame);
            self.breaks.truncate(breaks);
            self.bound.clear();
        }
        self.tokens.recover(mark, result)
    }
}
