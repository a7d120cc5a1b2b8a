//! A grammar as its author wrote it, in any of the formats.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};
use rustc_hash::FxHashMap;
use source::{Diagnostic, Span};

/// The name of the token that stands for the end of the input.
pub const EOF: &str = "EOF";

/// The token with which a Bison grammar recovers from errors. No text has it.
pub const ERROR: &str = "error";

#[derive(Clone, Debug)]
pub enum Element {
    /// A rule or a token.
    Name(String, Span),
    /// Characters. In the rules of a grammar with a lexer, the token that is spelt so.
    Text {
        text: String,
        any_case: bool,
        span: Span,
    },
    /// One of these characters.
    Set(ClassUnicode),
    /// Any token but these.
    Except(Vec<Element>, Span),
    Group(Vec<Alternative>),
    Repeat(Box<Repeat>),
}

#[derive(Clone, Debug)]
pub struct Repeat {
    pub body: Element,
    pub min: usize,
    pub max: Option<usize>,
    pub greedy: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Associativity {
    #[default]
    Left,
    Right,
    None,
    /// Bison's `%precedence`.
    Unstated,
}

/// What a lexer does once it has matched an alternative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Skips the token, or sends it to a channel that the parser does not read.
    Hide,
    More,
    Type(String),
    Mode(String),
    Push(String),
    Pop,
}

#[derive(Clone, Debug)]
pub struct Alternative {
    pub elements: Vec<Element>,
    pub span: Span,
    pub label: Option<String>,
    pub associativity: Associativity,
    /// Its level in a Bison grammar.
    pub precedence: Option<usize>,
    pub commands: Vec<Command>,
    /// Whether one of its own elements is a predicate.
    pub is_guarded: bool,
}

impl Alternative {
    pub fn new(elements: Vec<Element>, span: Span) -> Self {
        let (label, associativity, precedence, commands, is_guarded) = Default::default();
        Self { elements, span, label, associativity, precedence, commands, is_guarded }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub span: Span,
    pub alternatives: Vec<Alternative>,
}

#[derive(Clone, Debug)]
pub struct TokenRule {
    pub rule: Rule,
    pub is_fragment: bool,
    pub mode: String,
}

/// The mode that a lexer starts in.
pub const DEFAULT_MODE: &str = "DEFAULT_MODE";

/// A notation for grammars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// ANTLR 4.
    Antlr,
    /// RFC 5234 and RFC 7405.
    Abnf,
    /// Bison or yacc.
    Bison,
}

/// A grammar's files, read.
#[derive(Clone, Debug)]
pub struct Syntax {
    pub(crate) format: Format,
    pub(crate) rules: Vec<Rule>,
    /// In the order of their priority. A literal without a rule has one named `'literal'`.
    pub(crate) tokens: Vec<TokenRule>,
    /// Tokens that have a name but no rule.
    pub(crate) declared: Vec<(String, Span)>,
    /// The start rule, if the format says which.
    pub(crate) start: Option<String>,
    /// How many of the rules are the grammar's own, and not the format's.
    pub(crate) own_rules: usize,
    /// In a Bison grammar, the precedence of tokens; a higher level binds tighter.
    pub(crate) levels: FxHashMap<String, (usize, Associativity)>,
    /// Whether a Bison grammar asks for no stronger parser.
    pub(crate) is_lalr: bool,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Syntax {
    pub(crate) fn new(format: Format, rules: Vec<Rule>) -> Self {
        let (tokens, declared, start, levels, warnings) = Default::default();
        let own_rules = rules.len();
        Syntax {
            format,
            own_rules,
            rules,
            tokens,
            declared,
            start,
            levels,
            is_lalr: true,
            warnings,
        }
    }
}

impl Element {
    pub fn repeat(self, min: usize, max: Option<usize>, greedy: bool, span: Span) -> Element {
        Element::Repeat(Box::new(Repeat { body: self, min, max, greedy, span }))
    }

    fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Element)) {
        visit(self);
        match self {
            Element::Except(elements, _) => elements.iter().for_each(|it| it.visit(visit)),
            Element::Group(all) => {
                all.iter().flat_map(|it| &it.elements).for_each(|it| it.visit(visit))
            }
            Element::Repeat(repeat) => repeat.body.visit(visit),
            _ => {}
        }
    }

    fn rewrite(&mut self, change: &mut impl FnMut(&mut Element)) {
        match self {
            Element::Except(elements, _) => elements.iter_mut().for_each(|it| it.rewrite(change)),
            Element::Group(all) => {
                all.iter_mut().flat_map(|it| &mut it.elements).for_each(|it| it.rewrite(change))
            }
            Element::Repeat(repeat) => repeat.body.rewrite(change),
            _ => {}
        }
        change(self);
    }
}

impl Rule {
    /// A rule of one element.
    pub fn of(name: &str, span: Span, element: Element) -> Rule {
        Rule { name: name.into(), span, alternatives: vec![Alternative::new(vec![element], span)] }
    }

    /// Every name that it uses.
    pub fn names(&self) -> Vec<(&str, Span)> {
        let mut names = Vec::new();
        for element in self.alternatives.iter().flat_map(|it| &it.elements) {
            element.visit(&mut |element| {
                if let Element::Name(name, span) = element {
                    names.push((name.as_str(), *span));
                }
            });
        }
        names
    }

    /// Calls `change` on every element, inner ones first.
    pub fn rewrite(&mut self, mut change: impl FnMut(&mut Element)) {
        let elements = self.alternatives.iter_mut().flat_map(|it| &mut it.elements);
        elements.for_each(|it| it.rewrite(&mut change));
    }
}

impl TokenRule {
    pub fn new(rule: Rule) -> TokenRule {
        TokenRule { rule, is_fragment: false, mode: DEFAULT_MODE.into() }
    }

    /// The token that is this text.
    pub fn literal(name: &str, text: &str, any_case: bool, span: Span) -> TokenRule {
        Self::new(Rule::of(name, span, Element::Text { text: text.into(), any_case, span }))
    }
}

/// The characters with codes from `first` to `last`. Surrogates are none.
pub fn range(first: u32, last: u32) -> ClassUnicode {
    let parts = [(first, last.min(0xD7FF)), (first.max(0xE000), last.min(0x10_FFFF))];
    ClassUnicode::new(parts.into_iter().filter(|(low, high)| low <= high).filter_map(
        |(low, high)| Some(ClassUnicodeRange::new(char::from_u32(low)?, char::from_u32(high)?)),
    ))
}

pub fn contains(set: &ClassUnicode, character: char) -> bool {
    let at = set.ranges().partition_point(|range| range.end() < character);
    set.ranges().get(at).is_some_and(|range| range.start() <= character)
}

/// The character in lower and in upper case, where each is one character.
pub fn cases(character: char) -> [char; 2] {
    use itertools::Itertools;
    let lower = character.to_lowercase().exactly_one().unwrap_or(character);
    [lower, character.to_uppercase().exactly_one().unwrap_or(character)]
}

/// The characters from `first` to `last`, in both cases if `any_case`. Like ANTLR, this changes
/// the case of the ends, and gives up on a range whose length would change.
pub fn cased_range(first: u32, last: u32, any_case: bool) -> ClassUnicode {
    let mut set = range(first, last);
    if let (true, Some(low), Some(high)) = (any_case, char::from_u32(first), char::from_u32(last)) {
        let ([low, up_low], [high, up_high]) = (cases(low), cases(high));
        let width = |from: char, to: char| i64::from(to as u32) - i64::from(from as u32);
        if width(low, high) == width(up_low, up_high) {
            set.union(&range(low as u32, high as u32));
            set.union(&range(up_low as u32, up_high as u32));
        }
    }
    set
}
