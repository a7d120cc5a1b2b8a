//! Sets of registers, and the names given to them.

use crate::ClassSyntax;
use bits::U256;
use formula::Name;
use rustc_hash::FxHashMap;
use source::Diagnostic;
use std::ops::{BitAnd, BitOr, Sub};

/// The most registers, flags included, that a machine may have.
pub const MAX_REGISTERS: usize = 256;

/// A set of a machine's registers, by their indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(U256);

impl RegisterSet {
    /// The set of one register.
    pub fn only(register: usize) -> Self {
        RegisterSet(U256::ONE << register as u32)
    }

    /// Whether `register` is in it.
    pub fn contains(self, register: usize) -> bool {
        !(self & Self::only(register)).is_empty()
    }

    /// Whether it has no register.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many registers it has.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Its lowest register.
    pub fn first(self) -> Option<usize> {
        (!self.is_empty()).then(|| self.0.trailing_zeros() as usize)
    }

    /// Its largest parts that none of `sets` cuts through.
    pub fn split_by(self, sets: impl IntoIterator<Item = Self>) -> Vec<Self> {
        sets.into_iter().fold(vec![self], |groups, set| {
            let halves = groups.into_iter().flat_map(|group| [group - set, group & set]);
            halves.filter(|group| !group.is_empty()).collect()
        })
    }

    /// Its registers, lowest first.
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        RegisterSet(self.0 & other.0)
    }
}

impl BitOr for RegisterSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        RegisterSet(self.0 | other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        RegisterSet(self.0 & !other.0)
    }
}

impl Extend<usize> for RegisterSet {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, registers: I) {
        *self = registers.into_iter().fold(*self, |set, register| set | Self::only(register));
    }
}

impl FromIterator<usize> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = usize>>(registers: I) -> Self {
        let mut set = Self::default();
        set.extend(registers);
        set
    }
}

/// The names of registers and of classes. A register's name is also the class of it alone.
#[derive(Clone, Debug, Default)]
pub struct Classes(FxHashMap<String, RegisterSet>);

impl Classes {
    /// The set called `name`.
    pub fn get(&self, name: &str) -> Option<RegisterSet> {
        self.0.get(name).copied()
    }

    /// Gives `set` a new name.
    pub fn define(&mut self, name: &Name, set: RegisterSet) -> formula::Result<()> {
        if self.0.contains_key(&name.text) {
            return Err(Diagnostic::duplicate(name.span, "register or class", &name.text));
        }
        self.0.insert(name.text.clone(), set);
        Ok(())
    }

    /// The set called `name`, which must exist.
    pub fn find(&self, name: &Name) -> formula::Result<RegisterSet> {
        let known = self.0.keys().map(String::as_str);
        self.get(&name.text)
            .ok_or_else(|| Diagnostic::unknown(name.span, "register or class", &name.text, known))
    }

    /// The one register called `name`.
    pub fn register(&self, name: &Name) -> formula::Result<usize> {
        let set = self.find(name)?;
        let several =
            || Diagnostic::mistyped(name.span, format!("`{}` is not a single register", name.text));
        set.first().filter(|_| set.len() == 1).ok_or_else(several)
    }

    /// The registers in any of `names`.
    pub fn union(&self, names: &[Name]) -> formula::Result<RegisterSet> {
        names.iter().try_fold(RegisterSet::default(), |set, name| Ok(set | self.find(name)?))
    }

    /// Adds the class that `syntax` declares.
    pub fn declare(&mut self, syntax: &ClassSyntax) -> formula::Result<RegisterSet> {
        let set = self.union(&syntax.members)? - self.union(&syntax.except)?;
        if set.is_empty() {
            return Err(Diagnostic::mistyped(syntax.name.span, "this class has no register"));
        }
        self.define(&syntax.name, set).map(|()| set)
    }

    /// Gives an existing name another set.
    pub fn replace(&mut self, name: &str, set: RegisterSet) {
        self.0.insert(name.to_owned(), set);
    }
}
