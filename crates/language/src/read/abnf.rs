//! ABNF: RFC 5234, with the case-sensitive strings of RFC 7405.

use rustc_hash::FxHashMap;
use source::{Diagnostic, Severity, Sources, Span};

use super::cursor::{Cursor, MAX_COUNT, Parsed};
use crate::Error;
use crate::syntax::{Alternative, Element, Format, Rule, Syntax, range};

/// The rules that every grammar may use without defining them.
const CORE: &str = r#"
ALPHA = %x41-5A / %x61-7A
BIT = "0" / "1"
CHAR = %x01-7F
CR = %x0D
CRLF = CR LF
CTL = %x00-1F / %x7F
DIGIT = %x30-39
DQUOTE = %x22
HEXDIG = DIGIT / "A" / "B" / "C" / "D" / "E" / "F"
HTAB = %x09
LF = %x0A
LWSP = *(WSP / CRLF WSP)
OCTET = %x00-FF
SP = %x20
VCHAR = %x21-7E
WSP = SP / HTAB
"#;

struct Reader<'a> {
    cursor: Cursor<'a>,
    warnings: Vec<Diagnostic>,
}

pub fn read(sources: &mut Sources, whole: Span) -> Result<Syntax, Error> {
    let core = sources.add("ABNF's core rules", CORE);
    let core = sources.whole(core);
    let reader = |span| Reader { cursor: Cursor::new(sources.text(span), span), warnings: vec![] };
    let mut own = reader(whole);
    let mut syntax = Syntax::new(Format::Abnf, own.rules()?);
    syntax.warnings = own.warnings;

    let mut names: FxHashMap<_, _> =
        syntax.rules.iter().map(|it| (it.name.to_lowercase(), it.name.clone())).collect();
    for rule in reader(core).rules()? {
        names.entry(rule.name.to_lowercase()).or_insert_with(|| {
            syntax.rules.push(rule.clone());
            rule.name
        });
    }
    for rule in &mut syntax.rules {
        rule.rewrite(|element| {
            if let Element::Name(name, _) = element
                && let Some(defined) = names.get(&name.to_lowercase())
            {
                name.clone_from(defined);
            }
        });
    }
    Ok(syntax)
}

impl<'a> Reader<'a> {
    fn skip(&mut self) {
        self.cursor.skip_while(char::is_whitespace);
        while self.cursor.peek() == Some(';') {
            self.cursor.skip_line();
            self.cursor.skip_while(char::is_whitespace);
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.skip();
        self.cursor.eat(text)
    }

    fn name(&mut self) -> Parsed<(&'a str, Span)> {
        let start = self.cursor.at;
        if !self.cursor.peek().is_some_and(|next| next.is_ascii_alphabetic()) {
            return Err(self.cursor.expected("a rule's name"));
        }
        let name = self.cursor.take_while(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        Ok((name, self.cursor.since(start)))
    }

    /// Indentation is lost when rules are copied from an RFC, so a rule ends where `name =` comes.
    fn sees_rule(&mut self) -> bool {
        let before = self.cursor.clone();
        let sees = self.name().is_ok() && self.eat("=");
        self.cursor = before;
        sees
    }

    fn rules(&mut self) -> Parsed<Vec<Rule>> {
        let (mut rules, mut indices) = (Vec::<Rule>::new(), FxHashMap::default());
        loop {
            self.skip();
            if self.cursor.peek().is_none() {
                return Ok(rules);
            }
            let (name, span) = self.name()?;
            let adds = self.eat("=/");
            if !adds && !self.eat("=") {
                return Err(self.cursor.expected("`=` or `=/`"));
            }
            let alternatives = self.alternatives()?;
            match *indices.entry(name.to_lowercase()).or_insert(rules.len()) {
                new if new == rules.len() => {
                    rules.push(Rule { name: name.into(), span, alternatives })
                }
                known if adds => rules[known].alternatives.extend(alternatives),
                _ => {
                    let hint = "names ignore case, and `=/` adds alternatives to a rule";
                    return Err(Diagnostic::duplicate(span, "rule", name).note(hint));
                }
            }
        }
    }

    fn alternatives(&mut self) -> Parsed<Vec<Alternative>> {
        let mut all = Vec::new();
        loop {
            self.skip();
            let (start, mut elements) = (self.cursor.at, Vec::new());
            while !matches!(self.cursor.peek(), None | Some('/' | ')' | ']')) && !self.sees_rule() {
                elements.push(self.repetition()?);
                self.skip();
            }
            if elements.is_empty() {
                return Err(self.cursor.expected("an element").note("the empty string is `\"\"`"));
            }
            all.push(Alternative::new(elements, self.cursor.since(start)));
            if !self.eat("/") {
                return Ok(all);
            }
        }
    }

    fn count(&mut self) -> Parsed<Option<usize>> {
        let is_given = self.cursor.peek().is_some_and(|next| next.is_ascii_digit());
        is_given.then(|| self.cursor.number(10, usize::MAX).map(|it| it as usize)).transpose()
    }

    fn repetition(&mut self) -> Parsed<Element> {
        let (start, least) = (self.cursor.at, self.count()?);
        let has_star = self.cursor.eat("*");
        let (min, max) = (least.unwrap_or(0), if has_star { self.count()? } else { least });
        self.skip();
        self.cursor.enter()?;
        let element = self.element()?;
        self.cursor.leave();
        let span = self.cursor.since(start);
        if min > MAX_COUNT {
            let message = format!("a repetition can ask for at most {MAX_COUNT} copies");
            return Err(Diagnostic::limit(span, message));
        }
        if max.is_some_and(|max| max < min) {
            return Err(Diagnostic::syntax(span, "the least count is above the greatest"));
        }
        Ok(if has_star || least.is_some() { element.repeat(min, max, true, span) } else { element })
    }

    fn element(&mut self) -> Parsed<Element> {
        let start = self.cursor.at;
        for (open, close) in [("(", ")"), ("[", "]")] {
            if self.cursor.eat(open) {
                let group = Element::Group(self.alternatives()?);
                if !self.eat(close) {
                    return Err(self.cursor.expected(&format!("`{close}`")));
                }
                let span = self.cursor.since(start);
                return Ok(if open == "[" { group.repeat(0, Some(1), true, span) } else { group });
            }
        }
        if self.cursor.eat("%") {
            return match self.cursor.bump().map(|it| it.to_ascii_lowercase()) {
                Some('s') => self.string(false),
                Some('i') => self.string(true),
                Some('b') => self.values(2, start),
                Some('d') => self.values(10, start),
                Some('x') => self.values(16, start),
                _ => Err(Diagnostic::syntax(
                    self.cursor.since(start),
                    "expected %b, %d, %x, %s or %i",
                )),
            };
        }
        match self.cursor.peek() {
            Some('"') => self.string(true),
            Some('<') => {
                self.cursor.take_while(|next| next != '>' && next != '\n');
                self.cursor.expect(">")?;
                let (span, message) =
                    (self.cursor.since(start), "prose cannot be turned into text");
                let warning = Diagnostic::new(Severity::Warning, "prose", span, message);
                self.warnings.push(warning.note("sentences that need it are left out"));
                Ok(Element::Group(Vec::new()))
            }
            Some('#') => {
                let hint = "write HTTP's list `1#item` as `item *( OWS \",\" OWS item )`";
                Err(self.cursor.expected("an element").note(hint))
            }
            Some('|') => Err(self.cursor.expected("an element").note("alternatives take `/`")),
            _ => self.name().map(|(name, span)| Element::Name(name.into(), span)),
        }
    }

    fn string(&mut self, any_case: bool) -> Parsed<Element> {
        let start = self.cursor.at;
        if !self.cursor.eat("\"") {
            return Err(self.cursor.expected("`\"`"));
        }
        let text = self.cursor.take_while(|next| next != '"' && next != '\n').to_owned();
        self.cursor.check_decoded(start)?;
        match self.cursor.eat("\"") {
            true => Ok(Element::Text { text, any_case, span: self.cursor.since(start) }),
            false => Err(self.cursor.unclosed(start, "string")),
        }
    }

    fn values(&mut self, radix: u32, start: usize) -> Parsed<Element> {
        let first = self.cursor.number(radix, usize::MAX)?;
        if self.cursor.eat("-") {
            let last = self.cursor.number(radix, usize::MAX)?;
            if last < first {
                return Err(Diagnostic::syntax(
                    self.cursor.since(start),
                    "the range runs backwards",
                ));
            }
            return Ok(Element::Set(range(first, last)));
        }
        let mut text = self.cursor.character(first, start)?.to_string();
        while self.cursor.eat(".") {
            let code = self.cursor.number(radix, usize::MAX)?;
            text.push(self.cursor.character(code, start)?);
        }
        Ok(Element::Text { text, any_case: false, span: self.cursor.since(start) })
    }
}
