//! Substitution: one pass from left to right, with arguments expanded before the call.

use super::arguments;
use super::parse::Macro;
use super::predefined::Predefined;
use crate::text::{Text, is_word};
use rustc_hash::FxHashMap;
use source::{Diagnostic, MAX_FILE_BYTES};

const MAX_DEPTH: usize = 200;
const MAX_NAME: usize = 1000;

/// What a reference adds to the work besides its text, so that empty ones cannot multiply unseen.
const REFERENCE_COST: usize = 16;

/// The most bytes handled for one file, its arguments' copies included.
const MAX_WORK: usize = 4 * MAX_FILE_BYTES as usize;

/// Parameters or loop variables with their values, the innermost last.
pub(super) type Scope<'a> = [(&'a [u8], Vec<u8>)];

pub(super) struct Macros<'a> {
    predefined: &'a Predefined,
    defined: FxHashMap<&'a [u8], &'a Macro<'a>>,
    /// The macros being expanded.
    active: Vec<&'a Macro<'a>>,
    depth: usize,
    work: usize,
}

enum Meaning<'a, 's> {
    Variable(&'s [u8]),
    Defined(&'a Macro<'a>),
    Predefined(&'a str),
}

impl<'a> Macros<'a> {
    pub fn new(predefined: &'a Predefined) -> Self {
        Macros { predefined, defined: FxHashMap::default(), active: Vec::new(), depth: 0, work: 0 }
    }

    pub fn define(&mut self, definition: &'a Macro<'a>) {
        self.defined.insert(definition.name.bytes, definition);
    }

    /// Starts a file, and gives the work done for the last.
    pub fn restart(&mut self) -> usize {
        self.active.clear();
        self.depth = 0;
        std::mem::take(&mut self.work)
    }

    fn meaning<'s>(&self, name: &[u8], scope: &'s Scope) -> Option<Meaning<'a, 's>> {
        let variable = scope.iter().rfind(|(variable, _)| *variable == name);
        (variable.map(|(_, value)| Meaning::Variable(value)))
            .or_else(|| self.defined.get(name).map(|&it| Meaning::Defined(it)))
            .or_else(|| self.predefined.get(name).map(|it| Meaning::Predefined(it)))
    }

    fn unknown(&self, name: Text, scope: &Scope) -> Diagnostic {
        let known = (scope.iter().map(|(name, _)| *name))
            .chain(self.defined.keys().copied())
            .chain(self.predefined.keys().map(Vec::as_slice));
        let known: Vec<_> = known.map(|it| format!("${}", String::from_utf8_lossy(it))).collect();
        let written = format!("${}", name.string());
        let error =
            Diagnostic::unknown(name.span, "name", &written, known.iter().map(String::as_str));
        error.note(if ["MAX", "MIN", "INTPTR"].iter().any(|end| written.ends_with(end)) {
            "a type's limits come from `size` in the file that `--config` names"
        } else {
            "a macro is defined before the `@file` that needs it; `$DOLLAR()` writes a plain `$`"
        })
    }

    fn spend(&mut self, work: usize, written: usize, place: Text) -> Result<(), Diagnostic> {
        self.work += work;
        if self.work > MAX_WORK || written as u64 > MAX_FILE_BYTES {
            let message = format!("this expands to more than {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Diagnostic::limit(place.first_line().0.span, message));
        }
        Ok(())
    }

    pub fn value(&mut self, text: Text, scope: &Scope) -> Result<Vec<u8>, Diagnostic> {
        let mut value = Vec::new();
        self.expand(text, scope, &mut value).map(|()| value)
    }

    /// Appends `text` to `out`, with each reference replaced.
    pub fn expand(
        &mut self,
        text: Text,
        scope: &Scope,
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let message = format!("calls nest more than {MAX_DEPTH} deep");
            return Err(Diagnostic::limit(text.first_line().0.span, message));
        }
        let mut rest = text;
        while let Some(at) = memchr::memchr(b'$', rest.bytes) {
            out.extend(&rest.bytes[..at]);
            rest = self.reference(rest.after(at + 1), scope, out)?;
        }
        out.extend(rest.bytes);
        self.depth -= 1;
        self.spend(text.len(), out.len(), text)
    }

    /// Expands the reference whose `$` stands before `text`, and gives what follows it.
    fn reference<'t>(
        &mut self,
        text: Text<'t>,
        scope: &Scope,
        out: &mut Vec<u8>,
    ) -> Result<Text<'t>, Diagnostic> {
        let Some((name, meaning)) =
            names(text).find_map(|it| Some((it, self.meaning(it.bytes, scope)?)))
        else {
            let name = text.split_while(|byte| byte.is_ascii_alphanumeric()).0;
            // `$Id` is a version control system's.
            if !name.is_empty() && name.bytes != b"Id" {
                return Err(self.unknown(name, scope));
            }
            out.push(b'$');
            return Ok(text);
        };
        let rest = text.after(name.len());
        let takes_arguments = match meaning {
            Meaning::Variable(value) => {
                out.extend(value);
                return self.spend(REFERENCE_COST + value.len(), out.len(), name).map(|()| rest);
            }
            Meaning::Defined(Macro { parameters: None, .. }) => rest.bytes.starts_with(b"()"),
            _ => rest.bytes.starts_with(b"("),
        };
        let (arguments, rest) =
            if takes_arguments { arguments::of_call(rest)? } else { (Vec::new(), rest) };
        let values =
            arguments.into_iter().map(|it| self.value(it, scope)).collect::<Result<_, _>>()?;
        self.call(name, values, scope, out).map(|()| rest)
    }

    /// Appends the macro `name`, with these values for its parameters.
    pub fn call(
        &mut self,
        name: Text,
        values: Vec<Vec<u8>>,
        scope: &Scope,
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        self.spend(REFERENCE_COST, out.len(), name)?;
        let callee = match self.meaning(name.bytes, &[]) {
            Some(Meaning::Defined(callee)) => callee,
            Some(Meaning::Predefined(value)) => {
                out.extend(value.as_bytes());
                return check_count(name, 0, values.len());
            }
            _ => return Err(self.unknown(name, &[])),
        };
        check_count(name, callee.parameters.as_ref().map_or(0, Vec::len), values.len())
            .map_err(|error| error.also(callee.name.span, "defined here"))?;
        // The language has no conditions, so nothing could end a macro that is entered twice.
        if let Some(start) = self.active.iter().position(|&it| std::ptr::eq(it, callee)) {
            let cycle = self.active[start..].iter().map(|it| format!("${} -> ", it.name.string()));
            let message = format!("`${}` calls itself without end: a recursion", name.string());
            let cycle = format!("{}${}", cycle.collect::<String>(), name.string());
            return Err(Diagnostic::limit(name.span, message).note(cycle));
        }
        self.active.push(callee);
        match &callee.parameters {
            Some(parameters) => {
                let scope: Vec<_> = parameters.iter().map(|it| it.bytes).zip(values).collect();
                self.expand(callee.body, &scope, out)?;
            }
            None => self.expand(callee.body, scope, out)?,
        }
        self.active.pop();
        Ok(())
    }
}

/// What the name at the start of `text` may be, shortest first: `$A_b` is `$A` and `_b` if there
/// is a `$A`.
fn names(text: Text) -> impl Iterator<Item = Text> {
    let word = text.before(text.len().min(MAX_NAME)).split_while(is_word).0;
    let ends = memchr::memchr_iter(b'_', word.bytes).chain([word.len()]);
    ends.map(move |end| word.before(end))
}

fn check_count(name: Text, wanted: usize, given: usize) -> Result<(), Diagnostic> {
    if wanted == given {
        return Ok(());
    }
    let plural = if wanted == 1 { "" } else { "s" };
    let message = format!("`${}` takes {wanted} argument{plural}, not {given}", name.string());
    Err(Diagnostic::mistyped(name.span, message).note("commas separate arguments"))
}
