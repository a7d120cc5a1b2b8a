//! From an `emit` clause to the paths through it.

use super::Reader;
use super::syntax::Emit;
use crate::code::joined;
use crate::{Line, NumberKind, Path, Piece, Spelling, Use};
use formula::{Expr, ExprKind, Int, Leaf, Locals, Name, Part, Result, Template, Value};
use source::{Diagnostic, Span};

/// The most paths through one `emit`.
const MAX_PATHS: usize = 256;
/// The most lines on one path.
const MAX_LINES: usize = 256;
/// How deep sequences may use one another.
const MAX_SEQUENCE_DEPTH: usize = 16;
/// How many uses of sequences one `emit` may lead to.
const MAX_SEQUENCE_USES: usize = 1024;

impl Reader<'_> {
    /// Continues each of `paths` through `code`. `depth` and `uses` count the sequences entered.
    pub(super) fn paths(
        &self,
        mut paths: Vec<Path>,
        code: &[Emit],
        locals: &Locals,
        operands: &[Use],
        (depth, uses): (usize, &mut usize),
    ) -> Result<Vec<Path>> {
        for emit in code {
            let span = match emit {
                Emit::Line(template) => {
                    let line = Line {
                        pieces: self.pieces(template, locals, operands)?,
                        span: template.span,
                    };
                    paths.iter_mut().for_each(|path| path.lines.push(line.clone()));
                    template.span
                }
                Emit::Call(name, arguments) => {
                    // An unknown or broken sequence has been reported already.
                    let Some(sequence) = self.sequences.get(name.text.as_str()) else { continue };
                    if sequence.parameters.len() != arguments.len() {
                        let message = format!(
                            "`{}` takes {} arguments, not {}",
                            name.text,
                            sequence.parameters.len(),
                            arguments.len()
                        );
                        return Err(Diagnostic::mistyped(name.span, message));
                    }
                    *uses += 1;
                    if depth == MAX_SEQUENCE_DEPTH || *uses > MAX_SEQUENCE_USES {
                        return Err(Diagnostic::limit(
                            name.span,
                            format!(
                                "sequences nest more than {MAX_SEQUENCE_DEPTH} deep here, or are used more than {MAX_SEQUENCE_USES} times"
                            ),
                        ));
                    }
                    let mut inner = Locals::default();
                    for (parameter, argument) in sequence.parameters.iter().zip(arguments) {
                        inner.bind(&parameter.text, self.elaborator().shared(argument, locals)?);
                    }
                    paths = self
                        .paths(paths, &sequence.body, &inner, operands, (depth + 1, uses))
                        .map_err(|error| {
                            if depth == 0 { error.also(name.span, "used here") } else { error }
                        })?;
                    name.span
                }
                Emit::If(expr, then, otherwise) => {
                    let condition = self.elaborator().int(expr, locals)?;
                    let before = std::mem::take(&mut paths);
                    for (branch, way, met) in
                        [(then, true, condition.clone()), (otherwise, false, condition.negated())]
                    {
                        if met.known().is_none_or(|known| known != 0) {
                            paths.extend(self.paths(
                                turn(&before, &met, expr.span, way),
                                branch,
                                locals,
                                operands,
                                (depth, uses),
                            )?);
                        }
                    }
                    expr.span
                }
            };
            if paths.len() > MAX_PATHS
                || paths
                    .iter()
                    .any(|path| path.lines.len() > MAX_LINES || path.turns.len() > MAX_LINES)
            {
                return Err(Diagnostic::limit(
                    span,
                    format!(
                        "an `emit` has at most {MAX_PATHS} paths, of at most {MAX_LINES} lines"
                    ),
                ));
            }
        }
        Ok(paths)
    }

    /// A modifier is the machine's own, or a name that the rule has bound to one.
    fn spelling(&self, modifier: &Name, locals: &Locals) -> Result<usize> {
        let Name { text: name, span } = modifier;
        let is_bound =
            locals.get(name).is_some() || locals.expressions.iter().any(|(bound, _)| bound == name);
        let own = self.spec.machine.spelling(modifier);
        if own.is_ok() || !is_bound {
            return own;
        }
        let bound = Expr { kind: ExprKind::Name(name.clone()), span: *span };
        match self.elaborator().value(&bound, locals)? {
            Value::Text(text) => self.spec.machine.spelling(&Name { text, span: *span }),
            _ => own,
        }
    }

    pub(super) fn pieces(
        &self,
        template: &Template,
        locals: &Locals,
        operands: &[Use],
    ) -> Result<Vec<Piece>> {
        let machine = &self.spec.machine;
        let mut pieces = Vec::new();
        for part in &template.parts {
            let (expr, modifiers) = match part {
                Part::Text(text) => {
                    pieces.push(Piece::Text(text.clone()));
                    continue;
                }
                Part::Hole(expr, modifiers) => (expr, modifiers),
            };
            let error = |message: String| Diagnostic::mistyped(expr.span, message);
            let spelling = match &modifiers[..] {
                [] => None,
                [modifier] => Some(self.spelling(modifier, locals)?),
                [_, second, ..] => {
                    return Err(Diagnostic::syntax(second.span, "an operand has one modifier"));
                }
            };
            match (self.elaborator().value(expr, locals)?, spelling) {
                (Value::Register(Leaf::Input(slot), _), _) => {
                    pieces.push(Piece::Register(slot, Spelling::Name(spelling.unwrap_or(0))))
                }
                (Value::Register(Leaf::Register(register), _), _) => {
                    let name = &machine.registers[register].name;
                    // Outside a sequence, this is far more likely a `temp` that was not declared.
                    if !matches!(&expr.kind, ExprKind::Name(written) if locals.get(written).is_some())
                    {
                        return Err(error(format!("the rule has no `{name}`"))
                            .note("write the machine's own registers without braces"));
                    }
                    pieces.push(Piece::Text(
                        machine.spell(register, spelling.unwrap_or(0)).unwrap_or("?").to_owned(),
                    ));
                }
                (Value::Operand(index), _) => {
                    let contract = &self.spec[operands[index].contract];
                    let text = contract.text.as_deref().ok_or_else(|| {
                        error(format!("`{}` has no `text` to splice", contract.name))
                    })?;
                    let mut spliced = operands[index].spliced(text);
                    if let ([Piece::Register(_, own)], Some(spelling)) =
                        (&mut spliced[..], spelling)
                    {
                        *own = Spelling::Name(spelling);
                    }
                    pieces.extend(spliced);
                }
                (other, Some(_)) => {
                    return Err(error(format!(
                        "a modifier is for a register, and this is {}",
                        other.describe()
                    )));
                }
                (Value::Int(int), _) => pieces.push(Piece::Number(int)),
                (Value::Text(text), _) => pieces.push(Piece::Text(text)),
                (Value::Symbol(slot), _) => pieces.push(Piece::Name(slot, NumberKind::Symbol)),
                (Value::Label(slot, _), _) => pieces.push(Piece::Name(slot, NumberKind::Label)),
                (_, None) => {
                    let error = error("this is not known at compile time".into());
                    return Err(error.note("registers have no value yet; add to a symbol in the assembly, as in `{s}+4`"));
                }
            }
        }
        Ok(joined(pieces))
    }
}

fn turn(paths: &[Path], met: &Int, span: Span, way: bool) -> Vec<Path> {
    let met = if met.known().is_some() { Int::TRUE } else { met.clone() };
    let turned = |path: &Path| Path {
        taken: path.taken.clone().and(met.clone()),
        turns: [&path.turns[..], &[(span, way)]].concat(),
        lines: path.lines.clone(),
    };
    paths.iter().map(turned).collect()
}
