//! Reading and writing cells: the fast paths that the dispatch loop and the built-ins share.
//!
//! A `value` or a `list` is a whole slot; a `cell` is the offset in its payload.

use core::{iter::StepBy, ops::Range};

use super::{Memory, layout::*, node};
use crate::bytecode::value::{CellLayout, Storage, is_immediate, payload};

impl Memory<'_> {
    /// The cell that a value points to. The checked build catches a use after free here.
    #[inline(always)]
    pub(crate) fn cell(self, value: u64) -> u32 {
        let cell = payload(value);
        debug_assert!(!is_immediate(value), "an immediate is used as a cell");
        debug_assert!(cell >= FIRST_CELL && cell < self.top() && cell.is_multiple_of(8), "a cell outside the heap");
        debug_assert!(!is_free(self.description(cell)), "a cell is used after it was freed");
        cell
    }

    #[inline(always)]
    pub(super) fn top(self) -> u32 {
        self.load(TOP)
    }

    #[inline(always)]
    pub(super) fn description(self, cell: u32) -> u32 {
        self.load(cell + DESCRIPTION)
    }

    /// Takes a block from the free list for its size. The caller writes its header.
    #[inline(always)]
    pub(crate) fn pop_block(self, size: u32) -> Option<u32> {
        if size > SMALL_MAX {
            return None;
        }
        let block: u32 = self.load(free_list(size));
        if block == 0 {
            return None;
        }
        debug_assert!(self.description(block) == FREE | (size / 8), "a free block was overwritten");
        self.store(free_list(size), self.load::<u32>(block + COUNT));
        Some(block)
    }

    /// A record with one reference and unwritten slots, if a block is at hand. If not, use `Context::new_record`.
    #[inline(always)]
    pub(crate) fn pop_record(self, layout: CellLayout) -> Option<u32> {
        let cell = self.pop_block(record_size(layout))?;
        self.store(cell, record_header(layout));
        Some(cell)
    }

    /// Whether a value that is a cell has just one reference.
    #[inline(always)]
    pub(crate) fn is_unique(self, value: u64) -> bool {
        self.load::<u32>(self.cell(value) + COUNT) == 1
    }

    /// Adds a reference to a value, unless it is immediate, and returns it.
    #[inline(always)]
    pub(crate) fn dup(self, value: u64) -> u64 {
        self.dup_many(value, 1);
        value
    }

    #[inline(always)]
    pub(crate) fn dup_many(self, value: u64, references: u32) {
        if !is_immediate(value) {
            let at = self.cell(value) + COUNT;
            let count: u32 = self.load(at);
            if count != FROZEN {
                self.store(at, count + references);
            }
        }
    }

    /// Gives up a reference to a value, unless it is immediate, and frees what dies.
    #[inline(always)]
    pub(crate) fn drop(self, value: u64) {
        if self.drop_if_shared(value) {
            return;
        }
        self.destroy(payload(value));
    }

    /// As [`drop`](Self::drop), in less code, for slow paths.
    #[inline(never)]
    pub(crate) fn destroy_if_last(self, value: u64) {
        self.drop(value);
    }

    /// Gives up a reference unless it is the last one to a cell, and says whether it did.
    #[inline(always)]
    pub(crate) fn drop_if_shared(self, value: u64) -> bool {
        if is_immediate(value) {
            return true;
        }
        let at = self.cell(value) + COUNT;
        let count: u32 = self.load(at);
        if count > 1 {
            self.store(at, count - 1);
            return true;
        }
        count == FROZEN
    }

    /// Lends a slot of a record.
    #[inline(always)]
    pub(crate) fn field(self, value: u64, slot: u32) -> u64 {
        let cell = self.cell(value);
        debug_assert!(self.description(cell) < FREE && slot < self.description(cell) & 0xffff, "no such slot");
        self.load(cell + SLOTS + 8 * slot)
    }

    #[inline(always)]
    pub(crate) fn set_field(self, cell: u32, slot: u32, value: u64) {
        debug_assert!(self.description(cell) < FREE && slot < self.description(cell) & 0xffff, "no such slot");
        self.store(cell + SLOTS + 8 * slot, value);
    }

    /// The length of a list, or of a string that is a cell.
    #[inline(always)]
    pub(crate) fn length(self, list: u64) -> u32 {
        match self.flat_length(list) {
            0 => {
                core::hint::cold_path();
                (self.capacity(list) as i32).min(0).unsigned_abs()
            }
            length => length,
        }
    }

    /// The number of items in the cell itself, which for a node is zero.
    #[inline(always)]
    pub(crate) fn flat_length(self, list: u64) -> u32 {
        debug_assert!(self.description(self.cell(list)) > FREE, "a record is used as a list");
        self.load(self.cell(list) + LENGTH)
    }

    #[inline(always)]
    pub(crate) fn set_length(self, list: u64, length: u32) {
        debug_assert!(self.is_flat(list) && length <= self.capacity(list), "a list overflows its cell");
        self.store(self.cell(list) + LENGTH, length);
    }

    #[inline(always)]
    pub(crate) fn capacity(self, list: u64) -> u32 {
        self.load(self.cell(list) + CAPACITY)
    }

    #[inline(always)]
    pub(crate) fn storage(self, list: u64) -> Storage {
        storage_of(self.description(self.cell(list)))
    }

    /// As [`item`](Self::item), whatever the storage.
    #[inline(always)]
    pub(crate) fn any_item(self, list: u64, index: u32) -> u64 {
        if self.is_flat(list) {
            self.any_flat_item(list, index)
        } else {
            self.node_item(list, self.storage(list), index)
        }
    }

    /// As [`flat_item`](Self::flat_item), whatever the storage. In wasm, two tests are quicker than a `match`.
    #[inline(always)]
    pub(crate) fn any_flat_item(self, list: u64, index: u32) -> u64 {
        if self.is_at_least(list, Storage::Whole) {
            self.flat_item(list, Storage::Whole, index)
        } else if self.is_at_least(list, Storage::Half) {
            self.flat_item(list, Storage::Half, index)
        } else {
            self.flat_item(list, Storage::Byte, index)
        }
    }

    /// As [`set_item`](Self::set_item), whatever the storage.
    #[inline(always)]
    pub(crate) fn set_any_item(self, list: u64, index: u32, item: u64) {
        if self.is_at_least(list, Storage::Whole) {
            self.set_item(list, Storage::Whole, index, item);
        } else if self.is_at_least(list, Storage::Half) {
            self.set_item(list, Storage::Half, index, item);
        } else {
            self.set_item(list, Storage::Byte, index, item);
        }
    }

    /// Whether a list has this storage, or one that is declared after it.
    #[inline(always)]
    pub(crate) fn is_at_least(self, list: u64, storage: Storage) -> bool {
        self.description(self.cell(list)) >= list_kind(storage)
    }

    /// The offset of an item of a flat list.
    #[inline(always)]
    pub(crate) fn item_offset(self, list: u64, storage: Storage, index: u32) -> u32 {
        debug_assert!(item_shift(storage) == item_shift(self.storage(list)), "a list of another storage");
        debug_assert!(self.is_flat(list) && index <= self.capacity(list), "an item outside its list");
        self.cell(list) + ITEMS + (index << item_shift(storage))
    }

    /// Lends an item. The caller checks the index.
    #[inline(always)]
    pub(crate) fn item(self, list: u64, storage: Storage, index: u32) -> u64 {
        if self.is_flat(list) { self.flat_item(list, storage, index) } else { self.node_item(list, storage, index) }
    }

    /// As [`item`](Self::item), for a list that is known to be flat.
    #[inline(always)]
    pub(crate) fn flat_item(self, list: u64, storage: Storage, index: u32) -> u64 {
        debug_assert!(index < self.capacity(list), "an item outside its list");
        let at = self.item_offset(list, storage, index);
        match storage {
            Storage::Byte => self.load::<u8>(at).into(),
            Storage::Half => i64::from(self.load::<i32>(at)) as u64,
            Storage::Whole | Storage::Counted => self.load(at),
        }
    }

    /// Overwrites an item, and does not drop the old one. The caller checks the index.
    #[inline(always)]
    pub(crate) fn set_item(self, list: u64, storage: Storage, index: u32, item: u64) {
        debug_assert!(index < self.capacity(list), "an item outside its list");
        let at = self.item_offset(list, storage, index);
        match storage {
            Storage::Byte => self.store(at, item as u8),
            Storage::Half => self.store(at, item as u32),
            Storage::Whole | Storage::Counted => self.store(at, item),
        }
    }

    /// Takes an item into a flat list with one owner, and drops the old one. The caller checks the index.
    #[inline(always)]
    pub(crate) fn replace_item(self, list: u64, index: u32, item: u64) {
        if self.is_at_least(list, Storage::Counted) {
            self.drop(self.flat_item(list, Storage::Counted, index));
        }
        self.set_any_item(list, index, item);
    }

    /// Appends in place if the list has one owner and room, and says whether it did. If not, use `Context::push`.
    #[inline(always)]
    pub(crate) fn try_push(self, list: u64, storage: Storage, item: u64) -> bool {
        let length = self.flat_length(list);
        let fits = self.is_unique(list) && (length as i32) < self.capacity(list) as i32;
        if fits {
            self.set_item(list, storage, length, item);
            self.set_length(list, length + 1);
        }
        fits
    }

    /// Adds a reference to an item if its storage is counted, and returns it.
    #[inline(always)]
    pub(crate) fn dup_item(self, storage: Storage, item: u64) -> u64 {
        if storage == Storage::Counted { self.dup(item) } else { item }
    }

    /// The size of a cell without the spare room of a list.
    pub(super) fn written_size(self, cell: u32) -> u32 {
        match self.description(cell) {
            record @ ..FREE => block_size(record),
            _ if self.load::<i32>(cell + CAPACITY) < 0 => node::NODE_SIZE,
            list => ITEMS + (self.load::<u32>(cell + LENGTH) << item_shift(storage_of(list))),
        }
    }

    /// The offsets of the slots of a cell that may hold other cells.
    #[inline(always)]
    pub(super) fn counted_slots(self, cell: u32) -> StepBy<Range<u32>> {
        let description = self.description(cell);
        let range = if description < FREE {
            let end = cell + block_size(description);
            end - 8 * (description >> 16)..end
        } else if self.load::<i32>(cell + CAPACITY) < 0 {
            cell + node::LEFT..cell + node::RIGHT + 8
        } else if description & KIND_MASK == list_kind(Storage::Counted) {
            cell + ITEMS..cell + ITEMS + 8 * self.load::<u32>(cell + LENGTH)
        } else {
            0..0
        };
        range.step_by(8)
    }
}
