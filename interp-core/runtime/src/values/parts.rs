//! Taking data apart and putting it together, whatever its representation.
//!
//! The compiler picks a [`Repr`] for each variant: `Some(7)` is an immediate, `Some([7])` is the list's own cell under
//! another tag, and `Some(7.5)` has a cell. Code that knows only a shape reads and makes all of them through this module.

use crate::{
    bytecode::{
        FieldShape, Repr, Shape, ShapeId, Style, VariantShape,
        value::{payload, tag, tagged},
    },
    execution::{Context, Fallible},
    heap::Memory,
};

/// The variants of data. Any other shape has none.
pub(crate) fn variants(shape: &Shape) -> &[VariantShape] {
    if let Shape::Data { variants, .. } = shape { variants } else { &[] }
}

/// The shape of the map that a set is.
pub(crate) fn set_map(shape: &Shape) -> Option<ShapeId> {
    let Shape::Data { style: Style::Set, variants, .. } = shape else { return None };
    Some(variants[0].fields[0].shape)
}

#[inline(always)]
pub(super) fn variant_of(variants: &[VariantShape], value: u64) -> &VariantShape {
    if let [only] = variants { only } else { &variants[tag(value) as usize >> 1] }
}

/// Lends a field of a value of this variant.
#[inline(always)]
pub(crate) fn field_of(memory: Memory, variant: &VariantShape, field: &FieldShape, value: u64) -> u64 {
    match variant.repr {
        Repr::Cell(_) => memory.field(value, field.slot.into()),
        Repr::Retagged => tagged(0, payload(value)),
        Repr::Pair if field.slot == 0 => value as i32 as u64,
        Repr::Bare | Repr::Packed | Repr::Pair => (value as i64 >> 32) as u64,
    }
}

/// Makes the variant of this index, which has no field or takes `field` as its only one. A pair takes both in `field`.
#[inline]
pub(super) fn wrap(cx: &mut Context, repr: Repr, index: u32, field: u64) -> Fallible<u64> {
    let payload = match repr {
        Repr::Bare => 0,
        Repr::Packed => field as u32,
        Repr::Pair => return Ok(field),
        Repr::Retagged => payload(field),
        Repr::Cell(layout) => {
            let cell = cx.new_record(layout)?;
            cx.memory().set_field(cell, 0, field);
            cell
        }
    };
    Ok(tagged(repr.tag(index), payload))
}

/// Takes a value into `Some`, or makes `None`.
pub(crate) fn new_option(cx: &mut Context, option: ShapeId, value: Option<u64>) -> Fallible<u64> {
    let index = usize::from(value.is_some());
    wrap(cx, variants(cx.shape(option))[index].repr, index as u32, value.unwrap_or(0))
}

/// Takes a value into `Ok` or `Err`.
pub(crate) fn new_result(cx: &mut Context, result: ShapeId, value: Result<u64, u64>) -> Fallible<u64> {
    let (index, Ok(field) | Err(field)) = (usize::from(value.is_err()), value);
    wrap(cx, variants(cx.shape(result))[index].repr, index as u32, field)
}
