//! Parsing GNU assembly against a description.
//!
//! Parsing settles which forms a line could be. Whether its numbers are in range is a question of
//! values, which the emulator or the solver answers.

use crate::Machine;
use crate::arithmetic::Reader;
use crate::model::{Element, Hole, Meaning, Role, Statement};
use crate::tokens::{Kind, Token, tokenize};
use formula::{Bits, BitsKind, Leaf};
use smallvec::SmallVec;

/// The most instructions parsed together.
const MAX_INSTRUCTIONS: usize = 256;
/// The most tokens in one, which bounds how deep its expressions nest.
const MAX_TOKENS: usize = 200;

/// What a name in assembly text stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atom {
    /// A symbol or a label with this address.
    Address(u64),
    /// An unknown number, by its index.
    Number(usize),
    /// A symbol or a label whose address is the unknown number with this index.
    Symbol(usize),
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Register(usize),
    /// A number or an address, and what it needs to have a value.
    Value(Bits, Vec<Bits>),
    /// A local label, by the index of the instruction after it.
    Local(usize),
    Operand(Box<Reading>),
}

/// One way of reading some text: a form, and what fills its holes.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub form: usize,
    pub arguments: SmallVec<[Argument; 3]>,
    /// Why it cannot be judged, if it cannot.
    unsupported: Option<String>,
}

/// A parsed instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// The index of the line that it stands in.
    pub line: usize,
    /// The assembler takes the first whose numbers are in range.
    pub(crate) readings: Vec<Reading>,
    /// What must be 1 for it to run.
    pub(crate) prefix: Option<Box<Argument>>,
}

/// Parsed straight-line code, whose local jumps all go forward.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The instructions.
    pub instructions: Vec<Instruction>,
    /// The outside labels that it defines, each with the index of the instruction after it.
    pub labels: Vec<(Atom, usize)>,
}

/// Text that denotes a value by itself: a number, a symbol, a register or an address.
#[derive(Clone, Debug)]
pub struct Operand {
    pub(crate) readings: Vec<Argument>,
    /// The width of its value.
    pub width: u32,
}

/// Why text was not parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssemblyError {
    /// The index of the line at fault.
    pub line: usize,
    /// The cause.
    pub message: String,
    /// Whether the text is wrong; if not, it is only beyond what can be judged.
    pub malformed: bool,
}

/// The tokens of one statement, and the names around it.
struct Line<'a> {
    machine: &'a Machine,
    tokens: &'a [Token<'a>],
    atom: &'a dyn Fn(&str) -> Option<Atom>,
    /// Each local label, with the index of the instruction after it.
    locals: &'a [(&'a str, usize)],
    index: usize,
    /// Whether excused forms are read too.
    lenient: bool,
}

impl Machine {
    /// Parses `lines`. `atom` says what the names in them stand for.
    pub fn assemble<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a str>,
        atom: &dyn Fn(&str) -> Option<Atom>,
    ) -> Result<Assembly, AssemblyError> {
        self.parse(lines, atom, false)
    }

    pub(crate) fn parse<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a str>,
        atom: &dyn Fn(&str) -> Option<Atom>,
        lenient: bool,
    ) -> Result<Assembly, AssemblyError> {
        let mut assembly = Assembly::default();
        let (mut tokens, mut statements, mut locals) =
            (Vec::with_capacity(32), Vec::new(), Vec::new());
        for (line, text) in lines.into_iter().enumerate() {
            for statement in self.statements(text) {
                let mut start = tokens.len();
                tokenize(statement, &mut tokens);
                while let [label, Token { text: ":", .. }, ..] = tokens[start..] {
                    match atom(label.text) {
                        _ if label.text.bytes().all(|byte| byte.is_ascii_digit()) => {
                            locals.push((label.text, statements.len()))
                        }
                        Some(atom) => assembly.labels.push((atom, statements.len())),
                        None => {
                            let message = format!(
                                "each use would define `{}` again; write `1:` and `1f`",
                                label.text
                            );
                            return Err(AssemblyError { line, message, malformed: true });
                        }
                    }
                    start += 2;
                }
                if statements.len() >= MAX_INSTRUCTIONS || tokens.len() - start > MAX_TOKENS {
                    let message = format!(
                        "it has more than {MAX_INSTRUCTIONS} instructions, or one of more than {MAX_TOKENS} tokens"
                    );
                    return Err(AssemblyError { line, message, malformed: false });
                }
                if start < tokens.len() {
                    statements.push((line, start..tokens.len()));
                }
            }
        }
        // A directive may give later lines a meaning, so they are not called wrong after one.
        let mut unsupported = None;
        for (index, (line, range)) in statements.into_iter().enumerate() {
            let (tokens, locals) = (&tokens[range], &locals[..]);
            let mut statement = Line { machine: self, tokens, atom, locals, index, lenient };
            let prefix = statement.take_prefix();
            match statement.instruction() {
                Ok(readings) => assembly.instructions.push(Instruction { line, readings, prefix }),
                Err((message, true)) if unsupported.is_none() => {
                    return Err(AssemblyError { line, message, malformed: true });
                }
                Err((message, _)) => {
                    unsupported =
                        unsupported.or(Some(AssemblyError { line, message, malformed: false }))
                }
            }
        }
        unsupported.map_or(Ok(assembly), Err)
    }

    /// Parses `text` as an operand that denotes a value by itself.
    pub fn operand(&self, text: &str, atom: &dyn Fn(&str) -> Option<Atom>) -> Option<Operand> {
        let mut tokens = Vec::new();
        tokenize(text, &mut tokens);
        let line =
            Line { machine: self, tokens: &tokens, atom, locals: &[], index: 0, lenient: false };
        let whole = |holes: &mut dyn Iterator<Item = Hole>, width| {
            let mut readings = Vec::new();
            for hole in holes {
                line.fill(hole, 0, &mut |argument, end, unsupported| {
                    if end == tokens.len() && unsupported.is_none() {
                        readings.push(argument);
                    }
                });
            }
            (!readings.is_empty()).then_some(Operand { readings, width })
        };
        let single = |hole, width| whole(&mut std::iter::once(hole), width);
        let kinds = |role| self.operands.iter().enumerate().filter(move |(_, it)| it.role == role);
        let pointer_width = self.layout.pointer_width;
        single(Hole::Number, 64)
            .or_else(|| single(Hole::Symbol { far: false }, pointer_width))
            .or_else(|| {
                let (register, spelling) = self.register_written(text.trim())?;
                let class = crate::RegisterSet::only(register);
                single(Hole::Register { class, spelling }, self.registers[register].width)
            })
            .or_else(|| {
                // An address is good if an access of any size takes it.
                let holes = &mut kinds(Role::Address).map(|(index, _)| Hole::Operand(index));
                whole(holes, pointer_width)
            })
            .or_else(|| {
                kinds(Role::Immediate)
                    .find_map(|(index, it)| single(Hole::Operand(index), it.width))
            })
    }
}

impl Line<'_> {
    fn take_prefix(&mut self) -> Option<Box<Argument>> {
        let kind = self.machine.prefix()?;
        let mut found = None;
        self.fill(Hole::Operand(kind), 0, &mut |argument, end, _| {
            if found.is_none() && end < self.tokens.len() {
                found = Some((argument, end));
            }
        });
        let (argument, end) = found?;
        self.tokens = &self.tokens[end..];
        Some(Box::new(argument))
    }

    fn conflict(&self) -> Option<String> {
        self.machine.conflicts.iter().find_map(|[one, other]| {
            let first = self.tokens.iter().find(|token| one.contains(token.text))?.text;
            let second = self.tokens.iter().find(|token| other.contains(token.text))?.text;
            Some(format!("no instruction can have both `{first}` and `{second}`"))
        })
    }

    /// The error says whether the line is malformed.
    fn instruction(&self) -> Result<Vec<Reading>, (String, bool)> {
        let mnemonic = self.tokens[0].text;
        let forms = self.machine.forms_of(mnemonic);
        let mut readings = Vec::new();
        for &form in forms {
            self.read(form, 1, 1, &mut |reading, end| {
                if end == self.tokens.len() {
                    readings.push(reading);
                }
            });
        }
        if let Some(reason) = readings.iter().find_map(|reading| self.unsupported(reading)) {
            return Err((reason, false));
        }
        if !readings.is_empty() {
            return self.conflict().map_or(Ok(readings), |message| Err((message, true)));
        }
        if mnemonic.starts_with('.') {
            return Err((format!("it uses the directive `{mnemonic}`"), false));
        }
        let words = || self.tokens.iter().map(|token| token.text);
        let is_unread = |word: &&str| {
            (matches!(*word, "'" | "!" | "<" | ">" | "=") && !self.machine.marks.contains(*word))
                || ((self.atom)(word).is_none()
                    && self.machine.register_written(word).is_none()
                    && self.machine.is_undescribed(word))
        };
        let pair = words().zip(words().skip(1)).find_map(|pair| {
            [
                ("/", "*", "/*"),
                ("&", "&", "&&"),
                ("|", "|", "||"),
                ("=", "=", "=="),
                ("!", "=", "!="),
            ]
            .into_iter()
            .find(|each| (each.0, each.1) == pair)
        });
        if let Some(word) = words().find(is_unread).or(pair.map(|each| each.2)) {
            return Err((format!("it uses `{word}`, which is not described"), false));
        }
        if forms.is_empty() {
            return Err((self.machine.no_such_instruction(mnemonic), true));
        }
        let syntaxes: Vec<_> = forms
            .iter()
            .map(|&form| &self.machine.forms[form])
            .filter(|form| !matches!(form.meaning, Meaning::Excused))
            .map(|form| format!("`{}`", form.text))
            .collect();
        Err((format!("the operands do not fit {}", syntaxes.join(" or ")), true))
    }

    fn unsupported(&self, reading: &Reading) -> Option<String> {
        let Meaning::Effect(statements) = &self.machine.forms[reading.form].meaning else {
            return None;
        };
        let mut arguments = reading.arguments.iter().enumerate();
        let taken = arguments.any(|(hole, argument)| {
            matches!(argument, Argument::Local(_))
                && !jumps(statements, &|target| target.kind == BitsKind::Leaf(Leaf::Input(hole)))
        });
        reading
            .unsupported
            .clone()
            .or_else(|| taken.then(|| "it takes the address of a local label".into()))
    }

    /// Finds every way of reading the form's elements from `element` on, at `position`.
    fn read(
        &self,
        form: usize,
        element: usize,
        position: usize,
        found: &mut dyn FnMut(Reading, usize),
    ) {
        if !self.lenient && matches!(self.machine.forms[form].meaning, Meaning::Excused) {
            return;
        }
        let reading = Reading { form, arguments: SmallVec::new(), unsupported: None };
        self.read_on(reading, &self.machine.forms[form].elements[element..], position, found);
    }

    fn read_on(
        &self,
        mut reading: Reading,
        elements: &[Element],
        mut position: usize,
        found: &mut dyn FnMut(Reading, usize),
    ) {
        for (index, element) in elements.iter().enumerate() {
            match element {
                Element::Literal(text)
                    if self
                        .tokens
                        .get(position)
                        .is_some_and(|token| token.text.eq_ignore_ascii_case(text)) => {}
                Element::Literal(_) => return,
                Element::Hole(Hole::Register { class, spelling }) => {
                    let Some(register) = self.register(*class, *spelling, position) else { return };
                    reading.arguments.push(Argument::Register(register));
                }
                Element::Hole(hole) => {
                    return self.fill(*hole, position, &mut |argument, end, unsupported| {
                        let mut reading = reading.clone();
                        reading.arguments.push(argument);
                        reading.unsupported = reading.unsupported.or(unsupported);
                        self.read_on(reading, &elements[index + 1..], end, found);
                    });
                }
            }
            position += 1;
        }
        found(reading, position);
    }

    fn register(
        &self,
        class: crate::RegisterSet,
        spelling: usize,
        position: usize,
    ) -> Option<usize> {
        let register =
            self.machine.spellings[spelling].accepted.get(self.tokens.get(position)?.text)?;
        class.contains(*register).then_some(*register)
    }

    /// Finds every way of filling `hole` at `position`.
    fn fill(
        &self,
        hole: Hole,
        position: usize,
        found: &mut dyn FnMut(Argument, usize, Option<String>),
    ) {
        match hole {
            Hole::Register { class, spelling } => {
                if let Some(register) = self.register(class, spelling, position) {
                    found(Argument::Register(register), position + 1, None);
                }
            }
            Hole::Operand(kind) => {
                for &form in &self.machine.operands[kind].forms {
                    self.read(form, 0, position, &mut |reading, end| {
                        let local = reading
                            .arguments
                            .iter()
                            .any(|argument| matches!(argument, Argument::Local(_)));
                        let unsupported = reading
                            .unsupported
                            .clone()
                            .or(local.then(|| "it takes the address of a local label".into()));
                        found(Argument::Operand(Box::new(reading)), end, unsupported);
                    });
                }
            }
            Hole::Symbol { .. } | Hole::Number => {
                let wants_symbol = matches!(hole, Hole::Symbol { .. });
                if let Some((target, unsupported)) =
                    self.local_label(position).filter(|_| wants_symbol)
                {
                    return found(Argument::Local(target), position + 1, unsupported);
                }
                let Line { machine, tokens, atom, .. } = *self;
                let mut reader =
                    Reader { machine, tokens, position, atom, requires: Vec::new(), outside: None };
                if let Some(expression) = reader
                    .expression(0)
                    .filter(|expression| expression.offset.is_some() == wants_symbol)
                {
                    if let (Hole::Symbol { far: false }, Some(offset)) = (hole, expression.offset) {
                        reader.limit_offset(offset);
                    }
                    let width = if wants_symbol { machine.layout.pointer_width } else { 64 };
                    let outside = reader
                        .outside
                        .map(|at| format!("it uses the outside symbol `{}`", tokens[at].text));
                    found(
                        Argument::Value(expression.value.extract(0, width), reader.requires),
                        reader.position,
                        outside,
                    );
                }
            }
        }
    }

    fn local_label(&self, position: usize) -> Option<(usize, Option<String>)> {
        let text = self.tokens.get(position).filter(|token| token.kind == Kind::Digits)?.text;
        let (name, direction) = text.split_at(text.len() - 1);
        let mut places =
            self.locals.iter().filter(|(label, _)| *label == name).map(|(_, place)| *place);
        match direction {
            "f" => places.find(|&place| place > self.index).map(|place| (place, None)),
            "b" => places
                .find(|&place| place <= self.index)
                .map(|place| (place, Some("it has a loop".into()))),
            _ => None,
        }
    }
}

impl Assembly {
    /// The index of the first instruction that can jump.
    pub fn first_branch(&self, machine: &Machine) -> Option<usize> {
        let can_jump = |reading: &Reading| matches!(&machine.forms[reading.form].meaning, Meaning::Effect(statements) if jumps(statements, &|_| true));
        self.instructions.iter().position(|instruction| instruction.readings.iter().any(can_jump))
    }
}

/// Whether the statements have a jump whose target is `wanted`.
fn jumps(statements: &[Statement], wanted: &impl Fn(&Bits) -> bool) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::Jump(target) => wanted(target),
        Statement::If(_, then, otherwise) => jumps(then, wanted) || jumps(otherwise, wanted),
        _ => false,
    })
}
