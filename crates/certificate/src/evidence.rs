//! What a code generator tells of its work.

use smallvec::SmallVec;
use spec::{Purpose, Spec};

/// The evidence for one compilation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Certificate {
    /// One for each procedure that the program defines, in its order.
    pub procedures: Vec<Procedure>,
}

/// The evidence for one procedure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Procedure {
    /// The bytes that it takes from the stack.
    pub frame: u64,
    /// The offset of each object in its frame.
    pub objects: Vec<u64>,
    /// Its code, in the order of the assembly. The entry comes first.
    pub parts: Vec<Part>,
}

/// Code that is entered only at its start, and left only at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// What it stands for.
    pub start: Start,
    /// Whether the assembly has it. If not, it has no code, and branches go where it would have.
    pub is_written: bool,
    /// What it does, in the order of the assembly.
    pub steps: Vec<Step>,
    /// Where it goes on: one for each label in its last rule's pattern, or one if it falls through.
    pub exits: SmallVec<[Exit; 2]>,
}

/// What a part stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// It makes the frame, and gives the variables their first values.
    #[default]
    Entry,
    /// The block with this index.
    Block(usize),
    /// Copies on the way to the block with this index.
    Edge(usize),
}

/// A way out of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    /// The index of the part that it leads to.
    pub part: usize,
    /// The bytes from the end of the branch to that part, as the branch's rule was told.
    pub distance: i64,
}

/// An instance of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId {
    /// The rule's index in its specification.
    pub rule: u32,
    /// The instance's index in its rule.
    pub instance: u32,
}

/// One thing that a part does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The cover of a tree starts. Its rules follow, operands first, with any copies among them.
    Tree(Job),
    /// A rule that has no code here, and so needs no registers: it only hands values on.
    Unplaced(InstanceId),
    /// A rule, whose code comes next in the assembly.
    Placed {
        /// The rule.
        instance: InstanceId,
        /// The register in each of its slots.
        registers: SmallVec<[u8; 8]>,
        /// Where in the frame a spill or a reload goes. Other rules have 0.
        offset: u64,
    },
}

/// Which tree a cover is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// The block's next statement.
    Statement,
    /// The `Goto` that ends the part.
    Goto,
    /// The next argument of a call, or the result that is returned.
    Pass,
    /// The assignment of that value to a spare variable, which is then passed in its place.
    Spare,
    /// The assignment of the next parameter, or of a call's result.
    Receive,
    /// The assignment of 0 to the variable with this index.
    Clear(usize),
}

impl Step {
    /// The rule that it applies, if any.
    pub fn instance(&self) -> Option<InstanceId> {
        match *self {
            Step::Tree(_) => None,
            Step::Unplaced(instance) | Step::Placed { instance, .. } => Some(instance),
        }
    }
}

impl Certificate {
    pub(crate) fn instances(&self) -> impl Iterator<Item = InstanceId> {
        let parts = self.procedures.iter().flat_map(|procedure| &procedure.parts);
        parts.flat_map(|part| &part.steps).filter_map(Step::instance)
    }

    /// The indices of the rules that it rests on: those that it applies, and the ABI's own.
    pub fn rules(&self, spec: &Spec) -> Vec<usize> {
        let mut is_used =
            Vec::from_iter(spec.rules.iter().map(|it| it.purpose == Purpose::Agreement));
        for instance in self.instances() {
            is_used.get_mut(instance.rule as usize).into_iter().for_each(|it| *it = true);
        }
        (0..is_used.len()).filter(|&rule| is_used[rule]).collect()
    }
}
