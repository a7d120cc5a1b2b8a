//! The size, the start rule, and rules that are undefined, unreachable or unproductive.

use grammar::local::Shortest;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Severity, Span};

use crate::lower::{self, MAX_BOUND, Rules, Style, Symbol};
use crate::syntax::{Alternative, EOF, ERROR, Element, Format, Syntax};
use crate::{Error, Language};

/// The most candidates for the start rule that are compared, and that are offered.
const MAX_CANDIDATES: usize = 200;
const MAX_OFFERED: usize = 8;

/// The most tokens and fragments.
const MAX_TOKENS: usize = 1 << 13;
/// The most alternatives, names and characters, once repetitions are written out.
const MAX_SIZE: usize = 1 << 19;
/// The most unknown names that get a suggestion, for which all names are compared.
pub const MAX_SUGGESTIONS: usize = 100;

/// Adds the size of some alternatives to `total`, and gives how many items they put in their place.
fn measure(all: &[Alternative], total: &mut usize) -> usize {
    fn width(element: &Element, total: &mut usize) -> usize {
        let (width, size) = match element {
            Element::Group(all) => return measure(all, total),
            Element::Text { text, .. } => (1, text.len()),
            Element::Repeat(it) => {
                let copies = it.min.max(it.max.filter(|&max| max <= MAX_BOUND).unwrap_or(0));
                (1, 1 + width(&it.body, total) * copies.saturating_sub(1))
            }
            _ => (1, 1),
        };
        *total += size;
        width
    }
    *total += all.len();
    let items = all.iter().flat_map(|it| &it.elements).map(|it| width(it, total)).sum();
    if all.len() == 1 { items } else { 1 }
}

pub fn size(syntax: &Syntax) -> Result<(), Diagnostic> {
    let tokens = syntax.tokens.iter().map(|it| it.rule.span);
    if let Some(span) = tokens.chain(syntax.declared.iter().map(|it| it.1)).nth(MAX_TOKENS) {
        return Err(Diagnostic::limit(
            span,
            format!("a grammar can have at most {MAX_TOKENS} tokens"),
        ));
    }
    let mut total = 0;
    for rule in syntax.rules.iter().chain(syntax.tokens.iter().map(|it| &it.rule)) {
        measure(&rule.alternatives, &mut total);
        if total > MAX_SIZE {
            let message = format!("a grammar can have at most {MAX_SIZE} names and characters");
            return Err(
                Diagnostic::limit(rule.span, message).note("each copy of a repetition counts")
            );
        }
    }
    Ok(())
}

/// For each rule, the other rules that it uses.
fn uses(syntax: &Syntax) -> Vec<Vec<usize>> {
    let indices: FxHashMap<&str, usize> =
        syntax.rules.iter().enumerate().map(|(index, rule)| (&*rule.name, index)).collect();
    let used = |(index, rule): (usize, &crate::syntax::Rule)| {
        let used = rule.names().into_iter().filter_map(|(name, _)| indices.get(name).copied());
        used.filter(|&it| it != index).collect()
    };
    syntax.rules.iter().enumerate().map(used).collect()
}

fn reached(uses: &[Vec<usize>], start: usize) -> FxHashSet<usize> {
    let (mut reached, mut stack) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(rule) = stack.pop() {
        stack.extend(uses[rule].iter().filter(|&&it| reached.insert(it)));
    }
    reached
}

pub fn start(syntax: &Syntax, wanted: Option<&str>) -> Result<usize, Error> {
    let names = || syntax.rules.iter().map(|rule| &*rule.name);
    if let Some(wanted) = wanted.or(syntax.start.as_deref()) {
        let ignores_case = syntax.format == Format::Abnf;
        let is_it =
            |name: &str| name == wanted || ignores_case && name.eq_ignore_ascii_case(wanted);
        return names().position(is_it).ok_or_else(|| {
            let near = source::nearest(wanted, names());
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Error::Usage(format!("there is no rule `{wanted}` to start from{hint}"))
        });
    }
    if syntax.own_rules == 0 {
        return Err(Error::Usage("the grammar has no parser rules".into()));
    }

    let uses = uses(syntax);
    let used: FxHashSet<usize> = uses.iter().flatten().copied().collect();
    let roots = (0..syntax.own_rules).filter(|rule| !used.contains(rule)).collect_vec();
    let has_end = |&rule: &usize| syntax.rules[rule].names().iter().any(|(name, _)| *name == EOF);
    let mut candidates = roots.iter().copied().filter(has_end).collect_vec();
    if candidates.is_empty() {
        let reach = |rule| (reached(&uses, rule), rule);
        let mut all = roots.into_iter().take(MAX_CANDIDATES).map(reach).collect_vec();
        if all.iter().all(|(reached, _)| !reached.contains(&0)) {
            all.push(reach(0));
        }
        all.sort_by_key(|(reached, _)| std::cmp::Reverse(reached.len()));
        let size = all[0].0.len();
        let is_plain =
            2 * size > syntax.own_rules && all[1..].iter().all(|it| 2 * it.0.len() <= size);
        candidates = all.iter().take(if is_plain { 1 } else { all.len() }).map(|it| it.1).collect();
    }
    match candidates[..] {
        [only] => Ok(only),
        _ => {
            // A mistyped name leaves the rule that it meant unused, and is the better news.
            candidates.truncate(MAX_OFFERED);
            candidates.iter().try_for_each(|&it| self::names(syntax, it).map(drop))?;
            let list = candidates.iter().map(|&it| &syntax.rules[it].name).join("`, `");
            Err(Error::Usage(format!(
                "the start rule is not plain; name it with `--start RULE` (perhaps one of `{list}`)"
            )))
        }
    }
}

fn warning(kind: &'static str, span: Span, name: &str, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Warning, kind, span, message).in_rule(name)
}

/// Finds the undefined and the unreachable. A name is an error only where sentences need it.
pub fn names(syntax: &Syntax, start: usize) -> Result<Vec<Diagnostic>, Error> {
    let reached = reached(&uses(syntax), start);
    let rules = syntax.rules.iter().chain(syntax.tokens.iter().map(|it| &it.rule));
    let known = rules.map(|it| &*it.name).chain(syntax.declared.iter().map(|it| &*it.0));
    let defined: FxHashSet<&str> = known.clone().chain([EOF]).collect();
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    let mut seen = FxHashSet::default();
    let order = (0..syntax.rules.len()).sorted_by_key(|it| !reached.contains(it));
    for (index, rule) in order.map(|index| (index, &syntax.rules[index])) {
        for (name, span) in rule.names() {
            if defined.contains(name) || !seen.insert(name) {
                continue;
            }
            // ANTLR makes up a token type for an unknown name, though no text has it.
            let is_token = syntax.format == Format::Antlr && name.starts_with(char::is_uppercase);
            let what = if is_token { "token" } else { "rule" };
            let message = format!("the {what} `{name}` is undefined");
            let notes = Diagnostic::unknown(
                span,
                what,
                name,
                known.clone().take_while(|_| seen.len() <= MAX_SUGGESTIONS),
            )
            .notes;
            let found = Diagnostic { notes, ..warning("undefined", span, name, message) };
            match is_token || !reached.contains(&index) {
                true => warnings.push(found),
                false => errors.push(Diagnostic { severity: Severity::Error, ..found }),
            }
        }
        if index < syntax.own_rules && !reached.contains(&index) {
            let (name, start) = (&rule.name, &syntax.rules[start].name);
            let message = format!("`{name}` is unreachable from `{start}`");
            warnings.push(warning("unreachable", rule.span, name, message));
        }
    }
    if errors.is_empty() {
        return Ok(warnings);
    }
    Err(Error::Input(errors.into_iter().chain(warnings).collect()))
}

/// Finds the rules and tokens that have no text.
pub fn derivations(language: &Language) -> Result<Vec<Diagnostic>, Error> {
    let Language { syntax, speller, start, .. } = language;
    let rules = Rules::new(&syntax.rules);
    let bnf = lower::lower(&rules, *start, Style::Steps, &|element| speller.tokens(element));
    let shortest = Shortest::new(&bnf.grammar, &bnf.shapes);
    shortest.check().map_err(|it| Diagnostic::limit(syntax.rules[*start].span, it.to_string()))?;
    let (mut found, mut seen) = (Vec::new(), FxHashSet::from_iter([ERROR]));
    for (symbol, what) in bnf.symbols.iter().enumerate() {
        let &Symbol::Rule(index) = what else { continue };
        let rule = &syntax.rules[index];
        if !shortest.is_productive(symbol) {
            let message = format!("`{}` is unproductive: it derives no finite text", rule.name);
            let mut it = warning("unproductive", rule.span, &rule.name, message);
            if index == *start {
                it.severity = Severity::Error;
            }
            found.push(it);
        }
        for (name, span) in rule.names() {
            let is_unspelt = || speller.tokens(&Element::Name(name.into(), span)).is_none();
            if speller.lexer.types.contains_key(name) && seen.insert(name) && is_unspelt() {
                let message = format!("no text was found that the parser gets as `{name}`");
                let hint = "it is hidden, has no lexer rule, or loses to other tokens; \
                    sentences that need it are left out";
                found.push(warning("unspelt", span, name, message).note(hint));
            }
        }
    }
    match shortest.is_productive(bnf.grammar.start) {
        true => Ok(found),
        false => Err(Error::Input([found, language.warnings.clone()].concat())),
    }
}
