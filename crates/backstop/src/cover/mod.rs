//! `backstop cover`, and the same under the name `pict`.

mod explain;
mod generate;
mod input;
mod measure;
mod options;
mod page;
mod report;
mod submodels;
mod switches;

pub use options::Options;
pub use switches::command_line;

use crate::arguments::{Arguments, Command, Common};
use crate::{Refusal, Status, destination, output};
use clap::Parser;
use options::Job;
use report::Warnings;
use source::{Diagnostic, Sources};
use std::process::ExitCode;

/// Why there is no array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Usage,
    Model,
    Constraints,
    Contradiction,
    Rows,
    Generation,
    Interrupt,
}

impl Cause {
    fn status(self) -> Status {
        match self {
            Cause::Contradiction => Status::Errors,
            Cause::Interrupt => Status::Undecided,
            _ => Status::Unusable,
        }
    }

    fn pict_status(self) -> u8 {
        match self {
            Cause::Generation | Cause::Interrupt => 2,
            Cause::Usage => 3,
            Cause::Model => 4,
            Cause::Constraints | Cause::Contradiction => 5,
            Cause::Rows => 6,
        }
    }

    fn refusal(self, refusal: Refusal) -> Failure {
        Failure { cause: self, refusal }
    }

    fn message(self, message: impl Into<String>) -> Failure {
        self.refusal(Refusal::Usage(message.into()))
    }

    fn error(self, error: Diagnostic) -> Failure {
        self.refusal(Refusal::Input(vec![error]))
    }
}

struct Failure {
    cause: Cause,
    refusal: Refusal,
}

/// Runs `backstop cover`.
pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    cover(sources, common, options).or_else(|Failure { cause, refusal }| match cause.status() {
        Status::Unusable => Err(refusal),
        status => {
            output::give_reasons(&refusal, sources, common);
            Ok(status)
        }
    })
}

/// Stands in for PICT, with its arguments and exit statuses, if the program was started as `pict`.
pub fn run_if_named_pict() -> Option<ExitCode> {
    let usage = ExitCode::from(Cause::Usage.pict_status());
    let arguments = switches::pict_command_line()?;
    let (common, options) = match Arguments::try_parse_from(arguments) {
        Ok(Arguments { command: Command::Cover(options), common }) => (common, options),
        Ok(_) => return Some(usage),
        Err(error) => {
            let _ = error.print();
            return Some(usage);
        }
    };
    let mut sources = Sources::default();
    Some(ExitCode::from(match cover(&mut sources, &common, &options) {
        Ok(status) => status as u8,
        Err(failure) => {
            output::refuse(&failure.refusal, &sources, &common);
            failure.cause.pict_status()
        }
    }))
}

fn cover(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Failure> {
    let job = Job::new(common, options).map_err(|message| Cause::Usage.message(message))?;
    let mut model = input::model(sources, &job)?;
    let strength = model.strength(job.strength).map_err(|error| Cause::Model.error(error))?;
    let mut findings = std::mem::take(&mut model.warnings);
    findings.extend(input::add_seeds(sources, &job, &mut model)?);
    let suite = input::suite(sources, &job, &model)?;
    destination::check(common, options.html.as_deref(), sources)
        .map_err(|it| Cause::Usage.refusal(it))?;
    let mut warnings = Warnings::new(sources);
    warnings.show(findings);
    let problem = model.problem(strength).map_err(|error| Cause::Generation.error(error))?;
    problem.check().map_err(|error| explain::failure(&model, error))?;
    if job.switches.is_verbose {
        output::tell(&report::summary(&model, &problem));
    }
    if let Some(suite) = suite {
        let measure = measure::suite(&model, problem, suite, job.wants_curve())?;
        write(common, &report::measure(&job, &model, strength, &measure, &warnings))?;
        page::measure(&job, &model, strength, &measure, &warnings)?;
        return Ok(if measure.passes() { Status::Well } else { Status::Errors });
    }
    if job.switches.seed.is_some() {
        output::tell(&format!("Used seed: {}\n", job.seed));
    }
    let array = generate::array(&job, &model, problem, strength)?;
    warnings.show(explain::omissions(&model, &array)?);
    report::array(&job, &model, strength, &array, &mut warnings)?;
    Ok(Status::Well)
}

fn write(common: &Common, text: &str) -> Result<(), Failure> {
    output::write(common, text).map_err(|refusal| Cause::Generation.refusal(refusal))
}
