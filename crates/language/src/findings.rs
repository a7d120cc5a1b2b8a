//! What choosing the sentences showed about the grammar.

use grammar::local::{Fate, Reading, Tuple};
use itertools::Itertools;
use source::{Diagnostic, Severity};

use crate::Sentences;
use crate::judge::Judge;
use crate::lower::Role;
use crate::syntax::Format;

/// How many undecided tuples, and how many conflicts, are named.
const MAX_NAMED: usize = 10;

impl Sentences<'_> {
    pub(crate) fn findings_on(&self, tuples: &[Tuple], judge: &Judge) -> Vec<Diagnostic> {
        let alternatives = tuples.iter().filter_map(|it| self.unreached(it));
        let undecided = tuples.iter().filter(|it| it.fate == Fate::Undecided);
        let undecided = undecided.sorted_by_key(|it| it.productions.len()).take(MAX_NAMED);
        let undecided = undecided.map(|tuple| {
            let message = format!("no sentence was found for {}", self.names(tuple));
            let why = "each text tried lexes as other tokens, actions being ignored, or breaks precedence";
            self.finding(Severity::Undecided, "undecided", tuple, message).note(why)
        });
        let warnings = alternatives.chain(self.conflicts(tuples, judge));
        warnings.sorted_by_key(Diagnostic::span).chain(undecided).collect()
    }

    fn names(&self, tuple: &Tuple) -> String {
        tuple.productions.iter().map(|&it| format!("`{}`", self.name(it))).join(", ")
    }

    fn finding(
        &self,
        severity: Severity,
        kind: &'static str,
        tuple: &Tuple,
        message: String,
    ) -> Diagnostic {
        let origin = &self.bnf.origins[tuple.productions[tuple.productions.len() - 1]];
        let rule = &self.language.syntax.rules[origin.rule].name;
        Diagnostic::new(severity, kind, origin.span, message).in_rule(rule)
    }

    fn unreached(&self, tuple: &Tuple) -> Option<Diagnostic> {
        let &[only] = &tuple.productions[..] else { return None };
        let is_count = matches!(self.bnf.origins[only].role, Role::Count(_));
        let (kind, why) = match (tuple.fate, self.language.syntax.format) {
            (Fate::Shadowed, _) if !is_count => {
                ("shadowed", "the parser reads every text tried for it another way")
            }
            (Fate::Impossible, Format::Bison) => {
                ("unspelt", "precedence rules it out, or the lexer cannot keep its tokens apart")
            }
            (Fate::Impossible, _) => ("unspelt", "the lexer cannot keep its tokens apart"),
            _ => return None,
        };
        let message = format!("no sentence reaches {}: {why}", self.names(tuple));
        Some(self.finding(Severity::Warning, kind, tuple, message))
    }

    /// The sentences that Bison's parser refuses. Each is there for a tuple that has no other.
    fn conflicts(&self, tuples: &[Tuple], judge: &Judge) -> Vec<Diagnostic> {
        let all = self.all.iter().filter(|_| self.language.syntax.format == Format::Bison);
        let refused = all.filter_map(|sentence| {
            let (text, reading) = judge.sentence(&sentence.tree)?;
            let held = sentence.holds.iter().map(|&it| &tuples[it as usize]);
            let smallest = held.min_by_key(|it| it.productions.len())?;
            (reading == Reading::As(Vec::new())).then_some((text, smallest))
        });
        let refused = refused.unique_by(|it| it.0.clone()).collect_vec();
        let named = refused.iter().unique_by(|it| it.1.productions.last()).take(MAX_NAMED);
        let finding = |(text, tuple): &(String, &Tuple)| {
            let message = format!("Bison's parser refuses the sentence {text:?}");
            let why = format!("it settles a conflict against {}", self.names(tuple));
            let count = format!("it refuses {} of the sentences", refused.len());
            self.finding(Severity::Warning, "conflict", tuple, message).note(why).note(count)
        };
        named.map(finding).collect()
    }
}
