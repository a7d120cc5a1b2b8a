//! Checking an instruction's body once for all the copies that differ only in their text.

use crate::RegisterSet;
use crate::model::{Hole, Meaning};
use crate::statements::{Draft, Scope};
use crate::syntax::{InstructionSyntax, StatementSyntax};
use formula::{Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;

/// All that a body's meaning depends on.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// Where each expression stands that `for` has bound to a name that the body uses.
    bound: Vec<usize>,
    /// Each hole's name and width, whether it can be written, and whether it is an operand.
    holes: Vec<(String, u32, bool, bool)>,
}

struct Body {
    meaning: Meaning,
    named: RegisterSet,
    bypasses: bool,
}

/// The bodies of one instruction's copies.
pub(crate) struct Bodies<'a> {
    /// The names that the body uses, itself or through `for`.
    used: FxHashSet<&'a str>,
    known: FxHashMap<Key, Body>,
}

fn names<'a>(statements: &'a [StatementSyntax], visit: &mut impl FnMut(&'a str)) {
    for statement in statements {
        match statement {
            StatementSyntax::Let(_, expr) | StatementSyntax::Jump(expr) => expr.names(visit),
            StatementSyntax::Write(name, expr) => {
                visit(&name.text);
                expr.names(visit)
            }
            StatementSyntax::Store(address, value) => {
                address.names(visit);
                value.names(visit)
            }
            StatementSyntax::Use(_, arguments) => arguments.iter().for_each(|it| it.names(visit)),
            StatementSyntax::If(condition, then, otherwise) => {
                condition.names(visit);
                names(then, visit);
                names(otherwise, visit)
            }
            StatementSyntax::Trap { .. } | StatementSyntax::Stop | StatementSyntax::Bypass => {}
        }
    }
}

impl<'a> Bodies<'a> {
    pub fn new(instruction: &'a InstructionSyntax) -> Self {
        let (mut used, mut pending) = (FxHashSet::default(), Vec::new());
        names(instruction.body.as_deref().unwrap_or_default(), &mut |name| pending.push(name));
        while let Some(name) = pending.pop() {
            if !used.insert(name) {
                continue;
            }
            let rows = instruction
                .copies
                .loops
                .iter()
                .flat_map(|each| each.rows.iter().flat_map(|row| each.names.iter().zip(row)));
            for (_, expr) in rows.filter(|(bound, _)| bound.text == name) {
                expr.names(&mut |name| pending.push(name));
            }
        }
        Bodies { used, known: FxHashMap::default() }
    }

    /// Gives `draft` the meaning of `body`.
    pub fn give(
        &mut self,
        scope: Scope,
        body: &[StatementSyntax],
        draft: &mut Draft,
    ) -> Result<()> {
        let bound = draft.locals.expressions.iter().filter(|(name, _)| self.used.contains(name));
        let holes =
            draft.locals.values.iter().zip(draft.form.holes()).map(|((name, value), hole)| {
                let (width, is_writable) = match value {
                    Value::Register(_, width) => (*width, true),
                    Value::Bits(bits) => (bits.width, false),
                    _ => unreachable!("a hole holds bits"),
                };
                (name.clone(), width, is_writable, matches!(hole, Hole::Operand(_)))
            });
        let key =
            Key { bound: bound.map(|(_, expr)| expr.span.start).collect(), holes: holes.collect() };
        let in_syntax = std::mem::take(&mut draft.form.named);
        let body = match self.known.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let meaning = Meaning::Effect(scope.block(body, draft)?.into());
                place.insert(Body {
                    meaning,
                    named: draft.form.named,
                    bypasses: draft.form.bypasses,
                })
            }
        };
        let form = &mut draft.form;
        (form.meaning, form.named, form.bypasses) =
            (body.meaning.clone(), in_syntax | body.named, body.bypasses);
        Ok(())
    }
}
