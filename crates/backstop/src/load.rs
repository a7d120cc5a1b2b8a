//! Reading what the command line names.

use crate::Refusal;
use crate::arguments::Input;
use ir::Listing;
use itertools::Itertools;
use machine::{LoadError, Machine};
use source::{FileId, Sources};
use spec::Spec;
use std::path::Path;

/// The name and the text of each back end in `specs/`.
const BACK_ENDS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/specs.rs"));

/// `text`, with a built-in machine in place of each `MACHINE`.
pub fn example(text: &str) -> String {
    text.replace("MACHINE", machine::built_in().next().unwrap_or_default())
}

fn known_machines() -> String {
    format!("the machines are {}", machine::built_in().join(", "))
}

pub fn machine(sources: &mut Sources, name: &Path) -> Result<Machine, Refusal> {
    Machine::load(sources, name).map_err(|error| match error {
        LoadError::Unknown => unknown_machine(&name.to_string_lossy()),
        LoadError::Unreadable(error) => unreadable(name, error),
        LoadError::Invalid(errors) => Refusal::Input(errors),
    })
}

pub fn unknown_machine(name: &str) -> Refusal {
    let hint = suggestion(name, machine::built_in().collect_vec());
    Refusal::Usage(format!("unknown machine `{name}`{hint}\n{}", known_machines()))
}

/// What to add to a message about `name`, if it looks like a slip for one of `known`.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    source::nearest(name, known).map_or(String::new(), did_you_mean)
}

pub fn did_you_mean(name: &str) -> String {
    format!("; did you mean `{name}`?")
}

pub fn unreadable(path: &Path, error: std::io::Error) -> Refusal {
    unreadable_among(path, error, [])
}

/// Suggests the name of a file in the same folder, or one of `others`.
fn unreadable_among<'a>(
    path: &Path,
    error: std::io::Error,
    others: impl IntoIterator<Item = &'a str>,
) -> Refusal {
    let mut hint = String::new();
    if error.kind() == std::io::ErrorKind::NotFound {
        let entries = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let names = names.chain(others.into_iter().map(str::to_owned)).collect_vec();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        hint = suggestion(&name, names.iter().map(String::as_str));
    }
    Refusal::Usage(format!("cannot read `{}`: {error}{hint}", path.display()))
}

fn add_back_end(sources: &mut Sources, name: &str) -> Option<FileId> {
    let (_, text) = BACK_ENDS.iter().find(|(known, _)| *known == name)?;
    Some(sources.add(&format!("<{name}.burs>"), text))
}

/// The back end that ships for the machine called `name`, if one does.
pub fn built_in(sources: &mut Sources, name: &str) -> Option<Result<Spec, Refusal>> {
    let file = add_back_end(sources, name)?;
    Some(Spec::read_burs(sources, file, None).map_err(Refusal::Input))
}

/// `needs_code` says whether the job looks at the rules' instructions, and so needs a machine.
pub fn spec(sources: &mut Sources, input: &Input, needs_code: bool) -> Result<Spec, Refusal> {
    let embedded = input.path.to_str().filter(|_| !input.path.is_file());
    let file = match embedded.and_then(|name| add_back_end(sources, name)) {
        Some(file) => file,
        None if embedded.is_some_and(|name| machine::built_in().any(|it| it == name)) => {
            let name = input.path.display();
            let message =
                format!("no back end ships for `{name}`; `backstop init {name}` starts one");
            return Err(Refusal::Usage(message));
        }
        None => sources.read(&input.path).map_err(|error| {
            unreadable_among(&input.path, error, BACK_ENDS.iter().map(|(name, _)| *name))
        })?,
    };
    let machine = input.machine.as_deref().map(|name| machine(sources, name)).transpose()?;
    let is_lburg = input.path.extension().is_some_and(|extension| {
        ["md", "brg"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    });
    let read = |path: &Path| sources.read(path).map_err(|error| unreadable(path, error));
    let spec = match (is_lburg, input.notes.as_deref().map(read).transpose()?) {
        (false, None) => Spec::read_burs(sources, file, machine),
        (false, Some(_)) => return Err(Refusal::Usage("`--with` is for an lburg file".into())),
        (true, None) if needs_code && machine.is_none() => {
            let message = format!("an lburg file needs `--machine NAME`; {}", known_machines());
            return Err(Refusal::Usage(message));
        }
        (true, notes) => Spec::read_lburg(sources, file, machine, notes),
    };
    spec.map_err(Refusal::Input)
}

pub fn program(sources: &mut Sources, path: &Path, spec: &Spec) -> Result<Listing, Refusal> {
    let file = sources.read_up_to(path, ir::MAX_PROGRAM_BYTES);
    let file = file.map_err(|error| unreadable(path, error))?;
    Listing::read(sources, file, spec.layout()).map_err(Refusal::Input)
}

/// The indices of the rules with these names. Spaces in a name do not count.
pub fn rules(spec: &Spec, names: &[String]) -> Result<Vec<usize>, Refusal> {
    let find = |name: &String| {
        let is_named =
            |rule: &spec::Rule| rule.name.replace(' ', "") == name.replace([' ', '\t'], "");
        spec.rules.iter().position(is_named).ok_or_else(|| {
            let hint = suggestion(name, spec.rules.iter().map(|rule| rule.name.as_str()));
            Refusal::Usage(format!("there is no rule `{name}`{hint}"))
        })
    };
    Ok(names
        .iter()
        .map(find)
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .sorted()
        .dedup()
        .collect())
}
