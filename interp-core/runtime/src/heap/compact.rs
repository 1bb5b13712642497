//! Slides cells together, so that a few survivors all over the heap do not keep a large value from fitting.
//!
//! A cell can move if all references to it are in other cells, since those can be found and changed. Its count tells:
//! take away one for each reference in the heap, and what is left is held by registers and globals. Such a cell is
//! *pinned*, and so is one that a register may borrow. In a list of 1,000 strings that a register holds, the list is
//! pinned and the strings move.
//!
//! Meanwhile a movable cell's count holds its new place. Counting the references again at the end restores all counts.

use super::{Heap, layout::*};
use crate::bytecode::value::{is_immediate, payload, tag, tagged};

/// In a count: the rest is the cell's new offset. No count and no offset has this bit.
const MOVES: u32 = 1 << 31;

impl Heap {
    /// Says whether any cell has moved. `pins` are ascending, and may be any numbers. A [`sweep`](Self::sweep) must follow.
    pub(crate) fn compact(&mut self, pins: &[u32]) -> bool {
        self.change_counts(u32::wrapping_sub);
        let has_moved = self.choose_places(pins);
        let memory = self.memory();
        self.for_each_reference(&mut |slot, value| {
            let count: u32 = memory.load(payload(value) + COUNT);
            if count & MOVES != 0 {
                memory.store(slot, tagged(tag(value), count & !MOVES));
            }
        });
        self.slide();
        self.change_counts(u32::wrapping_add);
        has_moved
    }

    /// Visits the slot and the value of each reference from a cell to one that is not frozen.
    #[inline(never)]
    fn for_each_reference(&self, visit: &mut dyn FnMut(u32, u64)) {
        let memory = self.memory();
        for slot in self.cells().flat_map(|cell| memory.counted_slots(cell)) {
            let value = memory.load(slot);
            if !is_immediate(value) && payload(value) >= self.start {
                visit(slot, value);
            }
        }
    }

    fn change_counts(&self, change: fn(u32, u32) -> u32) {
        let memory = self.memory();
        self.for_each_reference(&mut |_, value| {
            memory.store(payload(value) + COUNT, change(memory.load(payload(value) + COUNT), 1));
        });
    }

    fn choose_places(&self, mut pins: &[u32]) -> bool {
        let (memory, mut next, mut has_moved) = (self.memory(), self.start, false);
        for cell in self.cells() {
            while let [passed, rest @ ..] = pins
                && *passed < cell
            {
                pins = rest;
            }
            if memory.load::<u32>(cell + COUNT) == 0 && pins.first() != Some(&cell) {
                memory.store(cell + COUNT, MOVES | next);
                has_moved |= next != cell;
            } else {
                next = cell;
            }
            next += block_size(memory.description(cell));
        }
        has_moved
    }

    /// Moves each cell to its place, and makes a free block of the room that is left below each pinned one.
    fn slide(&self) {
        let (memory, mut at, mut next) = (self.memory(), self.start, self.start);
        while at < memory.top() {
            let (count, description) = (memory.load::<u32>(at + COUNT), memory.description(at));
            let size = block_size(description);
            if !is_free(description) {
                if count & MOVES != 0 {
                    memory.store(at + COUNT, 0u32);
                    // The two places may overlap, and the new one is the lower.
                    (0..size).step_by(8).for_each(|word| memory.store(next + word, memory.load::<u64>(at + word)));
                } else if next < at {
                    memory.store(next, free_header(0, at - next));
                    next = at;
                }
                next += size;
            }
            at += size;
        }
        memory.store(TOP, next);
    }
}
