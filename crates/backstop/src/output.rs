//! Where results and refusals go.

use crate::arguments::Common;
use crate::{Refusal, destination, json};
use source::{Diagnostic, Sources};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

/// The most errors in one input that are shown in full, and the most warnings.
const MAX_SHOWN: usize = 1000;

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Whether what [`write()`] is given should have colour.
pub fn colours_results(common: &Common) -> bool {
    common.output.is_none() && wants_colour(&io::stdout())
}

/// Writes lines to standard error. Nothing more can be done if that fails.
pub fn tell(lines: &str) {
    if !lines.is_empty() {
        let _ = writeln!(io::stderr(), "{}", lines.trim_end());
    }
}

/// Shows findings that are not among a command's results.
pub fn warn<'a>(findings: impl IntoIterator<Item = &'a Diagnostic>, sources: &Sources) {
    let colour = wants_colour(&io::stderr());
    let mut findings = findings.into_iter();
    findings.by_ref().take(MAX_SHOWN).for_each(|finding| tell(&finding.render(sources, colour)));
    if let left @ 1.. = findings.count() {
        tell(&format!("and {left} more"));
    }
}

/// Writes a command's results.
pub fn write(common: &Common, text: &str) -> Result<(), Refusal> {
    match &common.output {
        Some(path) => write_file(path, text),
        None => print(text),
    }
}

/// Writes results to standard output, where `-o` names a place for something else.
pub fn print(text: &str) -> Result<(), Refusal> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Refusal::Usage(format!("cannot write the results: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes all of a file or none of it.
pub fn write_file(path: &Path, text: &str) -> Result<(), Refusal> {
    let written = match destination::is_stream(path) {
        true => std::fs::write(path, text),
        false => {
            destination::resolve(path).and_then(|it| process::write_whole(&it, text.as_bytes()))
        }
    };
    written.map_err(|error| destination::unwritable(path, error))
}

/// Says why a command could not do its job, and where bytes were not text, which may be the cause.
pub fn refuse(refusal: &Refusal, sources: &Sources, common: &Common) {
    if matches!(refusal, Refusal::Input(errors) if errors.iter().all(|it| it.kind != "encoding")) {
        warn_of_undecoded(sources);
    }
    give_reasons(refusal, sources, common);
}

pub fn warn_of_undecoded(sources: &Sources) {
    warn(&sources.undecoded().collect::<Vec<_>>(), sources);
}

/// Says why there are no results. Nothing more can be done if that fails too.
pub fn give_reasons(refusal: &Refusal, sources: &Sources, common: &Common) {
    let text = match refusal {
        Refusal::Usage(message) => format!("error: {message}\n"),
        Refusal::Input(errors) => {
            let shown: String = errors
                .iter()
                .take(MAX_SHOWN)
                .map(|error| error.render(sources, wants_colour(&io::stderr())))
                .collect();
            format!(
                "{shown}the input has {}\n",
                crate::terminal::count(errors.len() as u64, "error")
            )
        }
    };
    let _ = io::stderr().write_all(text.as_bytes());
    if common.json {
        let _ = io::stdout().write_all(json::refusal(refusal, sources).as_bytes());
    }
}
