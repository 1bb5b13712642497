//! Sorting by numbers without comparing them, in one stable pass for each of their digits, lowest first.
//!
//! A pass counts the items that have each digit, which tells where each digit's items start, and then moves them there:
//!
//! ```text
//! 31 12 21 11   →   31 21 11 | 12   →   11 12 | 21 | 31
//! ```
//!
//! A digit is up to 8 bits. A short row does not earn the counters' upkeep, and is merged instead.

use super::{merge::merge_sort, row::Row};
use crate::{
    builtins::list::for_each_index,
    execution::{Context, Fallible},
    heap::Integer,
};

const DIGIT_BITS: u32 = 8;
/// Merging is quicker with fewer items than this for each pass.
const ITEMS_PER_PASS: u32 = 24;

/// Sorts stably by keys that have at most this many bits.
pub(super) fn sort_by_number<T: Integer>(
    cx: &mut Context,
    row: Row<T>,
    bits: u32,
    key: impl Fn(T) -> u64 + Copy,
) -> Fallible<()> {
    let (memory, passes) = (cx.memory(), bits.div_ceil(DIGIT_BITS));
    if row.count < ITEMS_PER_PASS * passes {
        return merge_sort(cx, row, 2, |_, a, b| Ok(key(a) < key(b)));
    }
    row.in_passes(cx, passes, |cx, pass, source, target| {
        let digit = move |item| usize::from((key(item) >> (DIGIT_BITS * pass)) as u8);
        let mut places = [0; 1 << DIGIT_BITS];
        for_each_index(cx, row.count, |index| places[digit(source.get(memory, index))] += 1)?;
        places.iter_mut().fold(0, |start, place| start + core::mem::replace(place, start));
        for_each_index(cx, row.count, |index| {
            let item = source.get(memory, index);
            let place = &mut places[digit(item)];
            target.set(memory, *place, item);
            *place += 1;
        })
    })
}
