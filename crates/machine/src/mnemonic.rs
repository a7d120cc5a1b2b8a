//! The forms of one mnemonic, filed so that a statement need not be read against them all.

use crate::model::Element;
use crate::tokens::{Kind, Token};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// Up to this many forms are tried sooner than they are looked up.
const FEW: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Mnemonic {
    /// In the order of the description.
    pub forms: Vec<usize>,
    /// Each form once, under a token that it spells out, in lower case.
    by_token: FxHashMap<String, Vec<usize>>,
}

impl Mnemonic {
    /// Files `form` under whichever of its tokens has the fewest so far.
    pub fn add(&mut self, form: usize, elements: &[Element]) {
        let tokens = elements.iter().filter_map(|element| match element {
            Element::Literal(text) => Some(text.to_ascii_lowercase()),
            Element::Hole(_) => None,
        });
        let rarest = tokens.rev().min_by_key(|token| self.by_token.get(token).map(Vec::len));
        self.by_token.entry(rarest.expect("it has a mnemonic")).or_default().push(form);
        self.forms.push(form);
    }

    /// In order, forms among which are all that `tokens` can be read as.
    pub fn candidates(&self, tokens: &[Token]) -> Cow<'_, [usize]> {
        // An unknown number may be printed as any digits that a form spells out.
        let is_unknown = |token: &Token| matches!(token.kind, Kind::Sign(_) | Kind::Magnitude(_));
        if self.forms.len() <= FEW || tokens.iter().any(is_unknown) {
            return Cow::Borrowed(&self.forms);
        }
        let filed = |token: &Token| self.by_token.get(&token.text.to_ascii_lowercase());
        let mut forms: Vec<_> = tokens.iter().filter_map(filed).flatten().copied().collect();
        forms.sort_unstable();
        forms.dedup();
        Cow::Owned(forms)
    }
}
