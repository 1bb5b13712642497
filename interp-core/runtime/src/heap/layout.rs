//! Where things are in the region. Compiled code relies on these constants too.
//!
//! From [`FIRST_CELL`] to the offset stored at [`TOP`], the region is a gapless row of blocks. Each is a multiple of
//! 8 bytes long, and opens with a 32-bit count and a 32-bit description:
//!
//! | block | description | then |
//! |---|---|---|
//! | record: a constructor, tuple, closure or map | `counted << 16 \| slots` | its slots |
//! | list, or string (a list of bytes) | [`list_kind`] `\| size / 8` | length, capacity, items |
//! | node: a list or string that shares its items | the same | 0, its length negated, two slots: see `node.rs` |
//! | free | [`FREE`] `\| size / 8` | its count is the next free block of its class, or 0 |
//!
//! The row may start with the frozen cells of a program's constants, whose count is [`FROZEN`].

use crate::bytecode::value::{CellLayout, Storage};

/// The largest region. A larger memory limit means this one, on every platform.
pub const MAX_REGION: u32 = 0x7ff0_0000;

/// Holds the offset at which the last block ends.
pub const TOP: u32 = 0;
/// Holds the size of the region.
pub const REGION_SIZE: u32 = 4;
/// The heads of the free lists of small blocks: see [`free_list`].
pub const FREE_LISTS: u32 = 8;
/// Holds 64 bits: which bins have a block.
pub(super) const USED_BINS: u32 = FREE_LISTS + SMALL_MAX / 2;
/// The heads of the doubly linked lists of large free blocks, two for each power of two.
pub(super) const BINS: u32 = USED_BINS + 8;
/// Holds the lowest address that frames may use without asking. Frame pointers are addresses, so this and the next are
/// too, cut to 32 bits: only their differences from other addresses in the region mean anything.
pub const STACK_FLOOR: u32 = BINS + 46 * 4;
/// Holds the address of the innermost frame. Calls leave it alone: it is written before anything that may allocate.
pub const INNERMOST_FRAME: u32 = STACK_FLOOR + 4;
pub const FIRST_CELL: u32 = INNERMOST_FRAME + 4;

/// The size of the largest block that has a free list of its own.
pub const SMALL_MAX: u32 = 256;

/// In any cell, the number of references to it.
pub const COUNT: u32 = 0;
/// The count of a cell that is never written and never freed. It is not 1, so the cell is never updated in place.
pub const FROZEN: u32 = 0;
pub const DESCRIPTION: u32 = 4;
/// In a record, its first slot.
pub const SLOTS: u32 = 8;
/// In a flat list or string, the number of items. In a node, zero.
pub const LENGTH: u32 = 8;
/// In a flat list or string, the number of items that there is room for. In a node, the number of items, negated.
pub const CAPACITY: u32 = 12;
pub const ITEMS: u32 = 16;

/// The description of a free block, without its size. Every record's description is less.
pub const FREE: u32 = 0x8000_0000;
pub(super) const KIND_MASK: u32 = 0xf000_0000;
const LIST: u32 = 0xc000_0000;

/// Holds the first free block of `size` bytes, or 0. `size` is at most [`SMALL_MAX`].
#[inline]
pub const fn free_list(size: u32) -> u32 {
    FREE_LISTS + size / 2 - 4
}

#[inline]
pub const fn record_size(layout: CellLayout) -> u32 {
    SLOTS + 8 * layout.slots as u32
}

/// Whether a `Release` of the last reference to a record frees it without the general walk. If so, it first drops the
/// counted slots whose bits this gives, in order.
#[inline]
pub const fn dropped_by_release(layout: CellLayout, kept: u32) -> Option<u32> {
    if record_size(layout) > SMALL_MAX {
        return None;
    }
    let dropped = !kept & ((1 << layout.counted) - 1);
    if dropped.count_ones() <= 2 { Some(dropped) } else { None }
}

/// The first 8 bytes of a new record.
#[inline]
pub const fn record_header(layout: CellLayout) -> u64 {
    header(1, (layout.counted as u32) << 16 | layout.slots as u32)
}

/// The first 8 bytes of a free block.
#[inline]
pub const fn free_header(next: u32, size: u32) -> u64 {
    header(next, FREE | (size / 8))
}

#[inline]
pub(crate) const fn list_header(storage: Storage, size: u32) -> u64 {
    header(1, list_kind(storage) | (size / 8))
}

const fn header(count: u32, description: u32) -> u64 {
    (description as u64) << 32 | count as u64
}

/// The description of a list, without its size.
#[inline]
pub const fn list_kind(storage: Storage) -> u32 {
    LIST | (storage as u32) << 28
}

#[inline]
pub(super) const fn storage_of(description: u32) -> Storage {
    match description >> 28 & 3 {
        0 => Storage::Byte,
        1 => Storage::Half,
        2 => Storage::Whole,
        _ => Storage::Counted,
    }
}

/// An item takes `1 << item_shift(storage)` bytes.
#[inline]
pub const fn item_shift(storage: Storage) -> u32 {
    match storage {
        Storage::Byte => 0,
        Storage::Half => 2,
        Storage::Whole | Storage::Counted => 3,
    }
}

#[inline]
pub(super) const fn block_size(description: u32) -> u32 {
    if description < FREE { SLOTS + 8 * (description & 0xffff) } else { 8 * (description & !KIND_MASK) }
}

#[inline]
pub(super) const fn is_free(description: u32) -> bool {
    description & KIND_MASK == FREE
}
