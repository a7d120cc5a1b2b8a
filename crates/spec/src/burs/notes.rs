//! Notes on an lburg file: what lcc keeps in C, said in the clauses of the rule language.

use super::parse::{self, KEYWORDS};
use super::syntax::{Clauses, Item, NonterminalSyntax, Promises};
use super::{Reader, find_machine};
use crate::lburg::{self, Conventions, Remark, Slots};
use crate::{Condition, Instance, Node, Path, Piece, Spec, Spelling};
use formula::{Keywords, Locals, Name, Parser, Result, Token, Value};
use ir::{Op, Type};
use itertools::Itertools;
use machine::Machine;
use rustc_hash::FxHashSet;
use source::{Diagnostic, Diagnostics, FileId, Sources};
use wildmatch::WildMatch;

const ITEMS: [&str; 10] = [
    "registers",
    "objects",
    "note",
    "machine",
    "let",
    "types",
    "class",
    "reserve",
    "symbols",
    "frame",
];

/// `note "RULE"… CLAUSES`.
struct Note {
    rules: Vec<Name>,
    clauses: Clauses,
    never: Option<Name>,
    /// The types after `only`, as they are written and then as they are meant.
    only: Option<(Vec<Name>, Vec<Type>)>,
}

/// What a file of notes says besides the rule language's declarations.
#[derive(Default)]
struct Notes {
    /// Each `registers`, with its modifier.
    registers: Vec<(NonterminalSyntax, Option<Name>)>,
    /// The text after `objects at`.
    objects: Option<Name>,
    rules: Vec<Note>,
}

impl Notes {
    /// Reads one item, and gives it if it is a declaration.
    fn item(&mut self, parser: &mut Parser) -> Result<Option<Item>> {
        let word = Name { text: "register".into(), span: parser.span() };
        if parser.eat("registers") {
            parser.expect("for")?;
            let mut types = Vec::new();
            while parser.at_plain_name() && !parser.at("as") {
                types.push(parser.name("a type")?);
            }
            let class = parser.eat("in").then(|| parser.name("a register class")).transpose()?;
            let modifier = parser.eat("as").then(|| parser.name("a modifier")).transpose()?;
            let holds = parser.eat("holds").then(|| parser.expression()).transpose()?;
            let (own, types) = (Promises { holds, ..Promises::default() }, Some(types));
            let (name, kind, shapes) = (word.clone(), word, Vec::new());
            self.registers
                .push((NonterminalSyntax { name, kind, class, types, own, shapes }, modifier));
        } else if parser.eat("objects") {
            parser.expect("at")?;
            self.objects = Some(parser.string("their offset, in quotes")?);
        } else if parser.eat("note") {
            let mut rules = vec![parser.string("a rule's name, in quotes")?];
            while parser.kind() == Token::String {
                rules.push(parser.string("a rule's name")?);
            }
            let never =
                parser.eat("never").then(|| parser.string("the reason, in quotes")).transpose()?;
            let only = parser.eat("only").then(|| parser.names("a type")).transpose()?;
            let only = only.map(|names| (names, Vec::new()));
            let mut clauses = Clauses::default();
            while parse::clause(parser, &mut clauses)? {}
            if !(clauses.loops.is_empty() && clauses.temps.is_empty() && clauses.weight.is_none()) {
                return Err(Diagnostic::syntax(
                    word.span,
                    "a note has no `for`, `temp` or `weight`",
                ));
            }
            self.rules.push(Note { rules, clauses, never, only });
        } else if ITEMS.contains(&parser.peek(0)) {
            return parse::item(parser).map(Some);
        } else {
            return Err(parser.expected("a clause, or a declaration such as `note`"));
        }
        Ok(None)
    }

    fn about<'a>(&'a self, rule: &'a str) -> impl Iterator<Item = &'a Note> {
        self.rules.iter().filter(|note| note.rules.iter().any(|pattern| names(pattern, rule)))
    }

    fn remark(&self, rule: &str) -> Remark {
        let has = |clause: fn(&Clauses) -> bool| self.about(rule).any(|note| clause(&note.clauses));
        Remark {
            has_code: has(|clauses| clauses.emit.is_some()),
            has_cost: has(|clauses| clauses.cost.is_some() || !clauses.whens.is_empty()),
            only: self.about(rule).find_map(|note| Some(note.only.as_ref()?.1.clone())),
            never: self.about(rule).find_map(|note| Some(note.never.as_ref()?.text.clone())),
        }
    }
}

/// Whether `pattern` stands for the rule of this name. Spaces do not count.
fn names(pattern: &Name, rule: &str) -> bool {
    WildMatch::new(&pattern.text.replace([' ', '\t'], "")).matches(&rule.replace(' ', ""))
}

/// Reads the lburg file `rules`, as the file `notes` explains it.
pub(crate) fn read(
    sources: &mut Sources,
    (rules, file): (FileId, FileId),
    given: Option<Machine>,
) -> std::result::Result<Spec, Vec<Diagnostic>> {
    let (mut notes, mut errors) = (Notes::default(), Diagnostics::default());
    let keywords = Keywords { items: &ITEMS, ..KEYWORDS };
    let items =
        formula::read_items(sources, file, &[], keywords, &mut errors, |parser| notes.item(parser));
    let items = items.into_iter().flatten().collect_vec();
    let Some(machine) = find_machine(sources, file, &items, given, &mut errors) else {
        return Err(errors.into_sorted());
    };
    let mut reader = Reader::new(machine, &items, FxHashSet::default(), &mut errors);
    for (names, types) in notes.rules.iter_mut().flat_map(|note| &mut note.only) {
        *types = errors.keep(reader.types(names)).unwrap_or_default();
    }
    let remark = &|rule: &str| notes.remark(rule);
    let conventions = errors.keep(reader.conventions(&notes, remark));
    let (Some(conventions), true) = (conventions, errors.is_empty()) else {
        return Err(errors.into_sorted());
    };
    let slots;
    (reader.spec, slots) = lburg::unfold(sources, rules, reader.spec, &conventions)?;
    reader.check_notes(&notes, &mut errors);
    for (index, slots) in slots.iter().enumerate() {
        let (name, mut instances) = {
            let rule = &mut reader.spec.rules[index];
            (rule.name.clone(), std::mem::take(&mut rule.instances))
        };
        for (note, (instance, slots)) in
            notes.about(&name).cartesian_product(slots.iter().enumerate())
        {
            let applied = reader.apply(note, &mut instances[instance], slots);
            errors.keep(
                applied.map_err(|error| error.also(reader.spec.rules[index].span, "for this rule")),
            );
        }
        reader.spec.rules[index].instances = instances;
    }
    errors.finish(reader.spec).map(lburg::finish)
}

impl Reader<'_> {
    fn conventions<'n>(
        &self,
        notes: &Notes,
        remark: &'n dyn Fn(&str) -> Remark,
    ) -> Result<Conventions<'n>> {
        let mut conventions = Conventions { remark, ..Conventions::default() };
        for (syntax, modifier) in &notes.registers {
            let whole = (self.spec.allocatable, self.spec.machine.register_width);
            let (class, width) =
                syntax.class.as_ref().map_or(Ok(whole), |name| self.class(name))?;
            let spelling =
                modifier.as_ref().map(|name| self.spec.machine.spelling(name)).transpose()?;
            for ty in self.types(syntax.types.as_deref().unwrap_or_default())? {
                if ty.width(self.spec.layout()) > width
                    || (class & self.spec.allocatable).is_empty()
                {
                    let message = format!("these registers cannot be given a value of `{ty}`");
                    return Err(Diagnostic::mistyped(syntax.name.span, message));
                }
                let mut contract = self.register_contract(syntax, 0, ty, class, width)?;
                contract.text =
                    spelling.map(|index| vec![Piece::Register(0, Spelling::Name(index))]);
                if conventions.registers.insert(ty, contract).is_some() {
                    return Err(Diagnostic::duplicate(syntax.name.span, "type", ty.name()));
                }
            }
        }
        if let Some(offset) = &notes.objects {
            conventions.adds_frame_size = offset.text == "%a+%F";
            if self.spec.frame.is_none() || !conventions.adds_frame_size && offset.text != "%a" {
                let message = "objects are at `%a` or `%a+%F`, from the register of a `frame`";
                return Err(Diagnostic::mistyped(offset.span, message));
            }
        }
        Ok(conventions)
    }

    /// Reports what names nothing in the lburg file, since it is likely a slip.
    fn check_notes(&self, notes: &Notes, errors: &mut Diagnostics) {
        let rules = || self.spec.rules.iter().map(|rule| rule.name.as_str());
        let patterns = notes.rules.iter().flat_map(|note| &note.rules);
        for pattern in patterns.filter(|pattern| !rules().any(|rule| names(pattern, rule))) {
            errors.push(Diagnostic::unknown(pattern.span, "rule", &pattern.text, rules()));
        }
    }

    /// The names that a note's clauses may use.
    fn locals<'n>(&self, note: &'n Note, instance: &Instance, slots: &Slots) -> Locals<'n> {
        let mut locals = super::pattern::Draft::of(&note.clauses).locals;
        let kids =
            slots.kids.iter().enumerate().map(|(place, kid)| (format!("kid{place}"), &kid[..]));
        let result = instance.result.iter().map(|result| ("result".into(), &result.registers[..]));
        let variable =
            instance.variables.first().map(|each| ("variable".into(), &each.home.registers[..]));
        for (name, slots) in kids.chain(result).chain(variable) {
            if let [slot] = *slots {
                locals.bind(&name, self.register_value(instance, slot));
            }
        }
        if let Some(number) = &slots.number {
            locals.bind("a", Value::Int(number.clone()));
        }
        if let Node::Operator(Op::Convert, _, operands) = &instance.nodes[instance.root()] {
            let from = instance.place(&self.spec, operands[0]).map(|place| place.ty().name());
            locals.bind("from", Value::Text(from.unwrap_or_default().into()));
        }
        locals
    }

    fn apply(&self, note: &Note, instance: &mut Instance, slots: &Slots) -> Result<()> {
        let (clauses, locals) = (&note.clauses, &self.locals(note, instance, slots));
        for when in &clauses.whens {
            instance
                .conditions
                .push(Condition { holds: self.selection_time(when, locals)?, span: when.span });
        }
        if let Some(cost) = &clauses.cost {
            instance.cost = self.selection_time(cost, locals)?;
        }
        // A kid that is a constant here has no register to constrain.
        let is_absent = |name: &Name| {
            let kid = name
                .text
                .strip_prefix("kid")
                .and_then(|place| slots.kids.get(place.parse::<usize>().ok()?));
            kid.is_some_and(Vec::is_empty)
        };
        let present = |lists: &[Vec<Name>]| {
            let lists = lists.iter().filter(|names| !is_absent(&names[0]));
            lists
                .map(|names| names.iter().filter(|name| !is_absent(name)).cloned().collect())
                .collect()
        };
        let constraints = Clauses {
            pins: clauses.pins.iter().filter(|(name, _)| !is_absent(name)).cloned().collect(),
            ties: present(&clauses.ties),
            aparts: present(&clauses.aparts),
            clobbers: clauses.clobbers.clone(),
            ..Clauses::default()
        };
        self.constrain(instance, &constraints, locals)?;
        let at_fault = |message| Err(Diagnostic::mistyped(note.rules[0].span, message));
        if let Some(code) = &clauses.emit {
            if !slots.lacks_code {
                return at_fault("only a `#` rule that is an instruction takes an `emit`");
            }
            let start = vec![Path::always(Vec::new())];
            instance.paths = self.paths(start, code, locals, &instance.operands, (0, &mut 0))?;
            slots.drop_move(instance);
        }
        match instance.plain_assignment(&self.spec) {
            Some(_) => Ok(()),
            None => at_fault("no choice of registers meets this note's constraints"),
        }
    }
}
