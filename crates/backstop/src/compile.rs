//! `backstop compile`: a program's text to assembly.

use crate::arguments::{Common, Input};
use crate::progress::with_bar;
use crate::{Refusal, Status, destination, json, load, output, verify};
use codegen::{Explanation, Generator, Problem};
use ir::{Listing, Names};
use serde_json::json;
use source::{Diagnostic, Severity, Sources};
use spec::Spec;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  backstop compile back-end.burs program.ir -o program.s\n  \
    backstop compile back-end.burs program.ir -o program.s --certificate program.cert\n  \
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
    /// Save the evidence that the assembly is right, for `backstop verify`
    #[arg(long, value_name = "FILE", conflicts_with = "explain")]
    certificate: Option<PathBuf>,
    /// Write the assembly without checking it
    #[arg(long, conflicts_with_all = ["explain", "certificate"])]
    unchecked: bool,
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    // Freeing these would take a good part of a small program's time, and the process ends anyway.
    let spec = &*ManuallyDrop::new(load::spec(sources, &options.input, true)?);
    let listing = &*ManuallyDrop::new(with_bar("reading", 0, |_| {
        load::program(sources, &options.program, spec)
    })?);
    destination::check(common, options.certificate.as_deref(), sources)?;
    let at_fault = |error| vec![finding(spec, listing, &error)];
    let texts = if options.explain {
        let explanations = codegen::explain(spec, &listing.program).map_err(at_fault);
        explanations.map(|all| (explained(&all, listing, sources, common), None))
    } else {
        let compile = |generator| compile(&generator, spec, listing, options).map_err(at_fault);
        let as_json = |assembly| json::text(json!({ "assembly": assembly, "findings": [] }));
        let texts = with_bar("compiling", 0, |_| Generator::new(spec).and_then(compile));
        texts.map(|(text, evidence)| (if common.json { as_json(text) } else { text }, evidence))
    };
    match texts {
        Ok((text, evidence)) => {
            if let Some((path, evidence)) = options.certificate.as_ref().zip(evidence) {
                if evidence.len().max(text.len()) as u64 > verify::MAX_BYTES {
                    let limit = verify::MAX_BYTES >> 20;
                    let message =
                        format!("`verify` reads files of at most {limit} MiB; split the program");
                    return Err(Refusal::Usage(message));
                }
                output::write_file(path, &evidence)?;
            }
            output::write(common, &text).map(|()| Status::Well)
        }
        Err(findings) => {
            output::give_reasons(&Refusal::Input(findings), sources, common);
            Ok(Status::Errors)
        }
    }
}

/// The assembly, and the certificate's text if that is wanted.
fn compile(
    generator: &Generator,
    spec: &Spec,
    Listing { program, .. }: &Listing,
    options: &Options,
) -> Result<(String, Option<String>), codegen::Error> {
    if options.certificate.is_none() {
        let compile =
            if options.unchecked { Generator::compile_unchecked } else { Generator::compile };
        return Ok((compile(generator, program)?, None));
    }
    let codegen::Compilation { assembly, certificate } = generator.certify(program)?;
    Ok((assembly, Some(certificate.to_text(spec, program))))
}

fn finding(spec: &Spec, listing: &Listing, error: &codegen::Error) -> Diagnostic {
    let Some(index) = error.procedure else {
        return Diagnostic::new(Severity::Error, "not-compiled", spec.span, error.to_string());
    };
    let procedure = &listing.program.procedures[index];
    let span = match error.statement {
        Some((block, position)) => listing.span(index, block, position),
        None => listing.procedure_span(index),
    };
    if let Problem::Uncovered(tree) = &error.problem {
        let tree = Names::new(&listing.program, procedure).tree(tree);
        return Diagnostic::new(Severity::Error, "gap", span, format!("no rules cover {tree}"))
            .note("`backstop lint` finds the gaps in a specification");
    }
    let message = format!("`{}` cannot be compiled: {}", procedure.name, error.problem);
    let finding = match error.problem {
        Problem::Refused { .. } => Diagnostic::new(Severity::Error, "wrong-code", span, message)
            .note(
                "if `backstop check` finds no error in the specification, this is Backstop's fault",
            ),
        _ => Diagnostic::new(Severity::Error, "not-compiled", span, message),
    };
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
