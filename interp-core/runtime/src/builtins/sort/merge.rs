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

use super::row::Row;
use crate::{
    builtins::list::STRIDE,
    execution::{Context, Fallible},
    heap::Integer,
};

/// Runs of this many items are sorted by insertion, and so is all of a row that is this short.
const RUN: u32 = 4;
const SHORT_ROW: u32 = 12;

/// `step_fuel` is the price of one step of merging, besides what `less` charges.
pub(super) fn merge_sort<T: Integer>(
    cx: &mut Context,
    row: Row<T>,
    step_fuel: u32,
    less: impl Fn(&mut Context, T, T) -> Fallible<bool>,
) -> Fallible<()> {
    let (memory, size, items, bytes) = (cx.memory(), size_of::<T>() as u32, row.start, row.bytes());
    let run = if row.count <= SHORT_ROW { row.count.max(1) } else { RUN };
    for start in (items..items + bytes).step_by((run * size) as usize) {
        cx.charge(4 * run)?;
        for mut at in (start + size..(start + run * size).min(items + bytes)).step_by(size as usize) {
            let item: T = memory.load(at);
            while at > start && less(cx, item, memory.load(at - size))? {
                memory.store(at, memory.load::<T>(at - size));
                at -= size;
            }
            memory.store(at, item);
        }
    }
    let passes = row.count.div_ceil(run).next_power_of_two().ilog2();
    row.in_passes(cx, passes, |cx, pass, source, target| {
        let width = (run * size) << pass;
        (0..bytes).step_by(2 * width as usize).try_for_each(|start| {
            let middle = start + width.min(bytes - start);
            let end = middle + width.min(bytes - middle);
            merge(cx, [start, middle, end].map(|at| source.start + at), target.start + start, step_fuel, &less)
        })
    })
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
