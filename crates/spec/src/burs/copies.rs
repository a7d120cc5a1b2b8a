//! Moves, spills and reloads. Each is an ordinary rule on a contract of its own, whose value is
//! the whole register.

use super::Reader;
use super::pattern::Draft;
use super::syntax::{CopySyntax, RuleSyntax};
use crate::{Contract, Instance, Purpose};
use formula::{Int, Name, Result};
use ir::{Op, Type};
use source::{Diagnostic, Diagnostics};

impl<'a> Reader<'a> {
    pub(super) fn copy_instance(
        &mut self,
        syntax: &'a RuleSyntax,
        copy: &CopySyntax,
        errors: &mut Diagnostics,
    ) -> Result<Instance> {
        let CopySyntax { purpose, from, to, class } = copy;
        // A procedure that calls saves its return address as it would spill a value.
        let link = self.spec.abi.iter().filter(|_| *purpose != Purpose::Move);
        let link = link.filter_map(|abi| abi.link).collect();
        let (class, width) = match class {
            Some(name) => self.class(name)?,
            None => (self.spec.allocatable | link, self.spec.machine.register_width),
        };
        let error = |message| Diagnostic::mistyped(syntax.span, message);
        let ty = Type::integer(width, false)
            .ok_or_else(|| error("a move copies 8, 16, 32 or 64 bits"))?;
        let clauses = &syntax.clauses;
        if !(clauses.loops.is_empty() && clauses.ties.is_empty() && clauses.pins.is_empty()) {
            return Err(error("this copies any register: it has no `for`, `tie` or `pin`"));
        }
        if *purpose == Purpose::Move && !clauses.whens.is_empty() {
            return Err(error("a move always applies: it has no `when`"));
        }
        let holds = Contract::low_bits_hold(width, width);
        let whole = Contract::register(usize::MAX, "register", ty, class, holds, syntax.span);
        let whole = self.spec.add_contract(whole);

        let mut draft = Draft::of(clauses);
        let slot = match purpose {
            Purpose::Spill => Some(self.add_slot(&mut draft, to, ty)?),
            Purpose::Reload => Some(self.add_slot(&mut draft, from, ty)?),
            _ => None,
        };
        let source = (*purpose != Purpose::Reload).then(|| {
            let node = draft.instance.add_operand(&self.spec, &from.text, whole);
            draft.locals.bind(&from.text, self.register_value(&draft.instance, 0));
            node
        });
        match (slot, source) {
            (Some(slot), Some(source)) => {
                draft.instance.add_operator(Op::Assign, ty, vec![slot, source]);
            }
            (slot, _) => {
                let register = draft.instance.add_result_register(&self.spec, &to.text, whole);
                if let Some(slot) = slot {
                    draft.instance.add_operator(Op::Content, ty, vec![slot]);
                    draft.instance.registers[register].class = class;
                }
                draft.locals.bind(&to.text, self.register_value(&draft.instance, register));
            }
        }
        self.add_temps(&mut draft, clauses);
        Ok(self.finish(draft, syntax, errors))
    }

    /// Adds the address of a place in the frame for a value of `ty`, and gives its node.
    fn add_slot(&self, draft: &mut Draft, name: &Name, ty: Type) -> Result<usize> {
        let slot = self.add_frame_offset(&mut draft.instance, &name.text, name.span)?;
        let offset = Int::Number(slot);
        draft.instance.given.push(offset.clone().aligned(ty.bytes(self.spec.layout()).into()));
        draft.locals.bind(&name.text, formula::Value::Int(offset));
        Ok(draft.instance.add_node(crate::Node::Leaf(Op::FrameAddr, Type::Ptr, slot)))
    }
}
