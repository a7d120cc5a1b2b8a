//! A compiler for postfix arithmetic, with a specification as its code generator.
//!
//! `tiny_compiler back-end.burs "x x * 3 +"` prints `int64_t f(int64_t x)` as assembly.

use backstop_codegen::Generator;
use ir::{Block, Op, Procedure, Program, Tree, Type};
use source::{Diagnostic, Sources};
use spec::Spec;
use std::error::Error;

fn parse(formula: &str) -> Result<Tree, Box<dyn Error>> {
    let mut stack = Vec::new();
    for word in formula.split_whitespace() {
        let operators = [("+", Op::Plus), ("-", Op::Minus), ("*", Op::Mult), ("/", Op::Div)];
        let tree = match operators.iter().find(|(mark, _)| *mark == word) {
            Some(&(_, op)) => {
                let first = stack.len().checked_sub(2).ok_or("an operator lacks an operand")?;
                Tree::node(op, Type::I64, stack.split_off(first))
            }
            None if word == "x" => {
                Tree::node(Op::Content, Type::I64, [Tree::leaf(Op::Var, Type::I64, 0)])
            }
            None => Tree::leaf(Op::Const, Type::I64, word.parse::<i64>()?.into()),
        };
        stack.push(tree);
    }
    Ok(stack.pop().filter(|_| stack.is_empty()).ok_or("expected one value")?)
}

fn compile(rules: &str, formula: &str) -> Result<String, Box<dyn Error>> {
    let mut sources = Sources::default();
    let file = sources.read(rules.as_ref())?;
    let spec = Spec::read_burs(&mut sources, file, None);
    let render = |errors: Vec<Diagnostic>| errors[0].render(&sources, false);
    let spec = spec.map_err(render)?;

    let block = |statements| Block { statements, ..Block::default() };
    let begin = Tree::leaf(Op::BeginProcedure, Type::Ptr, 0);
    let procedure = Procedure {
        name: "f".into(),
        variables: vec![Type::I64],
        parameters: 1,
        result: Some(Type::I64),
        blocks: vec![
            block(vec![begin, Tree::node(Op::Return, Type::I64, [parse(formula)?])]),
            block(vec![Tree::leaf(Op::EndProcedure, Type::Ptr, 0)]),
        ],
        ..Procedure::default()
    };
    let program = Program { objects: Vec::new(), procedures: vec![procedure] };
    program.check(spec.layout())?;
    Ok(Generator::new(&spec).map_err(render)?.compile(&program)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, rules, formula] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected a specification and a formula".into());
    };
    print!("{}", compile(rules, formula)?);
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_formula_becomes_instructions() {
        let rules = concat!(env!("CARGO_MANIFEST_DIR"), "/../../specs/riscv64.burs");
        let assembly = super::compile(rules, "x 8 * 3 +").unwrap();
        assert!(assembly.contains("slli") && assembly.contains(", 3\n\tret\n"), "{assembly}");
    }
}
