//! The file that spells a grammar's tokens: a name on each line, then texts and `/patterns/`.

use regex_syntax::hir::{Class, Hir, HirKind};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Severity, Span};

use super::cursor::{Cursor, MAX_COUNT, Parsed};
use crate::checks::MAX_SUGGESTIONS;
use crate::syntax::{Alternative, Command, Element, Rule, TokenRule, range};

/// The name of what may stand between tokens.
pub const SKIP: &str = "%skip";

pub fn read(text: &str, whole: Span) -> Parsed<Vec<TokenRule>> {
    let (mut cursor, mut tokens) = (Cursor::new(text, whole), Vec::<TokenRule>::new());
    let mut indices = FxHashMap::default();
    let is_blank = |next: char| next.is_whitespace() && next != '\n';
    loop {
        cursor.skip_while(char::is_whitespace);
        let start = cursor.at;
        let name = match cursor.peek() {
            None => return Ok(tokens),
            Some('#') => {
                cursor.skip_line();
                continue;
            }
            Some(quote @ ('"' | '\'')) => format!("{quote}{}{quote}", cursor.c_string()?),
            _ => cursor.take_while(|it| it.is_alphanumeric() || "%_.-".contains(it)).to_owned(),
        };
        if name.is_empty() {
            return Err(cursor.expected("a token's name"));
        }
        let mut rule = Rule { name, span: cursor.since(start), alternatives: Vec::new() };
        cursor.skip_while(is_blank);
        let mut ahead = cursor.clone();
        if ahead.eat("=") || ahead.eat(":") {
            ahead.skip_while(is_blank);
            if ahead.peek().is_some_and(|it| it.is_alphanumeric() || "\"'/".contains(it)) {
                cursor = ahead;
            }
        }
        while !matches!(cursor.peek(), None | Some('\n' | '#')) {
            let start = cursor.at;
            let mut alternative =
                Alternative::new(vec![spelling(&mut cursor)?], cursor.since(start));
            cursor.check_decoded(start)?;
            alternative.commands.extend((rule.name == SKIP).then_some(Command::Hide));
            rule.alternatives.push(alternative);
            cursor.skip_while(is_blank);
        }
        match *indices.entry(rule.name.clone()).or_insert(tokens.len()) {
            new if new == tokens.len() => tokens.push(TokenRule::new(rule)),
            known => tokens[known].rule.alternatives.extend(rule.alternatives),
        }
    }
}

/// Warns of the tokens that are spelt, but are none of the `known`.
pub fn strangers(spelt: &[TokenRule], known: &FxHashSet<&str>) -> Vec<Diagnostic> {
    let all = spelt.iter().map(|it| &it.rule);
    let strangers = all.filter(|it| it.name != SKIP && !known.contains(&*it.name));
    let warning = |it: &Rule| Diagnostic {
        severity: Severity::Warning,
        ..Diagnostic::unknown(it.span, "token", &it.name, known.iter().copied())
    };
    strangers.take(MAX_SUGGESTIONS).map(warning).collect()
}

fn spelling(cursor: &mut Cursor) -> Parsed<Element> {
    let start = cursor.at;
    let text = match cursor.peek() {
        Some('/') => return pattern(cursor),
        Some('"' | '\'') => cursor.c_string()?,
        _ => cursor.take_while(|next| !next.is_whitespace()).to_owned(),
    };
    Ok(Element::Text { text, any_case: false, span: cursor.since(start) })
}

fn pattern(cursor: &mut Cursor) -> Parsed<Element> {
    let (start, mut pattern) = (cursor.at, String::new());
    cursor.bump();
    while !cursor.eat("/") {
        match cursor.bump() {
            None | Some('\n') => {
                return Err(cursor.unclosed(start, "pattern").note("a slash as text is \"/\""));
            }
            Some('\\') => pattern.extend(['\\'].into_iter().chain(cursor.bump())),
            Some(next) => pattern.push(next),
        }
    }
    let any_case = cursor.eat("i");
    let span = cursor.since(start);
    let parsed =
        regex_syntax::ParserBuilder::new().case_insensitive(any_case).build().parse(&pattern);
    let parsed = parsed.map_err(|error| {
        let reason = error.to_string();
        let reason = reason.rsplit("error: ").next().unwrap_or_default();
        Diagnostic::syntax(span, format!("bad pattern: {reason}"))
    })?;
    element(&parsed, span)
}

fn element(pattern: &Hir, span: Span) -> Parsed<Element> {
    let each = |all: &[Hir]| all.iter().map(|it| element(it, span)).collect::<Parsed<Vec<_>>>();
    let sequence = |elements| Alternative::new(elements, span);
    Ok(match pattern.kind() {
        HirKind::Empty => Element::Group(vec![sequence(Vec::new())]),
        HirKind::Literal(bytes) => {
            Element::Text { text: String::from_utf8_lossy(&bytes.0).into(), any_case: false, span }
        }
        HirKind::Class(Class::Unicode(set)) => Element::Set(set.clone()),
        HirKind::Class(Class::Bytes(set)) => {
            Element::Set(set.to_unicode_class().unwrap_or(range(1, 0)))
        }
        HirKind::Look(_) => return Err(Diagnostic::syntax(span, "a pattern cannot have anchors")),
        HirKind::Repetition(it) if it.max.unwrap_or(it.min) as usize > MAX_COUNT => {
            return Err(Diagnostic::limit(span, format!("a count can be at most {MAX_COUNT}")));
        }
        HirKind::Repetition(it) => {
            let max = it.max.map(|max| max as usize);
            element(&it.sub, span)?.repeat(it.min as usize, max, it.greedy, span)
        }
        HirKind::Capture(group) => element(&group.sub, span)?,
        HirKind::Concat(all) => Element::Group(vec![sequence(each(all)?)]),
        HirKind::Alternation(all) => {
            Element::Group(each(all)?.into_iter().map(|it| sequence(vec![it])).collect())
        }
    })
}
