//! A cursor over the tokens, which also minds the limits on what is read.

use super::lexer::{Class, Token, flaw, lex, reserved};
use super::recovery::Errors;
use super::{Format, Parsed};
use source::{Diagnostic, Span};

/// The deepest nesting of statements and parentheses.
const MAX_DEPTH: usize = 500;
/// The most operators in one expression.
const MAX_OPERATORS: usize = 10_000;
/// The most rules: about one for each statement, arm and raw rule.
const MAX_RULES: usize = 1_000_000;
/// The most variables, uses of them and copied operators, once all that is implied is spelled out.
const MAX_PARTS: usize = 4_000_000;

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

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, whole: Span, format: Format) -> Parsed<Self> {
        let (all, flaws) = lex(text, whole, format)?;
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
