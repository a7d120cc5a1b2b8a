//! A program as it was written.

use super::At;
use crate::{Op, Type};

#[derive(Clone, Copy, Default)]
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub at: At,
}

#[derive(Default)]
pub(super) struct File<'a> {
    pub objects: Vec<Object<'a>>,
    pub procedures: Vec<Procedure<'a>>,
    /// Symbols whose declarations could not be read. Their uses are not reported as well.
    pub broken: Vec<&'a str>,
}

pub(super) struct Object<'a> {
    pub name: Name<'a>,
    pub element: Type,
    /// Nothing, if the data say how many.
    pub count: Option<(i128, At)>,
    pub alignment: Option<(i128, At)>,
    pub data: Vec<(Datum, At)>,
}

pub(super) enum Datum {
    Number(i128),
    Bytes(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Procedure<'a> {
    pub name: Name<'a>,
    /// The parameters come first. Those of an external procedure may have empty names.
    pub variables: Vec<(Name<'a>, Type)>,
    pub parameters: usize,
    pub result: Option<Type>,
    pub frame: Vec<Object<'a>>,
    pub lines: Vec<Line<'a>>,
    /// The closing brace. An external procedure has none.
    pub end: Option<At>,
    /// The names in local declarations that could not be read.
    pub broken: Vec<&'a str>,
}

pub(super) enum Line<'a> {
    Label(Name<'a>),
    Statement(Node<'a>),
    /// Something that could not be read, and may have been a branch.
    Broken,
}

pub(super) struct Node<'a> {
    pub at: At,
    pub form: Form<'a>,
}

pub(super) enum Form<'a> {
    /// A `Const`, or a bare number.
    Number(Option<Type>, i128),
    /// A bare name.
    Bare(Name<'a>),
    /// `Var`, `ObjectAddr`, `FrameAddr` or `Label`, with a name.
    Leaf(Op, Option<Type>, Name<'a>),
    Call(Option<Type>, Name<'a>, Vec<Node<'a>>),
    Operator(Op, Option<Type>, Vec<Node<'a>>),
}
