//! From `nonterminal` declarations to contracts.

use super::Reader;
use super::syntax::{FieldKind, Item, NonterminalSyntax, Promises, Shape};
use crate::{
    Contract, ContractId, Meaning, Nonterminal, NumberKind, NumberSlot, Piece, RegisterSlot, Role,
};
use formula::{Bits, BitsKind, Elaborator, Expr, Int, Leaf, Locals, Name, Result, Value};
use ir::{Op, Type};
use itertools::Itertools;
use machine::RegisterSet;
use source::{Diagnostic, Span};

/// The most combinations of choices in one shape.
const MAX_CHOICES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Register,
    Constant,
    Address,
    Memory,
    Flags,
    Operand,
}

const KINDS: [(&str, Kind); 6] = [
    ("register", Kind::Register),
    ("constant", Kind::Constant),
    ("address", Kind::Address),
    ("memory", Kind::Memory),
    ("flags", Kind::Flags),
    ("operand", Kind::Operand),
];

/// A nonterminal and its contracts.
pub(super) struct Declared<'a> {
    pub index: usize,
    pub kind: Kind,
    pub names_its_types: bool,
    pub shapes: &'a [Shape],
    pub forms: Vec<Form<'a>>,
}

/// A contract, and the shape and choices that it stands for.
pub(super) struct Form<'a> {
    pub contract: ContractId,
    pub shape: Option<&'a Shape>,
    /// One for each field that is a choice.
    pub choices: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    pub(super) fn nonterminal(&self, name: &Name) -> Result<&Declared<'a>> {
        let unknown = || {
            Diagnostic::unknown(
                name.span,
                "nonterminal",
                &name.text,
                self.nonterminals.keys().copied(),
            )
        };
        self.nonterminals.get(name.text.as_str()).ok_or_else(unknown)
    }

    pub(super) fn declare_nonterminal(&mut self, item: &'a Item) -> Result<()> {
        let Item::Nonterminal(syntax) = item else { return Ok(()) };
        let Name { text: name, span } = &syntax.name;
        if self.nonterminals.contains_key(name.as_str()) {
            return Err(Diagnostic::duplicate(*span, "nonterminal", name));
        }
        if Op::named(name).is_some() {
            return Err(Diagnostic::duplicate(*span, "name", name).note("it is an operator"));
        }
        let declared = self.declared(syntax).inspect_err(|_| self.broken.extend([name.clone()]))?;
        self.spec.nonterminals.push(Nonterminal { name: name.clone(), span: *span });
        self.nonterminals.insert(name, declared);
        Ok(())
    }

    fn declared(&mut self, syntax: &'a NonterminalSyntax) -> Result<Declared<'a>> {
        let unknown = || {
            Diagnostic::unknown(
                syntax.kind.span,
                "kind of nonterminal",
                &syntax.kind.text,
                KINDS.map(|(name, _)| name),
            )
        };
        let kind = KINDS.iter().find(|(name, _)| *name == syntax.kind.text).ok_or_else(unknown)?.1;
        check_clauses(syntax, kind)?;
        let (class, width) = match &syntax.class {
            Some(name) => self.class(name)?,
            None => (self.spec.allocatable, self.spec.machine.register_width),
        };
        let layout = self.spec.layout();
        let types = match (&syntax.types, kind) {
            (Some(names), _) => self.types(names)?,
            (None, Kind::Address) => vec![Type::Ptr],
            (None, Kind::Flags) => vec![Type::I32],
            (None, _) => Type::ALL.into_iter().filter(|ty| ty.width(layout) <= width).collect(),
        };
        let index = self.spec.nonterminals.len();
        let mut forms = Vec::new();
        for ty in types {
            if kind == Kind::Register && ty.width(layout) > width {
                return Err(Diagnostic::mistyped(
                    syntax.name.span,
                    format!("a register of {width} bits cannot hold a value of `{ty}`"),
                ));
            }
            let simple = match kind {
                Kind::Register => Some(self.register_contract(syntax, index, ty, class, width)?),
                Kind::Constant => Some(self.constant_contract(syntax, index, ty)?),
                _ => None,
            };
            forms.extend(simple.map(|contract| Form {
                contract: self.spec.add_contract(contract),
                shape: None,
                choices: Vec::new(),
            }));
            for shape in &syntax.shapes {
                for choices in choices(shape)? {
                    let contract = self.shape_contract(syntax, kind, shape, &choices, index, ty)?;
                    forms.push(Form {
                        contract: self.spec.add_contract(contract),
                        shape: Some(shape),
                        choices,
                    });
                }
            }
        }
        Ok(Declared {
            index,
            kind,
            names_its_types: syntax.types.is_some(),
            shapes: &syntax.shapes,
            forms,
        })
    }

    /// A class whose registers have one width, and that width.
    pub(super) fn class(&self, name: &Name) -> Result<(RegisterSet, u32)> {
        let class = self.classes.find(name)?;
        let width = self
            .spec
            .machine
            .class_width(class)
            .ok_or_else(|| Diagnostic::mistyped(name.span, "this class mixes widths"))?;
        Ok((class, width))
    }

    /// `value`, and what is known of its type.
    fn about_value(&self, ty: Type, value: Value) -> Locals<'a> {
        let mut locals = Locals::default();
        locals.bind("value", value);
        locals.bind("type", Value::Text(ty.name().into()));
        locals
    }

    fn run_time(&self, ty: Type) -> (Elaborator<'_>, Locals<'a>) {
        let width = ty.width(self.spec.layout());
        (
            Elaborator { value_width: Some(width), ..self.elaborator() },
            self.about_value(ty, Value::Bits(Bits::leaf(Leaf::Value, width))),
        )
    }

    pub(super) fn register_contract(
        &self,
        syntax: &NonterminalSyntax,
        index: usize,
        ty: Type,
        class: RegisterSet,
        width: u32,
    ) -> Result<Contract> {
        let (elaborator, mut locals) = self.run_time(ty);
        locals.bind(&syntax.name.text, Value::Register(Leaf::Input(0), width));
        let holds = match &syntax.own.holds {
            Some(expr) => self.stable(
                Elaborator { register_width: width, ..elaborator }.condition(expr, &locals)?,
                expr,
            )?,
            None => Contract::low_bits_hold(width, ty.width(self.spec.layout())),
        };
        let span = syntax.own.holds.as_ref().map_or(syntax.name.span, |holds| holds.span);
        Ok(Contract::register(index, &syntax.name.text, ty, class, holds, span))
    }

    fn constant_contract(
        &self,
        syntax: &NonterminalSyntax,
        index: usize,
        ty: Type,
    ) -> Result<Contract> {
        let mut locals = self.about_value(ty, Value::Int(Int::Number(0)));
        locals.bind(&syntax.name.text, Value::Int(Int::Number(0)));
        let when = syntax.own.when.as_ref();
        Ok(Contract {
            nonterminal: index,
            name: syntax.name.text.clone(),
            ty,
            registers: Vec::new(),
            numbers: vec![NumberSlot { name: String::new(), kind: NumberKind::Value(ty) }],
            when: when.map_or(Ok(Int::TRUE), |when| self.selection_time(when, &locals))?,
            inferred: when.is_none(),
            meaning: Meaning::Constant,
            text: Some(vec![Piece::Number(Int::Number(0))]),
            span: when.map_or(syntax.name.span, |when| when.span),
        })
    }

    fn shape_contract(
        &self,
        syntax: &NonterminalSyntax,
        kind: Kind,
        shape: &Shape,
        choices: &[&str],
        index: usize,
        ty: Type,
    ) -> Result<Contract> {
        let (elaborator, mut locals) = self.run_time(ty);
        let (mut registers, mut numbers, mut when) = (Vec::new(), Vec::new(), Int::TRUE);
        let mut choice = choices.iter();
        for (Name { text: name, span }, field) in &shape.fields {
            if locals.get(name).is_some() {
                return Err(Diagnostic::duplicate(*span, "field", name));
            }
            let mut number = |kind| {
                numbers.push(NumberSlot { name: name.clone(), kind });
                numbers.len() - 1
            };
            let value = match field {
                FieldKind::Number => Value::Int(Int::Number(number(NumberKind::Field))),
                FieldKind::Symbol => {
                    let slot = number(NumberKind::Symbol);
                    when = when.and(self.spec.symbols.holds(Int::Number(slot)));
                    Value::Symbol(slot)
                }
                FieldKind::Choice(_) => {
                    Value::Text(choice.next().map_or_else(String::new, |text| text.to_string()))
                }
                FieldKind::Register(class) => {
                    let (class, width) = self.class(class)?;
                    registers.push(RegisterSlot { name: name.clone(), class, role: Role::Input });
                    Value::Register(Leaf::Input(registers.len() - 1), width)
                }
            };
            locals.bind(name, value);
        }
        let Promises { when: stated, holds, at, text } = &shape.promises;
        let meaning = match (holds, at, text) {
            (Some(_), Some(at), _) => {
                return Err(Diagnostic::syntax(at.span, "a shape has `holds` or `at`, not both"));
            }
            (Some(holds), ..) => {
                Meaning::Holds(self.stable(elaborator.condition(holds, &locals)?, holds)?)
            }
            (_, Some(at), _) => {
                let address =
                    self.stable(elaborator.bits(at, &locals, elaborator.pointer_width)?, at)?;
                if address.contains(&|kind| *kind == BitsKind::Leaf(Leaf::Value)) {
                    return Err(Diagnostic::mistyped(
                        at.span,
                        "an address cannot depend on the value stored there",
                    ));
                }
                Meaning::At(address)
            }
            (.., Some(_)) if kind == Kind::Memory => Meaning::AtText,
            (.., Some(_)) if kind != Kind::Flags => Meaning::Text,
            _ => {
                return Err(Diagnostic::syntax(
                    shape.span,
                    "this shape needs `holds`, to say how it stands for its value",
                ));
            }
        };
        let shape_name = shape.name.iter().map(|name| name.text.as_str());
        let contract = Contract {
            nonterminal: index,
            name: std::iter::once(syntax.name.text.as_str())
                .chain(shape_name)
                .chain(choices.iter().copied())
                .join("."),
            ty,
            inferred: stated.is_none() && numbers.iter().any(|slot| slot.kind == NumberKind::Field),
            when: when.and(
                stated
                    .as_ref()
                    .map_or(Ok(Int::TRUE), |stated| self.selection_time(stated, &locals))?,
            ),
            text: text.as_ref().map(|text| self.pieces(text, &locals, &[])).transpose()?,
            registers,
            numbers,
            meaning,
            span: shape.span,
        };
        self.check_text(&contract, text.as_ref().map_or(shape.span, |text| text.span))?;
        Ok(contract)
    }

    /// Checks that a contract depends on nothing that the allocator could overwrite unawares, and
    /// that text which has to give it its meaning has one.
    fn check_text(&self, contract: &Contract, span: Span) -> Result<()> {
        self.check_named(contract.named_registers(&self.spec.machine), span)?;
        if contract.means_its_text() && !contract.denotes(&self.spec.machine) {
            let error = Diagnostic::mistyped(span, "the machine has no operand written like this");
            return Err(error.note("say what it means with `holds` or `at`"));
        }
        Ok(())
    }

    fn check_named(&self, named: RegisterSet, span: Span) -> Result<()> {
        let Some(register) = (named & self.spec.allocatable).first() else { return Ok(()) };
        let name = &self.spec.machine.registers[register].name;
        Err(Diagnostic::mistyped(
            span,
            format!("a contract cannot rely on `{name}`, which can be allocated"),
        )
        .note(format!("make it a field, or declare `reserve {name}`")))
    }

    /// Refuses an expression whose value could change between one rule and the next.
    fn stable(&self, bits: Bits, expr: &Expr) -> Result<Bits> {
        if bits.contains(&|kind| {
            matches!(
                kind,
                BitsKind::Load(_) | BitsKind::Leaf(Leaf::Pc | Leaf::NextPc | Leaf::Undefined(..))
            )
        }) {
            let error = Diagnostic::mistyped(
                expr.span,
                "a contract depends only on its fields and on registers",
            );
            return Err(error.note("`at ADDRESS` says that a value is in memory"));
        }
        let mut named = RegisterSet::default();
        bits.registers(&mut named);
        self.check_named(named, expr.span).map(|()| bits)
    }
}

fn check_clauses(syntax: &NonterminalSyntax, kind: Kind) -> Result<()> {
    let Promises { when, holds, at, text } = &syntax.own;
    let span = |expr: &Option<Expr>| expr.as_ref().map(|expr| expr.span);
    let simple = matches!(kind, Kind::Register | Kind::Constant);
    let misplaced = [
        ("in", syntax.class.as_ref().map(|class| class.span).filter(|_| kind != Kind::Register)),
        ("holds", span(holds).filter(|_| kind != Kind::Register)),
        ("when", span(when).filter(|_| kind != Kind::Constant)),
        ("at", span(at)),
        ("text", text.as_ref().map(|text| text.span)),
        ("shape", syntax.shapes.first().map(|shape| shape.span).filter(|_| simple)),
    ];
    if let Some((word, Some(span))) = misplaced.into_iter().find(|(_, span)| span.is_some()) {
        let hint = match kind {
            Kind::Register => "a register nonterminal takes `in`, `for` and `holds`",
            Kind::Constant => "a constant nonterminal takes `for` and `when`",
            _ => "this kind takes `for`, and then each `shape` with its own clauses",
        };
        return Err(Diagnostic::syntax(span, format!("`{word}` does not belong here")).note(hint));
    }
    if !simple && syntax.shapes.is_empty() {
        return Err(Diagnostic::syntax(
            syntax.kind.span,
            "this kind of nonterminal needs a `shape`",
        ));
    }
    let mut seen = Vec::new();
    for shape in syntax.shapes.iter().filter(|_| syntax.shapes.len() > 1) {
        let name = shape
            .name
            .as_ref()
            .ok_or_else(|| Diagnostic::syntax(shape.span, "each of several shapes needs a name"))?;
        if seen.contains(&&name.text) {
            return Err(Diagnostic::duplicate(name.span, "shape", &name.text));
        }
        seen.push(&name.text);
    }
    Ok(())
}

/// Every way of making the shape's choices.
fn choices(shape: &Shape) -> Result<Vec<Vec<&str>>> {
    let lists = shape
        .fields
        .iter()
        .filter_map(|(_, kind)| if let FieldKind::Choice(list) = kind { Some(list) } else { None });
    let all: Vec<_> = lists
        .map(|list| list.iter().map(|choice| choice.text.as_str()))
        .multi_cartesian_product()
        .take(MAX_CHOICES + 1)
        .collect();
    if all.len() > MAX_CHOICES {
        return Err(Diagnostic::limit(
            shape.span,
            format!("this shape has more than {MAX_CHOICES} combinations of choices"),
        ));
    }
    Ok(all)
}
