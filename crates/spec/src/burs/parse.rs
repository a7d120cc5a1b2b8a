//! The grammar of `.burs` files.

use super::syntax::*;
use crate::Purpose;
use formula::{Keywords, Name, Parser, Result, Token};
use machine::ClassSyntax;
use source::{Diagnostic, Span};

pub(crate) const KEYWORDS: Keywords = Keywords {
    items: &[
        "machine",
        "let",
        "types",
        "class",
        "reserve",
        "nonterminal",
        "variables",
        "symbols",
        "frame",
        "sequence",
        "rule",
        "move",
        "spill",
        "reload",
        "abi",
    ],
    clauses: &[
        "except", "for", "in", "when", "holds", "at", "text", "shape", "with", "cost", "weight",
        "temp", "pin", "tie", "apart", "clobbers", "emit",
    ],
};

pub(crate) fn item(parser: &mut Parser) -> Result<Item> {
    let start = parser.span();
    Ok(if parser.eat("machine") {
        let is_path = parser.kind() == Token::String;
        Item::Machine(
            if is_path { parser.string("a path")? } else { parser.name("a machine's name")? },
            is_path,
        )
    } else if parser.eat("let") {
        Item::Let(parser.definition()?)
    } else if parser.eat("types") {
        let name = parser.name("a name for the types")?;
        parser.expect("=")?;
        Item::Types(name, parser.names("a type")?)
    } else if parser.eat("class") {
        Item::Class(ClassSyntax::parse(parser)?)
    } else if parser.eat("reserve") {
        Item::Reserve(parser.names("a register")?)
    } else if parser.eat("nonterminal") {
        Item::Nonterminal(Box::new(nonterminal(parser)?))
    } else if parser.eat("variables") {
        parser.expect("in")?;
        Item::Variables(parser.names("a nonterminal")?)
    } else if parser.eat("symbols") {
        Item::Symbols(range(parser, start)?)
    } else if parser.eat("frame") {
        Item::Frame(parser.name("the register that offsets count from")?, range(parser, start)?)
    } else if parser.eat("sequence") {
        let name = parser.name("a name for the sequence")?;
        let parameters = parser.list("(", ")", |parser| parser.name("a parameter"))?;
        Item::Sequence(Sequence { name, parameters, body: emit_block(parser)? })
    } else if parser.eat("abi") {
        Item::Abi(Box::new(abi(parser, start)?))
    } else if ["rule", "move", "spill", "reload"].contains(&parser.peek(0)) {
        Item::Rule(Box::new(rule(parser)?))
    } else {
        return Err(parser.expected("a clause, or a declaration such as `rule`"));
    })
}

fn range(parser: &mut Parser, span: Span) -> Result<RangeSyntax> {
    let mut range = RangeSyntax { span, bounds: None, alignment: None };
    if parser.eat("from") {
        let low = parser.expression()?;
        parser.expect("to")?;
        range.bounds = Some((low, parser.expression()?));
    }
    range.alignment = parser.eat("align").then(|| parser.expression()).transpose()?;
    Ok(range)
}

/// `{ field: values … }`, with the fields in any order.
fn abi(parser: &mut Parser, span: Span) -> Result<AbiSyntax> {
    let list = |parser: &mut Parser| {
        parser.expect(":")?;
        let mut names = Vec::new();
        while parser.kind() == Token::Name && parser.peek(1) != ":" {
            names.push(parser.name("a name")?);
            parser.eat(",");
        }
        Ok(names)
    };
    let one = |parser: &mut Parser| parser.expect(":").and_then(|_| parser.name("a register"));
    let number = |parser: &mut Parser| parser.expect(":").and_then(|_| parser.expression());
    let (mut arguments, mut preserved, mut passes, mut receives) = (None, None, None, None);
    let (mut result, mut link, mut alignment) = (None, None, None);
    parser.expect("{")?;
    while once(parser, "arguments", &mut arguments, list)?
        || once(parser, "result", &mut result, one)?
        || once(parser, "preserved", &mut preserved, list)?
        || once(parser, "link", &mut link, one)?
        || once(parser, "align", &mut alignment, number)?
        || once(parser, "passes", &mut passes, list)?
        || once(parser, "receives", &mut receives, list)?
    {}
    if !parser.eat("}") {
        return Err(parser.expected("a field or `}`").note(
            "the fields are arguments, result, preserved, link, align, passes and receives",
        ));
    }
    let missing = |field: &str| Diagnostic::syntax(span, format!("this needs `{field}:`"));
    let passes: Vec<Name> = passes.ok_or_else(|| missing("passes"))?;
    Ok(AbiSyntax {
        span,
        extent: parser.since(span),
        arguments: arguments.ok_or_else(|| missing("arguments"))?,
        result: result.ok_or_else(|| missing("result"))?,
        preserved: preserved.ok_or_else(|| missing("preserved"))?,
        link: link.ok_or_else(|| missing("link"))?,
        alignment: alignment.ok_or_else(|| missing("align"))?,
        receives: receives.unwrap_or_else(|| passes.clone()),
        passes,
    })
}

/// Reads a clause that may stand only once, if it is next.
fn once<T>(
    parser: &mut Parser,
    word: &str,
    place: &mut Option<T>,
    read: impl FnOnce(&mut Parser) -> Result<T>,
) -> Result<bool> {
    let span = parser.span();
    if !parser.eat(word) {
        return Ok(false);
    }
    match place.replace(read(parser)?) {
        Some(_) => Err(Diagnostic::syntax(span, format!("there is already a `{word}` here"))),
        None => Ok(true),
    }
}

fn promise(parser: &mut Parser, promises: &mut Promises) -> Result<bool> {
    Ok(once(parser, "when", &mut promises.when, |parser| parser.expression())?
        || once(parser, "holds", &mut promises.holds, |parser| parser.expression())?
        || once(parser, "at", &mut promises.at, |parser| parser.expression())?
        || once(parser, "text", &mut promises.text, |parser| {
            parser.template("the operand's text, in quotes")
        })?)
}

fn nonterminal(parser: &mut Parser) -> Result<NonterminalSyntax> {
    let name = parser.name("a name for the nonterminal")?;
    parser.expect(":")?;
    let kind = parser.name("its kind, such as `register`")?;
    let mut syntax = NonterminalSyntax {
        name,
        kind,
        class: None,
        types: None,
        own: Promises::default(),
        shapes: Vec::new(),
    };
    while once(parser, "in", &mut syntax.class, |parser| parser.name("a register class"))?
        || once(parser, "for", &mut syntax.types, |parser| parser.names("a type"))?
        || promise(parser, &mut syntax.own)?
    {}
    while parser.at("shape") {
        let start = parser.advance();
        let name =
            parser.at_plain_name().then(|| parser.name("a name for the shape")).transpose()?;
        let fields = if parser.at("(") { parser.list("(", ")", field)? } else { Vec::new() };
        let mut shape =
            Shape { span: parser.since(start), name, fields, promises: Promises::default() };
        while promise(parser, &mut shape.promises)? {}
        syntax.shapes.push(shape);
    }
    Ok(syntax)
}

fn field(parser: &mut Parser) -> Result<(Name, FieldKind)> {
    let name = parser.name("a field's name")?;
    parser.expect(":")?;
    let mut choices = Vec::new();
    while parser.kind() == Token::String {
        choices.push(parser.string("a choice")?);
    }
    let kind = match () {
        () if !choices.is_empty() => FieldKind::Choice(choices),
        () if parser.eat("number") => FieldKind::Number,
        () if parser.eat("symbol") => FieldKind::Symbol,
        () => FieldKind::Register(
            parser.name("`number`, `symbol`, a register class or choices in quotes")?,
        ),
    };
    Ok((name, kind))
}

fn rule(parser: &mut Parser) -> Result<RuleSyntax> {
    let purpose = match parser.peek(0) {
        "move" => Purpose::Move,
        "spill" => Purpose::Spill,
        "reload" => Purpose::Reload,
        _ => Purpose::Covers,
    };
    let start = parser.advance();
    let name = parser.name("a name for the rule")?;
    parser.expect(":")?;
    let head = if purpose != Purpose::Covers {
        let from = parser.name("a name for what is copied")?;
        parser.expect("->")?;
        let to = parser.name("a name for where it goes")?;
        let class = parser.eat("in").then(|| parser.name("a register class")).transpose()?;
        Head::Copies(CopySyntax { purpose, from, to, class })
    } else {
        Head::Covers(pattern(parser)?, parser.eat("->").then(|| outcome(parser)).transpose()?)
    };
    let (span, mut clauses) = (parser.since(start), Clauses::default());
    while clause(parser, &mut clauses)? {}
    Ok(RuleSyntax { name, span, extent: parser.since(start), head, clauses })
}

/// Takes `name: head.suffix.suffix`, in which the name and the suffixes are optional.
fn named_head(parser: &mut Parser, what: &str) -> Result<(Option<Name>, Name, Vec<Name>)> {
    let name = (parser.peek(1) == ":").then(|| parser.name("a name")).transpose()?;
    parser.eat(":");
    if parser.at_item() {
        return Err(parser.expected(what));
    }
    let head = parser.name(what)?;
    let mut suffixes = Vec::new();
    while parser.eat(".") {
        suffixes.push(parser.name("a type or a shape")?);
    }
    Ok((name, head, suffixes))
}

fn pattern(parser: &mut Parser) -> Result<Pattern> {
    let start = parser.span();
    let (name, head, suffixes) = named_head(parser, "an operator or a nonterminal")?;
    let operands = if parser.at("(") { parser.list("(", ")", pattern)? } else { Vec::new() };
    Ok(Pattern { span: parser.since(start), name, head, suffixes, operands })
}

fn outcome(parser: &mut Parser) -> Result<Outcome> {
    let start = parser.span();
    if parser.eat("if") {
        let braced = |parser: &mut Parser| {
            parser.expect("{")?;
            let inner = parser.nested(outcome)?;
            parser.expect("}").map(|_| inner)
        };
        let (condition, then) = (parser.expression()?, braced(parser)?);
        parser.expect("else")?;
        let otherwise = if parser.at("if") { parser.nested(outcome)? } else { braced(parser)? };
        return Ok(Outcome::If(condition, Box::new([then, otherwise])));
    }
    let (name, nonterminal, suffixes) = named_head(parser, "the nonterminal that the rule yields")?;
    let arguments =
        parser.at("(").then(|| parser.list("(", ")", |parser| parser.expression())).transpose()?;
    Ok(Outcome::Yield(Yield { span: parser.since(start), name, nonterminal, suffixes, arguments }))
}

/// A register of a rule, which may be an operand's field, as in `m.base`.
fn register(parser: &mut Parser) -> Result<Name> {
    let name = parser.name("a register's name")?;
    if !parser.eat(".") {
        return Ok(name);
    }
    let field = parser.name("a field")?;
    Ok(Name { text: format!("{}.{}", name.text, field.text), span: name.span.to(field.span) })
}

/// Two or more.
fn registers(parser: &mut Parser) -> Result<Vec<Name>> {
    let mut names = vec![register(parser)?];
    while parser.eat(",") || parser.at_plain_name() {
        names.push(register(parser)?);
    }
    if names.len() < 2 { Err(parser.expected("another register's name")) } else { Ok(names) }
}

pub(super) fn clause(parser: &mut Parser, clauses: &mut Clauses) -> Result<bool> {
    if parser.eat("for") {
        clauses.loops.push(parser.for_loop()?);
    } else if parser.eat("with") {
        let name = parser.name("a name to define")?;
        parser.expect("=")?;
        clauses.withs.push((name, parser.expression()?));
    } else if parser.eat("when") {
        clauses.whens.push(parser.expression()?);
    } else if parser.eat("temp") {
        clauses.temps.extend(parser.names("a name for the register")?);
    } else if parser.eat("pin") {
        let name = register(parser)?;
        parser.expect("in")?;
        clauses.pins.push((name, parser.name("a register or a class")?));
    } else if parser.eat("tie") {
        clauses.ties.push(registers(parser)?);
    } else if parser.eat("apart") {
        clauses.aparts.push(registers(parser)?);
    } else if parser.eat("clobbers") {
        clauses.clobbers.extend(parser.names("a register, a flag or a class")?);
    } else {
        let some_code = |parser: &mut Parser| match emit(parser)? {
            code if code.is_empty() => Err(parser.expected("an instruction in quotes")),
            code => Ok(code),
        };
        return Ok(once(parser, "cost", &mut clauses.cost, |parser| parser.expression())?
            || once(parser, "weight", &mut clauses.weight, |parser| parser.expression())?
            || once(parser, "emit", &mut clauses.emit, some_code)?);
    }
    Ok(true)
}

fn emit(parser: &mut Parser) -> Result<Vec<Emit>> {
    let mut code = Vec::new();
    loop {
        code.push(if parser.kind() == Token::String {
            Emit::Line(parser.template("an instruction")?)
        } else if parser.at("if") {
            parser.nested(emit_if)?
        } else if parser.at_plain_name() && parser.peek(1) == "(" {
            Emit::Call(
                parser.name("a sequence")?,
                parser.list("(", ")", |parser| parser.expression())?,
            )
        } else {
            return Ok(code);
        });
    }
}

fn emit_if(parser: &mut Parser) -> Result<Emit> {
    parser.expect("if")?;
    let (condition, then) = (parser.expression()?, emit_block(parser)?);
    let otherwise = match parser.eat("else") {
        true if parser.at("if") => vec![parser.nested(emit_if)?],
        true => emit_block(parser)?,
        false => Vec::new(),
    };
    Ok(Emit::If(condition, then, otherwise))
}

fn emit_block(parser: &mut Parser) -> Result<Vec<Emit>> {
    parser.expect("{")?;
    let code = emit(parser)?;
    parser.expect("}").map(|_| code)
}
