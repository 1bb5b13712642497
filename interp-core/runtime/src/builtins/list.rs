//! Lists. Whatever calls back into the program is written in Ephapax.

use crate::{
    bytecode::{Shape, ShapeId, value::Storage},
    execution::{Context, Fallible, VACANT},
};

/// The number of items between two payments.
pub(super) const STRIDE: u32 = 4096;

pub(super) fn storage(cx: &Context, list: ShapeId) -> Storage {
    if let Shape::List { storage, .. } = cx.shape(list) { *storage } else { Storage::Counted }
}

/// Runs `work` on each number below `count`, at one unit of fuel each.
#[inline(always)]
pub(super) fn for_each_index(cx: &mut Context, count: u32, mut work: impl FnMut(u32)) -> Fallible<()> {
    let mut start = 0;
    while start < count {
        let step = STRIDE.min(count - start);
        cx.charge(step)?;
        (start..start + step).for_each(&mut work);
        start += step;
    }
    Ok(())
}

/// A flat list whose items the caller will fill in. Until then, counted ones are gaps, and others hold anything.
#[inline(always)]
pub(super) fn blank(cx: &mut Context, storage: Storage, count: u32) -> Fallible<u64> {
    let (list, memory) = (cx.new_list(storage, count.into())?, cx.memory());
    if storage == Storage::Counted {
        for_each_index(cx, count, |index| memory.set_item(list, storage, index, VACANT))?;
    }
    memory.set_length(list, count);
    Ok(list)
}

/// A second reference to a list that may be written in place, or else a blank one like it.
pub(super) fn reuse(cx: &mut Context, list: u64) -> Fallible<u64> {
    let memory = cx.memory();
    if memory.is_writable(list) { Ok(memory.dup(list)) } else { blank(cx, memory.storage(list), memory.length(list)) }
}

pub(super) fn repeat(cx: &mut Context, list: ShapeId, item: u64, count: i32) -> Fallible<u64> {
    cx.charge(1)?;
    cx.repeat_item(storage(cx, list), item, count.max(0) as u32)
}

#[inline(always)]
pub(super) fn concat(cx: &mut Context, left: u64, right: u64) -> Fallible<u64> {
    cx.charge(1)?;
    cx.concat_lists(left, right)
}

pub(super) fn range(cx: &mut Context, from: i32, to: i32) -> Fallible<u64> {
    let count = if from < to { from.abs_diff(to) } else { 0 };
    let (list, memory) = (cx.new_list(Storage::Half, count.into())?, cx.memory());
    for_each_index(cx, count, |index| {
        memory.set_item(list, Storage::Half, index, from.wrapping_add_unsigned(index) as u64)
    })?;
    memory.set_length(list, count);
    Ok(list)
}

pub(super) fn slice(cx: &mut Context, list: u64, from: i32, to: i32) -> Fallible<u64> {
    let memory = cx.memory();
    let (length, storage) = (memory.length(list), memory.storage(list));
    let to = (to.max(0) as u32).min(length);
    let from = (from.max(0) as u32).min(to);
    if to - from == length {
        return Ok(list);
    }
    // Cutting the end off in place makes `pop` quick. A list that would be mostly spare room is copied instead.
    if from == 0 && memory.is_writable(list) && memory.capacity(list) / 4 <= to.max(16) {
        memory.set_length(list, to);
        if storage == Storage::Counted {
            for_each_index(cx, length - to, |index| memory.drop(memory.flat_item(list, storage, to + index)))?;
        }
        return Ok(list);
    }
    cx.slice_list(list, from..to)
}

/// The `rest` of `[a, b, ..rest]`. Unlike a slice, a long one is never a copy, so its cost does not depend on its length.
pub(super) fn rest(cx: &mut Context, list: u64, skipped: i32) -> Fallible<u64> {
    /// So few items are quicker to copy and then read than to read through a view.
    const COPIED: u32 = 16;
    let length = cx.memory().length(list);
    let items = (skipped as u32).min(length)..length;
    if items.end - items.start <= COPIED { cx.slice_list(list, items) } else { cx.slice_rope(list, items) }
}

pub(super) fn reverse(cx: &mut Context, list: u64) -> Fallible<u64> {
    cx.charge(1)?;
    let (list, memory) = (cx.unshare(list)?, cx.memory());
    let (length, storage) = (memory.length(list), memory.storage(list));
    for_each_index(cx, length / 2, |low| {
        let high = length - 1 - low;
        let item = memory.flat_item(list, storage, low);
        memory.set_item(list, storage, low, memory.flat_item(list, storage, high));
        memory.set_item(list, storage, high, item);
    })?;
    Ok(list)
}
