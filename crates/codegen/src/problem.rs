//! Why code could not be generated.

use ir::{Tree, Type};
use source::Span;
use std::fmt;

/// Why a procedure has no code.
#[derive(Clone, Debug)]
pub enum Problem {
    /// No rules cover this tree.
    Uncovered(Tree),
    /// The ABI has no nonterminal for an argument or a result of this type.
    NotPassed(Type),
    /// The frame would have this many bytes, more than `frame` allows.
    FrameTooLarge(u64),
    /// An object in the frame needs this alignment, more than the stack has.
    OverAligned(u32),
    /// It has more than [`MAX_VALUES`](crate::MAX_VALUES) values.
    TooLong,
    /// No rule that starts like `head` takes these registers and numbers.
    NoRule {
        /// How such a rule starts.
        head: &'static str,
        /// The registers and numbers.
        operands: Vec<String>,
    },
    /// The allocator has no registers that this rule allows.
    Unallocatable {
        /// The rule.
        rule: Span,
    },
    /// An expression in this rule has no value, as `prove` would have shown.
    Undefined {
        /// The rule.
        rule: Span,
        /// What it met.
        why: formula::Undefined,
    },
    /// The allocator gave up, for this reason.
    Allocation(String),
    /// The checker does not accept the code.
    Refused {
        /// Why not, with the line of assembly at which it shows.
        why: String,
        /// The rule that was being checked, if one was.
        rule: Option<Span>,
    },
}

impl Problem {
    pub(crate) fn unallocatable(rule: &spec::Rule) -> Problem {
        Problem::Unallocatable { rule: rule.span }
    }

    /// The rule at fault, if one is.
    pub fn rule(&self) -> Option<Span> {
        match *self {
            Problem::Unallocatable { rule } | Problem::Undefined { rule, .. } => Some(rule),
            Problem::Refused { rule, .. } => rule,
            _ => None,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::Uncovered(tree) => write!(out, "no rules cover {tree}"),
            Problem::NotPassed(ty) => write!(out, "the `abi` does not pass values of `{ty}`"),
            Problem::FrameTooLarge(size) => {
                write!(out, "its frame of {size} bytes is larger than `frame` allows")
            }
            Problem::OverAligned(alignment) => {
                write!(out, "the stack is not aligned to {alignment} bytes, as an object must be")
            }
            Problem::TooLong => write!(
                out,
                "its values, and its variables in each block that they are live in, are more than {}",
                crate::MAX_VALUES
            ),
            Problem::NoRule { head, operands } => {
                write!(out, "no `{head}` takes {}", operands.join(" and "))
            }
            Problem::Unallocatable { .. } => {
                write!(out, "the allocator has no registers that a rule allows")
            }
            Problem::Undefined { why, .. } => write!(out, "a rule meets {why}"),
            Problem::Allocation(why) => write!(out, "registers cannot be allocated: {why}"),
            Problem::Refused { why, .. } => write!(out, "the checker refuses its code: {why}"),
        }
    }
}

impl std::error::Error for Problem {}

/// A problem, and where in the program it is.
#[derive(Clone, Debug)]
pub struct Error {
    /// The procedure's index, unless the problem lies outside them all.
    pub procedure: Option<usize>,
    /// The index of the block and of the statement in it, if one statement is at fault.
    pub statement: Option<(usize, usize)>,
    /// What is wrong.
    pub problem: Problem,
}

impl Error {
    /// What places a problem in the procedure with this index.
    pub(crate) fn at(
        procedure: usize,
        statement: Option<(usize, usize)>,
    ) -> impl Fn(Problem) -> Error + Copy {
        move |problem| Error { procedure: Some(procedure), statement, problem }
    }

    /// What the checker has found in `assembly`.
    pub(crate) fn refusal(fault: &certificate::Fault, assembly: &str, spec: &spec::Spec) -> Error {
        let mut why = format!("at `{}`, {fault}", &assembly[fault.line.clone()]);
        why.extend(fault.overwritten.clone().map(|line| format!(", after `{}`", &assembly[line])));
        let problem = Problem::Refused { why, rule: fault.rule.map(|rule| spec.rules[rule].span) };
        Error { procedure: fault.procedure, statement: fault.statement, problem }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(procedure) = self.procedure else { return self.problem.fmt(out) };
        write!(out, "in procedure {procedure}")?;
        if let Some((block, position)) = self.statement {
            write!(out, ", block {block}, statement {position}")?;
        }
        write!(out, ": {}", self.problem)
    }
}

impl std::error::Error for Error {}
