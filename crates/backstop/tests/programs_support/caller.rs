//! The C that calls a set of cases, and that they call.

use super::Case;
use ir::random::ADDRESS_PARAMETER;
use ir::{Procedure, Type};
use itertools::Itertools;
use std::fmt::Write;

pub fn source(cases: &[Case]) -> String {
    let mut text = include_str!("caller.c").to_owned();
    for case in cases {
        write_case(&mut text, case).unwrap();
    }
    let rows = cases.iter().map(|Case { name, .. }| format!("{{calls_{name}, objects_{name}}},\n"));
    text + "const struct test tests[] = {\n" + &String::from_iter(rows) + "{0}};\n"
}

fn parameters(list: impl Iterator<Item = String>) -> String {
    Some(list.collect_vec().join(", ")).filter(|list| !list.is_empty()).unwrap_or("void".into())
}

fn write_external(out: &mut String, procedure: &Procedure) -> std::fmt::Result {
    let types = procedure.parameter_types().iter().enumerate();
    let list = parameters(types.map(|(index, ty)| format!("TAKEN({ty}) a{index}")));
    let names = procedure.variable_names.iter().enumerate();
    let hash = names.fold("0".to_owned(), |hash, (index, name)| {
        let step = if name.starts_with(ADDRESS_PARAMETER) { "touch" } else { "mix" };
        format!("{step}({hash}, a{index})")
    });
    let result = procedure.result.unwrap_or(Type::U64);
    writeln!(out, "GIVEN({result}) {}({list}) {{ return leave({hash}); }}", procedure.name)
}

fn write_case(out: &mut String, case: &Case) -> std::fmt::Result {
    let Case { name, program, calls } = case;
    for procedure in program.procedures.iter().filter(|procedure| procedure.is_external()) {
        write_external(out, procedure)?;
    }
    for (index, call) in calls.iter().enumerate() {
        let Procedure { name: callee, result, .. } = &program.procedures[call.procedure];
        let types = program.procedures[call.procedure].parameter_types();
        let list = parameters(types.iter().map(|ty| format!("GIVEN({ty})")));
        writeln!(out, "{} {callee}({list});", result.map_or("void", Type::name))?;
        let arguments = types.iter().zip(&call.arguments);
        let arguments = arguments.map(|(ty, bits)| format!("(GIVEN({ty})){bits:#x}u")).join(", ");
        let nothing = if result.is_none() { ", 0" } else { "" };
        writeln!(
            out,
            "static u64 call{index}_{name}(void) {{ return {callee}({arguments}){nothing}; }}"
        )?;
    }
    let calls = (0..calls.len()).map(|index| format!("call{index}_{name}, ")).join("");
    writeln!(out, "static u64 (*const calls_{name}[])(void) = {{{calls}0}};")?;
    let mut rows = String::new();
    for ir::Object { name, size, alignment, .. } in &program.objects {
        writeln!(out, "extern u8 {name}[];")?;
        write!(rows, "{{\"{name}\", {name}, {size}, {alignment}}}, ")?;
    }
    writeln!(out, "static const struct object objects_{name}[] = {{{rows}{{0}}}};")
}
