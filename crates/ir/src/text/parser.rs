//! From text to syntax. After an error, reading goes on at the next line that starts something.

use super::lexer::{self, Token};
use super::syntax::{Datum, File, Form, Line, Name, Node, Object, Procedure};
use super::{At, Errors, MAX_DEPTH, Reading, Reported};
use crate::{Op, Type};
use logos::{Lexer, Logos};
use source::Diagnostic;

const OBJECT: &str = "an object is declared as in `object table: u32[4] = [1, 2, 3, 4]`";
const HEADING: &str = "a heading is written as in `procedure add(a: i32, b: i32) -> i32 {`";
const VARIABLE: &str = "variables are declared as in `var i, n: i32`";
const TREE: &str = "a tree is written as in `Plus(a, Mult(b, 4))`";

pub(super) fn parse<'a>(text: &'a str, errors: &mut Errors) -> File<'a> {
    let none = (Token::End, At::default());
    let mut parser =
        Parser { lexer: Token::lexer(text), last: At::default(), now: none, next: none, errors };
    parser.advance();
    parser.advance();
    parser.file()
}

struct Parser<'a, 'e> {
    lexer: Lexer<'a, Token>,
    last: At,
    now: (Token, At),
    next: (Token, At),
    errors: &'e mut Errors,
}

/// The names that trees may use.
fn operator_names() -> impl Iterator<Item = &'static str> {
    Op::ALL.iter().filter(|op| !is_lcc_only(**op)).map(|op| op.name())
}

fn is_lcc_only(op: Op) -> bool {
    matches!(op, Op::ParameterAddr | Op::Discard | Op::DefineLabel)
}

impl<'a> Parser<'a, '_> {
    fn advance(&mut self) -> At {
        let token = self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Stray));
        let span = self.lexer.span();
        let at = At { start: span.start as u32, end: span.end as u32 };
        (self.last, self.now, self.next) = (self.now.1, self.next, (token, at));
        self.last
    }

    fn text(&self, at: At) -> &'a str {
        &self.lexer.source()[at.start as usize..at.end as usize]
    }

    fn eat(&mut self, token: Token) -> bool {
        let found = self.now.0 == token;
        if found {
            self.advance();
        }
        found
    }

    fn starts_line(&self) -> bool {
        self.text(At { start: self.last.end, end: self.now.1.start }).contains('\n')
    }

    fn expected(&mut self, what: &str, hint: &str) -> Reported {
        let (token, at) = self.now;
        if token == Token::OpenString {
            return self.errors.syntax(at, "this string has no end", "close it on the same line");
        }
        // What is missing at the end of a line is shown there, and not on the next.
        if token == Token::End || (self.starts_line() && self.resumes()) {
            return self.errors.syntax(self.last, format!("expected {what} after this"), hint);
        }
        let found: String = self.text(at).chars().take(40).flat_map(char::escape_debug).collect();
        self.errors.syntax(at, format!("expected {what}, and found `{found}`"), hint)
    }

    fn expect(&mut self, token: Token, what: &str, hint: &str) -> Reading<At> {
        if self.eat(token) { Ok(self.last) } else { Err(self.expected(what, hint)) }
    }

    fn name(&mut self, hint: &str) -> Reading<Name<'a>> {
        let at = self.expect(Token::Name, "a name", hint)?;
        Ok(Name { text: self.text(at), at })
    }

    fn ty(&mut self) -> Reading<Type> {
        const TYPES: &str = "the types are i8 i16 i32 i64 u8 u16 u32 u64 ptr";
        let at = self.expect(Token::Name, "a type", TYPES)?;
        let text = self.text(at);
        Type::named(text).ok_or_else(|| self.errors.unknown("type", Name { text, at }, [], TYPES))
    }

    fn number(&mut self, hint: &str) -> Reading<(i128, At)> {
        let at = self.expect(Token::Number, "a number", hint)?;
        let number = lexer::number(self.text(at));
        Ok((number.map_err(|hint| self.errors.syntax(at, "this is not a number", hint))?, at))
    }

    /// Items with commas between them, and perhaps after them, up to and including `close`.
    fn list<T>(
        &mut self,
        close: Token,
        hint: &str,
        mut item: impl FnMut(&mut Self) -> Reading<T>,
    ) -> Reading<Vec<T>> {
        let mut items = Vec::with_capacity(2);
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(Token::Comma) {
                let what = if close == Token::Close { "`,` or `)`" } else { "`,` or `]`" };
                self.expect(close, what, hint)?;
                break;
            }
        }
        Ok(items)
    }

    /// The word here, if a name follows it as one follows a keyword.
    fn keyword(&self) -> &'a str {
        if (self.now.0, self.next.0) == (Token::Name, Token::Name) {
            self.text(self.now.1)
        } else {
            ""
        }
    }

    fn ends_body(&self) -> bool {
        self.now.0 == Token::End || matches!(self.keyword(), "object" | "external" | "procedure")
    }

    fn declares(&self) -> bool {
        matches!(self.keyword(), "var" | "frame")
    }

    /// Whether the name here starts a label, an assignment or a declaration, and so is no operand.
    fn is_next_line(&self) -> bool {
        matches!(self.next.0, Token::Colon | Token::Equals)
            || (self.declares() && self.starts_line())
    }

    /// Whether a line of a body could start here, or the body end.
    fn resumes(&self) -> bool {
        let word = if self.now.0 == Token::Name { self.text(self.now.1) } else { "" };
        self.ends_body()
            || self.now.0 == Token::CloseBody
            || self.declares()
            || (!word.is_empty() && matches!(self.next.0, Token::Colon | Token::Equals))
            || Op::named(word).is_some_and(Op::is_statement)
    }

    fn file(&mut self) -> File<'a> {
        let mut file = File::default();
        while self.now.0 != Token::End && !self.errors.are_too_many() {
            let (keyword, name) = (self.keyword(), self.text(self.next.1));
            let read = match keyword {
                "object" => self.object().map(|object| file.objects.push(object)),
                "external" | "procedure" => {
                    self.procedure(keyword == "external").map(|it| file.procedures.push(it))
                }
                _ => {
                    let found = self.advance();
                    let message = "expected `object`, `external` or `procedure`, and a name";
                    Err(self.errors.syntax(found, message, HEADING))
                }
            };
            if read.is_err() {
                file.broken.push(name);
                while !self.ends_body() {
                    self.advance();
                }
            }
        }
        file
    }

    fn object(&mut self) -> Reading<Object<'a>> {
        self.advance();
        let name = self.name(OBJECT)?;
        self.expect(Token::Colon, "`:`", OBJECT)?;
        let element = self.ty()?;
        let mut count = Some((1, self.last));
        if self.eat(Token::OpenList) {
            count = (self.now.0 != Token::CloseList).then(|| self.number(OBJECT)).transpose()?;
            self.expect(Token::CloseList, "`]`", OBJECT)?;
        }
        let mut alignment = None;
        if self.text(self.now.1) == "align" && self.next.0 == Token::Number {
            self.advance();
            alignment = Some(self.number(OBJECT)?);
        }
        let data = match self.eat(Token::Equals) {
            false => Vec::new(),
            true if self.eat(Token::OpenList) => {
                self.list(Token::CloseList, OBJECT, Self::datum)?
            }
            true => vec![self.datum()?],
        };
        Ok(Object { name, element, count, alignment, data })
    }

    fn datum(&mut self) -> Reading<(Datum, At)> {
        if !self.eat(Token::String) {
            return self.number(OBJECT).map(|(number, at)| (Datum::Number(number), at));
        }
        let at = self.last;
        match lexer::bytes(self.text(at)) {
            Ok(bytes) => Ok((Datum::Bytes(bytes), at)),
            Err(hint) => Err(self.errors.syntax(at, "this string cannot be read", hint)),
        }
    }

    /// `a, b: i32`, added to `variables`.
    fn group(&mut self, variables: &mut Vec<(Name<'a>, Type)>, hint: &str) -> Reading<()> {
        let mut names = vec![self.name(hint)?];
        while self.eat(Token::Comma) {
            names.push(self.name(hint)?);
        }
        self.expect(Token::Colon, "`:` and a type", hint)?;
        let ty = self.ty()?;
        variables.extend(names.into_iter().map(|name| (name, ty)));
        Ok(())
    }

    fn procedure(&mut self, external: bool) -> Reading<Procedure<'a>> {
        self.advance();
        let mut procedure = Procedure { name: self.name(HEADING)?, ..Procedure::default() };
        self.expect(Token::Open, "`(`", HEADING)?;
        self.list(Token::Close, HEADING, |parser| match Type::named(parser.text(parser.now.1)) {
            Some(ty) if external && parser.next.0 != Token::Colon => {
                procedure.variables.push((Name { text: "", at: parser.advance() }, ty));
                Ok(())
            }
            _ => parser.group(&mut procedure.variables, HEADING),
        })?;
        procedure.parameters = procedure.variables.len();
        procedure.result = self.eat(Token::Arrow).then(|| self.ty()).transpose()?;
        if !external {
            let hint = format!("{HEADING}; one without a body starts with `external`");
            let open = self.expect(Token::OpenBody, "`{`", &hint)?;
            self.body(&mut procedure, open);
        }
        Ok(procedure)
    }

    fn body(&mut self, procedure: &mut Procedure<'a>, open: At) {
        while !self.eat(Token::CloseBody) {
            if self.ends_body() || self.errors.are_too_many() {
                self.errors.syntax(open, "this procedure has no end", "close it with `}`");
                procedure.lines.push(Line::Broken);
                break;
            }
            let (start, declares) = (self.now.1, self.declares());
            if self.line(procedure).is_ok() {
                continue;
            }
            if self.now.1.start == start.start {
                self.advance();
            }
            while !(self.now.0 == Token::CloseBody
                || self.ends_body()
                || (self.starts_line() && self.resumes()))
            {
                self.advance();
            }
            procedure.lines.push(Line::Broken);
            if declares {
                let words = self.text(start.to(self.last));
                procedure.broken.extend(words.split(|c: char| !c.is_alphanumeric() && c != '_'));
            }
        }
        procedure.end = Some(self.last);
    }

    fn line(&mut self, procedure: &mut Procedure<'a>) -> Reading<()> {
        let line = match (self.keyword(), self.now.0, self.next.0) {
            ("frame", ..) => return self.object().map(|object| procedure.frame.push(object)),
            ("var", ..) => {
                self.advance();
                let first = procedure.variables.len();
                self.group(&mut procedure.variables, VARIABLE)?;
                while self.eat(Token::Comma) {
                    self.group(&mut procedure.variables, VARIABLE)?;
                }
                match (self.now, &procedure.variables[first..]) {
                    ((Token::Equals, _), &[(name, _)]) => self.assignment(name)?,
                    ((Token::Equals, at), _) => {
                        let message = "only a variable declared alone takes a value";
                        return Err(self.errors.syntax(at, message, "give each its own `var`"));
                    }
                    _ => return Ok(()),
                }
            }
            (_, Token::Name, Token::Colon) => {
                let name = self.name(TREE)?;
                self.advance();
                Line::Label(name)
            }
            (_, Token::Name, Token::Equals) => {
                let name = self.name(TREE)?;
                self.assignment(name)?
            }
            _ => {
                let node = self.node(0)?;
                match node.form {
                    Form::Operator(op, ..) if op.is_statement() => Line::Statement(node),
                    Form::Call(..) => Line::Statement(node),
                    _ => {
                        let hint =
                            "a statement is `x = …`, `Assign`, `If`, `Goto`, `Call` or `Return`";
                        return Err(self.errors.syntax(node.at, "this is not a statement", hint));
                    }
                }
            }
        };
        procedure.lines.push(line);
        Ok(())
    }

    /// What follows `name` in `name = value`.
    fn assignment(&mut self, name: Name<'a>) -> Reading<Line<'a>> {
        self.advance();
        let variable = Node { at: name.at, form: Form::Leaf(Op::Var, None, name) };
        let form = Form::Operator(Op::Assign, None, vec![variable, self.node(1)?]);
        Ok(Line::Statement(Node { at: name.at.to(self.last), form }))
    }

    fn node(&mut self, depth: usize) -> Reading<Node<'a>> {
        let start = self.now.1;
        if depth > MAX_DEPTH {
            return Err(self.errors.report(start, |span| {
                Diagnostic::limit(span, format!("a tree nests {MAX_DEPTH} deep at most"))
                    .note("keep a part of it in a variable")
            }));
        }
        let form = match self.now.0 {
            Token::Number => Form::Number(None, self.number(TREE)?.0),
            Token::Name if depth == 0 || !self.is_next_line() => {
                let name = self.name(TREE)?;
                match Op::named(name.text).filter(|op| !is_lcc_only(*op)) {
                    Some(op) => self.operator(op, depth)?,
                    None if matches!(self.now.0, Token::Open | Token::Dot) => {
                        let hint = format!("a procedure is called as in `Call {}(…)`", name.text);
                        return Err(self.errors.unknown("operator", name, operator_names(), &hint));
                    }
                    None => Form::Bare(name),
                }
            }
            _ if depth == 0 => {
                self.advance();
                let hint = "operators are written as in `Plus(a, 1)`, statements need nothing \
                    between them, and a comment starts with `#`";
                return Err(self.errors.syntax(start, "expected a statement", hint));
            }
            _ => return Err(self.expected("a tree", TREE)),
        };
        Ok(Node { at: start.to(self.last), form })
    }

    fn operator(&mut self, op: Op, depth: usize) -> Reading<Form<'a>> {
        const CALL: &str = "a call is written as in `Call f(a, b)` or `x = Call f(a, b)`";
        let suffix = self.eat(Token::Dot).then(|| self.ty()).transpose()?;
        let operands = |parser: &mut Self, hint| {
            parser.expect(Token::Open, "`(`", hint)?;
            parser.list(Token::Close, hint, |parser| parser.node(depth + 1))
        };
        Ok(match op {
            Op::Const => Form::Number(suffix, self.number("write it as in `Const.i32 4`")?.0),
            Op::Var | Op::ObjectAddr | Op::FrameAddr | Op::Label => {
                Form::Leaf(op, suffix, self.name("a leaf is written as in `Var a`")?)
            }
            Op::Call => Form::Call(suffix, self.name(CALL)?, operands(self, CALL)?),
            Op::Return if self.now.0 != Token::Open && !self.starts_line() && !self.resumes() => {
                return Err(self.expected("`(`", "a value is returned as in `Return(x)`"));
            }
            _ if op.is_linkage() && self.now.0 != Token::Open => Form::Operator(op, suffix, vec![]),
            _ => Form::Operator(op, suffix, operands(self, TREE)?),
        })
    }
}
