//! Objects, procedures' headings, and what each name stands for.

use super::syntax::{self, Datum, Name};
use super::{At, Errors, Listing, MAX_OBJECT_BYTES, Reading, graph};
use crate::names::is_symbol;
use crate::{Layout, MAX_FRAME_ALIGNMENT, Names, Object, Op, Procedure, Program, Type};
use rustc_hash::FxHashMap;
use source::Diagnostic;
use std::collections::hash_map::Entry;

/// The largest page size that linkers lay programs out for.
const MAX_ALIGNMENT: u32 = 1 << 16;

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    /// The operator that refers to it; nothing, if its declaration could not be read.
    pub op: Option<Op>,
    pub index: usize,
    at: At,
}

#[derive(Default)]
pub(super) struct Scope<'a>(pub FxHashMap<&'a str, Meaning>);

impl<'a> Scope<'a> {
    pub fn declare(&mut self, name: Name<'a>, op: Op, index: usize, errors: &mut Errors) {
        match self.0.entry(name.text) {
            Entry::Vacant(entry) => _ = entry.insert(Meaning { op: Some(op), index, at: name.at }),
            Entry::Occupied(_) if name.text.is_empty() => {}
            Entry::Occupied(entry) => {
                let mut places = [entry.get().at, name.at];
                places.sort_by_key(|at| at.start);
                let what = if op == Op::Label { "label" } else { "name" };
                errors.duplicate(what, Name { at: places[1], ..name }, places[0]);
            }
        }
    }

    pub fn excuse(&mut self, names: &[&'a str]) {
        for name in names {
            self.0.entry(name).or_insert(Meaning { op: None, index: 0, at: At::default() });
        }
    }
}

/// The program of `file`. It means nothing if an error is recorded.
pub(super) fn resolve(file: &syntax::File, layout: Layout, errors: &mut Errors) -> Listing {
    let mut symbols = Scope::default();
    let objects = file.objects.iter().map(|object| (object.name, Op::ObjectAddr)).zip(0..);
    let procedures = file.procedures.iter().map(|procedure| (procedure.name, Op::Call)).zip(0..);
    for ((name, op), index) in objects.chain(procedures) {
        if !is_symbol(name.text) {
            let message = format!("`{}` is a keyword of C", name.text);
            errors.syntax(name.at, message, "objects and procedures need names that C can use");
        }
        symbols.declare(name, op, index, errors);
    }
    symbols.excuse(&file.broken);

    let mut program = Program::default();
    let mut statements = Vec::new();
    for object in &file.objects {
        program.objects.push(lay_out(object, layout, errors).unwrap_or_default());
    }
    for written in &file.procedures {
        let mut procedure = heading(written, layout, errors);
        statements.push(graph::build(file, written, &symbols, &mut procedure, layout, errors));
        name_the_rest(&mut procedure);
        program.procedures.push(procedure);
    }
    Listing {
        program,
        procedures: file.procedures.iter().map(|it| errors.span(it.name.at)).collect(),
        statements,
    }
}

fn heading(written: &syntax::Procedure, layout: Layout, errors: &mut Errors) -> Procedure {
    let mut frame = Vec::new();
    for object in &written.frame {
        if let Some(&(_, at)) = object.data.first() {
            let hint = "store into it with `Assign`, or declare it outside with `object`";
            errors.mistyped(at, "an object in a frame has no initial content", hint);
        }
        if let Some((alignment, at)) = object.alignment
            && alignment > i128::from(MAX_FRAME_ALIGNMENT)
        {
            let message = format!("a frame is aligned to {MAX_FRAME_ALIGNMENT} at most");
            errors.mistyped(at, message, "declare it outside with `object`");
        }
        frame.push(lay_out(object, layout, errors).unwrap_or_default());
    }
    Procedure {
        name: written.name.text.to_owned(),
        variable_names: written.variables.iter().map(|(name, _)| name.text.to_owned()).collect(),
        variables: written.variables.iter().map(|&(_, ty)| ty).collect(),
        parameters: written.parameters,
        result: written.result,
        frame,
        blocks: Vec::new(),
    }
}

/// Gives the variables and labels that the text left implicit the names they are printed with.
fn name_the_rest(procedure: &mut Procedure) {
    let labelled = 1..procedure.blocks.len().max(2) - 1;
    let labels = labelled.clone().map(|index| &procedure.blocks[index].name);
    if procedure.variable_names.iter().chain(labels).all(|name| !name.is_empty()) {
        return;
    }
    let Names { variables, mut labels, .. } = Names::new(&Program::default(), procedure);
    procedure.variable_names = variables;
    for index in labelled {
        procedure.blocks[index].name = std::mem::take(&mut labels[index]);
    }
}

/// `number`, if `ty` holds it.
pub(super) fn fit(
    number: i128,
    ty: Type,
    layout: Layout,
    at: At,
    errors: &mut Errors,
) -> Reading<i128> {
    let (low, high) = ty.range(layout);
    if (low..=high).contains(&number) {
        return Ok(number);
    }
    let wrapped = ty.number(layout, number as u64);
    let hint = format!("it holds {low} to {high}; the same low bits are {wrapped}");
    Err(errors.mistyped(at, format!("`{ty}` does not hold {number}"), hint))
}

fn lay_out(written: &syntax::Object, layout: Layout, errors: &mut Errors) -> Reading<Object> {
    let (ty, name) = (written.element, written.name);
    let width = ty.bytes(layout);
    let mut initial = Vec::new();
    for (datum, at) in &written.data {
        match datum {
            Datum::Number(number) => {
                let bits = fit(*number, ty, layout, *at, errors).unwrap_or(0) as u64;
                initial.extend((0..width).map(|at| (bits >> layout.byte_shift(at, width)) as u8));
            }
            Datum::Bytes(bytes) if width == 1 => initial.extend(bytes),
            Datum::Bytes(_) => {
                let hint = "make the object's type `u8[]`, with `align` if it needs that";
                return Err(errors.mistyped(*at, format!("a string is not made of `{ty}`"), hint));
            }
        }
    }
    let given = (initial.len() / width as usize) as i128;
    if written.count.is_none() && written.data.is_empty() {
        let hint = format!("give it a count, as in `{ty}[16]`, or initial data");
        return Err(errors.mistyped(name.at, format!("`{}` has no size", name.text), hint));
    }
    let (count, at) = written.count.unwrap_or((given, name.at));
    if count < 0 {
        return Err(errors.mistyped(at, "a count cannot be negative", "it is how many elements"));
    }
    if count < given {
        let message = format!("{given} elements do not fit in {count}");
        return Err(errors.mistyped(at, message, format!("write `{ty}[]` to have them counted")));
    }
    let most = Type::Ptr.range(layout).1.min(MAX_OBJECT_BYTES.into());
    if count * i128::from(width) > most {
        return Err(errors.report(at, |span| {
            Diagnostic::limit(span, format!("an object has {most} bytes at most"))
                .note("have C allocate it, and pass its address")
        }));
    }
    let (alignment, at) = written.alignment.unwrap_or((width.into(), at));
    let alignment = u32::try_from(alignment)
        .ok()
        .filter(|&alignment| alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT)
        .ok_or_else(|| {
            let hint = format!("an alignment is a power of two, from 1 to {MAX_ALIGNMENT}");
            errors.mistyped(at, format!("{alignment} is not an alignment"), hint)
        })?;
    Ok(Object { name: name.text.to_owned(), alignment, size: count as u32 * width, initial })
}
