//! Which registers, slots and variables hold the same bits.
//!
//! Each part is run once, on names for values: what some place held when the part began, or what
//! some line wrote. A copy moves a name. Where a rule wants one name and its register has another,
//! and both come from before the part, the two places must be equal as the part begins. That need
//! is followed back along every path until a part gives both places one name. It fails if a line
//! writes only one of them, or if it reaches the procedure's entry.

use crate::Part;
use rustc_hash::FxHashMap;

/// How often one procedure's needs may be carried into a part, and how many may be remembered.
const MAX_VISITS: usize = 1 << 28;
const MAX_REMEMBERED: usize = 1 << 25;

/// A register, a slot in the frame, a variable, or a register's content when the procedure began.
pub(crate) type Place = usize;

/// A name for some bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    place: u32,
    /// One more than the offset of the code that wrote it to `place`; or 0, if it was there as the part began.
    written: u32,
}

impl Value {
    pub fn initial(place: Place) -> Value {
        Value { place: place as u32, written: 0 }
    }
}

/// That `place` must have `wanted` at the offset `at`, where it has `held`.
#[derive(Clone, Copy)]
struct Need {
    part: u32,
    at: u32,
    place: u32,
    held: Value,
    wanted: Value,
}

/// Why the needs are not met.
pub(crate) enum Unmet {
    Lost {
        at: usize,
        place: Place,
        /// Where the value that is wanted was as the part began, if it was anywhere.
        origin: Option<Place>,
        /// The offset of the code that wrote what is there instead.
        overwritten: Option<usize>,
    },
    TooMany,
}

impl Need {
    fn lost(&self, held: Value) -> Unmet {
        Unmet::Lost {
            at: self.at as usize,
            place: self.place as usize,
            origin: (self.wanted.written == 0).then_some(self.wanted.place as usize),
            overwritten: (held.written as usize).checked_sub(1),
        }
    }
}

/// What a part changes.
struct Effect {
    /// A range of [`Values::changes`], in the order of the places.
    changes: std::ops::Range<usize>,
    /// A bit for each of those places, modulo its width.
    filter: u128,
}

#[derive(Default)]
pub(crate) struct Values {
    content: Vec<Value>,
    touched: Vec<u32>,
    changes: Vec<(u32, Value)>,
    effects: Vec<Effect>,
    needs: Vec<Need>,
}

impl Values {
    /// Adds `count` places, and gives the first.
    pub fn add_places(&mut self, count: usize) -> Place {
        let first = self.content.len();
        self.content.extend((first..first + count).map(Value::initial));
        first
    }

    #[inline]
    pub fn get(&self, place: Place) -> Value {
        self.content[place]
    }

    #[inline]
    pub fn set(&mut self, place: Place, value: Value) {
        if std::mem::replace(&mut self.content[place], value) == Value::initial(place) {
            self.touched.push(place as u32);
        }
    }

    /// Notes that the code at the offset `at` may put anything in `place`.
    #[inline]
    pub fn overwrite(&mut self, place: Place, at: usize) {
        self.set(place, Value { place: place as u32, written: at as u32 + 1 });
    }

    /// Requires `place` to hold `wanted` at the offset `at`.
    #[inline]
    pub fn need(&mut self, place: Place, wanted: Value, at: usize) -> Result<(), Unmet> {
        let (held, part) = (self.content[place], self.effects.len() as u32);
        if held != wanted {
            let need = Need { part, at: at as u32, place: place as u32, held, wanted };
            if held.written != 0 || wanted.written != 0 {
                return Err(need.lost(held));
            }
            self.needs.push(need);
        }
        Ok(())
    }

    pub fn end_part(&mut self) {
        let (start, mut filter) = (self.changes.len(), 0);
        self.touched.sort_unstable();
        for place in self.touched.drain(..) {
            let initial = Value::initial(place as usize);
            let last = std::mem::replace(&mut self.content[place as usize], initial);
            if last != initial {
                self.changes.push((place, last));
                filter |= 1 << (place % u128::BITS);
            }
        }
        self.effects.push(Effect { changes: start..self.changes.len(), filter });
    }

    fn at_end(&self, part: u32, place: u32) -> Value {
        let Effect { changes, filter } = &self.effects[part as usize];
        if filter >> (place % u128::BITS) & 1 == 1 {
            let changes = &self.changes[changes.clone()];
            if let Ok(found) = changes.binary_search_by_key(&place, |change| change.0) {
                return changes[found].1;
            }
        }
        Value::initial(place as usize)
    }

    /// Follows every need back through `parts`, all of which have been run.
    pub fn settle(&self, parts: &[Part]) -> Result<(), Unmet> {
        let mut predecessors = vec![smallvec::SmallVec::<[u32; 4]>::new(); parts.len()];
        for (part, index) in parts.iter().zip(0..) {
            part.exits.iter().for_each(|exit| predecessors[exit.part].push(index));
        }
        // For two places and 64 parts in a row, those at whose start they were needed equal.
        let mut seen = FxHashMap::<(u32, u32, u32), u64>::default();
        let (mut open, mut visits) = (Vec::new(), 0);
        for need in &self.needs {
            open.push((need.part, need.held.place, need.wanted.place));
            while let Some((part, held, wanted)) = open.pop() {
                let row = seen.entry((held, wanted, part / 64)).or_default();
                if std::mem::replace(row, *row | 1 << (part % 64)) >> (part % 64) & 1 == 1 {
                    continue;
                }
                if part == 0 {
                    return Err(need.lost(Value::initial(held as usize)));
                }
                for &from in &predecessors[part as usize] {
                    let (held, wanted) = (self.at_end(from, held), self.at_end(from, wanted));
                    match (held.written, wanted.written) {
                        _ if held == wanted => {}
                        (0, 0) => open.push((from, held.place, wanted.place)),
                        _ => return Err(need.lost(held)),
                    }
                    visits += 1;
                }
                if visits > MAX_VISITS || seen.len() > MAX_REMEMBERED {
                    return Err(Unmet::TooMany);
                }
            }
        }
        Ok(())
    }
}
