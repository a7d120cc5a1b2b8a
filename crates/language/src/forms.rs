//! The edge forms of tokens.
//!
//! A token's rule is itself a grammar, and its forms are sentences that cover each alternative,
//! count and end of a range in it, and that the lexer gives back to this rule.

use grammar::local::{self, Reading};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::smallvec;
use source::Diagnostic;

use crate::lexer::{END, Lexer, Modes, Outcome};
use crate::lower::{Rules, Style, Terminal, lower};
use crate::syntax::Rule;
use crate::tree::Tree;

/// How many pieces with the command `more` may come before a token's last.
const MAX_PIECES: usize = 3;
/// How many runs of such pieces are followed, for each length.
const MAX_PREFIXES: usize = 256;

/// A text that is one token.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Form {
    pub text: String,
    /// The mode in which it is.
    pub mode: u16,
    /// Its type, unless it is hidden.
    pub kind: Option<usize>,
}

/// The forms of all tokens, plainest first.
pub fn all(lexer: &Lexer, all: &[Rule]) -> Result<Vec<Form>, Diagnostic> {
    let rules = Rules::new(all);
    let mut pieces: Vec<(String, &Outcome)> = Vec::new();
    for &Outcome { rule, mode, .. } in lexer.outcomes.iter().unique_by(|it| it.rule) {
        let known = pieces.len();
        // Other rules' predicates are taken to be false only if nothing else helps.
        for (style, is_alone) in [(Style::Local, false), (Style::Wide, false), (Style::Local, true)]
        {
            let matched = |text: &str| {
                let found = lexer.longest(mode, text, |it| !is_alone || it.rule == rule);
                found.filter(|&(it, length)| it.rule == rule && length == text.len()).map(|it| it.0)
            };
            if pieces.len() == known {
                let texts = of_rule(&rules, rule, style, &|text| matched(text).is_some())
                    .map_err(|error| Diagnostic::limit(all[rule].span, error.to_string()))?;
                pieces.extend(texts.into_iter().filter_map(|it| matched(&it).map(|of| (it, of))));
            }
        }
    }
    pieces.sort_by_cached_key(|(text, _)| plainness(text));

    let (mut forms, mut ended) = (Vec::new(), FxHashSet::default());
    let mut prefixes: Vec<(String, u16, Modes)> =
        (0..lexer.modes).map(|mode| (String::new(), mode, smallvec![0, mode])).collect();
    for _ in 0..=MAX_PIECES {
        let mut longer = Vec::new();
        for (prefix, mode, modes) in &prefixes {
            let mut is_used = false;
            let next = pieces.iter().enumerate().filter(|(_, it)| modes.last() == Some(&it.1.mode));
            for (piece, (text, outcome)) in next {
                let (text, mut modes) = (format!("{prefix}{text}"), modes.clone());
                if !outcome.is_partial {
                    // Each prefix and each last piece is used, but not each with each.
                    let form = Form { text, mode: *mode, kind: outcome.kind };
                    if !(is_used && ended.contains(&(*mode, piece))) && lexes_back(lexer, &form) {
                        is_used = true;
                        ended.insert((*mode, piece));
                        forms.push(form);
                    }
                } else if outcome.switch(&mut modes).is_some() {
                    longer.push((text, *mode, modes));
                }
            }
        }
        // Every piece is followed once, and only the plainest prefix takes further pieces.
        let is_first_round = prefixes.first().is_some_and(|it| it.0.is_empty());
        let plainest = prefixes.iter().unique_by(|it| (it.1, it.2.clone())).collect_vec();
        longer
            .retain(|it| is_first_round || plainest.iter().any(|first| it.0.starts_with(&first.0)));
        longer.truncate(MAX_PREFIXES);
        prefixes = longer;
    }
    forms.sort_by_cached_key(|form| plainness(&form.text));
    Ok(forms.into_iter().unique().collect())
}

fn lexes_back(lexer: &Lexer, form: &Form) -> bool {
    let (modes, end) = (&mut smallvec![0, 0, 0, form.mode], form.text.len());
    let meant = form.kind.map_or((END, end, end), |kind| (kind, 0, end));
    end > 0 && lexer.next(modes, &form.text, 0, meant.0).is_some_and(|it| it.place == meant)
}

fn of_rule(
    rules: &Rules,
    rule: usize,
    style: Style,
    is_right: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>, grammar::TooLarge> {
    let end = |_: &_| Some((Terminal::Text(vec![String::new()]), 0));
    let bnf = lower(rules, rule, style, &end);
    let text = |derivation: &[usize]| Tree::new(&bnf, derivation).plain_text(&bnf);
    let judge = |derivation: &[usize]| match is_right(&text(derivation)) {
        true => Reading::AsMeant,
        false => Reading::Refused,
    };
    let tries = if style == Style::Wide { 1 } else { 8 };
    let options =
        local::Options { strength: 1, siblings: false, room: 0, tries, seed: 0, deadline: None };
    let choice = local::choose(&bnf.grammar, &bnf.shapes, &options, &judge)?;
    let shortest = local::Shortest::new(&bnf.grammar, &bnf.shapes);
    let plain =
        shortest.is_productive(0).then(|| Tree::shortest(&bnf, &shortest, 0).plain_text(&bnf));
    let texts = choice.derivations.iter().map(|it| text(it));
    Ok(plain.filter(|it| is_right(it)).into_iter().chain(texts).unique().collect())
}

/// Orders texts: printable before others, short before long, letters and digits before signs.
fn plainness(text: &str) -> (bool, usize, usize) {
    let is_odd = |it: char| !it.is_ascii_graphic() && it != ' ' && it != '\n';
    let signs = text.chars().filter(|&it| !it.is_ascii_alphanumeric() && it != ' ').count();
    (text.contains(is_odd), text.len(), signs)
}
