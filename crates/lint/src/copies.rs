//! Contracts that a copy could break.
//!
//! Between the rule that yields a value and the rule that uses it, the allocator may move each field
//! to any register of its class, and overwrite every register that the contract does not name. So
//! what a contract says may depend on its fields' contents, but not on which registers they are.

use bits::{Answer, Limits, Node, Term, Terms};
use formula::{BitsKind, Int, IntEncoder, IntTerm, TooWide};
use itertools::Itertools;
use machine::{Execution, RegisterSet};
use rustc_hash::FxHashSet;
use source::{Diagnostic, Severity};
use spec::{Contract, Dialect, Meaning, Piece, Spec};

/// The most choices of registers that are tried for one text.
const MAX_CHOICES: usize = 200_000;

enum Fault {
    Sharing,
    Unnamed,
    /// The text before a copy, and after it.
    Moved(String, String),
    Undecided,
}

impl From<TooWide> for Fault {
    fn from(_: TooWide) -> Fault {
        Fault::Undecided
    }
}

/// The contracts whose meaning a copy could change. Proved rules make right code only without any.
pub fn unstable_contracts(spec: &Spec) -> Vec<Diagnostic> {
    // An lburg file's allocator is its own compiler's.
    let contracts = spec.contracts.iter().filter(|_| spec.dialect == Dialect::Burs);
    let faults = contracts.filter_map(|contract| Some((contract, check(spec, contract).err()?)));
    let faults = faults.unique_by(|(contract, _)| contract.span);
    faults.map(|(contract, fault)| finding(contract, fault)).collect()
}

fn finding(contract: &Contract, fault: Fault) -> Diagnostic {
    let diagnostic = |severity, what: &str| {
        let message = format!("what `{}` means {what}", contract.name);
        Diagnostic::new(severity, "unstable-contract", contract.span, message)
    };
    match fault {
        Fault::Sharing => {
            diagnostic(Severity::Error, "depends on whether its fields share a register")
                .note("the allocator may copy either of them elsewhere")
        }
        Fault::Unnamed => {
            diagnostic(Severity::Error, "depends on a register that it does not name")
                .note("it may change before the operand is used, unless `holds` or `at` names it")
        }
        Fault::Moved(from, to) => {
            diagnostic(Severity::Error, "depends on which registers its fields are")
                .note(format!(
                    "the allocator may turn `{from}` into `{to}`, which does not mean the same"
                ))
                .note("give each field a class in which every register will do")
        }
        Fault::Undecided => {
            diagnostic(Severity::Undecided, "could not be compared for all registers")
        }
    }
}

fn check(spec: &Spec, contract: &Contract) -> Result<(), Fault> {
    let minds_sharing = |int: &Int| !int.register_pairs().is_empty();
    match (&contract.meaning, contract.text.as_deref().unwrap_or_default()) {
        (Meaning::Holds(bits) | Meaning::At(bits), _)
            if bits
                .contains(&|kind| matches!(kind, BitsKind::Number(int) if minds_sharing(int))) =>
        {
            Err(Fault::Sharing)
        }
        (Meaning::Text | Meaning::AtText, pieces) => {
            if pieces.iter().any(|piece| matches!(piece, Piece::Number(int) if minds_sharing(int)))
            {
                return Err(Fault::Sharing);
            }
            Text::new(spec, contract, pieces)?.survives_copies()
        }
        _ => Ok(()),
    }
}

/// A text that gives its contract its meaning.
struct Text<'a> {
    spec: &'a Spec,
    contract: &'a Contract,
    pieces: &'a [Piece],
    /// The register fields that it shows. A choice of registers has one for each of these.
    fields: Vec<usize>,
    terms: Terms,
    numbers: Vec<IntTerm>,
    when: Term,
    /// The registers before a copy and after it, which agree only on what is known to last.
    states: [Vec<Term>; 2],
    asked: FxHashSet<[Term; 3]>,
}

impl<'a> Text<'a> {
    fn new(spec: &'a Spec, contract: &'a Contract, pieces: &'a [Piece]) -> Result<Self, TooWide> {
        let mut terms = Terms::default();
        let numbers = contract.numbers.iter();
        let numbers = numbers.map(|slot| slot.kind.unknown(spec, &mut terms, &slot.name));
        let numbers = numbers.collect_vec();
        let when = spec::all_hold(&mut terms, &numbers, [&contract.when])?;
        let lasting = contract.named_registers(&spec.machine)
            | spec.machine.platform
            | spec.frame.into_iter().collect();
        let states = ["before", "after"].map(|moment| {
            let content = |(index, register): (usize, &machine::Register)| {
                let moment = if lasting.contains(index) { "always" } else { moment };
                match register.fixed {
                    Some(fixed) => terms.constant(register.width, fixed),
                    None => terms.variable(&format!("{moment} {index}"), register.width),
                }
            };
            spec.machine.registers.iter().enumerate().map(content).collect()
        });
        let shown = |piece: &Piece| match *piece {
            Piece::Register(field, _) => Some(field),
            _ => None,
        };
        let fields = pieces.iter().filter_map(shown).unique().collect();
        Ok(Text {
            spec,
            contract,
            pieces,
            fields,
            terms,
            numbers,
            when,
            states,
            asked: FxHashSet::default(),
        })
    }

    /// Compares each choice of registers with a plain one, through which any copy can go.
    fn survives_copies(&mut self) -> Result<(), Fault> {
        let allocatable = self.spec.allocatable;
        let classes = self.fields.iter().map(|&field| self.contract.registers[field].class);
        let classes = classes.collect_vec();
        if classes.iter().fold(1, |all, class| class.len().saturating_mul(all)) > MAX_CHOICES {
            return Err(Fault::Undecided);
        }
        let choices = |within: &dyn Fn(RegisterSet) -> RegisterSet| {
            let each = classes.iter().map(|&class| within(class).iter().collect_vec());
            each.collect_vec().into_iter().multi_cartesian_product()
        };
        let allocated = |class: RegisterSet| {
            if (class & allocatable).is_empty() { class } else { class & allocatable }
        };
        let is_apart = |choice: &Vec<usize>| {
            choice.iter().filter(|&&register| allocatable.contains(register)).all_unique()
        };
        let apart = choices(&allocated).find(is_apart).ok_or(Fault::Undecided)?;
        if self.reads_program_counter(&apart)? {
            return Err(Fault::Unnamed);
        }
        self.survives(&apart, &apart, &apart)?;
        for choice in choices(&|class| class) {
            // A field can be copied out of a register that is never allocated, but not into one.
            let plain = choice.iter().zip(&apart);
            let plain =
                plain.map(|(&own, &plain)| if allocatable.contains(own) { plain } else { own });
            let plain = plain.collect_vec();
            self.survives(&choice, &choice, &plain)?;
            self.survives(&choice, &plain, &choice)?;
            for field in (0..plain.len())
                .filter(|&field| choice == plain && allocatable.contains(apart[field]))
            {
                let mut copied = plain.clone();
                copied[field] = apart[field];
                self.survives(&choice, &plain, &copied)?;
            }
        }
        Ok(())
    }

    /// Whether it depends on anything that is neither a register nor one of its numbers.
    fn reads_program_counter(&mut self, choice: &[usize]) -> Result<bool, TooWide> {
        let Some((_, value)) = self.meaning(0, choice, &[])? else { return Ok(false) };
        let numbers = self.numbers.iter().map(|number| number.term);
        let inputs = self.terms.cone(&numbers.chain(self.states[0].clone()).collect_vec());
        let is_unknown = |term: &Term| matches!(self.terms.node(*term), Node::Variable(_));
        Ok(self.terms.cone(&[value]).iter().any(|term| is_unknown(term) && !inputs.contains(term)))
    }

    /// Whether it means in `to` what it meant in `from`, if its fields hold what `contents` do.
    fn survives(&mut self, contents: &[usize], from: &[usize], to: &[usize]) -> Result<(), Fault> {
        // Named for its first field, a content is one term in all choices that differ only in names.
        let content = |&register: &usize| {
            let own = self.states[0][register];
            let first = contents.iter().position(|&other| other == register);
            match first.filter(|_| self.spec.allocatable.contains(register)) {
                Some(field) => {
                    let width = self.terms.width(own);
                    self.terms.variable(&format!("field {field}"), width)
                }
                None => own,
            }
        };
        let contents = contents.iter().map(content).collect_vec();
        let Some((was_accepted, was)) = self.meaning(0, from, &contents)? else { return Ok(()) };
        let kept = match self.meaning(1, to, &contents)? {
            Some((accepted, is)) => [accepted, self.terms.equal(was, is)],
            None => [self.terms.truth(false); 2],
        };
        let kept = self.terms.all(kept);
        let lost = [self.when, was_accepted, self.terms.not(kept)];
        if !self.asked.insert(lost) {
            return Ok(());
        }
        match bits::solve(&self.terms, &lost, Limits::default()) {
            Answer::Unsat => Ok(()),
            Answer::Unknown => Err(Fault::Undecided),
            Answer::Sat(_) if from == to => Err(Fault::Unnamed),
            Answer::Sat(model) => {
                let numbers =
                    self.numbers.iter().map(|number| number.value_in(&self.terms, &model));
                let numbers = numbers.collect_vec();
                let [from, to] = [from, to].map(|choice| {
                    let registers = self.registers(choice);
                    spec::render(self.pieces, &self.spec.machine, &registers, &numbers)
                });
                Err(Fault::Moved(from.unwrap_or_default(), to.unwrap_or_default()))
            }
        }
    }

    /// The register of each of the contract's fields.
    fn registers(&self, choice: &[usize]) -> Vec<usize> {
        let mut registers = vec![0; self.contract.registers.len()];
        self.fields.iter().zip(choice).for_each(|(&field, &register)| registers[field] = register);
        registers
    }

    /// Whether the machine accepts the text, and what it takes it for, if it can be read at all.
    fn meaning(
        &mut self,
        moment: usize,
        choice: &[usize],
        contents: &[Term],
    ) -> Result<Option<(Term, Term)>, TooWide> {
        let machine = &self.spec.machine;
        let mut ints = Vec::new();
        let Some(operand) = self.contract.operand(machine, &self.registers(choice), &mut ints)
        else {
            return Ok(None);
        };
        let mut state = Execution::new(machine, self.states[moment].clone());
        choice
            .iter()
            .zip(contents)
            .for_each(|(&register, &content)| state.registers[register] = content);
        let terms = &mut self.terms;
        let printed =
            ints.iter().map(|int| Ok(IntEncoder::new(terms, &self.numbers, &[]).value(int)?.term));
        let printed = printed.collect::<Result<Vec<_>, TooWide>>()?;
        let (accepted, value) = state.operand(machine, terms, &operand, &printed);
        let width = self.contract.denoted_width(machine.layout);
        Ok(Some((accepted, terms.extract(value, 0, width))))
    }
}
