//! Stable sorting that can be interrupted, and whose scratch space is on the heap.
//!
//! Comparing two keys by their shape is slow, and reads cells from all over the heap. So each key is read once, for its
//! [rank](rank), whose leading bits share a word with the key's index. Those words are sorted as numbers, and only keys
//! that tie are compared:
//!
//! ```text
//! keys     "pear"  "fig"  "peach"
//! words    pea 0   fig 1  pea 2          as if three bytes fitted
//! sorted   fig 1   pea 0  pea 2
//! ties             pea 2  pea 0          "peach" < "pear"
//! ```

mod merge;
mod radix;
mod rank;
mod row;

use core::cmp::Ordering;

use self::{merge::merge_sort, radix::sort_by_number, rank::Ranks, row::Row};
use super::list::for_each_index;
use crate::{
    bytecode::{Shape, ShapeId, value::Storage},
    execution::{Context, Fallible},
    heap::Integer,
    values::{Relation, compare},
};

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
    let order = cx.new_list(Storage::Whole, count.into())?;
    let index_in = arrange(cx, item_shape(cx, shape), keys, order)?;
    let (sorted, words) = (cx.new_list(storage, count.into())?, Row::of(memory, order, 0..count));
    for_each_index(cx, count, |place| {
        let item = memory.item(list, storage, index_in(words.get(memory, place)));
        memory.set_item(sorted, storage, place, memory.dup_item(storage, item));
    })?;
    memory.set_length(sorted, count);
    memory.drop(order);
    Ok(sorted)
}

/// Fills `order` with a word for each key, in the order of the keys. Gives what finds the key's index in a word.
fn arrange(cx: &mut Context, shape: ShapeId, keys: u64, order: u64) -> Fallible<impl Fn(u64) -> u32 + use<>> {
    let (memory, ranks) = (cx.memory(), Ranks::new(cx, shape, keys)?);
    let (count, fuel) = (memory.length(keys), ranks.fuel());
    let (words, mut least, mut most) = (Row::of(memory, order, 0..count), u64::MAX, 0);
    for index in 0..count {
        cx.charge(fuel)?;
        let rank = ranks.rank(index);
        words.set(memory, index, rank);
        (least, most) = (least.min(rank), most.max(rank));
    }
    let (index_bits, rank_bits) = (width(u64::from(count - 1)), width(most - least));
    // Whole digits are kept, since each costs a pass.
    let kept_bits = rank_bits.min((u64::BITS - index_bits) / 8 * 8);
    for_each_index(cx, count, |index| {
        let leading = (words.get(memory, index) - least) >> (rank_bits - kept_bits);
        words.set(memory, index, leading << index_bits | u64::from(index));
    })?;
    let (rank_in, index_in) =
        (move |word: u64| word >> index_bits, move |word| word as u32 & !(u32::MAX << index_bits));
    sort_by_number(cx, words, kept_bits, rank_in)?;

    let mut start = if ranks.are_exact() && kept_bits == rank_bits { count } else { 0 };
    for end in start + 1..=count {
        cx.charge(1)?;
        if end < count && rank_in(words.get(memory, end)) == rank_in(words.get(memory, start)) {
            continue;
        }
        if end - start > 1 {
            merge_sort(cx, Row::of(memory, order, start..end), 2 * fuel, |cx, a, b| {
                let order = compare(cx, shape, ranks.key(index_in(a)), ranks.key(index_in(b)), Relation::Total)?;
                Ok(order == Some(Ordering::Less))
            })?;
        }
        start = end;
    }
    Ok(index_in)
}
