//! Unfolding a pattern into every way of typing it.

use super::Reader;
use super::contracts::{Declared, Form, Kind};
use super::syntax::{Clauses, FieldKind, Pattern};
use crate::{Instance, MAX_INSTANCES, Node, NumberKind};
use formula::{ExprKind, Int, Leaf, Locals, Name, Result, Value};
use ir::{Op, Place, Type};
use source::{Diagnostic, Span};

/// An instance in the making, and the names bound in it so far.
#[derive(Clone, Default)]
pub(super) struct Draft<'a> {
    pub instance: Instance,
    pub locals: Locals<'a>,
    /// The named subtrees, and their nodes.
    subtrees: Vec<(&'a Pattern, usize)>,
}

impl<'a> Draft<'a> {
    /// An empty one, which knows the abbreviations among `clauses`.
    pub fn of(clauses: &'a Clauses) -> Self {
        let expressions = clauses.withs.iter().map(|(name, expr)| (name.text.as_str(), expr));
        let locals = Locals { values: Vec::new(), expressions: expressions.collect() };
        Draft { locals, ..Default::default() }
    }

    /// What `name` says once any `for` has replaced it.
    pub fn resolve(&self, name: &Name) -> Name {
        match self
            .locals
            .expressions
            .iter()
            .find(|(bound, _)| *bound == name.text)
            .map(|(_, expr)| &expr.kind)
        {
            Some(ExprKind::Name(text)) => Name { text: text.clone(), span: name.span },
            _ => name.clone(),
        }
    }
}

/// Drafts, each with the node just added to it.
type Unfolded<'a> = Vec<(Draft<'a>, usize)>;

impl<'a> Reader<'a> {
    /// The contracts of `declared` that the suffixes leave.
    pub(super) fn forms<'b>(
        &self,
        declared: &'b Declared<'a>,
        suffixes: &[Name],
        draft: &Draft,
    ) -> Result<Vec<&'b Form<'a>>> {
        let mut forms: Vec<_> = declared.forms.iter().collect();
        for suffix in suffixes.iter().map(|suffix| draft.resolve(suffix)) {
            let shape_name = |form: &Form| {
                form.shape
                    .and_then(|shape| shape.name.as_ref())
                    .is_some_and(|name| name.text == suffix.text)
            };
            forms.retain(|form| {
                self.spec[form.contract].ty.name() == suffix.text || shape_name(form)
            });
            if forms.is_empty() {
                let name = &self.spec.nonterminals[declared.index].name;
                return Err(Diagnostic::mistyped(
                    suffix.span,
                    format!("`{name}` has no type or shape `{}`", suffix.text),
                ));
            }
        }
        Ok(forms)
    }

    /// Every way for `pattern` to be what is `wanted`, or anything.
    pub(super) fn unfold(
        &self,
        pattern: &'a Pattern,
        wanted: Option<Place>,
        draft: &Draft<'a>,
    ) -> Result<Unfolded<'a>> {
        let own_name = &pattern.name.as_ref().unwrap_or(&pattern.head).text;
        let named =
            |earlier: &Pattern| earlier.name.as_ref().is_some_and(|name| name.text == *own_name);
        if let Some(&(earlier, node)) = draft.subtrees.iter().find(|(earlier, _)| named(earlier)) {
            let is_nonterminal = self.nonterminals.contains_key(own_name.as_str());
            if pattern.name.is_some() || !is_nonterminal {
                return self.repeat(pattern, earlier, node, wanted, draft);
            }
        }
        let head = draft.resolve(&pattern.head);
        let mut unfolded = match Op::named(&head.text) {
            Some(op) => self.unfold_operator(pattern, op, wanted, draft)?,
            None => self.unfold_operand(pattern, &head, wanted, draft)?,
        };
        if pattern.name.is_some() {
            unfolded.iter_mut().for_each(|(draft, node)| draft.subtrees.push((pattern, *node)));
        }
        Ok(unfolded)
    }

    fn repeat(
        &self,
        pattern: &Pattern,
        earlier: &Pattern,
        node: usize,
        wanted: Option<Place>,
        draft: &Draft<'a>,
    ) -> Result<Unfolded<'a>> {
        fn alike(a: &Pattern, b: &Pattern) -> bool {
            let suffixes = b.suffixes.is_empty()
                || a.suffixes
                    .iter()
                    .map(|name| &name.text)
                    .eq(b.suffixes.iter().map(|name| &name.text));
            a.head.text == b.head.text && suffixes && b.operands.is_empty()
        }
        let bare =
            pattern.name.is_none() && pattern.suffixes.is_empty() && pattern.operands.is_empty();
        if !bare && !alike(earlier, pattern) {
            let error = Diagnostic::mistyped(
                pattern.span,
                "a name used twice matches equal subtrees, and these differ",
            );
            return Err(error
                .also(earlier.span, "first here")
                .note("write the name alone the second time"));
        }
        let fits = draft.instance.place(&self.spec, node) == wanted;
        Ok(Vec::from_iter(fits.then(|| (draft.clone(), node))))
    }

    fn unfold_operand(
        &self,
        pattern: &Pattern,
        head: &Name,
        wanted: Option<Place>,
        draft: &Draft<'a>,
    ) -> Result<Unfolded<'a>> {
        let declared = self.nonterminal(head)?;
        if !pattern.operands.is_empty() {
            return Err(Diagnostic::mistyped(pattern.span, "a nonterminal has no operands"));
        }
        let name = pattern.name.as_ref().map(|name| name.text.as_str());
        let forms = self.forms(declared, &pattern.suffixes, draft)?.into_iter();
        let fitting = forms.filter(|form| {
            wanted.is_none_or(|wanted| wanted == Place::Value(self.spec[form.contract].ty))
        });
        let unfolded = fitting.map(|form| {
            let mut draft = draft.clone();
            let node =
                draft.instance.add_operand(&self.spec, name.unwrap_or(&head.text), form.contract);
            if let Some(name) = name {
                self.bind_operand(&mut draft, name, declared.kind, form);
            }
            (draft, node)
        });
        Ok(unfolded.collect())
    }

    fn bind_operand(&self, draft: &mut Draft, name: &str, kind: Kind, form: &Form) {
        let Draft { instance, locals, .. } = draft;
        let index = instance.operands.len() - 1;
        let operand = &instance.operands[index];
        let mut registers =
            operand.registers.iter().map(|&slot| self.register_value(instance, slot));
        let mut numbers = (0..operand.numbers.len()).map(|field| operand.slot(field));
        let mut choices = form.choices.iter();
        let mut field = |kind: &FieldKind| match kind {
            FieldKind::Register(_) => registers.next(),
            FieldKind::Number => numbers.next().map(|slot| Value::Int(Int::Number(slot))),
            FieldKind::Symbol => numbers.next().map(Value::Symbol),
            FieldKind::Choice(_) => choices.next().map(|choice| Value::Text(choice.to_string())),
        };
        let whole = match kind {
            Kind::Register => self.register_value(instance, operand.registers[0]),
            Kind::Constant => Value::Int(operand.numbers[0].clone()),
            _ => Value::Operand(index),
        };
        locals.bind(name, whole);
        for (field_name, kind) in form.shape.iter().flat_map(|shape| &shape.fields) {
            locals
                .values
                .extend(field(kind).map(|value| (format!("{name}.{}", field_name.text), value)));
        }
    }

    pub(super) fn register_value(&self, instance: &Instance, slot: usize) -> Value {
        let machine = &self.spec.machine;
        Value::Register(
            Leaf::Input(slot),
            machine.class_width(instance.registers[slot].class).unwrap_or(machine.register_width),
        )
    }

    fn unfold_operator(
        &self,
        pattern: &'a Pattern,
        op: Op,
        wanted: Option<Place>,
        draft: &Draft<'a>,
    ) -> Result<Unfolded<'a>> {
        if pattern.operands.len() != op.arity() {
            let message =
                format!("`{op}` has {} operands, not {}", op.arity(), pattern.operands.len());
            return Err(Diagnostic::mistyped(pattern.span, message));
        }
        let suffix = match &pattern.suffixes[..] {
            [] => None,
            [suffix] => {
                let suffix = draft.resolve(suffix);
                Some(Type::named(&suffix.text).ok_or_else(|| {
                    Diagnostic::mistyped(suffix.span, format!("`{}` is not a type", suffix.text))
                })?)
            }
            [_, second, ..] => {
                return Err(Diagnostic::syntax(second.span, "an operator has one suffix"));
            }
        };
        let fits = |ty: Type| {
            suffix.is_none_or(|suffix| suffix == ty)
                && wanted.is_none_or(|wanted| Place::of(op, ty) == Some(wanted))
        };
        if matches!(op, Op::Var | Op::Label) {
            let ty = wanted.map(Place::ty).filter(|&ty| fits(ty));
            return ty.map_or(Ok(Vec::new()), |ty| self.unfold_leaf(pattern, op, ty, draft));
        }
        let mut unfolded = Vec::new();
        for signature in self.signatures[&op].iter().filter(|signature| fits(signature.ty)) {
            if op.arity() == 0 {
                unfolded.extend(self.unfold_leaf(pattern, op, signature.ty, draft)?);
                continue;
            }
            let mut partial = vec![(draft.clone(), Vec::new())];
            for (operand, &place) in pattern.operands.iter().zip(&signature.operands) {
                let mut longer = Vec::new();
                for (draft, nodes) in partial {
                    let more = self.unfold(operand, Some(place), &draft)?.into_iter();
                    longer
                        .extend(more.map(|(draft, node)| (draft, [&nodes[..], &[node]].concat())));
                    if longer.len() + unfolded.len() > MAX_INSTANCES {
                        let message = format!(
                            "this pattern has more than {MAX_INSTANCES} choices of types and shapes"
                        );
                        return Err(Diagnostic::limit(pattern.span, message));
                    }
                }
                partial = longer;
            }
            for (mut draft, nodes) in partial {
                let node = draft.instance.add_operator(op, signature.ty, nodes);
                unfolded.push((draft, node));
            }
        }
        Ok(unfolded)
    }

    fn unfold_leaf(
        &self,
        pattern: &Pattern,
        op: Op,
        ty: Type,
        draft: &Draft<'a>,
    ) -> Result<Unfolded<'a>> {
        let mut draft = draft.clone();
        let instance = &mut draft.instance;
        let name = pattern.name.as_ref().map_or(op.name(), |name| &name.text);
        let (node, value) = if op == Op::Var {
            if self.spec.variables.is_empty() {
                let error = Diagnostic::mistyped(pattern.span, "nothing says where variables live");
                return Err(error.note("declare `variables in NONTERMINAL`"));
            }
            let Some(&contract) = self.spec.variables.get(&ty) else { return Ok(Vec::new()) };
            let node = instance.add_variable(&self.spec, name, contract);
            (node, self.register_value(instance, instance.registers.len() - 1))
        } else {
            let (slot, value) = match op {
                Op::Label => {
                    let (label, following) = instance.add_label(&self.spec, name);
                    (label, Value::Label(label, following))
                }
                Op::ObjectAddr => {
                    let slot = instance.add_number(name, NumberKind::Symbol);
                    instance.given.push(self.spec.symbols.holds(Int::Number(slot)));
                    (slot, Value::Symbol(slot))
                }
                Op::FrameAddr => {
                    let slot = self.add_frame_offset(instance, name, pattern.span)?;
                    (slot, Value::Int(Int::Number(slot)))
                }
                _ => {
                    let slot = instance.add_number(name, NumberKind::Value(ty));
                    (slot, Value::Int(Int::Number(slot)))
                }
            };
            (instance.add_node(Node::Leaf(op, ty, slot)), value)
        };
        if pattern.name.is_some() {
            draft.locals.bind(name, value);
        }
        Ok(vec![(draft, node)])
    }

    /// Adds the slot of an offset in the frame.
    pub(super) fn add_frame_offset(
        &self,
        instance: &mut Instance,
        name: &str,
        span: Span,
    ) -> Result<usize> {
        if self.spec.frame.is_none() {
            let error = Diagnostic::mistyped(span, "nothing says where the frame is");
            return Err(error.note("declare `frame REGISTER from LOW to HIGH`"));
        }
        let slot =
            instance.add_number(name, NumberKind::Value(crate::offset_type(self.spec.layout())));
        instance.given.push(self.spec.frame_offsets.holds(Int::Number(slot)));
        Ok(slot)
    }

    /// Why `pattern` has no typing: the innermost part that has none, and what it could have been.
    pub(super) fn untypable(&self, pattern: &'a Pattern, draft: &Draft<'a>) -> Diagnostic {
        let places = |part: &'a Pattern| -> Option<Vec<String>> {
            let op = Op::named(&draft.resolve(&part.head).text);
            if matches!(op, Some(Op::Var | Op::Label)) {
                return Some(vec![part.head.text.clone()]);
            }
            let unfolded = self.unfold(part, None, draft).ok()?;
            let name = |(draft, node): &(Draft, usize)| {
                draft
                    .instance
                    .place(&self.spec, *node)
                    .map_or("a statement".into(), |place| place.to_string())
            };
            Some(itertools::Itertools::unique(unfolded.iter().map(name)).collect())
        };
        let operands: Vec<_> =
            pattern.operands.iter().map(|operand| (operand, places(operand))).collect();
        if let Some((inner, _)) =
            operands.iter().find(|(_, places)| places.as_ref().is_some_and(Vec::is_empty))
        {
            return self.untypable(inner, draft);
        }
        let head = draft.resolve(&pattern.head).text;
        let written = pattern
            .suffixes
            .iter()
            .fold(head.clone(), |text, suffix| format!("{text}.{}", draft.resolve(suffix).text));
        let op = Op::named(&head);
        let suffix =
            pattern.suffixes.first().and_then(|suffix| Type::named(&draft.resolve(suffix).text));
        let signatures = op
            .iter()
            .flat_map(|op| &self.signatures[op])
            .filter(|signature| suffix.is_none_or(|ty| ty == signature.ty));
        let forms: Vec<_> = signatures.take(3).map(|signature| format!("`{signature}`")).collect();
        let mut error = Diagnostic::mistyped(
            pattern.head.span,
            match op {
                Some(Op::Var) => "`Var` stands only directly under `Content` or `Assign`".into(),
                Some(Op::Label) => "`Label` stands only under `If` and `Goto`".into(),
                _ if forms.is_empty() => format!("there is no `{written}`"),
                _ => format!("`{written}` cannot take these operands"),
            },
        );
        for (operand, places) in operands.iter().filter(|_| !forms.is_empty()) {
            let variables = || self.spec.variables.keys().map(|ty| format!("Var.{ty}")).collect();
            let places =
                places.clone().map(|places| if places == ["Var"] { variables() } else { places });
            error.labels.extend(
                places
                    .map(|places| source::Label { span: operand.span, text: places.join(" or ") }),
            );
        }
        if forms.is_empty() {
            error
        } else {
            error.note(format!("well-typed uses include {}", forms.join(", ")))
        }
    }
}
