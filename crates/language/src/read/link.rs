//! An ANTLR grammar's files as one grammar: its imports, its lexer, and a token for each literal.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Severity, Sources, Span};

use super::{Files, antlr, open, spellings};
use crate::Error;
use crate::syntax::{Element, Format, Rule, Syntax, TokenRule};

pub fn read(
    sources: &mut Sources,
    files: &Files,
    whole: Span,
    spelt: Vec<TokenRule>,
) -> Result<Syntax, Error> {
    let mut seen = FxHashSet::default();
    let mut file = with_imports(sources, files, whole, false, &mut seen)?;
    if file.is_lexer {
        let error = Diagnostic::syntax(whole.part(0..0), "a lexer grammar has no sentences");
        return Err(error.note("name the parser grammar; its `tokenVocab` finds the lexer").into());
    }
    if let Some((name, span)) = file.vocabulary.take() {
        let whole = open(sources, &find(files, &name, span)?)?;
        let lexer = with_imports(sources, files, whole, false, &mut seen)?;
        absorb(&mut file, antlr::File { rules: Vec::new(), ..lexer });
    }
    let mut syntax = Syntax::new(Format::Antlr, file.rules);
    let used = syntax.rules.iter().flat_map(Rule::names).map(|it| it.0);
    let defined =
        file.tokens.iter().map(|it| &it.rule.name).chain(file.declared.iter().map(|it| &it.0));
    file.warnings
        .extend(spellings::strangers(&spelt, &used.chain(defined.map(|it| &**it)).collect()));
    let places: FxHashMap<_, usize> =
        file.tokens.iter().map(|it| it.rule.name.clone()).zip(0..).collect();
    for token in spelt {
        match places.get(&token.rule.name) {
            Some(&own) => file.tokens[own].rule = token.rule,
            None => file.tokens.push(token),
        }
    }

    let mut literals = FxHashMap::default();
    let is_guarded = |it: &&TokenRule| it.rule.alternatives.iter().any(|it| it.is_guarded);
    for token in file.tokens.iter().filter(|it| !it.is_fragment).sorted_by_key(is_guarded) {
        if let [only] = &token.rule.alternatives[..]
            && let [Element::Text { text, .. }] = &only.elements[..]
        {
            literals.entry(text.clone()).or_insert(token.rule.name.clone());
        }
    }
    for rule in &mut syntax.rules {
        rule.rewrite(|element| {
            if let Element::Text { text, span, .. } = element {
                let name = literals.entry(text.clone()).or_insert_with(|| {
                    let name = format!("'{}'", text.escape_debug());
                    syntax.tokens.push(TokenRule::literal(&name, text, file.any_case, *span));
                    name
                });
                *element = Element::Name(name.clone(), *span);
            }
        });
    }
    syntax.tokens.extend(file.tokens);
    Ok(Syntax { declared: file.declared, warnings: file.warnings, ..syntax })
}

fn find(files: &Files, name: &str, span: Span) -> Result<PathBuf, Diagnostic> {
    let own = files.path.parent().map(Path::to_owned);
    let mut paths = own.iter().chain(&files.libraries).map(|it| it.join(format!("{name}.g4")));
    paths.find(|path| path.is_file()).ok_or_else(|| {
        Diagnostic::new(Severity::Error, "unknown-name", span, format!("cannot find `{name}.g4`"))
            .note("put it beside the grammar, or name its folder with `--lib`")
    })
}

fn with_imports(
    sources: &mut Sources,
    files: &Files,
    whole: Span,
    any_case: bool,
    seen: &mut FxHashSet<String>,
) -> Result<antlr::File, Error> {
    let mut file = antlr::read(sources.text(whole), whole, any_case)?;
    let all = file.rules.iter().chain(file.tokens.iter().map(|it| &it.rule));
    if let Some(again) = all.duplicates_by(|it| &it.name).next() {
        return Err(Diagnostic::duplicate(again.span, "rule", &again.name).into());
    }
    for (name, span) in std::mem::take(&mut file.imports) {
        if seen.insert(name.clone()) {
            let whole = open(sources, &find(files, &name, span)?)?;
            let imported = with_imports(sources, files, whole, file.any_case, seen)?;
            absorb(&mut file, imported);
        }
    }
    Ok(file)
}

/// Adds the rules that `file` does not override.
fn absorb(file: &mut antlr::File, other: antlr::File) {
    let own = file.rules.iter().chain(file.tokens.iter().map(|it| &it.rule));
    let own: FxHashSet<String> = own.map(|it| it.name.clone()).collect();
    file.rules.extend(other.rules.into_iter().filter(|it| !own.contains(&it.name)));
    file.tokens.extend(other.tokens.into_iter().filter(|it| !own.contains(&it.rule.name)));
    file.declared.extend(other.declared);
    let is_kept = |it: &Diagnostic| !it.rule.as_ref().is_some_and(|rule| own.contains(rule));
    file.warnings.extend(other.warnings.into_iter().filter(is_kept));
}
