//! The `abi` declaration, and the rules that call, enter and leave procedures.

use super::Reader;
use super::pattern::Draft;
use super::syntax::{AbiSyntax, Item, Outcome, Pattern, RuleSyntax};
use crate::{Abi, ContractId, Instance, Node, NumberKind, Purpose, Rule, Use};
use formula::{Int, IntBinary, Locals, Name, Result, Value};
use ir::{Op, Type};
use machine::RegisterSet;
use source::{Diagnostic, Diagnostics};
use std::collections::BTreeMap;

/// The name of the rule that an `abi` stands for.
pub(super) const AGREEMENT: &str = "abi";

impl<'a> Reader<'a> {
    pub(super) fn declare_abi(&mut self, item: &'a Item) -> Result<()> {
        let Item::Abi(syntax) = item else { return Ok(()) };
        if self.spec.abi.is_some() {
            return Err(Diagnostic::duplicate(syntax.span, "declaration", "abi"));
        }
        if syntax.passes.iter().chain(&syntax.receives).any(|name| self.broken.contains(&name.text))
        {
            return Ok(());
        }
        self.spec.abi = Some(self.abi(syntax)?);
        Ok(())
    }

    fn abi(&self, syntax: &AbiSyntax) -> Result<Abi> {
        let stack = self.spec.frame.ok_or_else(|| {
            Diagnostic::mistyped(syntax.span, "nothing says which register is the stack pointer")
                .note("declare `frame REGISTER from 0 to HIGH`")
        })?;
        let preserved = self.classes.union(&syntax.preserved)? - RegisterSet::only(stack);
        let link = match syntax.link.text.as_str() {
            "stack" => None,
            _ => Some(self.classes.register(&syntax.link)?),
        };
        let layout = self.spec.layout();
        let holds_no_address = |&link: &usize| {
            let described = &self.spec.machine.registers[link];
            link == stack
                || described.fixed.is_some()
                || [layout.pointer_width, self.spec.machine.register_width] != [described.width; 2]
        };
        if link.iter().any(|link| holds_no_address(link) || preserved.contains(*link)) {
            let message = "this register cannot take the return address";
            return Err(Diagnostic::mistyped(syntax.link.span, message));
        }
        let carrier = |name: &Name, taken: &[usize]| {
            let register = self.classes.register(name)?;
            let is_free = !preserved.contains(register) && link != Some(register);
            if is_free && self.spec.allocatable.contains(register) && !taken.contains(&register) {
                return Ok(register);
            }
            Err(Diagnostic::mistyped(name.span, "this register cannot carry a value here")
                .note("it must be one that can be allocated, and have no other part in the `abi`"))
        };
        let mut arguments = Vec::new();
        for name in &syntax.arguments {
            arguments.push(carrier(name, &arguments)?);
        }
        let least = self.spec.machine.register_width.max(layout.pointer_width) / 8;
        let alignment = self.elaborator().constant(&syntax.alignment, &Locals::default())?;
        let alignment = u64::try_from(alignment).ok().filter(|&alignment| {
            alignment.is_power_of_two() && (least.into()..=4096).contains(&alignment)
        });
        let abi = Abi {
            span: syntax.span,
            extent: syntax.extent,
            stack,
            alignment: alignment.ok_or_else(|| {
                let message = format!("the alignment is a power of two, from {least} to 4096");
                Diagnostic::mistyped(syntax.alignment.span, message)
            })?,
            arguments,
            result: carrier(&syntax.result, &[])?,
            preserved,
            link,
            passed: self.carried(&syntax.passes)?,
            received: self.carried(&syntax.receives)?,
        };
        let types = || abi.passed.keys().chain(abi.received.keys());
        match types().find(|ty| !abi.passed.contains_key(ty) || !abi.received.contains_key(ty)) {
            Some(ty) => Err(Diagnostic::mistyped(
                syntax.span,
                format!("only one of `passes` and `receives` has a nonterminal for `{ty}`"),
            )),
            None => Ok(abi),
        }
    }

    /// The contracts of values that travel in whichever register the convention says.
    fn carried(&self, names: &[Name]) -> Result<BTreeMap<Type, ContractId>> {
        let contracts = self.register_contracts(names)?;
        let is_limited = |&&id: &&ContractId| {
            let contract = &self.spec[id];
            !(self.spec.allocatable - contract.registers[0].class).is_empty()
                || !contract.named_registers(&self.spec.machine).is_empty()
        };
        match contracts.values().find(is_limited) {
            Some(&id) => Err(Diagnostic::mistyped(
                names[0].span,
                format!("`{}` cannot be in just any register by itself", self.spec[id].name),
            )),
            None => Ok(contracts),
        }
    }

    /// That what a procedure passes, another may take for what it receives. It is proved as a rule.
    pub(super) fn agreement(&self) -> Option<Rule> {
        let abi = self.spec.abi.as_ref()?;
        let instance = |(ty, &passed): (&Type, &ContractId)| {
            let mut instance = Instance::default();
            instance.add_operand(&self.spec, "passed", passed);
            instance.registers[0].class = self.spec.allocatable;
            let contract = abi.received[ty];
            instance.result = Some(Use { contract, ..instance.operands[0].clone() });
            instance
        };
        let instances = abi.passed.iter().map(instance).collect();
        Some(self.unfolded(AGREEMENT, (abi.span, abi.extent), Purpose::Agreement, instances))
    }

    pub(super) fn linkage_instance(
        &self,
        abi: &Abi,
        syntax: &'a RuleSyntax,
        (op, pattern, outcome): (Op, &Pattern, Option<&Outcome>),
        errors: &mut Diagnostics,
    ) -> Result<Instance> {
        if op == Op::Return {
            return Err(Diagnostic::mistyped(pattern.span, "`Return` needs no rule")
                .note("its value goes where the `abi` says, and `EndProcedure` follows"));
        }
        let clauses = &syntax.clauses;
        let is_plain = pattern.operands.is_empty() && pattern.suffixes.is_empty();
        if !is_plain || outcome.is_some() || !clauses.loops.is_empty() {
            let name = if op == Op::Call { "callee" } else { "size" };
            return Err(Diagnostic::mistyped(syntax.span, format!("write `{name}: {op}` alone"))
                .note("the `abi` says where arguments and results go"));
        }
        if let Some(temp) = clauses.temps.first() {
            return Err(Diagnostic::mistyped(temp.span, "no register is allocated for this rule")
                .note("name one in `clobbers`"));
        }
        let mut draft = Draft::of(clauses);
        let name = pattern.name.as_ref().map_or(op.name(), |name| &name.text);
        let (instance, layout) = (&mut draft.instance, self.spec.layout());
        let number = Int::Number(0);
        let value = if op == Op::Call {
            instance.add_number(name, NumberKind::Symbol);
            instance.given.push(self.spec.symbols.holds(number.clone()));
            instance.given.push(number.aligned(self.spec.machine.code_alignment.into()));
            Value::Symbol(0)
        } else {
            instance.add_number(name, NumberKind::Value(crate::offset_type(layout)));
            let with_link = number.clone().binary(IntBinary::Add, Int::literal(abi.pushed(layout)));
            let aligns = with_link.aligned(abi.alignment);
            instance.given.push(number.clone().between(0.into(), self.spec.frame_offsets.high));
            instance.given.push(number.clone().negated().binary(IntBinary::Either, aligns));
            Value::Int(number)
        };
        instance.add_node(Node::Leaf(op, Type::Ptr, 0));
        draft.locals.bind(name, value);
        let mut instance = self.finish(draft, syntax, errors);

        let link: RegisterSet = abi.link.into_iter().collect();
        let arguments: RegisterSet = abi.arguments.iter().copied().collect();
        let (live, changes) = match op {
            Op::Call => (arguments, link),
            Op::BeginProcedure => (arguments | link, RegisterSet::default()),
            _ => (RegisterSet::only(abi.result), RegisterSet::default()),
        };
        if let Some(lost) = (instance.clobbers & (live | abi.preserved)).first() {
            let name = &self.spec.machine.registers[lost].name;
            let message = format!("the `abi` needs `{name}` here, so this rule may not clobber it");
            return Err(Diagnostic::mistyped(clauses.clobbers[0].span, message));
        }
        instance.clobbers = instance.clobbers | changes | RegisterSet::only(abi.stack);
        Ok(instance)
    }
}
