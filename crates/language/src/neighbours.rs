//! The tokens that can stand at the ends of each symbol, and next to it.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::lexer::END;
use crate::lower::{Bnf, Item, Terminal};

/// The sets for one side of the symbols.
pub struct Side {
    /// The types that each symbol can have at this end.
    pub inside: Vec<FixedBitSet>,
    /// The types that can stand beyond its other end. [`END`] stands for the text's start too.
    pub opposite: Vec<FixedBitSet>,
}

pub struct Neighbours {
    pub nullable: Vec<bool>,
    /// The types of each terminal.
    pub types: Vec<FixedBitSet>,
    /// First tokens, and those that follow.
    pub front: Side,
    /// Last tokens, and those that precede.
    pub back: Side,
}

/// Adds `more` to a set, and says whether that grew.
fn grow(set: &mut FixedBitSet, more: &FixedBitSet) -> bool {
    let grows = !more.is_subset(set);
    set.union_with(more);
    grows
}

impl Neighbours {
    pub fn new(bnf: &Bnf, type_count: usize) -> Neighbours {
        let empty = FixedBitSet::with_capacity(type_count);
        let types = bnf.terminals.iter().map(|terminal| {
            let mut set = empty.clone();
            if let Terminal::Token(types) = terminal {
                set.extend(types.iter().copied());
            }
            set
        });
        let types = types.collect_vec();
        let productions = bnf.grammar.productions.iter().map(|it| it.left).zip(&bnf.items);
        // Sweeps go both ways, since facts flow up the rules as well as down.
        let sweep = productions.clone().chain(productions.rev());

        let (mut nullable, mut changed) = (vec![false; bnf.symbols.len()], true);
        while std::mem::take(&mut changed) {
            for (left, items) in sweep.clone() {
                let is_nullable = |item: &Item| matches!(*item, Item::Symbol(it) if nullable[it]);
                if !nullable[left] && items.iter().all(is_nullable) {
                    (nullable[left], changed) = (true, true);
                }
            }
        }
        let side = |is_front: bool| {
            let (mut inside, mut changed) = (vec![empty.clone(); nullable.len()], true);
            let mut opposite = inside.clone();
            opposite[bnf.grammar.start].insert(END);
            while std::mem::take(&mut changed) {
                for (left, items) in sweep.clone() {
                    let (mut own, mut beyond) = (empty.clone(), opposite[left].clone());
                    for at in 0..items.len() {
                        let item = items[if is_front { items.len() - 1 - at } else { at }];
                        let (set, is_nullable) = match item {
                            Item::Terminal(it) => (&types[it], false),
                            Item::Symbol(it) => {
                                changed |= grow(&mut opposite[it], &beyond);
                                (&inside[it], nullable[it])
                            }
                        };
                        for each in [&mut own, &mut beyond] {
                            if is_nullable { each.union_with(set) } else { each.clone_from(set) }
                        }
                    }
                    changed |= grow(&mut inside[left], &own);
                }
            }
            Side { inside, opposite }
        };
        Neighbours { front: side(true), back: side(false), nullable, types }
    }
}
