//! A code generator driven by a BURS specification.
//!
//! It selects a least-cost cover of each statement, has regalloc2 allocate the registers, and writes
//! assembly for GNU as. Every instruction comes from a rule of the specification: moves, spills,
//! frames and calls too. The crate `backstop-certificate` then checks the result.
//!
//! A compiler builds an [`ir::Program`], or reads one, and hands it to a [`Generator`]:
//!
//! ```no_run
//! # fn front_end() -> ir::Program { ir::Program::default() }
//! let mut sources = source::Sources::default();
//! let file = sources.read("back-end.burs".as_ref())?;
//! let spec = spec::Spec::read_burs(&mut sources, file, None).expect("it has no errors");
//! let generator = backstop_codegen::Generator::new(&spec).expect("it has an `abi`");
//!
//! let program = front_end();
//! program.check(spec.layout())?;
//! print!("{}", generator.compile(&program)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Below that, a [`Body`] turns [`Cover`]s that were chosen elsewhere into a procedure.

mod body;
mod constraints;
mod convention;
mod cover;
mod emit;
mod explain;
mod file;
mod finish;
mod frame;
mod gaps;
mod graph;
mod layout;
mod lower;
mod problem;
mod select;
#[cfg(test)]
mod tests;
mod variables;

pub use body::{Body, Fields, Register};
pub use convention::Convention;
pub use cover::{Cover, Numbers, Template};
pub use emit::Names;
pub use explain::{Explanation, Label, Labelled, explain};
pub use file::File;
pub use finish::MAX_VALUES;
pub use frame::Frame;
pub use problem::{Error, Problem};

use certificate::{Certificate, Checker};
use ir::Program;
use rayon::prelude::*;
use select::Selector;
use source::Diagnostic;
use spec::Spec;

/// A specification, ready to compile programs.
pub struct Generator<'a> {
    selector: Selector<'a>,
    convention: Convention<'a>,
    checker: Checker<'a>,
}

/// A program's assembly, and the evidence that it is right.
pub struct Compilation {
    /// The assembly.
    pub assembly: String,
    /// The evidence.
    pub certificate: Certificate,
}

impl Compilation {
    fn of((assembly, codes): (String, Vec<Code>)) -> Compilation {
        let procedures = codes.into_iter().map(|(_, evidence)| evidence).collect();
        Compilation { assembly, certificate: Certificate { procedures } }
    }
}

/// A procedure's instructions and local labels, and their evidence.
type Code = (String, certificate::Procedure);

impl<'a> Generator<'a> {
    /// The generator for `spec`, or what that lacks to compile whole procedures.
    pub fn new(spec: &'a Spec) -> Result<Self, Vec<Diagnostic>> {
        let convention = Convention::new(spec, spec.allocatable)?;
        let checker = Checker::new(spec).expect("a convention has an ABI");
        let generator = Generator { selector: Selector::new(spec), convention, checker };
        let gaps = generator.passing_gaps();
        if gaps.is_empty() { Ok(generator) } else { Err(gaps) }
    }

    /// The assembly of `program`, which must have passed [`Program::check`], if the checker accepts
    /// it. Procedures are compiled in parallel, and the error is that of the first to have one.
    pub fn compile(&self, program: &Program) -> Result<String, Error> {
        self.checked(program, |_| Default::default()).map(|(assembly, _)| assembly)
    }

    /// The same, with the evidence that the checker accepted.
    pub fn certify(&self, program: &Program) -> Result<Compilation, Error> {
        self.checked(program, |evidence| evidence).map(Compilation::of)
    }

    /// The assembly that [`Generator::compile`] gives, without the check.
    pub fn compile_unchecked(&self, program: &Program) -> Result<String, Error> {
        let code = |index, names: &Names| self.procedure(program, index, names, false);
        self.file(program, code).map(|(assembly, _)| assembly)
    }

    /// Checks each procedure as soon as it is written, and has only what `keep` makes of its evidence.
    fn checked(
        &self,
        program: &Program,
        keep: fn(certificate::Procedure) -> certificate::Procedure,
    ) -> Result<(String, Vec<Code>), Error> {
        let (spec, check) = (self.convention.spec, self.checker.start(program));
        let (assembly, procedures) = self.file(program, |index, names| {
            let (text, evidence) = self.procedure(program, index, names, true)?;
            let checked = check.procedure(index, &text, &evidence);
            checked.map_err(|fault| Error::refusal(&fault, &text, spec))?;
            Ok((text, keep(evidence)))
        })?;
        let texts: Vec<_> = procedures.iter().map(|(text, _)| text.as_str()).collect();
        check.file(&assembly, &texts).map_err(|fault| Error::refusal(&fault, &assembly, spec))?;
        Ok((assembly, procedures))
    }

    fn procedure(
        &self,
        program: &Program,
        index: usize,
        names: &Names,
        certifies: bool,
    ) -> Result<Code, Error> {
        let at_fault = Error::at(index, None);
        let frame = lower::frame(&self.convention, &program.procedures[index]).map_err(at_fault)?;
        let body =
            lower::lower((&self.selector, &self.convention), (program, index), &frame, certifies)?;
        body.allocate().and_then(|allocated| allocated.write(names)).map_err(at_fault)
    }

    /// The whole file, and the parts of it that `code` gives for the procedure with each index.
    fn file(
        &self,
        program: &Program,
        code: impl Fn(usize, &Names) -> Result<Code, Error> + Sync,
    ) -> Result<(String, Vec<Code>), Error> {
        let spec = self.convention.spec;
        let mut file = File::default();
        let names = program.objects.iter().map(|object| &object.name);
        let names = names.chain(program.procedures.iter().map(|procedure| &procedure.name));
        let symbols: Vec<_> = names.map(|name| self.reference(name, &mut file)).collect();
        let symbol = &|text: &mut String, index: u64| text.push_str(&symbols[index as usize]);
        let compile = |index: usize| code(index, &Names { labels: &format!(".L{index}_"), symbol });
        let procedures = program.procedures.par_iter().enumerate();
        let defined = procedures.filter(|(_, procedure)| !procedure.is_external());
        let compiled: Vec<_> = defined.map(|(index, each)| (&each.name, compile(index))).collect();
        let least = spec.symbols.alignment;
        let mut codes = Vec::with_capacity(compiled.len());
        for (name, code) in compiled {
            let (text, evidence) = code?;
            file.procedure(name, least.max(spec.machine.code_alignment.into()), &text);
            codes.push((text, evidence));
        }
        for object in &program.objects {
            // Some ABIs let C take any array of 16 bytes or more to be aligned to 16.
            let expected = if object.size >= 16 { 16 } else { 1 };
            let alignment = least.max(object.alignment.into()).max(expected);
            file.object(&object.name, alignment, object.size.into(), &object.initial);
        }
        Ok((file.finish(), codes))
    }

    /// How instructions refer to the symbol `name`: by an alias, if it could be taken for a register.
    fn reference(&self, name: &str, file: &mut File) -> String {
        if self.convention.spec.machine.register_written(&name.to_ascii_lowercase()).is_none() {
            return name.to_owned();
        }
        let alias = format!(".L.{name}");
        file.alias(&alias, name);
        alias
    }
}
