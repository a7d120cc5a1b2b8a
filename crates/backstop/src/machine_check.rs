//! `backstop machine check`: a description against the real assembler and processor.

use crate::arguments::Common;
use crate::report::Finding;
use crate::terminal::count;
use crate::{Refusal, Status, destination, json, load, output, progress};
use audit::Report;
use clap::{Args, value_parser};
use machine::Machine;
use serde_json::json;
use source::{Severity, Sources};
use std::path::PathBuf;
use toolchain::Toolchain;

#[derive(Args)]
#[command(after_help = load::example("Examples:\n  backstop machine check MACHINE\n  \
    backstop machine check m68k.isa --cc m68k-linux-gnu-gcc --run qemu-m68k"))]
pub struct Options {
    /// A built-in machine, or an .isa file
    #[arg(value_name = "NAME")]
    machine: PathBuf,
    /// The C compiler that assembles and links for the machine [default: Debian's cross tools]
    #[arg(long, value_name = "CMD")]
    cc: Option<process::Command>,
    /// What starts its programs [default: nothing on a matching host, else qemu-user]
    #[arg(long, value_name = "CMD")]
    run: Option<process::Command>,
    /// Check only the forms with this mnemonic; may be repeated
    #[arg(long = "instruction", value_name = "MNEMONIC")]
    mnemonics: Vec<String>,
    /// Run each form from at least N states
    #[arg(long, value_name = "N", default_value_t = audit::Options::default().states as u32, value_parser = value_parser!(u32).range(1..))]
    states: u32,
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    let machine = load::machine(sources, &options.machine)?;
    destination::check(common, [], sources)?;
    let asking = |mnemonics| audit::Options {
        seed: common.seed,
        states: options.states as usize,
        mnemonics,
    };
    let is_unknown = |name: &&String| asking(vec![name.to_string()]).forms(&machine).is_empty();
    if let Some(name) = options.mnemonics.iter().find(is_unknown) {
        let mnemonics = machine.instruction_forms().flat_map(|form| form.split(' ').next());
        let hint = load::suggestion(name, mnemonics);
        return Err(Refusal::Usage(format!("{} has no instruction `{name}`{hint}", machine.name)));
    }
    let asked = asking(options.mnemonics.clone());
    let forms = asked.forms(&machine).len();
    if forms == 0 {
        return Err(Refusal::Usage(format!("{} has no instruction to check", machine.name)));
    }
    let tools = Toolchain::new(&machine.name, options.cc.clone(), options.run.clone());
    let report =
        progress::with_bar("comparing", forms, |done| audit::check(&machine, &tools, &asked, done));
    let report = report.map_err(|error| Refusal::Usage(error.to_string()))?;
    let text = if common.json {
        as_json(&machine, &report, sources)
    } else {
        as_text(&machine, &report, sources, output::colours_results(common))
    };
    output::write(common, &text)?;
    let unchecked = report.unchecked.as_ref().map(|_| Severity::Undecided);
    Ok(Status::of(report.findings.iter().map(|finding| finding.severity).chain(unchecked)))
}

fn states(report: &Report) -> impl Iterator<Item = usize> {
    report.forms.iter().map(|form| form.states)
}

fn as_text(machine: &Machine, report: &Report, sources: &Sources, colour: bool) -> String {
    let findings: String = report.findings.iter().map(|it| it.render(sources, colour)).collect();
    let number = |number: usize, noun| count(number as u64, noun);
    let those = |wanted: fn(&audit::FormReport) -> bool| {
        report.forms.iter().filter(|it| wanted(it)).count()
    };
    let processor = report.unchecked.clone().unwrap_or_else(|| {
        let least = number(states(report).min().unwrap_or(0), "state");
        format!("{}; at least {least} for each form", number(states(report).sum(), "state"))
    });
    format!(
        "{findings}assembler: {}, {} refused by both, {} excused\nprocessor: {processor}\n{}: {}, {} with a difference, {} not exercised\n",
        number(report.lines, "line"),
        indicatif::HumanCount(report.refused as u64),
        indicatif::HumanCount(report.excused as u64),
        machine.name,
        number(report.forms.len(), "form"),
        those(|form| form.differs),
        those(|form| !form.exercised),
    )
}

fn as_json(machine: &Machine, report: &Report, sources: &Sources) -> String {
    let form = |form: &audit::FormReport| {
        let verdict = match form {
            _ if form.differs => "differs",
            _ if !form.exercised => "not-exercised",
            _ if report.unchecked.is_some() => "unchecked",
            _ => "agrees",
        };
        let (file, line) = (sources.name(form.span.file), sources.line(form.span));
        json!({ "syntax": form.text, "file": file, "line": line, "states": form.states, "verdict": verdict })
    };
    let findings = report.findings.iter().map(|it| Finding::new(it, sources));
    json::text(json!({
        "machine": machine.name,
        "assembler": { "lines": report.lines, "refused": report.refused, "excused": report.excused },
        "states": states(report).sum::<usize>(),
        "unchecked": report.unchecked,
        "forms": report.forms.iter().map(form).collect::<Vec<_>>(),
        "findings": findings.collect::<Vec<_>>(),
    }))
}
