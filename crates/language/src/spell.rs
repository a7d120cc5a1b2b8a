//! Turns tokens into text that lexes back to them.

use std::sync::Mutex;

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use source::Diagnostic;

use crate::forms::{self, Form};
use crate::lexer::{END, Lexer, Modes};
use crate::lower::Terminal;
use crate::syntax::{Element, Syntax};

/// How many forms of a token, and how many separators, are tried in one place.
const MAX_FORMS: usize = 8;
const MAX_SEPARATORS: usize = 6;
/// How many spellings may fail in a sentence, besides a few for each token.
const MAX_SETBACKS: usize = 300;
/// How many earlier tokens are lexed again when one is added. The whole text is, at the end.
const WINDOW: usize = 2;
/// What the end of the input counts as. Nothing can follow it, so it should not be the cheap choice.
const END_LENGTH: u64 = 24;

pub struct Speller {
    pub lexer: Lexer,
    /// For each type, its forms, plainest first.
    pub forms: Vec<Vec<Form>>,
    /// For each mode, hidden texts.
    separators: Vec<Vec<String>>,
    /// For each type, the modes in which it has forms.
    modes: Vec<Vec<u16>>,
    neighbours: Mutex<FxHashMap<(Lexeme, Lexeme), bool>>,
}

/// A type, and the mode in which its token starts.
pub type Lexeme = (usize, u16);

/// A token to be spelt: the types that it may have, and its text if that is settled.
pub type Wanted<'a> = (&'a [usize], Option<&'a str>);

/// A token in a text, with the modes after it.
struct Laid {
    kind: usize,
    start: usize,
    end: usize,
    modes: Modes,
    /// Which of its spellings this is.
    choice: usize,
}

impl Speller {
    pub fn new(syntax: &Syntax) -> Result<Speller, Diagnostic> {
        let rules = syntax.tokens.iter().map(|it| it.rule.clone()).collect_vec();
        let lexer = Lexer::new(syntax, &rules)?;
        let mut forms = vec![Vec::new(); lexer.types.len()];
        let mut separators = vec![Vec::new(); usize::from(lexer.modes)];
        for form in forms::all(&lexer, &rules)? {
            match form.kind {
                Some(kind) => forms[kind].push(form),
                None => separators[usize::from(form.mode)].push(form.text),
            }
        }
        separators.iter_mut().for_each(|all| all.truncate(MAX_SEPARATORS));
        lexer.check(syntax)?;
        let modes = forms.iter().map(|all| all.iter().map(|it| it.mode).unique().collect());
        let mut modes = modes.collect_vec();
        modes[END] = vec![0];
        Ok(Speller { lexer, forms, separators, modes, neighbours: Mutex::default() })
    }

    /// The types that an element of a parser's rule stands for, and their least length.
    pub fn tokens(&self, element: &Element) -> Option<(Terminal, u64)> {
        let named = |element: &Element| match element {
            Element::Name(name, _) => self.lexer.types.get(name).copied(),
            _ => None,
        };
        let mut types = match element {
            Element::Except(others, _) => {
                let others = others.iter().filter_map(named).collect_vec();
                (1..self.forms.len()).filter(|kind| !others.contains(kind)).collect()
            }
            _ => vec![named(element)?],
        };
        types.retain(|&kind| kind == END || !self.forms[kind].is_empty());
        let plainest = |kind: usize| self.forms[kind].first().map_or("", |it| &it.text);
        // A word is the least likely to mean something else where any token will do.
        types.sort_by_key(|&it| {
            (!plainest(it).starts_with(char::is_alphabetic), plainest(it).len())
        });
        let length = plainest(*types.first()?).chars().count() as u64;
        Some((Terminal::Token(types), if length == 0 { END_LENGTH } else { length + 1 }))
    }

    /// The ways to write a token after `text`, best first: a separator, a type and a form.
    fn spellings<'a>(
        &'a self,
        text: &str,
        mode: u16,
        (types, settled): Wanted<'a>,
    ) -> impl Iterator<Item = (&'a str, usize, &'a str)> + use<'a> {
        let hidden = &self.separators[usize::from(mode)];
        // Other modes are for the inside of tags and strings, where a blank may not be harmless.
        let is_spaced = mode == 0 && !text.is_empty() && hidden.first().is_some_and(|it| it == " ");
        let is_in_word = text.ends_with(char::is_alphanumeric);
        let in_mode = move |is_here: bool| {
            let all =
                types.iter().flat_map(|&kind| self.forms[kind].iter().map(move |it| (kind, it)));
            let all = all.filter(move |(_, form)| (form.mode == mode) == is_here);
            let all = all.filter(move |(_, form)| settled.is_none_or(|it| it == form.text));
            all.take(if is_here { MAX_FORMS } else { 1 })
        };
        let forms = in_mode(true).chain(in_mode(false));
        let spellings = forms.flat_map(move |(kind, form)| {
            let is_spaced = is_spaced || is_in_word && form.text.starts_with(char::is_alphanumeric);
            let blank = hidden.first().filter(|it| is_spaced && *it == " ").map(|it| &**it);
            let others = hidden.iter().skip(blank.iter().len()).map(|it| &**it);
            blank.into_iter().chain([""]).chain(others).map(move |it| (it, kind, &*form.text))
        });
        (types == [END]).then_some(("", END, "")).into_iter().chain(spellings)
    }

    /// The modes at the end, if the text from token `from` on lexes as it was laid.
    fn relex(&self, text: &str, laid: &[Laid], from: usize) -> Option<Modes> {
        let before = from.checked_sub(1).map(|it| &laid[it]);
        let (mut at, mut modes) = before.map_or((0, smallvec![0]), |it| (it.end, it.modes.clone()));
        for token in &laid[from..] {
            let found = self.lexer.next(&mut modes, text, at, token.kind)?.place;
            at = (found == (token.kind, token.start, token.end)).then_some(token.end)?;
        }
        Some(modes)
    }

    /// A text for these tokens, and the type of each.
    pub fn spell(&self, wanted: &[Wanted]) -> Option<(String, Vec<usize>)> {
        let (mut text, mut laid) = (String::new(), Vec::<Laid>::new());
        let (mut first_choice, mut setbacks) = (0, MAX_SETBACKS + 4 * wanted.len());
        while let Some(&next) = wanted.get(laid.len()) {
            let index = laid.len();
            let (end, mode) =
                laid.last().map_or((0, 0), |it| (it.end, it.modes[it.modes.len() - 1]));
            text.truncate(end);
            let spellings = self.spellings(&text, mode, next).enumerate().skip(first_choice);
            for (choice, (separator, kind, form)) in spellings {
                text.extend([separator, form]);
                let (start, modes) = (end + separator.len(), Modes::new());
                laid.push(Laid { kind, start, end: text.len(), modes, choice });
                let from = if index + 1 == wanted.len() { 0 } else { index.saturating_sub(WINDOW) };
                if let Some(modes) = self.relex(&text, &laid, from) {
                    laid[index].modes = modes;
                    break;
                }
                setbacks = setbacks.checked_sub(1)?;
                laid.pop();
                text.truncate(end);
            }
            first_choice = if laid.len() > index { 0 } else { laid.pop()?.choice + 1 };
        }
        Some((text, laid.iter().map(|it| it.kind).collect()))
    }

    pub fn lexemes(&self, kind: usize) -> impl Iterator<Item = Lexeme> {
        self.modes[kind].iter().map(move |&mode| (kind, mode))
    }

    /// Whether some forms of two tokens can stand side by side, with anything hidden between.
    pub fn can_meet(&self, first: Lexeme, second: Lexeme) -> bool {
        if first.0 == END || second.0 == END {
            return second.0 == END;
        }
        let forms =
            |(kind, mode): Lexeme| self.forms[kind].iter().filter(move |it| it.mode == mode);
        let can_meet = || {
            let separators =
                [""].into_iter().chain(self.separators.iter().flatten().map(|it| &**it));
            let separators = separators.unique().collect_vec();
            let mut all = iproduct!(forms(first), forms(second), separators, 0..self.lexer.modes);
            all.any(|(left, right, separator, outer)| {
                let text = [&left.text, separator, &right.text].concat();
                let (modes, end) = (&mut smallvec![0, outer, outer, left.mode], left.text.len());
                let place = (second.0, end + separator.len(), text.len());
                self.lexer
                    .next(modes, &text, 0, first.0)
                    .is_some_and(|it| it.place == (first.0, 0, end))
                    && (self.lexer.next(modes, &text, end, second.0))
                        .is_some_and(|it| it.place == place && it.mode == right.mode)
            })
        };
        let mut known = self.neighbours.lock().expect("lexing does not panic");
        *known.entry((first, second)).or_insert_with(can_meet)
    }
}
