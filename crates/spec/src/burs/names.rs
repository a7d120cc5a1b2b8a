//! Checking a rule's names before its types, so that every misspelling is reported in one run,
//! even in a branch that no instance takes.

use super::Reader;
use super::syntax::{Emit, Head, RuleSyntax};
use formula::{Expr, ExprKind, Name, Part};
use ir::{Op, Type};
use source::{Diagnostic, Diagnostics};

impl Reader<'_> {
    pub(super) fn check_sequences(&self, errors: &mut Diagnostics) {
        for sequence in self.sequences.values() {
            let parameters: Vec<&str> =
                sequence.parameters.iter().map(|name| name.text.as_str()).collect();
            self.check_code(&sequence.body, &parameters, errors);
        }
    }

    /// Gives whether the rule is fit to be unfolded.
    pub(super) fn check_names(&self, rule: &RuleSyntax, errors: &mut Diagnostics) -> bool {
        let mut own = Diagnostics::default();
        let clauses = &rule.clauses;
        let loop_names = || clauses.loops.iter().flat_map(|each| &each.names);
        let mut bound: Vec<&Name> = loop_names()
            .chain(clauses.withs.iter().map(|(name, _)| name))
            .chain(&clauses.temps)
            .collect();
        let mut expressions: Vec<&Expr> = clauses
            .whens
            .iter()
            .chain(&clauses.cost)
            .chain(clauses.withs.iter().map(|(_, expr)| expr))
            .collect();
        let is_type_set = |expr: &&Expr| matches!(&expr.kind, ExprKind::Name(name) if self.type_sets.contains_key(name.as_str()));
        expressions.extend(
            clauses
                .loops
                .iter()
                .flat_map(|each| each.rows.iter().flatten())
                .filter(|expr| !is_type_set(expr)),
        );
        let (mut heads, mut suffixes, mut subtrees) = (Vec::new(), Vec::new(), Vec::new());
        match &rule.head {
            Head::Copies(copy) => bound.extend([&copy.from, &copy.to]),
            Head::Covers(pattern, outcome) => {
                for part in pattern.all() {
                    let repeat = part.name.is_none()
                        && subtrees.iter().any(|name: &&Name| name.text == part.head.text);
                    heads.extend((!repeat).then_some(&part.head));
                    suffixes.extend(&part.suffixes);
                    subtrees.extend(
                        part.name
                            .iter()
                            .filter(|name| {
                                subtrees.iter().all(|seen: &&Name| seen.text != name.text)
                            })
                            .collect::<Vec<_>>(),
                    );
                }
                let mut results: Vec<&Name> = Vec::new();
                for (turns, result) in outcome.iter().flat_map(|outcome| outcome.branches()) {
                    heads.push(&result.nonterminal);
                    suffixes.extend(&result.suffixes);
                    results.extend(
                        result
                            .name
                            .iter()
                            .filter(|name| results.iter().all(|seen| seen.text != name.text))
                            .collect::<Vec<_>>(),
                    );
                    expressions.extend(
                        turns
                            .iter()
                            .map(|(condition, _)| *condition)
                            .chain(result.arguments.iter().flatten()),
                    );
                }
                bound.extend(subtrees.into_iter().chain(results));
            }
        }
        bound.sort_by_key(|name| name.span);
        for (index, name) in bound.iter().enumerate() {
            if let Some(first) = bound[..index].iter().find(|earlier| earlier.text == name.text) {
                let error = Diagnostic::duplicate(name.span, "name", &name.text)
                    .also(first.span, "first here");
                let is_result = matches!(&rule.head, Head::Covers(pattern, _) if name.span.start > pattern.span.end && name.span.end <= rule.span.end);
                own.push(if is_result {
                    error.note("`tie d a` puts two names in one register")
                } else {
                    error
                });
            }
        }
        let variables = || loop_names().map(|name| name.text.as_str());
        let known_heads = || {
            self.nonterminals
                .keys()
                .copied()
                .chain(Op::ALL.iter().map(|op| op.name()))
                .chain(variables())
        };
        for head in &heads {
            if !self.broken.contains(&head.text) && !known_heads().any(|known| known == head.text) {
                let what = if head.text.starts_with(char::is_uppercase) {
                    "operator"
                } else {
                    "nonterminal"
                };
                own.push(Diagnostic::unknown(head.span, what, &head.text, known_heads()));
            }
        }
        let uses_broken = heads.iter().any(|head| self.broken.contains(&head.text));
        let shapes = || {
            self.nonterminals
                .values()
                .flat_map(|declared| declared.shapes)
                .flat_map(|shape| &shape.name)
        };
        let known_suffixes = || {
            Type::ALL
                .iter()
                .map(|ty| ty.name())
                .chain(variables())
                .chain(shapes().map(|name| name.text.as_str()))
        };
        for suffix in suffixes
            .iter()
            .filter(|suffix| !uses_broken && !known_suffixes().any(|known| known == suffix.text))
        {
            let error = Diagnostic::unknown(suffix.span, "type", &suffix.text, known_suffixes());
            own.push(if suffix.text.len() == 1 {
                error.note(format!("bind it with `for {} in i32 u32`", suffix.text))
            } else {
                error
            });
        }
        let local: Vec<&str> = bound
            .iter()
            .map(|name| name.text.as_str())
            .chain(self.broken.iter().map(String::as_str))
            .collect();
        expressions
            .into_iter()
            .for_each(|expr| self.definitions.check_names(expr, &local, &mut own));
        self.check_code(clauses.emit.as_deref().unwrap_or_default(), &local, &mut own);
        let fit = own.is_empty() && !uses_broken;
        errors.extend(own.into_sorted());
        fit
    }

    fn check_code(&self, code: &[Emit], local: &[&str], errors: &mut Diagnostics) {
        for emit in code {
            match emit {
                Emit::Line(template) => {
                    for part in &template.parts {
                        if let Part::Hole(expr, _) = part {
                            self.definitions.check_names(expr, local, errors);
                        }
                    }
                }
                Emit::Call(name, arguments) => {
                    if !self.sequences.contains_key(name.text.as_str())
                        && !self.broken.contains(&name.text)
                    {
                        errors.push(Diagnostic::unknown(
                            name.span,
                            "sequence",
                            &name.text,
                            self.sequences.keys().copied(),
                        ));
                    }
                    arguments
                        .iter()
                        .for_each(|argument| self.definitions.check_names(argument, local, errors));
                }
                Emit::If(condition, then, otherwise) => {
                    self.definitions.check_names(condition, local, errors);
                    self.check_code(then, local, errors);
                    self.check_code(otherwise, local, errors);
                }
            }
        }
    }
}
