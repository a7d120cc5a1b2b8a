//! A whole specification.

use crate::{Abi, Contract, ContractId, Instance};
use bits::I256;
use formula::Int;
use ir::{Layout, Signature, Type};
use machine::{Machine, RegisterSet};
use source::{Diagnostic, Severity, Span};
use std::collections::BTreeMap;

/// The format that a specification came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Backstop's own.
    Burs,
    /// lcc's, in which a comparison is only ever the condition of a branch.
    Lburg,
}

/// The values that an unknown constant may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least.
    pub low: I256,
    /// The greatest.
    pub high: I256,
    /// What each is a multiple of: a power of two.
    pub alignment: u64,
}

impl Range {
    /// Every value of `ty`.
    pub fn of(ty: Type, layout: Layout) -> Range {
        let (low, high) = ty.range(layout);
        Range { low: low.into(), high: high.into(), alignment: 1 }
    }

    /// Whether `int` is in it.
    pub fn holds(self, int: Int) -> Int {
        int.clone().between(self.low, self.high).and(int.aligned(self.alignment))
    }
}

/// The signed type that is as wide as a pointer.
pub fn offset_type(layout: Layout) -> Type {
    Type::integer(layout.pointer_width, true)
        .expect("a description's pointers are as wide as some integer")
}

/// A name for where a value lives.
#[derive(Clone, Debug)]
pub struct Nonterminal {
    /// The name.
    pub name: String,
    /// Where it is declared.
    pub span: Span,
}

/// How far a rule can be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Its instances are all of it.
    Whole,
    /// Its instances can be judged, but it has others, for this reason.
    Partial(String),
    /// Its code is unknown, but by convention does what its instances say; tests may rely on it.
    Assumed(String),
    /// Its code or its conditions are unknown. Any instances give only its pattern.
    Opaque(String),
}

/// What a rule is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It covers trees.
    Covers,
    /// It copies a whole register to another.
    Move,
    /// It copies a whole register to the frame.
    Spill,
    /// It copies a whole register from the frame.
    Reload,
    /// It calls, enters or leaves a procedure.
    Linkage,
    /// It says that what the ABI passes meets the contract of what it receives.
    Agreement,
}

impl Purpose {
    /// Whether the allocator may put such a rule's code anywhere.
    pub fn is_copy(self) -> bool {
        matches!(self, Purpose::Move | Purpose::Spill | Purpose::Reload)
    }
}

/// A rule as it was written, and what it unfolds to.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Its name, which no other rule has.
    pub name: String,
    /// Its name and pattern in the source.
    pub span: Span,
    /// All of it in the source.
    pub extent: Span,
    /// How far it can be judged.
    pub standing: Standing,
    /// What it is for.
    pub purpose: Purpose,
    /// How much testing it matters, beside the usual 1.
    pub weight: u32,
    /// The nonterminals in its pattern.
    pub uses: Vec<usize>,
    /// The nonterminals that it yields; none for a statement.
    pub yields: Vec<usize>,
    /// One for each choice of types and shapes.
    pub instances: Vec<Instance>,
}

impl Rule {
    /// Whether its instances' code is its own, and so can be proved and tested.
    pub fn is_judged(&self) -> bool {
        matches!(self.standing, Standing::Whole | Standing::Partial(_))
    }

    /// Why it cannot be judged whole, if it cannot.
    pub fn caveat(&self) -> Option<&str> {
        match &self.standing {
            Standing::Whole => None,
            Standing::Partial(reason) | Standing::Assumed(reason) | Standing::Opaque(reason) => {
                Some(reason)
            }
        }
    }

    /// The finding that it is `kind`, such as `skipped`, for this reason.
    pub fn undecided(&self, kind: &'static str, reason: &str) -> Diagnostic {
        Diagnostic::new(
            Severity::Undecided,
            kind,
            self.span,
            format!("`{}` is {kind}: {reason}", self.name),
        )
        .in_rule(&self.name)
    }

    /// The finding that it is vacuous.
    pub fn never_applies(&self) -> Diagnostic {
        let message = format!(
            "`{}` can never apply: no defined tree meets its conditions and contracts",
            self.name
        );
        Diagnostic::new(Severity::Warning, "vacuous", self.span, message).in_rule(&self.name)
    }
}

/// A checked specification.
#[derive(Debug)]
pub struct Spec {
    /// The target.
    pub machine: Machine,
    /// The format that it came in.
    pub dialect: Dialect,
    /// Where findings about the whole are shown.
    pub span: Span,
    /// The nonterminals.
    pub nonterminals: Vec<Nonterminal>,
    /// What each nonterminal promises, at each type and in each shape.
    pub contracts: Vec<Contract>,
    /// The rules, in the order written. Of two equally cheap ones, the earlier wins.
    pub rules: Vec<Rule>,
    /// The machine's registers that can be allocated, less those reserved.
    pub allocatable: RegisterSet,
    /// The register that frame offsets count from.
    pub frame: Option<usize>,
    /// The offsets that objects in the frame may have.
    pub frame_offsets: Range,
    /// The addresses that symbols may have.
    pub symbols: Range,
    /// The contract that the variables of each type meet.
    pub variables: BTreeMap<Type, ContractId>,
    /// Its calling convention.
    pub abi: Option<Abi>,
    /// The operators, at each type, that it should cover.
    pub language: Vec<Signature>,
}

impl Spec {
    pub(crate) fn new(machine: Machine, dialect: Dialect, span: Span) -> Spec {
        Spec {
            allocatable: machine.allocatable,
            frame_offsets: Range::of(offset_type(machine.layout), machine.layout),
            symbols: Range::of(Type::Ptr, machine.layout),
            variables: BTreeMap::new(),
            abi: None,
            machine,
            dialect,
            span,
            nonterminals: Vec::new(),
            contracts: Vec::new(),
            rules: Vec::new(),
            frame: None,
            language: Vec::new(),
        }
    }

    /// The target's pointers and byte order.
    pub fn layout(&self) -> Layout {
        self.machine.layout
    }

    /// Whether some rule weighs other than 1.
    pub fn has_weights(&self) -> bool {
        self.rules.iter().any(|rule| rule.weight != 1)
    }

    pub(crate) fn add_contract(&mut self, contract: Contract) -> ContractId {
        self.contracts.push(contract);
        ContractId(self.contracts.len() - 1)
    }

    /// The instances of the rules that cover trees, each with the index of its rule.
    pub fn covering_instances(&self) -> impl Iterator<Item = (usize, &Instance)> {
        self.instances(Purpose::Covers)
    }

    /// The instances of the rules with this purpose, each with the index of its rule.
    pub fn instances(&self, purpose: Purpose) -> impl Iterator<Item = (usize, &Instance)> {
        let rules = self.rules.iter().enumerate().filter(move |(_, rule)| rule.purpose == purpose);
        rules.flat_map(|(index, rule)| rule.instances.iter().map(move |instance| (index, instance)))
    }
}

impl std::ops::Index<ContractId> for Spec {
    type Output = Contract;

    fn index(&self, id: ContractId) -> &Contract {
        &self.contracts[id.0]
    }
}
