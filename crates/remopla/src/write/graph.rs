//! The rules that leave each point, and how many lead to it.

use super::forms::{self, Form};
use crate::{Model, Point, Rule};
use itertools::Itertools;

pub struct Graph<'a> {
    pub leaving: Vec<Vec<&'a Rule>>,
    /// How many rules, modules and initial frames lead to each point.
    arrivals: Vec<usize>,
    /// Whether a point's rules are written as raw rules.
    pub is_raw: Vec<bool>,
}

impl<'a> Graph<'a> {
    pub fn new(model: &'a Model) -> Self {
        let points = model.points.len();
        let (leaving, arrivals) = (vec![Vec::new(); points], vec![0; points]);
        let mut graph = Graph { leaving, arrivals, is_raw: vec![false; points] };
        for rule in &model.rules {
            graph.leaving[rule.from.index()].push(rule);
            graph.is_raw[rule.from.index()] |= forms::form(model, rule) == Form::Raw;
        }
        let targets = model.rules.iter().flat_map(|rule| rule.points().skip(1));
        let entries = model.modules.iter().filter_map(|module| module.entry);
        for point in targets.chain(entries).chain(model.start.iter().copied()) {
            graph.arrivals[point.index()] += 1;
        }
        graph
    }

    pub fn sole_rule(&self, point: Point) -> Option<&'a Rule> {
        self.leaving[point.index()].iter().exactly_one().ok().copied()
    }

    /// Whether only one rule leads to `point`, and it can stand anywhere.
    pub fn is_private(&self, point: Point) -> bool {
        self.arrivals[point.index()] == 1 && !self.is_raw[point.index()]
    }
}
