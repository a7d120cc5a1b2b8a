//! `memop(a)`: a store to the address that the first operand of its right side is loaded from.
//!
//! The pattern's first two nonterminals then match one subtree, and print one text.

use super::Reader;
use super::operators::Terminal;
use super::parse::Pattern;
use super::template::Part;
use super::unfold::{Match, Result};
use crate::Node;
use ir::{Op, Type};

pub(super) fn unusual() -> String {
    "its `memop` is not on the usual pattern".into()
}

impl Reader<'_> {
    /// Whether `pattern` is `ASGN(first, OP(second, …))` or `ASGN(first, OP(INDIR(second), …))`.
    pub(super) fn is_read_modify_write(&self, pattern: &Pattern) -> bool {
        let is = |pattern: &Pattern, wanted: Op| matches!(self.terminals.get(pattern.name.text.as_str()), Some(Ok(Terminal::Plain(op, _))) if *op == wanted);
        let is_nonterminal =
            |pattern: &Pattern| self.nonterminals.contains_key(pattern.name.text.as_str());
        let [first, source] = &pattern.operands[..] else { return false };
        let is_loaded = |load: &Pattern| {
            is_nonterminal(load) || is(load, Op::Content) && is_nonterminal(&load.operands[0])
        };
        is(pattern, Op::Assign)
            && is_nonterminal(first)
            && !is(source, Op::Content)
            && source.operands.first().is_some_and(is_loaded)
    }

    /// The match of the second nonterminal at `ty`, if it has the first one's shape.
    ///
    /// `is_address` says that it stands under the load, and is not the load itself.
    pub(super) fn match_again(
        &self,
        (nonterminal, ty): (usize, Type),
        is_address: bool,
        start: &Match,
    ) -> Result<Vec<Match>> {
        let ([Node::Operand(_)], [first]) =
            (&start.instance.nodes[..], &start.instance.operands[..])
        else {
            return Err(unusual());
        };
        let own_text = first.spliced(self.spec[first.contract].text.as_deref().unwrap_or_default());
        let first = &self.spec[first.contract];
        // Where a pattern's types are taken at its word, an address is still a pointer.
        if first.ty != Type::Ptr {
            return Ok(Vec::new());
        }
        let shapes =
            |key| self.shapes.get(&key).into_iter().flatten().map(|&shape| &self.spec[shape]);
        // Whichever text the second prints must be judged, so the first must have each of them.
        let is_shared = |second: &crate::Contract| {
            second.is_in_memory() != is_address
                && shapes((first.nonterminal, first.ty)).any(|shape| shape.text == second.text)
        };
        let is_inlined =
            self.inlined.iter().any(|&rule| self.rules[rule].left == Some(nonterminal));
        // A fragment that is unfolded into the first adds text that the second does not print.
        let is_inlined = is_inlined || start.leaves[0] != own_text;
        if first.is_in_memory() || is_inlined || !shapes((nonterminal, ty)).all(is_shared) {
            return Err(unusual());
        }
        if !shapes((nonterminal, ty)).any(|second| second.text == first.text) {
            // The second then covers the address in another way, beside this text of the first.
            let rule = &self.rules[start.inside[0]];
            let is_printed =
                rule.lacks_code || rule.template.parts().any(|part| *part == Part::Operand(0));
            let is_matched = shapes((nonterminal, ty)).next().is_some();
            return if is_printed && is_matched { Err(unusual()) } else { Ok(Vec::new()) };
        }
        let mut matched = start.clone();
        matched.leaves.push(matched.leaves[0].clone());
        matched.kids.push(matched.kids[0].clone());
        matched.node =
            if is_address { 0 } else { matched.instance.add_operator(Op::Content, ty, vec![0]) };
        Ok(vec![matched])
    }
}
