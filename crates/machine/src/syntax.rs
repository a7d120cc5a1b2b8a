//! `.isa` files as they are written.

use crate::model::Role;
use formula::{Definition, Expr, Keywords, Loop, Name, Parser, Result, Template, Token};

pub(crate) const KEYWORDS: Keywords = Keywords {
    items: &[
        "let",
        "pointers",
        "endian",
        "code_alignment",
        "instruction_bytes",
        "comment",
        "symbol_offsets",
        "undescribed",
        "registers",
        "class",
        "spelling",
        "operand",
        "address",
        "for",
        "instruction",
        "immediate",
        "prefix",
        "effect",
        "never",
        "upper_case",
        "harness",
        "harmless",
    ],
    clauses: &["except", "when", "if", "with"],
};

/// `class name = members except others`, in a description or a specification.
#[derive(Clone, Debug)]
pub struct ClassSyntax {
    pub(crate) name: Name,
    pub(crate) members: Vec<Name>,
    pub(crate) except: Vec<Name>,
}

impl ClassSyntax {
    /// Takes what follows `class`.
    pub fn parse(parser: &mut Parser) -> Result<ClassSyntax> {
        let name = parser.name("a name for the class")?;
        parser.expect("=")?;
        let members = parser.names("a register or a class")?;
        let except =
            if parser.eat("except") { parser.names("a register or a class")? } else { Vec::new() };
        Ok(ClassSyntax { name, members, except })
    }
}

/// A register's names, then any spellings in quotes, then any fixed value.
pub(crate) struct RegisterSyntax {
    pub names: Vec<Name>,
    pub spellings: Vec<Name>,
    pub fixed: Option<Expr>,
}

pub(crate) enum StatementSyntax {
    Let(Name, Expr),
    Write(Name, Expr),
    Store(Expr, Expr),
    Jump(Expr),
    Trap { certain: bool },
    Stop,
    Bypass,
    Use(Name, Vec<Expr>),
    If(Expr, Vec<StatementSyntax>, Vec<StatementSyntax>),
}

/// The `for` and `if` clauses that say which copies of something there are.
#[derive(Default)]
pub(crate) struct Copies {
    pub loops: Vec<Loop>,
    pub conditions: Vec<Expr>,
}

pub(crate) struct OperandForm {
    pub copies: Copies,
    pub syntax: Template,
    pub when: Option<Expr>,
    /// It has none if it is excused.
    pub value: Option<Expr>,
    pub write: Option<Vec<StatementSyntax>>,
}

pub(crate) struct OperandSyntax {
    pub copies: Copies,
    pub role: Role,
    pub name: Name,
    /// Which of a family it is, as the `8` of `reg:8`.
    pub variant: Option<Name>,
    pub forms: Vec<OperandForm>,
}

pub(crate) struct InstructionSyntax {
    pub copies: Copies,
    pub syntaxes: Vec<Template>,
    pub when: Option<Expr>,
    /// It has none if it is excused.
    pub body: Option<Vec<StatementSyntax>>,
}

/// Statements that instructions share.
pub(crate) struct EffectSyntax {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Vec<StatementSyntax>,
}

/// A class, in one spelling or in all.
pub(crate) type Spelled = (Name, Option<Name>);

pub(crate) enum Item {
    Let(Definition),
    Pointers(Expr),
    Endian(Name),
    CodeAlignment(Expr),
    InstructionBytes(Expr),
    Comment(Name),
    SymbolOffsets(Expr),
    Undescribed(Vec<Name>),
    Registers(Name, Expr, Vec<RegisterSyntax>),
    Class(ClassSyntax),
    Spelling(Name, Vec<RegisterSyntax>),
    UpperCase,
    Never(Vec<Spelled>, Vec<Spelled>),
    Harness(Vec<Template>),
    Harmless(Vec<Name>),
    Effect(EffectSyntax),
    Operand(OperandSyntax),
    Instruction(InstructionSyntax),
}

pub(crate) fn item(parser: &mut Parser) -> Result<Item> {
    Ok(if parser.eat("let") {
        Item::Let(parser.definition()?)
    } else if parser.eat("pointers") {
        Item::Pointers(parser.expression()?)
    } else if parser.eat("endian") {
        Item::Endian(parser.name("`little` or `big`")?)
    } else if parser.eat("code_alignment") {
        Item::CodeAlignment(parser.expression()?)
    } else if parser.eat("instruction_bytes") {
        Item::InstructionBytes(parser.expression()?)
    } else if parser.eat("symbol_offsets") {
        Item::SymbolOffsets(parser.expression()?)
    } else if parser.eat("undescribed") {
        Item::Undescribed(parser.list("{", "}", |parser| parser.string("a word in quotes"))?)
    } else if parser.eat("comment") {
        Item::Comment(parser.string("what starts a comment, in quotes")?)
    } else if parser.eat("registers") {
        let name = parser.name("a name for the registers")?;
        parser.expect(":")?;
        Item::Registers(name, parser.expression()?, parser.list("{", "}", register)?)
    } else if parser.eat("class") {
        Item::Class(ClassSyntax::parse(parser)?)
    } else if parser.eat("spelling") {
        Item::Spelling(parser.name("a modifier")?, parser.list("{", "}", register)?)
    } else if parser.eat("upper_case") {
        Item::UpperCase
    } else if parser.eat("never") {
        let first = spelled(parser)?;
        parser.expect("with")?;
        Item::Never(first, spelled(parser)?)
    } else if parser.eat("harness") {
        parser.expect("{")?;
        let mut lines = Vec::new();
        while !parser.eat("}") {
            lines.push(parser.template("a line of assembly in quotes, or `}`")?);
        }
        Item::Harness(lines)
    } else if parser.eat("harmless") {
        Item::Harmless(parser.list("{", "}", |parser| parser.string("a warning in quotes"))?)
    } else if parser.eat("effect") {
        let name = parser.name("a name for the effect")?;
        let parameters = parser.list("(", ")", |parser| parser.name("a parameter"))?;
        Item::Effect(EffectSyntax { name, parameters, body: block(parser)? })
    } else {
        copied_item(parser)?
    })
}

fn copied_item(parser: &mut Parser) -> Result<Item> {
    let copies = copies(parser)?;
    let roles = [
        ("operand", Role::Plain),
        ("address", Role::Address),
        ("immediate", Role::Immediate),
        ("prefix", Role::Prefix),
    ];
    if let Some((_, role)) = roles.into_iter().find(|(word, _)| parser.eat(word)) {
        operand(parser, copies, role).map(Item::Operand)
    } else if parser.eat("instruction") {
        instruction(parser, copies).map(Item::Instruction)
    } else {
        Err(parser.expected("a declaration, such as `instruction`"))
    }
}

fn copies(parser: &mut Parser) -> Result<Copies> {
    let mut copies = Copies::default();
    loop {
        if parser.eat("for") {
            copies.loops.push(parser.for_loop()?);
        } else if parser.eat("if") {
            copies.conditions.push(parser.expression()?);
        } else {
            // It tells a form's syntax from the strings that a `for` lists.
            parser.eat(":");
            return Ok(copies);
        }
    }
}

fn variant(parser: &mut Parser) -> Result<Option<Name>> {
    parser.eat(":").then(|| parser.name_or_number("a modifier")).transpose()
}

fn spelled(parser: &mut Parser) -> Result<Vec<Spelled>> {
    let mut classes = Vec::new();
    while classes.is_empty() || parser.at_plain_name() {
        classes.push((parser.name("a register or a class")?, variant(parser)?));
    }
    Ok(classes)
}

fn register(parser: &mut Parser) -> Result<RegisterSyntax> {
    let mut names = vec![parser.name("a register's name")?];
    let mut spellings = Vec::new();
    while parser.kind() == Token::Name {
        names.push(parser.name("a register's name")?);
    }
    while parser.kind() == Token::String {
        spellings.push(parser.string("a spelling")?);
    }
    let fixed = parser.eat("=").then(|| parser.expression()).transpose()?;
    Ok(RegisterSyntax { names, spellings, fixed })
}

fn when(parser: &mut Parser) -> Result<Option<Expr>> {
    parser.eat("when").then(|| parser.expression()).transpose()
}

fn operand(parser: &mut Parser, outer: Copies, role: Role) -> Result<OperandSyntax> {
    let (name, variant) = (parser.name("a name for the operand")?, variant(parser)?);
    parser.expect("{")?;
    let mut forms = Vec::new();
    while forms.is_empty() || !parser.eat("}") {
        let copies = copies(parser)?;
        let (syntax, when) = (parser.template("the operand's syntax, in quotes")?, when(parser)?);
        let (mut value, mut write) = (None, None);
        if !parser.eat("excused") {
            parser.expect("=")?;
            value = Some(parser.expression()?);
            write = parser.at("{").then(|| block(parser)).transpose()?;
        }
        forms.push(OperandForm { copies, syntax, when, value, write });
    }
    Ok(OperandSyntax { copies: outer, role, name, variant, forms })
}

fn instruction(parser: &mut Parser, copies: Copies) -> Result<InstructionSyntax> {
    let mut syntaxes = Vec::new();
    while syntaxes.is_empty() || parser.kind() == Token::String {
        syntaxes.push(parser.template("the instruction's syntax, in quotes")?);
    }
    let when = when(parser)?;
    let body = (!parser.eat("excused")).then(|| block(parser)).transpose()?;
    Ok(InstructionSyntax { copies, syntaxes, when, body })
}

fn block(parser: &mut Parser) -> Result<Vec<StatementSyntax>> {
    parser.expect("{")?;
    let mut statements = Vec::new();
    while !parser.eat("}") {
        statements.push(parser.nested(statement)?);
    }
    Ok(statements)
}

fn statement(parser: &mut Parser) -> Result<StatementSyntax> {
    let binding = |parser: &mut Parser, what| {
        let name = parser.name(what)?;
        parser.expect("=")?;
        Ok((name, parser.expression()?))
    };
    Ok(if parser.eat("let") {
        binding(parser, "a name").map(|(name, value)| StatementSyntax::Let(name, value))?
    } else if parser.eat("store") {
        parser.expect("(")?;
        let address = parser.expression()?;
        parser.expect(",")?;
        let value = parser.expression()?;
        parser.expect(")")?;
        StatementSyntax::Store(address, value)
    } else if parser.eat("jump") {
        StatementSyntax::Jump(parser.expression()?)
    } else if parser.eat("trap") {
        StatementSyntax::Trap { certain: true }
    } else if parser.eat("may_trap") {
        StatementSyntax::Trap { certain: false }
    } else if parser.peek(1) != "=" && parser.eat("stop") {
        StatementSyntax::Stop
    } else if parser.peek(1) != "=" && parser.eat("bypass") {
        StatementSyntax::Bypass
    } else if parser.eat("if") {
        let (condition, then) = (parser.expression()?, block(parser)?);
        StatementSyntax::If(
            condition,
            then,
            if parser.eat("else") { block(parser)? } else { Vec::new() },
        )
    } else if parser.peek(1) == "(" {
        StatementSyntax::Use(parser.name("an effect")?, parser.list("(", ")", Parser::expression)?)
    } else {
        binding(parser, "a statement or `}`")
            .map(|(name, value)| StatementSyntax::Write(name, value))?
    })
}
