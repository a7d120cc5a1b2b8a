//! One file of an ANTLR 4 grammar.

use regex_syntax::hir::ClassUnicode;
use source::{Diagnostic, Severity, Span};

use super::cursor::{Cursor, Parsed, control};
use super::unicode;
use crate::syntax::{
    Alternative, Associativity, Command, DEFAULT_MODE, Element, Rule, TokenRule, cased_range, range,
};

#[derive(Default)]
pub struct File {
    pub is_lexer: bool,
    pub any_case: bool,
    pub vocabulary: Option<(String, Span)>,
    pub imports: Vec<(String, Span)>,
    pub declared: Vec<(String, Span)>,
    pub rules: Vec<Rule>,
    pub tokens: Vec<TokenRule>,
    pub warnings: Vec<Diagnostic>,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    file: File,
    /// The rule being read, whether it is a lexer's, and whether it ignores case.
    rule: &'a str,
    in_lexer: bool,
    any_case: bool,
}

/// Reads a file. An imported one ignores case if its importer does.
pub fn read(text: &str, whole: Span, any_case: bool) -> Parsed<File> {
    let (cursor, file) = (Cursor::new(text, whole), File { any_case, ..File::default() });
    let mut reader = Reader { cursor, file, rule: "", in_lexer: false, any_case };
    reader.file()?;
    Ok(reader.file)
}

impl<'a> Reader<'a> {
    fn name(&mut self) -> Parsed<(&'a str, Span)> {
        self.cursor.skip_blanks();
        let start = self.cursor.at;
        if !self.cursor.peek().is_some_and(char::is_alphabetic) {
            return Err(self.cursor.expected("a name"));
        }
        let name = self.cursor.take_while(|next| next.is_alphanumeric() || next == '_');
        Ok((name, self.cursor.since(start)))
    }

    fn owned_name(&mut self) -> Parsed<(String, Span)> {
        self.name().map(|(name, span)| (name.to_owned(), span))
    }

    fn sees(&mut self, next: char) -> bool {
        self.cursor.skip_blanks();
        self.cursor.peek() == Some(next)
    }

    /// Takes the next name if it is `word`.
    fn keyword(&mut self, word: &str) -> bool {
        self.cursor.skip_blanks();
        let after = self.cursor.rest().strip_prefix(word);
        after.is_some_and(|it| !it.starts_with(|next: char| next.is_alphanumeric() || next == '_'))
            && self.cursor.eat(word)
    }

    fn skip_code(&mut self, open: char, close: char) -> Parsed<()> {
        if self.sees(open) { self.cursor.skip_code(open, close) } else { Ok(()) }
    }

    fn file(&mut self) -> Parsed<()> {
        self.file.is_lexer = self.keyword("lexer");
        self.keyword("parser");
        if !self.keyword("grammar") {
            return Err(self.cursor.expected("`grammar NAME;`"));
        }
        self.name()?;
        self.cursor.expect(";")?;
        let mut mode = DEFAULT_MODE;
        loop {
            self.skip_named_actions()?;
            if self.cursor.peek().is_none() {
                return Ok(());
            }
            let (word, span) = self.name()?;
            match word {
                "options" if self.sees('{') => {
                    self.file.any_case = self.options()?.unwrap_or(self.file.any_case)
                }
                "channels" if self.sees('{') => self.skip_code('{', '}')?,
                "tokens" if self.cursor.accept("{") => {
                    while !self.cursor.accept("}") {
                        let name = self.owned_name()?;
                        self.file.declared.push(name);
                        self.cursor.accept(",");
                    }
                }
                "import" => {
                    while !self.cursor.accept(";") {
                        let name = self.owned_name()?;
                        let name = if self.cursor.accept("=") { self.owned_name()? } else { name };
                        self.file.imports.push(name);
                        self.cursor.accept(",");
                    }
                }
                "mode" => {
                    mode = self.name()?.0;
                    self.cursor.expect(";")?;
                }
                "public" | "private" | "protected" if !self.sees(':') => {}
                _ => {
                    let is_fragment = word == "fragment";
                    let (name, span) = if is_fragment { self.name()? } else { (word, span) };
                    let rule = self.rule(name, span)?;
                    if self.in_lexer {
                        self.file.tokens.push(TokenRule { rule, is_fragment, mode: mode.into() });
                    } else {
                        self.file.rules.push(rule);
                    }
                }
            }
        }
    }

    fn skip_named_actions(&mut self) -> Parsed<()> {
        while self.cursor.accept("@") {
            self.name()?;
            if self.cursor.accept("::") {
                self.name()?;
            }
            self.skip_code('{', '}')?;
        }
        Ok(())
    }

    /// Reads a block of options, and gives what it says of `caseInsensitive`.
    fn options(&mut self) -> Parsed<Option<bool>> {
        let mut any_case = None;
        self.cursor.expect("{")?;
        while !self.cursor.accept("}") {
            let (name, _) = self.name()?;
            self.cursor.expect("=")?;
            self.skip_code('{', '}')?;
            let start = self.cursor.at;
            let value = match self.sees('\'') {
                true => self.literal()?,
                false => {
                    self.cursor.take_while(|it| it.is_alphanumeric() || "_.".contains(it)).into()
                }
            };
            match name {
                "caseInsensitive" => any_case = Some(value == "true"),
                "tokenVocab" => self.file.vocabulary = Some((value, self.cursor.since(start))),
                _ => {}
            }
            self.cursor.expect(";")?;
        }
        Ok(any_case)
    }

    fn rule(&mut self, name: &'a str, span: Span) -> Parsed<Rule> {
        (self.rule, self.in_lexer) = (name, name.starts_with(char::is_uppercase));
        self.any_case = self.file.any_case;
        loop {
            self.skip_code('[', ']')?;
            self.skip_named_actions()?;
            if self.keyword("options") {
                self.any_case = self.options()?.unwrap_or(self.any_case);
            } else if self.keyword("throws") || self.cursor.accept(",") {
                self.name()?;
            } else if !self.keyword("returns") && !self.keyword("locals") {
                break;
            }
        }
        self.cursor.expect(":")?;
        let alternatives = self.alternatives()?;
        if !self.cursor.accept(";") {
            let hint = format!("`{name}` or the rule before it may lack its `;`");
            return Err(self.cursor.expected("`;`").note(hint));
        }
        while self.keyword("catch") || self.keyword("finally") {
            self.skip_code('[', ']')?;
            self.skip_code('{', '}')?;
        }
        Ok(Rule { name: name.into(), span, alternatives })
    }

    fn alternatives(&mut self) -> Parsed<Vec<Alternative>> {
        let mut all = vec![self.alternative()?];
        while self.cursor.accept("|") {
            all.push(self.alternative()?);
        }
        Ok(all)
    }

    /// Reads `<name=value, …>`, and says whether it has `assoc=right`.
    fn element_options(&mut self) -> Parsed<bool> {
        if !self.sees('<') {
            return Ok(false);
        }
        let start = self.cursor.rest();
        self.cursor.skip_code('<', '>')?;
        let options = &start[..start.len() - self.cursor.rest().len()];
        Ok(options.split_whitespace().collect::<String>().contains("assoc=right"))
    }

    fn alternative(&mut self) -> Parsed<Alternative> {
        self.cursor.skip_blanks();
        let start = self.cursor.at;
        let mut alternative = Alternative::new(Vec::new(), self.cursor.here());
        if self.element_options()? {
            alternative.associativity = Associativity::Right;
        }
        loop {
            self.cursor.skip_blanks();
            match self.cursor.peek() {
                None | Some(';' | '|' | ')' | ':') => break,
                Some('{') => alternative.is_guarded |= self.action()?,
                Some('#') if self.cursor.eat("#") => alternative.label = Some(self.owned_name()?.0),
                Some('-') if self.cursor.eat("->") => alternative.commands = self.commands()?,
                _ => alternative.elements.push(self.element()?),
            }
        }
        Ok(Alternative { span: self.cursor.since(start), ..alternative })
    }

    /// Passes over an action, and says whether it is a predicate.
    fn action(&mut self) -> Parsed<bool> {
        let start = self.cursor.at;
        self.cursor.skip_code('{', '}')?;
        let is_predicate = self.cursor.accept("?");
        if is_predicate {
            let span = self.cursor.since(start);
            self.file.warnings.push(predicate(span, self.cursor.text_of(span), self.rule));
        }
        self.element_options().map(|_| is_predicate)
    }

    fn commands(&mut self) -> Parsed<Vec<Command>> {
        let mut commands = Vec::new();
        loop {
            let (name, span) = self.name()?;
            let mut argument = String::new();
            if self.cursor.accept("(") {
                self.cursor.skip_blanks();
                argument = self.cursor.take_while(|it| it.is_alphanumeric() || it == '_').into();
                self.cursor.expect(")")?;
            }
            match name {
                "channel" if argument == "0" || argument == "DEFAULT_TOKEN_CHANNEL" => {}
                "skip" | "channel" => commands.push(Command::Hide),
                "more" => commands.push(Command::More),
                "popMode" => commands.push(Command::Pop),
                "type" => commands.push(Command::Type(argument)),
                "mode" => commands.push(Command::Mode(argument)),
                "pushMode" => commands.push(Command::Push(argument)),
                _ => {
                    let known = ["skip", "channel", "more", "popMode", "type", "mode", "pushMode"];
                    return Err(Diagnostic::unknown(span, "lexer command", name, known));
                }
            }
            if !self.cursor.accept(",") {
                return Ok(commands);
            }
        }
    }

    fn element(&mut self) -> Parsed<Element> {
        let (start, before) = (self.cursor.at, self.cursor.clone());
        let is_labelled = self.cursor.peek().is_some_and(char::is_alphabetic)
            && self.name().is_ok()
            && (self.cursor.accept("=") || self.cursor.accept("+="));
        if !is_labelled {
            self.cursor = before;
        }
        self.cursor.enter()?;
        let atom = self.atom()?;
        self.cursor.leave();
        self.element_options()?;
        let suffixes = [("?", 0, Some(1)), ("*", 0, None), ("+", 1, None)];
        Ok(match suffixes.into_iter().find(|(suffix, ..)| self.cursor.accept(suffix)) {
            Some((_, min, max)) => {
                let greedy = !self.cursor.accept("?");
                atom.repeat(min, max, greedy, self.cursor.since(start))
            }
            None => atom,
        })
    }

    fn atom(&mut self) -> Parsed<Element> {
        self.cursor.skip_blanks();
        let start = self.cursor.at;
        if self.cursor.eat("(") {
            if self.keyword("options") {
                self.options()?;
            }
            self.skip_named_actions()?;
            self.cursor.accept(":");
            let alternatives = self.alternatives()?;
            self.cursor.expect(")")?;
            return Ok(Element::Group(alternatives));
        }
        if self.cursor.eat("~") {
            self.cursor.enter()?;
            let inner = self.atom()?;
            self.cursor.leave();
            return self.complement(vec![inner], start);
        }
        if self.cursor.eat(".") {
            return self.complement(Vec::new(), start);
        }
        match self.cursor.peek() {
            Some('[') if self.in_lexer => self.set(),
            Some('\'') => {
                let text = self.literal()?;
                if !self.cursor.accept("..") {
                    let span = self.cursor.since(start);
                    return Ok(Element::Text { text, any_case: self.any_case, span });
                }
                // The ends are read again as numbers, since they may be surrogates.
                self.cursor.at = start;
                let first = self.range_end()?;
                self.cursor.expect("..")?;
                Ok(Element::Set(cased_range(first, self.range_end()?, self.any_case)))
            }
            Some(next) if next.is_alphabetic() => {
                let (name, span) = self.owned_name()?;
                if !self.in_lexer {
                    self.skip_code('[', ']')?;
                }
                Ok(Element::Name(name, span))
            }
            Some('"') => {
                Err(self.cursor.expected("an element").note("literals take single quotes"))
            }
            _ => Err(self.cursor.expected("a name, a literal or a group")),
        }
    }

    fn complement(&self, mut elements: Vec<Element>, start: usize) -> Parsed<Element> {
        let span = self.cursor.since(start);
        let (mut set, mut tokens) = (ClassUnicode::empty(), Vec::new());
        while let Some(element) = elements.pop() {
            match element {
                Element::Group(all) if all.iter().all(|it| it.elements.len() == 1) => {
                    elements.extend(all.into_iter().flat_map(|it| it.elements))
                }
                Element::Name(..) | Element::Text { .. } if !self.in_lexer => tokens.push(element),
                Element::Set(other) => set.union(&other),
                Element::Text { text, any_case, .. } if text.chars().count() == 1 => text
                    .chars()
                    .for_each(|it| set.union(&cased_range(it as u32, it as u32, any_case))),
                _ => return Err(Diagnostic::syntax(span, "`~` takes single characters or tokens")),
            }
        }
        set.negate();
        Ok(if self.in_lexer { Element::Set(set) } else { Element::Except(tokens, span) })
    }

    fn range_end(&mut self) -> Parsed<u32> {
        self.cursor.expect("'")?;
        let code = self.code(self.cursor.at - 1)?;
        match self.cursor.eat("'") {
            true => Ok(code),
            false => Err(self.cursor.expected("`'` after a range's one character")),
        }
    }

    /// One character of the literal or set that opens at `start`.
    fn code(&mut self, start: usize) -> Parsed<u32> {
        match self.cursor.bump() {
            None | Some('\n') => Err(self.cursor.unclosed(start, "literal or set")),
            Some('\\') if self.cursor.eat("u{") => {
                let code = self.cursor.number(16, 8)?;
                self.cursor.expect("}").map(|()| code)
            }
            Some('\\') if self.cursor.eat("u") => self.cursor.number(16, 4),
            Some('\\') => {
                Ok(self.cursor.bump().map_or('\\', |it| control(it).unwrap_or(it)) as u32)
            }
            Some(next) => {
                self.cursor.check_decoded(self.cursor.at - next.len_utf8()).map(|()| next as u32)
            }
        }
    }

    fn literal(&mut self) -> Parsed<String> {
        let (start, mut units) = (self.cursor.at, Vec::new());
        self.cursor.bump();
        while !self.cursor.eat("'") {
            match self.code(start)? {
                code @ ..=0xFFFF => units.push(code as u16),
                code => {
                    units.extend(&*self.cursor.character(code, start)?.encode_utf16(&mut [0; 2]))
                }
            }
        }
        Ok(String::from_utf16_lossy(&units))
    }

    fn set(&mut self) -> Parsed<Element> {
        let (start, mut set) = (self.cursor.at, range(1, 0));
        self.cursor.bump();
        while !self.cursor.eat("]") {
            if self.cursor.rest().starts_with("\\p{") || self.cursor.rest().starts_with("\\P{") {
                set.union(&self.property()?);
                continue;
            }
            let first = self.code(start)?;
            let is_range = !self.cursor.rest().starts_with("-]") && self.cursor.eat("-");
            let last = if is_range { self.code(start)? } else { first };
            set.union(&cased_range(first, last, self.any_case));
        }
        Ok(Element::Set(set))
    }

    fn property(&mut self) -> Parsed<ClassUnicode> {
        let start = self.cursor.at;
        let is_negated = self.cursor.eat("\\P{") || !self.cursor.eat("\\p{");
        let name = self.cursor.take_while(|next| next != '}' && next != '\n');
        self.cursor.expect("}")?;
        let mut set = unicode::property(name).ok_or_else(|| {
            Diagnostic::syntax(
                self.cursor.since(start),
                format!("unknown Unicode property `{name}`"),
            )
            .note("categories, scripts, blocks and binary properties are known")
        })?;
        if is_negated {
            set.negate();
        }
        Ok(set)
    }
}

/// The warning about a predicate.
pub fn predicate(span: Span, code: &str, rule: &str) -> Diagnostic {
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = format!("the predicate `{code}` in `{rule}` is taken to hold where it is needed");
    Diagnostic::new(Severity::Warning, "predicate", span, message)
        .note("the real parser may refuse sentences that depend on it")
        .in_rule(rule)
}
