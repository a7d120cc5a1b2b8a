//! What to cover: parameters, constraints, strengths, seeds, negative values and weights.

use itertools::Itertools;

use crate::limits::{check_cells, check_size};
use crate::{Error, Setting};

/// A condition on a row. Parameters and values are numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// Always true, or always false.
    Constant(bool),
    /// The parameter has one of the values.
    In {
        /// The parameter.
        parameter: usize,
        /// The values, in any order.
        values: Vec<usize>,
    },
    /// The parameters' values are one of the table's rows.
    Table {
        /// The parameter of each column.
        parameters: Vec<usize>,
        /// The allowed combinations, each with a value for every column.
        rows: Vec<Vec<usize>>,
    },
    /// The operand does not hold.
    Not(Box<Formula>),
    /// All operands hold; true if there are none.
    And(Vec<Formula>),
    /// Some operand holds; false if there are none.
    Or(Vec<Formula>),
}

impl Formula {
    /// The parameter has this value.
    pub fn is(parameter: usize, value: usize) -> Self {
        Self::In { parameter, values: vec![value] }
    }

    /// If `self` holds, so does `consequence`.
    pub fn implies(self, consequence: Self) -> Self {
        Self::Or(vec![!self, consequence])
    }
}

impl std::ops::Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

/// Asks for every combination of values of any `strength` of the parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The parameters, in any order. Repeats count once.
    pub parameters: Vec<usize>,
    /// The number of parameters in a tuple; all of them, if there are fewer.
    pub strength: usize,
}

impl Group {
    /// The same tuples, with ascending distinct parameters and a strength that they allow.
    pub(crate) fn normalised(&self) -> Self {
        let parameters = self.parameters.iter().copied().sorted().dedup().collect_vec();
        Self { strength: self.strength.min(parameters.len()), parameters }
    }
}

/// A covering problem.
///
/// A row is *valid* if it meets every constraint and has at most one negative value. It *covers*
/// the tuples that it holds, except that a row with a negative value covers only the tuples that
/// have that value. A tuple of some group is *required* exactly when some valid row covers it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Problem {
    /// Parameter `i` has the values `0..sizes[i]`.
    pub sizes: Vec<usize>,
    /// What every row must meet.
    pub constraints: Vec<Formula>,
    /// The union of their tuples is to be covered. A parameter need not be in any.
    pub groups: Vec<Group>,
    /// Partial rows, each with an entry for every parameter, that start the array in this order.
    pub seeds: Vec<Vec<Option<usize>>>,
    /// The negative values.
    pub negatives: Vec<Setting>,
    /// For each parameter, the weight of each value; what is left out weighs 1. A tuple weighs
    /// the product of its values' weights.
    pub weights: Vec<Vec<f64>>,
}

impl Problem {
    /// All parameters at one strength, with nothing else.
    pub fn new(sizes: Vec<usize>, strength: usize) -> Self {
        let groups = vec![Group { parameters: (0..sizes.len()).collect(), strength }];
        Self { sizes, groups, ..Self::default() }
    }

    /// The weight of one value.
    pub fn weight(&self, parameter: usize, value: usize) -> f64 {
        self.weights.get(parameter).and_then(|it| it.get(value)).copied().unwrap_or(1.0)
    }

    /// Refuses, at once, a problem that is malformed or too large.
    pub fn check(&self) -> Result<(), Error> {
        if let Some(reason) = self.malformation() {
            return Err(Error::Malformed(reason));
        }
        check_size(&self.sizes, &self.groups)?;
        Ok(check_cells(self.least_rows(), self.sizes.len())?)
    }

    /// The rows that the positive values of the parameters in no constraint need.
    fn least_rows(&self) -> usize {
        let mut free = self.sizes.clone();
        self.negatives.iter().unique().for_each(|it| free[it.parameter] -= 1);
        for atom in self.atoms() {
            match atom {
                Formula::In { parameter, .. } => free[*parameter] = 1,
                Formula::Table { parameters, .. } => parameters.iter().for_each(|&it| free[it] = 1),
                _ => {}
            }
        }
        let rows = |group: Group| {
            let sizes = group.parameters.iter().map(|&it| free[it]);
            sizes.k_largest(group.strength).fold(1, usize::saturating_mul)
        };
        self.groups.iter().map(Group::normalised).map(rows).max().unwrap_or(0)
    }

    /// The parts of the constraints that have no operands.
    pub(crate) fn atoms(&self) -> Vec<&Formula> {
        let (mut waiting, mut atoms) = (self.constraints.iter().collect_vec(), Vec::new());
        while let Some(formula) = waiting.pop() {
            match formula {
                Formula::Not(operand) => waiting.push(operand),
                Formula::And(operands) | Formula::Or(operands) => waiting.extend(operands),
                atom => atoms.push(atom),
            }
        }
        atoms
    }

    /// Says what is wrong, if something refers to a parameter or value that does not exist.
    pub(crate) fn malformation(&self) -> Option<String> {
        if let Some(parameter) = self.sizes.iter().position(|&size| size == 0) {
            return Some(format!("parameter {parameter} has no values"));
        }
        if let Some(index) = self.constraints.iter().position(|it| !self.fits(it)) {
            return Some(format!("constraint {index} names an unknown parameter or value"));
        }
        let is_stray = |group: &Group| group.parameters.iter().any(|&at| at >= self.sizes.len());
        if let Some(index) = self.groups.iter().position(is_stray) {
            return Some(format!("group {index} names an unknown parameter"));
        }
        let seed_fits = |seed: &Vec<Option<usize>>| {
            let mut cells = seed.iter().enumerate();
            seed.len() == self.sizes.len()
                && cells.all(|(at, cell)| cell.is_none_or(|value| self.has(at, value)))
        };
        if let Some(index) = self.seeds.iter().position(|seed| !seed_fits(seed)) {
            return Some(format!("seed {index} does not fit the parameters"));
        }
        if !self.negatives.iter().all(|it| self.has(it.parameter, it.value)) {
            return Some("a negative value does not exist".to_owned());
        }
        let is_sound = |weight: &f64| weight.is_finite() && *weight >= 0.0;
        let parameter = self.weights.iter().position(|it| !it.iter().all(is_sound))?;
        Some(format!("parameter {parameter} has a weight that is negative or not finite"))
    }

    fn has(&self, parameter: usize, value: usize) -> bool {
        self.sizes.get(parameter).is_some_and(|&size| value < size)
    }

    fn fits(&self, formula: &Formula) -> bool {
        match formula {
            Formula::Constant(_) => true,
            Formula::In { parameter, values } => {
                self.has(*parameter, 0) && values.iter().all(|&it| self.has(*parameter, it))
            }
            Formula::Table { parameters, rows } => {
                let row_fits = |row: &Vec<usize>| {
                    row.len() == parameters.len()
                        && parameters.iter().zip(row).all(|(&at, &value)| self.has(at, value))
                };
                parameters.iter().all(|&at| self.has(at, 0)) && rows.iter().all(row_fits)
            }
            Formula::Not(operand) => self.fits(operand),
            Formula::And(operands) | Formula::Or(operands) => {
                operands.iter().all(|it| self.fits(it))
            }
        }
    }
}
