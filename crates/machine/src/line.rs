//! Every way of reading one statement of assembly as a description's forms.

use crate::arithmetic::{Reader, printed_as};
use crate::assembler::{Argument, Reading};
use crate::model::{Element, Hole, Meaning};
use crate::tokens::{Kind, Token};
use crate::{Atom, Machine, RegisterSet};
use formula::{BitsKind, Leaf};
use smallvec::SmallVec;
use std::cell::Cell;

/// The most forms that are tried on one statement, since nested operands multiply them.
const MAX_TRIES: usize = 100_000;

/// The tokens of one statement, and the names around it.
pub(crate) struct Line<'a> {
    pub machine: &'a Machine,
    pub tokens: &'a [Token<'a>],
    pub atom: &'a dyn Fn(&str) -> Option<Atom>,
    /// Each local label, with the index of the instruction after it.
    pub locals: &'a [(&'a str, usize)],
    pub index: usize,
    /// Whether excused forms are read too.
    pub lenient: bool,
    /// How many forms have been tried.
    pub tries: Cell<usize>,
}

fn mixes_cases(word: &str) -> bool {
    word.contains(|it: char| it.is_ascii_uppercase())
        && word.contains(|it: char| it.is_ascii_lowercase())
}

impl Line<'_> {
    /// The readings of the whole statement. The error says whether it is malformed.
    pub fn readings(&self) -> Result<Vec<Reading>, (String, bool)> {
        let readings = self.with_any_prefix();
        if self.gave_up() {
            return Err((format!("more than {MAX_TRIES} forms would be tried on one line"), false));
        }
        readings
    }

    /// Whether some readings may not have been found.
    pub fn gave_up(&self) -> bool {
        self.tries.get() > MAX_TRIES
    }

    fn with_any_prefix(&self) -> Result<Vec<Reading>, (String, bool)> {
        let mut prefixes = Vec::new();
        if let Some(kind) = self.machine.prefix() {
            self.fill(Hole::Operand(kind), 0, &mut |prefix, end, unsupported| {
                if end < self.tokens.len() {
                    prefixes.push((Box::new(prefix), end, unsupported));
                }
            });
        }
        if prefixes.is_empty() {
            return self.instruction(0);
        }
        let (mut readings, mut malformed) = (Vec::new(), None);
        for (prefix, end, unsupported) in prefixes {
            match (self.instruction(end), unsupported) {
                (Err(error @ (_, true)), _) => malformed = malformed.or(Some(error)),
                (Err((reason, false)), _) | (Ok(_), Some(reason)) => return Err((reason, false)),
                (Ok(rest), None) => readings.extend(
                    rest.into_iter().map(|each| Reading { prefix: Some(prefix.clone()), ..each }),
                ),
            }
        }
        malformed.filter(|_| readings.is_empty()).map_or(Ok(readings), Err)
    }

    fn conflict(&self) -> Option<String> {
        self.machine.conflicts.iter().find_map(|[one, other]| {
            let first = self.tokens.iter().find(|token| one.contains(token.text))?.text;
            let second = self.tokens.iter().find(|token| other.contains(token.text))?.text;
            Some(format!("no instruction can have both `{first}` and `{second}`"))
        })
    }

    /// The readings of what follows the prefix, which ends at `start`.
    fn instruction(&self, start: usize) -> Result<Vec<Reading>, (String, bool)> {
        let mnemonic = self.tokens[start].text;
        let candidates =
            self.machine.mnemonic(mnemonic).map(|known| known.candidates(&self.tokens[start..]));
        let mut readings = Vec::new();
        self.read_any(&candidates.unwrap_or_default(), 1, start + 1, &mut |reading, end| {
            if end == self.tokens.len() {
                readings.push(reading);
            }
        });
        if let Some(reason) = readings.iter().find_map(|reading| self.unsupported(reading)) {
            return Err((reason, false));
        }
        if !readings.is_empty() {
            return self.conflict().map_or(Ok(readings), |message| Err((message, true)));
        }
        if mnemonic.starts_with('.') {
            return Err((format!("it uses the directive `{mnemonic}`"), false));
        }
        let words = || self.tokens[start..].iter().map(|token| token.text);
        if let Some(space) = words().flat_map(str::chars).find(|it| it.is_whitespace()) {
            return Err((
                format!("the assembler does not take U+{:04X} for a blank", u32::from(space)),
                true,
            ));
        }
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
        let forms = self.machine.forms_of(mnemonic);
        if forms.is_empty() {
            return Err((self.machine.no_such_instruction(mnemonic), true));
        }
        let syntaxes: Vec<_> = forms
            .iter()
            .map(|&form| &self.machine.forms[form])
            .filter(|form| !form.is_excused())
            .map(|form| format!("`{}`", form.text))
            .collect();
        Err((format!("the operands do not fit {}", syntaxes.join(" or ")), true))
    }

    fn unsupported(&self, reading: &Reading) -> Option<String> {
        let meaning @ Meaning::Effect(_) = &self.machine.forms[reading.form].meaning else {
            return None;
        };
        let mut arguments = reading.arguments.iter().enumerate();
        let taken = arguments.any(|(hole, argument)| {
            matches!(argument, Argument::Local(_))
                && !meaning.jumps(&|target| target.kind == BitsKind::Leaf(Leaf::Input(hole)))
        });
        reading
            .unsupported
            .clone()
            .or_else(|| taken.then(|| "it takes the address of a local label".into()))
            .or_else(|| self.missing_blank(reading))
    }

    /// A blank that the form has after its mnemonic is one that the assembler may demand.
    fn missing_blank(&self, reading: &Reading) -> Option<String> {
        let (mnemonic, next) =
            (self.tokens[reading.position - 1].text, self.tokens.get(reading.position)?.text);
        let is_joined = mnemonic.as_bytes().as_ptr_range().end == next.as_ptr();
        let after =
            self.machine.forms[reading.form].text.trim_ascii_start().get(mnemonic.len()..)?;
        (is_joined
            && after.starts_with([' ', '\t'])
            && self.machine.register_written(mnemonic).is_none())
        .then(|| format!("an assembler may need a blank after `{mnemonic}`"))
    }

    /// Finds every way of reading the elements of one of `forms` from `element` on, at `position`.
    fn read_any(
        &self,
        forms: &[usize],
        element: usize,
        position: usize,
        found: &mut dyn FnMut(Reading, usize),
    ) {
        let mut excused: Vec<(Reading, usize)> = Vec::new();
        for &index in if self.lenient { forms } else { self.machine.up_to_last_described(forms) } {
            self.tries.update(|tries| tries + 1);
            if self.gave_up() {
                return;
            }
            let form = &self.machine.forms[index];
            let reading = Reading {
                form: index,
                position,
                arguments: SmallVec::new(),
                requires: Vec::new(),
                unless: Vec::new(),
                prefix: None,
                unsupported: None,
            };
            self.read_on(reading, &form.elements[element..], position, &mut |mut reading, end| {
                if !self.lenient && form.is_excused() {
                    return excused.push((reading, end));
                }
                let rivals = excused.iter().filter(|(_, own_end)| *own_end == end);
                reading.unless.extend(rivals.map(|(rival, _)| rival.clone()));
                found(reading, end)
            });
        }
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
                Element::Literal(text) => {
                    let Some(&token) = self.tokens.get(position) else { return };
                    if !token.text.eq_ignore_ascii_case(text) {
                        let Some((condition, length)) = printed_as(token, text) else { return };
                        reading.requires.push(condition);
                        position += length - 1;
                    } else if token.text != text && mixes_cases(token.text) {
                        reading.unsupported = Some(format!(
                            "an assembler may not know `{}` in mixed case",
                            token.text
                        ));
                    }
                }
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

    fn register(&self, class: RegisterSet, spelling: usize, position: usize) -> Option<usize> {
        let register =
            self.machine.spellings[spelling].accepted.get(self.tokens.get(position)?.text)?;
        class.contains(*register).then_some(*register)
    }

    /// Finds every way of filling `hole` at `position`.
    pub fn fill(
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
                self.read_any(
                    &self.machine.operands[kind].forms,
                    0,
                    position,
                    &mut |reading, end| {
                        let local = reading
                            .arguments
                            .iter()
                            .any(|argument| matches!(argument, Argument::Local(_)));
                        let unsupported = reading
                            .unsupported
                            .clone()
                            .or(local.then(|| "it takes the address of a local label".into()));
                        found(Argument::Operand(Box::new(reading)), end, unsupported);
                    },
                );
            }
            Hole::Symbol { .. } | Hole::Number => {
                let wants_symbol = matches!(hole, Hole::Symbol { .. });
                if let Some((target, unsupported)) =
                    self.local_label(position).filter(|_| wants_symbol)
                {
                    return found(Argument::Local(target), position + 1, unsupported);
                }
                self.fill_with_expression(hole, position, found);
            }
        }
    }

    /// An expression goes on through each unknown number after it that is negative.
    fn fill_with_expression(
        &self,
        hole: Hole,
        position: usize,
        found: &mut dyn FnMut(Argument, usize, Option<String>),
    ) {
        let Line { machine, tokens, atom, .. } = *self;
        let wants_symbol = matches!(hole, Hole::Symbol { .. });
        for subtractions in 0..tokens.len() {
            let (requires, outside) = (Vec::new(), None);
            let mut reader =
                Reader { machine, tokens, position, atom, requires, outside, subtractions };
            let expression = reader.expression(0);
            if reader.subtractions > 0 {
                return;
            }
            let may_go_on = reader.next_sign().is_some();
            if let Some(expression) = expression.filter(|it| it.offset.is_some() == wants_symbol) {
                reader.end();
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
            if !may_go_on {
                return;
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
