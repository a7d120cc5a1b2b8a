//! Argument lists, as in `$macro(a, [b, c], f(d, e))`.

use crate::text::Text;
use source::Diagnostic;

/// Splits what follows the bracket that `text` starts with at its commas, up to the matching
/// bracket. Gives the trimmed pieces and the rest. Brackets and C's literals protect their commas.
pub(super) fn split(text: Text) -> Result<(Vec<Text>, Text), Diagnostic> {
    let (mut pieces, mut open) = (Vec::new(), Vec::new());
    let (mut start, mut at) = (1, 0);
    while let Some(&byte) = text.bytes.get(at) {
        match byte {
            b'(' => open.push(b')'),
            b'[' => open.push(b']'),
            b'{' if is_closed_brace(&text.bytes[at..]) => open.push(b'}'),
            b'"' | b'\'' => at += literal_length(&text.bytes[at..]).map_or(0, |length| length - 1),
            _ if open.last() == Some(&byte) => _ = open.pop(),
            _ => {}
        }
        if open.is_empty() || byte == b',' && open.len() == 1 {
            pieces.push(text.part(start..at).trim());
            start = at + 1;
        }
        if open.is_empty() {
            return Ok((pieces, text.after(start)));
        }
        at += 1;
    }
    let error = Diagnostic::syntax(text.before(1).span, "this bracket is not closed");
    Err(error.note("the brackets within an argument must match too"))
}

/// How far a brace or a quote is followed in search of its end.
const LOOK_AHEAD: usize = 1000;

fn line_ahead(bytes: &[u8]) -> impl Iterator<Item = &u8> {
    bytes.iter().take(LOOK_AHEAD).take_while(|&&byte| byte != b'\n')
}

fn is_closed_brace(bytes: &[u8]) -> bool {
    line_ahead(bytes).any(|&byte| byte == b'}')
}

/// The length of the quoted text that `bytes` starts with, if it ends on its line.
fn literal_length(bytes: &[u8]) -> Option<usize> {
    let mut escaped = true;
    let end = line_ahead(bytes).position(|&byte| {
        let ends = !escaped && byte == bytes[0];
        escaped = !escaped && byte == b'\\';
        ends
    });
    end.map(|end| end + 1)
}

/// As [`split`], but `()` has no arguments.
pub(super) fn of_call(text: Text) -> Result<(Vec<Text>, Text), Diagnostic> {
    let (mut arguments, rest) = split(text)?;
    if matches!(arguments[..], [only] if only.is_empty()) {
        arguments.clear();
    }
    Ok((arguments, rest))
}

/// The values that one argument of a `@file` takes.
pub(super) fn values(argument: Text) -> Result<Vec<Text>, Diagnostic> {
    if argument.is_empty() {
        let error = Diagnostic::syntax(argument.span, "an argument is missing");
        return Err(error.note("`$EMPTY()` is an empty argument"));
    }
    if !argument.bytes.starts_with(b"[") {
        return Ok(vec![argument]);
    }
    let (values, rest) = split(argument)?;
    if !rest.is_empty() {
        return Err(Diagnostic::syntax(rest.trim().span, "expected `,` or `)` after a list"));
    }
    if values.last().is_some_and(|last| last.is_empty()) {
        let error = Diagnostic::syntax(argument.span, "this list is empty, or ends with a comma");
        return Err(error.note("write an empty value first, as in `[,static]`, or as `$EMPTY()`"));
    }
    Ok(values)
}
