//! `backstop verify`: checks a compilation by its certificate, and proves the rules that it used.

use crate::arguments::{Common, Input, seconds};
use crate::progress::with_bar;
use crate::report::Finding;
use crate::terminal::count;
use crate::{Refusal, Status, destination, json, load, output};
use certificate::{Certificate, Checker, Fault};
use ir::Listing;
use itertools::Itertools;
use prove::Proof;
use serde_json::json;
use source::{Diagnostic, FileId, Severity, Sources};
use spec::Spec;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The largest assembly, and the largest certificate, that is read.
pub const MAX_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    backstop compile back-end.burs program.ir -o program.s --certificate program.cert\n  \
    backstop verify back-end.burs program.ir program.s --certificate program.cert")]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// The program, in the IR's text form
    program: PathBuf,
    /// What `compile` made of it
    assembly: PathBuf,
    /// The evidence that `compile --certificate` saved
    #[arg(long, value_name = "FILE")]
    certificate: PathBuf,
    /// The most time for proving one rule [default: effort is counted in steps]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
}

struct Report<'a> {
    spec: &'a Spec,
    /// The verdict on each rule used, unless the compilation was refused.
    proofs: Option<Vec<Proof>>,
    findings: Vec<Diagnostic>,
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    let spec = &load::spec(sources, &options.input, true)?;
    let listing = &load::program(sources, &options.program, spec)?;
    let mut read = |path: &Path| {
        sources.read_up_to(path, MAX_BYTES).map_err(|error| load::unreadable(path, error))
    };
    let (assembly, certificate) = (read(&options.assembly)?, read(&options.certificate)?);
    destination::check(common, [], sources)?;
    if let Some(span) = sources.lone_return(assembly) {
        let error = Diagnostic::syntax(span, "this line ends in a carriage return alone")
            .note("to GNU as that ends no line, and no comment; save the file with LF or CRLF");
        return Err(Refusal::Input(vec![error]));
    }
    let certificate = match Certificate::read(sources, certificate, spec, &listing.program) {
        Err(error) if error.kind != "wrong-certificate" => return Err(Refusal::Input(vec![error])),
        other => other,
    };
    let rules = certificate.and_then(|it| check(spec, listing, (sources, assembly), &it));
    let report = match rules {
        Ok(rules) => {
            let options = prove::Options { time: options.time, ..Default::default() };
            let prove = |done: &(dyn Fn() + Sync)| prove::prove(spec, &rules, options, done);
            let proofs = with_bar("proving", rules.len(), prove);
            let findings = proofs.iter().filter_map(|proof| proof.finding.clone());
            // The checker lets a copy carry an operand's contract to another register.
            let findings = findings.chain(lint::unstable_contracts(spec));
            let findings = findings.sorted_by_key(|finding| finding.severity).collect();
            Report { spec, proofs: Some(proofs), findings }
        }
        Err(finding) => Report { spec, proofs: None, findings: vec![finding] },
    };
    let colour = output::colours_results(common);
    let text = if common.json { report.json(sources) } else { report.text(sources, colour) };
    output::write(common, &text).map(|()| report.status())
}

/// The indices of the rules that the compilation rests on, if the checker accepts it.
fn check(
    spec: &Spec,
    listing: &Listing,
    (sources, assembly): (&Sources, FileId),
    certificate: &Certificate,
) -> Result<Vec<usize>, Diagnostic> {
    let checker = Checker::new(spec).ok_or_else(|| {
        Diagnostic::new(Severity::Error, "gap", spec.span, "nothing says how procedures are called")
    })?;
    let whole = sources.whole(assembly);
    let Err(fault) = checker.check(&listing.program, sources.text(whole), certificate) else {
        return Ok(certificate.rules(spec));
    };
    let Fault { message, line, overwritten, procedure, statement, rule } = *fault;
    if sources.text(whole.part(line.clone())).contains(char::REPLACEMENT_CHARACTER) {
        return Err(Diagnostic::encoding(whole.part(line)));
    }
    let mut finding = Diagnostic::new(Severity::Error, "wrong-code", whole.part(line), message);
    if let Some(line) = overwritten {
        finding = finding.also(whole.part(line), "it is overwritten here");
    }
    if let Some((procedure, (block, position))) = procedure.zip(statement) {
        finding = finding.also(listing.span(procedure, block, position), "in this statement");
    }
    if let Some(rule) = rule.map(|rule| &spec.rules[rule]) {
        finding = finding.also(rule.span, "by this rule").in_rule(&rule.name);
    }
    Err(finding)
}

impl Report<'_> {
    fn status(&self) -> Status {
        Status::of(self.findings.iter().map(|finding| finding.severity))
    }

    fn text(&self, sources: &Sources, colour: bool) -> String {
        let findings = self.findings.iter().map(|finding| finding.render(sources, colour)).join("");
        let Some(proofs) = &self.proofs else {
            return findings
                + "refused: the certificate does not show that this assembly is the program's\n";
        };
        let verdicts = proofs.iter().map(|proof| proof.verdict).sorted().dedup_with_count();
        let verdicts = verdicts.map(|(count, verdict)| format!("{count} {}", verdict.name()));
        let ending = match self.status() {
            Status::Well => "verified: the assembly does what the program does",
            Status::Undecided => "undecided: not all that it rests on is proved",
            _ => "refused: it rests on an error in the specification",
        };
        format!(
            "{findings}check  the assembly is the program's, by these rules\nprove  {}: {}\n{ending}\n",
            count(proofs.len() as u64, "rule"),
            verdicts.format(", ")
        )
    }

    fn json(&self, sources: &Sources) -> String {
        let rule = |proof: &Proof| {
            let rule = &self.spec.rules[proof.rule];
            let (file, line) = (sources.name(rule.span.file), sources.line(rule.span));
            json!({ "name": rule.name, "file": file, "line": line, "verdict": proof.verdict.name() })
        };
        let findings = self.findings.iter().map(|finding| Finding::new(finding, sources));
        json::text(json!({
            "machine": self.spec.machine.name,
            "checked": self.proofs.is_some(),
            "verified": self.status() == Status::Well,
            "rules": self.proofs.iter().flatten().map(rule).collect_vec(),
            "findings": findings.collect_vec(),
        }))
    }
}
