//! The reader of lburg files.
//!
//! lburg has no contracts, so they are inferred. An instruction leaves its value in the low bits of
//! a register. A fragment whose text is an operand of the machine must denote its tree's value, and
//! each distinct text is a shape. Any other fragment is unfolded into the rules that use it.

mod blind;
mod conventions;
mod fragments;
mod memop;
mod moves;
mod operators;
mod parse;
mod template;
mod unfold;
mod usable;

pub(crate) use conventions::{Conventions, Remark};
pub(crate) use unfold::Slots;

use crate::{Contract, ContractId, Dialect, Nonterminal, Rule, Spec, Spelling, Standing};
use ir::Type;
use itertools::Itertools;
use machine::Machine;
use operators::{Terminal, Types};
use parse::RuleSyntax;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Diagnostics, FileId, Sources};
use template::{Cost, Part, Template};

/// A rule as it is written, with its template and cost understood.
struct Written<'a> {
    name: String,
    syntax: &'a RuleSyntax,
    /// The nonterminal that it yields; none for a statement.
    left: Option<usize>,
    uses: Vec<usize>,
    template: Template,
    cost: Cost,
    standing: Standing,
    /// Whether its pattern can be put in the IR's terms.
    has_instances: bool,
    /// Whether notes give its code.
    lacks_code: bool,
    /// The only types at which it is used, if notes say so.
    only: Option<Vec<Type>>,
    /// Whether it passes a text on through an operator, and can do so again and again.
    nests: bool,
    /// Which operator in it has another's number, if one has.
    misnumbered: Option<String>,
}

impl Written<'_> {
    fn is_fragment(&self) -> bool {
        self.left.is_some() && !self.template.is_instruction
    }
}

struct Reader<'a> {
    spec: Spec,
    types: Types,
    terminals: FxHashMap<&'a str, Result<Terminal, String>>,
    nonterminals: FxHashMap<&'a str, usize>,
    rules: Vec<Written<'a>>,
    /// The contracts of each nonterminal at each type.
    shapes: FxHashMap<(usize, Type), Vec<ContractId>>,
    /// The contract that register variables meet.
    variables: FxHashMap<Type, ContractId>,
    /// The fragments that are unfolded into their users.
    inlined: FxHashSet<usize>,
    /// The shapes whose fields may not be their trees' registers, each once and from left to right.
    shuffled: FxHashSet<ContractId>,
    spelling: Spelling,
    /// Whether an object's offset from the frame's register is `%a+%F`, and not `%a`.
    adds_frame_size: bool,
    conventions: &'a Conventions<'a>,
}

/// Reads a file that has no notes.
pub(crate) fn read(
    sources: &mut Sources,
    file: FileId,
    machine: Option<Machine>,
) -> Result<Spec, Vec<Diagnostic>> {
    let (whole, is_blind) = (sources.whole(file), machine.is_none());
    let machine = machine.unwrap_or_else(|| {
        let parsed = parse::parse(sources.text(whole), whole, &mut Diagnostics::default());
        blind::machine(sources, &parsed)
    });
    let conventions = &Conventions { is_blind, ..Conventions::default() };
    let (spec, _) = unfold(sources, file, Spec::new(machine, Dialect::Lburg, whole), conventions)?;
    Ok(finish(spec))
}

/// Infers the contracts, once every rule is whole.
pub(crate) fn finish(mut spec: Spec) -> Spec {
    crate::infer::infer_contracts(&mut spec);
    usable::keep_what_assembles(&mut spec);
    spec
}

/// Adds the file's rules to `spec`, and gives the slots of each one's instances with it.
pub(crate) fn unfold(
    sources: &Sources,
    file: FileId,
    spec: Spec,
    conventions: &Conventions,
) -> Result<(Spec, Vec<Vec<Slots>>), Vec<Diagnostic>> {
    let whole = sources.whole(file);
    let mut errors = Diagnostics::default();
    let file = parse::parse(sources.text(whole), whole, &mut errors);
    let Some(start) = file.start.as_ref().or(file.rules.first().map(|rule| &rule.left)) else {
        return Err(errors.into_sorted());
    };
    let types = Types { layout: spec.layout(), register_width: spec.machine.register_width };
    let mut reader = Reader {
        spec: Spec { dialect: Dialect::Lburg, span: start.span, ..spec },
        conventions,
        types,
        terminals: file
            .terminals
            .iter()
            .map(|name| (name.text.as_str(), types.terminal(&name.text)))
            .collect(),
        nonterminals: FxHashMap::default(),
        rules: Vec::new(),
        shapes: FxHashMap::default(),
        variables: FxHashMap::default(),
        inlined: FxHashSet::default(),
        shuffled: FxHashSet::default(),
        spelling: Spelling::Name(0),
        adds_frame_size: false,
    };
    for left in file
        .rules
        .iter()
        .map(|rule| &rule.left)
        .filter(|left| left.text != start.text)
        .unique_by(|left| &left.text)
    {
        reader.nonterminals.insert(&left.text, reader.spec.nonterminals.len());
        reader.spec.nonterminals.push(Nonterminal { name: left.text.clone(), span: left.span });
    }
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for syntax in &file.rules {
        let name = format!("{}: {}", syntax.left.text, syntax.pattern);
        let name = match *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name} #{count}"),
        };
        let written = reader.written(syntax, name, &file.numbers, &mut errors);
        reader.rules.push(written);
    }
    let mut reader = errors.finish(reader)?;
    reader.find_conventions();
    reader.add_register_contracts();
    reader.add_fragment_contracts();
    let slots;
    (reader.spec.rules, slots) = (0..reader.rules.len()).map(|index| reader.rule(index)).unzip();
    let terminals: Vec<_> = reader.terminals.values().flatten().copied().collect();
    reader.spec.language = types.language(&terminals);
    Ok((reader.spec, slots))
}

impl<'a> Reader<'a> {
    fn written(
        &self,
        syntax: &'a RuleSyntax,
        name: String,
        numbers: &FxHashMap<String, usize>,
        errors: &mut Diagnostics,
    ) -> Written<'a> {
        let (remark, is_blind) = ((self.conventions.remark)(&name), self.conventions.is_blind);
        let mut template = Template::parse(&syntax.template);
        let parts = syntax.pattern.all();
        let terminals: Vec<_> = parts
            .iter()
            .filter_map(|part| Some((*part, self.terminals.get(part.name.text.as_str())?)))
            .collect();
        let uses: Vec<usize> = parts
            .iter()
            .filter_map(|part| self.nonterminals.get(part.name.text.as_str()).copied())
            .collect();
        let leaves = parts.len() - terminals.len();
        if let Some(Part::Operand(index)) = template
            .parts()
            .find(|part| !template.is_c && matches!(part, Part::Operand(index) if *index >= leaves))
        {
            errors.push(Diagnostic::mistyped(
                syntax.template.span,
                format!("there is no `%{index}`: the pattern has {leaves} nonterminals"),
            ));
        }
        let misused = terminals.iter().filter_map(|(part, terminal)| {
            let arity =
                self.types.operand_types(*terminal.as_ref().ok()?).first().map_or(1, Vec::len);
            let message = format!("`{}` has {arity} operands in lcc", part.name.text);
            (arity != part.operands.len()).then(|| Diagnostic::mistyped(part.name.span, message))
        });
        // Any grammar may be read without a machine, and use lcc's names for operators of its own.
        let misused = misused.collect_vec();
        let foreign = terminals.iter().find_map(|(_, terminal)| terminal.as_ref().err().cloned());
        let foreign = foreign.or_else(|| Some(misused.first()?.message.clone()));
        errors.extend(misused.into_iter().filter(|_| !is_blind));
        let lacks_code = remark.has_code && template.is_c && template.is_instruction;
        if is_blind || lacks_code {
            template = Template::empty();
        }
        let foreign = foreign
            .or_else(|| (uses.len() < leaves).then(|| "its pattern uses the start symbol".into()));
        let cost = Cost::parse(&syntax.cost);
        // lcc matches by number, whatever the name.
        let misnumbered = terminals.iter().filter(|_| !is_blind).find_map(|(part, _)| {
            let name = part.name.text.as_str();
            let meant = operators::numbered(*numbers.get(name)?)?;
            (meant != name).then(|| format!("`%term` gives `{name}` the number of lcc's `{meant}`"))
        });
        let reads_variable = matches!(
            terminals[..],
            [(_, Ok(Terminal::Plain(ir::Op::Content, _))), (_, Ok(Terminal::Variable))]
        );
        let in_c = "its code is printed by C";
        let standing = match (&foreign, &cost) {
            (Some(reason), _) => Standing::Opaque(reason.clone()),
            _ if remark.never.is_some() => Standing::Opaque(format!(
                "its notes say that it is never used: {}",
                remark.never.iter().format("")
            )),
            (_, None) if !remark.has_cost => {
                Standing::Opaque(format!("its cost is C code: `{}`", syntax.cost.text))
            }
            _ if template.is_c && template.is_instruction && reads_variable => {
                Standing::Assumed(in_c.into())
            }
            _ if template.is_c => Standing::Opaque(in_c.into()),
            _ if template.has_rare_escape => Standing::Opaque(
                "its template has a stray `%`, or a C escape other than `\\n`, `\\r` and `\\t`"
                    .into(),
            ),
            _ if template.is_two_address && !template.is_instruction => {
                Standing::Opaque("it has a `?`, and is no instruction".into())
            }
            _ => Standing::Whole,
        };
        let left = self.nonterminals.get(syntax.left.text.as_str()).copied();
        if left.is_none()
            && standing == Standing::Whole
            && !template.is_instruction
            && !syntax.template.text.trim().is_empty()
        {
            let error = Diagnostic::syntax(
                syntax.template.span,
                "a statement has no user to be spliced into",
            );
            errors.push(error.note("end its template with `\\n`"));
        }
        Written {
            name,
            lacks_code,
            only: remark.only.clone(),
            nests: false,
            misnumbered,
            syntax,
            left,
            uses,
            template,
            cost: cost.unwrap_or_else(|| Cost::in_c(&syntax.cost)),
            standing,
            has_instances: foreign.is_none() && remark.never.is_none(),
        }
    }

    fn register_contract(&mut self, nonterminal: usize, ty: Type) -> ContractId {
        let spelling = self.spelling_of(ty);
        let known = self.shapes.entry((nonterminal, ty)).or_default();
        if let Some(&contract) = known
            .iter()
            .find(|&&contract| matches!(self.spec[contract].meaning, crate::Meaning::Holds(_)))
        {
            return contract;
        }
        let Nonterminal { name, span } = self.spec.nonterminals[nonterminal].clone();
        let holds = Contract::low_bits_hold(self.types.register_width, ty.width(self.types.layout));
        let mut contract = match self.conventions.registers.get(&ty) {
            Some(noted) => Contract { nonterminal, name, ..noted.clone() },
            None => Contract::register(nonterminal, &name, ty, self.spec.allocatable, holds, span),
        };
        contract.registers[0].class = contract.registers[0].class & self.spec.allocatable;
        contract.text = Some(vec![crate::Piece::Register(0, spelling)]);
        let contract = self.spec.add_contract(contract);
        known.push(contract);
        contract
    }

    /// A nonterminal that some instruction gives an integer can hold any integer.
    fn add_register_contracts(&mut self) {
        let mut integers = FxHashSet::default();
        loop {
            let gives_integer = |rule: &&Written| match self
                .terminals
                .get(rule.syntax.pattern.name.text.as_str())
            {
                Some(terminal) => {
                    terminal.is_ok() || !self.types.is_foreign_value(&rule.syntax.pattern.name.text)
                }
                None => rule.uses.iter().all(|used| integers.contains(used)),
            };
            let producers: Vec<_> = self
                .rules
                .iter()
                .filter(gives_integer)
                .filter_map(|rule| Some((rule.left?, rule.is_fragment())))
                .collect();
            let before = integers.len();
            integers.extend(producers.iter().map(|(left, _)| *left));
            if integers.len() == before {
                let in_registers = producers
                    .into_iter()
                    .filter(|(_, is_fragment)| !is_fragment)
                    .map(|(left, _)| left);
                for (nonterminal, ty) in
                    in_registers.unique().cartesian_product(self.types.all().collect_vec())
                {
                    let contract = self.register_contract(nonterminal, ty);
                    self.variables.entry(ty).or_insert(contract);
                }
                break;
            }
        }
        for rule in self.rules.iter_mut().filter(|rule| {
            rule.has_instances && !rule.uses.iter().all(|used| integers.contains(used))
        }) {
            (rule.standing, rule.has_instances) =
                (Standing::Opaque("an operand of it never holds an integer".into()), false);
        }
    }

    fn rule(&mut self, index: usize) -> (Rule, Vec<Slots>) {
        let instances =
            if self.rules[index].has_instances { self.instances(index) } else { Ok(Vec::new()) };
        let written = &self.rules[index];
        let unseen =
            written.uses.iter().find_map(|&used| self.unjudged_fragment(used, &mut Vec::new()));
        let standing = match (&instances, &written.standing, unseen) {
            (Err(reason), Standing::Whole, _) => Standing::Opaque(reason.clone()),
            (_, Standing::Whole, _) if self.inlined.contains(&index) => Standing::Partial(
                "its text is no operand by itself, so it is judged inside the rules that use it"
                    .into(),
            ),
            (_, Standing::Whole, Some(fragment)) => {
                Standing::Partial(format!("it may splice `{fragment}`, which is not judged"))
            }
            (_, Standing::Whole, None) => {
                written.misnumbered.clone().map_or(Standing::Whole, Standing::Partial)
            }
            (_, standing, _) => standing.clone(),
        };
        let (instances, slots) = instances.unwrap_or_default().into_iter().unzip();
        let rule = Rule {
            name: written.name.clone(),
            span: written.syntax.span,
            extent: written.syntax.extent,
            standing,
            purpose: crate::Purpose::Covers,
            weight: 1,
            uses: written.uses.clone(),
            yields: written.left.into_iter().collect(),
            instances,
        };
        (rule, slots)
    }

    /// The name of a fragment of `nonterminal` whose text its users cannot be judged with.
    fn unjudged_fragment(&self, nonterminal: usize, seen: &mut Vec<usize>) -> Option<String> {
        if seen.contains(&nonterminal) {
            return None;
        }
        seen.push(nonterminal);
        let rules = self.rules.iter().enumerate();
        let mut fragments =
            rules.filter(|(_, rule)| rule.left == Some(nonterminal) && rule.is_fragment());
        let is_foreign =
            |root: &str| self.terminals.contains_key(root) && self.types.is_foreign_value(root);
        fragments.find_map(|(index, rule)| match &rule.standing {
            _ if rule.misnumbered.is_some() && self.inlined.contains(&index) => {
                Some(rule.name.clone())
            }
            // It is unfolded into its users only once.
            _ if rule.nests && self.inlined.contains(&index) => Some(rule.name.clone()),
            Standing::Whole => {
                rule.uses.iter().find_map(|&used| self.unjudged_fragment(used, seen))
            }
            _ if is_foreign(&rule.syntax.pattern.name.text) => None,
            _ => Some(rule.name.clone()),
        })
    }
}
