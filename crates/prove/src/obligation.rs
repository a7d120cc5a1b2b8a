//! The obligations of one instance, for one choice of registers, as solver terms.

use crate::contract::{Fields, printed};
use crate::instance::Outcome;
use bits::{Binary, Term, Terms};
use formula::{IntEncoder, IntTerm, TooWide};
use ir::Op;
use machine::{Assembly, Atom, Execution, SymbolicAccess, SymbolicMemory};
use spec::{Instance, Path, Spec, TreeTerms};

/// What is the same for every choice of registers.
pub(crate) struct Unknowns<'a> {
    pub spec: &'a Spec,
    pub instance: &'a Instance,
    pub numbers: Vec<IntTerm>,
    pub operands: Vec<Term>,
    pub variables: Vec<Term>,
    pub tree: TreeTerms,
    premises: Term,
    /// Whether the rule's own conditions hold.
    pub applies: Term,
    /// What each register holds, unless it is in a slot.
    bystanders: Vec<Term>,
}

/// The state that a rule starts from.
pub(crate) struct Start<'a> {
    pub unknowns: &'a Unknowns<'a>,
    pub registers: &'a [usize],
    pub state: Execution,
    /// The tree is defined, and the contracts of the operands and variables hold.
    pub assumed: Vec<Term>,
    /// The address and size of all that the tree reads.
    pub loads: Vec<(Term, u32)>,
    /// The address and size of what it writes.
    pub store: Option<(Term, u32)>,
}

/// Assertions that can all be true only if the rule is wrong.
pub(crate) struct Query {
    pub assertions: Vec<Term>,
    /// The state after the code, if it has one.
    pub end: Option<Execution>,
}

impl<'a> Unknowns<'a> {
    pub fn new(spec: &'a Spec, instance: &'a Instance, terms: &mut Terms) -> Result<Self, TooWide> {
        let numbers = instance.unknown_numbers(spec, terms, "");
        let (operands, variables) = instance.unknown_values(spec, terms, "");
        let bystander = |(index, register): (usize, &machine::Register)| match register.fixed {
            Some(fixed) => terms.constant(register.width, fixed),
            None if spec.frame == Some(index) => spec::frame_base(spec, terms),
            None => terms.variable(&register.name, register.width),
        };
        let bystanders = spec.machine.registers.iter().enumerate().map(bystander).collect();
        Ok(Unknowns {
            tree: instance.encode(spec, terms, &numbers, &operands, &variables),
            premises: instance.premises_hold(spec, terms, &numbers)?,
            applies: instance.applies(terms, &numbers)?,
            spec,
            instance,
            numbers,
            operands,
            variables,
            bystanders,
        })
    }

    pub fn start(
        &'a self,
        terms: &mut Terms,
        registers: &'a [usize],
    ) -> Result<Start<'a>, TooWide> {
        let (spec, instance) = (self.spec, self.instance);
        let mut contents = self.bystanders.clone();
        // Named for its first slot, a register's content is one term in all cases that differ only in names.
        for (slot, &register) in registers
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, register)| spec.allocatable.contains(**register))
        {
            contents[register] = terms.variable(
                &format!("register {slot} {}", instance.registers[slot].name),
                terms.width(contents[register]),
            );
        }
        let state = Execution::new(&spec.machine, contents);
        let (mut assumed, mut loads) =
            ([&[self.premises], &self.tree.defined[..]].concat(), self.tree.loads.clone());
        let read =
            instance.variables.iter().zip(&self.variables).filter(|(variable, _)| variable.read);
        for (each, &value) in instance
            .operands
            .iter()
            .zip(&self.operands)
            .chain(read.map(|(variable, value)| (&variable.home, value)))
        {
            if spec[each.contract].meaning != spec::Meaning::Constant {
                let claim =
                    Fields::new(spec, terms, each, (&self.numbers, registers), &state, value)?
                        .claim(terms)?;
                assumed.extend(claim.holds);
                loads.extend(claim.load);
            }
        }
        let store = self.tree.store;
        let mut start = Start { unknowns: self, registers, state, assumed, loads, store };
        if let Some(op) = instance.linkage() {
            start.assume_linkage(terms, op);
        }
        start.assumed.retain(|&fact| terms.known(fact).is_none_or(|known| known == 0));
        Ok(start)
    }
}

impl Start<'_> {
    fn slots(&self) -> (&[IntTerm], &[usize]) {
        (&self.unknowns.numbers, self.registers)
    }

    fn query(
        &self,
        terms: &mut Terms,
        given: &[Term],
        goals: Vec<Term>,
        end: Option<Execution>,
    ) -> Query {
        let met = terms.all(goals);
        let mut assertions = [&self.assumed[..], given, &[terms.not(met)]].concat();
        assertions.retain(|&fact| terms.known(fact).is_none_or(|known| known == 0));
        Query { assertions, end }
    }

    /// The conditions, the cost and the choice of path all have a value.
    pub fn compile_time(&self, terms: &mut Terms) -> Result<Query, TooWide> {
        let Unknowns { instance, numbers, applies, .. } = self.unknowns;
        let (mut all_defined, mut any_false) = (terms.truth(true), terms.truth(false));
        for condition in &instance.conditions {
            let mut encoder = IntEncoder::new(terms, numbers, &[]);
            let (value, defined) = (encoder.value(&condition.holds)?, encoder.defined);
            let truth = value.truth(terms);
            let is_false = terms.not(truth);
            let excuses = terms.and(defined, is_false);
            (all_defined, any_false) =
                (terms.and(all_defined, defined), terms.or(any_false, excuses));
        }
        let mut encoder = IntEncoder::new(terms, numbers, self.registers);
        let cost = encoder.value(&instance.cost)?;
        instance.paths.iter().try_for_each(|path| encoder.value(&path.taken).map(drop))?;
        let chosen = [
            encoder.defined,
            cost.within(terms, bits::I256::ZERO, cost.high.max(bits::I256::ZERO)),
        ];
        let chosen = terms.all(chosen);
        let goals = vec![terms.or(all_defined, any_false), terms.implies(*applies, chosen)];
        Ok(self.query(terms, &[], goals, None))
    }

    /// Where `path` is taken, its code assembles and does what the tree does, and nothing else.
    pub fn path(&self, terms: &mut Terms, path: &Path) -> Result<Query, Outcome> {
        let Unknowns { spec, instance, numbers, applies, .. } = self.unknowns;
        let machine = &spec.machine;
        let given = [*applies, IntEncoder::new(terms, numbers, self.registers).holds(&path.taken)?];
        let mut ints = Vec::new();
        let lines: Vec<_> = path
            .lines
            .iter()
            .map(|line| spec::render_unknown(&line.pieces, machine, self.registers, &mut ints))
            .collect();
        let code = match machine.assemble(lines.iter().map(String::as_str), &spec::unknown_atom) {
            Ok(code) => code,
            Err(error) if error.malformed => {
                let never = terms.truth(false);
                return Ok(self.query(terms, &given, vec![never], None));
            }
            Err(error) => {
                return Err(Outcome::Skipped(error.message.replace(machine::UNKNOWN_MARK, "")));
            }
        };
        let mut goals = Vec::new();
        let printed = printed(terms, &ints, self.slots(), &mut goals)?;
        let mut end = self.state.clone();
        let reaches_end = end.run(machine, terms, &code, &printed);
        goals.extend(&end.assembles);
        goals.extend(end.traps.iter().map(|&trap| terms.not(trap)));
        goals.push(terms.truth(self.defines_its_labels(&code, &ints)));
        match instance.linkage() {
            Some(op) => goals.extend(self.linkage(
                terms,
                op,
                (&mut end, reaches_end, code.instructions.len()),
            )),
            None => self.control(terms, &end, reaches_end, &mut goals),
        }
        let deferred = self.results(terms, &end, &mut goals)?;
        for access in end.accesses.iter().chain(&deferred) {
            goals.push(self.is_the_trees(terms, access));
        }
        goals.extend(self.keeps_platform(terms, &end));
        let may_change = instance.may_change(self.registers);
        for (register, (&before, &after)) in
            self.state.registers.iter().zip(&end.registers).enumerate()
        {
            if before != after && !may_change.contains(register) {
                goals.push(terms.equal(before, after));
            }
        }
        Ok(self.query(terms, &given, goals, Some(end)))
    }

    fn defines_its_labels(&self, code: &Assembly, ints: &[formula::Int]) -> bool {
        match (self.unknowns.instance.operator(), &code.labels[..]) {
            (Some(Op::DefineLabel), &[(Atom::Symbol(index), at)]) => {
                ints[index] == formula::Int::Number(0) && at == code.instructions.len()
            }
            (operator, labels) => operator != Some(Op::DefineLabel) && labels.is_empty(),
        }
    }

    fn control(
        &self,
        terms: &mut Terms,
        end: &Execution,
        reaches_end: Term,
        goals: &mut Vec<Term>,
    ) {
        let Unknowns { instance, numbers, tree, .. } = self.unknowns;
        if !matches!(instance.operator(), Some(Op::If | Op::Goto)) {
            return goals.push(reaches_end);
        }
        for &(taken, target) in &end.jumps {
            let right = terms.equal(target, tree.value);
            goals.push(terms.implies(taken, right));
        }
        let comes_next = match instance.following {
            Some(slot) => {
                let following = numbers[slot].bits(terms, terms.width(tree.value));
                terms.equal(following, tree.value)
            }
            None => terms.truth(false),
        };
        goals.push(terms.implies(reaches_end, comes_next));
    }

    /// Gives the load that the result leaves to its user, if it leaves one.
    fn results(
        &self,
        terms: &mut Terms,
        end: &Execution,
        goals: &mut Vec<Term>,
    ) -> Result<Option<SymbolicAccess>, TooWide> {
        let Unknowns { spec, instance, tree, .. } = self.unknowns;
        if let Some((address, bytes)) = tree.store {
            let stored = end.memory.read(terms, address, bytes);
            goals.push(terms.equal(stored, tree.value));
        }
        let assigned = instance.assigned().map(|index| &instance.variables[index].home);
        let Some(target) = instance.result.as_ref().or(assigned) else { return Ok(None) };
        let fields = Fields::new(spec, terms, target, self.slots(), end, tree.value)?;
        goals.push(fields.admitted(terms)?);
        let claim = fields.claim(terms)?;
        goals.extend(claim.holds);
        Ok(claim.load.map(|(address, bytes)| SymbolicAccess {
            guard: terms.truth(true),
            address,
            bytes,
            writes: false,
        }))
    }

    /// Whether the tree touches every byte of `access`, and writes it if `access` does.
    fn is_the_trees(&self, terms: &mut Terms, access: &SymbolicAccess) -> Term {
        let allowed: Vec<_> =
            self.loads.iter().filter(|_| !access.writes).chain(&self.store).collect();
        let mut all = terms.truth(true);
        for offset in 0..access.bytes {
            let byte = SymbolicMemory::after(terms, access.address, offset);
            let mut any = terms.truth(false);
            for &&(start, size) in &allowed {
                let (distance, size) = (
                    terms.binary(Binary::Sub, byte, start),
                    terms.constant(terms.width(byte), size),
                );
                let inside = terms.binary(Binary::Ult, distance, size);
                any = terms.or(any, inside);
            }
            all = terms.and(all, any);
        }
        terms.implies(access.guard, all)
    }

    /// The address and size of all memory that the tree or the code touches.
    pub fn touched(&self, query: &Query) -> Vec<(Term, u32)> {
        let by_code = query
            .end
            .iter()
            .flat_map(|end| &end.accesses)
            .map(|access| (access.address, access.bytes));
        self.loads.iter().copied().chain(self.store).chain(by_code).collect()
    }
}
