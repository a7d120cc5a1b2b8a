//! The thesis' parameters and constraints (its section 5.2.2), as a PICT model.

use std::collections::BTreeSet;

use grammar::{Production, Table};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::lower::Style;
use crate::{Error, Language};

/// The formulas grow exponentially with the length.
const MAX_BYTES: usize = source::MAX_FILE_BYTES as usize;

/// Productions of one symbol that leave the same symbols.
type Group<'a> = (&'a [usize], Vec<usize>);

struct Writer<'a> {
    table: Table,
    groups: &'a [Vec<Group<'a>>],
    names: Vec<String>,
    values: Vec<BTreeSet<usize>>,
    fits: FxHashMap<(&'a [usize], usize), bool>,
    bytes: usize,
}

impl Language {
    /// A model with a parameter for each step, whose rows are the leftmost derivations of `length`.
    pub fn model(&self, length: usize) -> Result<String, Error> {
        let bnf = self.lower(Style::Steps);
        let mut groups: Vec<Vec<Group>> = vec![Vec::new(); bnf.symbols.len()];
        let mut places = FxHashMap::default();
        for (index, Production { left, right, .. }) in bnf.grammar.productions.iter().enumerate() {
            let own = &mut groups[*left];
            let place = *places.entry((left, right)).or_insert_with(|| {
                own.push((right, Vec::new()));
                own.len() - 1
            });
            own[place].1.push(index);
        }
        let table = Table::new(&bnf.grammar, length).map_err(|it| Error::Usage(it.to_string()))?;
        let count = table.count(bnf.grammar.start, length);
        if count == 0 {
            return Err(Error::Usage(format!("no derivation has exactly {length} steps")));
        }
        let mut writer = Writer {
            table,
            groups: &groups,
            names: (0..bnf.items.len()).map(|it| bnf.name(&self.syntax.rules, it)).collect(),
            values: vec![BTreeSet::new(); length],
            fits: FxHashMap::default(),
            bytes: 0,
        };
        let mut constraints = String::new();
        for (right, members) in &groups[bnf.grammar.start] {
            if writer.fits(right, length - 1) {
                let condition = writer.step(0, members)?;
                if !right.is_empty() {
                    let rest = writer.sequence(right, 1, length - 1)?;
                    constraints += &format!("IF {condition} THEN {rest};\n");
                }
            }
        }
        let parameters = writer.values.iter().enumerate().map(|(step, values)| {
            format!("step{}: {}\n", step + 1, values.iter().map(|&it| &writer.names[it]).join(", "))
        });
        let (start, parameters) = (self.start(), parameters.collect::<String>());
        Ok(format!(
            "# The {count} leftmost derivations of {start} in {length} steps.\n{parameters}\n{constraints}"
        ))
    }
}

fn any_of(mut formulas: Vec<String>) -> String {
    if formulas.len() == 1 {
        return formulas.remove(0);
    }
    format!("({})", formulas.iter().map(|it| format!("({it})")).join(" OR "))
}

impl<'a> Writer<'a> {
    /// Whether these symbols can take exactly `length` steps between them.
    fn fits(&mut self, symbols: &'a [usize], length: usize) -> bool {
        let [first, rest @ ..] = symbols else { return length == 0 };
        if let Some(&known) = self.fits.get(&(symbols, length)) {
            return known;
        }
        let fits = (1..=length)
            .any(|own| self.table.count(*first, own) > 0 && self.fits(rest, length - own));
        self.fits.insert((symbols, length), fits);
        fits
    }

    fn step(&mut self, step: usize, members: &[usize]) -> Result<String, Error> {
        self.values[step].extend(members);
        let names = members.iter().map(|&it| format!("\"{}\"", self.names[it])).join(", ");
        let formula = format!("[step{}] IN {{{names}}}", step + 1);
        self.bytes += formula.len() + "(() AND ) OR ".len();
        if self.bytes > MAX_BYTES {
            return Err(Error::Usage(
                "the model would have more than 16 MiB; lower the length".into(),
            ));
        }
        Ok(formula)
    }

    fn symbol(&mut self, symbol: usize, start: usize, length: usize) -> Result<String, Error> {
        let mut ways = Vec::new();
        for (right, members) in &self.groups[symbol] {
            if self.fits(right, length - 1) {
                let mut way = self.step(start, members)?;
                if !right.is_empty() {
                    way = format!("{way} AND {}", self.sequence(right, start + 1, length - 1)?);
                }
                ways.push(way);
            }
        }
        Ok(any_of(ways))
    }

    fn sequence(
        &mut self,
        symbols: &'a [usize],
        start: usize,
        length: usize,
    ) -> Result<String, Error> {
        let (first, rest, mut ways) = (symbols[0], &symbols[1..], Vec::new());
        for own in 1..=length {
            if self.table.count(first, own) > 0 && self.fits(rest, length - own) {
                let mut way = self.symbol(first, start, own)?;
                if !rest.is_empty() {
                    way = format!("{way} AND {}", self.sequence(rest, start + own, length - own)?);
                }
                ways.push(way);
            }
        }
        Ok(any_of(ways))
    }
}
