//! Checking what an instruction does, or what writing to an operand does.

use crate::model::{Form, Hole, Statement, Target};
use crate::syntax::{Copies, EffectSyntax, StatementSyntax};
use formula::{
    Bits, BitsKind, Elaborator, Expr, ExprKind, Int, Leaf, Locals, MAX_NESTING, Name, Result, Value,
};
use source::{Diagnostic, Span};

/// The most statements in one form, once its effects are inlined.
const MAX_STATEMENTS: usize = 1000;

/// What the declarations before a form have defined.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub elaborator: Elaborator<'a>,
    pub effects: &'a [&'a EffectSyntax],
}

/// A form whose syntax has been read, and whose meaning is still to come.
pub(crate) struct Draft<'a> {
    pub form: Form,
    pub locals: Locals<'a>,
    /// For each input, whether its value depends on the processor's state.
    pub dynamic: Vec<bool>,
    pub statements: usize,
    pub depth: usize,
    pub stops: bool,
    /// Whether the statement being checked runs, unless that depends on the instruction's operands.
    pub runs: Option<bool>,
}

impl Draft<'_> {
    pub fn depends_on_state(&self, bits: &Bits) -> bool {
        bits.contains(&|kind| match kind {
            BitsKind::Leaf(Leaf::Input(hole)) => self.dynamic[*hole],
            BitsKind::Leaf(_) | BitsKind::Load(_) => true,
            _ => false,
        })
    }

    /// Notes the registers that `bits` names, and refuses a number that has no value.
    pub fn admit(&mut self, bits: Bits, span: Span) -> Result<Bits> {
        bits.registers(&mut self.form.named);
        let holes = self.dynamic.len();
        let undefined = |int: &Int| {
            let (apart, together): (Vec<_>, _) = ((0..holes).collect(), vec![0; holes]);
            int.value(&[], &apart).is_err() || int.value(&[], &together).is_err()
        };
        if bits.contains(&|kind| matches!(kind, BitsKind::Number(int) if undefined(int))) {
            return Err(Diagnostic::mistyped(span, "a number in this expression is undefined"));
        }
        Ok(bits)
    }

    fn is_operand(&self, leaf: Leaf) -> bool {
        matches!(leaf, Leaf::Input(input) if matches!(self.form.holes().nth(input), Some(Hole::Operand(_))))
    }

    /// Reads the operands in `value` here, since they may be in memory. Gives what stands for it.
    fn read_operands(&mut self, value: Value, done: &mut Vec<Statement>) -> Value {
        let bits = match &value {
            Value::Register(leaf, width) => &Bits::leaf(*leaf, *width),
            Value::Bits(bits) => bits,
            _ => return value,
        };
        let puts_off = |kind: &BitsKind| matches!(kind, BitsKind::Load(_) | BitsKind::Choose(_));
        if !bits.operands().is_empty() && !bits.contains(&puts_off) {
            // Computing it reads them all.
            return value;
        }
        let mut whole = None;
        bits.walk(&mut |part| {
            if matches!(part.kind, BitsKind::Leaf(leaf) if self.is_operand(leaf)) {
                done.push(Statement::Let(part.clone()));
                whole = Some(self.computed(part.width)).filter(|_| part == bits);
            }
        });
        whole.unwrap_or(value)
    }

    /// A value for a name. It is computed once, unless a `load` in it may be meant not to happen.
    fn named(&mut self, value: Value, span: Span, done: &mut Vec<Statement>) -> Result<Value> {
        match value {
            Value::Bits(bits)
                if !bits.operands().is_empty()
                    && !bits.contains(&|kind| matches!(kind, BitsKind::Load(_))) =>
            {
                let width = bits.width;
                done.push(Statement::Let(self.admit(bits, span)?));
                Ok(self.computed(width))
            }
            value => Ok(value),
        }
    }

    /// The next input, which the evaluator fills with a value that it computed.
    pub fn computed(&mut self, width: u32) -> Value {
        self.dynamic.push(true);
        Value::Bits(Bits::leaf(Leaf::Input(self.dynamic.len() - 1), width))
    }
}

impl<'a> Scope<'a> {
    /// The bindings of each copy that passes its conditions.
    pub fn copies(self, copies: &'a Copies, outer: &Locals<'a>) -> Result<Vec<Locals<'a>>> {
        let mut kept = Vec::new();
        for mut expressions in formula::rows(&copies.loops)? {
            expressions.extend(&outer.expressions);
            let locals = Locals { values: Vec::new(), expressions };
            let mut passes = true;
            for condition in &copies.conditions {
                passes = passes && self.elaborator.constant(condition, &locals)? != 0;
            }
            kept.extend(passes.then_some(locals));
        }
        Ok(kept)
    }

    /// `expr`, which is text or a fixed number, as text.
    pub fn text(self, expr: &Expr, locals: &Locals) -> Result<String> {
        match self.elaborator.value(expr, locals)? {
            Value::Text(text) => Ok(text),
            _ => Ok(self.elaborator.constant(expr, locals)?.to_string()),
        }
    }

    /// What `for` or `let` has bound `name` to, or else `name` itself.
    pub fn resolved(self, name: &Name, locals: &Locals) -> Result<Name> {
        let text = match locals.expressions.iter().find(|(bound, _)| *bound == name.text) {
            Some((_, expr)) => self.text(expr, locals)?,
            None if self.elaborator.definitions.is_constant(&name.text) => self
                .text(&Expr { kind: ExprKind::Name(name.text.clone()), span: name.span }, locals)?,
            None => name.text.clone(),
        };
        Ok(Name { text, span: name.span })
    }

    pub fn block(self, syntax: &[StatementSyntax], draft: &mut Draft) -> Result<Vec<Statement>> {
        let outer = (draft.locals.values.len(), draft.dynamic.len());
        let mut statements = Vec::new();
        self.statements(syntax, draft, &mut statements)?;
        draft.locals.values.truncate(outer.0);
        draft.dynamic.truncate(outer.1);
        Ok(statements)
    }

    /// A block that runs where `condition` is `wanted`.
    fn branch(
        self,
        syntax: &[StatementSyntax],
        condition: &Bits,
        wanted: bool,
        draft: &mut Draft,
    ) -> Result<Vec<Statement>> {
        let outer = draft.runs;
        draft.runs = match condition.kind {
            BitsKind::Constant(value) if (value != 0) == wanted => outer,
            BitsKind::Constant(_) => Some(false),
            _ => outer.filter(|runs| !runs),
        };
        let statements = self.block(syntax, draft);
        draft.runs = outer;
        statements
    }

    fn bits(self, expr: &Expr, width: u32, draft: &mut Draft) -> Result<Bits> {
        draft.admit(self.elaborator.bits(expr, &draft.locals, width)?, expr.span)
    }

    fn statements(
        self,
        syntax: &[StatementSyntax],
        draft: &mut Draft,
        done: &mut Vec<Statement>,
    ) -> Result<()> {
        let elaborator = self.elaborator;
        draft.statements += syntax.len();
        draft.depth += 1;
        if draft.statements > MAX_STATEMENTS || draft.depth > MAX_NESTING {
            let message = format!(
                "this has more than {MAX_STATEMENTS} statements, or nests more than {MAX_NESTING} deep"
            );
            return Err(Diagnostic::limit(draft.form.span, message));
        }
        for statement in syntax {
            let statement = match statement {
                StatementSyntax::Let(name, expr) => {
                    let value = draft.read_operands(elaborator.shared(expr, &draft.locals)?, done);
                    let value = draft.named(value, expr.span, done)?;
                    draft.locals.bind(&name.text, value);
                    continue;
                }
                StatementSyntax::Use(name, arguments) => {
                    self.inline(name, arguments, draft, done)?;
                    continue;
                }
                StatementSyntax::Bypass => {
                    let varies = || {
                        Diagnostic::mistyped(
                            draft.form.span,
                            "its `bypass` is under a condition that is not fixed",
                        )
                    };
                    draft.form.bypasses |= draft.runs.ok_or_else(varies)?;
                    continue;
                }
                StatementSyntax::Write(name, expr) => self.write(name, expr, draft)?,
                StatementSyntax::Store(address, expr) => {
                    if matches!(elaborator.value(expr, &draft.locals)?, Value::Int(_)) {
                        return Err(Diagnostic::mistyped(
                            expr.span,
                            "this does not say how many bytes to store",
                        )
                        .note("give it a width, as in `low(0, 8)`"));
                    }
                    let value =
                        draft.admit(elaborator.any_bits(expr, &draft.locals)?, expr.span)?;
                    if value.width % 8 != 0 {
                        return Err(Diagnostic::mistyped(expr.span, "a store writes whole bytes"));
                    }
                    Statement::Store(self.bits(address, elaborator.pointer_width, draft)?, value)
                }
                StatementSyntax::Jump(target) => {
                    Statement::Jump(self.bits(target, elaborator.pointer_width, draft)?)
                }
                &StatementSyntax::Trap { certain } => Statement::Trap { certain },
                StatementSyntax::Stop => {
                    draft.stops = true;
                    Statement::Stop
                }
                StatementSyntax::If(expr, then, otherwise) => {
                    let condition =
                        draft.admit(elaborator.condition(expr, &draft.locals)?, expr.span)?;
                    let then = self.branch(then, &condition, true, draft)?;
                    let otherwise = self.branch(otherwise, &condition, false, draft)?;
                    Statement::If(condition, then, otherwise)
                }
            };
            done.push(statement);
        }
        draft.depth -= 1;
        Ok(())
    }

    fn write(self, name: &Name, expr: &Expr, draft: &mut Draft) -> Result<Statement> {
        let written = Expr { kind: ExprKind::Name(name.text.clone()), span: name.span };
        let (target, width) = match self.elaborator.value(&written, &draft.locals)? {
            Value::Register(Leaf::Input(hole), width) => (Target::Hole(hole), width),
            Value::Register(Leaf::Register(register), width) => {
                draft.form.named.extend([register]);
                (Target::Register(register), width)
            }
            _ => {
                return Err(Diagnostic::mistyped(name.span, "only a register can be written")
                    .note("an operand can be too, if each of its forms says how"));
            }
        };
        Ok(Statement::Write(target, self.bits(expr, width, draft)?))
    }

    fn inline(
        self,
        name: &Name,
        arguments: &[Expr],
        draft: &mut Draft,
        done: &mut Vec<Statement>,
    ) -> Result<()> {
        let known = self.effects.iter().map(|effect| effect.name.text.as_str());
        let Some(index) = known.clone().position(|known| known == name.text) else {
            return Err(Diagnostic::unknown(name.span, "effect", &name.text, known));
        };
        let EffectSyntax { parameters, body, .. } = self.effects[index];
        if parameters.len() != arguments.len() {
            let message = format!("`{}` takes {} arguments", name.text, parameters.len());
            return Err(Diagnostic::mistyped(name.span, message));
        }
        let mut inner = Locals::default();
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let value = self.elaborator.shared(argument, &draft.locals)?;
            inner.bind(&parameter.text, draft.named(value, argument.span, done)?);
        }
        let outer = std::mem::replace(&mut draft.locals, inner);
        // An effect sees only those before it, so none can use itself.
        let result =
            Scope { effects: &self.effects[..index], ..self }.statements(body, draft, done);
        draft.locals = outer;
        result
    }
}
