//! Gives the sentences' tokens their edge forms.

use itertools::Itertools;

use crate::lower::Terminal;
use crate::syntax::Format;
use crate::{Sentence, Sentences};

/// How many places a token's form is tried in.
const PLACES_PER_FORM: usize = 16;

/// For each type, the forms that no sentence has yet, with how often each did not fit.
type Waiting = Vec<Vec<(String, usize)>>;

impl Sentences<'_> {
    /// Uses each form of each token once. If `may_add`, sentences are copied for those left over.
    pub(crate) fn place_forms(&mut self, may_add: bool) {
        let forms = self.language.speller.forms.iter();
        let texts = forms.map(|all| all.iter().map(|it| it.text.clone()).unique().collect_vec());
        let mut waiting: Waiting =
            texts.map(|all| all.into_iter().rev().map(|it| (it, 0)).collect()).collect();
        let (mut all, mut turn) = (std::mem::take(&mut self.all), 0);
        let mut hosts = vec![Vec::new(); waiting.len()];
        for sentence in &mut all {
            for word in sentence.tree.words_mut() {
                match &self.bnf.terminals[word.terminal] {
                    Terminal::Text(texts) if texts.len() > 1 => {
                        word.form = Some(texts[turn % texts.len()].clone());
                        turn += 1;
                    }
                    _ => {}
                }
            }
            if self.language.syntax.format == Format::Abnf {
                sentence.text = sentence.tree.plain_text(&self.bnf);
            }
            for kind in self.kinds(sentence).into_iter().flatten().unique() {
                if may_add && hosts[kind].len() < PLACES_PER_FORM {
                    hosts[kind].push(sentence.clone());
                }
            }
            self.fill(sentence, &mut waiting);
        }
        for (kind, hosts) in hosts.iter().enumerate() {
            for host in hosts {
                while !waiting[kind].is_empty() {
                    let mut copy = host.clone();
                    if !self.fill(&mut copy, &mut waiting) {
                        break;
                    }
                    all.push(copy);
                }
            }
        }
        self.all = all;
    }

    /// The type of each word that can only have one.
    fn kinds(&self, sentence: &Sentence) -> Vec<Option<usize>> {
        let words = sentence.tree.words().into_iter();
        let kinds = words.map(|word| match &self.bnf.terminals[word.terminal] {
            Terminal::Token(types) => types.iter().copied().exactly_one().ok(),
            Terminal::Text(_) => None,
        });
        kinds.collect()
    }

    /// Gives the sentence's tokens forms that wait, and says whether it took any.
    fn fill(&self, sentence: &mut Sentence, waiting: &mut Waiting) -> bool {
        let mut took_any = false;
        for (index, kind) in self.kinds(sentence).into_iter().enumerate() {
            let Some(forms) = kind.map(|kind| &mut waiting[kind]) else { continue };
            for _ in 0..forms.len().min(3) {
                let Some((form, failures)) = forms.pop() else { break };
                sentence.tree.words_mut()[index].form = Some(form.clone());
                if let Some((text, _)) = self.language.spell(&self.bnf, &sentence.tree) {
                    (sentence.text, took_any) = (text, true);
                    break;
                }
                sentence.tree.words_mut()[index].form = None;
                if failures < 4 * PLACES_PER_FORM {
                    forms.insert(0, (form, failures + 1));
                }
            }
        }
        took_any
    }
}
