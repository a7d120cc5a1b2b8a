//! The reader of `.burs` files: declarations here, then contracts, then rules.

mod contracts;
mod copies;
mod emit;
mod linkage;
mod names;
pub(crate) mod notes;
mod parse;
mod pattern;
mod result;
mod rule;
mod syntax;

use crate::{ContractId, Dialect, Node, Range, Spec};
use contracts::Declared;
use formula::{Definitions, Elaborator, Locals, Name, Result, Value};
use ir::{Op, Place, Signature, Type};
use machine::{Classes, LoadError, Machine, RegisterSet};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Diagnostics, FileId, Sources};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use syntax::{Item, RangeSyntax, Sequence};

/// Everything declared, as rules see it.
struct Reader<'a> {
    spec: Spec,
    definitions: Definitions,
    classes: Classes,
    type_sets: FxHashMap<&'a str, Vec<Type>>,
    sequences: FxHashMap<&'a str, &'a Sequence>,
    nonterminals: FxHashMap<&'a str, Declared<'a>>,
    /// Nonterminals and sequences whose own error has been reported.
    broken: FxHashSet<String>,
    signatures: FxHashMap<Op, Vec<Signature>>,
}

pub(crate) fn read(
    sources: &mut Sources,
    file: FileId,
    given: Option<Machine>,
) -> std::result::Result<Spec, Vec<Diagnostic>> {
    let mut errors = Diagnostics::default();
    let mut broken = FxHashSet::default();
    let items = formula::read_items(sources, file, &[], parse::KEYWORDS, &mut errors, |parser| {
        let (word, name) = (parser.peek(0).to_owned(), parser.peek(1).to_owned());
        parse::item(parser).inspect_err(|_| broken.extend((word != "rule").then_some(name)))
    });
    let Some(machine) = find_machine(sources, file, &items, given, &mut errors) else {
        return Err(errors.into_sorted());
    };
    let mut reader = Reader::new(machine, &items, broken, &mut errors);
    let mut names = FxHashMap::default();
    if let Some(rule) = reader.agreement() {
        names.insert(linkage::AGREEMENT, rule.span);
        reader.spec.rules.push(rule);
    }
    let mut written = Vec::new();
    for item in &items {
        if let Item::Rule(syntax) = item {
            if let Some(first) = names.insert(&syntax.name.text, syntax.name.span) {
                errors.push(
                    Diagnostic::duplicate(syntax.name.span, "rule", &syntax.name.text)
                        .also(first, "first here"),
                );
            }
            written.push(&**syntax);
        }
    }
    let rules = reader.rules(&written, &mut errors);
    reader.spec.rules.extend(rules);
    reader.spec.language = reader.language();
    let mut spec = errors.finish(reader.spec)?;
    crate::infer::infer_contracts(&mut spec);
    Ok(spec)
}

fn find_machine(
    sources: &mut Sources,
    file: FileId,
    items: &[Item],
    given: Option<Machine>,
    errors: &mut Diagnostics,
) -> Option<(Machine, source::Span)> {
    let mut named = items.iter().filter_map(|item| {
        if let Item::Machine(name, is_path) = item { Some((name, *is_path)) } else { None }
    });
    let known =
        || format!("the machines are {}", machine::built_in().collect::<Vec<_>>().join(", "));
    let Some((name, is_path)) = named.next() else {
        let start = sources.whole(file).part(0..0);
        if given.is_none() && errors.is_empty() {
            let error = Diagnostic::syntax(start, "the specification names no machine");
            errors.push(error.note(format!("start it with `machine NAME`; {}", known())));
        }
        return given.map(|machine| (machine, start));
    };
    for (other, _) in named.filter(|(other, _)| other.text != name.text) {
        errors.push(
            Diagnostic::mistyped(other.span, "a specification has one machine")
                .also(name.span, "first here"),
        );
    }
    let path = if is_path {
        Path::new(sources.name(name.span.file)).with_file_name(&name.text)
    } else {
        PathBuf::from(&name.text)
    };
    match Machine::load(sources, &path) {
        Ok(machine) => match given.filter(|given| given.name != machine.name) {
            Some(given) => errors.push(Diagnostic::mistyped(
                name.span,
                format!("this is not `{}`, the machine asked for", given.name),
            )),
            None => return Some((machine, name.span)),
        },
        Err(LoadError::Unknown) => errors.push(
            Diagnostic::unknown(name.span, "machine", &name.text, machine::built_in())
                .note(known()),
        ),
        Err(LoadError::Unreadable(error)) => {
            errors.push(Diagnostic::unreadable(name.span, &path, &error))
        }
        Err(LoadError::Invalid(found)) => errors.extend(found),
    }
    None
}

impl<'a> Reader<'a> {
    /// Takes in every declaration among `items`. `span` is where the machine is named.
    fn new(
        (machine, span): (Machine, source::Span),
        items: &'a [Item],
        broken: FxHashSet<String>,
        errors: &mut Diagnostics,
    ) -> Self {
        let layout = machine.layout;
        let mut definitions = Definitions::default();
        definitions.outer = Some(machine.definitions.clone());
        let mut reader = Reader {
            definitions,
            classes: machine.classes.clone(),
            spec: Spec::new(machine, Dialect::Burs, span),
            type_sets: FxHashMap::default(),
            sequences: FxHashMap::default(),
            nonterminals: FxHashMap::default(),
            broken,
            signatures: Op::ALL.iter().map(|&op| (op, op.signatures(layout))).collect(),
        };
        reader.define_names(items, errors);
        // Each stage uses what those before it declare, wherever that stands in the file.
        for stage in [
            Reader::reserve,
            Reader::declare,
            Reader::declare_nonterminal,
            Reader::declare_variables,
            Reader::declare_abi,
        ] {
            for item in items {
                errors.keep(stage(&mut reader, item));
            }
        }
        reader.definitions.check(errors);
        reader.check_sequences(errors);
        reader
    }

    fn elaborator(&self) -> Elaborator<'_> {
        self.spec.machine.elaborator(&self.definitions)
    }

    /// Types, operators and nonterminals stand for their names in expressions, as in `T == i32`.
    fn define_names(&mut self, items: &'a [Item], errors: &mut Diagnostics) {
        let nonterminals = items.iter().filter_map(|item| {
            if let Item::Nonterminal(each) = item { Some(each.name.text.as_str()) } else { None }
        });
        let names = Type::ALL
            .iter()
            .map(|ty| ty.name())
            .chain(Op::ALL.iter().map(|op| op.name()))
            .chain(nonterminals);
        let machine = &self.spec.machine;
        let free = names.filter(|name| !machine.definitions.values.contains_key(*name));
        self.definitions
            .values
            .extend(free.map(|name| (name.to_owned(), Value::Text(name.to_owned()))));
        for ty in Type::ALL {
            for (property, value) in
                [("bits", ty.width(machine.layout)), ("signed", ty.is_signed().into())]
            {
                self.definitions
                    .values
                    .insert(format!("{ty}.{property}"), Value::Int(formula::Int::literal(value)));
            }
        }
        for item in items {
            if let Item::Let(definition) = item {
                errors.keep(self.definitions.define(definition.clone()));
            }
        }
    }

    fn reserve(&mut self, item: &'a Item) -> Result<()> {
        let (reserved, span) = match item {
            Item::Reserve(names) => (self.classes.union(names)?, names[0].span),
            Item::Frame(base, _) => {
                let register = self.classes.register(base)?;
                let described = &self.spec.machine.registers[register];
                if described.width != self.spec.layout().pointer_width || described.fixed.is_some()
                {
                    return Err(Diagnostic::mistyped(
                        base.span,
                        "this register cannot hold the address of a frame",
                    ));
                }
                if self.spec.frame.replace(register).is_some() {
                    return Err(Diagnostic::duplicate(base.span, "declaration", "frame"));
                }
                (RegisterSet::only(register), base.span)
            }
            _ => return Ok(()),
        };
        if (self.spec.allocatable - reserved).is_empty() {
            return Err(Diagnostic::mistyped(span, "this leaves no register to allocate"));
        }
        self.spec.allocatable = self.spec.allocatable - reserved;
        self.classes.replace("register", self.spec.allocatable);
        Ok(())
    }

    fn declare(&mut self, item: &'a Item) -> Result<()> {
        match item {
            Item::Types(name, members) => {
                let types = self.types(members)?;
                if Type::named(&name.text).is_some()
                    || self.type_sets.insert(&name.text, types).is_some()
                {
                    return Err(Diagnostic::duplicate(name.span, "type", &name.text));
                }
            }
            Item::Class(class) => {
                self.classes.declare(class)?;
            }
            Item::Symbols(range) => self.spec.symbols = self.range(range, self.spec.symbols)?,
            Item::Frame(_, range) => {
                self.spec.frame_offsets = self.range(range, self.spec.frame_offsets)?
            }
            Item::Sequence(sequence) => {
                if let Some(first) = self.sequences.insert(&sequence.name.text, sequence) {
                    let error =
                        Diagnostic::duplicate(sequence.name.span, "sequence", &sequence.name.text);
                    return Err(error.also(first.name.span, "first here"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn declare_variables(&mut self, item: &'a Item) -> Result<()> {
        let Item::Variables(names) = item else { return Ok(()) };
        // Until this declaration is known to be sound, rules with a `Var` would only repeat its error.
        self.broken.insert(Op::Var.name().into());
        if names.iter().any(|name| self.broken.contains(&name.text)) {
            return Ok(());
        }
        for (ty, contract) in self.register_contracts(names)? {
            self.spec.variables.entry(ty).or_insert(contract);
        }
        self.broken.remove(Op::Var.name());
        Ok(())
    }

    /// For each type, the contract of the first of these `register` nonterminals that has it.
    fn register_contracts(&self, names: &[Name]) -> Result<BTreeMap<Type, ContractId>> {
        let mut contracts = BTreeMap::new();
        for name in names {
            let declared = self.nonterminal(name)?;
            if declared.kind != contracts::Kind::Register {
                return Err(Diagnostic::mistyped(name.span, "expected a `register` nonterminal"));
            }
            for form in &declared.forms {
                contracts.entry(self.spec[form.contract].ty).or_insert(form.contract);
            }
        }
        Ok(contracts)
    }

    /// The types called `names`, each of which may be a set.
    fn types(&self, names: &[Name]) -> Result<Vec<Type>> {
        let mut types = Vec::new();
        for name in names {
            match (Type::named(&name.text), self.type_sets.get(name.text.as_str())) {
                (Some(ty), _) => types.push(ty),
                (_, Some(set)) => types.extend(set),
                _ => {
                    let known =
                        Type::ALL.iter().map(|ty| ty.name()).chain(self.type_sets.keys().copied());
                    return Err(Diagnostic::unknown(name.span, "type", &name.text, known));
                }
            }
        }
        Ok(itertools::Itertools::unique(types.into_iter()).collect())
    }

    /// The part of `whole` that `syntax` declares.
    fn range(&self, syntax: &RangeSyntax, whole: Range) -> Result<Range> {
        let constant = |expr| self.elaborator().constant(expr, &Locals::default());
        let mut range = whole;
        if let Some((low, high)) = &syntax.bounds {
            (range.low, range.high) = (constant(low)?, constant(high)?);
        }
        if let Some(expr) = &syntax.alignment {
            let alignment =
                u64::try_from(constant(expr)?).ok().filter(|alignment| alignment.is_power_of_two());
            range.alignment = alignment
                .ok_or_else(|| Diagnostic::mistyped(expr.span, "an alignment is a power of two"))?;
            if whole.alignment > 1 && whole.alignment != range.alignment {
                return Err(Diagnostic::duplicate(expr.span, "setting", "align"));
            }
        }
        if range.low < whole.low
            || range.high > whole.high
            || range.high & -bits::I256::from(range.alignment) < range.low
        {
            return Err(Diagnostic::mistyped(
                syntax.span,
                format!("this range is empty, or not within {} to {}", whole.low, whole.high),
            ));
        }
        Ok(range)
    }

    /// Every well-typed use of the operators that the rules name, at the types named.
    fn language(&self) -> Vec<Signature> {
        let spec = &self.spec;
        let declared = self
            .nonterminals
            .values()
            .filter(|declared| declared.names_its_types)
            .flat_map(|declared| &declared.forms);
        let mut types: FxHashSet<Type> = declared.map(|form| spec[form.contract].ty).collect();
        let mut operators = FxHashSet::default();
        for (_, instance) in spec.covering_instances() {
            for (index, node) in instance.nodes.iter().enumerate() {
                match *node {
                    Node::Operator(op, ..) | Node::Leaf(op, ..) => operators.insert(op),
                    Node::Variable(_) => operators.insert(Op::Var),
                    Node::Operand(_) => false,
                };
                types.extend(
                    instance
                        .place(spec, index)
                        .filter(|place| *place != Place::Label)
                        .map(Place::ty),
                );
            }
        }
        let named = |place: Place| match place {
            Place::Value(ty) => types.contains(&ty),
            Place::Variable(ty) => types.contains(&ty) && operators.contains(&Op::Var),
            Place::Label => true,
        };
        let signatures =
            Op::ALL.iter().filter(|op| operators.contains(op)).flat_map(|op| &self.signatures[op]);
        signatures
            .filter(|signature| {
                signature.operands.iter().copied().chain(signature.result()).all(named)
            })
            .cloned()
            .collect()
    }
}
