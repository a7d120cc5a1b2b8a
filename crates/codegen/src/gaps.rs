//! What a specification lacks to compile whole procedures.

use crate::convention::Chore;
use crate::select::{self, Surroundings};
use crate::{Convention, Generator, Problem, Template, lower};
use bits::{Answer, I256, Limits, Terms};
use formula::Int;
use machine::RegisterSet;
use source::{Diagnostic, Severity};
use spec::{NumberKind, Spec};

fn gap(span: source::Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Error, "gap", span, message)
}

pub(crate) fn no_abi(spec: &Spec) -> Diagnostic {
    gap(spec.span, "nothing says how procedures are called").note(
        "declare `abi { arguments: …  result: …  preserved: …  link: …  align: …  passes: … }`",
    )
}

impl Convention<'_> {
    /// Whether each register of `class` can be copied to one that is allocated.
    fn can_move(&self, class: RegisterSet) -> bool {
        let to = self.abi.result;
        class.iter().all(|from| from == to || self.rule(Chore::Move, &[from, to], &[]).is_some())
    }

    /// What is missing for `chore` to be done for every register and number, if anything.
    pub(crate) fn gap(&self, chore: Chore) -> Option<Diagnostic> {
        let needed = match chore {
            Chore::Move => self.usable,
            _ => self.usable | self.abi.link.into_iter().collect(),
        };
        let takes_any = |template: &&Template| {
            template.instance.registers.iter().all(|slot| (needed - slot.class).is_empty())
        };
        let rules: Vec<_> = self.rules(chore).filter(takes_any).collect();
        let lacks =
            |what: &str| gap(self.abi.span, format!("procedures need a `{}`{what}", chore.head()));
        let Some(first) = rules.first() else {
            let Some(unfit) = self.all_rules(chore).first() else { return Some(lacks("")) };
            let error = lacks(" that can stand anywhere").also(unfit.rule.span, "this one cannot");
            return Some(error.note(
                "it must take any register, have no `temp`, and clobber only flags and reserved registers that calls do not preserve",
            ));
        };
        let terms = &mut Terms::default();
        let numbers = first.instance.unknown_numbers(self.spec, terms, "");
        let given = first.instance.premises(self.spec);
        let refusals = rules.iter().map(|template| {
            let conditions = template.instance.conditions.iter();
            conditions.fold(Int::TRUE, |all, each| all.and(each.holds.clone())).negated()
        });
        let facts: Vec<_> = given.into_iter().chain(refusals).collect();
        if facts.iter().any(|fact| fact.known() == Some(I256::ZERO)) {
            return None;
        }
        let missed = spec::all_hold(terms, &numbers, &facts).ok()?;
        let Answer::Sat(model) = bits::solve(terms, &[missed], Limits::default()) else {
            return None;
        };
        let example = match first.instance.numbers.first() {
            Some(slot) if matches!(slot.kind, NumberKind::Value(_)) => {
                format!(
                    " that applies when {} is {}",
                    slot.name,
                    numbers[0].value_in(terms, &model)
                )
            }
            _ => " that always applies".into(),
        };
        Some(lacks(&example).also(first.rule.span, "this one does not"))
    }
}

impl Generator<'_> {
    /// The types whose variables cannot be passed, or cannot be assigned what is received.
    pub(crate) fn passing_gaps(&self) -> Vec<Diagnostic> {
        let Convention { spec, abi, .. } = self.convention;
        let is_covered = |tree: ir::Tree, goal| {
            let surroundings = Surroundings { frame: &[], block: 0 };
            self.selector.label(&tree, surroundings, false).best(goal).is_some()
        };
        let of_type = |&ty: &ir::Type| {
            let name = |contract: spec::ContractId| &spec[contract].name;
            let message = match abi.passed.get(&ty) {
                None => Problem::NotPassed(ty).to_string(),
                Some(&passed) if !is_covered(lower::read(0, ty), Some(passed)) => {
                    format!("no rules make a `{}` of Content.{ty}(Var), to pass it", name(passed))
                }
                Some(&passed) if !self.convention.can_move(spec[passed].registers[0].class) => {
                    format!(
                        "no `move` copies from every register that a `{}` may be in",
                        name(passed)
                    )
                }
                _ if !is_covered(lower::assign(0, ty, select::arrival(ty)), None) => {
                    let received = name(abi.received[&ty]);
                    format!("no rules cover Assign.{ty}(Var, {received}), to receive it")
                }
                _ => return None,
            };
            Some(gap(abi.span, message))
        };
        spec.variables.keys().filter_map(of_type).collect()
    }
}
