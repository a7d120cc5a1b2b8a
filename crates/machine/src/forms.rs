//! Checking a description's operands and instructions.

use crate::bodies::Bodies;
use crate::model::{Element, Form, Hole, Meaning, OperandKind, Role};
use crate::statements::{Draft, Scope};
use crate::syntax::{InstructionSyntax, OperandForm, OperandSyntax};
use crate::tokens::{Kind, tokenize};
use crate::{Machine, RegisterSet};
use formula::{Bits, Expr, ExprKind, Leaf, Locals, Name, Part, Result, Template, Value};
use source::Diagnostic;

/// `name`, or `name:variant` for one of a family.
fn full_name(name: &Name, variant: Option<&Name>) -> String {
    variant.map_or(name.text.clone(), |variant| format!("{}:{}", name.text, variant.text))
}

impl Machine {
    pub(crate) fn add_operands(&mut self, scope: Scope, syntax: &OperandSyntax) -> Result<()> {
        for locals in scope.copies(&syntax.copies, &Locals::default())? {
            let family = scope.resolved(&syntax.name, &locals)?;
            let variant = syntax.variant.as_ref().map(|name| scope.resolved(name, &locals));
            let name = full_name(&family, variant.transpose()?.as_ref());
            let taken = self.classes.get(&family.text).is_some()
                || matches!(family.text.as_str(), "number" | "symbol")
                || self.operands.iter().any(|known| {
                    known.name == name || (known.role == Role::Prefix && syntax.role == known.role)
                });
            if taken {
                return Err(Diagnostic::duplicate(family.span, "operand", &name));
            }
            let width = match syntax.role {
                Role::Address => self.layout.pointer_width,
                Role::Prefix => 1,
                Role::Plain | Role::Immediate => 0,
            };
            let (role, forms) = (syntax.role, Vec::new());
            let mut kind = OperandKind { name, forms, width, role, writable: true, dynamic: false };
            for form in &syntax.forms {
                for locals in scope.copies(&form.copies, &locals)? {
                    self.add_operand_form(scope, &mut kind, form, locals)?;
                }
            }
            if kind.forms.iter().all(|&form| self.forms[form].is_excused()) {
                return Err(Diagnostic::mistyped(family.span, "this operand has no value"));
            }
            self.operands.push(kind);
        }
        Ok(())
    }

    fn add_operand_form(
        &mut self,
        scope: Scope,
        kind: &mut OperandKind,
        form: &OperandForm,
        locals: Locals,
    ) -> Result<()> {
        let mut draft = self.draft(scope, &form.syntax, form.when.as_ref(), locals)?;
        if let Some(expr) = &form.value {
            let value = match kind.width {
                0 => scope.elaborator.any_bits(expr, &draft.locals)?,
                width => scope.elaborator.bits(expr, &draft.locals, width)?,
            };
            kind.width = value.width;
            kind.dynamic |= draft.depends_on_state(&value);
            kind.writable &= form.write.is_some();
            draft.form.meaning = Meaning::Value(draft.admit(value, expr.span)?);
        }
        if let Some(write) = &form.write {
            let value = draft.computed(kind.width);
            draft.locals.bind("value", value);
            draft.form.write = Some(scope.block(write, &mut draft)?);
        }
        kind.forms.push(self.add_form(draft));
        Ok(())
    }

    pub(crate) fn add_instruction(
        &mut self,
        scope: Scope,
        instruction: &InstructionSyntax,
    ) -> Result<()> {
        let mut bodies = Bodies::new(instruction);
        for locals in scope.copies(&instruction.copies, &Locals::default())? {
            for syntax in &instruction.syntaxes {
                let mut draft =
                    self.draft(scope, syntax, instruction.when.as_ref(), locals.clone())?;
                if let Some(body) = &instruction.body {
                    bodies.give(scope, body, &mut draft)?;
                }
                let Some(Element::Literal(mnemonic)) = draft.form.elements.first() else {
                    return Err(Diagnostic::syntax(
                        syntax.span,
                        "an instruction starts with its mnemonic",
                    ));
                };
                let (mnemonic, form) = (mnemonic.to_ascii_lowercase(), self.add_form(draft));
                self.mnemonics.entry(mnemonic).or_default().add(form, &self.forms[form].elements);
            }
        }
        Ok(())
    }

    fn add_form(&mut self, Draft { form, stops, .. }: Draft) -> usize {
        self.has_groups |= stops;
        for hole in form.holes() {
            if let Hole::Register { class, .. } = hole
                && !self.distinctions.contains(&class)
            {
                self.distinctions.push(class);
            }
        }
        self.forms.push(form);
        self.forms.len() - 1
    }

    fn draft<'a>(
        &mut self,
        scope: Scope,
        syntax: &Template,
        when: Option<&Expr>,
        locals: Locals<'a>,
    ) -> Result<Draft<'a>> {
        let form = Form {
            text: String::new(),
            span: syntax.span,
            elements: Vec::new(),
            between: Vec::new(),
            accepts: None,
            meaning: Meaning::Excused,
            write: None,
            bypasses: false,
            named: RegisterSet::default(),
        };
        let mut draft = Draft {
            form,
            locals,
            dynamic: Vec::new(),
            statements: 0,
            depth: 0,
            stops: false,
            runs: Some(true),
        };
        let mut literal = String::new();
        for part in &syntax.parts {
            match part {
                Part::Text(text) => literal.push_str(text),
                Part::Hole(expr, kind) => match (&expr.kind, &kind[..]) {
                    (ExprKind::Name(name), [kind, modifier @ ..]) if modifier.len() <= 1 => {
                        self.add_literal(&mut draft.form, std::mem::take(&mut literal));
                        if draft.locals.get(name).is_some() {
                            return Err(Diagnostic::duplicate(expr.span, "hole", name));
                        }
                        let resolved = |name| scope.resolved(name, &draft.locals);
                        let (kind, modifier) =
                            (resolved(kind)?, modifier.first().map(resolved).transpose()?);
                        self.add_hole(&mut draft, name, &kind, modifier.as_ref())?;
                    }
                    (_, []) => {
                        literal.push_str(&scope.text(expr, &draft.locals).map_err(|error| {
                            error.note("a hole is `{name: kind}`, or text bound by `for`")
                        })?)
                    }
                    _ => return Err(Diagnostic::syntax(expr.span, "a hole is `{name: kind}`")),
                },
            }
        }
        self.add_literal(&mut draft.form, literal);
        if let Some(when) = when {
            let accepts = scope.elaborator.condition(when, &draft.locals)?;
            if draft.depends_on_state(&accepts) {
                return Err(Diagnostic::mistyped(when.span, "the assembler cannot know this"));
            }
            draft.form.accepts = Some(draft.admit(accepts, when.span)?);
        }
        Ok(draft)
    }

    fn add_literal(&mut self, form: &mut Form, text: String) {
        let mut tokens = Vec::new();
        tokenize(&text, &mut tokens);
        for token in tokens {
            form.elements.push(Element::Literal(token.text.to_owned()));
            match token.kind {
                Kind::Mark if !self.marks.contains(token.text) => {
                    self.marks.insert(token.text.to_owned());
                }
                Kind::Word => {
                    let named = self.words.get(&token.text.to_ascii_lowercase());
                    form.named = form.named | named.copied().unwrap_or_default();
                }
                _ => {}
            }
        }
        form.text.push_str(&text);
        form.between.push(text);
    }

    fn add_hole(
        &mut self,
        draft: &mut Draft,
        name: &str,
        kind: &Name,
        modifier: Option<&Name>,
    ) -> Result<()> {
        let leaf = Leaf::Input(draft.dynamic.len());
        let bits = |width| Value::Bits(Bits::leaf(leaf, width));
        let full = full_name(kind, modifier);
        let (hole, value, dynamic) = match self.operands.iter().position(|it| it.name == full) {
            _ if full == "number" => (Hole::Number, bits(64), false),
            _ if full == "symbol" || full == "symbol:far" => {
                (Hole::Symbol { far: modifier.is_some() }, bits(self.layout.pointer_width), false)
            }
            Some(index) => {
                let OperandKind { ref forms, width, writable, dynamic, .. } = self.operands[index];
                draft.form.named = draft.form.named | self.named_by([&forms[..]]);
                let value = if writable { Value::Register(leaf, width) } else { bits(width) };
                (Hole::Operand(index), value, dynamic)
            }
            None if modifier.is_some() && self.classes.get(&kind.text).is_none() => {
                let known = self.operands.iter().map(|operand| operand.name.as_str());
                return Err(Diagnostic::unknown(kind.span, "operand or class", &full, known));
            }
            None => {
                let class = self.classes.find(kind)?;
                let width = self
                    .class_width(class)
                    .ok_or_else(|| Diagnostic::mistyped(kind.span, "this class mixes widths"))?;
                let spelling = modifier.map_or(Ok(0), |modifier| self.spelling(modifier))?;
                (Hole::Register { class, spelling }, Value::Register(leaf, width), true)
            }
        };
        draft.locals.bind(name, value);
        draft.dynamic.push(dynamic);
        draft.form.elements.push(Element::Hole(hole));
        draft.form.text.push_str(&format!("<{full}>"));
        Ok(())
    }
}
