//! The tokens of all three formats.

use super::recovery::MAX_FAILURES;
use super::{Format, Parsed};
use source::{Diagnostic, Span};

/// The most tokens in a file.
const MAX_TOKENS: usize = 8_000_000;

const LONG_SYMBOLS: [&str; 15] =
    ["-->", "<=>", "::", "->", ":=", "=>", "||", "^^", "&&", "==", "!=", "<=", ">=", "<<", ">>"];
const SYMBOLS: &str = "()[]{}<>,;:.=!~?|^&+-*/'";

pub fn reserved(format: Format) -> &'static str {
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
pub fn flaw(Token { class, text, span, .. }: Token) -> Option<Diagnostic> {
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

/// The tokens of `text`, the last of them its end, and the flaws of the first few bad ones.
pub fn lex(text: &str, whole: Span, format: Format) -> Parsed<(Vec<Token<'_>>, Vec<Diagnostic>)> {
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
        parentheses = parentheses.saturating_sub((text == ")").into()) + usize::from(text == "(");
        line += text.matches('\n').count() as u32;
        start += length;
    }
    let (end, line) = all.last().map_or((0, 1), |last| (last.span.end, last.line));
    all.push(Token { class: Class::End, text: "", span: whole.part(end..end), line });
    Ok((all, flaws))
}
