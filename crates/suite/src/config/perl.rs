//! The data in a Perl expression: strings, numbers, `undef`, lists and tables. Nothing is executed.

use crate::text::{Text, is_word};
use source::{Diagnostic, Span};

const MAX_DEPTH: usize = 16;

pub(super) struct Value {
    pub span: Span,
    pub data: Data,
}

pub(super) enum Data {
    Undefined,
    /// A string or a number, which Perl does not tell apart.
    Scalar(String),
    List(Vec<Value>),
    Table(Vec<(Key, Value)>),
}

pub(super) struct Key {
    pub span: Span,
    pub name: String,
}

/// The one value that `text` holds.
pub(super) fn parse(text: Text) -> Result<Value, Diagnostic> {
    let mut parser = Parser { rest: text };
    parser.eat("+");
    let value = parser.value(0)?;
    parser.eat(";");
    parser.skip();
    if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("the end of the file")) }
}

struct Parser<'a> {
    rest: Text<'a>,
}

impl Parser<'_> {
    fn skip(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.bytes.starts_with(b"#") {
            self.rest = self.rest.first_line().1.trim_start();
        }
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.skip();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::syntax(self.rest.first_word().0.span, format!("expected {what}")).note(
            "a configuration is data, and is never executed: \
             `+{ key => 'text', key => 10, key => ['a', 'b'] };`",
        )
    }

    fn value(&mut self, depth: usize) -> Result<Value, Diagnostic> {
        self.skip();
        let start = self.rest.span;
        if depth > MAX_DEPTH {
            let span = self.rest.first_word().0.span;
            return Err(Diagnostic::limit(span, format!("lists nest more than {MAX_DEPTH} deep")));
        }
        let (word, after) = self.rest.split_while(|byte| is_word(byte) || b".-".contains(&byte));
        let data = if self.eat("[") {
            Data::List(
                self.items("]", |parser| parser.values(depth + 1))?.into_iter().flatten().collect(),
            )
        } else if self.eat("{") || self.eat("+{") {
            Data::Table(self.items("}", |parser| parser.entry(depth + 1))?)
        } else if let Some(string) = self.string()? {
            Data::Scalar(string)
        } else if word.bytes == b"undef" {
            self.rest = after;
            Data::Undefined
        } else if word.string().parse::<f64>().is_ok_and(f64::is_finite) {
            self.rest = after;
            Data::Scalar(word.string().into_owned())
        } else {
            return Err(self.expected("a quoted string, a number, `undef`, `[…]` or `{…}`"));
        };
        Ok(Value { span: Span { end: self.rest.span.start, ..start }, data })
    }

    /// One value, or the words of a `qw(…)`.
    fn values(&mut self, depth: usize) -> Result<Vec<Value>, Diagnostic> {
        for (opener, closer) in [("qw(", ")"), ("qw/", "/"), ("qw{", "}"), ("qw[", "]")] {
            if self.eat(opener) {
                let (words, rest) = self.rest.split_while(|byte| byte != closer.as_bytes()[0]);
                self.rest =
                    rest.strip_prefix(closer).ok_or_else(|| self.expected("a closed `qw`"))?;
                let value =
                    |word: &str| Value { span: words.span, data: Data::Scalar(word.into()) };
                return Ok(words.string().split_whitespace().map(value).collect());
            }
        }
        Ok(vec![self.value(depth)?])
    }

    fn items<T>(
        &mut self,
        closer: &str,
        item: impl Fn(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.eat(",") && !self.rest.bytes.starts_with(closer.as_bytes()) {
                return Err(self.expected(&format!("`,` or `{closer}`")));
            }
        }
        Ok(items)
    }

    fn entry(&mut self, depth: usize) -> Result<(Key, Value), Diagnostic> {
        let start = self.rest.span;
        let (word, after) = self.rest.split_while(is_word);
        let name = if word.is_empty() {
            self.string()?.ok_or_else(|| self.expected("a key or `}`"))?
        } else {
            self.rest = after;
            word.string().into_owned()
        };
        let key = Key { span: Span { end: self.rest.span.start, ..start }, name };
        if !self.eat("=>") {
            return Err(self.expected("`=>`"));
        }
        Ok((key, self.value(depth)?))
    }

    fn string(&mut self) -> Result<Option<String>, Diagnostic> {
        let Some(&quote @ (b'\'' | b'"')) = self.rest.bytes.first() else { return Ok(None) };
        let (mut string, mut at) = (Vec::new(), 1);
        loop {
            match self.rest.bytes[at..] {
                [] => return Err(self.expected("a closed string")),
                [byte, ..] if byte == quote => break,
                [b'\\', byte, ..]
                    if [b'\\', quote].contains(&byte) || quote == b'"' && b"$@".contains(&byte) =>
                {
                    string.push(byte);
                    at += 1;
                }
                [b'$' | b'@' | b'\\', ..] if quote == b'"' => {
                    return Err(
                        self.expected("single quotes, since Perl would evaluate this string")
                    );
                }
                [byte, ..] => string.push(byte),
            }
            at += 1;
        }
        self.rest = self.rest.after(at + 1);
        Ok(Some(String::from_utf8_lossy(&string).into_owned()))
    }
}
