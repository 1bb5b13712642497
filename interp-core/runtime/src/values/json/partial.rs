//! A value that the typed reader has begun.
//!
//! It is built in its final form: a record's cell is allocated at the `{`, and each field goes straight to its slot.
//! If reading fails, each value that is begun is dropped as it stands.

use crate::{
    bytecode::{Shape, ShapeId, VariantShape, value::Storage},
    execution::{Context, Fallible},
    heap::Memory,
    values::{
        build::{begin_data, discard, with_field},
        map::Map,
        parts::{set_map, variants},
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
    /// Whether the text has named the tag.
    pub(super) has_tag: bool,
    /// In data, the fields that the text has named.
    pub(super) given: FieldSet,
}

impl PartialValue {
    #[inline(always)]
    pub(super) fn new(shape: ShapeId, value: u64) -> Self {
        PartialValue { shape, variant: 0, value, part: 0, members: 0, has_tag: false, given: FieldSet(0) }
    }

    /// Begins the variant of this index.
    #[inline(always)]
    pub(super) fn data(cx: &mut Context, shape: ShapeId, variants: &[VariantShape], index: usize) -> Fallible<Self> {
        let variant = &variants[index];
        let (value, given) = (begin_data(cx, variant, index as u32)?, FieldSet::new(cx, variant.fields.len())?);
        Ok(PartialValue { variant: index as u32, given, ..Self::new(shape, value) })
    }

    /// Drops it, when reading has failed.
    pub(super) fn abandon(self, cx: &Context) {
        if let Some(variant) = variants(cx.shape(self.shape)).get(self.variant as usize) {
            self.given.release(cx.memory(), variant.fields.len());
        }
        discard(cx, self.shape, self.value);
    }

    #[inline(always)]
    pub(super) fn pack(self) -> [u64; 5] {
        [join(self.shape.0, self.variant), self.value, self.part, join(self.members, self.has_tag.into()), self.given.0]
    }

    #[inline(always)]
    pub(super) fn unpack([shape, value, part, progress, given]: [u64; 5]) -> Self {
        let ((shape, variant), (members, tags)) = (split(shape), split(progress));
        let (shape, has_tag, given) = (ShapeId(shape), tags != 0, FieldSet(given));
        PartialValue { shape, variant, value, part, members, has_tag, given }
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
            ref set if let Some(&Shape::Map { key, .. }) = set_map(set).map(|map| cx.shape(map)) => {
                self.value = Map::at(cx.memory(), self.value).insert(cx, key, part, 0)?.slot;
                discard(cx, key, part);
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
        self.value = with_field(cx, self.value, (of, self.variant), index, field)?;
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
