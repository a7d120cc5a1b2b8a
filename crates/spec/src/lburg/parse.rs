//! The grammar of lburg files: declarations, then one rule to a line, then C.

use crate::MAX_PATTERN_NODES;
use formula::{Name, Result};
use rustc_hash::FxHashMap;
use source::{Diagnostic, Diagnostics, Span};

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub name: Name,
    pub operands: Vec<Pattern>,
}

impl Pattern {
    /// This pattern and all under it, in the order written.
    pub fn all(&self) -> Vec<&Pattern> {
        std::iter::once(self).chain(self.operands.iter().flat_map(Pattern::all)).collect()
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.operands[..] {
            [] => write!(out, "{}", self.name.text),
            operands => write!(out, "{}({})", self.name.text, itertools::join(operands, ",")),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct RuleSyntax {
    pub left: Name,
    pub pattern: Pattern,
    /// The left side and the pattern.
    pub span: Span,
    /// The rule's whole line.
    pub extent: Span,
    /// The text between the quotes, with its C escapes left in.
    pub template: Name,
    pub cost: Name,
}

#[derive(Default)]
pub(super) struct File {
    pub start: Option<Name>,
    /// The operators, in the order declared.
    pub terminals: Vec<Name>,
    /// The number that each operator is declared with.
    pub numbers: FxHashMap<String, usize>,
    pub rules: Vec<RuleSyntax>,
}

/// What is left of one line.
struct Cursor<'a> {
    rest: &'a str,
    span: Span,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, length: usize) -> Name {
        let taken = Name { text: self.rest[..length].to_owned(), span: self.span.part(0..length) };
        (self.rest, self.span.start) = (&self.rest[length..], self.span.start + length);
        taken
    }

    fn skip_blanks(&mut self) {
        self.take(self.rest.len() - self.rest.trim_start().len());
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.skip_blanks();
        let found = self.rest.starts_with(mark);
        self.take(if found { mark.len() } else { 0 });
        found
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let length = self.rest.chars().next().map_or(0, char::len_utf8);
        let found = if length == 0 {
            "the end of the line".into()
        } else {
            format!("`{}`", &self.rest[..length])
        };
        let error = Diagnostic::syntax(
            self.span.part(0..length),
            format!("expected {what}, found {found}"),
        );
        if self.rest.starts_with(['/', '#']) {
            error.note("lburg has no comments outside its C")
        } else {
            error
        }
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn word(&mut self, what: &str) -> Result<Name> {
        self.skip_blanks();
        match self
            .rest
            .find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
            .unwrap_or(self.rest.len())
        {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    fn pattern(&mut self, nodes: &mut usize) -> Result<Pattern> {
        let name = self.word("an operator or a nonterminal")?;
        *nodes += 1;
        if *nodes > MAX_PATTERN_NODES {
            return Err(Diagnostic::limit(
                name.span,
                format!("a pattern has at most {MAX_PATTERN_NODES} nodes"),
            ));
        }
        let mut operands = Vec::new();
        if self.eat("(") {
            operands.push(self.pattern(nodes)?);
            if self.eat(",") {
                operands.push(self.pattern(nodes)?);
            }
            self.expect(")")?;
        }
        Ok(Pattern { name, operands })
    }

    fn rule(&mut self) -> Result<RuleSyntax> {
        let left = self.word("a nonterminal")?;
        self.expect(":")?;
        let (before, start) = (self.rest, self.span.start);
        let pattern = self.pattern(&mut 0)?;
        let span =
            Span { end: start + before[..self.span.start - start].trim_end().len(), ..left.span };
        let extent = span.to(self.span);
        if self.eat("=") {
            let (template, cost) = self.iburg_ending()?;
            return Ok(RuleSyntax { left, pattern, span, extent, template, cost });
        }
        if !self.eat("\"") {
            return Err(self.expected("a template in quotes, or `=` and a rule's number"));
        }
        let length = self
            .rest
            .find('"')
            .ok_or_else(|| Diagnostic::syntax(self.span, "this template has no closing quote"))?;
        let template = self.take(length);
        self.eat("\"");
        self.skip_blanks();
        Ok(RuleSyntax {
            left,
            pattern,
            span,
            extent,
            template,
            cost: self.take(self.rest.trim_end().len()),
        })
    }

    /// iburg's `NUMBER (COST);`, as a template that is left to C, and the cost.
    fn iburg_ending(&mut self) -> Result<(Name, Name)> {
        let template = Name { text: "#\\n".into(), ..self.word("the rule's number")? };
        let mut cost = self.take(0);
        if self.eat("(") {
            cost = self.word("a cost")?;
            self.expect(")")?;
        }
        self.expect(";")?;
        self.skip_blanks();
        if self.rest.is_empty() {
            Ok((template, cost))
        } else {
            Err(self.expected("the end of the line"))
        }
    }

    fn declaration(&mut self, file: &mut File) -> Result<()> {
        if self.eat("%start") {
            file.start = Some(self.word("a nonterminal")?);
        } else if self.eat("%term") {
            while !self.rest.trim().is_empty() {
                let name = self.word("an operator")?;
                self.expect("=")?;
                let number = self.word("its number")?.text.parse().ok();
                file.numbers.extend(number.map(|number| (name.text.clone(), number)));
                file.terminals.push(name);
            }
        }
        self.skip_blanks();
        if self.rest.is_empty() {
            Ok(())
        } else {
            Err(self.expected("`%term`, `%start`, `%{` or `%%`"))
        }
    }
}

pub(super) fn parse(text: &str, whole: Span, errors: &mut Diagnostics) -> File {
    let mut file = File::default();
    let (mut offset, mut in_rules, mut in_c) = (0, false, None);
    for line in text.split('\n') {
        let mut cursor = Cursor { rest: line, span: whole.part(offset..offset + line.len()) };
        offset += line.len() + 1;
        match line.trim() {
            "%}" if in_c.is_some() => in_c = None,
            _ if in_c.is_some() => {}
            "" => {}
            "%{" => in_c = Some(cursor.span),
            "%%" if in_rules => break,
            "%%" => in_rules = true,
            _ if in_rules => file.rules.extend(errors.keep(cursor.rule())),
            _ => errors.extend(cursor.declaration(&mut file).err()),
        }
    }
    if let Some(open) = in_c {
        errors.push(Diagnostic::syntax(open, "this `%{` has no `%}` on a line of its own"));
    } else if file.rules.is_empty() && errors.is_empty() {
        errors.push(
            Diagnostic::syntax(whole.part(0..0), "this file has no rules")
                .note("lburg's rules follow a line `%%`"),
        );
    }
    check_names(&file, errors);
    file
}

fn check_names(file: &File, errors: &mut Diagnostics) {
    let mut arities: FxHashMap<&str, Option<(usize, Span)>> = FxHashMap::default();
    for terminal in &file.terminals {
        if arities.insert(&terminal.text, None).is_some() {
            errors.push(Diagnostic::duplicate(terminal.span, "operator", &terminal.text));
        }
    }
    let nonterminals: rustc_hash::FxHashSet<&str> =
        file.rules.iter().map(|rule| rule.left.text.as_str()).collect();
    let unknown = |name: &Name, what| {
        let known = file
            .terminals
            .iter()
            .map(|name| name.text.as_str())
            .chain(nonterminals.iter().copied());
        Diagnostic::unknown(name.span, what, &name.text, known)
    };
    errors.extend(
        file.start
            .iter()
            .filter(|start| !nonterminals.contains(start.text.as_str()))
            .map(|start| unknown(start, "nonterminal")),
    );
    for rule in &file.rules {
        if arities.contains_key(rule.left.text.as_str()) {
            errors.push(Diagnostic::mistyped(
                rule.left.span,
                "an operator cannot be the left side of a rule",
            ));
        }
        for Pattern { name, operands } in rule.pattern.all() {
            match arities.get_mut(name.text.as_str()) {
                Some(known) => {
                    let (arity, first) = *known.get_or_insert((operands.len(), name.span));
                    if arity != operands.len() {
                        let error = Diagnostic::mistyped(
                            name.span,
                            format!("`{}` has {} operands here", name.text, operands.len()),
                        );
                        errors.push(error.also(first, format!("and {arity} here")));
                    }
                }
                None if !operands.is_empty() => {
                    errors.push(unknown(name, "operator").note("operators are declared by `%term`"))
                }
                None if !nonterminals.contains(name.text.as_str()) => {
                    errors.push(unknown(name, "nonterminal or operator"))
                }
                None => {}
            }
        }
    }
}
