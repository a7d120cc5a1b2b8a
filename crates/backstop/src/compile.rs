//! `backstop compile`: a program's text to assembly.

use crate::arguments::{Common, Input};
use crate::{Refusal, Status, json, load, output};
use codegen::{Explanation, Generator, Problem};
use ir::{Listing, Names};
use serde_json::json;
use source::{Diagnostic, Severity, Sources};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  backstop compile back-end.burs program.ir -o program.s\n  \
    backstop compile back-end.burs program.ir --explain")]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// The program, in the IR's text form
    program: PathBuf,
    /// Print each statement's cover with its costs, in place of the assembly
    #[arg(long)]
    explain: bool,
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    // Freeing these would take a good part of a small program's time, and the process ends anyway.
    let spec = &*ManuallyDrop::new(load::spec(sources, &options.input, true)?);
    let file = sources.read_up_to(&options.program, ir::MAX_PROGRAM_BYTES);
    let file = file.map_err(|error| load::unreadable(&options.program, error))?;
    output::check_destination(common, sources)?;
    let listing = Listing::read(sources, file, spec.layout()).map_err(Refusal::Input)?;
    let listing = &*ManuallyDrop::new(listing);
    let at_fault = |error| vec![finding(listing, &error)];
    let text = if options.explain {
        let explanations = codegen::explain(spec, &listing.program).map_err(at_fault);
        explanations.map(|all| explained(&all, listing, sources, common))
    } else {
        let compile = |generator: Generator| generator.compile(&listing.program).map_err(at_fault);
        let as_json = |assembly| json::text(json!({ "assembly": assembly, "findings": [] }));
        let assembly = Generator::new(spec).and_then(compile);
        assembly.map(|assembly| if common.json { as_json(assembly) } else { assembly })
    };
    match text {
        Ok(text) => output::write(common, &text).map(|()| Status::Well),
        Err(findings) => {
            output::refuse(&Refusal::Input(findings), sources, common);
            Ok(Status::Errors)
        }
    }
}

fn finding(listing: &Listing, error: &codegen::Error) -> Diagnostic {
    let procedure = &listing.program.procedures[error.procedure];
    let span = match error.statement {
        Some((block, position)) => listing.span(error.procedure, block, position),
        None => listing.procedure_span(error.procedure),
    };
    if let Problem::Uncovered(tree) = &error.problem {
        let tree = Names::new(&listing.program, procedure).tree(tree);
        return Diagnostic::new(Severity::Error, "gap", span, format!("no rules cover {tree}"))
            .note("`backstop lint` finds the gaps in a specification");
    }
    let message = format!("`{}` cannot be compiled: {}", procedure.name, error.problem);
    let finding = Diagnostic::new(Severity::Error, "not-compiled", span, message);
    match error.problem.rule() {
        Some(rule) => finding.also(rule, "this rule"),
        None => finding,
    }
}

fn explained(all: &[Explanation], listing: &Listing, sources: &Sources, common: &Common) -> String {
    let span = |each: &Explanation| listing.span(each.place.0, each.place.1, each.place.2);
    if !common.json {
        let entry = |each: &Explanation| {
            let (file, line) = (sources.name(span(each).file), sources.line(span(each)));
            format!("{file}:{line}: {}\n{each}\n", each.tree)
        };
        return all.iter().map(entry).collect();
    }
    let entry = |each: &Explanation| {
        json!({
            "procedure": listing.program.procedures[each.place.0].name,
            "line": sources.line(span(each)),
            "tree": each.tree,
            "cost": each.cost,
            "rules": each.rules.iter().map(|(rule, _)| rule).collect::<Vec<_>>(),
            "code": each.rules.iter().flat_map(|(_, code)| code).collect::<Vec<_>>(),
        })
    };
    json::text(json!({ "statements": all.iter().map(entry).collect::<Vec<_>>(), "findings": [] }))
}
