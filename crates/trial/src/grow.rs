//! Suites that grow: stored statements that are still valid, and new ones only for new tuples.

use crate::Tests;
use crate::production::Productions;
use crate::stored::{self, Stored, Written};
use grammar::Validity;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spec::{ContractId, Purpose, Standing};
use std::collections::BTreeMap;

/// What became of a stored suite.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Growth {
    /// How many of its statements are still valid.
    pub kept: usize,
    /// How many are not, for each reason.
    pub dropped: BTreeMap<String, usize>,
    /// How many new ones it needs.
    pub added: usize,
}

/// How each production that statements can have is written, and the way back.
struct Names<'a> {
    productions: &'a Productions<'a>,
    /// With the indices of its operands, in the order that they are written.
    written: FxHashMap<usize, (Written, Vec<usize>)>,
    /// The productions that are written alike but for their cases, by their operands.
    meant: FxHashMap<Written, FxHashMap<Vec<ContractId>, Vec<usize>>>,
    /// Each rule, and whether some of its code cannot be run.
    rules: FxHashMap<String, bool>,
}

/// Why a stored statement is not run.
enum Lapse {
    /// It is dropped, for this reason.
    Invalid(String),
    /// One of its rules is skipped, which says nothing against the statement.
    Skipped,
}

impl<'a> Names<'a> {
    fn new(productions: &'a Productions<'a>) -> Self {
        let unsupported = productions.all.iter().filter(|it| it.unsupported.is_some());
        let unsupported: FxHashSet<_> = unsupported.map(|it| it.rule).collect();
        let rules = productions.spec.rules.iter().enumerate().map(|(index, rule)| {
            let is_opaque = matches!(rule.standing, Standing::Opaque(_));
            (stored::quoted(&rule.name), is_opaque || unsupported.contains(&index))
        });
        let (written, meant) = Default::default();
        let mut names = Names { productions, written, meant, rules: rules.collect() };
        let (_, usable) = productions.grammar();
        let usable = usable.into_iter().into_group_map_by(|&index| {
            (productions.all[index].rule, productions.all[index].origin)
        });
        let covering = productions.spec.rules.iter().enumerate();
        for (index, rule) in covering.filter(|(_, rule)| rule.purpose == Purpose::Covers) {
            let mut copies = FxHashMap::default();
            for (origin, instance) in rule.instances.iter().enumerate() {
                let (pattern, order) = stored::pattern(instance);
                let operands = order.iter().map(|&it| instance.operands[it].contract).collect_vec();
                let copy = copies.entry((pattern.clone(), operands.clone()));
                let copy = *copy.and_modify(|copy| *copy += 1).or_insert(0);
                for &production in usable.get(&(index, origin)).into_iter().flatten() {
                    let (rule, case) =
                        (stored::quoted(&rule.name), productions.all[production].case);
                    let written = Written { rule, copy, case, pattern: pattern.clone() };
                    let alike = names.meant.entry(Written { case: 0, ..written.clone() });
                    alike.or_default().entry(operands.clone()).or_default().push(production);
                    names.written.insert(production, (written, order.clone()));
                }
            }
        }
        names
    }

    fn write(&self, derivation: &[usize], text: &mut String) {
        let (written, order) = &self.written[&derivation[0]];
        let operands = self.productions.operands(derivation);
        let mut operands = order.iter().map(|&index| operands[index]);
        written.write(text, |text| operands.next().into_iter().for_each(|it| self.write(it, text)));
    }

    /// The derivation of the tree that `uses` start with, or why it has none now.
    fn derivation<'w>(
        &self,
        uses: &mut impl Iterator<Item = &'w Written>,
        is_root: bool,
    ) -> Result<Vec<usize>, Lapse> {
        let written = uses.next().expect("a stored tree has each of its operands");
        let Some(&is_skipped) = self.rules.get(&written.rule) else {
            return Err(Lapse::Invalid(format!("there is no rule `{}`", written.rule)));
        };
        let operands: Vec<_> =
            (0..written.arity()).map(|_| self.derivation(uses, false)).try_collect()?;
        let result = |step: usize| self.productions.all[step].instance.result.as_ref();
        let contracts = operands.iter().flat_map(|it| result(it[0])).map(|it| it.contract);
        let alike = self.meant.get(&Written { case: 0, ..written.clone() });
        let cases =
            alike.and_then(|all| all.get(&contracts.collect_vec())).map_or(&[][..], |it| it);
        // Cases are counted by position, so a change to the rule's code may leave this one empty.
        let own = cases.iter().find(|&&step| self.productions.all[step].case == written.case);
        let meant = own.or(cases.first()).filter(|&&step| result(step).is_none() == is_root);
        let Some(&step) = meant else {
            let invalid = Lapse::Invalid(format!("`{}` no longer covers its part", written.rule));
            return Err(if is_skipped { Lapse::Skipped } else { invalid });
        };
        let in_order = self.written[&step].1.iter().zip(operands).sorted().flat_map(|it| it.1);
        Ok([step].into_iter().chain(in_order).collect())
    }
}

impl Tests<'_> {
    /// Takes the `stored` statements that are still valid in place of those chosen, of which only
    /// the ones stay that other tuples need. Gives the suite's new text too.
    ///
    /// That is the old text, less some lines and with more at its end. Nothing that narrows a run
    /// has a say in it.
    pub fn grow_from(&mut self, stored: &Stored) -> (Growth, String) {
        let (productions, seed) = (&self.productions, self.options.seed);
        let names = Names::new(productions);
        let read = |(_, steps): &(usize, Vec<usize>)| {
            let uses = &mut steps.iter().map(|&index| &stored.uses[index]);
            let derivation = names.derivation(uses, true)?;
            match productions.validity(&derivation, seed) {
                Validity::Invalid => {
                    Err(Lapse::Invalid("no values meet its conditions and make it defined".into()))
                }
                validity => Ok((derivation, validity)),
            }
        };
        let read: Vec<Result<_, Lapse>> = stored.statements.par_iter().map(read).collect();

        let (mut growth, mut gone, mut kept) =
            (Growth::default(), FxHashSet::default(), Vec::new());
        for (&(line, _), read) in stored.statements.iter().zip(read) {
            match read {
                Ok(statement) => kept.push(statement),
                Err(Lapse::Skipped) => {}
                Err(Lapse::Invalid(reason)) => {
                    *growth.dropped.entry(reason).or_default() += 1;
                    gone.insert(line);
                }
            }
        }
        // One that the solver gave up on stays, but no tuple is left to it.
        let valid = kept.iter().filter(|it| it.1 == Validity::Valid).map(|it| &it.0[..]);
        let (added, more_tuples) = self.needed_beside(&valid.collect_vec());
        (growth.kept, growth.added) = (stored.statements.len() - gone.len(), added.len());

        let lines = stored.text().lines().enumerate().filter(|(line, _)| !gone.contains(line));
        let mut text: String = lines.flat_map(|(_, line)| [line, "\n"]).collect();
        for derivation in &added {
            names.write(derivation, &mut text);
            text.push('\n');
        }
        let all = kept.into_iter().map(|it| it.0).chain(added).unique().sorted_by_key(Vec::len);
        self.derivations.splice(self.alone.., all);
        self.choice.undecided = self.choice.undecided.saturating_sub(more_tuples);
        self.selected = self.select();
        (growth, text)
    }
}
