//! A failure, told as a compiler would tell an error.

use crate::{Cause, Expected, Failure, Held, Ran, Step};
use bits::I256;
use ir::{Flow, Type};
use machine::{Access, Processor};
use source::{Diagnostic, Severity};
use spec::{Meaning, NumberKind, Rule};

/// Everything about one failing use of a rule.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The number in each slot.
    pub numbers: Vec<I256>,
    /// The register in each slot.
    pub registers: Vec<usize>,
    /// The value of each operand.
    pub operands: Vec<u64>,
    /// The value of each variable.
    pub variables: Vec<u64>,
    /// The state that the code started from.
    pub before: Processor,
    /// The state that it left.
    pub after: Processor,
    /// What it should have done.
    pub expected: Expected,
    /// What it did.
    pub ran: Ran,
    /// What went wrong.
    pub failure: Failure,
}

/// A failing use of a rule, in words.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// What went wrong, as a phrase.
    pub what: String,
    /// The inputs, one to a line.
    pub given: Vec<String>,
    /// The lines emitted.
    pub code: Vec<Executed>,
    /// What was expected and what happened, each after a word such as `actual`.
    pub outcome: Vec<(&'static str, String)>,
}

/// A line of code, and what it did.
#[derive(Clone, Debug)]
pub struct Executed {
    /// The line.
    pub text: String,
    /// Each register that it wrote, with the new content.
    pub writes: Vec<String>,
    /// Whether the failure came about here.
    pub is_at_fault: bool,
}

impl Counterexample {
    fn table(&self) -> String {
        let width = self.code.iter().map(|line| line.text.len()).max().unwrap_or(0);
        let annotated = |line: &Executed| {
            format!("{:width$}    {}", line.text, line.writes.join(", ")).trim_end().to_owned()
        };
        let outcome = self.outcome.iter().map(|(title, line)| (*title, vec![line.clone()]));
        let sections =
            [("given", self.given.clone()), ("code", self.code.iter().map(annotated).collect())];
        let rows = sections.into_iter().chain(outcome).flat_map(|(title, lines)| {
            lines.into_iter().enumerate().map(move |(index, line)| {
                format!("{:9} {line}", if index == 0 { title } else { "" })
            })
        });
        rows.collect::<Vec<_>>().join("\n")
    }
}

/// A witness, with the rule that it is about.
struct Story<'a> {
    step: Step<'a>,
    witness: &'a Witness,
}

impl Witness {
    fn story<'a>(&'a self, spec: &'a spec::Spec, instance: &'a spec::Instance) -> Story<'a> {
        let step = Step { spec, instance, numbers: &self.numbers, registers: &self.registers };
        Story { step, witness: self }
    }

    /// What it shows of one of a rule's instances.
    pub fn counterexample(&self, spec: &spec::Spec, instance: &spec::Instance) -> Counterexample {
        let story = self.story(spec, instance);
        let (what, outcome) = story.outcome();
        Counterexample { what, given: story.inputs(), code: story.code(), outcome }
    }

    /// The finding, of this `kind`, against one of the rule's instances.
    pub fn finding(
        &self,
        kind: &'static str,
        spec: &spec::Spec,
        rule: &Rule,
        instance: &spec::Instance,
    ) -> Diagnostic {
        let (story, told) = (self.story(spec, instance), self.counterexample(spec, instance));
        let message = format!("`{}` is wrong: {}", rule.name, told.what);
        // The finding's place is the rule, so that a shared sequence does not hide which rule failed.
        let mut finding =
            Diagnostic::new(Severity::Error, kind, rule.span, message).in_rule(&rule.name);
        finding = finding.here(format!("as {}", instance.describe(spec)));
        if let Some(span) = self.failure.span {
            finding = finding.also(span, "it goes wrong here");
        }
        if let (Cause::Value | Cause::NotAdmitted, Some(target), spec::Dialect::Burs) =
            (&self.failure.cause, story.step.target(), spec.dialect)
        {
            finding = finding.also(spec[target.contract].span, "this must hold of the result");
        }
        finding.note(told.table())
    }
}

type Section = (&'static str, String);

impl Story<'_> {
    fn value(&self, ty: Type, bits: u64) -> String {
        match ty.number(self.step.spec.layout(), bits) {
            _ if ty == Type::Ptr => format!("{bits:#x}"),
            number if number.abs() < 4096 => number.to_string(),
            number => format!("{number} ({bits:#x})"),
        }
    }

    fn register(&self, register: usize, content: u128) -> String {
        format!("{} = {content:#x}", self.name(register))
    }

    /// The register as the code writes it.
    fn name(&self, register: usize) -> String {
        let machine = &self.step.spec.machine;
        let words = self
            .witness
            .ran
            .lines
            .iter()
            .flat_map(|line| line.split(|next| !machine::is_word_character(next)));
        let written =
            words.into_iter().find(|word| machine.register_written(word) == Some((register, 0)));
        written.unwrap_or(&machine.registers[register].name).to_owned()
    }

    /// Where a value is: its text, and what its registers hold.
    fn place(&self, held: &Held, state: &Processor) -> String {
        let named = held.contract.named_registers(&self.step.spec.machine);
        let contents = held
            .registers
            .iter()
            .copied()
            .chain(named.iter())
            .map(|register| self.register(register, state.registers[register]));
        let text = held.text().filter(|_| {
            held.contract.text.as_ref().is_some_and(|text| text.len() > 1)
                || held.registers.is_empty()
        });
        let numbers = held.contract.numbers.iter().zip(&held.numbers).filter(|_| text.is_none());
        let numbers = numbers.map(|(slot, number)| format!("{} = {number}", slot.name));
        text.iter()
            .map(|text| format!("`{text}`"))
            .chain(contents)
            .chain(numbers)
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn inputs(&self) -> Vec<String> {
        let Story { step, witness } = self;
        let instance = step.instance;
        let variables =
            instance.variables.iter().zip(&witness.variables).filter(|(variable, _)| variable.read);
        let inputs = instance
            .operands
            .iter()
            .zip(&witness.operands)
            .chain(variables.map(|(variable, value)| (&variable.home, value)));
        let mut lines = Vec::new();
        for (each, &value) in inputs {
            let Ok(held) = step.held(each) else { continue };
            let value = self.value(held.contract.ty, value);
            let place = self.place(&held, &witness.before);
            let is_plain = held.contract.meaning == Meaning::Constant
                || value.starts_with(place.trim_matches('`'));
            lines.push(if is_plain {
                format!("{} = {value}", each.name)
            } else {
                format!("{} = {value}, in {place}", each.name)
            });
        }
        let in_operand = |slot: usize| {
            instance
                .operands
                .iter()
                .any(|operand| operand.numbers.contains(&formula::Int::Number(slot)))
        };
        for (slot, (number, value)) in instance
            .numbers
            .iter()
            .zip(&witness.numbers)
            .enumerate()
            .filter(|(slot, _)| !in_operand(*slot))
        {
            let comes_next =
                instance.following.is_some_and(|following| witness.numbers[following] == *value);
            match number.kind {
                _ if instance.following == Some(slot) => {}
                NumberKind::Label => lines.push(format!(
                    "{} = .L{value}{}",
                    number.name,
                    if comes_next { ", which comes next" } else { "" }
                )),
                NumberKind::Symbol => {
                    lines.push(format!("{} = sym{value}, at {value:#x}", number.name))
                }
                NumberKind::Value(ty) => lines.push(format!(
                    "{} = {}",
                    number.name,
                    self.value(ty, ty.wrap(step.spec.layout(), value.as_u64()))
                )),
                NumberKind::Field => lines.push(format!("{} = {value}", number.name)),
            }
        }
        let in_frame = |node: &spec::Node| {
            matches!(node, spec::Node::Leaf(ir::Op::FrameAddr | ir::Op::ParameterAddr, ..))
        };
        let needs_frame = instance.linkage().is_some() || instance.nodes.iter().any(in_frame);
        let frame = step.spec.frame.filter(|_| needs_frame);
        lines.extend(frame.map(|register| {
            format!(
                "the frame is at {}",
                self.register(register, witness.before.registers[register])
            )
        }));
        for access in witness.expected.accesses.iter().filter(|access| !access.writes) {
            let content =
                witness.before.memory.read(step.spec.layout(), access.address, access.bytes);
            lines.push(format!("{} = {content:#x}", bytes_at(access)));
        }
        for (later, &register) in witness.registers.iter().enumerate() {
            let earlier = witness.registers[..later].iter().position(|&other| other == register);
            let names = earlier.map(|earlier| {
                (&instance.registers[later].name, &instance.registers[earlier].name)
            });
            lines.extend(names.map(|(later, earlier)| {
                format!("{later} shares {} with {earlier}", self.name(register))
            }));
        }
        lines
    }

    fn code(&self) -> Vec<Executed> {
        let ran = &self.witness.ran;
        let annotated = |(index, line): (usize, &String)| {
            let writes = ran
                .trace
                .writes
                .iter()
                .filter(|(instruction, ..)| ran.code.instructions[*instruction].line == index);
            Executed {
                text: line.trim().replace('\n', "; "),
                writes: writes
                    .map(|&(_, register, content)| self.register(register, content))
                    .collect(),
                is_at_fault: self.witness.failure.line == Some(index),
            }
        };
        ran.lines.iter().enumerate().map(annotated).collect()
    }

    /// A phrase for what went wrong, and what was expected beside what happened.
    fn outcome(&self) -> (String, Vec<Section>) {
        let Witness { expected, after, failure, .. } = self.witness;
        let beside = |wanted: String, found: String| vec![("expected", wanted), ("actual", found)];
        let because = |reason: &str| vec![("because", reason.to_owned())];
        let held = self.step.target().and_then(|target| self.step.held(target).ok());
        match (&failure.cause, held) {
            (Cause::Undefined(why), _) => (format!("at compile time it meets {why}"), Vec::new()),
            (Cause::Malformed(why), _) => ("an instruction does not assemble".into(), because(why)),
            (Cause::OutOfRange, _) => (
                "an instruction does not assemble".into(),
                because("an operand is out of range, or not allowed there"),
            ),
            (Cause::Trap, _) => ("an instruction traps".into(), Vec::new()),
            (Cause::Labels, _) => {
                ("it does not define exactly the labels that its tree does".into(), Vec::new())
            }
            (Cause::Access(access), _) => {
                let describe = |access: &Access| {
                    format!(
                        "{} {}",
                        if access.writes { "a write of" } else { "a read of" },
                        bytes_at(access)
                    )
                };
                let own: Vec<_> = expected.accesses.iter().map(describe).collect();
                let what = format!(
                    "it {} memory that its tree does not",
                    if access.writes { "writes" } else { "reads" }
                );
                (
                    what,
                    beside(
                        if own.is_empty() { "no access".into() } else { own.join(", ") },
                        describe(access),
                    ),
                )
            }
            (Cause::Exit(target), _) => {
                let way = |target: Option<u64>| match (target, self.step.instance.linkage()) {
                    (None, _) => "it runs off its end".into(),
                    (Some(target), None) => format!("it goes to .L{target}"),
                    (Some(target), Some(_)) => format!("it goes to {target:#x}"),
                };
                let wanted =
                    if let Flow::Jump(target) = expected.flow { Some(target) } else { None };
                ("it goes the wrong way".into(), beside(way(wanted), way(*target)))
            }
            (Cause::Stack, _) => (
                "it leaves the stack pointer wrong".into(),
                beside(format!("{:#x}", expected.value), format!("{:#x}", self.step.frame(after))),
            ),
            (Cause::Raised(highest), _) => (
                format!("it lets the stack pointer rise above {highest:#x}"),
                because("a signal handler may overwrite whatever is below the stack pointer"),
            ),
            (Cause::Platform(register), _) => (
                format!("it changes `{}`", self.name(*register)),
                because("that register is the platform's, at every moment"),
            ),
            (Cause::Link(link), _) => (
                "it leaves the wrong return address".into(),
                beside(
                    format!("the address after its code, {:#x}", self.witness.ran.after_code),
                    format!("{link:#x}"),
                ),
            ),
            (Cause::Stored(stored), _) => (
                "it stores the wrong value".into(),
                beside(format!("{:#x}", expected.value), format!("{stored:#x}")),
            ),
            (Cause::Changed(register, before), _) => {
                let what =
                    format!("it overwrites `{}`, which it does not declare", self.name(*register));
                (
                    what,
                    beside(
                        self.register(*register, *before),
                        self.register(*register, after.registers[*register]),
                    ),
                )
            }
            (Cause::NotAdmitted, Some(held)) if self.step.spec.dialect == spec::Dialect::Lburg => (
                "it yields an operand that no user can assemble".into(),
                vec![("yields", self.place(&held, after))],
            ),
            (Cause::NotAdmitted, Some(held)) => (
                format!("it yields what `{}` does not admit", held.contract.name),
                vec![("yields", self.place(&held, after))],
            ),
            (_, Some(held))
                if held.contract.means_its_text() && held.denotation(after).is_none() =>
            {
                (
                    "it yields an operand that no instruction can take".into(),
                    vec![("yields", self.place(&held, after))],
                )
            }
            (_, Some(held)) => {
                ("its result is not the tree's value".into(), self.wrong_value(&held))
            }
            (_, None) => ("its result is not the tree's value".into(), Vec::new()),
        }
    }

    fn wrong_value(&self, held: &Held) -> Vec<Section> {
        let Witness { expected, after, .. } = self.witness;
        let ty = held.contract.ty;
        let (mut wanted, mut found) = (self.value(ty, expected.value), self.place(held, after));
        if let (Meaning::Holds(_), &[register]) = (&held.contract.meaning, &held.registers[..]) {
            let mut state = after.clone();
            let right = held.likely_contents(0, expected.value, 0).into_iter().find(|&content| {
                state.registers[register] = content;
                held.stands_for(&state, expected.value)
            });
            wanted.extend(
                right.map(|content| format!(", as in {}", self.register(register, content))),
            );
        }
        found
            .extend(held.value(after).map(|value| format!(", which is {}", self.value(ty, value))));
        vec![("expected", wanted), ("actual", found)]
    }
}

fn bytes_at(access: &Access) -> String {
    format!(
        "{} byte{} at {:#x}",
        access.bytes,
        if access.bytes == 1 { "" } else { "s" },
        access.address
    )
}
