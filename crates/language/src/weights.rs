//! The side file that says which alternatives matter most.

use std::path::Path;

use rustc_hash::FxHashMap;
use source::{Diagnostic, Sources};

use crate::lower::{Origin, Role};
use crate::syntax::Format;
use crate::{Error, Language};

/// The greatest weight.
const MAX_WEIGHT: f64 = 1e9;

/// The weights of alternatives. One that has none weighs 1.
#[derive(Clone, Debug, Default)]
pub struct Weights(FxHashMap<(usize, usize), f64>);

impl Weights {
    /// Reads lines of `rule WEIGHT`, `rule.N WEIGHT` or `rule.Label WEIGHT`.
    pub fn read(sources: &mut Sources, path: &Path, language: &Language) -> Result<Weights, Error> {
        let whole = crate::read::open(sources, path)?;
        let (mut weights, mut errors, mut start) = (Weights::default(), Vec::new(), 0);
        for line in sources.text(whole).split_inclusive(['\n', '\r']) {
            let span = whole.part(start..start + line.trim_end().len());
            start += line.len();
            let words = line.split(|it: char| it.is_whitespace() || "=:,".contains(it));
            let words = words.filter(|it| !it.is_empty()).take_while(|it| !it.starts_with('#'));
            let (name, weight) = match words.collect::<Vec<_>>()[..] {
                [] => continue,
                [name, weight] => (name, weight.parse().ok()),
                _ => ("", None),
            };
            let Some(weight) = weight.filter(|it| (0.0..=MAX_WEIGHT).contains(it)) else {
                let message =
                    "expected an alternative and a weight from 0 to 1e9, as in `expr.2 10`";
                errors.push(Diagnostic::syntax(span, message));
                continue;
            };
            let named = alternatives(language, name);
            if named.is_empty() {
                let rules = language.syntax.rules.iter().map(|it| &*it.name);
                let error = Diagnostic::unknown(span, "rule or alternative", name, rules);
                errors.push(error.note("a rule's alternatives are counted from 1"));
            }
            weights.0.extend(named.into_iter().map(|it| (it, weight)));
        }
        if errors.is_empty() { Ok(weights) } else { Err(Error::Input(errors)) }
    }

    pub(crate) fn of(&self, origin: &Origin) -> f64 {
        let given = self.0.get(&(origin.rule, origin.alternative));
        given.copied().filter(|_| origin.role == Role::Alternative).unwrap_or(1.0)
    }
}

fn alternatives(language: &Language, name: &str) -> Vec<(usize, usize)> {
    let syntax = &language.syntax;
    let find = |name: &str| {
        let is_loose = syntax.format == Format::Abnf;
        syntax
            .rules
            .iter()
            .position(|it| it.name == name || is_loose && it.name.eq_ignore_ascii_case(name))
    };
    let whole = find(name).map(|rule| (rule, None));
    let part =
        || name.rsplit_once(['.', '#']).and_then(|(rule, part)| Some((find(rule)?, Some(part))));
    let Some((rule, part)) = whole.or_else(part) else { return Vec::new() };
    let all = syntax.rules[rule].alternatives.iter().enumerate();
    all.filter(|(at, it)| {
        part.is_none_or(|part| part.parse() == Ok(at + 1) || it.label.as_deref() == Some(part))
    })
    .map(|(at, _)| (rule, at))
    .collect()
}
