//! Making, copying and growing lists. A list is always a cell with tag zero.

use core::ops::Range;

use super::{CHUNK, Context, Fallible, Trap};
use crate::{
    bytecode::value::{Storage, payload, tagged},
    heap::{Memory, layout::*},
};

/// An immediate that stands where a counted item was taken out.
pub(crate) const VACANT: u64 = 1;

/// The fewest bytes of items in a list that has grown.
const FIRST_GROWTH: u32 = 32;

/// The size of the cell for `capacity` items. If there can be none so large, it is larger than any region.
#[inline(always)]
fn cell_size(storage: Storage, capacity: u64) -> u32 {
    let bytes = capacity.min(MAX_REGION.into()) << item_shift(storage);
    ITEMS + (bytes.min(MAX_REGION.into()) as u32).next_multiple_of(8)
}

#[inline(always)]
fn write_header(memory: Memory, cell: u32, storage: Storage, size: u32, length: u32) -> u64 {
    memory.store(cell, list_header(storage, size));
    memory.store(cell + LENGTH, length);
    memory.store(cell + CAPACITY, (size - ITEMS) >> item_shift(storage));
    tagged(0, cell)
}

impl Memory<'_> {
    /// Drops a counted item ahead of its replacement, if the list has it and no other owner could see that.
    #[inline]
    pub(crate) fn vacate_item(self, list: u64, index: u32) {
        if self.is_unique(list) && self.storage(list) == Storage::Counted && index < self.length(list) {
            self.replace_item(list, index, VACANT);
        }
    }
}

impl Context<'_> {
    /// An empty list with room for at least `capacity` items.
    #[inline]
    pub fn new_list(&mut self, storage: Storage, capacity: u64) -> Fallible<u64> {
        let size = cell_size(storage, capacity);
        let cell = self.allocate(size)?;
        Ok(write_header(self.memory(), cell, storage, size, 0))
    }

    /// A list of `count` times an item, which it only reads.
    pub(crate) fn repeat_item(&mut self, storage: Storage, item: u64, count: u32) -> Fallible<u64> {
        let (list, memory) = (self.new_list(storage, count.into())?, self.memory());
        let seeded = count.min(16);
        (0..seeded).for_each(|index| memory.set_item(list, storage, index, item));
        self.replicate(payload(list) + ITEMS, seeded << item_shift(storage), count << item_shift(storage))?;
        memory.set_length(list, count);
        if storage == Storage::Counted {
            memory.dup_many(item, count);
        }
        Ok(list)
    }

    /// Repeats the `filled` bytes at `start` until there are `total`.
    pub(crate) fn replicate(&mut self, start: u32, mut filled: u32, total: u32) -> Fallible<()> {
        let mut pattern = filled;
        while filled < total {
            let step = pattern.min(total - filled);
            self.copy(start, start + filled, step)?;
            filled += step;
            // A pattern that stays in the cache is the quickest to copy.
            if pattern < CHUNK / 4 {
                pattern = filled;
            }
        }
        Ok(())
    }

    /// Takes a list, and gives one with the same items and one owner.
    #[inline(always)]
    pub fn unshare(&mut self, list: u64) -> Fallible<u64> {
        if self.memory().is_unique(list) { Ok(list) } else { self.reallocate(list, 0) }
    }

    /// As [`unshare`](Self::unshare), with room for `extra` more items.
    #[inline(always)]
    pub fn reserve(&mut self, list: u64, extra: u32) -> Fallible<u64> {
        let memory = self.memory();
        let ready = memory.is_unique(list) && extra <= memory.capacity(list) - memory.length(list);
        if ready { Ok(list) } else { self.reallocate(list, extra) }
    }

    /// Takes a list and an item, and appends it.
    #[inline]
    pub fn push(&mut self, list: u64, storage: Storage, item: u64) -> Fallible<u64> {
        let (list, memory) = (self.reserve(list, 1)?, self.memory());
        let length = memory.length(list);
        memory.set_item(list, storage, length, item);
        memory.set_length(list, length + 1);
        Ok(list)
    }

    #[inline(never)]
    fn reallocate(&mut self, list: u64, extra: u32) -> Fallible<u64> {
        let memory = self.memory();
        let (storage, length, unique) = (memory.storage(list), memory.length(list), memory.is_unique(list));
        let needed = u64::from(length) + u64::from(extra);
        // A copy gets no spare room, since it may well be shared in its turn. Near the limit, a list grows by less.
        let doubled = if unique { (2 * length).max(FIRST_GROWTH >> item_shift(storage)) } else { 0 };
        let modest = if unique { length + length / 16 } else { 0 };
        for capacity in [doubled, modest] {
            let size = cell_size(storage, needed.max(capacity.into()));
            if unique && size > SMALL_MAX && self.heap.grow_in_place(payload(list), size) {
                return Ok(write_header(memory, payload(list), storage, size, length));
            }
            let Some(cell) = self.try_allocate(size)? else { continue };
            let copy = write_header(memory, cell, storage, size, 0);
            if unique {
                self.copy(payload(list) + ITEMS, cell + ITEMS, length << item_shift(storage))?;
                memory.set_length(copy, length);
                memory.free_cell(payload(list));
            } else {
                self.append_items(copy, list, 0..length)?;
                memory.drop(list);
            }
            return Ok(copy);
        }
        Err(Trap::MemoryLimit.boxed())
    }

    /// Appends some items of `source`, which it only reads, to a list with one owner and room for them.
    pub(crate) fn append_items(&mut self, list: u64, source: u64, items: Range<u32>) -> Fallible<()> {
        let memory = self.memory();
        let (storage, length, count) = (memory.storage(list), memory.length(list), items.end - items.start);
        let (from, to) = (memory.item_offset(source, storage, items.start), memory.item_offset(list, storage, length));
        self.copy(from, to, count << item_shift(storage))?;
        if storage == Storage::Counted {
            for index in items {
                self.charge(1)?;
                memory.dup(memory.item(source, Storage::Counted, index));
            }
        }
        memory.set_length(list, length + count);
        Ok(())
    }

    /// Takes `left`, reads `right`, and joins them. They may be the same cell.
    pub(crate) fn concat_lists(&mut self, left: u64, right: u64) -> Fallible<u64> {
        let count = self.memory().length(right);
        let list = self.reserve(left, count)?;
        self.append_items(list, if left == right { list } else { right }, 0..count)?;
        Ok(list)
    }
}
