//! Objects, and addresses in them.
//!
//! A cursor is an address that is a multiple of 8, with `REACH` bytes of data on each side of it.
//! Variables, arguments and cells in memory hold cursors.

use super::values::COMPARISONS;
use super::{Builder, convert, object, pick};
use crate::{Layout, Object, Op, Tree, Type};
use fastrand::Rng;

const REACH: i64 = 16;
const CELLS: i64 = 2;
/// The global objects that every program starts with.
pub(super) const TOTAL: i128 = 0;
const GLOBAL_CELLS: i128 = 1;

/// Bytes that always have values, and that any statement may read or write.
#[derive(Clone)]
pub(super) struct Region {
    base: Tree,
    /// Where it starts, from `base`.
    start: i64,
    /// A power of two.
    length: i64,
    /// What the address of its start is a multiple of.
    alignment: u32,
}

impl Region {
    /// A new object, of which the region is the whole or the far end.
    fn random(random: &mut Rng, base: Tree, name: String, wide: bool) -> (Object, Region) {
        let length = if wide { pick(random, &[32, 64]) } else { 1 << random.u32(..6) };
        let least = (length as u32).min(8);
        let most = if base.op == Op::ObjectAddr { 64 } else { 16 };
        let alignment = pick(random, &[least, least, 16, most]);
        let far = pick(random, &[192, 1984, 2048, 4096, 32768, 70_016]);
        let start = if random.u8(..5) == 0 { far } else { 0 };
        (
            object(name, (start + length) as u32, alignment),
            Region { base, start, length, alignment },
        )
    }
}

pub(super) fn globals(random: &mut Rng, layout: Layout) -> (Vec<Object>, Vec<Region>) {
    let pointer = Type::Ptr.bytes(layout);
    let mut objects =
        vec![object("total".into(), 8, 8), object("cells".into(), CELLS as u32 * pointer, pointer)];
    let mut regions = Vec::new();
    for number in 0..random.usize(1..=4) {
        let base = Tree::leaf(Op::ObjectAddr, Type::Ptr, objects.len() as i128);
        let (mut object, region) =
            Region::random(random, base, format!("data{number}"), number == 0);
        if region.start == 0 {
            let count = object.size - pick(random, &[0, 0, 0, 1, object.size]);
            object.initial = (0..count).map(|_| random.u8(..)).collect();
        }
        objects.push(object);
        regions.push(region);
    }
    (objects, regions)
}

impl Builder<'_> {
    pub(super) fn offset_type(&self) -> Type {
        if self.layout.pointer_width == 64 { Type::I64 } else { Type::I32 }
    }

    fn after(&self, address: Tree, offset: i64) -> Tree {
        match offset {
            0 => address,
            _ => plus(address, self.constant(self.offset_type(), offset)),
        }
    }

    fn cell(&self, cells: Tree, index: i64) -> Tree {
        self.after(cells, index * i64::from(Type::Ptr.bytes(self.layout)))
    }

    fn global_cell(&self, index: i64) -> Tree {
        self.cell(Tree::leaf(Op::ObjectAddr, Type::Ptr, GLOBAL_CELLS), index)
    }

    /// Gives the procedure its frame and its cursors, and fills them.
    pub(super) fn prepare_memory(&mut self) {
        if self.index == 0 {
            for index in 0..CELLS {
                let cursor = self.cursor_into_object(true);
                self.store(self.global_cell(index), cursor);
            }
        }
        for number in 0..pick(self.random, &[0, 0, 1, 1, 2, 3]) {
            let base = Tree::leaf(Op::FrameAddr, Type::Ptr, number);
            let (object, region) =
                Region::random(self.random, base, format!("local{number}"), false);
            self.procedure.frame.push(object);
            for (ty, address) in self.words(&region) {
                let value = self.value(ty, 0);
                self.store(address, value);
            }
            self.regions.push(region);
        }
        for _ in 0..self.random.u8(..3) {
            let (variable, cursor) = (self.new_variable(Type::Ptr), self.cursor_into_object(false));
            self.set(variable, cursor);
            self.cursors.push(variable);
        }
        if self.one_in(3) {
            let bytes = Type::Ptr.bytes(self.layout);
            let cells = Tree::leaf(Op::FrameAddr, Type::Ptr, self.procedure.frame.len() as i128);
            self.procedure.frame.push(object("own_cells".into(), CELLS as u32 * bytes, bytes));
            for index in 0..CELLS {
                let cursor = self.cursor();
                self.store(self.cell(cells.clone(), index), cursor);
            }
            self.cells = Some(cells);
        }
    }

    /// The types and addresses of the fewest accesses that cover `region`.
    fn words(&self, region: &Region) -> Vec<(Type, Tree)> {
        let ty = Type::integer(8 * region.length.min(8) as u32, false).unwrap_or(Type::U8);
        let word = |offset| (ty, self.after(region.base.clone(), region.start + offset));
        (0..region.length).step_by(8).map(word).collect()
    }

    /// Loads of all the data in the frame.
    pub(super) fn frame_words(&self) -> Vec<Tree> {
        let regions = self.regions.iter().filter(|region| region.base.op == Op::FrameAddr);
        let words = regions.flat_map(|region| self.words(region));
        words.map(|(ty, address)| Tree::node(Op::Content, ty, [address])).collect()
    }

    /// Leaves no address in global memory.
    pub(super) fn clear_global_cells(&mut self) {
        for index in 0..CELLS {
            self.store(self.global_cell(index), self.constant(Type::Ptr, 0));
        }
    }

    fn region_where(&mut self, fits: impl Fn(&Region) -> bool) -> Region {
        let fitting = Vec::from_iter(self.regions.iter().filter(|region| fits(region)));
        pick(self.random, &fitting).clone()
    }

    fn cursor_into_object(&mut self, global: bool) -> Tree {
        let region = self.region_where(|region| {
            region.length >= 2 * REACH && (!global || region.base.op == Op::ObjectAddr)
        });
        let offset = REACH + 8 * self.random.i64(0..=(region.length - 2 * REACH) / 8);
        self.after(region.base, region.start + offset)
    }

    pub(super) fn cursor(&mut self) -> Tree {
        let index = self.random.i64(0..CELLS);
        match (self.random.u8(..8), self.cells.clone()) {
            (0, _) => Tree::node(Op::Content, Type::Ptr, [self.global_cell(index)]),
            (1 | 2, Some(cells)) => Tree::node(Op::Content, Type::Ptr, [self.cell(cells, index)]),
            (1..=6, _) if !self.cursors.is_empty() => {
                let variable = pick(self.random, &self.cursors);
                self.read(variable)
            }
            _ => self.cursor_into_object(false),
        }
    }

    /// Puts a cursor in a variable or a cell. No address in a frame outlives that frame.
    pub(super) fn move_cursor(&mut self) {
        let index = self.random.i64(0..CELLS);
        let (place, cursor) = match (self.random.u8(..4), self.cells.clone()) {
            (0, Some(cells)) => (self.cell(cells, index), self.cursor()),
            (0..=2, _) if !self.cursors.is_empty() => {
                let variable = pick(self.random, &self.cursors);
                (self.variable(variable), self.cursor())
            }
            _ => (self.global_cell(index), self.cursor_into_object(true)),
        };
        self.store(place, cursor);
    }

    fn region(&mut self, bytes: i64) -> Region {
        if self.one_in(3) {
            return Region { base: self.cursor(), start: -REACH, length: 2 * REACH, alignment: 8 };
        }
        self.region_where(|region| region.length >= bytes)
    }

    /// Where a value of `ty` can be read or written.
    pub(super) fn address(&mut self, ty: Type, depth: u32) -> Tree {
        let bytes = ty.bytes(self.layout).into();
        let region = self.region(bytes);
        self.address_in(region, bytes, depth)
    }

    fn address_in(&mut self, region: Region, bytes: i64, depth: u32) -> Tree {
        let Region { base, start, length, .. } = region;
        let fixed = start + bytes * self.random.i64(0..length / bytes);
        let wide = self.offset_type();
        match self.random.u8(..10) {
            0..=3 => self.after(base, fixed),
            4 => {
                // The way there leads out of the object, so that any displacement can occur.
                let detour = self.edge(wide).number as i64;
                let outside = self.settle(self.after(base, fixed.wrapping_sub(detour)));
                self.after(outside, detour)
            }
            shape => {
                let (offset, least) = self.offset(length, bytes, depth);
                let rest = start - least;
                match shape {
                    5 | 6 => plus(self.settle(self.after(base, rest)), offset),
                    7 => self.after(plus(base, offset), rest),
                    8 => plus(base, self.with(Op::Plus, offset, rest)),
                    _ => {
                        let base = convert(wide, self.after(base, rest));
                        convert(Type::Ptr, Tree::node(Op::Plus, wide, [offset, base]))
                    }
                }
            }
        }
    }

    /// A multiple of `bytes` that varies over less than `length`, and the least that it can be.
    fn offset(&mut self, length: i64, bytes: i64, depth: u32) -> (Tree, i64) {
        let scale = (bytes << self.random.u32(..3).saturating_sub(1)).min(length);
        let (count, wide) = (length / scale, self.offset_type());
        let ty = if self.random.bool() { wide } else { self.integer_type() };
        let value = self.value(ty, depth.min(1));
        let (index, least) = match ty.is_signed() && self.random.bool() {
            true => (self.with(Op::Or, value, -count), -length),
            false => (self.with(Op::And, value, count - 1), 0),
        };
        let index = convert(wide, self.settle(index));
        let offset = match scale {
            1 => index,
            _ if self.random.bool() => self.with(Op::Mult, index, scale),
            _ => self.with(Op::ShiftLeft, index, scale.trailing_zeros()),
        };
        (offset, least)
    }

    /// An integer that is computed from addresses, and is the same wherever they lie.
    pub(super) fn fact_about_addresses(&mut self, depth: u32) -> Tree {
        let (region, wide) = (self.region(1), self.offset_type());
        if self.one_in(3) {
            let start = convert(wide, self.after(region.base, region.start));
            return self.with(Op::And, start, region.alignment - 1);
        }
        let pair = [(); 2].map(|()| self.address_in(region.clone(), 1, depth));
        match self.random.bool() {
            true => Tree::node(pick(self.random, &COMPARISONS), Type::Ptr, pair),
            false => Tree::node(Op::Minus, wide, pair.map(|address| convert(wide, address))),
        }
    }
}

fn plus(address: Tree, offset: Tree) -> Tree {
    Tree::node(Op::AddrPlus, Type::Ptr, [address, offset])
}
