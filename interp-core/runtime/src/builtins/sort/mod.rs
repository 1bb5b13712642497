//! Stable sorting that can be interrupted, and whose scratch space is on the heap.
//!
//! Comparing two keys by their shape is slow, and reads cells from all over the heap. So each key is read for its
//! [rank](rank), whose leading bits share a word with the key's index, and those words are sorted as numbers. Keys that tie
//! are then ranked among themselves, by their next bytes or their next field. Only the last few ties are compared:
//!
//! ```text
//! keys     "pear"  "fig"  "peach"
//! words    pea 0   fig 1  pea 2          as if three bytes fitted
//! sorted   fig 1   pea 0  pea 2
//! ties             ch  2  r   0          ranked by what follows "pea"
//! ```

mod merge;
mod radix;
mod rank;
mod row;

use core::cmp::Ordering;

use self::{
    merge::merge_sort,
    radix::sort_by_number,
    rank::{Keys, Ties},
    row::Row,
};
use super::list::for_each_index;
use crate::{
    bytecode::{Shape, ShapeId, value::Storage},
    execution::{Context, Fallible},
    heap::Integer,
    values::{Relation, compare},
};

/// Up to this many ties are compared, not ranked again.
const FEW_TIES: u32 = 3;
/// How often ties are ranked again. It bounds the recursion.
const ROUNDS: u32 = 8;

fn item_shape(cx: &Context, list: ShapeId) -> ShapeId {
    if let Shape::List { item, .. } = cx.shape(list) { *item } else { list }
}

/// Takes a list of this shape.
pub(super) fn sort(cx: &mut Context, shape: ShapeId, list: u64) -> Fallible<u64> {
    match cx.shape(item_shape(cx, shape)) {
        Shape::I32 | Shape::Date => sort_integers(cx, list, |item: i32| item.into()),
        Shape::I64 => sort_integers(cx, list, u64::cast_signed),
        _ => sort_by_keys(cx, shape, list, list).inspect(|_| cx.memory().drop(list)),
    }
}

fn sort_integers<T: Integer>(cx: &mut Context, list: u64, value: impl Fn(T) -> i64 + Copy) -> Fallible<u64> {
    let (list, memory) = (cx.unshare(list)?, cx.memory());
    let (row, mut least, mut most) = (Row::of(memory, list, 0..memory.length(list)), i64::MAX, i64::MIN);
    for_each_index(cx, row.count, |index| {
        let number = value(row.get(memory, index));
        (least, most) = (least.min(number), most.max(number));
    })?;
    sort_by_number(cx, row, width(most.abs_diff(least)), move |item| value(item).wrapping_sub(least) as u64)?;
    Ok(list)
}

/// The number of bits that a number needs.
fn width(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

/// The items of `list` in the order of their `keys`, a list of this shape and the same length.
pub(super) fn sort_by_keys(cx: &mut Context, shape: ShapeId, list: u64, keys: u64) -> Fallible<u64> {
    let memory = cx.memory();
    let (count, storage) = (memory.length(list), memory.storage(list));
    if count < 2 {
        return Ok(memory.dup(list));
    }
    let (keys, order) = (Keys::new(cx, item_shape(cx, shape), keys), cx.new_list(Storage::Whole, count.into())?);
    let (words, ranks) = (Row::of(memory, order, 0..count), cx.new_list(Storage::Whole, count.into())?);
    for_each_index(cx, count, |index| words.set(memory, index, index.into()))?;
    arrange(cx, &keys, words, Row::of(memory, ranks, 0..count), 0, ROUNDS)?;
    memory.drop(ranks);
    let sorted = cx.new_list(storage, count.into())?;
    for_each_index(cx, count, |place| {
        let item = memory.item(list, storage, keys.index(words.get(memory, place)));
        memory.set_item(sorted, storage, place, memory.dup_item(storage, item));
    })?;
    memory.set_length(sorted, count);
    memory.drop(order);
    Ok(sorted)
}

/// Sorts the words of keys whose parts before `part` are equal. `ranks` is scratch space, with room for as many.
fn arrange(cx: &mut Context, keys: &Keys, words: Row<u64>, ranks: Row<u64>, part: usize, rounds: u32) -> Fallible<()> {
    if part == keys.parts() {
        return Ok(());
    }
    if rounds == 0 || words.count <= FEW_TIES {
        return sort_by_comparing(cx, keys, words);
    }
    let (memory, ties) = (cx.memory(), keys.rank(cx, words, part, ranks)?);
    let (first, mut least, mut most, mut varying) = (ranks.get(memory, 0), u64::MAX, 0, 0);
    for_each_index(cx, words.count, |at| {
        let rank = ranks.get(memory, at);
        (least, most, varying) = (least.min(rank), most.max(rank), varying | rank ^ first);
    })?;
    if varying == 0 {
        let (part, rounds) = if ties == Ties::AreEqual { (part + 1, rounds - 1) } else { (part, 0) };
        return arrange(cx, keys, words, ranks, part, rounds);
    }

    // Low bits in which no ranks differ are left out, and so are those that do not fit in whole digits.
    let (all_bits, index_bits) = (width(most - least), keys.index_bits);
    let kept_bits = (all_bits - varying.trailing_zeros()).min((u64::BITS - index_bits) / 8 * 8);
    let dropped_bits = all_bits - kept_bits;
    for_each_index(cx, words.count, |at| {
        let leading = (ranks.get(memory, at) - least) >> dropped_bits;
        words.set(memory, at, leading << index_bits | u64::from(keys.index(words.get(memory, at))));
    })?;
    sort_by_number(cx, words, kept_bits, move |word| word >> index_bits)?;

    let part = part + usize::from(ties == Ties::AreEqual && dropped_bits == varying.trailing_zeros());
    let mut start = if part == keys.parts() { words.count } else { 0 };
    for end in start + 1..=words.count {
        cx.charge(1)?;
        if end == words.count || (words.get(memory, end) ^ words.get(memory, start)) >> index_bits != 0 {
            if end - start > 1 {
                arrange(cx, keys, words.slice(start..end), ranks, part, rounds - 1)?;
            }
            start = end;
        }
    }
    Ok(())
}

fn sort_by_comparing(cx: &mut Context, keys: &Keys, words: Row<u64>) -> Fallible<()> {
    merge_sort(cx, words, 2 * keys.fuel, |cx, a, b| {
        Ok(compare(cx, keys.shape, keys.key(a), keys.key(b), Relation::Total)? == Some(Ordering::Less))
    })
}
