//! The tokens of all three formats, and a cursor over them.

use super::{Format, Parsed};
use source::{Diagnostic, Span};

/// The deepest nesting of statements and parentheses.
const MAX_DEPTH: usize = 500;
/// The most operators in one expression.
const MAX_OPERATORS: usize = 10_000;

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
    all: Vec<Token<'a>>,
    pub position: usize,
    depth: usize,
    /// How many the expression being read has had.
    pub operators: usize,
}

/// The class and length of what `rest` starts with. Space and comments have no class.
fn scan(rest: &str, format: Format) -> Result<(Option<Class>, usize), &'static str> {
    let until = |stop: &dyn Fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let first = rest.chars().next().unwrap_or(' ');
    let closed = |close: char| rest[1..].find(close).map(|end| end + 2);
    Ok(match first {
        _ if first.is_whitespace() => (None, until(&|c| !c.is_whitespace())),
        '#' | '%' if format != Format::Boolean => (None, until(&|c| c == '\n')),
        '/' if rest.starts_with("//") => (None, until(&|c| c == '\n')),
        '/' if rest.starts_with("/*") => return Err("there are no block comments; use `//`"),
        '0'..='9' => (Some(Class::Number), until(&|c| !c.is_ascii_digit())),
        _ if is_word(first) => {
            (Some(Class::Name), until(&|c| !(is_word(c) || c == '.' && format == Format::Pds)))
        }
        '"' => (Some(Class::Quoted), closed('"').ok_or("this string is not closed")?),
        '{' if format == Format::Boolean => {
            (Some(Class::Name), closed('}').ok_or("this name has no closing `}`")?)
        }
        _ => match LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            Some(symbol) => (Some(Class::Fixed), symbol.len()),
            None if SYMBOLS.contains(first) => (Some(Class::Fixed), 1),
            None => return Err("this character has no meaning here"),
        },
    })
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, whole: Span, format: Format) -> Parsed<Self> {
        let reserved: rustc_hash::FxHashSet<_> = reserved(format).split(' ').collect();
        let (mut all, mut start, mut line) = (Vec::new(), 0, 1);
        while let Some(first) = text[start..].chars().next() {
            let (class, length) = scan(&text[start..], format).map_err(|message| {
                Diagnostic::syntax(whole.part(start..start + first.len_utf8()), message)
            })?;
            let (text, span) = (&text[start..start + length], whole.part(start..start + length));
            match class {
                Some(Class::Name) if reserved.contains(text) => {
                    all.push(Token { class: Class::Fixed, text, span, line })
                }
                Some(class) => all.push(Token { class, text, span, line }),
                None => {}
            }
            line += text.matches('\n').count() as u32;
            start += length;
        }
        let (end, line) = all.last().map_or((0, 1), |last| (last.span.end, last.line));
        all.push(Token { class: Class::End, text: "", span: whole.part(end..end), line });
        Ok(Tokens { all, position: 0, depth: 0, operators: 0 })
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

    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let found = match self.peek() {
            Token { class: Class::End, .. } => "the end of the file".to_owned(),
            Token { text, .. } => format!("`{text}`"),
        };
        Diagnostic::syntax(self.peek().span, format!("expected {what}, found {found}")).into()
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

    fn within(&self, count: usize, limit: usize, what: &str) -> Parsed<()> {
        if count <= limit {
            return Ok(());
        }
        Err(Diagnostic::limit(self.peek().span, format!("there are over {limit} {what}")).into())
    }
}
