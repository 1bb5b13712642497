//! Making and changing lists. A list is always a cell with tag zero.
//!
//! A flat list with one owner is changed in place. Any other is copied, which makes it flat, if `allowance.rs` lets it
//! be, and otherwise changed as a rope.

use core::ops::Range;

use super::{CHUNK, Context, Fallible, Trap};
use crate::{
    bytecode::value::{Storage, VACANT, payload, tagged},
    heap::{Memory, layout::*},
};

/// The fewest bytes of items in a list that has grown.
const FIRST_GROWTH: u32 = 32;

/// The size of the cell for `capacity` items. If there can be none so large, it is larger than any region.
#[inline(always)]
fn cell_size(storage: Storage, capacity: u64) -> u32 {
    let bytes = capacity.min(MAX_REGION.into()) << item_shift(storage);
    ITEMS + (bytes.min(MAX_REGION.into()) as u32).next_multiple_of(8)
}

/// The fuel for copying `count` items.
#[inline(always)]
fn copy_cost(storage: Storage, count: u32) -> u32 {
    ((u64::from(count) << item_shift(storage)) / 8) as u32 + if storage == Storage::Counted { count } else { 0 }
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
        if self.is_unique(list) && self.storage(list) == Storage::Counted && index < self.flat_length(list) {
            self.replace_item(list, index, VACANT);
        }
    }

    /// As [`Context::new_list`], if a block is at hand.
    #[inline(always)]
    pub(crate) fn pop_list(self, storage: Storage, capacity: u64) -> Option<u64> {
        let capacity = (capacity <= SMALL_MAX.into()).then_some(capacity as u32)?;
        let size = (ITEMS + (capacity << item_shift(storage)) + 7) & !7;
        Some(write_header(self, self.pop_block(size)?, storage, size, 0))
    }

    /// Whether a list is flat, has one owner, and has room for `extra` more items.
    #[inline(always)]
    pub(crate) fn has_room(self, list: u64, extra: u32) -> bool {
        self.is_unique(list)
            && i64::from(extra) <= i64::from(self.capacity(list) as i32 - self.flat_length(list) as i32)
    }
}

/// The slow path of the instructions that set the item at an index, or push one. Nothing else calls it, so the linker
/// of standalone modules leaves it out, and ropes with it, if a program has no such instruction.
#[inline(never)]
pub(crate) fn change_list(cx: &mut Context, list: u64, index: Option<u32>, item: u64) -> Fallible<u64> {
    match index {
        Some(index) => cx.set_item(list, index, item),
        None => cx.push_without_room(list, item),
    }
}

/// Lets the linker of standalone modules find `change_list`.
#[inline(always)]
pub fn change_list_address() -> *const () {
    change_list as *const ()
}

impl Context<'_> {
    /// An empty list with room for at least `capacity` items.
    #[inline(always)]
    pub fn new_list(&mut self, storage: Storage, capacity: u64) -> Fallible<u64> {
        self.memory().pop_list(storage, capacity).map_or_else(|| self.allocate_list(storage, capacity), Ok)
    }

    #[cold]
    #[inline(never)]
    fn allocate_list(&mut self, storage: Storage, capacity: u64) -> Fallible<u64> {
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

    /// Takes a list, and gives a flat one with the same items and one owner.
    #[inline(always)]
    pub fn unshare(&mut self, list: u64) -> Fallible<u64> {
        if self.memory().is_writable(list) { Ok(list) } else { self.reallocate(list, 0) }
    }

    /// As [`unshare`](Self::unshare), with room for `extra` more items.
    #[inline(always)]
    pub fn reserve(&mut self, list: u64, extra: u32) -> Fallible<u64> {
        if self.memory().has_room(list, extra) { Ok(list) } else { self.reallocate(list, extra) }
    }

    /// A list that shares its items is refused where a flat one could never fit, so no length passes [`MAX_REGION`].
    pub(super) fn check_length(&self, storage: Storage, length: u32) -> Fallible<()> {
        if length <= self.heap.size() >> item_shift(storage) { Ok(()) } else { Err(Trap::MemoryLimit.boxed()) }
    }

    /// Whether a list that is about to change should end up flat.
    #[inline(never)]
    fn stays_flat(&mut self, list: u64) -> bool {
        let memory = self.memory();
        let cost = copy_cost(memory.storage(list), memory.length(list));
        memory.is_writable(list) || self.may_copy(cost, cost)
    }

    fn check_index(&self, list: u64, index: u32) -> Fallible<()> {
        let length = self.memory().length(list);
        if index < length { Ok(()) } else { Err(Trap::IndexOutOfBounds { index: index as i32, length }.boxed()) }
    }

    /// Lends an item of a list, or a byte of a string that is a cell. A negative index is a very large one.
    #[inline(never)]
    pub(crate) fn get_item(&mut self, list: u64, index: u32) -> Fallible<u64> {
        let memory = self.memory();
        self.check_index(list, index)?;
        self.charge(5 + memory.height(list) / 4)?;
        Ok(memory.item(list, memory.storage(list), index))
    }

    /// Takes a list and an item, and replaces the one at an index.
    #[inline(never)]
    pub(crate) fn set_item(&mut self, list: u64, index: u32, item: u64) -> Fallible<u64> {
        self.check_index(list, index)?;
        if !self.stays_flat(list) {
            return self.change_rope(list, |cx| cx.set_in_rope(list, index, item));
        }
        let list = self.unshare(list)?;
        self.memory().replace_item(list, index, item);
        Ok(list)
    }

    /// Takes a list and an item, and appends it.
    #[inline]
    pub fn push(&mut self, list: u64, storage: Storage, item: u64) -> Fallible<u64> {
        if self.memory().try_push(list, storage, item) { Ok(list) } else { self.push_without_room(list, item) }
    }

    #[inline(never)]
    fn push_without_room(&mut self, list: u64, item: u64) -> Fallible<u64> {
        if !self.memory().is_writable(list) && !self.stays_flat(list) {
            return self.change_rope(list, |cx| cx.push_to_rope(list, item)).inspect_err(|_| self.forbid_retry());
        }
        let list = self.reallocate(list, 1)?;
        let (memory, length) = (self.memory(), self.memory().flat_length(list));
        memory.set_any_item(list, length, item);
        memory.set_length(list, length + 1);
        Ok(list)
    }

    /// Changing a rope with one owner earns the copy that makes it flat. Changing a shared one does not: the copy would
    /// be shared in its turn, and a program that keeps each version would fill the memory with such copies.
    #[inline(always)]
    fn change_rope(&mut self, list: u64, change: impl FnOnce(&mut Self) -> Fallible<u64>) -> Fallible<u64> {
        if self.memory().is_unique(list) { change(self) } else { self.copying(change) }
    }

    #[inline(never)]
    fn reallocate(&mut self, list: u64, extra: u32) -> Fallible<u64> {
        self.copying(|cx| cx.move_items(list, extra))
    }

    #[inline(always)]
    fn move_items(&mut self, list: u64, extra: u32) -> Fallible<u64> {
        let memory = self.memory();
        let (storage, length, unique) = (memory.storage(list), memory.length(list), memory.is_writable(list));
        let needed = u64::from(length) + u64::from(extra);
        // A copy gets no spare room, since it may well be shared in its turn. Near the limit, a list grows by less.
        let doubled = if unique { (2 * length).max(FIRST_GROWTH >> item_shift(storage)) } else { 0 };
        let modest = if unique { length + length / 16 } else { 0 };
        for capacity in [doubled, modest] {
            let size = cell_size(storage, needed.max(capacity.into()));
            if unique && size > SMALL_MAX && self.heap.grow_in_place(payload(list), size) {
                return Ok(write_header(memory, payload(list), storage, size, length));
            }
            let cell = memory.pop_block(size).map_or_else(|| self.try_allocate(size), |cell| Ok(Some(cell)))?;
            let Some(cell) = cell else { continue };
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
        Err(self.refuse(cell_size(storage, needed.max(modest.into()))))
    }

    /// Reads a list, and gives a flat copy of some of its items, with room for `extra` more.
    #[inline(never)]
    pub(super) fn copy_items(&mut self, source: u64, items: Range<u32>, extra: u32) -> Fallible<u64> {
        let copy = self.new_list(self.memory().storage(source), (items.end - items.start + extra).into())?;
        self.append_items(copy, source, items)?;
        Ok(copy)
    }

    /// Appends some items of `source`, which it only reads, to a flat list with one owner and room for them.
    #[inline(never)]
    pub(crate) fn append_items(&mut self, list: u64, source: u64, mut items: Range<u32>) -> Fallible<()> {
        let memory = self.memory();
        let storage = memory.storage(list);
        while !items.is_empty() {
            let (leaf, index) = memory.leaf_at(source, items.start);
            let ((base, start), length) = (memory.base_of(leaf), memory.flat_length(list));
            let (first, count) = (start + index, (memory.length(leaf) - index).min(items.end - items.start));
            let (from, to) = (memory.item_offset(base, storage, first), memory.item_offset(list, storage, length));
            self.charge(memory.height(source).min(4))?;
            self.copy(from, to, count << item_shift(storage))?;
            if storage == Storage::Counted {
                for index in first..first + count {
                    self.charge(1)?;
                    memory.dup(memory.flat_item(base, Storage::Counted, index));
                }
            }
            memory.set_length(list, length + count);
            items.start += count;
        }
        Ok(())
    }

    /// Takes a list, and gives some of its items in another.
    pub(crate) fn slice_list(&mut self, list: u64, items: Range<u32>) -> Fallible<u64> {
        let memory = self.memory();
        let (storage, length, count) = (memory.storage(list), memory.length(list), items.end - items.start);
        // A list can give up half of its items only so often.
        let shrinks = memory.is_writable(list) && count <= length / 2;
        if !shrinks && !self.may_copy(copy_cost(storage, count), copy_cost(storage, length)) {
            return self.slice_rope(list, items);
        }
        let part = self.copying(|cx| cx.copy_items(list, items, 0))?;
        memory.drop(list);
        Ok(part)
    }

    /// Takes `left`, reads `right`, and joins them. They may be the same cell.
    pub(crate) fn concat_lists(&mut self, left: u64, right: u64) -> Fallible<u64> {
        let memory = self.memory();
        let (storage, length, count) = (memory.storage(left), memory.length(left), memory.length(right));
        if count == 0 {
            return Ok(left);
        }
        if !(memory.is_writable(left) && count <= length) {
            self.check_length(storage, length + count)?;
            let cost = copy_cost(storage, length + count);
            if !self.may_copy(cost, cost) {
                if length > 0 {
                    return self.concat_ropes(left, memory.dup(right)).inspect_err(|_| self.forbid_retry());
                }
                memory.drop(left);
                return Ok(memory.dup(right));
            }
        }
        self.copying(|cx| {
            let list = cx.reserve(left, count)?;
            cx.append_items(list, if left == right { list } else { right }, 0..count)?;
            Ok(list)
        })
    }
}
