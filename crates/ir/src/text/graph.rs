//! Cutting a body into blocks, and adding the statements that the text leaves implicit.

use super::declarations::Scope;
use super::syntax::{self, Form, Line, Node};
use super::trees::Typer;
use super::{At, Errors};
use crate::{Block, Layout, Op, Procedure, Tree, Type};
use source::Span;

/// How control leaves a line.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    /// It goes on, in the same block.
    Through,
    /// It goes on to the next block or to a label, as after an `If` with one label.
    Split,
    /// It never reaches the next line.
    Away,
    /// The line could not be read.
    Unknown,
}

impl Exit {
    fn of(line: &Line) -> Exit {
        match line {
            Line::Statement(Node { form: Form::Operator(op, _, operands), .. }) => match op {
                Op::If if operands.len() < 3 => Exit::Split,
                Op::If | Op::Goto | Op::Return => Exit::Away,
                _ => Exit::Through,
            },
            Line::Broken => Exit::Unknown,
            _ => Exit::Through,
        }
    }
}

#[derive(Default)]
struct Graph {
    blocks: Vec<Block>,
    spans: Vec<Vec<Span>>,
}

impl Graph {
    fn open(&mut self, name: &str) {
        self.blocks.push(Block { name: name.to_owned(), statements: Vec::new() });
        self.spans.push(Vec::new());
    }

    fn push(&mut self, statement: Tree, span: Span) {
        let last = self.blocks.len() - 1;
        self.blocks[last].statements.push(statement);
        self.spans[last].push(span);
    }
}

/// Where `line` is, if it is `op` alone.
fn spelled_out(line: Option<&Line>, op: Op) -> Option<At> {
    match line? {
        Line::Statement(Node { at, form: Form::Operator(found, _, operands) }) => {
            (*found == op && operands.is_empty()).then_some(*at)
        }
        _ => None,
    }
}

fn declare_labels<'a>(lines: &[Line<'a>], errors: &mut Errors) -> Scope<'a> {
    let mut labels = Scope::default();
    let (mut block, mut exit) = (0, Exit::Through);
    for line in lines {
        block += usize::from(matches!(line, Line::Label(_)) || exit == Exit::Split);
        if let Line::Label(name) = line {
            labels.declare(*name, Op::Label, block, errors);
        }
        exit = Exit::of(line);
    }
    labels
}

fn declare_locals<'a>(written: &syntax::Procedure<'a>, errors: &mut Errors) -> Scope<'a> {
    let mut locals = Scope::default();
    for (index, &(name, _)) in written.variables.iter().enumerate() {
        locals.declare(name, Op::Var, index, errors);
    }
    for (index, object) in written.frame.iter().enumerate() {
        locals.declare(object.name, Op::FrameAddr, index, errors);
    }
    locals.excuse(&written.broken);
    locals
}

/// Fills in the blocks of `procedure`, and gives the places of their statements.
pub(super) fn build(
    file: &syntax::File,
    written: &syntax::Procedure,
    symbols: &Scope,
    procedure: &mut Procedure,
    layout: Layout,
    errors: &mut Errors,
) -> Vec<Vec<Span>> {
    let locals = declare_locals(written, errors);
    let Some(brace) = written.end else { return Vec::new() };
    let begin = spelled_out(written.lines.first(), Op::BeginProcedure);
    let end = spelled_out(written.lines.last(), Op::EndProcedure);
    let lines =
        &written.lines[begin.is_some().into()..written.lines.len() - usize::from(end.is_some())];
    let labels = declare_labels(lines, errors);
    let end = end.unwrap_or(brace);
    let leaf = |op, number| Tree::leaf(op, Type::Ptr, number);

    let mut graph = Graph::default();
    graph.open("");
    graph.push(leaf(Op::BeginProcedure, 0), errors.span(begin.unwrap_or(written.name.at)));
    let mut typer =
        Typer { file, symbols, locals: &locals, labels: &labels, procedure, layout, errors };
    let mut exit = Exit::Through;
    for line in lines {
        match line {
            Line::Label(name) => {
                if exit == Exit::Through {
                    let next = leaf(Op::Label, graph.blocks.len() as i128);
                    graph.push(Tree::node(Op::Goto, Type::Ptr, [next]), typer.errors.span(name.at));
                }
                graph.open(name.text);
            }
            Line::Statement(node) => {
                if exit == Exit::Split {
                    graph.open("");
                } else if exit == Exit::Away {
                    let hint = "put a label before it, or remove it";
                    typer.errors.syntax(node.at, "nothing leads to this statement", hint);
                }
                if let Ok(statement) = typer.statement(node, graph.blocks.len()) {
                    graph.push(statement, typer.errors.span(node.at));
                }
            }
            Line::Broken => {}
        }
        exit = Exit::of(line);
    }
    if matches!(exit, Exit::Through | Exit::Split) {
        if let Some(result) = written.result {
            let message = format!("`{}` ends without returning its `{result}`", written.name.text);
            errors.mistyped(
                end,
                message,
                "end it with `Return(…)`, `Goto`, or an `If` with two labels",
            );
        }
        if exit == Exit::Split {
            graph.open("");
        }
        graph.push(leaf(Op::Return, 0), errors.span(end));
    }
    graph.open("");
    graph.push(leaf(Op::EndProcedure, 0), errors.span(end));
    procedure.blocks = graph.blocks;
    graph.spans
}
