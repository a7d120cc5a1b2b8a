//! Readies one C file for merging, or finds that it cannot be merged.
//!
//! The file is only split into tokens. Its own headers are put in place, and each of its own names,
//! macros too, is marked for a prefix. Conditions stay as they are, for the compiler to decide.

use super::library::{self, Headers, Role};
use crate::text::{self, is_word};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 32;

/// A C file with its own headers in place.
#[derive(Default)]
pub(super) struct Unit {
    pub text: Vec<u8>,
    /// Where in the text the member's prefix goes.
    pub cuts: Vec<usize>,
    /// The names that get it, and whether each may be declared at file scope.
    pub names: FxHashMap<Box<[u8]>, bool>,
    /// The lines that include its standard headers, each under the conditions that it stood under.
    pub prologue: Vec<u8>,
    pub headers: BTreeSet<Headers>,
    /// Whether it declares `printf` itself, which would serve the members after it too.
    pub declares_printf: bool,
    /// Whether it defines `main`.
    pub has_main: bool,
}

impl Unit {
    /// Adds `text`, with the prefix for each `~`.
    fn add(&mut self, text: &str) {
        for byte in text.bytes() {
            if byte == b'~' { self.cuts.push(self.text.len()) } else { self.text.push(byte) }
        }
    }
}

/// Nothing if the file is not fit for a batch. `search` is where the compiler looks for headers.
pub(super) fn scan(path: &Path, search: &[PathBuf]) -> Option<Unit> {
    let mut scanner = Scanner { search, ..Scanner::default() };
    scanner.file(path)?;
    (scanner.depth == 0).then_some(())?;
    Some(Unit { has_main: defines_main(&scanner.code)?, ..scanner.unit })
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Space,
    Newline,
    Name,
    /// A number or a quoted literal.
    Literal,
    Mark(u8),
}

/// The kind and length of the token that `bytes` starts with. A comment is a space.
fn token(bytes: &[u8]) -> Option<(Token, usize)> {
    let is_letter = |byte: u8| is_word(byte) || byte == b'$' || byte >= 0x80;
    let run = |test: &dyn Fn(usize) -> bool| {
        (1..bytes.len()).find(|&at| !test(at)).unwrap_or(bytes.len())
    };
    Some(match *bytes {
        [b'\n', ..] => (Token::Newline, 1),
        [b' ' | b'\t' | b'\r' | 0x0b | 0x0c, ..] => {
            (Token::Space, run(&|at| b" \t".contains(&bytes[at])))
        }
        [b'\\', b'\n', ..] => (Token::Space, 2),
        [b'\\', b'\r', b'\n', ..] => (Token::Space, 3),
        [b'/', b'*', ..] => (Token::Space, memchr::memmem::find(&bytes[2..], b"*/")? + 4),
        [b'/', b'/', ..] => {
            let length = run(&|at| bytes[at] != b'\n');
            (!bytes[..length].trim_ascii_end().ends_with(b"\\"))
                .then_some((Token::Space, length))?
        }
        // Pasting makes names that cannot be seen here, and digraphs hide what is looked for.
        [b'#', b'#', ..] | [b'%', b':' | b'>', ..] | [b'<', b'%', ..] | [b'\\', ..] => return None,
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while *bytes.get(at).filter(|&&byte| byte != b'\n')? != quote {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            (Token::Literal, at + 1)
        }
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => (Token::Literal, 1),
        [b'u', b'8', b'"', ..] => (Token::Literal, 2),
        [b'0'..=b'9', ..] => (Token::Literal, run(&|at| is_letter(bytes[at]) || bytes[at] == b'.')),
        [byte, ..] if is_letter(byte) => (Token::Name, run(&|at| is_letter(bytes[at]))),
        [byte, ..] => (Token::Mark(byte), 1),
        [] => return None,
    })
}

type Tokens<'a> = [(Token, &'a [u8])];

#[derive(Default)]
struct Scanner<'a> {
    search: &'a [PathBuf],
    unit: Unit,
    /// The files being read.
    open: Vec<PathBuf>,
    /// For each open `#if`, its lines so far.
    conditions: Vec<Vec<u8>>,
    included: Headers,
    /// The parts of the prologue.
    hoisted: BTreeSet<Vec<u8>>,
    /// The tokens outside directives, a byte for each: see [`defines_main`].
    code: Vec<u8>,
    /// The number of braces and parentheses that are open.
    depth: usize,
}

impl Scanner<'_> {
    fn file(&mut self, path: &Path) -> Option<()> {
        let bytes = text::read(path).ok()?;
        let is_trigraph =
            |at: usize| bytes.get(at + 2).is_some_and(|it| b"=/'()!<>-?".contains(it));
        if bytes.starts_with(b"\xef\xbb\xbf")
            || bytes.trim_ascii_end().ends_with(b"\\")
            || memchr::memmem::find_iter(&bytes, b"??").any(is_trigraph)
            || self.unit.text.len() + bytes.len() > MAX_BYTES
        {
            return None;
        }
        self.open.push(path.to_owned());
        let outer_conditions = self.conditions.len();
        self.restate_line(1);
        let (mut rest, mut line) = (&bytes[..], Vec::new());
        let (mut counted, mut number) = (0, 1);
        while !rest.is_empty() {
            let (kind, length) = token(rest)?;
            line.push((kind, &rest[..length]));
            rest = &rest[length..];
            if kind == Token::Newline || rest.is_empty() {
                if self.line(&line)? {
                    let done = bytes.len() - rest.len();
                    number += memchr::memchr_iter(b'\n', &bytes[counted..done]).count();
                    counted = done;
                    self.restate_line(number);
                }
                line.clear();
            }
        }
        self.unit.add("\n");
        self.open.pop();
        (self.conditions.len() == outer_conditions).then_some(())
    }

    /// The prefix in the file's name tells whose a compiler's message is.
    fn restate_line(&mut self, number: usize) {
        let name = self.open.last().and_then(|path| path.file_name()).unwrap_or_default();
        let is_odd = |it: char| !it.is_ascii_alphanumeric() && !".-+".contains(it);
        let name = name.to_string_lossy().replace(is_odd, "_");
        self.unit.add(&format!("\n#line {number} \"~{name}\"\n"));
    }

    /// Tells whether the line's number must be stated again after it.
    fn line(&mut self, line: &Tokens) -> Option<bool> {
        let mut words = line.iter().enumerate().filter(|(_, (kind, _))| *kind != Token::Space);
        if words.next().is_none_or(|(_, (kind, _))| *kind != Token::Mark(b'#')) {
            return self.copy(line, None).map(|()| false);
        }
        let (at, &(_, directive)) = words.next()?;
        let text = || line.iter().flat_map(|(_, bytes)| bytes.iter().copied());
        match directive {
            b"include" => return self.include(&line[at + 1..]).map(|()| true),
            b"if" | b"ifdef" | b"ifndef" => self.conditions.push(text().collect()),
            b"elif" | b"else" => self.conditions.last_mut()?.extend(text()),
            b"endif" => _ = self.conditions.pop()?,
            // The library's names are shared by all members.
            b"define" | b"undef" if library::role(words.next()?.1.1) != Role::Own => return None,
            // A name made into a string would show its prefix.
            b"define" if line[at..].iter().any(|(kind, _)| *kind == Token::Mark(b'#')) => {
                return None;
            }
            b"define" | b"undef" | b"error" => {}
            _ => return None,
        }
        line[..=at].iter().for_each(|(_, bytes)| self.unit.text.extend(*bytes));
        self.copy(&line[at + 1..], Some(directive))?;
        // A `#line` in a branch that is not taken has no effect.
        Some(matches!(directive, b"elif" | b"else" | b"endif"))
    }

    fn copy(&mut self, tokens: &Tokens, directive: Option<&[u8]>) -> Option<()> {
        for (index, &(kind, bytes)) in tokens.iter().enumerate() {
            let is_split = matches!(
                tokens[index..],
                [_, (Token::Space, [b'\\', ..]), (Token::Name | Token::Literal, _), ..]
            );
            if is_split && kind != Token::Space && !matches!(kind, Token::Mark(_)) {
                return None;
            }
            if kind == Token::Name && (directive.is_none() || bytes != b"defined") {
                self.name(bytes, directive.is_none())?;
            }
            self.unit.text.extend(bytes);
            if directive.is_none() {
                self.note(kind, bytes)?;
            }
        }
        Some(())
    }

    fn name(&mut self, name: &[u8], in_code: bool) -> Option<()> {
        let at_file_scope = in_code && self.depth == 0;
        match library::role(name) {
            Role::Keyword => {}
            Role::Unsharable => return None,
            // A test without headers declares it itself.
            Role::Function(_) if name == b"printf" => self.unit.declares_printf |= at_file_scope,
            // Without its header, or at file scope, it may be the test's own.
            Role::Function(header) if at_file_scope || self.included & header == 0 => return None,
            Role::Function(_) => {}
            Role::Type(headers) if self.included & headers != 0 => {}
            Role::Type(_) | Role::Own => {
                self.unit.cuts.push(self.unit.text.len());
                match self.unit.names.get_mut(name) {
                    Some(known) => *known |= at_file_scope,
                    None => _ = self.unit.names.insert(name.into(), at_file_scope),
                }
            }
        }
        Some(())
    }

    fn note(&mut self, kind: Token, bytes: &[u8]) -> Option<()> {
        match kind {
            Token::Mark(b'{' | b'(') => self.depth += 1,
            Token::Mark(b'}' | b')') => self.depth = self.depth.checked_sub(1)?,
            _ => {}
        }
        self.code.extend(match (kind, bytes) {
            (Token::Space | Token::Newline, _) => None,
            (Token::Mark(mark), _) => Some(mark),
            (_, b"main") if self.depth == 0 => Some(b'm'),
            (_, b"int") => Some(b'i'),
            (_, b"void") => Some(b'v'),
            (_, b"return") if self.depth == 1 => Some(b'r'),
            _ => Some(b'x'),
        });
        Some(())
    }

    fn include(&mut self, operand: &Tokens) -> Option<()> {
        let tokens =
            operand.iter().filter(|(kind, _)| !matches!(kind, Token::Space | Token::Newline));
        let operand =
            String::from_utf8(tokens.flat_map(|(_, bytes)| *bytes).copied().collect()).ok()?;
        let quoted = operand.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = quoted.or_else(|| operand.strip_prefix('<')?.strip_suffix('>'))?;
        let beside = quoted.and(self.open.last()?.parent());
        let folders = beside.into_iter().chain(self.search.iter().map(PathBuf::as_path));
        let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
        match (found, library::header(name)) {
            (Some(path), None) if !self.open.contains(&path) && self.open.len() < MAX_DEPTH => {
                self.file(&path)?;
            }
            (Some(path), Some(_)) if quoted.is_some() && path.parent() == beside => return None,
            (_, Some(header)) if self.depth == 0 => {
                let mut lines = self.conditions.concat();
                lines.extend(format!("#include <{name}>\n#define backstop_has{header}\n").bytes());
                lines.extend("#endif\n".repeat(self.conditions.len()).bytes());
                if self.hoisted.insert(lines.clone()) {
                    self.unit.prologue.extend(lines);
                }
                if self.unit.prologue.len() > MAX_BYTES {
                    return None;
                }
                self.unit.add(&format!("#define ~0has{header}\n"));
                self.unit.headers.insert(header);
                self.included |= header;
            }
            // Most likely it is for another system, and the compiler will not come here.
            _ if !self.conditions.is_empty() => {
                self.unit.add("#error a header that cannot be merged\n")
            }
            _ => return None,
        }
        Some(())
    }
}

/// Whether `code` defines `main`; nothing if that would act otherwise under another name. It must
/// take no arguments, and return an `int` by a statement of its own. In `code`, a mark stands for
/// itself, `m` for `main`, `i` for `int`, `v` for `void`, `r` for `return` and `x` for all else.
fn defines_main(code: &[u8]) -> Option<bool> {
    let mut defined = false;
    for at in memchr::memchr_iter(b'm', code) {
        let before = code[..at].strip_suffix(b"i").unwrap_or(&code[..at]);
        let after = code[at..].strip_prefix(b"m()").or(code[at..].strip_prefix(b"m(v)"))?;
        matches!(before.last(), None | Some(b';' | b'}')).then_some(())?;
        if after.starts_with(b";") {
            continue;
        }
        let mut depth = 0;
        let length = after.iter().position(|&byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth == 0
        })?;
        let returns = |it: &[u8]| matches!(it, [b';' | b'{' | b'}', b'r', next] if *next != b';');
        after[..length].windows(3).any(returns).then_some(())?;
        defined = true;
    }
    Some(defined)
}
