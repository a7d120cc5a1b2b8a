//! The declarations that give a description one value each, such as its byte order.

use crate::syntax::Item;
use crate::{Machine, is_word_character};
use formula::{Definitions, Expr, Locals, Name, Result};
use rustc_hash::FxHashMap;
use source::{Diagnostic, Diagnostics, Span};

/// A setting's keyword, its value as text, and where that stands.
type Given = (&'static str, String, Span);

impl Machine {
    /// Takes in the settings among `items`.
    pub(crate) fn settle(
        &mut self,
        items: &[Item],
        definitions: &Definitions,
        errors: &mut Diagnostics,
    ) {
        let mut given: FxHashMap<_, (String, Span)> = FxHashMap::default();
        for item in items {
            let Some((keyword, value, span)) = errors.keep(self.set(item, definitions)).flatten()
            else {
                continue;
            };
            // A file that was opened sooner and goes on later is one that includes the other.
            if let Some((old, first)) = given.insert(keyword, (value.clone(), span))
                && old != value
                && span.file >= first.file
            {
                let error =
                    Diagnostic::duplicate(span, "setting", keyword).also(first, "first here");
                errors.push(
                    error.note("a file may change a setting after the `include` that gives it"),
                );
            }
        }
        self.instruction_bytes = self.instruction_bytes.max(self.code_alignment);
    }

    fn set(&mut self, item: &Item, definitions: &Definitions) -> Result<Option<Given>> {
        let number = |keyword, expr: &Expr, value: u32| (keyword, value.to_string(), expr.span);
        let word = |keyword, name: &Name| (keyword, name.text.clone(), name.span);
        Ok(Some(match item {
            Item::Pointers(width) => {
                let valid = |width| matches!(width, 16 | 32 | 64);
                self.layout.pointer_width =
                    self.setting(definitions, width, "16, 32 or 64", valid)?;
                number("pointers", width, self.layout.pointer_width)
            }
            Item::Endian(order) => {
                let orders = ["little", "big"];
                if !orders.contains(&order.text.as_str()) {
                    return Err(Diagnostic::unknown(order.span, "byte order", &order.text, orders));
                }
                self.layout.big_endian = order.text == "big";
                word("endian", order)
            }
            Item::CodeAlignment(bytes) => {
                self.code_alignment = self.power_of_two(definitions, bytes)?;
                number("code_alignment", bytes, self.code_alignment)
            }
            Item::InstructionBytes(bytes) => {
                self.instruction_bytes = self.power_of_two(definitions, bytes)?;
                number("instruction_bytes", bytes, self.instruction_bytes)
            }
            Item::SymbolOffsets(width) => {
                let valid = |width| (1..=64).contains(&width);
                self.symbol_offset_width =
                    self.setting(definitions, width, "from 1 to 64", valid)?;
                number("symbol_offsets", width, self.symbol_offset_width)
            }
            Item::Comment(mark) => {
                check_comment(mark)?;
                self.comment = mark.text.clone();
                word("comment", mark)
            }
            _ => return Ok(None),
        }))
    }

    fn power_of_two(&self, definitions: &Definitions, expr: &Expr) -> Result<u32> {
        let valid = |bytes: u32| bytes.is_power_of_two() && bytes <= 256;
        self.setting(definitions, expr, "a power of two, up to 256", valid)
    }

    /// The value of `expr`, which must pass `valid`.
    pub(crate) fn setting(
        &self,
        definitions: &Definitions,
        expr: &Expr,
        wanted: &str,
        valid: impl Fn(u32) -> bool,
    ) -> Result<u32> {
        let value = self.elaborator(definitions).constant(expr, &Locals::default())?;
        let invalid = || Diagnostic::mistyped(expr.span, format!("this must be {wanted}"));
        u32::try_from(value).ok().filter(|&value| valid(value)).ok_or_else(invalid)
    }
}

/// Where a comment starts must not depend on what fills a rule's holes.
fn check_comment(mark: &Name) -> Result<()> {
    if mark.text.is_empty() {
        return Err(Diagnostic::syntax(mark.span, "this is empty"));
    }
    if mark.text.contains(|it| is_word_character(it) || "-?%".contains(it)) {
        return Err(Diagnostic::syntax(mark.span, "an operand could be taken for a comment")
            .note("use no letter, digit, `_`, `.`, `-`, `?` or `%` here"));
    }
    Ok(())
}
