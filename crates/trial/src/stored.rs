//! The file in which a suite's statements are kept: its syntax.
//!
//! A statement is a tree on one line, with each rule's name before the part that the rule covers.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use source::{Diagnostic, Diagnostics, FileId, Sources, Span};
use spec::{Instance, Node, Spec};
use std::fmt;
use std::iter::Peekable;

/// The words before the version.
const MAGIC: [&str; 2] = ["backstop", "tests"];
const VERSION: usize = 1;
/// The most rules and operators in one statement, which also bounds how deep it nests.
const MAX_NODES: usize = 5000;
/// Stands in a pattern for an operand.
const OPERAND: &str = "?";
/// Stands for a subtree that the pattern has had before.
const REPEATED: &str = "_";

/// One use of a rule, as it is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Written {
    /// The rule's name, in quotes if it needs them.
    pub rule: String,
    /// Which of the rule's copies with this pattern and these operands it is, from 0.
    pub copy: usize,
    /// Which way through the copy's conditions and code it takes, from 0.
    pub case: usize,
    /// The operators that it covers.
    pub pattern: String,
}

impl Written {
    pub fn arity(&self) -> usize {
        self.pattern.matches(OPERAND).count()
    }

    /// Adds it to `text`, with what `operand` adds for each of its operands.
    pub fn write(&self, text: &mut String, mut operand: impl FnMut(&mut String)) {
        *text += &format!("{self}: ");
        for (index, part) in self.pattern.split(OPERAND).enumerate() {
            if index > 0 {
                operand(text);
            }
            *text += part;
        }
    }
}

impl fmt::Display for Written {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.rule)?;
        let marks = [('~', self.copy), ('/', self.case)].into_iter().filter(|it| it.1 > 0);
        marks.into_iter().try_for_each(|(mark, index)| write!(out, "{mark}{}", index + 1))
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

/// `name` as one token.
pub(crate) fn quoted(name: &str) -> String {
    match !name.is_empty() && name.chars().all(is_word_character) {
        true => name.to_owned(),
        false => format!("\"{}\"", name.replace(['"', '\n', '\r'], "'")),
    }
}

/// The pattern of `instance`, and the indices of its operands in the order that they stand there.
pub(crate) fn pattern(instance: &Instance) -> (String, Vec<usize>) {
    fn text(instance: &Instance, node: usize, seen: &mut Vec<usize>) -> String {
        if seen.contains(&node) {
            return REPEATED.into();
        }
        seen.push(node);
        let (op, ty, operands) = match &instance.nodes[node] {
            Node::Operator(op, ty, operands) => (*op, *ty, &operands[..]),
            Node::Leaf(op, ty, _) => (*op, *ty, &[][..]),
            Node::Variable(_) => return ir::Op::Var.name().into(),
            Node::Operand(_) => return OPERAND.into(),
        };
        let operands = operands.iter().map(|&node| text(instance, node, seen)).collect_vec();
        let mut text = String::new();
        ir::write_node(&mut text, op, ty, &operands).expect("writing to a string cannot fail");
        text
    }
    let mut seen = Vec::new();
    let text = text(instance, instance.root(), &mut seen);
    let operand = |node: usize| match instance.nodes[node] {
        Node::Operand(index) => Some(index),
        _ => None,
    };
    (text, seen.into_iter().filter_map(operand).collect())
}

/// The statements of a suite, as a file has them.
#[derive(Debug)]
pub struct Stored {
    text: String,
    /// Each distinct use of a rule.
    pub(crate) uses: Vec<Written>,
    /// The index of each statement's line, and of its uses in preorder.
    pub(crate) statements: Vec<(usize, Vec<usize>)>,
}

impl Stored {
    /// The most bytes in a file.
    pub const MAX_BYTES: u64 = 1 << 30;

    /// A suite for `spec` that has no statement yet.
    pub fn empty(spec: &Spec) -> Stored {
        let text =
            format!("{} {VERSION}\nmachine {}\n\n", MAGIC.join(" "), quoted(&spec.machine.name));
        Stored { text, uses: Vec::new(), statements: Vec::new() }
    }

    /// What its file holds.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Reads a suite, which must be for the machine of `spec`. A blank file is an empty one.
    pub fn read(sources: &Sources, file: FileId, spec: &Spec) -> Result<Stored, Vec<Diagnostic>> {
        let whole = sources.whole(file);
        let text = sources.text(whole);
        if text.trim().is_empty() {
            return Ok(Stored::empty(spec));
        }
        let mut start = 0;
        let lines = text.split_inclusive('\n').enumerate().filter_map(|(index, line)| {
            let span = whole.part(start..start + line.trim_end().len());
            start += line.len();
            tokens(line, span).next().map(|_| (index, line, span))
        });
        let mut lines = lines.fuse();
        let mut header = || lines.next().map_or(("", whole.part(0..0)), |it| (it.1, it.2));
        check_version(header())
            .and_then(|()| check_machine(header(), spec))
            .map_err(|it| vec![it])?;

        let (mut known, mut statements) = (FxHashMap::default(), Vec::new());
        let mut errors = Diagnostics::default();
        for (index, line, span) in lines {
            let mut parser = Parser {
                tokens: tokens(line, span).peekable(),
                end: Span { start: span.end, ..span },
                known: &mut known,
                steps: Vec::new(),
                nodes: 0,
            };
            statements.extend(errors.keep(parser.statement()).map(|()| (index, parser.steps)));
        }
        let uses = known.into_iter().sorted_by_key(|it| it.1).map(|it| it.0).collect();
        errors.finish(Stored { text: text.to_owned(), uses, statements })
    }
}

fn check_version((line, span): (&str, Span)) -> Result<(), Diagnostic> {
    let words = tokens(line, span).map(|(word, _)| word).take(4).collect_vec();
    let version = words.strip_prefix(&MAGIC).and_then(|rest| rest.iter().exactly_one().ok());
    match version.and_then(|version| version.parse::<usize>().ok()) {
        Some(VERSION) => Ok(()),
        Some(later) if later > VERSION => {
            Err(Diagnostic::syntax(span, format!("this suite is in version {later} of the format"))
                .note(format!("this release reads version {VERSION}; use a later one")))
        }
        _ => Err(Diagnostic::syntax(span, "this file is not a suite of tests").note(format!(
            "one starts with `{} {VERSION}`; name a new file to start one",
            MAGIC.join(" ")
        ))),
    }
}

fn check_machine((line, span): (&str, Span), spec: &Spec) -> Result<(), Diagnostic> {
    let own = quoted(&spec.machine.name);
    match tokens(line, span).map(|(word, _)| word).take(3).collect_vec()[..] {
        ["machine", name] if name == own => Ok(()),
        ["machine", name] => {
            Err(Diagnostic::mistyped(span, format!("this suite is for {name}, not for {own}"))
                .note("name another file; or change this line, to drop the tests that do not fit"))
        }
        _ => Err(Diagnostic::syntax(span, "the suite names no machine")
            .note(format!("write `machine {own}` after its first line"))),
    }
}

/// The words, strings and marks of a line that starts where `span` does, up to any comment.
fn tokens(line: &str, span: Span) -> impl Iterator<Item = (&str, Span)> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let length = match rest.chars().next().filter(|&first| first != '#')? {
            '"' => rest[1..].find('"').map_or(1, |end| end + 2),
            first if is_word_character(first) => {
                rest.find(|next| !is_word_character(next)).unwrap_or(rest.len())
            }
            first => first.len_utf8(),
        };
        let (start, token) = (line.len() - rest.len(), &rest[..length]);
        rest = &rest[length..];
        Some((token, span.part(start..start + length)))
    })
}

struct Parser<'a, T: Iterator> {
    tokens: Peekable<T>,
    end: Span,
    known: &'a mut FxHashMap<Written, usize>,
    steps: Vec<usize>,
    nodes: usize,
}

impl<'t, T: Iterator<Item = (&'t str, Span)>> Parser<'_, T> {
    fn statement(&mut self) -> Result<(), Diagnostic> {
        let name = self.name()?;
        self.rule(name)?;
        if self.tokens.peek().is_some() {
            Err(self.expected("the end of the line"))
        } else {
            Ok(())
        }
    }

    fn expected(&mut self, what: &str) -> Diagnostic {
        let (found, span) = self.tokens.peek().copied().unwrap_or(("", self.end));
        if found.contains(char::REPLACEMENT_CHARACTER) {
            return Diagnostic::encoding(span);
        }
        Diagnostic::syntax(span, format!("expected {what}")).note(
            "a test is one line, such as `assign: Assign.i32(Var, small: Const.i32)`; mend it or delete it",
        )
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.tokens.next_if(|(token, _)| *token == mark).is_some()
    }

    fn name(&mut self) -> Result<(&'t str, Span), Diagnostic> {
        let is_name = |(token, _): &(&str, Span)| {
            token.starts_with(is_word_character) || token.starts_with('"') && token.len() > 1
        };
        let name = self.tokens.next_if(is_name);
        let name = name.ok_or_else(|| self.expected("a rule or an operator"))?;
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            let message = format!("a test has at most {MAX_NODES} rules and operators");
            return Err(Diagnostic::limit(name.1, message));
        }
        Ok(name)
    }

    /// The number after `mark`, counted from 0.
    fn ordinal(&mut self, mark: &str) -> Result<usize, Diagnostic> {
        if !self.eat(mark) {
            return Ok(0);
        }
        let number = self.tokens.peek().and_then(|it| it.0.parse::<usize>().ok()?.checked_sub(1));
        let number = number.ok_or_else(|| self.expected("a number from 1 up"))?;
        self.tokens.next();
        Ok(number)
    }

    fn rule(&mut self, (name, _): (&str, Span)) -> Result<(), Diagnostic> {
        let (copy, case) = (self.ordinal("~")?, self.ordinal("/")?);
        if !self.eat(":") {
            return Err(self.expected("`:` after a rule's name"));
        }
        let (place, mut pattern) = (self.steps.len(), String::new());
        self.steps.push(0);
        self.part(&mut pattern)?;
        let (rule, next) = (quoted(name.trim_matches('"')), self.known.len());
        self.steps[place] =
            *self.known.entry(Written { rule, copy, case, pattern }).or_insert(next);
        Ok(())
    }

    /// Adds a subtree to the `pattern` of the rule that is being read.
    fn part(&mut self, pattern: &mut String) -> Result<(), Diagnostic> {
        let name = self.name()?;
        let is_rule = self.tokens.peek().is_some_and(|(next, _)| ["~", "/", ":"].contains(next));
        if is_rule || name.0.starts_with('"') {
            *pattern += OPERAND;
            return self.rule(name);
        }
        *pattern += name.0;
        if self.eat("(") {
            *pattern += "(";
            self.part(pattern)?;
            while self.eat(",") {
                *pattern += ", ";
                self.part(pattern)?;
            }
            if !self.eat(")") {
                return Err(self.expected("`,` or `)`"));
            }
            *pattern += ")";
        }
        Ok(())
    }
}
