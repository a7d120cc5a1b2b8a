//! Reading the files that the command line names.

use super::options::Job;
use super::{Cause, Failure};
use crate::{Refusal, load};
use formats::pict::Dialect;
use formats::suite::{self, Purpose, Suite};
use formats::{Format, Model, Part, acts, casa, dimacs, pict};
use source::{Diagnostic, FileId, Severity, Sources};
use std::path::Path;

fn read(sources: &mut Sources, path: &Path, cause: Cause) -> Result<FileId, Failure> {
    sources.read(path).map_err(|error| cause.refusal(load::unreadable(path, error)))
}

pub fn model(sources: &mut Sources, job: &Job) -> Result<Model, Failure> {
    let file = read(sources, job.model, Cause::Model)?;
    let format = job.options.from.unwrap_or_else(|| Format::of(sources, file));
    if format != Format::Casa && job.options.constraints.is_some() {
        return Err(Cause::Usage.message("only a CASA model takes `--constraints`"));
    }
    if format != Format::Pict && job.switches.dialect != Dialect::default() {
        return Err(Cause::Usage.message("only a PICT model takes `/d`, `/a`, `/n` and `/c`"));
    }
    let model = match format {
        Format::Pict => pict::read(sources, file, &job.switches.dialect),
        Format::Acts => acts::read(sources, file),
        Format::Dimacs => dimacs::read(sources, file),
        Format::Casa => {
            let beside = job.model.with_extension("constraints");
            let path = job.options.constraints.as_ref().or(beside.exists().then_some(&beside));
            let clauses = path.map(|path| read(sources, path, Cause::Constraints)).transpose()?;
            casa::read(sources, file, clauses).map(|mut model| {
                let message =
                    format!("there is no `{}`, so nothing is constrained", beside.display());
                let span = sources.whole(file).part(0..0);
                let warning = Diagnostic::new(Severity::Warning, "no-constraints", span, message)
                    .note("`--constraints FILE` names another file");
                model.warnings.extend(clauses.is_none().then_some(warning));
                model
            })
        }
    };
    model.map_err(|rejection| {
        let cause = match rejection.part {
            Part::Declarations => Cause::Model,
            Part::Constraints => Cause::Constraints,
        };
        cause.refusal(Refusal::Input(rejection.errors))
    })
}

fn rows(
    sources: &mut Sources,
    path: &Path,
    model: &Model,
    purpose: Purpose,
) -> Result<Suite, Failure> {
    let file = read(sources, path, Cause::Rows)?;
    suite::read(sources, file, model, purpose).map_err(|error| Cause::Rows.error(error))
}

/// Puts the seed rows after the model's own, and returns the warnings about them.
pub fn add_seeds(
    sources: &mut Sources,
    job: &Job,
    model: &mut Model,
) -> Result<Vec<Diagnostic>, Failure> {
    let Some(path) = &job.seed_rows else { return Ok(Vec::new()) };
    let seeds = rows(sources, path, model, Purpose::Seeds)?;
    model.seeds.extend(seeds.rows);
    Ok(seeds.findings)
}

/// The suite to verify, if there is one.
pub fn suite(sources: &mut Sources, job: &Job, model: &Model) -> Result<Option<Suite>, Failure> {
    let path = job.options.verify.as_ref();
    path.map(|path| rows(sources, path, model, Purpose::Verification)).transpose()
}
