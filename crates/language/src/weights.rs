//! The side file that says which alternatives matter most.

use std::path::Path;

use rustc_hash::FxHashMap;
use source::{Diagnostic, Sources, Span};

use crate::checks::MAX_SUGGESTIONS;
use crate::lower::{Origin, Role};
use crate::syntax::{Format, Rule};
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
        let (rules, is_loose) = (&language.syntax.rules, language.syntax.format == Format::Abnf);
        let key = |name: &str| if is_loose { name.to_lowercase() } else { name.to_owned() };
        let indices: FxHashMap<_, usize> = rules.iter().map(|it| key(&it.name)).zip(0..).collect();
        for line in sources.text(whole).split_inclusive('\n') {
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
            let (rule, part) = match name.rsplit_once(['.', '#']) {
                Some((rule, part)) if !indices.contains_key(&key(name)) => (rule, Some(part)),
                _ => (name, None),
            };
            let Some(&index) = indices.get(&key(rule)) else {
                let known = rules.iter().take_while(|_| errors.len() < MAX_SUGGESTIONS);
                errors.push(match rule.contains(char::REPLACEMENT_CHARACTER) {
                    true => Diagnostic::encoding(span),
                    false => Diagnostic::unknown(span, "rule", rule, known.map(|it| &*it.name)),
                });
                continue;
            };
            match alternatives(&rules[index], part, span) {
                Ok(named) => weights.0.extend(named.into_iter().map(|it| ((index, it), weight))),
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() { Ok(weights) } else { Err(Error::Input(errors)) }
    }

    pub(crate) fn of(&self, origin: &Origin) -> f64 {
        let given = self.0.get(&(origin.rule, origin.alternative));
        given.copied().filter(|_| origin.role == Role::Alternative).unwrap_or(1.0)
    }
}

/// The rule's alternatives with this number or label, or all.
fn alternatives(rule: &Rule, part: Option<&str>, span: Span) -> Result<Vec<usize>, Diagnostic> {
    let (all, count) = (&rule.alternatives, rule.alternatives.len());
    let Some(part) = part else { return Ok((0..count).collect()) };
    let is_named =
        |&at: &usize| part.parse() == Ok(at + 1) || all[at].label.as_deref() == Some(part);
    Some((0..count).filter(is_named).collect::<Vec<_>>()).filter(|it| !it.is_empty()).ok_or_else(
        || {
            let labels = all.iter().filter_map(|it| it.label.as_deref());
            Diagnostic::unknown(span, "alternative", part, labels)
                .note(format!("those of `{}` are numbered from 1 to {count}", rule.name))
        },
    )
}
