//! The Unicode properties of ANTLR's sets.

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

use crate::syntax::range;

/// Every block starts at a multiple of this.
const BLOCK_STEP: usize = 16;

/// The characters with a category, script, binary property or block.
pub fn property(name: &str) -> Option<ClassUnicode> {
    match regex_syntax::parse(&format!("\\p{{{name}}}")).map(|it| it.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(set))) => Some(set),
        Ok(HirKind::Literal(only)) => {
            let code = str::from_utf8(&only.0).ok()?.chars().next()?.into();
            Some(range(code, code))
        }
        _ => block(&loose(name)),
    }
}

/// Unicode compares names without their case, blanks, hyphens and underscores.
fn loose(name: &str) -> String {
    name.to_lowercase().replace([' ', '-', '_'], "")
}

fn block(name: &str) -> Option<ClassUnicode> {
    // No text has a surrogate.
    if name == "cs" || name.ends_with("surrogate") || name.ends_with("surrogates") {
        return Some(ClassUnicode::empty());
    }
    let name = ["in", "block=", "blk="].iter().find_map(|it| name.strip_prefix(it))?;
    let starts = ('\0'..=char::MAX).step_by(BLOCK_STEP).filter_map(|first| {
        unicode_blocks::find_unicode_block(first).filter(|it| it.start() == u32::from(first))
    });
    starts.into_iter().find(|it| loose(it.name()) == name).map(|it| range(it.start(), it.end()))
}
