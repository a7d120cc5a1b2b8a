//! Reading a certificate. It is a list of lines, and nothing in it nests.

use super::{Names, VERSION, instance_names, slot_name};
use crate::{Certificate, Exit, InstanceId, Job, Part, Procedure, Start, Step};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use source::{Diagnostic, FileId, Severity, Sources, Span};
use spec::{Purpose, Spec};

type Result<T> = std::result::Result<T, Diagnostic>;
type Indices = FxHashMap<String, usize>;

/// The most words in a line. A pattern has at most 64 nodes.
const MAX_WORDS: usize = 1024;
/// Stands for the offset of an object until a line gives it. No frame reaches it.
const NOWHERE: u64 = u64::MAX;

struct Reader<'a> {
    spec: &'a Spec,
    /// The procedures that are still to come.
    procedures: std::vec::IntoIter<&'a ir::Procedure>,
    registers: Indices,
    rules: Indices,
    /// For each rule that has been named, its instances.
    instances: FxHashMap<usize, Indices>,
    /// What each `use` declares, with the names of its slots.
    uses: FxHashMap<&'a str, (InstanceId, Vec<String>)>,
    objects: Indices,
    variables: Indices,
    blocks: Indices,
    certificate: Certificate,
    /// The line being read.
    span: Span,
}

fn indices(names: impl IntoIterator<Item = String>) -> Indices {
    names.into_iter().zip(0..).collect()
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Certificate {
    /// Reads the text of a certificate for `spec` and `program`. The error is of the kind
    /// `wrong-certificate` if the text is well formed, but names what those do not have.
    pub fn read(
        sources: &Sources,
        file: FileId,
        spec: &Spec,
        program: &ir::Program,
    ) -> Result<Certificate> {
        let whole = sources.whole(file);
        let mut start = 0;
        let lines = sources.text(whole).split_inclusive('\n').map(|line| {
            let (text, first) = (line.trim(), start + line.len() - line.trim_start().len());
            start += line.len();
            (text, whole.part(first..first + text.len()))
        });
        let mut lines = lines.filter(|(text, _)| !text.is_empty() && !text.starts_with('#'));
        let end = ("", whole.part(whole.end..whole.end));
        check_heading(lines.next().unwrap_or(end), lines.next().unwrap_or(end), spec)?;
        let defined = program.procedures.iter().filter(|procedure| !procedure.is_external());
        let mut reader = Reader {
            spec,
            procedures: Vec::from_iter(defined).into_iter(),
            registers: indices(spec.machine.registers.iter().map(|it| it.name.clone())),
            rules: indices(spec.rules.iter().map(|rule| without_spaces(&rule.name))),
            instances: FxHashMap::default(),
            uses: FxHashMap::default(),
            objects: Indices::default(),
            variables: Indices::default(),
            blocks: Indices::default(),
            certificate: Certificate::default(),
            span: whole,
        };
        for (text, span) in lines {
            reader.span = span;
            reader.line(text).map_err(|error| match text.find(char::REPLACEMENT_CHARACTER) {
                Some(_) => Diagnostic::encoding(span),
                None => error,
            })?;
        }
        match reader.procedures.next() {
            Some(left) => {
                Err(misfit(end.1, format!("it ends before the procedure `{}`", left.name)))
            }
            None => Ok(reader.certificate),
        }
    }
}

fn misfit(span: Span, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Error, "wrong-certificate", span, message)
        .note("a certificate is for one specification and one program")
}

fn check_heading(first: (&str, Span), second: (&str, Span), spec: &Spec) -> Result<()> {
    let words = |line| Vec::from_iter(str::split_whitespace(line).take(4));
    let version = match words(first.0)[..] {
        ["backstop", "certificate", version] => version.parse::<u32>().ok().filter(|&it| it > 0),
        _ => None,
    };
    let version = version.ok_or_else(|| {
        Diagnostic::syntax(first.1, "this is not a certificate")
            .note("`backstop compile --certificate FILE` writes one")
    })?;
    if version > VERSION {
        let message = format!(
            "this certificate is of version {version}, and only up to {VERSION} can be read"
        );
        return Err(Diagnostic::syntax(first.1, message).note("use a later release of Backstop"));
    }
    match second.0.strip_prefix("machine").map(str::trim) {
        Some(name) if name == spec.machine.name => Ok(()),
        Some(_) => {
            Err(misfit(second.1, format!("the specification is for `{}`", spec.machine.name)))
        }
        None => Err(Diagnostic::syntax(second.1, "expected `machine NAME`")),
    }
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str) -> Result<()> {
        let words: SmallVec<[&str; 8]> =
            line.split_ascii_whitespace().take(MAX_WORDS + 1).collect();
        if words.len() > MAX_WORDS {
            return Err(Diagnostic::limit(
                self.span,
                format!("a line has at most {MAX_WORDS} words"),
            ));
        }
        let step = match words[..] {
            [word, ref operands @ ..] if word.contains('.') => self.application(word, operands)?,
            ["statement"] => Step::Tree(Job::Statement),
            ["goto"] => Step::Tree(Job::Goto),
            ["pass"] => Step::Tree(Job::Pass),
            ["spare"] => Step::Tree(Job::Spare),
            ["receive"] => Step::Tree(Job::Receive),
            ["clear", name] => {
                Step::Tree(Job::Clear(self.find(&self.variables, "variable", name)?))
            }
            ["exit", part, "distance", distance] => {
                let exit = Exit { part: self.number(part)?, distance: self.number(distance)? };
                return self.part().map(|part| part.exits.push(exit));
            }
            ["part", number, ref rest @ ..] => return self.start_part(number, rest),
            ["object", name, "at", offset] => {
                let (object, offset) =
                    (self.find(&self.objects, "object", name)?, self.number(offset)?);
                return self.procedure().map(|procedure| procedure.objects[object] = offset);
            }
            ["procedure", name, "frame", size] => return self.start_procedure(name, size),
            ["use", word, ref rest @ ..] if word.contains('.') => {
                return self.declare(word, &rest.concat());
            }
            _ => return Err(self.malformed("this is no line of a certificate")),
        };
        self.part().map(|part| part.steps.push(step))
    }

    fn malformed(&self, message: &str) -> Diagnostic {
        Diagnostic::syntax(self.span, message)
            .note("`backstop compile --certificate FILE` writes it anew")
    }

    fn number<T: std::str::FromStr>(&self, word: &str) -> Result<T> {
        word.parse().map_err(|_| self.malformed("expected a number of at most 64 bits"))
    }

    fn find(&self, known: &Indices, what: &str, name: &str) -> Result<usize> {
        let unknown = || misfit(self.span, format!("there is no {what} `{name:.80}`"));
        known.get(name).copied().ok_or_else(unknown)
    }

    fn procedure(&mut self) -> Result<&mut Procedure> {
        match self.certificate.procedures.len().checked_sub(1) {
            Some(last) => Ok(&mut self.certificate.procedures[last]),
            None => Err(self.malformed("expected `procedure NAME frame SIZE` before this")),
        }
    }

    fn part(&mut self) -> Result<&mut Part> {
        match self.procedure()?.parts.len().checked_sub(1) {
            Some(last) => Ok(&mut self.procedure()?.parts[last]),
            None => Err(self.malformed("expected `part 0 entry` before this")),
        }
    }

    fn declare(&mut self, word: &'a str, text: &str) -> Result<()> {
        // A rule's name has no colon, but a choice in its pattern may.
        let (spec, halves) = (self.spec, text.split_once(':'));
        let (rule, name) =
            halves.ok_or_else(|| self.malformed("expected `use WORD RULE: PATTERN`"))?;
        let rule = self.find(&self.rules, "rule", rule)?;
        let names =
            || indices(instance_names(spec, &spec.rules[rule]).iter().map(|it| without_spaces(it)));
        let instance = self.instances.entry(rule).or_insert_with(names).get(name).copied();
        let lacks =
            || misfit(self.span, format!("`{}` has no such instance", spec.rules[rule].name));
        let instance = instance.ok_or_else(lacks)?;
        let slots = spec.rules[rule].instances[instance].registers.iter().map(slot_name).collect();
        let id = InstanceId { rule: rule as u32, instance: instance as u32 };
        match self.uses.insert(word, (id, slots)) {
            Some(_) => Err(self.malformed("this word has a `use` already")),
            None => Ok(()),
        }
    }

    fn start_procedure(&mut self, name: &str, size: &str) -> Result<()> {
        let frame = self.number(size)?;
        let next = self.procedures.next().filter(|procedure| procedure.name == name);
        let next = next
            .ok_or_else(|| misfit(self.span, "this is not the program's next procedure".into()))?;
        let Names { objects, variables, blocks } = Names::of(next);
        let procedure =
            Procedure { frame, objects: vec![NOWHERE; objects.len()], parts: Vec::new() };
        self.certificate.procedures.push(procedure);
        [self.objects, self.variables, self.blocks] = [objects, variables, blocks].map(indices);
        Ok(())
    }

    fn start_part(&mut self, number: &str, words: &[&str]) -> Result<()> {
        let block = |name| self.find(&self.blocks, "label", name);
        let (start, rest) = match *words {
            ["entry", ref rest @ ..] => (Start::Entry, rest),
            ["block", name, ref rest @ ..] => (Start::Block(block(name)?), rest),
            ["edge", name, ref rest @ ..] => (Start::Edge(block(name)?), rest),
            _ => return Err(self.malformed("expected `entry`, `block LABEL` or `edge LABEL`")),
        };
        if !matches!(rest, [] | ["omitted"]) {
            return Err(self.malformed("only `omitted` may end this line"));
        }
        let next = self.procedure()?.parts.len();
        if self.number::<usize>(number)? != next {
            return Err(self.malformed(&format!("expected part {next}")));
        }
        let part =
            Part { start, is_written: rest.is_empty(), steps: Vec::new(), exits: SmallVec::new() };
        self.procedure().map(|procedure| procedure.parts.push(part))
    }

    fn application(&self, word: &str, operands: &[&str]) -> Result<Step> {
        let declared =
            self.uses.get(word).ok_or_else(|| self.malformed("no `use` declares this word"));
        let &(instance, ref slots) = declared?;
        let purpose = self.spec.rules[instance.rule as usize].purpose;
        let (operands, offset) =
            match (operands, matches!(purpose, Purpose::Spill | Purpose::Reload)) {
                (["unplaced"], _) => return Ok(Step::Unplaced(instance)),
                ([operands @ .., "at", offset], true) => (operands, self.number(offset)?),
                (_, true) => return Err(self.malformed("expected `at OFFSET` at the end")),
                (_, false) => (operands, 0),
            };
        let misfits =
            || misfit(self.span, format!("the rule's registers are: {}", slots.join(" ")));
        let mut registers: SmallVec<[Option<u8>; 8]> = smallvec![None; slots.len()];
        for operand in operands {
            let halves = operand.rsplit_once('=');
            let (name, register) =
                halves.ok_or_else(|| self.malformed("expected `SLOT=REGISTER`"))?;
            let mut open = registers.iter_mut().zip(slots).filter(|(chosen, _)| chosen.is_none());
            let (chosen, _) = open.find(|(_, slot)| *slot == name).ok_or_else(misfits)?;
            *chosen = u8::try_from(self.find(&self.registers, "register", register)?).ok();
        }
        let registers = registers.into_iter().collect::<Option<_>>().ok_or_else(misfits)?;
        Ok(Step::Placed { instance, registers, offset })
    }
}
