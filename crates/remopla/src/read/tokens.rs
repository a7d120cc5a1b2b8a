//! The tokens of all three formats, and a cursor over them.

use super::recovery::{Errors, MAX_FAILURES};
use super::{Format, Parsed};
use source::{Diagnostic, Span};

/// The deepest nesting of statements and parentheses.
const MAX_DEPTH: usize = 500;
/// The most operators in one expression.
const MAX_OPERATORS: usize = 10_000;
/// The most rules: about one for each statement, arm and raw rule.
const MAX_RULES: usize = 1_000_000;
/// The most tokens in a file.
const MAX_TOKENS: usize = 8_000_000;
/// The most variables, uses of them and copied operators, once all that is implied is spelled out.
const MAX_PARTS: usize = 4_000_000;

const LONG_SYMBOLS: [&str; 15] =
    ["-->", "<=>", "::", "->", ":=", "=>", "||", "^^", "&&", "==", "!=", "<=", ">=", "<<", ">>"];
const SYMBOLS: &str = "()[]{}<>,;:.=!~?|^&+-*/'";

fn reserved(format: Format) -> &'static str {
    match format {
        Format::Remopla => {
            "bool int struct enum void define init module if fi else do od return goto break skip \
             true false undef fork shared A E DEFAULT_INT_BITS DEFAULT_SIGNED_INT_BITS"
        }
        Format::Pds => "global local bool int define atoms A E",
        Format::Boolean => {
            "return goto skip do od else elsif if then fi decl while begin end bool void assert \
             assume print enforce constrain schoose"
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Name,
    Number,
    Quoted,
    /// A symbol or a reserved word.
    Fixed,
    /// Something that is no token, and has been reported.
    Bad,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
    pub line: u32,
}

pub struct Tokens<'a> {
    pub text: &'a str,
    pub format: Format,
    all: Vec<Token<'a>>,
    pub position: usize,
    pub depth: usize,
    parts: usize,
    pub errors: Errors<'a>,
    /// How many the expression being read has had.
    pub operators: usize,
}

/// The class and length of what `rest` starts with. Space and comments have no class.
fn scan(rest: &str, format: Format, is_enclosed: bool) -> (Option<Class>, usize) {
    let until = |stop: &dyn Fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let first = rest.chars().next().unwrap_or(' ');
    let bad = (Some(Class::Bad), first.len_utf8());
    let closed = |class, close: char| {
        rest[1..].find(close).map_or((Some(Class::Bad), rest.len()), |end| (Some(class), end + 2))
    };
    match first {
        _ if first.is_whitespace() => (None, until(&|c| !c.is_whitespace())),
        '#' | '%' if format != Format::Boolean => (None, until(&|c| c == '\n')),
        '{' | '}' if format == Format::Pds && !is_enclosed => (None, until(&|c| c == '\n')),
        '/' if rest.starts_with("//") => (None, until(&|c| c == '\n')),
        '/' if rest.starts_with("/*") => {
            (Some(Class::Bad), rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
        }
        '0'..='9' => (Some(Class::Number), until(&|c| !c.is_ascii_digit())),
        _ if is_word(first) => {
            (Some(Class::Name), until(&|c| !(is_word(c) || c == '.' && format == Format::Pds)))
        }
        '"' => closed(Class::Quoted, '"'),
        '{' if format == Format::Boolean => closed(Class::Name, '}'),
        _ => match LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            Some(symbol) => (Some(Class::Fixed), symbol.len()),
            None if SYMBOLS.contains(first) => (Some(Class::Fixed), 1),
            None => bad,
        },
    }
}

/// What is wrong with the text of a token, if anything.
fn flaw(Token { class, text, span, .. }: Token) -> Option<Diagnostic> {
    let undecoded = text.match_indices(char::REPLACEMENT_CHARACTER).next();
    let message = match (class, text.chars().next()?, undecoded) {
        (Class::Bad, '/', _) => "there are no block comments; use `//`",
        (Class::Bad, '"', _) => "this string is not closed",
        (Class::Bad, '{', _) => "this name has no closing `}`",
        (Class::Bad | Class::Name, _, Some((at, mark))) => {
            return Some(Diagnostic::encoding(span.part(at..at + mark.len())));
        }
        (Class::Bad, ..) => "this character has no meaning here",
        _ => return None,
    };
    Some(Diagnostic::syntax(span.part(0..text.chars().next()?.len_utf8()), message))
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, whole: Span, format: Format) -> Parsed<Self> {
        let reserved: rustc_hash::FxHashSet<_> = reserved(format).split(' ').collect();
        let (mut all, mut flaws) = (Vec::new(), Vec::new());
        let (mut start, mut line, mut parentheses) = (0, 1, 0usize);
        while start < text.len() {
            let (class, length) = scan(&text[start..], format, parentheses > 0);
            let (text, span) = (&text[start..start + length], whole.part(start..start + length));
            if let Some(class) = class {
                let is_reserved = class == Class::Name && reserved.contains(text);
                let class = if is_reserved { Class::Fixed } else { class };
                let token = Token { class, text, span, line };
                flaws.extend((flaws.len() < MAX_FAILURES).then(|| flaw(token)).flatten());
                all.extend((!text.starts_with("/*")).then_some(token));
            }
            if all.len() > MAX_TOKENS {
                let message = format!("there are over {MAX_TOKENS} names, numbers and symbols");
                return Err(Diagnostic::limit(span, message).into());
            }
            parentheses =
                parentheses.saturating_sub((text == ")").into()) + usize::from(text == "(");
            line += text.matches('\n').count() as u32;
            start += length;
        }
        let (end, line) = all.last().map_or((0, 1), |last| (last.span.end, last.line));
        all.push(Token { class: Class::End, text: "", span: whole.part(end..end), line });
        let mut errors = Errors::default();
        errors.list.extend(flaws);
        Ok(Tokens { text, format, all, position: 0, depth: 0, parts: 0, errors, operators: 0 })
    }

    /// Whether these tokens occur anywhere, one after the other.
    pub fn has(&self, texts: &[&str]) -> bool {
        self.all
            .windows(texts.len())
            .any(|run| run.iter().map(|it| it.text).eq(texts.iter().copied()))
    }

    pub fn ahead(&self, count: usize) -> Token<'a> {
        self.all[(self.position + count).min(self.all.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.class != Class::End);
        token
    }

    /// From `first` to the last token taken.
    pub fn since(&self, first: Token) -> Span {
        first.span.to(self.all[self.position.saturating_sub(1)].span)
    }

    pub fn is(&self, text: &str) -> bool {
        self.peek().text == text
    }

    /// Whether a name comes next, and then `text`.
    pub fn is_name_before(&self, text: &str) -> bool {
        self.peek().class == Class::Name && self.ahead(1).text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is(text);
        self.position += usize::from(is_there);
        is_there
    }

    /// The reserved words that are long enough to be known when mistyped.
    pub fn keywords(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        reserved(self.format).split(' ').filter(|word| word.len() > 2)
    }

    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        if let Some(flaw) = flaw(self.peek()) {
            return flaw.into();
        }
        let found = match self.peek() {
            Token { class: Class::End, .. } => "the end of the file".to_owned(),
            Token { text, .. } => format!("`{text}`"),
        };
        let error = Diagnostic::syntax(self.peek().span, format!("expected {what}, found {found}"));
        match source::nearest(self.peek().text, self.keywords()) {
            Some(word) if self.peek().class == Class::Name => {
                error.note(format!("did you mean `{word}`?")).into()
            }
            _ => error.into(),
        }
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn name(&mut self) -> Parsed<Token<'a>> {
        let token = self.peek();
        match token.class {
            Class::Name => Ok(self.take()),
            Class::Fixed if token.text.starts_with(char::is_alphabetic) => {
                Err(self.expected("a name").note(format!("`{}` is reserved", token.text)).into())
            }
            _ => Err(self.expected("a name")),
        }
    }

    /// Passes over a parenthesis and all that is in it.
    pub fn skip_parentheses(&mut self) -> Parsed<()> {
        let (first, mut open) = (self.take(), 1);
        while open > 0 {
            match self.take().text {
                "(" => open += 1,
                ")" => open -= 1,
                "" => return Err(Diagnostic::syntax(first.span, "this `(` is not closed").into()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Goes one level deeper, until [`Tokens::leave`].
    pub fn enter(&mut self) -> Parsed<()> {
        self.depth += 1;
        self.within(self.depth, MAX_DEPTH, "levels of nesting")
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Counts `parts` more of the model, before they are made.
    pub fn grow(&mut self, parts: usize) -> Parsed<()> {
        self.parts = self.parts.saturating_add(parts);
        self.within(self.parts, MAX_PARTS, "parts in the model, with all that is implied")
    }

    /// Refuses a model that has come to too many rules.
    pub fn mind_rules(&self, rules: usize) -> Parsed<()> {
        self.within(rules, MAX_RULES, "statements and arms")
    }

    /// Starts the count of an expression's operators afresh.
    pub fn start_expression(&mut self) {
        self.operators = 0;
    }

    /// Takes an operator.
    pub fn operator(&mut self) -> Parsed<()> {
        self.operators += 1;
        self.within(self.operators, MAX_OPERATORS, "operators in one expression")?;
        self.take();
        Ok(())
    }

    pub fn within(&self, count: usize, limit: usize, what: &str) -> Parsed<()> {
        if count <= limit {
            return Ok(());
        }
        Err(Diagnostic::limit(self.peek().span, format!("there are over {limit} {what}")).into())
    }
}
