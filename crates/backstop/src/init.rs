//! `backstop init`: a small specification to start from.

use crate::arguments::Common;
use crate::{Refusal, Status, json, load, output};
use serde_json::json;
use std::path::PathBuf;

/// The name and the text of each specification in `starters/`.
const STARTERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/starters.rs"));

#[derive(clap::Args)]
#[command(after_help = load::example("Example:\n  backstop init MACHINE -o mine.burs"))]
#[group(skip)]
pub struct Options {
    /// A built-in machine; the file is MACHINE.burs, unless `-o` names another
    machine: String,
}

pub fn run(common: &Common, Options { machine }: &Options) -> Result<Status, Refusal> {
    let Some((_, text)) = STARTERS.iter().find(|(name, _)| name == machine) else {
        return Err(load::unknown_machine(machine));
    };
    let path = common.output.clone().unwrap_or_else(|| PathBuf::from(format!("{machine}.burs")));
    let name = path.to_string_lossy();
    if path.is_file() {
        return Err(Refusal::Usage(format!("`{name}` exists; name a new file with `-o PATH`")));
    }
    output::write_file(&path, text)?;
    if common.json {
        output::print(&json::text(json!({ "file": name })))?;
    } else {
        output::tell(&format!("wrote {name}; next: backstop check {}", process::quote(&name)));
    }
    Ok(Status::Well)
}
