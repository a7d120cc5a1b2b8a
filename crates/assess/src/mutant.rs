//! A rule with one mistake in it.
//!
//! A mutant changes the unfolded rule, in every instance that the mistake would reach if it were
//! made in the source.

use crate::clauses::{self, Extensions};
use crate::code;
use crate::words::Vocabulary;
use indexmap::IndexMap;
use itertools::Itertools;
use source::{Sources, Span};
use spec::{Instance, Line, Spec};

use std::hash::Hash;
use trial::Baseline;

/// What sort of mistake a mutant has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// Another mnemonic, or another fixed word in an operand.
    NearMiss,
    /// Two operands of an instruction change places.
    Swap,
    /// An instruction's registers are of another size.
    Width,
    /// A number in the code is off by one.
    Number,
    /// A bound in a condition is off by one.
    Bound,
    /// An extension is left out.
    Extension,
    /// A condition is left out.
    Condition,
    /// An instruction is left out.
    Instruction,
    /// A clobber is left out.
    Clobber,
    /// A `tie` or an `apart` is left out.
    Constraint,
}

impl Kind {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        match self {
            Kind::NearMiss => "near-miss",
            Kind::Swap => "swapped-operands",
            Kind::Width => "wrong-width",
            Kind::Number => "number-off-by-one",
            Kind::Bound => "bound-off-by-one",
            Kind::Extension => "dropped-extension",
            Kind::Condition => "dropped-condition",
            Kind::Instruction => "dropped-instruction",
            Kind::Clobber => "dropped-clobber",
            Kind::Constraint => "dropped-constraint",
        }
    }
}

#[derive(Clone)]
enum Edit {
    /// Of the lines that are written at the mutant's span.
    Code(code::Edit),
    Clauses(clauses::Edit),
}

/// A rule with one mistake in it.
#[derive(Clone)]
pub struct Mutant {
    /// The rule's index.
    pub rule: usize,
    /// What sort of mistake it is.
    pub kind: Kind,
    /// The mistake, in words.
    pub change: String,
    /// The line that is changed, or else the rule.
    pub span: Span,
    edit: Edit,
    /// The indices of the instances that it changes.
    instances: Vec<usize>,
}

/// Makes the mutants of one specification.
pub(crate) struct Mutator<'a> {
    spec: &'a Spec,
    vocabulary: Vocabulary,
    extensions: Extensions,
    seed: u64,
}

impl<'a> Mutator<'a> {
    pub fn new(spec: &'a Spec, seed: u64) -> Self {
        let (vocabulary, extensions) = (Vocabulary::of(&spec.machine), Extensions::of(spec));
        Mutator { spec, vocabulary, extensions, seed }
    }

    /// The mutants of the rule with this `index`. Code that the assembler would refuse makes none.
    pub fn mutants(&self, sources: &Sources, baseline: &Baseline, index: usize) -> Vec<Mutant> {
        let (spec, rule) = (self.spec, &self.spec.rules[index]);
        let lines = |instance: &Instance| {
            let lines = instance.paths.iter().flat_map(|path| &path.lines);
            let sites = |line: &Line| {
                code::sites(&line.pieces).into_iter().map(|site| (line.span, site)).collect_vec()
            };
            lines.flat_map(sites).collect()
        };
        let mut mutants = Vec::new();
        for ((span, site), instances) in with_instances(&rule.instances, lines) {
            let text = sources.text(span).trim_matches('"').split_whitespace().join(" ");
            let mutant = |edit: code::Edit| {
                let mut changed = Vec::new();
                for &at in &instances {
                    if let Some(edited) = with_lines(spec, &rule.instances[at], span, &edit) {
                        baseline.assembles((index, at), &edited).then_some(())?;
                        changed.push(at);
                    }
                }
                let change =
                    edit.describe(&text, &rule.instances[*changed.first()?], &spec.machine);
                let (kind, edit) = (edit.kind(), Edit::Code(edit));
                Some(Mutant { rule: index, kind, change, span, edit, instances: changed })
            };
            let (edits, wanted) = site.edits(&spec.machine, &self.vocabulary, self.seed);
            mutants.extend(edits.into_iter().filter_map(mutant).take(wanted));
        }
        let clauses = |own: &Instance| clauses::edits(spec, &self.extensions, rule, own);
        for (edit, instances) in with_instances(&rule.instances, clauses) {
            let change = edit.describe(&rule.instances[instances[0]], spec);
            let (kind, span, edit) = (edit.kind(), rule.span, Edit::Clauses(edit));
            mutants.push(Mutant { rule: index, kind, change, span, edit, instances });
        }
        let types = |instances: &mut dyn Iterator<Item = &Instance>| {
            instances.map(|it| main_type(spec, it)).unique().collect_vec()
        };
        let all = types(&mut rule.instances.iter());
        for mutant in &mut mutants {
            let own = types(&mut mutant.instances.iter().map(|&at| &rule.instances[at]));
            if own.len() < all.len() {
                mutant.change += &format!(", at {}", own.iter().join(" "));
            }
        }
        mutants.into_iter().unique_by(|mutant| (mutant.span, mutant.change.clone())).collect()
    }

    /// The instances that `mutant` changes, so changed, each with its index.
    pub fn instances(&self, mutant: &Mutant) -> Vec<(usize, Instance)> {
        let spec = self.spec;
        let changed = |&index: &usize| {
            let own = &spec.rules[mutant.rule].instances[index];
            Some(match &mutant.edit {
                Edit::Code(edit) => (index, with_lines(spec, own, mutant.span, edit)?),
                Edit::Clauses(edit) => (index, edit.apply(own, spec, &self.extensions)),
            })
        };
        mutant.instances.iter().filter_map(changed).collect()
    }
}

/// All that `find` finds in any instance, in order, each with the indices of those that have it.
fn with_instances<T: Clone + Eq + Hash>(
    instances: &[Instance],
    find: impl Fn(&Instance) -> Vec<T>,
) -> IndexMap<T, Vec<usize>> {
    let mut all = IndexMap::<T, Vec<usize>>::new();
    for (index, instance) in instances.iter().enumerate() {
        find(instance).into_iter().unique().for_each(|it| all.entry(it).or_default().push(index));
    }
    all
}

/// `instance` with the lines at `span` edited, if that changes it.
fn with_lines(spec: &Spec, instance: &Instance, span: Span, edit: &code::Edit) -> Option<Instance> {
    let (mut edited, mut is_changed) = (instance.clone(), false);
    for path in &mut edited.paths {
        for line in path.lines.iter_mut().filter(|line| line.span == span) {
            if let Some(pieces) = edit.apply(&line.pieces, &spec.machine) {
                (line.pieces, is_changed) = (pieces, true);
            }
        }
        path.lines.retain(|line| !line.pieces.is_empty());
    }
    is_changed.then_some(edited)
}

/// The suffix of its root, or the type of a chain rule's operand.
fn main_type(spec: &Spec, instance: &Instance) -> ir::Type {
    match instance.nodes.last() {
        Some(&(spec::Node::Operator(_, ty, _) | spec::Node::Leaf(_, ty, _))) => ty,
        _ => instance.uses().next().map_or(ir::Type::Ptr, |each| spec[each.contract].ty),
    }
}
