//! Rules with groups and repetitions, as plain productions.

use grammar::local::{Kind, Shape};
use grammar::{Grammar, Production};
use itertools::Itertools;
use regex_syntax::hir::ClassUnicode;
use rustc_hash::FxHashMap;
use source::Span;

use crate::syntax::{Element, Repeat, Rule, cases, contains};

/// Of a set's ranges, how many have their ends taken. The last ranges of a Unicode property
/// differ between versions of Unicode.
const MAX_RANGES: usize = 12;
/// The greatest upper bound of a repetition that is itself taken as a count.
pub const MAX_BOUND: usize = 64;
/// How many more copies than the least a repetition may have in [`Style::Wide`].
const WIDE_COUNTS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Repetitions have a production for each count, and sets one for each edge.
    Local,
    /// The same, with higher counts, and all printable ASCII among a set's edges.
    Wide,
    /// Repetitions recurse, and sets are terminals.
    Steps,
    /// Every group is a symbol, as an action inside an alternative is to Bison.
    Written,
}

pub enum Terminal {
    /// A token of one of these types.
    Token(Vec<usize>),
    /// One of these texts.
    Text(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Symbol(usize),
    Terminal(usize),
}

pub enum Symbol {
    Rule(usize),
    Group,
    Repeat { is_bounded: bool, greedy: bool },
}

#[derive(Clone, PartialEq, Eq)]
pub enum Role {
    /// The rule's alternative with this index.
    Alternative,
    /// A group's alternative with this index.
    Branch(usize),
    Count(usize),
    /// One more copy, and the repetition again.
    Again,
    Form(String),
}

/// Where a production comes from.
#[derive(Clone)]
pub struct Origin {
    pub rule: usize,
    pub alternative: usize,
    /// Which of the alternative's groups, repetitions and sets it belongs to, from 1.
    pub group: usize,
    pub role: Role,
    pub span: Span,
}

pub struct Bnf {
    pub style: Style,
    pub grammar: Grammar,
    pub symbols: Vec<Symbol>,
    pub terminals: Vec<Terminal>,
    /// These three run parallel to the grammar's productions.
    pub shapes: Vec<Shape>,
    pub items: Vec<Vec<Item>>,
    pub origins: Vec<Origin>,
}

pub struct Rules<'a> {
    all: &'a [Rule],
    indices: FxHashMap<&'a str, usize>,
}

impl<'a> Rules<'a> {
    pub fn new(all: &'a [Rule]) -> Self {
        Rules { all, indices: all.iter().enumerate().map(|(at, it)| (&*it.name, at)).collect() }
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|it| &*it.name)
    }
}

/// Gives what a token's name or a set of tokens stands for, with its length, if it has any text.
pub type Tokens<'a> = &'a dyn Fn(&Element) -> Option<(Terminal, u64)>;

/// An item with its site, for a symbol, or its length, for a terminal.
type Piece = (Item, usize);

struct Lowering<'a> {
    rules: &'a Rules<'a>,
    tokens: Tokens<'a>,
    bnf: Bnf,
    symbols: FxHashMap<usize, usize>,
    queue: Vec<usize>,
    sites: usize,
    /// The alternative being lowered, with its count of groups so far.
    here: Origin,
}

/// Lowers the rules that `start` reaches.
pub fn lower(rules: &Rules, start: usize, style: Style, tokens: Tokens) -> Bnf {
    let (symbols, terminals, shapes, items, origins) = Default::default();
    let grammar = Grammar { start: 0, productions: Vec::new() };
    let span = rules.all[start].span;
    let mut lowering = Lowering {
        rules,
        tokens,
        bnf: Bnf { style, grammar, symbols, terminals, shapes, items, origins },
        symbols: FxHashMap::default(),
        queue: Vec::new(),
        sites: 0,
        here: Origin { rule: start, alternative: 0, group: 0, role: Role::Alternative, span },
    };
    lowering.rule_symbol(start);
    while let Some(rule) = lowering.queue.pop() {
        for (alternative, it) in rules.all[rule].alternatives.iter().enumerate() {
            let origin =
                Origin { rule, alternative, group: 0, role: Role::Alternative, span: it.span };
            lowering.here = origin.clone();
            let pieces = lowering.sequence(&it.elements);
            lowering.add(lowering.symbols[&rule], &pieces, origin);
        }
    }
    lowering.bnf
}

impl Lowering<'_> {
    fn symbol(&mut self, symbol: Symbol) -> usize {
        self.bnf.symbols.push(symbol);
        self.bnf.symbols.len() - 1
    }

    fn rule_symbol(&mut self, rule: usize) -> usize {
        *self.symbols.entry(rule).or_insert_with(|| {
            self.queue.push(rule);
            self.bnf.symbols.push(Symbol::Rule(rule));
            self.bnf.symbols.len() - 1
        })
    }

    fn site(&mut self, symbol: usize) -> Piece {
        self.sites += 1;
        (Item::Symbol(symbol), self.sites)
    }

    fn terminal(&mut self, terminal: Terminal, length: usize) -> Piece {
        self.bnf.terminals.push(terminal);
        (Item::Terminal(self.bnf.terminals.len() - 1), length)
    }

    fn next_group(&mut self) -> Origin {
        self.here.group += 1;
        self.here.clone()
    }

    fn add(&mut self, left: usize, pieces: &[Piece], origin: Origin) {
        let kind = match origin.role {
            Role::Alternative => Kind::Rule,
            Role::Count(1) => Kind::Once,
            _ => Kind::Group,
        };
        let (mut shape, mut right) = (Shape { kind, cost: 0, sites: Vec::new() }, Vec::new());
        for &(item, number) in pieces {
            match item {
                Item::Symbol(symbol) => {
                    right.push(symbol);
                    shape.sites.push(number);
                }
                Item::Terminal(_) => shape.cost += number as u64,
            }
        }
        let label = self.bnf.items.len();
        self.bnf.grammar.productions.push(Production { left, right, label });
        self.bnf.shapes.push(shape);
        self.bnf.items.push(pieces.iter().map(|piece| piece.0).collect());
        self.bnf.origins.push(origin);
    }

    fn sequence(&mut self, elements: &[Element]) -> Vec<Piece> {
        elements.iter().flat_map(|element| self.element(element)).collect()
    }

    fn element(&mut self, element: &Element) -> Vec<Piece> {
        let piece = match element {
            Element::Name(name, _) if self.rules.indices.contains_key(&**name) => {
                let symbol = self.rule_symbol(self.rules.indices[&**name]);
                self.site(symbol)
            }
            Element::Name(..) | Element::Except(..) => match (self.tokens)(element) {
                Some((terminal, length)) => self.terminal(terminal, length as usize),
                None => self.texts(Vec::new()),
            },
            Element::Text { text, any_case, .. } => {
                let case = |case: usize| text.chars().map(|it| cases(it)[case]).collect();
                let others = (0..if *any_case { 2 } else { 0 }).map(case);
                self.texts([text.clone()].into_iter().chain(others).unique().collect())
            }
            Element::Set(set) => {
                self.texts(edges(set, self.bnf.style == Style::Wide).map(String::from).collect())
            }
            Element::Group(all) if all.len() == 1 && self.bnf.style != Style::Written => {
                return self.sequence(&all[0].elements);
            }
            Element::Group(all) => {
                let (symbol, origin) = (self.symbol(Symbol::Group), self.next_group());
                for (index, it) in all.iter().enumerate() {
                    let (pieces, role) = (self.sequence(&it.elements), Role::Branch(index));
                    self.add(symbol, &pieces, Origin { role, span: it.span, ..origin });
                }
                self.site(symbol)
            }
            Element::Repeat(repeat) => self.repeat(repeat),
        };
        vec![piece]
    }

    /// One of these texts. If there are none, a symbol that derives nothing.
    fn texts(&mut self, texts: Vec<String>) -> Piece {
        if texts.len() == 1 || self.bnf.style == Style::Steps && !texts.is_empty() {
            let length = texts[0].chars().count();
            return self.terminal(Terminal::Text(texts), length);
        }
        let (symbol, origin) = (self.symbol(Symbol::Group), self.next_group());
        for text in texts {
            let piece = self.texts(vec![text.clone()]);
            self.add(symbol, &[piece], Origin { role: Role::Form(text), ..origin });
        }
        self.site(symbol)
    }

    fn repeat(&mut self, &Repeat { ref body, min, max, greedy, span }: &Repeat) -> Piece {
        let symbol = self.symbol(Symbol::Repeat { is_bounded: max.is_some(), greedy });
        let origin = Origin { span, ..self.next_group() };
        let (body, piece) = (self.element(body), self.site(symbol));
        let recurses = self.bnf.style == Style::Steps && max.is_none();
        let most = if self.bnf.style == Style::Wide { min + WIDE_COUNTS } else { (min + 1).max(2) };
        let last = if recurses { min } else { most.min(max.unwrap_or(usize::MAX)) };
        for count in (min..=last).chain(max.filter(|&max| max > last && max <= MAX_BOUND)) {
            self.add(symbol, &body.repeat(count), Origin { role: Role::Count(count), ..origin });
        }
        if recurses {
            self.add(symbol, &[body, vec![piece]].concat(), Origin { role: Role::Again, ..origin });
        }
        piece
    }
}

/// An ordinary member of the set, then the ends of its ranges.
fn edges(set: &ClassUnicode, wide: bool) -> impl Iterator<Item = char> {
    let ordinary = ('a'..='z').chain('0'..='9').chain('A'..='Z').chain(' '..='~');
    let ordinary = ordinary.filter(|&it| contains(set, it)).take(if wide { usize::MAX } else { 1 });
    let ends = set.ranges().iter().take(MAX_RANGES).flat_map(|range| [range.start(), range.end()]);
    ordinary.chain(ends).unique()
}

impl Bnf {
    /// `rule.2` for an alternative; `rule.2/1.3` and `rule.2/1.x0` for what is in its first group.
    pub fn name(&self, rules: &[Rule], production: usize) -> String {
        let Origin { rule, alternative, group, role, .. } = &self.origins[production];
        let own = format!("{}.{}", rules[*rule].name, alternative + 1);
        match role {
            Role::Alternative => own,
            Role::Branch(index) => format!("{own}/{group}.{}", index + 1),
            Role::Count(count) => format!("{own}/{group}.x{count}"),
            Role::Again => format!("{own}/{group}.more"),
            Role::Form(text) => format!("{own}/{group}.{text:?}"),
        }
    }
}
