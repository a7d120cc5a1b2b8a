//! What lcc keeps in C, as far as notes say it or the templates give it away.

use super::Reader;
use super::operators::Terminal;
use super::template::Part;
use crate::{Contract, Piece, Spelling, Standing};
use ir::{Op, Type};
use itertools::Itertools;
use machine::{RegisterSet, is_word_character};
use rustc_hash::FxHashMap;

/// What notes say of one rule.
#[derive(Default)]
pub(crate) struct Remark {
    pub has_code: bool,
    pub has_cost: bool,
    /// Why lcc never uses it.
    pub never: Option<String>,
    /// The only types at which lcc uses it.
    pub only: Option<Vec<Type>>,
}

/// What is known of an lburg file before it is read.
pub(crate) struct Conventions<'a> {
    /// Whether there is no machine, so that templates mean nothing.
    pub is_blind: bool,
    /// The contract of a register that holds each type. Its text is none, if that is the usual one.
    pub registers: FxHashMap<Type, Contract>,
    /// Whether an object in the frame is at `%a+%F`, where notes say where the frame is.
    pub adds_frame_size: bool,
    /// What is said of the rule with a name.
    pub remark: &'a dyn Fn(&str) -> Remark,
}

impl Default for Conventions<'_> {
    fn default() -> Self {
        let (is_blind, registers, adds_frame_size) = Default::default();
        Conventions { is_blind, registers, adds_frame_size, remark: &|_| Remark::default() }
    }
}

impl Reader<'_> {
    /// How a register that holds a value of `ty` is printed.
    pub(super) fn spelling_of(&self, ty: Type) -> Spelling {
        match self.conventions.registers.get(&ty).and_then(|contract| contract.text.as_deref()) {
            Some(&[Piece::Register(_, spelling)]) => spelling,
            _ => self.spelling,
        }
    }

    pub(super) fn find_conventions(&mut self) {
        if self.conventions.is_blind {
            return;
        }
        if self.prints_register_numbers() {
            self.spelling = Spelling::Number;
        }
        match self.spec.frame {
            Some(_) => self.adds_frame_size = self.conventions.adds_frame_size,
            None => self.find_frame(),
        }
        self.find_endless_fragments();
    }

    /// Whether templates write `x%c`, as they must where a register's name in lcc is its number.
    fn prints_register_numbers(&self) -> bool {
        let machine = &self.spec.machine;
        let names_all = |prefix: &str| {
            let spelled = |register: usize| {
                machine.register_written(&format!("{prefix}{}", machine.registers[register].number))
            };
            machine
                .allocatable
                .iter()
                .all(|register| spelled(register).is_some_and(|(found, _)| found == register))
        };
        let mut pairs = self.rules.iter().flat_map(|rule| rule.template.parts().tuple_windows());
        pairs.any(|pair| match pair {
            (Part::Text(text), Part::Operand(_) | Part::Symbol('c')) => {
                names_all(&text[text.trim_end_matches(is_word_character).len()..])
            }
            _ => false,
        })
    }

    /// Takes the way that most rules spell the address of a local for the right one.
    fn find_frame(&mut self) {
        let is_frame = |name: &str| {
            matches!(
                self.terminals.get(name),
                Some(Ok(Terminal::Plain(Op::FrameAddr | Op::ParameterAddr, _)))
            )
        };
        let direct = |rule: &&super::Written| {
            !rule.template.is_c
                && rule.syntax.pattern.all().iter().any(|part| is_frame(&part.name.text))
        };
        let offsets: Vec<_> = self
            .rules
            .iter()
            .filter(direct)
            .filter(|rule| rule.is_fragment())
            .filter_map(|rule| rule.left)
            .collect();
        let votes = |rules: Vec<&super::Written>| {
            let spellings = rules.into_iter().filter_map(|rule| {
                let text: String = rule
                    .template
                    .parts()
                    .map(|part| if let Part::Text(text) = part { text } else { "?" })
                    .collect();
                let machine = &self.spec.machine;
                let mut named = machine
                    .registers_in(&text)
                    .iter()
                    .filter(|&register| machine.registers[register].fixed.is_none());
                Some((named.next()?, rule.template.parts().contains(&Part::Symbol('F'))))
            });
            spellings.counts().into_iter().max_set_by_key(|(_, count)| *count)
        };
        let users = || {
            self.rules
                .iter()
                .filter(|rule| rule.uses.iter().any(|used| offsets.contains(used)))
                .collect()
        };
        let leaders = Some(votes(self.rules.iter().filter(direct).collect()))
            .filter(|leaders| !leaders.is_empty());
        let leaders = leaders.unwrap_or_else(|| votes(users()));
        let concerned: Vec<bool> = self.rules.iter().map(|rule| direct(&rule)).collect();
        match leaders[..] {
            [((register, adds_frame_size), _)] => {
                (self.spec.frame, self.adds_frame_size) = (Some(register), adds_frame_size);
                self.spec.allocatable = self.spec.allocatable - RegisterSet::only(register);
            }
            _ => {
                let reason = if leaders.is_empty() {
                    "no template names the frame's register"
                } else {
                    "the templates disagree on where the frame is"
                };
                for (rule, _) in
                    self.rules.iter_mut().zip(concerned).filter(|(_, concerned)| *concerned)
                {
                    rule.standing = Standing::Opaque(reason.into());
                }
            }
        }
    }

    /// A fragment that adds to its own text has shapes without end. One that only passes its text
    /// on has trees without end.
    fn find_endless_fragments(&mut self) {
        for index in 0..self.rules.len() {
            let rule = &self.rules[index];
            let passes_on = matches!(rule.template.parts().collect_vec()[..], [Part::Operand(_)]);
            if !rule.is_fragment() || passes_on && rule.syntax.pattern.operands.is_empty() {
                continue;
            }
            let mut reached = rule.uses.clone();
            let mut next = 0;
            while let Some(&nonterminal) = reached.get(next) {
                let fragments = self
                    .rules
                    .iter()
                    .filter(|other| other.is_fragment() && other.left == Some(nonterminal));
                let new = fragments
                    .flat_map(|other| &other.uses)
                    .filter(|used| !reached.contains(used))
                    .unique()
                    .copied()
                    .collect_vec();
                reached.extend(new);
                next += 1;
            }
            if rule.standing == Standing::Whole
                && rule.left.is_some_and(|left| reached.contains(&left))
            {
                let rule = &mut self.rules[index];
                if passes_on {
                    rule.nests = true;
                } else {
                    rule.standing = Standing::Opaque("it splices its own text".into());
                }
            }
        }
    }
}
