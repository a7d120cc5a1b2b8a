//! `.burs` files as they are written.

use formula::{Definition, Expr, Loop, Name, Template};
use machine::ClassSyntax;
use source::Span;

pub(crate) enum Item {
    /// The flag says that the name is a path.
    Machine(Name, bool),
    Let(Definition),
    Types(Name, Vec<Name>),
    Class(ClassSyntax),
    Reserve(Vec<Name>),
    Nonterminal(Box<NonterminalSyntax>),
    Variables(Vec<Name>),
    Symbols(RangeSyntax),
    Frame(Name, RangeSyntax),
    Abi(Box<AbiSyntax>),
    Sequence(Sequence),
    Rule(Box<RuleSyntax>),
}

/// `from LOW to HIGH align N`.
pub(crate) struct RangeSyntax {
    pub span: Span,
    pub bounds: Option<(Expr, Expr)>,
    pub alignment: Option<Expr>,
}

pub(crate) struct AbiSyntax {
    pub span: Span,
    pub extent: Span,
    pub arguments: Vec<Name>,
    pub result: Name,
    pub preserved: Vec<Name>,
    pub link: Name,
    pub alignment: Expr,
    pub passes: Vec<Name>,
    pub receives: Vec<Name>,
}

pub(crate) struct NonterminalSyntax {
    pub name: Name,
    pub kind: Name,
    pub class: Option<Name>,
    pub types: Option<Vec<Name>>,
    /// The clauses that stand before any `shape`.
    pub own: Promises,
    pub shapes: Vec<Shape>,
}

#[derive(Default)]
pub(crate) struct Promises {
    pub when: Option<Expr>,
    pub holds: Option<Expr>,
    pub at: Option<Expr>,
    pub text: Option<Template>,
}

pub(crate) struct Shape {
    pub span: Span,
    pub name: Option<Name>,
    pub fields: Vec<(Name, FieldKind)>,
    pub promises: Promises,
}

pub(crate) enum FieldKind {
    Number,
    Symbol,
    Register(Name),
    Choice(Vec<Name>),
}

pub(crate) struct Sequence {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Vec<Emit>,
}

pub(crate) enum Emit {
    Line(Template),
    Call(Name, Vec<Expr>),
    If(Expr, Vec<Emit>, Vec<Emit>),
}

/// `name: Head.suffix(operands)`.
pub(crate) struct Pattern {
    pub span: Span,
    pub name: Option<Name>,
    pub head: Name,
    pub suffixes: Vec<Name>,
    pub operands: Vec<Pattern>,
}

/// `name: nonterminal.suffix(arguments)`.
pub(crate) struct Yield {
    pub span: Span,
    pub name: Option<Name>,
    pub nonterminal: Name,
    pub suffixes: Vec<Name>,
    pub arguments: Option<Vec<Expr>>,
}

pub(crate) enum Outcome {
    Yield(Yield),
    If(Expr, Box<[Outcome; 2]>),
}

pub(crate) enum Head {
    Covers(Pattern, Option<Outcome>),
    Copies(CopySyntax),
}

/// `from -> to in class`, of a move, a spill or a reload.
pub(crate) struct CopySyntax {
    pub purpose: crate::Purpose,
    pub from: Name,
    pub to: Name,
    pub class: Option<Name>,
}

pub(crate) struct RuleSyntax {
    pub name: Name,
    pub span: Span,
    pub extent: Span,
    pub head: Head,
    pub clauses: Clauses,
}

#[derive(Default)]
pub(crate) struct Clauses {
    pub loops: Vec<Loop>,
    pub withs: Vec<(Name, Expr)>,
    pub whens: Vec<Expr>,
    pub cost: Option<Expr>,
    pub weight: Option<Expr>,
    pub temps: Vec<Name>,
    pub pins: Vec<(Name, Name)>,
    pub ties: Vec<Vec<Name>>,
    pub aparts: Vec<Vec<Name>>,
    pub clobbers: Vec<Name>,
    pub emit: Option<Vec<Emit>>,
}

impl Pattern {
    /// This pattern and all under it, in the order written.
    pub fn all(&self) -> Vec<&Pattern> {
        std::iter::once(self).chain(self.operands.iter().flat_map(Pattern::all)).collect()
    }
}

impl Outcome {
    /// Each result, with the conditions that lead to it and which way they go.
    pub fn branches(&self) -> Vec<(Vec<(&Expr, bool)>, &Yield)> {
        match self {
            Outcome::Yield(result) => vec![(Vec::new(), result)],
            Outcome::If(condition, outcomes) => {
                let under = |(outcome, way)| {
                    let branches = Outcome::branches(outcome).into_iter();
                    branches.map(move |(turns, result)| {
                        ([vec![(condition, way)], turns].concat(), result)
                    })
                };
                outcomes.iter().zip([true, false]).flat_map(under).collect()
            }
        }
    }
}
