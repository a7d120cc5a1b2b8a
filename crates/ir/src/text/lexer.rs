//! Tokens, and the values of literals.

use logos::Logos;

/// Keywords and operators are names, so that no word is reserved where it is not ambiguous.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{a0}]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
pub(super) enum Token {
    #[regex(r"[A-Za-z_][0-9A-Za-z_]*")]
    Name,
    /// Valid or not.
    #[regex(r"-?[0-9][0-9A-Za-z_]*")]
    #[regex(r"'([^'\\\n]|\\[^\n])*'")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String,
    /// A string that its line does not close.
    #[regex(r#""([^"\\\n]|\\[^\n])*"#)]
    OpenString,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenList,
    #[token("]")]
    CloseList,
    #[token("{")]
    OpenBody,
    #[token("}")]
    CloseBody,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("=")]
    Equals,
    #[token("->")]
    Arrow,
    /// A character that starts no token.
    Stray,
    End,
}

/// The value of a `Number`, or a hint.
pub(super) fn number(text: &str) -> Result<i128, &'static str> {
    if text.starts_with('\'') {
        return match bytes(text)?[..] {
            [byte] => Ok(byte.into()),
            _ => Err("single quotes hold one byte; a string has double quotes"),
        };
    }
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'0'..=b'9', ..] => return Err("drop the leading 0: there are no octal numbers"),
        _ => (10, digits),
    };
    let mut value = None;
    for digit in digits.chars().filter(|&digit| digit != '_') {
        let digit = digit.to_digit(radix).ok_or("write it as 255, -1, 0xff, 0b101 or 'a'")?;
        let shifted = value.unwrap_or(0u64).checked_mul(radix.into());
        let sum = shifted.and_then(|shifted| shifted.checked_add(digit.into()));
        value = Some(sum.ok_or("no type has more than 64 bits")?);
    }
    Ok(sign * i128::from(value.ok_or("it has no digits")?))
}

/// The bytes between the quotes of `text`, or a hint.
pub(super) fn bytes(text: &str) -> Result<Vec<u8>, &'static str> {
    const ESCAPES: &str = r#"the escapes are \n \r \t \0 \\ \' \" and \x with two hex digits"#;
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(r"save the file as UTF-8, or write each byte outside ASCII as \xNN");
    }
    let mut rest = text[1..text.len() - 1].bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            // C would take `\012` for one octal escape.
            Some(b'0') if !matches!(rest.clone().next(), Some(b'0'..=b'7')) => 0,
            Some(quoted @ (b'\\' | b'\'' | b'"')) => quoted,
            Some(b'x') => {
                let mut digit = || char::from(rest.next()?).to_digit(16);
                (digit().ok_or(ESCAPES)? * 16 + digit().ok_or(ESCAPES)?) as u8
            }
            Some(_) => return Err(ESCAPES),
        });
    }
    Ok(bytes)
}
