//! The independent check of one compilation.
//!
//! A [`Certificate`] says which rule each stretch of an assembly file comes from, and with which
//! registers. The [`Checker`] believes none of it. It shares no code with the selector or the
//! allocator, and reads only what the prover reads: the specification's instances.
//!
//! | Module | What it shows |
//! |---|---|
//! | `file` | The directives and the data are the program's, and the file holds nothing else. |
//! | `walk` | Each block's statements are done in order, and calls follow the ABI. |
//! | `cover` | The rules' patterns make up each statement's tree. |
//! | `case` | Each rule applies, allows its registers, and has its code in the assembly. |
//! | `apply` | Each rule is given its operands' nonterminals, numbers and values. |
//! | `values` | On every path, each register that is read holds the value that is wanted. |
//! | `frame` | Objects, slots and arguments lie in the frame, and apart. |
//! | `branches` | Each branch leads to its block, and was told the truth about how far that is. |
//!
//! So the assembly does what the program does, if the rules are right. That is for the prover to
//! show, of [`Certificate::rules`].

mod apply;
mod assembly;
mod branches;
mod case;
mod cover;
mod evidence;
mod fault;
mod file;
mod frame;
mod memo;
mod rules;
mod text;
mod values;
mod walk;

pub use evidence::{Certificate, Exit, InstanceId, Job, Part, Procedure, Start, Step};
pub use fault::Fault;
pub use text::VERSION;

use assembly::Lines;
use fault::{Checked, require};
use ir::Program;
use rayon::prelude::*;
use std::borrow::Cow;

/// A specification, ready to check any number of compilations.
pub struct Checker<'a> {
    rules: rules::Rules<'a>,
}

impl<'a> Checker<'a> {
    /// The checker for `spec`, if that has an ABI.
    pub fn new(spec: &'a spec::Spec) -> Option<Self> {
        Some(Checker { rules: rules::Rules::new(spec, spec.abi.as_ref()?) })
    }

    /// Checks that `assembly` is a compilation of `program`, which must have passed
    /// [`Program::check`]. Procedures are checked in parallel, and the fault is the first's.
    pub fn check(
        &self,
        program: &Program,
        assembly: &str,
        certificate: &Certificate,
    ) -> Result<(), Box<Fault>> {
        let check = self.start(program);
        let procedures = check.procedures_in(assembly, certificate.procedures.len())?;
        let each = procedures.into_par_iter().zip(&certificate.procedures);
        let fault = |((index, lines), evidence)| check.lines(index, lines, evidence).err();
        each.find_map_first(fault).map_or(Ok(()), Err)
    }

    /// The same check in steps, so that a compiler need not keep all the evidence.
    pub fn start<'p>(&'p self, program: &'p Program) -> Check<'p, 'a> {
        Check { rules: &self.rules, program, symbols: file::symbols(self.rules.spec, program) }
    }
}

/// The check of one program's compilation: of each procedure, and then of the file.
pub struct Check<'p, 'a> {
    rules: &'p rules::Rules<'a>,
    program: &'p Program,
    /// How instructions refer to each object, and then to each procedure.
    symbols: Vec<Cow<'p, str>>,
}

impl Check<'_, '_> {
    /// Checks that `code` is the instructions and local labels of the procedure with this index.
    pub fn procedure(
        &self,
        index: usize,
        code: &str,
        evidence: &Procedure,
    ) -> Result<(), Box<Fault>> {
        self.lines(index, Lines { text: code, at: 0 }, evidence)
    }

    /// Checks all else in `assembly`, given the code that has passed for each defined procedure.
    pub fn file(&self, assembly: &str, codes: &[&str]) -> Result<(), Box<Fault>> {
        let mut procedures = self.procedures_in(assembly, codes.len())?.into_iter().zip(codes);
        let checked = procedures.try_for_each(|((_, Lines { text, at }), code)| {
            require(text[at..] == **code, at, "this is not the code that was checked")
        });
        checked.map_err(|fault| fault.shown_in(assembly))
    }

    fn procedures_in<'t>(
        &self,
        assembly: &'t str,
        count: usize,
    ) -> Checked<Vec<(usize, Lines<'t>)>> {
        let procedures = file::check(self, assembly).map_err(|fault| fault.shown_in(assembly))?;
        let message = "the certificate and the program have different procedures";
        require(procedures.len() == count, 0, message).map(|()| procedures)
    }

    fn lines(&self, index: usize, lines: Lines, evidence: &Procedure) -> Checked {
        let is_small = lines.text.len() < u32::MAX as usize;
        let checked = require(is_small, lines.at, "the assembly is over 4 GiB")
            .and_then(|()| walk::check(self, index, lines, evidence));
        checked.map_err(|fault| {
            Box::new(Fault { procedure: Some(index), ..*fault }).shown_in(lines.text)
        })
    }
}
