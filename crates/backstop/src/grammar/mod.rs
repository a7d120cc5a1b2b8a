//! `backstop grammar`.

mod options;
mod report;

use crate::arguments::Common;
use crate::progress::{with_bar, with_status};
use crate::{Refusal, Status, destination, json, output};
use language::{
    Criterion, Files, Format, Language, Listener, Programs, Progress, Runs, Sentences, Weights,
};
use options::Notation;
pub use options::Options;
use source::Sources;
use std::path::Path;

impl From<language::Error> for Refusal {
    fn from(error: language::Error) -> Refusal {
        match error {
            language::Error::Usage(message) => Refusal::Usage(message),
            language::Error::Input(errors) => Refusal::Input(errors),
        }
    }
}

pub fn run(sources: &mut Sources, common: &Common, options: &Options) -> Result<Status, Refusal> {
    let syntax = language::read(sources, &files(options)?)?;
    let language = Language::new(syntax, options.start.as_deref())?;
    let weights = options.weights.as_ref().map(|path| Weights::read(sources, path, &language));
    let weights = weights.transpose()?;
    let (to_terminal, model) = (Common { output: None, ..*common }, options.emit_model.as_ref());
    let is_model_only = options.length.is_some() && model.is_some_and(Option::is_none);
    let folder = common.output.as_deref().filter(|_| !common.json && !is_model_only);
    folder.map(check_folder).transpose()?;
    let results = if folder.is_some() { &to_terminal } else { common };
    destination::check(results, model.and_then(Option::as_deref), sources)?;
    if !common.json {
        output::warn(&language.warnings, sources);
    }
    if let Some((path, length)) = options.emit_model.as_ref().zip(options.length) {
        let model = language.model(length)?;
        let Some(path) = path else {
            let text =
                if common.json { json::text(serde_json::json!({ "model": model })) } else { model };
            return output::write(common, &text).map(|()| Status::Well);
        };
        output::write_file(path, &model)?;
    }

    let local = if options.paths_only { Criterion::Paths } else { Criterion::Local };
    let wanted = language::Options {
        criterion: options.length.map_or(local, Criterion::Length),
        strength: options.strength.into(),
        seed: common.seed,
        weights,
        max: options.max,
    };
    let sentences = with_progress(|listener| language.cover(&wanted, listener))?;
    if !common.json {
        output::warn(&sentences.findings, sources);
        output::tell(&report::summary(&language, &sentences));
    }
    folder.map(|folder| write_folder(folder, &sentences, &options.extension)).transpose()?;
    let runs = options.run.as_ref().map(|it| feed(it, options, &sentences)).transpose()?;

    match &runs {
        _ if common.json => {
            output::write(common, &report::json(&language, &sentences, runs.as_ref(), sources))?
        }
        Some(runs) => output::print(&report::runs(&sentences, runs, sources))?,
        None if folder.is_none() => output::write(common, &report::lines(&sentences))?,
        None => {}
    }
    Ok(match runs {
        Some(runs) if runs.failed > 0 => Status::Errors,
        Some(Runs { complaint: Some(_), .. }) => Status::Undecided,
        _ if sentences.undecided > 0 => Status::Undecided,
        _ => Status::Well,
    })
}

fn with_progress<T>(work: impl FnOnce(Listener) -> T) -> T {
    with_status(|show| {
        work(&|progress| {
            let Some(show) = show else { return };
            show(match progress {
                Progress::Choosing(done, all) => format!("choosing: {done} of {all} tuples"),
                Progress::Running(done, all) => format!("running: {done} of {all} sentences"),
                Progress::Shrinking(done, all) => format!("shrinking: {done} of {all} failures"),
            })
        })
    })
}

fn files(options: &Options) -> Result<Files, Refusal> {
    let named = options.format.map(|notation| match notation {
        Notation::Antlr => Format::Antlr,
        Notation::Abnf => Format::Abnf,
        Notation::Bison => Format::Bison,
    });
    let format = named.or(Format::of(&options.path)).ok_or_else(|| {
        Refusal::Usage(format!(
            "`{}` does not end in .g4, .abnf or .y; name its notation with `--format antlr|abnf|bison`",
            options.path.display()
        ))
    })?;
    let (path, tokens) = (options.path.clone(), options.tokens.clone());
    Ok(Files { path, format, tokens, libraries: options.libraries.clone() })
}

/// Files that are there would be overwritten, or taken for sentences.
fn check_folder(folder: &Path) -> Result<(), Refusal> {
    if !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return destination::make_folder(folder);
    }
    Err(Refusal::Usage(format!(
        "`{}` is not an empty folder; `-o` takes a new or empty one, for a file per sentence",
        folder.display()
    )))
}

fn write_folder(folder: &Path, sentences: &Sentences, extension: &str) -> Result<(), Refusal> {
    let width = sentences.all.len().to_string().len().max(4);
    with_bar("writing", sentences.all.len(), |done| {
        sentences.all.iter().zip(1..).try_for_each(|(sentence, number)| {
            let path = folder.join(format!("{number:0width$}.{extension}"));
            output::write_file(&path, &sentence.text).inspect(|()| done())
        })
    })
}

fn feed(
    program: &process::Command,
    options: &Options,
    sentences: &Sentences,
) -> Result<Runs, Refusal> {
    let programs = Programs {
        program: program.clone(),
        reference: options.reference.clone(),
        expect_accept: options.expect_accept,
        time: options.time.unwrap_or(suite::DEFAULT_TIME),
        file_name: format!("sentence.{}", options.extension),
    };
    Ok(with_progress(|listener| sentences.run(&programs, listener))?)
}
