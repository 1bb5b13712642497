//! Counting references afresh: to recover from a trap, which unwinds nothing, and to prove that nothing leaked.
//!
//! Both set every count to zero, and then follow the references from the roots, adding one for each. If a run traps
//! while a register holds the only reference to a list, no root reaches that list, its count stays zero, and it is freed.

use alloc::vec::Vec;
use core::{convert::Infallible, fmt};

use super::{Heap, layout::*};
use crate::bytecode::value::{is_immediate, payload, tagged};

/// A cell whose count is not the number of references to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Miscount {
    pub cell: u32,
    pub count: u32,
    pub references: u32,
}

impl fmt::Display for Miscount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the cell at {} has count {} and {} references", self.cell, self.count, self.references)
    }
}

impl Heap {
    /// The offsets of the cells that are neither free nor frozen, ascending.
    pub(super) fn cells(&self) -> impl Iterator<Item = u32> {
        let memory = self.memory();
        let inside = move |block: u32| (block < memory.top()).then_some(block);
        core::iter::successors(inside(self.start), move |&block| inside(block + block_size(memory.description(block))))
            .filter(move |&block| !is_free(memory.description(block)))
    }

    /// The total size of the live cells. It walks the heap.
    pub(crate) fn bytes_in_use(&self) -> u64 {
        self.cells().map(|cell| u64::from(block_size(self.memory().description(cell)))).sum()
    }

    /// Visits the offset, the header and the written contents of each live cell.
    pub(crate) fn visit_words(&self, visit: &mut dyn FnMut(u64)) {
        let memory = self.memory();
        for cell in self.cells() {
            let (value, description) = (tagged(0, cell), memory.description(cell));
            visit(value);
            visit(memory.load(cell));
            if description < FREE {
                (0..description & 0xffff).for_each(|slot| visit(memory.field(value, slot)));
            } else if !memory.is_flat(value) {
                (cell + LENGTH..cell + block_size(description)).step_by(8).for_each(|at| visit(memory.load(at)));
            } else {
                (0..memory.length(value)).for_each(|index| visit(memory.item(value, memory.storage(value), index)));
            }
        }
    }

    /// Frees all that `roots` do not reach, mends the counts of the rest, and releases the stack.
    /// Each root is an immediate or owns one reference. Nothing else may use the heap between a trap and this.
    pub(crate) fn recover(&mut self, roots: &[u64]) {
        let memory = Heap::memory_of(&self);
        self.cells().for_each(|cell| memory.store(cell + COUNT, 0u32));
        self.count_references(roots);
        for cell in self.cells().filter(|&cell| memory.load::<u32>(cell + COUNT) == 0) {
            memory.store(cell, free_header(0, block_size(memory.description(cell))));
        }
        self.release_stack();
        let Ok(_) = self.sweep(|_| Ok::<(), Infallible>(()));
    }

    /// Checks that every count is exactly the number of references from `roots` and from the cells that they reach.
    pub(crate) fn audit(&mut self, roots: &[u64]) -> Result<(), Miscount> {
        let memory = Heap::memory_of(&self);
        let counts: Vec<(u32, u32)> = self.cells().map(|cell| (cell, memory.load(cell + COUNT))).collect();
        counts.iter().for_each(|&(cell, _)| memory.store(cell + COUNT, 0u32));
        self.count_references(roots);
        let mut outcome = Ok(());
        for (cell, count) in counts {
            let references = memory.load(cell + COUNT);
            if references != count {
                outcome = outcome.and(Err(Miscount { cell, count, references }));
            }
            memory.store(cell + COUNT, count);
        }
        outcome
    }

    /// Raises counts, which start at zero, once for each reference.
    fn count_references(&mut self, roots: &[u64]) {
        let (memory, start) = (self.memory(), self.start);
        let mut unvisited = Vec::new();
        let reach = |value: u64, unvisited: &mut Vec<u32>| {
            if !is_immediate(value) && payload(value) >= start {
                let cell = memory.cell(value);
                let count: u32 = memory.load(cell + COUNT);
                memory.store(cell + COUNT, count + 1);
                unvisited.extend((count == 0).then_some(cell));
            }
        };
        roots.iter().for_each(|&root| reach(root, &mut unvisited));
        while let Some(cell) = unvisited.pop() {
            memory.counted_slots(cell).for_each(|slot| reach(memory.load(slot), &mut unvisited));
        }
    }
}
