//! Remopla's assignments and arguments.

use super::Parsed;
use super::declarations::Signature;
use super::expression::Place;
use super::lists::Lists;
use super::parser::Parser;
use super::types::Type;
use crate::{Assign, Cells, Expr, Kind, Op, Quantifier, Time, Value};
use source::Diagnostic;

/// The data part of a rule, before it is put into normal form.
#[derive(Default)]
pub struct Effect {
    pub guard: Vec<Expr>,
    pub assigns: Vec<Assign>,
}

impl Parser<'_> {
    /// The `, x = e` that may follow a jump or a call.
    pub fn trailing(&mut self, effect: &mut Effect) -> Parsed<()> {
        while self.tokens.eat(",") {
            self.assignment(effect)?;
        }
        Ok(())
    }

    pub fn assignment(&mut self, effect: &mut Effect) -> Parsed<()> {
        let Some(quantifier) = self.quantifier()? else {
            let target = self.target()?;
            return self.assignment_to(&target, effect);
        };
        let mut inner = Effect::default();
        self.tokens.enter()?;
        self.assignment(&mut inner)?;
        self.tokens.leave();
        self.bound.pop();
        if let [Assign { var, index: Some(Expr::Bound(0)), value: Value::Is(value), .. }] =
            &inner.assigns[..]
            && self.model[*var].cells.map(Cells::every) == Some(quantifier)
            && self.bound.is_empty()
            && !value.has_bound()
        {
            effect.assigns.push(Assign::new(*var, Value::Is(value.clone())));
            return Ok(());
        }
        // What is written is freed, and the instances become conditions on its new value.
        let constraints = inner.assigns.iter().filter_map(|assign| assign.constraint(&self.model));
        inner.guard.extend(constraints);
        if !inner.guard.is_empty() {
            effect.guard.push(Expr::Quantified(quantifier, Box::new(Expr::all(inner.guard))));
        }
        effect.assigns.extend(inner.assigns.into_iter().map(|assign| Assign {
            index: assign.index.filter(|index| !index.has_bound()),
            ..Assign::any(assign.var)
        }));
        Ok(())
    }

    pub fn target(&mut self) -> Parsed<Place> {
        self.tokens.start_expression();
        Ok(Place { time: Time::New, ..self.place()? })
    }

    /// The rest of an assignment, from its `=` or `!=`.
    pub fn assignment_to(&mut self, target: &Place, effect: &mut Effect) -> Parsed<()> {
        if self.tokens.is("!=") && self.model[target.vars[0]].kind != Kind::Bool {
            self.tokens.take();
            let new = self.scalar(target)?;
            effect.guard.push(Expr::binary(Op::Unequal, new, self.expression(false)?));
            return Ok(());
        }
        self.tokens.expect("=")?;
        if self.tokens.eat("undef") {
            self.undefine(target, effect);
        } else {
            effect.assigns.extend(self.value_for(target)?);
        }
        Ok(())
    }

    fn undefine(&self, target: &Place, effect: &mut Effect) {
        for &var in &target.vars {
            let assign = Assign { index: target.index.clone(), ..Assign::any(var) };
            if let Type::Enum(members) = self.shapes[var.index()].element
                && members as u64 <= self.model[var].max()
            {
                let member = Quantifier { is_universal: false, low: 0, high: members as i64 - 1 };
                effect.guard.push(assign.of_each_cell(&self.model, |mut index| {
                    index.iter_mut().for_each(Expr::deepen);
                    let new = Expr::read(var, Time::New, index);
                    Expr::Quantified(member, Box::new(Expr::binary(Op::Equal, new, Expr::Bound(0))))
                }));
            }
            effect.assigns.push(assign);
        }
    }

    /// Reads a value of `target`'s type, and assigns it.
    pub fn value_for(&mut self, target: &Place) -> Parsed<Vec<Assign>> {
        if self.is_compound(target) {
            let source = self.place()?;
            return self.copy(target, &source);
        }
        let var = target.vars[0];
        let value = Value::Is(self.expression(self.model[var].kind == Kind::Bool)?);
        Ok(vec![Assign { var, time: target.time, index: target.index.clone(), value }])
    }

    pub fn copy(&self, target: &Place, source: &Place) -> Parsed<Vec<Assign>> {
        let shape = |place: &Place| {
            let var = place.vars[0];
            let dimensions = &self.shapes[var.index()].dimensions[..];
            let dimensions = if place.index.is_some() { &[] } else { dimensions };
            (place.structure, self.model[var].kind == Kind::Bool, dimensions)
        };
        if shape(target) != shape(source) {
            return Err(Diagnostic::mistyped(source.span, "this does not have the type wanted")
                .note("arrays must have equal bounds, and structs the same type")
                .into());
        }
        if source.time != Time::Old {
            return Err(Diagnostic::syntax(source.span, "a whole value cannot be primed").into());
        }
        let assign = |(&var, &from)| {
            let value = Value::Is(Expr::read(from, Time::Old, source.index.clone()));
            Assign { var, time: target.time, index: target.index.clone(), value }
        };
        Ok(target.vars.iter().zip(&source.vars).map(assign).collect())
    }

    /// The arguments of a call, with their parentheses. One left out is arbitrary.
    pub fn arguments(&mut self, callee: &Signature) -> Parsed<Vec<Assign>> {
        let mut parameters = callee.parameters.iter();
        let arguments = self.parenthesised(|parser| {
            let span = parser.tokens.peek().span;
            let (_, parameter) = parameters.next().ok_or_else(|| {
                let message = format!("too many arguments for `{}`", callee.name.text);
                Diagnostic::mistyped(span, message)
            })?;
            match parser.tokens.eat("undef") {
                true => Ok(Vec::new()),
                false => parser.value_for(&Place::whole(parameter, Time::Callee, span)),
            }
        })?;
        Ok(arguments.into_iter().flatten().collect())
    }
}

impl Expr {
    /// Prepares an integer expression to stand under one more quantifier.
    fn deepen(&mut self) {
        self.rewrite(&mut |part| {
            if let Expr::Bound(out) = part {
                *out += 1;
            }
        });
    }
}
