//! What a rule yields: which contract, and what stands in its fields.

use super::Reader;
use super::contracts::{Form, Kind};
use super::pattern::Draft;
use super::syntax::{FieldKind, Yield};
use crate::{NumberKind, Role, Use};
use formula::{Expr, Int, Leaf, Result, Value};
use ir::Type;
use machine::RegisterSet;
use source::Diagnostic;

impl<'a> Reader<'a> {
    /// Gives `draft` its result, and says whether the nonterminal has the type `ty`.
    pub(super) fn add_result(
        &self,
        draft: &mut Draft<'a>,
        result: &Yield,
        ty: Type,
    ) -> Result<bool> {
        let declared = self.nonterminal(&draft.resolve(&result.nonterminal))?;
        let mut forms = self.forms(declared, &result.suffixes, draft)?;
        forms.retain(|form| self.spec[form.contract].ty == ty);
        let Some(&first) = forms.first() else { return Ok(false) };
        let error = |message: &str| Diagnostic::mistyped(result.span, message);
        let mut yielded = Use {
            name: String::new(),
            contract: first.contract,
            registers: Vec::new(),
            numbers: Vec::new(),
        };
        match (declared.kind, &result.name, result.arguments.as_deref()) {
            (Kind::Register, name, None) => {
                let name = name.as_ref().map_or("result", |name| &name.text);
                let slot = draft.instance.add_result_register(&self.spec, name, first.contract);
                draft.locals.bind(name, self.register_value(&draft.instance, slot));
                return Ok(true);
            }
            (Kind::Register, None, Some([register])) => {
                yielded.registers.push(self.passed_register(draft, register, first, 0)?)
            }
            (Kind::Register, ..) => {
                return Err(error("write `d: N` for a new register, or `N(a)` to reuse one"));
            }
            (Kind::Constant, _, Some([number])) => {
                yielded.numbers.push(self.selection_time(number, &draft.locals)?)
            }
            (Kind::Constant, _, None) => {
                let slots = draft.instance.numbers.iter().enumerate();
                match slots
                    .filter(|(_, slot)| matches!(slot.kind, NumberKind::Value(_)))
                    .collect::<Vec<_>>()[..]
                {
                    [(slot, _)] => yielded.numbers.push(Int::Number(slot)),
                    _ => return Err(error("say which number this is, as in `imm(a + b)`")),
                }
            }
            (Kind::Constant, ..) => return Err(error("a constant has one number")),
            (_, Some(name), _) => {
                return Err(Diagnostic::mistyped(name.span, "only a register result has a name"));
            }
            (_, None, arguments) => {
                if forms.iter().any(|form| {
                    form.shape.map(|shape| shape.span) != first.shape.map(|shape| shape.span)
                }) {
                    return Err(error(
                        "this nonterminal has several shapes; say which, as in `addr.based(b, c)`",
                    ));
                }
                self.fill_fields(
                    draft,
                    &mut yielded,
                    forms,
                    arguments.unwrap_or_default(),
                    result,
                )?;
            }
        }
        draft.instance.result = Some(yielded);
        Ok(true)
    }

    fn fill_fields(
        &self,
        draft: &mut Draft<'a>,
        yielded: &mut Use,
        mut forms: Vec<&Form>,
        arguments: &[Expr],
        result: &Yield,
    ) -> Result<()> {
        let fields = forms[0].shape.map_or(&[][..], |shape| &shape.fields);
        if fields.len() != arguments.len() {
            let names: Vec<_> = fields.iter().map(|(name, _)| name.text.as_str()).collect();
            return Err(Diagnostic::mistyped(
                result.span,
                format!("this shape has the fields ({})", names.join(", ")),
            ));
        }
        let mut choice = 0;
        for ((_, kind), argument) in fields.iter().zip(arguments) {
            match kind {
                FieldKind::Register(_) => yielded.registers.push(self.passed_register(
                    draft,
                    argument,
                    forms[0],
                    yielded.registers.len(),
                )?),
                FieldKind::Number => {
                    yielded.numbers.push(self.selection_time(argument, &draft.locals)?)
                }
                FieldKind::Symbol => match self.elaborator().value(argument, &draft.locals)? {
                    Value::Symbol(slot) => yielded.numbers.push(Int::Number(slot)),
                    other => return Err(other.in_place_of("a symbol", argument.span)),
                },
                FieldKind::Choice(choices) => {
                    let value = self.elaborator().value(argument, &draft.locals)?;
                    forms.retain(
                        |form| matches!(&value, Value::Text(text) if text == form.choices[choice]),
                    );
                    if forms.is_empty() {
                        let quoted: Vec<_> =
                            choices.iter().map(|choice| format!("{:?}", choice.text)).collect();
                        return Err(value.in_place_of(&quoted.join(" or "), argument.span));
                    }
                    choice += 1;
                }
            }
        }
        yielded.contract = forms[0].contract;
        Ok(())
    }

    /// The slot of a register that is passed on in a field.
    fn passed_register(
        &self,
        draft: &mut Draft<'a>,
        argument: &Expr,
        form: &Form,
        field: usize,
    ) -> Result<usize> {
        let machine = &self.spec.machine;
        let class = self.spec[form.contract].registers[field].class;
        let (leaf, width) = match self.elaborator().value(argument, &draft.locals)? {
            Value::Register(leaf, width) => (leaf, width),
            other => return Err(other.in_place_of("a register", argument.span)),
        };
        if Some(width) != machine.class_width(class) {
            return Err(Diagnostic::mistyped(
                argument.span,
                "this register is not as wide as the field",
            ));
        }
        Ok(match leaf {
            Leaf::Register(register) => {
                // One that can be allocated must be known to the allocator, as a pinned temp is.
                let role =
                    if self.spec.allocatable.contains(register) { Role::Temp } else { Role::Named };
                let (name, class) =
                    (&machine.registers[register].name, RegisterSet::only(register));
                let slots = &draft.instance.registers;
                let known = slots.iter().position(|slot| (slot.class, slot.role) == (class, role));
                known.unwrap_or_else(|| draft.instance.add_register(name, class, role))
            }
            Leaf::Input(slot) => slot,
            _ => unreachable!("a register is a slot or one of the machine's"),
        })
    }
}
