//! Least-cost covers, by labelling a tree from its leaves up.
//!
//! A rule's condition may look at its operands' fields, so a node keeps its cheapest offer for each
//! nonterminal and each choice of numbers in that nonterminal's fields.

use crate::cover::{Cover, Numbers, Template};
use bits::I256;
use ir::{Layout, Op, Tree, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spec::{ContractId, Node, Purpose, Spec};

/// The most offers kept for one node. Only chain rules that keep making new numbers come near it.
const MAX_OFFERS: usize = 1024;

/// What a tree's leaves stand for.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    /// The offset of each object in the frame.
    pub frame: &'a [u64],
    /// The block that the tree is in.
    pub block: usize,
}

/// One way of making a nonterminal, or a statement, of a node.
#[derive(Clone)]
pub(crate) struct Offer {
    /// What it makes; nothing, if a statement.
    pub yields: Option<ContractId>,
    pub fields: SmallVec<[I256; 2]>,
    /// The cost of the node's whole subtree.
    pub cost: u64,
    /// The index of its template; none, if the value is simply there.
    pub template: Option<usize>,
    numbers: Numbers,
    variables: SmallVec<[usize; 2]>,
    targets: SmallVec<[usize; 2]>,
    /// The offer taken for each operand.
    pub operands: SmallVec<[usize; 3]>,
    /// The node that it is for.
    pub node: usize,
}

pub(crate) struct Subject<'t> {
    pub tree: &'t Tree,
    pub operands: SmallVec<[usize; 3]>,
    /// Its best offers.
    best: SmallVec<[(Option<ContractId>, usize); 8]>,
}

/// A specification's rules, indexed for matching.
pub(crate) struct Selector<'a> {
    pub spec: &'a Spec,
    /// In the order of the rules, which breaks ties.
    pub templates: Vec<Template<'a>>,
    by_root: FxHashMap<(Op, Type), Vec<usize>>,
    /// For each contract, the chain rules that start from it.
    chains: Vec<Vec<usize>>,
}

/// A labelled tree.
pub(crate) struct Labels<'a, 't> {
    pub selector: &'a Selector<'a>,
    surroundings: Surroundings<'t>,
    /// The tree's nodes, with the root last.
    pub nodes: Vec<Subject<'t>>,
    pub offers: Vec<Offer>,
    /// Whether offers that lose at once are kept too, to be shown.
    keeps_all: bool,
}

/// The tree that stands for an argument or a result as it arrives.
pub(crate) fn arrival(ty: Type) -> Tree {
    Tree::leaf(Op::Call, ty, 0)
}

/// The number that `tree` is compiled as, if it is made of constants.
fn constant(tree: &Tree, layout: Layout) -> Option<i128> {
    let (first, last) = match (tree.op, &tree.operands[..]) {
        (Op::Const, _) => return Some(tree.number),
        (Op::Content, _) | (_, []) => return None,
        (_, [only]) => (constant(only, layout)?, 0),
        (_, [first, last, ..]) => (constant(first, layout)?, constant(last, layout)?),
    };
    match ir::apply(layout, tree.op, tree.ty, first, last) {
        Ok(bits) => Some(tree.value_type().number(layout, bits)),
        Err(_) => Some(first),
    }
}

/// Whether constants make a division or a shift undefined.
fn is_never_defined(tree: &Tree, layout: Layout) -> bool {
    let (Op::Div | Op::Rem | Op::ShiftLeft | Op::ShiftRight, [first, last]) =
        (tree.op, &tree.operands[..])
    else {
        return false;
    };
    let is_undefined = |last| {
        ir::apply(layout, tree.op, tree.ty, constant(first, layout).unwrap_or(1), last).is_err()
    };
    constant(last, layout).is_some_and(is_undefined)
}

impl<'a> Selector<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let templates = Template::all(spec, |purpose, _| purpose == Purpose::Covers);
        let mut by_root: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut chains = vec![Vec::new(); spec.contracts.len()];
        for (index, Template { instance, .. }) in templates.iter().enumerate() {
            match instance.nodes[instance.root()] {
                Node::Operator(op, ty, _) | Node::Leaf(op, ty, _) => {
                    by_root.entry((op, ty)).or_default().push(index)
                }
                _ => chains[instance.operands[0].contract.0].push(index),
            }
        }
        Selector { spec, templates, by_root, chains }
    }

    pub fn label<'s, 't>(
        &'s self,
        tree: &'t Tree,
        surroundings: Surroundings<'t>,
        keeps_all: bool,
    ) -> Labels<'s, 't> {
        let (nodes, offers) = (Vec::with_capacity(16), Vec::with_capacity(48));
        let mut labels = Labels { selector: self, surroundings, nodes, offers, keeps_all };
        labels.label(tree);
        labels
    }
}

impl<'a, 't> Labels<'a, 't> {
    fn label(&mut self, tree: &'t Tree) -> usize {
        // Rules are proved only of defined trees, and might not even assemble here. Any value will do.
        if is_never_defined(tree, self.selector.spec.layout()) {
            return self.label(&tree.operands[0]);
        }
        let operands = tree.operands.iter().map(|operand| self.label(operand)).collect();
        let (node, selector) = (self.nodes.len(), self.selector);
        self.nodes.push(Subject { tree, operands, best: SmallVec::new() });
        let mut next = self.offers.len();
        if tree.op == Op::Call {
            let received = selector.spec.abi.as_ref().and_then(|abi| abi.received.get(&tree.ty));
            if let Some(&contract) = received {
                self.consider(Offer { yields: Some(contract), ..Offer::empty(node, None) });
            }
        }
        for &template in selector.by_root.get(&(tree.op, tree.ty)).into_iter().flatten() {
            self.try_pattern(template, node);
        }
        while let Some(offer) = self.offers.get(next) {
            let is_best =
                |&contract: &ContractId| self.nodes[node].best.contains(&(Some(contract), next));
            if let Some(contract) = offer.yields.filter(is_best) {
                for &template in &selector.chains[contract.0] {
                    let mut offer = self.start(template, node);
                    self.take(&mut offer, 0, next);
                    self.complete(offer);
                }
            }
            next += 1;
        }
        node
    }

    fn start(&self, template: usize, node: usize) -> Offer {
        let instance = self.selector.templates[template].instance;
        Offer {
            numbers: smallvec![I256::ZERO; instance.numbers.len()],
            variables: smallvec![0; instance.variables.len()],
            operands: smallvec![0; instance.operands.len()],
            ..Offer::empty(node, Some(template))
        }
    }

    /// The node that each node of the pattern matches, if the pattern fits at `root`.
    fn matches(&self, template: &Template, root: usize) -> Option<SmallVec<[usize; 8]>> {
        let (spec, instance) = (template.spec, template.instance);
        let mut matched: SmallVec<[usize; 8]> = smallvec![usize::MAX; instance.nodes.len()];
        matched[instance.root()] = root;
        for (index, part) in instance.nodes.iter().enumerate().rev() {
            let Subject { tree, operands, best } = &self.nodes[matched[index]];
            let fits = match *part {
                Node::Operator(op, ty, _) | Node::Leaf(op, ty, _) => {
                    tree.op == op && (tree.ty == ty || !op.has_suffix())
                }
                Node::Variable(variable) => {
                    let contract = instance.variables[variable].home.contract;
                    (tree.op, tree.ty) == (Op::Var, spec[contract].ty)
                }
                Node::Operand(operand) => {
                    let wanted = Some(instance.operands[operand].contract);
                    best.iter().any(|&(yields, _)| yields == wanted)
                }
            };
            if !fits {
                return None;
            }
            let Node::Operator(_, _, under) = part else { continue };
            for (&inner, &node) in under.iter().zip(operands) {
                let earlier = std::mem::replace(&mut matched[inner], node);
                if earlier != usize::MAX && self.nodes[earlier].tree != self.nodes[node].tree {
                    return None;
                }
            }
        }
        Some(matched)
    }

    fn try_pattern(&mut self, index: usize, root: usize) {
        let template = &self.selector.templates[index];
        let Some(matched) = self.matches(template, root) else { return };
        let mut offer = self.start(index, root);
        for (part, &node) in template.instance.nodes.iter().zip(&matched) {
            let number = self.nodes[node].tree.number;
            match *part {
                Node::Leaf(Op::FrameAddr, _, slot) => {
                    offer.numbers[slot] = self.surroundings.frame[number as usize].into()
                }
                Node::Leaf(Op::Label, ..) => offer.targets.push(number as usize),
                Node::Leaf(_, _, slot) => offer.numbers[slot] = number.into(),
                Node::Variable(variable) => offer.variables[variable] = number as usize,
                Node::Operand(operand) => offer.operands[operand] = node,
                Node::Operator(..) => {}
            }
        }
        self.try_operands(offer, 0);
    }

    /// Tries each offer for each operand from `operand` on, whose entries are still nodes.
    fn try_operands(&mut self, mut offer: Offer, operand: usize) {
        let Some(&node) = offer.operands.get(operand) else { return self.complete(offer) };
        let wanted = Some(self.template(&offer).instance.operands[operand].contract);
        let best = self.nodes[node].best.iter().filter(|(yields, _)| *yields == wanted);
        let mut choices: SmallVec<[usize; 2]> = best.map(|&(_, choice)| choice).collect();
        let Some(last) = choices.pop() else { return };
        for choice in choices {
            let mut offer = offer.clone();
            self.take(&mut offer, operand, choice);
            self.try_operands(offer, operand + 1);
        }
        self.take(&mut offer, operand, last);
        self.try_operands(offer, operand + 1);
    }

    fn template(&self, offer: &Offer) -> &'a Template<'a> {
        &self.selector.templates[offer.template.expect("only a rule has operands")]
    }

    fn take(&self, offer: &mut Offer, operand: usize, choice: usize) {
        let (slots, taken) =
            (&self.template(offer).instance.operands[operand], &self.offers[choice]);
        for (field, &number) in taken.fields.iter().enumerate() {
            offer.numbers[slots.slot(field)] = number;
        }
        offer.operands[operand] = choice;
        offer.cost = offer.cost.saturating_add(taken.cost);
    }

    /// Judges an offer whose operands are chosen by its rule's conditions and cost.
    fn complete(&mut self, mut offer: Offer) {
        let template = self.template(&offer);
        let cost = match template.instance.following {
            Some(_) => self.branch_cost(&mut offer),
            None => {
                template.applies(&offer.numbers).then(|| template.cost(&offer.numbers)).flatten()
            }
        };
        let Some(cost) = cost else { return };
        offer.cost = offer.cost.saturating_add(cost);
        if let Some(result) = &template.instance.result {
            let fields = result.numbers.iter().map(|int| int.value(&offer.numbers, &[]));
            let Ok(fields) = fields.collect() else { return };
            (offer.yields, offer.fields) = (Some(result.contract), fields);
        }
        self.consider(offer);
    }

    /// A branch must apply wherever its labels come to lie, so it is tried with them far away.
    /// It costs what it would if the blocks stayed in their order.
    fn branch_cost(&self, offer: &mut Offer) -> Option<u64> {
        let template = self.template(offer);
        let machine = &template.spec.machine;
        let far = I256::ONE << (machine.layout.pointer_width - 2);
        let likely = template.in_order(&offer.numbers, &offer.targets, self.surroundings.block);
        for (place, slot) in template.labels().enumerate() {
            offer.numbers[slot] = far + I256::from(place as u32 * machine.code_alignment);
        }
        let cost = template.cost(&likely).or_else(|| template.cost(&offer.numbers));
        cost.filter(|_| template.applies(&offer.numbers))
    }

    fn consider(&mut self, offer: Offer) {
        let index = self.offers.len();
        let best = &self.nodes[offer.node].best;
        let is_rival = |&(yields, rival): &(_, usize)| {
            yields == offer.yields && self.offers[rival].fields == offer.fields
        };
        let place = best.iter().position(is_rival);
        let wins = match place.map(|place| &self.offers[best[place].1]) {
            None => best.len() < MAX_OFFERS,
            Some(rival) if rival.cost != offer.cost => offer.cost < rival.cost,
            Some(rival) => offer.template < rival.template && !self.is_circular(&offer),
        };
        let best = &mut self.nodes[offer.node].best;
        match place {
            Some(place) if wins => best[place].1 = index,
            None if wins => best.push((offer.yields, index)),
            _ if self.keeps_all && !self.is_circular(&offer) => {}
            _ => return,
        }
        self.offers.push(offer);
    }

    /// Whether chain rules make of a nonterminal that same nonterminal again.
    fn is_circular(&self, offer: &Offer) -> bool {
        self.chain(offer).skip(1).any(|earlier| earlier.yields == offer.yields)
    }

    /// An offer, and those for the same node that it is made of.
    pub fn chain<'s>(&'s self, offer: &'s Offer) -> impl Iterator<Item = &'s Offer> {
        std::iter::successors(Some(offer), |offer| {
            Some(&self.offers[*offer.operands.first()?]).filter(|inner| inner.node == offer.node)
        })
    }

    /// The cheapest offer that makes `goal` of the whole tree.
    pub fn best(&self, goal: Option<ContractId>) -> Option<usize> {
        let best = self.nodes.last()?.best.iter().filter(|(yields, _)| *yields == goal);
        best.map(|&(_, offer)| offer).min_by_key(|&offer| self.offers[offer].cost)
    }

    /// The cover that an offer stands for, unless its value is simply there.
    pub fn cover(&self, offer: usize) -> Option<Cover<'a>> {
        let offer = &self.offers[offer];
        Some(Cover {
            template: &self.selector.templates[offer.template?],
            numbers: offer.numbers.clone(),
            variables: offer.variables.clone(),
            targets: offer.targets.clone(),
            operands: offer.operands.iter().map(|&operand| self.cover(operand)).collect(),
        })
    }

    /// The first subtree of which no rule makes anything, or else the whole tree.
    pub fn uncovered(&self) -> &'t Tree {
        let is_bare =
            |node: &&Subject| node.best.is_empty() && !matches!(node.tree.op, Op::Var | Op::Label);
        let whole = &self.nodes[self.nodes.len() - 1];
        self.nodes.iter().find(is_bare).unwrap_or(whole).tree
    }
}

impl Offer {
    fn empty(node: usize, template: Option<usize>) -> Offer {
        Offer {
            yields: None,
            fields: SmallVec::new(),
            cost: 0,
            template,
            numbers: SmallVec::new(),
            variables: SmallVec::new(),
            targets: SmallVec::new(),
            operands: SmallVec::new(),
            node,
        }
    }
}
