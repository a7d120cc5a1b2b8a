//! Adding up what was compared, and telling each difference once.

use crate::Options;
use itertools::Itertools;
use machine::Machine;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Severity, Span};

/// What came of one form.
#[derive(Clone, Debug)]
pub struct FormReport {
    /// Its syntax.
    pub text: String,
    /// Where the description has it.
    pub span: Span,
    /// How many states it was run from.
    pub states: usize,
    /// Whether anything differed.
    pub differs: bool,
    /// Whether it was tried as much as was asked, or until it differed.
    pub exercised: bool,
}

/// What a comparison found.
#[derive(Clone, Debug)]
pub struct Report {
    /// Each form compared.
    pub forms: Vec<FormReport>,
    /// How many lines the real assembler or linker judged.
    pub lines: usize,
    /// How many of them it refused, as the description does.
    pub refused: usize,
    /// How many it took that the description refuses on purpose, or leaves to the linker.
    pub excused: usize,
    /// Why no instruction was run, if none was.
    pub unchecked: Option<String>,
    /// The differences and the forms not exercised, one for each place in the description.
    pub findings: Vec<Diagnostic>,
}

pub(crate) struct Difference {
    pub kind: &'static str,
    pub form: usize,
    /// The operand's form that the instruction was made to try.
    pub owner: Option<usize>,
    pub message: String,
    pub notes: Vec<String>,
}

/// What some forms added up to.
#[derive(Default)]
pub(crate) struct Tally {
    pub lines: usize,
    pub refused: usize,
    pub excused: usize,
    pub states: FxHashMap<usize, usize>,
    pub differences: Vec<Difference>,
}

impl Tally {
    /// Whether a difference in `form` would be the first of its kind at its place.
    pub fn has_news_of(&self, machine: &Machine, kind: &str, form: usize) -> bool {
        let span = machine.outline(form).span;
        !self.differences.iter().any(|it| it.kind == kind && machine.outline(it.form).span == span)
    }

    pub fn add(&mut self, other: Tally) {
        self.lines += other.lines;
        self.refused += other.refused;
        self.excused += other.excused;
        self.states.extend(other.states);
        self.differences.extend(other.differences);
    }
}

/// `unmade` has the forms of which no instruction could be made.
pub(crate) fn report(
    machine: &Machine,
    forms: &[usize],
    options: &Options,
    mut tally: Tally,
    unmade: &[usize],
    unchecked: Option<String>,
) -> Report {
    let differing: FxHashSet<_> = tally.differences.iter().map(|it| it.form).collect();
    let describe = |&form: &usize| {
        let outline = machine.outline(form);
        let states = tally.states.get(&form).copied().unwrap_or(0);
        let differs = differing.contains(&form);
        let is_enough = unchecked.is_some() || states >= options.states || differs;
        let exercised = is_enough && !unmade.contains(&form);
        FormReport { text: outline.text.to_owned(), span: outline.span, states, differs, exercised }
    };
    let reports: Vec<_> = forms.iter().map(describe).collect();
    for (&form, FormReport { text, states, .. }) in
        forms.iter().zip(&reports).filter(|(_, it)| !it.exercised)
    {
        let message = if unmade.contains(&form) {
            format!(
                "no instruction of the form `{text}` was found; does an earlier form take them all?"
            )
        } else {
            format!("`{text}` could be run from only {states} states")
        };
        let notes = Vec::new();
        tally.differences.push(Difference {
            kind: "not-exercised",
            form,
            owner: None,
            message,
            notes,
        });
    }
    let place = |it: &&Difference| {
        let Span { file, start, .. } = machine.outline(it.form).span;
        (it.kind, file, start)
    };
    let at_place = tally.differences.iter().into_group_map_by(place);
    let finding = |first: &Difference| {
        let severity =
            if first.kind == "not-exercised" { Severity::Undecided } else { Severity::Error };
        let span = machine.outline(first.form).span;
        let mut finding = Diagnostic::new(severity, first.kind, span, &first.message);
        if let Some(owner) = first.owner {
            finding = finding.also(machine.outline(owner).span, "the operand tried");
        }
        finding.notes.clone_from(&first.notes);
        match at_place[&place(&first)].iter().unique_by(|it| it.form).count() {
            1 => finding,
            count => finding.note(format!("{count} forms written here are affected")),
        }
    };
    let findings = tally.differences.iter().unique_by(place).map(finding).collect();
    let Tally { lines, refused, excused, .. } = tally;
    Report { forms: reports, lines, refused, excused, unchecked, findings }
}
