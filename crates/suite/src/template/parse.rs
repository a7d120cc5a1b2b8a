//! A template's sections, in both dialects.

use super::arguments;
use crate::text::{Text, is_word};
use itertools::Itertools;
use source::{Diagnostic, Diagnostics, Severity, Span, nearest};

const MAX_NESTING: usize = 64;

const OPENERS: [&str; 8] =
    ["@comment", "@include", "@refer", "@def", "@dir", "@file", "@multiline", "@for"];
const CLOSERS: [&str; 9] = [
    "@comment_",
    "@include_",
    "@refer_",
    "@def_",
    "@dir_",
    "@file_",
    "@end_multiline",
    "@end_for",
    "@end_file",
];

const FILE_FORM: &str = "the form is `@file NAME $macro(ARGUMENTS) @file_`, on one line";

pub(super) enum Item<'a> {
    /// `@include`, or `@refer`, which takes only the macros.
    Include {
        path: Text<'a>,
        macros_only: bool,
    },
    Macro(Macro<'a>),
    Folder {
        name: Text<'a>,
        items: Vec<Item<'a>>,
    },
    Call(Call<'a>),
    /// `@file` to `@end_file`.
    File {
        name: Text<'a>,
        items: Vec<Item<'a>>,
    },
    Loop {
        variable: Text<'a>,
        values: Vec<Text<'a>>,
        items: Vec<Item<'a>>,
    },
    /// Lines of such a file.
    Lines(Text<'a>),
}

pub(super) struct Macro<'a> {
    pub name: Text<'a>,
    /// None for `@multiline`, which sees its user's variables instead.
    pub parameters: Option<Vec<Text<'a>>>,
    pub body: Text<'a>,
}

/// A `@file` of one line.
pub(super) struct Call<'a> {
    pub span: Span,
    pub name: Text<'a>,
    pub callee: Text<'a>,
    pub lists: Vec<Vec<Text<'a>>>,
    pub expected: Option<usize>,
    pub strength: Option<usize>,
}

/// What a line stands within, leaving loops aside.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Template,
    Folder,
    File,
}

pub(super) fn parse<'a>(text: Text<'a>, findings: &mut Diagnostics) -> Vec<Item<'a>> {
    let mut parser = Parser { rest: text, findings, depth: 0 };
    match parser.items(Within::Template, None) {
        Ok(items) => items,
        Err(error) => {
            findings.push(error);
            Vec::new()
        }
    }
}

/// The keyword that `line` starts with, and the rest of it.
fn keyword(line: Text) -> Option<(&'static str, Text)> {
    line.trim_start().strip_prefix("@")?;
    let (word, rest) = line.first_word();
    let keyword = OPENERS.into_iter().chain(CLOSERS).find(|it| it.as_bytes() == word.bytes)?;
    Some((keyword, rest.trim()))
}

/// A mistake within a line is recorded. One that leaves the structure in doubt is returned.
struct Parser<'a, 'f> {
    rest: Text<'a>,
    findings: &'f mut Diagnostics,
    depth: usize,
}

impl<'a> Parser<'a, '_> {
    fn line(&mut self) -> Option<Text<'a>> {
        let (line, rest) = self.rest.first_line();
        (!std::mem::replace(&mut self.rest, rest).is_empty()).then_some(line)
    }

    fn nothing(&mut self, rest: Text, after: &str) {
        if !rest.is_empty() {
            self.findings
                .push(Diagnostic::syntax(rest.span, format!("unexpected text after {after}")));
        }
    }

    /// The items up to the closer of `section`, or to the end.
    fn items(
        &mut self,
        within: Within,
        section: Option<(Text, &str)>,
    ) -> Result<Vec<Item<'a>>, Diagnostic> {
        self.depth += 1;
        if let Some((opener, _)) = section.filter(|_| self.depth > MAX_NESTING) {
            let message = format!("sections nest more than {MAX_NESTING} deep");
            return Err(Diagnostic::limit(opener.span, message));
        }
        let mut items = Vec::new();
        loop {
            let before = self.rest;
            let Some(line) = self.line() else { break };
            let item = match (keyword(line), within) {
                (Some((word, rest)), _) if section.is_some_and(|(_, closer)| closer == word) => {
                    self.nothing(rest, &format!("`{word}`"));
                    self.depth -= 1;
                    return Ok(items);
                }
                (Some(("@comment", _)), _) => self.comment(line).map(|()| None)?,
                (Some(("@for", rest)), _) => self.repetition(line, rest, within)?,
                (Some(("@file", rest)), Within::Template | Within::Folder) => {
                    self.file(line, rest, within)?
                }
                (Some(("@multiline", rest)), Within::Template | Within::Folder) => {
                    self.multiline(line, rest)?
                }
                (Some(("@def", rest)), Within::Template) => self.definition(line, rest)?,
                (Some(("@dir", rest)), Within::Template) => self.folder(line, rest)?,
                (Some((word @ ("@include" | "@refer"), rest)), Within::Template)
                    if self.depth == 1 =>
                {
                    self.include(line, word, rest)?
                }
                (Some((word, _)), _) => return Err(misplaced(line, word, section)),
                (None, Within::File) => {
                    Some(Item::Lines(before.before(before.len() - self.rest.len())))
                }
                (None, _) => self.stray(line.trim(), section.is_some()),
            };
            items.extend(item);
        }
        section.map_or(Ok(items), |(opener, closer)| Err(unclosed(opener, closer)))
    }

    /// Prose between sections is allowed. Anything that was meant to have an effect is not.
    fn stray(&mut self, line: Text, in_section: bool) -> Option<Item<'a>> {
        line.bytes.first()?;
        let (text, word) = (line.string(), line.first_word().0);
        let finding = if text.starts_with('@') {
            Diagnostic::unknown(
                word.span,
                "section",
                &word.string(),
                OPENERS.into_iter().chain(CLOSERS),
            )
        } else if in_section {
            Diagnostic::syntax(line.span, "expected `@file`, `@for` or `@comment`").note(FILE_FORM)
        } else {
            let is_code = text.starts_with('$') || OPENERS.iter().any(|word| text.contains(word));
            let severity = if is_code { Severity::Error } else { Severity::Warning };
            Diagnostic::new(severity, "syntax", line.span, "text outside any section has no effect")
                .note("put a remark between `@comment` and `@comment_`")
        };
        self.findings.push(finding);
        None
    }

    fn comment(&mut self, opener: Text) -> Result<(), Diagnostic> {
        let (mut line, mut open) = (opener, 0);
        loop {
            match keyword(line) {
                Some(("@comment", rest)) if !rest.bytes.ends_with(b"@comment_") => open += 1,
                Some(("@comment_", _)) => open -= 1,
                _ => {}
            }
            if open == 0 {
                return Ok(());
            }
            line = self.line().ok_or_else(|| unclosed(opener, "@comment_"))?;
        }
    }

    /// The lines up to `closer`, each with its LF.
    fn body(&mut self, opener: Text, closer: &str) -> Result<Text<'a>, Diagnostic> {
        let start = self.rest;
        while let Some(at) = memchr::memchr(b'@', self.rest.bytes) {
            let line_start = memchr::memrchr(b'\n', &self.rest.bytes[..at]).map_or(0, |at| at + 1);
            let line;
            (line, self.rest) = self.rest.after(line_start).first_line();
            match keyword(line) {
                Some((word, rest)) if word == closer => {
                    self.nothing(rest, &format!("`{word}`"));
                    return Ok(start.before(line.span.start - start.span.start));
                }
                // An indented `@file` may be a C comment's.
                Some((word, _)) if line.bytes[0] == b'@' => {
                    return Err(misplaced(line, word, Some((opener, closer))));
                }
                _ => {}
            }
        }
        Err(unclosed(opener, closer))
    }

    fn include(&mut self, line: Text, word: &str, rest: Text<'a>) -> Parsed<'a> {
        let (closer, macros_only) = (format!("{word}_"), word == "@refer");
        let path = match rest.strip_suffix(&closer).or(rest.strip_suffix(word)) {
            Some(path) if macros_only => path.trim(),
            Some(_) => {
                let error = Diagnostic::syntax(line.span, "`@include` must close on a later line");
                self.findings
                    .push(error.note("`@refer FILE @refer_` takes a file's macros in one line"));
                return Ok(None);
            }
            None if rest.is_empty() => self.body(line, &closer)?.trim(),
            None => {
                let more = self.body(line, &closer)?.trim();
                self.nothing(more, "the file's name");
                rest
            }
        };
        if path.is_empty() || path.bytes.contains(&b'\n') {
            self.findings
                .push(Diagnostic::syntax(line.span, format!("`{word}` takes one file's name")));
            return Ok(None);
        }
        Ok(Some(Item::Include { path, macros_only }))
    }

    fn definition(&mut self, line: Text, header: Text<'a>) -> Parsed<'a> {
        let body = self.body(line, "@def_")?;
        let definition = invocation(header).and_then(|(name, parameters, rest)| {
            self.nothing(rest.trim(), "the parameters; the body starts on the next line");
            let parameters: Vec<_> = parameters.into_iter().map(variable).try_collect()?;
            if let Some(again) = parameters.iter().duplicates_by(|it| it.bytes).next() {
                return Err(Diagnostic::duplicate(again.span, "parameter", &again.string()));
            }
            if body.is_empty() {
                let error = Diagnostic::syntax(name.span, "this macro has no body");
                return Err(error.note("a blank line will do"));
            }
            Ok(Item::Macro(Macro { name, parameters: Some(parameters), body }))
        });
        Ok(self.findings.keep(definition))
    }

    fn multiline(&mut self, line: Text, name: Text<'a>) -> Parsed<'a> {
        let body = self.body(line, "@end_multiline")?;
        let body = body.strip_suffix("\n").unwrap_or(body);
        let name = self.findings.keep(plain_name(name));
        Ok(name.map(|name| Item::Macro(Macro { name, parameters: None, body })))
    }

    fn folder(&mut self, line: Text, rest: Text<'a>) -> Parsed<'a> {
        let (name, rest) = rest.first_word();
        self.nothing(rest, "the folder's name");
        let items = self.items(Within::Folder, Some((line, "@dir_")))?;
        Ok(Some(Item::Folder { name, items }))
    }

    fn repetition(&mut self, line: Text, rest: Text<'a>, within: Within) -> Parsed<'a> {
        let items = self.items(within, Some((line, "@end_for")))?;
        let (variable, rest) = rest.first_word();
        let header = plain_name(variable).and_then(|variable| Ok((variable, quoted_values(rest)?)));
        Ok(self.findings.keep(header).map(|(variable, values)| Item::Loop {
            variable,
            values,
            items,
        }))
    }

    fn file(&mut self, line: Text, rest: Text<'a>, within: Within) -> Parsed<'a> {
        let (name, rest) = rest.first_word();
        let name = name.strip_prefix(">>").or(name.strip_prefix(">")).unwrap_or(name);
        if rest.is_empty() {
            let items = self.items(Within::File, Some((line, "@end_file")))?;
            return Ok(Some(Item::File { name, items }));
        }
        if within == Within::Template && self.depth == 1 {
            let error = Diagnostic::syntax(line.trim().span, "this `@file` is outside any `@dir`");
            self.findings.push(error.note("put it between `@dir NAME` and `@dir_`"));
            return Ok(None);
        }
        let call = call(line.trim().span, name, rest).map_err(|error| error.note(FILE_FORM));
        Ok(self.findings.keep(call).map(Item::Call))
    }
}

type Parsed<'a> = Result<Option<Item<'a>>, Diagnostic>;

fn unclosed(opener: Text, closer: &str) -> Diagnostic {
    Diagnostic::syntax(opener.trim().span, format!("this section has no `{closer}`"))
}

fn misplaced(line: Text, word: &str, section: Option<(Text, &str)>) -> Diagnostic {
    let span = line.first_word().0.span;
    match section {
        Some((opener, closer)) => Diagnostic::syntax(span, format!("`{word}` cannot stand here"))
            .also(opener.trim().span, format!("this section is open until `{closer}`")),
        None => Diagnostic::syntax(span, format!("`{word}` closes nothing")),
    }
}

fn plain_name(name: Text) -> Result<Text, Diagnostic> {
    let name = name.strip_prefix("$").unwrap_or(name);
    if name.bytes.first().is_some_and(u8::is_ascii_alphanumeric)
        && name.bytes.iter().all(|&byte| is_word(byte))
    {
        return Ok(name);
    }
    Err(Diagnostic::syntax(name.span, "expected a name of letters, digits and `_`"))
}

/// `$NAME`, without its `$`.
fn variable(text: Text) -> Result<Text, Diagnostic> {
    match text.strip_prefix("$") {
        Some(_) => plain_name(text),
        None => Err(Diagnostic::syntax(text.span, "expected `$` and a name")),
    }
}

/// The name and arguments of `$NAME(…)`, and what follows.
fn invocation(text: Text) -> Result<(Text, Vec<Text>, Text), Diagnostic> {
    let (name, rest) = text.split_while(|byte| is_word(byte) || byte == b'$');
    let (name, rest) = (variable(name)?, rest.trim_start());
    if !rest.bytes.starts_with(b"(") {
        return Err(Diagnostic::syntax(name.span, "expected `(…)` after the macro's name"));
    }
    let (arguments, rest) = arguments::of_call(rest)?;
    Ok((name, arguments, rest))
}

fn call<'a>(span: Span, name: Text<'a>, text: Text<'a>) -> Result<Call<'a>, Diagnostic> {
    let (callee, arguments, mut rest) = invocation(text)?;
    let lists = arguments.into_iter().map(arguments::values).try_collect()?;
    let mut call = Call { span, name, callee, lists, expected: None, strength: None };
    loop {
        let (word, after) = rest.first_word();
        let setting = match word.bytes {
            b"@file_" if after.is_empty() => return Ok(call),
            b"@file_" => {
                return Err(Diagnostic::syntax(after.span, "unexpected text after `@file_`"));
            }
            b"@ok" if call.expected.is_none() => &mut call.expected,
            b"@cover" if call.strength.is_none() => &mut call.strength,
            _ => {
                let error = Diagnostic::syntax(word.span, "expected `@file_`");
                return Err(match nearest(&word.string(), ["@ok", "@cover"]) {
                    Some(near) => error.note(format!("did you mean `{near} N {near}_`?")),
                    None => error,
                });
            }
        };
        let (number, after) = after.first_word();
        let (closer, after) = after.first_word();
        *setting = number.string().parse().ok().filter(|&number| number > 0);
        if setting.is_none() || closer.strip_suffix("_").is_none_or(|it| it.bytes != word.bytes) {
            let message = format!("expected `{0} N {0}_`, with N from 1 up", word.string());
            return Err(Diagnostic::syntax(word.span.to(closer.span), message));
        }
        rest = after;
    }
}

/// `'a' '' 'b c'`.
fn quoted_values(mut rest: Text) -> Result<Vec<Text>, Diagnostic> {
    let mut values = Vec::new();
    while !rest.is_empty() || values.is_empty() {
        let error = Diagnostic::syntax(rest.span, "expected a value in single quotes");
        let quoted = rest.strip_prefix("'").map(|text| text.split_while(|byte| byte != b'\''));
        let (value, after) = quoted
            .and_then(|(value, after)| Some((value, after.strip_prefix("'")?)))
            .ok_or(error)?;
        values.push(value);
        rest = after.trim_start();
    }
    Ok(values)
}
