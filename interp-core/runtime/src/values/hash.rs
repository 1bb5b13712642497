//! The hashes of map keys. They are the same everywhere, and equal for keys that the total order finds equal.
//!
//! A key that is only a slot, such as a number or a short string, is mixed once. A long string is mixed a word at a
//! time. Any other key is walked, and each leaf adds a term for its value and the path to it: `[(1, "a")]` has one for
//! `1` at item 0, field 0, and one for `"a"` at item 0, field 1. A sum does not depend on the order of its terms, so
//! maps with the same entries have the same hash.
//!
//! There is no secret seed, since runs must repeat. A program can therefore make keys collide, and pays for each probe.

use super::{
    ShortText,
    map::Map,
    parts::{field_of, variant_of},
    scalar,
    stack::{WorkStack, join, split},
};
use crate::{
    bytecode::{
        Repr, Shape, ShapeId, VariantShape,
        map::MIXING,
        value::{is_immediate, tag},
    },
    execution::{CHUNK, Context, Fallible},
};

/// The most fields of a key that is hashed without paying for each.
const FLAT_FIELDS: usize = 8;

#[inline(always)]
fn mix(bits: u64) -> u64 {
    MIXING.iter().fold(bits, |bits, &(shift, factor)| (bits ^ bits >> shift).wrapping_mul(factor))
}

/// The hash of a key that [`is_plain`]. No hash is zero.
#[inline(always)]
pub(super) fn hash_bits(bits: u64) -> u32 {
    ((mix(bits) >> 32) as u32).max(1)
}

/// Whether a value equals only the values with the same slot.
#[inline(always)]
pub(super) fn is_plain(shape: &Shape, value: u64) -> bool {
    match shape {
        Shape::F32 | Shape::F64 | Shape::Decimal => false,
        Shape::Data { .. } => shape.is_pair() || is_immediate(value),
        Shape::String | Shape::Time | Shape::List { .. } | Shape::Map { .. } => is_immediate(value),
        Shape::Unit | Shape::Bool | Shape::I32 | Shape::I64 | Shape::Date | Shape::Function | Shape::Handle { .. } => {
            true
        }
    }
}

/// The hash of a cell whose fields are all plain or short text, such as two numbers and a name. It needs no walk. If they
/// are all plain, it equals only the cells with the same tag and slots, and their number comes with the hash.
#[inline(always)]
pub(super) fn hash_flat(cx: &Context, shape: ShapeId, value: u64) -> Option<(u32, Option<u32>)> {
    let Shape::Data { variants, .. } = cx.shape(shape) else { return None };
    let VariantShape { repr: Repr::Cell(_), fields, .. } = variant_of(variants, value) else { return None };
    let (mut bits, mut slots) = (u64::from(tag(value)), Some(fields.len() as u32));
    for field in (fields.len() <= FLAT_FIELDS).then_some(fields)? {
        let (mut slot, shape) = (cx.memory().field(value, field.slot.into()), cx.shape(field.shape));
        if matches!(shape, Shape::String) && !is_immediate(slot) {
            (slot, slots) = (digest_short(ShortText::of(cx.memory(), slot)?), None);
        } else if !is_plain(shape, slot) {
            return None;
        }
        bits = absorb(bits, slot);
    }
    Some((hash_bits(bits), slots))
}

/// A value that has no parts, in 64 bits.
#[inline(always)]
fn digest(cx: &mut Context, shape: &Shape, value: u64) -> Fallible<Option<u64>> {
    Ok(match shape {
        _ if is_plain(shape, value) => Some(value),
        Shape::F32 | Shape::F64 if f64::from_bits(value).is_nan() => Some(u64::MAX),
        Shape::F32 | Shape::F64 => Some((f64::from_bits(value) + 0.0).to_bits()),
        Shape::Decimal | Shape::Time => Some(scalar::digest(cx, shape, value)?),
        Shape::String => Some(digest_text(cx, value)?),
        _ => None,
    })
}

/// Takes one more word into a digest, which [`hash_bits`] then mixes well.
#[inline(always)]
fn absorb(digest: u64, word: u64) -> u64 {
    (digest ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

#[inline(always)]
pub(super) fn digest_short(text: ShortText) -> u64 {
    let [a, b, c, d] = text.words;
    absorb(absorb(absorb(a, u64::from(text.length) << 56), b), absorb(absorb(c, 0), d).rotate_left(7))
}

/// The string is a cell, so it has at least 8 bytes.
fn digest_text(cx: &mut Context, string: u64) -> Fallible<u64> {
    if let Some(text) = ShortText::of(cx.memory(), string) {
        return Ok(digest_short(text));
    }
    let text = cx.memory().text(&string);
    let mut digest = mix(text.len() as u64);
    for chunk in text.chunks(CHUNK as usize) {
        cx.charge(2 + chunk.len() as u32 / 8)?;
        digest = chunk.as_chunks().0.iter().fold(digest, |digest, &word| absorb(digest, u64::from_le_bytes(word)));
    }
    Ok(absorb(digest, text.last_chunk().map_or(0, |&word| u64::from_le_bytes(word))))
}

/// The hash of a string.
#[inline(always)]
pub(super) fn hash_string(cx: &mut Context, string: u64) -> Fallible<u32> {
    Ok(hash_bits(if is_immediate(string) { string } else { digest_text(cx, string)? }))
}

/// The hash under which a map files a key.
#[inline(never)]
pub(super) fn hash_key(cx: &mut Context, shape: ShapeId, key: u64) -> Fallible<u32> {
    match hash_flat(cx, shape, key) {
        Some((hash, _)) => cx.charge(2).map(|()| hash),
        None => hash(cx, shape, key),
    }
}

/// The hash of any value. In a path, a map's values are reached by the hashes of their keys.
pub(super) fn hash(cx: &mut Context, mut shape: ShapeId, mut value: u64) -> Fallible<u32> {
    if let Some(digest) = digest(cx, cx.shape(shape), value)? {
        return Ok(hash_bits(digest));
    }
    let (memory, mut stack) = (cx.memory(), WorkStack::new());
    let (mut sum, mut path, mut next) = (0u64, 0u64, 0);
    loop {
        cx.charge(4)?;
        let part = match *cx.shape(shape) {
            Shape::Data { ref variants, .. } => {
                let variant = variant_of(variants, value);
                let field = variant.fields.get(next as usize);
                field.map(|field| (field.shape, field_of(memory, variant, field, value), join(next, tag(value))))
            }
            Shape::List { item, storage } if next < memory.length(value) => {
                Some((item, memory.item(value, storage, next), next.into()))
            }
            Shape::Map { value: part, .. } => {
                let map = Map::at(memory, value);
                map.next_entry(cx, next)?.map(|entry| {
                    next = entry;
                    (part, map.value(entry), map.hash(entry).into())
                })
            }
            _ => None,
        };
        let Some((part_shape, part, step)) = part else {
            sum = sum.wrapping_add(path);
            let Some([outer, position, outer_path]) = stack.pop(memory) else { break };
            (value, (shape.0, next), path) = (outer, split(position), outer_path);
            continue;
        };
        next += 1;
        let part_path = mix(path.wrapping_add(step).wrapping_add(1));
        if let Some(digest) = digest(cx, cx.shape(part_shape), part)? {
            sum = sum.wrapping_add(mix(part_path ^ digest));
        } else {
            stack.push(cx, [value, join(shape.0, next), path])?;
            (value, shape, next, path) = (part, part_shape, 0, part_path);
        }
    }
    stack.release(memory);
    Ok(hash_bits(sum))
}
