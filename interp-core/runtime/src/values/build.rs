//! Making data field by field, for readers that learn the fields one at a time.
//!
//! Data that is begun can be dropped at any point, since the fields that it lacks are [`VACANT`].

use super::parts::wrap;
use crate::{
    bytecode::{
        Repr, ShapeId, VariantShape,
        value::{payload, tagged},
    },
    execution::{Context, Fallible, VACANT},
};

/// Begins the variant of this index.
#[inline(always)]
pub(super) fn begin_data(cx: &mut Context, variant: &VariantShape, index: u32) -> Fallible<u64> {
    Ok(match variant.repr {
        Repr::Cell(layout) => {
            let cell = cx.new_record(layout)?;
            for slot in layout.slots - layout.counted..layout.slots {
                cx.memory().set_field(cell, slot.into(), VACANT);
            }
            tagged(variant.repr.tag(index), cell)
        }
        Repr::Bare => tagged(variant.repr.tag(index), 0),
        Repr::Pair => 0,
        Repr::Packed | Repr::Retagged => VACANT,
    })
}

/// Takes data that was begun as the variant of this index, and a value for a field that has none yet.
#[inline(always)]
pub(super) fn with_field(
    cx: &mut Context,
    data: u64,
    (variant, index): (&VariantShape, u32),
    position: usize,
    field: u64,
) -> Fallible<u64> {
    match variant.repr {
        Repr::Cell(_) => {
            cx.memory().set_field(payload(data), variant.fields[position].slot.into(), field);
            Ok(data)
        }
        Repr::Pair => Ok(data | u64::from(field as u32) << (32 * position)),
        repr => wrap(cx, repr, index, field),
    }
}

/// Takes all the fields into the one variant of a type.
pub(super) fn new_data(cx: &mut Context, only: &VariantShape, fields: &[u64]) -> Fallible<u64> {
    let data = begin_data(cx, only, 0)?;
    fields
        .iter()
        .enumerate()
        .try_fold(data, |data, (position, &field)| with_field(cx, data, (only, 0), position, field))
}

/// Drops a value of any shape.
pub(super) fn discard(cx: &Context, shape: ShapeId, value: u64) {
    if cx.shape(shape).is_counted() {
        cx.memory().destroy_if_last(value);
    }
}
