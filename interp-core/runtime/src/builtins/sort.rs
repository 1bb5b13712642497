//! A stable merge sort that can be interrupted, and whose buffer is on the heap.
//!
//! It works bottom-up, so it needs no recursion. Runs of four items are sorted by insertion, and then each pass merges
//! neighbouring runs from the list into a buffer or back:
//!
//! ```text
//! 5 2 7 1 | 4 8 3 6 | 0 9   →   1 2 5 7 | 3 4 6 8 | 0 9   →   1 2 3 4 5 6 7 8 | 0 9   →   0 1 2 3 4 5 6 7 8 9
//! ```
//!
//! Two runs that are already in order are only copied, so a sorted list takes about one comparison for each item.

use core::cmp::Ordering;

use super::list::{STRIDE, for_each_index};
use crate::{
    bytecode::{Shape, ShapeId, value::Storage},
    execution::{Context, Fallible},
    heap::{Integer, layout::item_shift},
    values::{Relation, compare, compare_strings, cost::cache_misses},
};

/// Runs of this many items are sorted by insertion.
const RUN: u32 = 4;

fn item_shape(cx: &Context, list: ShapeId) -> ShapeId {
    if let Shape::List { item, .. } = cx.shape(list) { *item } else { list }
}

#[inline(always)]
fn precedes(cx: &mut Context, shape: ShapeId, a: u64, b: u64) -> Fallible<bool> {
    Ok(compare(cx, shape, a, b, Relation::Total)? == Some(Ordering::Less))
}

/// The fuel for one step of merging by these keys. Those that are cells may lie anywhere in the heap.
fn step_fuel(cx: &Context, keys: u64) -> u32 {
    let memory = cx.memory();
    2 + if memory.storage(keys) == Storage::Counted { cache_misses(memory.length(keys)) / 6 } else { 0 }
}

/// Takes a list of this shape.
pub(super) fn sort(cx: &mut Context, shape: ShapeId, list: u64) -> Fallible<u64> {
    let (memory, item) = (cx.memory(), item_shape(cx, shape));
    if memory.storage(list) == Storage::Byte {
        let sorted = sort_by_keys(cx, shape, list, list)?;
        memory.drop(list);
        return Ok(sorted);
    }
    let list = cx.unshare(list)?;
    let fuel = step_fuel(cx, list);
    match cx.shape(item) {
        Shape::I32 => merge_sort(cx, list, fuel, |_, a: i32, b| Ok(a < b)),
        Shape::I64 => sort_integers(cx, list, fuel),
        Shape::String => merge_sort(cx, list, fuel, |cx, a, b| Ok(compare_strings(cx, a, b)?.is_lt())),
        _ => merge_sort(cx, list, fuel, |cx, a, b| precedes(cx, item, a, b)),
    }?;
    Ok(list)
}

fn sort_integers(cx: &mut Context, list: u64, fuel: u32) -> Fallible<()> {
    merge_sort(cx, list, fuel, |_, a: u64, b| Ok((a as i64) < b as i64))
}

/// The items of `list` in the order of their `keys`, a list of this shape and the same length.
pub(super) fn sort_by_keys(cx: &mut Context, shape: ShapeId, list: u64, keys: u64) -> Fallible<u64> {
    let (memory, key) = (cx.memory(), item_shape(cx, shape));
    let (count, storage, key_storage) = (memory.length(list), memory.storage(list), memory.storage(keys));
    // Each key travels with its index, so that merging reads memory in order. A narrow key shares its slot.
    let slots = if matches!(key_storage, Storage::Byte | Storage::Half) { 1 } else { 2 };
    let order = cx.new_list(Storage::Whole, u64::from(count) * u64::from(slots))?;
    for_each_index(cx, count, |index| {
        let key = memory.item(keys, key_storage, index);
        memory.set_item(order, Storage::Whole, slots * index, key << 32 | u64::from(index));
        if slots == 2 {
            memory.set_item(order, Storage::Whole, 2 * index + 1, key);
        }
    })?;
    memory.set_length(order, slots * count);
    let fuel = step_fuel(cx, keys);
    let key_of = |pair: u128| (pair >> 64) as u64;
    match cx.shape(key) {
        _ if slots == 1 => sort_integers(cx, order, fuel),
        Shape::String => merge_sort(cx, order, fuel, |cx, a, b| Ok(compare_strings(cx, key_of(a), key_of(b))?.is_lt())),
        _ => merge_sort(cx, order, fuel, |cx, a, b| precedes(cx, key, key_of(a), key_of(b))),
    }?;
    let sorted = cx.new_list(storage, count.into())?;
    for_each_index(cx, count, |index| {
        let item = memory.item(list, storage, memory.flat_item(order, Storage::Whole, slots * index) as u32);
        memory.set_item(sorted, storage, index, memory.dup_item(storage, item));
    })?;
    memory.set_length(sorted, count);
    memory.drop(order);
    Ok(sorted)
}

/// Sorts a list that has one owner, as a row of `T`s.
fn merge_sort<T: Integer>(
    cx: &mut Context,
    list: u64,
    step_fuel: u32,
    less: impl Fn(&mut Context, T, T) -> Fallible<bool>,
) -> Fallible<()> {
    let memory = cx.memory();
    let (count, storage, size) = (memory.length(list), memory.storage(list), size_of::<T>() as u32);
    let (items, bytes) = (memory.item_offset(list, storage, 0), count << item_shift(storage));
    for start in (items..items + bytes).step_by((RUN * size) as usize) {
        cx.charge(4 * RUN)?;
        for mut at in (start + size..(start + RUN * size).min(items + bytes)).step_by(size as usize) {
            let item: T = memory.load(at);
            while at > start && less(cx, item, memory.load(at - size))? {
                memory.store(at, memory.load::<T>(at - size));
                at -= size;
            }
            memory.store(at, item);
        }
    }
    if bytes <= RUN * size {
        return Ok(());
    }
    let buffer = cx.new_list(storage, count.into())?;
    let (mut source, mut target, mut width) = (items, memory.item_offset(buffer, storage, 0), RUN * size);
    while width < bytes {
        for start in (0..bytes).step_by(2 * width as usize) {
            let middle = start + width.min(bytes - start);
            let end = middle + width.min(bytes - middle);
            merge(cx, [start, middle, end].map(|at| source + at), target + start, step_fuel, &less)?;
        }
        (source, target, width) = (target, source, 2 * width);
    }
    if source != items {
        cx.copy(source, items, bytes)?;
    }
    memory.drop(buffer);
    Ok(())
}

/// Merges the sorted runs on either side of `middle` into `out`.
#[inline(always)]
fn merge<T: Integer>(
    cx: &mut Context,
    [mut left, middle, end]: [u32; 3],
    mut out: u32,
    step_fuel: u32,
    less: &impl Fn(&mut Context, T, T) -> Fallible<bool>,
) -> Fallible<()> {
    let (memory, size, mut right) = (cx.memory(), size_of::<T>() as u32, middle);
    let in_order = right == end || !less(cx, memory.load(right), memory.load(right - size))?;
    while !in_order && left < middle && right < end {
        let stop = out + (STRIDE * size).min(middle - left + end - right);
        cx.charge(step_fuel * (stop - out) / size)?;
        while (out < stop) & (left < middle) & (right < end) {
            let (a, b): (T, T) = (memory.load(left), memory.load(right));
            // Which side comes next cannot be predicted, so nothing here branches on it.
            let from_right = less(cx, b, a)?;
            memory.store(out, core::hint::select_unpredictable(from_right, b, a));
            left += size * u32::from(!from_right);
            right += size * u32::from(from_right);
            out += size;
        }
    }
    cx.copy(left, out, middle - left)?;
    cx.copy(right, out + middle - left, end - right)
}
