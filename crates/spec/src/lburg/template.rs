//! lburg's templates and cost expressions.

use formula::{ExprKind, IntBinary, Name, Parser, Token};
use source::Span;

/// A stretch of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Text(String),
    /// `%0` to `%9`.
    Operand(usize),
    /// `%a`, `%b`, `%c` or `%F`.
    Symbol(char),
}

#[derive(Clone, Debug)]
pub(super) struct Template {
    /// Each line, and where it is written.
    pub lines: Vec<(Vec<Part>, Span)>,
    /// Whether it ends in a newline. If not, it is spliced into its user.
    pub is_instruction: bool,
    /// Whether it starts with `#`, and so is printed by C code.
    pub is_c: bool,
    /// Whether it starts with `?`, and so may leave out its first line.
    pub is_two_address: bool,
    /// Whether it has a C escape that is not decoded, or a `%` before one or at its end.
    pub has_rare_escape: bool,
}

impl Template {
    /// An instruction with no code.
    pub fn empty() -> Template {
        let (is_c, is_two_address, has_rare_escape) = Default::default();
        Template { lines: Vec::new(), is_instruction: true, is_c, is_two_address, has_rare_escape }
    }

    pub fn parse(raw: &Name) -> Template {
        let text = &raw.text;
        // The text of an iburg rule is made up, and may be longer than its place.
        let part = |range: std::ops::Range<usize>| {
            let length = raw.span.end - raw.span.start;
            raw.span.part(range.start.min(length)..range.end.min(length))
        };
        let is_two_address = text.starts_with('?');
        let mut lines = Vec::new();
        let mut parts = Vec::new();
        let mut characters = text.char_indices().skip(is_two_address.into()).peekable();
        let (mut start, mut ends_in_newline) = (usize::from(is_two_address), false);
        let mut has_rare_escape = false;
        while let Some((at, character)) = characters.next() {
            let escaped = matches!(character, '\\' | '%')
                .then(|| characters.next())
                .flatten()
                .map(|(_, escaped)| escaped);
            ends_in_newline = (character, escaped) == ('\\', Some('n'));
            let plain = match (character, escaped) {
                ('\\', Some('n')) => {
                    lines.push((std::mem::take(&mut parts), part(start..at)));
                    start = at + 2;
                    continue;
                }
                ('\\', Some('t')) => {
                    start += if at == start { 2 } else { 0 };
                    '\t'
                }
                ('%', Some(digit @ '0'..='9')) => {
                    parts.push(Part::Operand(digit as usize - '0' as usize));
                    continue;
                }
                ('%', Some(letter @ ('a' | 'b' | 'c' | 'F'))) => {
                    parts.push(Part::Symbol(letter));
                    continue;
                }
                ('\\', Some('r')) => ' ',
                (_, Some(escaped)) => {
                    has_rare_escape |= character == '\\' || escaped == '\\';
                    escaped
                }
                (_, None) => {
                    has_rare_escape |= character == '%';
                    character
                }
            };
            let plain = if plain.is_control() && plain != '\t' { '?' } else { plain };
            match parts.last_mut() {
                Some(Part::Text(text)) => text.push(plain),
                _ => parts.push(Part::Text(plain.into())),
            }
        }
        if !ends_in_newline {
            // A fragment takes its line breaks with it into its user's line.
            let earlier = lines
                .drain(..)
                .flat_map(|(parts, _)| parts.into_iter().chain([Part::Text("\n".into())]));
            let parts = earlier.chain(parts).collect();
            lines.push((parts, part(start..text.len())));
        }
        Template {
            lines,
            is_instruction: ends_in_newline,
            is_c: text.starts_with('#'),
            is_two_address,
            has_rare_escape,
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.lines.iter().flat_map(|(parts, _)| parts)
    }
}

/// LBURG_MAX: a rule that costs this much does not apply.
const NEVER: i128 = 32767;

/// A cost that is a sum of numbers and of lcc's usual helpers.
#[derive(Clone, Debug, Default)]
pub(super) struct Cost {
    pub number: i128,
    /// The bounds of each `range(a, low, high)`.
    pub ranges: Vec<(i128, i128)>,
    /// Whether it has `memop(a)`.
    pub is_memop: bool,
    /// Whether it has `move(a)`, which marks the node as one whose instruction lcc may drop.
    pub is_move: bool,
}

impl Cost {
    /// The cost written as `text`, unless it is other C.
    pub fn parse(text: &Name) -> Option<Cost> {
        let mut cost = Cost::default();
        let mut stretches = text.text.split("/*");
        let code = stretches
            .next()
            .into_iter()
            .map(Some)
            .chain(stretches.map(|stretch| Some(stretch.split_once("*/")?.1)));
        let code = &code.collect::<Option<Vec<_>>>()?.join(" ");
        let mut parser = Parser::new(code, text.span, Default::default());
        if code.contains('#')
            || (parser.kind() != Token::End && cost.add(&parser.expression().ok()?.kind).is_none())
        {
            return None;
        }
        (parser.kind() == Token::End).then_some(cost)
    }

    /// What can be told of a cost that is other C.
    pub fn in_c(text: &Name) -> Cost {
        let mut words = text.text.split(|next: char| !next.is_ascii_alphanumeric() && next != '_');
        Cost { is_move: words.any(|word| word == "move"), ..Cost::default() }
    }

    pub fn never_applies(&self) -> bool {
        self.number >= NEVER
    }

    fn add(&mut self, term: &ExprKind) -> Option<()> {
        let on_root = |arguments: &[formula::Expr]| matches!(arguments.first().map(|first| &first.kind), Some(ExprKind::Name(name)) if name == "a");
        match term {
            ExprKind::Binary(IntBinary::Add, terms) => {
                return terms.iter().try_for_each(|term| self.add(&term.kind));
            }
            ExprKind::Call(name, arguments) if on_root(arguments) => {
                match (name.text.as_str(), &arguments[1..]) {
                    ("range", [low, high]) => {
                        self.ranges.push((c_int(&low.kind)?, c_int(&high.kind)?))
                    }
                    ("move", []) => (self.number, self.is_move) = (self.number + 1, true),
                    ("memop", []) => (self.number, self.is_memop) = (self.number + 3, true),
                    _ => return None,
                }
            }
            _ => self.number += c_int(term).filter(|&number| number >= 0)?,
        }
        Some(())
    }
}

/// A constant expression, as the `int` that C would pass.
fn c_int(expr: &ExprKind) -> Option<i128> {
    let exact = match expr {
        ExprKind::Number(number) => u32::try_from(*number).ok()?.into(),
        ExprKind::Name(name) => match name.as_str() {
            "LBURG_MAX" | "SHRT_MAX" => NEVER,
            "SHRT_MIN" => i16::MIN.into(),
            "INT_MAX" => i32::MAX.into(),
            "INT_MIN" => i32::MIN.into(),
            _ => return None,
        },
        ExprKind::Unary('-', operand) => -c_int(&operand.kind)?,
        ExprKind::Binary(op, operands) => {
            match (op, c_int(&operands[0].kind)?, c_int(&operands[1].kind)?) {
                (IntBinary::Add, a, b) => a + b,
                (IntBinary::Subtract, a, b) => a - b,
                (IntBinary::Multiply, a, b) => a * b,
                (IntBinary::ShiftLeft, a, b @ 0..32) => a << b,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((exact as i32).into())
}
