//! Freeing cells, and the bins in which large free blocks wait.
//!
//! Each power of two has two bins, so a block of 700 bytes waits with those from 512 to 767. A request tries a few
//! blocks of its own bin, and then takes the first of the next bin that has any, all of whose blocks fit.
//!
//! A block that is freed takes in the large free blocks after it, but cannot see the one before it. So a block that is
//! tried counts together with those that follow it: 600 bytes, and 610 freed later just after them, serve 620.

use super::{Memory, layout::*};
use crate::bytecode::value::payload;

/// In a large free block, the block before it in its bin, or 0.
const PREVIOUS: u32 = 8;
/// How many blocks of a size's own bin are tried before a larger bin is.
const TRIES: usize = 8;

fn bin_of(size: u32) -> u32 {
    let power = size.ilog2();
    2 * (power - SMALL_MAX.ilog2()) + (size >> (power - 1) & 1)
}

impl Memory<'_> {
    /// Frees a cell whose last reference is gone, and all that only it held.
    #[inline(never)]
    pub(crate) fn destroy(self, cell: u32) {
        self.destroy_inline(cell);
    }

    /// Most cells hold no others, and in wasm a function without a loop is cheaper to enter.
    #[inline(always)]
    pub(crate) fn destroy_inline(self, cell: u32) {
        if self.counted_slots(cell).len() == 0 { self.free_cell(cell) } else { self.destroy_with_parts(cell) }
    }

    /// Dead cells wait their turn in a list that runs through their counts, so this needs no memory.
    #[inline(never)]
    fn destroy_with_parts(self, mut cell: u32) {
        let mut waiting = 0;
        loop {
            for slot in self.counted_slots(cell) {
                let part: u64 = self.load(slot);
                if !self.drop_if_shared(part) {
                    self.store(payload(part) + COUNT, waiting);
                    waiting = payload(part);
                }
            }
            self.free_cell(cell);
            if waiting == 0 {
                return;
            }
            cell = waiting;
            waiting = self.load(cell + COUNT);
        }
    }

    /// Frees a cell alone: the references in it have moved elsewhere.
    #[inline(always)]
    pub(crate) fn free_cell(self, cell: u32) {
        self.free_sized(cell, block_size(self.description(cell)));
    }

    /// As [`free_cell`](Self::free_cell), for a caller that knows the cell's size.
    #[inline(always)]
    pub(crate) fn free_sized(self, cell: u32, size: u32) {
        debug_assert!(!is_free(self.description(cell)), "a cell is freed twice");
        debug_assert!(block_size(self.description(cell)) == size, "a cell is freed with another size");
        self.free_block(cell, size);
    }

    #[inline(always)]
    pub(super) fn free_block(self, block: u32, size: u32) {
        if size <= SMALL_MAX {
            self.store(block, free_header(self.load(free_list(size)), size));
            self.store(free_list(size), block);
        } else {
            self.free_large(block, size);
        }
    }

    #[inline(never)]
    fn free_large(self, block: u32, mut size: u32) {
        while let Some(more) = self.large_free_size(block + size) {
            self.unbin(block + size, more);
            size += more;
        }
        if block + size == self.top() {
            self.store(TOP, block);
        } else {
            self.bin(block, size);
        }
    }

    /// The size of the block at this offset, if it is in a bin.
    fn large_free_size(self, block: u32) -> Option<u32> {
        let description = (block < self.top()).then(|| self.description(block))?;
        Some(block_size(description)).filter(|&size| is_free(description) && size > SMALL_MAX)
    }

    fn bin(self, block: u32, size: u32) {
        let bin = bin_of(size);
        let next: u32 = self.load(BINS + 4 * bin);
        self.store(block, free_header(next, size));
        self.store(block + PREVIOUS, 0u32);
        if next != 0 {
            self.store(next + PREVIOUS, block);
        }
        self.store(BINS + 4 * bin, block);
        self.store(USED_BINS, self.load::<u64>(USED_BINS) | 1 << bin);
    }

    fn unbin(self, block: u32, size: u32) {
        let bin = bin_of(size);
        let (previous, next): (u32, u32) = (self.load(block + PREVIOUS), self.load(block + COUNT));
        self.store(if previous == 0 { BINS + 4 * bin } else { previous + COUNT }, next);
        if next != 0 {
            self.store(next + PREVIOUS, previous);
        } else if previous == 0 {
            self.store(USED_BINS, self.load::<u64>(USED_BINS) & !(1 << bin));
        }
    }

    /// Takes the large free blocks in a row from `block` out of the bins, if they come to `size` bytes, and gives
    /// how many it took.
    pub(super) fn take_run(self, block: u32, size: u32) -> Option<u32> {
        let mut room = 0;
        while room < size {
            room += self.large_free_size(block + room)?;
        }
        let mut at = block;
        while at < block + room {
            let part = block_size(self.description(at));
            self.unbin(at, part);
            at += part;
        }
        Some(room)
    }

    /// Takes a block of at least `size` bytes out of the bins, and gives its offset and size.
    pub(super) fn take_large(self, size: u32) -> Option<(u32, u32)> {
        if self.load::<u64>(USED_BINS) == 0 {
            return None;
        }
        let bin = bin_of(size.max(SMALL_MAX));
        let take = |block| Some((block, self.take_run(block, size)?));
        self.listed_at(BINS + 4 * bin).take(TRIES).find_map(take).or_else(|| {
            let larger = self.load::<u64>(USED_BINS) >> (bin + 1);
            take((larger != 0).then(|| self.load(BINS + 4 * (bin + 1 + larger.trailing_zeros())))?)
        })
    }

    /// The blocks of the free list or the bin that starts at `head`.
    fn listed_at(self, head: u32) -> impl Iterator<Item = u32> {
        let link = move |at| Some(self.load::<u32>(at)).filter(|&block| block != 0);
        core::iter::successors(link(head), move |&block| link(block + COUNT))
    }

    /// Whether the free blocks come to this many bytes. It visits no more of them than it must.
    pub(super) fn has_free(self, bytes: u32) -> bool {
        let mut free = 0;
        for head in (FREE_LISTS / 4..STACK_FLOOR / 4).rev().map(|word| 4 * word) {
            if (USED_BINS..BINS).contains(&head) {
                continue;
            }
            for block in self.listed_at(head) {
                free += block_size(self.description(block));
                if free >= bytes {
                    return true;
                }
            }
        }
        false
    }

    /// Empties the free lists and the bins.
    pub(super) fn forget_free_blocks(self) {
        self.zero(FREE_LISTS, STACK_FLOOR - FREE_LISTS);
    }
}
