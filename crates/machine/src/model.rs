//! A checked machine description.

use crate::mnemonic::Mnemonic;
use crate::{Classes, RegisterSet};
use formula::{Bits, Definitions, Elaborator};
use ir::Layout;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;
use std::sync::Arc;

/// A register or a flag.
#[derive(Clone, Debug)]
pub struct Register {
    /// Its first name.
    pub name: String,
    /// Its width, in bits.
    pub width: u32,
    /// Its place in the list that declares it, counted from 0.
    pub number: usize,
    /// What it always reads as, if writes to it are dropped.
    pub fixed: Option<u128>,
}

/// One way of writing registers in assembly.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spelling {
    /// What selects it, as the `w` of `{d:w}`; empty for whole registers.
    pub modifier: String,
    pub printed: FxHashMap<usize, String>,
    pub accepted: FxHashMap<String, usize>,
}

/// What may fill a hole in a form's syntax.
#[derive(Clone, Copy, Debug)]
pub enum Hole {
    /// A register.
    Register {
        /// Which it may be.
        class: RegisterSet,
        /// How it is written.
        spelling: usize,
    },
    /// A number of 64 bits.
    Number,
    /// A symbol or a label, plus a number.
    Symbol {
        /// Whether that number may have all 64 bits.
        far: bool,
    },
    /// An operand of this kind.
    Operand(usize),
}

#[derive(Clone, Debug)]
pub(crate) enum Element {
    Literal(String),
    Hole(Hole),
}

#[derive(Clone, Debug)]
pub(crate) enum Target {
    Hole(usize),
    Register(usize),
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    /// Computes a value once. Later expressions read it as the input after the last so far.
    Let(Bits),
    Write(Target, Bits),
    Store(Bits, Bits),
    Jump(Bits),
    Trap {
        certain: bool,
    },
    /// Ends an instruction group.
    Stop,
    If(Bits, Vec<Statement>, Vec<Statement>),
}

#[derive(Clone, Debug)]
pub(crate) enum Meaning {
    Value(Bits),
    Effect(Arc<[Statement]>),
    /// The real assembler may take it, and no rule may use it.
    Excused,
}

impl Meaning {
    /// Whether it has a jump whose target is `wanted`.
    pub fn jumps(&self, wanted: &impl Fn(&Bits) -> bool) -> bool {
        matches!(self, Meaning::Effect(statements) if jumps(statements, wanted))
    }
}

fn jumps(statements: &[Statement], wanted: &impl Fn(&Bits) -> bool) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::Jump(target) => wanted(target),
        Statement::If(_, then, otherwise) => jumps(then, wanted) || jumps(otherwise, wanted),
        _ => false,
    })
}

/// One syntax of an instruction or an operand, and what it means.
#[derive(Clone, Debug)]
pub(crate) struct Form {
    /// The syntax, for messages.
    pub text: String,
    pub span: Span,
    pub elements: Vec<Element>,
    /// The text before each hole, and after the last.
    pub between: Vec<String>,
    /// What the assembler demands of the holes' values.
    pub accepts: Option<Bits>,
    pub meaning: Meaning,
    /// What writing to an operand does.
    pub write: Option<Vec<Statement>>,
    /// Whether it sees what its own instruction group wrote.
    pub bypasses: bool,
    /// The registers that it names, in its syntax, its meaning or its operands'.
    pub named: RegisterSet,
}

impl Form {
    pub fn is_excused(&self) -> bool {
        matches!(self.meaning, Meaning::Excused)
    }

    pub fn holes(&self) -> impl Iterator<Item = Hole> {
        self.elements.iter().filter_map(|element| match element {
            Element::Hole(hole) => Some(*hole),
            Element::Literal(_) => None,
        })
    }
}

/// Where an operand may stand, other than in the holes that name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// Alone, for an address.
    Address,
    /// Alone, for its value.
    Immediate,
    /// Before any instruction, which then runs only if it is 1.
    Prefix,
}

/// Two sets of written registers that no instruction mixes.
pub(crate) type Conflict = [FxHashSet<String>; 2];

/// The forms of one kind of operand.
#[derive(Clone, Debug)]
pub(crate) struct OperandKind {
    pub name: String,
    pub forms: Vec<usize>,
    pub width: u32,
    pub role: Role,
    pub writable: bool,
    /// Whether its value depends on the processor's state.
    pub dynamic: bool,
}

/// A machine: its registers, and each instruction's syntax and effect.
#[derive(Debug)]
pub struct Machine {
    /// What it is called.
    pub name: String,
    /// Its pointers and its byte order.
    pub layout: Layout,
    /// What every instruction's address is a multiple of.
    pub code_alignment: u32,
    /// What a line of assembly counts as in the distance to a label.
    pub instruction_bytes: u32,
    /// Its registers and flags.
    pub registers: Vec<Register>,
    /// The names of its registers and classes.
    pub classes: Classes,
    /// The general registers that can be allocated: the class `register`.
    pub allocatable: RegisterSet,
    /// The width of those registers.
    pub register_width: u32,
    /// The registers that no code may change, even for a moment: the class `platform`.
    pub platform: RegisterSet,
    /// The registers below which a signal handler writes: the class `stack_pointer`.
    pub stack_pointers: RegisterSet,
    /// Its registers and helper functions, as expressions see them.
    pub definitions: Arc<Definitions>,
    pub(crate) comment: String,
    /// The bits that an object file has for the number added to a symbol.
    pub(crate) symbol_offset_width: u32,
    /// Mnemonics and relocations that the assembler has and the description leaves out.
    pub(crate) undescribed: Vec<String>,
    pub(crate) spellings: Vec<Spelling>,
    /// The registers that each word stands for in any spelling, by the word in lower case.
    pub(crate) words: FxHashMap<String, RegisterSet>,
    pub(crate) forms: Vec<Form>,
    pub(crate) operands: Vec<OperandKind>,
    /// The forms of each instruction, by its first token in lower case.
    pub(crate) mnemonics: FxHashMap<String, Mnemonic>,
    /// The classes that forms ask for.
    pub(crate) distinctions: Vec<RegisterSet>,
    pub(crate) conflicts: Vec<Conflict>,
    /// The marks that forms use, and that are therefore not taken for operators.
    pub(crate) marks: FxHashSet<String>,
    /// Whether instructions run in groups, which `;;` ends.
    pub(crate) has_groups: bool,
    /// The assembly that runs instructions on the real machine; empty if there is none.
    pub harness: Vec<String>,
    /// Warnings of the real assembler that are no refusal.
    pub harmless_warnings: Vec<String>,
}

impl Machine {
    /// An elaborator for expressions about this machine.
    pub fn elaborator<'a>(&self, definitions: &'a Definitions) -> Elaborator<'a> {
        let (register_width, pointer_width) = (self.register_width, self.layout.pointer_width);
        Elaborator { definitions, register_width, pointer_width, value_width: None }
    }

    /// The spelling that `modifier` selects. Spelling 0 is that of whole registers.
    pub fn spelling(&self, modifier: &formula::Name) -> formula::Result<usize> {
        let known = self.spellings.iter().map(|spelling| spelling.modifier.as_str());
        let unknown = || {
            source::Diagnostic::unknown(
                modifier.span,
                "register modifier",
                &modifier.text,
                known.clone(),
            )
        };
        known.clone().position(|known| known == modifier.text).ok_or_else(unknown)
    }

    /// What selects the spelling with this index.
    pub fn modifier(&self, spelling: usize) -> &str {
        &self.spellings[spelling].modifier
    }

    /// How `register` is written in that spelling, if it has one.
    pub fn spell(&self, register: usize, spelling: usize) -> Option<&str> {
        self.spellings[spelling].printed.get(&register).map(String::as_str)
    }

    /// The register written `word`, and in which spelling.
    pub fn register_written(&self, word: &str) -> Option<(usize, usize)> {
        self.spellings
            .iter()
            .enumerate()
            .find_map(|(index, spelling)| Some((*spelling.accepted.get(word)?, index)))
    }

    /// The registers that an address, an immediate or a prefix may single out, as `0(r0)` does on
    /// PowerPC, or an instruction whose mnemonic is a register. No word of a rule leads to these.
    pub fn registers_implied_by_operands(&self) -> RegisterSet {
        let kinds = self.operands.iter().filter(|kind| kind.role != Role::Plain);
        let led_by_registers = self.words.keys().map(|word| self.forms_of(word));
        self.named_by(kinds.map(|kind| &kind.forms[..]).chain(led_by_registers))
    }

    /// An excused form matters to a rule only if it can hide a described one, which comes later.
    pub(crate) fn up_to_last_described<'a>(&self, forms: &'a [usize]) -> &'a [usize] {
        let last = forms.iter().rposition(|&form| !self.forms[form].is_excused());
        &forms[..last.map_or(0, |last| last + 1)]
    }

    /// The registers that the forms of some mnemonics or operands name.
    pub(crate) fn named_by<'a>(&self, lists: impl IntoIterator<Item = &'a [usize]>) -> RegisterSet {
        let forms = lists.into_iter().flat_map(|forms| self.up_to_last_described(forms));
        forms.fold(RegisterSet::default(), |named, &form| named | self.forms[form].named)
    }

    /// Sets of registers that instructions tell apart. Two registers that lie in the same ones, and
    /// that no instruction in question names, can be swapped for each other.
    pub fn distinctions(&self) -> &[RegisterSet] {
        &self.distinctions
    }

    /// Every instruction form, as its description writes it.
    pub fn instruction_forms(&self) -> impl Iterator<Item = &str> {
        self.forms
            .iter()
            .filter(|form| matches!(form.meaning, Meaning::Effect(_)))
            .map(|form| form.text.as_str())
    }
}
