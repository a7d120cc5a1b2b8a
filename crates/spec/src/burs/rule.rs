//! Unfolding a rule into its instances.

use super::Reader;
use super::pattern::Draft;
use super::syntax::{Clauses, Head, Outcome, Pattern, RuleSyntax};
use crate::MAX_PATTERN_NODES;
use crate::{Condition, Instance, MAX_INSTANCES, Path, Purpose, Role, Rule, Standing};
use formula::{Expr, ExprKind, Int, Leaf, Locals, Loop, Name, Result, Value};
use ir::{Op, Place, Type};
use itertools::Itertools;
use rayon::prelude::*;
use source::{Diagnostic, Diagnostics, Span};

/// The greatest weight of a rule.
const MAX_WEIGHT: u32 = 10_000;

impl<'a> Reader<'a> {
    /// Unfolds the rules, which keep their order.
    pub(super) fn rules(&mut self, all: &[&'a RuleSyntax], errors: &mut Diagnostics) -> Vec<Rule> {
        // A copy adds a contract. The others change nothing, and so can be unfolded side by side.
        let copy = |syntax: &&'a RuleSyntax| {
            let Head::Copies(copy) = &syntax.head else { return None };
            let mut own = Diagnostics::default();
            let only = self.check_names(syntax, &mut own).then(|| {
                let only = self.copy_instance(syntax, copy, &mut own);
                (copy.purpose, only.map(|only| vec![only]))
            });
            Some(self.with_errors(syntax, only, own))
        };
        let copies: Vec<_> = all.iter().map(copy).collect();
        let each = |(syntax, copy): (&&'a RuleSyntax, Option<_>)| match &syntax.head {
            Head::Covers(pattern, outcome) => self.rule(syntax, pattern, outcome.as_ref()),
            Head::Copies(_) => copy.unwrap_or_default(),
        };
        let (rules, found): (Vec<_>, Vec<_>) = all.par_iter().zip(copies).map(each).unzip();
        errors.extend(found.into_iter().flatten());
        rules.into_iter().flatten().collect()
    }

    fn rule(
        &self,
        syntax: &'a RuleSyntax,
        pattern: &'a Pattern,
        outcome: Option<&Outcome>,
    ) -> (Option<Rule>, Vec<Diagnostic>) {
        let mut own = Diagnostics::default();
        if !self.check_names(syntax, &mut own) {
            return self.with_errors(syntax, None, own);
        }
        let linkage = Op::named(&pattern.head.text).filter(|op| op.is_linkage());
        let unfolded = match (linkage, &self.spec.abi) {
            (None, _) => (Purpose::Covers, self.instances(syntax, pattern, outcome, &mut own)),
            (Some(op), Some(abi)) => {
                let only = self.linkage_instance(abi, syntax, (op, pattern, outcome), &mut own);
                (Purpose::Linkage, only.map(|only| vec![only]))
            }
            (Some(_), None) => return (Some(self.without_abi(syntax, pattern)), Vec::new()),
        };
        self.with_errors(syntax, Some(unfolded), own)
    }

    /// The rule, unless it was unfit to be unfolded, and all of its errors.
    fn with_errors(
        &self,
        syntax: &RuleSyntax,
        unfolded: Option<(Purpose, Result<Vec<Instance>>)>,
        mut own: Diagnostics,
    ) -> (Option<Rule>, Vec<Diagnostic>) {
        let name = &syntax.name.text;
        let rule = unfolded.map(|(purpose, instances)| {
            let instances = own.keep(instances).unwrap_or_default();
            let weight = own.keep(self.weight(&syntax.clauses)).unwrap_or(1);
            Rule { weight, ..self.unfolded(name, (syntax.span, syntax.extent), purpose, instances) }
        });
        (rule, own.into_sorted().into_iter().map(|error| error.in_rule(name)).collect())
    }

    /// The rule that `instances` are all of.
    pub(super) fn unfolded(
        &self,
        name: &str,
        (span, extent): (Span, Span),
        purpose: Purpose,
        instances: Vec<Instance>,
    ) -> Rule {
        // A copy's contract belongs to no nonterminal.
        let own = || instances.iter().filter(|_| !purpose.is_copy());
        let nonterminal = |each: &crate::Use| self.spec[each.contract].nonterminal;
        Rule {
            name: name.to_owned(),
            span,
            extent,
            standing: Standing::Whole,
            purpose,
            weight: 1,
            uses: own().flat_map(|each| &each.operands).map(nonterminal).unique().collect(),
            yields: own().flat_map(|each| &each.result).map(nonterminal).unique().collect(),
            instances,
        }
    }

    fn without_abi(&self, syntax: &RuleSyntax, pattern: &Pattern) -> Rule {
        let used = pattern.all().into_iter();
        let used = used.filter_map(|part| self.nonterminals.get(part.head.text.as_str()));
        Rule {
            standing: Standing::Opaque("there is no `abi` to judge calls and returns by".into()),
            uses: used.map(|declared| declared.index).collect(),
            ..self.unfolded(
                &syntax.name.text,
                (syntax.span, syntax.extent),
                Purpose::Linkage,
                Vec::new(),
            )
        }
    }

    fn weight(&self, clauses: &Clauses) -> Result<u32> {
        let Some(expr) = &clauses.weight else { return Ok(1) };
        let weight = u32::try_from(self.elaborator().constant(expr, &Locals::default())?);
        let out_of_range =
            || Diagnostic::mistyped(expr.span, format!("a weight is from 0 to {MAX_WEIGHT}"));
        weight.ok().filter(|&weight| weight <= MAX_WEIGHT).ok_or_else(out_of_range)
    }

    fn instances(
        &self,
        syntax: &'a RuleSyntax,
        pattern: &'a Pattern,
        outcome: Option<&Outcome>,
        errors: &mut Diagnostics,
    ) -> Result<Vec<Instance>> {
        if pattern.all().len() > MAX_PATTERN_NODES {
            return Err(Diagnostic::limit(
                pattern.span,
                format!("a pattern has at most {MAX_PATTERN_NODES} nodes"),
            ));
        }
        let loops: Vec<Loop> =
            syntax.clauses.loops.iter().map(|each| self.spread_type_sets(each)).collect();
        let mut instances = Vec::new();
        for row in formula::rows(&loops)? {
            let mut start = Draft::of(&syntax.clauses);
            start.locals.expressions.splice(..0, row);
            let drafts = self.unfold(pattern, None, &start)?;
            if drafts.is_empty() {
                return Err(self.untypable(pattern, &start));
            }
            let mut types = Vec::new();
            let before = instances.len();
            for (mut draft, root) in drafts {
                self.add_temps(&mut draft, &syntax.clauses);
                match (draft.instance.place(&self.spec, root), outcome) {
                    (None, None) => instances.push(self.finish(draft, syntax, errors)),
                    (Some(Place::Value(ty)), Some(outcome)) => {
                        types.push(ty);
                        for draft in self.with_results(&draft, outcome, ty)? {
                            instances.push(self.finish(draft, syntax, errors));
                        }
                    }
                    (None, Some(_)) => {
                        return Err(Diagnostic::mistyped(
                            syntax.span,
                            "a statement yields nothing",
                        )
                        .note("leave out the `->`"));
                    }
                    _ => {
                        return Err(Diagnostic::mistyped(
                            syntax.span,
                            "an expression must yield a nonterminal",
                        )
                        .note("add `-> d: NONTERMINAL`"));
                    }
                }
                if instances.len() > MAX_INSTANCES {
                    return Err(Diagnostic::limit(
                        syntax.span,
                        format!("this rule has more than {MAX_INSTANCES} instances"),
                    ));
                }
            }
            if let (Some(outcome), true) = (outcome, instances.len() == before) {
                let result = outcome.branches()[0].1;
                let message = format!(
                    "`{}` does not hold a value of {}",
                    start.resolve(&result.nonterminal).text,
                    types.iter().unique().join(" or ")
                );
                return Err(Diagnostic::mistyped(result.span, message)
                    .also(pattern.span, "the value of this"));
            }
        }
        Ok(instances)
    }

    /// `for T in word`, with the set's types in place of its name.
    fn spread_type_sets(&self, each: &Loop) -> Loop {
        let spread = |expr: &Expr| match &expr.kind {
            ExprKind::Name(name) if self.type_sets.contains_key(name.as_str()) => self.type_sets
                [name.as_str()]
            .iter()
            .map(|ty| Expr { kind: ExprKind::Name(ty.name().into()), span: expr.span })
            .collect(),
            _ => vec![expr.clone()],
        };
        let rows = each
            .rows
            .iter()
            .flat_map(|row| row.iter().map(spread).multi_cartesian_product().take(MAX_INSTANCES));
        Loop { names: each.names.clone(), rows: rows.collect() }
    }

    fn with_results(
        &self,
        draft: &Draft<'a>,
        outcome: &Outcome,
        ty: Type,
    ) -> Result<Vec<Draft<'a>>> {
        let mut drafts = Vec::new();
        for (turns, result) in outcome.branches() {
            let mut draft = draft.clone();
            let mut chosen = Int::TRUE;
            for &(expr, way) in &turns {
                let condition = self.selection_time(expr, &draft.locals)?;
                chosen = chosen.and(if way { condition } else { condition.negated() });
            }
            if chosen.known().is_none_or(|known| known != 0)
                && self.add_result(&mut draft, result, ty)?
            {
                draft.instance.conditions.extend(
                    turns.last().map(|(expr, _)| Condition { holds: chosen, span: expr.span }),
                );
                drafts.push(draft);
            }
        }
        Ok(drafts)
    }

    pub(super) fn add_temps(&self, draft: &mut Draft, clauses: &Clauses) {
        for temp in &clauses.temps {
            let slot = draft.instance.add_register(&temp.text, self.spec.allocatable, Role::Temp);
            draft.locals.bind(&temp.text, self.register_value(&draft.instance, slot));
        }
    }

    /// A number that is needed to choose the rule, before any register is.
    pub(super) fn selection_time(&self, expr: &Expr, locals: &Locals) -> Result<Int> {
        let int = self.elaborator().int(expr, locals)?;
        if !int.register_pairs().is_empty() {
            return Err(Diagnostic::mistyped(
                expr.span,
                "registers are chosen after rules are; `same` belongs in an `emit`",
            ));
        }
        Ok(int)
    }

    /// Adds the clauses. Each one's error is recorded, so that a rule's errors show together.
    pub(super) fn finish(
        &self,
        draft: Draft,
        syntax: &RuleSyntax,
        errors: &mut Diagnostics,
    ) -> Instance {
        let Draft { mut instance, locals, .. } = draft;
        let clauses = &syntax.clauses;
        for when in &clauses.whens {
            instance.conditions.extend(
                errors
                    .keep(self.selection_time(when, &locals))
                    .map(|holds| Condition { holds, span: when.span }),
            );
        }
        errors.keep(self.constrain(&mut instance, clauses, &locals));
        let code = clauses.emit.as_deref().unwrap_or_default();
        if let Some(paths) = errors.keep(self.paths(
            vec![Path::always(Vec::new())],
            code,
            &locals,
            &instance.operands,
            (0, &mut 0),
        )) {
            instance.paths = paths;
        }
        if !instance.has_plain_assignment(&self.spec) {
            let error = Diagnostic::mistyped(
                syntax.span,
                "no choice of registers meets this rule's constraints",
            );
            errors.push(
                error.note(
                    "operands may hold different values, so each needs a register of its own",
                ),
            );
        }
        instance.cost = match &clauses.cost {
            Some(cost) => errors.keep(self.selection_time(cost, &locals)).unwrap_or(Int::TRUE),
            None => self.instruction_count(&instance.paths),
        };
        instance
    }

    fn instruction_count(&self, paths: &[Path]) -> Int {
        let count = |path: &Path| {
            path.lines
                .iter()
                .map(|line| self.spec.machine.count_instructions(&line.outline()) as u64)
                .sum::<u64>()
        };
        let most = Int::literal(paths.iter().map(count).max().unwrap_or(0));
        if paths.iter().any(Path::depends_on_registers) {
            return most;
        }
        let shorter = paths.iter().filter(|path| Int::literal(count(path)) != most);
        shorter.fold(most.clone(), |rest, path| {
            path.taken.clone().choose(Int::literal(count(path)), rest)
        })
    }

    pub(super) fn constrain(
        &self,
        instance: &mut Instance,
        clauses: &Clauses,
        locals: &Locals,
    ) -> Result<()> {
        let slot = |name: &Name| match locals.get(&name.text) {
            Some(Value::Register(Leaf::Input(slot), _)) => Ok(*slot),
            Some(other) => Err(other.in_place_of("a register", name.span)),
            None => Err(Diagnostic::unknown(
                name.span,
                "register",
                &name.text,
                locals.values.iter().map(|(name, _)| name.as_str()),
            )),
        };
        for (name, class) in &clauses.pins {
            let pinned = &mut instance.registers[slot(name)?];
            pinned.class = pinned.class & self.classes.find(class)?;
            if (pinned.class & self.spec.allocatable).is_empty() {
                return Err(Diagnostic::mistyped(
                    class.span,
                    format!("the allocator can never put `{}` here", name.text),
                ));
            }
        }
        for names in &clauses.ties {
            let slots = names.iter().map(slot).collect::<Result<Vec<_>>>()?;
            instance.tied.extend(slots.into_iter().tuple_combinations::<(_, _)>());
        }
        for names in &clauses.aparts {
            // An operand with fields stands for all of their registers.
            let slots = |name: &Name| match locals.get(&name.text) {
                Some(&Value::Operand(index)) => Ok(instance.operands[index].registers.to_vec()),
                _ => slot(name).map(|only| vec![only]),
            };
            let others = names[1..].iter().map(slots).collect::<Result<Vec<_>>>()?.concat();
            let pairs = slots(&names[0])?.into_iter().cartesian_product(others);
            instance.apart.extend(pairs);
        }
        for name in &clauses.clobbers {
            instance.clobbers = instance.clobbers | self.classes.find(name)?;
            if self.spec.frame.is_some_and(|frame| instance.clobbers.contains(frame)) {
                return Err(Diagnostic::mistyped(
                    name.span,
                    "the frame's register is always live, so no rule may clobber it",
                ));
            }
        }
        Ok(())
    }
}
