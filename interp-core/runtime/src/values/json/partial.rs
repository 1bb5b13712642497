//! A value that the typed reader has begun.
//!
//! It is built in its final form: a record's cell is allocated at the `{`, and each field goes straight to its slot.
//! A cell with unwritten slots harms nobody. Only the reader refers to it, and if reading fails, that is a trap, after
//! which the heap frees whatever the globals do not reach.

use crate::{
    bytecode::{
        Repr, Shape, ShapeId, VariantShape,
        value::{Storage, payload, tagged},
    },
    execution::{Context, Fallible},
    heap::Memory,
    values::{
        map::Map,
        parts::wrap,
        stack::{join, split},
    },
};

#[derive(Clone, Copy)]
pub(super) struct PartialValue {
    pub(super) shape: ShapeId,
    pub(super) variant: u32,
    /// The list, the map or the data so far.
    pub(super) value: u64,
    /// The index or the key of the part that is being read.
    pub(super) part: u64,
    /// The number of parts that have been read.
    pub(super) members: u32,
    /// In a record, the fields that the text has named.
    pub(super) given: FieldSet,
}

impl PartialValue {
    #[inline(always)]
    pub(super) fn new(shape: ShapeId, value: u64) -> Self {
        PartialValue { shape, variant: 0, value, part: 0, members: 0, given: FieldSet(0) }
    }

    /// Begins the variant of this index.
    #[inline(always)]
    pub(super) fn data(cx: &mut Context, shape: ShapeId, variants: &[VariantShape], index: usize) -> Fallible<Self> {
        let repr = variants[index].repr;
        let value = match repr {
            Repr::Cell(layout) => tagged(repr.tag(index as u32), cx.new_record(layout)?),
            Repr::Bare => tagged(repr.tag(index as u32), 0),
            Repr::Packed | Repr::Pair | Repr::Retagged => 0,
        };
        Ok(PartialValue { variant: index as u32, ..Self::new(shape, value) })
    }

    #[inline(always)]
    pub(super) fn pack(self) -> [u64; 5] {
        [join(self.shape.0, self.variant), self.value, self.part, self.members.into(), self.given.0]
    }

    #[inline(always)]
    pub(super) fn unpack([shape, value, part, members, given]: [u64; 5]) -> Self {
        let (shape, variant) = split(shape);
        PartialValue { shape: ShapeId(shape), variant, value, part, members: members as u32, given: FieldSet(given) }
    }

    /// Takes the part that was being read.
    #[inline(always)]
    pub(super) fn accept(&mut self, cx: &mut Context, part: u64) -> Fallible<()> {
        self.members += 1;
        match *cx.shape(self.shape) {
            Shape::List { storage, .. } => self.value = cx.push(self.value, storage, part)?,
            Shape::Map { key, key_storage, .. } => {
                self.value = Map::at(cx.memory(), self.value).insert(cx, key, self.part, part)?.slot;
                if key_storage == Storage::Counted {
                    cx.memory().drop(self.part);
                }
            }
            Shape::Data { ref variants, .. } => {
                self.set_field(cx, &variants[self.variant as usize], self.part as usize, part)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes a value into a field, which must not have one yet.
    #[inline(always)]
    pub(super) fn set_field(&mut self, cx: &mut Context, of: &VariantShape, index: usize, field: u64) -> Fallible<()> {
        match of.repr {
            Repr::Cell(_) => cx.memory().set_field(payload(self.value), of.fields[index].slot.into(), field),
            Repr::Pair => self.value |= u64::from(field as u32) << (32 * index),
            repr => self.value = wrap(cx, repr, self.variant, field)?,
        }
        Ok(())
    }
}

/// Some of the `count` fields of a record: a bit for each, or for more than 64, a list of a byte for each.
#[derive(Clone, Copy)]
pub(super) struct FieldSet(u64);

impl FieldSet {
    const BITS: usize = u64::BITS as usize;

    #[inline(always)]
    pub(super) fn new(cx: &mut Context, count: usize) -> Fallible<Self> {
        if count <= Self::BITS { Ok(FieldSet(0)) } else { cx.repeat_item(Storage::Byte, 0, count as u32).map(FieldSet) }
    }

    #[inline(always)]
    pub(super) fn contains(self, memory: Memory, count: usize, index: usize) -> bool {
        if count <= Self::BITS {
            self.0 >> index & 1 != 0
        } else {
            memory.item(self.0, Storage::Byte, index as u32) != 0
        }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, memory: Memory, count: usize, index: usize) {
        if count <= Self::BITS { self.0 |= 1 << index } else { memory.set_item(self.0, Storage::Byte, index as u32, 1) }
    }

    #[inline(always)]
    pub(super) fn release(self, memory: Memory, count: usize) {
        if count > Self::BITS {
            memory.drop(self.0);
        }
    }
}
